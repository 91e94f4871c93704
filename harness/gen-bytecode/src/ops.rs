//! Shorthands for instructions.

use ijen_classfile::Kind;
use ijen_classfile::Opcode::{self, *};
use ijen_classfile::symbolic::{Constant, Member, Op, Text};

/// The opcode `distance` after `first`, in a family that the table orders by type.
pub fn nth(first: Opcode, distance: usize) -> Opcode {
    Opcode::ALL[first as usize + distance]
}

/// The variant of an int instruction for `kind`.
pub fn typed(for_int: Opcode, kind: Kind) -> Op {
    Op::Plain(nth(for_int, kind as usize))
}

pub fn plain(opcodes: &[Opcode]) -> Vec<Op> {
    opcodes.iter().map(|&opcode| Op::Plain(opcode)).collect()
}

pub fn int(value: i32) -> Op {
    match value {
        -1..=5 => Op::Plain(nth(IconstM1, (value + 1) as usize)),
        -128..=127 => Op::Push(Bipush, value as i16),
        -32768..=32767 => Op::Push(Sipush, value as i16),
        _ => Op::Ldc(Ldc, Constant::Int(value)),
    }
}

pub fn long(value: i64) -> Op {
    if matches!(value, 0 | 1) { Op::Plain(nth(Lconst0, value as usize)) } else { Op::Ldc(Ldc2W, Constant::Long(value)) }
}

pub fn float(value: f32) -> Op {
    let short = [0f32, 1.0, 2.0].iter().position(|known| known.to_bits() == value.to_bits());
    short.map_or(Op::Ldc(Ldc, Constant::Float(value.to_bits())), |index| Op::Plain(nth(Fconst0, index)))
}

pub fn double(value: f64) -> Op {
    let short = [0f64, 1.0].iter().position(|known| known.to_bits() == value.to_bits());
    short.map_or(Op::Ldc(Ldc2W, Constant::Double(value.to_bits())), |index| Op::Plain(nth(Dconst0, index)))
}

/// A whole number as any kind; null as a reference.
pub fn number(kind: Kind, value: i64) -> Op {
    match kind {
        Kind::Int => int(value as i32),
        Kind::Long => long(value),
        Kind::Float => float(value as f32),
        Kind::Double => double(value as f64),
        Kind::Reference => Op::Plain(AconstNull),
    }
}

/// The conversion between two numeric kinds, unless they are the same.
pub fn convert(from: Kind, to: Kind) -> Option<Op> {
    (from != to).then(|| Op::Plain(nth(I2l, 3 * from as usize + to as usize - usize::from(to > from))))
}

/// The one-slot or the two-slot form of `pop` or a `dup`.
pub fn sized(kind: Kind, narrow: Opcode, wide: Opcode) -> Op {
    Op::Plain(if kind.slots() == 1 { narrow } else { wide })
}

pub fn member(opcode: Opcode, owner: impl Into<Text>, name: impl Into<Text>, descriptor: impl Into<Text>) -> Op {
    Op::Member(opcode, Member { in_interface: opcode == Invokeinterface, ..Member::new(owner, name, descriptor) })
}

/// A call to one of the helpers in the support class `Check`.
pub fn check(name: &'static str, descriptor: impl Into<Text>) -> Op {
    member(Invokestatic, "Check", name, descriptor)
}

pub fn class(opcode: Opcode, name: impl Into<Text>) -> Op {
    Op::Class(opcode, name.into())
}
