//! The memory beans. The heap shows as one pool with one collector.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use ijen_runtime::{Global, Handle, JResult, Thread, Value, vm};

use super::collector::managers;
use crate::natives::{Natives, natives, nothing};
use crate::{java, library};

const UNDEFINED: i64 = -1;

/// The most that has been seen in use since the last reset.
static PEAK: AtomicUsize = AtomicUsize::new(0);

pub const NATIVES: Natives = natives! {
    "sun/management/MemoryImpl" {
        "getMemoryPools0" => pools,
        "getMemoryManagers0" => managers,
        "getMemoryUsage0" => usage,
        "setVerboseGC" => |_: &mut Thread, _: Handle, is_on: bool| vm().config.verbose_gc.set(is_on),
    }
    "sun/management/MemoryManagerImpl" {
        "getMemoryPools0" => pools,
    }
    "sun/management/MemoryPoolImpl" {
        "getMemoryManagers0" => managers,
        "getUsage0" => |thread: &mut Thread, this: Handle| usage(thread, this, true),
        "getPeakUsage0" => peak_usage,
        "resetPeakUsage0" => |_: &mut Thread| PEAK.store(0, Ordering::Relaxed),
        "getCollectionUsage0" => usage_after_collection,
        "setPoolUsageSensor" => nothing,
        "setPoolCollectionSensor" => nothing,
    }
};

/// An array that holds the one bean of a kind.
pub(super) fn only(
    thread: &mut Thread,
    kind: &str,
    bean: &OnceLock<Global>,
    make: fn(&mut Thread) -> JResult<Handle>,
) -> JResult<Handle> {
    if bean.get().is_none() {
        let _ = bean.set(Global::new(make(thread)?));
    }
    java::array(thread, kind, &[bean.get()], |_, bean| Ok(bean.map(Global::handle)))
}

fn pools(thread: &mut Thread) -> JResult<Handle> {
    static POOL: OnceLock<Global> = OnceLock::new();
    only(thread, "java/lang/management/MemoryPoolMXBean", &POOL, |thread| {
        let arguments = [thread.new_string("Heap")?.into(), true.into(), UNDEFINED.into(), UNDEFINED.into()];
        java::construct(thread, "sun/management/MemoryPoolImpl", "(Ljava/lang/String;ZJJ)V", &arguments)
    })
}

fn usage(thread: &mut Thread, _: Handle, of_heap: bool) -> JResult<Handle> {
    if !of_heap {
        return new_usage(thread, [UNDEFINED, 0, 0, UNDEFINED]);
    }
    let used = vm().heap.used();
    PEAK.fetch_max(used, Ordering::Relaxed);
    heap_usage(thread, used, vm().heap.committed())
}

fn peak_usage(thread: &mut Thread) -> JResult<Handle> {
    let used = vm().heap.used();
    heap_usage(thread, PEAK.fetch_max(used, Ordering::Relaxed).max(used), vm().heap.committed())
}

fn usage_after_collection(thread: &mut Thread) -> JResult<Handle> {
    let (used, committed) = vm().last_collection().map_or((0, 0), |last| (last.heap.used_after, last.heap.committed));
    heap_usage(thread, used, committed)
}

pub(super) fn heap_usage(thread: &mut Thread, used: usize, committed: usize) -> JResult<Handle> {
    let initial = library().config.initial_heap.map_or(UNDEFINED, |bytes| bytes as i64);
    let committed = committed.max(used);
    new_usage(thread, [initial, used as i64, committed as i64, vm().heap.max().max(committed) as i64])
}

fn new_usage(thread: &mut Thread, sizes: [i64; 4]) -> JResult<Handle> {
    java::construct(thread, "java/lang/management/MemoryUsage", "(JJJJ)V", &sizes.map(Value::from))
}
