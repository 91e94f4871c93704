//! The stub that takes a continuation's frames off the stack or puts them back.

use ijen_abi::ThreadHeader;
use ijen_runtime::Thread;

use super::call::push_words;
use super::exit::{call_rust, record_exit_frame};
use super::stubs;
use crate::masm::Width::W64;
use crate::masm::*;

/// See `Executor::replace_frames`.
///
/// # Safety
/// As described there.
pub unsafe fn replace_frames(thread: &Thread, fp: usize, words: &[u64]) -> ! {
    // SAFETY: the stub has this signature.
    let stub: extern "C" fn(&ThreadHeader, *const u64, usize, usize) -> ! =
        unsafe { std::mem::transmute(stubs().replace_frames) };
    stub(&thread.header, words.as_ptr(), fp, words.len())
}

extern "C" fn finish_thaw(thread: &mut Thread) {
    // SAFETY: this frame has nothing to drop. An exception stays in the thread.
    let _ = unsafe { thread.finish_thaw() };
}

/// For an exit frame whose continuation may leave the stack: templates expect these registers to survive a slow path.
pub(super) fn save_preserved_registers(masm: &mut Masm) {
    x64!(masm; push rbx; push r12; push r13; push r13);
}

pub(super) fn generate(masm: &mut Masm, unwind: Label) -> Label {
    let (start, done) = (masm.here(), masm.label());
    x64!(masm; mov r15, rdi; mov rsp, rdx; mov rbp, rdx);
    masm.branch(Test::Equal, W64, RCX, 0, done);
    push_words(masm);
    x64!(masm; lea rbp, [rsp + 32]);
    record_exit_frame(masm);
    call_rust(masm, finish_thaw as *const () as usize, Some(unwind));
    x64!(masm; mov rbx, [rbp - 8]; mov r12, [rbp - 16]; mov r13, [rbp - 24]);
    masm.bind(done);
    masm.restore_region();
    masm.load(W64, RESULT, 0);
    masm.leave_frame();
    masm.ret();
    start
}
