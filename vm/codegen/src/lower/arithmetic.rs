//! Arithmetic, conversions and comparisons.

use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32X4, F64X2, I8, I16, I32, I32X4};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData};
use ijen_optimizer::ir::{Binary, Node, Op, Relation, Type, Unary, Value};

use super::Lowering;
use super::emitter::register_type;

impl Lowering<'_> {
    pub(super) fn unary(&mut self, op: Unary, node: &Node) -> clif::Value {
        let [x] = self.operands(node);
        let (from, to) = (self.graph[node.args[0]].ty, register_type(node.ty));
        let ins = self.out.ins();
        match op {
            Unary::Neg | Unary::Abs | Unary::Sqrt => unary_instruction(ins, op, from.is_float(), x),
            Unary::Floor => ins.floor(x),
            Unary::Ceil => ins.ceil(x),
            Unary::Rint => ins.nearest(x),
            Unary::LeadingZeros => ins.clz(x),
            Unary::TrailingZeros => ins.ctz(x),
            Unary::BitCount => ins.popcnt(x),
            Unary::ReverseBytes => ins.bswap(x),
            Unary::ToByte | Unary::ToShort => {
                let narrow = ins.ireduce(if op == Unary::ToByte { I8 } else { I16 }, x);
                self.out.ins().sextend(I32, narrow)
            }
            Unary::ZeroExtend => ins.uextend(to, x),
            Unary::Reinterpret => ins.bitcast(to, MemFlagsData::new(), x),
            Unary::Convert => match (from, node.ty) {
                (from, to) if from == to => x,
                (Type::I32, Type::I64) => ins.sextend(to, x),
                (Type::I64, Type::I32) => ins.ireduce(to, x),
                (Type::F32, Type::F64) => ins.fpromote(to, x),
                (Type::F64, Type::F32) => ins.fdemote(to, x),
                (Type::F32 | Type::F64, _) => ins.fcvt_to_sint_sat(to, x),
                (Type::I32, _) => self.int_to_float(x, node.ty),
                _ => ins.fcvt_from_sint(to, x),
            },
        }
    }

    /// Converts in a vector, since the scalar instruction needs another that clears its target.
    fn int_to_float(&mut self, x: clif::Value, to: Type) -> clif::Value {
        let ints = self.out.ins().scalar_to_vector(I32X4, x);
        let (ty, lanes) = if to == Type::F32 { (F32X4, ints) } else { (F64X2, self.out.ins().swiden_low(ints)) };
        let floats = self.out.ins().fcvt_from_sint(ty, lanes);
        self.out.ins().extractlane(floats, 0)
    }

    pub(super) fn binary(&mut self, op: Binary, node: &Node) -> clif::Value {
        let [x, y] = self.operands(node);
        let constant = self.graph.as_integer(node.args[1]);
        match (op, constant) {
            (Binary::Mul, Some(factor)) => return self.out.multiply_by(x, factor),
            (Binary::Div, Some(divisor @ (..-1 | 2..))) => return self.out.divide_by(x, divisor),
            (Binary::Rem, Some(divisor @ (..-1 | 2..))) => return self.out.remainder_by(x, divisor),
            _ => {}
        }
        if op == Binary::Div && node.ty.is_integer() {
            return self.wrapping_divide(x, y);
        }
        binary_instruction(self.out.ins(), op, node.ty.is_float(), x, y)
    }

    /// The machine's division traps on `MIN / -1`, so a divisor of -1 negates instead.
    fn wrapping_divide(&mut self, x: clif::Value, y: clif::Value) -> clif::Value {
        let (negate, done) = (self.out.new_block(true), self.out.next_block());
        let is_minus_one = self.out.ins().icmp_imm_s(IntCC::Equal, y, -1);
        self.out.branch_if(is_minus_one, negate, &[]);
        let quotient = self.out.ins().sdiv(x, y);
        self.out.jump(done, &[quotient]);
        self.out.switch_to(negate);
        let negated = self.out.ins().ineg(x);
        self.out.jump(done, &[negated]);
        self.out.switch_to(done);
        self.out.add_param(done, self.out.type_of(x))
    }

    /// A condition that holds when the truth of an `I32` is as given.
    pub(super) fn test(&mut self, condition: Value, truth: bool) -> clif::Value {
        let node = &self.graph[condition];
        let Op::Compare(relation) = node.op else {
            let value = self.value(condition);
            return self.out.holds(value, truth);
        };
        let ([mut x, mut y], ty) = (self.operands(node), self.graph[node.args[0]].ty);
        if ty.is_float() {
            let holds = match relation {
                Relation::Eq => FloatCC::Equal,
                Relation::Le => FloatCC::LessThanOrEqual,
                _ => FloatCC::LessThan,
            };
            return self.out.ins().fcmp(if truth { holds } else { holds.complement() }, x, y);
        }
        if ty == Type::Ref
            && let (Some(left), Some(right)) = (self.out.loaded_reference(x), self.out.loaded_reference(y))
        {
            (x, y) = (left, right);
        }
        let holds = match relation {
            Relation::Eq => IntCC::Equal,
            Relation::Lt => IntCC::SignedLessThan,
            Relation::Le => IntCC::SignedLessThanOrEqual,
            Relation::Below => IntCC::UnsignedLessThan,
        };
        self.out.ins().icmp(if truth { holds } else { holds.complement() }, x, y)
    }
}

/// `Neg`, `Abs` or `Sqrt`, of a scalar or a vector.
pub fn unary_instruction<'f>(ins: impl InstBuilder<'f>, op: Unary, is_float: bool, x: clif::Value) -> clif::Value {
    match op {
        Unary::Neg if is_float => ins.fneg(x),
        Unary::Neg => ins.ineg(x),
        Unary::Abs if is_float => ins.fabs(x),
        Unary::Abs => ins.iabs(x),
        _ => ins.sqrt(x),
    }
}

/// Of scalars or vectors.
pub fn binary_instruction<'f>(
    ins: impl InstBuilder<'f>,
    op: Binary,
    is_float: bool,
    x: clif::Value,
    y: clif::Value,
) -> clif::Value {
    match (op, is_float) {
        (Binary::Add, true) => ins.fadd(x, y),
        (Binary::Sub, true) => ins.fsub(x, y),
        (Binary::Mul, true) => ins.fmul(x, y),
        (Binary::Div, true) => ins.fdiv(x, y),
        (Binary::Min, true) => ins.fmin(x, y),
        (Binary::Max, true) => ins.fmax(x, y),
        (Binary::Add, _) => ins.iadd(x, y),
        (Binary::Sub, _) => ins.isub(x, y),
        (Binary::Mul, _) => ins.imul(x, y),
        (Binary::Div, _) => ins.sdiv(x, y),
        (Binary::Rem, _) => ins.srem(x, y),
        (Binary::MulHigh, _) => ins.smulhi(x, y),
        (Binary::UnsignedMulHigh, _) => ins.umulhi(x, y),
        (Binary::And, _) => ins.band(x, y),
        (Binary::Or, _) => ins.bor(x, y),
        (Binary::Xor, _) => ins.bxor(x, y),
        (Binary::Shl, _) => ins.ishl(x, y),
        (Binary::Shr, _) => ins.sshr(x, y),
        (Binary::Ushr, _) => ins.ushr(x, y),
        (Binary::RotateLeft, _) => ins.rotl(x, y),
        (Binary::Min, _) => ins.smin(x, y),
        (Binary::Max, _) => ins.smax(x, y),
    }
}
