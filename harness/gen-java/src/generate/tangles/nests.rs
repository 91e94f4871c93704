//! The loops of a tangle. Their bounds are constants, outer counters and variables, so that many make one trip or none.

use super::terms::Span;
use super::{LENGTH, Tangle};
use crate::expr::Expr;
use crate::expr::Prim::{Int, Long};
use crate::generate::Generator;
use crate::generate::loops::Course;
use crate::generate::scope::{Holds, Var};
use crate::tree::{Jump, LoopForm, Step, Stmt};

const ATTEMPTS: usize = 8;

/// A limit that a loop never gets near, since it is left early.
const FAR_LIMITS: [i32; 3] = [100, 1500, 10_000];

/// A loop's course, with the counter's least and greatest value in the loop and after it.
struct Ranges {
    course: Course,
    inside: (i32, i32),
    after: (i32, i32),
}

impl Generator<'_, '_> {
    pub(super) fn nest(&mut self, tangle: &Tangle) -> Option<()> {
        self.may_entangle()?;
        let most = (tangle.most_trips / self.weight).max(1) as i32;
        // What this loop takes of the trips is lost to those inside it.
        let most = self.pick(&[most, most, most.isqrt(), most.isqrt(), most.min(10), most.min(3)]);
        self.frame.fuel -= 1;
        self.tangle_loop(tangle, most, |g| {
            if g.percent(50) {
                g.knots(tangle, 2);
            }
            let is_innermost = g.percent(45) || g.nest(tangle).is_none();
            if is_innermost || g.percent(50) {
                g.knots(tangle, 3);
            }
        })
    }

    /// Empty loops go one level at a time, so they put off what follows to a later round of loop optimizations.
    pub(super) fn idle_nest(&mut self, tangle: &Tangle) -> Option<()> {
        let most = (tangle.most_trips / self.weight).clamp(1, 10) as i32;
        self.tangle_loop(tangle, most, |g| {
            if g.frame.nesting < 7 && g.percent(35) {
                g.idle_nest(tangle);
            }
        })
    }

    fn tangle_loop(&mut self, tangle: &Tangle, most: i32, write: impl FnOnce(&mut Self)) -> Option<()> {
        let form = self.loop_form();
        let write = |g: &mut Self| {
            let visible = g.frame.vars.len();
            write(g);
            g.frame.vars.truncate(visible);
        };
        if most >= 3 && self.percent(18) {
            let course = self.any_course(form, most.min(40));
            let counter = self.count(form, course, |g, _| write(g));
            self.frame.vars.extend((form != LoopForm::For).then(|| Var::new(counter, Holds::Counter(None))));
            return Some(());
        }
        let Ranges { mut course, inside, after } = (0..ATTEMPTS).find_map(|_| self.ranges(form, most))?;
        let is_upward = matches!(course.step, Step::Add(1..));
        let early_exit = (is_upward && course.test != "!=" && form == LoopForm::For && self.percent(10)).then(|| {
            let limit = std::mem::replace(&mut course.limit, Expr::int(inside.1 + self.pick(&FAR_LIMITS)));
            // No compiler can tell that the real limit holds.
            tangle.never.clone().choose(Expr::int(i32::MAX), limit)
        });
        if self.percent(15) {
            (course.start, course.range) = (course.start.cast(Long), None);
            course.limit = if self.percent(70) { course.limit.cast(Long) } else { course.limit };
        }
        let counter = self.count(form, course, |g, counter| {
            if let (Some(limit), Some((label, _))) = (early_exit, g.frame.targets.last().cloned()) {
                let condition = counter.clone().binary(">=", limit);
                g.emit(Stmt::If { condition, then: Vec::new(), exit: Some(Jump::Break(label)), otherwise: Vec::new() });
            }
            g.frame.vars.push(Var::new(counter.cast(Int), Holds::Counter(Some(inside))));
            write(g);
        });
        if form != LoopForm::For {
            self.frame.vars.push(Var::new(counter.cast(Int), Holds::Counter(Some(after))));
        }
        Some(())
    }

    /// Draws a course freely, and gives it if it makes at most `most` trips.
    fn ranges(&mut self, form: LoopForm, most: i32) -> Option<Ranges> {
        let stride = self.pick(&[1, 1, 1, 1, 1, 2, 2, 3, 4, 7]);
        let low = if self.percent(65) { Span::constant(self.pick(&[0, 0, 1, 1, 2, 5, -1])) } else { self.span() };
        let high = match self.below(10) {
            0..=2 => self.span(),
            3 => low.clone().plus(self.range(0, 3) * stride),
            _ => {
                let trips = if self.percent(60) { most } else { self.range(1, most) };
                let end = low.low + trips * stride;
                Span::constant(if end < 2 * LENGTH { end.min(LENGTH - 2) } else { end })
            }
        };
        let is_inclusive = self.percent(20);
        let distance = high.high + i32::from(is_inclusive) - low.low;
        let trips = (distance.max(1) + stride - 1) / stride;
        if trips > most {
            return None;
        }
        // A do-while loop runs once with a counter that is already past its limit.
        let runs_anyway = form == LoopForm::DoWhile;
        let gap = i32::from(!is_inclusive);
        let (mut start, limit, test, step, inside, after);
        if self.percent(65) {
            let last = (high.high - gap).max(if runs_anyway { low.high } else { low.low });
            (inside, after) = ((low.low, last), (low.low, high.high.max(low.high) + stride));
            (start, limit, test, step) = (low, high, if is_inclusive { "<=" } else { "<" }, stride);
        } else {
            let last = (low.low + gap).min(if runs_anyway { high.low } else { high.high });
            (inside, after) = ((last, high.high), (low.low.min(high.low) - stride, high.high));
            (start, limit, test, step) = (high, low, if is_inclusive { ">=" } else { ">" }, -stride);
        }
        // Only a constant limit ahead of a constant start is sure to be hit.
        let is_hit = start.low == start.high && limit.low == limit.high && stride == 1 && distance > 1;
        let test = if is_hit && !is_inclusive && self.percent(12) { "!=" } else { test };
        start.value = self.maybe_late_span(&start);
        let limit = self.maybe_late_span(&limit);
        let course =
            Course { start: start.value, test, limit, step: Step::Add(step.into()), trips, range: Some(inside) };
        Some(Ranges { course, inside, after })
    }

    fn maybe_late_span(&mut self, span: &Span) -> Expr {
        if span.low == span.high { self.maybe_late(span.value.clone()) } else { span.value.clone() }
    }
}
