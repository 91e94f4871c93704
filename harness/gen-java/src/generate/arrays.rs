//! Arrays: allocation, aliasing, indexing, loops and bulk operations.

use super::Generator;
use super::loops::Course;
use super::scope::{Frame, Holds, Var};
use crate::expr::{Expr, Op, Prim, Type};
use crate::tree::{Head, Jump, LoopForm, Member, Stmt};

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
    /// An element at an index that is in bounds.
    pub(super) fn element(&mut self, var: &Var) -> Expr {
        let array = match var.holds {
            Holds::SmallArray(length) => return var.expr.clone().index(Expr::int(self.range(0, length - 1))),
            Holds::Matrix => var.expr.clone().index(self.index_below(2)),
            _ => var.expr.clone(),
        };
        array.index(self.index_below(self.policy.array_length))
    }

    /// An index below a power of two, linear in a loop counter where one fits.
    pub(super) fn index_below(&mut self, length: i32) -> Expr {
        let counter = self.find(|var| matches!(var.holds, Holds::Counter(Some(_)))).filter(|_| self.percent(75));
        let Some(Var { expr: counter, holds: Holds::Counter(Some((low, high))), .. }) = counter else {
            return if self.percent(30) { Expr::int(self.range(0, length - 1)) } else { self.small(length - 1) };
        };
        let slack = length - 1 - (high - low);
        match self.below(6) {
            _ if slack < 0 => counter.bounded(length - 1, 0),
            0 => Expr::int(high + self.range(0, slack)).binary("-", counter),
            1 if slack > high - low => counter.binary("*", Expr::int(2)).plus(self.range(0, 1) - 2 * low),
            _ => counter.plus(self.range(0, slack.min(3)) - low),
        }
    }

    fn fill(&mut self, array: &Expr) {
        let course = Course { limit: length(array), ..Course::upward(0, self.policy.array_length) };
        self.count(LoopForm::For, course, |g, i| {
            let factor = Expr::int(g.range(1, 5000) * 2 + 1);
            let value = g.entropy().binary("*", i.clone().binary("+", factor));
            let value = g.convert(value, element_type(array));
            g.eval(array.clone().index(i).assign("=", value));
        });
    }

    pub(super) fn static_array(&mut self, modifiers: &'static str, prim: Prim, length: i32) -> Expr {
        let array = self.static_member(modifiers, "table", allocate(prim, Expr::int(length)));
        let (body, ()) = self.in_frame(Frame::default(), |g| g.fill(&array));
        self.members.push(Member::Initializer(body));
        array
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
        (self.statics.len() < 8).then_some(())?;
        let (modifiers, prim, spare) = (self.pick(&["static", "static final"]), self.integral(), self.range(0, 3));
        let array = self.static_array(modifiers, prim, length + spare);
        let var = Var { lasting: true, ..Var::new(array, Holds::Array) };
        self.statics.push(var.clone());
        Some(var)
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
        let (prim, length) = (self.prim(), self.range(1, 3));
        let elements: Vec<_> = (0..length).map(|_| self.value(prim, 1)).collect();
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
    pub(super) fn array_course(&mut self, array: &Expr, end: i32, margin: i32) -> Course {
        let first = self.pick(&[0, 0, 0, 1, 3]);
        match self.below(7) {
            0 => Course::downward(first, end),
            1 => Course { step: self.range(2, 3).into(), ..Course::upward(first, end) },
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
                let element = g.element(&array);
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

    pub(super) fn array_bulk(&mut self) -> Option<()> {
        let length = self.policy.array_length;
        self.afford(length as u32 * 12)?;
        let target = self.some_array()?;
        let (source, to) = (self.array_like(&target).expr, target.expr.clone());
        let (ty, prim) = (to.ty.clone(), element_type(&to));
        let [from, at, count] = [(); 3].map(|()| self.small(length / 2 - 1));
        // The same load on both sides of the operation must not be merged.
        let witness = to.clone().index(Expr::int(self.range(1, length / 2 - 1)));
        self.observe(witness.clone());
        match self.below(5) {
            0 => {
                let copy =
                    Expr::template(ty, "Arrays.copyOf($, $)", [source, count.operands[0].clone().bounded(3, length)]);
                self.declare(copy, Holds::Array, false);
            }
            1 if self.percent(40) => self.observe(Expr::template(Prim::Boolean, "Arrays.equals($, $)", [source, to])),
            1 if self.since(9) => self.observe(Expr::template(Prim::Int, "Arrays.mismatch($, $)", [source, to])),
            2 if !target.lasting => {
                self.observe_var(&target);
                let (end, value) = (count.operands[0].clone().bounded(1, length / 2), self.value(prim, 1));
                self.eval(Expr::template(Type::Void, "Arrays.fill($, $, $, $)", [to, from, end, value]));
            }
            3 if !target.lasting
                && matches!(prim, Prim::Int | Prim::Long)
                && self.afford(length as u32 * 40).is_some() =>
            {
                self.assign(witness.clone(), false);
                let end = count.operands[0].clone().bounded(1, length / 2);
                self.eval(Expr::template(Type::Void, "Arrays.sort($, $, $)", [to, from, end]));
                self.observe_var(&target);
            }
            _ => {
                self.observe_var(&target);
                self.assign(witness.clone(), target.lasting);
                self.eval(Expr::template(Type::Void, "System.arraycopy($, $, $, $, $)", [source, from, to, at, count]));
            }
        }
        self.observe(witness);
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
