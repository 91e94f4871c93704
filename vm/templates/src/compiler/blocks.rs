//! The places in a method that control reaches by a jump, and the order in which they are emitted.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ijen_classfile::{Instruction, decode};
use ijen_runtime::MethodRef;

use super::loops::{self, Loop};
use crate::emitter::LocalCopy;
use crate::masm::{Label, Masm};

#[derive(Clone, Copy)]
pub struct Block {
    pub label: Label,
    /// The target of a backward branch.
    pub is_loop_header: bool,
    pub is_handler: bool,
    /// The region offset of a count that the block keeps for the only branch that leads to it.
    pub counter: Option<u32>,
    /// How many ways lead here.
    entries: u32,
    /// The slots in use on entry, known once the block is reached.
    depth: Option<i32>,
}

#[derive(Default)]
pub struct Blocks {
    blocks: Vec<Block>,
    /// By bytecode index: the index of the block that starts there, plus one.
    starts: Vec<u16>,
    /// By bytecode index.
    emitted: Vec<bool>,
    loops: Vec<Loop>,
    reached: BinaryHeap<Reverse<u32>>,
    /// Whether local zero holds `this` throughout.
    pub receiver_is_fixed: bool,
}

impl Blocks {
    pub fn find(method: MethodRef, masm: &mut Masm) -> Blocks {
        let length = method.bytecode().len();
        let mut found = Blocks {
            starts: vec![0; length + 1],
            emitted: vec![false; length],
            receiver_is_fixed: !method.access.is_static(),
            ..Blocks::default()
        };
        found.add(0, masm);
        let (mut bci, mut back_edges) = (0, Vec::new());
        let mut is_fallen_into = vec![false; length + 1];
        while bci < length as u32 {
            let (instruction, next) = decode(method.bytecode(), bci);
            instruction.for_each_target(|target| {
                let block = found.add(target, masm);
                if target <= bci {
                    block.is_loop_header = true;
                    back_edges.push(target..next);
                }
            });
            found.receiver_is_fixed &= !matches!(instruction, Instruction::Store(_, 0));
            is_fallen_into[next as usize] = instruction.falls_through();
            bci = next;
        }
        for (&start, _) in found.starts.iter().zip(is_fallen_into).filter(|&(&start, is_so)| start != 0 && is_so) {
            found.blocks[usize::from(start) - 1].entries += 1;
        }
        found.loops = loops::innermost(method.bytecode(), back_edges);
        for handler in method.handlers().iter() {
            found.add(handler.handler.into(), masm).is_handler = true;
        }
        found
    }

    fn add(&mut self, bci: u32, masm: &mut Masm) -> &mut Block {
        if !self.starts_at(bci) {
            let (label, counter, depth) = (masm.label(), None, None);
            self.blocks.push(Block { label, is_loop_header: false, is_handler: false, counter, entries: 0, depth });
            self.starts[bci as usize] = self.blocks.len() as u16;
        }
        self.block(bci).entries += 1;
        self.block(bci)
    }

    /// Has the block count for the branch to it, if that is the only way there. Otherwise hands the counter back.
    pub fn offer_counter(&mut self, bci: u32, counter: Option<u32>) -> Option<u32> {
        let block = self.block(bci);
        // Other frames enter at a loop header.
        if block.entries > 1 || block.is_loop_header {
            return counter;
        }
        block.counter = counter;
        None
    }

    fn block(&mut self, bci: u32) -> &mut Block {
        &mut self.blocks[usize::from(self.starts[bci as usize]) - 1]
    }

    pub fn starts_at(&self, bci: u32) -> bool {
        self.starts[bci as usize] != 0
    }

    /// The index of the innermost loop that holds `bci`.
    pub fn loop_at(&self, bci: u32) -> Option<usize> {
        let index = self.loops.partition_point(|candidate| candidate.range.end <= bci);
        self.loops.get(index).is_some_and(|candidate| candidate.range.start <= bci).then_some(index)
    }

    /// The copies that are in their registers throughout a loop.
    pub fn copies(&self, in_loop: Option<usize>) -> &[LocalCopy] {
        in_loop.map_or(&[], |index| &self.loops[index].copies)
    }

    pub fn depth(&mut self, bci: u32) -> i32 {
        self.block(bci).depth.expect("the block has been reached")
    }

    /// Notes that control gets to the block at `bci` with `depth` slots in use.
    pub fn reach(&mut self, bci: u32, depth: i32) -> Block {
        if self.block(bci).depth.replace(depth).is_none() {
            self.reached.push(Reverse(bci));
        }
        *self.block(bci)
    }

    pub fn note_emitted(&mut self, bci: u32) {
        self.emitted[bci as usize] = true;
    }

    pub fn is_emitted(&self, bci: u32) -> bool {
        self.emitted[bci as usize]
    }

    /// The earliest block that is reached and not emitted. Handlers come last, and only those of reachable code, since
    /// old class files need not be valid elsewhere.
    pub fn next_to_emit(&mut self, method: MethodRef) -> Option<u32> {
        self.next_reached().or_else(|| {
            for handler in method.handlers().iter() {
                if self.emitted[handler.start.into()..handler.end.into()].contains(&true) {
                    self.reach(handler.handler.into(), i32::from(method.header.max_locals) + 1);
                }
            }
            self.next_reached()
        })
    }

    fn next_reached(&mut self) -> Option<u32> {
        std::iter::from_fn(|| self.reached.pop()).map(|Reverse(bci)| bci).find(|&bci| !self.emitted[bci as usize])
    }
}
