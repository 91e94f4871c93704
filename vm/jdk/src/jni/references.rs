//! Local, global and weak references, monitors and exceptions.

use std::io::Write;

use ijen_abi::Ref;
use ijen_runtime::{Global, Handle, Weak};

use super::env::{Done, Env, ForC, Object, Text};
use super::{ERROR, OK};
use crate::{java, threads};

pub extern "C" fn push_local_frame(env: Env, capacity: i32) -> i32 {
    if capacity < 0 {
        return ERROR;
    }
    env.resumed(|thread| thread.push_jni_frame());
    OK
}

pub extern "C" fn pop_local_frame(env: Env, result: Object) -> Object {
    env.resumed(|thread| {
        let mark = thread.pop_jni_frame();
        ForC::for_c(Some(result.get(thread)), thread, mark)
    })
}

pub extern "C" fn ensure_local_capacity(_: Env, capacity: i32) -> i32 {
    if capacity < 0 { ERROR } else { OK }
}

pub extern "C" fn new_local(env: Env, object: Object) -> Object {
    env.enter(|thread| Ok(object.get(thread)))
}

pub extern "C" fn delete_local(env: Env, object: Object) {
    // SAFETY: the kind says where the slot came from, and C code does not use a deleted reference.
    env.resumed(|thread| unsafe {
        match (object.kind(), Handle::from_slot(object.slot())) {
            (Object::LOCAL, Some(local)) => thread.delete_jni_local(local),
            (Object::ARGUMENT, Some(_)) => (*object.slot()).set(Ref::NULL),
            _ => {}
        }
    });
}

pub extern "C" fn new_global(env: Env, object: Object) -> Object {
    let global = |object| Object(Global::new(object).into_slot() as usize | Object::GLOBAL);
    env.enter(|thread| Ok(object.get(thread).map(global).unwrap_or_default()))
}

pub extern "C" fn new_weak(env: Env, object: Object) -> Object {
    let weak = |object| Object(Weak::new(object).into_slot() as usize | Object::WEAK);
    env.enter(|thread| Ok(object.get(thread).map(weak).unwrap_or_default()))
}

pub extern "C" fn delete_global_or_weak(env: Env, object: Object) {
    // SAFETY: the kind says which type the slot came from, and C code deletes a reference once.
    env.resumed(|_| unsafe {
        match object.kind() {
            Object::GLOBAL => drop(Global::from_slot(object.slot())),
            Object::WEAK => drop(Weak::from_slot(object.slot())),
            _ => {}
        }
    });
}

/// As a `jobjectRefType`.
pub extern "C" fn kind(_: Env, object: Object) -> i32 {
    match object.kind() {
        _ if object.0 == 0 => 0,
        Object::GLOBAL => 2,
        Object::WEAK => 3,
        _ => 1,
    }
}

pub extern "C" fn is_same(env: Env, left: Object, right: Object) -> bool {
    env.enter(|thread| Ok(Handle::same(left.get(thread), right.get(thread))))
}

pub extern "C" fn monitor_enter(env: Env, object: Object) -> i32 {
    env.enter(|thread| {
        let object = object.non_null(thread)?;
        thread.jni_monitor_enter(object);
        Ok(Done)
    })
}

pub extern "C" fn monitor_exit(env: Env, object: Object) -> i32 {
    env.enter(|thread| {
        let object = object.non_null(thread)?;
        thread.jni_monitor_exit(object).map(|()| Done)
    })
}

pub extern "C" fn throw(env: Env, exception: Object) -> i32 {
    env.resumed(|thread| exception.get(thread).map(|exception| thread.throw_object(exception)).map_or(ERROR, |_| OK))
}

pub extern "C" fn throw_new(env: Env, class: Object, message: Text) -> i32 {
    let exception = env.enter(|thread| {
        let class = class.class(thread)?;
        let message = message.as_c_str().map(|text| thread.new_string_mutf8(text.to_bytes())).transpose()?;
        thread.new_exception(class, message, None)
    });
    let status = throw(env, exception);
    delete_local(env, exception);
    status
}

pub extern "C" fn exception_occurred(env: Env) -> Object {
    env.resumed(|thread| {
        let mark = thread.handle_mark();
        ForC::for_c(Some(thread.pending_exception()), thread, mark)
    })
}

pub extern "C" fn exception_check(env: Env) -> bool {
    env.resumed(|thread| thread.check().is_err())
}

pub extern "C" fn exception_clear(env: Env) {
    env.resumed(|thread| thread.header.exception.set(Ref::NULL));
}

pub extern "C" fn exception_describe(env: Env) {
    let exception = exception_occurred(env);
    env.enter(|thread| {
        let (Some(exception), Some(current)) = (exception.get(thread), thread.java_thread()) else { return Ok(()) };
        let _ = write!(std::io::stderr(), "Exception in thread \"{}\" ", threads::name_of(thread, current));
        java::call(thread, "java/lang/Throwable", "printStackTrace()V", &[exception.into()]).map(drop)
    });
    exception_clear(env);
    delete_local(env, exception);
}

pub extern "C" fn fatal_error(_: Env, message: Text) -> ! {
    ijen_runtime::log(format_args!("FATAL ERROR in native method: {}", String::from_utf8_lossy(message.bytes())));
    std::process::abort()
}
