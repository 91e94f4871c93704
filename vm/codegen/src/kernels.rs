//! The leaf routines of [`Kernel`], which compiled code calls as C functions.

use ijen_abi::region::{self, CARD_SHIFT, CARDS, DIRTY_CARD};
use ijen_optimizer::ir::Kernel;

pub(crate) fn address(kernel: Kernel) -> usize {
    let routine = match kernel {
        Kernel::Remainder => remainder as *const (),
        Kernel::Copy => copy as *const (),
        Kernel::CopyReferences => copy_references as *const (),
        Kernel::Mismatch => mismatch as *const (),
    };
    routine as usize
}

extern "C" fn remainder(x: f64, y: f64) -> f64 {
    x % y
}

/// # Safety
/// Both pointers lead to `bytes` bytes of array elements.
unsafe extern "C" fn copy(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: promised by the caller.
    unsafe { std::ptr::copy(from, to, bytes) }
}

/// # Safety
/// As for [`copy`], and the target is in the region.
unsafe extern "C" fn copy_references(from: *const u8, to: *mut u8, bytes: usize) {
    if bytes == 0 {
        return;
    }
    let start = to as usize - region::base();
    let (first, last) = (start >> CARD_SHIFT, (start + bytes - 1) >> CARD_SHIFT);
    // SAFETY: promised by the caller, and every offset in the region has a card.
    unsafe {
        std::ptr::copy(from, to, bytes);
        std::ptr::write_bytes((region::base() + CARDS.start + first) as *mut u8, DIRTY_CARD, last - first + 1);
    }
}

/// # Safety
/// Both pointers lead to `bytes` readable bytes.
unsafe extern "C" fn mismatch(left: *const u8, right: *const u8, bytes: usize) -> i64 {
    // SAFETY: promised by the caller.
    let [left, right] = [left, right].map(|start| unsafe { std::slice::from_raw_parts(start, bytes) });
    let ((left_words, left_rest), (right_words, right_rest)) = (left.as_chunks::<8>(), right.as_chunks::<8>());
    for (index, (left, right)) in left_words.iter().zip(right_words).enumerate() {
        let difference = u64::from_le_bytes(*left) ^ u64::from_le_bytes(*right);
        if difference != 0 {
            return 8 * index as i64 + i64::from(difference.trailing_zeros() / 8);
        }
    }
    let differing = left_rest.iter().zip(right_rest).position(|(left, right)| left != right);
    differing.map_or(-1, |index| (8 * left_words.len() + index) as i64)
}
