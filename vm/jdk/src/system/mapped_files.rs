//! Turns an access to a mapped file that has since been truncated into an `InternalError`, as HotSpot does: the
//! instruction is skipped, and the thread throws at its next call or loop iteration.

use iced_x86::{Decoder, DecoderOptions};
use ijen_runtime::Thread;

const LONGEST_INSTRUCTION: usize = 15;

/// Returns whether the thread can go on.
pub fn recover(signal: i32, info: &libc::siginfo_t, context: &mut libc::ucontext_t) -> bool {
    // SAFETY: the thread is only asked about its state, and given a note.
    let Some(thread) = (unsafe { Thread::current() }) else { return false };
    // A suspended thread is in C code, where nothing would keep a wrong value from doing harm.
    if signal != libc::SIGBUS || info.si_code != libc::BUS_ADRERR || !thread.is_running() {
        return false;
    }
    let pc = &mut context.uc_mcontext.gregs[libc::REG_RIP as usize];
    // SAFETY: an access to memory is never the last instruction before the end of its mapping.
    let code = unsafe { std::slice::from_raw_parts(*pc as *const u8, LONGEST_INSTRUCTION) };
    let Some(length) = instruction_length(code) else { return false };
    *pc += length as i64;
    thread.note_fault();
    true
}

fn instruction_length(code: &[u8]) -> Option<usize> {
    match code {
        // The decoder is built without AVX-512, whose moves `memcpy` uses. After the opcode they look like `movups`.
        [0x62, _, _, _, _, operands @ ..] => Some(instruction_length(&[&[0x0F, 0x10], operands].concat())? + 3),
        _ => {
            Some(Decoder::new(64, code, DecoderOptions::NONE).decode()).filter(|it| !it.is_invalid()).map(|it| it.len())
        }
    }
}
