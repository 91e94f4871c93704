//! Shared libraries.

use std::ffi::{CStr, CString, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// A loaded library. Dropping it leaves the library loaded.
#[derive(Clone, Copy)]
pub struct SharedLibrary(pub usize);

impl SharedLibrary {
    /// The error is the dynamic linker's message.
    pub fn open(path: &Path) -> Result<SharedLibrary, String> {
        let name = CString::new(path.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
        // Compilers have long made a library that is built for fast math turn off subnormal numbers as it loads.
        // SAFETY: the name is a C string. Running the library's initializers is what the program asked for.
        let handle = ijen_runtime::keeping_arithmetic(|| unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY) });
        if handle.is_null() {
            // SAFETY: after a failure, `dlerror` gives this thread a C string.
            return Err(unsafe { CStr::from_ptr(libc::dlerror()) }.to_string_lossy().into_owned());
        }
        Ok(SharedLibrary(handle as usize))
    }

    pub fn find(self, name: &CStr) -> Option<usize> {
        // SAFETY: the handle came from `dlopen`.
        Some(unsafe { libc::dlsym(self.0 as *mut c_void, name.as_ptr()) } as usize).filter(|&address| address != 0)
    }
}
