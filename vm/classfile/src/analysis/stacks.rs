//! The kinds on the operand stack before each instruction.
//!
//! All stacks of a method share one trie, so a stack is one number and equal stacks have equal numbers.

use super::blocks::Graph;
use super::{MethodView, Slot, Slots};
use crate::{Instruction, decode};

type StackId = u32;
const UNKNOWN: StackId = u32::MAX;
const EMPTY: StackId = 0;

#[derive(Debug)]
struct Node {
    top: Slot,
    depth: u32,
    below: StackId,
    /// The stack with each kind of slot pushed, `EMPTY` until it is needed.
    above: [StackId; 7],
}

#[derive(Debug)]
pub(super) struct Stacks {
    nodes: Vec<Node>,
    before: Vec<StackId>,
}

impl Stacks {
    pub fn new(method: MethodView, graph: &Graph) -> Stacks {
        let mut nodes = Vec::with_capacity(16);
        nodes.push(Node { top: Slot::Dead, depth: 0, below: EMPTY, above: [EMPTY; 7] });
        let mut stacks = Stacks { nodes, before: vec![UNKNOWN; method.bytecode.len()] };
        stacks.before[0] = EMPTY;
        // One pass is enough unless paths disagree about a slot.
        while stacks.pass(method, graph) {}
        stacks
    }

    /// Returns whether a stack that was already known has changed.
    fn pass(&mut self, method: MethodView, graph: &Graph) -> bool {
        let mut changed = false;
        for &index in &graph.reverse_postorder {
            let block = &graph.blocks[index as usize];
            let (mut bci, mut stack) = (block.start, self.before[block.start as usize]);
            while bci < block.end {
                self.before[bci as usize] = stack;
                let (instruction, next) = decode(method.bytecode, bci);
                stack = self.execute(method, bci, &instruction, stack);
                bci = next;
            }
            for &successor in graph.successors(index as usize) {
                changed |= self.merge(graph.blocks[successor as usize].start, stack);
            }
            for &handler in graph.handlers(index as usize) {
                let exception = self.push(EMPTY, Slot::Reference);
                changed |= self.merge(graph.blocks[handler as usize].start, exception);
            }
        }
        changed
    }

    fn execute(&mut self, method: MethodView, bci: u32, instruction: &Instruction, mut stack: StackId) -> StackId {
        if let Some((pops, push)) = method.stack_effect(bci, instruction) {
            stack = (0..pops).fold(stack, |stack, _| self.nodes[stack as usize].below);
            if let Some(kind) = push {
                stack = self.push(stack, kind.into());
                if kind.slots() == 2 {
                    stack = self.push(stack, Slot::Second);
                }
            }
        } else if let Instruction::Stack(operation) = instruction {
            let (pops, pushes) = operation.shuffle();
            let mut popped = [Slot::Dead; 4];
            for slot in popped[..pops].iter_mut().rev() {
                Node { top: *slot, below: stack, .. } = self.nodes[stack as usize];
            }
            stack = pushes.iter().fold(stack, |stack, &from| self.push(stack, popped[from]));
        }
        stack
    }

    fn push(&mut self, below: StackId, top: Slot) -> StackId {
        let fresh = self.nodes.len() as StackId;
        let node = &mut self.nodes[below as usize];
        if node.above[top as usize] != EMPTY {
            return node.above[top as usize];
        }
        node.above[top as usize] = fresh;
        let depth = node.depth + 1;
        self.nodes.push(Node { top, depth, below, above: [EMPTY; 7] });
        fresh
    }

    /// A stack map may declare a slot `top`, and then paths can bring different kinds in it.
    fn merge(&mut self, bci: u32, incoming: StackId) -> bool {
        let known = self.before[bci as usize];
        if known == UNKNOWN || known == incoming {
            self.before[bci as usize] = incoming;
            return false;
        }
        let pairs = self.slots(known).zip(self.slots(incoming));
        let common: Slots = pairs.map(|(one, other)| if one == other { one } else { Slot::Dead }).collect();
        self.before[bci as usize] = common.iter().rev().fold(EMPTY, |stack, &slot| self.push(stack, slot));
        self.before[bci as usize] != known
    }

    fn slots(&self, mut stack: StackId) -> impl Iterator<Item = Slot> {
        (0..self.nodes[stack as usize].depth).map(move |_| {
            let node = &self.nodes[stack as usize];
            stack = node.below;
            node.top
        })
    }

    #[inline]
    pub fn is_known(&self, bci: u32) -> bool {
        self.before[bci as usize] != UNKNOWN
    }

    #[inline]
    pub fn depth(&self, bci: u32) -> usize {
        self.nodes[self.before[bci as usize] as usize].depth as usize
    }

    pub fn top_down(&self, bci: u32) -> impl Iterator<Item = Slot> {
        self.slots(self.before[bci as usize])
    }
}
