//! The loops that optimizers vectorize, from their whole grammar: maps, selections and reductions, over arrays of mixed
//! types that may overlap, at scaled and reversed indices, unrolled by hand, and through any access that the table has.

use super::Generator;
use super::arrays::element_type;
use super::loops::Course;
use super::operations::Drawing;
use super::scope::{Holds, Var};
use super::shapes::Topic;
use super::table::{Hole, Operation, Purpose, Role};
use super::values::{COMPARISONS, phase};
use crate::expr::Prim::{self, Boolean, Int, Long};
use crate::expr::{Expr, Type};
use crate::tree::{LoopForm, Step};

/// The steps that one operation of a long kernel may take over all of its usual trips.
const KERNEL_STEP_LIMIT: u32 = 30_000;

/// How far a kernel strays from the plain form that every vectorizer takes, as a factor of the chance of each departure.
/// With independent chances, hardly any kernel would be plain in all respects, or in all but one.
#[derive(Clone, Copy)]
struct Boldness(i32);

struct Kernel {
    boldness: Boldness,
    /// The first is written, and any other may be the same array.
    arrays: Vec<Var>,
    /// The counter stays below this.
    size: Expr,
    usual_size: i32,
    /// An index is at most the counter times `scale`, plus `margin`.
    scale: i32,
    margin: i32,
}

/// What the statements in a kernel's loop draw from.
struct Body<'a> {
    kernel: &'a Kernel,
    counter: Expr,
    invariant: Expr,
    /// An invariant from 0 to 1.
    shift: Expr,
    /// The variable of a reduction.
    total: Option<Expr>,
    /// The share of accesses that go through a row of the table, in percent.
    indirect_percent: i32,
}

impl Generator<'_, '_> {
    fn boldness(&mut self) -> Boldness {
        Boldness(self.pick(&[0, 0, 20, 20, 100]))
    }

    fn departs(&mut self, Boldness(factor): Boldness, percent: i32) -> bool {
        self.percent(percent * factor / 100)
    }

    /// A kernel on the arrays that the code around it uses.
    pub(super) fn array_kernel(&mut self) -> Option<()> {
        let length = self.policy.array_length;
        self.may_loop(length)?;
        let target = self.some_array().filter(|array| element_type(&array.expr) != Boolean)?;
        let other = self.find(|var| matches!(var.holds, Holds::Array) && element_type(&var.expr) != Boolean);
        let boldness = self.boldness();
        let arrays =
            [Some(target.clone()), Some(self.array_like(&target)), other.filter(|_| self.departs(boldness, 50))];
        let scale = if length > 8 && self.departs(boldness, 25) { 2 } else { 1 };
        let margin = self.pick(&[0, 1, 1, 2, 4]);
        let usual_size = (length - margin) / scale;
        let size = if self.percent(50) {
            let size = self.entropy_bits().bounded(3, usual_size - 3);
            self.temporary(size)
        } else {
            Expr::int(usual_size)
        };
        self.kernel(&Kernel {
            boldness,
            arrays: arrays.into_iter().flatten().collect(),
            size,
            usual_size,
            scale,
            margin,
        });
        Some(())
    }

    /// A kernel that is long enough for several of the widest vectors, and now and then for several strips between polls.
    pub(super) fn long_kernel(&mut self) -> Option<()> {
        if self.weight > 1 {
            return None;
        }
        let prim = self.numeric();
        // Over 256 bytes.
        let usual_size = match prim {
            Prim::Byte => 272,
            Prim::Char | Prim::Short => 140,
            _ => 76,
        } * self.pick(&[1, 1, 2]);
        let most_extra = self.pick(&[7, 7, 7, 7, 7, 63, 63, 1023, 1023, 8191]);
        let extra = match most_extra {
            ..64 => self.entropy_bits(),
            _ => self.small(15).binary("<", phase()).choose(Expr::int(-1), self.small(7)),
        };
        let size = self.temporary(extra.bounded(most_extra, usual_size));
        let boldness = self.boldness();
        let scale = if most_extra < 64 && self.departs(boldness, 35) { self.range(2, 3) } else { 1 };
        // Some vectorizers take arrays that may be the same only if all indices are.
        let margin = if self.percent(35) { 0 } else { self.pick(&[1, 1, 2, 4, 8, 17, 33]) };

        let copy = |g: &mut Self, prim: Prim| {
            let table = g.shared_table(prim, (usual_size + most_extra) * scale + margin);
            let length = scaled(size.clone(), scale).plus(margin);
            Expr::template(Type::array(prim), "Arrays.copyOf($, $)", [table, length])
        };
        let (first, second) = (copy(self, prim), copy(self, prim));
        let target = self.declare(first, Holds::Tabled(0), false);
        let second = if self.percent(70) { self.any_condition().choose(target.expr.clone(), second) } else { second };
        let mut arrays = vec![target, Var::new(self.temporary(second), Holds::Tabled(0))];
        if self.departs(boldness, 50) {
            let other_prim = self.numeric();
            let other = copy(self, other_prim);
            arrays.push(self.declare(other, Holds::Tabled(0), false));
        }
        let kernel = Kernel { boldness, arrays, size, usual_size, scale, margin };
        let limit = if most_extra < 64 { KERNEL_STEP_LIMIT } else { KERNEL_STEP_LIMIT / 10 };
        self.with_step_limit(limit, |g| g.kernel(&kernel));
        if let Some(second) = std::mem::take(&mut self.frame.written_arrays).first() {
            self.observe_var(second);
        }
        Some(())
    }

    fn kernel(&mut self, kernel: &Kernel) {
        let prim = element_type(&kernel.arrays[0].expr);
        let invariant = self.leaf(prim);
        let invariant = self.temporary(invariant);
        let shift = self.small(1);
        let shift = if kernel.margin > 0 && self.percent(30) { self.temporary(shift) } else { Expr::int(0) };
        let total = self.percent(40).then(|| {
            let wide = if self.percent(30) { prim.max(Long) } else { prim.promoted() };
            let initial = self.leaf(wide);
            self.declare(initial, Holds::Scalar, true).expr
        });
        let is_unrolled = kernel.usual_size >= 12 && self.departs(kernel.boldness, 50);
        let copies = if is_unrolled { self.pick(&[2, 2, 3, 4]) } else { 1 };
        let course = self.kernel_course(kernel, copies);
        let indirect_percent = if self.departs(kernel.boldness, 60) { self.pick(&[30, 90]) } else { 0 };
        self.count(LoopForm::For, course, |g, counter| {
            let body = Body { kernel, counter: counter.clone(), invariant, shift, total, indirect_percent };
            let count = if g.departs(kernel.boldness, 50) { g.range(2, 3) } else { g.pick(&[1, 1, 1, 2]) };
            let effects: Vec<_> = (0..count).map(|at| g.kernel_effect(&body, at == 0)).collect();
            let mut offsets: Vec<i32> = (0..copies).collect();
            if g.percent(25) {
                offsets.reverse();
            }
            for offset in offsets {
                let shifted = |expr: &Expr| expr.replacing(&counter, &counter.clone().plus(offset));
                for (condition, effect) in &effects {
                    match condition {
                        Some(condition) => g.when(shifted(condition), |g| g.eval(shifted(effect))),
                        None => g.eval(shifted(effect)),
                    }
                }
            }
        });
    }

    /// Leaves room for `copies` elements from each value of the counter on.
    fn kernel_course(&mut self, kernel: &Kernel, copies: i32) -> Course {
        let stride = copies + if self.departs(kernel.boldness, 30) { self.range(1, 2) } else { 0 };
        let mut first = Expr::int(self.pick(&[0, 0, 0, 1, 3]));
        let mut end = kernel.size.clone().plus(1 - copies);
        let is_upward = !self.departs(kernel.boldness, 40);
        if self.frame.thrown.is_some() && self.percent(60) {
            // It runs off an end of the array, and all iterations before that must have happened.
            self.may_throw("RuntimeException");
            let beyond = kernel.margin + self.range(1, 5);
            match is_upward {
                true => end = end.binary("+", self.overrun(beyond)),
                false => first = first.binary("-", self.overrun(beyond)),
            }
        }
        let (start, step, (test, mut limit)) = match is_upward {
            true => (first, stride, self.pick(&[("<", end.clone()), ("<", end.clone()), ("<=", end.plus(-1))])),
            false => (end.plus(-1), -stride, self.pick(&[(">=", first.clone()), (">", first.plus(-1))])),
        };
        if self.percent(20) {
            limit = self.seldom_empty(limit, is_upward);
        }
        let start = if self.departs(kernel.boldness, 20) { start.cast(Long) } else { start };
        Course { start, test, limit, step: Step::Add(step.into()), trips: kernel.usual_size, range: None }
    }

    /// An invariant that is zero, and now and then `amount`.
    fn overrun(&mut self, amount: i32) -> Expr {
        let overrun = self.seldom(Expr::int(amount), Expr::int(0));
        self.temporary(overrun.bounded(63, 0))
    }

    /// A store or a step of the reduction, perhaps under a condition.
    fn kernel_effect(&mut self, body: &Body, is_first: bool) -> (Option<Expr>, Expr) {
        let boldness = body.kernel.boldness;
        let condition = self.departs(boldness, 15).then(|| self.lane_condition(body, 0));
        let depth = if self.departs(boldness, 30) { 3 } else { self.pick(&[0, 1, 1, 1, 2]) };
        if let Some(total) = body.total.clone().filter(|_| is_first || self.percent(25)) {
            let prim = total.prim();
            // The lanes are as narrow as the elements, however wide the total is.
            let element = element_type(&body.kernel.arrays[0].expr).promoted();
            let lanes = if self.departs(boldness, 50) { prim } else { element };
            let value = self.lane(body, lanes, depth).cast(prim);
            let effect = match self.below(8) {
                0 | 1 => {
                    let extreme = self.pick(&["Math.max($, $)", "Math.min($, $)"]);
                    total.clone().assign("=", Expr::template(prim, extreme, [total, value]))
                }
                2 if !prim.is_floating() && self.departs(boldness, 100) => {
                    total.assign("*=", value.binary("|", Expr::int(1)))
                }
                3 if !prim.is_floating() => total.assign(self.pick(&["^=", "^=", "|=", "&="]), value),
                4 if self.departs(boldness, 100) => {
                    total.clone().assign("=", total.binary("*", Expr::int(self.pick(&[-1, 31]))).binary("+", value))
                }
                _ => total.assign(self.pick(&["+=", "+=", "-="]), value),
            };
            return (condition, effect);
        }
        let target = if self.percent(75) { body.kernel.arrays[0].clone() } else { self.pick(&body.kernel.arrays) };
        if self.find(|var| var.expr == target.expr).is_none() {
            self.frame.written_arrays.push(target.clone());
        }
        let prim = element_type(&target.expr);
        let index = self.lane_index(body);
        let value = if self.percent(8) { self.constant(prim) } else { self.lane(body, prim.promoted(), depth) };
        let element = target.expr.clone().index(index.clone());
        let effect = match self.indirect_access(body, Type::Void, [target.expr, index, value.clone().cast(prim)]) {
            Some(store) => store,
            None if !target.lasting && self.percent(55) => element.assign("=", value.cast(prim)),
            None => element.assign("+=", value),
        };
        (condition, effect)
    }

    fn lane_index(&mut self, body: &Body) -> Expr {
        let Kernel { boldness, size, scale, margin, .. } = body.kernel;
        let position = body.counter.clone().cast(Int);
        let position = if self.departs(*boldness, 10) { size.clone().plus(-1).binary("-", position) } else { position };
        let index = scaled(position, if self.percent(75) { *scale } else { 1 });
        if body.shift != Expr::int(0) && self.percent(40) {
            return index.binary("+", body.shift.clone()).plus(self.range(0, margin - 1));
        }
        let inside = self.range(0, *margin);
        index.plus(self.pick(&[0, 0, inside, *margin]))
    }

    /// A row of the table that loads or stores one element, applied to an array, an index and perhaps a value.
    fn indirect_access<const N: usize>(&mut self, body: &Body, result: Type, operands: [Expr; N]) -> Option<Expr> {
        if !self.percent(body.indirect_percent) {
            return None;
        }
        let access = self.choose(0, |each| {
            each.result == result
                && each.topic != Topic::Arrays
                && each.holes.iter().map(|hole| &hole.ty).eq(operands.iter().map(|operand| &operand.ty))
                && each.holes[1].role == Role::Index
        })?;
        self.require(access, 0);
        Some(access.with(operands.into()))
    }

    fn lane_condition(&mut self, body: &Body, depth: u32) -> Expr {
        let prim = element_type(&self.pick(&body.kernel.arrays).expr).promoted();
        let left = self.lane(body, prim, depth);
        let other = self.lane(body, prim, 0);
        let right = if other == left || self.percent(40) { Expr::int(0) } else { other };
        left.binary(self.pick(&COMPARISONS[..4]), right)
    }

    /// An expression of loads, with whatever arithmetic the table has.
    fn lane(&mut self, body: &Body, prim: Prim, depth: u32) -> Expr {
        if depth > 0 && self.departs(body.kernel.boldness, 12) {
            let condition = self.lane_condition(body, depth - 1);
            return condition.choose(self.lane(body, prim, depth - 1), self.lane(body, prim, 0));
        }
        let gives_it = |result: &Type| {
            result.prim().is_some_and(|result| result != Boolean && result.promoted() == prim.promoted())
        };
        let is_any = self.departs(body.kernel.boldness, 70) || self.policy.studied.is_some() && self.percent(50);
        let fits = |each: &Operation| {
            each.is_arithmetic() && gives_it(&each.result) && (is_any || each.purpose == Purpose::Lanewise)
        };
        let operation = (depth > 0).then(|| self.choose(0, fits));
        let Some(operation) = operation.flatten() else {
            let (array, index) = (self.pick(&body.kernel.arrays).expr, self.lane_index(body));
            let load = self.indirect_access(body, element_type(&array).into(), [array.clone(), index.clone()]);
            return load.unwrap_or_else(|| array.index(index)).cast(prim);
        };
        let operand = |g: &mut Self, position, hole: &Hole| match hole.role {
            Role::Any | Role::Mask if position == 0 => Some(g.lane(body, hole.prim(), depth - 1)),
            Role::Any | Role::Mask => Some(match g.below(10) {
                0..=2 => body.invariant.clone().cast(hole.prim()),
                3 => g.operand_constant(hole.prim()),
                4 if g.departs(body.kernel.boldness, 100) => body.counter.clone().cast(hole.prim()),
                _ => g.lane(body, hole.prim(), depth - 1),
            }),
            Role::Shift(shifted) => Some(match g.below(6) {
                0 => body.invariant.clone().cast(Int),
                1 if g.departs(body.kernel.boldness, 100) => g.lane(body, Int, 0),
                _ => g.shift_count(shifted),
            }),
            Role::Divisor => Some(g.constant(hole.prim())),
            _ => None,
        };
        self.apply(operation, Drawing { extent: 0, depth: 0 }, operand).cast(prim)
    }
}

fn scaled(value: Expr, factor: i32) -> Expr {
    if factor == 1 { value } else { value.binary("*", Expr::int(factor)) }
}
