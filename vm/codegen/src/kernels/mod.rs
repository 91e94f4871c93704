//! The leaf routines of [`Kernel`], which compiled code calls as C functions.

mod base64;
mod elements;
mod lanes;
mod search;

use std::slice::{from_raw_parts, from_raw_parts_mut};

use ijen_abi::region::{self, CARD_SHIFT, CARDS, DIRTY_CARD};
use ijen_classfile::BasicType;
use ijen_optimizer::ir::Kernel;
use smallvec::SmallVec;

/// Compiles a body for AVX2 and for SSE2, with `L` as their vector, and gives one of the two.
macro_rules! either {
    ($avx2:expr, |$($arg:ident: $ty:ty),*| -> $result:ty $body:block) => {{
        #[inline(always)]
        #[allow(clippy::extra_unused_type_parameters, reason = "some bodies leave the vectors to the compiler")]
        unsafe fn body<L: search::Lanes>($($arg: $ty),*) -> $result {
            // SAFETY: compiled code has checked that the arrays have the elements.
            unsafe { $body }
        }
        #[target_feature(enable = "avx2")]
        unsafe extern "C" fn wide($($arg: $ty),*) -> $result {
            // SAFETY: as above.
            unsafe { body::<std::arch::x86_64::__m256i>($($arg),*) }
        }
        unsafe extern "C" fn narrow($($arg: $ty),*) -> $result {
            // SAFETY: as above.
            unsafe { body::<std::arch::x86_64::__m128i>($($arg),*) }
        }
        if $avx2 { wide as *const () } else { narrow as *const () }
    }};
}

/// The routine for a processor with AVX2, or for any x86-64.
pub fn address(kernel: Kernel, avx2: bool) -> usize {
    macro_rules! hash {
        ($element:ty) => {
            either!(avx2, |start: *const $element, count: usize, hash: i32| -> i32 {
                elements::hash(from_raw_parts(start, count), hash)
            })
        };
    }
    let routine = match kernel {
        Kernel::Sort(BasicType::Int) => sort::<i32> as *const (),
        Kernel::Sort(_) => sort::<i64> as *const (),
        Kernel::Remainder => remainder as *const (),
        Kernel::Copy => copy as *const (),
        Kernel::CopyReferences => copy_references as *const (),
        Kernel::Multiply => multiply as *const (),
        Kernel::EncodeBase64 => encode_base64 as *const (),
        Kernel::DecodeBase64 => decode_base64 as *const (),
        Kernel::Lanes(program) => lanes::routine(program),
        Kernel::Crc32Byte => elements::crc32_byte as *const (),
        Kernel::Mismatch => either!(avx2, |left: *const u8, right: *const u8, count: usize| -> i64 {
            search::mismatch::<L>(left, right, count)
        }),
        Kernel::CountPositives => {
            either!(avx2, |start: *const u8, count: usize| -> i32 { search::count_positives::<L>(start, count) })
        }
        Kernel::FindByte => either!(avx2, |start: *const u8, count: usize, byte: i32| -> i32 {
            search::find_byte::<L>(start, count, byte as u8)
        }),
        Kernel::FindBytes => either!(avx2, |text: *const u8, count: usize, part: *const u8, length: usize| -> i32 {
            search::find_bytes::<L>(text, count, part, length)
        }),
        Kernel::Hash(BasicType::Boolean) => hash!(u8),
        Kernel::Hash(BasicType::Byte) => hash!(i8),
        Kernel::Hash(BasicType::Char) => hash!(u16),
        Kernel::Hash(BasicType::Short) => hash!(i16),
        Kernel::Hash(_) => hash!(i32),
        Kernel::Inflate => either!(avx2, |bytes: *const u8, chars: *mut u16, count: usize| -> () {
            elements::inflate(from_raw_parts(bytes, count), from_raw_parts_mut(chars, count))
        }),
        Kernel::Compress => either!(avx2, |chars: *const u16, bytes: *mut u8, count: usize, mask: i32| -> i32 {
            elements::compress(from_raw_parts(chars, count), from_raw_parts_mut(bytes, count), mask as u16) as i32
        }),
        Kernel::Crc32 => either!(avx2, |start: *const u8, count: usize, checksum: u32| -> u32 {
            elements::crc32(from_raw_parts(start, count), checksum)
        }),
        // AVX2 implies SSE4.2.
        Kernel::Crc32c => either!(avx2, |start: *const u8, count: usize, checksum: u32| -> u32 {
            let routine = if size_of::<L>() == 32 { elements::crc32c } else { elements::crc32c_by_table };
            routine(from_raw_parts(start, count), checksum)
        }),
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
/// The pointers lead into different arrays, to `groups` groups each.
unsafe extern "C" fn encode_base64(bytes: *const u8, text: *mut u8, groups: usize, is_url: i32) {
    // SAFETY: promised by the caller.
    let (bytes, text) = unsafe { (from_raw_parts(bytes, 3 * groups), from_raw_parts_mut(text, 4 * groups)) };
    base64::encode(bytes, text, is_url != 0);
}

/// # Safety
/// As for [`encode_base64`].
unsafe extern "C" fn decode_base64(text: *const u8, bytes: *mut u8, groups: usize, is_url: i32) -> i32 {
    // SAFETY: promised by the caller.
    let (text, bytes) = unsafe { (from_raw_parts(text, 4 * groups), from_raw_parts_mut(bytes, 3 * groups)) };
    base64::decode(text, bytes, is_url != 0) as i32
}

/// Works on a copy, since the sort may panic if another thread changes an element. The stable one merges runs, as the
/// library's does.
///
/// # Safety
/// The pointer leads to `count` array elements.
unsafe extern "C" fn sort<T: Copy + Ord>(start: *mut T, count: usize) {
    // SAFETY: promised by the caller.
    let elements = unsafe { from_raw_parts_mut(start, count) };
    let mut sorted = SmallVec::<[T; 256]>::from_slice(elements);
    sorted.sort();
    elements.copy_from_slice(&sorted);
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
        let words = unsafe { from_raw_parts(start, length) };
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
    let out = unsafe { from_raw_parts_mut(out, length) };
    let words = product.iter().flat_map(|&limb| [limb as u32, (limb >> 32) as u32]);
    out.iter_mut().rev().zip(words).for_each(|(slot, word)| *slot = word);
}
