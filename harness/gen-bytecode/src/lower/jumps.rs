//! Branches, switches and loops.

use super::{Enclosing, Local, Lowering};
use crate::ops::{self, int, nth, sized, typed};
use crate::tree::{Destination, Loop, LoopShape, Node, Ty};
use ijen_classfile::Opcode::{self, *};
use ijen_classfile::symbolic::{Label, Op};
use ijen_classfile::{Condition, Kind};

impl Lowering<'_> {
    pub(super) fn branch(&mut self, opcode: Opcode, children: &[Node]) {
        let (operands, arms) = children.split_at(children.len() - 2);
        let taken = self.label();
        self.operands(operands);
        self.jump(opcode, taken);
        self.operands(&arms[..1]);
        if arms[1] == Node::block([]) {
            return self.place(taken);
        }
        let end = self.label();
        self.jump(Goto, end);
        self.place(taken);
        self.operands(&arms[1..]);
        self.place(end);
    }

    pub(super) fn switch(&mut self, keys: &[i32], is_table: bool, falls_through: u32, children: &[Node]) {
        let arms: Vec<Label> = children[1..].iter().map(|_| self.label()).collect();
        let (default, end) = (arms[keys.len()], self.label());
        let mut cases: Vec<(i32, Label)> = keys.iter().copied().zip(arms.iter().copied()).collect();
        cases.sort();
        self.operands(&children[..1]);
        self.code.push(match (cases.first(), cases.last()) {
            (Some(&(low, _)), Some(&(high, _))) if is_table => {
                let target = |key| cases.iter().find(|case| case.0 == key).map_or(default, |case| case.1);
                Op::TableSwitch { low, targets: (low..=high).map(target).collect(), default }
            }
            _ => Op::LookupSwitch { cases, default },
        });
        for (index, arm) in children[1..].chunks(1).enumerate() {
            self.place(arms[index]);
            self.operands(arm);
            if index < keys.len() && falls_through >> index & 1 == 0 {
                self.jump(Goto, end);
            }
        }
        self.place(end);
    }

    pub(super) fn counted_loop(&mut self, header: &Loop, children: &[Node]) {
        let [head, next, test, end] = [(); 4].map(|()| self.label());
        let (kind, on_stack) = (header.counter.ty.kind(), header.shape == LoopShape::CounterOnStack);
        self.apply(&children[..1], &header.start);
        let counter = self.declare(header.counter);
        if on_stack {
            self.stack.push(kind);
            self.code.extend([Op::Label(head), sized(kind, Dup, Dup2)]);
            self.store(counter);
        } else {
            self.store(counter);
            if header.shape == LoopShape::Rotated {
                self.jump(Goto, test);
            }
            self.place(head);
        }
        let tests_first = on_stack || header.shape == LoopShape::TestFirst;
        if tests_first {
            self.test_counter(header, counter, &children[1..2], header.test.negate(), end);
        }
        self.enclosing.push(Enclosing::Loop { counter: header.counter, stack_height: self.stack.len(), next, end });
        self.node(&children[2]);
        self.enclosing.pop();
        self.place(next);
        self.step(header, counter, on_stack);
        if tests_first {
            self.jump(Goto, head);
        } else {
            self.place(test);
            self.test_counter(header, counter, &children[1..2], header.test, head);
        }
        self.place(end);
        self.code.extend(on_stack.then(|| sized(kind, Pop, Pop2)));
    }

    fn test_counter(&mut self, header: &Loop, counter: Local, operand: &[Node], condition: Condition, target: Label) {
        self.load(counter);
        self.stack.push(counter.kind);
        self.apply(operand, &header.limit);
        self.stack.pop();
        self.code.extend((counter.kind == Kind::Long).then_some(Op::Plain(Lcmp)));
        self.jump(nth(if counter.kind == Kind::Long { Ifeq } else { IfIcmpeq }, condition as usize), target);
    }

    fn step(&mut self, header: &Loop, counter: Local, on_stack: bool) {
        if let (Ok(delta), Kind::Int, None, false) = (header.step.try_into(), counter.kind, header.narrowing, on_stack)
        {
            return self.increment(counter, delta);
        }
        if !on_stack {
            self.load(counter);
        }
        self.code.extend([ops::number(counter.kind, header.step.into()), typed(Iadd, counter.kind)]);
        self.code.extend(header.narrowing.map(Op::Plain));
        if !on_stack {
            self.store(counter);
        }
    }

    pub(super) fn tangle(&mut self, edges: &[Vec<usize>], fuel: i32, children: &[Node]) {
        let starts: Vec<Label> = (0..=edges.len()).map(|_| self.label()).collect();
        let fuel = self.fuel(fuel);
        for (index, (targets, pair)) in edges.iter().zip(children.chunks(2)).enumerate() {
            self.place(starts[index]);
            self.node(&pair[0]);
            self.burn(fuel, starts[edges.len()]);
            self.operands(&pair[1..]);
            if let [target] = targets[..] {
                self.jump(Ifne, starts[target]);
            } else {
                let targets = targets.iter().map(|&target| starts[target]).collect();
                self.code.push(Op::TableSwitch { low: 0, targets, default: starts[index + 1] });
            }
        }
        self.place(starts[edges.len()]);
    }

    pub(super) fn fuel(&mut self, amount: i32) -> Local {
        self.code.push(int(amount));
        self.save(Kind::Int)
    }

    pub(super) fn burn(&mut self, fuel: Local, when_spent: Label) {
        self.increment(fuel, -1);
        self.load(fuel);
        self.jump(Iflt, when_spent);
    }

    pub(super) fn exit(&mut self, opcode: Opcode, destination: Destination, children: &[Node]) {
        let has_result = destination == Destination::Return && self.method.body.ty != Ty::Void;
        let (operands, result) = children.split_at(children.len() - usize::from(has_result));
        let stay = self.label();
        self.operands(operands);
        self.jump(opcode, stay);
        self.operands(result);
        let target =
            self.enclosing.iter().enumerate().rev().find_map(|(index, enclosing)| match (enclosing, destination) {
                (&Enclosing::Loop { counter, stack_height, end, .. }, Destination::Break(of)) if of == counter => {
                    Some((index, stack_height, end))
                }
                (&Enclosing::Loop { counter, stack_height, next, .. }, Destination::Continue(of)) if of == counter => {
                    Some((index, stack_height, next))
                }
                _ => None,
            });
        if let Some((index, height, label)) = target {
            self.unlock_from(index);
            self.code.extend(self.stack[height..].iter().rev().map(|&kind| sized(kind, Pop, Pop2)));
            self.jump(Goto, label);
        } else if destination == Destination::Return {
            self.unlock_from(0);
            self.leave_method();
        }
        self.place(stay);
    }

    fn unlock_from(&mut self, outermost: usize) {
        for index in (outermost..self.enclosing.len()).rev() {
            if let Enclosing::Lock(object) = self.enclosing[index] {
                self.unlock(object);
            }
        }
    }

    /// The assembler gives dead code an empty stack, so waiting operands are saved around it.
    pub(super) fn dead(&mut self, body: &Node) {
        let (saved, end) = (self.save_stack(), self.label());
        let (stack, enclosing) = (std::mem::take(&mut self.stack), std::mem::take(&mut self.enclosing));
        self.jump(Goto, end);
        self.node(body);
        self.place(end);
        (self.stack, self.enclosing) = (stack, enclosing);
        self.restore_stack(&saved);
    }
}
