//! The control bits of floating-point arithmetic. C code may change them, and Java's results depend on them.

use std::arch::asm;

/// Round to nearest, keep subnormal numbers, and trap on nothing.
const JAVA: u32 = 0x1F80;
/// These only record what has happened.
const STATUS_BITS: u32 = 0x3F;

/// Runs `body` with Java's control bits, and then gives the caller its own back.
#[inline]
pub fn with_java_arithmetic<T>(body: impl FnOnce() -> T) -> T {
    let callers = read();
    if callers & !STATUS_BITS == JAVA {
        return body();
    }
    write(JAVA);
    let result = body();
    write(callers);
    result
}

/// Runs C code and undoes its changes to the control bits.
pub fn keeping_arithmetic<T>(body: impl FnOnce() -> T) -> T {
    let before = read();
    let result = body();
    write(before);
    result
}

#[inline]
fn read() -> u32 {
    let mut bits = 0_u32;
    // SAFETY: the instruction only stores four bytes there.
    unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut bits, options(nostack, preserves_flags)) };
    bits
}

fn write(bits: u32) {
    // SAFETY: the bits are the default ones, or those that the thread had.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const bits, options(nostack, readonly)) };
}
