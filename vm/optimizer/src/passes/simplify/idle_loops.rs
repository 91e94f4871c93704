//! Skips the iterations of a loop that does nothing but count. Each parameter starts at the value that it would have
//! once the first test is about to fail. The loop itself stays for what is left, so its exits need no change.

use super::Copier;
use super::induction::step;
use crate::Pass;
use crate::compilation::Rewrite;
use crate::emit::Range;
use crate::ir::*;

/// A signed comparison between a counter and an invariant, which must come out one way for the loop to go on.
struct Test {
    /// Of the counter, among the header's parameters.
    position: usize,
    /// What is added to the counter before it is compared.
    offset: i64,
    step: i64,
    limit: Value,
    is_counter_first: bool,
    holds: bool,
}

/// The conditions of a loop's guards and exits, each with the outcome that stays in the loop. `None` if an iteration
/// may have an effect, or leave in any other way.
fn conditions(graph: &Graph, cfg: &Cfg, index: usize) -> Option<Vec<(Value, bool)>> {
    let stays = |block: Block| cfg.loop_contains(index, block);
    let mut conditions = Vec::new();
    for &block in &cfg.loops[index].blocks {
        for node in graph[block].nodes.iter().map(|&node| &graph[node]) {
            match node.op {
                Op::Guard(holds, _) => conditions.push((node.args[0], holds)),
                op if op == Op::Poll || op.is_pure() => {}
                _ => return None,
            }
        }
        match graph[block].exit {
            ref exit if exit.successors().into_iter().all(stays) => {}
            Exit::Branch { condition, yes, .. } => conditions.push((condition, stays(yes))),
            _ => return None,
        }
    }
    Some(conditions)
}

impl Copier<'_, '_> {
    /// Advances `values`, the arguments with which the loop is entered.
    pub(super) fn skip_idle_iterations(&mut self, index: usize, values: &mut [Value]) -> Option<()> {
        let body = Some(&self.cfg.loops[index]).filter(|body| body.is_innermost)?;
        let conditions = conditions(self.old, self.cfg, index)?;
        let tests: Vec<Test> = conditions.into_iter().map(|it| self.as_test(body.header, it)).collect::<Option<_>>()?;
        let strides: Vec<Value> =
            (0..values.len()).map(|it| self.invariant_stride(body.header, it)).collect::<Option<_>>()?;
        (!tests.is_empty() && self.e.compilation.runs(Pass::IdleLoops)).then_some(())?;
        self.e.compilation.count(Rewrite::SkippedLoop);

        let bounds: Vec<Value> =
            tests.iter().map(|test| self.passing_iterations(test, values[test.position])).collect();
        let skipped = bounds.into_iter().reduce(|least, bound| self.e.binary(Binary::Min, least, bound))?;
        for (value, stride) in values.iter_mut().zip(strides) {
            let times = match self.e.graph[*value].ty {
                Type::I32 => self.e.unary(Unary::Convert, Type::I32, skipped),
                _ => skipped,
            };
            let advance = self.e.binary(Binary::Mul, times, stride);
            *value = self.e.binary(Binary::Add, *value, advance);
        }
        Some(())
    }

    fn as_test(&mut self, header: Block, (condition, holds): (Value, bool)) -> Option<Test> {
        let old = self.old;
        let (Op::Compare(Relation::Lt), &[x, y]) = (old[condition].op, &old[condition].args[..]) else { return None };
        let is_counter_first = self.copied(x).is_none();
        let (counter, limit) = if is_counter_first { (x, y) } else { (y, x) };
        let (base, offset) = old.split_offset(counter);
        let position = old[header].params.iter().position(|&param| Some(param) == base)?;
        let step = step(old, self.cfg, header, position)?;
        Some(Test { position, offset, step, limit: self.copied(limit)?, is_counter_first, holds })
    }

    /// What each iteration adds to an integer parameter.
    fn invariant_stride(&mut self, header: Block, position: usize) -> Option<Value> {
        let (old, param) = (self.old, self.old[header].params[position]);
        let mut carried = self.cfg.back_edges(header).map(|from| old.jump_args(from)[position]);
        let sum = carried.next().filter(|&sum| carried.all(|other| other == sum) && !old[sum].ty.is_float())?;
        match (old[sum].op, &old[sum].args[..]) {
            (Op::Binary(Binary::Add), &[base, stride] | &[stride, base]) if base == param => self.copied(stride),
            _ => None,
        }
    }

    /// As an `I64`, a number of iterations in which the test is sure to pass. The counter does not wrap during them.
    fn passing_iterations(&mut self, test: &Test, initial: Value) -> Value {
        let start = self.e.binary_with(Binary::Add, initial, test.offset);
        let (x, y) = if test.is_counter_first { (start, test.limit) } else { (test.limit, start) };
        let is_less = self.e.compare(Relation::Lt, x, y);

        let (all, must_stay_below) = (Range::full(Type::I32), test.is_counter_first == test.holds);
        let end = match (test.step > 0, must_stay_below) {
            (true, false) => self.e.integer(Type::I64, all.high),
            (false, true) => self.e.integer(Type::I64, all.low),
            _ => self.e.widen(test.limit),
        };
        let start = self.e.widen(start);
        let (from, to) = if test.step > 0 { (start, end) } else { (end, start) };
        let distance = self.e.binary(Binary::Sub, to, from);
        let (some, none) = (self.e.binary_with(Binary::Div, distance, test.step.abs()), self.e.zero(Type::I64));
        if test.holds { self.e.select(is_less, some, none) } else { self.e.select(is_less, none, some) }
    }
}
