//! Static and instance fields.

use ijen_classfile::{BasicType, BinaryOp};

use crate::emitter::{Emitter, Source, Value};
use crate::masm::Width::{self, W32};
use crate::masm::{Address, Reg};

/// The width of a type's values on the operand stack.
pub(super) fn stack_width(ty: BasicType) -> Width {
    if ty.slots() == 2 { Width::W64 } else { W32 }
}

impl<S: Source> Emitter<S> {
    pub(super) fn get_field(&mut self, ty: BasicType, is_static: bool) {
        let (address, object) = self.field_address(is_static);
        self.push_loaded(ty, address, object);
    }

    pub(super) fn put_field(&mut self, ty: BasicType, is_static: bool, volatile: bool) {
        let mut value = self.pop(stack_width(ty));
        if ty == BasicType::Boolean {
            value = self.lowest_bit(value);
        }
        let (address, _) = self.field_address(is_static);
        self.store_with_barrier(ty, address, value);
        if volatile {
            self.masm.fence();
        }
    }

    /// Pops the object, if there is one.
    fn field_address(&mut self, is_static: bool) -> (Address, Option<Reg>) {
        if is_static {
            return (self.metadata(self.argument(0), 0), None);
        }
        let object = self.pop(W32);
        let object = self.non_null(object);
        let address = match self.argument(0) {
            Value::Constant(offset) => Address::field(object, offset as u32),
            offset => {
                let offset = self.reg(offset, W32);
                self.masm.element(object, offset, 0, 0)
            }
        };
        (address, Some(object))
    }

    /// `spent` is a register that the template no longer needs.
    pub(super) fn push_loaded(&mut self, ty: BasicType, address: Address, spent: Option<Reg>) {
        let width = stack_width(ty);
        if matches!(ty, BasicType::Float | BasicType::Double) {
            let reg = self.float_temporary();
            self.masm.load_float(width, reg, address);
            return self.push(width, Value::Float(reg));
        }
        let reg = match spent {
            Some(spent) => self.recycle(spent),
            None => self.temporary(),
        };
        self.masm.load_typed(ty, reg, address);
        self.push(width, Value::Reg(reg));
    }

    pub(super) fn store_with_barrier(&mut self, ty: BasicType, address: Address, value: Value) {
        self.store_value(Width::in_memory(ty), address, value);
        if ty == BasicType::Reference && value != Value::Constant(0) {
            self.masm.mark_card(address);
        }
    }

    /// How an int becomes a boolean.
    pub(super) fn lowest_bit(&mut self, value: Value) -> Value {
        if let Value::Constant(bits) = value {
            return Value::Constant(bits & 1);
        }
        let reg = self.own(value, W32);
        self.masm.binary(BinaryOp::And, W32, reg, 1);
        Value::Reg(reg)
    }
}
