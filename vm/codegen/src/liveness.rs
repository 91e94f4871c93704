//! Which values are live where, and which of them deserve a register.
//!
//! Positions count the parameters, each node and the exit of every block, in the order of the blocks.

use ijen_optimizer::ir::{Args, Block, Callee, Cfg, Graph, Op, Value};

use crate::uses::Uses;

/// A successor that runs less than this share of the time has no say in what its predecessor keeps in registers.
const NOTABLE_SHARE: f32 = 0.05;

#[derive(Clone, Default)]
pub struct BlockLiveness {
    /// The position of the parameters.
    pub start: u32,
    /// The values that are live on entry, apart from the parameters.
    pub live: Vec<Value>,
    /// Those of them that an operation is likely to use before the next call or the end of the loop.
    pub wanted: Vec<Value>,
    /// The position of the last use of the values that no successor needs, and of some that one does.
    pub last_uses: Vec<(Value, u32)>,
}

pub struct Liveness {
    pub blocks: Vec<BlockLiveness>,
    /// For each value, the positions from its definition to the last at which it is live.
    pub spans: Vec<(u32, u32)>,
}

/// A set of values that is cheap to fill and to empty.
struct ValueSet {
    /// Superset of the members.
    listed: Vec<Value>,
    is_member: Vec<bool>,
}

impl ValueSet {
    fn new(graph: &Graph) -> ValueSet {
        ValueSet { listed: Vec::new(), is_member: vec![false; graph.value_count()] }
    }

    fn insert(&mut self, value: Value) -> bool {
        let is_new = !std::mem::replace(&mut self.is_member[value.index()], true);
        if is_new {
            self.listed.push(value);
        }
        is_new
    }

    fn extend(&mut self, values: &[Value]) {
        for &value in values {
            self.insert(value);
        }
    }

    fn remove(&mut self, value: Value) -> bool {
        std::mem::take(&mut self.is_member[value.index()])
    }

    fn take(&mut self) -> Vec<Value> {
        self.listed.drain(..).filter(|value| std::mem::take(&mut self.is_member[value.index()])).collect()
    }
}

impl Liveness {
    pub fn new(graph: &Graph, cfg: &Cfg, uses: &Uses) -> Liveness {
        let mut liveness = Liveness {
            blocks: vec![BlockLiveness::default(); graph.block_count()],
            spans: vec![(0, 0); graph.value_count()],
        };
        let mut position = 0;
        for &block in &cfg.order {
            liveness.blocks[block.index()].start = position;
            position += graph[block].nodes.len() as u32 + 2;
        }
        liveness.scan_blocks(graph, cfg, uses);
        liveness.close_loops(graph, cfg);
        liveness.measure_spans(graph, cfg);
        liveness
    }

    pub fn exit_position(&self, graph: &Graph, block: Block) -> u32 {
        self.blocks[block.index()].start + graph[block].nodes.len() as u32 + 1
    }

    /// Walks every block backwards, as if there were no back edges.
    fn scan_blocks(&mut self, graph: &Graph, cfg: &Cfg, uses: &Uses) {
        let (mut live, mut wanted) = (ValueSet::new(graph), ValueSet::new(graph));
        let mut scanned_in = vec![None; graph.state_count()];
        for &block in cfg.order.iter().rev() {
            let data = &graph[block];
            let innermost = cfg.loops_around(block).next();
            for successor in data.exit.successors() {
                live.extend(&self.blocks[successor.index()].live);
                if graph[successor].frequency >= data.frequency * NOTABLE_SHARE
                    && innermost.is_none_or(|index| cfg.loop_contains(index, successor))
                {
                    wanted.extend(&self.blocks[successor.index()].wanted);
                }
            }

            let mut last_uses = Vec::new();
            let mut position = self.exit_position(graph, block);
            for node in [None].into_iter().chain(data.nodes.iter().rev().copied().map(Some)) {
                let mut args = Args::new();
                match node {
                    None => args = uses.of_exit(&data.exit),
                    Some(value) => {
                        let op = graph[value].op;
                        if live.remove(value) || !uses.may_fold(value) {
                            args = uses.of_node(value);
                        }
                        wanted.remove(value);
                        if matches!(op, Op::Call(callee, _) if callee != Callee::Link) {
                            wanted.take();
                        }
                    }
                }
                let state = node.map_or(data.exit.state(), |value| graph[value].state);
                let unseen = state
                    .into_iter()
                    .flat_map(|state| graph.chain(state))
                    .take_while(|state| scanned_in[state.index()].replace(block) != Some(block));
                for value in unseen.flat_map(|state| uses.of_state(state)).chain(args.iter().copied()) {
                    if live.insert(value) {
                        last_uses.push((value, position));
                    }
                }
                wanted.extend(&args);
                position -= 1;
            }
            for &param in &data.params {
                live.remove(param);
                wanted.remove(param);
            }
            let start = position;
            self.blocks[block.index()] = BlockLiveness { start, live: live.take(), wanted: wanted.take(), last_uses };
        }
    }

    /// What is live on entry to a loop is live all through it.
    fn close_loops(&mut self, graph: &Graph, cfg: &Cfg) {
        let mut union = ValueSet::new(graph);
        let mut add = |to: &mut Vec<Value>, more: &[Value]| {
            union.extend(to);
            union.extend(more);
            *to = union.take();
        };
        // A header has got all that is live in the loops around it by the time that its own loop's turn comes.
        for (index, found) in cfg.loops.iter().enumerate().rev() {
            let BlockLiveness { live, wanted, .. } = self.blocks[found.header.index()].clone();
            for &block in &found.blocks[1..] {
                let mut around = cfg.loops_around(block);
                let entry = &mut self.blocks[block.index()];
                if around.next() == Some(index) {
                    add(&mut entry.live, &live);
                    add(&mut entry.wanted, &wanted);
                } else if around.next() == Some(index) && cfg.loop_at(block).is_some() {
                    add(&mut entry.live, &live);
                }
            }
        }
    }

    fn measure_spans(&mut self, graph: &Graph, cfg: &Cfg) {
        for &block in &cfg.order {
            let entry = &self.blocks[block.index()];
            let params = graph[block].params.iter().map(|&param| (entry.start, param));
            for (position, value) in params.chain((entry.start + 1..).zip(graph[block].nodes.iter().copied())) {
                self.spans[value.index()] = (position, position);
            }
            for &(value, position) in &entry.last_uses {
                self.spans[value.index()].1 = position;
            }
            let end = self.exit_position(graph, block);
            for successor in graph[block].exit.successors() {
                for value in &self.blocks[successor.index()].live {
                    self.spans[value.index()].1 = end;
                }
            }
        }
    }
}
