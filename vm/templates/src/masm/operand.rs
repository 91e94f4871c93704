//! Registers, their roles, and addresses.

use ijen_abi::object::REF_SHIFT;
use ijen_abi::{frame, region};
use ijen_classfile::{BasicType, Kind};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Reg(pub u8);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct FloatReg(pub u8);

pub const RAX: Reg = Reg(0);
pub const RCX: Reg = Reg(1);
pub const RDX: Reg = Reg(2);
const RBX: Reg = Reg(3);
pub const RSI: Reg = Reg(6);
pub const RDI: Reg = Reg(7);

pub const RESULT: Reg = RAX;
pub const STACK_POINTER: Reg = Reg(4);
pub const FRAME_POINTER: Reg = Reg(5);
/// For moves between two places in memory and the like. Only moves, loads and stores leave it alone.
pub const SCRATCH: Reg = Reg(11);
/// Holds the region's base, unless that is zero. Level 4 code does not keep it.
pub const REGION: Reg = Reg(14);
pub const THREAD: Reg = Reg(15);
/// The interpreter's region offset of the current cell. Rust preserves it.
pub const CELL: Reg = Reg(13);
/// The interpreter's count of slots in use, negated. Rust preserves it.
pub const SLOTS_IN_USE: Reg = RBX;
/// Where the stub that profiles types takes the class. The profile is in [`SCRATCH`].
pub const PROFILED_CLASS: Reg = RDX;
/// A temporary that Rust preserves.
pub const PRESERVED: Reg = Reg(12);

/// Where integer arguments go. A Java method's first is its id.
pub const ARGUMENTS: [Reg; 6] = [RDI, RSI, RDX, RCX, Reg(8), Reg(9)];
pub const CALLEE: Reg = ARGUMENTS[0];
pub const FLOAT_ARGUMENT_COUNT: u8 = 8;

/// The registers that hold operands, as a bit set.
pub const TEMPORARIES: u16 = 0b0011_0111_1100_1001;
pub const FLOAT_RESULT: FloatReg = FloatReg(0);
pub const FLOAT_TEMPORARIES: u16 = 0x7fff;
pub const FLOAT_SCRATCH: FloatReg = FloatReg(15);

pub const FLOAT_LOCAL_REGISTERS: [FloatReg; 6] =
    [FloatReg(8), FloatReg(9), FloatReg(10), FloatReg(11), FloatReg(12), FloatReg(13)];

/// Where method code may keep copies of locals.
pub fn local_registers() -> &'static [Reg] {
    let all = &[SLOTS_IN_USE, CELL, PRESERVED, REGION];
    if region::base() == 0 { all } else { &all[..3] }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Width {
    W8,
    W16,
    W32,
    W64,
}

impl Width {
    pub fn of(kind: Kind) -> Width {
        if kind.slots() == 2 { Width::W64 } else { Width::W32 }
    }

    pub fn in_memory(ty: BasicType) -> Width {
        [Width::W8, Width::W16, Width::W32, Width::W64][ty.size().ilog2() as usize]
    }

    /// The log of the size in bytes.
    pub fn shift(self) -> u8 {
        self as u8
    }
}

/// `base + (index << shift) + offset`
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Address {
    pub base: Option<Reg>,
    pub index: Option<Reg>,
    pub shift: u8,
    pub offset: i32,
}

impl Address {
    pub fn at(base: Reg, offset: i32) -> Address {
        Address { base: Some(base), index: None, shift: 0, offset }
    }

    pub fn indexed(self, index: Reg, shift: u8) -> Address {
        debug_assert!(self.index.is_none());
        Address { index: Some(index), shift, ..self }
    }

    pub fn plus(self, offset: i32) -> Address {
        Address { offset: self.offset + offset, ..self }
    }

    pub fn region(offset: u32) -> Address {
        Address { base: (region::base() != 0).then_some(REGION), index: None, shift: 0, offset: offset as i32 }
    }

    /// A field of the metadata whose id is in a register.
    pub fn meta(id: Reg, offset: usize) -> Address {
        match region::base() {
            0 => Address::at(id, offset as i32),
            _ => Address::region(offset as u32).indexed(id, 0),
        }
    }

    pub fn field(object: Reg, offset: u32) -> Address {
        Address::region(offset).indexed(object, REF_SHIFT as u8)
    }

    pub fn thread(offset: usize) -> Address {
        Address::at(THREAD, offset as i32)
    }

    /// A field of the frame's `TemplateHeader`.
    pub fn header(offset: usize) -> Address {
        Address::at(FRAME_POINTER, frame::HEADER_OFFSET + offset as i32)
    }

    pub fn slot(slot: i32) -> Address {
        Address::at(FRAME_POINTER, frame::slot_offset(0) - frame::SLOT_SIZE * slot)
    }

    /// Stack argument `index` of the current frame's method.
    pub fn incoming(index: usize) -> Address {
        Address::at(FRAME_POINTER, 16 + 8 * index as i32)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Operand {
    Reg(Reg),
    /// Sign-extended to the width of the operation.
    Immediate(i32),
    Memory(Address),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FloatOperand {
    Reg(FloatReg),
    Memory(Address),
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Operand {
        Operand::Reg(reg)
    }
}

impl From<i32> for Operand {
    fn from(value: i32) -> Operand {
        Operand::Immediate(value)
    }
}

impl From<Address> for Operand {
    fn from(address: Address) -> Operand {
        Operand::Memory(address)
    }
}

impl From<FloatReg> for FloatOperand {
    fn from(reg: FloatReg) -> FloatOperand {
        FloatOperand::Reg(reg)
    }
}

impl From<Address> for FloatOperand {
    fn from(address: Address) -> FloatOperand {
        FloatOperand::Memory(address)
    }
}
