//! The operand stack at generation time. Its upper values stay wherever they are, in registers, constants or locals,
//! until a template uses them or [`Emitter::flush`] writes them to their slots.
//!
//! A 32-bit integer or reference in a register or a stack slot has a clear upper half, so both can be copied whole.

use smallvec::SmallVec;

use super::{Copies, Emitter, Source};
use crate::masm::Width::{W16, W32, W64};
use crate::masm::*;

/// Bounds the time spent searching the pending values.
const MAX_PENDING: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Argument {
    Known(i32),
    /// A signed value so many bytes from the interpreter's current cell.
    InCell(u16, Width),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Value {
    /// May hold the bits of a floating-point value.
    Reg(Reg),
    Float(FloatReg),
    /// The bits of the slot.
    Constant(i64),
    Argument(Argument),
    /// By its negated index.
    Local(Argument, Width),
    /// A popped value that is still in its slot.
    Slot(i32),
    /// The slot after a long or a double.
    Second,
}

#[derive(Clone, Default)]
pub struct Stack {
    /// The slot of the first pending value. All below it are in memory.
    pub floor: i32,
    pub pending: SmallVec<[Value; MAX_PENDING]>,
    /// The registers that the current template has popped or asked for.
    held: u16,
    held_floats: u16,
    /// Which of the first locals are known not to be null.
    pub non_null_locals: u64,
    pub(super) copies: Copies,
    /// The integer and the floating-point registers of the copies.
    pub(super) reserved: (u16, u16),
}

impl Stack {
    pub fn is_flushed(&self) -> bool {
        self.pending.is_empty()
    }

    pub fn depth(&self) -> i32 {
        self.floor + self.pending.len() as i32
    }

    /// Frees the registers of the template that has just ended.
    pub fn release(&mut self) {
        (self.held, self.held_floats) = (0, 0);
    }

    /// Notes that `value` is not null from here on, and tells whether that was known.
    pub fn note_non_null(&mut self, value: Value) -> bool {
        let Value::Local(local, _) = value else { return false };
        let known = self.non_null_locals & local_bit(local) != 0;
        self.non_null_locals |= local_bit(local);
        known
    }

    /// The registers that pending values and copies of locals are in.
    fn occupied(&self) -> (u16, u16) {
        let (regs, floats) = registers_of(self.pending.iter().copied());
        (regs | self.reserved.0, floats | self.reserved.1)
    }
}

/// The integer and the floating-point registers among the values, as bit sets.
pub(super) fn registers_of(values: impl Iterator<Item = Value>) -> (u16, u16) {
    values.fold((0, 0), |(regs, floats), value| match value {
        Value::Reg(reg) => (regs | 1 << reg.0, floats),
        Value::Float(reg) => (regs, floats | 1 << reg.0),
        _ => (regs, floats),
    })
}

fn local_bit(local: Argument) -> u64 {
    match local {
        Argument::Known(negated) => 1u64.checked_shl(negated.unsigned_abs()).unwrap_or(0),
        Argument::InCell(..) => 0,
    }
}

impl<S: Source> Emitter<S> {
    pub fn push(&mut self, width: Width, value: Value) {
        debug_assert!(!matches!(value, Value::Slot(_)));
        while self.stack.pending.len() + 2 > MAX_PENDING {
            self.flush_deepest();
        }
        self.stack.pending.push(value);
        if width == W64 {
            self.stack.pending.push(Value::Second);
        }
    }

    pub fn pop(&mut self, width: Width) -> Value {
        if width == W64 {
            self.discard(1);
        }
        let value = self.stack.pending.pop().unwrap_or_else(|| {
            self.stack.floor -= 1;
            Value::Slot(self.stack.floor)
        });
        match value {
            Value::Reg(reg) => self.stack.held |= 1 << reg.0,
            Value::Float(reg) => self.stack.held_floats |= 1 << reg.0,
            _ => {}
        }
        value
    }

    pub fn discard(&mut self, slots: usize) {
        let pending = self.stack.pending.len();
        self.stack.floor -= slots.saturating_sub(pending) as i32;
        self.stack.pending.truncate(pending.saturating_sub(slots));
    }

    /// The value in the slot that has `above` slots on top of it.
    pub fn peek(&self, above: usize) -> Value {
        let index = self.stack.pending.len() as i32 - 1 - above as i32;
        usize::try_from(index).map_or(Value::Slot(self.stack.floor + index), |index| self.stack.pending[index])
    }

    /// Writes every pending value to its slot.
    pub fn flush(&mut self) {
        self.flush_below(0);
    }

    /// Leaves at most `slots` values pending.
    pub fn flush_below(&mut self, slots: usize) {
        while self.stack.pending.len() > slots {
            self.flush_deepest();
        }
    }

    fn flush_deepest(&mut self) {
        let value = self.stack.pending.remove(0);
        self.store_whole(S::slot(self.stack.floor), value);
        self.stack.floor += 1;
    }

    /// A free register. This may flush values, so a template asks for all it needs before its first branch.
    pub fn temporary(&mut self) -> Reg {
        loop {
            let free = S::TEMPORARIES & !self.stack.held & !self.stack.occupied().0;
            if free != 0 {
                self.stack.held |= 1 << free.trailing_zeros();
                return Reg(free.trailing_zeros() as u8);
            }
            self.flush_deepest();
        }
    }

    pub fn float_temporary(&mut self) -> FloatReg {
        loop {
            let free = FLOAT_TEMPORARIES & !self.stack.held_floats & !self.stack.occupied().1;
            if free != 0 {
                self.stack.held_floats |= 1 << free.trailing_zeros();
                return FloatReg(free.trailing_zeros() as u8);
            }
            self.flush_deepest();
        }
    }

    /// A register for a result: `used`, which the template no longer needs, unless a pending value shares it.
    pub fn recycle(&mut self, used: Reg) -> Reg {
        if self.stack.occupied().0 & 1 << used.0 == 0 { used } else { self.temporary() }
    }

    /// The address of a local. `index` is overwritten if the local is only known at run time.
    pub fn local_address(&mut self, local: Argument, index: Reg) -> Address {
        match local {
            Argument::Known(negated) => Address::slot(-negated),
            Argument::InCell(offset, width) => {
                self.masm.load_signed(width, index, Address::meta(CELL, offset.into()));
                Address::slot(0).indexed(index, W64.shift())
            }
        }
    }

    /// The address of a local that is about to change. Pending reads of it are done first.
    pub fn local_for_writing(&mut self, local: Argument) -> Address {
        let reads = |value: &Value| match (*value, local) {
            (Value::Local(read, _), Argument::Known(_)) => read == local,
            (value, _) => matches!(value, Value::Local(..)),
        };
        while self.stack.pending.iter().any(reads) {
            let reg = self.temporary();
            if let Some(index) = self.stack.pending.iter().position(reads) {
                self.load_into(reg, self.stack.pending[index], W64);
                self.stack.pending[index] = Value::Reg(reg);
            }
            self.stack.held &= !(1 << reg.0);
        }
        self.stack.non_null_locals &= !local_bit(local);
        let index = if matches!(local, Argument::Known(_)) { SCRATCH } else { self.temporary() };
        self.local_address(local, index)
    }

    /// Where a value lies if it is in memory.
    fn memory(&mut self, value: Value) -> Option<Address> {
        match self.stack.nearest(value) {
            Value::Slot(slot) => Some(S::slot(slot)),
            Value::Local(local @ Argument::Known(_), _) => Some(self.local_address(local, SCRATCH)),
            Value::Local(local, _) => {
                let index = self.temporary();
                Some(self.local_address(local, index))
            }
            Value::Argument(Argument::InCell(offset, W32)) => Some(Address::meta(CELL, offset.into())),
            _ => None,
        }
    }

    /// A value in its cheapest form, to be read only.
    pub fn operand(&mut self, value: Value, width: Width) -> Operand {
        match self.memory(value) {
            Some(address) => Operand::Memory(address),
            None => self.reg_or_immediate(value, width),
        }
    }

    pub fn reg_or_immediate(&mut self, value: Value, width: Width) -> Operand {
        match value {
            Value::Constant(bits) if width != W64 || i32::try_from(bits).is_ok() => Operand::Immediate(bits as i32),
            _ => Operand::Reg(self.reg(value, width)),
        }
    }

    /// A register that holds the value, to be read only.
    pub fn reg(&mut self, value: Value, width: Width) -> Reg {
        match self.stack.nearest(value) {
            Value::Reg(reg) => {
                self.stack.held |= 1 << reg.0;
                reg
            }
            _ => self.own(value, width),
        }
    }

    /// A register that holds the value and may be overwritten once the template's other operands are read.
    pub fn own(&mut self, value: Value, width: Width) -> Reg {
        let reg = match value {
            Value::Reg(reg) => self.recycle(reg),
            _ => self.temporary(),
        };
        self.load_into(reg, value, width);
        reg
    }

    pub fn float_operand(&mut self, value: Value, width: Width) -> FloatOperand {
        match self.memory(value) {
            Some(address) => FloatOperand::Memory(address),
            None => FloatOperand::Reg(self.float(value, width)),
        }
    }

    pub fn float(&mut self, value: Value, width: Width) -> FloatReg {
        match self.stack.nearest(value) {
            Value::Float(reg) => reg,
            _ => self.own_float(value, width),
        }
    }

    pub fn own_float(&mut self, value: Value, width: Width) -> FloatReg {
        let reg = match value {
            Value::Float(reg) if self.stack.occupied().1 & 1 << reg.0 == 0 => reg,
            _ => self.float_temporary(),
        };
        self.load_float_into(reg, value, width);
        reg
    }

    /// Touches no other register.
    pub fn load_into(&mut self, to: Reg, value: Value, width: Width) {
        let width = if let Value::Local(_, width) = value { width } else { width };
        match self.stack.nearest(value) {
            Value::Reg(reg) => self.masm.load(width, to, reg),
            Value::Float(reg) => self.masm.float_to_bits(width, to, reg),
            Value::Constant(bits) => self.masm.load_constant(to, bits),
            Value::Argument(Argument::Known(value)) => self.masm.load(W32, to, value),
            Value::Argument(Argument::InCell(offset, stored)) => {
                let ty = if stored == W16 { ijen_classfile::BasicType::Short } else { ijen_classfile::BasicType::Int };
                self.masm.load_typed(ty, to, Address::meta(CELL, offset.into()));
            }
            Value::Local(local, _) => {
                let address = self.local_address(local, to);
                self.masm.load(width, to, address);
            }
            Value::Slot(slot) => self.masm.load(width, to, S::slot(slot)),
            Value::Second => {}
        }
    }

    pub fn load_float_into(&mut self, to: FloatReg, value: Value, width: Width) {
        match self.stack.nearest(value) {
            Value::Float(reg) => self.masm.load_float(width, to, reg),
            Value::Reg(reg) => self.masm.bits_to_float(width, to, reg),
            Value::Slot(slot) => self.masm.load_float(width, to, S::slot(slot)),
            Value::Local(local, _) => {
                let address = self.local_address(local, SCRATCH);
                self.masm.load_float(width, to, address);
            }
            _ => {
                self.load_into(SCRATCH, value, width);
                self.masm.bits_to_float(width, to, SCRATCH);
            }
        }
    }

    /// Stores through no register but [`SCRATCH`].
    pub fn store_value(&mut self, width: Width, to: Address, value: Value) {
        match self.stack.nearest(value) {
            Value::Second => {}
            Value::Reg(reg) => self.masm.store(width, to, reg),
            Value::Float(reg) => self.masm.store_float(width, to, reg),
            Value::Constant(bits) if width != W64 || i32::try_from(bits).is_ok() => {
                self.masm.store(width, to, bits as i32);
            }
            _ => {
                self.load_into(SCRATCH, value, if width == W64 { W64 } else { W32 });
                self.masm.store(width, to, SCRATCH);
            }
        }
    }

    /// Fills a stack slot or a stack argument.
    pub fn store_whole(&mut self, to: Address, value: Value) {
        self.store_value(W64, to, value);
    }
}
