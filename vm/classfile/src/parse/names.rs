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

/// What is wrong with a name or a descriptor.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Flaw {
    Syntax,
    ClassInDescriptor,
    TooManyDimensions,
}

/// The name of a class or the descriptor of an array.
pub(crate) fn check_class_name(name: &[u8], old_rules: bool) -> Result<(), Flaw> {
    if name.starts_with(b"[") {
        return check_field_descriptor(name, old_rules);
    }
    // The old rules let a final slash pass in descriptors only.
    if is_binary_name(name, old_rules) && !name.ends_with(b"/") { Ok(()) } else { Err(Flaw::Syntax) }
}

/// What follows the field type at the start of `text`.
fn after_field_type(text: &[u8], old_rules: bool) -> Result<&[u8], Flaw> {
    let dimensions = text.iter().take_while(|&&byte| byte == b'[').count();
    match &text[dimensions..] {
        _ if dimensions > 255 => Err(Flaw::TooManyDimensions),
        [b'Z' | b'B' | b'C' | b'S' | b'I' | b'J' | b'F' | b'D', rest @ ..] => Ok(rest),
        [b'L', rest @ ..] => {
            let end = rest.iter().position(|&byte| byte == b';').ok_or(Flaw::Syntax)?;
            let flaw = if old_rules { Flaw::Syntax } else { Flaw::ClassInDescriptor };
            if is_binary_name(&rest[..end], old_rules) { Ok(&rest[end + 1..]) } else { Err(flaw) }
        }
        _ => Err(Flaw::Syntax),
    }
}

pub(crate) fn check_field_descriptor(text: &[u8], old_rules: bool) -> Result<(), Flaw> {
    if after_field_type(text, old_rules)?.is_empty() { Ok(()) } else { Err(Flaw::Syntax) }
}

/// The slots of the parameters, if `text` is a method descriptor.
pub(crate) fn method_descriptor_slots(text: &[u8], old_rules: bool) -> Result<usize, Flaw> {
    let (mut rest, mut slots) = (text.strip_prefix(b"(").ok_or(Flaw::Syntax)?, 0);
    loop {
        match rest {
            b")V" => return Ok(slots),
            [b')', result @ ..] => return check_field_descriptor(result, old_rules).map(|()| slots),
            [b'J' | b'D', ..] => slots += 2,
            _ => slots += 1,
        }
        rest = after_field_type(rest, old_rules)?;
    }
}
