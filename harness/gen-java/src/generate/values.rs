//! Primitive expressions, conditions and assignments.

use super::Generator;
use super::operations::Drawing;
use super::scope::{Holds, Var};
use super::table::{Hole, Role};
use crate::expr::Prim::{self, Boolean, Byte, Double, Float, Int, Long, Short};
use crate::expr::{Expr, Op, Type};

pub const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

pub fn phase() -> Expr {
    Expr::name(Int, "phase")
}

impl Generator<'_, '_> {
    /// An expression of exactly this type.
    pub(super) fn value(&mut self, prim: Prim, depth: u32) -> Expr {
        self.steps += 2 * self.weight;
        match prim {
            Boolean => self.condition(),
            _ if depth == 0 || self.percent(12) => self.leaf(prim),
            _ => {
                let operation = self.operation(prim.promoted(), depth);
                self.convert(operation, prim)
            }
        }
    }

    pub(super) fn any_value(&mut self, depth: u32) -> Expr {
        let prim = self.numeric();
        self.value(prim, depth)
    }

    /// A read of some variable, converted. It is never a constant.
    pub(super) fn leaf(&mut self, prim: Prim) -> Expr {
        if prim.is_floating() && self.percent(12) {
            return self.edge(prim);
        }
        let exact = self.percent(40).then(|| self.find(|var| var.expr.ty == prim.into())).flatten();
        let read = exact.or_else(|| self.find(|_| true)).and_then(|var| self.read(&var));
        let read = read.unwrap_or_else(|| self.entropy());
        self.convert(read, prim)
    }

    /// Converts, mostly in a way that keeps small differences visible.
    pub(super) fn convert(&mut self, value: Expr, to: Prim) -> Expr {
        match (value.prim(), to) {
            (from, _) if from == to => value,
            (Boolean, _) => value.choose(self.entropy().cast(to), self.constant(to)),
            (_, Boolean) => value.binary(self.pick(&["<", ">="]), Expr::int(0)),
            (Float, _) if to <= Long && self.percent(60) => {
                Expr::template(Int, "Float.floatToIntBits($)", [value]).cast(to)
            }
            (Double, _) if to <= Long && self.percent(60) => {
                Expr::template(Int, "Double.hashCode($)", [value]).cast(to)
            }
            // A huge term would absorb the others in a sum.
            (Int | Long, Float | Double) if self.percent(70) => value.cast(self.pick(&[Byte, Short])).cast(to),
            _ => value.cast(to),
        }
    }

    /// An `int` or `long` that is different in every call.
    pub(super) fn entropy(&mut self) -> Expr {
        let var = self.find(|var| matches!(var.holds, Holds::Entropy));
        var.map_or_else(|| Expr::call(Long, "input", []), |var| var.expr)
    }

    /// An `int` that takes every value from 0 to `mask`, independently of most others.
    pub(super) fn small(&mut self, mask: i32) -> Expr {
        self.entropy_bits().bounded(mask, 0)
    }

    pub(super) fn entropy_bits(&mut self) -> Expr {
        let (source, shift) = (self.entropy(), self.range(-3, 9));
        if shift > 0 { source.binary(">>", Expr::int(shift)) } else { source }.cast(Int)
    }

    /// A test that goes both ways in every phase.
    pub(super) fn condition(&mut self) -> Expr {
        match self.below(10) {
            0 => {
                let (left, op) = (self.simple_condition(), self.pick(&["&&", "||", "&&", "||", "&", "|", "^", "=="]));
                left.binary(op, self.simple_condition())
            }
            1 => self.simple_condition().unary("!"),
            _ => self.simple_condition(),
        }
    }

    fn simple_condition(&mut self) -> Expr {
        let flag = self.percent(30).then(|| self.find(|var| var.expr.ty == Boolean.into())).flatten();
        if let Some(flag) = flag {
            return flag.expr;
        }
        let (prim, order) = (self.numeric(), self.pick(&COMPARISONS[..4]));
        match self.below(6) {
            0 | 1 => self.small(3).binary(self.pick(&COMPARISONS), Expr::int(self.range(1, 2))),
            // Two small operands are often equal, which tells `<` from `<=`.
            2 => {
                let (left, right) = (self.small(3).cast(prim), self.small(7).cast(prim));
                left.binary(self.pick(&COMPARISONS), right)
            }
            4 if self.percent(40)
                && let Some(result) = self.tabled_value(prim.promoted(), 1) =>
            {
                match result.prim() {
                    Boolean => result,
                    _ => result.bits().cast(Int).bounded(3, 0).binary(order, self.small(3)),
                }
            }
            3 if prim.is_floating() => self.edge(prim).binary(order, self.edge(prim)),
            _ => {
                let (left, right) = (self.leaf(prim), self.entropy());
                let right = self.convert(right, prim);
                left.clone().binary(order, if left == right { self.constant(prim) } else { right })
            }
        }
    }

    /// A test that never holds in the first phase, so that compiled code first meets it without a profile.
    pub(super) fn rare(&mut self) -> Expr {
        match self.below(4) {
            0 => {
                phase().binary("==", Expr::int(self.range(1, 2))).binary("&&", self.small(1).binary("==", Expr::int(0)))
            }
            1 => self.small(7).binary("<", phase()),
            _ => self.small(3).binary("<", phase()),
        }
    }

    /// `usual`, except now and then after the first phase. Without a branch, it is a check that meets the other value.
    pub(super) fn seldom(&mut self, unusual: Expr, usual: Expr) -> Expr {
        match self.below(4) {
            0 => self.rare().choose(unusual, usual),
            1 => self.rare().unary("!").choose(usual, unusual),
            _ => {
                let choice = self.small(3).binary("-", phase()).binary(">>>", Expr::int(31));
                Expr::new(Type::array(usual.ty.clone()), Op::New, [usual, unusual]).index(choice)
            }
        }
    }

    pub(super) fn any_condition(&mut self) -> Expr {
        if self.percent(35) { self.rare() } else { self.condition() }
    }

    pub(super) fn conditional(&mut self, prim: Prim, depth: u32) -> Expr {
        let (condition, then) = (self.any_condition(), self.value(prim, depth - 1));
        condition.choose(then, self.value(prim, depth - 1))
    }

    /// An assignment inside an expression, which leaves the earlier operands on the stack while their variable changes.
    pub(super) fn side_effect(&mut self, depth: u32) -> Option<Expr> {
        let (place, _) = self.place().filter(|(place, _)| (Byte..=Long).contains(&place.prim()))?;
        Some(if self.percent(60) {
            Expr::new(place.prim(), Op::Step { op: self.pick(&["++", "--"]), prefix: self.percent(40) }, [place])
        } else {
            let value = self.value(place.prim().promoted(), depth - 1);
            place.assign(self.pick(&["+=", "-=", "^="]), value)
        })
    }

    pub(super) fn local(&mut self) -> Option<()> {
        let prim = self.prim();
        let (initial, assignable) = (self.value(prim, 2), self.percent(80));
        self.declare(initial, Holds::Scalar, assignable);
        Some(())
    }

    pub(super) fn static_field(&mut self) -> Option<()> {
        self.may_add_static()?;
        let prim = self.prim();
        let (initial, modifiers) = (self.constant(prim), self.pick(&["static", "static", "static", "static volatile"]));
        let field = self.static_member(modifiers, "field", initial);
        self.statics.push(Var { assignable: true, lasting: true, ..Var::new(field.clone(), Holds::Scalar) });
        self.assign(field, true);
        Some(())
    }

    pub(super) fn update(&mut self) -> Option<()> {
        let (place, lasting) = self.place()?;
        self.assign(place, lasting);
        Some(())
    }

    /// Writes one statement that changes something observed.
    pub(super) fn effect(&mut self) {
        if self.percent(30) || self.update().is_none() {
            let value = self.any_value(2);
            self.observe(value);
        }
    }

    /// Changes a place, either reversibly or after observing what it held.
    pub(super) fn assign(&mut self, place: Expr, lasting: bool) {
        let prim = place.prim();
        let depth = self.pick(&[1, 2, 2, 3]);
        let effect = match (prim, self.below(10)) {
            (Boolean, _) => place.assign("^=", self.condition()),
            (Float | Double, _) if lasting => {
                self.observe(place.clone());
                let value = self.value(Int, depth);
                place.assign("=", self.convert(value, prim))
            }
            (_, 0 | 1) => {
                self.observe(place.clone());
                let value = self.value(prim, depth);
                let fresh = self.entropy_bits();
                place.assign("=", if prim.is_floating() { value } else { value.binary("^", fresh).cast(prim) })
            }
            (Float | Double, _) => {
                place.assign(self.pick(&["+=", "+=", "-=", "-=", "*=", "/="]), self.value(prim, depth - 1))
            }
            (_, 2) if !lasting => {
                self.observe(place.clone());
                let shift = Role::Shift(prim.promoted());
                let (op, role) = self.pick(&[
                    ("*=", Role::Any),
                    ("/=", Role::Divisor),
                    ("%=", Role::Divisor),
                    ("&=", Role::Mask),
                    ("|=", Role::Mask),
                    ("<<=", shift),
                    (">>=", shift),
                    (">>>=", shift),
                ]);
                let operand = match op {
                    "*=" if self.percent(30) => self.constant(Double),
                    _ => self.operand(&Hole { ty: prim.promoted().into(), role }, Drawing { extent: 0, depth: 1 }),
                };
                self.eval(place.clone().assign(op, operand));
                place.assign("+=", self.entropy())
            }
            (_, 3) => place.assign("+=", self.constant(prim.promoted())),
            _ => {
                let (op, value) = (self.pick(&["+=", "+=", "-=", "^="]), self.value(prim.promoted(), depth));
                // Subtracting a variable from itself would erase it.
                let erases = std::iter::successors(Some(&value), |part| {
                    part.operands.first().filter(|_| part.operands.len() == 1)
                })
                .any(|part| *part == place);
                place.assign(if erases { "+=" } else { op }, value)
            }
        };
        self.eval(effect);
    }

    /// Exchanges two variables, which in a loop makes phis that depend on each other.
    pub(super) fn swap(&mut self) -> Option<()> {
        let swappable =
            |var: &Var| var.assignable && !var.lasting && matches!(var.holds, Holds::Scalar | Holds::Node(_));
        let first = self.find(swappable)?.expr;
        let second = self.find(|var| swappable(var) && var.expr.ty == first.ty && var.expr != first).or_else(|| {
            let initial = self.value(first.ty.prim()?, 1);
            Some(self.declare(initial, Holds::Scalar, true))
        });
        let second = second?.expr;
        let saved = self.temporary(first.clone());
        self.eval(first.assign("=", second.clone()));
        self.eval(second.assign("=", saved));
        Some(())
    }

    /// Stores twice to one place, around something that may read it or leave the compiled code.
    pub(super) fn overwritten_store(&mut self) -> Option<()> {
        self.may_nest()?;
        let var =
            self.find(|var| matches!(var.holds, Holds::Node(_) | Holds::Array) || var.lasting && var.assignable)?;
        let (place, _) = self.place_in(&var);
        let prim = place.prim();
        self.observe(place.clone());
        let first = if self.percent(30) { Expr::number(prim, 0) } else { self.value(prim, 1) };
        let last = self.entropy_bits();
        let last = self.convert(last, prim);
        self.eval(place.clone().assign("=", first));
        match self.below(4) {
            0 => self.statement(),
            1 => self.rarely(|g| g.observe(place.clone())),
            _ => {
                // Perhaps the same place, by another name.
                let is_alike =
                    |other: &Var| other.expr.ty == var.expr.ty && matches!(other.holds, Holds::Node(_) | Holds::Array);
                let other = self.find(is_alike).unwrap_or(var);
                let (other, _) = self.place_in(&other);
                self.observe(other);
            }
        }
        self.eval(place.assign("=", last));
        Some(())
    }

    /// Loads a place on both sides of something that may store to it.
    pub(super) fn load_store_order(&mut self) -> Option<()> {
        self.may_nest()?;
        let (place, lasting) = self.place()?;
        let before = self.temporary(place.clone());
        let condition = self.any_condition();
        match self.below(4) {
            0 => self.statement(),
            1 => self.effect(),
            _ => self.when(condition, |g| g.assign(place.clone(), lasting)),
        }
        self.observe_all(vec![before, place]);
        Some(())
    }
}
