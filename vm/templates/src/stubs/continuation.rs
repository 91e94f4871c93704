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

pub(super) fn generate(masm: &mut Masm, unwind: Label) -> Label {
    let (start, done) = (masm.here(), masm.label());
    x64!(masm; mov r15, rdi; mov rsp, rdx; mov rbp, rdx);
    masm.branch(Test::Equal, W64, RCX, 0, done);
    push_words(masm);
    masm.load(W64, FRAME_POINTER, STACK_POINTER);
    record_exit_frame(masm);
    call_rust(masm, finish_thaw as *const () as usize, Some(unwind));
    masm.bind(done);
    masm.restore_region();
    masm.load(W64, RESULT, 0);
    masm.leave_frame();
    masm.ret();
    start
}
