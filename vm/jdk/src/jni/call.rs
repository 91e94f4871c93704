//! Calls a native method that is written in C, the first time or if it cannot have a stub. A stub makes all other calls.

use std::sync::LazyLock;

use ijen_classfile::BasicType;
use ijen_runtime::{Arguments, JResult, JniCall, MethodRef, Thread, Value};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::env::{Env, Object};
use crate::c;

/// A stub neither takes a lock nor undoes what `JNI_OnLoad` does to floating-point arithmetic.
pub fn may_have_stub(method: MethodRef) -> bool {
    !method.access.is_synchronized() && !loads_libraries(method)
}

fn loads_libraries(method: MethodRef) -> bool {
    method.holder().is_boot() && *method.holder().name == *b"jdk/internal/loader/NativeLibraries"
}

/// Equal ones are shared, so binding a method again or in another loader takes no more memory.
pub fn describe(method: MethodRef, function: usize) -> &'static JniCall {
    static KNOWN: LazyLock<Mutex<FxHashSet<&'static JniCall>>> = LazyLock::new(Mutex::default);
    let (table, is_static) = (super::table::address(), method.access.is_static());
    let call = JniCall {
        function,
        table,
        is_static,
        arguments: method.argument_types().collect(),
        result: method.return_type,
    };
    let mut known = KNOWN.lock();
    known.get(&call).copied().unwrap_or_else(|| {
        let call = &*Box::leak(Box::new(call));
        known.insert(call);
        call
    })
}

#[inline]
pub fn call(thread: &mut Thread, method: MethodRef, described: &JniCall, mut arguments: Arguments) -> JResult<Value> {
    let mut call = c::call::Arguments::default();
    call.push_integer(Env::of(thread).bits());
    if method.access.is_static() {
        call.push_integer(Object::local(thread, Some(method.holder().get().mirror())).0 as u64);
    }
    for &of in &described.arguments {
        match of {
            BasicType::Reference => call.push_integer(Object::local(thread, arguments.object()).0 as u64),
            BasicType::Float | BasicType::Double => call.push_float(arguments.word(of)),
            _ => call.push_integer(arguments.word(of)),
        }
    }

    thread.suspend();
    // SAFETY: the function implements the method, so it has the signature that JNI derives from the descriptor.
    let mut run = || unsafe { call.call(described.function) };
    if loads_libraries(method) {
        ijen_runtime::keeping_arithmetic(run)
    } else {
        run()
    }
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
