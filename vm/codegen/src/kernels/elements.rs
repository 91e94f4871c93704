//! Hashes, checksums and conversions of arrays, in shapes that the Rust compiler turns into vector code.

use std::arch::x86_64::{_mm_crc32_u8, _mm_crc32_u64};

/// In elements.
const CHUNK: usize = 32;

/// A run of elements adds the sum of their products with the powers of 31, which need not wait for each other.
#[inline(always)]
pub(super) fn hash<T: Copy + Into<i32>>(elements: &[T], hash: i32) -> i32 {
    const RUN: usize = 512;
    /// Descending to one.
    static POWERS: [i32; RUN + 1] = {
        let (mut powers, mut index) = ([1_i32; RUN + 1], RUN);
        while index > 0 {
            powers[index - 1] = powers[index].wrapping_mul(31);
            index -= 1;
        }
        powers
    };
    let mut sum = hash;
    for run in elements.chunks(RUN) {
        sum = sum.wrapping_mul(POWERS[RUN - run.len()]);
        for (&element, power) in run.iter().zip(&POWERS[RUN + 1 - run.len()..]) {
            sum = sum.wrapping_add(power.wrapping_mul(element.into()));
        }
    }
    sum
}

#[inline(always)]
pub(super) fn inflate(bytes: &[u8], chars: &mut [u16]) {
    chars.iter_mut().zip(bytes).for_each(|(char, &byte)| *char = byte.into());
}

#[inline(always)]
pub(super) fn compress(chars: &[u16], bytes: &mut [u8], mask: u16) -> usize {
    let fits = |chunk: &&[u16; CHUNK]| chunk.iter().fold(0, |bits, char| bits | char) <= mask;
    let whole = CHUNK * chars.as_chunks().0.iter().take_while(fits).count();
    let count = whole + chars[whole..].iter().take_while(|&&char| char <= mask).count();
    bytes.iter_mut().zip(&chars[..count]).for_each(|(byte, &char)| *byte = char as u8);
    count
}

pub(super) fn crc32(bytes: &[u8], checksum: u32) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(checksum);
    hasher.update(bytes);
    hasher.finalize()
}

pub(super) extern "C" fn crc32_byte(checksum: u32, byte: u32) -> u32 {
    static REMAINDERS: [u32; 256] = remainders(0xedb8_8320);
    !(!checksum >> 8 ^ REMAINDERS[usize::from((!checksum ^ byte) as u8)])
}

#[target_feature(enable = "sse4.2")]
pub(super) fn crc32c(bytes: &[u8], checksum: u32) -> u32 {
    let (words, rest) = bytes.as_chunks();
    let checksum = words.iter().fold(checksum.into(), |sum, &word| _mm_crc32_u64(sum, u64::from_le_bytes(word)));
    rest.iter().fold(checksum as u32, |sum, &byte| _mm_crc32_u8(sum, byte))
}

pub(super) fn crc32c_by_table(bytes: &[u8], checksum: u32) -> u32 {
    static REMAINDERS: [u32; 256] = remainders(0x82f6_3b78);
    bytes.iter().fold(checksum, |sum, &byte| sum >> 8 ^ REMAINDERS[usize::from(sum as u8 ^ byte)])
}

/// Of each byte, by a reflected polynomial.
const fn remainders(polynomial: u32) -> [u32; 256] {
    let (mut table, mut step) = ([0; 256], 0);
    while step < 8 * table.len() {
        let sum = if step % 8 == 0 { step as u32 / 8 } else { table[step / 8] };
        table[step / 8] = sum >> 1 ^ if sum & 1 == 0 { 0 } else { polynomial };
        step += 1;
    }
    table
}
