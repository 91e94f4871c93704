//! The system properties that come from the VM, and the size of the machine.

use std::fs;

use ijen_runtime::{Handle, JResult, Thread};

use crate::{Config, java, library};

/// Names and values in turn. The library lets a later pair replace an earlier one.
pub fn as_array(thread: &mut Thread) -> JResult<Handle> {
    let config = &library().config;
    let home = config.java_home.to_string_lossy();
    let boot_library_path = format!("{home}/lib");
    let user_libraries = std::env::var("LD_LIBRARY_PATH").map(|path| path + ":").unwrap_or_default();
    let library_path = format!("{user_libraries}/usr/java/packages/lib:/usr/lib64:/lib64:/lib:/usr/lib");
    let appended: Vec<_> = config.boot_class_path.iter().map(|path| path.to_string_lossy()).collect();
    let appended = appended.join(":");

    let mut pairs = vec![
        ["java.vm.specification.name", "Java Virtual Machine Specification"],
        ["java.vm.specification.vendor", "Oracle Corporation"],
        ["java.vm.specification.version", "25"],
        ["java.vm.name", "ijen 64-Bit VM"],
        ["java.vm.vendor", "ijen"],
        ["java.vm.version", env!("CARGO_PKG_VERSION")],
        ["jdk.debug", "release"],
        ["sun.management.compiler", "ijen Tiered Compilers"],
        ["java.home", &home],
        ["sun.boot.library.path", &boot_library_path],
        ["java.library.path", &library_path],
    ];
    if !appended.is_empty() {
        pairs.push(["jdk.boot.class.path.append", &appended]);
    }
    pairs.extend(config.properties.iter().map(|(name, value)| [name.as_str(), value.as_str()]));
    java::strings(thread, pairs.as_flattened())
}

/// The memory limit of the process's container.
pub fn memory_limit() -> Option<usize> {
    let files = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    let limit = files.iter().find_map(|file| fs::read_to_string(file).ok())?.trim().parse().ok()?;
    (limit < physical_memory()).then_some(limit)
}

fn physical_memory() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) as usize * libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Under `ulimit -v`, the heap, its young spaces and the rest of the process have to fit beside the rest of the region.
fn address_space_share() -> usize {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the call only writes to `limit`.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    (limit.rlim_cur as usize).saturating_sub(ijen_abi::region::HEAP.start) / 4
}

pub fn max_heap(config: &Config) -> usize {
    const SMALLEST_DEFAULT: usize = 32 << 20;
    config.max_heap.unwrap_or_else(|| {
        let share = memory_limit().unwrap_or_else(physical_memory) as f64 * config.max_heap_percent / 100.0;
        (share as usize)
            .min(address_space_share())
            .clamp(SMALLEST_DEFAULT, ijen_heap::MAX_HEAP_BYTES)
            .max(config.initial_heap.unwrap_or(0))
    })
}
