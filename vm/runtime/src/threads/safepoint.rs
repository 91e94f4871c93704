//! Bringing every thread to a point where its frames and handles can be read and changed.
//!
//! A thread is either running, and then polls, or suspended, and then keeps off the heap. A lock of the VM's own is
//! never held across a poll or a resumption, so a running thread never waits for long. The gate of critical regions
//! is the exception, and threads wait for it suspended.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::time::Duration;

use ijen_abi::{BYTES_PER_POLL, Ref};
use parking_lot::MutexGuard;

use crate::{Handle, JResult, Thread, ThreadState, vm};

type Attached = MutexGuard<'static, Vec<&'static ThreadState>>;

/// Proof that no other thread is running.
pub struct World<'a>(&'a [&'static ThreadState]);

impl World<'_> {
    /// The caller included.
    pub fn threads(&self) -> impl Iterator<Item = &'static ThreadState> {
        self.0.iter().copied()
    }

    /// Good until the world collects or runs again.
    pub fn reference(&self, object: Handle) -> Ref {
        object.current()
    }
}

impl ThreadState {
    pub(super) fn set_overflow_limit(&self, limit: usize) {
        self.overflow_limit.store(limit, Relaxed);
        self.header.stack_limit.store(limit, SeqCst);
        if vm().threads.stopping.load(SeqCst) || self.has_faulted.load(Relaxed) {
            self.request_poll();
        }
    }

    pub fn is_running(&self) -> bool {
        self.running.load(Relaxed)
    }

    /// An unsafe access to memory has failed: the thread throws at its next call or loop iteration.
    pub fn note_fault(&self) {
        self.has_faulted.store(true, Relaxed);
        self.request_poll();
    }

    /// Makes the thread call the runtime at its next prologue or back edge.
    pub fn request_poll(&self) {
        self.header.stack_limit.store(usize::MAX, SeqCst);
    }
}

impl Thread {
    /// Lets the world stop without this thread, which must not touch the heap or a handle until [`Thread::resume`].
    #[inline]
    pub fn suspend(&mut self) {
        self.running.store(false, Release);
    }

    #[inline]
    pub fn resume(&mut self) {
        loop {
            self.running.store(true, SeqCst);
            if !vm().threads.stopping.load(SeqCst) || self.is_last() {
                return;
            }
            drop(self.await_world());
        }
    }

    /// Suspends the thread until no other one has the world stopped.
    #[cold]
    fn await_world(&mut self) -> Attached {
        self.suspend();
        let attached = vm().threads.attached.lock();
        if vm().has_ended() && !self.is_last() {
            drop(attached);
            self.halt();
        }
        attached
    }

    pub(super) fn request_stop(&mut self) -> Attached {
        let attached = self.await_world();
        vm().threads.stopping.store(true, SeqCst);
        attached.iter().for_each(|thread| thread.request_poll());
        attached
    }

    /// Runs `body`, which may block but must not touch the heap or a handle, without holding up safepoints.
    #[inline]
    pub fn suspended<T>(&mut self, body: impl FnOnce() -> T) -> T {
        self.suspend();
        let result = body();
        self.resume();
        result
    }

    /// Stops here if another thread wants the world stopped.
    #[inline]
    pub fn poll(&mut self) {
        if vm().threads.stopping.load(Acquire) {
            self.resume();
        }
    }

    /// What a back edge calls when it finds the stack pointer below the limit.
    pub fn on_poll(&mut self) -> JResult<()> {
        let has_faulted = self.has_faulted.swap(false, Relaxed);
        self.set_overflow_limit(self.overflow_limit.load(Relaxed));
        self.poll();
        self.apply_stress();
        if has_faulted {
            return Err(self.throw(crate::errors::INTERNAL, "a fault occurred in an unsafe memory access operation"));
        }
        Ok(())
    }

    /// What a prologue calls when its frame, which would reach down to `stack_pointer`, is below the limit.
    pub fn on_stack_limit(&mut self, stack_pointer: usize) -> JResult<()> {
        if self.overflows(stack_pointer) {
            return Err(self.throw_stack_overflow());
        }
        self.on_poll()
    }

    /// Does work on `bytes` bytes a range at a time, and lets the world stop in between, so `body` must find its objects
    /// through handles each time. An access that has faulted ends the work.
    #[inline]
    pub fn in_pieces(&mut self, bytes: usize, backwards: bool, mut body: impl FnMut(&Thread, Range<usize>)) {
        let count = bytes.div_ceil(BYTES_PER_POLL);
        for step in 0..count {
            if step > 0 {
                if self.has_faulted.load(Relaxed) {
                    return;
                }
                self.poll();
            }
            let start = BYTES_PER_POLL * if backwards { count - 1 - step } else { step };
            body(self, start..bytes.min(start + BYTES_PER_POLL));
        }
    }

    /// Runs `body` while every other thread is suspended.
    pub fn stop_the_world<T>(&mut self, body: impl FnOnce(&World) -> T) -> T {
        let attached = self.request_stop();
        let requested = crate::Topic::Safepoint.is_on().then(|| (vm().uptime(), vm().collections()));
        for thread in attached.iter() {
            let mut rounds = 0_u32;
            while thread.running.load(SeqCst) {
                match rounds {
                    0..200 => std::hint::spin_loop(),
                    200..1000 => std::thread::yield_now(),
                    _ => std::thread::sleep(Duration::from_micros(50)),
                }
                rounds = rounds.saturating_add(1);
            }
        }
        let pause = requested.map(|(requested, collections)| Pause { requested, reached: vm().uptime(), collections });
        let result = body(&World(&attached));
        pause.inspect(|pause| pause.log());
        self.running.store(true, SeqCst);
        if !vm().has_ended() {
            for thread in attached.iter().filter(|thread| !thread.has_faulted.load(Relaxed)) {
                thread.header.stack_limit.store(thread.overflow_limit.load(Relaxed), Relaxed);
            }
            vm().threads.stopping.store(false, SeqCst);
        }
        result
    }
}

/// For `-Xlog:safepoint`. The times are those of [`crate::Vm::uptime`].
struct Pause {
    requested: Duration,
    reached: Duration,
    /// How many there had been before.
    collections: u64,
}

impl Pause {
    fn log(&self) {
        static LAST_END: parking_lot::Mutex<Duration> = parking_lot::Mutex::new(Duration::ZERO);
        let end = vm().uptime();
        let last_end = std::mem::replace(&mut *LAST_END.lock(), end);
        let [since_last, reaching, at, total] =
            [self.requested - last_end, self.reached - self.requested, end - self.reached, end - self.requested]
                .map(|time| time.as_nanos());
        let purpose = if vm().collections() > self.collections { "Collect" } else { "Other" };
        crate::Topic::Safepoint.log(format_args!(
            "Safepoint \"{purpose}\", Time since last: {since_last} ns, Reaching safepoint: {reaching} ns, \
             At safepoint: {at} ns, Total: {total} ns"
        ));
    }
}
