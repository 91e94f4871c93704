//! The order in which a method's blocks are parsed, as a graph that is always reducible.
//!
//! A node of the plan is a copy of a bytecode block. Most methods need one copy of each. An entry in the middle of a
//! loop nest finishes the current iteration of each loop in a copy of its own, so that every loop is entered at its
//! header. In an irreducible method all edges to loop headers go through one extra node, the dispatcher.

use ijen_classfile::{Instruction, decode};
use smallvec::{SmallVec, smallvec};

use super::Analysis;
use super::profile::{Outcomes, RARE};
use crate::compilation::{Compilation, Rewrite};
use crate::ir::{Block, Cfg};

/// In bytes, of a loop that is unrolled along a chain.
const MAX_WALK_SIZE: u32 = 64;

pub(super) struct Plan {
    pub cfg: Cfg,
    pub routes: Routes,
    /// By loop of `cfg`.
    pub loops: Vec<LoopPlan>,
}

pub(super) struct LoopPlan {
    /// By local, whether the loop stores to it.
    pub assigned: Vec<bool>,
    pub trips: f32,
    /// The local that a small innermost loop moves along a chain of objects, as in `node = node.next`.
    pub cursor: Option<u16>,
}

/// Which node an edge leads to. Node 0 is the entry, and the copies follow each other.
pub(super) struct Routes {
    block_count: usize,
    shape: Shape,
}

enum Shape {
    Direct,
    /// The loops of the method's own shape that contain the entry, innermost first. Copy `n + 1` is the whole of loop
    /// `n`, and copy 0 is everything else.
    Peeled(Box<Cfg>, Vec<usize>),
    /// The blocks that the dispatcher leads to, ascending.
    Dispatched(Vec<usize>),
}

impl Routes {
    fn node(&self, copy: usize, block: usize) -> Block {
        Block((1 + copy * self.block_count + block) as u32)
    }

    fn dispatcher(&self) -> Block {
        self.node(1, 0)
    }

    /// The blocks that a node chooses among, if it is the dispatcher.
    pub fn dispatched_by(&self, node: Block) -> Option<&[usize]> {
        match &self.shape {
            Shape::Dispatched(targets) if node == self.dispatcher() => Some(targets),
            _ => None,
        }
    }

    /// The bytecode block of a node that is neither the entry nor the dispatcher.
    pub fn block(&self, node: Block) -> usize {
        (node.index() - 1) % self.block_count
    }

    pub fn target(&self, from: Block, block: usize) -> Block {
        let original = self.node(0, block);
        match &self.shape {
            Shape::Dispatched(targets) if from != self.dispatcher() && targets.binary_search(&block).is_ok() => {
                self.dispatcher()
            }
            Shape::Direct | Shape::Dispatched(_) => original,
            Shape::Peeled(cfg, around) => match from.index().saturating_sub(1) / self.block_count {
                copy if copy > 0 && cfg.loop_contains(around[copy - 1], original) => self.node(copy, block),
                _ => {
                    let entered = around.iter().position(|&index| cfg.loops[index].header == original);
                    entered.map_or(original, |position| self.node(position + 1, block))
                }
            },
        }
    }

    fn cfg(&self, method: &Analysis, start: usize) -> Cfg {
        let copies = if let Shape::Peeled(_, around) = &self.shape { 1 + around.len() } else { 1 };
        Cfg::of(2 + copies * self.block_count, |node| {
            if node == Block::ENTRY {
                return smallvec![self.target(node, start)];
            }
            if let Some(targets) = self.dispatched_by(node) {
                return targets.iter().map(|&block| self.node(0, block)).collect();
            }
            let blocks = method.flow.successors(self.block(node)).iter().chain(method.flow.handlers(self.block(node)));
            let mut nodes: SmallVec<[Block; 4]> = blocks.map(|&block| self.target(node, block as usize)).collect();
            nodes.sort_unstable();
            nodes.dedup();
            nodes
        })
    }
}

impl Plan {
    pub fn new(compilation: &Compilation, method: &Analysis, start_bci: u32) -> Plan {
        let (blocks, start) = (method.flow.blocks(), method.flow.block_index(start_bci));
        let mut routes = Routes { block_count: blocks.len(), shape: Shape::Direct };
        let mut cfg = routes.cfg(method, 0);
        if !cfg.is_reducible {
            compilation.count(Rewrite::IrreducibleLoop);
            let targets = (0..blocks.len()).filter(|&block| blocks[block].is_loop_header || block == start);
            routes.shape = Shape::Dispatched(targets.collect());
            cfg = routes.cfg(method, start);
        } else if start != 0 {
            let around = cfg.loops_around(routes.node(0, start)).collect();
            routes.shape = Shape::Peeled(Box::new(cfg), around);
            cfg = routes.cfg(method, start);
        }
        let mut plan = Plan { cfg, routes, loops: Vec::new() };
        for index in 0..plan.cfg.loops.len() {
            let blocks = plan.cfg.loops[index].blocks.iter().map(|&node| plan.routes.block(node));
            let assigned = assigned_locals(method, blocks.clone());
            let is_plain = plan.cfg.loops[index].is_innermost && !matches!(plan.routes.shape, Shape::Dispatched(_));
            let cursor = cursor(method, blocks).filter(|_| is_plain);
            plan.loops.push(LoopPlan { assigned, cursor, trips: plan.trips(compilation, method, index) });
        }
        plan
    }

    /// Follows one execution of the header through the loop, to see how much of it comes back. The trips of inner
    /// loops must be known.
    fn trips(&self, compilation: &Compilation, method: &Analysis, index: usize) -> f32 {
        let nodes = &self.cfg.loops[index].blocks;
        if self.routes.dispatched_by(nodes[0]).is_some() {
            return nodes.len() as f32;
        }
        let mut shares = vec![0.0; nodes.len()];
        let mut returning = 0.0;
        for (at, &node) in nodes.iter().enumerate() {
            let share = if at == 0 {
                1.0
            } else {
                shares[at] * self.cfg.loop_at(node).map_or(1.0, |inner| self.loops[inner].trips)
            };
            for (bci, probability) in exits(compilation, method, self.routes.block(node)) {
                let target = self.cfg.position(self.routes.target(node, method.flow.block_index(bci)));
                match nodes.binary_search_by_key(&target, |&node| self.cfg.position(node)) {
                    Ok(0) => returning += share * probability,
                    Ok(later) if later > at => shares[later] += share * probability,
                    _ => {}
                }
            }
        }
        1.0 / (1.0 - returning).max(RARE)
    }
}

/// Where a block goes if nothing throws, and how likely each way is.
pub(super) fn exits(compilation: &Compilation, method: &Analysis, block: usize) -> SmallVec<[(u32, f32); 2]> {
    let bci = method.flow.blocks()[block].last;
    let (last, next) = decode(method.code.bytecode, bci);
    let mut targets: SmallVec<[u32; 2]> = SmallVec::new();
    last.for_each_target(|target| targets.push(target));
    targets.extend(last.falls_through().then_some(next));
    if targets.len() < 2 {
        return targets.into_iter().map(|target| (target, 1.0)).collect();
    }
    let outcomes = Outcomes::at(compilation, method, bci, targets.len());
    targets.into_iter().enumerate().map(|(outcome, target)| (target, outcomes.probability(outcome))).collect()
}

fn cursor(method: &Analysis, blocks: impl Iterator<Item = usize> + Clone) -> Option<u16> {
    let mut blocks = blocks.map(|block| &method.flow.blocks()[block]);
    (blocks.clone().map(|block| block.end - block.start).sum::<u32>() <= MAX_WALK_SIZE).then_some(())?;
    blocks.find_map(|block| {
        let (mut bci, mut recent) = (block.start, [Instruction::Nop; 3]);
        while bci < block.end {
            recent.rotate_left(1);
            (recent[2], bci) = decode(method.code.bytecode, bci);
            if let [Instruction::Load(_, from), Instruction::GetField(_), Instruction::Store(_, to)] = recent
                && from == to
            {
                return Some(to);
            }
        }
        None
    })
}

/// By local, whether one of the blocks stores to it.
pub(super) fn assigned_locals(method: &Analysis, blocks: impl Iterator<Item = usize>) -> Vec<bool> {
    let mut assigned = vec![false; method.code.max_locals.into()];
    for instruction in blocks.flat_map(|block| method.instructions(block)) {
        if let Instruction::Store(_, local) | Instruction::Increment { local, .. } = instruction {
            assigned[usize::from(local)] = true;
        }
    }
    assigned
}
