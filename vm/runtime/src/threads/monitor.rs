//! Monitors. Two header bits and the owner's lock stack are the whole state of a lock, so none is ever inflated.

use std::cell::Cell;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, SeqCst};
use std::time::Duration;

use ijen_abi::object::{CONTENDED, HASH_SHIFT, LOCKED};
use ijen_abi::{LockEntry, Ref};

use super::park::{Permit, deadline};
use super::queues::{Ticket, Waiter};
use crate::errors::ILLEGAL_MONITOR_STATE;
use crate::{Handle, JResult, Thread, ThreadState, ThreadStatus, Thrown, vm};

const ENTRY: usize = size_of::<LockEntry>();
const SPINS: u32 = 6;

impl ThreadState {
    /// How many entries the lock stack has.
    #[inline]
    pub fn lock_count(&self) -> usize {
        (self.header.lock_top.get() - self.header.lock_bottom.get()) / ENTRY
    }

    fn lock_entry(&self, index: usize) -> *mut LockEntry {
        (self.header.lock_bottom.get() + index * ENTRY) as *mut LockEntry
    }

    /// The root that holds the object of entry `index`, counted from the bottom.
    pub fn locked_object(&self, index: usize) -> &Cell<Ref> {
        assert!(index < self.lock_count());
        // SAFETY: the entry is on the stack, and the reference is its first field.
        unsafe { &*self.lock_entry(index).cast() }
    }

    /// The monitor that the thread is blocked or waiting on, while the world is stopped.
    pub fn pending_monitor(&self) -> &Cell<Ref> {
        &self.pending_monitor
    }

    /// Makes room for one entry more than `count`, which becomes the height of the stack.
    pub(crate) fn reserve_locks(&self, count: usize) {
        let entries = &mut *self.locks.borrow_mut();
        // Entry zero is the one that generated code reads below an empty stack.
        if entries.len() < count + 2 {
            entries.resize(2 * count + 32, LockEntry::default());
        }
        let range = entries.as_mut_ptr_range();
        self.header.lock_bottom.set(range.start as usize + ENTRY);
        self.header.lock_top.set(range.start as usize + ENTRY * (count + 1));
        self.header.lock_limit.set(range.end as usize);
    }

    /// Shows `edit` the entries from `start` on.
    pub(super) fn edit_locks(&self, start: usize, edit: impl FnOnce(&mut [LockEntry])) {
        assert!(start <= self.lock_count());
        // SAFETY: these entries are on the stack, which only this thread changes.
        edit(unsafe { std::slice::from_raw_parts_mut(self.lock_entry(start), self.lock_count() - start) });
    }

    fn find_lock(&self, object: Handle) -> Option<usize> {
        (0..self.lock_count()).rfind(|&index| self.locked_object(index).get() == object.current())
    }

    pub fn holds_lock(&self, object: Handle) -> bool {
        self.find_lock(object).is_some() || self.find_jni_lock(object).is_some()
    }
}

impl Thread {
    pub fn monitor_enter(&mut self, object: Handle) {
        let recursive = object.status().load(Relaxed) & LOCKED != 0 && self.holds_lock(object);
        if !recursive && !try_lock_spinning(object) {
            self.enter_queued(object, Ticket::default());
        }
        self.push_entry(object, recursive);
    }

    /// For a lock that is already this thread's in the object's header.
    pub(crate) fn push_lock(&self, object: Handle) {
        self.push_entry(object, self.holds_lock(object));
    }

    fn push_entry(&self, object: Handle, recursive: bool) {
        let count = self.lock_count();
        self.reserve_locks(count + 1);
        // SAFETY: the stack now has this entry.
        unsafe { self.lock_entry(count).write(LockEntry { object: object.current(), recursive: recursive.into() }) };
    }

    /// Takes a lock that optimized code left out, as entry `index` of the lock stack. No other thread can hold it:
    /// none can reach the object, or this one holds it already.
    pub fn restore_lock(&self, object: Handle, index: usize) {
        let was_held = object.status().fetch_or(LOCKED, AcqRel) & LOCKED != 0;
        let is_below = || (0..index).rev().any(|below| self.locked_object(below).get() == object.current());
        self.push_entry(object, was_held && (is_below() || self.find_jni_lock(object).is_some()));
        self.edit_locks(index, |entries| {
            entries.rotate_right(1);
            let same = entries[1..].iter_mut().filter(|entry| entry.object == object.current());
            same.for_each(|entry| entry.recursive = 1);
        });
    }

    /// Takes the lock and leaves the queue, or else makes sure that its release wakes a waiter, and queues `joining`.
    /// A releasing thread clears `CONTENDED` and wakes a waiter, which sets it again here for those still queued.
    pub(super) fn try_acquire(&self, object: Handle, ticket: &mut Ticket, joining: Option<Waiter>) -> bool {
        self.with_queue(object, |queue| {
            if object.status().fetch_or(LOCKED | CONTENDED, SeqCst) & LOCKED != 0 {
                if let Some(waiter) = joining {
                    queue.start_entering(ticket, waiter);
                }
                return false;
            }
            queue.stop_entering(*ticket);
            if !queue.has_entering(object) {
                object.status().fetch_and(!CONTENDED, SeqCst);
            }
            true
        })
    }

    pub(super) fn enter_queued(&mut self, object: Handle, mut ticket: Ticket) {
        self.pending_monitor.set(object.current());
        while !self.try_acquire(object, &mut ticket, Some(Waiter::Platform(self.state()))) {
            self.block(Permit::Vm, ThreadStatus::Blocked, None);
        }
        self.pending_monitor.set(Ref::NULL);
    }

    pub(super) fn release(&self, object: Handle) {
        if object.status().fetch_and(!(LOCKED | CONTENDED), SeqCst) & CONTENDED == 0 {
            return;
        }
        for successor in self.with_queue(object, |queue| queue.take_successors(object)).into_iter().flatten() {
            match successor {
                Waiter::Platform(thread) => thread.parker.give(Permit::Vm),
                Waiter::Virtual { thread, .. } => vm().threads.unblocked.push(thread),
            }
        }
    }

    pub(super) fn throw_not_owner(&mut self) -> Thrown {
        self.throw(ILLEGAL_MONITOR_STATE, "current thread is not owner")
    }

    fn require_lock(&mut self, object: Handle) -> JResult<()> {
        if self.holds_lock(object) { Ok(()) } else { Err(self.throw_not_owner()) }
    }

    pub fn monitor_exit(&mut self, object: Handle) -> JResult<()> {
        let index = self.find_lock(object).ok_or_else(|| self.throw_not_owner())?;
        // SAFETY: the entry is on the stack.
        let recursive = unsafe { (*self.lock_entry(index)).recursive != 0 };
        self.edit_locks(index, |entries| entries.rotate_left(1));
        self.header.lock_top.update(|top| top - ENTRY);
        if !recursive {
            self.release(object);
        }
        Ok(())
    }

    /// `monitorexit` in a template frame: as in HotSpot, a frame can only release what it acquired itself.
    pub fn monitor_exit_in_frame(&mut self, frame: crate::TemplateFrame, object: Handle) -> JResult<()> {
        match self.find_lock(object) {
            Some(index) if index >= frame.lock_base() => self.monitor_exit(object),
            _ => Err(self.throw_not_owner()),
        }
    }

    /// Releases the locks of a template frame that is ending, whose method [`crate::Method::uses_locks`]. Throws unless
    /// it held exactly its method's own lock, or none if it has none.
    pub fn leave_locks(&mut self, frame: crate::TemplateFrame) -> JResult<()> {
        let expected = frame.lock_base() + usize::from(frame.method().access.is_synchronized());
        let balanced = self.lock_count() == expected;
        self.release_locks_from(frame.lock_base());
        if balanced { Ok(()) } else { Err(self.throw_with(ILLEGAL_MONITOR_STATE, None, None)) }
    }

    pub fn release_locks_from(&mut self, base: usize) {
        for index in (base..self.lock_count()).rev() {
            self.scope(|thread| {
                // SAFETY: lock entries are roots.
                let object = unsafe { thread.root(thread.locked_object(index).get()) }.expect("a lock has an object");
                thread.monitor_exit(object).expect("the thread owns what is on its lock stack");
            });
        }
    }

    pub fn synchronized<T>(&mut self, object: Handle, body: impl FnOnce(&mut Thread) -> JResult<T>) -> JResult<T> {
        self.monitor_enter(object);
        let result = body(self);
        self.monitor_exit(object).and(result)
    }

    /// `Object.wait`. The thread's entries stay on its lock stack meanwhile.
    pub fn monitor_wait(&mut self, object: Handle, timeout: Option<Duration>) -> JResult<()> {
        self.require_lock(object)?;
        self.check_interrupt(None)?;
        let (state, deadline) = (self.state(), deadline(timeout));
        self.set_status(if timeout.is_some() { ThreadStatus::WaitingTimed } else { ThreadStatus::Waiting });
        self.pending_monitor.set(object.current());
        let ticket = self.with_queue(object, |queue| queue.start_waiting(Waiter::Platform(state)));
        self.release(object);
        while self.await_permit(Permit::Vm, deadline)
            && !self.is_interrupted()
            && self.with_queue(object, |queue| queue.is_waiting(ticket))
        {}
        let notified = !self.with_queue(object, |queue| queue.stop_waiting(ticket));
        self.enter_queued(object, ticket);
        self.set_status(ThreadStatus::Runnable);
        if notified { Ok(()) } else { self.check_interrupt(None) }
    }

    /// `Object.notify` and `notifyAll`. The waiters move to the entry queue and wake when the lock is theirs to take.
    pub fn monitor_notify(&mut self, object: Handle, all: bool) -> JResult<()> {
        self.require_lock(object)?;
        // Whoever waits has given the object a hash.
        if object.status().load(Relaxed) >> HASH_SHIFT == 0 {
            return Ok(());
        }
        self.with_queue(object, |queue| {
            while let Some((mut ticket, waiter)) = queue.take_waiting(object) {
                match &waiter {
                    Waiter::Platform(thread) => self.set_status_of(thread, ThreadStatus::Blocked),
                    Waiter::Virtual { thread, .. } => super::virtual_threads::mark_notified(thread.handle()),
                }
                queue.start_entering(&mut ticket, waiter);
                object.status().fetch_or(CONTENDED, SeqCst);
                if !all {
                    break;
                }
            }
        });
        Ok(())
    }
}

pub(super) fn try_lock_spinning(object: Handle) -> bool {
    let status = object.status();
    (0..SPINS).any(|round| {
        let acquired = status.load(Relaxed) & LOCKED == 0 && status.fetch_or(LOCKED, Acquire) & LOCKED == 0;
        if !acquired {
            (0..4 << round).for_each(|_| std::hint::spin_loop());
        }
        acquired
    })
}
