//! Copies a small merge for each path that brings what decides its test, so that the path goes straight on. Inlined
//! methods that return a boolean, a code or null leave this shape, and so do pattern switches.

use super::{Copier, Duplicates};
use crate::Pass;
use crate::compilation::{Compilation, Rewrite};
use crate::ir::*;

/// In nodes.
const MAX_SIZE: usize = 6;
const MAX_PATHS: usize = 16;
/// How many merges a value may pass on the way to its test.
const MAX_DEPTH: usize = 4;
/// In runs for each entry to the compiled method. Rarer merges are not worth another copy of the graph.
const MIN_FREQUENCY: f32 = 0.05;

/// A block that is copied once for each kind of value that its key has.
#[derive(Clone, Copy)]
pub(super) struct Junction {
    pub block: Block,
    pub key: Value,
}

impl Duplicates {
    /// `None` if there is no jump to thread.
    pub fn junctions(compilation: &Compilation, graph: &Graph, cfg: &Cfg) -> Option<Duplicates> {
        let mut found = Vec::new();
        for &block in cfg.order.iter().filter(|&&block| graph[block].frequency >= MIN_FREQUENCY) {
            if let Some(key) = tested(graph, block) {
                gather(graph, cfg, Junction { block, key }, MAX_DEPTH, &mut found);
            }
        }
        (!found.is_empty() && compilation.runs(Pass::ThreadJumps)).then(|| Duplicates::splitting(graph, cfg, found))?
    }
}

/// The one value that the exit of a block depends on, or else a number that one of its guards does.
fn tested(graph: &Graph, block: Block) -> Option<Value> {
    let operand = |condition: Value| match (graph[condition].op, &graph[condition].args[..]) {
        (Op::Compare(_), &[x, y]) if graph[x].ty == Type::Ref => {
            (graph.as_constant(y) == Some(Constant::Null)).then_some(x)
        }
        (Op::Compare(_), &[x, y]) => graph.as_constant(y).and(Some(x)).or(graph.as_constant(x).and(Some(y))),
        _ => Some(condition),
    };
    let BlockData { params, nodes, exit, .. } = &graph[block];
    match *exit {
        Exit::Switch { key, .. } => Some(key),
        Exit::Branch { condition, .. } => operand(condition).or_else(|| {
            let guards = nodes.iter().take(MAX_SIZE).filter(|&&node| matches!(graph[node].op, Op::Guard(..)));
            let mut guarded = guards.filter_map(|&guard| operand(graph[guard].args[0]));
            guarded.find(|value| params.contains(value) && graph[*value].ty != Type::Ref)
        }),
        _ => None,
    }
}

/// What a test can tell of a value without running it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Constant(Value),
    Object,
    Unknown,
}

fn kind(graph: &Graph, value: Value) -> Kind {
    match graph[value].op {
        Op::Const(Constant::Object(_)) => Kind::Object,
        Op::Const(_) => Kind::Constant(value),
        _ if graph[value].ty == Type::Ref && graph[value].stamp.non_null => Kind::Object,
        _ => Kind::Unknown,
    }
}

/// Adds a junction and the merges that feed it, if some path to it knows the key.
fn gather(graph: &Graph, cfg: &Cfg, junction: Junction, depth: usize, found: &mut Vec<Junction>) -> bool {
    let (Junction { block, key }, paths) = (junction, cfg.predecessors(junction.block));
    let BlockData { params, nodes, .. } = &graph[block];
    let is_light = |&node: &Value| match graph[node].op {
        Op::Box | Op::Kernel(_) => false,
        op => op.is_removable() || matches!(op, Op::Guard(..) | Op::Checkpoint),
    };
    if nodes.len() > MAX_SIZE || paths.len() > MAX_PATHS || cfg.loop_at(block).is_some() || !nodes.iter().all(is_light)
    {
        return false;
    }
    let is_known = match (params.iter().position(|&param| param == key), paths) {
        (Some(position), _) => paths.iter().fold(false, |is_known, &from| {
            let feeder = Junction { block: from, key: graph.jump_args(from)[position] };
            let brings_known = kind(graph, feeder.key) != Kind::Unknown
                || depth > 0
                    && graph[from].params.contains(&feeder.key)
                    && gather(graph, cfg, feeder, depth - 1, found);
            is_known || brings_known
        }),
        // A second test, right after the first.
        (None, &[from]) => found.iter().rev().take(MAX_PATHS).any(|other| (other.block, other.key) == (from, key)),
        (None, _) => false,
    };
    if is_known {
        found.push(junction);
    }
    is_known
}

impl Copier<'_, '_> {
    pub(super) fn split(&mut self, Junction { block, key }: Junction) {
        let data = &self.old[block];
        let mut passed = data.params.iter().copied().chain(self.duplicates.carried_to(self.cfg, block));
        let position = passed.position(|value| value == key);
        drop(passed);
        let label = std::mem::take(&mut self.labels[block.index()]);
        for group in label.divide(|values| position.map_or(Kind::Unknown, |at| kind(&self.e.graph, values[at]))) {
            self.labels[block.index()] = group;
            data.nodes.iter().for_each(|node| self.values[node.index()] = None);
            self.forget_stale_states();
            if self.enter(block) {
                self.e.compilation.count(Rewrite::ThreadedJump);
                self.copy_block(block);
            }
        }
    }

    /// The probability of a junction's branch, for what is left after the paths that were threaded.
    pub(super) fn remaining_probability(&self, yes: Block, no: Block, probability: f32) -> f32 {
        let [to_yes, to_no] = [yes, no].map(|target| self.labels[target.index()].frequency(&self.e.graph));
        let left = self.e.frequency();
        if to_yes + to_no == 0.0 || left == 0.0 || probability == 0.0 || probability == 1.0 {
            return probability;
        }
        // Counts that were taken from all callers can be far off here, so neither way gets rare that was not.
        let least = probability.min(1.0 - probability).min(0.1);
        (((left + to_yes + to_no) * probability - to_yes) / left).max(least).min(1.0 - least)
    }
}
