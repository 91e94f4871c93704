//! Moves, integer arithmetic, references and atomic updates.

use ijen_abi::object::REF_SHIFT;
use ijen_abi::region;
use ijen_classfile::{BasicType, BinaryOp};

use super::Width::{W8, W32, W64};
use super::encode::{Alu, Rm};
use super::*;

impl Masm {
    /// Widths below 32 bits are zero-extended. A move of a register to itself does nothing.
    pub fn load(&mut self, width: Width, to: Reg, from: impl Into<Operand>) {
        match (width, from.into()) {
            (W64, Operand::Immediate(value)) => self.load_constant(to, value.into()),
            (_, Operand::Immediate(value)) => self.load_constant(to, (value as u32).into()),
            (W8, from) => self.encode(W8, 0x0fb6, to.0, from.into()),
            (Width::W16, from) => self.encode(W32, 0x0fb7, to.0, from.into()),
            (_, Operand::Reg(from)) if from == to => {}
            (_, from) => self.encode(width, 0x8b, to.0, from.into()),
        }
    }

    pub fn load_constant(&mut self, to: Reg, value: i64) {
        if u32::try_from(value).is_ok() {
            self.encode_short(W32, 0xb8, to);
            self.immediate(W32, value as i32);
        } else if let Ok(value) = i32::try_from(value) {
            self.encode(W64, 0xc7, 0, to.into());
            self.immediate(W32, value);
        } else {
            self.encode_short(W64, 0xb8, to);
            self.code.extend_from_slice(&value.to_le_bytes());
        }
    }

    /// Loads or narrows a value of type `ty` and extends it as the operand stack holds it.
    pub fn load_typed(&mut self, ty: BasicType, to: Reg, from: impl Into<Operand>) {
        let from = from.into();
        match ty {
            BasicType::Byte => self.encode(W8, 0x0fbe, to.0, from.into()),
            BasicType::Short => self.encode(W32, 0x0fbf, to.0, from.into()),
            BasicType::Int => self.encode(W32, 0x8b, to.0, from.into()),
            _ => self.load(Width::in_memory(ty), to, from),
        }
    }

    /// Sign-extends 16 or 32 bits to 64.
    pub fn load_signed(&mut self, width: Width, to: Reg, from: impl Into<Operand>) {
        match from.into() {
            Operand::Immediate(value) => self.load_constant(to, value.into()),
            from => self.encode(W64, if width == W32 { 0x63 } else { 0x0fbf }, to.0, from.into()),
        }
    }

    pub fn load_address(&mut self, to: Reg, address: Address) {
        self.encode(W64, 0x8d, to.0, Rm::Memory(address));
    }

    /// Loads a label's region offset.
    pub fn load_label(&mut self, to: Reg, label: Label) {
        self.encode_short(W32, 0xb8, to);
        self.refer(label, false);
    }

    pub fn store(&mut self, width: Width, to: Address, from: impl Into<Operand>) {
        let full = u16::from(width != W8);
        match from.into() {
            Operand::Reg(from) => self.encode(width, 0x88 | full, from.0, Rm::Memory(to)),
            Operand::Immediate(value) => {
                self.encode(width, 0xc6 | full, 0, Rm::Memory(to));
                self.immediate(width, value);
            }
            Operand::Memory(from) => {
                self.load(width, SCRATCH, from);
                self.store(width, to, SCRATCH);
            }
        }
    }

    /// `left op= right`, for all but division. Only a register can be multiplied or shifted.
    pub fn binary(&mut self, op: BinaryOp, width: Width, left: impl Into<Operand>, right: impl Into<Operand>) {
        let (left, right) = (left.into(), right.into());
        match (op, left) {
            (BinaryOp::Add, _) => self.encode_alu(Alu::Add, width, left, right),
            (BinaryOp::Sub, _) => self.encode_alu(Alu::Sub, width, left, right),
            (BinaryOp::And, _) => self.encode_alu(Alu::And, width, left, right),
            (BinaryOp::Or, _) => self.encode_alu(Alu::Or, width, left, right),
            (BinaryOp::Xor, _) => self.encode_alu(Alu::Xor, width, left, right),
            (BinaryOp::Mul, Operand::Reg(left)) => self.multiply(width, left, right),
            (BinaryOp::Shl, Operand::Reg(left)) => self.shift(4, width, left, right),
            (BinaryOp::Ushr, Operand::Reg(left)) => self.shift(5, width, left, right),
            (BinaryOp::Shr, Operand::Reg(left)) => self.shift(7, width, left, right),
            _ => unreachable!("no instruction does {op:?} on {left:?}"),
        }
    }

    pub fn add(&mut self, width: Width, left: impl Into<Operand>, right: impl Into<Operand>) {
        self.encode_alu(Alu::Add, width, left.into(), right.into());
    }

    pub fn subtract(&mut self, width: Width, left: impl Into<Operand>, right: impl Into<Operand>) {
        self.encode_alu(Alu::Sub, width, left.into(), right.into());
    }

    fn multiply(&mut self, width: Width, left: Reg, right: Operand) {
        if let Operand::Immediate(value) = right {
            self.encode(width, 0x69, left.0, left.into());
            self.immediate(W32, value);
        } else {
            self.encode(width, 0x0faf, left.0, right.into());
        }
    }

    /// The processor masks the count just as Java does.
    fn shift(&mut self, number: u8, width: Width, left: Reg, count: Operand) {
        if let Operand::Immediate(count) = count {
            self.encode(width, 0xc1, number, left.into());
            self.immediate(W8, count);
        } else {
            self.load(W32, RCX, count);
            self.encode(width, 0xd3, number, left.into());
        }
    }

    pub fn negate(&mut self, width: Width, reg: Reg) {
        self.encode(width, 0xf7, 3, reg.into());
    }

    /// `Div` or `Rem` by a divisor that is not zero.
    pub fn divide(&mut self, op: BinaryOp, width: Width, left: Reg, right: Operand) {
        let done = self.label();
        self.load(width, RCX, right);
        if !matches!(right, Operand::Immediate(divisor) if divisor != -1) {
            // The processor traps on MIN / -1.
            let minus_one = self.cold(|masm| {
                if op == BinaryOp::Div {
                    masm.negate(width, left)
                } else {
                    masm.load_constant(left, 0)
                }
                masm.jump(done);
            });
            self.branch(Test::Equal, width, RCX, -1, minus_one);
        }
        if left != RAX {
            x64!(self; mov r11, rax);
            self.load(width, RAX, left);
        }
        if width == W64 {
            x64!(self; cqo; idiv rcx)
        } else {
            x64!(self; cdq; idiv ecx)
        }
        self.load(width, left, if op == BinaryOp::Div { RAX } else { RDX });
        if left != RAX {
            x64!(self; mov rax, r11);
        }
        self.bind(done);
    }

    /// -1, 0 or 1.
    pub fn compare_longs(&mut self, to: Reg, left: Reg, right: Operand) {
        self.encode_alu(Alu::Compare, W64, left.into(), right);
        x64!(self; setg cl; setl dl; sub cl, dl);
        self.load_typed(BasicType::Byte, to, RCX);
    }

    /// The address `offset + (index << shift)` bytes into an object. It stays valid over moves, loads and stores only.
    pub fn element(&mut self, object: Reg, index: Reg, shift: u8, offset: u32) -> Address {
        if shift == 0 && region::base() == 0 {
            return Address::at(index, offset as i32).indexed(object, REF_SHIFT as u8);
        }
        self.load_address(RDX, Address::field(object, 0));
        Address::at(RDX, offset as i32).indexed(index, shift)
    }

    /// Turns an object's address into a reference.
    pub fn compress(&mut self, reg: Reg) {
        self.subtract_region(reg);
        self.binary(BinaryOp::Ushr, W64, reg, REF_SHIFT as i32);
    }

    /// Turns a reference into its object's address, and null into zero.
    pub fn decompress(&mut self, reg: Reg) {
        self.binary(BinaryOp::Shl, W64, reg, REF_SHIFT as i32);
        if region::base() != 0 {
            self.load_address(RCX, Address::at(REGION, 0).indexed(reg, 0));
            self.move_if(Test::NotEqual, W64, (reg.into(), 0.into()), reg, RCX);
        }
    }

    fn subtract_region(&mut self, reg: Reg) {
        if region::base() != 0 {
            self.subtract(W64, reg, REGION);
        }
    }

    /// Needed wherever control may come from level 4 code.
    pub fn restore_region(&mut self) {
        if region::base() != 0 {
            self.load_constant(REGION, region::base() as i64);
        }
    }

    /// The write barrier.
    pub fn mark_card(&mut self, slot: Address) {
        self.load_address(RDX, slot);
        self.subtract_region(RDX);
        x64!(self; shr rdx, region::CARD_SHIFT as i8);
        self.store(W8, Address::meta(RDX, region::CARDS.start), i32::from(region::DIRTY_CARD));
    }

    /// Keeps earlier stores before later loads.
    pub fn fence(&mut self) {
        x64!(self; lock add DWORD [rsp - 64], 0);
    }

    /// Sets a bit of a 32-bit word atomically, and jumps if it was set already.
    pub fn set_bit_or_jump(&mut self, word: Address, bit: u32, was_set: Label) {
        self.code.push(LOCK);
        self.encode(W32, 0x0fba, 5, Rm::Memory(word));
        self.immediate(W8, bit.ilog2() as i32);
        self.jump_if(Test::Below, was_set);
    }

    /// Stores `new` if memory holds `expected`. Either way `found` receives what it held.
    pub fn compare_and_exchange(&mut self, width: Width, address: Address, expected: Reg, new: Reg, found: Reg) {
        self.load_address(RDX, address);
        self.load(W64, RCX, new);
        x64!(self; mov r11, rax);
        self.load(W64, RAX, expected);
        self.code.push(LOCK);
        self.encode(width, 0x0fb1, RCX.0, Rm::Memory(Address::at(RDX, 0)));
        x64!(self; mov rcx, rax; mov rax, r11);
        self.load(width, found, RCX);
    }
}

const LOCK: u8 = 0xf0;
