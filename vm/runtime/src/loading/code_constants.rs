//! The objects that one piece of optimized code refers to.

use ijen_abi::Ref;
use parking_lot::Mutex;

use crate::{Cohort, ConstantSlot, Handle, JResult, Thread, Weak};

/// A pinned array. A cohort holds it while the code can be entered, and after that only the code's frames do.
pub struct CodeConstants {
    array: Ref,
    alive: Weak,
    holder: Mutex<Option<(&'static Cohort, ConstantSlot)>>,
}

impl CodeConstants {
    pub fn new(thread: &mut Thread, cohort: &'static Cohort, length: usize) -> JResult<CodeConstants> {
        let array = thread.new_pinned_array(length)?;
        let holder = Mutex::new(Some((cohort, thread.new_constant_slot(cohort, Some(array))?)));
        Ok(CodeConstants { array: array.current(), alive: Weak::new(array), holder })
    }

    pub fn array(&self) -> Ref {
        self.array
    }

    /// Not after [`CodeConstants::release`].
    pub fn put(&self, index: usize, object: Handle) -> ConstantSlot {
        self.alive.handle().expect("the cohort holds the array").set_element(index, Some(object));
        ConstantSlot::in_array(self.array, index)
    }

    pub fn release(&self) {
        // A dead array means that the cohort has been unloaded, and its slots with it.
        if let Some((cohort, slot)) = self.holder.lock().take().filter(|_| !self.alive.is_cleared()) {
            cohort.free_slot(slot);
        }
    }
}

impl Drop for CodeConstants {
    fn drop(&mut self) {
        self.release();
    }
}
