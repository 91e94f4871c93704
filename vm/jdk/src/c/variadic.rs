//! Variadic C functions, which stable Rust cannot define: a trampoline builds a `va_list` and calls the variant that
//! takes one.

/// System V's `va_list`. C passes it by pointer.
#[repr(C)]
pub struct VaList {
    integer_offset: u32,
    float_offset: u32,
    stack: *const u64,
    saved_registers: *const u8,
}

const INTEGERS_END: u32 = 6 * 8;
const FLOATS_END: u32 = INTEGERS_END + 8 * 16;

impl VaList {
    /// The bits of the next argument: a `double` if `is_float`, else an integer or a pointer.
    ///
    /// # Safety
    /// The list has a next argument of that class.
    pub unsafe fn next(&mut self, is_float: bool) -> u64 {
        let (offset, end, size) = if is_float {
            (&mut self.float_offset, FLOATS_END, 16)
        } else {
            (&mut self.integer_offset, INTEGERS_END, 8)
        };
        let place = if *offset < end {
            *offset += size;
            self.saved_registers.wrapping_add((*offset - size) as usize).cast()
        } else {
            self.stack = self.stack.wrapping_add(1);
            self.stack.wrapping_sub(1)
        };
        // SAFETY: that is where the convention put the argument.
        unsafe { place.read() }
    }
}

/// The body of a naked function with `$fixed` integer parameters and then `...`. It calls `$target` with those and a
/// `va_list` in `$register`, the argument register after them.
macro_rules! forward_variadic {
    ($target:path, $fixed:literal, $register:literal) => {
        std::arch::naked_asm!(
            "sub rsp, 216",
            "mov [rsp + 32], rdi",
            "mov [rsp + 40], rsi",
            "mov [rsp + 48], rdx",
            "mov [rsp + 56], rcx",
            "mov [rsp + 64], r8",
            "mov [rsp + 72], r9",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
            "movaps [rsp + 80 + 16 * \\n], xmm\\n",
            ".endr",
            "mov dword ptr [rsp], 8 * {fixed}",
            "mov dword ptr [rsp + 4], 48",
            "lea rax, [rsp + 224]",
            "mov [rsp + 8], rax",
            "lea rax, [rsp + 32]",
            "mov [rsp + 16], rax",
            concat!("mov ", $register, ", rsp"),
            "call {target}",
            "add rsp, 216",
            "ret",
            fixed = const $fixed,
            target = sym $target,
        )
    };
}
pub(crate) use forward_variadic;
