//! Peeling and unswitching, which copy a small innermost loop twice.
//!
//! The code after such a loop, or after a junction, may be reached from any of its copies. So the values that it uses
//! from there travel along its edges like arguments, and the emitter merges them where they differ.

use super::induction::is_always_reached;
use super::thread_jumps::Junction;
use super::{Copier, header_poll, loop_size, trips};
use crate::Pass;
use crate::compilation::{Compilation, Rewrite};
use crate::ir::*;

/// In nodes.
const MAX_SIZE: usize = 100;
const MIN_TRIPS: f32 = 6.0;
/// In runs of the header for each entry to the compiled method.
const MIN_FREQUENCY: f32 = 2.0;
/// These two keep the time to copy the rest of the graph linear.
const MAX_LOOPS: usize = 4;
const MAX_OUTPUTS: usize = 32;

#[derive(Clone, Copy)]
pub(super) enum Change {
    /// Runs the first iteration before the loop, which settles a check, an exit or a flag for all the others.
    Peel,
    /// Tests this invariant condition once, and then enters a loop that knows the outcome.
    Unswitch(Value),
}

/// A value that is computed in a changed loop or a junction, and used outside it.
#[derive(Clone, Copy)]
struct Output {
    value: Value,
    home: Block,
    of_loop: Option<usize>,
}

#[derive(Default)]
pub struct Duplicates {
    /// By loop index.
    changes: Vec<(usize, Change)>,
    /// Sorted by block.
    junctions: Vec<Junction>,
    outputs: Vec<Output>,
    /// The states that hold a value which has several copies.
    stale: Vec<State>,
}

impl Duplicates {
    /// Invariants must have been hoisted. `None` if no loop is to change.
    pub fn choose(compilation: &Compilation, graph: &Graph, cfg: &Cfg) -> Option<Duplicates> {
        let mut candidates = (0..cfg.loops.len()).filter(|&index| is_candidate(graph, cfg, index)).peekable();
        candidates.peek()?;
        let homes = homes(graph, cfg);
        let mut plan = Duplicates::default();
        let changes = candidates.filter_map(|index| Some((index, change(compilation, graph, cfg, index, &homes)?)));
        for (index, change) in changes.take(MAX_LOOPS) {
            let values = used_elsewhere(graph, cfg, &homes, |home, user| {
                cfg.loop_contains(index, home) && !cfg.loop_contains(index, user)
            });
            let outputs =
                values.into_iter().map(|value| Output { value, home: homes[value.index()], of_loop: Some(index) });
            if plan.outputs.len() + outputs.len() <= MAX_OUTPUTS {
                plan.changes.push((index, change));
                plan.outputs.extend(outputs);
            }
        }
        plan.stale = states_with(graph, |value| plan.outputs.iter().any(|output| output.value == value));
        (!plan.changes.is_empty()).then_some(plan)
    }

    /// Takes the most frequent junctions, as far as their outputs allow.
    pub(super) fn splitting(graph: &Graph, cfg: &Cfg, mut junctions: Vec<Junction>) -> Option<Duplicates> {
        let (homes, mut is_split) = (homes(graph, cfg), vec![false; graph.block_count()]);
        junctions.iter().for_each(|junction| is_split[junction.block.index()] = true);
        let mut values = used_elsewhere(graph, cfg, &homes, |home, user| is_split[home.index()] && home != user);
        values.sort_by_key(|value| homes[value.index()]);
        junctions.sort_by(|a, b| graph[b.block].frequency.total_cmp(&graph[a.block].frequency));
        let mut plan = Duplicates::default();
        for junction in junctions {
            let home = junction.block;
            let from_here = &values[values.partition_point(|value| homes[value.index()] < home)..];
            let own = &from_here[..from_here.partition_point(|value| homes[value.index()] == home)];
            if plan.outputs.len() + own.len() <= MAX_OUTPUTS {
                plan.junctions.push(junction);
                plan.outputs.extend(own.iter().map(|&value| Output { value, home, of_loop: None }));
            }
        }
        plan.junctions.sort_by_key(|junction| junction.block);
        plan.stale = states_with(graph, |value| is_split[homes[value.index()].index()]);
        (!plan.junctions.is_empty()).then_some(plan)
    }

    pub(super) fn junction(&self, block: Block) -> Option<Junction> {
        self.junctions.binary_search_by_key(&block, |junction| junction.block).ok().map(|at| self.junctions[at])
    }

    pub(super) fn change(&self, index: usize) -> Option<Change> {
        self.changes.iter().find(|change| change.0 == index).map(|change| change.1)
    }

    /// The order to copy blocks in. A changed loop is finished before any of its exits, which redefine its values.
    pub(super) fn order(&self, cfg: &Cfg) -> Vec<Block> {
        let mut order = Vec::with_capacity(cfg.order.len());
        for &block in &cfg.order {
            match self
                .changes
                .iter()
                .find(|change| cfg.loop_contains(change.0, block))
                .map(|change| &cfg.loops[change.0])
            {
                Some(changed) if changed.header == block => order.extend(&changed.blocks),
                Some(_) => {}
                None => order.push(block),
            }
        }
        order
    }

    /// The values that every path to a block brings after its arguments.
    pub(super) fn carried_to(&self, cfg: &Cfg, block: Block) -> impl Iterator<Item = Value> {
        let arrives = move |output: &&Output| {
            output.of_loop.map_or(block != output.home, |index| !cfg.loop_contains(index, block))
                && cfg.dominators.dominates(output.home, block)
        };
        self.outputs.iter().filter(arrives).map(|output| output.value)
    }
}

fn is_candidate(graph: &Graph, cfg: &Cfg, index: usize) -> bool {
    let Loop { header, ref blocks, is_innermost, .. } = cfg.loops[index];
    is_innermost
        && graph[header].frequency >= MIN_FREQUENCY
        && trips(graph, cfg, index) >= MIN_TRIPS
        && loop_size(graph, cfg, index) <= MAX_SIZE
        && header_poll(graph, header).is_some()
        && !blocks.iter().flat_map(|&block| &graph[block].nodes).any(|&node| matches!(graph[node].op, Op::Call(..)))
}

fn change(compilation: &Compilation, graph: &Graph, cfg: &Cfg, index: usize, homes: &[Block]) -> Option<Change> {
    let Loop { header, ref blocks, .. } = cfg.loops[index];
    let is_invariant = |value: Value| !cfg.loop_contains(index, homes[value.index()]);
    let invariant_test = |block: Block| match graph[block].exit {
        Exit::Branch { condition, .. } if is_invariant(condition) => Some(condition),
        _ => None,
    };
    let stays = |block: &Block| graph[*block].exit.successors().iter().all(|&next| cfg.loop_contains(index, next));
    if let Some(condition) = blocks.iter().copied().filter(stays).find_map(invariant_test)
        && compilation.runs(Pass::Unswitch)
    {
        return Some(Change::Unswitch(condition));
    }

    let is_settled = |&node: &Value| matches!(graph[node].op, Op::Guard(..)) && is_invariant(graph[node].args[0]);
    let settles_test = (blocks.iter().copied())
        .filter(|&block| invariant_test(block).is_some() || graph[block].nodes.iter().any(is_settled))
        .any(|block| is_always_reached(cfg, header, block));
    let settles_param = (0..graph[header].params.len()).any(|position| {
        let mut args = cfg.back_edges(header).map(|from| graph.jump_args(from)[position]);
        args.next().is_some_and(|first| is_invariant(first) && args.all(|other| other == first))
    });
    ((settles_test || settles_param) && compilation.runs(Pass::Peel)).then_some(Change::Peel)
}

/// By value, its block.
fn homes(graph: &Graph, cfg: &Cfg) -> Vec<Block> {
    let mut homes = vec![Block::ENTRY; graph.value_count()];
    for &block in &cfg.order {
        graph[block].params.iter().chain(&graph[block].nodes).for_each(|value| homes[value.index()] = block);
    }
    homes
}

/// The values with a use that `is_elsewhere`, given their own block and that of the user.
fn used_elsewhere(
    graph: &Graph,
    cfg: &Cfg,
    homes: &[Block],
    is_elsewhere: impl Fn(Block, Block) -> bool,
) -> Vec<Value> {
    let mut values = Vec::new();
    let mut seen_in = vec![None; graph.state_count()];
    for &block in &cfg.order {
        let is_new = |state: State| seen_in[state.index()].replace(block) != Some(block);
        graph.visit_uses(block, is_new, |value| {
            values.extend(is_elsewhere(homes[value.index()], block).then_some(value))
        });
    }
    values.sort_unstable();
    values.dedup();
    values
}

/// The states that hold one of some values, in their own frame or in a caller's.
fn states_with(graph: &Graph, is_wanted: impl Fn(Value) -> bool) -> Vec<State> {
    let states = (0..graph.state_count() as u32).map(State);
    let holds: Vec<bool> = states.clone().map(|state| graph[state].values().any(&is_wanted)).collect();
    states.filter(|&state| graph.chain(state).any(|frame| holds[frame.index()])).collect()
}

impl Copier<'_, '_> {
    /// Copies the first iteration, and gives what it passes to the second.
    pub(super) fn peel(&mut self, index: usize, values: Vec<Value>) -> Option<Vec<Value>> {
        self.e.compilation.count(Rewrite::PeeledLoop);
        self.copy_loop_blocks(index, &values, 1);
        self.bind(self.cfg.loops[index].header)
    }

    /// Copies the whole loop for each outcome of the condition.
    pub(super) fn unswitch(&mut self, index: usize, condition: Value, values: &[Value]) {
        self.e.compilation.count(Rewrite::UnswitchedLoop);
        let condition = self.value(condition);
        let if_false = self.e.branch(condition, true, 0.5);
        for path in [self.e.suspend(), if_false] {
            let mut values = values.to_vec();
            if self.e.resume(path) {
                self.enter_loop(index, &mut values);
                self.copy_loop_blocks(index, &values, 0);
            }
        }
    }

    fn copy_loop_blocks(&mut self, index: usize, values: &[Value], skipped: usize) {
        let Loop { header, ref blocks, .. } = self.cfg.loops[index];
        self.define(&self.old[header].params, values);
        self.copy_nodes(header, skipped);
        if self.e.is_reachable() {
            self.copy_exit(header);
        }
        for &block in &blocks[1..] {
            if self.enter(block) {
                self.copy_block(block);
            }
        }
        self.forget_iteration(index);
    }

    /// Takes the outputs off the end of those that the paths to a block have brought.
    pub(super) fn receive_outputs(&mut self, block: Block, values: &mut Vec<Value>) {
        let outputs: Args = self.duplicates.carried_to(self.cfg, block).collect();
        let copies = values.split_off(values.len() - outputs.len());
        if outputs.iter().zip(&copies).any(|(output, &copy)| self.values[output.index()] != Some(copy)) {
            self.define(&outputs, &copies);
            self.forget_stale_states();
        }
    }

    pub(super) fn forget_stale_states(&mut self) {
        self.duplicates.stale.iter().for_each(|state| self.states[state.index()] = None);
    }
}
