//! Whole groups of Base64, each of which is three bytes or four symbols.

use std::sync::LazyLock;

use base64::engine::Simd;
use base64::engine::general_purpose::NO_PAD;
use base64::{DecodeError, DecodeSliceError, Engine};

const GROUPS_AT_ONCE: usize = 256;

/// By whether the alphabet is that for URLs.
static ENGINES: LazyLock<[Simd; 2]> = LazyLock::new(|| [Simd::standard(NO_PAD), Simd::url_safe(NO_PAD)]);

pub(super) fn encode(bytes: &[u8], text: &mut [u8], is_url: bool) {
    ENGINES[usize::from(is_url)].encode_slice(bytes, text).expect("both have as many groups");
}

/// Goes through a buffer, since an attempt that fails may have written anywhere in its target.
pub(super) fn decode(text: &[u8], bytes: &mut [u8], is_url: bool) -> usize {
    let (mut buffer, mut done, mut groups) = ([0; 3 * GROUPS_AT_ONCE], 0, text.len() / 4);
    while done < groups {
        let count = (groups - done).min(GROUPS_AT_ONCE);
        match ENGINES[usize::from(is_url)].decode_slice(&text[4 * done..][..4 * count], &mut buffer) {
            Ok(length) => {
                bytes[3 * done..][..length].copy_from_slice(&buffer[..length]);
                done += count;
            }
            Err(DecodeSliceError::DecodeError(DecodeError::InvalidByte(at, _))) => groups = done + at / 4,
            Err(_) => groups = done + count - 1,
        }
    }
    3 * done
}
