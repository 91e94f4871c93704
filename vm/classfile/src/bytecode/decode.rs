//! From bytes to [`Instruction`]s.

use super::{BinaryOp, CompareOp, Condition, Instruction, InvokeKind, Opcode, StackOp, Switch};
use crate::reader::{Reader, i32_at, u16_at};
use crate::{BasicType, Kind};

const ELEMENTS: [BasicType; 8] = {
    use BasicType::*;
    [Int, Long, Float, Double, Reference, Byte, Char, Short]
};

/// The instruction at `bci` of verified code, and the index of the next one.
#[inline]
pub fn decode(code: &[u8], bci: u32) -> (Instruction<'_>, u32) {
    try_decode(code, bci).expect("verified code decodes")
}

/// The length of the instruction at `bci` of verified code.
#[inline]
pub fn instruction_length(code: &[u8], bci: u32) -> u32 {
    Opcode::from_byte(code[bci as usize]).and_then(Opcode::length).unwrap_or_else(|| decode(code, bci).1 - bci)
}

/// Each instruction of verified code with its index.
pub fn instructions(code: &[u8]) -> impl Iterator<Item = (u32, Instruction<'_>)> + Clone {
    let mut next = 0;
    std::iter::from_fn(move || {
        let bci = next;
        (bci < code.len() as u32).then(|| {
            let instruction;
            (instruction, next) = decode(code, bci);
            (bci, instruction)
        })
    })
}

/// Like [`decode`] for any bytes: `None` if no whole instruction starts at `bci`. Targets are not checked.
pub fn try_decode(code: &[u8], bci: u32) -> Option<(Instruction<'_>, u32)> {
    use Instruction::*;
    let rest = code.get(bci as usize..)?;
    let opcode = Opcode::from_byte(*rest.first()?)?;
    let Some(length) = opcode.length() else {
        return if opcode == Opcode::Wide { decode_wide(rest, bci) } else { decode_switch(code, bci) };
    };
    let bytes = rest.get(..length as usize)?;
    let after = |first: Opcode| opcode as usize - first as usize;
    let index = || u16_at(bytes, 1);
    let target = || bci.wrapping_add_signed(i32::from(index() as i16));
    let instruction = match opcode as u8 {
        0 => Nop,
        1 => ConstNull,
        2..=8 => ConstInt(after(Opcode::IconstM1) as i32 - 1),
        9..=10 => ConstLong(after(Opcode::Lconst0) as i64),
        11..=13 => ConstFloat(after(Opcode::Fconst0) as f32),
        14..=15 => ConstDouble(after(Opcode::Dconst0) as f64),
        16 => ConstInt(i32::from(bytes[1] as i8)),
        17 => ConstInt(i32::from(index() as i16)),
        18 => Ldc(bytes[1].into()),
        19..=20 => Ldc(index()),
        21..=25 => Load(Kind::ALL[after(Opcode::Iload)], bytes[1].into()),
        26..=45 => Load(Kind::ALL[after(Opcode::Iload0) / 4], after(Opcode::Iload0) as u16 % 4),
        46..=53 => ArrayLoad(ELEMENTS[after(Opcode::Iaload)]),
        54..=58 => Store(Kind::ALL[after(Opcode::Istore)], bytes[1].into()),
        59..=78 => Store(Kind::ALL[after(Opcode::Istore0) / 4], after(Opcode::Istore0) as u16 % 4),
        79..=86 => ArrayStore(ELEMENTS[after(Opcode::Iastore)]),
        87..=95 => Stack(StackOp::ALL[after(Opcode::Pop)]),
        96..=115 => {
            use BinaryOp::*;
            Binary(Kind::ALL[after(Opcode::Iadd) % 4], [Add, Sub, Mul, Div, Rem][after(Opcode::Iadd) / 4])
        }
        116..=119 => Negate(Kind::ALL[after(Opcode::Ineg)]),
        120..=131 => {
            use BinaryOp::*;
            Binary(Kind::ALL[after(Opcode::Ishl) % 2], [Shl, Shr, Ushr, And, Or, Xor][after(Opcode::Ishl) / 2])
        }
        132 => Increment { local: bytes[1].into(), delta: (bytes[2] as i8).into() },
        133..=144 => {
            // Each kind converts to the three others, in order.
            let (from, other) = (after(Opcode::I2l) / 3, after(Opcode::I2l) % 3);
            Convert { from: Kind::ALL[from], to: ELEMENTS[other + usize::from(other >= from)] }
        }
        145..=147 => Convert { from: Kind::Int, to: ELEMENTS[5 + after(Opcode::I2b)] },
        148 => Compare(Kind::Long, CompareOp::NanIsLess),
        149..=152 => {
            let nan = [CompareOp::NanIsLess, CompareOp::NanIsGreater][after(Opcode::Fcmpl) % 2];
            Compare([Kind::Float, Kind::Double][after(Opcode::Fcmpl) / 2], nan)
        }
        153..=158 => If(Condition::ALL[after(Opcode::Ifeq)], target()),
        159..=164 => IfIntCompare(Condition::ALL[after(Opcode::IfIcmpeq)], target()),
        165..=166 => IfRefCompare(Condition::ALL[after(Opcode::IfAcmpeq)], target()),
        167 => Goto(target()),
        168 => Jsr(target()),
        169 => Ret(bytes[1].into()),
        172..=177 => Return(Kind::ALL.get(after(Opcode::Ireturn)).copied()),
        178 => GetStatic(index()),
        179 => PutStatic(index()),
        180 => GetField(index()),
        181 => PutField(index()),
        182..=185 => {
            use InvokeKind::*;
            Invoke([Virtual, Special, Static, Interface][after(Opcode::Invokevirtual)], index())
        }
        186 => InvokeDynamic(index()),
        187 => New(index()),
        188 => NewArray(BasicType::from_array_code(bytes[1])?),
        189 => NewRefArray(index()),
        190 => ArrayLength,
        191 => Throw,
        192 => CheckCast(index()),
        193 => InstanceOf(index()),
        194 => MonitorEnter,
        195 => MonitorExit,
        197 => NewMultiArray { class: index(), dimensions: bytes[3] },
        198..=199 => IfNull(Condition::ALL[after(Opcode::Ifnull)], target()),
        200 => Goto(bci.wrapping_add_signed(i32_at(bytes, 1))),
        201 => Jsr(bci.wrapping_add_signed(i32_at(bytes, 1))),
        _ => return None,
    };
    Some((instruction, bci + length))
}

fn decode_wide(bytes: &[u8], bci: u32) -> Option<(Instruction<'_>, u32)> {
    let mut reader = Reader::new(&bytes[1..]);
    let (opcode, local) = (reader.u8().ok()?, reader.u16().ok()?);
    let instruction = match opcode {
        21..=25 => Instruction::Load(Kind::ALL[usize::from(opcode - Opcode::Iload as u8)], local),
        54..=58 => Instruction::Store(Kind::ALL[usize::from(opcode - Opcode::Istore as u8)], local),
        132 => Instruction::Increment { local, delta: reader.u16().ok()? as i16 },
        169 => Instruction::Ret(local),
        _ => return None,
    };
    Some((instruction, bci + (bytes.len() - reader.rest.len()) as u32))
}

fn decode_switch(code: &[u8], bci: u32) -> Option<(Instruction<'_>, u32)> {
    let mut reader = Reader::new(code.get((bci as usize + 1).next_multiple_of(4)..)?);
    let mut word = || reader.u32().ok().map(|word| word as i32);
    let default = bci.wrapping_add_signed(word()?);
    let (low, size) = if code[bci as usize] == Opcode::Tableswitch as u8 {
        let (low, high) = (word()?, word()?);
        (Some(low), 4 * (usize::try_from(i64::from(high) - i64::from(low)).ok()? + 1))
    } else {
        (None, 8 * usize::try_from(word()?).ok()?)
    };
    let rows = reader.take(size).ok()?;
    Some((Instruction::Switch(Switch { default, low, bci, rows }), (code.len() - reader.rest.len()) as u32))
}
