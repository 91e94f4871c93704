//! Code that runs on other threads.
//!
//! Ordinary code shares static state, so it runs on one thread at a time. Only pure functions run side by side.

use super::Generator;
use super::methods::{Context, method};
use super::operations::Drawing;
use super::table::{Hole, Operation, Role, TABLE};
use crate::expr::Prim::{Boolean, Long};
use crate::expr::{Expr, Op};
use crate::tree::Member;

impl Generator<'_, '_> {
    /// The value of a call, which another thread computes while this one waits.
    pub(super) fn elsewhere(&mut self, call: Expr) -> Expr {
        let handoffs: Vec<&Operation> = TABLE.operations().filter(|each| each.section == "handoffs").collect();
        let handoff = self.pick(&handoffs);
        let task = Expr::new("LongSupplier", Op::Lambda(Vec::new()), [call]);
        self.apply(handoff, Drawing { extent: 0, depth: 0 }, |_, _, hole| (hole.ty == task.ty).then(|| task.clone()))
    }

    /// Waits in the middle of a test method, while another thread loads classes, allocates and changes what it had read.
    pub(super) fn handoff(&mut self) -> Option<()> {
        // The other thread may need any lock, and any class that is being initialized.
        if !self.is_in_test() || self.frame.held_locks > 0 {
            return None;
        }
        self.may_declare().and_then(|()| self.afford(800))?;
        let signature = self.signature("task", Long);
        let context = Context { fuel: self.range(2, 6), ..Context::default() };
        self.helper(signature.clone(), context);
        // A lambda captures only variables that are never assigned.
        let arguments = self.arguments(&signature, 1);
        let arguments: Vec<Expr> = arguments.into_iter().map(|argument| self.temporary(argument)).collect();
        let result = self.elsewhere(Expr::call(Long, &signature.name, arguments));
        self.observe(result);
        Some(())
    }

    /// A `LongUnaryOperator` that touches no memory that changes.
    pub(super) fn pure_function(&mut self) -> Expr {
        let (name, parameter) = (self.fresh("term"), self.variable(Long));
        // It runs on a thread for which no handler waits.
        let (_, result) = self.in_frame(Default::default(), |g| g.pure_value(&parameter.expr(), 2));
        let result = result.binary("+", parameter.expr());
        self.members.push(Member::Method(method("static", &name, vec![parameter], Vec::new(), result)));
        Expr::template("LongUnaryOperator", format!("((LongUnaryOperator) Main::{name})"), [])
    }

    fn pure_value(&mut self, variable: &Expr, depth: u32) -> Expr {
        let fits = |each: &Operation| {
            each.is_arithmetic() && each.cost(0) < 60 && each.result.prim().is_some_and(|prim| prim != Boolean)
        };
        let Some(operation) = (depth > 0).then(|| self.choose(0, fits)).flatten() else { return variable.clone() };
        let operand = |g: &mut Self, position, hole: &Hole| {
            let is_variable = hole.role == Role::Any && (position == 0 || g.percent(50));
            Some(if is_variable {
                g.pure_value(variable, depth - 1).cast(hole.prim())
            } else {
                g.constant(hole.prim())
            })
        };
        self.apply(operation, Drawing { extent: 0, depth: 0 }, operand).cast(Long)
    }
}
