//! Bodies and simple statements. What a variable held goes to the checksum before it is overwritten or out of scope.

use super::Builder;
use super::features::Feature;
use crate::ops::{self, int, typed};
use crate::tree::{Form, Node, Ty, Var};
use ijen_classfile::Opcode::*;
use ijen_classfile::symbolic::Op;

pub(super) type Production<'u, 'e> = fn(&mut Builder<'u, 'e>) -> Option<Node>;

impl<'u, 'e> Builder<'u, 'e> {
    pub(super) fn body(&mut self, result: Ty, is_test: bool) -> Node {
        let parameters = self.scope.variables.clone();
        let mut statements = Vec::new();
        if is_test {
            let mut types = vec![self.draw.pick(&[Ty::Int, Ty::Long]), self.number_type()];
            types.extend(self.wants(Feature::Objects, 90).then_some(Ty::Object));
            if self.wants(Feature::Arrays, 100) {
                types.extend(self.elements.iter().map(|&element| Ty::Array(element)));
            }
            statements.extend(types.into_iter().map(|ty| self.declaration(ty)));
            statements.extend(self.large_code());
        }
        while self.scope.room > 4 {
            statements.push(self.statement());
        }
        if is_test {
            self.ensure_loop(&mut statements);
        }
        if let Some(call) = self.recursive_call(1) {
            statements.push(self.observed(call));
        }
        // Small methods stay free of side effects, like the accessors that compilers treat specially.
        if !statements.is_empty() {
            let unused = |variable: &Var| variable.ty.is_number() && !result.is_number();
            let changed = |variable: &Var| {
                is_test
                    || unused(variable)
                    || statements.iter().any(|each| each.any(&|node| may_change(node, *variable)))
            };
            let mut observed: Vec<Var> = parameters.iter().copied().filter(changed).collect();
            observed.extend(&self.scope.variables[parameters.len()..]);
            statements.extend(self.observe_all(&observed));
        }
        statements.extend(is_test.then(|| Node::code(Ty::Void, [], [ops::check("seal", "()V")])));
        if result != Ty::Void {
            self.scope.room = 3;
            statements.push(self.result(result, if is_test { &[] } else { &parameters }));
        }
        Node::new(result, Form::Sequence, statements)
    }

    /// Makes sure that OSR has a way in.
    fn ensure_loop(&mut self, statements: &mut Vec<Node>) {
        let is_fixed = |node: &Node| node.children[..2].iter().all(|bound| bound.ty == Ty::Void);
        if !statements.iter().any(|node| matches!(node.form, Form::Loop(_)) && is_fixed(node)) {
            let (counter, at) = (self.variable(Ty::Int), self.draw.below(statements.len().div_ceil(2)));
            statements.insert(at, super::loops::from_zero(counter, int(4), Node::block([])));
        }
    }

    /// Every numeric parameter counts, so that a wrong argument shows.
    fn result(&mut self, ty: Ty, parameters: &[Var]) -> Node {
        let value = self.value(ty, 2);
        let numbers = parameters.iter().filter(|each| each.ty.is_number() && ty.is_number());
        numbers.enumerate().fold(value, |sum, (index, &parameter)| {
            let combine = typed(if index % 2 == 0 { Iadd } else { Isub }, ty.kind());
            Node::code(ty, [sum, self.converted(Node::read(parameter), ty)], [combine])
        })
    }

    /// Most variables, so that some are dead early.
    fn observe_all(&mut self, variables: &[Var]) -> Vec<Node> {
        let kept: Vec<Var> = variables.iter().copied().filter(|_| !self.draw.percent(2)).collect();
        kept.into_iter().map(|variable| self.recorded(Node::read(variable))).collect()
    }

    /// Makes a value count: in a loop usually through a variable, which keeps the loop free of calls and stores.
    pub(super) fn recorded(&mut self, value: Node) -> Node {
        let outside = self.scope.variables.iter().take_while(|each| self.scope.loops.first() != Some(each));
        let sums: Vec<Var> = outside
            .copied()
            .filter(|each| matches!(each.ty, Ty::Int | Ty::Long) && !self.scope.fixed.contains(each))
            .collect();
        let in_loop = !self.scope.loops.is_empty() && value.ty.is_number() && self.draw.percent(85);
        let Some(sum) = self.draw.pick_any(&sums).filter(|_| in_loop) else { return self.observed(value) };
        let value = match value.ty == sum.ty {
            true => value,
            false if sum.ty == Ty::Long => self.hashed(value),
            false => self
                .hashed(value)
                .then(Ty::Int, [Op::Plain(Dup2), int(32), Op::Plain(Lushr), Op::Plain(Lxor), Op::Plain(L2i)]),
        };
        self.accumulate(sum, value)
    }

    fn accumulate(&mut self, variable: Var, value: Node) -> Node {
        let (ty, kind) = (variable.ty, variable.ty.kind());
        let mut old = Node::read(variable);
        if !kind.is_floating() && self.draw.percent(50) {
            old = old.then(ty, [ops::number(kind, self.draw.pick(&[31, 3, -7])), typed(Imul, kind)]);
        }
        let combine = self.draw.pick(&[Iadd, Isub, Ixor][..if kind.is_floating() { 2 } else { 3 }]);
        Node::new(Ty::Void, Form::Assign(variable), [Node::code(ty, [old, value], [typed(combine, kind)])])
    }

    /// A few statements in a scope of their own.
    pub(super) fn block(&mut self, most: i32) -> Node {
        let outer = self.scope.variables.len();
        let mut statements = vec![self.statement()];
        for _ in 1..self.draw.between(1, most) {
            if self.scope.room > 0 {
                statements.push(self.statement());
            }
        }
        let declared = self.scope.variables.split_off(outer);
        statements.extend(self.observe_all(&declared));
        Node::block(statements)
    }

    fn statement(&mut self) -> Node {
        self.spend(2);
        let weight = |feature, weight| self.features.weight(feature, weight);
        let productions: [(usize, Production<'u, 'e>); 11] = [
            (18, Self::assignment),
            (1, |_| Some(Node::code(Ty::Void, [], ops::plain(&[Nop])))),
            (8, |this| {
                let ty = this.any_type();
                Some(this.declaration(ty))
            }),
            (3, |this| this.assignable(Some(Ty::Int)).map(|variable| this.increment(variable))),
            (weight(Feature::Objects, 10), Self::field_store),
            (weight(Feature::Statics, 5), Self::static_store),
            (weight(Feature::Arrays, if self.scope.indices.is_empty() { 8 } else { 24 }), Self::element_store),
            (8, |this| this.call(|_| true, 1).map(|call| this.recorded(call))),
            (weight(Feature::LinkErrors, 12), Self::doubtful_link),
            (weight(Feature::Exits, if self.scope.loops.is_empty() { 1 } else { 5 }), Self::exit),
            (if self.scope.nesting == 0 { 60 } else { 24 }, Self::compound),
        ];
        self.draw.weighted(&productions)(self).unwrap_or_else(|| {
            let ty = self.number_type();
            let value = self.value(ty, 2);
            self.recorded(value)
        })
    }

    fn declaration(&mut self, ty: Ty) -> Node {
        let value = match self.draw.percent(60).then(|| self.fresh_reference(ty, 1)).flatten() {
            Some(fresh) => fresh,
            None => self.value(ty, 2),
        };
        let variable = self.variable(ty);
        self.scope.variables.push(variable);
        Node::new(Ty::Void, Form::Declare(variable), [value])
    }

    fn assignment(&mut self) -> Option<Node> {
        let variable = self.assignable(None)?;
        let value = self.value(variable.ty, 3);
        if variable.ty.is_number() && self.draw.percent(if variable.ty.kind().is_floating() { 30 } else { 75 }) {
            return Some(self.accumulate(variable, value));
        }
        let old = self.observe_all(&[variable]);
        Some(Node::block([old, vec![Node::new(Ty::Void, Form::Assign(variable), [value])]].concat()))
    }

    pub(super) fn increment(&mut self, variable: Var) -> Node {
        Node::new(Ty::Void, Form::Increment(variable, self.draw.integer(16) as i16), [])
    }

    /// Kilobytes of code in a cold loop: up to enough that jumps over it need 32-bit offsets.
    fn large_code(&mut self) -> Option<Node> {
        let variable = self.assignable(Some(Ty::Int)).filter(|_| self.wants(Feature::LargeMethods, 70))?;
        let scrambled = Node::read(variable).then(Ty::Int, ops::plain(&[Iconst3, Imul, Iconst5, Ixor]));
        let step = Node::new(Ty::Void, Form::Assign(variable), [scrambled]);
        // A step is 6 to 12 bytes long, depending on the method's style.
        let unrolled = Node::new(Ty::Void, Form::Unroll(self.draw.pick(&[200, 900, 4200])), [step]);
        let counter = self.variable(Ty::Int);
        Some(self.in_late_phase(super::loops::from_zero(counter, int(2), unrolled), Node::block([])))
    }
}

fn may_change(node: &Node, variable: Var) -> bool {
    match node.form {
        Form::Assign(target) | Form::Increment(target, _) => target == variable,
        Form::Code(_) => {
            node.ty == Ty::Void
                && !variable.ty.is_number()
                && node.children.first().is_some_and(|first| first.ty == variable.ty)
        }
        _ => false,
    }
}
