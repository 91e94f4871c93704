//! How often and for how long a thread has been blocked and has waited. Both follow from the changes of its status.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::{ThreadState, ThreadStatus};

/// Off by default, since it reads the clock twice for each wait.
static IS_TIMED: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, Default, Debug)]
pub struct Tally {
    pub count: u64,
    /// While timing was on.
    pub time: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Delay {
    Blocked,
    Waiting,
}

#[derive(Clone, Copy, Default)]
pub struct Contention {
    /// On entering a monitor, or on entering it again after a wait.
    pub blocked: Tally,
    /// Sleeping and parking included.
    pub waited: Tally,
    current: Option<Delay>,
    /// When the current delay was last accounted for.
    since: Option<Instant>,
}

impl Contention {
    pub fn is_timed() -> bool {
        IS_TIMED.load(Ordering::Relaxed)
    }

    pub fn set_timed(is_on: bool) {
        IS_TIMED.store(is_on, Ordering::Relaxed);
    }

    pub(super) fn note(&mut self, status: ThreadStatus) {
        let delay = match status {
            ThreadStatus::Runnable | ThreadStatus::Terminated => None,
            ThreadStatus::Blocked => Some(Delay::Blocked),
            _ => Some(Delay::Waiting),
        };
        self.add_time();
        if std::mem::replace(&mut self.current, delay) != delay
            && let Some(tally) = self.current_tally()
        {
            tally.count += 1;
        }
    }

    fn current_tally(&mut self) -> Option<&mut Tally> {
        Some(if self.current? == Delay::Blocked { &mut self.blocked } else { &mut self.waited })
    }

    fn add_time(&mut self) {
        let now = Contention::is_timed().then(Instant::now);
        if let Some((since, now)) = std::mem::replace(&mut self.since, now).zip(now)
            && let Some(tally) = self.current_tally()
        {
            tally.time += now - since;
        }
    }
}

impl ThreadState {
    /// Up to now, a delay that still lasts included.
    pub fn contention(&self) -> Contention {
        let contention = &mut *self.contention.lock();
        contention.add_time();
        *contention
    }

    pub fn reset_contention_times(&self) {
        let contention = &mut *self.contention.lock();
        (contention.blocked.time, contention.waited.time) = (Duration::ZERO, Duration::ZERO);
        contention.since = Some(Instant::now());
    }
}
