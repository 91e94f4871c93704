//! Careless code: nests of loops over a few variables that start as constants, in which much is dead.
//!
//! The rest of the generator lets no value die unseen, and branches on bits that no compiler can know. That keeps an
//! optimizer from its most dangerous work: finding out, in the middle of other rewrites, that a loop is empty, a path
//! impossible or a value unused. A tangle overwrites what it likes, compares counters with constants, and shows only
//! some of its variables, at its end.

mod nests;
mod terms;

use super::Generator;
use super::methods::method;
use super::scope::{Frame, Holds, Var};
use crate::expr::Prim::{self, Boolean, Int, Long};
use crate::expr::{Expr, Op, Type};
use crate::tree::{Arm, Block, Catch, Jump, Member, Pattern, Stmt};

/// The length of a tangle's arrays, which most of its counters stay below.
const LENGTH: i32 = 400;

/// Throwing is slow, so a handler stands only where the code runs at most this often in one call.
const MOST_THROWS: u32 = 12;

/// Code that never runs may look as slow as this, which reduction can still wait for if it removes the guard.
const DORMANT_TRIPS: u32 = 30_000;

/// Writes one statement, or nothing where it does not fit.
type Knot = fn(&mut Generator, &Tangle) -> Option<()>;

/// Weight and writer. The first always fits.
const KNOTS: [(u32, Knot); 15] = [
    (24, |g, tangle| g.overwrite(tangle)),
    (8, |g, tangle| g.set_ranged(tangle)),
    (12, |g, tangle| g.store_element(tangle)),
    (24, |g, tangle| g.nest(tangle)),
    (7, |g, tangle| g.idle_nest(tangle)),
    (12, |g, tangle| g.fork(tangle)),
    (4, |g, tangle| g.fan(tangle)),
    (7, |g, tangle| g.leave(tangle)),
    (6, |g, tangle| g.divide(tangle)),
    (4, |g, tangle| g.under_handler(tangle)),
    (3, |g, tangle| g.dormant(tangle)),
    (3, |g, tangle| g.call_tangle(tangle)),
    (2, |g, tangle| g.check_index(tangle)),
    (2, |g, tangle| g.clutter(tangle)),
    (2, |g, _| g.any_shape()),
];

#[derive(Clone)]
struct Tangle {
    knot_weights: Vec<u32>,
    /// The most times that a statement runs in one call of the test method.
    most_trips: u32,
    arrays: Vec<Expr>,
    /// `int`s that are assigned, each only with values of its range, so that they can bound loops and be indices.
    ranged: Vec<Expr>,
    /// A static field that is always false.
    never: Expr,
}

impl Generator<'_, '_> {
    pub(super) fn tangle(&mut self) -> Option<()> {
        (self.is_in_test() && self.frame.nesting == 1).then_some(())?;
        self.support("never", "static boolean never;");
        let mut knot_weights: Vec<u32> = KNOTS.iter().map(|(weight, _)| weight * self.pick(&[0, 1, 1, 3])).collect();
        knot_weights[0] = knot_weights[0].max(8);
        let arrays = (0..self.range(1, 2)).filter_map(|_| self.tangle_array()).collect();
        let (most_trips, never) = (self.pick(&[40, 150, 400, 400, 1200]), Expr::name(Boolean, "never"));
        let tangle = Tangle { knot_weights, most_trips, arrays, ranged: Vec::new(), never };
        let fuel = self.range(6, 22);
        self.tangled(tangle, fuel);
        Some(())
    }

    /// Declares variables, writes about `fuel` statements over them, and observes most.
    fn tangled(&mut self, mut tangle: Tangle, fuel: i32) {
        let (visible, outer_fuel) = (self.frame.vars.len(), std::mem::replace(&mut self.frame.fuel, fuel));
        for _ in 0..self.range(1, 4) {
            let prim = if self.percent(50) { Int } else { self.prim() };
            let initial = if self.percent(75) { self.plain_constant(prim) } else { self.leaf(prim) };
            self.declare(initial, Holds::Scalar, true);
        }
        for _ in 0..self.range(0, 2) {
            let (low, high) = self.pick(&[(0, 3), (0, 7), (1, 2), (-2, 12), (0, 31)]);
            let initial = self.within(low, high);
            tangle.ranged.push(self.declare(initial, Holds::Counter(Some((low, high))), false).expr);
        }
        if self.statics.len() < 5 {
            self.tangle_field();
        }
        self.nest(&tangle);
        while self.frame.fuel > 0 {
            if self.percent(50) || self.nest(&tangle).is_none() {
                self.knot(&tangle);
            }
        }
        let mut shown = Vec::new();
        for var in self.frame.vars.split_off(visible) {
            match var.expr.ty.prim() {
                Some(_) if self.percent(75) => shown.push(var.expr),
                Some(_) => {}
                None => self.observe_var(&var),
            }
        }
        self.observe_all(shown);
        self.frame.fuel = outer_fuel;
    }

    fn tangle_array(&mut self) -> Option<Expr> {
        let existing = self.find(|var| matches!(var.holds, Holds::Tabled(LENGTH))).filter(|_| self.percent(70));
        let prim = if self.percent(50) { Int } else { self.numeric() };
        match existing {
            Some(var) => Some(var.expr),
            None if self.percent(70) => self.lasting_array(prim, LENGTH).map(|var| var.expr),
            None => {
                let array = Expr::template(Type::array(prim), format!("new {}[{LENGTH}]", prim.keyword()), []);
                Some(self.temporary(array))
            }
        }
    }

    fn tangle_field(&mut self) {
        let prim = self.pick(&[Int, Int, Long, Boolean, Prim::Byte, Prim::Float]);
        let modifiers = if self.percent(12) { "static volatile" } else { "static" };
        let initial = self.plain_constant(prim);
        let field = self.static_member(modifiers, "field", initial);
        self.statics.push(Var { assignable: true, lasting: true, ..Var::new(field, Holds::Scalar) });
    }

    fn knot(&mut self, tangle: &Tangle) {
        self.frame.fuel -= 1;
        while KNOTS[self.weighted(&tangle.knot_weights)].1(self, tangle).is_none() {}
    }

    /// Writes up to `most` statements, whose variables die unseen.
    fn knots(&mut self, tangle: &Tangle, most: i32) {
        let visible = self.frame.vars.len();
        for written in 0..self.range(1, most) {
            if written == 0 || self.frame.fuel > 0 {
                self.knot(tangle);
            }
        }
        self.frame.vars.truncate(visible);
    }

    fn knotted_block(&mut self, tangle: &Tangle, most: i32) -> Block {
        self.block(|g| g.knots(tangle, most))
    }

    fn may_entangle(&self) -> Option<()> {
        (self.frame.nesting < 7 && self.frame.fuel > 0).then_some(())
    }

    fn scalar_place(&mut self) -> Expr {
        let var = self.find(|var| var.assignable && matches!(var.holds, Holds::Scalar));
        var.expect("a tangle declares a scalar").expr
    }

    fn overwrite(&mut self, tangle: &Tangle) -> Option<()> {
        let place = self.scalar_place();
        self.write_to(tangle, place);
        Some(())
    }

    fn store_element(&mut self, tangle: &Tangle) -> Option<()> {
        let element = self.tangle_element(tangle)?;
        self.write_to(tangle, element);
        Some(())
    }

    fn write_to(&mut self, tangle: &Tangle, place: Expr) {
        let prim = place.prim();
        let depth = self.pick(&[0, 0, 1, 1, 2]);
        let effect = match self.below(10) {
            _ if prim == Boolean => place.assign("=", self.plain_condition(tangle)),
            0 => Expr::new(prim, Op::Step { op: self.pick(&["++", "--"]), prefix: false }, [place]),
            1..=4 => place.assign("=", self.term(tangle, prim, depth)),
            5 | 6 if !prim.is_floating() => {
                let op = self.pick(&["&=", "|=", "^=", "<<=", ">>=", ">>>="]);
                place.assign(op, self.term(tangle, prim.promoted(), depth))
            }
            _ => {
                let operand = if self.percent(20) { self.numeric() } else { prim }.promoted();
                place.assign(self.pick(&["+=", "+=", "-=", "*="]), self.term(tangle, operand, depth))
            }
        };
        self.eval(effect);
    }

    fn set_ranged(&mut self, tangle: &Tangle) -> Option<()> {
        let place = self.pick_if_any(&tangle.ranged)?;
        let Holds::Counter(Some((low, high))) = self.find(|var| var.expr == place)?.holds else { return None };
        let value = self.within(low, high);
        self.eval(place.assign("=", value));
        Some(())
    }

    fn fork(&mut self, tangle: &Tangle) -> Option<()> {
        self.may_entangle()?;
        let condition = self.plain_condition(tangle);
        let then = if self.percent(8) { Vec::new() } else { self.knotted_block(tangle, 2) };
        let otherwise = if self.percent(40) { self.knotted_block(tangle, 2) } else { Vec::new() };
        self.emit(Stmt::If { condition, then, exit: None, otherwise });
        Some(())
    }

    /// A switch on a counter, with labels in its range and just outside.
    fn fan(&mut self, tangle: &Tangle) -> Option<()> {
        self.may_entangle()?;
        let mut selector = self.some_counter()?;
        if self.percent(40) {
            selector = selector.remainder(self.range(1, 5)).plus(self.pick(&[0, 0, 27]));
        }
        let mut labels: Vec<i32> = (0..self.range(1, 4)).map(|_| self.near(&selector)).collect();
        labels.sort_unstable();
        labels.dedup();
        let labels = labels.into_iter().map(|label| Some(Pattern::Constant(label.to_string())));
        let labels: Vec<_> = labels.chain(self.percent(40).then_some(None)).collect();
        let arm = |label| {
            let body = if self.percent(25) { Vec::new() } else { self.knotted_block(tangle, 2) };
            Arm { falls_through: self.percent(50), ..Arm::new(label, body, None) }
        };
        let arms = labels.into_iter().map(arm).collect();
        self.emit(Stmt::Switch { selector: selector.value, arms, arrows: false });
        Some(())
    }

    fn leave(&mut self, tangle: &Tangle) -> Option<()> {
        let (label, is_loop) = self.pick_if_any(&self.frame.targets.clone())?;
        let exit = match (self.below(5), self.frame.returns) {
            (0, Some(prim)) => {
                let value = self.term(tangle, prim, 0);
                Jump::Return(self.result(value, prim))
            }
            (1 | 2, _) if is_loop => Jump::Continue(label),
            _ => Jump::Break(label),
        };
        let condition = self.plain_condition(tangle);
        let then = if self.percent(25) { self.knotted_block(tangle, 1) } else { Vec::new() };
        self.emit(Stmt::If { condition, then, exit: Some(exit), otherwise: Vec::new() });
        Some(())
    }

    fn divide(&mut self, tangle: &Tangle) -> Option<()> {
        let quotient = self.quotient(tangle)?;
        let place = self.scalar_place();
        if place.prim() == Boolean || self.percent(20) {
            self.temporary(quotient);
        } else {
            let op = self.pick(&["=", "=", "+="]);
            self.eval(place.clone().assign(op, quotient.cast(place.prim())));
        }
        Some(())
    }

    /// In here, divisors may be zero and indices out of bounds.
    fn under_handler(&mut self, tangle: &Tangle) -> Option<()> {
        self.may_entangle().filter(|()| self.weight <= MOST_THROWS)?;
        let outer = self.frame.thrown.replace(Vec::new());
        let body = self.knotted_block(tangle, 3);
        self.frame.thrown = outer;
        let handler = if self.percent(70) { Vec::new() } else { self.knotted_block(tangle, 1) };
        let catches = vec![Catch { classes: vec!["RuntimeException".into()], name: self.fresh("e"), body: handler }];
        self.emit(Stmt::Try { resource: None, body, catches, finally: Vec::new() });
        Some(())
    }

    /// A compiler without a profile has to optimize what never runs, and its loops may be long.
    fn dormant(&mut self, tangle: &Tangle) -> Option<()> {
        self.may_entangle()?;
        let (unhurried, steps) = (Tangle { most_trips: DORMANT_TRIPS, ..tangle.clone() }, self.steps);
        let then = self.knotted_block(&unhurried, 3);
        self.steps = steps;
        self.emit(Stmt::If { condition: tangle.never.clone(), then, exit: None, otherwise: Vec::new() });
        Some(())
    }

    /// A small tangle in a method of its own, whose parameter becomes known when it is inlined.
    fn call_tangle(&mut self, tangle: &Tangle) -> Option<()> {
        self.may_entangle().filter(|()| self.frame.call_depth < 3)?;
        let (name, parameter, argument) = (self.fresh("knot"), self.variable(Int), self.span());
        let vars = vec![Var::new(parameter.expr(), Holds::Counter(Some((argument.low, argument.high))))];
        let is_static = |array: &&Expr| self.statics.iter().any(|var| var.expr == **array);
        let arrays = tangle.arrays.iter().filter(is_static).cloned().collect();
        let inner = Tangle { arrays, ranged: Vec::new(), ..tangle.clone() };
        let fuel = self.range(1, 4);
        let (body, result) = self.in_frame(Frame { vars, returns: Some(Long), ..Frame::default() }, |g| {
            let sum = g.temporary(parameter.expr().cast(Long));
            g.frame.accumulator = Some(sum.clone());
            g.tangled(inner, fuel);
            sum
        });
        self.members.push(Member::Method(method("static", &name, vec![parameter], body, result)));
        self.observe(Expr::call(Long, &name, [argument.value]));
        Some(())
    }

    /// The range check of buffers and segments, which a compiler treats like an array's.
    fn check_index(&mut self, tangle: &Tangle) -> Option<()> {
        self.since(9).then_some(())?;
        let prim = if self.since(16) && self.percent(60) { Long } else { Int };
        let index = self.tangle_index().cast(prim);
        let length = match self.pick_if_any(&tangle.arrays).filter(|_| self.percent(60)) {
            Some(array) => super::arrays::length(&array),
            None => Expr::int(LENGTH),
        };
        self.temporary(Expr::template(prim, "Objects.checkIndex($, $)", [index, length.cast(prim)]));
        Some(())
    }

    /// What a compiler removes only late: an allocation that nothing uses, a lock, or a box.
    fn clutter(&mut self, tangle: &Tangle) -> Option<()> {
        self.afford(2)?;
        match self.below(4) {
            0 => {
                let size = self.within(0, 7);
                self.temporary(Expr::template(Type::array(Int), "new int[$]", [size]));
            }
            1 => {
                let value = self.term(tangle, Int, 1);
                let holder = self.temporary(Expr::new(Type::array(Int), Op::New, [value]));
                let var = Var { assignable: true, ..Var::new(holder.index(Expr::int(0)), Holds::Scalar) };
                self.frame.vars.push(var);
            }
            2 => {
                let value = self.term(tangle, Int, 1);
                let boxed = self.temporary(Expr::template("Integer", "Integer.valueOf($)", [value]));
                self.frame.vars.push(Var::new(boxed.invoke(Int, "intValue", []), Holds::Scalar));
            }
            _ => {
                let lock = Expr::template("Object", self.pick(&["new Object()", "Main.class"]), []);
                let body = self.knotted_block(tangle, 2);
                self.emit(Stmt::Synchronized { lock, body });
            }
        }
        Some(())
    }

    /// A statement from the rest of the generator.
    fn any_shape(&mut self) -> Option<()> {
        self.may_loop(1).filter(|()| self.frame.thrown.is_none())?;
        let body = self.block(Self::ordinary_statement);
        self.frame.block.extend(body);
        Some(())
    }
}
