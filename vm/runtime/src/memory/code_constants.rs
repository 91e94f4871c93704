//! The objects that one piece of optimized code refers to.
//!
//! They must not keep a class loaded that the code only happens to have inlined. So the collector keeps them only while
//! every class that the code relies on lives for other reasons. When one dies, the code is freed.

use std::sync::atomic::{AtomicBool, Ordering};

use ijen_abi::Ref;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::{ClassRef, ConstantSlot, Handle, JResult, Thread, vm};

/// From the array of each code that can still be entered to the mirrors of the classes that it relies on.
#[derive(Default)]
pub(crate) struct Held(Mutex<FxHashMap<Ref, Vec<Ref>>>);

impl Held {
    pub(super) fn visit(&self, visit: &mut dyn FnMut(&[Ref], Ref)) {
        self.0.lock().iter().for_each(|(&array, mirrors)| visit(mirrors, array));
    }
}

/// A pinned array. It is held while the code can be entered, and after that only by the code's frames.
pub struct CodeConstants {
    array: Ref,
    length: usize,
    is_held: AtomicBool,
}

impl CodeConstants {
    pub fn new(thread: &mut Thread, length: usize) -> JResult<CodeConstants> {
        let array = thread.new_pinned_array(length)?.current();
        vm().memory.code_constants.0.lock().insert(array, Vec::new());
        Ok(CodeConstants { array, length, is_held: true.into() })
    }

    pub fn array(&self) -> Ref {
        self.array
    }

    pub fn put(&self, index: usize, object: Handle) -> ConstantSlot {
        assert!(index < self.length && self.is_held.load(Ordering::Relaxed));
        let slot = ConstantSlot::in_array(self.array, index);
        slot.set(Some(object));
        slot
    }

    /// The caller sees to it that the constants are released when one of the classes is unloaded.
    pub fn depend_on(&self, classes: &[ClassRef]) {
        let mirrors = classes.iter().map(|class| class.header.mirror).collect();
        vm().memory.code_constants.0.lock().insert(self.array, mirrors);
    }

    pub fn release(&self) {
        if self.is_held.swap(false, Ordering::AcqRel) {
            vm().memory.code_constants.0.lock().remove(&self.array);
        }
    }
}

impl Drop for CodeConstants {
    fn drop(&mut self) {
        self.release();
    }
}
