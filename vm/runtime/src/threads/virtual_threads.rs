//! How a virtual thread gives up its carrier at a monitor, in the terms of `java.lang.VirtualThread`'s states.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::monitor::try_lock_spinning;
use super::queues::{Ticket, Waiter};
use crate::stack::Resumption;
use crate::{BootField, Global, Handle, JResult, Thread, vm};

const VIRTUAL_THREAD: &str = "java/lang/VirtualThread";
static STATE: BootField = BootField::new(VIRTUAL_THREAD, "state");
static NOTIFIED: BootField = BootField::new(VIRTUAL_THREAD, "notified");
static TIMEOUT: BootField = BootField::new(VIRTUAL_THREAD, "timeout");
static NEXT: BootField = BootField::new(VIRTUAL_THREAD, "next");
static ON_WAITING_LIST: BootField = BootField::new(VIRTUAL_THREAD, "onWaitingList");

const BLOCKING: u32 = 12;
const BLOCKED: u32 = 13;
const WAITING: u32 = 15;
const WAIT: u32 = 16;
const TIMED_WAITING: u32 = 17;
const TIMED_WAIT: u32 = 18;

/// The virtual threads whose monitor has been released, for the library's unblocker thread to schedule.
#[derive(Default)]
pub(super) struct Unblocked {
    threads: Mutex<Vec<Global>>,
    filled: Condvar,
}

impl Unblocked {
    pub(super) fn push(&self, thread: Global) {
        self.threads.lock().push(thread);
        self.filled.notify_one();
    }
}

/// The waiter is now queued for the monitor instead.
pub(super) fn mark_notified(thread: Handle) {
    thread.set(NOTIFIED.offset(), 1_u8);
    let blocked = |state| matches!(state, WAIT | TIMED_WAIT).then_some(BLOCKED);
    std::sync::atomic::fence(SeqCst);
    let _ = thread.atomic(STATE.offset()).fetch_update(SeqCst, SeqCst, blocked);
}

impl Thread {
    /// `VirtualThread.takeVirtualThreadListToUnblock`
    pub fn take_unblocked(&mut self) -> Option<Handle> {
        let Unblocked { threads, filled } = &vm().threads.unblocked;
        let unblocked = self.suspended(|| {
            let mut threads = threads.lock();
            filled.wait_while(&mut threads, |threads| threads.is_empty());
            std::mem::take(&mut *threads)
        });
        let mut head = None;
        for thread in unblocked.iter().rev().map(Global::handle) {
            if thread.get::<u8>(ON_WAITING_LIST.offset()) == 0 {
                thread.set(ON_WAITING_LIST.offset(), 1_u8);
                thread.set_ref(NEXT.offset(), head.replace(thread));
            }
        }
        head.map(|head| self.local(head))
    }

    fn virtual_waiter(&self, monitor: Handle) -> (Handle, Waiter) {
        let java = self.java_thread().expect("a virtual thread is running");
        (java, Waiter::Virtual { thread: Global::new(java), monitor: Global::new(monitor) })
    }

    /// `monitorenter` for generated code.
    ///
    /// # Safety
    /// As for [`Thread::yield_continuation`].
    pub unsafe fn monitor_enter_or_unmount(&mut self, object: Handle) {
        if !self.can_unmount() || self.holds_lock(object) {
            return self.monitor_enter(object);
        }
        if !try_lock_spinning(object) {
            // SAFETY: promised by the caller.
            unsafe { self.acquire_or_unmount(object, Resumption::EnterMonitor, Ticket::default()) };
        }
        self.push_lock(object);
    }

    unsafe fn acquire_or_unmount(&mut self, object: Handle, then: Resumption, mut ticket: Ticket) {
        if self.try_acquire(object, &mut ticket, None) {
            return;
        }
        // Without memory for the frames, the carrier waits along with them.
        let Ok(captured) = self.capture(Some(object)).map_err(|thrown| self.catch(thrown)) else {
            self.with_queue(object, |queue| queue.stop_entering(ticket));
            return self.enter_queued(object, ticket);
        };
        let (java, waiter) = self.virtual_waiter(object);
        if !self.try_acquire(object, &mut ticket, Some(waiter)) {
            java.set(STATE.offset(), BLOCKING);
            // SAFETY: promised by the caller.
            unsafe { self.unmount(captured, then, ticket) }
        }
    }

    /// `Object.wait`
    ///
    /// # Safety
    /// As for [`Thread::yield_continuation`].
    pub unsafe fn monitor_wait_or_unmount(&mut self, object: Handle, timeout: Option<Duration>) -> JResult<()> {
        if !self.can_unmount() || !self.holds_lock(object) || self.is_interrupted() {
            return self.monitor_wait(object, timeout);
        }
        let Ok(captured) = self.capture(Some(object)).map_err(|thrown| self.catch(thrown)) else {
            return self.monitor_wait(object, timeout);
        };
        let (java, waiter) = self.virtual_waiter(object);
        java.set(NOTIFIED.offset(), 0_u8);
        java.set(TIMEOUT.offset(), timeout.map_or(0, |timeout| timeout.as_millis() as i64));
        java.set(STATE.offset(), if timeout.is_some() { TIMED_WAITING } else { WAITING });
        let ticket = self.with_queue(object, |queue| queue.start_waiting(waiter));
        self.release(object);
        // SAFETY: promised by the caller.
        unsafe { self.unmount(captured, Resumption::EndWait, ticket) }
    }

    /// Goes on with the monitor operation that a virtual thread left its carrier in.
    pub(crate) unsafe fn resume_in_monitor(
        &mut self,
        object: Handle,
        mut step: Resumption,
        ticket: Ticket,
    ) -> JResult<()> {
        if step == Resumption::EndWait {
            let was_notified = !self.with_queue(object, |queue| queue.stop_waiting(ticket));
            step = if was_notified { Resumption::Reenter } else { Resumption::ReenterUnnotified };
        }
        // SAFETY: promised by the caller.
        unsafe { self.acquire_or_unmount(object, step, ticket) };
        match step {
            Resumption::EnterMonitor => self.push_lock(object),
            Resumption::ReenterUnnotified => self.check_interrupt(None)?,
            _ => {}
        }
        Ok(())
    }
}
