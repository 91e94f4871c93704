//! What is kept of past collections, for the log and the management beans.

use std::sync::atomic::Ordering;
use std::sync::mpsc::SyncSender;
use std::time::Duration;

use ijen_heap::Report;

use crate::{Arena, Topic, Vm};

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
    peak_use: usize,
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

    /// The most that the heap has held since the last reset. It is fullest just before a collection, or now.
    pub fn peak_heap_use(&self) -> usize {
        let used = self.heap.used();
        self.memory.history.lock().peak_use.max(used)
    }

    pub fn reset_peak_heap_use(&self) {
        self.memory.history.lock().peak_use = 0;
    }

    pub(super) fn record(&self, collected: Collected) {
        let mut history = self.memory.history.lock();
        history.last = Some(collected);
        history.paused += collected.end - collected.start;
        history.peak_use = history.peak_use.max(collected.heap.used_before);
        history.listener.iter().for_each(|listener| _ = listener.try_send(collected));
        log(collected);
    }
}

fn log(Collected { number, cause, start, end, heap }: Collected) {
    let sizes = [heap.used_before, heap.used_after, heap.committed];
    let [before, after, committed] = sizes.map(|bytes| bytes >> 10);
    Topic::GcHeap.log(format_args!("GC({number}) Heap: {before}K->{after}K({committed}K)"));
    if Topic::GcMetaspace.is_on() {
        Topic::GcMetaspace.log(format_args!("GC({number}) Metaspace: {}K", Arena::total_bytes() >> 10));
    }
    let [before, after, committed] = sizes.map(|bytes| bytes >> 20);
    let kind = if heap.full { "Full" } else { "Young" };
    let millis = (end - start).as_secs_f64() * 1e3;
    Topic::Gc.log(format_args!("GC({number}) Pause {kind} ({cause}) {before}M->{after}M({committed}M) {millis:.3}ms"));
}
