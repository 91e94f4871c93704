//! Branches, jumps and switches.

use super::Generator;
use super::values::{COMPARISONS, phase};
use crate::expr::{Expr, Op, Prim, Type};
use crate::tree::{Arm, Jump, Pattern, Stmt};

/// The first two have the same hash code.
const WORDS: [&str; 4] = ["\"Aa\"", "\"BB\"", "\"\"", "\"\\u20ac\""];

impl Generator<'_, '_> {
    pub(super) fn when(&mut self, condition: Expr, write: impl FnOnce(&mut Self)) {
        let then = self.block(write);
        self.emit(Stmt::If { condition, then, exit: None, otherwise: Vec::new() });
    }

    pub(super) fn exit_when(&mut self, condition: Expr, exit: Jump) {
        let then = if self.percent(30) { self.block(Self::effect) } else { Vec::new() };
        self.emit(Stmt::If { condition, then, exit: Some(exit), otherwise: Vec::new() });
    }

    pub(super) fn branch(&mut self) -> Option<()> {
        self.may_nest()?;
        let condition = self.condition();
        let then = self.block(|g| g.some_statements(2));
        let otherwise = if self.percent(50) { self.block(|g| g.some_statements(2)) } else { Vec::new() };
        self.emit(Stmt::If { condition, then, exit: None, otherwise });
        Some(())
    }

    pub(super) fn cold_branch(&mut self) -> Option<()> {
        self.may_nest()?;
        self.rarely(|g| g.some_statements(2));
        Some(())
    }

    /// Writes a path that the first phase never takes: a branch, or the arm of a switch.
    pub(super) fn rarely(&mut self, write: impl FnOnce(&mut Self)) {
        if self.percent(65) {
            let condition = self.rare();
            return self.when(condition, write);
        }
        let selector = self.small(3).binary("-", phase());
        let arms = [("-1", self.block(write)), ("1", self.block(Self::effect))];
        let arms = arms.map(|(label, body)| Arm::new(Some(Pattern::Constant(label.into())), body, None));
        self.emit(Stmt::Switch { selector, arms: arms.to_vec(), arrows: false });
    }

    /// Tests the same operands again, inside or after a first test that decides the second only in part.
    pub(super) fn correlated_branches(&mut self) -> Option<()> {
        self.may_nest()?;
        let prim = self.numeric().promoted();
        let base = self.pick(&[0, 0, -2, i32::MAX - 3, i32::MIN]);
        let mut left = self.entropy_bits().bounded(3, base).cast(prim);
        if self.percent(60) {
            let far = if prim.is_floating() { self.edge(prim) } else { self.leaf(prim) };
            left = self.condition().choose(far, left);
        }
        let left = self.temporary(left);
        let right = match self.below(3) {
            0 => Expr::int(base + self.range(1, 2)),
            _ => {
                let near = left.clone().binary("+", self.entropy_bits().bounded(3, -1));
                self.temporary(near)
            }
        };
        let test = |g: &mut Self| {
            let (left, right) = (left.clone().plus(g.pick(&[0, 0, 0, 1, -1, 3])), right.clone());
            let (left, right) = if g.percent(25) { (right, left) } else { (left, right) };
            left.binary(g.pick(&COMPARISONS), right)
        };
        let observe_test = |g: &mut Self| {
            let outcome = test(g);
            g.observe(outcome);
        };
        let condition = test(self);
        let (then, otherwise) = (self.block(observe_test), self.block(observe_test));
        self.emit(Stmt::If { condition, then, exit: None, otherwise });
        observe_test(self);
        Some(())
    }

    pub(super) fn jump(&mut self) -> Option<()> {
        let targets = self.frame.targets.clone();
        let (condition, exit) = match self.pick_if_any(&targets).filter(|_| self.percent(85)) {
            Some((label, true)) if self.percent(55) => (self.any_condition(), Jump::Continue(label)),
            Some((label, _)) => (self.rare(), Jump::Break(label)),
            None => {
                let (prim, sum) = (self.frame.returns?, self.frame.accumulator.clone()?);
                (self.frame.nesting > 1).then_some(())?;
                (self.rare(), Jump::Return(self.result(sum, prim)))
            }
        };
        self.exit_when(condition, exit);
        self.effect();
        Some(())
    }

    pub(super) fn labelled_block(&mut self) -> Option<()> {
        self.may_nest()?;
        let label = self.fresh("block");
        self.frame.targets.push((label.clone(), false));
        let body = self.block(|g| {
            g.statement();
            let condition = g.any_condition();
            g.exit_when(condition, Jump::Break(label.clone()));
            g.some_statements(2);
        });
        self.frame.targets.pop();
        self.emit(Stmt::Labelled { label, body });
        Some(())
    }

    /// Divides by a loop-invariant value only where it is not zero. The division must not float above its guard.
    pub(super) fn guarded_division(&mut self) -> Option<()> {
        self.may_nest()?;
        let prim = self.pick(&[Prim::Int, Prim::Long]);
        let divisor = self.entropy_bits().bounded(3, -1).cast(prim);
        let divisor = self.temporary(divisor);
        self.maybe_repeat(|g| {
            g.when(divisor.clone().binary("!=", Expr::int(0)), |g| {
                let quotient = g.value(prim, 1).binary(g.pick(&["/", "%"]), divisor);
                g.observe(quotient);
            });
        });
        Some(())
    }

    /// A selector and labels that it reaches, with some values left for the default arm.
    fn selector(&mut self) -> (Expr, Vec<Option<Pattern>>) {
        let numbers = |values: Vec<i32>| values.iter().map(i32::to_string).collect::<Vec<_>>();
        let wanted = self.count_up_to(2, 4, 40);
        // The selector has more values than there are labels.
        let keys = (wanted as u32 + 2).next_power_of_two().max(8) as i32;
        let (selector, mut constants) = match self.below(6) {
            0 if self.afford(60).is_some() => {
                self.support("WORDS", &format!("static final String[] WORDS = {{{}}};", WORDS.join(", ")));
                (Expr::name(Type::array("String"), "WORDS").index(self.small(3)), WORDS.map(String::from).to_vec())
            }
            1 => {
                let scale = self.pick(&[2, 10, 1000, -77, (1 << 30) / (keys / 4)]);
                (
                    self.small(keys - 1).binary("*", Expr::int(scale)),
                    numbers((0..keys).map(|n| scale.wrapping_mul(n)).collect()),
                )
            }
            2 => (self.small(3).binary("+", phase()), numbers((0..6).collect())),
            _ => {
                let base = self.pick(&[0, 0, -3, 97, i32::MAX - (keys - 1), i32::MIN]);
                (self.entropy_bits().bounded(keys - 1, base), numbers((0..keys).map(|n| base + n).collect()))
            }
        };
        constants.remove(self.below(constants.len()));
        let mut labels = Vec::new();
        for _ in 0..wanted.min(constants.len() as i32) {
            labels.push(constants.remove(self.below(constants.len().min(3))));
        }
        // Several constants may share an arm, whether they are neighbours or not.
        for label in &mut labels {
            if constants.len() > 1 && self.since(14) && self.percent(30) {
                *label += &format!(", {}", constants.remove(self.below(constants.len())));
            }
        }
        let mut labels: Vec<_> = labels.into_iter().map(|label| Some(Pattern::Constant(label))).collect();
        let at = self.below(labels.len() * 3).min(labels.len());
        labels.insert(at, None);
        (selector, labels)
    }

    pub(super) fn switch_statement(&mut self) -> Option<()> {
        self.may_nest()?;
        let (selector, labels) = self.selector();
        self.switch_over(selector, labels);
        Some(())
    }

    pub(super) fn switch_over(&mut self, selector: Expr, labels: Vec<Option<Pattern>>) {
        let (arrows, is_wide) = (self.since(14) && self.percent(50), labels.len() > 6);
        let arm = |label| {
            let mark = self.constant(Prim::Int);
            let body = self.block(|g| match g.below(4) {
                _ if is_wide => g.observe(mark),
                0 => g.statement(),
                _ => g.effect(),
            });
            Arm { falls_through: !arrows && self.percent(30), ..Arm::new(label, body, None) }
        };
        let arms = labels.into_iter().map(arm).collect();
        self.emit(Stmt::Switch { selector, arms, arrows });
    }

    /// A switch whose arms may hold statements, which then run with operands on the stack.
    pub(super) fn switch_expression(&mut self, prim: Prim) -> Option<Expr> {
        self.may_nest().filter(|()| self.since(14) && self.frame.accumulator.is_some())?;
        // javac 25 cannot type a switch in the arguments of such a call.
        if self.frame.in_polymorphic_call {
            return None;
        }
        let (selector, labels) = self.selector();
        // No jump may leave a switch expression.
        let (targets, returns) = (std::mem::take(&mut self.frame.targets), self.frame.returns.take());
        let in_expression = std::mem::replace(&mut self.frame.in_expression, true);
        self.frame.fuel -= 2;
        let is_wide = labels.len() > 6;
        let arm = |label| {
            let body = if !is_wide && self.percent(25) { self.block(Self::statement) } else { Vec::new() };
            let value = if is_wide { self.constant(prim) } else { self.value(prim, 1) };
            Arm { required: true, ..Arm::new(label, body, Some(value)) }
        };
        let arms = labels.into_iter().map(arm).collect();
        (self.frame.targets, self.frame.returns, self.frame.in_expression) = (targets, returns, in_expression);
        Some(Expr::new(prim, Op::Switch(arms), [selector]))
    }
}
