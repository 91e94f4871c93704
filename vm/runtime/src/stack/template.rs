//! The frames of levels 0 to 3.

use std::cell::Cell;
use std::sync::atomic::Ordering;

use ijen_abi::Ref;
use ijen_abi::frame::{self, ENTERING, REPLACED, THROWING, TemplateHeader};

use crate::MethodRef;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(transparent)]
pub struct TemplateFrame(usize);

impl TemplateFrame {
    /// # Safety
    /// `fp` is the frame pointer of a template frame that waits for as long as the result is used.
    #[inline]
    pub unsafe fn at(fp: usize) -> TemplateFrame {
        TemplateFrame(fp)
    }

    pub fn fp(self) -> usize {
        self.0
    }

    #[inline]
    fn header(&self) -> &TemplateHeader {
        // SAFETY: promised to `at`.
        unsafe { &*(self.0.wrapping_add_signed(frame::HEADER_OFFSET as isize) as *const TemplateHeader) }
    }

    #[inline]
    pub fn method(self) -> MethodRef {
        // SAFETY: the prologue stored the id of the method.
        unsafe { MethodRef::from_id(self.header().method) }.expect("a frame has a method")
    }

    /// `None` in the prologue, and in a method without bytecode.
    #[inline]
    pub fn bci(self) -> Option<u32> {
        let position = self.header().position;
        let interpreter_code = self.method().header.interpreter_code.load(Ordering::Relaxed);
        (position != ENTERING && position != REPLACED).then(|| frame::bytecode_index(position, interpreter_code))
    }

    #[inline]
    pub fn is_replaced(self) -> bool {
        self.header().position == REPLACED
    }

    /// Whether the current instruction has given up its operand stack in order to throw.
    pub(super) fn is_throwing(self) -> bool {
        self.header().position & THROWING != 0
    }

    /// The height of the lock stack on entry, if the method [`crate::Method::uses_locks`].
    pub fn lock_base(self) -> usize {
        self.header().lock_base as usize / size_of::<ijen_abi::LockEntry>()
    }

    /// Local `index`, or operand `index - max_locals`.
    #[inline]
    pub fn slot(&self, index: u32) -> &Cell<u64> {
        // SAFETY: promised to `at`.
        unsafe { &*(self.0.wrapping_add_signed(frame::slot_offset(index) as isize) as *const Cell<u64>) }
    }

    #[inline]
    pub(crate) fn reference_slot(&self, index: u32) -> &Cell<Ref> {
        // SAFETY: a reference is the low half of its slot.
        unsafe { &*std::ptr::from_ref(self.slot(index)).cast() }
    }
}
