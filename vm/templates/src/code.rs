//! The memory that generated code is installed in.

use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::Ordering;

use ijen_abi::{Pool, region};
use ijen_runtime::MethodRef;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::method::CODE;

const ALIGNMENT: usize = 16;

/// Stubs and the interpreter.
pub static STUB_SPACE: Space = Space::new(region::STUB_CODE);
/// Method code of levels 1 to 3.
pub static METHOD_SPACE: Space = Space::new(region::TEMPLATE_CODE);

/// A range of the region. Memory is zeroed the first time that it is handed out.
pub struct Space(Pool);

impl Space {
    const fn new(range: Range<usize>) -> Space {
        Space(Pool::new(range, ijen_heap::open_offsets))
    }

    /// `None` when the space is full.
    #[allow(clippy::mut_from_ref)]
    pub fn allocate(&self, size: usize) -> Option<&'static mut [u8]> {
        let start = self.0.take(size.next_multiple_of(ALIGNMENT))?;
        // SAFETY: the heap has mapped the range for good, and nothing else has these bytes until they are freed.
        Some(unsafe { std::slice::from_raw_parts_mut(region::address(start as u32) as *mut u8, size) })
    }
}

/// The region offsets of all the code that each method has had: its levels, and its sites that were linked later.
static PIECES: LazyLock<Mutex<FxHashMap<MethodRef, Vec<Range<usize>>>>> = LazyLock::new(Mutex::default);

pub fn record_piece(method: MethodRef, piece: Range<usize>) {
    PIECES.lock().entry(method).or_default().push(piece.start..piece.end.next_multiple_of(ALIGNMENT));
}

/// The bytes of all code of levels 1 to 3.
pub fn method_code_bytes() -> usize {
    METHOD_SPACE.0.used_bytes()
}

/// The bytes of the stubs and the interpreter, its dispatch tables included.
pub fn stub_bytes() -> usize {
    STUB_SPACE.0.used_bytes()
}

/// Frees all the code of the chosen methods. Returns how many they were.
///
/// # Safety
/// The world is stopped, and neither a frame nor an entry cell leads to that code.
pub unsafe fn free_method_code(mut is_chosen: impl FnMut(MethodRef) -> bool) -> usize {
    let free = |(method, pieces): (MethodRef, Vec<Range<usize>>)| {
        method.header.template_data[CODE].store(0, Ordering::Release);
        pieces.into_iter().for_each(|piece| METHOD_SPACE.0.give_back(piece));
    };
    PIECES.lock().extract_if(|&method, _| is_chosen(method)).map(free).count()
}
