//! Replaces the bounds check of an index that is linear in a counter by a guard, before the loop, of its first and
//! last value. If both are within bounds when computed exactly, so are all in between, and the index never wraps.

use super::Copier;
use super::hoist::Predicate;
use super::induction::{Counter, is_always_reached, step};
use crate::compilation::Rewrite;
use crate::emit::Range;
use crate::ir::*;

/// How many operations an index may be away from its parameter.
const MAX_DEPTH: u32 = 4;

/// The iterations that a counter allows, as `I64`.
#[derive(Clone, Copy)]
struct Span {
    /// The number of the last one, the first being zero.
    last: Value,
    is_empty: Value,
}

/// The limits at which a counter cannot wrap around.
fn safe_limits(counter: &Counter) -> Range {
    let (all, overshoot) = (Range::full(Type::I32), counter.step.abs() - i64::from(!counter.is_inclusive));
    if counter.step > 0 { Range::new(all.low, all.high - overshoot) } else { Range::new(all.low + overshoot, all.high) }
}

impl Copier<'_, '_> {
    pub(super) fn cannot_wrap(&mut self, counter: &Counter) -> bool {
        let limit = self.copied(counter.limit).map_or(Range::full(Type::I32), |limit| self.e.range(limit));
        limit.within(safe_limits(counter))
    }

    /// A counter that cannot wrap never gets back past its initial value.
    pub(super) fn counter_range(&mut self, counter: &Counter, initial: Value) -> Range {
        let (all, start) = (Range::full(Type::I32), self.e.range(initial));
        match self.cannot_wrap(counter) {
            true if counter.step > 0 => Range::new(start.low, all.high),
            true => Range::new(all.low, start.high),
            false => all,
        }
    }

    /// With a stride, the counter moves by that instead of its step.
    pub(super) fn remove_range_checks(
        &mut self,
        index: usize,
        counter: &Counter,
        stride: Option<Value>,
        initial: &[Value],
        predicate: Predicate,
    ) {
        let (old, cfg) = (self.old, self.cfg);
        let Loop { header, ref blocks, .. } = cfg.loops[index];
        let Some(limit) = self.copied(counter.limit) else { return };
        let (tested, skipped) = counter.passed;
        let mut span = None;
        for &block in blocks {
            if !cfg.dominators.dominates(tested, block) || !is_always_reached(cfg, header, block) {
                continue;
            }
            for &guard in &old[block].nodes[if block == tested { skipped } else { 0 }..] {
                if let (Op::Guard(true, _), None) = (old[guard].op, self.values[guard.index()])
                    && let Node { op: Op::Compare(Relation::Below), args, .. } = &old[old[guard].args[0]]
                    && let Some(length) = self.copied(args[1])
                    && let Some(param) = self.linear_base(args[0], MAX_DEPTH)
                    && let Some(position) = old[header].params.iter().position(|&other| other == param)
                    && let Some(step) = if stride.is_some() { (param == counter.value).then_some(1) } else { step(old, cfg, header, position) }
                    // Another parameter may leave the range of `int`, and then a product might leave that of `long`.
                    && (param == counter.value || step.abs() < 1 << 16 && old.split_offset(args[0]).0 == Some(param))
                {
                    if let Some(stride) = stride {
                        self.check_stride(stride, limit, predicate);
                    }
                    let span =
                        *span.get_or_insert_with(|| self.span(counter, initial[counter.position], limit, predicate));
                    let is_evident = args[0] == counter.value && step > 0 && !counter.is_inclusive && length == limit;
                    let is_plain = args[0] == counter.value && step == 1 && !counter.is_inclusive;
                    if is_plain
                        && self.e.graph.as_integer(initial[position]) == Some(0)
                        && self.e.range(length).low >= 0
                    {
                        let overruns = self.e.compare(Relation::Lt, length, limit);
                        self.e.guard(overruns, false, predicate.reason, predicate.state);
                    } else if !is_evident || self.e.range(initial[position]).low < 0 {
                        let (first, distance) =
                            (self.e.widen(initial[position]), self.e.binary_with(Binary::Mul, span.last, step));
                        let ends =
                            [first, self.e.binary(Binary::Add, first, distance)].map(|end| self.evaluate(args[0], end));
                        self.check_ends(ends, length, span, predicate);
                    }
                    self.e.compilation.count(Rewrite::RemovedRangeCheck);
                    self.values[guard.index()] = Some(Value::DEAD);
                }
            }
        }
    }

    /// Guards against wrapping, and counts the iterations.
    fn span(
        &mut self,
        counter: &Counter,
        initial: Value,
        limit: Value,
        Predicate { state, reason }: Predicate,
    ) -> Span {
        let safe = safe_limits(counter);
        let (low, high) = (self.e.integer(Type::I32, safe.low), self.e.integer(Type::I32, safe.high));
        for (x, y) in [(limit, low), (high, limit)] {
            let wraps = self.e.compare(Relation::Lt, x, y);
            self.e.guard(wraps, false, reason, state);
        }
        let (first, limit) = (self.e.widen(initial), self.e.widen(limit));
        let (from, to) = if counter.step > 0 { (first, limit) } else { (limit, first) };
        let distance = self.e.binary(Binary::Sub, to, from);
        let distance = self.e.binary_with(Binary::Sub, distance, (!counter.is_inclusive).into());
        Span {
            last: self.e.binary_with(Binary::Div, distance, counter.step.abs()),
            is_empty: self.e.is_negative(distance),
        }
    }

    /// Guards that a stride leads upwards, and that the last one does not wrap.
    fn check_stride(&mut self, stride: Value, limit: Value, Predicate { state, reason }: Predicate) {
        self.e.compilation.count(Rewrite::StridedRangeCheck);
        let (zero, most) = (self.e.int(0), self.e.int(i32::MAX));
        let ascends = self.e.compare(Relation::Lt, zero, stride);
        self.e.guard(ascends, true, reason, state);
        let room = self.e.binary(Binary::Sub, most, stride);
        let wraps = self.e.compare(Relation::Lt, room, limit);
        self.e.guard(wraps, false, reason, state);
    }

    fn check_ends(&mut self, ends: [Value; 2], length: Value, span: Span, Predicate { state, reason }: Predicate) {
        let is_negative = self.e.is_negative(length);
        self.e.guard(is_negative, false, reason, state);
        let length = self.e.widen(length);
        let [first, last] = ends.map(|index| self.e.compare(Relation::Below, index, length));
        let both = self.e.binary(Binary::And, first, last);
        let is_safe = self.e.binary(Binary::Or, both, span.is_empty);
        self.e.guard(is_safe, true, reason, state);
    }

    /// The one varying value in an `int` that has invariants added to it, and at most one multiplied.
    fn linear_base(&mut self, value: Value, depth: u32) -> Option<Value> {
        let node = &self.old[value];
        let (Op::Binary(binary), &[x, y], 1..) = (node.op, &node.args[..], depth) else {
            return (node.op == Op::Param && node.ty == Type::I32).then_some(value);
        };
        let varying = match (self.copied(x), self.copied(y)) {
            (None, Some(_)) => x,
            (Some(_), None) => y,
            _ => return None,
        };
        match binary {
            Binary::Add | Binary::Sub => self.linear_base(varying, depth - 1),
            Binary::Mul => self.linear_base(varying, 0),
            Binary::Shl if matches!(self.old.as_integer(y), Some(0..31)) => self.linear_base(varying, 0),
            _ => None,
        }
    }

    /// A linear value as `I64`, for one value of its base.
    fn evaluate(&mut self, value: Value, base: Value) -> Value {
        if let Some(invariant) = self.copied(value) {
            return self.e.widen(invariant);
        }
        let node = &self.old[value];
        let Op::Binary(binary) = node.op else { return base };
        let x = self.evaluate(node.args[0], base);
        let y = if binary == Binary::Shl { self.value(node.args[1]) } else { self.evaluate(node.args[1], base) };
        self.e.binary(binary, x, y)
    }
}
