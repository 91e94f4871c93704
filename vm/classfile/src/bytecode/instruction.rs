//! Instructions in normal form: short forms and `wide` are folded, and branch targets are absolute.

use crate::reader::i32_at;
use crate::{BasicType, Kind};

/// A decoded instruction. A `u16` is a local for loads and stores and a pool index elsewhere; a `u32` is a target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Instruction<'a> {
    Nop,
    ConstNull,
    ConstInt(i32),
    ConstLong(i64),
    ConstFloat(f32),
    ConstDouble(f64),
    /// `ldc`, `ldc_w` and `ldc2_w`.
    Ldc(u16),
    Load(Kind, u16),
    Store(Kind, u16),
    Increment {
        local: u16,
        delta: i16,
    },
    /// `Byte` stands for boolean arrays too.
    ArrayLoad(BasicType),
    /// `Byte` stands for boolean arrays too.
    ArrayStore(BasicType),
    Stack(StackOp),
    Binary(Kind, BinaryOp),
    Negate(Kind),
    Convert {
        from: Kind,
        to: BasicType,
    },
    /// `lcmp`, `fcmp<op>` and `dcmp<op>`.
    Compare(Kind, CompareOp),
    /// Compares an int with zero.
    If(Condition, u32),
    /// Compares two ints.
    IfIntCompare(Condition, u32),
    /// Compares two references, by `Eq` or `Ne`.
    IfRefCompare(Condition, u32),
    /// Compares a reference with null, by `Eq` or `Ne`.
    IfNull(Condition, u32),
    Goto(u32),
    Jsr(u32),
    Ret(u16),
    Switch(Switch<'a>),
    Return(Option<Kind>),
    GetStatic(u16),
    PutStatic(u16),
    GetField(u16),
    PutField(u16),
    Invoke(InvokeKind, u16),
    InvokeDynamic(u16),
    New(u16),
    NewArray(BasicType),
    /// `anewarray`, with the component class.
    NewRefArray(u16),
    NewMultiArray {
        class: u16,
        dimensions: u8,
    },
    ArrayLength,
    Throw,
    CheckCast(u16),
    InstanceOf(u16),
    MonitorEnter,
    MonitorExit,
}

impl Instruction<'_> {
    /// Whether the next instruction can run directly after this one.
    #[inline]
    pub fn falls_through(&self) -> bool {
        use Instruction::*;
        !matches!(self, Goto(_) | Jsr(_) | Ret(_) | Switch(_) | Return(_) | Throw)
    }

    /// Calls `visit` with each explicit target, repeats included; a switch's default comes last.
    #[inline]
    pub fn for_each_target(&self, mut visit: impl FnMut(u32)) {
        use Instruction::*;
        match *self {
            If(_, to) | IfIntCompare(_, to) | IfRefCompare(_, to) | IfNull(_, to) | Goto(to) | Jsr(to) => visit(to),
            Switch(switch) => {
                switch.cases().for_each(|(_, to)| visit(to));
                visit(switch.default);
            }
            _ => {}
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InvokeKind {
    Virtual,
    Special,
    Static,
    Interface,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
}

impl BinaryOp {
    /// The right operand of a shift is an int whatever the left one is.
    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr | Self::Ushr)
    }
}

/// What a three-way comparison gives for NaN. `lcmp` has `NanIsLess`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CompareOp {
    NanIsLess,
    NanIsGreater,
}

/// A signed comparison, in the order of the opcodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

impl Condition {
    pub const ALL: [Condition; 6] = [Self::Eq, Self::Ne, Self::Lt, Self::Ge, Self::Gt, Self::Le];

    pub fn negate(self) -> Condition {
        Self::ALL[self as usize ^ 1]
    }

    /// The condition that holds with the operands exchanged.
    pub fn mirror(self) -> Condition {
        [Self::Eq, Self::Ne, Self::Gt, Self::Le, Self::Lt, Self::Ge][self as usize]
    }

    pub fn holds<T: Ord>(self, left: T, right: T) -> bool {
        [left == right, left != right, left < right, left >= right, left > right, left <= right][self as usize]
    }
}

/// An instruction that rearranges stack slots whatever they hold, in the order of the opcodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StackOp {
    Pop,
    Pop2,
    Dup,
    DupX1,
    DupX2,
    Dup2,
    Dup2X1,
    Dup2X2,
    Swap,
}

impl StackOp {
    pub const ALL: [StackOp; 9] = [
        Self::Pop,
        Self::Pop2,
        Self::Dup,
        Self::DupX1,
        Self::DupX2,
        Self::Dup2,
        Self::Dup2X1,
        Self::Dup2X2,
        Self::Swap,
    ];

    /// How many slots are popped, and which of them are then pushed; 0 is the deepest one popped.
    pub fn shuffle(self) -> (usize, &'static [usize]) {
        match self {
            Self::Pop => (1, &[]),
            Self::Pop2 => (2, &[]),
            Self::Dup => (1, &[0, 0]),
            Self::DupX1 => (2, &[1, 0, 1]),
            Self::DupX2 => (3, &[2, 0, 1, 2]),
            Self::Dup2 => (2, &[0, 1, 0, 1]),
            Self::Dup2X1 => (3, &[1, 2, 0, 1, 2]),
            Self::Dup2X2 => (4, &[2, 3, 0, 1, 2, 3]),
            Self::Swap => (2, &[1, 0]),
        }
    }
}

/// The cases of a `tableswitch` or a `lookupswitch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Switch<'a> {
    pub default: u32,
    /// The first key of a `tableswitch`, whose keys are consecutive; `None` for a `lookupswitch`.
    pub low: Option<i32>,
    pub(super) bci: u32,
    pub(super) rows: &'a [u8],
}

impl<'a> Switch<'a> {
    pub fn case_count(self) -> usize {
        self.rows.len() / if self.low.is_some() { 4 } else { 8 }
    }

    /// The key and target of a case. Keys ascend in verified code.
    #[inline]
    pub fn case(self, index: usize) -> (i32, u32) {
        let (key, at) = match self.low {
            Some(low) => (low.wrapping_add(index as i32), 4 * index),
            None => (i32_at(self.rows, 8 * index), 8 * index + 4),
        };
        (key, self.bci.wrapping_add_signed(i32_at(self.rows, at)))
    }

    pub fn cases(self) -> impl DoubleEndedIterator<Item = (i32, u32)> + ExactSizeIterator + Clone + 'a {
        (0..self.case_count()).map(move |index| self.case(index))
    }

    /// Where `key` leads.
    pub fn target(self, key: i32) -> u32 {
        self.cases().find(|case| case.0 == key).map_or(self.default, |case| case.1)
    }
}
