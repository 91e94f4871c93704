//! Entering and leaving methods, and the test at loop headers.

use std::mem::offset_of;

use ijen_abi::frame::ENTERING;
use ijen_abi::{ClassHeader, MethodHeader, ThreadHeader};
use ijen_classfile::{BasicType, Kind};

use super::fields::stack_width;
use crate::convention::{Location, Locations, frame_bytes};
use crate::emitter::{Emitter, LOCK_BASE, METHOD, POSITION, Source};
use crate::masm::Width::{W32, W64};
use crate::masm::*;
use crate::slow_paths::SlowPath;
use crate::step::{Locking, Shape};

pub struct Prologue<'a> {
    pub shape: &'a Shape,
    pub locking: Locking,
    /// Whether calls are subtracted from the method's budget.
    pub counts: bool,
    pub frame_size: Operand,
}

/// Copies the callee and its arguments to the frame just entered.
pub fn store_arguments(masm: &mut Masm, shape: &Shape) {
    masm.store(W32, Address::header(METHOD), CALLEE);
    for (kind, local, location) in Locations::of(&shape.0) {
        match location {
            Location::Reg(reg) => masm.store(W64, Address::slot(local), reg),
            Location::Float(reg) => masm.store_float(Width::of(kind), Address::slot(local), reg),
            Location::Stack(index) => masm.store(Width::of(kind), Address::slot(local), Address::incoming(index)),
        }
    }
}

fn stack_limit() -> Address {
    Address::thread(offset_of!(ThreadHeader, stack_limit))
}

fn record_entering(masm: &mut Masm) {
    masm.store(W32, Address::header(POSITION), ENTERING as i32);
}

impl<S: Source> Emitter<S> {
    /// Builds the frame. Afterwards [`CALLEE`] still holds the method.
    pub fn prologue(&mut self, prologue: &Prologue) {
        self.masm.enter_frame();
        self.masm.restore_region();
        if let Operand::Memory(size) = prologue.frame_size {
            self.masm.load(W32, RESULT, size);
            self.masm.subtract(W64, STACK_POINTER, RESULT);
        } else {
            self.masm.subtract(W64, STACK_POINTER, prologue.frame_size);
        }
        store_arguments(&mut self.masm, prologue.shape);

        let checked = self.masm.label();
        let event = self.masm.cold(|masm| {
            record_entering(masm);
            // A frame that overflows may reach far past the reserve, so the call starts right below the arguments.
            masm.load(W64, PRESERVED, STACK_POINTER);
            masm.load(W64, ARGUMENTS[0], STACK_POINTER);
            masm.load_address(STACK_POINTER, Address::at(FRAME_POINTER, -(frame_bytes(prologue.shape.slots()) as i32)));
            masm.call_stub(if prologue.counts { SlowPath::MethodEvent } else { SlowPath::CheckStack }.stub());
            masm.load(W64, STACK_POINTER, PRESERVED);
            masm.load(W32, CALLEE, Address::header(METHOD));
            masm.jump(checked);
        });
        if prologue.counts {
            self.masm.count_down(Address::meta(CALLEE, offset_of!(MethodHeader, call_budget)), event);
        }
        self.masm.branch(Test::Below, W64, STACK_POINTER, stack_limit(), event);
        self.masm.bind(checked);
        if prologue.locking != Locking::None {
            self.lock_on_entry(prologue.locking);
        }
    }

    fn lock_on_entry(&mut self, locking: Locking) {
        let object = self.temporary();
        self.load_lock_depth(object);
        self.masm.store(W32, Address::header(LOCK_BASE), object);
        if locking == Locking::Receiver {
            self.masm.load(W32, object, Address::slot(0));
        } else if locking == Locking::Mirror {
            self.masm.load(W32, object, Address::meta(CALLEE, offset_of!(MethodHeader, holder)));
            self.masm.load(W32, object, Address::meta(object, offset_of!(ClassHeader, mirror)));
        }
        if locking != Locking::Blocks {
            self.lock(object, |e| record_entering(&mut e.masm));
            self.masm.load(W32, CALLEE, Address::header(METHOD));
        }
        self.stack.release();
    }

    /// Counts an iteration if there is a `budget`, and polls. The operand stack is in its slots.
    pub fn loop_header(&mut self, budget: Option<Address>) {
        let done = self.masm.label();
        let event = self.cold(|e| {
            e.call_runtime(if budget.is_some() { SlowPath::LoopEvent } else { SlowPath::Poll }, &[]);
            e.masm.jump(done);
        });
        if let Some(budget) = budget {
            self.masm.count_down(budget, event);
        }
        self.masm.branch(Test::Below, W64, STACK_POINTER, stack_limit(), event);
        self.masm.bind(done);
    }

    pub(super) fn return_value(&mut self, ty: BasicType, locking: Locking) {
        if locking != Locking::None {
            self.release_frame_locks(locking);
        }
        if let Some(kind) = ty.kind() {
            let width = stack_width(ty);
            let mut value = self.pop(width);
            if ty == BasicType::Boolean {
                value = self.lowest_bit(value);
            }
            match kind {
                Kind::Float | Kind::Double => self.load_float_into(FLOAT_RESULT, value, width),
                _ => self.load_into(RESULT, value, width),
            }
            if matches!(ty, BasicType::Byte | BasicType::Char | BasicType::Short) {
                self.masm.load_typed(ty, RESULT, RESULT);
            }
        }
        self.masm.leave_frame();
        self.masm.ret();
    }
}
