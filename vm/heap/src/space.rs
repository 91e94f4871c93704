//! Spaces that are filled from the bottom up, and how the heap is divided into them.

use std::ops::Range;

use ijen_abi::region;

use crate::cards::ObjectStarts;
use crate::mapping::{self, HUGE_PAGE};
use crate::pinned::PinnedSpace;

/// The scavenger copies in pieces of this size, so it reads and writes up to this far past an object.
pub const COPY_OVERRUN: usize = 32;

/// What deoptimization may allocate beyond the maximum heap size.
pub const OVERDRAFT: usize = 8 << 20;
/// Generated code reads a little past an array, so this much is kept open above the last object.
const OPEN_MARGIN: usize = 4 << 10;
/// A space is opened by this much at a time.
const OPEN_STEP: usize = 8 * HUGE_PAGE;

pub struct Space {
    pub start: usize,
    pub top: usize,
    /// Memory from here on is still zero.
    untouched: usize,
    /// Memory from here on is not committed.
    committed: usize,
    /// Memory from here on is not accessible.
    open_end: usize,
    end: usize,
    /// The arrays above `top` that the last collection had to leave in a young space, highest first.
    islands: Vec<Range<usize>>,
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
        Space { start, top: start, untouched: start, committed: start, open_end: start, end, islands: Vec::new() }
    }

    /// Makes sure that the space is accessible up to `top`, if `open` succeeds for the addresses that are not yet.
    #[inline]
    pub fn open_to(&mut self, top: usize, open: impl FnOnce(Range<usize>) -> bool) -> bool {
        let needed = self.end.min(top + OPEN_MARGIN);
        let step_end = self.end.min(needed.next_multiple_of(OPEN_STEP));
        if needed > self.open_end && open(self.open_end..step_end) {
            self.open_end = step_end;
        }
        needed <= self.open_end
    }

    /// The huge pages that nothing has been written to.
    pub fn fresh_pages(&self) -> Range<usize> {
        self.untouched.next_multiple_of(HUGE_PAGE)..self.open_end
    }

    /// The fresh pages that the next `bytes` need, which the caller is to commit.
    pub fn pages_to_commit(&mut self, bytes: usize) -> Range<usize> {
        let pages = self.fresh_pages().start..self.open_end.min(self.top + bytes);
        self.committed_to(pages.end);
        pages
    }

    pub fn committed_to(&mut self, end: usize) {
        self.committed = self.committed.max(end.next_multiple_of(HUGE_PAGE));
    }

    /// Covers all the objects of the space.
    pub fn range(&self) -> Range<usize> {
        self.start..self.islands.first().map_or(self.top, |highest| highest.end)
    }

    pub fn used(&self) -> usize {
        self.top - self.start + self.island_bytes()
    }

    pub fn islands(&self) -> &[Range<usize>] {
        &self.islands
    }

    pub fn island_bytes(&self) -> usize {
        self.islands.iter().map(Range::len).sum()
    }

    /// Moves `top` past the islands that leave no room for `bytes`.
    pub fn skip_islands(&mut self, bytes: usize) {
        while let Some(island) = self.islands.pop_if(|lowest| lowest.start < self.top + bytes) {
            self.top = island.end;
        }
    }

    /// What can be taken in one piece.
    pub fn room(&self) -> usize {
        self.islands.last().map_or(self.end - COPY_OVERRUN, |lowest| lowest.start).saturating_sub(self.top)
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

    /// Empties the space of all but those of the `immovable` arrays that lie in it.
    pub fn clear(&mut self, immovable: &[Range<usize>]) {
        let addresses = self.start..self.end;
        self.top = self.start;
        self.islands = immovable.iter().rev().filter(|array| addresses.contains(&array.start)).cloned().collect();
    }

    /// Returns to the kernel, and closes, what is free and lies beyond the first `bytes`.
    pub fn release_beyond(&mut self, bytes: usize) {
        let kept = (self.range().end.max(self.start + bytes) + OPEN_MARGIN).next_multiple_of(HUGE_PAGE);
        if kept < self.committed.min(self.open_end) {
            // SAFETY: nothing lives there, and spaces end on huge page boundaries.
            unsafe { mapping::close_heap(kept..self.open_end) };
            (self.untouched, self.committed, self.open_end) = (self.untouched.min(kept), kept, kept);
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
        let sizes = [self.old + OVERDRAFT, self.survivor, self.eden, self.survivor].map(Self::padded);
        let latest_start = (region::HEAP.end - sizes.iter().sum::<usize>()).min(region::CLASS_FILES.end);
        let mut boundaries = [if mapping::is_address_space_limited() { region::HEAP.start } else { latest_start }; 5];
        for (index, size) in sizes.into_iter().enumerate() {
            boundaries[index + 1] = boundaries[index] + size;
        }
        boundaries
    }
}

pub struct Spaces {
    pub pinned: PinnedSpace,
    pub old: Space,
    pub eden: Space,
    /// Holds what survived the last young collection.
    pub survivors: Space,
    /// Empty between collections, but for islands.
    pub spare: Space,
    /// Covers the pinned and old spaces.
    pub starts: ObjectStarts,
}

impl Spaces {
    pub fn used(&self) -> usize {
        self.old.used() + self.young_used()
    }

    pub fn young_used(&self) -> usize {
        self.young().iter().map(|space| space.used()).sum()
    }

    pub fn young(&self) -> [&Space; 3] {
        [&self.survivors, &self.eden, &self.spare]
    }

    /// Every young object is at or above this address, and every other object below it.
    pub fn young_start(&self) -> usize {
        self.survivors.start.min(self.spare.start)
    }

    /// The occupied parts of the spaces whose objects move, in address order.
    pub fn movable(&self) -> [Range<usize>; 4] {
        let mut ranges = [self.old.range(), self.survivors.range(), self.eden.range(), self.spare.range()];
        ranges.sort_by_key(|range| range.start);
        ranges
    }
}
