//! Assembles the [`Program`] of a vector loop for AVX2, whose 256-bit vectors Cranelift does not have.
//!
//! Step `n` lives in `ymm n`. The arrays are addressed from their ends, by an index that counts up to zero.

#![allow(clippy::useless_conversion, reason = "`dynasm!` converts every register number")]

use std::sync::{LazyLock, Mutex};

use dynasmrt::x64::Assembler;
use dynasmrt::{AssemblyOffset, DynasmApi, DynasmLabelApi, ExecutableBuffer, dynasm};
use ijen_classfile::BasicType;
use ijen_optimizer::ir::{Binary, Program, Step, Type, Unary, WIDE_VECTOR_SIZE};
use rustc_hash::FxHashMap;

const VECTOR: i32 = WIDE_VECTOR_SIZE as i32;
const COPIES: i32 = 4;
/// The numbers of the System V registers after `rdi`, which is the index.
const ARGUMENTS: [u8; Program::MAX_ARRAYS] = [6, 2, 1, 8, 9];
const SCRATCH: u8 = Program::MAX_STEPS as u8;

/// An instruction on three registers: its VEX prefix field, its opcode map, and its opcode.
#[derive(Clone, Copy)]
struct Opcode(u8, u8, u8);

pub(super) fn routine(program: &'static Program) -> *const () {
    static ROUTINES: LazyLock<Mutex<FxHashMap<&'static Program, ExecutableBuffer>>> = LazyLock::new(Mutex::default);
    let mut routines = ROUTINES.lock().expect("a panic ends the VM");
    routines.entry(program).or_insert_with(|| assemble(program)).ptr(AssemblyOffset(0)).cast()
}

fn assemble(program: &Program) -> ExecutableBuffer {
    let mut code = Assembler::new().expect("a page can be mapped");
    let arrays = program.operands.iter().filter(|&&ty| ty == Type::Ref).count();
    receive_scalars(&mut code, program, arrays);
    for &array in &ARGUMENTS[..arrays] {
        dynasm!(code; .arch x64; add Rq(array), rdi);
    }
    dynasm!(code; .arch x64; neg rdi; jmp >test; .align 32; several:);
    (0..COPIES).for_each(|copy| round(&mut code, program, copy * VECTOR));
    dynasm!(code; .arch x64; add rdi, COPIES * VECTOR; test:; cmp rdi, -COPIES * VECTOR; jle <several; test rdi, rdi; jz >done; one:);
    round(&mut code, program, 0);
    dynasm!(code; .arch x64; add rdi, VECTOR; jnz <one; done:);
    for (register, step) in (0..).zip(&program.steps) {
        match *step {
            Step::Reduce(op, into, _) => combine_lanes(&mut code, op, program.element, into),
            Step::SumWide(_) => combine_lanes(&mut code, Binary::Add, BasicType::Long, register),
            _ => {}
        }
    }
    dynasm!(code; .arch x64; vzeroupper; ret);
    code.finalize().expect("nothing else refers to the code")
}

fn receive_scalars(code: &mut Assembler, program: &Program, mut position: usize) {
    for (register, step) in (0..).zip(&program.steps) {
        if let Step::SumWide(_) = step {
            emit(code, binary(Binary::Xor, BasicType::Long), register, register, register);
        } else if let Step::Splat | Step::Count = step {
            match ARGUMENTS.get(position) {
                Some(&argument) => dynasm!(code; .arch x64; mov rax, Rq(argument)),
                None => dynasm!(code; .arch x64; mov rax, [rsp + 8 * (1 + position - ARGUMENTS.len()) as i32]),
            }
            dynasm!(code; .arch x64; vmovq Rx(register), rax);
            if *step == Step::Splat {
                let broadcast = [0x78, 0x79, 0x58, 0x59][program.element.size().ilog2() as usize];
                emit(code, Opcode(1, 2, broadcast), register, 0, register);
            }
            position += 1;
        }
    }
}

fn round(code: &mut Assembler, program: &Program, offset: i32) {
    let element = program.element;
    for (register, step) in (0..).zip(&program.steps) {
        match *step {
            Step::Splat | Step::Count => {}
            Step::Load(array) => {
                dynasm!(code; .arch x64; vmovdqu Ry(register), [Rq(ARGUMENTS[usize::from(array)]) + rdi + offset])
            }
            Step::Store(array, x) => {
                dynasm!(code; .arch x64; vmovdqu [Rq(ARGUMENTS[usize::from(array)]) + rdi + offset], Ry(x))
            }
            Step::Unary(Unary::Sqrt, x) => emit(code, float(element, 0x51), register, 0, x),
            Step::Unary(_, x) => dynasm!(code; .arch x64; vpabsd Ry(register), Ry(x)),
            Step::Binary(op, x, y) => emit(code, binary(op, element), register, x, y),
            Step::Reduce(op, into, x) => emit(code, binary(op, element), into, into, x),
            Step::SumWide(x) => {
                dynasm!(code; .arch x64
                    ; vpmovsxdq Ry(SCRATCH), Rx(x)
                    ; vpaddq Ry(register), Ry(register), Ry(SCRATCH)
                    ; vextracti128 Rx(SCRATCH), Ry(x), 1
                    ; vpmovsxdq Ry(SCRATCH), Rx(SCRATCH)
                    ; vpaddq Ry(register), Ry(register), Ry(SCRATCH)
                );
            }
        }
    }
}

/// Halves the vector until one lane is left, and returns that.
fn combine_lanes(code: &mut Assembler, op: Binary, element: BasicType, register: u8) {
    dynasm!(code; .arch x64; vextracti128 Rx(SCRATCH), Ry(register), 1);
    emit(code, binary(op, element), register, register, SCRATCH);
    for bytes in [8, 4].into_iter().filter(|&bytes| bytes >= element.size()) {
        dynasm!(code; .arch x64; vpsrldq Rx(SCRATCH), Rx(register), bytes as i8);
        emit(code, binary(op, element), register, register, SCRATCH);
    }
    dynasm!(code; .arch x64; vmovq rax, Rx(register));
}

fn float(element: BasicType, opcode: u8) -> Opcode {
    Opcode((element == BasicType::Double).into(), 1, opcode)
}

/// The optimizer asks only for those that exist.
fn binary(op: Binary, element: BasicType) -> Opcode {
    let by_size = |opcodes: &[u8]| Opcode(1, 1, opcodes[opcodes.len() + element.size().ilog2() as usize - 4]);
    match (op, Type::from(element).is_float()) {
        (Binary::And, _) => Opcode(1, 1, 0xdb),
        (Binary::Or, _) => Opcode(1, 1, 0xeb),
        (Binary::Xor, _) => Opcode(1, 1, 0xef),
        (Binary::Add, true) => float(element, 0x58),
        (Binary::Mul, true) => float(element, 0x59),
        (Binary::Sub, true) => float(element, 0x5c),
        (Binary::Div, true) => float(element, 0x5e),
        (Binary::Add, _) => by_size(&[0xfc, 0xfd, 0xfe, 0xd4]),
        (Binary::Sub, _) => by_size(&[0xf8, 0xf9, 0xfa, 0xfb]),
        (Binary::Shl, _) => by_size(&[0xf2, 0xf3]),
        (Binary::Ushr, _) => by_size(&[0xd2, 0xd3]),
        (Binary::Shr, _) => Opcode(1, 1, 0xe2),
        (Binary::Mul, _) if element.size() == 2 => Opcode(1, 1, 0xd5),
        (Binary::Mul, _) => Opcode(1, 2, 0x40),
        (Binary::Min, _) => Opcode(1, 2, 0x39),
        (Binary::Max, _) => Opcode(1, 2, 0x3d),
        _ => unreachable!("no vectors have {op:?}"),
    }
}

/// The three-byte VEX form, on 256 bits. An instruction with one operand has it in `y`, and zero in `x`.
fn emit(code: &mut Assembler, Opcode(prefix, map, opcode): Opcode, result: u8, x: u8, y: u8) {
    let extensions = !(result >> 3 << 2 | y >> 3) << 5;
    code.extend([0xc4, extensions | map, (!x & 15) << 3 | 4 | prefix, opcode, 0xc0 | (result & 7) << 3 | y & 7]);
}
