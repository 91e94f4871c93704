//! Branches, merges and loops. A merge gets a parameter only where its paths bring different values.

use std::collections::BTreeMap;

use super::memory::Memory;
use super::{Effects, Emitter, Range};
use crate::Pass;
use crate::compilation::Rewrite;
use crate::ir::*;

/// A branch that goes each way at least this often is hard to predict, so a conditional move is cheaper.
const UNPREDICTABLE: f32 = 0.15;

/// An unfinished block, set aside.
pub struct Path {
    block: Block,
    memory: Memory,
}

/// A place that paths go to, each with as many values.
#[derive(Default)]
pub struct Label {
    arrivals: Vec<(Path, Vec<Value>)>,
}

impl Label {
    pub fn frequency(&self, graph: &Graph) -> f32 {
        self.arrivals.iter().map(|(path, _)| graph[path.block].frequency).sum()
    }

    /// One label for each key that the values of some path have, in the order of the keys.
    pub fn divide<K: Ord>(self, key: impl Fn(&[Value]) -> K) -> Vec<Label> {
        let mut groups = BTreeMap::<K, Label>::new();
        for arrival in self.arrivals {
            groups.entry(key(&arrival.1)).or_default().arrivals.push(arrival);
        }
        groups.into_values().collect()
    }
}

pub struct LoopHeader {
    block: Block,
    /// For each parameter, its position among the loop's values.
    positions: Vec<usize>,
}

impl Emitter<'_> {
    /// Sets the current block aside, which leaves the emitter where control cannot reach.
    pub fn suspend(&mut self) -> Option<Path> {
        Some(Path { block: self.block.take()?, memory: std::mem::take(&mut self.memory) })
    }

    /// Continues a path, if there is one. The current block must be finished or set aside.
    pub fn resume(&mut self, path: Option<Path>) -> bool {
        debug_assert!(self.block.is_none());
        if let Some(path) = path {
            (self.block, self.memory) = (Some(path.block), path.memory);
        }
        self.is_reachable()
    }

    /// Ends the block with an exit that has no successor.
    pub fn finish(&mut self, exit: Exit) {
        if let Some(path) = self.suspend() {
            self.graph[path.block].exit = exit;
        }
    }

    fn fork(&mut self, from: &Path, share: f32) -> Path {
        let frequency = self.graph[from.block].frequency;
        // Only a share of zero makes a block cold, never underflow.
        let scaled = if frequency > 0.0 && share > 0.0 { (frequency * share).max(1e-9) } else { 0.0 };
        let block = self.graph.add_block(scaled);
        self.dominators.insert(block, from.block);
        Path { block, memory: from.memory.clone() }
    }

    /// Continues where the condition is `holds`, which has the given probability, and returns the other path.
    pub fn branch(&mut self, condition: Value, holds: bool, probability: f32) -> Option<Path> {
        let (condition, holds) = self.strip_negation(condition, holds);
        if let Some(outcome) = self.known(condition) {
            self.compilation.count(Rewrite::DecidedBranch);
            return if outcome == holds { None } else { self.suspend() };
        }
        let from = self.suspend()?;
        let (this, other) = (self.fork(&from, probability), self.fork(&from, 1.0 - probability));
        self.graph[from.block].exit = match holds {
            true => Exit::Branch { condition, yes: this.block, no: other.block, probability },
            false => Exit::Branch { condition, yes: other.block, no: this.block, probability: 1.0 - probability },
        };
        self.block = Some(other.block);
        self.assume(condition, !holds);
        (self.block, self.memory) = (Some(this.block), this.memory);
        self.assume(condition, holds);
        Some(other)
    }

    /// Deoptimizes unless the condition is `holds`.
    pub fn guard(&mut self, condition: Value, holds: bool, reason: Reason, state: State) {
        let (condition, holds) = self.strip_negation(condition, holds);
        match self.known(condition) {
            Some(outcome) if outcome == holds => self.compilation.count(Rewrite::DecidedBranch),
            Some(_) => self.finish(Exit::Deoptimize(reason, state)),
            None => {
                self.emit(Op::Guard(holds, reason), Type::Void, &[condition], Some(state), Stamp::default());
                self.assume(condition, holds);
            }
        }
    }

    /// Ends the block with a switch among targets that have the given probabilities. The cases and the default name
    /// targets by index. Returns a path for each target that can be reached.
    pub fn switch(&mut self, key: Value, cases: &[(i32, usize)], default: usize, shares: &[f32]) -> Vec<Option<Path>> {
        let mut paths: Vec<Option<Path>> = shares.iter().map(|_| None).collect();
        let range = self.range(key);
        let mut cases: Vec<_> = cases.iter().copied().filter(|case| range.contains(case.0.into())).collect();
        let is_exhaustive = cases.len() as i64 == range.high - range.low + 1;
        let default = if is_exhaustive { cases[0].1 } else { default };
        cases.retain(|case| case.1 != default);
        if cases.is_empty() {
            paths[default] = self.suspend();
            return paths;
        }
        let Some(from) = self.suspend() else { return paths };
        let mut block_of = |target: usize| paths[target].get_or_insert_with(|| self.fork(&from, shares[target])).block;
        let cases = cases.into_iter().map(|(key, target)| (key, block_of(target))).collect();
        let default = block_of(default);
        self.graph[from.block].exit = Exit::Switch { key, cases, default };
        paths
    }

    /// Follows a call that catches. Continues where it returned, and gives the path that brings its exception.
    pub fn catch(&mut self, probability: f32) -> Label {
        let Some(from) = self.suspend() else { return Label::default() };
        let (normal, handler) = (self.fork(&from, 1.0), self.fork(&from, probability));
        self.graph[from.block].exit = Exit::Try { normal: normal.block, handler: handler.block };
        let exception = self.append(handler.block, Op::Caught, Type::Ref, &[], None, Stamp::default());
        self.resume(Some(normal));
        Label { arrivals: vec![(handler, vec![exception])] }
    }

    pub fn jump(&mut self, label: &mut Label, values: &[Value]) {
        label.arrivals.extend(self.suspend().map(|path| (path, values.to_vec())));
    }

    /// Continues where the paths to a label meet, with their merged values. `None` if no path goes there.
    pub fn bind(&mut self, label: Label) -> Option<Vec<Value>> {
        let mut arrivals = label.arrivals;
        if arrivals.len() <= 1 {
            let (path, values) = arrivals.pop()?;
            self.resume(Some(path));
            return Some(values);
        }
        let blocks = arrivals.iter().map(|(path, _)| path.block);
        let dominator = blocks.clone().reduce(|a, b| self.dominators.common(a, b))?;
        if let Some(values) = self.undo_branch(dominator, &mut arrivals) {
            return Some(values);
        }
        let block = self.graph.add_block(arrivals.iter().map(|(path, _)| self.graph[path.block].frequency).sum());
        self.dominators.insert(block, dominator);

        // What memory holds is merged like any other value. Most of those parameters will turn out dead.
        let cells = Memory::disagreements(arrivals.iter().map(|(path, _)| &path.memory));
        for (_, column) in &cells {
            arrivals.iter_mut().zip(column).for_each(|((_, values), &value)| values.push(value));
        }
        let mut values = arrivals[0].1.clone();
        let mut positions: Vec<usize> = Vec::new();
        for position in 0..values.len() {
            let (first, mut column) = (values[position], arrivals.iter().map(|(_, values)| values[position]));
            let same_as = |other: usize| arrivals.iter().all(|(_, values)| values[other] == values[position]);
            if column.clone().all(|value| value == first) {
                continue;
            } else if column
                .any(|value| self.graph[value].ty != self.graph[first].ty || self.graph[value].ty == Type::Void)
            {
                values[position] = Value::DEAD;
            } else if let Some(&twin) = positions.iter().rev().take(16).find(|&&other| same_as(other)) {
                values[position] = values[twin];
            } else {
                values[position] = self.merge_param(block, &arrivals, position);
                positions.push(position);
            }
        }
        self.memory = std::mem::take(&mut arrivals[0].0.memory);
        for (index, (path, values)) in arrivals.iter().enumerate() {
            if index > 0 {
                self.memory.intersect(&path.memory);
            }
            self.graph[path.block].exit = Exit::Jump(block, positions.iter().map(|&at| values[at]).collect());
        }
        let contents = values.drain(values.len() - cells.len()..);
        cells.into_iter().zip(contents).for_each(|((cell, _), value)| self.memory.add(cell, value));
        self.block = Some(block);
        Some(values)
    }

    /// Adds a parameter, with what every path knows of its argument.
    fn merge_param(&mut self, block: Block, arrivals: &[(Path, Vec<Value>)], position: usize) -> Value {
        let ty = self.graph[arrivals[0].1[position]].ty;
        let param = self.graph.add_param(block, ty);
        let (mut range, mut stamp, mut has_null) = (None::<Range>, None::<Stamp>, false);
        for (path, values) in arrivals {
            let value = values[position];
            self.block = Some(path.block);
            if ty.is_integer() {
                range = Some(range.map_or(self.range(value), |range| range.union(self.range(value))));
            } else if self.is_null(value) {
                has_null = true;
            } else if ty == Type::Ref {
                stamp = Some(stamp.map_or(self.stamp(value), |stamp| self.union(stamp, self.stamp(value))));
            }
        }
        if let Some(range) = range {
            self.define_range(param, range);
        }
        if let Some(stamp) = stamp {
            self.graph[param].stamp = Stamp { non_null: stamp.non_null && !has_null, ..stamp };
        }
        param
    }

    /// Replaces a branch whose arms do nothing but choose values by selects.
    fn undo_branch(&mut self, from: Block, arrivals: &mut [(Path, Vec<Value>)]) -> Option<Vec<Value>> {
        let Exit::Branch { condition, yes, no, probability } = self.graph[from].exit else { return None };
        let [first, second] = arrivals else { return None };
        let ((path, if_true), (other, if_false)) = if first.0.block == yes { (first, second) } else { (second, first) };
        if (path.block, other.block) != (yes, no)
            || !self.graph[yes].nodes.is_empty()
            || !self.graph[no].nodes.is_empty()
        {
            return None;
        }
        let pairs: Vec<(Value, Value)> = if_true.iter().copied().zip(if_false.iter().copied()).collect();
        let is_bit =
            |value: Value| self.graph[value].ty == Type::I32 && matches!(self.graph.as_integer(value), Some(0 | 1));
        let is_unpredictable =
            self.compilation.speculates && (UNPREDICTABLE..1.0 - UNPREDICTABLE).contains(&probability);
        let pays = |&(a, b): &(Value, Value)| {
            let are_integers = self.graph[a].ty.is_integer() && self.graph[a].ty == self.graph[b].ty;
            is_bit(a) && is_bit(b) || is_unpredictable && are_integers
        };
        let mut choices = pairs.iter().filter(|(a, b)| a != b);
        if choices.clone().count() > 2 || !choices.all(pays) || !self.compilation.runs(Pass::Selects) {
            return None;
        }
        self.compilation.count(Rewrite::Selected);
        (self.block, self.memory) = (Some(from), std::mem::take(&mut path.memory));
        Some(pairs.into_iter().map(|(a, b)| if a == b { a } else { self.select(condition, a, b) }).collect())
    }

    /// Enters a loop that runs about `trips` times and has the given effects. The values that vary become parameters.
    pub fn enter_loop(
        &mut self,
        values: &mut [Value],
        varies: impl Fn(usize) -> bool,
        effects: &Effects,
        trips: f32,
    ) -> Option<LoopHeader> {
        let from = self.block?;
        let block = self.graph.add_block((self.frequency() * trips).min(1e12));
        self.dominators.insert(block, from);
        let positions: Vec<usize> = (0..values.len()).filter(|&at| values[at] != Value::DEAD && varies(at)).collect();
        self.graph[from].exit = Exit::Jump(block, positions.iter().map(|&at| values[at]).collect());
        for &at in &positions {
            values[at] = self.graph.add_param(block, self.graph[values[at]].ty);
        }
        self.block = Some(block);
        self.memory.forget(effects);
        Some(LoopHeader { block, positions })
    }

    pub fn repeat(&mut self, header: &LoopHeader, values: &[Value]) {
        self.finish(Exit::Jump(header.block, header.positions.iter().map(|&at| values[at]).collect()));
    }
}
