//! Spaces that are filled from the bottom up, and how the heap is divided into them.

use std::ops::Range;

use ijen_abi::region;

use crate::cards::ObjectStarts;
use crate::mapping::{self, HUGE_PAGE};
use crate::pinned::PinnedSpace;

/// The scavenger copies in pieces of this size, so it reads and writes up to this far past an object.
pub const COPY_OVERRUN: usize = 32;

pub struct Space {
    pub start: usize,
    pub top: usize,
    /// Memory from here on is still zero.
    untouched: usize,
    /// Memory from here on is not committed.
    committed: usize,
    end: usize,
}

/// Memory that has been handed out, and may still hold dead objects.
#[must_use]
pub struct Block {
    pub range: Range<usize>,
    stale_end: usize,
}

impl Block {
    /// Kept apart from allocation so that threads do it outside the heap's lock.
    #[inline]
    pub fn zeroed(self) -> Range<usize> {
        // SAFETY: the block is its holder's alone.
        unsafe { mapping::zero(self.range.start..self.stale_end) };
        self.range
    }
}

impl Space {
    pub fn new(Range { start, end }: Range<usize>) -> Space {
        Space { start, top: start, untouched: start, committed: start, end }
    }

    /// The huge pages that nothing has been written to.
    pub fn fresh_pages(&self) -> Range<usize> {
        self.untouched.next_multiple_of(HUGE_PAGE)..self.end
    }

    /// The fresh pages that the next `bytes` need, which the caller is to commit.
    pub fn pages_to_commit(&mut self, bytes: usize) -> Range<usize> {
        let pages = self.fresh_pages().start..self.end.min(self.top + bytes);
        self.committed_to(pages.end);
        pages
    }

    pub fn committed_to(&mut self, end: usize) {
        self.committed = self.committed.max(end.next_multiple_of(HUGE_PAGE));
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.top
    }

    pub fn used(&self) -> usize {
        self.top - self.start
    }

    /// The caller has checked that there is room.
    pub fn take(&mut self, bytes: usize) -> Block {
        let range = self.top..self.top + bytes;
        let stale_end = self.untouched.clamp(range.start, range.end);
        self.top = range.end;
        self.untouched = self.untouched.max(range.end);
        self.committed_to(range.end);
        Block { range, stale_end }
    }

    /// Records that a collection left objects up to `top`.
    pub fn filled_to(&mut self, top: usize) {
        self.top = top;
        self.untouched = self.untouched.max(top + COPY_OVERRUN);
        self.committed_to(self.untouched);
    }

    pub fn clear(&mut self) {
        self.top = self.start;
    }

    /// Returns to the kernel what is free and lies beyond the first `bytes`.
    pub fn release_beyond(&mut self, bytes: usize) {
        let kept = self.top.max(self.start + bytes).next_multiple_of(HUGE_PAGE);
        if kept < self.committed {
            // SAFETY: nothing lives above `top`, and spaces end on huge page boundaries.
            unsafe { mapping::release(kept..self.committed) };
            (self.untouched, self.committed) = (self.untouched.min(kept), kept);
        }
    }
}

/// The address space of each part of the heap. Any collection fits: the old space alone can hold the whole heap.
pub struct Extents {
    pub old: usize,
    pub survivor: usize,
    pub eden: usize,
}

impl Extents {
    fn padded(bytes: usize) -> usize {
        (bytes + COPY_OVERRUN).next_multiple_of(HUGE_PAGE)
    }

    /// The region offsets of old, the lower survivor space, eden, the upper survivor space, and the end.
    pub fn boundaries(&self) -> [usize; 5] {
        let mut end = region::HEAP.start;
        [0, Self::padded(self.old), Self::padded(self.survivor), Self::padded(self.eden), Self::padded(self.survivor)]
            .map(|bytes| {
                end += bytes;
                end
            })
    }
}

pub struct Spaces {
    pub pinned: PinnedSpace,
    pub old: Space,
    pub eden: Space,
    /// Holds what survived the last young collection.
    pub survivors: Space,
    /// Empty between collections.
    pub spare: Space,
    /// Covers the pinned and old spaces.
    pub starts: ObjectStarts,
}

impl Spaces {
    pub fn used(&self) -> usize {
        self.old.used() + self.survivors.used() + self.eden.used()
    }

    /// Every young object is at or above this address, and every other object below it.
    pub fn young_start(&self) -> usize {
        self.survivors.start.min(self.spare.start)
    }

    /// The occupied parts of the spaces whose objects move, in address order.
    pub fn movable(&self) -> [Range<usize>; 3] {
        let mut ranges = [self.old.range(), self.survivors.range(), self.eden.range()];
        ranges.sort_by_key(|range| range.start);
        ranges
    }
}
