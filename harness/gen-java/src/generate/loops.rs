//! Loops in every form. Trip counts are small and known, even where the counter overflows.

use super::Generator;
use super::scope::{Holds, Var};
use crate::expr::{Expr, Op, Prim};
use crate::tree::{Head, Jump, LoopForm, Step, Stmt, Variable};

/// The most times that a statement runs in one call of a test method.
const WEIGHT_LIMIT: u32 = 72;

/// More trips than a loop may make without a poll, and few enough to wait for if reduction removes its early exit.
const DISTANT: i32 = 100_000;

/// The course of a counter.
pub struct Course {
    pub start: Expr,
    pub test: &'static str,
    pub limit: Expr,
    pub step: Step,
    pub trips: i32,
    pub range: Option<(i32, i32)>,
}

impl Course {
    /// From `first` up to but not including `end`.
    pub fn upward(first: i32, end: i32) -> Course {
        let (start, limit) = (Expr::int(first), Expr::int(end));
        Course { start, test: "<", limit, step: Step::Add(1), trips: end - first, range: Some((first, end - 1)) }
    }

    /// From just below `end` down to `last`.
    pub fn downward(last: i32, end: i32) -> Course {
        Course {
            start: Expr::int(end - 1),
            test: ">=",
            limit: Expr::int(last),
            step: Step::Add(-1),
            ..Course::upward(last, end)
        }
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

    /// A limit that now and then is at the far end of the `int`s, where the loop makes no trip.
    pub(super) fn seldom_empty(&mut self, limit: Expr, is_upward: bool) -> Expr {
        let slack = self.range(0, 2);
        let (extreme, clamp) =
            if is_upward { (i32::MIN + slack, "Math.min($, $)") } else { (i32::MAX - slack, "Math.max($, $)") };
        let varying = self.seldom(Expr::int(extreme), limit.clone());
        // The clamp keeps the loop short whatever reduction does to the variable.
        Expr::template(Prim::Int, clamp, [self.temporary(varying), limit])
    }

    /// Either way between `first` and `end`, or now and then nowhere.
    pub(super) fn seldom_empty_course(&mut self, first: i32, end: i32) -> Course {
        let is_upward = self.percent(70);
        let course = if is_upward { Course::upward(first, end) } else { Course::downward(first, end) };
        Course { limit: self.seldom_empty(course.limit.clone(), is_upward), ..course }
    }

    pub(super) fn loop_form(&mut self) -> LoopForm {
        use LoopForm::{DoWhile, Endless, For, While};
        self.pick(&[For, For, For, While, DoWhile, Endless])
    }

    /// A loop of any form and course, whose iterations all show in the output.
    pub(super) fn counted_loop(&mut self) -> Option<()> {
        let most = self.pick(&[9, 9, 9, 20]);
        let (most, form) = (self.trips(most)?, self.loop_form());
        // A do-while loop starts where its course does, whatever the limit, so the range holds for all forms.
        let course = if self.percent(8) { self.seldom_empty_course(0, most) } else { self.any_course(form, most) };
        let counter = self.count(form, course, |g, counter| {
            if g.percent(50) {
                g.observe(counter);
            }
            g.some_statements(4);
        });
        if form != LoopForm::For {
            self.observe(counter);
        }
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

    /// A loop that only computes its counter's final value, or a value that is linear in its trips.
    pub(super) fn empty_loop(&mut self) -> Option<()> {
        self.may_loop(8)?;
        let most = if self.weight == 1 { self.pick(&[8, 70, 1100]) } else { 8 };
        let form = self.pick(&[LoopForm::While, LoopForm::DoWhile, LoopForm::Endless]);
        let course = self.any_course(form, most);
        let follower = self.percent(60).then(|| {
            let prim = self.integral();
            let initial = self.leaf(prim);
            (self.declare(initial, Holds::Scalar, true).expr, self.operand_constant(prim.promoted()))
        });
        let counter = self.count(form, course, |g, _| {
            if let Some((follower, stride)) = follower {
                g.eval(follower.assign("+=", stride));
            }
        });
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
