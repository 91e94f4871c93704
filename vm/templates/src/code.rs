//! The memory that generated code is installed in.

use std::ops::Range;

use ijen_abi::{Pool, region};

const ALIGNMENT: usize = 16;

/// Stubs and the interpreter.
pub static STUB_SPACE: Space = Space::new(region::STUB_CODE);
/// Method code of levels 1 to 3.
pub static METHOD_SPACE: Space = Space::new(region::TEMPLATE_CODE);

/// A range of the region. Memory is zeroed the first time that it is handed out.
pub struct Space(Pool);

impl Space {
    const fn new(range: Range<usize>) -> Space {
        Space(Pool::new(range))
    }

    /// `None` when the space is full.
    #[allow(clippy::mut_from_ref)]
    pub fn allocate(&self, size: usize) -> Option<&'static mut [u8]> {
        let start = self.0.take(size.next_multiple_of(ALIGNMENT))?;
        // SAFETY: the heap has mapped the range for good, and nothing else has these bytes until they are freed.
        Some(unsafe { std::slice::from_raw_parts_mut(region::address(start as u32) as *mut u8, size) })
    }
}

/// Frees the method code at these region offsets.
///
/// # Safety
/// The code will not run again, and is freed once.
pub unsafe fn free_method_code(code: Range<usize>) {
    METHOD_SPACE.0.give_back(code.start..code.end.next_multiple_of(ALIGNMENT));
}
