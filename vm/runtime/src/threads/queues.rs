//! Where threads queue for monitors: a table by the object's identity hash, so that a lock is never inflated.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::{Global, Handle, Thread, ThreadState, vm};

pub(super) enum Waiter {
    /// It is after its `pending_monitor`. A pinned virtual thread waits as its carrier.
    Platform(&'static ThreadState),
    /// One that is off its carrier, or about to be.
    Virtual { thread: Global, monitor: Global },
}

impl Waiter {
    /// Objects can share a hash, and so a queue.
    fn wants(&self, object: Handle) -> bool {
        match self {
            Waiter::Platform(thread) => thread.pending_monitor.get() == object.current(),
            Waiter::Virtual { monitor, .. } => monitor.handle().is(object),
        }
    }
}

/// A thread's place in a queue, which it keeps until it has the lock. The default is that of one who has not queued.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) struct Ticket(pub(crate) u64);

#[derive(Default)]
struct Line(BTreeMap<Ticket, Waiter>);

impl Line {
    fn first(&self, object: Handle) -> Option<Ticket> {
        self.0.iter().find(|(_, waiter)| waiter.wants(object)).map(|(&ticket, _)| ticket)
    }
}

#[derive(Default)]
pub(super) struct Queue {
    last_ticket: u64,
    wait_set: Line,
    entering_platform: Line,
    entering_virtual: Line,
}

impl Queue {
    fn is_empty(&self) -> bool {
        [&self.wait_set, &self.entering_platform, &self.entering_virtual].iter().all(|line| line.0.is_empty())
    }

    fn next_ticket(&mut self) -> Ticket {
        self.last_ticket += 1;
        Ticket(self.last_ticket)
    }

    /// Joins those who want the lock, at the place of the ticket if one has been drawn.
    pub(super) fn start_entering(&mut self, ticket: &mut Ticket, waiter: Waiter) {
        if *ticket == Ticket::default() {
            *ticket = self.next_ticket();
        }
        let line = match waiter {
            Waiter::Platform(_) => &mut self.entering_platform,
            Waiter::Virtual { .. } => &mut self.entering_virtual,
        };
        line.0.insert(*ticket, waiter);
    }

    pub(super) fn stop_entering(&mut self, ticket: Ticket) {
        self.entering_platform.0.remove(&ticket);
        self.entering_virtual.0.remove(&ticket);
    }

    pub(super) fn has_entering(&self, object: Handle) -> bool {
        self.entering_platform.first(object).or_else(|| self.entering_virtual.first(object)).is_some()
    }

    /// Removes those to wake for a release. If a virtual thread is first, so is the first platform thread: that may be
    /// the very carrier without which the virtual thread cannot run.
    pub(super) fn take_successors(&mut self, object: Handle) -> [Option<Waiter>; 2] {
        let platform = self.entering_platform.first(object);
        let is_ahead = |ticket: &Ticket| platform.is_none_or(|platform| *ticket < platform);
        let unmounted = self.entering_virtual.first(object).filter(is_ahead);
        [
            unmounted.and_then(|ticket| self.entering_virtual.0.remove(&ticket)),
            platform.and_then(|ticket| self.entering_platform.0.remove(&ticket)),
        ]
    }

    pub(super) fn start_waiting(&mut self, waiter: Waiter) -> Ticket {
        let ticket = self.next_ticket();
        self.wait_set.0.insert(ticket, waiter);
        ticket
    }

    pub(super) fn is_waiting(&self, ticket: Ticket) -> bool {
        self.wait_set.0.contains_key(&ticket)
    }

    /// Returns false if the thread has been notified, and so is no longer there.
    pub(super) fn stop_waiting(&mut self, ticket: Ticket) -> bool {
        self.wait_set.0.remove(&ticket).is_some()
    }

    /// Removes the thread that has waited longest.
    pub(super) fn take_waiting(&mut self, object: Handle) -> Option<(Ticket, Waiter)> {
        self.wait_set.0.remove_entry(&self.wait_set.first(object)?)
    }
}

#[derive(Default)]
struct Shard {
    queues: FxHashMap<i32, Queue>,
    /// A thread holds its ticket while its queue may be gone, so numbers go on from one queue to the next.
    last_ticket: u64,
}

#[derive(Default)]
pub(super) struct Queues([Mutex<Shard>; 16]);

impl Thread {
    pub(super) fn with_queue<T>(&self, object: Handle, body: impl FnOnce(&mut Queue) -> T) -> T {
        let (hash, shards) = (self.identity_hash(object), &vm().threads.monitors.0);
        let shard = &mut *shards[hash as usize % shards.len()].lock();
        let queue = shard.queues.entry(hash).or_default();
        queue.last_ticket = shard.last_ticket;
        let result = body(queue);
        shard.last_ticket = queue.last_ticket;
        if queue.is_empty() {
            shard.queues.remove(&hash);
        }
        result
    }
}
