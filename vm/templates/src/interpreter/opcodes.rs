//! The interpreter's opcodes, which are numbered as translation first needs them, and their handlers.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use ijen_abi::region;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Top;
use super::far_calls::FarCalls;
use crate::emitter::Emitter;
use crate::step::{Compared, Edge, Op, Step};
use crate::stubs::{self, stubs};

const OPCODE_COUNT: usize = 1 << 16;
/// Runs are optional, so they leave most opcodes to the steps that are not.
const MAX_RUNS: usize = OPCODE_COUNT / 4;
/// From here on a new call gets no opcode. What is left holds all runs and all other steps, which are a few thousand.
const CALLS_END: usize = OPCODE_COUNT / 2;
const MAX_PUSHES_IN_RUN: u8 = 3;
/// In steps. Only loops have runs of more than pushes, what consumes them, and a store.
pub(super) const LONGEST_RUN: usize = 12;
/// Long runs are seldom shared, so they leave opcodes to the short ones.
const LONG_RUNS_END: usize = MAX_RUNS / 2;

/// The extra bytes keep the busy starts of the tables in different cache sets.
const TABLE_STRIDE: usize = 8 * OPCODE_COUNT + 832;
pub const DISPATCH_TABLES_SIZE: usize = TABLE_STRIDE * Top::ALL.len();

pub(super) static OPCODES: LazyLock<Mutex<Opcodes>> = LazyLock::new(|| {
    let (runs, steps, by_step, by_parts, far_calls) = Default::default();
    Mutex::new(Opcodes { fixed_cells: [None; 256], runs, steps, by_step, by_parts, far_calls })
});

/// The region offset of the handler addresses for one place of the stack's top.
pub fn dispatch_table(tables: u32, top: Top) -> u32 {
    tables + (TABLE_STRIDE * top as usize) as u32
}

fn table_entry(opcode: u16, top: Top) -> &'static AtomicUsize {
    let address = region::address(dispatch_table(stubs().dispatch_tables, top) + 8 * u32::from(opcode));
    // SAFETY: each table has an aligned entry for every opcode, and is never freed.
    unsafe { AtomicUsize::from_ptr(address as *mut usize) }
}

#[derive(Clone, Copy)]
struct Run {
    /// An index into `Opcodes::steps`.
    step: u16,
    /// The opcode of that step alone.
    first: u16,
    rest: Option<u16>,
    leading_pushes: u8,
    length: u8,
}

pub(super) struct Opcodes {
    /// By the JVM's opcode: the first cell and the length, for the instructions that need nothing else written.
    pub fixed_cells: [Option<(u32, u8)>; 256],
    /// By opcode.
    runs: Vec<Run>,
    steps: Vec<Step>,
    by_step: FxHashMap<Step, u16>,
    by_parts: FxHashMap<(u16, u16), u16>,
    far_calls: FarCalls,
}

impl Opcodes {
    /// For a call that can have no opcode: the one to use instead, and its short argument.
    pub fn of_far_call(&mut self, step: &Step) -> Option<(u16, u16)> {
        let is_far =
            self.runs.len() >= CALLS_END && matches!(step.op, Op::Invoke { .. }) && !self.by_step.contains_key(step);
        let (stand_in, index) = is_far.then(|| self.far_calls.stand_in(step))?;
        Some((self.of_step(&stand_in), index))
    }

    pub fn of_step(&mut self, step: &Step) -> u16 {
        if let Some(&opcode) = self.by_step.get(step) {
            return opcode;
        }
        let (first, leading_pushes) = (self.runs.len() as u16, u8::from(is_push(&step.op)));
        self.add(Run { step: self.steps.len() as u16, first, rest: None, leading_pushes, length: 1 });
        self.steps.push(step.clone());
        self.by_step.insert(step.clone(), first);
        first
    }

    pub fn first_step(&self, opcode: u16) -> &Step {
        &self.steps[usize::from(self.runs[usize::from(opcode)].step)]
    }

    /// The opcode for the first step of `opcode` when the run `next` follows it.
    pub fn followed_by(&mut self, opcode: u16, next: u16, in_loop: bool) -> u16 {
        let (run, rest) = (self.runs[usize::from(opcode)], self.runs[usize::from(next)]);
        let (op, next_op) = (&self.first_step(opcode).op, &self.first_step(next).op);
        let fits = usize::from(rest.length) < LONGEST_RUN && !matches!(next_op, Op::Unresolved { .. } | Op::FarCall(_));
        let end = match fits {
            true if joins(op, next_op, rest.leading_pushes) => MAX_RUNS,
            true if in_loop && joins_in_loops(op) => LONG_RUNS_END,
            _ => return run.first,
        };
        let leading_pushes = if is_push(op) { rest.leading_pushes + 1 } else { 0 };
        match self.by_parts.get(&(run.first, next)) {
            Some(&joined) => joined,
            None if self.by_parts.len() >= end => run.first,
            None => {
                let joined = self.add(Run { rest: Some(next), leading_pushes, length: rest.length + 1, ..run });
                self.by_parts.insert((run.first, next), joined);
                joined
            }
        }
    }

    fn add(&mut self, run: Run) -> u16 {
        let opcode = u16::try_from(self.runs.len()).expect("calls and runs leave opcodes for all other steps");
        self.runs.push(run);
        for top in Top::ALL {
            table_entry(opcode, top).store(stubs().missing_handler[top as usize], Ordering::Release);
        }
        opcode
    }
}

fn is_push(op: &Op) -> bool {
    matches!(op, Op::Load(_) | Op::Constant(_) | Op::Literal(..))
}

/// Whether `op` and the run that starts with `next` share a handler.
fn joins(op: &Op, next: &Op, pushes: u8) -> bool {
    match (op, next) {
        _ if is_push(op) => pushes < MAX_PUSHES_IN_RUN,
        (Op::Binary(..) | Op::ArrayLoad(_) | Op::Get { .. }, Op::Store(_)) | (Op::Increment, Op::Goto { .. }) => true,
        _ => false,
    }
}

/// A dispatch costs a mispredicted jump when the paths through a loop vary, so there all straight-line code is joined.
fn joins_in_loops(op: &Op) -> bool {
    match op {
        // A comparison that also does its branch is not followed by the next instruction.
        Op::If { operands, edge, .. } => *edge == Edge::Forward && !matches!(operands, Compared::ThreeWay(..)),
        Op::Invoke { .. } => false,
        _ => op.falls_through(),
    }
}

/// Called by the stub that every table entry starts at.
pub extern "C" fn generate_handler(opcode: u16, top: Top) -> usize {
    let opcodes = OPCODES.lock();
    let entry = table_entry(opcode, top);
    if entry.load(Ordering::Relaxed) == stubs().missing_handler[top as usize] {
        let mut e = Emitter::entered_with(top);
        let mut falls_through = true;
        for part in std::iter::successors(Some(opcode), |&part| opcodes.runs[usize::from(part)].rest) {
            let step = opcodes.first_step(part);
            e.emit_and_advance(step);
            falls_through = step.op.falls_through();
        }
        if falls_through {
            e.dispatch_next();
        }
        entry.store(stubs::install(e.masm).address(), Ordering::Release);
    }
    entry.load(Ordering::Relaxed)
}
