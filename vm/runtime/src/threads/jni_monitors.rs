//! The monitors that C code takes. They belong to no frame, so they stay off the lock stack, whose entries frames count.
//! While C code holds an object, every entry for it there is recursive.

use ijen_abi::Ref;

use crate::{Global, Handle, JResult, Thread, ThreadState};

impl ThreadState {
    /// One per acquisition, good until the next collection. For the calling thread, or any while the world is stopped.
    pub fn jni_locks(&self) -> Vec<Ref> {
        self.jni_locks.borrow().iter().map(|lock| lock.handle().current()).collect()
    }

    pub(crate) fn has_jni_locks(&self) -> bool {
        !self.jni_locks.borrow().is_empty()
    }

    pub(super) fn find_jni_lock(&self, object: Handle) -> Option<usize> {
        self.jni_locks.borrow().iter().rposition(|lock| lock.handle().is(object))
    }

    fn update_recursion(&self, object: Handle) {
        self.edit_locks(0, |entries| {
            if let Some(lowest) = entries.iter_mut().find(|entry| entry.object == object.current()) {
                lowest.recursive = self.find_jni_lock(object).is_some().into();
            }
        });
    }
}

impl Thread {
    /// `MonitorEnter`
    pub fn jni_monitor_enter(&mut self, object: Handle) {
        self.monitor_enter(object);
        // The entry moves from the top of the lock stack to the list.
        self.reserve_locks(self.lock_count() - 1);
        self.jni_locks.borrow_mut().push(Global::new(object));
        self.update_recursion(object);
    }

    /// `MonitorExit`, which cannot undo what Java code has entered.
    pub fn jni_monitor_exit(&mut self, object: Handle) -> JResult<()> {
        let index = self.find_jni_lock(object).ok_or_else(|| self.throw_not_owner())?;
        self.jni_locks.borrow_mut().remove(index);
        self.update_recursion(object);
        if !self.holds_lock(object) {
            self.release(object);
        }
        Ok(())
    }

    /// For a thread that ends.
    pub(crate) fn release_jni_locks(&self) {
        let pop = || self.jni_locks.borrow_mut().pop();
        while let Some(lock) = pop() {
            if !self.holds_lock(lock.handle()) {
                self.release(lock.handle());
            }
        }
    }
}
