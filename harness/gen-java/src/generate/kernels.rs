//! The loops that optimizers vectorize: maps and reductions over arrays that may overlap at an offset.

use super::arrays::element_type;
use super::scope::{Holds, Var};
use super::{Generator, STEP_LIMIT};
use crate::expr::{Expr, Prim};
use crate::tree::LoopForm;

impl Generator<'_, '_> {
    /// An expression of loads and an invariant, with the operators that vector units have.
    fn lanes(&mut self, loads: &[Expr], invariant: &Expr, depth: u32) -> Expr {
        if depth == 0 {
            return self.pick(loads);
        }
        let left = self.lanes(loads, invariant, depth - 1);
        let right = if self.percent(60) { invariant.clone() } else { self.pick(loads) };
        let (prim, right) = (left.prim().promoted(), if left == right { invariant.clone() } else { right });
        match self.below(10) {
            0 => Expr::template(prim, self.pick(&["Math.min($, $)", "Math.max($, $)"]), [left, right]),
            1 if self.percent(50) => Expr::template(prim, "Math.abs($)", [left]),
            1 => left.unary("-"),
            _ if prim.is_floating() => left.binary(self.pick(&["+", "-", "*", "/"]), right),
            2 | 3 => left.binary(self.pick(&["<<", ">>", ">>>"]), self.shift_count(prim)),
            _ => left.binary(self.pick(&["+", "-", "*", "^", "&", "|"]), right),
        }
    }

    pub(super) fn array_kernel(&mut self) -> Option<()> {
        self.may_loop(self.policy.array_length)?;
        let target = self.some_array().filter(|array| element_type(&array.expr) != Prim::Boolean)?;
        let source = self.array_like(&target).expr;
        self.kernel(target, source, self.policy.array_length);
        Some(())
    }

    /// A kernel that is long enough for several of the widest vectors, and whose source is sometimes its target.
    pub(super) fn long_kernel(&mut self) -> Option<()> {
        (self.weight == 1).then(|| self.afford(STEP_LIMIT))??;
        let prim = self.numeric();
        // Over 256 bytes, and no shorter than the longest array that a policy asks for.
        let least = match prim {
            Prim::Byte => 272,
            Prim::Char | Prim::Short => 140,
            _ => 76,
        };
        let length = least + self.range(0, 7);
        let table = self.static_array("static final", prim, length);
        let target = self.declare(table.clone().invoke(table.ty.clone(), "clone", []), Holds::Array, false);
        let source = self.any_condition().choose(target.expr.clone(), table);
        let source = self.temporary(source);
        self.kernel(target, source, length);
        Some(())
    }

    fn kernel(&mut self, target: Var, source: Expr, length: i32) {
        let prim = element_type(&target.expr);
        let invariant = self.leaf(prim);
        let invariant = self.temporary(invariant);
        let total = self.percent(40).then(|| {
            let wide = if self.percent(30) { prim.max(Prim::Long) } else { prim.promoted() };
            let initial = self.leaf(wide);
            self.declare(initial, Holds::Scalar, true).expr
        });
        let overwrites = !target.lasting && self.percent(40);
        if overwrites {
            self.observe_var(&target);
        }
        let margin = self.pick(&[0, 1, 1, 2, 4]);
        let course = self.array_course(&target.expr, length - margin, margin);
        self.count(LoopForm::For, course, |g, i| {
            let (read, written) = g.pick(&[(0, margin), (margin, 0)]);
            let place = target.expr.index(i.clone().plus(written));
            let loads = [source.clone().index(i.clone().plus(read)), source.index(i.plus(read)), place.clone()];
            if total.is_none() || g.percent(30) {
                let depth = g.pick(&[1, 1, 2]);
                let value = g.lanes(&loads, &invariant, depth);
                g.eval(if overwrites { place.assign("=", value.cast(prim)) } else { place.assign("+=", value) });
            }
            if let Some(total) = total {
                let value = g.lanes(&loads, &invariant, 1);
                let effect = match g.below(4) {
                    0 => total.clone().assign("=", Expr::template(total.prim(), "Math.max($, $)", [total, value])),
                    1 if !prim.is_floating() => total.assign("^=", value),
                    _ => total.assign("+=", value),
                };
                g.eval(effect);
            }
        });
    }
}
