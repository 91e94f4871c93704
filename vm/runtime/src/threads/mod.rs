//! Java threads: their records, safepoints, parking and monitors.

mod contention;
mod critical_regions;
mod ending;
mod jni_monitors;
mod monitor;
mod park;
mod queues;
mod safepoint;
mod scoped_values;
mod virtual_threads;

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering};

use ijen_abi::{LockEntry, Ref, ThreadHeader};
use parking_lot::Mutex;

pub use contention::{Contention, Tally};
pub use park::ThreadStatus;
pub(crate) use queues::Ticket;
pub use safepoint::World;

use crate::memory::{JniLocals, Slots};
use crate::{Activation, Global, Handle, JResult, MethodFlags, vm};

/// What an attached thread's stack must have beyond the part that Java code may use: room for Rust, C and compilers.
pub const RESERVED_STACK: usize = 2 << 20;
/// The part of that reserve which Java code borrows to construct an exception.
const EXTRA_STACK: usize = 96 << 10;

/// The part that a `@ReservedStackAccess` method may use, so that an overflow cannot leave a lock half taken (JEP 270).
const CRITICAL_SECTION_STACK: usize = 48 << 10;
/// How many frames may lie between such a method and a call that it lends that stack to.
const CRITICAL_SECTION_DEPTH: usize = 64;

#[derive(Default)]
pub(crate) struct Threads {
    /// Held for as long as the world is stopped.
    attached: Mutex<Vec<&'static ThreadState>>,
    /// Records are reused and never freed, so that a late `unpark` is only a spurious wake-up.
    spare: Mutex<Vec<&'static ThreadState>>,
    stopping: AtomicBool,
    /// The id of the thread that has ended the world, or zero.
    last: AtomicU32,
    started: AtomicU32,
    critical_gate: critical_regions::Gate,
    monitors: queues::Queues,
    unblocked: virtual_threads::Unblocked,
}

/// The record of a thread. Generated code holds its address in r15.
#[derive(Default)]
#[repr(C)]
pub struct ThreadState {
    pub header: ThreadHeader,
    /// The address of this word is the `JNIEnv`.
    pub jni_table: Cell<usize>,
    /// The arrays that C code has the addresses of, once for each JNI critical region.
    critical_arrays: RefCell<Vec<Ref>>,
    /// The kernel's id of the thread.
    pub os_thread: Cell<i32>,
    id: AtomicU32,
    /// Whether the thread may be touching the heap.
    pub(crate) running: AtomicBool,
    /// `stack_limit` when no safepoint is wanted.
    overflow_limit: AtomicUsize,
    has_faulted: AtomicBool,
    has_halted: AtomicBool,
    extra_stack: Cell<bool>,
    locks: RefCell<Vec<LockEntry>>,
    jni_locks: RefCell<Vec<Global>>,
    /// The monitor that the thread is queued for or waits on.
    pending_monitor: Cell<Ref>,
    parker: park::Parker,
    contention: Mutex<Contention>,
    pub(crate) handles: Slots,
    pub(crate) jni_locals: RefCell<JniLocals>,
    /// For each entry frame, the exit frame on its far side, or zero.
    pub(crate) outer_exit_frames: RefCell<Vec<usize>>,
    /// The frame pointers and true return addresses of optimized frames that will return to a stub.
    pub(crate) redirected_returns: RefCell<std::collections::BTreeMap<usize, usize>>,
    /// Where deoptimization lays out the frames that are about to go on the stack.
    pub resumption: RefCell<Vec<u64>>,
    /// The loaders and names of the classes whose supertypes the thread is loading.
    pub(crate) defining: RefCell<Vec<(u32, Box<[u8]>)>>,
    /// Outermost first.
    pub(crate) continuations: RefCell<Vec<crate::stack::Mounted>>,
    /// For continuations, so that carriers share no lock.
    pub(crate) root_maps: RefCell<crate::stack::RootMaps>,
    pub(crate) making_out_of_memory: Cell<bool>,
    pub(crate) may_overdraw: Cell<bool>,
    /// What decides the next identity hash.
    pub hash_state: Cell<u32>,
    /// The true end of the TLAB while a stress mode shows generated code a nearer one.
    pub(crate) hidden_tlab_end: Cell<usize>,
    /// The bytes that the thread has allocated, plus those left in its TLAB.
    pub(crate) claimed_bytes: Cell<usize>,
}

// SAFETY: the cells are used by the thread itself, or by another while the thread is stopped or queued.
unsafe impl Sync for ThreadState {}

/// The right to run in the VM as the calling thread. Whatever may let the collector run borrows it mutably.
pub struct Thread(&'static ThreadState, PhantomData<*const ()>);

thread_local! {
    static CURRENT: Cell<Option<&'static ThreadState>> = const { Cell::new(None) };
}

impl Deref for Thread {
    type Target = ThreadState;

    #[inline]
    fn deref(&self) -> &ThreadState {
        self.0
    }
}

#[inline(always)]
fn stack_pointer() -> usize {
    let marker = 0_u8;
    std::hint::black_box(&raw const marker) as usize
}

impl Thread {
    /// Attaches the calling OS thread, whose stack must have `stack_bytes` plus [`RESERVED_STACK`] left.
    pub fn attach(stack_bytes: usize) -> Thread {
        let threads = &vm().threads;
        let state = threads.spare.lock().pop().unwrap_or_else(|| Box::leak(Box::default()));
        let id = threads.started.fetch_add(1, Ordering::Relaxed) + 1;
        state.id.store(id, Ordering::Relaxed);
        state.hash_state.set(id.wrapping_mul(0x9E37_79B9));
        state.claimed_bytes.set(0);
        *state.contention.lock() = Contention::default();
        state.has_faulted.store(false, Ordering::Relaxed);
        state.reserve_locks(0);
        state.set_overflow_limit(stack_pointer().saturating_sub(stack_bytes));
        threads.attached.lock().push(state);
        CURRENT.set(Some(state));
        let mut thread = Thread(state, PhantomData);
        thread.resume();
        thread
    }

    /// Releases the thread's monitors and handles.
    pub fn detach(mut self) {
        self.release_locks_from(0);
        self.release_jni_locks();
        self.release_handles(0);
        self.critical_arrays.take();
        self.jni_locals.take();
        self.own_root_cells().into_iter().for_each(|cell| cell.set(Ref::NULL));
        self.give_up_tlab();
        self.root_maps.take();
        self.header.exit_frame.set(0);
        self.suspend();
        vm().threads.attached.lock().retain(|&state| !std::ptr::eq(state, self.0));
        vm().threads.spare.lock().push(self.0);
        CURRENT.set(None);
    }

    /// # Safety
    /// `header` is the calling thread's, and any other `Thread` for it is mutably borrowed by a caller.
    #[inline]
    pub unsafe fn from_header(header: *const ThreadHeader) -> Thread {
        // SAFETY: the header is the first field of a record, and records are never freed.
        Thread(unsafe { &*header.cast() }, PhantomData)
    }

    /// The calling thread, if it is attached.
    ///
    /// # Safety
    /// As for [`Thread::from_header`].
    #[inline]
    pub unsafe fn current() -> Option<Thread> {
        CURRENT.get().map(|state| Thread(state, PhantomData))
    }

    pub fn state(&self) -> &'static ThreadState {
        self.0
    }

    /// Throws `StackOverflowError` if the stack is used up; for recursion in Rust.
    pub fn check_stack(&mut self) -> JResult<()> {
        if self.overflows(stack_pointer()) { Err(self.throw_stack_overflow()) } else { Ok(()) }
    }

    pub(crate) fn has_extra_stack(&self) -> bool {
        self.extra_stack.get()
    }

    /// Lets Java code go a little past the limit, once.
    pub fn with_extra_stack<T>(&mut self, body: impl FnOnce(&mut Thread) -> T) -> T {
        if self.extra_stack.replace(true) {
            return body(self);
        }
        let limit = self.overflow_limit.load(Ordering::Relaxed);
        self.set_overflow_limit(limit.saturating_sub(EXTRA_STACK));
        let result = body(self);
        self.set_overflow_limit(limit);
        self.extra_stack.set(false);
        result
    }

    /// The `java.lang.Thread` that `Thread.currentThread()` returns.
    pub fn java_thread(&self) -> Option<Handle> {
        // SAFETY: the field is a root.
        unsafe { self.root(self.header.current_thread.get()) }
    }

    /// The platform thread's `java.lang.Thread`.
    pub fn carrier_thread(&self) -> Option<Handle> {
        // SAFETY: the field is a root.
        unsafe { self.root(self.header.carrier_thread.get()) }
    }

    /// The first object given is also the carrier.
    pub fn set_java_thread(&self, object: Handle) {
        self.header.current_thread.set(object.current());
        if self.header.carrier_thread.get().is_null() {
            self.header.carrier_thread.set(object.current());
        }
    }
}

impl ThreadState {
    /// Threads are numbered from one in the order they attach.
    pub fn id(&self) -> u32 {
        self.id.load(Ordering::Relaxed)
    }

    /// Whether a frame that reaches down to `stack_pointer` is too deep.
    pub fn overflows(&self, stack_pointer: usize) -> bool {
        let limit = self.overflow_limit.load(Ordering::Relaxed);
        stack_pointer < limit && (limit - stack_pointer > CRITICAL_SECTION_STACK || !self.is_in_critical_section())
    }

    #[cold]
    fn is_in_critical_section(&self) -> bool {
        let is_critical = |at: Activation| at.method.flags.has(MethodFlags::RESERVED_STACK_ACCESS);
        self.activations().take(CRITICAL_SECTION_DEPTH).any(is_critical)
    }

    /// For the calling thread, or for any while the world is stopped.
    pub fn allocated_bytes(&self) -> usize {
        self.claimed_bytes.get() - self.tlab_left()
    }

    pub(crate) fn tlab_left(&self) -> usize {
        self.header.tlab.end.get().max(self.hidden_tlab_end.get()).saturating_sub(self.header.tlab.top.get())
    }

    pub(crate) fn give_up_tlab(&self) {
        self.claimed_bytes.set(self.allocated_bytes());
        [&self.header.tlab.top, &self.header.tlab.end, &self.hidden_tlab_end].into_iter().for_each(|cell| cell.set(0));
    }

    fn own_root_cells(&self) -> [&Cell<Ref>; 5] {
        let ThreadHeader { exception, current_thread, carrier_thread, scoped_value_cache, .. } = &self.header;
        [exception, current_thread, carrier_thread, scoped_value_cache, &self.pending_monitor]
    }

    /// All roots but those in frames.
    pub(crate) fn visit_own_roots(&self, visit: &mut dyn FnMut(&Cell<Ref>)) {
        self.own_root_cells().into_iter().for_each(&mut *visit);
        self.handles.visit(visit);
        (0..self.lock_count()).for_each(|index| visit(self.locked_object(index)));
    }
}
