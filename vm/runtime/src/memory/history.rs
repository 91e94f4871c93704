//! What is kept of past collections, for the log and the management beans.

use std::sync::atomic::Ordering;
use std::sync::mpsc::SyncSender;
use std::time::Duration;

use ijen_heap::Occupancy;

use crate::{Arena, Topic, Vm};

#[derive(Clone, Copy)]
pub struct Collected {
    /// From zero, among the collections of both kinds.
    pub number: u64,
    pub cause: &'static str,
    pub is_full: bool,
    /// On the clock of [`Vm::uptime`], as is `end`.
    pub start: Duration,
    pub end: Duration,
    pub before: Occupancy,
    pub after: Occupancy,
}

/// The young collections so far, or the full ones.
#[derive(Clone, Copy, Default)]
pub struct Series {
    pub count: u64,
    pub paused: Duration,
    pub last: Option<Collected>,
}

#[derive(Default)]
pub(super) struct History {
    young: Series,
    full: Series,
    /// Only the use counts.
    peaks: Occupancy,
    listener: Option<SyncSender<Series>>,
}

impl Vm {
    pub fn collections(&self) -> u64 {
        self.memory.collections.load(Ordering::Relaxed)
    }

    pub fn series_of_collections(&self, of_full: bool) -> Series {
        let history = self.memory.history.lock();
        if of_full { history.full } else { history.young }
    }

    /// The listener gets the series of each later collection for which it has room.
    pub fn set_collection_listener(&self, listener: Option<SyncSender<Series>>) {
        self.memory.history.lock().listener = listener;
    }

    /// Lets `body` see and reset the most that each space has held before a collection.
    pub fn with_peaks<T>(&self, body: impl FnOnce(&mut Occupancy) -> T) -> T {
        body(&mut self.memory.history.lock().peaks)
    }

    pub(super) fn record(&self, collected: Collected) {
        let History { young, full, peaks, listener } = &mut *self.memory.history.lock();
        let series = if collected.is_full { full } else { young };
        series.count += 1;
        series.paused += collected.end - collected.start;
        series.last = Some(collected);
        let Occupancy { eden, survivors, old } = collected.before;
        for (peak, fill) in [(&mut peaks.eden, eden), (&mut peaks.survivors, survivors), (&mut peaks.old, old)] {
            peak.used = peak.used.max(fill.used);
        }
        listener.iter().for_each(|listener| _ = listener.try_send(*series));
        log(collected);
    }
}

fn log(Collected { number, cause, is_full, start, end, before, after }: Collected) {
    let spaces = [
        ("Eden", before.eden, after.eden),
        ("Survivor", before.survivors, after.survivors),
        ("Tenured", before.old, after.old),
    ];
    for (name, before, after) in spaces {
        let [was, had, is, has] = [before.used, before.committed, after.used, after.committed].map(|bytes| bytes >> 10);
        Topic::GcHeap.log(format_args!("GC({number}) {name}: {was}K({had}K)->{is}K({has}K)"));
    }
    if Topic::GcMetaspace.is_on() {
        Topic::GcMetaspace.log(format_args!("GC({number}) Metaspace: {}K", Arena::total_bytes() >> 10));
    }
    let [was, is, has] = [before.total().used, after.total().used, after.total().committed].map(|bytes| bytes >> 20);
    let kind = if is_full { "Full" } else { "Young" };
    let millis = (end - start).as_secs_f64() * 1e3;
    Topic::Gc.log(format_args!("GC({number}) Pause {kind} ({cause}) {was}M->{is}M({has}M) {millis:.3}ms"));
}
