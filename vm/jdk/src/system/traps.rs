//! Turns the trap of a failed guard in level 4 code into a call of the deoptimizer.

use ijen_abi::frame::TRAP_LENGTH;
use ijen_abi::region;
use ijen_runtime::vm;

/// Returns whether the signal was such a trap.
pub fn redirect(signal: i32, context: &mut libc::ucontext_t) -> bool {
    let registers = &mut context.uc_mcontext.gregs;
    let (pc, sp) = (registers[libc::REG_RIP as usize] as usize, registers[libc::REG_RSP as usize] as usize - 8);
    if signal != libc::SIGILL || !region::OPTIMIZED_CODE.contains(&pc.wrapping_sub(region::base())) {
        return false;
    }
    // SAFETY: the kernel leaves the 128 bytes below the stack pointer alone, and compiled code keeps nothing there.
    unsafe { (sp as *mut usize).write(pc + TRAP_LENGTH) };
    registers[libc::REG_RSP as usize] = sp as i64;
    registers[libc::REG_RIP as usize] = *vm().code.eager_deoptimization.wait() as i64;
    true
}
