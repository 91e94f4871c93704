//! Makes a method's cells from its bytecode, and fills in each constant once it is resolved.

use std::iter::successors;
use std::sync::atomic::{AtomicU16, AtomicU32, Ordering};

use ijen_abi::frame::CELL_SHIFT;
use ijen_abi::region;
use ijen_classfile::{Instruction, Switch, decode, instruction_length, instructions};
use ijen_runtime::{JResult, MethodRef, Thread};
use smallvec::SmallVec;

use super::opcodes::{LONGEST_RUN, OPCODES, Opcodes};
use crate::method::{self, TWINS};
use crate::select::{self, Epilogue, Selected};
use crate::step::{Compared, Edge, Op, Step};

/// Set in the short argument of an unresolved instruction in a loop of a settled method.
const IN_LOOP: u16 = 1 << 15;

/// The cells of one method.
#[derive(Clone, Copy)]
struct Code {
    start: u32,
    length: u32,
}

impl Code {
    fn of(method: MethodRef) -> Code {
        Code { start: cells_of(method), length: method.bytecode().len() as u32 }
    }

    fn position(self, bci: u32) -> u32 {
        self.start + (bci << CELL_SHIFT)
    }

    fn cell(self, bci: u32) -> &'static AtomicU32 {
        assert!(bci < self.length);
        // SAFETY: the cell lies in the method's arena, and Rust only touches it atomically.
        unsafe { AtomicU32::from_ptr(region::address(self.position(bci)) as *mut u32) }
    }

    /// The opcode and the short argument of an instruction's first cell.
    fn halves(self, bci: u32) -> &'static [AtomicU16; 2] {
        // SAFETY: once other threads can see a first cell, it is only accessed by halves.
        unsafe { &*self.cell(bci).as_ptr().cast() }
    }

    fn opcode(self, bci: u32) -> u16 {
        self.halves(bci)[0].load(Ordering::Relaxed)
    }

    fn set_opcode(self, bci: u32, opcode: u16) {
        self.halves(bci)[0].store(opcode, Ordering::Release);
    }

    /// Other threads may be running this code: they see the arguments before the opcode that reads them.
    fn write(self, opcodes: &mut Opcodes, bci: u32, Selected { step, mut arguments }: Selected) {
        if matches!(step.op, Op::If { .. } | Op::Goto { .. }) {
            arguments[0] = self.position(arguments[0] as u32) as i32;
        }
        if step.length == 1 {
            self.halves(bci)[1].store(arguments[0] as u16, Ordering::Relaxed);
        }
        self.write_after(bci, arguments.into_iter().take(usize::from(step.length) - 1).map(|argument| argument as u32));
        self.set_step(opcodes, bci, &step);
    }

    fn set_step(self, opcodes: &mut Opcodes, bci: u32, step: &Step) {
        let far_call =
            opcodes.of_far_call(step).inspect(|&(_, index)| self.halves(bci)[1].store(index, Ordering::Relaxed));
        self.set_opcode(bci, far_call.map_or_else(|| opcodes.of_step(step), |(opcode, _)| opcode));
    }

    fn write_after(self, bci: u32, words: impl IntoIterator<Item = u32>) {
        for (bci, word) in (bci + 1..).zip(words) {
            self.cell(bci).store(word, Ordering::Relaxed);
        }
    }

    fn write_cases(self, bci: u32, switch: Switch) {
        let (count, default) = (switch.case_count() as u32, self.position(switch.default));
        let cases = switch.cases().map(|(key, target)| [key as u32, self.position(target)]);
        match switch.low {
            Some(low) => {
                self.write_after(bci, [low as u32, count, default].into_iter().chain(cases.map(|case| case[1])))
            }
            None => self.write_after(bci, [count, default].into_iter().chain(cases.flatten())),
        }
    }

    /// Joins consecutive instructions into runs, from the last one back.
    fn join(self, opcodes: &mut Opcodes, starts: &[u32], is_in_loop: impl Fn(u32) -> bool) {
        for pair in starts.windows(2).rev() {
            let joined = opcodes.followed_by(self.opcode(pair[0]), self.opcode(pair[1]), is_in_loop(pair[0]));
            self.set_opcode(pair[0], joined);
        }
    }
}

/// The region offset of a method's cells, which are made on first use.
pub fn cells_of(method: MethodRef) -> u32 {
    match method.header.interpreter_code.load(Ordering::Acquire) {
        0 => translate(method),
        start => start,
    }
}

fn translate(method: MethodRef) -> u32 {
    let opcodes = &mut *OPCODES.lock();
    if let start @ 1.. = method.header.interpreter_code.load(Ordering::Acquire) {
        return start;
    }
    let bytecode = method.bytecode();
    let (length, epilogue) = (bytecode.len() as u32, method::epilogue(method));
    let code = Code { start: method::arena(method).allocate(bytecode.len() << CELL_SHIFT), length };
    let mut bci = 0;
    while bci < length {
        bci = match opcodes.fixed_cells[usize::from(bytecode[bci as usize])] {
            Some((cell, length)) => {
                code.cell(bci).store(cell, Ordering::Relaxed);
                bci + u32::from(length)
            }
            None => translate_one(code, opcodes, bytecode, bci, epilogue),
        };
    }
    method::record_frame_size(method);
    method.header.interpreter_code.store(code.start, Ordering::Release);
    code.start
}

/// Returns the index of the next instruction.
fn translate_one(code: Code, opcodes: &mut Opcodes, bytecode: &[u8], bci: u32, epilogue: Epilogue) -> u32 {
    let (instruction, next) = decode(bytecode, bci);
    let selected = select::unlinked(bci, (instruction, next), epilogue);
    let is_fixed =
        selected.step.op.is_unresolved() || next == bci + 1 && !matches!(instruction, Instruction::Return(_));
    code.write(opcodes, bci, selected);
    match instruction {
        Instruction::Switch(switch) => code.write_cases(bci, switch),
        // With no cell to spare, a comparison that also does the branch after it reads that one's target.
        Instruction::Compare(..) => {
            if let Some(merged) = select::comparison_and_branch(bytecode, bci) {
                code.set_opcode(bci, opcodes.of_step(&merged.step));
            }
        }
        _ if is_fixed => {
            let cell = code.cell(bci).load(Ordering::Relaxed);
            opcodes.fixed_cells[usize::from(bytecode[bci as usize])] = Some((cell, (next - bci) as u8));
        }
        _ => {}
    }
    next
}

/// Gives each instruction that has counts in the method's profile an opcode that keeps them.
pub fn start_profiling(method: MethodRef) {
    let (code, profile) = (Code::of(method), method.profile_or_new());
    let opcodes = &mut *OPCODES.lock();
    let distance = &method.header.template_data[TWINS];
    if distance.load(Ordering::Relaxed) == 0 {
        let twins = method::arena(method).allocate(method.bytecode().len() << CELL_SHIFT);
        distance.store(twins.wrapping_sub(code.start), Ordering::Release);
    }
    let twins = Code { start: code.start.wrapping_add(distance.load(Ordering::Relaxed)), ..code };
    for (bci, _) in instructions(method.bytecode()) {
        let step = Step { profiled: true, ..opcodes.first_step(code.opcode(bci)).clone() };
        let site = bci + u32::from(matches!(step.op, Op::If { operands: Compared::ThreeWay(..), .. }));
        // A far call's opcode and argument cannot change as one, so it stays as it is.
        if let Some(counts) = profile.offset(site).filter(|_| !matches!(step.op, Op::FarCall(_))) {
            twins.cell(bci).store(counts, Ordering::Relaxed);
            code.set_step(opcodes, bci, &step);
        }
    }
}

/// Joins the method's instructions into runs, and takes all counting off them.
pub fn settle(method: MethodRef) {
    let code = Code::of(method);
    let starts: Vec<u32> = instructions(method.bytecode()).map(|(bci, _)| bci).collect();
    let in_loop = loop_bodies(method.bytecode(), &starts);
    let opcodes = &mut *OPCODES.lock();
    for (index, &bci) in starts.iter().enumerate() {
        let mut step = opcodes.first_step(code.opcode(bci)).clone();
        let mut has_counted = std::mem::take(&mut step.profiled);
        match &mut step.op {
            Op::If { edge: edge @ Edge::Counted, .. } | Op::Goto { edge: edge @ Edge::Counted } => {
                (*edge, has_counted) = (Edge::Polled, true);
            }
            // The short argument tells `quicken` how far back, plus one, the runs that may take it in can start.
            Op::Unresolved { .. } => {
                let earlier = &starts[index.saturating_sub(LONGEST_RUN - 1)..=index];
                let reach = earlier.iter().map(|start| bci - start + 1).find(|&reach| reach < IN_LOOP.into());
                let mark = if in_loop[bci as usize] { IN_LOOP } else { 0 };
                code.halves(bci)[1].store(reach.unwrap_or(0) as u16 | mark, Ordering::Relaxed);
            }
            _ => {}
        }
        if has_counted {
            code.set_step(opcodes, bci, &step);
        }
    }
    code.join(opcodes, &starts, |bci| in_loop[bci as usize]);
}

/// By bytecode index, whether the instruction there lies between a backward branch and its target.
fn loop_bodies(bytecode: &[u8], starts: &[u32]) -> Vec<bool> {
    let (mut in_loop, mut header) = (vec![false; bytecode.len()], u32::MAX);
    for &bci in starts.iter().rev() {
        decode(bytecode, bci).0.for_each_target(|target| header = header.min(target));
        in_loop[bci as usize] = header <= bci;
    }
    in_loop
}

/// Resolves the constant of the instruction at `bci` and gives it its real opcode.
pub fn quicken(thread: &mut Thread, method: MethodRef, bci: u32) -> JResult<()> {
    let mut selected = select::resolve(thread, method, bci)?;
    let (code, next) = (Code::of(method), bci + u32::from(selected.step.length));
    let opcodes = &mut *OPCODES.lock();
    let &Step { op: Op::Unresolved { .. }, profiled, .. } = opcodes.first_step(code.opcode(bci)) else { return Ok(()) };
    let note = code.halves(bci)[1].load(Ordering::Relaxed);
    selected.step.profiled = profiled;
    code.write(opcodes, bci, selected);
    if let Some(reach) = (note & !IN_LOOP).checked_sub(1) {
        let following = |&start: &u32| (start < next).then(|| start + instruction_length(method.bytecode(), start));
        let starts: SmallVec<[u32; LONGEST_RUN + 1]> = successors(Some(bci - u32::from(reach)), following).collect();
        code.join(opcodes, &starts, |_| note & IN_LOOP != 0);
    }
    Ok(())
}
