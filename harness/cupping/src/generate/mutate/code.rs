//! Short sequences of instructions that mutations are made of.

use ijen_classfile::symbolic::{Constant, Member, Op};
use ijen_classfile::{Kind, Opcode};

/// The class in `Mutation.java`.
pub const SUPPORT: &str = "Mutation";

pub fn call(name: &'static str, descriptor: &'static str) -> Op {
    Op::Member(Opcode::Invokestatic, Member::new(SUPPORT, name, descriptor))
}

pub fn int(value: i32) -> Op {
    Op::Ldc(Opcode::Ldc, Constant::Int(value))
}

/// The loads, and the stores, are in the order of [`Kind::ALL`] (JVMS 7).
fn of_kind(first: Opcode, kind: Kind) -> Opcode {
    Opcode::ALL[first as usize + kind as usize]
}

pub fn load(kind: Kind, local: u16) -> Op {
    Op::Local { opcode: of_kind(Opcode::Iload, kind), local, wide: false }
}

pub fn store(kind: Kind, local: u16) -> Op {
    Op::Local { opcode: of_kind(Opcode::Istore, kind), local, wide: false }
}

/// The instruction with its local as an operand, if it has one in its name such as `iload_0`.
pub fn spelled_out(op: Op) -> Op {
    let Op::Plain(opcode) = op else { return op };
    let Some((name, digit)) =
        opcode.name().split_once('_').filter(|(name, _)| name.ends_with("load") || name.ends_with("store"))
    else {
        return op;
    };
    match (Opcode::from_name(name), digit.parse()) {
        (Some(opcode), Ok(local)) => Op::Local { opcode, local, wide: false },
        _ => op,
    }
}

pub fn local_of(op: &mut Op) -> Option<&mut u16> {
    match op {
        Op::Local { local, .. } | Op::Increment { local, .. } => Some(local),
        _ => None,
    }
}

/// Takes a number from the stack and makes the output depend on it. The bits of a NaN do not show.
pub fn observe(kind: Kind) -> Option<Vec<Op>> {
    let bits = |class, descriptor| Op::Member(Opcode::Invokestatic, Member::new(class, "hashCode", descriptor));
    let mut ops = match kind {
        Kind::Int => vec![Op::Plain(Opcode::I2l)],
        Kind::Long => vec![],
        Kind::Float => vec![bits("java/lang/Float", "(F)I"), Op::Plain(Opcode::I2l)],
        Kind::Double => vec![bits("java/lang/Double", "(D)I"), Op::Plain(Opcode::I2l)],
        Kind::Reference => return None,
    };
    ops.push(call("observe", "(J)V"));
    Some(ops)
}
