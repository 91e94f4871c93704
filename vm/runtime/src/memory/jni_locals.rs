//! JNI's local references: handles that C code frees itself, singly or by frames of its own.
//!
//! A native method that returns frees its handles without coming here, so each record is checked before it is used.

use std::cell::Cell;

use ijen_abi::Ref;

use crate::loading::known::OBJECT;
use crate::{Handle, Thread};

#[derive(Default)]
pub(crate) struct JniLocals {
    frames: Vec<LocalFrame>,
    holes: Vec<Hole>,
}

struct LocalFrame {
    /// How many calls from Rust to Java were in progress.
    calls: usize,
    /// The frame takes the handle at this mark, so it is gone once there are no more than that.
    mark: usize,
}

/// A deleted reference, whose slot the next one in the same frame takes.
struct Hole {
    slot: &'static Cell<Ref>,
    /// While there are this many handles, the slot is among them.
    mark: usize,
    /// The numbers of calls and of local frames.
    depth: (usize, usize),
}

impl Thread {
    fn calls(&self) -> usize {
        self.outer_exit_frames.borrow().len()
    }

    /// # Safety
    /// `reference` is valid now.
    #[inline]
    pub unsafe fn new_jni_local(&self, reference: Ref) -> &'static Cell<Ref> {
        let JniLocals { frames, holes } = &mut *self.jni_locals.borrow_mut();
        while holes.pop_if(|hole| hole.mark > self.handle_mark() || !hole.slot.get().is_null()).is_some() {}
        match holes.pop_if(|hole| hole.depth == (self.calls(), frames.len())) {
            Some(Hole { slot, .. }) => {
                slot.set(reference);
                slot
            }
            None => self.handles.push(reference),
        }
    }

    /// # Safety
    /// `local` came from this thread's [`Thread::new_jni_local`], has not been freed, and is not used again.
    pub unsafe fn delete_jni_local(&self, local: Handle) {
        // SAFETY: the slots of handles are never deallocated.
        let slot = unsafe { &*local.slot() };
        slot.set(Ref::NULL);
        let JniLocals { frames, holes } = &mut *self.jni_locals.borrow_mut();
        holes.push(Hole { slot, mark: self.handle_mark(), depth: (self.calls(), frames.len()) });
    }

    pub fn push_jni_frame(&self) {
        self.drop_abandoned_frames();
        self.jni_locals.borrow_mut().frames.push(LocalFrame { calls: self.calls(), mark: self.handle_mark() });
        self.local(OBJECT.get().mirror());
    }

    /// Returns the mark from which the frame's handles are to be released.
    pub fn pop_jni_frame(&self) -> usize {
        self.drop_abandoned_frames();
        let frame = self.jni_locals.borrow_mut().frames.pop_if(|frame| frame.calls == self.calls());
        frame.map_or(self.handle_mark(), |frame| frame.mark)
    }

    fn drop_abandoned_frames(&self) {
        let frames = &mut self.jni_locals.borrow_mut().frames;
        while frames.pop_if(|frame| frame.calls > self.calls() || frame.mark >= self.handle_mark()).is_some() {}
    }
}
