//! Arrays: allocation, aliasing, indexing and loops.

use super::Generator;
use super::loops::Course;
use super::scope::{Frame, Holds, Var};
use crate::expr::{Expr, Op, Prim, Type};
use crate::tree::{Head, Jump, LoopForm, Member, Step, Stmt};

const SPIKY: &str = "static long spiky(long value, int bits) {
    int choice = (int) (value * 0x9e3779b97f4a7c15L >>> 40);
    return choice % 4 > 0 ? value : ((choice / 4 % 2 * 2 - 1L) << choice / 8 % bits) + choice / 512 % 3 - 1;
}";

pub fn element_type(array: &Expr) -> Prim {
    array.clone().index(Expr::int(0)).prim()
}

pub fn length(array: &Expr) -> Expr {
    array.clone().field(Prim::Int, "length")
}

fn allocate(prim: Prim, size: Expr) -> Expr {
    Expr::template(Type::array(prim), format!("new {}[$]", prim.keyword()), [size])
}

impl Generator<'_, '_> {
    /// An element at an index that is in bounds, and is computed to at most this depth.
    pub(super) fn element(&mut self, var: &Var, depth: u32) -> Expr {
        let array = match var.holds {
            Holds::SmallArray(length) => return var.expr.clone().index(Expr::int(self.range(0, length - 1))),
            Holds::Matrix => var.expr.clone().index(self.between(0, 1, 0)),
            _ => var.expr.clone(),
        };
        array.index(self.between(0, self.policy.array_length - 1, depth))
    }

    fn fill(&mut self, array: &Expr) {
        let course = Course { limit: length(array), ..Course::upward(0, self.policy.array_length) };
        self.count(LoopForm::For, course, |g, i| {
            let factor = Expr::int(g.range(1, 5000) * 2 + 1);
            let value = g.entropy().binary("*", i.clone().binary("+", factor));
            let prim = element_type(array);
            let is_spiky = g.frame.accumulator.is_none() && (Prim::Byte..=Prim::Long).contains(&prim) && g.percent(50);
            let value = if is_spiky { g.spiky(value, prim) } else { value };
            let mut value = g.convert(value, prim);
            if prim.is_floating() && g.percent(40) {
                value = g.small(15).binary("==", Expr::int(0)).choose(g.edge(prim), value);
            }
            g.eval(array.clone().index(i).assign("=", value));
        });
    }

    /// The value, or in one case of four a number next to a power of two that the type has.
    fn spiky(&mut self, value: Expr, prim: Prim) -> Expr {
        self.support("spiky", SPIKY);
        let bits = prim.limits().1.abs_diff(prim.limits().0).count_ones() as i32;
        Expr::call(Prim::Long, "spiky", [value, Expr::int(bits)])
    }

    fn static_array(&mut self, modifiers: &'static str, prim: Prim, length: i32) -> Expr {
        let array = self.static_member(modifiers, "table", allocate(prim, Expr::int(length)));
        let (body, ()) = self.in_frame(Frame::default(), |g| g.fill(&array));
        self.members.push(Member::Initializer(body));
        array
    }

    /// A filled static array of at least this length, and not much more, that nothing observes.
    pub(super) fn shared_table(&mut self, prim: Prim, least: i32) -> Expr {
        let fits = |(table, length): &&(Expr, i32)| element_type(table) == prim && (least..=least + 8).contains(length);
        let fitting: Vec<Expr> = self.shared_tables.iter().filter(fits).map(|(table, _)| table.clone()).collect();
        if fitting.len() > 1 || !fitting.is_empty() && self.percent(70) {
            return self.pick(&fitting);
        }
        let spare = self.range(0, 3);
        let table = self.static_array("static final", prim, least + spare);
        self.shared_tables.push((table.clone(), least));
        table
    }

    /// A new static array that is observed after each phase.
    pub(super) fn lasting_array(&mut self, prim: Prim, least: i32) -> Option<Var> {
        self.may_add_static()?;
        let (modifiers, spare) = (self.pick(&["static", "static final"]), self.range(0, 3));
        let holds = if least == self.policy.array_length { Holds::Array } else { Holds::Tabled(least) };
        let var = Var { lasting: true, ..Var::new(self.static_array(modifiers, prim, least + spare), holds) };
        self.statics.push(var.clone());
        Some(var)
    }

    /// Declares a filled array: a local one where that is cheap, else a static one.
    pub(super) fn array(&mut self) -> Option<Var> {
        let length = self.policy.array_length;
        if self.percent(50) && self.may_loop(length * 2).is_some() {
            let (prim, size) = (self.prim(), self.entropy_bits().bounded(3, length));
            let size = if self.percent(50) { size } else { Expr::int(length) };
            let var = self.declare(allocate(prim, size), Holds::Array, false);
            self.fill(&var.expr);
            return Some(var);
        }
        let prim = self.integral();
        self.lasting_array(prim, length)
    }

    pub(super) fn some_array(&mut self) -> Option<Var> {
        self.find(|var| matches!(var.holds, Holds::Array)).or_else(|| self.array())
    }

    /// Another array of the same type, or the same one.
    pub(super) fn array_like(&mut self, first: &Var) -> Var {
        let other = self.find(|var| matches!(var.holds, Holds::Array) && var.expr.ty == first.expr.ty);
        other.unwrap_or_else(|| first.clone())
    }

    pub(super) fn small_array(&mut self) -> Option<()> {
        self.afford(20)?;
        let (prim, length) = (self.prim(), self.count_up_to(1, 3, 36));
        let elements: Vec<_> = (0..length).map(|_| self.value(prim, u32::from(length <= 3))).collect();
        self.declare(Expr::new(Type::array(prim), Op::New, elements), Holds::SmallArray(length), false);
        Some(())
    }

    pub(super) fn matrix(&mut self) -> Option<()> {
        let length = self.policy.array_length;
        self.may_loop(length * 3)?;
        let prim = self.numeric();
        let text = format!("new {}[$][{length}]", prim.keyword());
        let initial = Expr::template(Type::array(Type::array(prim)), text, [self.entropy_bits().bounded(1, 2)]);
        let matrix = self.declare(initial, Holds::Matrix, false).expr;
        self.count(LoopForm::For, Course::upward(0, 2), |g, row| g.fill(&matrix.clone().index(row)));
        if self.percent(50) {
            let (condition, row) = (self.any_condition(), |at| matrix.clone().index(Expr::int(at)));
            self.when(condition, |g| g.eval(row(1).assign("=", row(0))));
        }
        Some(())
    }

    /// A variable that is sometimes the same array as another.
    pub(super) fn array_alias(&mut self) -> Option<()> {
        self.may_loop(self.policy.array_length * 2)?;
        let first = self.some_array()?;
        let second = self.array_like(&first);
        let other = if second.expr == first.expr {
            second.expr.invoke(first.expr.ty.clone(), "clone", [])
        } else {
            second.expr
        };
        let initial = self.any_condition().choose(first.expr, other);
        self.declare(initial, Holds::Array, false);
        self.frame.vars.last_mut()?.lasting = first.lasting || second.lasting;
        self.array_kernel().or(Some(()))
    }

    /// A course over an array up to about `end`, which leaves `margin` elements free.
    fn array_course(&mut self, array: &Expr, end: i32, margin: i32) -> Course {
        let first = self.pick(&[0, 0, 0, 1, 3]);
        match self.below(7) {
            0 => Course::downward(first, end),
            1 => Course { step: Step::Add(self.range(2, 3).into()), ..Course::upward(first, end) },
            2 => Course { limit: self.entropy_bits().bounded(3, end - 3), ..Course::upward(first, end) },
            3 => Course { limit: length(array).plus(-margin - 3), ..Course::upward(first, end) },
            4 => self.seldom_empty_course(first, end),
            _ => Course::upward(first, end),
        }
    }

    pub(super) fn array_loop(&mut self) -> Option<()> {
        let length = self.policy.array_length;
        self.may_nest().and(self.may_loop(length))?;
        let array = self.some_array()?;
        if self.percent(25) {
            let element = self.variable(element_type(&array.expr));
            let var = Var::new(element.expr(), Holds::Scalar);
            self.looped(Head::Each { element, of: array.expr }, var.clone(), length, |g| {
                g.observe_var(&var);
                g.statement();
            });
        } else {
            let margin = self.range(0, 2);
            let course = self.array_course(&array.expr, length - margin, margin);
            self.count(LoopForm::For, course, |g, _| {
                let element = g.element(&array, 0);
                g.assign(element, array.lasting);
                g.some_statements(2);
            });
        }
        Some(())
    }

    /// An index whose stride is not constant, and now and then leads backwards or wraps around.
    pub(super) fn strided_loop(&mut self) -> Option<()> {
        let trips = self.policy.array_length;
        self.may_nest().and(self.may_handle()).and(self.may_loop(trips + 1)).and_then(|()| self.afford(40))?;
        let array = self.some_array()?;
        let (unusual, usual) = (self.pick(&[-1, -3, -3, 0, i32::MAX]), self.entropy_bits().bounded(1, 1));
        let stride = self.seldom(Expr::int(unusual), usual);
        let (stride, margin, first) = (self.temporary(stride), self.range(0, 1), self.range(0, 2));
        let (test, limit) = self.pick(&[(">=", trips - margin), (">", trips - margin - 1)]);
        let at = self.temporary(Expr::int(first));
        let body = self.block(|g| {
            g.count(LoopForm::For, Course { range: None, ..Course::upward(0, trips + 1) }, |g, _| {
                let leave = g.frame.targets.last().cloned().map(|(label, _)| Jump::Break(label));
                let condition = at.clone().binary(test, Expr::int(limit));
                g.emit(Stmt::If { condition, then: Vec::new(), exit: leave, otherwise: Vec::new() });
                g.observe(array.expr.clone().index(at.clone().plus(margin)));
                g.eval(at.clone().assign("+=", stride));
            });
        });
        let catches = vec![self.handler(vec!["ArrayIndexOutOfBoundsException".into()])];
        self.emit(Stmt::Try { resource: None, body, catches, finally: Vec::new() });
        self.observe(at);
        Some(())
    }

    /// Stores to neighbouring elements, or loads from them, that a compiler may merge into one wider access.
    pub(super) fn adjacent_accesses(&mut self) -> Option<()> {
        self.afford(40)?;
        let prim = self.pick(&[Prim::Byte, Prim::Byte, Prim::Char, Prim::Short, Prim::Int]);
        let bits = prim.limits().1.abs_diff(prim.limits().0).count_ones() as i32;
        let (count, length) = (self.pick(&[2, 2, 3, 4, 4, 8]).min(64 / bits), self.policy.array_length);
        let array = self.find(|var| matches!(var.holds, Holds::Array) && element_type(&var.expr) == prim);
        let array = array.or_else(|| self.lasting_array(prim, length))?.expr;
        let mut base = self.between(0, length - count, 1);
        if self.frame.thrown.is_some() && self.percent(60) {
            self.may_throw("RuntimeException");
            let straddling = self::length(&array).plus(-self.range(1, count - 1));
            let straddling = self.pick(&[straddling, Expr::int(-1)]);
            base = self.seldom(straddling, base);
        }
        let (base, wide) =
            (self.temporary(base), if count * bits > 32 || self.percent(30) { Prim::Long } else { Prim::Int });
        let (is_big_endian, odd_one) = (self.percent(40), self.range(0, 3 * count));
        let mut pieces: Vec<(Expr, Expr)> = (0..count)
            .map(|at| {
                let significance = if is_big_endian { count - 1 - at } else { at };
                let shift = Expr::int(bits * significance + i32::from(at == odd_one));
                (array.clone().index(base.clone().plus(at)), shift)
            })
            .collect();
        if self.percent(30) {
            pieces.reverse();
        }
        if self.percent(30) {
            let mask = Expr::number(wide, (1 << bits) - 1);
            let parts =
                pieces.into_iter().map(|(element, shift)| element.binary("&", mask.clone()).binary("<<", shift));
            self.observe(parts.reduce(|all, part| all.binary("|", part))?);
            return Some(());
        }
        let source = self.percent(60).then(|| {
            let value = self.value(wide, 1);
            self.temporary(value)
        });
        for (element, shift) in pieces {
            let piece = match &source {
                Some(source) => source.clone().binary(">>", shift).cast(prim),
                None => self.constant(prim),
            };
            self.eval(element.assign("=", piece));
        }
        self.observe(Expr::template(Prim::Int, "Arrays.hashCode($)", [array]));
        Some(())
    }

    /// Loads at an index that is valid only under its guard, which the load must not float above.
    pub(super) fn guarded_load(&mut self) -> Option<()> {
        self.may_nest()?;
        let array = self.some_array()?.expr;
        let length_mask = self.policy.array_length * 2 - 1;
        let index = self.entropy_bits().bounded(length_mask, -3);
        let index = if self.percent(50) { self.rare().choose(self.entropy_bits(), index) } else { index };
        let index = self.temporary(index);
        self.maybe_repeat(|g| {
            let guard =
                index.clone().binary(">=", Expr::int(0)).binary("&&", index.clone().binary("<", length(&array)));
            g.when(guard, |g| g.observe(array.index(index)));
        });
        Some(())
    }
}
