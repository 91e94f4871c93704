//! The memory pools and their managers.
//!
//! They have the names of HotSpot's serial collector, whose spaces and kinds of collection are the same. Monitoring
//! libraries go by these names to tell allocation from long-lived data.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use ijen_heap::{Fill, Occupancy};
use ijen_runtime::{Arena, Collected, Global, Handle, JResult, Series, Thread, Topic, Value, vm};

use super::collector;
use crate::natives::{Natives, natives};
use crate::{java, library};

const UNDEFINED: i64 = -1;

pub const NATIVES: Natives = natives! {
    "sun/management/MemoryImpl" {
        "getMemoryPools0" => |thread: &mut Thread| pool_beans(thread, &Pool::ALL),
        "getMemoryManagers0" => |thread: &mut Thread| manager_beans(thread, &Manager::ALL),
        "getMemoryUsage0" => total_usage,
        "setVerboseGC" => |_: &mut Thread, _: Handle, is_on: bool| Topic::Gc.set_verbose(is_on),
    }
    "sun/management/MemoryManagerImpl" {
        "getMemoryPools0" => |thread: &mut Thread, this: Handle| pool_beans(thread, Manager::of(this).pools()),
    }
    "sun/management/MemoryPoolImpl" {
        "getMemoryManagers0" => |thread: &mut Thread, this: Handle| manager_beans(thread, &Pool::of(this).managers()),
        "getUsage0" => |thread: &mut Thread, this: Handle| Pool::of(this).usage().to_java(thread),
        "getPeakUsage0" => |thread: &mut Thread, this: Handle| Pool::of(this).peak_usage().to_java(thread),
        "resetPeakUsage0" => |_: &mut Thread, this: Handle| Pool::of(this).reset_peak(),
        "getCollectionUsage0" => |thread: &mut Thread, this: Handle| {
            Pool::of(this).usage_after_collection().map(|usage| usage.to_java(thread)).transpose()
        },
    }
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pool {
    Eden,
    Survivor,
    Tenured,
    Metaspace,
    Code,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Manager {
    YoungCollector,
    FullCollector,
    Metaspace,
    Code,
}

static POOL_BEANS: [OnceLock<Global>; Pool::ALL.len()] = [const { OnceLock::new() }; _];
static MANAGER_BEANS: [OnceLock<Global>; Manager::ALL.len()] = [const { OnceLock::new() }; _];
/// By pool, the most that has been seen in use since the last reset.
static PEAKS: [AtomicUsize; Pool::ALL.len()] = [const { AtomicUsize::new(0) }; _];

impl Pool {
    pub const ALL: [Pool; 5] = [Pool::Eden, Pool::Survivor, Pool::Tenured, Pool::Metaspace, Pool::Code];

    pub fn of(bean: Handle) -> Pool {
        Pool::ALL.into_iter().find(|&pool| is(&POOL_BEANS[pool as usize], bean)).unwrap_or(Pool::Tenured)
    }

    fn bean(self, thread: &mut Thread) -> JResult<Handle> {
        once(&POOL_BEANS[self as usize], || {
            let name = thread.new_string(match self {
                Pool::Eden => "Eden Space",
                Pool::Survivor => "Survivor Space",
                Pool::Tenured => "Tenured Gen",
                Pool::Metaspace => "Metaspace",
                Pool::Code => "CodeCache",
            })?;
            let is_heap = Manager::FullCollector.pools().contains(&self);
            // Young spaces fill up all the time, so a threshold on their use would say nothing.
            let is_young = Manager::YoungCollector.pools().contains(&self);
            let [on_use, on_collection] = [!is_young, is_heap].map(|has| Value::Long(if has { 0 } else { UNDEFINED }));
            let arguments = [name.into(), is_heap.into(), on_use, on_collection];
            java::construct(thread, "sun/management/MemoryPoolImpl", "(Ljava/lang/String;ZJJ)V", &arguments)
        })
    }

    fn managers(self) -> Vec<Manager> {
        Manager::ALL.into_iter().filter(|manager| manager.pools().contains(&self)).collect()
    }

    fn space(self, heap: &mut Occupancy) -> Option<&mut Fill> {
        match self {
            Pool::Eden => Some(&mut heap.eden),
            Pool::Survivor => Some(&mut heap.survivors),
            Pool::Tenured => Some(&mut heap.old),
            Pool::Metaspace | Pool::Code => None,
        }
    }

    /// With the heap as given. A pool outside it shows its present use.
    pub fn usage_with(self, mut heap: Occupancy) -> Usage {
        let tight = |used, max| Usage { initial: 0, fill: Fill { used, committed: used }, max };
        match (self, self.space(&mut heap).copied()) {
            (Pool::Tenured, Some(fill)) => Usage::of_heap(fill),
            (_, Some(fill)) => Usage { initial: 0, fill, max: None },
            (Pool::Metaspace, None) => match vm().config.max_metaspace {
                None => tight(Arena::total_bytes(), None),
                limit => tight(vm().class_file_bytes(), limit),
            },
            (_, None) => {
                let (used, limit) = library().introspection.code_cache();
                tight(used, Some(limit))
            }
        }
    }

    pub fn usage(self) -> Usage {
        let usage = self.usage_with(vm().heap.occupancy());
        PEAKS[self as usize].fetch_max(usage.fill.used, Ordering::Relaxed);
        usage
    }

    fn usage_after_collection(self) -> Option<Usage> {
        let series = self.managers().into_iter().filter_map(Manager::series).collect::<Vec<_>>();
        let last = series.iter().filter_map(|series| series.last).max_by_key(|last| last.number);
        (!series.is_empty()).then(|| self.usage_with(last.map(|last| last.after).unwrap_or_default()))
    }

    fn peak_usage(self) -> Usage {
        let mut usage = self.usage();
        let before_collections = vm().with_peaks(|peaks| self.space(peaks).map_or(0, |peak| peak.used));
        usage.fill.used = PEAKS[self as usize].load(Ordering::Relaxed).max(before_collections);
        usage
    }

    fn reset_peak(self) {
        PEAKS[self as usize].store(0, Ordering::Relaxed);
        vm().with_peaks(|peaks| self.space(peaks).map(std::mem::take));
    }
}

impl Manager {
    const ALL: [Manager; 4] = [Manager::YoungCollector, Manager::FullCollector, Manager::Metaspace, Manager::Code];

    pub fn of(bean: Handle) -> Manager {
        let has_it = |&manager: &Manager| is(&MANAGER_BEANS[manager as usize], bean);
        Manager::ALL.into_iter().find(has_it).unwrap_or(Manager::FullCollector)
    }

    pub fn name(self) -> &'static str {
        match self {
            Manager::YoungCollector => "Copy",
            Manager::FullCollector => "MarkSweepCompact",
            Manager::Metaspace => "Metaspace Manager",
            Manager::Code => "CodeCacheManager",
        }
    }

    pub fn pools(self) -> &'static [Pool] {
        match self {
            Manager::YoungCollector => &[Pool::Eden, Pool::Survivor],
            Manager::FullCollector => &[Pool::Eden, Pool::Survivor, Pool::Tenured],
            Manager::Metaspace => &[Pool::Metaspace],
            Manager::Code => &[Pool::Code],
        }
    }

    pub fn collector_of(collected: &Collected) -> Manager {
        if collected.is_full { Manager::FullCollector } else { Manager::YoungCollector }
    }

    /// `None` unless it is a collector.
    pub fn series(self) -> Option<Series> {
        let is_collector = matches!(self, Manager::YoungCollector | Manager::FullCollector);
        is_collector.then(|| vm().series_of_collections(self == Manager::FullCollector))
    }

    pub fn bean(self, thread: &mut Thread) -> JResult<Handle> {
        once(&MANAGER_BEANS[self as usize], || {
            let class = self.series().map_or("sun/management/MemoryManagerImpl", |_| collector::class(thread));
            let name = thread.new_string(self.name())?;
            java::construct(thread, class, "(Ljava/lang/String;)V", &[name.into()])
        })
    }
}

fn is(known: &OnceLock<Global>, bean: Handle) -> bool {
    known.get().is_some_and(|known| known.handle().is(bean))
}

/// Of threads that make a bean at the same time, all get the first one's.
fn once(bean: &OnceLock<Global>, make: impl FnOnce() -> JResult<Handle>) -> JResult<Handle> {
    if let Some(bean) = bean.get() {
        return Ok(bean.handle());
    }
    let made = Global::new(make()?);
    Ok(bean.get_or_init(|| made).handle())
}

fn pool_beans(thread: &mut Thread, pools: &[Pool]) -> JResult<Handle> {
    java::array(thread, "java/lang/management/MemoryPoolMXBean", pools, |thread, pool| pool.bean(thread).map(Some))
}

fn manager_beans(thread: &mut Thread, managers: &[Manager]) -> JResult<Handle> {
    let bean = |thread: &mut Thread, manager: &Manager| manager.bean(thread).map(Some);
    java::array(thread, "java/lang/management/MemoryManagerMXBean", managers, bean)
}

fn total_usage(thread: &mut Thread, _: Handle, of_heap: bool) -> JResult<Handle> {
    if of_heap {
        return Usage::of_heap(vm().heap.occupancy().total()).to_java(thread);
    }
    let [classes, code] = [Pool::Metaspace, Pool::Code].map(Pool::usage);
    let max = classes.max.zip(code.max).and_then(|(classes, code)| classes.checked_add(code));
    let used = classes.fill.used + code.fill.used;
    Usage { initial: 0, fill: Fill { used, committed: used }, max }.to_java(thread)
}

/// In bytes.
#[derive(Clone, Copy)]
pub(super) struct Usage {
    initial: usize,
    pub fill: Fill,
    max: Option<usize>,
}

impl Usage {
    /// The old space may take the whole heap, so it has the same limits.
    fn of_heap(fill: Fill) -> Usage {
        Usage { initial: vm().config.initial_heap, fill, max: Some(vm().heap.max()) }
    }

    /// A `MemoryUsage`, which insists that the use, the committed size and the maximum are in ascending order.
    pub fn to_java(self, thread: &mut Thread) -> JResult<Handle> {
        let committed = self.fill.committed.max(self.fill.used);
        let sizes = [Some(self.initial), Some(self.fill.used), Some(committed), self.max.map(|max| max.max(committed))];
        let sizes = sizes.map(|size| Value::Long(size.and_then(|size| size.try_into().ok()).unwrap_or(UNDEFINED)));
        java::construct(thread, "java/lang/management/MemoryUsage", "(JJJJ)V", &sizes)
    }
}
