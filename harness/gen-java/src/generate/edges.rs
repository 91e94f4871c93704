//! Operators, conversions and intrinsics applied to edge values, which ordinary data meets too seldom in pairs.

use super::Generator;
use super::literals::floating;
use super::loops::Course;
use super::operations::Drawing;
use super::table::{Hole, Operation, Role};
use crate::expr::{Expr, Op, Prim, Type};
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

    pub(super) fn edge_constant(&mut self, prim: Prim) -> Expr {
        let at = self.pick(&[2, 6, COUNT]);
        let at = self.below(at);
        match prim {
            Prim::Int => Expr::int(INTS[at]),
            Prim::Long => Expr::number(prim, LONGS[at]),
            Prim::Boolean | Prim::Byte | Prim::Char | Prim::Short => {
                let (min, max) = prim.limits();
                Expr::number(prim, i64::from(INTS[at]).clamp(min, max))
            }
            _ if FLOATS[at].starts_with(char::is_alphabetic) => Expr::literal(prim, text(prim, at)),
            _ => floating(prim, FLOATS[at]),
        }
    }

    /// Observes one operation on `first` and further edge values, of which `constant_percent` are constants.
    fn edge_operation(&mut self, first: Expr, constant_percent: i32) {
        let takes_it = |operation: &Operation| operation.is_arithmetic() && operation.holes[0].ty == first.ty;
        // The operators would otherwise leave little room for the many library methods.
        let skips_operators = self.percent(40);
        let operation = self.choose(0, |each| takes_it(each) && !(skips_operators && each.section == "operators"));
        let Some(operation) = operation else { return self.observe(first) };
        let operand = |g: &mut Self, position, hole: &Hole| {
            if position == 0 {
                return Some(first.clone());
            }
            let prim = hole.prim().promoted();
            let value = if g.percent(constant_percent) { g.edge_constant(prim) } else { g.edge(prim) };
            let may_be_zero = matches!(value.op, Op::Index) || value == Expr::number(prim, 0);
            let value = if hole.role == Role::Divisor && may_be_zero { value.binary("|", Expr::int(1)) } else { value };
            Some(value.cast(hole.prim()))
        };
        let result = self.apply(operation, Drawing { extent: 0, depth: 0 }, operand);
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
        let constant = self.maybe_late(constant);
        let variable = self.temporary(constant);
        (0..2).for_each(|_| self.edge_operation(variable.clone(), 80));
        Some(())
    }
}
