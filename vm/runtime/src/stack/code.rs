//! From a return address in optimized code to what is known about that call.

use std::any::Any;
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use ijen_abi::Ref;
use ijen_abi::region::{self, OPTIMIZED_CODE};
use smallvec::SmallVec;

use crate::{Activation, Frame};

/// Where an optimized frame goes on when its call throws.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Landing {
    /// The frame has no handler and holds no lock.
    None,
    Pad(usize),
    /// The interpreter finds the handler.
    Deoptimize,
}

/// One compilation at level 4. Each `pc` is the return address of one of its calls.
pub trait OptimizedCode: Any + Send + Sync {
    /// The method that was compiled.
    fn root(&self) -> crate::MethodRef;

    /// Visits, once each, the offset from the frame pointer of every 8-byte slot that holds a live reference. Such a
    /// slot holds the object's offset in the region.
    fn references(&self, pc: usize, visit: &mut dyn FnMut(i32));

    /// Innermost first.
    fn activations(&self, pc: usize) -> SmallVec<[Activation; 4]>;

    /// A local of the activation at `depth`; null unless it is alive and holds an object that has escaped.
    fn reference_local(&self, frame: Frame, depth: usize, local: u32) -> Ref;

    fn landing(&self, pc: usize) -> Landing;

    /// Whether no frame may go on in this code.
    fn is_invalid(&self) -> bool;

    /// The pinned objects that a frame keeps alive: the array of constants, and the mirrors of the classes relied on.
    fn pinned(&self) -> &[Ref];
}

/// No two pieces of code share a granule of this size, return addresses included.
const GRANULE: usize = region::OPTIMIZED_CODE_ALIGNMENT;

/// By granule, so that walking a stack takes no lock. Only the pages in use take memory.
static OWNERS: [AtomicPtr<Box<dyn OptimizedCode>>; (OPTIMIZED_CODE.end - OPTIMIZED_CODE.start) / GRANULE] =
    [const { AtomicPtr::new(null_mut()) }; _];

fn granule(pc: usize) -> usize {
    (pc - region::base() - OPTIMIZED_CODE.start) / GRANULE
}

fn set_owner(addresses: &Range<usize>, owner: *mut Box<dyn OptimizedCode>) {
    OWNERS[granule(addresses.start)..=granule(addresses.end)]
        .iter()
        .for_each(|entry| entry.store(owner, Ordering::Release));
}

#[derive(Default)]
pub struct CodeTable {
    /// The stub that deoptimizes the frame that returns to it.
    pub lazy_deoptimization: OnceLock<usize>,
    /// The stub that deoptimizes its caller.
    pub eager_deoptimization: OnceLock<usize>,
}

impl CodeTable {
    pub fn register(&self, addresses: &Range<usize>, code: Box<dyn OptimizedCode>) {
        set_owner(addresses, Box::into_raw(Box::new(code)));
    }

    /// # Safety
    /// The code is registered, and no frame runs it any more.
    pub unsafe fn unregister(&self, addresses: &Range<usize>) {
        let owner = OWNERS[granule(addresses.start)].load(Ordering::Acquire);
        set_owner(addresses, null_mut());
        // SAFETY: `register` leaked the box, and only a frame leads to it.
        drop(unsafe { Box::from_raw(owner) });
    }

    /// The code of a frame, for as long as that frame exists.
    #[inline]
    pub fn find(&self, pc: usize) -> &dyn OptimizedCode {
        // SAFETY: code stays registered while a frame runs it.
        let owner = unsafe { OWNERS[granule(pc)].load(Ordering::Acquire).as_ref() };
        &**owner.unwrap_or_else(|| panic!("no optimized code at {pc:#x}"))
    }
}
