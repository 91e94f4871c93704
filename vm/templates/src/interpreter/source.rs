//! Templates as shared handlers: arguments come from cells, and every path ends in a dispatch.

use std::mem::offset_of;

use ijen_abi::{BranchProfile, MethodHeader};
use ijen_classfile::BinaryOp;

use super::opcodes::dispatch_table;
use super::{CELL_SIZE, SAVED_SLOTS_IN_USE};
use crate::emitter::{Argument, Emitter, METHOD, POSITION, Source, Value};
use crate::masm::Width::{W16, W32, W64};
use crate::masm::*;
use crate::method::TWINS;
use crate::slow_paths::SlowPath;
use crate::step::{Edge, Op, Step};
use crate::stubs::stubs;

/// Where the top of the operand stack is between handlers.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
pub enum Top {
    InMemory,
    /// One slot, in the result register.
    Word,
    Long,
    Float,
    Double,
}

impl Top {
    pub const ALL: [Top; 5] = [Top::InMemory, Top::Word, Top::Long, Top::Float, Top::Double];
}

/// The current step.
#[derive(Default)]
pub struct Cells {
    /// How far it lies from the cell register.
    offset: u16,
    length: u8,
    profiled: bool,
}

/// Jumps to the handler of the instruction `distance` bytes on. [`SCRATCH`] carries its opcode there.
pub fn dispatch(masm: &mut Masm, table: u32, distance: u16) {
    masm.load(W16, SCRATCH, Address::meta(CELL, distance.into()));
    if distance != 0 {
        masm.add(W32, CELL, i32::from(distance));
    }
    masm.jump_indirect(Address::region(table).indexed(SCRATCH, W64.shift()));
}

/// Reloads the interpreter's registers from its frame.
pub fn restore_registers(masm: &mut Masm) {
    masm.load(W32, CELL, Address::header(POSITION));
    masm.load_signed(W32, SLOTS_IN_USE, Address::header(SAVED_SLOTS_IN_USE));
}

impl Emitter<Cells> {
    pub(super) fn entered_with(top: Top) -> Self {
        let mut e = Emitter::new(Cells::default(), 256);
        match top {
            Top::InMemory => {}
            Top::Word => e.push(W32, Value::Reg(RESULT)),
            Top::Long => e.push(W64, Value::Reg(RESULT)),
            Top::Float => e.push(W32, Value::Float(FLOAT_RESULT)),
            Top::Double => e.push(W64, Value::Float(FLOAT_RESULT)),
        }
        e
    }

    pub(super) fn emit_and_advance(&mut self, step: &Step) {
        (self.source.length, self.source.profiled) = (step.length, step.profiled);
        match step.op {
            Op::FarCall(table) => self.dispatch_far(table),
            _ => self.emit(step),
        }
        self.advance(step.length);
    }

    fn dispatch_far(&mut self, table: u32) {
        self.flush();
        self.settle_stack();
        self.masm.load(W16, SCRATCH, self.cell(0).plus(i32::from(CELL_SIZE / 2)));
        self.masm.jump_indirect(Address::region(table).indexed(SCRATCH, W64.shift()));
    }

    /// Adds one to a count of the instruction's profile, if it keeps one.
    fn count(&mut self, offset: usize) {
        if self.source.profiled {
            let count = self.profile_cell(offset);
            self.masm.add(W32, count, 1);
        }
    }

    pub(super) fn advance(&mut self, length: u8) {
        self.source.offset += CELL_SIZE * u16::from(length);
    }

    pub(super) fn dispatch_next(&mut self) {
        let top = self.settle_stack();
        dispatch(&mut self.masm, dispatch_table(stubs().dispatch_tables, top), self.source.offset);
    }

    /// Brings the operand stack into a state that handlers start from.
    fn settle_stack(&mut self) -> Top {
        let (top, width) = match self.stack.pending[..] {
            [] | [Value::Second] => (Top::InMemory, W32),
            [.., Value::Float(_), Value::Second] => (Top::Double, W64),
            [.., Value::Second] => (Top::Long, W64),
            [.., Value::Float(_)] => (Top::Float, W32),
            _ => (Top::Word, W32),
        };
        if top == Top::InMemory {
            self.flush();
        } else {
            self.flush_below(if width == W64 { 2 } else { 1 });
            // A word may be the first half of a long, copied along with the rest of it.
            match self.pop(width) {
                value @ Value::Float(_) => self.load_float_into(FLOAT_RESULT, value, width),
                value => self.load_into(RESULT, value, W64),
            }
        }
        if self.stack.floor != 0 {
            self.masm.subtract(W64, SLOTS_IN_USE, std::mem::take(&mut self.stack.floor));
        }
        top
    }

    /// Goes on at the position that the cell register has just been given.
    fn arrive(&mut self, edge: Edge) {
        let (floor, offset) = (self.stack.floor, std::mem::take(&mut self.source.offset));
        if edge != Edge::Forward {
            self.settle_stack();
            let budget = (edge == Edge::Counted).then(|| {
                self.masm.load(W32, RESULT, Address::header(METHOD));
                Address::meta(RESULT, offset_of!(MethodHeader, loop_budget))
            });
            self.loop_header(budget);
        }
        self.dispatch_next();
        (self.stack.floor, self.source.offset) = (floor, offset);
    }

    fn take_branch(&mut self, edge: Edge) {
        // A comparison merged with its branch is the only such step of four bytes.
        self.masm.load(W32, CELL, self.cell(if self.source.length == 4 { 2 } else { 1 }));
        self.arrive(edge);
    }

    fn cell(&self, index: u16) -> Address {
        Address::meta(CELL, usize::from(self.source.offset + CELL_SIZE * index))
    }

    /// The cells are: the lowest key, the count, the default, and the targets.
    fn find_in_table(&mut self, key: Reg, target: Reg, case: Option<Reg>, found: Label) {
        case.inspect(|&case| self.masm.load(W32, case, self.cell(2)));
        self.masm.load(W32, target, self.cell(3));
        self.masm.subtract(W32, key, self.cell(1));
        self.masm.branch(Test::AboveOrEqual, W32, key, self.cell(2), found);
        case.inspect(|&case| self.masm.load(W32, case, key));
        self.masm.load_address(key, Address::at(CELL, 0).indexed(key, W32.shift()));
        self.masm.load(W32, target, Address::meta(key, usize::from(self.source.offset + 4 * CELL_SIZE)));
    }

    /// The cells are: the count, the default, and ascending pairs of key and target.
    fn search_pairs(&mut self, key: Reg, target: Reg, case: Option<Reg>, found: Label) {
        let (first, count, half, middle) = (self.temporary(), self.temporary(), self.temporary(), self.temporary());
        let pairs = usize::from(self.source.offset + 3 * CELL_SIZE);
        self.masm.load(W32, target, self.cell(2));
        self.masm.load(W32, count, self.cell(1));
        case.inspect(|&case| self.masm.load(W32, case, count));
        self.masm.branch(Test::Equal, W32, count, 0, found);
        self.masm.load(W32, first, CELL);
        let halve = self.masm.here();
        self.masm.load(W32, half, count);
        self.masm.binary(BinaryOp::Ushr, W32, half, 1);
        self.masm.subtract(W32, count, half);
        self.masm.load_address(middle, Address::at(first, 0).indexed(half, W64.shift()));
        self.masm.move_if(Test::GreaterOrEqual, W32, (key.into(), Address::meta(middle, pairs).into()), first, middle);
        self.masm.branch(Test::Above, W32, count, 1, halve);
        self.masm.branch(Test::NotEqual, W32, key, Address::meta(first, pairs), found);
        self.masm.load(W32, target, Address::meta(first, pairs + usize::from(CELL_SIZE)));
        if let Some(case) = case {
            self.masm.load(W32, case, first);
            self.masm.subtract(W32, case, CELL);
            self.masm.binary(BinaryOp::Ushr, W32, case, i32::from(W64.shift()));
        }
    }
}

impl Source for Cells {
    const TEMPORARIES: u16 = TEMPORARIES & !(1 << CELL.0 | 1 << SLOTS_IN_USE.0);

    /// An instruction of one byte has its one argument in the upper half of its only cell.
    fn argument(&self, index: usize) -> Argument {
        match self.length {
            1 => Argument::InCell(self.offset + CELL_SIZE / 2, W16),
            _ => Argument::InCell(self.offset + CELL_SIZE * (index as u16 + 1), W32),
        }
    }

    fn slot(slot: i32) -> Address {
        Address::slot(slot).indexed(SLOTS_IN_USE, W64.shift())
    }

    fn record_position(e: &mut Emitter<Self>, flags: u32) {
        let distance = u32::from(e.source.offset) | flags;
        if distance != 0 {
            e.masm.load_address(SCRATCH, Address::at(CELL, distance as i32));
        }
        e.masm.store(W32, Address::header(POSITION), if distance == 0 { CELL } else { SCRATCH });
    }

    fn before_java_call(e: &mut Emitter<Self>) {
        Self::record_position(e, 0);
        e.masm.store(W32, Address::header(SAVED_SLOTS_IN_USE), SLOTS_IN_USE);
    }

    fn after_java_call(e: &mut Emitter<Self>) {
        restore_registers(&mut e.masm);
        e.source.offset = 0;
    }

    fn branch(e: &mut Emitter<Self>, edge: Edge, branch: impl FnOnce(&mut Masm, Label)) {
        let taken = e.cold(|e| {
            e.count(offset_of!(BranchProfile, taken));
            e.take_branch(edge);
        });
        branch(&mut e.masm, taken);
        e.count(offset_of!(BranchProfile, not_taken));
    }

    fn goto(e: &mut Emitter<Self>, edge: Edge) {
        // Pending values may depend on the cell register.
        e.flush();
        e.take_branch(edge);
    }

    fn switch(e: &mut Emitter<Self>, key: Reg, table: bool) {
        let (target, found) = (e.temporary(), e.masm.label());
        // The index of the case, where the default's is the last.
        let case = e.source.profiled.then(|| e.temporary());
        if table {
            e.find_in_table(key, target, case, found)
        } else {
            e.search_pairs(key, target, case, found)
        }
        e.masm.bind(found);
        if let Some(case) = case {
            Self::profile(e);
            e.masm.load_address(case, Address::at(SCRATCH, 0).indexed(case, W32.shift()));
            e.masm.add(W32, Address::meta(case, 0), 1);
        }
        e.masm.load_address(key, Address::at(CELL, e.source.offset.into()));
        e.masm.load(W32, CELL, target);
        let backward = e.cold(|e| e.arrive(Edge::Counted));
        e.masm.branch(Test::BelowOrEqual, W32, CELL, key, backward);
        e.arrive(Edge::Forward);
    }

    fn resolve(e: &mut Emitter<Self>, unless_null: Option<Address>) {
        if let Some(operand) = unless_null {
            let (floor, offset) = (e.stack.floor, e.source.offset);
            let skip = e.cold(|e| {
                e.advance(e.source.length);
                e.dispatch_next();
            });
            (e.stack.floor, e.source.offset) = (floor, offset);
            e.masm.branch(Test::Equal, W32, operand, 0, skip);
        }
        e.call_runtime(SlowPath::Quicken, &[]);
        e.dispatch_next();
    }

    fn profiles(&self) -> bool {
        self.profiled
    }

    fn profile(e: &mut Emitter<Self>) -> Value {
        e.masm.load(W32, SCRATCH, Address::header(METHOD));
        e.masm.load(W32, SCRATCH, Address::meta(SCRATCH, offset_of!(MethodHeader, template_data) + 4 * TWINS));
        e.masm.add(W32, SCRATCH, CELL);
        e.masm.load(W32, SCRATCH, Address::meta(SCRATCH, e.source.offset.into()));
        Value::Reg(SCRATCH)
    }
}
