//! Which names and descriptors are legal (JVMS 4.2, 4.3).
//!
//! With `old_rules`, for class files before version 49, names must be Java identifiers.

use crate::mutf8;

/// Outside ASCII this follows Unicode's letters and digits, which is close to `Character.isJavaIdentifierPart`.
fn is_identifier(name: &[u8], allow_slashes: bool) -> bool {
    let is_part = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$') || (allow_slashes && c == '/');
    let text = mutf8::to_str(name);
    !text.is_empty() && text.chars().all(is_part) && !text.starts_with(char::is_numeric) && !text.contains("//")
}

pub(crate) fn is_field_name(name: &[u8], old_rules: bool) -> bool {
    if old_rules {
        return is_identifier(name, false);
    }
    !name.is_empty() && !name.iter().any(|byte| matches!(byte, b'.' | b';' | b'[' | b'/'))
}

pub(crate) fn is_method_name(name: &[u8], old_rules: bool) -> bool {
    matches!(name, b"<init>" | b"<clinit>")
        || (is_field_name(name, old_rules) && !name.iter().any(|byte| matches!(byte, b'<' | b'>')))
}

fn is_binary_name(name: &[u8], old_rules: bool) -> bool {
    if old_rules {
        return is_identifier(name, true);
    }
    let mut previous = b'/';
    for &byte in name {
        if matches!(byte, b'.' | b';' | b'[') || (byte == b'/' && previous == b'/') {
            return false;
        }
        previous = byte;
    }
    previous != b'/'
}

/// The name of a class or the descriptor of an array.
pub(crate) fn is_class_name(name: &[u8], old_rules: bool) -> bool {
    if name.starts_with(b"[") { is_field_descriptor(name, old_rules) } else { is_binary_name(name, old_rules) }
}

/// What follows the field type at the start of `text`.
fn after_field_type(text: &[u8], old_rules: bool) -> Option<&[u8]> {
    let dimensions = text.iter().take_while(|&&byte| byte == b'[').count();
    match text[dimensions..].split_first().filter(|_| dimensions <= 255)? {
        (b'Z' | b'B' | b'C' | b'S' | b'I' | b'J' | b'F' | b'D', rest) => Some(rest),
        (b'L', rest) => {
            let end = rest.iter().position(|&byte| byte == b';')?;
            is_binary_name(&rest[..end], old_rules).then(|| &rest[end + 1..])
        }
        _ => None,
    }
}

pub(crate) fn is_field_descriptor(text: &[u8], old_rules: bool) -> bool {
    after_field_type(text, old_rules).is_some_and(<[u8]>::is_empty)
}

/// The slots of the parameters, if `text` is a method descriptor.
pub(crate) fn method_descriptor_slots(text: &[u8], old_rules: bool) -> Option<usize> {
    let (mut rest, mut slots) = (text.strip_prefix(b"(")?, 0);
    loop {
        match rest.split_first()? {
            (b')', result) => return (result == b"V" || is_field_descriptor(result, old_rules)).then_some(slots),
            (first, _) => slots += 1 + usize::from(matches!(first, b'J' | b'D')),
        }
        rest = after_field_type(rest, old_rules)?;
    }
}
