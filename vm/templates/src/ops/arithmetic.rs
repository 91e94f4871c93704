//! Arithmetic, conversions and three-way comparisons.

use ijen_classfile::{BasicType, BinaryOp, CompareOp, Kind};
use smallvec::smallvec;

use crate::convention::Location;
use crate::emitter::{Emitter, Source, Value};
use crate::masm::Width::{self, W32, W64};
use crate::masm::{FloatReg, Operand, Test};
use crate::slow_paths::SlowPath;

impl<S: Source> Emitter<S> {
    pub(super) fn integer_binary(&mut self, kind: Kind, op: BinaryOp) {
        use BinaryOp::*;
        let width = Width::of(kind);
        let right_width = if op.is_shift() { W32 } else { width };
        let mut right = self.pop(right_width);
        let mut left = self.pop(width);
        if matches!(op, Add | Mul | And | Or | Xor) && matches!(right, Value::Reg(_)) && !matches!(left, Value::Reg(_))
        {
            std::mem::swap(&mut left, &mut right);
        }
        let left = self.own(left, width);
        let right = self.operand(right, right_width);
        if matches!(op, Div | Rem) {
            if !matches!(right, Operand::Immediate(divisor) if divisor != 0) {
                let zero = self.thrower(SlowPath::ThrowDivision, &[]);
                self.masm.branch(Test::Equal, width, right, 0, zero);
            }
            self.masm.divide(op, width, left, right);
        } else {
            self.masm.binary(op, width, left, right);
        }
        self.push(width, Value::Reg(left));
    }

    pub(super) fn float_binary(&mut self, kind: Kind, op: BinaryOp) {
        let width = Width::of(kind);
        let (right, left) = (self.pop(width), self.pop(width));
        if op == BinaryOp::Rem {
            self.flush();
            let argument = |value, number| (value, width, Location::Float(FloatReg(number)));
            self.move_all(smallvec![argument(left, 0), argument(right, 1)]);
            let remainder = if width == W64 { double_remainder as *const () } else { float_remainder as *const () };
            self.masm.call_function(remainder as usize);
            self.reload_copies();
            return self.push_result(kind);
        }
        let left = self.own_float(left, width);
        let right = self.float_operand(right, width);
        self.masm.float_binary(op, width, left, right);
        self.push(width, Value::Float(left));
    }

    pub(super) fn negate(&mut self, kind: Kind) {
        let width = Width::of(kind);
        let value = self.pop(width);
        if kind.is_floating() {
            let reg = self.own_float(value, width);
            self.masm.negate_float(width, reg);
            self.push(width, Value::Float(reg));
        } else {
            let reg = self.own(value, width);
            self.masm.negate(width, reg);
            self.push(width, Value::Reg(reg));
        }
    }

    pub(super) fn convert(&mut self, from: Kind, to: BasicType) {
        let to_kind = to.kind().expect("nothing converts to void");
        let (from_width, to_width) = (Width::of(from), Width::of(to_kind));
        let value = self.pop(from_width);
        let result = match (from.is_floating(), to_kind.is_floating()) {
            (false, false) => {
                let reg = self.own(value, from_width);
                if to_width == W64 {
                    self.masm.load_signed(W32, reg, reg)
                } else {
                    self.masm.load_typed(to, reg, reg)
                }
                Value::Reg(reg)
            }
            (false, true) => {
                let (reg, result) = (self.reg(value, from_width), self.float_temporary());
                self.masm.integer_to_float(to_width, result, from_width, reg);
                Value::Float(result)
            }
            (true, false) => {
                let (reg, result) = (self.float(value, from_width), self.temporary());
                self.masm.float_to_integer(to_width, result, from_width, reg);
                Value::Reg(result)
            }
            (true, true) => {
                let reg = self.own_float(value, from_width);
                self.masm.change_precision(from_width, reg);
                Value::Float(reg)
            }
        };
        self.push(to_width, result);
    }

    pub(super) fn compare(&mut self, kind: Kind, nan: CompareOp) {
        let width = Width::of(kind);
        let (right, left) = (self.pop(width), self.pop(width));
        let result = self.temporary();
        if kind.is_floating() {
            let (left, right) = (self.float(left, width), self.float(right, width));
            self.masm.compare_floats(nan, width, result, left, right);
        } else {
            let (left, right) = (self.reg(left, width), self.operand(right, width));
            self.masm.compare_longs(result, left, right);
        }
        self.push(W32, Value::Reg(result));
    }
}

extern "C" fn float_remainder(left: f32, right: f32) -> f32 {
    left % right
}

extern "C" fn double_remainder(left: f64, right: f64) -> f64 {
    left % right
}
