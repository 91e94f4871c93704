//! What a template works with: the macro-assembler, an operand stack that exists while code is generated, and the
//! [`Source`] that makes the code a shared handler or part of one method.

mod copies;
mod moves;
mod stack;

use std::mem::offset_of;

use ijen_abi::frame::TemplateHeader;
use ijen_classfile::Kind;

pub use copies::{Copies, LocalCopy};
pub use stack::{Argument, Stack, Value};

use crate::convention::Location;
use crate::masm::Width::{W32, W64};
use crate::masm::*;
use crate::select::Accessor;
use crate::slow_paths::SlowPath;
use crate::step::Edge;

pub const METHOD: usize = offset_of!(TemplateHeader, method);
pub const POSITION: usize = offset_of!(TemplateHeader, position);
pub const LOCK_BASE: usize = offset_of!(TemplateHeader, lock_base);

/// All that differs between the interpreter and method code.
pub trait Source: Sized {
    /// The registers that may hold operands.
    const TEMPORARIES: u16;

    /// Argument `index` of the current step.
    fn argument(&self, index: usize) -> Argument;

    /// The address of a slot of [`Stack`].
    fn slot(slot: i32) -> Address;

    /// Stores the current instruction's position in the frame, with `flags` set.
    fn record_position(e: &mut Emitter<Self>, flags: u32);

    /// Records the position and whatever else must outlive a call of Java code.
    fn before_java_call(e: &mut Emitter<Self>) {
        Self::record_position(e, 0);
    }

    fn after_java_call(_: &mut Emitter<Self>) {}

    /// A conditional branch to the step's target. `branch` emits the jump to the label it is given.
    fn branch(e: &mut Emitter<Self>, edge: Edge, branch: impl FnOnce(&mut Masm, Label));

    fn goto(e: &mut Emitter<Self>, edge: Edge);

    /// The operand stack is in its slots, and `key` may be overwritten.
    fn switch(e: &mut Emitter<Self>, key: Reg, table: bool);

    /// Resolves the current instruction's constant, then runs it. Skips both if the slot `unless_null` holds null.
    fn resolve(e: &mut Emitter<Self>, unless_null: Option<Address>);

    /// For a virtual call: the method that it names, if that only reads a field.
    fn likely_accessor(&self) -> Option<Accessor> {
        None
    }

    /// Whether the current instruction counts in the method's profile.
    fn profiles(&self) -> bool;

    /// The region offset of its cells there: a constant, or loaded into [`SCRATCH`].
    fn profile(e: &mut Emitter<Self>) -> Value;
}

pub struct Emitter<S> {
    pub masm: Masm,
    pub stack: Stack,
    pub source: S,
}

impl<S: Source> Emitter<S> {
    pub fn new(source: S, expected_size: usize) -> Self {
        Emitter { masm: Masm::new(expected_size), stack: Stack::default(), source }
    }

    pub fn argument(&self, index: usize) -> Value {
        match self.source.argument(index) {
            Argument::Known(value) => Value::Constant((value as u32).into()),
            argument => Value::Argument(argument),
        }
    }

    pub fn argument_operand(&mut self, index: usize) -> Operand {
        self.operand(self.argument(index), W32)
    }

    /// The address `offset` bytes into the metadata that `id` names.
    pub fn metadata(&mut self, id: Value, offset: usize) -> Address {
        match id {
            Value::Constant(id) => Address::region(id as u32 + offset as u32),
            _ => Address::meta(self.reg(id, W32), offset),
        }
    }

    /// A cell of the current instruction's profile. The address stays valid as long as [`SCRATCH`] does.
    pub fn profile_cell(&mut self, offset: usize) -> Address {
        match S::profile(self) {
            Value::Constant(cells) => Address::region(cells as u32 + offset as u32),
            _ => Address::meta(SCRATCH, offset),
        }
    }

    /// Emits code out of line. It must not change the operand stack, and so must not ask for registers.
    pub fn cold(&mut self, emit: impl FnOnce(&mut Self)) -> Label {
        let start = self.masm.begin_cold();
        emit(self);
        self.masm.end_cold();
        start
    }

    /// Calls the runtime. The references that were on the operand stack before the instruction must be in their slots.
    pub fn call_runtime(&mut self, path: SlowPath, arguments: &[Value]) {
        debug_assert!(self.stack.is_flushed());
        S::record_position(self, 0);
        self.call_stub(path, arguments);
        self.reload_copies();
    }

    /// Calls the runtime from a frame whose position is recorded.
    pub fn call_stub(&mut self, path: SlowPath, arguments: &[Value]) {
        let moves = arguments.iter().zip(ARGUMENTS).map(|(&value, reg)| {
            let is_address = matches!(value, Value::Reg(_) | Value::Constant(_));
            (value, if is_address { W64 } else { W32 }, Location::Reg(reg))
        });
        self.move_all(moves.collect());
        self.masm.call_stub(path.stub());
    }

    /// Calls a slow path that always throws.
    pub fn throw(&mut self, path: SlowPath, arguments: &[Value]) {
        S::record_position(self, ijen_abi::frame::THROWING);
        self.call_stub(path, arguments);
    }

    /// A label that throws.
    pub fn thrower(&mut self, path: SlowPath, arguments: &[Value]) -> Label {
        self.cold(|e| e.throw(path, arguments))
    }

    /// Loads a reference, and throws if it is null.
    pub fn non_null(&mut self, value: Value) -> Reg {
        let reg = self.reg(value, W32);
        self.check_null(value, reg);
        reg
    }

    /// Throws if `value`, which `reg` holds, is null.
    pub fn check_null(&mut self, value: Value, reg: Reg) {
        if !self.stack.note_non_null(value) {
            let null = self.thrower(SlowPath::ThrowNullPointer, &[]);
            self.masm.branch(Test::Equal, W32, reg, 0, null);
        }
    }

    /// Pushes what a call returned.
    pub fn push_result(&mut self, kind: Kind) {
        let value = if kind.is_floating() { Value::Float(FLOAT_RESULT) } else { Value::Reg(RESULT) };
        self.push(Width::of(kind), value);
    }
}
