//! Moves the test of a hot loop from its top to its bottom, so that an iteration takes one branch and no jump.
//!
//! A copy of the header, without its poll, decides whether the loop is entered. The header's values then exist twice,
//! and each block where the two meet gets them as parameters.

use rustc_hash::FxHashMap;

use super::Pass;
use super::simplify::trips;
use crate::compilation::{Compilation, Rewrite};
use crate::ir::*;

/// In nodes of the header.
const MAX_SIZE: usize = 8;
/// In runs of the header, for each entry to the loop and to the compiled method.
const MIN_TRIPS: f32 = 2.0;
const MIN_FREQUENCY: f32 = 32.0;
/// Each takes a walk over the graph.
const MAX_LOOPS: usize = 4;

pub(super) fn run(compilation: &Compilation, graph: &mut Graph, cfg: &Cfg) -> bool {
    let candidates = (0..cfg.loops.len()).filter(|&index| compilation.speculates && pays(graph, cfg, index));
    let mut headers: Vec<Block> = candidates.map(|index| cfg.loops[index].header).collect();
    if headers.is_empty() || !compilation.runs(Pass::Rotate) {
        return false;
    }
    headers.sort_by(|&a, &b| graph[b].frequency.total_cmp(&graph[a].frequency));
    for &header in headers.iter().take(MAX_LOOPS) {
        compilation.count(Rewrite::RotatedLoop);
        rotate(graph, header);
    }
    true
}

fn pays(graph: &Graph, cfg: &Cfg, index: usize) -> bool {
    let Loop { header, ref blocks, is_innermost, .. } = cfg.loops[index];
    let BlockData { nodes, exit: Exit::Branch { yes, no, .. }, frequency, .. } = &graph[header] else { return false };
    let is_light = |&node: &Value| graph[node].op.is_removable() || matches!(graph[node].op, Op::Poll | Op::Guard(..));
    is_innermost
        && cfg.loop_contains(index, *yes) != cfg.loop_contains(index, *no)
        && blocks[1..].iter().any(|&block| !graph[block].nodes.is_empty())
        && nodes.len() <= MAX_SIZE
        && nodes.iter().all(is_light)
        && *frequency >= MIN_FREQUENCY
        && trips(graph, cfg, index) >= MIN_TRIPS
}

/// What stands for the values of the header in some of the blocks.
#[derive(Default)]
struct Version {
    values: Vec<(Value, Value)>,
    states: FxHashMap<State, State>,
}

impl Version {
    fn value(&self, value: Value) -> Value {
        self.values.iter().find(|pair| pair.0 == value).map_or(value, |pair| pair.1)
    }

    fn state(&mut self, graph: &mut Graph, state: State) -> State {
        if let Some(&known) = self.states.get(&state) {
            return known;
        }
        let parent = graph[state].parent.map(|parent| self.state(graph, parent));
        let mut renamed = state;
        if parent != graph[state].parent || graph[state].values().any(|value| self.value(value) != value) {
            let mut frame = FrameState { parent, ..graph[state].clone() };
            frame.values_mut().for_each(|value| *value = self.value(*value));
            renamed = graph.add_state(frame);
        }
        self.states.insert(state, renamed);
        renamed
    }

    fn rename(&mut self, graph: &mut Graph, block: Block) {
        for position in 0..graph[block].nodes.len() {
            let node = graph[block].nodes[position];
            graph[node].args.iter_mut().for_each(|arg| *arg = self.value(*arg));
            graph[node].state = graph[node].state.map(|state| self.state(graph, state));
        }
        graph[block].exit.args_mut().iter_mut().for_each(|arg| *arg = self.value(*arg));
        if let Exit::Deoptimize(reason, state) = graph[block].exit {
            graph[block].exit = Exit::Deoptimize(reason, self.state(graph, state));
        }
    }
}

fn rotate(graph: &mut Graph, header: Block) {
    let cfg = Cfg::new(graph);
    let results = graph[header].nodes.iter().filter(|&&node| graph[node].ty != Type::Void);
    let defined: Vec<Value> = graph[header].params.iter().chain(results).copied().collect();
    let (copy, first) = copy_header(graph, &cfg, header);
    let mut versions = vec![Version::default(), first];

    // By block, the index of the version that holds in it.
    let mut version_in = vec![0; graph.block_count() + 4];
    let mut merging = Vec::new();
    let [again, at_first] = [header, copy].map(|test| split_edges(graph, test));
    at_first.iter().for_each(|edge| version_in[edge.index()] = 1);

    let below = cfg.order[cfg.position(header) + 1..].iter().filter(|&&block| cfg.dominators.dominates(header, block));
    for &block in below {
        let from = match again.iter().position(|&edge| graph[edge].exit.successors()[0] == block) {
            Some(side) => vec![again[side], at_first[side]],
            None => cfg.predecessors(block).to_vec(),
        };
        let mut forward = from.iter().filter(|&&from| from >= copy || cfg.position(from) < cfg.position(block));
        let mut version = forward.next().map_or(0, |from| version_in[from.index()]);
        if forward.any(|from| version_in[from.index()] != version) {
            let values = defined.iter().map(|&value| (value, graph.add_param(block, graph[value].ty))).collect();
            version = versions.len();
            versions.push(Version { values, ..Version::default() });
            merging.extend(from);
        }
        version_in[block.index()] = version;
        versions[version].rename(graph, block);
    }
    for from in merging {
        let version = &versions[version_in[from.index()]];
        let Exit::Jump(_, args) = &mut graph[from].exit else { unreachable!("only jumps lead to a merge") };
        args.extend(defined.iter().map(|&value| version.value(value)));
    }
}

/// Makes the copy that is run on the way into the loop.
fn copy_header(graph: &mut Graph, cfg: &Cfg, header: Block) -> (Block, Version) {
    let original = graph[header].clone();
    let (copy, mut version) = (graph.add_block(0.0), Version::default());
    for &from in cfg.predecessors(header).iter().filter(|&&from| cfg.position(from) < cfg.position(header)) {
        let Exit::Jump(target, _) = &mut graph[from].exit else { unreachable!("only jumps lead to a merge") };
        *target = copy;
        graph[copy].frequency += graph[from].frequency;
    }
    graph[header].frequency = (original.frequency - graph[copy].frequency).max(original.frequency / MIN_TRIPS);
    for &param in &original.params {
        version.values.push((param, graph.add_param(copy, graph[param].ty)));
    }
    for &value in &original.nodes {
        let Node { op, ty, args, state, .. } = graph[value].clone();
        if op != Op::Poll {
            version.values.push((value, graph.append(copy, op, ty, &args, state)));
        }
    }
    graph[copy].exit = original.exit;
    version.rename(graph, copy);
    (copy, version)
}

/// Puts a block on each edge of a branch, whose targets are to become merges.
fn split_edges(graph: &mut Graph, block: Block) -> [Block; 2] {
    let Exit::Branch { condition, yes, no, probability } = graph[block].exit else { unreachable!("it ends in a test") };
    let edges = [(yes, probability), (no, 1.0 - probability)].map(|(target, share)| {
        let edge = graph.add_block(graph[block].frequency * share);
        graph[edge].exit = Exit::Jump(target, Args::new());
        edge
    });
    graph[block].exit = Exit::Branch { condition, yes: edges[0], no: edges[1], probability };
    edges
}
