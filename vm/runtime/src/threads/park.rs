//! Blocking a thread: `park`, `sleep` and interruption.

use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use crate::errors::INTERRUPTED;
use crate::{BootField, JResult, Thread, ThreadState};

static INTERRUPT_FLAG: BootField = BootField::new("java/lang/Thread", "interrupted");
static HOLDER: BootField = BootField::new("java/lang/Thread", "holder");
static STATUS: BootField = BootField::new("java/lang/Thread$FieldHolder", "threadStatus");

/// The values of `Thread.FieldHolder.threadStatus`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ThreadStatus {
    Terminated = 0x2,
    Runnable = 0x5,
    Sleeping = 0xE1,
    Waiting = 0x191,
    WaitingTimed = 0x1A1,
    Parked = 0x291,
    ParkedTimed = 0x2A1,
    Blocked = 0x401,
}

/// `LockSupport`'s permit is apart from the VM's, so that a monitor never uses it up.
#[derive(Clone, Copy)]
pub(super) enum Permit {
    Vm,
    Park,
}

#[derive(Default)]
struct Permits {
    given: [bool; 2],
    awaited: Option<Permit>,
}

#[derive(Default)]
pub(super) struct Parker {
    permits: Mutex<Permits>,
    changed: Condvar,
}

impl Parker {
    pub(super) fn give(&self, permit: Permit) {
        self.permits.lock().given[permit as usize] = true;
        self.changed.notify_one();
    }

    /// Returns false if the deadline came first.
    fn take(&self, permit: Permit, deadline: Option<Instant>) -> bool {
        let mut permits = self.permits.lock();
        permits.awaited = Some(permit);
        let is_missing = |permits: &mut Permits| !permits.given[permit as usize];
        match deadline {
            Some(deadline) => _ = self.changed.wait_while_until(&mut permits, is_missing, deadline),
            None => self.changed.wait_while(&mut permits, is_missing),
        }
        permits.awaited = None;
        std::mem::take(&mut permits.given[permit as usize])
    }
}

/// `None` for a time-out too far away to represent.
pub(super) fn deadline(timeout: Option<Duration>) -> Option<Instant> {
    Instant::now().checked_add(timeout?)
}

impl ThreadState {
    /// Whether the thread is parked, sleeping or waiting on a monitor, and nothing has woken it yet.
    pub fn is_asleep(&self) -> bool {
        let permits = self.parker.permits.lock();
        permits.awaited.is_some_and(|permit| !permits.given[permit as usize])
    }

    pub fn unpark(&self) {
        self.parker.give(Permit::Park);
    }

    /// Wakes the thread so that it sees its interrupt flag, which Java code has set.
    pub fn interrupt(&self) {
        self.parker.give(Permit::Vm);
        self.parker.give(Permit::Park);
    }
}

impl Thread {
    pub fn set_status(&mut self, status: ThreadStatus) {
        self.set_status_of(self.state(), status);
    }

    /// `other` is this thread, or one that waits for it.
    pub(super) fn set_status_of(&self, other: &ThreadState, status: ThreadStatus) {
        other.contention.lock().note(status);
        let mark = self.handle_mark();
        // SAFETY: the field is a root.
        let carrier = unsafe { self.root(other.header.carrier_thread.get()) };
        if let Some(holder) = carrier.and_then(|carrier| carrier.get_ref(self, HOLDER.offset())) {
            holder.set(STATUS.offset(), status as i32);
        }
        self.release_handles(mark);
    }

    /// Returns false if the deadline came first.
    pub(super) fn await_permit(&mut self, permit: Permit, deadline: Option<Instant>) -> bool {
        let state = self.state();
        self.suspended(|| state.parker.take(permit, deadline))
    }

    /// The same, showing `status` meanwhile.
    pub(super) fn block(&mut self, permit: Permit, status: ThreadStatus, deadline: Option<Instant>) -> bool {
        self.set_status(status);
        let woken = self.await_permit(permit, deadline);
        self.set_status(ThreadStatus::Runnable);
        woken
    }

    pub(super) fn is_interrupted(&mut self) -> bool {
        self.scope(|thread| thread.carrier_thread().is_some_and(|java| java.get::<u8>(INTERRUPT_FLAG.offset()) != 0))
    }

    /// Turns the interrupt flag into an `InterruptedException`.
    pub(super) fn check_interrupt(&mut self, message: Option<&str>) -> JResult<()> {
        if !self.is_interrupted() {
            return Ok(());
        }
        if let Some(java) = self.carrier_thread() {
            java.set(INTERRUPT_FLAG.offset(), 0_u8);
        }
        Err(self.throw_with(INTERRUPTED, message, None))
    }

    /// `Unsafe.park`
    pub fn park(&mut self, timeout: Option<Duration>) {
        let timeout = if self.is_interrupted() { Some(Duration::ZERO) } else { timeout };
        let status = if timeout.is_some() { ThreadStatus::ParkedTimed } else { ThreadStatus::Parked };
        self.block(Permit::Park, status, deadline(timeout));
    }

    /// `Thread.sleep`
    pub fn sleep(&mut self, duration: Duration) -> JResult<()> {
        let deadline = deadline(Some(duration));
        while !self.is_interrupted() && self.block(Permit::Vm, ThreadStatus::Sleeping, deadline) {}
        self.check_interrupt(Some("sleep interrupted"))
    }
}
