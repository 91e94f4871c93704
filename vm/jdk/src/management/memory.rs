//! The memory beans. There are three pools, each with a manager of its own.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use ijen_runtime::{Arena, Global, Handle, JResult, Thread, Topic, Value, vm};

use super::collector;
use crate::natives::{Natives, natives};
use crate::{java, library};

const UNDEFINED: i64 = -1;
const POOL_BEAN: &str = "java/lang/management/MemoryPoolMXBean";
const MANAGER_BEAN: &str = "java/lang/management/MemoryManagerMXBean";

pub const NATIVES: Natives = natives! {
    "sun/management/MemoryImpl" {
        "getMemoryPools0" => |thread: &mut Thread| pools(thread, &Pool::ALL),
        "getMemoryManagers0" => |thread: &mut Thread| managers(thread, &Pool::ALL),
        "getMemoryUsage0" => total_usage,
        "setVerboseGC" => |_: &mut Thread, _: Handle, is_on: bool| Topic::Gc.set_verbose(is_on),
    }
    "sun/management/MemoryManagerImpl" {
        "getMemoryPools0" => |thread: &mut Thread, this: Handle| pools(thread, &[Pool::of(this)]),
    }
    "sun/management/MemoryPoolImpl" {
        "getMemoryManagers0" => |thread: &mut Thread, this: Handle| managers(thread, &[Pool::of(this)]),
        "getUsage0" => |thread: &mut Thread, this: Handle| Pool::of(this).usage().to_java(thread),
        "getPeakUsage0" => |thread: &mut Thread, this: Handle| Pool::of(this).peak_usage().to_java(thread),
        "resetPeakUsage0" => |_: &mut Thread, this: Handle| Pool::of(this).reset_peak(),
        "getCollectionUsage0" => usage_after_collection,
    }
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pool {
    Heap,
    Metaspace,
    Code,
}

struct Record {
    pool_bean: OnceLock<Global>,
    manager_bean: OnceLock<Global>,
    /// The most that has been seen in use since the last reset.
    peak: AtomicUsize,
}

static RECORDS: [Record; Pool::ALL.len()] =
    [const { Record { pool_bean: OnceLock::new(), manager_bean: OnceLock::new(), peak: AtomicUsize::new(0) } }; _];

impl Pool {
    pub const ALL: [Pool; 3] = [Pool::Heap, Pool::Metaspace, Pool::Code];

    /// `bean` is the pool's or its manager's.
    pub fn of(bean: Handle) -> Pool {
        let is_it = |known: &OnceLock<Global>| known.get().is_some_and(|known| known.handle().is(bean));
        let has_it = |pool: &Pool| is_it(&pool.record().pool_bean) || is_it(&pool.record().manager_bean);
        Pool::ALL.into_iter().find(has_it).unwrap_or(Pool::Heap)
    }

    fn record(self) -> &'static Record {
        &RECORDS[self as usize]
    }

    fn bean(self, thread: &mut Thread) -> JResult<Handle> {
        once(&self.record().pool_bean, || {
            // A threshold of zero is supported, and not set.
            let (name, collection_threshold) = match self {
                Pool::Heap => ("Heap", 0),
                Pool::Metaspace => ("Metaspace", UNDEFINED),
                Pool::Code => ("CodeCache", UNDEFINED),
            };
            let (name, is_heap) = (thread.new_string(name)?, self == Pool::Heap);
            let arguments = [name.into(), is_heap.into(), Value::Long(0), Value::Long(collection_threshold)];
            java::construct(thread, "sun/management/MemoryPoolImpl", "(Ljava/lang/String;ZJJ)V", &arguments)
        })
    }

    pub fn manager(self, thread: &mut Thread) -> JResult<Handle> {
        once(&self.record().manager_bean, || {
            let (class, name) = match self {
                Pool::Heap => (collector::class(thread), collector::NAME),
                Pool::Metaspace => ("sun/management/MemoryManagerImpl", "Metaspace Manager"),
                Pool::Code => ("sun/management/MemoryManagerImpl", "CodeCacheManager"),
            };
            let name = thread.new_string(name)?;
            java::construct(thread, class, "(Ljava/lang/String;)V", &[name.into()])
        })
    }

    pub fn usage(self) -> Usage {
        let outside_heap = |used, max| Usage { initial: 0, used, committed: used, max };
        let usage = match self {
            Pool::Heap => Usage::of_heap(vm().heap.used(), vm().heap.committed()),
            Pool::Metaspace => outside_heap(Arena::total_bytes(), vm().config.max_metaspace),
            Pool::Code => {
                let (used, limit) = library().introspection.code_cache();
                outside_heap(used, Some(limit))
            }
        };
        self.record().peak.fetch_max(usage.used, Ordering::Relaxed);
        usage
    }

    fn peak_usage(self) -> Usage {
        let now = self.usage();
        let seen = self.record().peak.load(Ordering::Relaxed);
        Usage { used: if self == Pool::Heap { seen.max(vm().peak_heap_use()) } else { seen }, ..now }
    }

    fn reset_peak(self) {
        self.record().peak.store(0, Ordering::Relaxed);
        if self == Pool::Heap {
            vm().reset_peak_heap_use();
        }
    }
}

/// Of threads that make a bean at the same time, all get the first one's.
fn once(bean: &OnceLock<Global>, make: impl FnOnce() -> JResult<Handle>) -> JResult<Handle> {
    if let Some(bean) = bean.get() {
        return Ok(bean.handle());
    }
    let made = Global::new(make()?);
    Ok(bean.get_or_init(|| made).handle())
}

fn pools(thread: &mut Thread, pools: &[Pool]) -> JResult<Handle> {
    java::array(thread, POOL_BEAN, pools, |thread, pool| pool.bean(thread).map(Some))
}

fn managers(thread: &mut Thread, pools: &[Pool]) -> JResult<Handle> {
    java::array(thread, MANAGER_BEAN, pools, |thread, pool| pool.manager(thread).map(Some))
}

fn total_usage(thread: &mut Thread, _: Handle, of_heap: bool) -> JResult<Handle> {
    if of_heap {
        return Pool::Heap.usage().to_java(thread);
    }
    let [classes, code] = [Pool::Metaspace, Pool::Code].map(Pool::usage);
    let max = classes.max.zip(code.max).and_then(|(classes, code)| classes.checked_add(code));
    Usage { used: classes.used + code.used, committed: classes.committed + code.committed, max, ..code }.to_java(thread)
}

fn usage_after_collection(thread: &mut Thread, this: Handle) -> JResult<Option<Handle>> {
    let (used, committed) = vm().last_collection().map_or((0, 0), |last| (last.heap.used_after, last.heap.committed));
    (Pool::of(this) == Pool::Heap).then(|| Usage::of_heap(used, committed).to_java(thread)).transpose()
}

/// In bytes.
#[derive(Clone, Copy)]
pub(super) struct Usage {
    initial: usize,
    pub used: usize,
    committed: usize,
    max: Option<usize>,
}

impl Usage {
    pub fn of_heap(used: usize, committed: usize) -> Usage {
        Usage { initial: vm().config.initial_heap, used, committed, max: Some(vm().heap.max()) }
    }

    /// A `MemoryUsage`, which insists that each figure is at least the one before.
    pub fn to_java(self, thread: &mut Thread) -> JResult<Handle> {
        let committed = self.committed.max(self.used);
        let sizes = [Some(self.initial), Some(self.used), Some(committed), self.max.map(|max| max.max(committed))];
        let sizes = sizes.map(|size| Value::Long(size.and_then(|size| size.try_into().ok()).unwrap_or(UNDEFINED)));
        java::construct(thread, "java/lang/management/MemoryUsage", "(JJJJ)V", &sizes)
    }
}
