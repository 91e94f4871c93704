//! The part of a thread that generated code reaches through r15.

use std::cell::Cell;
use std::sync::atomic::AtomicUsize;

use crate::Ref;

/// The most that a copy, a search or a checksum works through between two polls: a fraction of a millisecond.
pub const BYTES_PER_POLL: usize = 1 << 20;

/// Addresses of zeroed memory that only this thread allocates from.
#[derive(Default)]
#[repr(C)]
pub struct Tlab {
    pub top: Cell<usize>,
    pub end: Cell<usize>,
}

/// One acquisition of a monitor. A thread owns the objects on its lock stack, and those that C code has entered.
///
/// Inline locking: with room on the stack, either set `LOCKED` in a status word that lacks it, atomically, and push;
/// or, if the top entry has the same object, push a recursive entry. Inline unlocking: with the object on top, pop a
/// recursive entry; or atomically clear `LOCKED` in a status word without `CONTENDED`, and pop. All else is the
/// runtime's.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct LockEntry {
    pub object: Ref,
    /// One if an entry further down, or C code, holds the same object, else zero.
    pub recursive: u32,
}

#[derive(Default)]
#[repr(C)]
pub struct ThreadHeader {
    /// Prologues and back edges call the runtime when the stack pointer is below this. A safepoint request sets it to
    /// `usize::MAX`, so one test serves as overflow check and poll.
    pub stack_limit: AtomicUsize,
    pub tlab: Tlab,
    /// The frame pointer of the stub through which Java code last called the runtime; see [`crate::frame`].
    pub exit_frame: Cell<usize>,
    /// The exception in flight, or null.
    pub exception: Cell<Ref>,
    /// Where a `PreserveAll` stub leaves its result. Not a root.
    pub result: Cell<u64>,
    /// The address of the first free [`LockEntry`]. The entry below it can always be read.
    pub lock_top: Cell<usize>,
    /// The stack is full when `lock_top` reaches this.
    pub lock_limit: Cell<usize>,
    /// The address of the first entry. It changes when the stack grows.
    pub lock_bottom: Cell<usize>,
    /// `Thread.currentThread()`
    pub current_thread: Cell<Ref>,
    pub carrier_thread: Cell<Ref>,
    pub scoped_value_cache: Cell<Ref>,
}
