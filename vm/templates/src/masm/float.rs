//! Floating-point moves, arithmetic, conversions and comparisons.

use ijen_classfile::{BasicType, BinaryOp, CompareOp, Condition};

use super::Width::{W32, W64};
use super::encode::Rm;
use super::*;

impl Masm {
    /// An instruction that has a form for each precision. `operand_width` is that of an integer operand.
    fn scalar(&mut self, precision: Width, operand_width: Width, opcode: u16, reg: u8, rm: Rm) {
        self.code.push(if precision == W64 { 0xf2 } else { 0xf3 });
        self.encode(operand_width, opcode, reg, rm);
    }

    pub fn load_float(&mut self, width: Width, to: FloatReg, from: impl Into<FloatOperand>) {
        match from.into() {
            FloatOperand::Reg(from) if from == to => {}
            FloatOperand::Reg(from) => self.encode(W32, 0x0f28, to.0, Rm::Reg(from.0)),
            FloatOperand::Memory(from) => self.scalar(width, W32, 0x0f10, to.0, Rm::Memory(from)),
        }
    }

    pub fn store_float(&mut self, width: Width, to: Address, from: FloatReg) {
        self.scalar(width, W32, 0x0f11, from.0, Rm::Memory(to));
    }

    /// All 128 bits.
    pub fn load_vector(&mut self, to: FloatReg, from: Address) {
        self.encode(W32, 0x0f10, to.0, Rm::Memory(from));
    }

    pub fn store_vector(&mut self, to: Address, from: FloatReg) {
        self.encode(W32, 0x0f11, from.0, Rm::Memory(to));
    }

    pub fn bits_to_float(&mut self, width: Width, to: FloatReg, from: Reg) {
        self.code.push(0x66);
        self.encode(width, 0x0f6e, to.0, from.into());
    }

    pub fn float_to_bits(&mut self, width: Width, to: Reg, from: FloatReg) {
        self.code.push(0x66);
        self.encode(width, 0x0f7e, from.0, to.into());
    }

    pub fn float_binary(&mut self, op: BinaryOp, width: Width, left: FloatReg, right: FloatOperand) {
        let opcode = match op {
            BinaryOp::Add => 0x0f58,
            BinaryOp::Mul => 0x0f59,
            BinaryOp::Sub => 0x0f5c,
            BinaryOp::Div => 0x0f5e,
            _ => unreachable!("no instruction does {op:?} on floating-point values"),
        };
        self.scalar(width, W32, opcode, left.0, right.into());
    }

    pub fn negate_float(&mut self, width: Width, reg: FloatReg) {
        self.load_constant(RCX, if width == W64 { i64::MIN } else { 1 << 31 });
        self.bits_to_float(width, FLOAT_SCRATCH, RCX);
        self.encode(W32, 0x0f57, reg.0, Rm::Reg(FLOAT_SCRATCH.0));
    }

    pub fn square_root(&mut self, reg: FloatReg) {
        self.scalar(W64, W32, 0x0f51, reg.0, Rm::Reg(reg.0));
    }

    /// Converts to the other precision.
    pub fn change_precision(&mut self, from: Width, reg: FloatReg) {
        self.scalar(from, W32, 0x0f5a, reg.0, Rm::Reg(reg.0));
    }

    pub fn integer_to_float(&mut self, to_width: Width, to: FloatReg, from_width: Width, from: Reg) {
        // The conversion keeps the rest of the register, and so would wait for its last writer.
        self.encode(W32, 0x0f57, to.0, Rm::Reg(to.0));
        self.scalar(to_width, from_width, 0x0f2a, to.0, from.into());
    }

    /// Saturates, and gives zero for NaN.
    pub fn float_to_integer(&mut self, to_width: Width, to: Reg, from_width: Width, from: FloatReg) {
        let done = self.label();
        self.scalar(from_width, to_width, 0x0f2c, to.0, Rm::Reg(from.0));
        // Whatever does not fit becomes MIN, the one value from which subtracting one overflows.
        let out_of_range = self.cold(|masm| {
            x64!(masm; xorps xmm15, xmm15);
            masm.branch_float(Condition::Lt, CompareOp::NanIsGreater, from_width, from, FLOAT_SCRATCH, done);
            masm.subtract(to_width, to, 1);
            masm.branch_float(Condition::Gt, CompareOp::NanIsLess, from_width, from, FLOAT_SCRATCH, done);
            masm.load_constant(to, 0);
            masm.jump(done);
        });
        self.branch(Test::Overflow, to_width, to, 1, out_of_range);
        self.bind(done);
    }

    /// Sets the flags as an unsigned comparison does; NaN reads as both below and equal.
    fn set_float_flags(&mut self, width: Width, left: FloatReg, right: FloatReg) {
        if width == W64 {
            self.code.push(0x66);
        }
        self.encode(W32, 0x0f2e, left.0, Rm::Reg(right.0));
    }

    /// -1, 0 or 1.
    pub fn compare_floats(&mut self, nan: CompareOp, width: Width, to: Reg, left: FloatReg, right: FloatReg) {
        if nan == CompareOp::NanIsLess {
            self.set_float_flags(width, left, right);
            x64!(self; seta cl; setb dl; sub cl, dl);
        } else {
            self.set_float_flags(width, right, left);
            x64!(self; setb cl; seta dl; sub cl, dl);
        }
        self.load_typed(BasicType::Byte, to, RCX);
    }

    /// Jumps if `condition` holds between the three-way comparison and zero.
    pub fn branch_float(
        &mut self,
        condition: Condition,
        nan: CompareOp,
        width: Width,
        left: FloatReg,
        right: FloatReg,
        target: Label,
    ) {
        if nan == CompareOp::NanIsGreater {
            return self.branch_float(condition.mirror(), CompareOp::NanIsLess, width, right, left, target);
        }
        self.set_float_flags(width, left, right);
        match condition {
            Condition::Eq => {
                let unordered = self.label();
                self.jump_if(Test::Unordered, unordered);
                self.jump_if(Test::Equal, target);
                self.bind(unordered);
            }
            Condition::Ne => {
                self.jump_if(Test::Unordered, target);
                self.jump_if(Test::NotEqual, target);
            }
            Condition::Lt => self.jump_if(Test::Below, target),
            Condition::Le => self.jump_if(Test::BelowOrEqual, target),
            Condition::Gt => self.jump_if(Test::Above, target),
            Condition::Ge => self.jump_if(Test::AboveOrEqual, target),
        }
    }
}
