//! Emits before a loop what would be the same in every iteration.
//!
//! A guard may move up freely, since failing early only costs time. A load moves up when what is known before the loop
//! proves it safe, so no record is needed of which check it relied on. A range check becomes a test of the first and
//! last index.

use ijen_faults::planted;

use super::induction::{Counter, is_always_reached};
use super::{Copier, header_poll};
use crate::compilation::Rewrite;
use crate::emit::{Effects, Range};
use crate::ir::*;
use crate::{Pass, Site};

/// Nothing is moved from a block that runs in fewer of the iterations than this.
const FREQUENT: f32 = 0.2;
/// Nor a guard, from a block that runs in fewer than this.
const USUAL: f32 = 0.6;
/// Testing a range costs about as much as this many checks.
const MIN_TRIPS: f32 = 4.0;

/// The guards that may be placed before a loop.
#[derive(Clone, Copy)]
struct Predicate {
    state: State,
    reason: Reason,
}

/// The values that a counter takes, as `I64`.
#[derive(Clone, Copy)]
struct Span {
    first: Value,
    last: Value,
    is_empty: Value,
}

impl Copier<'_, '_> {
    pub(super) fn hoist(
        &mut self,
        index: usize,
        initial: &[Value],
        effects: &Effects,
        counters: &[Counter],
        trips: f32,
    ) {
        let (old, cfg, compilation) = (self.old, self.cfg, self.e.compilation);
        let Loop { header, ref blocks, .. } = cfg.loops[index];
        let state = header_poll(old, header)
            .filter(|_| compilation.speculates)
            .map(|poll| self.entry_state(header, initial, poll));
        let site = state.map(|state| Site { method: self.e.graph[state].method, bci: self.e.graph[state].bci });
        let [always, usually, in_range] = [Reason::LoopPredicate, Reason::ProfilePredicate, Reason::RangePredicate]
            .map(|reason| compilation.may_speculate(site?, reason).then_some(Predicate { state: state?, reason }));

        for &block in blocks {
            let share = old[block].frequency / old[header].frequency;
            let is_always = is_always_reached(cfg, header, block);
            if (is_always || share >= FREQUENT) && compilation.runs(Pass::Hoist) {
                let predicate = if is_always { always } else { usually.filter(|_| share >= USUAL) };
                old[block].nodes.iter().for_each(|&node| self.hoist_node(node, effects, predicate));
            }
        }
        if let Some(predicate) =
            in_range.filter(|_| trips >= MIN_TRIPS && !counters.is_empty() && compilation.runs(Pass::RangeChecks))
        {
            for counter in counters {
                self.remove_range_checks(index, counter, initial[counter.position], predicate);
            }
        }
    }

    /// The state at the start of the first iteration.
    fn entry_state(&mut self, header: Block, initial: &[Value], poll: State) -> State {
        let old = self.old;
        self.define(&old[header].params, initial);
        let chain: Vec<State> = old.chain(poll).collect();
        let state = chain.into_iter().rfold(None, |parent, frame| Some(self.copy_frame(frame, parent)));
        old[header].params.iter().for_each(|param| self.values[param.index()] = None);
        state.expect("a chain has a frame")
    }

    fn hoist_node(&mut self, value: Value, effects: &Effects, predicate: Option<Predicate>) {
        let node = &self.old[value];
        if self.values[value.index()].is_some() || !self.e.is_reachable() {
            return;
        }
        let Some(args) = node.args.iter().map(|&arg| self.copied(arg)).collect::<Option<Args>>() else { return };
        self.values[value.index()] = match (node.op, predicate) {
            (Op::Guard(holds, _), _) if self.e.known(args[0]).is_some() => {
                (self.e.known(args[0]) == Some(holds)).then_some(Value::DEAD)
            }
            (Op::Guard(holds, _), Some(predicate)) => {
                self.e.compilation.count(Rewrite::HoistedGuard);
                self.e.guard(args[0], holds, predicate.reason, predicate.state);
                Some(Value::DEAD)
            }
            (Op::Load(access), _)
                if access.order == Order::Plain
                    && (!effects.may_change(access)
                        || access.place == Place::Element && planted("hoist.ignores-element-stores")) =>
            {
                self.can_load(access, &args, predicate).then(|| {
                    self.e.compilation.count(Rewrite::HoistedLoad);
                    // An element's stamp comes from what was known of the array in the loop.
                    let stamp = if access.place == Place::Element { Stamp::default() } else { node.stamp };
                    self.e.emit(node.op, node.ty, &args, None, stamp)
                })
            }
            (op, _) => (op.is_pure() && self.can_compute(op, node.ty, &args)).then(|| self.e.op(op, node.ty, &args)),
        };
    }

    fn can_compute(&self, op: Op, ty: Type, args: &[Value]) -> bool {
        let is_class = |value: &Value| self.e.as_class(*value).is_some() || self.e.graph[*value].op == Op::ClassOf;
        match op {
            Op::Binary(binary) if binary.is_division() => ty.is_float() || !self.e.range(args[1]).contains(0),
            // The length of an object that is no array is nonsense, but can be read, and the loop will not use it.
            Op::ClassOf | Op::ArrayLength => self.e.stamp(args[0]).non_null,
            Op::ClassWord(_) | Op::IsSubclass => args.iter().all(is_class),
            Op::InstanceOf(_) => is_class(&args[1]),
            _ => true,
        }
    }

    fn can_load(&mut self, access: Access, args: &[Value], predicate: Option<Predicate>) -> bool {
        match access.place {
            Place::Static(..) => true,
            Place::Offset | Place::Unsafe => false,
            _ if !self.e.stamp(args[0]).non_null => false,
            Place::Field(_, holder, _) => {
                if let Some(predicate) = predicate.filter(|_| self.e.stamp(args[0]).class.is_none()) {
                    let class = self.e.class(holder);
                    let is_instance = self.e.instance_of(args[0], class, false);
                    self.e.guard(is_instance, true, predicate.reason, predicate.state);
                }
                self.e.is_within(args[0], holder)
            }
            Place::Element => {
                let length = self.e.array_length(args[0]);
                let in_bounds = self.e.compare(Relation::Below, args[1], length);
                self.e.component(args[0]).is_some_and(|(ty, _)| ty == access.ty)
                    && self.e.known(in_bounds) == Some(true)
            }
        }
    }

    /// The limits at which a counter cannot wrap around.
    fn safe_limits(counter: &Counter) -> Range {
        let (all, overshoot) = (Range::full(Type::I32), counter.step.abs() - i64::from(!counter.is_inclusive));
        if counter.step > 0 {
            Range::new(all.low, all.high - overshoot)
        } else {
            Range::new(all.low + overshoot, all.high)
        }
    }

    /// A counter that cannot wrap never gets back past its initial value.
    pub(super) fn counter_range(&mut self, counter: &Counter, initial: Value) -> Range {
        let (all, start) = (Range::full(Type::I32), self.e.range(initial));
        let limit = self.copied(counter.limit).map_or(all, |limit| self.e.range(limit));
        match limit.within(Self::safe_limits(counter)) {
            true if counter.step > 0 => Range::new(start.low, all.high),
            true => Range::new(all.low, start.high),
            false => all,
        }
    }

    fn remove_range_checks(&mut self, index: usize, counter: &Counter, initial: Value, predicate: Predicate) {
        let (old, cfg) = (self.old, self.cfg);
        let Loop { header, ref blocks, .. } = cfg.loops[index];
        let Some(limit) = self.copied(counter.limit) else { return };
        let (tested, skipped) = counter.passed;
        let mut span = None;
        for &block in blocks
            .iter()
            .filter(|&&block| cfg.dominators.dominates(tested, block) && is_always_reached(cfg, header, block))
        {
            for &guard in &old[block].nodes[if block == tested { skipped } else { 0 }..] {
                if let (Op::Guard(true, _), None) = (old[guard].op, self.values[guard.index()])
                    && let Node { op: Op::Compare(Relation::Below), args, .. } = &old[old[guard].args[0]]
                    && let Some(length) = self.copied(args[1])
                    && old[args[0]].ty == Type::I32
                    && self.is_linear(args[0], counter.value, 4)
                {
                    let span = *span.get_or_insert_with(|| self.span(counter, initial, limit, predicate));
                    let is_evident =
                        args[0] == counter.value && counter.step > 0 && !counter.is_inclusive && length == limit;
                    if !is_evident || self.e.range(initial).low < 0 {
                        self.check_ends(args[0], length, counter, span, predicate);
                    }
                    self.e.compilation.count(Rewrite::RemovedRangeCheck);
                    self.values[guard.index()] = Some(Value::DEAD);
                }
            }
        }
    }

    /// Guards against wrapping, and finds the ends of the counter's run.
    fn span(
        &mut self,
        counter: &Counter,
        initial: Value,
        limit: Value,
        Predicate { state, reason }: Predicate,
    ) -> Span {
        let safe = Self::safe_limits(counter);
        let (low, high) = (self.e.integer(Type::I32, safe.low), self.e.integer(Type::I32, safe.high));
        for (x, y) in [(limit, low), (high, limit)] {
            let wraps = self.e.compare(Relation::Lt, x, y);
            self.e.guard(wraps, false, reason, state);
        }
        let (first, limit) = (self.e.widen(initial), self.e.widen(limit));
        let bound = self.e.binary_with(Binary::Sub, limit, counter.step.signum() * i64::from(!counter.is_inclusive));
        let (from, to) = if counter.step > 0 { (first, bound) } else { (bound, first) };
        let is_empty = self.e.compare(Relation::Lt, to, from);
        let distance = self.e.binary(Binary::Sub, bound, first);
        let unreached = self.e.binary_with(Binary::Rem, distance, counter.step);
        Span { first, last: self.e.binary(Binary::Sub, bound, unreached), is_empty }
    }

    /// If a linear index is within bounds at both ends when computed exactly, it is in between, and never wraps.
    fn check_ends(&mut self, index: Value, length: Value, counter: &Counter, span: Span, predicate: Predicate) {
        let is_negative = self.e.is_negative(length);
        self.e.guard(is_negative, false, predicate.reason, predicate.state);
        let length = self.e.widen(length);
        let [first, last] = [span.first, span.last].map(|end| {
            let index = self.evaluate(index, counter.value, end);
            self.e.compare(Relation::Below, index, length)
        });
        let both =
            if planted("range-checks.first-index-only") { first } else { self.e.binary(Binary::And, first, last) };
        let is_safe = self.e.binary(Binary::Or, both, span.is_empty);
        self.e.guard(is_safe, true, predicate.reason, predicate.state);
    }

    /// Whether a value is the counter with invariants added and at most one multiplied, which cannot overflow `I64`.
    fn is_linear(&mut self, value: Value, counter: Value, depth: u32) -> bool {
        let node = &self.old[value];
        let (Op::Binary(binary), &[x, y], 1..) = (node.op, &node.args[..], depth) else { return value == counter };
        let varying = match (self.copied(x), self.copied(y)) {
            (None, Some(_)) => x,
            (Some(_), None) if binary != Binary::Shl => y,
            _ => return false,
        };
        match binary {
            Binary::Add | Binary::Sub => self.is_linear(varying, counter, depth - 1),
            Binary::Mul => varying == counter,
            Binary::Shl => varying == counter && matches!(self.old.as_integer(y), Some(0..31)),
            _ => false,
        }
    }

    /// A linear value as `I64`, for one value of the counter.
    fn evaluate(&mut self, value: Value, counter: Value, at: Value) -> Value {
        if let Some(invariant) = self.copied(value) {
            return self.e.widen(invariant);
        }
        let node = &self.old[value];
        let (Op::Binary(binary), true) = (node.op, value != counter) else { return at };
        let x = self.evaluate(node.args[0], counter, at);
        let y = if binary == Binary::Shl { self.value(node.args[1]) } else { self.evaluate(node.args[1], counter, at) };
        self.e.binary(binary, x, y)
    }
}
