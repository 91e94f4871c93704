//! Counted loops and irreducible ones, each with a known bound on its iterations.

use super::Builder;
use super::features::Feature;
use crate::ops::{self, int};
use crate::tree::{Form, Loop, LoopShape, Node, Ty, Var};
use ijen_classfile::Condition::{self, *};
use ijen_classfile::Opcode::{self, *};
use ijen_classfile::symbolic::Op;

const MAX_TRIPS: usize = 12;

fn counting_up(counter: Var, limit: Vec<Op>) -> Loop {
    Loop { counter, start: vec![int(0)], limit, test: Lt, step: 1, narrowing: None, shape: LoopShape::TestFirst }
}

pub(super) fn from_zero(counter: Var, limit: Op, body: Node) -> Node {
    Node::new(
        Ty::Void,
        Form::Loop(Box::new(counting_up(counter, vec![limit]))),
        [Node::block([]), Node::block([]), body],
    )
}

/// A loop without its body.
struct Header {
    header: Loop,
    operands: [Node; 2],
    trips: usize,
    /// The counter stays within 0 to 7.
    is_index: bool,
}

impl Builder<'_, '_> {
    /// Draws code that runs up to `times` as often as its surroundings, if the budget allows.
    pub(super) fn repeated<T>(&mut self, times: usize, draw: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if !self.affords(25 * times) {
            return None;
        }
        let outer = self.scope.frequency;
        self.scope.frequency *= times.max(1);
        // One recursive call in a loop would make the recursion exponential.
        let recursion = self.scope.recursion.take();
        let code = draw(self);
        (self.scope.frequency, self.scope.recursion) = (outer, recursion);
        Some(code)
    }

    pub(super) fn counted_loop(&mut self) -> Option<Node> {
        use LoopShape::*;
        let shape = self.draw.weighted(&[(5, TestFirst), (2, Rotated), (2, DoWhile), (2, CounterOnStack)]);
        let edge = self.wants(Feature::EdgeLoops, 45).then(|| self.edge_header(shape)).flatten();
        let Header { header, operands: [start, limit], trips, is_index } =
            edge.unwrap_or_else(|| self.index_header(shape));
        let counter = header.counter;
        let body = self.repeated(trips, |this| {
            let scope = &mut this.scope;
            [&mut scope.variables, &mut scope.fixed, &mut scope.loops].into_iter().for_each(|list| list.push(counter));
            scope.indices.extend(is_index.then_some(counter));
            this.spend(5);
            let mut body = if this.draw.percent(4) { Node::block([]) } else { this.block(3) };
            if !is_index {
                body.children.push(this.recorded(Node::read(counter)));
            }
            let scope = &mut this.scope;
            for list in [&mut scope.variables, &mut scope.fixed, &mut scope.loops, &mut scope.indices] {
                list.retain(|&each| each != counter);
            }
            body
        })?;
        self.features.note(Feature::Loops);
        Some(Node::new(Ty::Void, Form::Loop(Box::new(Loop { shape, ..header })), [start, limit, body]))
    }

    /// Counts up or down within the indices, to a constant, a variable or the length of an array.
    fn index_header(&mut self, shape: LoopShape) -> Header {
        let counter = self.variable(Ty::Int);
        let most = if self.scope.frequency > 6 { 3 } else { 7 };
        let array = self.some_variable(|_, each| matches!(each.ty, Ty::Array(_))).filter(|_| most == 7);
        let (operand, bound) = match array {
            Some(array) if self.draw.percent(30) => {
                (Node::read(array), vec![Op::Plain(Arraylength), int(4), Op::Plain(Isub)])
            }
            _ if self.draw.percent(45) => (self.varying(), vec![int(most), Op::Plain(Iand)]),
            _ => (Node::block([]), vec![int(self.draw.between(2, most))]),
        };
        let step = self.draw.pick(&[1, 1, 1, 2, 3]);
        let (header, operands) = if shape == LoopShape::DoWhile || self.draw.percent(70) {
            (Loop { test: self.draw.pick(&[Lt, Le]), step, ..counting_up(counter, bound) }, [Node::block([]), operand])
        } else {
            let down = Loop {
                start: bound,
                test: self.draw.pick(&[Gt, Ge]),
                step: -step,
                ..counting_up(counter, vec![int(0)])
            };
            (down, [operand, Node::block([])])
        };
        Header { header, operands, trips: (most / step + 1) as usize, is_index: true }
    }

    /// Counts near the limits of its type, by any stride. Running it here shows whether it ends.
    fn edge_header(&mut self, shape: LoopShape) -> Option<Header> {
        type Wrap = fn(i64) -> i64;
        let types: [(Ty, u32, Option<Opcode>, Wrap); 6] = [
            (Ty::Int, 32, None, |value| (value as i32).into()),
            (Ty::Int, 32, None, |value| (value as i32).into()),
            (Ty::Long, 64, None, |value| value),
            (Ty::Int, 8, Some(I2b), |value| (value as i8).into()),
            (Ty::Int, 16, Some(I2s), |value| (value as i16).into()),
            (Ty::Int, 17, Some(I2c), |value| (value as u16).into()),
        ];
        let (ty, bits, narrowing, wrap) = self.draw.pick(&types);
        let step =
            self.draw.pick(&[1, 2, 3, 7, 100, 40_000, 1 << 29, 0x3000_0001, i32::MAX]) * self.draw.pick(&[1, -1]);
        let after = |from: i64, steps: i32| wrap(from.wrapping_add(i64::from(step) * i64::from(steps)));
        let start = after((1i64 << (bits - 1)).wrapping_add(self.draw.between(-1, 1).into()), -self.draw.between(0, 6));
        let limit = wrap(after(start, self.draw.between(0, 7)).wrapping_add(self.draw.pick(&[0, 0, 1, -1])));
        let trips = |test: Condition| {
            let first = i32::from(shape == LoopShape::DoWhile);
            (first..MAX_TRIPS as i32)
                .find(|&trip| !test.holds(after(start, trip), limit))
                .map(|trips| (test, trips as usize))
        };
        let mut tests: Vec<_> = [Lt, Le, Gt, Ge, Ne].into_iter().filter_map(trips).collect();
        if !self.draw.percent(10) {
            tests.retain(|&(_, trips)| trips > 1);
        }
        let (test, trips) = self.draw.pick_any(&tests)?;
        let [start, limit] = [start, limit].map(|value| vec![ops::number(ty.kind(), value)]);
        let header = Loop { counter: self.variable(ty), start, limit, test, step, narrowing, shape };
        Some(Header { header, operands: [Node::block([]), Node::block([])], trips, is_index: false })
    }

    pub(super) fn tangle(&mut self) -> Option<Node> {
        let (count, fuel) = (self.draw.between(3, 4) as usize, self.draw.between(4, 10));
        let mut edges = Vec::new();
        let children = self.repeated(fuel as usize / 2, |this| {
            let mut children = Vec::new();
            for index in 0..count {
                // The first pair enters in the middle and the last one goes back before it, so there are two ways in.
                let target = match index {
                    0 => 2 + this.draw.below(count - 2),
                    _ if index == count - 1 => 1,
                    _ => this.draw.below(count),
                };
                let extra = if this.draw.percent(30) { 2 } else { 0 };
                edges.push(std::iter::once(target).chain((0..extra).map(|_| this.draw.below(count))).collect());
                children.push(if index == 0 { Node::block([]) } else { this.block(1) });
                let mask = if extra == 0 && index < count - 1 { 1 } else { 3 };
                children.push(this.varying().then(Ty::Int, [int(mask), Op::Plain(Iand)]));
            }
            children
        })?;
        self.features.note(Feature::Tangles);
        Some(Node::new(Ty::Void, Form::Tangle { edges, fuel }, children))
    }
}
