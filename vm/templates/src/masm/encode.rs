//! Encodes operands that are chosen at run time. `dynasm!` must fix an instruction's length when the VM is built, so it
//! gives those the longest form: eight bytes for the load of a slot, which takes three here.

use super::{Address, FloatOperand, Masm, Operand, Reg, Width};

/// What the ModRM byte's second operand names.
#[derive(Clone, Copy)]
pub(super) enum Rm {
    Reg(u8),
    Memory(Address),
}

impl From<Reg> for Rm {
    fn from(reg: Reg) -> Rm {
        Rm::Reg(reg.0)
    }
}

impl From<Operand> for Rm {
    fn from(operand: Operand) -> Rm {
        match operand {
            Operand::Reg(reg) => Rm::Reg(reg.0),
            Operand::Memory(address) => Rm::Memory(address),
            Operand::Immediate(_) => unreachable!("this instruction takes no immediate here"),
        }
    }
}

impl From<FloatOperand> for Rm {
    fn from(operand: FloatOperand) -> Rm {
        match operand {
            FloatOperand::Reg(reg) => Rm::Reg(reg.0),
            FloatOperand::Memory(address) => Rm::Memory(address),
        }
    }
}

const SIB: u8 = 4;
const NO_INDEX: u8 = 4;
const NO_BASE: u8 = 5;

impl Masm {
    /// One instruction up to its immediate. An opcode above 255 has two bytes.
    pub(super) fn encode(&mut self, width: Width, opcode: u16, reg: u8, rm: Rm) {
        if width == Width::W16 {
            self.code.push(0x66);
        }
        let (base, index) = match rm {
            Rm::Reg(number) => (number, 0),
            Rm::Memory(address) => (address.base.map_or(0, |base| base.0), address.index.map_or(0, |index| index.0)),
        };
        let rex = u8::from(width == Width::W64) << 3 | (reg >> 3) << 2 | (index >> 3) << 1 | base >> 3;
        // Without a prefix, byte registers 4 to 7 are ah, ch, dh and bh.
        if rex != 0 || width == Width::W8 {
            self.code.push(0x40 | rex);
        }
        if opcode > 0xff {
            self.code.push((opcode >> 8) as u8);
        }
        match rm {
            Rm::Reg(number) => self.code.extend_from_slice(&[opcode as u8, fields(3, reg, number)]),
            Rm::Memory(address) => {
                self.code.push(opcode as u8);
                self.encode_address(reg, address);
            }
        }
    }

    fn encode_address(&mut self, reg: u8, address: Address) {
        let index = address.index.map_or(NO_INDEX, |index| index.0);
        let Some(Reg(base)) = address.base else {
            self.code.extend_from_slice(&[fields(0, reg, SIB), fields(address.shift, index, NO_BASE)]);
            return self.immediate(Width::W32, address.offset);
        };
        let mode = match address.offset {
            0 if base & 7 != NO_BASE => 0,
            -128..128 => 1,
            _ => 2,
        };
        if address.index.is_some() || base & 7 == SIB {
            self.code.extend_from_slice(&[fields(mode, reg, SIB), fields(address.shift, index, base)]);
        } else {
            self.code.push(fields(mode, reg, base));
        }
        match mode {
            0 => {}
            1 => self.immediate(Width::W8, address.offset),
            _ => self.immediate(Width::W32, address.offset),
        }
    }

    pub(super) fn immediate(&mut self, width: Width, value: i32) {
        match width {
            Width::W8 => self.code.push(value as u8),
            Width::W16 => self.code.extend_from_slice(&(value as u16).to_le_bytes()),
            Width::W32 | Width::W64 => self.code.extend_from_slice(&value.to_le_bytes()),
        }
    }

    /// An opcode that holds its register in the low three bits.
    pub(super) fn encode_short(&mut self, width: Width, opcode: u8, reg: Reg) {
        let rex = u8::from(width == Width::W64) << 3 | reg.0 >> 3;
        if rex != 0 {
            self.code.push(0x40 | rex);
        }
        self.code.push(opcode | reg.0 & 7);
    }

    /// The instructions that share `add`'s encodings.
    pub(super) fn encode_alu(&mut self, alu: Alu, width: Width, left: Operand, right: Operand) {
        let (number, full) = (alu as u8, u16::from(width != Width::W8));
        match (left, right) {
            (_, Operand::Immediate(value)) => {
                let short = width != Width::W8 && i8::try_from(value).is_ok();
                self.encode(width, if short { 0x83 } else { 0x80 | full }, number, left.into());
                self.immediate(if short { Width::W8 } else { width }, value);
            }
            (Operand::Reg(left), _) => self.encode(width, u16::from(number) << 3 | 2 | full, left.0, right.into()),
            (_, Operand::Reg(right)) => self.encode(width, u16::from(number) << 3 | full, right.0, left.into()),
            _ => unreachable!("at most one operand is in memory"),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Compare = 7,
}

/// A ModRM or SIB byte.
fn fields(high: u8, middle: u8, low: u8) -> u8 {
    high << 6 | (middle & 7) << 3 | low & 7
}

#[cfg(test)]
mod tests {
    use ijen_classfile::{BasicType, BinaryOp};

    use super::super::Width::{W8, W16, W32, W64};
    use super::super::{Address, FloatReg, Masm, Reg, x64};

    macro_rules! same_bytes {
        ($($method:ident($($argument:expr),*) => [$($instruction:tt)*])*) => {$(
            let (mut ours, mut theirs) = (Masm::new(16), Masm::new(16));
            ours.$method($($argument),*);
            x64!(theirs; $($instruction)*);
            assert_eq!(ours.code, theirs.code, "{}", stringify!($($instruction)*));
        )*};
    }

    #[test]
    fn irregular_operands_encode_as_dynasm_has_them() {
        let at = |base, offset| Address::at(Reg(base), offset);
        let baseless = Address { base: None, index: Some(Reg(12)), shift: 3, offset: 8 };
        same_bytes! {
            load(W32, Reg(0), at(3, 0)) => [mov eax, [rbx]]
            load(W32, Reg(0), at(4, 0)) => [mov eax, [rsp]]
            load(W32, Reg(0), at(5, 0)) => [mov eax, [rbp]]
            load(W64, Reg(9), at(12, 127)) => [mov r9, [r12 + 127]]
            load(W64, Reg(9), at(13, 128)) => [mov r9, [r13 + 128]]
            load(W32, Reg(6), at(13, 0).indexed(Reg(10), 2)) => [mov esi, [r13 + r10 * 4]]
            load(W16, Reg(6), baseless) => [movzx esi, WORD [r12 * 8 + 8]]
            load_typed(BasicType::Byte, Reg(0), Reg(7)) => [movsx eax, dil]
            store(W8, at(5, -128), Reg(6)) => [mov [rbp - 128], sil]
            store(W16, at(8, -129), 0x1234) => [mov WORD [r8 - 129], 0x1234]
            binary(BinaryOp::And, W64, Reg(10), -8) => [and r10, BYTE -8]
            binary(BinaryOp::Xor, W32, at(15, 4), 1000) => [xor DWORD [r15 + 4], 1000]
            load_float(W64, FloatReg(15), at(12, 0)) => [movsd xmm15, [r12]]
            float_to_bits(W64, Reg(8), FloatReg(9)) => [movq r8, xmm9]
        }
    }
}
