//! The `JVM_*` functions that the JDK's native libraries call in the course of their own work.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use ijen_runtime::errors::UNSATISFIED_LINK;
use ijen_runtime::{JResult, Thread, Topic};
use parking_lot::RawMutex;
use parking_lot::lock_api::RawMutex as _;

use super::library::SharedLibrary;
use crate::jni::env::{Env, ForC, Text};
use crate::{jni, library, system};

/// For a function that C code calls from a native method, but without its `JNIEnv`.
pub fn in_vm<T: ForC>(body: impl FnOnce(&mut Thread) -> JResult<T>) -> T::C {
    // SAFETY: C code is running, so the thread has been lent to it.
    let thread = unsafe { Thread::current() }.expect("the JDK's libraries call the VM from attached threads");
    Env::of(&thread).enter(body)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_LoadLibrary(name: Text, throw_on_failure: bool) -> usize {
    let path = Path::new(OsStr::from_bytes(name.bytes()));
    match SharedLibrary::open(path) {
        Ok(library) => {
            Topic::Library.log(format_args!("Loaded library {}, handle {:#018x}", path.display(), library.0));
            library.0
        }
        Err(_) if !throw_on_failure => 0,
        Err(why) => {
            in_vm::<usize>(|thread| Err(thread.throw(UNSATISFIED_LINK, format_args!("{}: {why}", path.display()))))
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_UnloadLibrary(library: *mut libc::c_void) {
    // SAFETY: the library passes a handle from `JVM_LoadLibrary` once nothing uses it.
    unsafe { libc::dlclose(library) };
}

#[unsafe(no_mangle)]
extern "C" fn JVM_FindLibraryEntry(library: usize, name: Text) -> usize {
    name.as_c_str().and_then(|name| SharedLibrary(library).find(name)).unwrap_or(0)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_LoadZipLibrary() -> usize {
    crate::jdk_library(&library().config, "zip").map_or(0, |library| library.0)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsSupportedJNIVersion(version: i32) -> bool {
    jni::VERSIONS.contains(&version)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsStaticallyLinked() -> bool {
    false
}

#[unsafe(no_mangle)]
extern "C" fn JVM_NativePath(path: Text) -> Text {
    path
}

#[unsafe(no_mangle)]
extern "C" fn JVM_NanoTime() -> i64 {
    system::nano_time()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_CurrentTimeMillis() -> i64 {
    system::nanos_since_epoch() / 1_000_000
}

#[unsafe(no_mangle)]
extern "C" fn JVM_ActiveProcessorCount() -> i32 {
    system::processors()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorCreate() -> Box<RawMutex> {
    Box::new(RawMutex::INIT)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorDestroy(_: Option<Box<RawMutex>>) {}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorEnter(monitor: &RawMutex) -> i32 {
    monitor.lock();
    0
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorExit(monitor: &RawMutex) {
    // SAFETY: the caller has entered the monitor.
    unsafe { monitor.unlock() }
}
