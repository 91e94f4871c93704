//! Modified UTF-8, the encoding of every name and string in a class file (JVMS 4.4.7).

use std::borrow::Cow;

/// The UTF-16 code units of `bytes`. A malformed byte stands for itself.
pub fn utf16(bytes: &[u8]) -> impl Iterator<Item = u16> + Clone {
    let mut rest = bytes;
    std::iter::from_fn(move || {
        let low = |byte: u8| u16::from(byte & 0x3f);
        let (unit, length) = match *rest {
            [] => return None,
            [a @ 0xc0..=0xdf, b @ 0x80..=0xbf, ..] => (u16::from(a & 0x1f) << 6 | low(b), 2),
            [a @ 0xe0..=0xef, b @ 0x80..=0xbf, c @ 0x80..=0xbf, ..] => {
                (u16::from(a & 0x0f) << 12 | low(b) << 6 | low(c), 3)
            }
            [a, ..] => (u16::from(a), 1),
        };
        rest = &rest[length..];
        Some(unit)
    })
}

/// Encodes UTF-16 code units.
pub fn from_utf16(units: impl IntoIterator<Item = u16>) -> Vec<u8> {
    let units = units.into_iter();
    let mut bytes = Vec::with_capacity(units.size_hint().0);
    for unit in units {
        let tail = |shift: u32| 0x80 | (unit >> shift & 0x3f) as u8;
        match unit {
            1..=0x7f => bytes.push(unit as u8),
            0 | 0x80..=0x7ff => bytes.extend([0xc0 | (unit >> 6) as u8, tail(0)]),
            _ => bytes.extend([0xe0 | (unit >> 12) as u8, tail(6), tail(0)]),
        }
    }
    bytes
}

/// Decodes to a Rust string, with U+FFFD for an unpaired surrogate.
pub fn to_str(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => char::decode_utf16(utf16(bytes)).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect(),
    }
}

/// Encodes a Rust string.
pub fn from_str(text: &str) -> Cow<'_, [u8]> {
    if text.bytes().all(|byte| byte != 0 && byte < 0xf0) {
        Cow::Borrowed(text.as_bytes())
    } else {
        Cow::Owned(from_utf16(text.encode_utf16()))
    }
}

/// Whether `bytes` is well formed. Class files before version 48 may use more bytes for a character than it needs.
pub fn is_valid(bytes: &[u8], allow_overlong: bool) -> bool {
    let mut rest = bytes;
    loop {
        rest = match rest {
            [] => return true,
            [1..=0x7f, rest @ ..] | [0xc0, 0x80, rest @ ..] => rest,
            [a @ 0xc0..=0xdf, 0x80..=0xbf, rest @ ..] if allow_overlong || *a >= 0xc2 => rest,
            [a @ 0xe0..=0xef, b @ 0x80..=0xbf, 0x80..=0xbf, rest @ ..] if allow_overlong || *a > 0xe0 || *b >= 0xa0 => {
                rest
            }
            _ => return false,
        }
    }
}
