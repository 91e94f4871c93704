//! Boxes, and the objects of classes that a case declares for itself, which the table cannot know.

use std::rc::Rc;

use super::Generator;
use super::scope::{Holds, Var};
use crate::expr::Prim::{self, Boolean, Int, Long};
use crate::expr::{Expr, Op};

/// One way to use an object that neither throws nor depends on identity hashes.
#[derive(Clone)]
pub struct Use {
    result: Prim,
    template: String,
    /// How many `long`s follow the object.
    arguments: usize,
    cost: u32,
}

impl Use {
    pub fn new(result: Prim, template: impl Into<String>, arguments: usize, cost: u32) -> Use {
        Use { result, template: template.into(), arguments, cost }
    }
}

pub struct Usage {
    pub reads: Vec<Use>,
    /// Reads without operands that together cover the whole state.
    pub digests: Vec<Use>,
}

impl Usage {
    pub fn contents(&self, object: &Expr) -> Vec<Expr> {
        self.digests.iter().map(|read| Expr::template(read.result, &read.template, [object.clone()])).collect()
    }
}

impl Generator<'_, '_> {
    pub(super) fn use_opaque(&mut self, var: &Var, options: &[Use]) -> Option<Expr> {
        let chosen = self.pick_if_any(options)?;
        // The chance keeps uses in operands from nesting without end.
        (chosen.arguments == 0 || self.percent(50)).then(|| self.afford(chosen.cost))??;
        Some(self.use_of(var, &chosen))
    }

    fn use_of(&mut self, var: &Var, chosen: &Use) -> Expr {
        let arguments = (0..chosen.arguments).map(|_| self.leaf(Long));
        Expr::template(
            chosen.result,
            &chosen.template,
            [var.expr.clone()].into_iter().chain(arguments).collect::<Vec<_>>(),
        )
    }

    /// Declares an object and uses it once.
    pub(super) fn opaque(&mut self, initial: Expr, usage: Usage) -> Var {
        let first = self.pick(&usage.reads);
        let var = self.declare(initial, Holds::Opaque(Rc::new(usage)), false);
        let result = self.use_of(&var, &first);
        self.observe(result);
        var
    }

    /// Arithmetic on a box, which unboxes, overflows and boxes again.
    pub(super) fn boxed(&mut self) -> Option<()> {
        self.afford(60)?;
        let prim = self.prim();
        let class = prim.wrapper();
        let initial = Expr::template(class, format!("{class}.valueOf($)"), [self.value(prim, 1)]);
        let unbox = Use::new(prim, format!("$.{}Value()", prim.keyword()), 0, 5);
        let usage = Usage { reads: vec![unbox.clone(), Use::new(Int, "$.hashCode()", 0, 15)], digests: vec![unbox] };
        let boxed = self.declare(initial, Holds::Opaque(Rc::new(usage)), true).expr;
        if prim >= Int {
            self.maybe_repeat(|g| {
                let step = g.value(prim, 1);
                let effect = boxed.assign(g.pick(&["+=", "-="]), step);
                g.eval(effect);
            });
        } else if prim != Boolean {
            self.eval(Expr::new(class, Op::Step { op: "++", prefix: false }, [boxed]));
        }
        Some(())
    }

    /// Compares boxes by identity, at values on both sides of an end of the library's cache.
    pub(super) fn box_identity(&mut self) -> Option<()> {
        self.afford(60)?;
        let (prim, lowest) = (self.pick(&[Int, Long]), self.pick(&[126, -130, -2]));
        let [left, right] = [(); 2].map(|()| {
            let value = self.entropy_bits().bounded(3, lowest).cast(prim);
            let boxed = Expr::template(prim.wrapper(), format!("{}.valueOf($)", prim.wrapper()), [value]);
            self.temporary(boxed)
        });
        let right = if self.percent(40) { self.any_condition().choose(left.clone(), right) } else { right };
        // Outside the range that is always cached, equal values may or may not share a box.
        let is_uncached =
            left.clone().invoke(Int, "intValue", []).binary("!=", left.clone().invoke(Prim::Byte, "byteValue", []));
        let is_open = is_uncached.binary("&&", left.clone().invoke(Prim::Boolean, "equals", [right.clone()]));
        let is_same = left.binary("==", right).binary("||", is_open);
        // On a cold path alone, the test keeps neither box from being removed, and shows what deoptimization rebuilt.
        if self.percent(50) {
            self.rarely(|g| g.observe(is_same));
        } else {
            self.observe(is_same);
        }
        Some(())
    }
}
