//! Classes that are initialized late, while compiled code that mentions them is running.

use super::Generator;
use super::loops::Course;
use super::methods::Context;
use super::scope::{Frame, Holds, Var};
use super::values::phase;
use crate::expr::{Expr, Op, Prim};
use crate::tree::{Catch, Class, Jump, LoopForm, Member, Stmt};

impl Generator<'_, '_> {
    /// Declares a class whose initializer has visible effects, and returns an expression that triggers it.
    fn lazy_class(&mut self, fails: bool) -> Option<Expr> {
        self.may_nest().and(self.may_declare()).filter(|()| self.frame.call_depth == 1)?;
        let (name, field) = (self.fresh("Lazy"), self.variable(Prim::Long));
        let signature = self.signature("derive", Prim::Long);
        let fields = vec![Var { assignable: true, lasting: true, ..Var::new(field.expr(), Holds::Scalar) }];
        self.in_initializer = true;
        let accessor = self.write_method("static", &signature, Context { fields, ..Context::default() }).method;
        // The accessor gets hot while its class is still being initialized.
        let (body, ()) = self.in_frame(Frame::default(), |g| {
            g.count(LoopForm::For, Course::upward(0, 4), |g, _| {
                let call = Expr::call(Prim::Long, &signature.name, g.arguments(&signature, 0));
                g.eval(field.expr().assign("+=", call));
            });
            g.effect();
            if fails {
                let exception = Expr::new("IllegalStateException", Op::New, []);
                g.exit_when(phase().binary(">", Expr::int(0)), Jump::Throw(exception));
            }
        });
        self.in_initializer = false;
        let initial = Member::Field("static", field.clone(), Expr::call(Prim::Long, "input", []));
        let members = vec![initial, Member::Initializer(body), Member::Method(accessor)];
        self.members.push(Member::Class(Class::new("static final class", &name, String::new(), members)));
        let class = Expr::name(name.as_str(), &name);
        Some(match self.below(4) {
            0 => class.field(Prim::Long, &field.name),
            1 => class.field(Prim::Long, &field.name).assign("+=", self.value(Prim::Long, 1)),
            2 => Expr::new(name.as_str(), Op::New, []).field(Prim::Long, &field.name),
            _ => class.invoke(Prim::Long, &signature.name, self.arguments(&signature, 1)),
        })
    }

    pub(super) fn late_initializer(&mut self) -> Option<()> {
        let trigger = self.lazy_class(false)?;
        self.maybe_repeat(|g| {
            let condition = g.rare();
            g.when(condition, |g| g.observe(trigger));
        });
        Some(())
    }

    /// The first use throws `ExceptionInInitializerError` and every later one `NoClassDefFoundError`.
    pub(super) fn failing_initializer(&mut self) -> Option<()> {
        self.afford(400)?;
        let trigger = self.lazy_class(true)?;
        let condition = self.rare();
        let body = self.block(|g| g.when(condition, |g| g.observe(trigger)));
        let handler = |class: &str| {
            let mark = Expr::int(self.range(1, 99));
            Catch { classes: vec![class.into()], name: self.fresh("e"), body: self.block(|g| g.observe(mark)) }
        };
        let catches = ["ExceptionInInitializerError", "NoClassDefFoundError"].map(handler).to_vec();
        self.emit(Stmt::Try { resource: None, body, catches, finally: Vec::new() });
        Some(())
    }
}
