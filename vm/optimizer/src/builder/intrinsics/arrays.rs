//! Copying, cloning and comparing arrays.

use ijen_abi::Intrinsic;
use ijen_abi::object::ARRAY_LENGTH_OFFSET;
use ijen_classfile::BasicType;

use crate::builder::Parser;
use crate::builder::calls::Invocation;
use crate::emit::{Effects, Label, element_offset};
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
                let count = self.e.widen(length);
                self.divert_if_long(count, element.size(), slow);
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
                let at = self.mismatch([[left, left_offset], [right, right_offset]], bytes);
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
    fn copy_elements(&mut self, element: BasicType, from: [Value; 2], to: [Value; 2], count: Value) {
        let kernel = if element == BasicType::Reference { Kernel::CopyReferences } else { Kernel::Copy };
        let (from_offset, to_offset) = (self.byte_offset(element, from[1]), self.byte_offset(element, to[1]));
        let bytes = self.byte_size(element, count);
        self.e.op(Op::Kernel(kernel), Type::Void, &[from[0], from_offset, to[0], to_offset, bytes]);
    }

    fn array_copy(&mut self, from: [Value; 2], to: [Value; 2], count: Value, slow: &mut Label) -> Option<Value> {
        let (element, _) = self.e.component(to[0]).or(self.e.component(from[0]))?;
        let objects = if element == BasicType::Reference { Some(self.object_array_class()?) } else { None };
        self.require_non_null(from[0], slow);
        self.require_non_null(to[0], slow);
        let classes = [from[0], to[0]].map(|array| self.e.class_of(array));
        let all_fit = match objects {
            Some(objects) => {
                for array in [from[0], to[0]] {
                    let holds_objects = self.e.instance_of(array, objects, false);
                    self.require(holds_objects, true, slow);
                }
                self.e.op(Op::IsSubclass, Type::I32, &classes)
            }
            None => {
                let are_alike = self.e.compare(Relation::Eq, classes[0], classes[1]);
                self.require(are_alike, true, slow);
                self.e.int(1)
            }
        };
        self.require_range(from[0], from[1], count, slow);
        self.require_range(to[0], to[1], count, slow);
        let wide_count = self.e.widen(count);
        self.divert_if_long(wide_count, element.size(), slow);
        let mut done = Label::default();
        if self.may_speculate(Reason::ArrayStore) {
            self.guard(all_fit, true, Reason::ArrayStore);
        } else {
            let fitting = self.e.branch(all_fit, false, 0.3);
            self.copy_checking_each(from, to, count, slow);
            self.e.jump(&mut done, &[]);
            self.e.resume(fitting);
        }
        self.copy_elements(element, from, to, count);
        self.e.jump(&mut done, &[]);
        self.e.bind(done);
        Some(Value::DEAD)
    }

    /// Stores the very element that it has tested, since another thread may replace it. The arrays differ, so the real
    /// method can start over at one that does not fit.
    fn copy_checking_each(&mut self, from: [Value; 2], to: [Value; 2], count: Value, slow: &mut Label) {
        let (class, access) = (self.e.class_of(to[0]), Access::plain(Place::Element, BasicType::Reference));
        let component = self.e.op(Op::ClassWord(ClassWord::Component), Type::I32, &[class]);
        let (end, distance) = (self.e.binary(Binary::Add, from[1], count), self.e.binary(Binary::Sub, to[1], from[1]));
        let (mut index, mut effects) = ([from[1]], Effects::default());
        effects.add(Op::Store(access));
        let Some(header) = self.e.enter_loop(&mut index, |_| true, &effects, 10.0) else { return };
        let is_left = self.e.compare(Relation::Lt, index[0], end);
        let done = self.e.branch(is_left, true, 0.9);
        let element = self.e.op(Op::Load(access), Type::Ref, &[from[0], index[0]]);
        let fits = self.e.instance_of(element, component, true);
        self.require(fits, true, slow);
        let target = self.e.binary(Binary::Add, index[0], distance);
        self.e.op(Op::Store(access), Type::Void, &[to[0], target, element]);
        let next = self.e.binary_with(Binary::Add, index[0], 1);
        self.e.repeat(&header, &[next]);
        self.e.resume(done);
    }

    fn object_array_class(&mut self) -> Option<Value> {
        let object = self.runtime.class_named(self.method.info.holder, b"java/lang/Object")?;
        Some(self.e.class(self.runtime.array_class(object)?))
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

    /// An unknown class is taken to be one of objects.
    fn new_array_of(&mut self, mirror: Value, length: Value, slow: &mut Label) -> Option<Value> {
        let known = self.e.mirrored(mirror).and_then(|component| self.runtime.array_class(self.e.as_class(component)?));
        let (class, element) = match known {
            Some(class) => (self.e.class(class), self.runtime.class(class).component?.0),
            None => {
                let class_class = self.runtime.class_named(self.method.info.holder, b"java/lang/Class")?;
                let objects = self.object_array_class()?;
                self.require_non_null(mirror, slow);
                let component = self.e.class_of_mirror(mirror, class_class);
                let class = self.e.op(Op::ClassWord(ClassWord::ArrayClass), Type::I32, &[component]);
                let is_missing = self.e.is_zero(class);
                self.divert(is_missing, true, slow);
                let holds_objects = self.e.op(Op::IsSubclass, Type::I32, &[class, objects]);
                self.require(holds_objects, true, slow);
                (class, BasicType::Reference)
            }
        };
        let is_negative = self.e.is_negative(length);
        self.require(is_negative, false, slow);
        Some(self.restartable(Op::NewArray(element), Type::Ref, &[class, length]))
    }

    /// Compares the first two words in place, which start with the length and are padded with zeros.
    fn bytes_equal(&mut self, left: Value, right: Value, slow: &mut Label) -> Value {
        self.require_non_null(left, slow);
        self.require_non_null(right, slow);
        let (no, yes, mut done) = (self.e.int(0), self.e.int(1), Label::default());
        let length = self.e.array_length(if self.e.as_object(right).is_some() { right } else { left });
        let base = i64::from(element_offset(BasicType::Byte, 0));
        for offset in [0, 8].map(|word| i64::from(ARRAY_LENGTH_OFFSET) + word) {
            let (at, load) =
                (self.e.integer(Type::I64, offset), Op::Load(Access::plain(Place::Offset, BasicType::Long)));
            let [x, y] = [left, right].map(|array| self.e.op(load, Type::I64, &[array, at]));
            let (are_equal, covered) =
                (self.e.compare(Relation::Eq, x, y), self.e.integer(Type::I32, offset + 8 - base));
            let is_longer = self.e.compare(Relation::Lt, covered, length);
            for (goes_on, result) in [(are_equal, no), (is_longer, yes)] {
                let rest = self.e.branch(goes_on, false, 0.5);
                self.e.jump(&mut done, &[result]);
                self.e.resume(rest);
            }
        }
        let (start, bytes) = (self.e.integer(Type::I64, base), self.e.widen(length));
        let at = self.mismatch([[left, start], [right, start]], bytes);
        let are_equal = self.e.is_negative(at);
        self.e.jump(&mut done, &[are_equal]);
        self.e.bind(done).map_or(no, |values| values[0])
    }
}
