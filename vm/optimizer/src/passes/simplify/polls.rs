//! Drops the poll of an innermost loop that cannot run for long. The loops around it still poll, so the time to a
//! safepoint stays bounded.

use super::induction::Counter;
use super::{Copier, loop_size};
use crate::Pass;
use crate::compilation::Rewrite;
use crate::ir::*;

/// How many nodes may run without a poll: a fraction of a millisecond.
const MAX_WORK: i64 = 1 << 18;
/// A loop with fewer trips than this in the profile is guarded to be short, if its bounds do not show that.
const FEW_TRIPS: f32 = 64.0;

impl Copier<'_, '_> {
    pub(super) fn drop_poll_if_short(&mut self, index: usize, initial: &[Value], counters: &[Counter], trips: f32) {
        let (old, body) = (self.old, &self.cfg.loops[index]);
        let takes_long =
            |&node: &Value| matches!(old[node].op, Op::Call(..) | Op::Kernel(_) | Op::NewArray(_) | Op::MonitorEnter);
        if !body.is_innermost || body.blocks.iter().flat_map(|&block| &old[block].nodes).any(takes_long) {
            return;
        }
        let Some(counter) = counters.iter().find(|counter| self.cannot_wrap(counter)) else { return };
        let Some(limit) = self.copied(counter.limit) else { return };
        let (first, last) = (self.e.widen(initial[counter.position]), self.e.widen(limit));
        let (from, to) = if counter.step > 0 { (first, last) } else { (last, first) };
        let distance = self.e.binary(Binary::Sub, to, from);
        let most = MAX_WORK / loop_size(old, self.cfg, index) as i64 * counter.step.abs();
        let most = self.e.integer(Type::I64, most);
        let is_short = self.e.compare(Relation::Lt, distance, most);
        match self.e.known(is_short) {
            Some(true) => self.drop_poll(index),
            None if trips < FEW_TRIPS && self.e.compilation.speculates && self.e.compilation.runs(Pass::ShortLoops) => {
                if let [Some(predicate)] = self.predicates(body.header, initial, [Reason::LongLoop]) {
                    self.e.guard(is_short, true, predicate.reason, predicate.state);
                    self.drop_poll(index);
                }
            }
            _ => {}
        }
    }

    /// For the loop that finishes what a main loop leaves.
    pub(super) fn drop_poll_of_rest(&mut self, index: usize, counter: &Counter) {
        if self.cannot_wrap(counter) && !self.unpolled[index] {
            self.drop_poll(index);
        }
    }

    fn drop_poll(&mut self, index: usize) {
        if self.e.compilation.runs(Pass::ShortLoops) {
            self.e.compilation.count(Rewrite::RemovedPoll);
            self.unpolled[index] = true;
        }
    }
}
