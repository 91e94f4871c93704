//! Hashes, checksums and conversions of arrays, in shapes that the Rust compiler turns into vector code.

use std::arch::x86_64::{_mm_crc32_u8, _mm_crc32_u64};

/// In elements.
const CHUNK: usize = 32;

/// Each lane hashes every 32nd element, and the powers of 31 put them together.
#[inline(always)]
pub(super) fn hash<T: Copy + Into<i32>>(elements: &[T], mut hash: i32) -> i32 {
    const POWERS: [i32; CHUNK] = {
        let (mut powers, mut index) = ([1_i32; CHUNK], CHUNK - 1);
        while index > 0 {
            powers[index - 1] = powers[index].wrapping_mul(31);
            index -= 1;
        }
        powers
    };
    let (chunks, rest) = elements.as_chunks::<CHUNK>();
    if !chunks.is_empty() {
        let mut lanes = [0; CHUNK];
        for chunk in chunks {
            let step = POWERS[0].wrapping_mul(31);
            hash = hash.wrapping_mul(step);
            for (lane, &element) in lanes.iter_mut().zip(chunk) {
                *lane = step.wrapping_mul(*lane).wrapping_add(element.into());
            }
        }
        hash = lanes.iter().zip(POWERS).fold(hash, |sum, (lane, power)| sum.wrapping_add(lane.wrapping_mul(power)));
    }
    rest.iter().fold(hash, |hash, &element| hash.wrapping_mul(31).wrapping_add(element.into()))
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

#[target_feature(enable = "sse4.2")]
pub(super) fn crc32c(bytes: &[u8], checksum: u32) -> u32 {
    let (words, rest) = bytes.as_chunks();
    let checksum = words.iter().fold(checksum.into(), |sum, &word| _mm_crc32_u64(sum, u64::from_le_bytes(word)));
    rest.iter().fold(checksum as u32, |sum, &byte| _mm_crc32_u8(sum, byte))
}

pub(super) fn crc32c_by_bits(bytes: &[u8], checksum: u32) -> u32 {
    const POLYNOMIAL: u32 = 0x82f6_3b78;
    let divide = |sum: u32, _| sum >> 1 ^ if sum & 1 == 0 { 0 } else { POLYNOMIAL };
    bytes.iter().fold(checksum, |sum, &byte| (0..8).fold(sum ^ u32::from(byte), divide))
}
