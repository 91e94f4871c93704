//! The operands that each role allows, and the hostile ones that it does not.

use super::Generator;
use super::arrays::length;
use super::operations::Drawing;
use super::scope::{Holds, Var};
use super::table::{Hole, Operation, Role};
use crate::expr::Prim::{self, Byte, Int, Short};
use crate::expr::{Expr, Op, Type};

impl Generator<'_, '_> {
    pub(super) fn operand(&mut self, hole: &Hole, drawing: Drawing) -> Expr {
        let Drawing { extent, depth } = drawing;
        let Some(prim) = hole.ty.prim() else { return self.reference(&hole.ty, hole.role, drawing) };
        match hole.role {
            Role::Constant => self.operand_constant(prim),
            Role::Edge => {
                let edge = self.edge_constant(prim);
                self.maybe_late(edge)
            }
            Role::Mask if self.percent(70) => self.entropy_bits().cast(prim),
            Role::Mask if self.percent(35) => self.operand_constant(prim),
            Role::Shift(shifted) if self.percent(65) => {
                let count = self.shift_count(shifted);
                self.maybe_late(count)
            }
            Role::Divisor => self.divisor(prim, depth),
            Role::Modest => self.value(Short, depth).cast(prim),
            Role::Between(low, high) => self.between(low, high, depth),
            Role::Index => self.between(0, extent - 1, depth),
            Role::Offset => self.between(0, extent - 8, depth),
            Role::From => self.between(0, extent / 2 - 1, depth),
            Role::To => self.between(extent / 2 - 1, extent, depth),
            Role::Count => self.between(0, extent / 2, depth),
            Role::Length => self.bounded_between(extent, extent + 3, depth),
            _ => self.value(prim, depth),
        }
    }

    pub(super) fn operand_constant(&mut self, prim: Prim) -> Expr {
        let constant = self.constant(prim);
        self.maybe_late(constant)
    }

    /// A divisor that is not zero, mostly small so that the quotient is not zero either.
    pub(super) fn divisor(&mut self, prim: Prim, depth: u32) -> Expr {
        match self.below(8) {
            0..=2 => {
                let small = self.pick(&[2, 3, 4, 5, 7, 8, 10, 16, 100, 641, 1024, -1, -2, -3, -8]);
                self.maybe_late(Expr::number(prim, small))
            }
            3 => self.operand_constant(prim),
            4 | 5 => self.value(Byte, depth).binary("|", Expr::number(prim, 1)),
            6 => self.value(Int, depth).bounded(7, self.pick(&[1, -8])).cast(prim),
            _ => self.value(prim, depth).binary("|", Expr::number(prim, 1)),
        }
    }

    /// An `int` from `low` to `high`, linear in a loop counter where one fits.
    pub(super) fn between(&mut self, low: i32, high: i32, depth: u32) -> Expr {
        let counter = self.find(|var| matches!(var.holds, Holds::Counter(Some(_)))).filter(|_| self.percent(70));
        let Some(Var { expr: counter, holds: Holds::Counter(Some((first, last))), .. }) = counter else {
            return self.bounded_between(low, high, depth);
        };
        let (span, slack) = (last - first, (high - low) - (last - first));
        if slack < 0 {
            return self.confined(counter, low, high);
        }
        match self.below(6) {
            0 => Expr::int(low + last + self.range(0, slack)).binary("-", counter),
            1 if slack > span => counter.binary("*", Expr::int(2)).plus(low + self.range(0, 1) - 2 * first),
            _ => counter.plus(low + self.range(0, slack.min(3)) - first),
        }
    }

    /// A constant, often at either end, or some bits of a value.
    fn bounded_between(&mut self, low: i32, high: i32, depth: u32) -> Expr {
        if low == high || high - low > 1 && self.percent(25) {
            let inside = self.range(low, high);
            let constant = self.pick(&[low, inside, inside, high]);
            return self.maybe_late(Expr::int(constant));
        }
        let bits = if depth > 0 && self.percent(25) { self.value(Int, depth) } else { self.entropy_bits() };
        self.confined(bits, low, high)
    }

    /// A mask covers only a power of two of the values, so it is placed at one end.
    fn confined(&mut self, bits: Expr, low: i32, high: i32) -> Expr {
        let mask = (1 << (high - low + 1).ilog2()) - 1;
        bits.bounded(mask, if self.percent(50) { low } else { high - mask })
    }

    /// Where a handler is waiting, may have one operand now and then be what the operation has to refuse.
    pub(super) fn maybe_spoil(&mut self, operation: &Operation, operands: &mut [Expr], extent: i32) {
        let chance = if self.frame.is_risky && self.open_operations == 1 { 95 } else { 8 };
        if self.frame.thrown.is_none() || !self.percent(chance) {
            return;
        }
        let weight = |hole: &Hole| if hole.is_restricted() { 8 } else { u32::from(hole.ty.prim().is_none()) * 2 };
        let weights: Vec<u32> = operation.holes.iter().map(weight).collect();
        if weights.iter().all(|&weight| weight == 0) {
            return;
        }
        let position = self.weighted(&weights);
        let end = actual_length(&operands[0]).unwrap_or(Expr::int(extent + 3));
        let Some(hostile) = self.hostile(&operation.holes[position], end) else { return };
        self.may_throw("RuntimeException");
        operands[position] = self.seldom(hostile, operands[position].clone());
    }

    /// `end` is about the length of the operation's first sequence. No value makes an allocation huge.
    fn hostile(&mut self, hole: &Hole, end: Expr) -> Option<Expr> {
        let near_end = end.plus(self.pick(&[-1, 0, 0, 1, 1]));
        let negative = Expr::int(self.pick(&[-1, -1, -2, i32::MIN]));
        Some(match hole.role {
            Role::Divisor => Expr::number(hole.prim(), 0),
            Role::Modest => self.edge(hole.prim()),
            Role::Between(low, high) => Expr::int(self.pick(&[low - 1, high + 1])),
            Role::Index | Role::Offset | Role::From | Role::Count => {
                self.pick(&[negative, near_end.clone(), near_end, Expr::int(i32::MAX)])
            }
            Role::To => self.pick(&[Expr::int(-1), Expr::int(0), near_end.clone(), near_end]),
            Role::Length => negative,
            // No array can be made of a generic type, and `seldom` may need one.
            _ if hole.ty.prim().is_none() && !hole.ty.to_string().contains('<') => Expr::null(hole.ty.clone()),
            _ => return None,
        })
    }
}

fn actual_length(sequence: &Expr) -> Option<Expr> {
    match (&sequence.op, &sequence.ty) {
        (Op::Name(_) | Op::Literal(_), Type::Class(class)) if class == "String" => {
            Some(sequence.clone().invoke(Int, "length", []))
        }
        (Op::Name(_), Type::Array(_)) => Some(length(sequence)),
        _ => None,
    }
}
