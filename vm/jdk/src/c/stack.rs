//! How much stack a thread has that the VM did not start.

use std::mem::MaybeUninit;

use ijen_runtime::RESERVED_STACK;

/// Bytes that Java code may use. The reserve for Rust and C shrinks with a small stack.
pub fn usable() -> usize {
    let left = left();
    left - RESERVED_STACK.min(left / 2)
}

fn left() -> usize {
    // SAFETY: each call gets a place for its result, which is read only once it has been filled in.
    unsafe {
        if libc::gettid() == libc::getpid() {
            // Asking the thread library about the first thread would make it parse `/proc/self/maps`.
            let mut limit = MaybeUninit::zeroed();
            libc::getrlimit(libc::RLIMIT_STACK, limit.as_mut_ptr());
            // The kernel lets the arguments and the environment take a quarter.
            return (limit.assume_init().rlim_cur as usize).min(1 << 31) / 4 * 3;
        }
        let mut attributes = MaybeUninit::uninit();
        let (mut bottom, mut size) = (std::ptr::null_mut(), 0);
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
            return 0;
        }
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut bottom, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        (&raw const size as usize).saturating_sub(bottom as usize)
    }
}
