//! Fields, arrays, allocation and type tests.

use ijen_abi::object::reference::REFERENT_OFFSET;
use ijen_classfile::BasicType;

use super::Parser;
use crate::emit::Range;
use crate::ir::*;
use crate::{FieldInfo, Pass, TypeCounts};

impl Parser<'_, '_> {
    pub(super) fn field_access(&self, field: &FieldInfo, is_static: bool) -> Access {
        let place = match is_static {
            true => Place::Static(field.offset, field.trust),
            false => Place::Field(field.offset, field.holder, field.trust),
        };
        // The collector clears a referent, so a loop must not keep it.
        let is_referent =
            field.offset == REFERENT_OFFSET && self.runtime.class(field.holder).name == b"java/lang/ref/Reference";
        let order = match (field.is_volatile, is_referent) {
            (true, _) => Order::Volatile,
            (_, true) => Order::Ordered,
            _ => Order::Plain,
        };
        Access { place, ty: field.ty.basic_type(), order }
    }

    /// Pops the object of a field instruction. Gives the access, its address and the stamp of what the field holds.
    fn field(&mut self, index: u16, is_static: bool, is_put: bool) -> (Access, Args, Stamp) {
        let object = (!is_static).then(|| self.pop(Type::Ref));
        let result = match self.runtime.resolved_field(self.method.id, index, is_static, is_put) {
            Some(field) => {
                let stamp = if is_put { Stamp::default() } else { self.compilation.declared(field.holder, field.ty) };
                (self.field_access(&field, is_static), object.into_iter().collect(), stamp)
            }
            None => {
                let address = [object.unwrap_or_else(|| self.e.zero(Type::Ref)), self.link(Type::I64)];
                let ty = BasicType::of(self.method.code.pool.descriptor(index));
                (
                    Access { place: Place::Offset, ty, order: Order::Volatile },
                    Args::from_slice(&address),
                    Stamp::default(),
                )
            }
        };
        if let Some(object) = object {
            self.null_check(object);
        }
        result
    }

    pub(super) fn get_field(&mut self, index: u16, is_static: bool) -> Value {
        let (access, address, stamp) = self.field(index, is_static, false);
        self.e.emit(Op::Load(access), access.ty.into(), &address, None, stamp)
    }

    pub(super) fn put_field(&mut self, index: u16, is_static: bool) {
        let ty = BasicType::of(self.method.code.pool.descriptor(index));
        let value = self.pop(ty);
        let (access, mut args, _) = self.field(index, is_static, true);
        args.push(if ty == BasicType::Boolean { self.narrow(ty, value) } else { value });
        self.e.op(Op::Store(access), Type::Void, &args);
    }

    /// Pops and checks an array and an index.
    fn element(&mut self) -> [Value; 2] {
        let (index, array) = (self.pop(Type::I32), self.pop(Type::Ref));
        self.null_check(array);
        let length = self.e.array_length(array);
        let in_bounds = self.e.compare(Relation::Below, index, length);
        self.check(in_bounds, true, Exception::IndexOutOfBounds, &[index, length]);
        [array, index]
    }

    pub(super) fn array_load(&mut self, ty: BasicType) -> Value {
        let address = self.element();
        self.e.op(Op::Load(Access::plain(Place::Element, ty)), ty.into(), &address)
    }

    pub(super) fn array_store(&mut self, ty: BasicType) {
        let mut value = self.pop(ty);
        let [array, index] = self.element();
        if ty == BasicType::Reference && !self.e.is_null(value) {
            self.check_store(array, value);
        } else if ty == BasicType::Byte && !self.e.range(value).within(Range::BOOLEAN) {
            let is_boolean = self.e.has_class(array, self.runtime.primitive_array_class(BasicType::Boolean));
            let bit = self.narrow(BasicType::Boolean, value);
            value = self.e.select(is_boolean, bit, value);
        }
        self.e.op(Op::Store(Access::plain(Place::Element, ty)), Type::Void, &[array, index, value]);
    }

    fn check_store(&mut self, array: Value, value: Value) {
        // Most arrays are of their declared class. The reason is one that this instruction has no other use for.
        if let Stamp { class: Some(declared), exact: false, .. } = self.e.stamp(array)
            && self.e.component(array).is_some()
            && self.may_speculate(Reason::ClassCast)
        {
            let is_declared = self.e.has_class(array, declared);
            self.guard(is_declared, true, Reason::ClassCast);
        }
        let class = self.e.class_of(array);
        let component = self.e.op(Op::ClassWord(ClassWord::Component), Type::I32, &[class]);
        let fits = self.test_type(value, component, true);
        self.check(fits, true, Exception::ArrayStore, &[value]);
    }

    pub(super) fn type_counts(&self) -> TypeCounts {
        let has_counts = self.compilation.speculates && self.runtime.is_profiled(self.method.id);
        let mut counts = if has_counts { self.runtime.type_counts(self.site()) } else { TypeCounts::default() };
        counts.classes.retain(|class| class.1 > 0);
        counts.classes.sort_by_key(|class| std::cmp::Reverse(class.1));
        counts
    }

    /// Tests an object's class, after guarding what the profile says of it if that makes the test cheaper.
    fn test_type(&mut self, object: Value, class: Value, if_null: bool) -> Value {
        let test = self.e.instance_of(object, class, if_null);
        if !matches!(self.e.graph[test].op, Op::InstanceOf(_)) || self.e.known(test).is_some() {
            return test;
        }
        let counts = self.type_counts();
        if counts.null_seen
            || counts.classes.is_empty()
            || !self.may_speculate(Reason::TypeProfile)
            || !self.compilation.runs(Pass::TypeProfiles)
        {
            return test;
        }
        let is_null = self.e.is_zero(object);
        self.guard(is_null, false, Reason::TypeProfile);
        if let (&[(only, _)], 0) = (&counts.classes[..], counts.others) {
            let is_expected = self.e.has_class(object, only);
            self.guard(is_expected, true, Reason::TypeProfile);
        }
        self.e.instance_of(object, class, if_null)
    }

    /// `checkcast` and `instanceof`, which resolve their class only for an object that is not null.
    fn type_instruction(&mut self, index: u16, object: Value, is_cast: bool) -> Value {
        let finish = |parser: &mut Self, class: Value| {
            let test = parser.test_type(object, class, is_cast);
            if is_cast {
                parser.check(test, true, Exception::ClassCast, &[object, class]);
            }
            test
        };
        if let Some(class) = self.runtime.resolved_class(self.method.id, index) {
            let class = self.e.class(class);
            return finish(self, class);
        }
        let (is_null, zero) = (self.e.is_zero(object), self.e.int(0));
        let mut done = Default::default();
        let null = self.e.branch(is_null, false, 0.5);
        let class = self.link(Type::I32);
        let test = finish(self, class);
        self.e.jump(&mut done, &[if is_cast { zero } else { test }]);
        self.e.resume(null);
        self.e.jump(&mut done, &[zero]);
        self.e.bind(done).map_or(zero, |values| values[0])
    }

    pub(super) fn check_cast(&mut self, index: u16) -> Value {
        let object = self.pop(Type::Ref);
        self.type_instruction(index, object, true);
        object
    }

    pub(super) fn instance_of(&mut self, index: u16) -> Value {
        let object = self.pop(Type::Ref);
        self.type_instruction(index, object, false)
    }

    fn class_or_link(&mut self, class: Option<ClassId>) -> Value {
        match class {
            Some(class) => self.e.class(class),
            None => self.link(Type::I32),
        }
    }

    pub(super) fn is_instantiable(&self, class: ClassId) -> bool {
        let info = self.runtime.class(class);
        info.is_initialized && info.component.is_none() && !info.access.is_abstract() && !info.access.is_interface()
    }

    pub(super) fn new_instance(&mut self, index: u16) -> Value {
        let class = self.runtime.resolved_class(self.method.id, index).filter(|&class| self.is_instantiable(class));
        let class = self.class_or_link(class);
        self.restartable(Op::New, Type::Ref, &[class])
    }

    pub(super) fn new_primitive_array(&mut self, element: BasicType) -> Value {
        self.new_array(element, Some(self.runtime.primitive_array_class(element)))
    }

    pub(super) fn new_reference_array(&mut self, index: u16) -> Value {
        let component = self.runtime.resolved_class(self.method.id, index);
        self.new_array(BasicType::Reference, component.and_then(|component| self.runtime.array_class(component)))
    }

    fn new_array(&mut self, element: BasicType, class: Option<ClassId>) -> Value {
        let length = self.pop(Type::I32);
        let class = self.class_or_link(class);
        let is_negative = self.e.is_negative(length);
        self.check(is_negative, false, Exception::NegativeArraySize, &[length]);
        self.restartable(Op::NewArray(element), Type::Ref, &[class, length])
    }

    pub(super) fn new_multi_array(&mut self, index: u16, dimensions: u8) -> Value {
        let mut args: Args = (0..dimensions).map(|_| self.pop(Type::I32)).collect();
        args.push(self.class_or_link(self.runtime.resolved_class(self.method.id, index)));
        args.reverse();
        self.call(Callee::NewMultiArray, Type::Ref, &args, Continuation::Resume, Stamp::default())
    }
}
