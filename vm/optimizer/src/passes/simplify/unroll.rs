//! Puts a main loop before a small counted loop, which runs several iterations for each poll and test. The original
//! loop does the rest and is the only way out, so the code after it needs no change. A loop of a few known trips
//! is unrolled away.

use super::induction::Counter;
use super::{Copier, header_poll, loop_size};
use crate::Pass;
use crate::compilation::Rewrite;
use crate::emit::{Effects, LoopHeader, Path, Range};
use crate::ir::*;

/// In nodes, over all copies.
const MAX_SIZE: usize = 80;
const MAX_FULL_SIZE: usize = 200;
const MAX_FACTOR: usize = 4;
/// How often the main loop must be expected to run.
const MIN_MAIN_TRIPS: f32 = 4.0;

impl Copier<'_, '_> {
    /// The counter of an innermost loop that only the test in its header ends, and that calls nothing.
    fn controlling<'c>(&mut self, index: usize, counters: &'c [Counter]) -> Option<&'c Counter> {
        let (old, cfg) = (self.old, self.cfg);
        let Loop { header, ref blocks, is_innermost, .. } = cfg.loops[index];
        let counter =
            counters.iter().find(|counter| counter.passed.1 == 0 && cfg.predecessors(counter.passed.0) == [header])?;
        let stays = |&block: &Block| old[block].exit.successors().iter().all(|&next| cfg.loop_contains(index, next));
        let is_light =
            |&node: &Value| !matches!(old[node].op, Op::Call(..) | Op::Kernel(_) | Op::MonitorEnter | Op::Atomic(..));
        let is_simple = is_innermost
            && blocks[1..].iter().all(stays)
            && blocks.iter().flat_map(|&block| &old[block].nodes).all(is_light);
        (is_simple && header_poll(old, header).is_some() && self.copied(counter.limit).is_some()).then_some(counter)
    }

    /// Copies every iteration of a loop whose few trips are known, and then leaves it.
    pub(super) fn unroll_fully(&mut self, index: usize, values: &[Value], counters: &[Counter]) -> Option<()> {
        let (counter, body) = (self.controlling(index, counters)?, &self.cfg.loops[index]);
        let (first, limit) = (values[counter.position], self.value(counter.limit));
        let (first, limit) = (self.e.graph.as_integer(first)?, self.e.graph.as_integer(limit)?);
        let distance = (limit - first) * counter.step.signum() + i64::from(counter.is_inclusive);
        let trips = (distance.max(0) as usize).div_ceil(counter.step.unsigned_abs() as usize);
        let wraps = !Range::full(Type::I32).contains(first + trips as i64 * counter.step);
        (!wraps
            && trips * loop_size(self.old, self.cfg, index) <= MAX_FULL_SIZE
            && self.e.compilation.runs(Pass::Unroll))
        .then_some(())?;
        self.e.compilation.count(Rewrite::UnrolledLoop);
        let mut carried = values.to_vec();
        for _ in 0..trips {
            carried = self.copy_iteration(index, counter, &carried).unwrap_or(carried);
            self.forget_iteration(index);
        }
        let header = &self.old[body.header];
        self.define(&header.params, &carried);
        self.copy_nodes(body.header, 1);
        self.goto(header.exit.successors().into_iter().find(|&next| next != counter.passed.0)?, &[]);
        Some(())
    }

    /// Emits a main loop if one pays, and leaves in `values` what the original loop starts with. Gives the trips that
    /// are left for it.
    pub(super) fn main_loop(
        &mut self,
        index: usize,
        values: &mut [Value],
        effects: &Effects,
        counters: &[Counter],
        trips: f32,
    ) -> Option<f32> {
        let counter = self.controlling(index, counters)?;
        self.vectorize(index, values, effects, counter, trips)
            .or_else(|| self.unroll(index, values, effects, counter, trips))
    }

    fn unroll(
        &mut self,
        index: usize,
        values: &mut [Value],
        effects: &Effects,
        counter: &Counter,
        trips: f32,
    ) -> Option<f32> {
        let body = &self.cfg.loops[index];
        let most =
            (MAX_SIZE / loop_size(self.old, self.cfg, index)).min((trips / MIN_MAIN_TRIPS) as usize).min(MAX_FACTOR);
        (most >= 2 && counter.step.abs() < 1 << 20 && self.e.compilation.runs(Pass::Unroll)).then_some(())?;
        self.e.compilation.count(Rewrite::UnrolledLoop);
        let factor = 1 << most.ilog2();
        let limit = self.main_limit(counter, factor);
        let (header, rest) =
            self.enter_main_loop(body.header, values, effects, counter, limit, trips / factor as f32)?;
        let mut carried = values.to_vec();
        for _ in 0..factor {
            carried = self.copy_iteration(index, counter, &carried).unwrap_or(carried);
            self.forget_iteration(index);
        }
        self.e.repeat(&header, &carried);
        self.e.resume(rest);
        self.drop_poll_of_rest(index, counter);
        Some(factor as f32 / 2.0)
    }

    /// Starts a loop with the old header's poll, and goes on where the counter is before `limit`. Gives the way out.
    pub(super) fn enter_main_loop(
        &mut self,
        old_header: Block,
        values: &mut [Value],
        effects: &Effects,
        counter: &Counter,
        limit: Value,
        trips: f32,
    ) -> Option<(LoopHeader, Option<Path>)> {
        let (all, start) = (Range::full(Type::I32), self.e.range(values[counter.position]));
        let header = self.e.enter_loop(values, |_| true, effects, trips)?;
        // Later iterations find an object from before the loop written to, and perhaps promoted.
        self.youngest = None;
        let current = values[counter.position];
        let (range, low, high) = match counter.step > 0 {
            true => (Range { low: start.low, ..all }, current, limit),
            false => (Range { high: start.high, ..all }, limit, current),
        };
        self.e.define_range(current, range);
        self.define(&self.old[old_header].params, values);
        if self.needs_poll(old_header) {
            self.copy_node(old_header, self.old[old_header].nodes[0]);
        }
        let has_room = self.e.compare(Relation::Lt, low, high);
        Some((header, self.e.branch(has_room, true, 1.0 - 1.0 / trips)))
    }

    /// While the counter is strictly before this, `factor` more iterations pass the test and the counter does not wrap.
    pub(super) fn main_limit(&mut self, counter: &Counter, factor: usize) -> Value {
        let (limit, all) = (self.value(counter.limit), Range::full(Type::I32));
        let margin = counter.step * factor as i64 - counter.step.signum();
        let (clamp, extreme) = if counter.step > 0 { (Binary::Max, all.low) } else { (Binary::Min, all.high) };
        let limit = self.e.binary_with(clamp, limit, extreme + margin);
        self.e.binary_with(Binary::Sub, limit, margin)
    }

    /// Copies the blocks of one iteration without the poll and the test. Gives what it passes to the next.
    fn copy_iteration(&mut self, index: usize, counter: &Counter, values: &[Value]) -> Option<Vec<Value>> {
        let body = &self.cfg.loops[index];
        let header = &self.old[body.header];
        self.define(&header.params, values);
        self.copy_nodes(body.header, 1);
        if let (Exit::Branch { condition, yes, .. }, true) = (&header.exit, self.e.is_reachable()) {
            let condition = self.value(*condition);
            self.e.assume(condition, *yes == counter.passed.0);
        }
        self.goto(counter.passed.0, &[]);
        for &block in &body.blocks[1..] {
            if self.enter(block) {
                self.copy_block(block);
            }
        }
        // The original loop has not been entered yet, so its back edges have gathered at its label.
        self.bind(body.header)
    }

    pub(super) fn forget_iteration(&mut self, index: usize) {
        for data in self.cfg.loops[index].blocks.iter().map(|&block| &self.old[block]) {
            for &value in data.params.iter().chain(&data.nodes) {
                self.values[value.index()] = None;
                self.old[value]
                    .state
                    .into_iter()
                    .flat_map(|state| self.old.chain(state))
                    .for_each(|state| self.states[state.index()] = None);
            }
        }
    }
}
