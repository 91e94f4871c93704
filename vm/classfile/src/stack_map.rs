//! The encoding of the `StackMapTable` attribute (JVMS 4.7.4).

use crate::reader::{Reader, Truncated};
use smallvec::SmallVec;

/// A type in a frame. In a class file, `Class` is a pool index and `Position` the index of a `new` instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameType<Class = u16, Position = u16> {
    Top,
    Int,
    Float,
    Double,
    Long,
    Null,
    UninitializedThis,
    Object(Class),
    Uninitialized(Position),
}

impl<C, P> FrameType<C, P> {
    /// The types without an operand, indexed by their tag.
    pub const PLAIN: [Self; 7] =
        [Self::Top, Self::Int, Self::Float, Self::Double, Self::Long, Self::Null, Self::UninitializedThis];

    pub fn tag(&self) -> u8 {
        match self {
            Self::Top => 0,
            Self::Int => 1,
            Self::Float => 2,
            Self::Double => 3,
            Self::Long => 4,
            Self::Null => 5,
            Self::UninitializedThis => 6,
            Self::Object(_) => 7,
            Self::Uninitialized(_) => 8,
        }
    }

    /// The same type in another representation.
    pub fn try_map<D, Q, E>(
        &self,
        class: impl FnOnce(&C) -> Result<D, E>,
        position: impl FnOnce(&P) -> Result<Q, E>,
    ) -> Result<FrameType<D, Q>, E> {
        Ok(match self {
            Self::Object(name) => FrameType::Object(class(name)?),
            Self::Uninitialized(new) => FrameType::Uninitialized(position(new)?),
            plain => FrameType::PLAIN.into_iter().nth(plain.tag().into()).expect("the other types are plain"),
        })
    }
}

/// How a frame's locals follow from those of the frame before. A long or a double is one entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameShape {
    /// The same locals, and a stack of at most one entry.
    Same,
    /// The last one to three locals are gone.
    Chop(u8),
    /// One to three more locals.
    Append,
    Full,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StackMapFrame<T = FrameType> {
    pub shape: FrameShape,
    pub locals: SmallVec<[T; 4]>,
    pub stack: SmallVec<[T; 4]>,
}

impl<T> StackMapFrame<T> {
    pub fn try_map<U, E>(&self, mut convert: impl FnMut(&T) -> Result<U, E>) -> Result<StackMapFrame<U>, E> {
        let locals = self.locals.iter().map(&mut convert).collect::<Result<_, E>>()?;
        Ok(StackMapFrame {
            shape: self.shape,
            locals,
            stack: self.stack.iter().map(convert).collect::<Result<_, E>>()?,
        })
    }
}

impl<T: Clone + PartialEq> StackMapFrame<T> {
    /// The shortest frame with these locals and stack, after one with the `previous` locals.
    pub fn between(previous: &[T], locals: &[T], stack: &[T]) -> Self {
        let (shape, listed) = match (stack.len(), locals.len() as isize - previous.len() as isize) {
            (0 | 1, 0) if locals == previous => (FrameShape::Same, &[][..]),
            (0, 1..=3) if locals.starts_with(previous) => (FrameShape::Append, &locals[previous.len()..]),
            (0, growth @ -3..0) if previous.starts_with(locals) => (FrameShape::Chop(-growth as u8), &[][..]),
            _ => (FrameShape::Full, locals),
        };
        StackMapFrame { shape, locals: listed.into(), stack: stack.into() }
    }
}

/// What is wrong with a table's encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("StackMapTable format error: {0}")]
pub struct StackMapError(pub &'static str);

impl From<Truncated> for StackMapError {
    fn from(_: Truncated) -> Self {
        StackMapError("access beyond the end of attribute")
    }
}

#[derive(Clone, Debug)]
pub struct StackMapEntry {
    /// The `frame_type` byte.
    pub tag: u8,
    pub delta: u16,
    pub bci: u32,
    pub frame: StackMapFrame,
}

/// The entries in the body of a `StackMapTable` attribute. Nothing follows an error.
pub fn stack_map_entries(body: &[u8]) -> impl Iterator<Item = Result<StackMapEntry, StackMapError>> {
    let mut reader = Reader::new(body);
    let mut remaining = Some(reader.u16());
    let mut next_bci = 0;
    std::iter::from_fn(move || match remaining.take()? {
        Err(truncated) => Some(Err(truncated.into())),
        Ok(0) => (!reader.rest.is_empty()).then_some(Err(StackMapError("wrong attribute size"))),
        Ok(_) if reader.rest.is_empty() => Some(Err(StackMapError("wrong attribute size"))),
        Ok(count) => Some(read_entry(&mut reader, next_bci).inspect(|entry| {
            next_bci = entry.bci.saturating_add(1);
            remaining = Some(Ok(count - 1));
        })),
    })
}

fn read_entry(reader: &mut Reader, next_bci: u32) -> Result<StackMapEntry, StackMapError> {
    let tag = reader.u8()?;
    let delta = if tag < 128 { u16::from(tag % 64) } else { reader.u16()? };
    let (shape, local_count) = match tag {
        0..=127 | 247 | 251 => (FrameShape::Same, 0),
        128..=246 => return Err(StackMapError("reserved frame type")),
        248..=250 => (FrameShape::Chop(251 - tag), 0),
        252..=254 => (FrameShape::Append, u16::from(tag - 251)),
        255 => (FrameShape::Full, reader.u16()?),
    };
    let locals = read_types(reader, local_count)?;
    let stack_count = if tag == 255 { reader.u16()? } else { matches!(tag, 64..=127 | 247).into() };
    let frame = StackMapFrame { shape, locals, stack: read_types(reader, stack_count)? };
    Ok(StackMapEntry { tag, delta, bci: next_bci.saturating_add(delta.into()), frame })
}

fn read_types(reader: &mut Reader, count: u16) -> Result<SmallVec<[FrameType; 4]>, StackMapError> {
    let mut read = || match reader.u8()? {
        7 => Ok(FrameType::Object(reader.u16()?)),
        8 => Ok(FrameType::Uninitialized(reader.u16()?)),
        tag => FrameType::PLAIN.get(usize::from(tag)).copied().ok_or(StackMapError("bad verification type")),
    };
    (0..count).map(|_| read()).collect()
}

/// The body of a `StackMapTable` attribute for frames at ascending positions.
pub(crate) fn encode(frames: &[(u32, StackMapFrame)]) -> Vec<u8> {
    let mut out = (frames.len() as u16).to_be_bytes().to_vec();
    let mut next_bci = 0;
    for (bci, frame) in frames {
        let delta = bci.wrapping_sub(next_bci) as u16;
        next_bci = bci + 1;
        let tag = match frame.shape {
            FrameShape::Same if delta < 64 => delta as u8 + 64 * u8::from(!frame.stack.is_empty()),
            FrameShape::Same if frame.stack.is_empty() => 251,
            FrameShape::Same => 247,
            FrameShape::Chop(count) => 251 - count,
            FrameShape::Append => 251 + frame.locals.len() as u8,
            FrameShape::Full => 255,
        };
        out.push(tag);
        if tag >= 128 {
            out.extend(delta.to_be_bytes());
        }
        for types in [&frame.locals, &frame.stack] {
            if frame.shape == FrameShape::Full {
                out.extend((types.len() as u16).to_be_bytes());
            }
            for entry in types {
                out.push(entry.tag());
                if let FrameType::Object(operand) | FrameType::Uninitialized(operand) = entry {
                    out.extend(operand.to_be_bytes());
                }
            }
        }
    }
    out
}
