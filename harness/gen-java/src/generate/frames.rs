//! Frames with more live values than a machine has registers, or than a one-word map has bits.

use super::Generator;
use super::scope::{Holds, Var};
use super::shapes::Topic;
use crate::expr::{Expr, Op, Prim, Type};

/// How many variables one statement observes.
const PER_STATEMENT: usize = 8;

impl Generator<'_, '_> {
    /// Keeps many variables of all kinds alive across loops, calls, collections and deoptimizations.
    pub(super) fn large_frame(&mut self) -> Option<()> {
        self.may_nest().filter(|()| self.weight == 1 && self.frame.call_depth <= 2)?;
        let count = self.pick(&[18, 18, 18, 36, 36, 70, 70, 140, 270]);
        let reference_percent = if self.is_on(Topic::Objects) { self.pick(&[0, 25, 80]) } else { 0 };
        let statements_before = self.statements;
        let mut contents = Vec::new();
        for _ in 0..count {
            let prim = self.numeric();
            let seed = self.entropy().binary("*", self.constant(Prim::Int));
            let value = self.convert(seed, prim);
            contents.push(if self.percent(reference_percent) {
                let holder = Expr::new(Type::array(prim), Op::New, [value]);
                self.temporary(holder).index(Expr::int(0))
            } else {
                self.temporary(value)
            });
        }
        // They are cheap to compile, so they leave the other statements their room.
        self.statements = statements_before + count / PER_STATEMENT;

        let visible =
            (0..6).map(|_| Var { assignable: true, ..Var::new(self.pick(&contents), Holds::Scalar) }).collect();
        let (body, ()) = self.block_with(visible, |g| {
            g.maybe_repeat(|g| {
                // Each change in a loop is a phi.
                for _ in 0..g.range(0, count as i32 / 3) {
                    let (changed, other) = (g.pick(&contents), g.pick(&contents));
                    g.eval(changed.assign("+=", other));
                }
                g.some_statements(3);
                g.rarely(Self::effect);
            });
        });
        self.frame.block.extend(body);
        for some in contents.chunks(PER_STATEMENT) {
            self.observe_all(some.to_vec());
        }
        Some(())
    }
}
