//! Where copies go. Each worker fills chunks of a space; a lone worker's chunks adjoin, so it leaves no gaps.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::cards::ObjectStarts;
use crate::mapping;
use crate::space::COPY_OVERRUN;

pub const CHUNK: usize = 32 << 10;
/// A larger object that does not fit gets room of its own, so that less than this much of a chunk is wasted.
pub const MAX_WASTE: usize = CHUNK / 16;

/// The free part of a space.
pub struct Destination<'a> {
    top: AtomicUsize,
    /// The highest that `top` has been. What was given back may hold the copy of a worker that lost a race.
    reached: AtomicUsize,
    end: usize,
    /// For the old space.
    starts: Option<&'a ObjectStarts>,
}

impl<'a> Destination<'a> {
    pub fn new(free: Range<usize>, starts: Option<&'a ObjectStarts>) -> Destination<'a> {
        Destination { top: free.start.into(), reached: free.start.into(), end: free.end, starts }
    }

    pub fn top(&self) -> usize {
        self.top.load(Ordering::Relaxed)
    }

    pub fn reached(&self) -> usize {
        self.reached.load(Ordering::Relaxed)
    }

    pub fn buffer(&self) -> Buffer<'_> {
        Buffer { top: 0, end: 0, destination: self }
    }

    fn take(&self, least: usize, wanted: usize) -> Option<Range<usize>> {
        let advance = |top: usize| (top + least <= self.end).then(|| self.end.min(top + wanted));
        let start = self.top.fetch_update(Ordering::AcqRel, Ordering::Relaxed, advance).ok()?;
        let end = advance(start)?;
        self.reached.fetch_max(end, Ordering::Relaxed);
        Some(start..end)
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
        if size >= MAX_WASTE && self.destination.top() != self.end {
            return Some(self.destination.take(size, size)?.start);
        }
        self.retire();
        let needed = size + COPY_OVERRUN;
        Range { start: self.top, end: self.end } = self.destination.take(needed, needed.max(CHUNK))?;
        self.allocate(size)
    }

    /// Undoes the last allocation.
    pub fn free(&mut self, copy: Range<usize>) {
        if copy.end == self.top { self.top = copy.start } else { self.destination.give_back(copy) }
    }

    pub fn retire(&mut self) {
        let unused = std::mem::take(&mut self.top)..std::mem::take(&mut self.end);
        if !unused.is_empty() {
            self.destination.give_back(unused);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_that_was_given_back_counts_as_written() {
        for size in [64, MAX_WASTE, 4 * CHUNK] {
            let destination = Destination::new(CHUNK..usize::MAX, None);
            let mut buffer = destination.buffer();
            let copy = buffer.allocate(size).unwrap();
            buffer.free(copy..copy + size);
            buffer.retire();
            assert_eq!(destination.top(), copy);
            assert!(destination.reached() >= copy + size);
        }
    }
}
