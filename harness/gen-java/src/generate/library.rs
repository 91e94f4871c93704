//! Calls of the library methods that JVMs replace by intrinsics. All have exactly specified results.

use super::Generator;
use crate::expr::Expr;
use crate::expr::Prim::{self, Char, Double, Float, Int, Long, Short};

/// Result, call, operands, cost in steps and first release. An operand is a descriptor letter, or `i` or `j` for a
/// divisor.
const METHODS: &[(Prim, &str, &str, u32, u8)] = &[
    (Int, "Math.abs($)", "I", 5, 8),
    (Int, "Math.min($, $)", "II", 5, 8),
    (Int, "Math.max($, $)", "II", 5, 8),
    (Int, "Math.floorDiv($, $)", "Ii", 15, 8),
    (Int, "Math.floorMod($, $)", "Ii", 15, 8),
    (Int, "Math.round($)", "F", 30, 8),
    (Int, "Math.getExponent($)", "D", 15, 8),
    (Int, "Math.clamp($, -40000, 70000)", "J", 20, 21),
    (Int, "Integer.bitCount($)", "I", 30, 8),
    (Int, "Integer.numberOfLeadingZeros($)", "I", 30, 8),
    (Int, "Integer.numberOfTrailingZeros($)", "I", 30, 8),
    (Int, "Integer.reverse($)", "I", 40, 8),
    (Int, "Integer.reverseBytes($)", "I", 20, 8),
    (Int, "Integer.rotateLeft($, $)", "II", 10, 8),
    (Int, "Integer.rotateRight($, $)", "II", 10, 8),
    (Int, "Integer.highestOneBit($)", "I", 35, 8),
    (Int, "Integer.compare($, $)", "II", 10, 8),
    (Int, "Integer.compareUnsigned($, $)", "II", 15, 8),
    (Int, "Integer.divideUnsigned($, $)", "Ii", 15, 8),
    (Int, "Integer.remainderUnsigned($, $)", "Ii", 15, 8),
    (Int, "Integer.compress($, $)", "II", 300, 19),
    (Int, "Integer.expand($, $)", "II", 300, 19),
    (Int, "Long.bitCount($)", "J", 35, 8),
    (Int, "Long.numberOfLeadingZeros($)", "J", 35, 8),
    (Int, "Long.numberOfTrailingZeros($)", "J", 35, 8),
    (Int, "Long.compare($, $)", "JJ", 10, 8),
    (Int, "Long.compareUnsigned($, $)", "JJ", 15, 8),
    (Int, "Long.signum($)", "J", 10, 8),
    (Int, "Float.compare($, $)", "FF", 20, 8),
    (Int, "Double.compare($, $)", "DD", 20, 8),
    (Short, "Short.reverseBytes($)", "S", 10, 8),
    (Char, "Character.reverseBytes($)", "C", 10, 8),
    (Long, "Math.abs($)", "J", 5, 8),
    (Long, "Math.min($, $)", "JJ", 5, 8),
    (Long, "Math.max($, $)", "JJ", 5, 8),
    (Long, "Math.floorDiv($, $)", "Jj", 15, 8),
    (Long, "Math.floorMod($, $)", "Jj", 15, 8),
    (Long, "Math.round($)", "D", 30, 8),
    (Long, "Math.multiplyHigh($, $)", "JJ", 40, 9),
    (Long, "Math.unsignedMultiplyHigh($, $)", "JJ", 55, 18),
    (Long, "Integer.toUnsignedLong($)", "I", 5, 8),
    (Long, "Long.reverse($)", "J", 50, 8),
    (Long, "Long.reverseBytes($)", "J", 30, 8),
    (Long, "Long.rotateLeft($, $)", "JI", 10, 8),
    (Long, "Long.rotateRight($, $)", "JI", 10, 8),
    (Long, "Long.divideUnsigned($, $)", "Jj", 30, 8),
    (Long, "Long.remainderUnsigned($, $)", "Jj", 30, 8),
    (Float, "Math.abs($)", "F", 10, 8),
    (Float, "Math.min($, $)", "FF", 15, 8),
    (Float, "Math.max($, $)", "FF", 15, 8),
    (Float, "Math.signum($)", "F", 20, 8),
    // `Math.copySign` may take the sign of a NaN either way.
    (Float, "StrictMath.copySign($, $)", "FF", 25, 8),
    (Float, "Math.fma($, $, $)", "FFF", 800, 9),
    (Float, "Float.intBitsToFloat($)", "I", 5, 8),
    (Float, "Float.float16ToFloat($)", "S", 40, 20),
    (Double, "Math.abs($)", "D", 10, 8),
    (Double, "Math.min($, $)", "DD", 15, 8),
    (Double, "Math.max($, $)", "DD", 15, 8),
    (Double, "Math.sqrt($)", "D", 10, 8),
    (Double, "Math.sqrt(Math.abs($))", "D", 20, 8),
    (Double, "Math.floor($)", "D", 50, 8),
    (Double, "Math.ceil($)", "D", 50, 8),
    (Double, "Math.rint($)", "D", 50, 8),
    (Double, "Math.signum($)", "D", 20, 8),
    (Double, "StrictMath.copySign($, $)", "DD", 25, 8),
    (Double, "Math.fma($, $, $)", "DDD", 800, 9),
    // The only power that is the same on every VM.
    (Double, "Math.pow($, 2)", "D", 20, 8),
    (Double, "StrictMath.cbrt($)", "D", 150, 8),
    (Double, "Double.longBitsToDouble($)", "J", 5, 8),
];

fn operand_type(letter: char) -> Prim {
    match letter.to_ascii_uppercase() {
        'S' => Short,
        'C' => Char,
        'I' => Int,
        'J' => Long,
        'F' => Float,
        'D' => Double,
        _ => unreachable!("the tables use no operand `{letter}`"),
    }
}

impl Generator<'_, '_> {
    pub(super) fn library_call(&mut self, prim: Prim, depth: u32) -> Option<Expr> {
        let fitting: Vec<_> = METHODS.iter().filter(|m| m.0.promoted() == prim && self.since(m.4)).collect();
        let &(result, call, operands, cost, _) = self.pick(&fitting);
        self.afford(cost)?;
        Some(Expr::template(result, call, self.operands(operands, depth - 1)))
    }

    /// A call whose first operand is `first`. `other` makes an operand of a type, and is told whether it is a divisor.
    pub(super) fn library_call_on(
        &mut self,
        first: Expr,
        other: impl Fn(&mut Self, Prim, bool) -> Expr,
    ) -> Option<Expr> {
        let fits = |letters: &str| letters.starts_with(|letter| operand_type(letter) == first.prim());
        let fitting: Vec<_> = METHODS.iter().filter(|m| fits(m.2) && self.since(m.4)).collect();
        let &(result, call, letters, cost, _) = self.pick(&fitting);
        self.afford(cost)?;
        let others = letters.chars().skip(1).map(|letter| other(self, operand_type(letter), letter.is_lowercase()));
        Some(Expr::template(result, call, [first].into_iter().chain(others).collect::<Vec<_>>()))
    }

    /// One operand per letter: a descriptor, `i` or `j` for a divisor, or `x` for an index below four.
    pub(super) fn operands(&mut self, letters: &str, depth: u32) -> Vec<Expr> {
        let operand = |letter| match letter {
            'x' => self.small(3),
            'i' | 'j' => self.divisor(operand_type(letter)),
            _ => self.value(operand_type(letter), depth),
        };
        letters.chars().map(operand).collect()
    }
}
