//! The level 4 compilations that are waiting or under way.
//!
//! The queue's clock is the number of *reports*: of budgets that have run out in any method. So its choices depend on
//! what the program does, and not on how fast the machine is.

use ijen_runtime::MethodRef;
use parking_lot::{Condvar, Mutex};
use rustc_hash::{FxHashMap, FxHashSet};

/// Another worker is started for each this many waiting requests, while there is a core to spare.
const BACKLOG_PER_WORKER: usize = 16;
/// A request is stale once this many reports have passed with none of its own.
const STALE_AFTER: u64 = 2000;
/// A newcomer ranks as if it had reported once in this many, which is not yet hot.
const NEWCOMER_AGE: u64 = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Request {
    pub method: MethodRef,
    pub osr_bci: Option<u32>,
}

struct Waiting {
    since: u64,
    reports: u64,
    latest_report: u64,
}

impl Waiting {
    /// Its share of the reports while it has waited.
    fn heat(&self, now: u64) -> f64 {
        (self.reports + 1) as f64 / (now - self.since + NEWCOMER_AGE) as f64
    }
}

#[derive(Default)]
struct State {
    waiting: FxHashMap<Request, Waiting>,
    claimed: FxHashSet<Request>,
    workers: usize,
    now: u64,
}

/// What the queue has given up. All of it is still claimed.
pub struct Turn {
    pub stale: Vec<Request>,
    pub hottest: Option<Request>,
}

#[derive(Default)]
pub struct Queue {
    state: Mutex<State>,
    filled: Condvar,
}

impl Queue {
    /// Notes that a budget has run out, at a loop header or else in a call. Returns how many requests are waiting.
    pub fn report(&self, method: MethodRef, bci: Option<u32>) -> usize {
        let State { waiting, now, .. } = &mut *self.state.lock();
        *now += 1;
        for osr_bci in [None].into_iter().chain(bci.map(Some)) {
            if let Some(waiting) = waiting.get_mut(&Request { method, osr_bci }) {
                (waiting.reports, waiting.latest_report) = (waiting.reports + 1, *now);
            }
        }
        waiting.len()
    }

    pub fn reports(&self) -> u64 {
        self.state.lock().now
    }

    /// Those of the request that has had the most while waiting.
    pub fn most_reports(&self) -> u64 {
        self.state.lock().waiting.values().map(|waiting| waiting.reports).max().unwrap_or(0)
    }

    /// False if the request is already waiting or under way. Otherwise it is so until [`Queue::finish`].
    pub fn claim(&self, request: Request) -> bool {
        self.state.lock().claimed.insert(request)
    }

    pub fn for_each_claimed(&self, visit: impl FnMut(&Request)) {
        self.state.lock().claimed.iter().for_each(visit);
    }

    pub fn finish(&self, request: Request) {
        self.state.lock().claimed.remove(&request);
    }

    /// Adds a claimed request.
    pub fn push(&self, request: Request) {
        let state = &mut *self.state.lock();
        state.waiting.insert(request, Waiting { since: state.now, reports: 0, latest_report: state.now });
        self.filled.notify_one();
    }

    /// Whether the caller, who has just pushed, must start another worker, of which there may be `most`.
    pub fn hires(&self, most: usize) -> bool {
        let state = &mut *self.state.lock();
        let is_behind = state.waiting.len() == state.workers * BACKLOG_PER_WORKER + 1;
        let hires = state.workers == 0 || is_behind && state.workers < most;
        state.workers += usize::from(hires);
        hires
    }

    pub fn wait_until_filled(&self) {
        self.filled.wait_while(&mut self.state.lock(), |state| state.waiting.is_empty());
    }

    pub fn take(&self) -> Turn {
        let mut state = self.state.lock();
        let State { ref mut waiting, now, .. } = *state;
        let mut stale: Vec<_> = waiting.extract_if(|_, it| now - it.latest_report > STALE_AFTER).collect();
        stale.sort_by_key(|(request, it)| (it.since, request.osr_bci));
        // Heats are positive, so their bits order as they do.
        let rank = |(request, it): &(&Request, &Waiting)| (it.heat(now).to_bits(), it.since, request.osr_bci);
        let hottest = waiting.iter().max_by_key(rank).map(|(&request, _)| request);
        hottest.inspect(|request| _ = waiting.remove(request));
        Turn { stale: stale.into_iter().map(|(request, _)| request).collect(), hottest }
    }
}
