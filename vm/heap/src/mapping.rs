//! Address space. The kernel commits a page when it is first touched, so reserving costs next to nothing.

use std::io;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};
use std::sync::atomic::{AtomicU32, AtomicU64};

use ijen_abi::region;

use crate::ReserveError;

pub const PAGE: usize = 4 << 10;
pub const HUGE_PAGE: usize = 2 << 20;

/// Setting this variable keeps the region off address zero, as a sanitizer would.
const NONZERO_BASE: &str = "IJEN_NONZERO_BASE";

/// Zeroed, writable memory.
pub struct Mapping {
    start: usize,
    bytes: usize,
}

impl Mapping {
    fn new(at: Option<usize>, bytes: usize) -> Result<Mapping, ReserveError> {
        let placement = if at.is_some() { libc::MAP_FIXED_NOREPLACE } else { 0 };
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | placement;
        let protection = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: these flags never replace an existing mapping.
        let start = unsafe { libc::mmap(at.unwrap_or(0) as *mut _, bytes, protection, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(ReserveError::Refused { bytes, source: io::Error::last_os_error() });
        }
        Ok(Mapping { start: start as usize, bytes })
    }

    /// Maps the region up to offset `end` and publishes its base.
    pub fn region(end: usize) -> Result<Mapping, ReserveError> {
        let first = region::CARDS.start;
        let at_zero = std::env::var_os(NONZERO_BASE).is_none().then(|| Mapping::new(Some(first), end - first));
        let (base, mapping) = match at_zero {
            Some(Ok(mapping)) if mapping.start == first => (0, mapping),
            _ => {
                let mapping = Mapping::new(None, end + HUGE_PAGE)?;
                (mapping.start.next_multiple_of(HUGE_PAGE), mapping)
            }
        };
        let code = region::STUB_CODE.start..region::OPTIMIZED_CODE.end;
        let executable = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
        // SAFETY: the ranges lie in the new mapping, and no call changes its contents.
        unsafe {
            if libc::mprotect((base + code.start) as *mut _, code.len(), executable) != 0 {
                return Err(ReserveError::Refused { bytes: code.len(), source: io::Error::last_os_error() });
            }
            // Booting alone fills a thousand small pages of metadata, and each would be a fault.
            libc::madvise((base + region::METADATA.start) as *mut _, region::METADATA.len(), libc::MADV_HUGEPAGE);
            // A large program runs all over its code. A small one stays within the first small pages.
            for code in [region::TEMPLATE_CODE, region::OPTIMIZED_CODE] {
                libc::madvise((base + code.start + HUGE_PAGE) as *mut _, code.len() - HUGE_PAGE, libc::MADV_HUGEPAGE);
            }
            libc::madvise((base + region::HEAP.start) as *mut _, end - region::HEAP.start, libc::MADV_HUGEPAGE);
        }
        region::set_base(base);
        Ok(mapping)
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours.
        unsafe { libc::munmap(self.start as *mut _, self.bytes) };
    }
}

/// Spares whoever writes to this huge page first the fault.
pub fn commit(page: usize) {
    // SAFETY: this advice changes no contents.
    unsafe { libc::madvise(page as *mut _, HUGE_PAGE, libc::MADV_POPULATE_WRITE) };
}

/// Gives whole pages back to the kernel. They read as zero afterwards.
///
/// # Safety
/// The pages lie in a [`Mapping`] and hold nothing that is needed.
pub unsafe fn release(pages: Range<usize>) {
    // SAFETY: promised by the caller.
    let status = unsafe { libc::madvise(pages.start as *mut _, pages.len(), libc::MADV_DONTNEED) };
    if status != 0 {
        // Locked pages cannot be released, and callers rely on the zeros.
        // SAFETY: promised by the caller.
        unsafe { zero(pages) };
    }
}

/// # Safety
/// The range lies in a [`Mapping`] and holds nothing that is needed.
#[inline]
pub unsafe fn zero(range: Range<usize>) {
    // SAFETY: promised by the caller.
    unsafe { std::ptr::write_bytes(range.start as *mut u8, 0, range.len()) };
}

/// A side table of integers, atomic or not, that start at zero, and cost memory only where they are used.
pub struct Table<T>(Mapping, PhantomData<T>);

pub trait Integer {}
impl Integer for u32 {}
impl Integer for AtomicU32 {}
impl Integer for AtomicU64 {}

impl<T: Integer> Table<T> {
    pub fn new(length: usize) -> Result<Self, ReserveError> {
        Ok(Table(Mapping::new(None, (length * size_of::<T>()).next_multiple_of(PAGE))?, PhantomData))
    }
}

impl<T> Deref for Table<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the mapping is ours, and zero is a valid integer.
        unsafe { std::slice::from_raw_parts(self.0.start as *const T, self.0.bytes / size_of::<T>()) }
    }
}

impl<T> DerefMut for Table<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`.
        unsafe { std::slice::from_raw_parts_mut(self.0.start as *mut T, self.0.bytes / size_of::<T>()) }
    }
}
