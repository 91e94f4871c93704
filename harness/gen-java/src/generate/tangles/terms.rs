//! The expressions of a tangle: short, and made of its variables and small constants.

use super::{LENGTH, Tangle};
use crate::expr::Expr;
use crate::expr::Prim::{self, Boolean, Int, Long};
use crate::generate::Generator;
use crate::generate::operations::Drawing;
use crate::generate::scope::{Holds, Var};
use crate::generate::table::{Hole, Operation, Purpose, Role};
use crate::generate::values::{COMPARISONS, phase};

/// An `int` with the least and the greatest value that it can have.
#[derive(Clone)]
pub struct Span {
    pub value: Expr,
    pub low: i32,
    pub high: i32,
}

impl Span {
    pub fn constant(value: i32) -> Span {
        Span { value: Expr::int(value), low: value, high: value }
    }

    pub fn plus(self, offset: i32) -> Span {
        if self.low == self.high && self.value == Expr::int(self.low) {
            return Span::constant(self.low + offset);
        }
        Span { value: self.value.plus(offset), low: self.low + offset, high: self.high + offset }
    }

    pub fn remainder(self, divisor: i32) -> Span {
        let (low, high) = (self.low.clamp(1 - divisor, 0), self.high.clamp(0, divisor - 1));
        Span { value: self.value.binary("%", Expr::int(divisor)), low, high }
    }

    fn times(self, factor: i32) -> Span {
        Span { value: self.value.binary("*", Expr::int(factor)), low: self.low * factor, high: self.high * factor }
    }

    fn add(self, other: Span) -> Span {
        Span { value: self.value.binary("+", other.value), low: self.low + other.low, high: self.high + other.high }
    }

    fn subtract(self, other: Span) -> Span {
        Span { value: self.value.binary("-", other.value), low: self.low - other.high, high: self.high - other.low }
    }

    fn is_within(&self, low: i32, high: i32) -> bool {
        low <= self.low && self.high <= high
    }
}

impl Generator<'_, '_> {
    pub(super) fn plain_constant(&mut self, prim: Prim) -> Expr {
        match self.below(8) {
            0..=4 => Expr::number(prim, self.pick(&[0, 0, 0, 1, 1, 2, -1, 4, 10, 42])),
            _ => self.constant(prim),
        }
    }

    pub(super) fn some_counter(&mut self) -> Option<Span> {
        match self.find(|var| matches!(var.holds, Holds::Counter(Some(_))))? {
            Var { expr: value, holds: Holds::Counter(Some((low, high))), .. } => Some(Span { value, low, high }),
            _ => None,
        }
    }

    /// A counter, something linear in it, a few unknown bits, or a constant.
    pub(super) fn span(&mut self) -> Span {
        let Some(counter) = self.some_counter().filter(|_| self.percent(75)) else {
            let (mask, low) = (self.pick(&[0, 0, 1, 3, 15]), self.pick(&[0, 0, 1, 2, 10]));
            return match mask {
                0 => Span::constant(low),
                _ => Span { value: self.entropy_bits().bounded(mask, low), low, high: low + mask },
            };
        };
        match (self.below(12), self.some_counter()) {
            (0..=2, _) => counter.plus(self.pick(&[1, 1, -1, -1, 2, -2, 8])),
            (3, _) => counter.times(self.pick(&[2, 2, 3, 4])),
            (4, _) => Span::constant(counter.high + self.range(0, 2)).subtract(counter),
            (5, Some(other)) => counter.add(other),
            (6, Some(other)) => counter.subtract(other),
            _ => counter,
        }
    }

    /// An `int` from `low` to `high`.
    pub(super) fn within(&mut self, low: i32, high: i32) -> Expr {
        let span = self.span();
        if span.is_within(low, high) { span.value } else { Expr::int(self.range(low, high)) }
    }

    /// A constant that a span has, at either end or inside, or one that it just misses.
    pub(super) fn near(&mut self, span: &Span) -> i32 {
        let inside = self.range(span.low, span.high);
        self.pick(&[span.low - 1, span.low, span.low + 1, inside, inside, span.high, span.high + 1, span.high + 60, 0])
    }

    /// It is in bounds, unless a handler is waiting.
    pub(super) fn tangle_index(&mut self) -> Expr {
        let span = self.span();
        match self.below(4) {
            _ if span.is_within(0, LENGTH - 1) && self.percent(92) => span.value,
            0 if self.frame.thrown.is_some() => self.variable_term(Int),
            _ if self.frame.thrown.is_some() && self.percent(70) => span.value,
            0 | 1 => {
                let unsigned = self.variable_term(Int).binary(">>>", Expr::int(1));
                unsigned.binary("%", Expr::int(LENGTH))
            }
            2 if span.high - span.low < LENGTH => span.clone().plus(-span.low).value,
            _ => span.value.bounded(255, 0),
        }
    }

    pub(super) fn tangle_element(&mut self, tangle: &Tangle) -> Option<Expr> {
        let array = self.pick_if_any(&tangle.arrays)?;
        Some(array.index(self.tangle_index()))
    }

    fn variable_term(&mut self, prim: Prim) -> Expr {
        let is_number =
            |var: &Var| matches!(var.holds, Holds::Scalar | Holds::Counter(_)) && var.expr.prim() != Boolean;
        self.find(is_number).map_or_else(phase, |var| var.expr).cast(prim)
    }

    pub(super) fn term(&mut self, tangle: &Tangle, prim: Prim, depth: u32) -> Expr {
        if depth > 0 && self.percent(10) {
            let (condition, then) = (self.plain_condition(tangle), self.term(tangle, prim, depth - 1));
            return condition.choose(then, self.term(tangle, prim, 0));
        }
        let is_any = self.percent(20);
        let fits = |each: &Operation| {
            each.is_arithmetic()
                && each.cost(0) < 60
                && each.result.prim().is_some_and(|result| result != Boolean && result.promoted() == prim.promoted())
                && (is_any || each.purpose == Purpose::Lanewise)
        };
        if depth > 0
            && let Some(operation) = self.choose_cheap(fits)
        {
            let operand = |g: &mut Self, _, hole: &Hole| match hole.role {
                Role::Any | Role::Mask => Some(g.term(tangle, hole.prim(), depth - 1)),
                Role::Shift(_) if g.percent(50) => Some(g.term(tangle, Int, 0)),
                Role::Shift(shifted) => Some(g.shift_count(shifted)),
                Role::Divisor => Some(g.constant(hole.prim())),
                _ => None,
            };
            return self.apply_safely(operation, operand).cast(prim);
        }
        match self.below(10) {
            0..=2 => {
                let constant = self.plain_constant(prim);
                self.maybe_late(constant)
            }
            3 | 4 if let Some(element) = self.tangle_element(tangle) => element.cast(prim),
            _ => self.variable_term(prim),
        }
    }

    /// The steps of a tangle are bounded by its trips, not by the budget of each operation.
    fn choose_cheap(&mut self, test: impl Fn(&Operation) -> bool) -> Option<&'static Operation> {
        self.with_step_limit(self.weight * 40, |g| g.choose(0, test))
    }

    /// Applies an operation without making any of its operands hostile.
    fn apply_safely(
        &mut self,
        operation: &Operation,
        operand: impl FnMut(&mut Self, usize, &Hole) -> Option<Expr>,
    ) -> Expr {
        let thrown = self.frame.thrown.take();
        let result = self.apply(operation, Drawing { extent: 0, depth: 0 }, operand);
        self.frame.thrown = thrown;
        result
    }

    /// Any kind of division, by a counter that only its range keeps from zero, or under a handler by any variable.
    pub(super) fn quotient(&mut self, tangle: &Tangle) -> Option<Expr> {
        let span = self.span();
        let divisor = match self.frame.thrown.is_some() {
            _ if span.low > 0 || span.high < 0 => span.value,
            true if self.percent(50) => span.value,
            true => self.variable_term(Int),
            false => span.clone().plus(1 - span.low).value,
        };
        let divides = |each: &Operation| matches!(&each.holes[..], [first, second] if first.role == Role::Any && second.role == Role::Divisor);
        let is_library = self.percent(30);
        let operation = self.choose_cheap(|each| divides(each) && (each.section != "operators") == is_library)?;
        let operand = |g: &mut Self, _, hole: &Hole| match hole.role {
            Role::Divisor => Some(divisor.clone().cast(hole.prim())),
            _ => Some(g.term(tangle, hole.prim(), 0)),
        };
        Some(self.apply_safely(operation, operand))
    }

    /// A test that may always go one way, which a compiler may or may not be able to prove.
    pub(super) fn plain_condition(&mut self, tangle: &Tangle) -> Expr {
        let order = self.pick(&COMPARISONS);
        match (self.below(16), self.some_counter()) {
            (0 | 1, _) => tangle.never.clone(),
            (2, _) => tangle.never.clone().unary("!"),
            (3, _) => self.any_condition(),
            (4 | 5, _) if let Some(flag) = self.find(|var| var.expr.ty == Boolean.into()) => flag.expr,
            (6, _) => {
                let (left, op) = (self.plain_condition(tangle), self.pick(&["&&", "||"]));
                left.binary(op, self.plain_condition(tangle))
            }
            (7, Some(counter)) => {
                let prim = self.pick(&[Int, Long]);
                let operands = [counter.value.clone(), Expr::int(self.near(&counter))].map(|each| each.cast(prim));
                let compare = format!("{}.compareUnsigned($, $)", prim.wrapper());
                Expr::template(Int, compare, operands).binary(order, Expr::int(0))
            }
            (8..=11, Some(counter)) => counter.value.clone().binary(order, Expr::int(self.near(&counter))),
            (12, Some(counter)) => counter.value.binary(order, self.span().value),
            _ => {
                let prim = if self.percent(70) { Int } else { self.numeric().promoted() };
                self.variable_term(prim).binary(order, self.term(tangle, prim, 0))
            }
        }
    }
}
