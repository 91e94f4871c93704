//! Folding of type tests, and of reads from constant and new objects.

use ijen_abi::object::{self, ARRAY_LENGTH_OFFSET, mirror};
use ijen_classfile::BasicType;

use super::Emitter;
use crate::Pass;
use crate::compilation::Rewrite;
use crate::ir::*;

/// The offset of an element in its array.
pub fn element_offset(ty: BasicType, index: u32) -> u32 {
    object::array_base(ty.size().ilog2() as u8) + index * ty.size() as u32
}

impl Emitter<'_> {
    pub(super) fn infer_stamp(&self, op: Op, args: &[Value]) -> Stamp {
        match op {
            Op::New | Op::NewArray(_) | Op::Box | Op::Call(Callee::NewMultiArray, _) => {
                self.as_class(args[0]).map_or(Stamp::NON_NULL, Stamp::exactly)
            }
            Op::Caught | Op::ClassWord(ClassWord::Mirror) => Stamp::NON_NULL,
            Op::Select => self.union(self.stamp(args[1]), self.stamp(args[2])),
            Op::Load(Access { place: Place::Element, .. }) => match self.component(args[0]) {
                Some((BasicType::Reference, class)) => self.compilation.bound(class),
                _ => Stamp::default(),
            },
            _ => Stamp::default(),
        }
    }

    /// What the elements are, of a value known to be an array.
    pub fn component(&self, array: Value) -> Option<(BasicType, ClassId)> {
        self.compilation.runtime.class(self.stamp(array).class?).component
    }

    pub(super) fn fold_identity(&mut self, x: Value, y: Value) -> Option<Value> {
        if x == y {
            return Some(self.int(1));
        }
        if self.are_distinct(x, y) {
            return Some(self.int(0));
        }
        if let (Some((x, _)), Some(y)) = (self.operands(x, Op::ClassWord(ClassWord::Mirror)), self.mirrored(y)) {
            return Some(self.compare(Relation::Eq, x, y));
        }
        self.should_swap(x, y).then(|| self.compare(Relation::Eq, y, x))
    }

    /// Whether two different values cannot be the same reference.
    pub(super) fn are_distinct(&self, x: Value, y: Value) -> bool {
        let is_unique = |value: Value| matches!(self.graph[value].op, Op::Const(_) | Op::New | Op::NewArray(_));
        let (left, right) = (self.stamp(x), self.stamp(y));
        let classes_differ = left.exact_class().zip(right.exact_class()).is_some_and(|(a, b)| a != b);
        is_unique(x) && is_unique(y)
            || left.non_null && (self.is_null(y) || classes_differ)
            || right.non_null && (self.is_null(x) || classes_differ)
    }

    /// The id of the class that a mirror stands for, if no load is needed.
    pub fn mirrored(&mut self, value: Value) -> Option<Value> {
        if let Some((class, _)) = self.operands(value, Op::ClassWord(ClassWord::Mirror)) {
            return Some(class);
        }
        let (runtime, object) = (self.compilation.runtime, self.as_object(value)?);
        (runtime.class(runtime.class_of(object)).name == b"java/lang/Class")
            .then(|| self.constant(runtime.read(Some(object), mirror::CLASS_OFFSET, BasicType::Int)))
    }

    /// The id of the class that a non-null mirror stands for.
    pub fn class_of_mirror(&mut self, mirror: Value, class_class: ClassId) -> Value {
        let place = Place::Field(mirror::CLASS_OFFSET, class_class, Trust::Final);
        self.mirrored(mirror)
            .unwrap_or_else(|| self.op(Op::Load(Access::plain(place, BasicType::Int)), Type::I32, &[mirror]))
    }

    pub(super) fn fold_object_operation(&mut self, op: Op, args: &[Value]) -> Option<Value> {
        let runtime = self.compilation.runtime;
        match (op, args) {
            (Op::ClassOf, &[object]) => self.stamp(object).exact_class().map(|class| self.class(class)),
            (Op::ArrayLength, &[array]) => match self.graph[array].op {
                Op::NewArray(_) => Some(self.graph[array].args[1]),
                Op::Const(Constant::Object(object)) if self.component(array).is_some() => {
                    Some(self.constant(runtime.read(Some(object), ARRAY_LENGTH_OFFSET, BasicType::Int)))
                }
                _ => None,
            },
            (Op::ClassWord(word), &[class]) => {
                let class = self.as_class(class)?;
                Some(match word {
                    ClassWord::Mirror => self.constant(Constant::Object(runtime.mirror(class))),
                    ClassWord::Component => self.class(runtime.class(class).component.map_or(ClassId(0), |of| of.1)),
                    ClassWord::HasFinalizer => self.int(runtime.class(class).has_finalizer.into()),
                    ClassWord::Superclass => return None,
                    ClassWord::ArrayClass => self.class(runtime.array_class(class)?),
                })
            }
            (Op::IsSubclass, &[class, of]) if class == of => Some(self.int(1)),
            (Op::IsSubclass, &[class, of]) => match (self.as_class(class), self.as_class(of)?) {
                (Some(class), of) => Some(self.int(runtime.is_subclass(class, of).into())),
                (None, leaf) => self.compilation.is_final(leaf).then(|| self.compare(Relation::Eq, class, of)),
            },
            (Op::InstanceOf(if_null), &[object, class]) => self.fold_instance_of(object, class, if_null),
            (Op::Load(access), &[object]) if self.graph[object].op == Op::Box => {
                let (class, value) = (self.graph[object].args[0], self.graph[object].args[1]);
                (Some(access) == self.compilation.boxed_field(self.as_class(class)?)).then_some(value)
            }
            (Op::Load(access), _) => self.fold_load(access, args),
            _ => None,
        }
    }

    fn fold_instance_of(&mut self, object: Value, class: Value, if_null: bool) -> Option<Value> {
        if self.is_null(object) {
            return Some(self.int(if_null.into()));
        }
        let (stamp, tested) = (self.stamp(object), self.as_class(class)?);
        let is_instance =
            if self.is_within(object, tested) || self.compilation.runtime.class(tested).name == b"java/lang/Object" {
                true
            } else if stamp.exact || stamp.class.is_some_and(|known| self.compilation.are_disjoint(known, tested)) {
                false
            } else {
                return (if_null && stamp.non_null).then(|| self.instance_of(object, class, false));
            };
        let (is_null, if_null, otherwise) =
            (self.is_zero(object), self.int(if_null.into()), self.int(is_instance.into()));
        Some(self.select(is_null, if_null, otherwise))
    }

    /// Reads what can no longer change. Code that never runs may name the wrong kind of object, so that is checked.
    fn fold_load(&mut self, access: Access, args: &[Value]) -> Option<Value> {
        let runtime = self.compilation.runtime;
        let (object, offset, trust) = match access.place {
            Place::Static(offset, trust) => (None, offset, trust),
            Place::Field(_, holder, Trust::CallSiteTarget) => {
                let site = self.as_object(args[0]).filter(|_| self.is_within(args[0], holder))?;
                (access.order == Order::Plain && self.compilation.runs(Pass::CallSites)).then_some(())?;
                let target = runtime.assume_call_site_target(site)?;
                self.compilation.count(Rewrite::ConstantCallSite);
                return Some(self.constant(Constant::Object(target)));
            }
            Place::Field(offset, holder, trust) => {
                (Some(self.as_object(args[0]).filter(|_| self.is_within(args[0], holder))?), offset, trust)
            }
            Place::Element => {
                let (array, index) = (self.as_object(args[0])?, self.graph.as_integer(args[1])?);
                let is_stable = self.compilation.stable_arrays.borrow().contains(&array);
                self.component(args[0]).filter(|component| is_stable && component.0 == access.ty)?;
                let length = runtime.read(Some(array), ARRAY_LENGTH_OFFSET, BasicType::Int).integer()?;
                let is_near = (0..length.min(1 << 24)).contains(&index);
                (Some(array), is_near.then(|| element_offset(access.ty, index as u32))?, Trust::Stable)
            }
            Place::Offset | Place::Unsafe | Place::Buffer => return None,
        };
        let constant = (trust != Trust::Mutable).then(|| runtime.read(object, offset, access.ty))?;
        if trust == Trust::Stable && constant == Constant::zero(constant.ty()) {
            return None;
        }
        // Stability reaches as deep as the declared dimensions, so not an array that is held as an `Object`.
        if let (Trust::Stable, Constant::Object(array)) = (trust, constant)
            && self.is_declared_array(access.place, args)
        {
            self.compilation.stable_arrays.borrow_mut().push(array);
        }
        self.compilation.count(Rewrite::ConstantLoad);
        Some(self.constant(constant))
    }

    fn is_declared_array(&self, place: Place, args: &[Value]) -> bool {
        let runtime = self.compilation.runtime;
        match place {
            Place::Field(offset, holder, _) => {
                runtime.field_at(holder, offset).is_some_and(|field| field.ty.dimensions() > 0)
            }
            Place::Element => {
                self.component(args[0]).is_some_and(|(_, class)| runtime.class(class).component.is_some())
            }
            _ => true,
        }
    }
}
