//! What is kept of past collections, for the log and the management beans.

use std::sync::atomic::Ordering;
use std::sync::mpsc::SyncSender;
use std::time::Duration;

use ijen_heap::Report;

use crate::Vm;

#[derive(Clone, Copy)]
pub struct Collected {
    /// From zero.
    pub number: u64,
    pub cause: &'static str,
    /// On the clock of [`Vm::uptime`], as is `end`.
    pub start: Duration,
    pub end: Duration,
    pub heap: Report,
}

#[derive(Default)]
pub(super) struct History {
    last: Option<Collected>,
    paused: Duration,
    listener: Option<SyncSender<Collected>>,
}

impl Vm {
    pub fn collections(&self) -> u64 {
        self.memory.collections.load(Ordering::Relaxed)
    }

    pub fn time_in_collections(&self) -> Duration {
        self.memory.history.lock().paused
    }

    pub fn last_collection(&self) -> Option<Collected> {
        self.memory.history.lock().last
    }

    /// The listener gets each later collection for which it has room.
    pub fn set_collection_listener(&self, listener: Option<SyncSender<Collected>>) {
        self.memory.history.lock().listener = listener;
    }

    pub(super) fn record(&self, collected: Collected) {
        let Collected { number, cause, start, end, heap } = collected;
        let mut history = self.memory.history.lock();
        history.last = Some(collected);
        history.paused += end - start;
        history.listener.iter().for_each(|listener| _ = listener.try_send(collected));
        if self.config.verbose_gc.is_on() {
            let line = format!(
                "GC({number}) Pause {} ({cause}) {}M->{}M({}M) {:.3}ms",
                if heap.full { "Full" } else { "Young" },
                heap.used_before >> 20,
                heap.used_after >> 20,
                heap.committed >> 20,
                (end - start).as_secs_f64() * 1e3,
            );
            crate::log_tagged("info", "gc", line);
        }
    }
}
