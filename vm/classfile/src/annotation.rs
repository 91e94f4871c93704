//! Just enough of the annotation format (JVMS 4.7.16) to see which annotations are present.

use crate::reader::{Reader, Truncated};
use crate::{ConstantPool, Tag};

pub struct Annotation<'a> {
    /// Such as `Ljava/lang/Deprecated;`.
    pub descriptor: &'a [u8],
    /// The value of the first element, if that is a string.
    pub text: Option<&'a [u8]>,
}

/// The annotations in a `RuntimeVisibleAnnotations` attribute. A VM does not refuse malformed ones, so the iterator
/// just ends at one.
pub fn annotations<'a>(attribute: &'a [u8], pool: ConstantPool<'a>) -> impl Iterator<Item = Annotation<'a>> {
    let mut reader = Reader::new(attribute);
    let utf8 = move |index| (pool.tag(index) == Tag::Utf8).then(|| pool.utf8(index));
    (0..reader.u16().unwrap_or(0)).map_while(move |_| {
        let descriptor = utf8(reader.u16().ok()?)?;
        let elements = reader;
        skip_elements(&mut reader).ok()?;
        let text = match *reader.since(elements) {
            [_, _, _, _, b's', high, low, ..] => utf8(u16::from_be_bytes([high, low])),
            _ => None,
        };
        Some(Annotation { descriptor, text })
    })
}

/// Skips an annotation's elements, without recursion since they nest to any depth.
fn skip_elements(reader: &mut Reader) -> Result<(), Truncated> {
    let mut open: smallvec::SmallVec<[(u16, bool); 4]> = smallvec::smallvec![(reader.u16()?, true)];
    while let Some((remaining, named)) = open.pop() {
        if remaining == 0 {
            continue;
        }
        open.push((remaining - 1, named));
        reader.take(if named { 2 } else { 0 })?;
        match (reader.u8()?, reader.u16()?) {
            (b'[', count) => open.push((count, false)),
            (b'@', _) => open.push((reader.u16()?, true)),
            (b'e', _) => _ = reader.u16()?,
            _ => {}
        }
    }
    Ok(())
}
