//! The natives of `java.lang.Thread`.

use std::sync::atomic::AtomicI64;
use std::time::Duration;

use ijen_abi::Ref;
use ijen_runtime::{Handle, JResult, Thread, ThreadState};

use super::{THREAD, dump, live, start, state_of};
use crate::natives::{Natives, natives, nothing};
use crate::{java, system};

/// The library takes ids from here. The main thread's is 3.
static NEXT_ID: AtomicI64 = AtomicI64::new(4);

pub const NATIVES: Natives = natives! {
    "java/lang/Thread" {
        "currentThread" => |thread: &mut Thread| thread.java_thread(),
        "currentCarrierThread" => |thread: &mut Thread| thread.carrier_thread(),
        "setCurrentThread" => |thread: &mut Thread, _: Handle, current: Handle| thread.set_java_thread(current),
        "scopedValueCache" => scoped_value_cache,
        "setScopedValueCache" => set_scoped_value_cache,
        "findScopedValueBindings" => |thread: &mut Thread| thread.find_scoped_values(),
        "ensureMaterializedForStackWalk" => nothing,
        "start0" => start,
        "yield0" => |thread: &mut Thread| thread.suspended(std::thread::yield_now),
        "sleepNanos0" => |thread: &mut Thread, nanos: i64| thread.sleep(Duration::from_nanos(nanos.max(0) as u64)),
        "interrupt0" => |_: &mut Thread, this: Handle| state_of(this).into_iter().for_each(ThreadState::interrupt),
        "clearInterruptEvent" => nothing,
        "holdsLock" => |thread: &mut Thread, object: Handle| thread.holds_lock(object),
        "getThreads" => all_threads,
        "getStackTrace0" => dump::stack_trace,
        "dumpThreads" => dump::stack_traces,
        "setPriority0" => set_priority,
        "setNativeName" => set_native_name,
        "getNextThreadIdOffset" => |_: &mut Thread| NEXT_ID.as_ptr() as i64,
    }
    "jdk/internal/misc/Unsafe" {
        "park" => park,
        "unpark" => unpark,
    }
    "jdk/internal/vm/ThreadSnapshot" {
        "create" => super::snapshot::for_library,
    }
    "sun/management/ThreadImpl" {
        "getThreads" => all_threads,
    }
};

/// `time` is a deadline in milliseconds since the epoch, or else nanoseconds from now with zero for no limit.
fn park(thread: &mut Thread, _unsafe: Handle, is_deadline: bool, time: i64) {
    let nanos =
        if is_deadline { i128::from(time) * 1_000_000 - i128::from(system::nanos_since_epoch()) } else { time.into() };
    let timeout = Duration::from_nanos(nanos.clamp(0, i64::MAX.into()) as u64);
    thread.park((is_deadline || time != 0).then_some(timeout));
}

fn unpark(_: &mut Thread, _unsafe: Handle, java_thread: Option<Handle>) {
    java_thread.and_then(state_of).into_iter().for_each(ThreadState::unpark);
}

fn scoped_value_cache(thread: &mut Thread) -> Option<Handle> {
    // SAFETY: the field is a root.
    unsafe { thread.root(thread.header.scoped_value_cache.get()) }
}

fn set_scoped_value_cache(thread: &mut Thread, cache: Option<Handle>) {
    thread.header.scoped_value_cache.set(cache.map_or(Ref::NULL, |cache| cache.raw(thread).reference()));
}

fn all_threads(thread: &mut Thread) -> JResult<Handle> {
    let live = live(thread);
    java::array(thread, THREAD, &live, |_, &java_thread| Ok(Some(java_thread)))
}

/// The library leaves it to the VM to store the priority. As in HotSpot on Linux, the OS is not told.
fn set_priority(thread: &mut Thread, this: Handle, priority: i32) {
    static PRIORITY: ijen_runtime::BootField = ijen_runtime::BootField::new(super::HOLDER_CLASS, "priority");
    super::holder(thread, this).set(PRIORITY.offset(), priority);
}

/// The library calls this only for the current thread. The first thread's name is the process's, and stays.
fn set_native_name(thread: &mut Thread, _this: Handle, name: Handle) {
    if thread.os_thread.get() as u32 != std::process::id() {
        crate::c::thread::set_name(&name.to_rust_string());
    }
}
