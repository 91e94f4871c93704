//! Chooses the step and the arguments for an instruction.

mod linked;
mod resolved;
mod trivial;

use ijen_classfile::{BasicType, Instruction, Kind, decode};

pub use linked::{peek, resolve};
pub use resolved::Resolved;
pub use trivial::{Accessor, likely_accessor};

use crate::masm::Width::{self, W32, W64};
use crate::step::{Arguments, Compared, Edge, Op, Step};

pub struct Selected {
    pub step: Step,
    pub arguments: Arguments,
}

/// What a method's returns do besides returning.
#[derive(Clone, Copy)]
pub struct Epilogue {
    /// A boolean, byte, char or short is narrowed.
    pub result: BasicType,
    pub locking: crate::step::Locking,
}

/// [`Op::Unresolved`] for an instruction that needs a class or the constant pool.
#[inline]
pub fn unlinked(bci: u32, (instruction, next): (Instruction, u32), epilogue: Epilogue) -> Selected {
    use Instruction::*;
    let conditional =
        |operands, condition, to: u32| (Op::If { operands, condition, edge: Edge::between(bci, to) }, to as i32);
    let (op, first) = match instruction {
        Nop => (Op::Nop, 0),
        ConstNull => (Op::Constant(W32), 0),
        ConstInt(value) => (Op::Constant(W32), value),
        ConstLong(value) => (Op::Literal(W64, value), 0),
        ConstFloat(value) => (Op::Literal(W32, value.to_bits().into()), 0),
        ConstDouble(value) => (Op::Literal(W64, value.to_bits() as i64), 0),
        Load(kind, local) => (Op::Load(Width::of(kind)), -i32::from(local)),
        Store(kind, local) => (Op::Store(Width::of(kind)), -i32::from(local)),
        Increment { local, .. } => (Op::Increment, -i32::from(local)),
        ArrayLoad(ty) => (Op::ArrayLoad(ty), 0),
        ArrayStore(ty) => (Op::ArrayStore(ty), 0),
        ArrayLength => (Op::ArrayLength, 0),
        Stack(op) => (Op::Stack(op), 0),
        Binary(kind, op) => (Op::Binary(kind, op), 0),
        Negate(kind) => (Op::Negate(kind), 0),
        Convert { from, to } => (Op::Convert(from, to), 0),
        Compare(kind, nan) => (Op::Compare(kind, nan), 0),
        If(condition, to) | IfNull(condition, to) => conditional(Compared::WithZero, condition, to),
        IfIntCompare(condition, to) | IfRefCompare(condition, to) => conditional(Compared::Words, condition, to),
        Goto(to) => (Op::Goto { edge: Edge::between(bci, to) }, to as i32),
        Switch(switch) => (Op::Switch { table: switch.low.is_some() }, 0),
        Return(_) => (Op::Return(plain(epilogue.result), epilogue.locking), 0),
        Throw => (Op::Throw, 0),
        MonitorEnter => (Op::MonitorEnter, 0),
        MonitorExit => (Op::MonitorExit, 0),
        // Linking inlines the subroutines that can be reached.
        Jsr(_) | Ret(_) => (Op::Nop, 0),
        Ldc(_)
        | GetStatic(_)
        | PutStatic(_)
        | GetField(_)
        | PutField(_)
        | Invoke(..)
        | InvokeDynamic(_)
        | New(_)
        | NewArray(_)
        | NewRefArray(_)
        | NewMultiArray { .. } => (Op::Unresolved { passes_null: false }, 0),
        CheckCast(_) | InstanceOf(_) => (Op::Unresolved { passes_null: true }, 0),
    };
    let second = if let Increment { delta, .. } = instruction { delta.into() } else { 0 };
    let length = if matches!(op, Op::Switch { .. }) { 1 } else { (next - bci) as u8 };
    Selected { step: Step::new(op, length), arguments: [first, second, 0, 0] }
}

/// Where no barrier is involved a reference is just a word, and can share an int's handler.
fn plain(ty: BasicType) -> BasicType {
    if ty.kind() == Some(Kind::Reference) { BasicType::Int } else { ty }
}

/// One step for a three-way comparison at `bci` and a branch on its result, if that is what lies there.
pub fn comparison_and_branch(bytecode: &[u8], bci: u32) -> Option<Selected> {
    let (Instruction::Compare(kind, nan), branch) = decode(bytecode, bci) else { return None };
    let (Instruction::If(condition, to), next) = decode(bytecode, branch) else { return None };
    let op = Op::If { operands: Compared::ThreeWay(kind, nan), condition, edge: Edge::between(branch, to) };
    Some(Selected { step: Step::new(op, (next - bci) as u8), arguments: [to as i32, 0, 0, 0] })
}
