//! Emits before a loop what would be the same in every iteration.
//!
//! A guard may move up freely, since failing early only costs time. A load moves up when what is known before the loop
//! proves it safe, so no record is needed of which check it relied on.

use super::induction::{Counter, is_always_reached, stride, strided_counters};
use super::{Copier, header_poll};
use crate::compilation::Rewrite;
use crate::emit::Effects;
use crate::ir::*;
use crate::{Pass, Site};

/// Nothing is moved from a block that runs in fewer of the iterations than this.
const FREQUENT: f32 = 0.2;
/// Testing a range costs about as much as this many checks.
const MIN_TRIPS: f32 = 4.0;

/// The guards that may be placed before a loop.
#[derive(Clone, Copy)]
pub(super) struct Predicate {
    pub state: State,
    pub reason: Reason,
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
        let reasons = [Reason::LoopPredicate, Reason::ProfilePredicate, Reason::RangePredicate];
        let [always, usually, in_range] = self.predicates(header, initial, reasons);

        for &block in blocks {
            let share = old[block].frequency / old[header].frequency;
            let is_always = is_always_reached(cfg, header, block);
            if (is_always || share >= FREQUENT) && compilation.runs(Pass::Hoist) {
                let predicate = if is_always { always } else { usually };
                old[block].nodes.iter().for_each(|&node| self.hoist_node(node, effects, predicate));
            }
        }
        if let Some(predicate) =
            in_range.filter(|_| trips >= MIN_TRIPS && !counters.is_empty() && compilation.runs(Pass::RangeChecks))
        {
            for counter in counters {
                self.remove_range_checks(index, counter, None, initial, predicate);
            }
        }
        for counter in strided_counters(old, cfg, index) {
            if let Some(stride) = stride(old, cfg, header, counter.position).and_then(|stride| self.copied(stride))
                && let Some(predicate) = in_range.filter(|_| trips >= MIN_TRIPS && compilation.runs(Pass::Strides))
            {
                self.remove_range_checks(index, &counter, Some(stride), initial, predicate);
            }
        }
    }

    /// For each reason, a way to guard before a loop, unless such a guard has failed there.
    pub(super) fn predicates<const N: usize>(
        &mut self,
        header: Block,
        initial: &[Value],
        reasons: [Reason; N],
    ) -> [Option<Predicate>; N] {
        let compilation = self.e.compilation;
        let poll = header_poll(self.old, header).filter(|_| compilation.speculates);
        let state = poll.map(|poll| self.entry_state(header, initial, poll));
        let site = state.map(|state| Site { method: self.e.graph[state].method, bci: self.e.graph[state].bci });
        reasons.map(|reason| compilation.may_speculate(site?, reason).then_some(Predicate { state: state?, reason }))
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
            (Op::Load(access), _) if access.order == Order::Plain && !effects.may_change(access) => {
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
            Place::Offset | Place::Unsafe | Place::Buffer => false,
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
}
