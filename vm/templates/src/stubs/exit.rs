//! The stubs through which Java code calls Rust, and the ways they leave: by returning, unwinding or deoptimizing.

use std::mem::offset_of;

use ijen_abi::ThreadHeader;
use ijen_runtime::Thread;

use super::call::push_words;
use super::{install, preserving, stubs};
use crate::masm::Width::{W32, W64};
use crate::masm::*;
use crate::resume::{self, Continuation, Resumption};
use crate::slow_paths::SlowPath;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Convention {
    /// The result is returned.
    Winch,
    /// The result is left in the thread's `result`.
    PreserveAll,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum OnException {
    Unwind,
    Return,
}

/// The integer registers that a C function may overwrite.
const VOLATILE: [Reg; 9] = [RAX, RCX, RDX, RSI, RDI, Reg(8), Reg(9), Reg(10), Reg(11)];

/// A stub that takes up to five integer arguments and calls `extern "C" fn(&mut Thread, ...) -> u64` with them.
pub fn exit_stub(function: usize, convention: Convention, on_exception: OnException) -> usize {
    let mut masm = Masm::new(512);
    let unwind = (on_exception == OnException::Unwind).then(|| masm.label_at(stubs().unwind));
    enter_exit_frame(&mut masm);
    match convention {
        Convention::Winch => call_rust(&mut masm, function, unwind),
        Convention::PreserveAll => preserving(&mut masm, &VOLATILE, 16, |masm| {
            call_rust(masm, function, unwind);
            masm.store(W64, Address::thread(offset_of!(ThreadHeader, result)), RESULT);
            x64!(masm; add rsp, 16);
        }),
    }
    masm.leave_frame();
    masm.ret();
    install(masm).address()
}

pub(super) fn slow_path(masm: &mut Masm, path: SlowPath, unwind: Label) -> Label {
    let start = masm.here();
    enter_exit_frame(masm);
    if matches!(path, SlowPath::MonitorEnter) {
        super::continuation::save_preserved_registers(masm);
    }
    call_rust(masm, path.function(), Some(unwind));
    masm.leave_frame();
    if path.may_redirect() {
        // Only the processor's prediction of returns suffers from this.
        let redirect = masm.cold(|masm| x64!(masm; add rsp, 8; jmp rax));
        masm.branch(Test::NotEqual, W64, RESULT, 0, redirect);
    }
    masm.ret();
    start
}

fn enter_exit_frame(masm: &mut Masm) {
    masm.enter_frame();
    record_exit_frame(masm);
}

pub(super) fn record_exit_frame(masm: &mut Masm) {
    masm.store(W64, Address::thread(offset_of!(ThreadHeader, exit_frame)), FRAME_POINTER);
}

/// Leaves 16 bytes on the stack.
pub(super) fn call_rust(masm: &mut Masm, function: usize, unwind: Option<Label>) {
    // A `Thread` is the address of its header, so the stub makes one by pushing that.
    const { assert!(size_of::<Thread>() == size_of::<usize>()) };
    x64!(masm
        ; push r15; push r15
        ; mov r9, r8; mov r8, rcx; mov rcx, rdx; mov rdx, rsi; mov rsi, rdi
        ; mov rdi, rsp
    );
    masm.call_function(function);
    if let Some(unwind) = unwind {
        masm.branch(Test::NotEqual, W32, Address::thread(offset_of!(ThreadHeader, exception)), 0, unwind);
    }
}

/// Jumped to from an exit frame with an exception pending.
pub(super) fn unwind(masm: &mut Masm) -> Label {
    let start = masm.here();
    let field = |offset: usize| Address::at(STACK_POINTER, 16 + offset as i32);
    x64!(masm; sub rsp, size_of::<Continuation>().next_multiple_of(16) as i32; mov rdi, rsp);
    call_rust(masm, resume::find_handler as *const () as usize, None);
    masm.load(W64, RCX, field(offset_of!(Continuation, code)));
    masm.load(W64, FRAME_POINTER, field(offset_of!(Continuation, frame_pointer)));
    masm.load(W64, STACK_POINTER, field(offset_of!(Continuation, stack_pointer)));
    masm.restore_region();
    masm.jump_indirect(RCX);
    start
}

/// The two ways into a stub that never returns.
#[derive(Clone, Copy, Debug)]
pub struct DeoptimizationStub {
    /// For a call from level 4 code.
    pub called: usize,
    /// For a return address. The exit frame's own return address is then this one.
    pub returned_to: usize,
}

/// Takes the thread, and the integer and the floating-point result registers.
pub type Deoptimizer = extern "C" fn(&mut Thread, u64, u64) -> Resumption;

/// A stub that calls `function` from an exit frame and goes on as it answers.
pub fn deoptimization_stub(function: Deoptimizer) -> DeoptimizationStub {
    let mut masm = Masm::new(256);
    let returned_to = masm.here();
    // The displacement leads back over the instruction itself.
    x64!(masm; lea r11, [rip - 7]; push r11);
    let called = masm.here();
    enter_exit_frame(&mut masm);
    x64!(masm; mov rdi, rax; movq rsi, xmm0);
    call_rust(&mut masm, function as usize, None);

    let field = |offset: usize| Address::at(RDI, offset as i32);
    masm.load(W64, RDI, RESULT);
    masm.load(W64, STACK_POINTER, field(offset_of!(resume::Image, top)));
    masm.load(W64, RCX, field(offset_of!(resume::Image, word_count)));
    x64!(masm; imul rsi, rcx, -8; add rsi, rdi);
    push_words(&mut masm);
    masm.load(W64, FRAME_POINTER, field(offset_of!(resume::Image, frame_pointer)));
    masm.restore_region();
    masm.jump_indirect(field(offset_of!(resume::Image, code)));

    let installed = install(masm);
    let address = |label| ijen_abi::region::address(installed.offset(label));
    DeoptimizationStub { called: address(called), returned_to: address(returned_to) }
}
