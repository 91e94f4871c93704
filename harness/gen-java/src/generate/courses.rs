//! Loops from their whole grammar: any type of counter, start, step, test, limit and form.
//!
//! The parts are drawn freely, so counters wrap and limits overflow. The loop is then run here for each start and limit
//! that it can meet, and kept if it is short.

use super::Generator;
use super::loops::Course;
use super::values::phase;
use crate::expr::Expr;
use crate::expr::Prim::{self, Byte, Char, Double, Float, Int, Long, Short};
use crate::tree::{LoopForm, Step};

const ATTEMPTS: usize = 12;

/// A counter that stays this close to zero can serve as an index.
const SMALL: i64 = 1000;

/// The values from `first` to `first + mask`.
#[derive(Clone, Copy)]
struct Window {
    prim: Prim,
    first: i64,
    mask: i32,
}

impl Window {
    /// Holds `value`, and does not wrap around.
    fn around(prim: Prim, value: i64, below: i32, mask: i32) -> Window {
        let (min, max) = prim.limits();
        Window { prim, first: value.saturating_sub(below.into()).clamp(min, max - i64::from(mask)), mask }
    }

    fn values(self) -> impl Iterator<Item = i64> {
        self.first..=self.first + i64::from(self.mask)
    }
}

struct Plan {
    form: LoopForm,
    start: Window,
    step: Step,
    test: &'static str,
    limit: Window,
}

fn advance(prim: Prim, value: i64, step: Step) -> i64 {
    prim.wrap(match step {
        Step::Add(amount) => value.wrapping_add(amount),
        Step::AddWithin(amount, mask) => value.wrapping_add(amount) & mask,
        Step::Multiply(factor) => value.wrapping_mul(factor),
        Step::ShiftRight(count) => value >> count,
    })
}

fn holds(counter: i64, test: &str, limit: i64) -> bool {
    match test {
        "<" => counter < limit,
        "<=" => counter <= limit,
        ">" => counter > limit,
        ">=" => counter >= limit,
        _ => counter != limit,
    }
}

impl Plan {
    /// The counter in each iteration, if there are at most `most`.
    fn run(&self, start: i64, limit: i64, most: i32) -> Option<Vec<i64>> {
        let next = |value| advance(self.start.prim, value, self.step);
        let mut counter = if matches!(self.form, LoopForm::While | LoopForm::Endless) { next(start) } else { start };
        let mut seen = Vec::new();
        while holds(counter, self.test, limit) || self.form == LoopForm::DoWhile && seen.is_empty() {
            if seen.len() == most as usize {
                return None;
            }
            seen.push(counter);
            counter = next(counter);
        }
        Some(seen)
    }

    fn run_all(&self, most: i32) -> Option<Vec<Vec<i64>>> {
        let bounds = self.start.values().flat_map(|start| self.limit.values().map(move |limit| (start, limit)));
        bounds.map(|(start, limit)| self.run(start, limit, most)).collect()
    }
}

impl Generator<'_, '_> {
    /// A course of at most `most` trips for a loop of this form.
    pub(super) fn any_course(&mut self, form: LoopForm, most: i32) -> Course {
        for _ in 0..ATTEMPTS {
            let wanted = if self.percent(15) { self.range(1, 2) } else { self.range(most / 2, most) };
            let plan = self.plan(form, wanted);
            let Some(runs) = plan.run_all(most) else { continue };
            let trips = runs.iter().map(Vec::len).max().unwrap_or(0) as i32;
            // Code that seldom runs tests little.
            let idle_runs = runs.iter().filter(|run| run.is_empty()).count();
            if trips * 2 < wanted || idle_runs * 2 > runs.len() {
                continue;
            }
            let counters = || runs.iter().flatten().copied();
            let is_small = plan.start.prim == Int && counters().all(|counter| counter.abs() < SMALL);
            let range = counters().min().zip(counters().max()).filter(|_| is_small);
            let range = range.map(|(low, high)| (low as i32, high as i32));
            // A limit that changes on the way allows no more trips than the farthest one, unless it has to be hit.
            let is_invariant = plan.test == "!=" || self.percent(80);
            let (start, limit) = (self.bound(plan.start, false), self.bound(plan.limit, is_invariant));
            return Course { start, test: plan.test, limit, step: plan.step, trips, range };
        }
        Course::upward(0, most)
    }

    /// A loop that would make about `trips` trips if nothing wrapped.
    fn plan(&mut self, form: LoopForm, trips: i32) -> Plan {
        let prim = self.pick(&[Int, Int, Int, Int, Int, Long, Long, Byte, Short, Char, Float, Double]);
        let (min, max) = prim.limits();
        // Whole numbers are exact in floating point only while they are small.
        let is_tame = prim.is_floating() || prim == Int && self.percent(45);
        let sign = self.pick(&[1, 1, -1]);
        let step = match self.below(12) {
            0 if !is_tame => Step::Multiply(self.pick(&[2, 3, -2, 16])),
            1 if !is_tame => Step::ShiftRight(self.range(1, 7)),
            2 | 3 if !is_tame => Step::Add(sign * (max / i64::from(trips.max(2)) * self.pick(&[1, 2]) - 1)),
            4 if !is_tame => Step::Add(sign * self.pick(&[255, 256, 40_000, 65_537, 1 << 30])),
            5 | 6 if !is_tame && prim == Int => {
                Step::AddWithin(sign * self.pick(&[1, 1, 3, 100, 20_000]), self.pick(&[0x7f, 0xff, 0x7fff, 0xffff]))
            }
            _ => Step::Add(sign * self.pick(&[1, 1, 1, 1, 2, 3, 4, 7])),
        };
        let start = match step {
            Step::Add(amount @ ..0) if is_tame && self.percent(70) => -amount * i64::from(trips),
            _ if is_tame => self.pick(&[0, 0, 0, 1, 2, -3]),
            // The counter passes a boundary, or just reaches it.
            Step::Add(amount) => {
                let (before, other) = (self.range(0, trips), self.boundary(prim.promoted()));
                let before = self.pick(&[before, trips, 0]);
                self.pick(&[min, max, other]).wrapping_sub(amount.wrapping_mul(before.into()))
            }
            Step::AddWithin(amount, mask) => self.pick(&[0, mask, mask / 2]) - amount * i64::from(self.range(0, trips)),
            _ => self.boundary(prim.promoted()),
        };
        let start = prim.wrap(start);
        let end = (0..trips).fold(start, |value, _| advance(prim, value, step));

        let (test, limit) = match self.below(10) {
            0 | 1 => ("!=", end),
            2 | 3 if !is_tame => (self.pick(&["<", "<=", ">", ">="]), self.pick(&[0, min, max, start, end])),
            _ if end < start => (self.pick(&[">", ">="]), end),
            _ => (self.pick(&["<", "<", "<="]), end),
        };
        let limit_prim = match prim {
            Int if self.percent(8) => Long,
            Long if Int.wrap(limit) != limit || self.percent(60) => Long,
            _ => Int,
        };
        let [start_mask, limit_mask] = [self.pick(&[0, 0, 0, 1, 3]), self.pick(&[0, 0, 3, 7])];
        let [start_below, limit_below] = [self.range(0, start_mask), self.range(0, limit_mask)];
        Plan {
            form,
            start: Window::around(prim, start, start_below, start_mask),
            step,
            test,
            limit: Window::around(limit_prim, limit, limit_below, limit_mask),
        }
    }

    /// An expression that takes only values of the window, whatever reduction does to it.
    fn bound(&mut self, Window { prim, first, mask }: Window, in_variable: bool) -> Expr {
        if mask == 0 {
            return self.maybe_late(Expr::number(prim, first));
        }
        let bits = if mask == 3 && self.percent(25) { phase() } else { self.entropy_bits() };
        let small_first = i32::try_from(first + i64::from(mask)).and(i32::try_from(first)).ok();
        let varying = bits.bounded(mask, small_first.unwrap_or(0));
        let varying = if in_variable { self.temporary(varying) } else { varying };
        if small_first.is_some() { varying.cast(prim) } else { varying.binary("+", Expr::number(Long, first)) }
    }
}
