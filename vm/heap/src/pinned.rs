//! The space of objects that never move. Full collections sweep it, and its gaps are filled again first.

use std::collections::BTreeSet;
use std::ops::Range;

use ijen_abi::region::{self, PINNED};

use crate::bitmap::Bitmap;
use crate::cards::ObjectStarts;
use crate::mapping;
use crate::space::Space;

pub struct PinnedSpace {
    space: Space,
    /// The size and address of each gap, so that the best fit comes first. Gaps are zeroed.
    gaps: BTreeSet<(usize, usize)>,
}

impl PinnedSpace {
    pub fn new() -> PinnedSpace {
        PinnedSpace {
            space: Space::new(region::base() + PINNED.start..region::base() + PINNED.end),
            gaps: BTreeSet::new(),
        }
    }

    pub fn range(&self) -> Range<usize> {
        self.space.range()
    }

    pub fn allocate(&mut self, bytes: usize, open: impl FnOnce(Range<usize>) -> bool) -> Option<Range<usize>> {
        if let Some(&(size, start)) = self.gaps.range((bytes, 0)..).next() {
            self.gaps.remove(&(size, start));
            if size > bytes {
                self.gaps.insert((size - bytes, start + bytes));
            }
            return Some(start..start + bytes);
        }
        (bytes <= self.space.room() && self.space.open_to(self.space.top + bytes, open))
            .then(|| self.space.take(bytes).zeroed())
    }

    /// Frees everything that is not marked.
    ///
    /// # Safety
    /// `live` is the result of marking the whole heap.
    pub unsafe fn sweep(&mut self, live: &Bitmap, starts: &ObjectStarts) {
        self.gaps.clear();
        let range = self.range();
        for gap in live.gaps(range.clone()) {
            if gap.end == range.end {
                self.space.top = gap.start;
            } else {
                // SAFETY: nothing in the gap is live.
                unsafe { mapping::zero(gap.clone()) };
                self.gaps.insert((gap.len(), gap.start));
                starts.record_gap(gap);
            }
        }
        self.space.release_beyond(0);
    }
}
