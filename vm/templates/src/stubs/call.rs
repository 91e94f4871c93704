//! The stub through which Rust calls Java.

use std::mem::offset_of;

use ijen_abi::ThreadHeader;
use ijen_classfile::BasicType;
use ijen_runtime::{MethodRef, Thread};
use smallvec::SmallVec;

use super::stubs;
use crate::convention::{Location, Locations};
use crate::masm::Width::W64;
use crate::masm::*;
use crate::ops::callee_entry;

#[repr(C)]
struct Outgoing {
    /// By register number.
    integers: [u64; 10],
    floats: [u64; FLOAT_ARGUMENT_COUNT as usize],
    stacked: *const u64,
    /// Even.
    stacked_count: usize,
}

#[repr(C)]
struct Returned {
    integer: u64,
    float: f64,
}

/// Calls `method` with one word per argument, and returns the bits of its result. An exception stays in the thread.
pub fn call(thread: &mut Thread, method: MethodRef, arguments: &[u64]) -> u64 {
    let mut outgoing = Outgoing { integers: [0; 10], floats: [0; 8], stacked: std::ptr::null(), stacked_count: 0 };
    let (mut locations, mut stacked) = (Locations::default(), SmallVec::<[u64; 8]>::new());
    outgoing.integers[usize::from(CALLEE.0)] = method.id().into();
    for (ty, &word) in method.argument_types().zip(arguments) {
        match locations.next(ty.kind().expect("no argument is void")) {
            Location::Reg(reg) => outgoing.integers[usize::from(reg.0)] = word,
            Location::Float(reg) => outgoing.floats[usize::from(reg.0)] = word,
            Location::Stack(_) => stacked.push(word),
        }
    }
    stacked.resize(stacked.len().next_multiple_of(2), 0);
    (outgoing.stacked, outgoing.stacked_count) = (stacked.as_ptr(), stacked.len());
    // SAFETY: the stub has this signature, and the arguments lie where the method's descriptor puts them.
    let returned = unsafe {
        let stub: extern "C" fn(&ThreadHeader, &Outgoing) -> Returned = std::mem::transmute(stubs().call);
        stub(&thread.header, &outgoing)
    };
    match method.return_type {
        BasicType::Float => u64::from(returned.float.to_bits() as u32),
        BasicType::Double => returned.float.to_bits(),
        _ => returned.integer,
    }
}

/// The stub, and the place in it that Java code returns or throws to.
pub(super) fn generate(masm: &mut Masm) -> (Label, Label) {
    let start = masm.here();
    masm.enter_frame();
    x64!(masm
        ; push rbx; push r12; push r13; push r14; push r15; push r15
        ; mov r15, rdi
        ; mov rbx, rsi
        ; mov rcx, [rbx + offset_of!(Outgoing, stacked_count) as i32]
        ; mov rsi, [rbx + offset_of!(Outgoing, stacked) as i32]
    );
    push_words(masm);
    let outgoing = |array: usize, index: u8| Address::at(Reg(3), (array + 8 * usize::from(index)) as i32);
    for number in 0..FLOAT_ARGUMENT_COUNT {
        masm.load_float(W64, FloatReg(number), outgoing(offset_of!(Outgoing, floats), number));
    }
    for reg in ARGUMENTS {
        masm.load(W64, reg, outgoing(offset_of!(Outgoing, integers), reg.0));
    }
    masm.restore_region();
    masm.call_through(callee_entry());
    let returned = masm.here();
    x64!(masm; lea rsp, [rbp - 40]; pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp; ret);
    (start, returned)
}

/// Copies `rcx` words from `rsi` onto the stack, in the same order of addresses.
pub(super) fn push_words(masm: &mut Masm) {
    let done = masm.label();
    masm.branch(Test::Equal, W64, RCX, 0, done);
    let next = masm.here();
    x64!(masm; push QWORD [rsi + rcx * 8 - 8]; dec rcx);
    masm.branch(Test::NotEqual, W64, RCX, 0, next);
    masm.bind(done);
}
