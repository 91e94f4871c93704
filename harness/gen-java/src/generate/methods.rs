//! Methods and static calls.

use std::rc::Rc;

use super::Generator;
use super::scope::{Frame, Holds, Var};
use super::shapes::Topic;
use crate::expr::{Expr, Prim};
use crate::tree::{Block, Member, Method, Role, Stmt, Variable};

#[derive(Clone)]
pub struct Signature {
    pub name: String,
    pub returns: Prim,
    /// The first is an `int` or a `long`, and callers pass entropy in it.
    pub parameters: Vec<Prim>,
}

/// A finished static method, which later code may call again.
pub struct Helper {
    signature: Signature,
    cost: u32,
    thrown: Vec<String>,
}

/// What a method's body gets to work with, besides its primitive parameters.
#[derive(Default)]
pub struct Context {
    /// Further parameters.
    pub references: Vec<(Variable, Var)>,
    /// Fields of the receiver.
    pub fields: Vec<Var>,
    /// The number of statements. With none, the body is a single expression.
    pub fuel: i32,
    /// Whether the caller catches exceptions.
    pub may_throw: bool,
}

/// A method with what calling it involves.
pub struct Written {
    pub method: Method,
    pub cost: u32,
    pub thrown: Vec<String>,
}

pub fn method(modifiers: &'static str, name: &str, parameters: Vec<Variable>, body: Block, result: Expr) -> Method {
    let (name, returns) = (name.into(), result.ty.clone());
    Method { modifiers, name, returns, parameters, body, result: Some(result), role: Role::Declaration }
}

impl Generator<'_, '_> {
    /// Writes the body of another method, setting the current one aside.
    pub(super) fn in_frame<R>(&mut self, frame: Frame, write: impl FnOnce(&mut Self) -> R) -> (Block, R) {
        let frame = Frame { call_depth: self.frame.call_depth + 1, ..frame };
        let outer = std::mem::replace(&mut self.frame, frame);
        let result = write(self);
        (std::mem::replace(&mut self.frame, outer).block, result)
    }

    /// Writes statements until the fuel is spent, and returns the accumulator that has observed them.
    pub(super) fn accumulate(&mut self, write: impl FnOnce(&mut Self)) -> Expr {
        let sum = Variable { ty: Prim::Long.into(), name: self.fresh("sum") };
        let (name, initial) = (sum.expr(), self.entropy().cast(Prim::Long));
        self.emit(Stmt::Declare(sum, initial));
        self.frame.vars.push(Var::new(name.clone(), Holds::Entropy));
        self.frame.accumulator = Some(name.clone());
        let body = self.block(|g| {
            write(g);
            while g.frame.fuel > 0 {
                g.statement();
            }
        });
        self.frame.block.extend(body);
        name
    }

    pub(super) fn signature(&mut self, stem: &str, returns: Prim) -> Signature {
        let mut parameters = vec![self.pick(&[Prim::Int, Prim::Long])];
        // Long lists pass some arguments on the stack.
        let count = if self.percent(2) { 20 } else { self.pick(&[0, 0, 1, 1, 1, 1, 2, 2, 2, 3, 3, 9]) };
        for _ in 0..count {
            parameters.push(self.prim());
        }
        Signature { name: self.fresh(stem), returns, parameters }
    }

    pub(super) fn write_method(&mut self, modifiers: &'static str, signature: &Signature, context: Context) -> Written {
        let mut parameters: Vec<_> = signature.parameters.iter().map(|&prim| self.variable(prim)).collect();
        let scalars: Vec<_> = parameters[1..].iter().map(Variable::expr).collect();
        let mut vars = context.fields;
        vars.push(Var::new(parameters[0].expr(), Holds::Entropy));
        vars.extend(scalars.iter().map(|scalar| Var::new(scalar.clone(), Holds::Scalar)));
        let takes_references = !context.references.is_empty();
        for (parameter, var) in context.references {
            parameters.push(parameter);
            vars.push(var);
        }
        let (returns, steps) = (signature.returns, self.steps);
        let thrown = context.may_throw.then(Vec::new);
        let frame = Frame { vars, fuel: context.fuel, returns: Some(returns), thrown, ..Frame::default() };
        let (body, (result, thrown)) = self.in_frame(frame, |g| {
            let result = if context.fuel == 0 {
                let value = g.value(returns.promoted(), 2);
                let add = |sum: Expr, scalar| sum.binary("+", g.convert(scalar, returns.promoted()));
                scalars.into_iter().fold(value, add)
            } else {
                let sum = g.accumulate(|g| {
                    g.observe_all(scalars);
                    if takes_references {
                        g.effect();
                    }
                    if context.may_throw && g.percent(60) {
                        g.hazard();
                    }
                });
                if returns != Prim::Long {
                    g.eval(Expr::call(crate::expr::Type::Void, "mix", [sum.clone()]));
                }
                if g.is_in_test() {
                    g.ensure_loop();
                }
                sum
            };
            (g.result(result, returns), g.frame.thrown.take().unwrap_or_default())
        });
        self.statements += 2;
        let cost = 10 + (self.steps - steps) / self.weight;
        Written { method: method(modifiers, &signature.name, parameters, body, result), cost, thrown }
    }

    pub(super) fn is_in_test(&self) -> bool {
        self.frame.call_depth == 1
    }

    /// The operand of a `return`. A test method's goes through [`crate::SEAL`].
    pub(super) fn result(&mut self, value: Expr, returns: Prim) -> Expr {
        let value = self.convert(value, returns);
        if self.is_in_test() { Expr::call(returns, "seal", [value]) } else { value }
    }

    pub(super) fn arguments(&mut self, signature: &Signature, depth: u32) -> Vec<Expr> {
        let first = signature.parameters[0];
        let mut entropy = self.entropy().cast(first);
        if depth > 0 && self.percent(50) {
            entropy = entropy.binary("+", self.value(first, depth - 1));
        }
        let depth = if signature.parameters.len() > 3 { 0 } else { depth };
        let other = |&prim: &Prim| if self.percent(15) { self.constant(prim) } else { self.value(prim, depth) };
        [entropy].into_iter().chain(signature.parameters[1..].iter().map(other)).collect()
    }

    /// Whether there is room for another method. Test methods are at depth 1.
    pub(super) fn may_declare(&self) -> Option<()> {
        (self.frame.call_depth < 4 && self.statements < self.options.statements).then_some(())
    }

    /// Adds a static method to `Main`.
    pub(super) fn helper(&mut self, signature: Signature, context: Context) -> Rc<Helper> {
        let locks = self.is_on(Topic::Locks) && self.percent(30);
        let Written { method, cost, thrown } =
            self.write_method(if locks { "static synchronized" } else { "static" }, &signature, context);
        self.members.push(Member::Method(method));
        Rc::new(Helper { signature, cost, thrown })
    }

    fn helper_context(&mut self) -> Context {
        Context { fuel: self.pick(&[0, 0, 1, 2, 4]), may_throw: self.frame.thrown.is_some(), ..Context::default() }
    }

    pub(super) fn helper_call(&mut self, prim: Prim, depth: u32) -> Option<Expr> {
        let catching = self.frame.thrown.is_some();
        let callable: Vec<_> =
            self.helpers.iter().filter(|helper| catching || helper.thrown.is_empty()).cloned().collect();
        let helper = match self.pick_if_any(&callable).filter(|_| self.percent(55)) {
            Some(helper) => self.afford(helper.cost).map(|()| helper)?,
            None => {
                self.may_declare()?;
                let returns = if self.percent(75) { prim } else { self.prim() };
                let (signature, context) = (self.signature("compute", returns), self.helper_context());
                let helper = self.helper(signature, context);
                self.helpers.push(helper.clone());
                helper
            }
        };
        Some(self.call(&helper, depth - 1, Vec::new()))
    }

    fn call(&mut self, helper: &Helper, depth: u32, references: Vec<Expr>) -> Expr {
        helper.thrown.iter().for_each(|class| self.may_throw(class));
        let arguments = [self.arguments(&helper.signature, depth), references].concat();
        Expr::call(helper.signature.returns, &helper.signature.name, arguments)
    }

    /// Passes arrays and objects, perhaps the same one twice, to a method that changes them.
    pub(super) fn call_with_references(&mut self) -> Option<()> {
        self.may_declare()?;
        let mut context = Context { fuel: self.range(1, 3), ..self.helper_context() };
        let mut references = Vec::new();
        for _ in 0..self.range(1, 2) {
            let var = self.find(|var| var.expr.ty.prim().is_none())?;
            let parameter = self.variable(var.expr.ty.clone());
            context.references.push((parameter.clone(), Var { expr: parameter.expr(), assignable: false, ..var }));
            references.push(var.expr);
        }
        let returns = self.prim();
        let signature = self.signature("visit", returns);
        let helper = self.helper(signature, context);
        let call = self.call(&helper, 1, references);
        self.observe(call);
        Some(())
    }

    pub(super) fn recursion(&mut self, prim: Prim) -> Option<Expr> {
        let twice = self.percent(25);
        let calls = if twice { 15 } else { 8 };
        self.may_declare().and(self.may_loop(calls))?;
        let (name, depth, seed) = (self.fresh("recurse"), self.fresh("depth"), self.variable(Prim::Long));
        let frame = Frame { vars: vec![Var::new(seed.expr(), Holds::Entropy)], ..Frame::default() };
        self.weight *= calls as u32;
        let (_, result) = self.in_frame(frame, |g| {
            let next = |g: &mut Self| seed.expr().binary("*", Expr::int(g.range(1, 50) * 2 + 1)).plus(g.range(1, 99));
            let last = if twice { next(g) } else { g.value(prim, 1) };
            // The guard and the descent are one template, which reduction cannot take apart.
            let call = format!("{name}({depth} - 1, $)");
            let text =
                format!("({depth} <= 0 ? $ : {call} {} {})", g.pick(&["+", "-"]), if twice { &call } else { "$" });
            Expr::template(prim, text, [g.value(prim, 1), next(g), last])
        });
        self.weight /= calls as u32;
        let parameters = vec![Variable { ty: Prim::Int.into(), name: depth }, seed];
        self.members.push(Member::Method(method("static", &name, parameters, Vec::new(), result)));
        Some(Expr::call(prim, &name, [self.small(if twice { 3 } else { 7 }), self.entropy()]))
    }
}
