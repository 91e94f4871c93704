//! Just enough of the annotation format (JVMS 4.7.16) to see which annotations are present.

use crate::reader::{Reader, Truncated};
use crate::{ConstantPool, Tag};

/// The descriptors of the annotations in a `RuntimeVisibleAnnotations` attribute, such as `Ljava/lang/Deprecated;`.
/// A VM does not refuse malformed annotations, so the iterator just ends at one.
pub fn annotation_types<'a>(attribute: &'a [u8], pool: ConstantPool<'a>) -> impl Iterator<Item = &'a [u8]> {
    let mut reader = Reader::new(attribute);
    (0..reader.u16().unwrap_or(0)).map_while(move |_| {
        let index = reader.u16().ok().filter(|&index| pool.tag(index) == Tag::Utf8)?;
        skip_elements(&mut reader).ok()?;
        Some(pool.utf8(index))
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
