//! The intervals that integers lie in.

use ijen_classfile::BasicType;

use super::Emitter;
use crate::ir::*;
use crate::passes::Pass;

/// Both bounds are signed and inclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i64,
    pub high: i64,
}

impl Range {
    pub const BOOLEAN: Range = Range::new(0, 1);

    pub const fn new(low: i64, high: i64) -> Range {
        Range { low, high }
    }

    pub fn full(ty: Type) -> Range {
        if ty == Type::I32 { Range::new(i32::MIN.into(), i32::MAX.into()) } else { Range::new(i64::MIN, i64::MAX) }
    }

    /// What a load of this type can give. `Unsafe` can put any byte in a boolean.
    pub fn stored(ty: BasicType) -> Range {
        match ty {
            BasicType::Boolean => Range::new(0, 255),
            BasicType::Byte => Range::new(-128, 127),
            BasicType::Char => Range::new(0, 65535),
            BasicType::Short => Range::new(-32768, 32767),
            _ => Range::full(ty.into()),
        }
    }

    pub fn within(self, other: Range) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub fn contains(self, value: i64) -> bool {
        self.low <= value && value <= self.high
    }

    pub fn union(self, other: Range) -> Range {
        Range::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// `None` if they share no value.
    pub fn intersection(self, other: Range) -> Option<Range> {
        Some(Range::new(self.low.max(other.low), self.high.min(other.high))).filter(|range| range.low <= range.high)
    }

    /// The range of a function that has its extremes at the corners, unless it may overflow.
    fn at_corners(self, other: Range, ty: Type, function: fn(i128, i128) -> i128) -> Option<Range> {
        let corners = [(self.low, other.low), (self.low, other.high), (self.high, other.low), (self.high, other.high)];
        let results = corners.map(|(x, y)| function(x.into(), y.into()));
        let (low, high) = (results.into_iter().min()?, results.into_iter().max()?);
        Some(Range::new(low.try_into().ok()?, high.try_into().ok()?)).filter(|range| range.within(Range::full(ty)))
    }
}

impl Emitter<'_> {
    pub(super) fn infer_range(&self, op: Op, ty: Type, args: &[Value]) -> Range {
        let narrowed = |to: Range| Some(self.range(args[0])).filter(|range| range.within(to)).unwrap_or(to);
        match op {
            Op::Compare(_) | Op::IsSubclass | Op::InstanceOf(_) => Range::BOOLEAN,
            Op::Compare3(_) => Range::new(-1, 1),
            Op::ArrayLength => Range::new(0, i32::MAX.into()),
            Op::Load(access) | Op::Atomic(_, access) => Range::stored(access.ty),
            Op::Select => self.range(args[1]).union(self.range(args[2])),
            Op::Unary(Unary::ToByte) => narrowed(Range::stored(BasicType::Byte)),
            Op::Unary(Unary::ToShort) => narrowed(Range::stored(BasicType::Short)),
            Op::Unary(Unary::ZeroExtend) => narrowed(Range::new(0, u32::MAX.into())),
            Op::Unary(Unary::Convert) if self.graph[args[0]].ty.is_integer() => narrowed(Range::full(ty)),
            Op::Unary(Unary::LeadingZeros | Unary::TrailingZeros | Unary::BitCount) => Range::new(0, ty.bits().into()),
            Op::Binary(binary) if self.compilation.runs(Pass::Fold) => {
                binary_range(binary, ty, self.range(args[0]), self.range(args[1])).unwrap_or(Range::full(ty))
            }
            _ => Range::full(ty),
        }
    }
}

fn binary_range(binary: Binary, ty: Type, x: Range, y: Range) -> Option<Range> {
    let is_count = y.within(Range::new(0, i64::from(ty.bits()) - 1));
    match binary {
        Binary::Add => x.at_corners(y, ty, |x, y| x + y),
        Binary::Sub => x.at_corners(y, ty, |x, y| x - y),
        Binary::Mul => x.at_corners(y, ty, |x, y| x * y),
        Binary::Min => x.at_corners(y, ty, i128::min),
        Binary::Max => x.at_corners(y, ty, i128::max),
        Binary::Div if y.low > 0 => x.at_corners(y, ty, |x, y| x / y),
        Binary::Rem if y.low >= 0 && y.high > 0 => Some(Range::new(if x.low < 0 { 1 - y.high } else { 0 }, y.high - 1)),
        Binary::Shl if is_count => x.at_corners(y, ty, |x, y| x << y),
        Binary::Shr if is_count => x.at_corners(y, ty, |x, y| x >> y),
        Binary::Ushr if is_count && x.low >= 0 => x.at_corners(y, ty, |x, y| x >> y),
        Binary::Ushr if is_count && y.low > 0 => Some(Range::new(0, Range::full(ty).high >> (y.low - 1))),
        Binary::And => {
            [x, y].into_iter().filter(|side| side.low >= 0).map(|side| side.high).min().map(|high| Range::new(0, high))
        }
        Binary::Or | Binary::Xor if x.low >= 0 && y.low >= 0 => {
            Some(Range::new(0, i64::MAX >> ((x.high | y.high).leading_zeros() - 1)))
        }
        _ => None,
    }
}
