//! The last safepoint. The exit handlers of C libraries free what other threads use, so those stop for good first.

use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use crate::{Thread, ThreadState, Vm, vm};

/// How long a thread gets to come back from users' C code, as on HotSpot.
const PATIENCE: Duration = Duration::from_millis(300);

impl Vm {
    pub fn has_ended(&self) -> bool {
        self.threads.last.load(SeqCst) != 0
    }
}

impl ThreadState {
    pub(super) fn is_last(&self) -> bool {
        vm().threads.last.load(SeqCst) == self.id()
    }

    pub(super) fn halt(&self) -> ! {
        self.has_halted.store(true, SeqCst);
        loop {
            std::thread::park();
        }
    }

    /// The library's own natives block for as long as they like, and need nothing that an exit handler frees.
    fn is_worth_awaiting(&self) -> bool {
        let is_in_foreign_code = || {
            let method = self.frames().next().and_then(|frame| frame.template()).map(|frame| frame.method());
            let native = method.filter(|method| method.access.is_native());
            native.is_some_and(|native| !native.holder().is_boot() || *native.name == *b"linkToNative")
        };
        !self.is_last() && !self.has_halted.load(SeqCst) && (self.running.load(SeqCst) || is_in_foreign_code())
    }
}

impl Thread {
    /// Leaves this thread suspended, and the only one that can resume.
    pub fn end_the_world(&mut self) {
        let attached = self.request_stop();
        vm().threads.last.store(self.id(), SeqCst);
        let threads = attached.clone();
        drop(attached);
        let deadline = Instant::now() + PATIENCE;
        while threads.iter().any(|thread| thread.is_worth_awaiting()) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_micros(20));
        }
    }
}
