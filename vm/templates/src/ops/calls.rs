//! The invoke instructions.

use std::mem::offset_of;

use ijen_abi::{MethodHeader, SecondarySuper};
use ijen_classfile::{BasicType, Kind};
use smallvec::SmallVec;

use super::types::secondary_super;
use crate::convention::{Location, Locations};
use crate::emitter::{Emitter, Source, Value};
use crate::masm::Width::{W32, W64};
use crate::masm::*;
use crate::select::Accessor;
use crate::slow_paths::SlowPath;
use crate::step::{Dispatch, Shape};

/// The entry cell of the method in [`CALLEE`].
pub fn callee_entry() -> Address {
    Address::meta(CALLEE, offset_of!(MethodHeader, entry))
}

/// Loads the offset of the itable that `class` has for `interface`, or jumps.
pub fn find_itable(masm: &mut Masm, itable: Reg, class: Reg, interface: Operand, missing: Label) {
    let entry = secondary_super(masm, class, interface, itable);
    masm.branch(Test::NotEqual, W32, entry.plus(offset_of!(SecondarySuper, class) as i32), interface, missing);
    masm.load(W32, itable, entry.plus(offset_of!(SecondarySuper, itable) as i32));
}

impl<S: Source> Emitter<S> {
    pub(super) fn invoke(&mut self, dispatch: Dispatch, shape: &Shape, result: Option<Kind>) {
        let slots = shape.slots();
        self.flush_below(slots);
        let callee = self.select_callee(dispatch, slots);
        let accessor = matches!(dispatch, Dispatch::Virtual { .. }).then(|| self.source.likely_accessor()).flatten();
        let done = accessor.map(|accessor| self.read_if_selected(accessor, callee));

        let mut locations = Locations::default();
        let mut moves: SmallVec<_> =
            shape.0.iter().map(|&kind| (Value::Second, Width::of(kind), locations.next(kind))).collect();
        let appendix = matches!(dispatch, Dispatch::WithAppendix { .. }).then(|| {
            let (slot, reg) = (self.metadata(self.argument(1), 0), self.temporary());
            self.masm.load(W32, reg, slot);
            (Value::Reg(reg), W32, locations.next(Kind::Int))
        });
        for (value, width, _) in moves.iter_mut().rev() {
            *value = self.pop(*width);
        }
        moves.extend(appendix);
        moves.push((callee, W32, Location::Reg(CALLEE)));

        S::before_java_call(self);
        let stack_size = locations.stack_size();
        if stack_size != 0 {
            self.masm.subtract(W64, STACK_POINTER, stack_size);
        }
        self.move_all(moves);
        self.masm.call_through(callee_entry());
        if stack_size != 0 {
            self.masm.add(W64, STACK_POINTER, stack_size);
        }
        self.after_call(result);
        done.inspect(|&done| self.masm.bind(done));
    }

    /// Does the work of `accessor` if it is the `callee`, and then jumps to the label returned with a call's result.
    fn read_if_selected(&mut self, Accessor { method, ty, offset }: Accessor, callee: Value) -> Label {
        let (callee, other, done) = (self.reg(callee, W32), self.masm.label(), self.masm.label());
        self.masm.branch(Test::NotEqual, W32, callee, method as i32, other);
        self.load_into(RESULT, self.peek(0), W32);
        match ty {
            BasicType::Float | BasicType::Double => {
                self.masm.load_float(Width::in_memory(ty), FLOAT_RESULT, Address::field(RESULT, offset))
            }
            _ => self.masm.load_typed(ty, RESULT, Address::field(RESULT, offset)),
        }
        self.masm.jump(done);
        self.masm.bind(other);
        done
    }

    pub fn after_call(&mut self, result: Option<Kind>) {
        self.masm.restore_region();
        S::after_java_call(self);
        self.reload_copies();
        if let Some(kind) = result {
            self.push_result(kind);
        }
    }

    fn select_callee(&mut self, dispatch: Dispatch, slots: usize) -> Value {
        let (checked, checked_argument) = match dispatch {
            Dispatch::Static | Dispatch::WithAppendix { receiver: false } => return self.argument(0),
            Dispatch::Direct { checked: false } | Dispatch::WithAppendix { .. } => {
                self.check_receiver(self.peek(slots - 1));
                return self.argument(0);
            }
            Dispatch::Direct { checked } | Dispatch::Virtual { checked } => (checked, 1),
            Dispatch::Interface { checked } => (checked, 2),
        };
        let receiver = self.non_null(self.peek(slots - 1));
        let (class, itable) = (self.temporary(), self.temporary());
        self.load_class(class, receiver);
        if checked {
            self.require_interface(checked_argument, class, itable);
        }
        let (table, offset) = match dispatch {
            Dispatch::Virtual { .. } => (class, 0),
            Dispatch::Interface { .. } => {
                self.require_interface(0, class, itable);
                (itable, 1)
            }
            _ => return self.argument(0),
        };
        let entry = match self.argument_operand(offset) {
            Operand::Immediate(offset) => Address::meta(table, 0).plus(offset),
            offset => {
                self.masm.add(W32, table, offset);
                Address::meta(table, 0)
            }
        };
        self.masm.load(W32, table, entry);
        Value::Reg(table)
    }

    /// Finds the itable for the interface that an argument names.
    fn require_interface(&mut self, argument: usize, class: Reg, itable: Reg) {
        let interface = self.argument_operand(argument);
        let missing = self.thrower(SlowPath::ThrowWrongReceiver, &[Value::Reg(class), self.argument(argument)]);
        find_itable(&mut self.masm, itable, class, interface, missing);
    }

    pub(super) fn check_receiver(&mut self, receiver: Value) {
        if !self.stack.note_non_null(receiver) {
            let operand = self.operand(receiver, W32);
            let null = self.thrower(SlowPath::ThrowNullPointer, &[]);
            self.masm.branch(Test::Equal, W32, operand, 0, null);
        }
    }

    pub(super) fn skip_call(&mut self, receiver: bool, slots: u8) {
        if receiver {
            self.check_receiver(self.peek(usize::from(slots) - 1));
        }
        self.discard(slots.into());
    }
}
