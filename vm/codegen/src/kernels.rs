//! The leaf routines of [`Kernel`], which compiled code calls as C functions.

use ijen_abi::region::{self, CARD_SHIFT, CARDS, DIRTY_CARD};
use ijen_optimizer::ir::Kernel;
use smallvec::SmallVec;

pub(crate) fn address(kernel: Kernel) -> usize {
    let routine = match kernel {
        Kernel::Remainder => remainder as *const (),
        Kernel::Copy => copy as *const (),
        Kernel::CopyReferences => copy_references as *const (),
        Kernel::Mismatch => mismatch as *const (),
        Kernel::CountPositives => count_positives as *const (),
        Kernel::FindByte => find_byte as *const (),
        Kernel::FindBytes => find_bytes as *const (),
        Kernel::Multiply => multiply as *const (),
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

/// # Safety
/// `start` leads to `count` readable bytes.
unsafe extern "C" fn count_positives(start: *const u8, count: usize) -> i32 {
    // SAFETY: promised by the caller.
    let bytes = unsafe { std::slice::from_raw_parts(start, count) };
    (if bytes.is_ascii() { count } else { bytes.iter().take_while(|byte| byte.is_ascii()).count() }) as i32
}

/// # Safety
/// As for [`count_positives`].
unsafe extern "C" fn find_byte(start: *const u8, count: usize, byte: i32) -> i32 {
    // SAFETY: promised by the caller.
    let bytes = unsafe { std::slice::from_raw_parts(start, count) };
    memchr::memchr(byte as u8, bytes).map_or(-1, |index| index as i32)
}

/// # Safety
/// Each pointer leads to as many readable bytes as follows it.
unsafe extern "C" fn find_bytes(text: *const u8, count: usize, part: *const u8, length: usize) -> i32 {
    // SAFETY: promised by the caller.
    let (text, part) = unsafe { (std::slice::from_raw_parts(text, count), std::slice::from_raw_parts(part, length)) };
    // Most texts are short, and a cleverer search takes longer to prepare.
    let mut starts = memchr::memchr_iter(part[0], text);
    starts.find(|&start| text[start..].starts_with(part)).map_or(-1, |index| index as i32)
}

/// # Safety
/// Each pointer leads to as many array elements as follows it, and the last length is the sum of the others.
unsafe extern "C" fn multiply(
    x: *const u32,
    x_length: usize,
    y: *const u32,
    y_length: usize,
    out: *mut u32,
    length: usize,
) {
    type Limbs = SmallVec<[u64; 96]>;
    let [x, y] = [(x, x_length), (y, y_length)].map(|(start, length)| -> Limbs {
        // SAFETY: promised by the caller.
        let words = unsafe { std::slice::from_raw_parts(start, length) };
        words.rchunks(2).map(|pair| pair.iter().fold(0, |limb, &word| limb << 32 | u64::from(word))).collect()
    });
    let mut product = Limbs::from_elem(0, x.len() + y.len());
    for (at, &factor) in x.iter().enumerate() {
        let mut carry = 0;
        for (limb, &other) in product[at..].iter_mut().zip(&y) {
            (*limb, carry) = factor.carrying_mul_add(other, *limb, carry);
        }
        product[at + y.len()] = carry;
    }
    // SAFETY: promised by the caller.
    let out = unsafe { std::slice::from_raw_parts_mut(out, length) };
    let words = product.iter().flat_map(|&limb| [limb as u32, (limb >> 32) as u32]);
    out.iter_mut().rev().zip(words).for_each(|(slot, word)| *slot = word);
}
