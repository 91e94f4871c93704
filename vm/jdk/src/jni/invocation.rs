//! `JavaVM`: how threads that C code has started join and leave the VM.

use std::sync::LazyLock;

use ijen_runtime::{Thread, vm};

use super::env::{Buffer, Env, Object, Text};
use super::{ERROR, OK, VERSIONS};
use crate::{c, threads};

const DETACHED: i32 = -2;
const WRONG_VERSION: i32 = -3;

#[derive(Clone, Copy)]
#[repr(C)]
struct AttachArguments {
    version: i32,
    name: Text,
    group: Object,
}

/// The `JavaVM *`: a pointer to a pointer to the functions.
fn java_vm() -> usize {
    static VM: LazyLock<Box<[usize; 8]>> = LazyLock::new(|| {
        let [destroy, attach, detach, get_env, attach_daemon] = [
            destroy as *const (),
            attach::<false> as *const (),
            detach as *const (),
            get_env as *const (),
            attach::<true> as *const (),
        ]
        .map(|function| function as usize);
        Box::new([0, 0, 0, destroy, attach, detach, get_env, attach_daemon])
    });
    std::ptr::from_ref(&*VM) as usize
}

fn current_env() -> Option<Env> {
    // SAFETY: C code is running, so the thread has been lent to it.
    unsafe { Thread::current() }.map(|thread| Env::of(&thread))
}

pub extern "C" fn version() -> i32 {
    VERSIONS[VERSIONS.len() - 1]
}

pub extern "C" fn get_java_vm(_: Env, result: Buffer<usize>) -> i32 {
    result.write(&[java_vm()]);
    OK
}

#[unsafe(no_mangle)]
extern "C" fn JNI_GetCreatedJavaVMs(result: Buffer<usize>, capacity: i32, count: Buffer<i32>) -> i32 {
    result.write(&[java_vm()][..usize::from(capacity > 0)]);
    count.write(&[1]);
    OK
}

/// The VM belongs to the launcher, which ends it.
extern "C" fn destroy() -> i32 {
    ERROR
}

extern "C" fn get_env(_: usize, result: Buffer<u64>, version: i32) -> i32 {
    let env =
        current_env().ok_or(DETACHED).and_then(|env| VERSIONS.contains(&version).then_some(env).ok_or(WRONG_VERSION));
    result.write(&[env.map_or(0, Env::bits)]);
    env.err().unwrap_or(OK)
}

extern "C" fn attach<const DAEMON: bool>(_: usize, result: Buffer<Env>, arguments: Option<&AttachArguments>) -> i32 {
    let arguments = arguments.filter(|arguments| VERSIONS[1..].contains(&arguments.version));
    let env = current_env().or_else(|| {
        // An exit handler may be waiting for this thread.
        if vm().has_ended() {
            return None;
        }
        let attached = attach_current(DAEMON, |thread| {
            let name =
                arguments.and_then(|arguments| thread.new_string_mutf8(arguments.name.as_c_str()?.to_bytes()).ok());
            (arguments.and_then(|arguments| arguments.group.get(thread)), name)
        });
        attached.map(|thread| Env::of(&thread))
    });
    result.write(env.as_slice());
    env.map_or(ERROR, |_| OK)
}

type GroupAndName = (Option<ijen_runtime::Handle>, Option<ijen_runtime::Handle>);

/// Attaches the calling thread and leaves it suspended.
pub fn attach_current(daemon: bool, describe: impl FnOnce(&mut Thread) -> GroupAndName) -> Option<Thread> {
    crate::system::faults::unblock();
    let mut thread = Thread::attach(c::stack::usable());
    let adopted = thread.scope(|thread| {
        let (group, name) = describe(thread);
        threads::adopt(thread, group, name, daemon)
    });
    if adopted.is_err() {
        thread.detach();
        return None;
    }
    thread.suspend();
    Some(thread)
}

pub extern "C" fn detach() -> i32 {
    // SAFETY: C code is running, so the thread has been lent to it.
    let Some(mut thread) = (unsafe { Thread::current() }) else { return OK };
    if thread.header.exit_frame.get() != 0 || vm().has_ended() {
        return ERROR;
    }
    thread.resume();
    let outcome = thread.check();
    threads::end(&mut thread, outcome);
    thread.detach();
    OK
}
