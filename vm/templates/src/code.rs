//! The memory that generated code is installed in.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use ijen_abi::region;

const ALIGNMENT: usize = 16;

/// Stubs and the interpreter.
pub static STUB_SPACE: Space = Space::new(region::STUB_CODE);
/// Method code of levels 1 to 3.
pub static METHOD_SPACE: Space = Space::new(region::TEMPLATE_CODE);

/// A range of the region that is handed out once, in order.
pub struct Space {
    next: AtomicUsize,
    end: usize,
}

impl Space {
    const fn new(range: Range<usize>) -> Space {
        Space { next: AtomicUsize::new(range.start), end: range.end }
    }

    /// Zeroed memory, or `None` when the space is full.
    #[allow(clippy::mut_from_ref)]
    pub fn allocate(&self, size: usize) -> Option<&'static mut [u8]> {
        let start = self.next.fetch_add(size.next_multiple_of(ALIGNMENT), Ordering::Relaxed);
        // SAFETY: the heap has mapped the range for good, and no other call returns these bytes.
        (start + size <= self.end)
            .then(|| unsafe { std::slice::from_raw_parts_mut(region::address(start as u32) as *mut u8, size) })
    }
}
