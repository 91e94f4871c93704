//! Multiplication and division by constants, with cheaper instructions.

use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};

use super::emitter::Emitter;

impl Emitter<'_> {
    pub fn multiply_by(&mut self, x: Value, factor: i64) -> Value {
        let log = |power: i64| (power > 1 && power.count_ones() == 1).then(|| i64::from(power.ilog2()));
        if let Some(count) = log(factor) {
            self.ins().ishl_imm_u(x, count)
        } else if let Some(count) = log(factor.wrapping_sub(1)) {
            let shifted = self.ins().ishl_imm_u(x, count);
            self.ins().iadd(x, shifted)
        } else if let Some(count) = log(factor.wrapping_add(1)) {
            let shifted = self.ins().ishl_imm_u(x, count);
            self.ins().isub(shifted, x)
        } else {
            self.ins().imul_imm_s(x, factor)
        }
    }

    /// For a divisor other than -1, 0 and 1, after Granlund and Montgomery, "Division by invariant integers using
    /// multiplication", section 5.
    pub fn divide_by(&mut self, x: Value, divisor: i64) -> Value {
        let (bits, magnitude) = (i64::from(self.type_of(x).bits()), divisor.unsigned_abs());
        let log = i64::from(magnitude.next_power_of_two().ilog2());
        let sign = self.ins().sshr_imm_u(x, bits - 1);
        let quotient = if magnitude.is_power_of_two() {
            let bias = self.ins().ushr_imm_u(sign, bits - log);
            let biased = self.ins().iadd(x, bias);
            self.ins().sshr_imm_u(biased, log)
        } else {
            let reciprocal = self.long(((1_u128 << (bits - 1 + log)) / u128::from(magnitude) + 1) as i64);
            let floor = if bits == 32 {
                let wide = self.ins().sextend(I64, x);
                let product = self.ins().imul(wide, reciprocal);
                let shifted = self.ins().sshr_imm_u(product, 31 + log);
                self.ins().ireduce(I32, shifted)
            } else {
                // As a signed number the reciprocal is too small by 2^64.
                let high = self.ins().smulhi(x, reciprocal);
                let high = self.ins().iadd(high, x);
                self.ins().sshr_imm_u(high, log - 1)
            };
            self.ins().isub(floor, sign)
        };
        if divisor < 0 { self.ins().ineg(quotient) } else { quotient }
    }

    pub fn remainder_by(&mut self, x: Value, divisor: i64) -> Value {
        let quotient = self.divide_by(x, divisor);
        let multiple = self.multiply_by(quotient, divisor);
        self.ins().isub(x, multiple)
    }
}
