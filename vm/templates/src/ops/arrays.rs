//! Array lengths and elements.

use std::mem::offset_of;

use ijen_abi::ClassHeader;
use ijen_abi::object::{ARRAY_LENGTH_OFFSET, CLASS_OFFSET, array_base};
use ijen_classfile::{BasicType, BinaryOp};

use super::fields::stack_width;
use crate::emitter::{Emitter, Source, Value};
use crate::masm::Width::{self, W32};
use crate::masm::{Address, Operand, Reg, Test};
use crate::slow_paths::SlowPath;

/// Larger constant indices would overflow an address's offset.
const MAX_FOLDED_INDEX: i64 = 1 << 24;

impl<S: Source> Emitter<S> {
    pub(super) fn array_length(&mut self) {
        let array = self.pop(W32);
        let array = self.non_null(array);
        self.push_loaded(BasicType::Int, Address::field(array, ARRAY_LENGTH_OFFSET), Some(array));
    }

    pub(super) fn array_load(&mut self, ty: BasicType) {
        let (array, index) = self.pop_checked_element();
        let address = self.element_address(ty, array, index);
        self.push_loaded(ty, address, Some(array));
    }

    pub(super) fn array_store(&mut self, ty: BasicType) {
        let mut value = self.pop(stack_width(ty));
        let (array, index) = self.pop_checked_element();
        match (ty, value) {
            (BasicType::Reference, Value::Constant(0)) => self.profile_null(),
            (BasicType::Byte, Value::Constant(0 | 1)) => {}
            (BasicType::Reference, _) => {
                let object = self.reg(value, W32);
                self.check_store(array, object);
                value = Value::Reg(object);
            }
            (BasicType::Byte, _) => value = self.narrow_for_booleans(array, value),
            _ => {}
        }
        let address = self.element_address(ty, array, index);
        self.store_with_barrier(ty, address, value);
    }

    fn pop_checked_element(&mut self) -> (Reg, Operand) {
        let (index, array) = (self.pop(W32), self.pop(W32));
        let array = self.non_null(array);
        let (index, operand) = match index {
            Value::Constant(constant @ 0..MAX_FOLDED_INDEX) => (index, Operand::Immediate(constant as i32)),
            _ => {
                let reg = self.reg(index, W32);
                (Value::Reg(reg), Operand::Reg(reg))
            }
        };
        let outside = self.thrower(SlowPath::ThrowElement, &[index, Value::Reg(array)]);
        self.masm.branch(Test::BelowOrEqual, W32, Address::field(array, ARRAY_LENGTH_OFFSET), operand, outside);
        (array, operand)
    }

    fn element_address(&mut self, ty: BasicType, array: Reg, index: Operand) -> Address {
        let shift = Width::in_memory(ty).shift();
        match index {
            Operand::Immediate(index) => Address::field(array, array_base(shift) + ((index as u32) << shift)),
            Operand::Reg(index) => self.masm.element(array, index, shift, array_base(shift)),
            Operand::Memory(_) => unreachable!("an index is loaded for its check"),
        }
    }

    /// `bastore` keeps only the lowest bit if the array is one of booleans.
    fn narrow_for_booleans(&mut self, array: Reg, value: Value) -> Value {
        // The index may share the value's register.
        let narrowed = self.temporary();
        self.load_into(narrowed, value, W32);
        let done = self.masm.label();
        let booleans = self.masm.cold(|masm| {
            masm.binary(BinaryOp::And, W32, narrowed, 1);
            masm.jump(done);
        });
        let class = Address::field(array, CLASS_OFFSET);
        self.masm.branch(Test::Equal, W32, class, crate::method::boolean_array_class() as i32, booleans);
        self.masm.bind(done);
        Value::Reg(narrowed)
    }

    fn check_store(&mut self, array: Reg, object: Reg) {
        let (class, component, spare) = (self.temporary(), self.temporary(), self.temporary());
        let done = self.masm.label();
        let mismatch = self.thrower(SlowPath::ThrowArrayStore, &[Value::Reg(object)]);
        self.load_class_unless_null(class, object, done);
        self.masm.load(W32, component, Address::field(array, CLASS_OFFSET));
        self.masm.load(W32, component, Address::meta(component, offset_of!(ClassHeader, component)));
        self.test_any_supertype(class, component, spare, mismatch);
        self.masm.bind(done);
    }
}
