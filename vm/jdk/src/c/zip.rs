//! Jars of the boot loader, read through the JDK's own `libzip`.

use std::ffi::{CString, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;

use super::library::SharedLibrary;

type Open = unsafe extern "C" fn(*const c_char, *mut *const c_char) -> usize;
type FindEntry = unsafe extern "C" fn(usize, *const c_char, *mut c_int, *mut c_int) -> usize;
type ReadEntry = unsafe extern "C" fn(usize, usize, *mut u8, *mut u8) -> bool;

/// An open zip file, which stays open. `libzip` does its own locking.
pub struct Zip {
    file: usize,
    find_entry: FindEntry,
    read_entry: ReadEntry,
}

impl Zip {
    pub fn open(libzip: SharedLibrary, path: &Path) -> Option<Zip> {
        let path = CString::new(path.as_os_str().as_bytes()).ok()?;
        // SAFETY: these are the declarations of `zip_util.h`, and the arguments are a C string and a place for one.
        unsafe {
            let file = libzip.function::<Open>(c"ZIP_Open")?(path.as_ptr(), &mut ptr::null());
            let (find_entry, read_entry) = (libzip.function(c"ZIP_FindEntry")?, libzip.function(c"ZIP_ReadEntry")?);
            (file != 0).then_some(Zip { file, find_entry, read_entry })
        }
    }

    pub fn read(&self, name: &[u8]) -> Option<Vec<u8>> {
        let name = CString::new(name).ok()?;
        let (mut size, mut name_length) = (0, 0);
        // SAFETY: the file is open, and the name is a C string.
        let entry = unsafe { (self.find_entry)(self.file, name.as_ptr(), &mut size, &mut name_length) };
        if entry == 0 {
            return None;
        }
        let mut bytes = vec![0; usize::try_from(size).ok()?];
        let mut entry_name = vec![0; usize::try_from(name_length).ok()? + 1];
        // SAFETY: both buffers have the sizes that the entry stated. The call frees the entry.
        unsafe { (self.read_entry)(self.file, entry, bytes.as_mut_ptr(), entry_name.as_mut_ptr()) }.then_some(bytes)
    }
}
