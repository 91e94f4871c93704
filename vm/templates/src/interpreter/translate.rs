//! Makes a method's cells from its bytecode, and fills in each constant once it is resolved.

use std::sync::atomic::{AtomicU16, AtomicU32, Ordering};

use ijen_abi::frame::CELL_SHIFT;
use ijen_abi::region;
use ijen_classfile::{Instruction, Switch, decode, instruction_length};
use ijen_runtime::{JResult, MethodRef, Thread};
use smallvec::SmallVec;

use super::opcodes::{LONGEST_RUN, OPCODES, Opcodes};
use crate::method;
use crate::select::{self, Selected};
use crate::step::Op;

/// The cells of one method.
#[derive(Clone, Copy)]
struct Code {
    start: u32,
    length: u32,
}

impl Code {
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
        // SAFETY: a first cell is only ever accessed by halves.
        unsafe { &*self.cell(bci).as_ptr().cast() }
    }

    fn opcode(self, bci: u32) -> u16 {
        self.halves(bci)[0].load(Ordering::Relaxed)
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
        self.halves(bci)[0].store(opcodes.of_step(&step), Ordering::Release);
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
    fn join(self, opcodes: &mut Opcodes, starts: &[u32]) {
        for pair in starts.windows(2).rev() {
            let joined = opcodes.followed_by(self.opcode(pair[0]), self.opcode(pair[1]));
            self.halves(pair[0])[0].store(joined, Ordering::Release);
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
    let mut starts: Vec<u32> = Vec::with_capacity(bytecode.len());
    let mut bci = 0;
    while bci < length {
        let (instruction, next) = decode(bytecode, bci);
        let selected = select::unlinked(bci, (instruction, next), epilogue);
        if selected.step.op == Op::Unresolved {
            // Where the runs that may take in this instruction start.
            let earliest = starts.iter().rev().take(LONGEST_RUN - 1).rfind(|&&start| bci - start <= u16::MAX.into());
            code.halves(bci)[1].store(earliest.map_or(0, |start| bci - start) as u16, Ordering::Relaxed);
        }
        code.write(opcodes, bci, selected);
        match instruction {
            Instruction::Switch(switch) => code.write_cases(bci, switch),
            Instruction::If(..) => merge_with_comparison(code, opcodes, method, starts.last()),
            _ => {}
        }
        starts.push(bci);
        bci = next;
    }
    code.join(opcodes, &starts);
    method::record_frame_size(method);
    method.header.interpreter_code.store(code.start, Ordering::Release);
    code.start
}

/// Lets a three-way comparison also do the branch after it. It has no cell to spare, so it reads the branch's target.
fn merge_with_comparison(code: Code, opcodes: &mut Opcodes, method: MethodRef, previous: Option<&u32>) {
    if let Some(&bci) = previous
        && let Some(merged) = select::comparison_and_branch(method.bytecode(), bci)
    {
        code.halves(bci)[0].store(opcodes.of_step(&merged.step), Ordering::Relaxed);
    }
}

/// Resolves the constant of the instruction at `bci` and gives it its real opcode.
pub fn quicken(thread: &mut Thread, method: MethodRef, bci: u32) -> JResult<()> {
    let bytecode = method.bytecode();
    let selected = select::resolve(thread, method, bci)?;
    let next = bci + u32::from(selected.step.length);
    let code = Code { start: cells_of(method), length: bytecode.len() as u32 };
    let opcodes = &mut *OPCODES.lock();
    if opcodes.first_step(code.opcode(bci)).op == Op::Unresolved {
        code.write(opcodes, bci, selected);
        let earliest = bci - u32::from(code.halves(bci)[1].load(Ordering::Relaxed));
        let following = |&start: &u32| (start < next).then(|| start + instruction_length(bytecode, start));
        let starts: SmallVec<[u32; LONGEST_RUN + 1]> = std::iter::successors(Some(earliest), following).collect();
        code.join(opcodes, &starts);
    }
    Ok(())
}
