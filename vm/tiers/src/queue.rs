//! The level 4 compilations that are waiting or under way.

use std::time::Instant;

use ijen_runtime::MethodRef;
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashSet;

use crate::progress::Progress;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Request {
    pub method: MethodRef,
    pub osr_bci: Option<u32>,
}

struct Waiting {
    request: Request,
    since: Instant,
    events_then: u32,
}

impl Waiting {
    /// Budgets used up per second of waiting. A newcomer counts as having used one.
    fn rate(&self, now: Instant) -> f64 {
        let events = Progress(self.request.method).events().wrapping_sub(self.events_then);
        (f64::from(events) + 0.25) / ((now - self.since).as_secs_f64() + 0.01)
    }
}

#[derive(Default)]
struct State {
    waiting: Vec<Waiting>,
    claimed: FxHashSet<Request>,
    workers: usize,
}

#[derive(Default)]
pub struct Queue {
    state: Mutex<State>,
    filled: Condvar,
}

/// Another worker is started for each this many waiting requests, while there is a core to spare.
const BACKLOG_PER_WORKER: usize = 16;

impl Queue {
    pub fn backlog(&self) -> usize {
        self.state.lock().waiting.len()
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

    /// Adds a claimed request. Returns whether the caller must start another worker.
    pub fn push(&self, request: Request) -> bool {
        let state = &mut *self.state.lock();
        state.waiting.push(Waiting { request, since: Instant::now(), events_then: Progress(request.method).events() });
        self.filled.notify_one();
        let wanted = state.waiting.len() == state.workers * BACKLOG_PER_WORKER + 1;
        let has_core = || std::thread::available_parallelism().is_ok_and(|cores| state.workers < cores.get() / 2);
        let starts = wanted && (state.workers == 0 || has_core());
        state.workers += usize::from(starts);
        starts
    }

    /// Blocks until there is a request, and takes the hottest.
    pub fn take(&self) -> Request {
        let mut state = self.state.lock();
        self.filled.wait_while(&mut state, |state| state.waiting.is_empty());
        let now = Instant::now();
        let rates = state.waiting.iter().map(|waiting| waiting.rate(now)).enumerate();
        let (hottest, _) = rates.max_by(|left, right| left.1.total_cmp(&right.1)).expect("the queue is not empty");
        state.waiting.swap_remove(hottest).request
    }
}
