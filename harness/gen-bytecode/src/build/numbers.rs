//! Expressions in general, and arithmetic.

use super::Builder;
use super::features::Feature;
use crate::ops::{self, check, convert, double, float, int, long, nth, typed};
use crate::tree::{Form, Node, Ty, Var};
use ijen_classfile::Opcode::*;
use ijen_classfile::symbolic::Op;
use ijen_classfile::{Kind, StackOp};

/// One way to draw an expression, which gives `None` where it does not apply.
pub(super) type Production<'u, 'e> = fn(&mut Builder<'u, 'e>, Ty, usize) -> Option<Node>;

impl<'u, 'e> Builder<'u, 'e> {
    pub(super) fn number_type(&mut self) -> Ty {
        let floats = self.features.weight(Feature::Floats, 2);
        let ty = self.draw.weighted(&[(6, Ty::Int), (3, Ty::Long), (floats, Ty::Float), (floats, Ty::Double)]);
        _ = ty.kind().is_floating() && self.features.note(Feature::Floats);
        ty
    }

    pub(super) fn any_type(&mut self) -> Ty {
        if self.wants(Feature::Objects, 25) {
            Ty::Object
        } else if self.wants(Feature::Arrays, 20) {
            Ty::Array(self.draw.pick(&self.elements))
        } else if self.wants(Feature::Casts, 8) {
            Ty::Any
        } else {
            self.number_type()
        }
    }

    pub(super) fn value(&mut self, ty: Ty, depth: usize) -> Node {
        self.spend(2);
        if depth == 0 || self.scope.room == 0 {
            return self.leaf(ty);
        }
        let numeric = usize::from(ty.is_number());
        let weight = |feature, weight| self.features.weight(feature, weight);
        let productions: [(usize, Production<'u, 'e>); 16] = [
            (10, |this, ty, _| Some(this.leaf(ty))),
            (36 * numeric, Self::binary),
            (9 * numeric, Self::unary),
            (8 * (1 - numeric), Self::fresh_reference),
            (4, Self::selection),
            (3, Self::assignment_value),
            (weight(Feature::Objects, 9), Self::field_value),
            (weight(Feature::Statics, 4), Self::static_value),
            (weight(Feature::Arrays, 10), Self::element_value),
            (weight(Feature::Casts, 4), Self::cast_or_test),
            (10, Self::call_value),
            (weight(Feature::Library, 5), Self::library_value),
            (weight(Feature::Initializers, 2), Self::lazy_value),
            (weight(Feature::DynamicConstants, 6), Self::dynamic_constant),
            (weight(Feature::Shuffles, 6) * numeric, Self::shuffle),
            (weight(Feature::Embedded, 6), Self::embedded),
        ];
        self.draw.weighted(&productions)(self, ty, depth - 1).unwrap_or_else(|| self.leaf(ty))
    }

    pub(super) fn values(&mut self, types: &[Ty], depth: usize) -> Vec<Node> {
        types.iter().map(|&ty| self.value(ty, depth)).collect()
    }

    /// A variable of a type, with a preference for the latest ones.
    pub(super) fn some_variable(&mut self, accepts: impl Fn(&Self, Var) -> bool) -> Option<Var> {
        let fitting: Vec<Var> = self.scope.variables.iter().copied().filter(|&each| accepts(self, each)).collect();
        let first = if self.draw.percent(40) { fitting.len().saturating_sub(2) } else { 0 };
        self.draw.pick_any(&fitting[first..])
    }

    pub(super) fn assignable(&mut self, ty: Option<Ty>) -> Option<Var> {
        self.some_variable(|this, each| ty.is_none_or(|ty| ty == each.ty) && !this.scope.fixed.contains(&each))
    }

    pub(super) fn leaf(&mut self, ty: Ty) -> Node {
        if ty.is_number() && self.draw.percent(22) {
            return self.literal(ty);
        }
        let same = self.some_variable(|_, each| each.ty == ty);
        match same.or_else(|| self.some_variable(|_, each| each.ty.is_number() && ty.is_number())) {
            Some(variable) => self.converted(Node::read(variable), ty),
            None => self.literal(ty),
        }
    }

    /// A constant, or a new object or array.
    pub(super) fn literal(&mut self, ty: Ty) -> Node {
        let constant = match ty {
            Ty::Int => int(self.draw.integer(32) as i32),
            Ty::Long => long(self.draw.integer(64)),
            Ty::Float => float(self.draw.real() as f32),
            Ty::Double => double(self.draw.real()),
            _ => return self.fresh_reference(ty, 0).unwrap_or(Node::block([])),
        };
        Node::code(ty, [], [constant])
    }

    pub(super) fn converted(&mut self, value: Node, ty: Ty) -> Node {
        // A huge floating-point value absorbs whatever is added to it, so whole numbers are mostly cut down first.
        if ty.kind().is_floating() && matches!(value.ty, Ty::Int | Ty::Long) && self.draw.percent(75) {
            let ops = [convert(value.ty.kind(), Kind::Int), Some(Op::Plain(I2s)), convert(Kind::Int, ty.kind())];
            return value.then(ty, ops.into_iter().flatten());
        }
        match convert(value.ty.kind(), ty.kind()) {
            Some(conversion) => value.then(ty, [conversion]),
            None => value,
        }
    }

    pub(super) fn masked(&mut self, mask: i32, depth: usize) -> Node {
        self.value(Ty::Int, depth).then(Ty::Int, [int(mask), Op::Plain(Iand)])
    }

    fn binary(&mut self, ty: Ty, depth: usize) -> Option<Node> {
        let (kind, bits) = (ty.kind(), 2 * usize::from(!ty.kind().is_floating()));
        #[rustfmt::skip]
        let opcode = self.draw.weighted(&[
            (8, Iadd), (7, Isub), (5, Imul), (2, Idiv), (2, Irem),
            (2 * bits, Ixor), (bits, Iand), (bits, Ior), (bits, Ishl), (bits, Ishr), (bits, Iushr),
        ]);
        let left = self.value(ty, depth);
        let right = match opcode {
            Ishl | Ishr | Iushr if self.draw.percent(70) => {
                Node::constant(Ty::Int, self.draw.pick(&[1, 2, 3, 8, 16, 24, 31, 32, 33, 63, -1, 0]))
            }
            Ishl | Ishr | Iushr => self.value(Ty::Int, depth),
            Idiv | Irem if !kind.is_floating() => self.divisor(ty, depth),
            // The identities that optimizers know need the same value on both sides.
            _ if left.children.is_empty() && self.draw.percent(4) => left.clone(),
            _ if self.draw.percent(25) => self.literal(ty),
            _ => self.value(ty, depth),
        };
        Some(Node::code(ty, [left, right], [typed(opcode, kind)]))
    }

    fn divisor(&mut self, ty: Ty, depth: usize) -> Node {
        let divisor = match self.draw.percent(50) {
            true => Node::constant(ty, self.draw.integer(32 * ty.kind().slots() as u32)),
            false => self.value(ty, depth).then(ty, [ops::number(ty.kind(), 1), typed(Ior, ty.kind())]),
        };
        let divisor = if divisor == Node::constant(ty, 0) { Node::constant(ty, -1) } else { divisor };
        self.or_hazard(divisor, |_| Node::constant(ty, 0))
    }

    fn unary(&mut self, ty: Ty, depth: usize) -> Option<Node> {
        let other = self.number_type();
        Some(match self.draw.below(6) {
            0 => self.value(ty, depth).then(ty, [typed(Ineg, ty.kind())]),
            1 | 2 if ty == Ty::Int => self.value(ty, depth).then(ty, [Op::Plain(self.draw.pick(&[I2b, I2c, I2s]))]),
            3 if ty == Ty::Int && other != Ty::Int => {
                let operands = [(); 2].map(|()| self.value(other, depth));
                self.comparison(operands)
            }
            _ => {
                let value = self.value(other, depth);
                self.converted(value, ty)
            }
        })
    }

    /// `lcmp` or one of its floating-point relatives.
    pub(super) fn comparison(&mut self, operands: [Node; 2]) -> Node {
        let of = operands[0].ty;
        let opcode =
            if of == Ty::Long { Lcmp } else { nth(Fcmpl, 2 * usize::from(of == Ty::Double) + self.draw.below(2)) };
        Node::code(Ty::Int, operands, [Op::Plain(opcode)])
    }

    /// Assigns a variable, often while its old value waits on the stack.
    fn assignment_value(&mut self, ty: Ty, depth: usize) -> Option<Node> {
        let variable = self.assignable(Some(ty))?;
        let changed = if ty == Ty::Int && self.draw.percent(50) {
            Node::new(ty, Form::Sequence, [self.increment(variable), Node::read(variable)])
        } else {
            Node::new(ty, Form::Assign(variable), [self.value(ty, depth)])
        };
        let combine = if ty.is_number() { typed(Isub, ty.kind()) } else { Op::Plain(Pop) };
        Some(Node::code(ty, [Node::read(variable), changed], [combine]))
    }

    fn embedded(&mut self, ty: Ty, depth: usize) -> Option<Node> {
        self.features.note(Feature::Embedded);
        let statement = self.compound()?;
        Some(Node::new(ty, Form::Sequence, [statement, self.value(ty, depth)]))
    }

    /// Rearranges values of any types with one stack instruction, and folds what results so that order matters.
    fn shuffle(&mut self, ty: Ty, depth: usize) -> Option<Node> {
        self.features.note(Feature::Shuffles);
        let operation = self.draw.pick(&StackOp::ALL);
        let (slots, pushes) = operation.shuffle();
        // The type that starts in each slot. No value may straddle the group that is moved.
        let mut starts: Vec<Option<Ty>> = Vec::new();
        while starts.len() < slots {
            let fits_two = starts.len() + 2 <= slots && pushes.first() != Some(&(starts.len() + 1));
            let drawn = self.any_type();
            let value = if drawn.kind().slots() == 2 && !fits_two { Ty::Int } else { drawn };
            starts.push(Some(value));
            starts.extend((value.kind().slots() == 2).then_some(None));
        }
        let operands: Vec<Ty> = std::iter::once(ty).chain(starts.iter().flatten().copied()).collect();
        let mut stack: Vec<Kind> =
            std::iter::once(ty).chain(pushes.iter().filter_map(|&slot| starts[slot])).map(Ty::kind).collect();
        let mut ops = vec![Op::Plain(nth(Pop, operation as usize))];
        let peek = check("peek", "(Ljava/lang/Object;)I");
        while let [.., below, top] = stack[..] {
            let result = if below == Kind::Reference { Kind::Int } else { below };
            ops.extend((top == Kind::Reference).then(|| peek.clone()));
            ops.extend(convert(if top == Kind::Reference { Kind::Int } else { top }, result));

            if below == Kind::Reference {
                ops.extend([Op::Plain(Swap), peek.clone()]);
            }
            // Plain subtraction would cancel a value against its copy.
            ops.extend([ops::number(result, 3), typed(Imul, result), typed(Isub, result)]);
            stack.splice(stack.len() - 2.., [result]);
        }
        self.spend(ops.len());
        Some(Node::code(ty, self.values(&operands, depth.min(1)), ops))
    }
}
