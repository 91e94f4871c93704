//! JNI's critical regions. The collector leaves their arrays where they are, so they hold up no other thread.
//!
//! An old array keeps the garbage below it from being freed. A thread that cannot do without that room waits for such
//! regions to end, and meanwhile no new one begins.

use std::time::{Duration, Instant};

use ijen_abi::Ref;
use parking_lot::RwLock;

use crate::{Handle, Thread, ThreadState, vm};

/// How long a thread that is out of memory waits for the regions of others to end.
const PATIENCE: Duration = Duration::from_secs(30);

/// Locked for writing while no new region on an old array may begin.
#[derive(Default)]
pub(super) struct Gate(RwLock<()>);

impl ThreadState {
    /// For the calling thread, or for any while the world is stopped.
    pub(crate) fn visit_critical_arrays(&self, visit: &mut dyn FnMut(Ref)) {
        self.critical_arrays.borrow().iter().copied().for_each(visit);
    }

    fn holds_an_old_array(&self) -> bool {
        self.critical_arrays.borrow().iter().any(|&array| vm().heap.is_old(array))
    }
}

impl Thread {
    /// Keeps an array of primitives alive and in its place.
    pub fn enter_critical_region(&mut self, array: Handle) {
        let gate = &vm().threads.critical_gate.0;
        while gate.is_locked_exclusive() && vm().heap.is_old(array.current()) && !self.holds_an_old_array() {
            self.suspended(|| drop(gate.read()));
        }
        self.critical_arrays.borrow_mut().push(array.current());
    }

    pub fn leave_critical_region(&self, array: Handle) {
        let arrays = &mut *self.critical_arrays.borrow_mut();
        if let Some(index) = arrays.iter().rposition(|&open| open == array.current()) {
            arrays.swap_remove(index);
        }
    }

    /// Runs `body` at a time when no region on an old array is open. `None` if they do not end.
    pub(crate) fn after_critical_regions<T>(&mut self, body: impl FnOnce(&mut Thread) -> T) -> Option<T> {
        let any_is_open =
            |thread: &mut Thread| thread.stop_the_world(|world| world.threads().any(ThreadState::holds_an_old_array));
        if self.holds_an_old_array() {
            return None;
        }
        let _closed = self.suspended(|| vm().threads.critical_gate.0.try_write_for(PATIENCE))?;
        let deadline = Instant::now() + PATIENCE;
        while any_is_open(self) {
            if Instant::now() > deadline {
                return None;
            }
            self.suspended(|| std::thread::sleep(Duration::from_millis(5)));
        }
        Some(body(self))
    }
}
