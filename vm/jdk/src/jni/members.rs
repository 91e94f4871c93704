//! Fields and methods. Their ids in C are their ids in the VM.

use ijen_classfile::{BasicType, MethodDescriptor, mutf8};
use ijen_runtime::errors::{NO_SUCH_FIELD, NO_SUCH_METHOD};
use ijen_runtime::{FieldRef, Handle, JResult, MethodRef, Thread, Value};
use smallvec::SmallVec;

use super::call::from_c;
use super::classes::instantiate;
use super::env::{AnyValue, Buffer, Env, Object, Text};
use crate::c::variadic::{VaList, forward_variadic};
use crate::reflect;

/// How a call finds its method.
pub const VIRTUAL: u8 = 0;
pub const STATIC: u8 = 1;
const EXACT: u8 = 2;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct MethodId(usize);

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct FieldId(usize);

impl MethodId {
    fn get(self) -> MethodRef {
        // SAFETY: C code passes only ids that it was given.
        unsafe { MethodRef::from_id(self.0 as u32) }.expect("native code passed a null method id")
    }
}

impl FieldId {
    fn get(self) -> FieldRef {
        // SAFETY: C code passes only ids that it was given.
        unsafe { FieldRef::from_id(self.0 as u32) }.expect("native code passed a null field id")
    }
}

pub extern "C" fn method_id<const IS_STATIC: bool>(env: Env, class: Object, name: Text, descriptor: Text) -> usize {
    env.enter(|thread| {
        let (class, descriptor) = (class.class(thread)?, descriptor.bytes());
        thread.initialize(class)?;
        let (name, found) = match name.bytes() {
            b"" | b"<init>" => (&b"<init>"[..], class.declared_method(b"<init>", descriptor)),
            b"<clinit>" => (name.bytes(), class.declared_method(b"<clinit>", descriptor)),
            name => (name, class.find_method(name, descriptor)),
        };
        found.filter(|method| method.access.is_static() == IS_STATIC).map(|method| method.id() as usize).ok_or_else(
            || {
                let (kind, name, descriptor) =
                    (if IS_STATIC { "static " } else { "" }, mutf8::to_str(name), mutf8::to_str(descriptor));
                thread.throw(NO_SUCH_METHOD, format_args!("{kind}L{};.{name}{descriptor}", class.name_text()))
            },
        )
    })
}

pub extern "C" fn field_id<const IS_STATIC: bool>(env: Env, class: Object, name: Text, descriptor: Text) -> usize {
    env.enter(|thread| {
        let class = class.class(thread)?;
        thread.initialize(class)?;
        let found =
            class.find_field(name.bytes(), descriptor.bytes()).filter(|field| field.access.is_static() == IS_STATIC);
        found.map(|field| field.id() as usize).ok_or_else(|| {
            let [name, descriptor] = [&name, &descriptor].map(|text| mutf8::to_str(text.bytes()));
            let message = if IS_STATIC { name.into_owned() } else { format!("{}.{name} {descriptor}", class.get()) };
            thread.throw(NO_SUCH_FIELD, message)
        })
    })
}

pub extern "C" fn method_from_reflected(env: Env, method: Object) -> usize {
    env.enter(|thread| {
        let method = method.non_null(thread)?;
        let method = reflect::method_of(method);
        thread.initialize(method.holder()).map(|()| method.id() as usize)
    })
}

pub extern "C" fn field_from_reflected(env: Env, field: Object) -> usize {
    env.enter(|thread| {
        let field = field.non_null(thread)?;
        let field = reflect::field_of(field);
        thread.initialize(field.holder()).map(|()| field.id() as usize)
    })
}

pub extern "C" fn method_to_reflected(env: Env, _class: Object, method: MethodId) -> Object {
    env.enter(|thread| reflect::reflect_method(thread, method.get()))
}

pub extern "C" fn field_to_reflected(env: Env, _class: Object, field: FieldId) -> Object {
    env.enter(|thread| reflect::reflect_field(thread, field.get()))
}

fn owner(thread: &mut Thread, object: Object, field: FieldRef) -> JResult<Handle> {
    if field.access.is_static() { Ok(field.holder().get().mirror()) } else { object.non_null(thread) }
}

pub extern "C" fn get_field(env: Env, object: Object, field: FieldId) -> AnyValue {
    let field = field.get();
    env.enter(|thread| Ok(owner(thread, object, field)?.get_value(thread, field.offset, field.basic_type)))
}

pub extern "C" fn set_field(env: Env, object: Object, field: FieldId, value: AnyValue) {
    let field = field.get();
    env.enter(|thread| {
        let value = from_c(thread, field.basic_type, value.integer, value.float.to_bits());
        owner(thread, object, field).map(|owner| owner.set_value(field.offset, field.basic_type, value))
    });
}

/// Gives the bits of the next argument, which has the given type.
type Source<'a> = &'a mut dyn FnMut(BasicType) -> u64;

fn from_list(list: &mut VaList) -> impl FnMut(BasicType) -> u64 {
    // SAFETY: C code passes the arguments that the method's descriptor lists.
    |of| unsafe {
        match of {
            BasicType::Float => (f64::from_bits(list.next(true)) as f32).to_bits().into(),
            _ => list.next(of == BasicType::Double),
        }
    }
}

fn from_array(array: Buffer<u64>) -> impl FnMut(BasicType) -> u64 {
    let mut taken = 0;
    move |_| {
        taken += 1;
        array.read(taken)[taken - 1]
    }
}

fn invoke(thread: &mut Thread, how: u8, receiver: Option<Handle>, method: MethodRef, next: Source) -> JResult<Value> {
    let mut arguments = SmallVec::<[Value; 8]>::new();
    if how != STATIC {
        arguments.push(thread.non_null(receiver)?.into());
    }
    for of in MethodDescriptor(&method.descriptor).parameters().map(|parameter| parameter.basic_type()) {
        let bits = next(of);
        arguments.push(from_c(thread, of, bits, bits));
    }
    match how {
        VIRTUAL if method.is_virtual() => thread.call_virtual(method, &arguments),
        _ => thread.call(method, &arguments),
    }
}

fn call(env: Env, how: u8, target: Object, method: MethodId, next: Source) -> AnyValue {
    env.enter(|thread| invoke(thread, how, target.get(thread), method.get(), next))
}

fn new(env: Env, class: Object, constructor: MethodId, next: Source) -> Object {
    env.enter(|thread| {
        let object = instantiate(thread, class)?;
        invoke(thread, EXACT, Some(object), constructor.get(), next).map(|_| object)
    })
}

#[unsafe(naked)]
pub unsafe extern "C" fn call_variadic<const HOW: u8>() {
    forward_variadic!(call_list::<HOW>, 3, "rcx")
}

pub extern "C" fn call_list<const HOW: u8>(env: Env, target: Object, method: MethodId, list: &mut VaList) -> AnyValue {
    call(env, HOW, target, method, &mut from_list(list))
}

pub extern "C" fn call_array<const HOW: u8>(
    env: Env,
    target: Object,
    method: MethodId,
    array: Buffer<u64>,
) -> AnyValue {
    call(env, HOW, target, method, &mut from_array(array))
}

#[unsafe(naked)]
pub unsafe extern "C" fn nonvirtual_variadic() {
    forward_variadic!(nonvirtual_list, 4, "r8")
}

pub extern "C" fn nonvirtual_list(env: Env, this: Object, _: Object, method: MethodId, list: &mut VaList) -> AnyValue {
    call(env, EXACT, this, method, &mut from_list(list))
}

pub extern "C" fn nonvirtual_array(
    env: Env,
    this: Object,
    _: Object,
    method: MethodId,
    array: Buffer<u64>,
) -> AnyValue {
    call(env, EXACT, this, method, &mut from_array(array))
}

#[unsafe(naked)]
pub unsafe extern "C" fn new_variadic() {
    forward_variadic!(new_list, 3, "rcx")
}

pub extern "C" fn new_list(env: Env, class: Object, constructor: MethodId, list: &mut VaList) -> Object {
    new(env, class, constructor, &mut from_list(list))
}

pub extern "C" fn new_array(env: Env, class: Object, constructor: MethodId, array: Buffer<u64>) -> Object {
    new(env, class, constructor, &mut from_array(array))
}
