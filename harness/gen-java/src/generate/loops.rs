//! Loops in every form. Trip counts are small and known, even where the counter overflows.

use super::Generator;
use super::scope::{Holds, Var};
use super::values::phase;
use crate::expr::{Expr, Op, Prim};
use crate::tree::{Head, Jump, LoopForm, Stmt, Variable};

/// The most times that a statement runs in one call of a test method.
const WEIGHT_LIMIT: u32 = 72;

/// More trips than a loop may make without a poll, and few enough to wait for if reduction removes its early exit.
const DISTANT: i32 = 100_000;

/// The course of a counter.
pub struct Course {
    pub start: Expr,
    pub test: &'static str,
    pub limit: Expr,
    pub step: i64,
    pub trips: i32,
    pub range: Option<(i32, i32)>,
}

impl Course {
    /// From `first` up to but not including `end`.
    pub fn upward(first: i32, end: i32) -> Course {
        let (start, limit) = (Expr::int(first), Expr::int(end));
        Course { start, test: "<", limit, step: 1, trips: end - first, range: Some((first, end - 1)) }
    }

    /// From just below `end` down to `last`.
    pub fn downward(last: i32, end: i32) -> Course {
        Course { start: Expr::int(end - 1), test: ">=", limit: Expr::int(last), step: -1, ..Course::upward(last, end) }
    }
}

impl Generator<'_, '_> {
    pub(super) fn may_loop(&self, trips: i32) -> Option<()> {
        (self.weight * trips as u32 <= WEIGHT_LIMIT && self.frame.nesting < 5).then_some(())
    }

    fn trips(&mut self, most: i32) -> Option<i32> {
        let most = most.min((WEIGHT_LIMIT / self.weight) as i32);
        self.may_nest().filter(|()| most >= 3).map(|()| self.range(3, most))
    }

    /// Enough for a compiler to think the loop worth copying.
    pub(super) fn long_trips(&mut self) -> Option<i32> {
        self.may_nest().and(self.may_loop(18)).map(|()| self.range(10, 18))
    }

    pub(super) fn looped(&mut self, head: Head, variable: Var, trips: i32, write: impl FnOnce(&mut Self)) {
        let (label, weight) = (self.fresh("loop"), self.weight);
        self.weight *= trips.max(1) as u32;
        self.frame.targets.push((label.clone(), true));
        let (body, ()) = self.block_with(vec![variable], write);
        self.frame.targets.pop();
        self.weight = weight;
        self.emit(Stmt::Loop { label, head, body });
    }

    /// Writes a loop, passing the counter to the writer of its body.
    pub(super) fn count(&mut self, form: LoopForm, course: Course, write: impl FnOnce(&mut Self, Expr)) -> Expr {
        let Course { start, test, limit, step, trips, range } = course;
        let counter = Variable { ty: start.ty.clone(), name: self.fresh("i") };
        let name = counter.expr();
        let head = Head::Counted { form, counter, start, test, limit, step };
        self.looped(head, Var::new(name.clone(), Holds::Counter(range)), trips, |g| write(g, name.clone()));
        name
    }

    pub(super) fn maybe_repeat(&mut self, write: impl FnOnce(&mut Self)) {
        match self.trips(6).filter(|_| self.percent(70)) {
            Some(trips) => drop(self.count(LoopForm::For, Course::upward(0, trips), |g, _| write(g))),
            None => write(self),
        }
    }

    /// A loop of any form whose iterations all show in the output.
    fn filled_loop(&mut self, course: Course) {
        let form = self.pick(&[
            LoopForm::For,
            LoopForm::For,
            LoopForm::For,
            LoopForm::While,
            LoopForm::DoWhile,
            LoopForm::Endless,
        ]);
        // A do-while loop starts where its course does, whatever the limit, so the range holds for all forms.
        let counter = self.count(form, course, |g, counter| {
            if g.percent(50) {
                g.observe(counter);
            }
            g.some_statements(4);
        });
        if form != LoopForm::For {
            self.observe(counter);
        }
    }

    /// Either way between `first` and `end`, except when its limit turns out to be at the far end of the `int`s.
    pub(super) fn seldom_empty_course(&mut self, first: i32, end: i32) -> Course {
        let slack = self.range(0, 2);
        let (course, extreme, clamp) = match self.percent(70) {
            true => (Course::upward(first, end), i32::MIN + slack, "Math.min($, $)"),
            false => (Course::downward(first, end), i32::MAX - slack, "Math.max($, $)"),
        };
        let limit = self.seldom(Expr::int(extreme), course.limit.clone());
        // The clamp keeps the loop short whatever reduction does to the variable.
        Course { limit: Expr::template(Prim::Int, clamp, [self.temporary(limit), course.limit.clone()]), ..course }
    }

    pub(super) fn counted_loop(&mut self) -> Option<()> {
        let trips = self.trips(9)?;
        let (first, stride) = (self.pick(&[0, 0, 0, 1, 2, -3]), self.pick(&[1, 1, 1, 1, 2, 3, 7]));
        let end = first + trips * stride;
        let mut course = Course { step: stride.into(), trips, ..Course::upward(first, end) };
        match self.below(10) {
            0 | 1 => course = Course { step: (-stride).into(), trips, ..Course::downward(first, end) },
            2 => course.test = "!=",
            3 => (course.test, course.limit) = ("<=", Expr::int(end - 1)),
            // The limit varies from call to call, and sometimes allows no trip at all.
            4 | 5 if trips >= 4 => {
                let mask = if trips >= 8 { 7 } else { 3 };
                course =
                    Course { limit: self.entropy_bits().bounded(mask, first), ..Course::upward(first, first + mask) };
            }
            6 => course = Course { limit: phase().plus(trips - 2), ..Course::upward(0, trips) },
            7 => {
                let prim = self.numeric().max(Prim::Long);
                (course.start, course.range) = (Expr::number(prim, first.into()), None);
            }
            8 => course = self.seldom_empty_course(first, first + trips),
            _ => {}
        }
        self.filled_loop(course);
        Some(())
    }

    /// A loop near the limits of its counter's type, where `limit + stride` or `limit - start` overflows.
    pub(super) fn overflowing_loop(&mut self) -> Option<()> {
        let trips = self.trips(8)?;
        let prim = self.pick(&[Prim::Int, Prim::Int, Prim::Long]);
        let (min, max) = if prim == Prim::Int { (i32::MIN.into(), i32::MAX.into()) } else { (i64::MIN, i64::MAX) };
        let (stride, number) = (self.pick(&[1, 1, 2, 3, 5]), |value| Expr::number(prim, value));
        let span = stride * i64::from(trips);
        let huge = max / i64::from(trips) * 2;
        let (start, test, limit, step) = match self.below(10) {
            0 => (number(max - span), "<", number(max), stride),
            1 => (number(min + span), ">", number(min), -stride),
            2 => (number(max - span + 1), ">", number(0), stride),
            3 => (number(min + span - 1), "<", number(0), -stride),
            4 => (number(min), "<", number(max - huge), huge),
            5 => (number(max), ">", number(min + huge), -huge),
            6 => (number(max - 2), "!=", number((max - 2).wrapping_add(span)), stride),
            7 => (Expr::int(i32::MIN), "<", self.entropy_bits().bounded(7, i32::MIN), 1),
            8 => (Expr::int(i32::MAX), ">", self.entropy_bits().bounded(7, i32::MAX - 7), -1),
            _ => (Expr::int(i32::MAX - trips), "<", self.entropy_bits().bounded(3, i32::MAX - 3), 1),
        };
        self.filled_loop(Course { start, test, limit, step, trips, range: None });
        Some(())
    }

    /// A `byte`, `short` or `char` counter that wraps around.
    pub(super) fn narrow_loop(&mut self) -> Option<()> {
        let trips = self.trips(8)?;
        let (prim, max) = self.pick(&[(Prim::Byte, 127), (Prim::Short, 32767), (Prim::Char, 65535)]);
        let step = self.pick(&[1, 1, 3, -1, -2]);
        let span = step * i64::from(trips);
        let start = max - span / 2;
        let (start, limit) = (Expr::number(prim, start), Expr::number(prim, start + span));
        self.filled_loop(Course { start, test: "!=", limit, step, trips, range: None });
        Some(())
    }

    /// A short loop whose limit is now and then far away, though it is left early even then.
    pub(super) fn distant_limit(&mut self) -> Option<()> {
        let trips = self.trips(8)?;
        let limit = self.seldom(Expr::int(DISTANT), Expr::int(trips - 1));
        let (limit, stop) = (self.temporary(limit), self.entropy_bits().bounded(1, trips - 2));
        let stop = self.temporary(stop);
        let limit = Expr::template(Prim::Int, format!("Math.min($, {DISTANT})"), [limit]);
        self.count(LoopForm::For, Course { limit, range: None, ..Course::upward(0, trips) }, |g, counter| {
            g.observe(counter.clone());
            if let Some((label, _)) = g.frame.targets.last().cloned() {
                g.exit_when(counter.binary("==", stop), Jump::Break(label));
            }
        });
        Some(())
    }

    /// A loop that only computes its counter's final value.
    pub(super) fn empty_loop(&mut self) -> Option<()> {
        self.may_loop(8)?;
        let (limit, step) = (self.entropy_bits().bounded(15, -2), self.range(1, 5).into());
        let form = self.pick(&[LoopForm::While, LoopForm::DoWhile]);
        let counter = self.count(form, Course { limit, step, ..Course::upward(0, 8) }, |_, _| {});
        self.observe(counter);
        Some(())
    }

    /// A loop that branches the same way in each iteration, and so can be unswitched.
    pub(super) fn invariant_branches(&mut self) -> Option<()> {
        let trips = self.long_trips()?;
        let conditions: Vec<_> = (0..self.pick(&[1, 1, 2])).map(|_| self.any_condition()).collect();
        let flags: Vec<_> = conditions.into_iter().map(|condition| self.temporary(condition)).collect();
        let course = if self.percent(30) { self.seldom_empty_course(0, trips) } else { Course::upward(0, trips) };
        self.count(LoopForm::For, course, |g, counter| {
            // The same test on a path that not every iteration takes.
            if let Some((label, _)) = g.frame.targets.last().cloned().filter(|_| g.percent(30)) {
                let condition = g.condition();
                g.when(condition, |g| {
                    let then = g.block(|g| g.observe(counter));
                    g.emit(Stmt::If {
                        condition: flags[0].clone(),
                        then,
                        exit: Some(Jump::Break(label)),
                        otherwise: Vec::new(),
                    });
                    g.effect();
                });
            }
            let arm = |g: &mut Self| g.block(|g| if g.percent(30) { g.statement() } else { g.effect() });
            for condition in flags {
                let (then, otherwise) = (arm(g), if g.percent(70) { arm(g) } else { Vec::new() });
                let leaves = g.frame.targets.last().cloned().filter(|_| otherwise.is_empty() && g.percent(50));
                g.emit(Stmt::If { condition, then, exit: leaves.map(|(label, _)| Jump::Break(label)), otherwise });
            }
            g.effect();
        });
        Some(())
    }

    /// A loop whose first iteration differs from the rest, and so is worth peeling.
    pub(super) fn first_iteration(&mut self) -> Option<()> {
        let trips = self.long_trips()?;
        let prim = self.numeric();
        let (initial, later) = (self.leaf(prim), self.leaf(prim));
        let (is_first, previous) = (self.temporary(Expr::number(Prim::Boolean, 1)), self.temporary(initial));
        self.count(LoopForm::For, Course::upward(0, trips), |g, counter| {
            g.when(is_first.clone(), Self::effect);
            g.observe(previous.clone());
            g.hazard().unwrap_or_else(|| g.statement());
            let next = if g.percent(50) { counter.cast(prim) } else { later };
            g.eval(previous.clone().assign("=", next));
            g.eval(is_first.assign("=", Expr::number(Prim::Boolean, 0)));
        });
        self.observe(previous);
        Some(())
    }

    /// Makes sure that OSR has a way into the body of a test method, whose first statement declares `sum`.
    pub(super) fn ensure_loop(&mut self) {
        let has_trips = |stmt: &Stmt| match stmt {
            Stmt::Loop { head: Head::Counted { limit, .. }, .. } => matches!(limit.op, Op::Literal(_) | Op::Field(_)),
            _ => false,
        };
        if !self.frame.block.iter().any(has_trips) {
            let at = 1 + self.below(self.frame.block.len().div_ceil(2));
            self.count(LoopForm::For, Course::upward(0, 4), Self::observe);
            self.frame.block[at..].rotate_right(1);
        }
    }
}
