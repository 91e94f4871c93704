//! How much of the machine the process may use, and the heap that follows from it.

use std::path::Path;
use std::sync::{LazyLock, OnceLock};
use std::time::{Duration, Instant};

use ijen_heap::MAX_HEAP_BYTES;
use ijen_runtime::{Topic, vm};
use parking_lot::Mutex;

use super::cgroup::Cgroups;
use crate::{Config, HeapSizing};

/// With less memory than it takes to give the heap this much, the heap gets a larger share. The figure is HotSpot's.
const SMALL_HEAP: usize = 130_862_280;
const SMALLEST_DEFAULT_HEAP: usize = 8 << 20;
/// Quotas and affinity change while a program runs, but some programs ask in a loop.
const PROCESSOR_COUNT_LIFETIME: Duration = Duration::from_millis(20);

fn cgroups(config: &Config) -> Option<&'static Cgroups> {
    static CGROUPS: LazyLock<Cgroups> = LazyLock::new(|| Cgroups::find(Path::new("/")));
    config.container_support.then(|| &*CGROUPS)
}

pub fn processors(config: &Config) -> usize {
    static LAST_COUNT: Mutex<Option<(Instant, usize)>> = Mutex::new(None);
    config.processors.unwrap_or_else(|| {
        let last = &mut *LAST_COUNT.lock();
        let recent = last.filter(|(counted, _)| counted.elapsed() < PROCESSOR_COUNT_LIFETIME);
        let (_, count) = *last.insert(recent.unwrap_or_else(|| (Instant::now(), count_processors(config))));
        count
    })
}

fn count_processors(config: &Config) -> usize {
    let quota = cgroups(config).and_then(Cgroups::processor_limit);
    allowed_processors().min(quota.unwrap_or(usize::MAX))
}

/// Those in the affinity mask, which `taskset` and cpusets narrow.
fn allowed_processors() -> usize {
    // `cpu_set_t` is too small for the largest machines. This has room for the most that Linux supports.
    let mut mask = [0_u64; 128];
    // SAFETY: the call is told the size of the mask.
    unsafe { libc::sched_getaffinity(0, size_of_val(&mask), mask.as_mut_ptr().cast()) };
    mask.iter().map(|word| word.count_ones() as usize).sum::<usize>().max(1)
}

fn physical_memory() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) as usize * libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

fn memory_limit(config: &Config) -> Option<usize> {
    cgroups(config)?.memory_limit().filter(|&limit| limit < physical_memory())
}

pub fn is_containerized(config: &Config) -> bool {
    cgroups(config).is_some_and(Cgroups::are_read_only)
        || memory_limit(config).is_some()
        || count_processors(config) < allowed_processors()
}

fn resource_limit(resource: libc::__rlimit_resource_t) -> libc::rlimit {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the call only writes to `limit`.
    unsafe { libc::getrlimit(resource, &mut limit) };
    limit
}

/// The usual soft limit of 1,024 open files is for programs that use `select`. A failure leaves it as it is.
pub fn raise_file_limit() {
    let limit = resource_limit(libc::RLIMIT_NOFILE);
    if limit.rlim_cur < limit.rlim_max {
        // SAFETY: the call only reads the limit.
        unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &libc::rlimit { rlim_cur: limit.rlim_max, ..limit }) };
    }
}

/// Under `ulimit -v` and `-d`, the heap, its young spaces and its tables have to fit beside the rest of the process.
fn share_of_limits() -> usize {
    /// The rest of the region, the JDK's image, which is mapped twice, and the arenas of `malloc`.
    const OTHER_ADDRESSES: usize = ijen_abi::region::HEAP.start + (768 << 20);
    /// Metadata, code and stacks.
    const OTHER_DATA: usize = 192 << 20;
    const LEAST: usize = 32 << 20;
    let left = |resource, other| (resource_limit(resource).rlim_cur as usize).saturating_sub(other);
    (left(libc::RLIMIT_AS, OTHER_ADDRESSES).min(left(libc::RLIMIT_DATA, OTHER_DATA)) / 2).max(LEAST)
}

impl Config {
    /// The memory that the heap's percentages are of.
    pub fn memory(&self) -> usize {
        static AT_START: OnceLock<usize> = OnceLock::new();
        self.heap.memory.unwrap_or_else(|| *AT_START.get_or_init(|| memory_limit(self).unwrap_or_else(physical_memory)))
    }

    /// What is asked for beyond the reach of compressed references is left out.
    pub fn max_heap(&self) -> usize {
        let by_default = || {
            let share = share_of_memory(&self.heap, self.memory()).min(share_of_limits());
            share.max(SMALLEST_DEFAULT_HEAP).max(self.heap.initial.unwrap_or(0)).max(self.heap.min)
        };
        self.heap.max.unwrap_or_else(by_default).min(MAX_HEAP_BYTES)
    }

    pub fn initial_heap(&self) -> usize {
        let share = || (self.heap.initial_percent > 0.0).then(|| percent(self.memory(), self.heap.initial_percent));
        match self.heap.initial.or_else(share).unwrap_or(0).max(self.heap.min) {
            0 => 0,
            asked => asked.min(self.max_heap()),
        }
    }
}

fn percent(bytes: usize, percent: f64) -> usize {
    (bytes as f64 * percent / 100.0) as usize
}

fn share_of_memory(sizing: &HeapSizing, memory: usize) -> usize {
    let share = match percent(memory, sizing.small_memory_percent) {
        share @ ..SMALL_HEAP => share,
        _ => percent(memory, sizing.max_percent).max(SMALL_HEAP),
    };
    if sizing.share_limit == 0 { share } else { share.min(sizing.share_limit) }
}

/// Writes what the VM has made of the machine to the logs that ask for it.
pub fn log(config: &Config) {
    if Topic::Container.is_on() {
        let show = |limit: Option<usize>| limit.map_or("Unlimited".to_owned(), |limit| limit.to_string());
        let quota = cgroups(config).and_then(Cgroups::processor_limit);
        Topic::Container.log(format_args!("Containerized: {}", is_containerized(config)));
        Topic::Container.log(format_args!("Memory Limit is: {}", show(memory_limit(config))));
        Topic::Container.log(format_args!("CPU Quota count is: {}", show(quota)));
    }
    if Topic::GcInit.is_on() {
        let runtime = &vm().config;
        Topic::GcInit.log(format_args!("Version: ijen {}", env!("CARGO_PKG_VERSION")));
        Topic::GcInit.log(format_args!("CPUs: {} available", runtime.processors));
        Topic::GcInit.log(format_args!("Memory: {}M", config.memory() >> 20));
        Topic::GcInit.log(format_args!("Heap Initial Capacity: {}M", runtime.initial_heap >> 20));
        Topic::GcInit.log(format_args!("Heap Max Capacity: {}M", runtime.max_heap >> 20));
    }
}
