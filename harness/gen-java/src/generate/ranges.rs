//! Operations on operands whose range a compiler can know, followed by tests that it may then decide at compile time.
//!
//! A wrongly inferred range changes no value, so no checksum of the result shows it. It shows in a comparison, an index
//! or a divisor, and only if the threshold is a value that the result can have. The same operation on constants from
//! the operands' ranges gives such thresholds.

use super::Generator;
use super::table::{Hole, Role};
use super::values::COMPARISONS;
use crate::expr::Prim::{self, Boolean, Byte, Char, Int, Long, Short};
use crate::expr::{Expr, Type};
use crate::tree::{Arm, Pattern, Stmt};

const SAMPLES: usize = 3;

/// An expression, and constant expressions for some of the values that it can have.
#[derive(Clone)]
struct Ranged {
    value: Expr,
    samples: [Expr; SAMPLES],
}

impl Ranged {
    fn new(value: Expr, samples: [i64; SAMPLES]) -> Ranged {
        Ranged { samples: samples.map(|sample| Expr::number(value.prim(), sample)), value }
    }

    fn cast(self, prim: Prim) -> Ranged {
        Ranged { value: self.value.cast(prim), samples: self.samples.map(|sample| sample.cast(prim)) }
    }
}

impl Generator<'_, '_> {
    /// At most `mask + 1` neighbouring values, which may wrap around.
    fn window(&mut self, prim: Prim, first: i64, mask: i32) -> Ranged {
        let value = self.small(mask).cast(prim).binary("+", Expr::number(prim, first));
        let inside = self.range(0, mask);
        Ranged::new(value, [0, mask, inside].map(|offset| first.wrapping_add(offset.into())))
    }

    /// An `int` or `long` that is confined in one of the ways that compilers track.
    fn confined_integer(&mut self, prim: Prim) -> Ranged {
        let wide = match self.below(3) {
            0 => self.edge(prim),
            // Rounding goes wrong for some residues of the largest values.
            1 => self.edge(prim).binary("+", self.entropy_bits().bounded(15, -8)),
            _ => self.leaf(prim),
        };
        let [first, second] = [(); 2].map(|()| self.boundary(prim));
        let (min, max) = prim.limits();
        let number = |value| Expr::number(prim, value);
        match self.below(15) {
            0 => {
                let value = self.late(number(first));
                Ranged::new(value, [first; SAMPLES])
            }
            1 => {
                let (low, high) = (first.min(second), first.max(second));
                let clamped = Expr::template(prim, "Math.min(Math.max($, $), $)", [wide, number(low), number(high)]);
                Ranged::new(clamped, [low, high, 0.clamp(low, high)])
            }
            2 => {
                let narrow = self.pick(&[Byte, Char, Short, Int]);
                let (low, high) = narrow.limits();
                Ranged::new(wide.cast(narrow).cast(prim), [low, high, 0])
            }
            3 => Ranged::new(wide.binary("&", number(first)), [0, first, first & max]),
            4 => Ranged::new(wide.binary("|", number(first)), [first, -1, first | max]),
            5 => {
                let count = max.ilog2() as i32 - self.range(0, 3);
                Ranged::new(wide.binary(">>", Expr::int(count)), [min >> count, max >> count, -1])
            }
            6 => Ranged::new(self.condition().choose(number(first), number(second)), [first, second, first]),
            7 => Ranged::new(wide, [min, max, -1]),
            8 => Ranged::new(wide.binary("&", number(max)), [0, max, max - 1]),
            9 => Ranged::new(wide.binary("|", number(min)), [min, -1, min + 1]),
            // Around zero, where the signs of an operation's corners change.
            10 | 11 => {
                let mask = self.pick(&[1, 3, 7, 15]);
                let first = self.range(-mask - 2, 2);
                self.window(prim, first.into(), mask)
            }
            _ => {
                let mask = self.pick(&[1, 3, 3, 7]);
                let below = self.range(0, mask);
                self.window(prim, first.wrapping_sub(below.into()), mask)
            }
        }
    }

    fn ranged_operand(&mut self, hole: &Hole, depth: u32) -> Ranged {
        let prim = hole.prim();
        let constant = |value: Expr| Ranged { samples: [(); SAMPLES].map(|()| value.clone()), value };
        match hole.role {
            Role::Constant => constant(self.constant(prim)),
            Role::Edge => constant(self.edge_constant(prim)),
            Role::Shift(shifted) if self.percent(45) => constant(self.shift_count(shifted)),
            Role::Shift(_) if self.percent(70) => {
                let (first, mask) = (self.pick(&[0, 1, 1, 8, 24, 29, 56, -2]), self.pick(&[1, 3, 7, 15]));
                self.window(prim, first, mask)
            }
            Role::Divisor if self.percent(50) => constant(self.constant(prim)),
            Role::Divisor => {
                let first = self.pick(&[1, -4, 6]);
                self.window(prim, first, 3)
            }
            _ if depth > 0
                && self.percent(35)
                && let Some(inner) = self.ranged_operation(depth - 1) =>
            {
                inner.cast(prim)
            }
            _ if prim.is_floating() && self.percent(50) => {
                Ranged { value: self.edge(prim), samples: [(); SAMPLES].map(|()| self.edge_constant(prim)) }
            }
            _ => self.confined_integer(if prim == Long { Long } else { Int }).cast(prim),
        }
    }

    fn ranged_operation(&mut self, depth: u32) -> Option<Ranged> {
        let prim = self.pick(&[Int, Long]);
        let gives_it =
            |result: &Type| result.prim().is_some_and(|result| result != Boolean && result.promoted() == prim);
        let operation = self.choose(0, |each| each.is_arithmetic() && gives_it(&each.result) && each.cost(0) < 100)?;
        self.require(operation, 0);
        let mut operands: Vec<Ranged> = Vec::new();
        for hole in &operation.holes {
            let mut operand = match hole.role {
                Role::Same(earlier) => operands[earlier].clone(),
                _ => self.ranged_operand(hole, depth),
            };
            if !matches!(hole.role, Role::Same(_)) {
                // The extremes of a result may come from opposite ends of its operands.
                operand.samples.rotate_left(self.below(SAMPLES));
            }
            operands.push(operand);
        }
        let sample = |at: usize| operation.with(operands.iter().map(|operand| operand.samples[at].clone()).collect());
        let samples = std::array::from_fn(sample);
        Some(Ranged { value: operation.with(operands.into_iter().map(|operand| operand.value).collect()), samples })
    }

    pub(super) fn range_test(&mut self) -> Option<()> {
        self.afford(60)?;
        let Ranged { value, samples } = self.ranged_operation(1)?;
        let prim = value.prim().promoted();
        let result = self.temporary(value.cast(prim));
        let mut parts = vec![result.clone()];
        for sample in &samples {
            parts.push(self.test_of_range(result.clone(), sample.clone().cast(prim)));
        }
        self.observe_all(parts);
        let distance = result.binary("-", self.pick(&samples).cast(prim));
        self.use_distance(distance);
        Some(())
    }

    fn test_of_range(&mut self, result: Expr, sample: Expr) -> Expr {
        let (prim, order) = (result.prim(), self.pick(&COMPARISONS));
        match self.below(10) {
            0 => {
                let compare = format!("{}.compareUnsigned($, $)", prim.wrapper());
                Expr::template(Int, compare, [result, sample]).binary(order, Expr::int(0))
            }
            1 => {
                let bits = Expr::number(prim, self.boundary(prim));
                result.binary("&", bits.clone()).binary("==", sample.binary("&", bits))
            }
            2 => result.binary(order, Expr::number(prim, self.boundary(prim))),
            3 | 4 => result.binary(order, sample),
            // A range that leaves out the sample decides this one, whichever of its ends is wrong.
            _ => result.binary("==", sample),
        }
    }

    /// Uses a value that is now and then zero as a selector, a divisor or an index.
    fn use_distance(&mut self, distance: Expr) -> Option<()> {
        self.may_nest()?;
        match self.below(6) {
            0 => {
                let arms = ["-1", "0", "1"].map(|label| {
                    let mark = self.constant(Int);
                    Arm::new(Some(Pattern::Constant(label.into())), self.block(|g| g.observe(mark)), None)
                });
                self.emit(Stmt::Switch { selector: distance.cast(Int), arms: arms.to_vec(), arrows: false });
                Some(())
            }
            1 => self.guarded(|g| {
                let quotient = g.leaf(distance.prim()).binary(g.pick(&["/", "%"]), distance);
                g.observe(quotient);
            }),
            2 => {
                let (prim, length) = (self.numeric(), self.policy.array_length);
                let index = distance.cast(Int).plus(self.pick(&[0, length - 1]));
                let element = self.shared_table(prim, length).index(index);
                self.guarded(|g| g.observe(element))
            }
            _ => None,
        }
    }
}
