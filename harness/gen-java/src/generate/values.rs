//! Primitive expressions, conditions and assignments.

use super::Generator;
use super::literals::floating;
use super::scope::{Holds, Var};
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

    pub(super) fn arithmetic(&mut self, prim: Prim, depth: u32) -> Expr {
        let op = if prim.is_floating() {
            self.pick(&["+", "+", "+", "-", "-", "-", "*", "*", "*", "/", "/", "%"])
        } else {
            self.pick(&["+", "+", "+", "-", "-", "-", "*", "*", "^", "^", "&", "|", "<<", ">>", ">>>", "/", "%"])
        };
        let (left, right) = (self.value(prim, depth - 1), self.right_operand(op, prim, depth - 1));
        let right = if left == right { self.constant(prim) } else { right };
        if matches!(op, "+" | "-" | "*") && self.percent(30) { right.binary(op, left) } else { left.binary(op, right) }
    }

    fn right_operand(&mut self, op: &str, prim: Prim, depth: u32) -> Expr {
        match op {
            "<<" | ">>" | ">>>" if self.percent(65) => self.shift_count(prim),
            "<<" | ">>" | ">>>" => self.leaf(self.policy.prims[0]),
            "/" | "%" if !prim.is_floating() => self.divisor(prim),
            // A constant mask would hide whatever the other operand computes in the remaining bits.
            "&" | "|" if self.percent(70) => self.entropy_bits().cast(prim),
            _ if self.percent(35) => self.constant(prim),
            _ => self.value(prim, depth),
        }
    }

    /// A divisor that is not zero, mostly small so that the quotient is not zero either.
    pub(super) fn divisor(&mut self, prim: Prim) -> Expr {
        match self.below(8) {
            0..=2 => Expr::number(prim, self.pick(&[2, 3, 4, 5, 7, 8, 10, 16, 100, 641, 1024, -1, -2, -3, -8])),
            3 => self.constant(prim),
            4 | 5 => self.leaf(Byte).binary("|", Expr::number(prim, 1)),
            6 => self.entropy_bits().bounded(7, self.pick(&[1, -8])).cast(prim),
            _ => self.leaf(prim).binary("|", Expr::number(prim, 1)),
        }
    }

    pub(super) fn negation(&mut self, prim: Prim, depth: u32) -> Expr {
        let op = if prim.is_floating() { "-" } else { self.pick(&["-", "~"]) };
        self.value(prim, depth - 1).unary(op)
    }

    pub(super) fn conditional(&mut self, prim: Prim, depth: u32) -> Expr {
        let (condition, then) = (self.any_condition(), self.value(prim, depth - 1));
        condition.choose(then, self.value(prim, depth - 1))
    }

    /// A pattern that optimizers rewrite, or would be wrong to.
    pub(super) fn identity(&mut self, prim: Prim) -> Expr {
        let (x, y, c) = (self.leaf(prim), self.leaf(prim), self.constant(prim));
        let (again, order) = (x.clone(), self.pick(&COMPARISONS[..4]));
        if prim.is_floating() {
            let x = if self.percent(50) { self.edge(prim) } else { x };
            let unit = floating(prim, self.pick(&["0.0", "-0.0", "1.0", "-1.0", "2.0"]));
            return match self.below(7) {
                0..=2 => x.binary(self.pick(&["+", "-", "*", "/"]), unit),
                3 => unit.binary("-", x),
                4 => x.clone().binary(self.pick(&["-", "/"]), x),
                5 => x.clone().binary(order, y.clone()).choose(x, y),
                _ => x.binary("+", c.clone()).binary("-", c),
            };
        }
        let count = self.shift_count(prim);
        match self.below(13) {
            0 => x.binary("+", y).binary("-", again),
            1 => x.binary("-", again.binary(self.pick(&["+", "-"]), y)),
            2 => x.binary("<<", count.clone()).binary(self.pick(&[">>", ">>>"]), count),
            3 => x.binary(self.pick(&[">>", ">>>"]), count.clone()).binary("<<", count),
            4 => x.binary("<<", count.clone()).binary("|", again.binary(">>>", count.unary("-"))),
            5 => x.binary("*", c.clone()).binary("+", y.binary("*", c)),
            6 => x.binary("/", c.clone()).binary("*", c),
            7 => x.binary("*", c.clone()).binary("/", c),
            8 => x.binary(order, y.clone()).choose(again, y),
            9 => x.binary("+", c).binary(order, again.clone()).choose(again, y),
            10 => {
                let op = self.pick(&["<<", ">>", ">>>"]);
                x.binary(op, count).binary(op, self.shift_count(prim))
            }
            11 => {
                let op = self.pick(&["+", "-", "*", "^"]);
                x.binary(op, c).binary(op, self.constant(prim))
            }
            _ => x.binary(self.pick(&["+", "-", "*", "&", "|", "^"]), Expr::number(prim, self.pick(&[0, 1, -1]))),
        }
    }

    /// Two expressions that differ only in the operator or in the order of the operands, and so must not be merged.
    pub(super) fn siblings(&mut self, prim: Prim) -> Expr {
        let family: &[&str] = match self.below(4) {
            _ if prim.is_floating() => &["+", "-", "*", "/"],
            0 | 1 => &["<<", ">>", ">>>"],
            2 => &["/", "%"],
            _ => &["+", "-", "*", "&", "|", "^"],
        };
        let at = self.below(family.len());
        let (op, other_op) = (family[at], family[(at + 1 + self.below(family.len() - 1)) % family.len()]);
        let (x, y) = (self.leaf(prim), self.right_operand(op, prim, 0));
        let other = match op {
            "-" if self.percent(50) => y.clone().binary(op, x.clone()),
            _ => x.clone().binary(other_op, y.clone()),
        };
        x.binary(op, y).binary(self.pick(&["+", "-"]), other)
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
        (self.statics.len() < 6).then_some(())?;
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
                let op = self.pick(&["*=", "/=", "%=", "&=", "|=", "<<=", ">>=", ">>>="]);
                let operand = match op {
                    "*=" if self.percent(30) => self.constant(Double),
                    _ => self.right_operand(&op[..op.len() - 1], prim.promoted(), 1),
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
                let is_alike = |other: &Var| other.expr.ty == var.expr.ty && other.expr.ty.prim().is_none();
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
