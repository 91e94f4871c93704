//! Carries libFuzzer's edge counters from a forked child to its parent, through shared memory.

use std::ffi::c_int;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{LazyLock, Once};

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

/// Makes every later fork hand its counters over as it exits.
pub fn prepare() {
    unsafe extern "C" {
        fn on_exit(action: extern "C" fn(c_int, usize), argument: usize) -> c_int;
    }
    static PREPARED: Once = Once::new();
    PREPARED.call_once(|| {
        LazyLock::force(&SHARED);
        // SAFETY: this is glibc's declaration, and its pointer argument is only passed on.
        unsafe { on_exit(publish, std::process::id() as usize) };
    });
}

/// Ends a child before libFuzzer's own handler, which takes any exit for a crash.
extern "C" fn publish(status: c_int, parent: usize) {
    if std::process::id() as usize != parent {
        copy(counters(), &SHARED);
        // SAFETY: it ends the process, which has nothing left to do.
        unsafe { libc::_exit(status) }
    }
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
