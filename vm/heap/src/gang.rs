//! The threads of one collection, and how they share the stacks that they trace from.
//!
//! Helpers live only as long as the collection, so a VM that waits has none and can be forked.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::Builder;

use parking_lot::{Condvar, Mutex};

pub const HELPER_STACK: usize = 256 << 10;
/// Waking a thread costs about as much as tracing a few hundred objects.
const STEPS_BETWEEN_OFFERS: u32 = 2048;

/// Runs `own` here and `help` on the other workers. A helper that cannot be started is left out.
pub fn run<T>(workers: usize, help: impl Fn() + Sync, own: impl FnOnce() -> T) -> T {
    std::thread::scope(|scope| {
        for _ in 1..workers {
            let _ = Builder::new().name("collector".into()).stack_size(HELPER_STACK).spawn_scoped(scope, &help);
        }
        own()
    })
}

/// Where busy workers leave work for idle ones.
pub struct Exchange<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
    is_wanted: AtomicBool,
}

struct State<T> {
    offered: Vec<Vec<T>>,
    /// The workers that have a [`Stack`] and are not waiting.
    busy: usize,
}

// SAFETY: the items point into the heap, and each is with one worker at a time.
unsafe impl<T> Sync for Exchange<T> {}

impl<T> Exchange<T> {
    pub fn new() -> Exchange<T> {
        let state = Mutex::new(State { offered: Vec::new(), busy: 0 });
        Exchange { state, changed: Condvar::new(), is_wanted: AtomicBool::new(false) }
    }

    /// Its holder must go on until [`Stack::refill`] fails.
    pub fn join(&self) -> Stack<'_, T> {
        self.state.lock().busy += 1;
        Stack { items: Vec::with_capacity(1024), steps_left: STEPS_BETWEEN_OFFERS, exchange: self }
    }
}

/// One worker's own work.
pub struct Stack<'a, T> {
    pub items: Vec<T>,
    steps_left: u32,
    exchange: &'a Exchange<T>,
}

impl<T> Stack<'_, T> {
    /// Now and then gives the older half to a waiting worker: that is where the larger parts of a graph hang.
    #[inline]
    pub fn offer(&mut self) {
        self.steps_left -= 1;
        if self.steps_left == 0 {
            self.offer_now();
        }
    }

    #[cold]
    fn offer_now(&mut self) {
        self.steps_left = STEPS_BETWEEN_OFFERS;
        if self.items.len() > 1 && self.exchange.is_wanted.swap(false, Ordering::Relaxed) {
            let older = self.items.drain(..self.items.len() / 2).collect();
            self.exchange.state.lock().offered.push(older);
            self.exchange.changed.notify_all();
        }
    }

    /// For an empty stack: waits for work, and fails once no worker has any.
    pub fn refill(&mut self) -> bool {
        let mut state = self.exchange.state.lock();
        state.busy -= 1;
        loop {
            if let Some(items) = state.offered.pop() {
                state.busy += 1;
                self.items.extend(items);
                return true;
            }
            if state.busy == 0 {
                self.exchange.is_wanted.store(false, Ordering::Relaxed);
                self.exchange.changed.notify_all();
                return false;
            }
            self.exchange.is_wanted.store(true, Ordering::Relaxed);
            self.exchange.changed.wait(&mut state);
        }
    }
}
