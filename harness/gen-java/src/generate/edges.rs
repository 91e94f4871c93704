//! Operators, conversions and intrinsics applied to edge values, which ordinary data meets too seldom in pairs.

use super::Generator;
use super::literals::floating;
use super::loops::Course;
use super::values::COMPARISONS;
use crate::expr::{Expr, Prim, Type};
use crate::tree::LoopForm;

const COUNT: usize = 16;

/// In each table the values that matter most come first.
#[rustfmt::skip]
const INTS: [i32; COUNT] =
    [-1, i32::MIN, 0, 1, i32::MAX, 2, -2, i32::MIN + 1, 31, 32, 64, 128, -129, 65535, 65536, 1 << 30];
#[rustfmt::skip]
const LONGS: [i64; COUNT] =
    [-1, i64::MIN, 0, 1, i64::MAX, 2, -2, i64::MIN + 1, 63, 64, 1 << 31, -1 << 31, 0xffff_ffff, 1 << 32, 0x7fff_ffff, (1 << 53) + 1];
/// These are the same at both precisions. A name is that of a constant of `Float` and `Double`.
#[rustfmt::skip]
const FLOATS: [&str; COUNT] = [
    "0.0", "-0.0", "NaN", "1.0", "-1.0", "POSITIVE_INFINITY", "NEGATIVE_INFINITY", "0.5", "-2.5", "0.1", "2147483648.0",
    "-2147483904.0", "9.223372036854776E18", "MIN_VALUE", "MIN_NORMAL", "MAX_VALUE",
];

fn text(prim: Prim, at: usize) -> String {
    match prim {
        Prim::Int => INTS[at].to_string(),
        Prim::Long => format!("{}L", LONGS[at]),
        _ if FLOATS[at].starts_with(char::is_alphabetic) => format!("{}.{}", prim.wrapper(), FLOATS[at]),
        _ => format!("{}{}", FLOATS[at], if prim == Prim::Float { "f" } else { "" }),
    }
}

impl Generator<'_, '_> {
    fn edge_table(&mut self, prim: Prim) -> Expr {
        let (name, ty) = (format!("{}_EDGES", prim.keyword().to_uppercase()), Type::array(prim));
        let values: Vec<String> = (0..COUNT).map(|at| text(prim, at)).collect();
        let rows: Vec<String> = values.chunks(COUNT / 2).map(|row| row.join(", ")).collect();
        self.support(&name, &format!("static final {ty} {name} = {{\n    {}\n}};", rows.join(",\n    ")));
        Expr::name(ty, &name)
    }

    /// An edge value of an `int` or a wider type, chosen at run time.
    pub(super) fn edge(&mut self, prim: Prim) -> Expr {
        self.edge_table(prim).index(self.small(COUNT as i32 - 1))
    }

    fn edge_constant(&mut self, prim: Prim) -> Expr {
        let at = self.pick(&[2, 6, COUNT]);
        let at = self.below(at);
        match prim {
            Prim::Int => Expr::int(INTS[at]),
            Prim::Long => Expr::number(prim, LONGS[at]),
            _ if FLOATS[at].starts_with(char::is_alphabetic) => Expr::literal(prim, text(prim, at)),
            _ => floating(prim, FLOATS[at]),
        }
    }

    /// Observes one operation on `first` and further edge values, of which `constant_percent` are constants.
    fn edge_operation(&mut self, first: Expr, constant_percent: i32) {
        let prim = first.prim();
        let other = |g: &mut Self, prim: Prim, divides: bool| {
            let promoted = prim.promoted();
            let value = if g.percent(constant_percent) { g.edge_constant(promoted) } else { g.edge(promoted) };
            let may_be_zero = !value.operands.is_empty() || value == Expr::number(promoted, 0);
            if divides && may_be_zero { value.binary("|", Expr::int(1)) } else { value.cast(prim) }
        };
        let result = match self.below(10) {
            0 => first.binary(self.pick(&COMPARISONS), other(self, prim, false)),
            1 => {
                let others = [Prim::Byte, Prim::Char, Prim::Int, Prim::Long, Prim::Float, Prim::Double];
                let to = self.pick(&others);
                if to == prim { first.unary("-") } else { first.cast(to) }
            }
            2..=4 if let Some(call) = self.library_call_on(first.clone(), other) => call,
            _ if prim.is_floating() => first.binary(self.pick(&["+", "-", "*", "/", "%"]), other(self, prim, false)),
            _ => {
                let op = self.pick(&["/", "/", "%", "%", "*", "+", "-", "<<", ">>", ">>>"]);
                first.binary(op, other(self, prim, matches!(op, "/" | "%")))
            }
        };
        self.observe(result);
    }

    /// A loop that puts every edge value of a type through a few operations.
    pub(super) fn edge_sweep(&mut self) -> Option<()> {
        self.may_loop(COUNT as i32)?;
        let prim = self.numeric().promoted();
        let table = self.edge_table(prim);
        self.count(LoopForm::For, Course::upward(0, COUNT as i32), |g, i| {
            (0..g.range(2, 4)).for_each(|_| g.edge_operation(table.clone().index(i.clone()), 40));
        });
        Some(())
    }

    /// Operations that `javac` leaves alone, since one operand is a variable, and that the JIT folds.
    pub(super) fn edge_constants(&mut self) -> Option<()> {
        let prim = self.numeric().promoted();
        let constant = self.edge_constant(prim);
        let variable = self.temporary(constant);
        (0..2).for_each(|_| self.edge_operation(variable.clone(), 80));
        Some(())
    }
}
