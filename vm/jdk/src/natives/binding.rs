//! From a native method to its code: a row of the VM's tables, or a C function that was registered or found by name.

use std::ffi::CString;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use ijen_abi::region;
use ijen_runtime::errors::UNSATISFIED_LINK;
use ijen_runtime::{Arguments, CCall, JResult, JniCall, MethodRef, Thread, Value, vm};
use parking_lot::Mutex;

use super::{NativeFunction, TABLES};
use crate::jni::mangle;
use crate::{java, jni, library};

/// Marks the address of a [`JniCall`]; any other but zero is that of a [`NativeFunction`].
const IS_C: usize = 1 << 63;

/// Indexed by `Method::native`, since class metadata holds no addresses. Only the pages in use take memory.
static BINDINGS: [AtomicUsize; 1 << 20] = [const { AtomicUsize::new(0) }; 1 << 20];
static LAST_INDEX: AtomicU32 = AtomicU32::new(0);

#[inline]
pub fn call(thread: &mut Thread, method: MethodRef, arguments: Arguments) -> JResult<Value> {
    let binding = match BINDINGS[method.native.load(Ordering::Acquire) as usize].load(Ordering::Acquire) {
        0 => link(thread, method)?,
        binding => binding,
    };
    if let Some(described) = as_c(binding) {
        return jni::call::call(thread, method, described, arguments);
    }
    // SAFETY: see `IS_C`.
    let function = unsafe { std::mem::transmute::<usize, NativeFunction>(binding) };
    function(thread, arguments)
}

/// `RegisterNatives`; `None` makes the method look for its function again.
pub fn register(thread: &mut Thread, method: MethodRef, function: Option<usize>) -> JResult<()> {
    if in_tables(method).is_some() {
        return Ok(());
    }
    store(thread, method, function.map_or(0, |function| to_c(method, function)))
}

#[inline]
fn as_c(binding: usize) -> Option<&'static JniCall> {
    // SAFETY: see `IS_C`.
    (binding & IS_C != 0).then(|| unsafe { &*((binding & !IS_C) as *const JniCall) })
}

fn to_c(method: MethodRef, address: usize) -> usize {
    std::ptr::from_ref(jni::call::describe(method, address)) as usize | IS_C
}

fn store(thread: &mut Thread, method: MethodRef, binding: usize) -> JResult<()> {
    if method.native.load(Ordering::Acquire) == 0 {
        let next = |last: u32| Some(last + 1).filter(|&next| (next as usize) < BINDINGS.len());
        let last = LAST_INDEX.fetch_update(Ordering::Relaxed, Ordering::Relaxed, next);
        let index = last.map_err(|_| thread.throw_out_of_memory("too many native methods"))? + 1;
        let _ = method.native.compare_exchange(0, index, Ordering::AcqRel, Ordering::Acquire);
    }
    // The binding and the entry must change together.
    static CHANGING: Mutex<()> = Mutex::new(());
    let _changing = CHANGING.lock();
    BINDINGS[method.native.load(Ordering::Acquire) as usize].store(binding, Ordering::Release);
    if let Some(call) = as_c(binding).filter(|_| jni::call::may_have_stub(method)) {
        let stub = vm().executor().c_call_stub(CCall::Jni(call.clone()));
        method.header.entry.store(region::offset(stub), Ordering::Release);
    } else if binding == 0 {
        method.header.entry.store(region::STUB_CODE.start as u32, Ordering::Release);
    }
    Ok(())
}

#[cold]
fn link(thread: &mut Thread, method: MethodRef) -> JResult<usize> {
    let binding = match in_tables(method) {
        Some(function) => function as usize,
        None => to_c(method, in_libraries(thread, method)?),
    };
    store(thread, method, binding).map(|()| binding)
}

fn in_tables(method: MethodRef) -> Option<NativeFunction> {
    let class = Some(method.holder()).filter(|class| class.is_boot())?;
    let tables = TABLES.iter().copied().flatten().filter(|(name, _)| *name.as_bytes() == *class.name);
    let mut rows =
        tables.flat_map(|(_, rows)| *rows).filter(|row| row.name == "*" || *row.name.as_bytes() == *method.name);
    let row = rows.find(|row| row.descriptor.is_empty() || *row.descriptor.as_bytes() == *method.descriptor);
    // In these packages, this only ever registers functions of the VM.
    let registers = *method.name == *b"registerNatives"
        && class.module().name.as_deref() == Some("java.base")
        && [b"java/lang/".as_slice(), b"jdk/internal/"].iter().any(|package| class.name.starts_with(package));
    row.map(|row| row.function).or(registers.then_some(|_, _| Ok(Value::Void)))
}

fn in_libraries(thread: &mut Thread, method: MethodRef) -> JResult<usize> {
    let class = method.holder();
    ijen_runtime::Topic::JniResolve
        .log(format_args!("[Dynamic-linking native method {class}.{} ... JNI]", method.name_text()));
    let names = mangle::names(&class.name, &method.name, &method.descriptor);
    let in_libjava = |name: &String| library().libjava.find(&CString::new(name.as_str()).ok()?);
    if let Some(function) = names.iter().filter(|_| class.is_boot()).find_map(in_libjava) {
        return Ok(function);
    }
    for name in &names {
        let find = "findNative(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J";
        let (name, java_name) = (thread.new_string(name)?, thread.new_string_mutf8(&method.name)?);
        let arguments = [class.loader().object().into(), class.get().mirror().into(), name.into(), java_name.into()];
        match java::call(thread, "java/lang/ClassLoader", find, &arguments)?.long() {
            0 => {}
            function => return Ok(function as usize),
        }
    }
    Err(thread.throw(UNSATISFIED_LINK, format_args!("'{}'", method.external_name())))
}
