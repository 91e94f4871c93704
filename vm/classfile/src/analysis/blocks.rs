//! Basic blocks, the edges between them and their depth-first order.

use super::MethodView;
use super::liveness::LocalAccess;
use crate::{Instruction, decode, instructions};

/// A run of instructions with one entry, one exit and one set of handlers.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub start: u32,
    /// The index of the last instruction.
    pub last: u32,
    pub end: u32,
    pub is_reachable: bool,
    /// A jump or a switch names this block.
    pub is_jump_target: bool,
    /// A jump or a switch at the same or a higher index names this block.
    pub is_back_edge_target: bool,
    pub is_handler: bool,
    /// A cycle closes here in depth-first order. Every cycle has one, also those through handlers.
    pub is_loop_header: bool,
    /// Where in `Graph::edges` the successors start, the handlers start and the handlers end.
    edges: [u32; 3],
}

#[derive(Debug)]
pub(crate) struct Graph {
    pub blocks: Vec<Block>,
    pub reverse_postorder: Vec<u32>,
    pub has_monitors: bool,
    block_of: Vec<u16>,
    edges: Vec<u32>,
}

const INSTRUCTION: u16 = 1;
const LEADER: u16 = 2;
const TARGET: u16 = 4;
const BACK_TARGET: u16 = 8;
const HANDLER: u16 = 16;

impl Graph {
    /// Also returns the accesses to locals, which saves liveness a pass over the code.
    pub fn new(method: MethodView) -> (Graph, Vec<LocalAccess>) {
        let mut marks = vec![0; method.bytecode.len() + 1];
        let mut accesses = Vec::with_capacity(method.bytecode.len() / 2);
        let (mut has_monitors, mut ends_block) = (false, true);
        for (bci, instruction) in instructions(method.bytecode) {
            marks[bci as usize] |= INSTRUCTION | if ends_block { LEADER } else { 0 };
            ends_block = !instruction.falls_through();
            instruction.for_each_target(|target| {
                marks[target as usize] |= LEADER | TARGET | if target <= bci { BACK_TARGET } else { 0 };
                ends_block = true;
            });
            has_monitors |= matches!(instruction, Instruction::MonitorEnter | Instruction::MonitorExit);
            accesses.extend(LocalAccess::of(bci, &instruction));
        }
        for handler in method.handlers.iter() {
            marks[usize::from(handler.start)] |= LEADER;
            marks[usize::from(handler.end)] |= LEADER;
            marks[usize::from(handler.handler)] |= LEADER | HANDLER;
        }
        marks.pop();
        let blocks = cut(&mut marks);
        let mut graph =
            Graph { blocks, reverse_postorder: Vec::new(), has_monitors, block_of: marks, edges: Vec::new() };
        graph.connect(method);
        graph.order();
        (graph, accesses)
    }

    #[inline]
    pub fn block_index(&self, bci: u32) -> usize {
        self.block_of[bci as usize].into()
    }

    fn edges(&self, block: usize, from: usize, to: usize) -> &[u32] {
        let bounds = self.blocks[block].edges;
        &self.edges[bounds[from] as usize..bounds[to] as usize]
    }

    pub fn successors(&self, block: usize) -> &[u32] {
        self.edges(block, 0, 1)
    }

    pub fn handlers(&self, block: usize) -> &[u32] {
        self.edges(block, 1, 2)
    }

    fn connect(&mut self, method: MethodView) {
        // The list that each block was last added to, which keeps the lists free of repeats.
        let mut listed_in = vec![usize::MAX; self.blocks.len()];
        for (index, block) in self.blocks.iter_mut().enumerate() {
            let mut add = |edges: &mut Vec<u32>, list: usize, bci: u32| {
                let target = self.block_of[bci as usize];
                if std::mem::replace(&mut listed_in[usize::from(target)], list) != list {
                    edges.push(target.into());
                }
            };
            let (last, _) = decode(method.bytecode, block.last);
            block.edges[0] = self.edges.len() as u32;
            // Old class files may end in dead code that falls off the end.
            if last.falls_through() && (block.end as usize) < method.bytecode.len() {
                add(&mut self.edges, 2 * index, block.end);
            }
            last.for_each_target(|target| add(&mut self.edges, 2 * index, target));
            block.edges[1] = self.edges.len() as u32;
            for handler in method.handlers.iter().filter(|handler| handler.covers(block.start)) {
                add(&mut self.edges, 2 * index + 1, handler.handler.into());
            }
            block.edges[2] = self.edges.len() as u32;
        }
    }

    fn order(&mut self) {
        let mut on_path = vec![false; self.blocks.len()];
        // Edges are followed last to first, so that the order stays close to the bytecode's.
        let mut path = vec![(0, self.edges(0, 0, 2).len())];
        (self.blocks[0].is_reachable, on_path[0]) = (true, true);
        while let Some((block, remaining)) = path.pop() {
            if remaining == 0 {
                on_path[block] = false;
                self.reverse_postorder.push(block as u32);
                continue;
            }
            path.push((block, remaining - 1));
            let target = self.edges(block, 0, 2)[remaining - 1] as usize;
            self.blocks[target].is_loop_header |= on_path[target];
            if !std::mem::replace(&mut self.blocks[target].is_reachable, true) {
                on_path[target] = true;
                path.push((target, self.edges(target, 0, 2).len()));
            }
        }
        self.reverse_postorder.reverse();
    }
}

/// Makes the blocks, and replaces each mark by the index of its block.
fn cut(marks: &mut [u16]) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    for (bci, mark) in (0..).zip(marks) {
        if *mark & LEADER != 0 {
            blocks.push(Block {
                start: bci,
                is_jump_target: *mark & TARGET != 0,
                is_back_edge_target: *mark & BACK_TARGET != 0,
                is_handler: *mark & HANDLER != 0,
                ..Block::default()
            });
        }
        let index = blocks.len() - 1;
        if *mark & INSTRUCTION != 0 {
            blocks[index].last = bci;
        }
        blocks[index].end = bci + 1;
        *mark = index as u16;
    }
    blocks
}
