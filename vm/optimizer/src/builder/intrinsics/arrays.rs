//! Copying, cloning and comparing arrays.

use ijen_abi::Intrinsic;
use ijen_classfile::BasicType;

use crate::builder::Parser;
use crate::builder::calls::Invocation;
use crate::emit::{Label, element_offset};
use crate::ir::*;

impl Parser<'_, '_> {
    pub(super) fn array_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        call: Invocation,
        slow: &mut Label,
    ) -> Option<Value> {
        match (intrinsic, call.args) {
            (Intrinsic::ArrayCopy, &[from, from_index, to, to_index, count]) => {
                self.array_copy([from, from_index], [to, to_index], count, slow)
            }
            (Intrinsic::Clone, &[array]) => {
                let (element, _) = self.e.component(array)?;
                let (class, length, zero) = (self.e.class_of(array), self.e.array_length(array), self.e.int(0));
                let copy = self.restartable(Op::NewArray(element), Type::Ref, &[class, length]);
                self.copy_elements(element, [array, zero], [copy, zero], length);
                Some(copy)
            }
            (Intrinsic::NewArray, &[mirror, length]) => self.new_array_of(mirror, length, slow),
            (Intrinsic::ArrayLength, &[array]) => {
                self.e.component(array)?;
                self.require_non_null(array, slow);
                Some(self.e.array_length(array))
            }
            (Intrinsic::VectorizedMismatch, &[left, left_offset, right, right_offset, count, shift]) => {
                let count = self.e.widen(count);
                let bytes = self.e.binary(Binary::Shl, count, shift);
                let args = [left, left_offset, right, right_offset, bytes];
                let at = self.e.op(Op::Kernel(Kernel::Mismatch), Type::I64, &args);
                let index = self.e.binary(Binary::Shr, at, shift);
                Some(self.e.unary(Unary::Convert, Type::I32, index))
            }
            (Intrinsic::BytesEqual, &[left, right]) => Some(self.bytes_equal(left, right, slow)),
            _ => None,
        }
    }

    fn byte_size(&mut self, element: BasicType, count: Value) -> Value {
        let count = self.e.widen(count);
        self.e.binary_with(Binary::Shl, count, element.size().ilog2().into())
    }

    pub(super) fn byte_offset(&mut self, element: BasicType, index: Value) -> Value {
        let bytes = self.byte_size(element, index);
        self.e.binary_with(Binary::Add, bytes, element_offset(element, 0).into())
    }

    /// Each place is an array and an index.
    fn copy_elements(&mut self, element: BasicType, from: [Value; 2], to: [Value; 2], count: Value) -> Value {
        let kernel = if element == BasicType::Reference { Kernel::CopyReferences } else { Kernel::Copy };
        let (from_offset, to_offset) = (self.byte_offset(element, from[1]), self.byte_offset(element, to[1]));
        let bytes = self.byte_size(element, count);
        self.e.op(Op::Kernel(kernel), Type::Void, &[from[0], from_offset, to[0], to_offset, bytes])
    }

    fn array_copy(&mut self, from: [Value; 2], to: [Value; 2], count: Value, slow: &mut Label) -> Option<Value> {
        let target = self.e.component(to[0]);
        let (element, _) = target.or(self.e.component(from[0]))?;
        self.require_non_null(from[0], slow);
        self.require_non_null(to[0], slow);
        let classes = [from[0], to[0]].map(|array| self.e.class_of(array));
        let needs_no_checks = match target {
            Some((BasicType::Reference, _)) => self.e.op(Op::IsSubclass, Type::I32, &classes),
            _ => self.e.compare(Relation::Eq, classes[0], classes[1]),
        };
        self.require(needs_no_checks, true, slow);
        self.require_range(from[0], from[1], count, slow);
        self.require_range(to[0], to[1], count, slow);
        Some(self.copy_elements(element, from, to, count))
    }

    pub(super) fn require_range(&mut self, array: Value, from: Value, count: Value, slow: &mut Label) {
        let signs = self.e.binary(Binary::Or, from, count);
        let is_negative = self.e.is_negative(signs);
        self.require(is_negative, false, slow);
        let length = self.e.array_length(array);
        let last_start = self.e.binary(Binary::Sub, length, count);
        let overruns = self.e.compare(Relation::Lt, last_start, from);
        self.require(overruns, false, slow);
    }

    fn new_array_of(&mut self, mirror: Value, length: Value, slow: &mut Label) -> Option<Value> {
        let component = self.e.mirrored(mirror)?;
        let class = self.runtime.array_class(self.e.as_class(component)?)?;
        let (element, _) = self.runtime.class(class).component?;
        let (is_negative, class) = (self.e.is_negative(length), self.e.class(class));
        self.require(is_negative, false, slow);
        Some(self.restartable(Op::NewArray(element), Type::Ref, &[class, length]))
    }

    fn bytes_equal(&mut self, left: Value, right: Value, slow: &mut Label) -> Value {
        self.require_non_null(left, slow);
        self.require_non_null(right, slow);
        let (length, other_length, no) = (self.e.array_length(left), self.e.array_length(right), self.e.int(0));
        let have_one_length = self.e.compare(Relation::Eq, length, other_length);
        let mut done = Label::default();
        let differ = self.e.branch(have_one_length, true, 0.5);
        let (start, bytes) = (self.byte_offset(BasicType::Byte, no), self.e.widen(length));
        let at = self.e.op(Op::Kernel(Kernel::Mismatch), Type::I64, &[left, start, right, start, bytes]);
        let are_equal = self.e.is_negative(at);
        self.e.jump(&mut done, &[are_equal]);
        self.e.resume(differ);
        self.e.jump(&mut done, &[no]);
        self.e.bind(done).map_or(no, |values| values[0])
    }
}
