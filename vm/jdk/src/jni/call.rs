//! Calls a native method that is written in C.

use ijen_classfile::BasicType;
use ijen_runtime::{Arguments, JResult, MethodRef, Thread, Value};

use super::env::{Env, Object, critical_regions};
use crate::c;

pub fn call(thread: &mut Thread, method: MethodRef, function: usize, mut arguments: Arguments) -> JResult<Value> {
    let mut call = c::call::Arguments::default();
    call.push_integer(Env::of(thread).bits());
    if method.access.is_static() {
        call.push_integer(Object::local(thread, Some(method.holder().get().mirror())).0 as u64);
    }
    for of in method.argument_types() {
        match arguments.value(of) {
            Value::Object(object) => call.push_integer(Object::local(thread, object).0 as u64),
            value @ (Value::Float(_) | Value::Double(_)) => call.push_float(value.to_bits()),
            value => call.push_integer(value.to_bits()),
        }
    }

    thread.suspend();
    // SAFETY: the function implements the method, so it has the signature that JNI derives from the descriptor.
    unsafe { call.call(function) };
    // A critical region may span native methods, but Java code cannot run without the collector.
    critical_regions(thread).set(0);
    thread.resume();

    thread.check()?;
    Ok(from_c(thread, method.return_type, call.registers.integers[0], call.registers.floats[0]))
}

/// The value that C code has left in an integer register or in a floating-point one.
#[inline]
pub(super) fn from_c(thread: &Thread, of: BasicType, integer: u64, float: u64) -> Value {
    let bits = match of {
        BasicType::Reference => return Object(integer as usize).get(thread).into(),
        BasicType::Float | BasicType::Double => float,
        _ => integer,
    };
    // SAFETY: the value is not a reference.
    unsafe { Value::from_bits(thread, of, bits) }
}
