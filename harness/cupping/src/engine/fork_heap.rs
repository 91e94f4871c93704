//! The allocator of a forked run.
//!
//! A general allocator reuses the gaps in what the fork has inherited, and each page that it so touches is a fault and
//! a copy: several hundred in a run. This one starts on fresh huge pages, and costs a fault for every 2 MiB.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::io;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustix::mm::{Advice, MapFlags, ProtFlags, madvise, mmap_anonymous};

const HUGE_PAGE: usize = 2 << 20;
/// Once this much has been handed out, new blocks come from the system.
const CAPACITY: usize = 256 << 20;
const ALIGNMENT: usize = 16;
const LARGEST_BLOCK: usize = 1 << 20;
const SIZE_CLASSES: usize = size_class(LARGEST_BLOCK).0 + 1;

/// Until [`start`], an address that no block is near.
static START: AtomicUsize = AtomicUsize::new(usize::MAX - CAPACITY);

struct Blocks {
    top: Cell<usize>,
    end: Cell<usize>,
    /// By size class, a list through the first word of each block.
    free: [Cell<*mut u8>; SIZE_CLASSES],
}

thread_local! {
    static BLOCKS: Blocks =
        const { Blocks { top: Cell::new(0), end: Cell::new(0), free: [const { Cell::new(null_mut()) }; SIZE_CLASSES] } };
}

/// The system's allocator, except on a thread that has called [`start`].
pub struct ForkHeap;

/// For the one thread of a process that has just been forked.
pub fn start() -> io::Result<()> {
    let (protection, flags) = (ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE | MapFlags::NORESERVE);
    // SAFETY: the mapping is new, and the advice does not change what it holds.
    let start = unsafe {
        let mapping = mmap_anonymous(null_mut(), CAPACITY + HUGE_PAGE, protection, flags)?;
        // A kernel without huge pages is only slower.
        let _ = madvise(mapping, CAPACITY + HUGE_PAGE, Advice::LinuxHugepage);
        (mapping as usize).next_multiple_of(HUGE_PAGE)
    };
    START.store(start, Relaxed);
    BLOCKS.with(|blocks| {
        blocks.top.set(start);
        blocks.end.set(start + CAPACITY);
    });
    Ok(())
}

/// The index and size of the smallest class that holds `bytes`. From 64 bytes on, there are four to each doubling.
const fn size_class(bytes: usize) -> (usize, usize) {
    let step = ((bytes - 1) | (4 * ALIGNMENT)).ilog2() - 2;
    let steps = (bytes - 1) >> step;
    (4 * (step - ALIGNMENT.ilog2()) as usize + steps, (steps + 1) << step)
}

fn is_ours(block: *mut u8) -> bool {
    (block as usize).wrapping_sub(START.load(Relaxed)) < CAPACITY
}

impl Blocks {
    fn serves(&self, layout: Layout) -> bool {
        layout.size() <= LARGEST_BLOCK
            && layout.align() <= ALIGNMENT
            && self.top.get() + LARGEST_BLOCK <= self.end.get()
    }

    fn take(&self, layout: Layout) -> Option<*mut u8> {
        if !self.serves(layout) {
            return None;
        }
        let (class, size) = size_class(layout.size());
        let first = self.free[class].get();
        if !first.is_null() {
            // SAFETY: a free block starts with the next one's address.
            self.free[class].set(unsafe { first.cast::<*mut u8>().read() });
            return Some(first);
        }
        Some(self.top.replace(self.top.get() + size) as *mut u8)
    }
}

// SAFETY: a block is cut from the mapping once, and is then either in use or on one list of one thread.
unsafe impl GlobalAlloc for ForkHeap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise is passed on.
        BLOCKS.with(|blocks| blocks.take(layout)).unwrap_or_else(|| unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the block has room for the layout, and the caller's promise is passed on.
        unsafe {
            let block = BLOCKS.with(|blocks| blocks.take(layout)).inspect(|block| block.write_bytes(0, layout.size()));
            block.unwrap_or_else(|| System.alloc_zeroed(layout))
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block is no longer in use, and is the system's if it is not ours.
        unsafe {
            if !is_ours(block) {
                // To free what was inherited would copy its page.
                if !BLOCKS.with(|blocks| blocks.serves(layout)) {
                    System.dealloc(block, layout);
                }
                return;
            }
            let next = BLOCKS.with(|blocks| blocks.free[size_class(layout.size()).0].replace(block));
            block.cast::<*mut u8>().write(next);
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises a live block of this layout, and a size that makes a valid one.
        unsafe {
            if !is_ours(block) && !BLOCKS.with(|blocks| blocks.serves(layout)) {
                return System.realloc(block, layout, size);
            }
            if is_ours(block) && size_class(size) == size_class(layout.size()) {
                return block;
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn size_classes_are_dense_aligned_and_tight() {
        let mut last = (0, ALIGNMENT);
        for bytes in 1..=LARGEST_BLOCK {
            let (class, size) = size_class(bytes);
            assert_eq!(class, last.0 + usize::from(bytes > last.1));
            assert!(size % ALIGNMENT == 0 && (bytes..bytes + ALIGNMENT.max(bytes / 4 + 1)).contains(&size));
            last = (class, size);
        }
    }
}
