//! Address space. It is first reserved, then opened for access in steps, and the kernel commits a page when it is
//! first touched.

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
const RESERVED: i32 = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;

/// Memory that is zero once it has been opened.
pub struct Mapping {
    start: usize,
    bytes: usize,
}

impl Mapping {
    fn new(at: Option<usize>, bytes: usize) -> Result<Mapping, ReserveError> {
        let placement = if at.is_some() { libc::MAP_FIXED_NOREPLACE } else { 0 };
        let flags = RESERVED | placement;
        // SAFETY: these flags never replace an existing mapping.
        let start = unsafe { libc::mmap(at.unwrap_or(0) as *mut _, bytes, libc::PROT_NONE, flags, -1, 0) };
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
        // SAFETY: the ranges lie in the new mapping, and no call changes its contents.
        unsafe {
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

/// Makes the pages that a range of a [`Mapping`] touches accessible. Returns whether the system's limits allowed it.
fn open(range: Range<usize>, protection: i32) -> bool {
    let start = range.start - range.start % PAGE;
    // SAFETY: the call only grants access.
    unsafe { libc::mprotect(start as *mut _, range.end - start, protection | libc::PROT_READ | libc::PROT_WRITE) == 0 }
}

/// Opens a part of the region, and makes it executable if it is for code.
pub fn open_offsets(offsets: Range<usize>) -> bool {
    let is_code = (region::STUB_CODE.start..region::OPTIMIZED_CODE.end).contains(&offsets.start);
    open(region::base() + offsets.start..region::base() + offsets.end, if is_code { libc::PROT_EXEC } else { 0 })
}

/// The same by addresses.
pub fn open_addresses(addresses: Range<usize>) -> bool {
    open_offsets(addresses.start - region::base()..addresses.end - region::base())
}

/// Undoes [`open_offsets`] for whole pages.
///
/// # Safety
/// Nothing uses them until they are opened again.
pub unsafe fn close_offsets(offsets: Range<usize>) {
    // SAFETY: promised by the caller.
    unsafe { libc::mprotect((region::base() + offsets.start) as *mut _, offsets.len(), libc::PROT_NONE) };
}

/// Makes whole pages of the heap as they were when it was reserved: zero, closed, and counted by no limit.
///
/// # Safety
/// As for [`release`], and nothing uses them until they are opened again.
pub unsafe fn close_heap(pages: Range<usize>) {
    let start = pages.start as *mut libc::c_void;
    // SAFETY: promised by the caller. Only a new mapping takes the pages off the system's account.
    unsafe {
        if libc::mmap(start, pages.len(), libc::PROT_NONE, RESERVED | libc::MAP_FIXED, -1, 0) == start {
            libc::madvise(start, pages.len(), libc::MADV_HUGEPAGE);
        } else {
            release(pages);
        }
    }
}

/// Whether `ulimit -v` is in force, which counts even what is only reserved.
pub fn is_address_space_limited() -> bool {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the call only writes to `limit`.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    limit.rlim_cur != libc::RLIM_INFINITY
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

/// Zeroes a range of any size, and gives the huge pages inside it back to the kernel.
///
/// # Safety
/// As for [`zero`].
pub unsafe fn discard(range: Range<usize>) {
    let pages = range.start.next_multiple_of(HUGE_PAGE)..range.end - range.end % HUGE_PAGE;
    // SAFETY: promised by the caller.
    unsafe {
        if pages.is_empty() {
            return zero(range);
        }
        zero(range.start..pages.start);
        zero(pages.end..range.end);
        release(pages);
    }
}

/// # Safety
/// The range lies in a [`Mapping`] and holds nothing that is needed.
#[inline]
pub unsafe fn zero(range: Range<usize>) {
    // SAFETY: promised by the caller.
    unsafe { std::ptr::write_bytes(range.start as *mut u8, 0, range.len()) };
}

/// A side table of integers, atomic or not, that start at zero. Only the entries that have been opened may be used.
pub struct Table<T>(Mapping, PhantomData<T>);

pub trait Integer {}
impl Integer for u32 {}
impl Integer for AtomicU32 {}
impl Integer for AtomicU64 {}

impl<T: Integer> Table<T> {
    pub fn new(length: usize) -> Result<Self, ReserveError> {
        Ok(Table(Mapping::new(None, (length * size_of::<T>()).next_multiple_of(PAGE))?, PhantomData))
    }

    pub fn open(&self, indices: Range<usize>) -> bool {
        let address = |index: usize| self.0.start + (index * size_of::<T>()).min(self.0.bytes);
        open(address(indices.start)..address(indices.end), 0)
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
