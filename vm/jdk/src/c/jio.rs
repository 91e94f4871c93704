//! The formatted output that the JDK's native libraries import from the VM.

use std::ffi::{c_char, c_int};

use super::variadic::{VaList, forward_variadic};

unsafe extern "C" {
    fn vsnprintf(buffer: *mut c_char, size: usize, format: *const c_char, list: *mut VaList) -> c_int;
    fn vfprintf(file: *mut libc::FILE, format: *const c_char, list: *mut VaList) -> c_int;
}

/// As `vsnprintf`, but -1 if the text does not fit.
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vsnprintf(
    buffer: *mut c_char,
    size: usize,
    format: *const c_char,
    list: *mut VaList,
) -> c_int {
    if size as isize <= 0 {
        return -1;
    }
    // SAFETY: the caller has the obligations of a caller of `vsnprintf`.
    let length = unsafe { vsnprintf(buffer, size, format, list) };
    if length as usize >= size { -1 } else { length }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vfprintf(file: *mut libc::FILE, format: *const c_char, list: *mut VaList) -> c_int {
    // SAFETY: the caller has the obligations of a caller of `vfprintf`.
    unsafe { vfprintf(file, format, list) }
}

#[unsafe(no_mangle)]
#[unsafe(naked)]
pub(super) unsafe extern "C" fn jio_snprintf() {
    forward_variadic!(jio_vsnprintf, 3, "rcx")
}

#[unsafe(no_mangle)]
#[unsafe(naked)]
unsafe extern "C" fn jio_fprintf() {
    forward_variadic!(jio_vfprintf, 2, "rdx")
}
