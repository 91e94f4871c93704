//! Where copies go. Each worker fills chunks of a space; a lone worker's chunks adjoin, so it leaves no gaps.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::cards::ObjectStarts;
use crate::mapping::{self, HUGE_PAGE};
use crate::space::{COPY_OVERRUN, Space};

pub const CHUNK: usize = 32 << 10;
/// A larger object that does not fit gets room of its own, so that less than this much of a chunk is wasted.
pub const MAX_WASTE: usize = CHUNK / 16;
/// The most that is committed before it is needed.
const MAX_COMMIT_AHEAD: usize = 8 * HUGE_PAGE;

/// The free part of a space.
pub struct Destination<'a> {
    start: usize,
    top: AtomicUsize,
    end: usize,
    /// The first huge page that no worker has seen to, and where to stop.
    uncommitted: AtomicUsize,
    commit_end: usize,
    /// For the old space.
    starts: Option<&'a ObjectStarts>,
}

impl<'a> Destination<'a> {
    pub fn new(space: &Space, bytes: usize, starts: Option<&'a ObjectStarts>) -> Destination<'a> {
        let (start, end, uncommitted) = (space.top, space.top + bytes, space.fresh_pages());
        let commit_end = uncommitted.end.min(end);
        Destination { start, top: start.into(), end, uncommitted: uncommitted.start.into(), commit_end, starts }
    }

    pub fn top(&self) -> usize {
        self.top.load(Ordering::Relaxed)
    }

    pub fn committed(&self) -> usize {
        self.uncommitted.load(Ordering::Relaxed)
    }

    pub fn buffer(&self, has_rivals: bool) -> Buffer<'_> {
        Buffer { top: 0, end: 0, has_rivals, destination: self }
    }

    /// Workers that meet at a fresh huge page each have the kernel clear one, and all but one are thrown away. So they
    /// take turns at the pages ahead, the further ahead the more they have copied.
    fn commit_ahead(&self) {
        let top = self.top();
        let wanted = self.commit_end.min(top + MAX_COMMIT_AHEAD.min((top - self.start) / 2));
        let advance = |page: usize| (page < wanted).then_some(page + HUGE_PAGE);
        if let Ok(page) = self.uncommitted.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance) {
            mapping::commit(page);
        }
    }

    fn take(&self, least: usize, wanted: usize) -> Option<Range<usize>> {
        let advance = |top: usize| (top + least <= self.end).then(|| self.end.min(top + wanted));
        let start = self.top.fetch_update(Ordering::AcqRel, Ordering::Relaxed, advance).ok()?;
        Some(start..advance(start)?)
    }

    /// Takes back the end of the space, and makes any other range a gap.
    fn give_back(&self, unused: Range<usize>) {
        if self.top.compare_exchange(unused.end, unused.start, Ordering::AcqRel, Ordering::Relaxed).is_err() {
            // SAFETY: the range was taken from here, and holds no object.
            unsafe { mapping::zero(unused.clone()) };
            self.starts.inspect(|starts| starts.record_gap(unused));
        }
    }
}

pub struct Buffer<'a> {
    top: usize,
    end: usize,
    has_rivals: bool,
    destination: &'a Destination<'a>,
}

impl Buffer<'_> {
    /// Room for a copy, and after a small one for its overrun.
    #[inline(always)]
    pub fn allocate(&mut self, size: usize) -> Option<usize> {
        if self.top + size + COPY_OVERRUN > self.end {
            return self.allocate_slowly(size);
        }
        self.top += size;
        Some(self.top - size)
    }

    #[cold]
    fn allocate_slowly(&mut self, size: usize) -> Option<usize> {
        if self.has_rivals {
            self.destination.commit_ahead();
        }
        if size >= MAX_WASTE && self.destination.top() != self.end {
            return Some(self.destination.take(size, size)?.start);
        }
        self.retire();
        let needed = size + COPY_OVERRUN;
        Range { start: self.top, end: self.end } = self.destination.take(needed, needed.max(CHUNK))?;
        self.allocate(size)
    }

    pub fn retire(&mut self) {
        let unused = std::mem::take(&mut self.top)..std::mem::take(&mut self.end);
        if !unused.is_empty() {
            self.destination.give_back(unused);
        }
    }
}
