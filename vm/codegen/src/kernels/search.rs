//! Searches through bytes, a vector at a time, written once for both widths.

use std::arch::x86_64::*;

const PAGE_SIZE: usize = 4096;

/// A vector of bytes. Each method needs a processor that has such vectors, and gives a bit for each lane.
pub(super) trait Lanes: Copy {
    /// # Safety
    /// A vector's bytes are readable there.
    unsafe fn load(start: *const u8) -> Self;
    /// # Safety
    /// The processor has such vectors.
    unsafe fn splat(byte: u8) -> Self;
    fn equal(self, other: Self) -> u32;
    fn negative(self) -> u32;
}

macro_rules! lanes {
    ($vector:ty: $load:ident, $splat:ident, $equal:ident, $signs:ident) => {
        impl Lanes for $vector {
            #[inline(always)]
            unsafe fn load(start: *const u8) -> Self {
                // SAFETY: promised by the caller.
                unsafe { $load(start.cast()) }
            }

            #[inline(always)]
            unsafe fn splat(byte: u8) -> Self {
                // SAFETY: promised by the caller.
                unsafe { $splat(byte as i8) }
            }

            #[inline(always)]
            fn equal(self, other: Self) -> u32 {
                // SAFETY: whoever made the vectors has promised the processor.
                unsafe { $equal(self, other) }.negative()
            }

            #[inline(always)]
            fn negative(self) -> u32 {
                // SAFETY: as above.
                unsafe { $signs(self) as u32 }
            }
        }
    };
}
lanes!(__m128i: _mm_loadu_si128, _mm_set1_epi8, _mm_cmpeq_epi8, _mm_movemask_epi8);
lanes!(__m256i: _mm256_loadu_si256, _mm256_set1_epi8, _mm256_cmpeq_epi8, _mm256_movemask_epi8);

/// Fewer bytes than a vector has, and whatever follows them. Most strings are this short.
///
/// # Safety
/// `start` leads to `count` readable bytes, which are at least one.
#[inline(always)]
unsafe fn load_part<L: Lanes>(start: *const u8, count: usize) -> L {
    // SAFETY: a page is readable as a whole, and the buffer has room for any vector.
    unsafe {
        if start as usize % PAGE_SIZE <= PAGE_SIZE - size_of::<L>() {
            return L::load(start);
        }
        let mut buffer = [0; 32];
        start.copy_to_nonoverlapping(buffer.as_mut_ptr(), count);
        L::load(buffer.as_ptr())
    }
}

/// The first index at which `flags` sets the bit for the bytes of both sides.
///
/// # Safety
/// Both pointers lead to `count` readable bytes.
#[inline(always)]
unsafe fn first_flagged<L: Lanes>(
    left: *const u8,
    right: *const u8,
    count: usize,
    flags: impl Fn(L, L) -> u32,
) -> Option<usize> {
    let (width, mut at) = (size_of::<L>(), 0);
    let Some(last) = count.checked_sub(width) else {
        // SAFETY: promised by the caller.
        let bits = if count == 0 { 0 } else { unsafe { flags(load_part(left, count), load_part(right, count)) } };
        return Some(bits.trailing_zeros() as usize).filter(|&index| index < count);
    };
    loop {
        // SAFETY: the last vector overlaps the one before it, and so ends with the bytes.
        let bits = unsafe { flags(L::load(left.add(at)), L::load(right.add(at))) } & u32::MAX >> (32 - width);
        if bits != 0 || at == last {
            return (bits != 0).then(|| at + bits.trailing_zeros() as usize);
        }
        at = last.min(at + width);
    }
}

/// # Safety
/// Both pointers lead to `count` readable bytes.
#[inline(always)]
pub(super) unsafe fn mismatch<L: Lanes>(left: *const u8, right: *const u8, count: usize) -> i64 {
    // SAFETY: promised by the caller.
    unsafe {
        first_flagged(
            left,
            right,
            count,
            #[inline(always)]
            |x: L, y| !x.equal(y),
        )
    }
    .map_or(-1, |index| index as i64)
}

/// # Safety
/// `start` leads to `count` readable bytes.
#[inline(always)]
pub(super) unsafe fn count_positives<L: Lanes>(start: *const u8, count: usize) -> i32 {
    // SAFETY: promised by the caller.
    unsafe {
        first_flagged(
            start,
            start,
            count,
            #[inline(always)]
            |x: L, _| x.negative(),
        )
    }
    .unwrap_or(count) as i32
}

/// # Safety
/// As for [`count_positives`].
#[inline(always)]
pub(super) unsafe fn find_byte<L: Lanes>(start: *const u8, count: usize, byte: u8) -> i32 {
    // SAFETY: promised by the caller.
    let found = unsafe {
        first_flagged(
            start,
            start,
            count,
            #[inline(always)]
            |x: L, _| x.equal(L::splat(byte)),
        )
    };
    found.map_or(-1, |index| index as i32)
}

/// Compares only where the first and the last byte fit.
///
/// # Safety
/// Each pointer leads to as many readable bytes as follows it, and `length` is not zero.
#[inline(always)]
pub(super) unsafe fn find_bytes<L: Lanes>(text: *const u8, count: usize, part: *const u8, length: usize) -> i32 {
    let (starts, mut at) = ((count + 1).saturating_sub(length), 0);
    // SAFETY: `length` bytes follow each of the starts.
    unsafe {
        let (first, last) = (L::splat(*part), L::splat(*part.add(length - 1)));
        while let Some(skipped) = first_flagged(
            text.add(at),
            text.wrapping_add(at + length - 1),
            starts - at,
            #[inline(always)]
            |x: L, y: L| x.equal(first) & y.equal(last),
        ) {
            at += skipped;
            if mismatch::<L>(text.add(at), part, length) < 0 {
                return at as i32;
            }
            at += 1;
        }
    }
    -1
}
