//! Constants, biased to the values at which arithmetic and instruction selection change behaviour.

use super::Generator;
use crate::expr::{Expr, Prim};

pub fn floating(prim: Prim, digits: &str) -> Expr {
    Expr::literal(prim, format!("{digits}{}", if prim == Prim::Float { "f" } else { "" }))
}

impl Generator<'_, '_> {
    /// A constant that keeps most of the information in whatever it is combined with: never zero, infinite or NaN.
    pub(super) fn constant(&mut self, prim: Prim) -> Expr {
        if prim.is_floating() {
            let digits = self.pick(&["2.0", "0.5", "3.0", "-1.5", "0.1", "10.0", "-0.25", "1.0E-3", "7.75", "255.0"]);
            return floating(prim, digits);
        }
        if prim == Prim::Boolean {
            return Expr::number(prim, self.range(0, 1).into());
        }
        let value = prim.wrap(self.whole_number(prim));
        Expr::number(prim, if value == 0 { 3 } else { value })
    }

    /// A value at which a range or a type is likely to end.
    pub(super) fn boundary(&mut self, prim: Prim) -> i64 {
        let (min, max) = prim.limits();
        let other = self.whole_number(prim);
        prim.wrap(self.pick(&[0, -1, min, max, other, other, other, other]))
    }

    fn whole_number(&mut self, prim: Prim) -> i64 {
        let width = if prim == Prim::Long { 64 } else { 32 };
        match self.below(8) {
            0..=2 => self.range(2, 17).into(),
            3 => self.range(-130, 300).into(),
            4 | 5 => (1i64 << self.range(1, width - 1))
                .wrapping_add(self.range(-1, 1).into())
                .wrapping_mul(self.pick(&[1, 1, -1])),
            6 => self.pick(&[-1, 127, 128, 255, -128, 32767, 65535, -32768, 0x7fff_ffff, -0x8000_0000, 0xffff_ffff]),
            _ => self.input.arbitrary().unwrap_or(3),
        }
    }

    /// A shift count, sometimes one that only its low bits make meaningful.
    pub(super) fn shift_count(&mut self, prim: Prim) -> Expr {
        let width = if prim == Prim::Long { 64 } else { 32 };
        let count = self.range(1, 12);
        Expr::int(match self.below(10) {
            0 => count + width,
            1 => count - width,
            2 => self.pick(&[0, 16, 24, 31, 32, 33, 63, 64, -1]),
            _ => count,
        })
    }
}
