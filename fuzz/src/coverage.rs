//! Carries libFuzzer's edge counters from a forked child to its parent, through shared memory.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU8, Ordering};

static SHARED: LazyLock<&[AtomicU8]> = LazyLock::new(|| {
    let length = counters().len();
    let (protection, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_ANONYMOUS);
    // SAFETY: the mapping is new, zeroed, at least `length` bytes long and never unmapped.
    unsafe {
        let start = libc::mmap(std::ptr::null_mut(), length.max(1), protection, flags, -1, 0);
        assert_ne!(start, libc::MAP_FAILED, "cannot map memory for the coverage counters");
        std::slice::from_raw_parts(start.cast(), length)
    }
});

#[cfg(fuzzing)]
fn counters() -> &'static [AtomicU8] {
    unsafe extern "C" {
        static __start___sancov_cntrs: AtomicU8;
        static __stop___sancov_cntrs: AtomicU8;
    }
    let (start, stop) = (&raw const __start___sancov_cntrs, &raw const __stop___sancov_cntrs);
    // SAFETY: the linker puts these symbols around the section that holds one byte for each instrumented edge.
    unsafe { std::slice::from_raw_parts(start, stop.addr() - start.addr()) }
}

#[cfg(not(fuzzing))]
fn counters() -> &'static [AtomicU8] {
    &[]
}

/// Maps the shared memory, which has to happen before the first fork.
pub fn prepare() {
    LazyLock::force(&SHARED);
}

/// In the child, as it ends.
pub fn publish() {
    copy(counters(), &SHARED);
}

/// In the parent. The child's counters started from the parent's, so they take their place.
pub fn collect() {
    copy(&SHARED, counters());
}

fn copy(from: &[AtomicU8], to: &[AtomicU8]) {
    for (from, to) in from.iter().zip(to) {
        to.store(from.load(Ordering::Relaxed), Ordering::Relaxed);
    }
}
