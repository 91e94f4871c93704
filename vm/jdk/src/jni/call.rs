//! Calls a native method that is written in C.

use std::sync::LazyLock;

use ijen_classfile::BasicType;
use ijen_runtime::{Arguments, JResult, MethodRef, Thread, Value};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::env::{Env, Object, critical_regions};
use crate::c;

/// A C function, with the types of its method's arguments so that no call reads the descriptor.
#[derive(PartialEq, Eq, Hash)]
pub struct Function {
    address: usize,
    arguments: Box<[BasicType]>,
}

impl Function {
    /// Equal ones are shared, so binding a method again or in another loader takes no more memory.
    pub fn of(method: MethodRef, address: usize) -> &'static Function {
        static KNOWN: LazyLock<Mutex<FxHashSet<&'static Function>>> = LazyLock::new(Mutex::default);
        let (function, mut known) = (Function { address, arguments: method.argument_types().collect() }, KNOWN.lock());
        known.get(&function).copied().unwrap_or_else(|| {
            let function = &*Box::leak(Box::new(function));
            known.insert(function);
            function
        })
    }
}

#[inline]
pub fn call(thread: &mut Thread, method: MethodRef, function: &Function, mut arguments: Arguments) -> JResult<Value> {
    let mut call = c::call::Arguments::default();
    call.push_integer(Env::of(thread).bits());
    if method.access.is_static() {
        call.push_integer(Object::local(thread, Some(method.holder().get().mirror())).0 as u64);
    }
    for &of in &function.arguments {
        match of {
            BasicType::Reference => call.push_integer(Object::local(thread, arguments.object()).0 as u64),
            BasicType::Float | BasicType::Double => call.push_float(arguments.word(of)),
            _ => call.push_integer(arguments.word(of)),
        }
    }

    thread.suspend();
    // SAFETY: the function implements the method, so it has the signature that JNI derives from the descriptor.
    unsafe { call.call(function.address) };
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
