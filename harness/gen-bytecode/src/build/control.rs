//! Conditions, rare paths, switches, handlers, locks and subroutines.

use super::features::Feature;
use super::statements::Production;
use super::{Builder, PHASES};
use crate::ops::{class, convert, double, float, int, member, nth, plain};
use crate::tree::{Catch, Destination, Form, Node, Ty};
use ijen_classfile::Kind;
use ijen_classfile::Opcode::{self, *};
use ijen_classfile::symbolic::{Constant, Op};

const MAX_NESTING: usize = 4;

const CAUGHT: [&str; 7] = [
    "java/lang/RuntimeException",
    "java/lang/NullPointerException",
    "java/lang/ArithmeticException",
    "java/lang/IndexOutOfBoundsException",
    "java/lang/ClassCastException",
    "java/lang/Error",
    "Failure",
];

/// A conditional jump with its operands. The interesting path is the one where it is not taken.
type Test = (Opcode, Vec<Node>);

fn branch((opcode, mut operands): Test, not_taken: Node, taken: Node) -> Node {
    let ty = taken.ty;
    operands.extend([not_taken, taken]);
    Node::new(ty, Form::Branch(opcode), operands)
}

impl<'u, 'e> Builder<'u, 'e> {
    fn test_of_values(&mut self, depth: usize) -> Test {
        let (ty, relation) = (self.any_type(), self.draw.below(6));
        match ty {
            _ if self.draw.percent(35) => {
                let mask = [int(self.draw.pick(&[1, 2, 3])), Op::Plain(Iand)];
                (self.draw.pick(&[Ifeq, Ifne]), vec![self.varying().then(Ty::Int, mask)])
            }
            // Two arbitrary values tend to compare the same way every time, so most operands hover around each other.
            _ if ty.is_number() && self.draw.percent(75) => {
                let near = self.varying().then(Ty::Int, [int(3), Op::Plain(Iand), int(1), Op::Plain(Isub)]);
                let near = near.then(ty, convert(Kind::Int, ty.kind()));
                let pivot = Node::constant(ty, self.draw.between(0, 1).into());
                match ty {
                    Ty::Int if self.draw.percent(40) => (nth(Ifeq, relation), vec![near]),
                    Ty::Int => (nth(IfIcmpeq, relation), vec![near, pivot]),
                    _ => {
                        let unordered =
                            Node::code(ty, [], [if ty == Ty::Float { float(f32::NAN) } else { double(f64::NAN) }]);
                        let pivot = if ty == Ty::Long { pivot } else { self.sometimes(unordered, pivot) };
                        (nth(Ifeq, relation), vec![self.comparison([near, pivot])])
                    }
                }
            }
            Ty::Int => (nth(IfIcmpeq, relation), self.values(&[ty, ty], depth)),
            _ if ty.is_number() => {
                let operands = [(); 2].map(|()| self.value(ty, depth));
                (nth(Ifeq, relation), vec![self.comparison(operands)])
            }
            _ if self.draw.percent(60) => {
                let (one, other) = (self.leaf(ty), self.value(ty, depth));
                (nth(IfAcmpeq, relation % 2), vec![one.clone(), self.sometimes(one, other)])
            }
            _ => {
                let object = self.value(ty, depth);
                (nth(Ifnull, relation % 2), vec![self.sometimes(Node::constant(ty, 0), object)])
            }
        }
    }

    /// An int that differs from one execution to the next, so that every path that depends on it gets its turn.
    pub(super) fn varying(&mut self) -> Node {
        let noise = Node::code(Ty::Int, [], [member(Getstatic, "Check", "noise", "I")]);
        let local = self
            .draw
            .pick_any(&self.scope.indices)
            .filter(|_| self.draw.percent(50))
            .map_or_else(|| self.leaf(Ty::Int), Node::read);
        if self.draw.percent(90) { Node::code(Ty::Int, [local, noise], plain(&[Ixor])) } else { local }
    }

    /// Taken throughout the first phase, and not taken from some later point on.
    fn test_of_phase(&mut self) -> Test {
        let phase = Node::code(Ty::Int, [], [member(Getstatic, "Check", "phase", "I")]);
        match self.draw.pick_any(&self.scope.indices).filter(|_| self.draw.percent(60)) {
            // In the middle of a loop.
            Some(index) => {
                let product = Node::code(Ty::Int, [phase, Node::read(index)], plain(&[Imul]));
                (IfIcmplt, vec![product, Node::constant(Ty::Int, self.draw.between(1, 3).into())])
            }
            None if self.draw.percent(50) => (Ifeq, vec![phase]),
            None => (IfIcmpne, vec![phase, Node::constant(Ty::Int, self.draw.between(1, PHASES - 1).into())]),
        }
    }

    /// Not taken late, or now and then from the start.
    fn rare_test(&mut self) -> Test {
        if self.draw.percent(70) {
            self.test_of_phase()
        } else {
            (IfIcmpne, vec![self.varying().then(Ty::Int, [int(7), Op::Plain(Iand)]), Node::constant(Ty::Int, 5)])
        }
    }

    pub(super) fn in_late_phase(&mut self, late: Node, usual: Node) -> Node {
        branch(self.test_of_phase(), late, usual)
    }

    pub(super) fn sometimes(&mut self, rare: Node, usual: Node) -> Node {
        branch(self.rare_test(), rare, usual)
    }

    /// Whether to risk an exception here. Outside a handler's range one would skip the rest of the method.
    pub(super) fn is_hazard(&mut self) -> bool {
        let chance = if self.scope.is_guarded { 30 } else { 1 };
        let is_hazard = self.scope.result.is_some() && self.wants(Feature::Hazards, chance);
        self.scope.cost += usize::from(is_hazard) * 30 * self.scope.frequency;
        is_hazard
    }

    /// A safe operand, which may now and then give way to one that throws.
    pub(super) fn or_hazard(&mut self, safe: Node, hazard: impl FnOnce(&mut Self) -> Node) -> Node {
        if !self.is_hazard() {
            return safe;
        }
        let hazard = hazard(self);
        self.sometimes(hazard, safe)
    }

    pub(super) fn selection(&mut self, ty: Ty, depth: usize) -> Option<Node> {
        if self.wants(Feature::Switches, 20) {
            return Some(self.switch(ty, |this| this.value(ty, depth.min(1))));
        }
        let test = if self.draw.percent(25) { self.rare_test() } else { self.test_of_values(0) };
        Some(branch(test, self.value(ty, depth), self.value(ty, depth)))
    }

    /// A statement that contains others.
    pub(super) fn compound(&mut self) -> Option<Node> {
        if self.scope.nesting == MAX_NESTING || self.scope.room < 4 {
            return None;
        }
        let weight = |feature, weight| self.features.weight(feature, weight);
        let productions: [(usize, Production<'u, 'e>); 11] = [
            (10, Self::conditional),
            (8, |this| {
                let body = this.block(2);
                Some(this.sometimes(body, Node::block([])))
            }),
            (weight(Feature::Switches, 7), |this| Some(this.switch(Ty::Void, |this| this.block(1)))),
            (weight(Feature::Loops, 24), Self::counted_loop),
            (weight(Feature::Tangles, 10), Self::tangle),
            (weight(Feature::Handlers, 14), Self::protected),
            (weight(Feature::Retries, 7), Self::retry),
            (weight(Feature::Locks, 12), Self::locked),
            (weight(Feature::CrossedLocks, 6), Self::crossed_locks),
            (weight(Feature::Subroutines, 20) * usize::from(self.scope.is_old), Self::subroutine),
            (weight(Feature::DeadCode, 4), Self::dead_code),
        ];
        self.scope.nesting += 1;
        let statement = self.draw.weighted(&productions)(self);
        self.scope.nesting -= 1;
        statement
    }

    fn conditional(&mut self) -> Option<Node> {
        let depth = usize::from(self.draw.percent(35));
        let (test, first) = (self.test_of_values(depth), self.block(2));
        Some(branch(test, first, if self.draw.percent(50) { self.block(2) } else { Node::block([]) }))
    }

    fn switch(&mut self, ty: Ty, mut arm: impl FnMut(&mut Self) -> Node) -> Node {
        self.features.note(Feature::Switches);
        // Compilers search a few keys one by one, and many through a table or by halving.
        let is_wide = self.draw.percent(10);
        let (count, mask, percent) = if is_wide { (29, 31, 80) } else { (5, 7, 55) };
        let (is_table, base) =
            (self.draw.percent(55), self.draw.pick(&[0, 0, -2, 1000, i32::MAX - (count - 1), i32::MIN, i32::MIN + 1]));
        let stride = if is_table { 1 } else { self.draw.pick(&[1, 37, (1 << 30) / ((mask + 1) / 4)]) };
        // Keys are `base + stride * n`. The selector also reaches just outside them, at either end.
        let mut keys: Vec<i32> = (0..count)
            .filter(|_| self.draw.percent(percent))
            .map(|n: i32| base.wrapping_add(n.wrapping_mul(stride)))
            .collect();
        let turn = self.draw.below(keys.len().max(1));
        keys.rotate_left(turn);
        let selector = self.varying();
        let mut spread = vec![int(mask), Op::Plain(Iand)];
        spread.extend([int(stride), Op::Plain(Imul)].into_iter().filter(|_| stride != 1));
        spread.extend([int(base.wrapping_sub(stride)), Op::Plain(Iadd)]);
        let mut children = vec![selector.then(Ty::Int, spread)];
        let falls_through = if ty == Ty::Void { (self.draw.below(32) & self.draw.below(32)) as u32 } else { 0 };
        for index in 0..=keys.len() {
            // An empty arm that falls through gives two keys one target.
            let is_shared = falls_through >> index & 1 != 0 && self.draw.percent(50);
            children.push(match ty {
                _ if is_shared => Node::block([]),
                Ty::Void if is_wide => self.observed(Node::code(Ty::Int, [], [int(index as i32)])),
                _ if is_wide => self.leaf(ty),
                _ => arm(self),
            });
        }
        Node::new(ty, Form::Switch { keys, is_table, falls_through }, children)
    }

    pub(super) fn exit(&mut self) -> Option<Node> {
        self.features.note(Feature::Exits);
        let destination = match self.draw.pick_any(&self.scope.loops).filter(|_| self.draw.percent(85)) {
            Some(counter) => self.draw.pick(&[Destination::Break(counter), Destination::Continue(counter)]),
            None => Destination::Return,
        };
        let is_common = matches!(destination, Destination::Continue(_));
        let (opcode, mut operands) = if is_common { self.test_of_values(1) } else { self.rare_test() };
        if destination == Destination::Return && self.scope.result? != Ty::Void {
            operands.push(self.value(self.scope.result?, 1));
        }
        Some(Node::new(Ty::Void, Form::Exit(opcode, destination), operands))
    }

    /// A block whose exceptions are expected. Some end by throwing one.
    fn guarded_block(&mut self, throw_percent: usize) -> Node {
        let was_guarded = std::mem::replace(&mut self.scope.is_guarded, true);
        let mut block = self.block(2);
        self.scope.is_guarded = was_guarded;
        if self.draw.percent(throw_percent) {
            self.spend(40);
            let throw = match self.draw.percent(20) {
                true => plain(&[AconstNull, Athrow]),
                false => vec![
                    class(New, "Failure"),
                    Op::Plain(Dup),
                    member(Invokespecial, "Failure", "<init>", "()V"),
                    Op::Plain(Athrow),
                ],
            };
            let (opcode, operands) = if self.draw.percent(60) { self.rare_test() } else { self.test_of_values(0) };
            let position = self.draw.below(block.children.len()) + 1;
            block.children.insert(position, Node::new(Ty::Void, Form::Throw(opcode, throw), operands));
        }
        block
    }

    fn protected(&mut self) -> Option<Node> {
        self.features.note(Feature::Handlers);
        let segments = if self.wants(Feature::Overlaps, 50) { 3 } else { 1 };
        let mut children: Vec<Node> =
            (0..segments).map(|_| self.guarded_block(if segments == 1 { 85 } else { 50 })).collect();
        let mut catches: Vec<Catch> = (0..self.draw.between(0, 2))
            .map(|_| {
                let from = self.draw.below(segments);
                let to = segments - self.draw.below(segments - from);
                Catch { class: Some(self.draw.pick(&CAUGHT)), from, to, is_observed: self.draw.percent(60) }
            })
            .collect();
        if catches.is_empty() || !self.draw.percent(if self.scope.is_guarded { 60 } else { 10 }) {
            let class = self.draw.pick(&[None, Some("java/lang/Throwable"), Some(CAUGHT[0])]);
            catches.push(Catch { class, from: 0, to: segments, is_observed: self.draw.percent(60) });
        }
        for catch in &catches {
            // The narrow catches are seldom entered, so code is mostly spent on the wide ones.
            let is_narrow = catch.class.is_some_and(|class| CAUGHT[1..6].contains(&class));
            children.push(if self.draw.percent(if is_narrow { 10 } else { 60 }) {
                self.block(1)
            } else {
                Node::block([])
            });
        }
        Some(Node::new(Ty::Void, Form::Try(catches), children))
    }

    fn retry(&mut self) -> Option<Node> {
        let fuel = self.draw.between(2, 3);
        let body = self.repeated(fuel as usize, |this| this.guarded_block(80))?;
        self.features.note(Feature::Retries);
        Some(Node::new(Ty::Void, Form::Retry { fuel }, [body]))
    }

    fn locked(&mut self) -> Option<Node> {
        self.features.note(Feature::Locks);
        self.spend(10);
        let object = if self.draw.percent(80) { self.receiver(1) } else { self.value(Ty::Any, 1) };
        let body = if self.scope.is_guarded { self.guarded_block(40) } else { self.block(3) };
        Some(Node::new(Ty::Void, Form::Locked, [object, body]))
    }

    /// Releases two monitors in the order they were taken.
    fn crossed_locks(&mut self) -> Option<Node> {
        self.features.note(Feature::CrossedLocks);
        let steps = [("Check", Monitorenter), ("State", Monitorenter), ("Check", Monitorexit), ("State", Monitorexit)];
        Some(Node::code(
            Ty::Void,
            [],
            steps.into_iter().flat_map(|(name, step)| [Op::Ldc(Ldc, Constant::Class(name.into())), Op::Plain(step)]),
        ))
    }

    fn subroutine(&mut self) -> Option<Node> {
        let (calls, is_finally) = (self.draw.between(1, 2), self.draw.percent(50));
        let mut children = vec![self.repeated(calls as usize, |this| this.block(2))?];
        let may_throw = is_finally && self.scope.is_guarded;
        children.extend((0..calls).map(|_| if may_throw { self.guarded_block(50) } else { self.block(1) }));
        self.features.note(Feature::Subroutines);
        Some(Node::new(Ty::Void, Form::Subroutine { is_finally }, children))
    }

    fn dead_code(&mut self) -> Option<Node> {
        self.features.note(Feature::DeadCode);
        Some(Node::new(Ty::Void, Form::Dead, [self.block(1)]))
    }
}
