//! Calls a C function whose signature is known only at run time, by the System V convention for x86-64.

use std::arch::naked_asm;
use std::mem::offset_of;

use smallvec::SmallVec;

/// The argument registers before a call. After it, `rax` and `rdx` are the first integers and `xmm0` and `xmm1` the
/// first floats.
#[derive(Default)]
#[repr(C)]
pub struct Registers {
    pub integers: [u64; 6],
    pub floats: [u64; 8],
}

/// Arguments, each in the place that the convention gives it.
#[derive(Default)]
pub struct Arguments {
    pub registers: Registers,
    pub stack: SmallVec<[u64; 8]>,
    integers: usize,
    floats: usize,
}

impl Arguments {
    #[inline]
    pub fn push_integer(&mut self, bits: u64) {
        match self.registers.integers.get_mut(self.integers) {
            Some(register) => *register = bits,
            None => self.stack.push(bits),
        }
        self.integers += 1;
    }

    #[inline]
    pub fn push_float(&mut self, bits: u64) {
        match self.registers.floats.get_mut(self.floats) {
            Some(register) => *register = bits,
            None => self.stack.push(bits),
        }
        self.floats += 1;
    }

    /// Leaves the results in `registers`.
    ///
    /// # Safety
    /// `function` is a C function that takes these arguments.
    #[inline]
    pub unsafe fn call(&mut self, function: usize) {
        // SAFETY: the pointers are those of live buffers, and the caller vouches for the function.
        unsafe { call(function, &mut self.registers, self.stack.as_ptr(), self.stack.len()) }
    }
}

#[unsafe(naked)]
unsafe extern "C" fn call(function: usize, registers: *mut Registers, stack: *const u64, stack_length: usize) {
    naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        "push rsi",
        "mov r11, rdi",
        "mov r10, rsi",
        // With an odd number of stack arguments, the saved pointer alone keeps the stack aligned.
        "test cl, 1",
        "jnz 2f",
        "push rax",
        "jrcxz 3f",
        "2:",
        "push qword ptr [rdx + rcx * 8 - 8]",
        "dec rcx",
        "jnz 2b",
        "3:",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movq xmm\\n, qword ptr [r10 + {floats} + 8 * \\n]",
        ".endr",
        "mov rdi, [r10]",
        "mov rsi, [r10 + 8]",
        "mov rdx, [r10 + 16]",
        "mov rcx, [r10 + 24]",
        "mov r8, [r10 + 32]",
        "mov r9, [r10 + 40]",
        // A variadic function wants an upper bound on the vector registers in use.
        "mov eax, 8",
        "call r11",
        "mov r10, [rbp - 8]",
        "mov [r10], rax",
        "mov [r10 + 8], rdx",
        "movq qword ptr [r10 + {floats}], xmm0",
        "movq qword ptr [r10 + {floats} + 8], xmm1",
        "leave",
        "ret",
        floats = const offset_of!(Registers, floats),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spills_to_an_aligned_stack_in_order() {
        for count in 0..12 {
            let format = std::ffi::CString::new("%ld %.1f,".repeat(count)).unwrap();
            let mut buffer = [0u8; 256];
            let mut arguments = Arguments::default();
            for fixed in [buffer.as_mut_ptr() as u64, buffer.len() as u64, format.as_ptr() as u64] {
                arguments.push_integer(fixed);
            }
            for n in 0..count {
                arguments.push_integer(n as u64);
                arguments.push_float((n as f64 + 0.5).to_bits());
            }
            // SAFETY: the arguments match the format, and the buffer has the stated size.
            unsafe { arguments.call(super::super::jio::jio_snprintf as *const () as usize) };
            let expected: String = (0..count).map(|n| format!("{n} {n}.5,")).collect();
            assert_eq!(&buffer[..arguments.registers.integers[0] as usize], expected.as_bytes());
        }
    }
}
