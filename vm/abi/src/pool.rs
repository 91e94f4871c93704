//! Hands out pieces of one of the region's ranges, and takes them back.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Memory is opened in steps that end on multiples of this, so that it can have huge pages.
const STEP: usize = 4 << 20;

/// Makes a part of a pool's range accessible, and returns whether the system allowed that.
pub type Open = fn(Range<usize>) -> bool;

/// Pieces are aligned if the start of the range and all their sizes are.
pub struct Pool(Mutex<State>);

struct State {
    /// What lies above every piece in use.
    unused: Range<usize>,
    /// Memory from here on has not been opened.
    open_end: usize,
    open: Open,
    used_bytes: usize,
    gap_bytes: usize,
    /// The gaps between pieces, as start and size. No two touch.
    gaps: BTreeMap<usize, usize>,
    /// The same, as size and start.
    by_size: BTreeSet<(usize, usize)>,
}

impl State {
    fn add_gap(&mut self, gap: Range<usize>) {
        self.gap_bytes += gap.len();
        self.gaps.insert(gap.start, gap.len());
        self.by_size.insert((gap.len(), gap.start));
    }

    fn remove_gap(&mut self, start: usize) -> usize {
        let Some(size) = self.gaps.remove(&start) else { return 0 };
        self.by_size.remove(&(size, start));
        self.gap_bytes -= size;
        size
    }

    /// Whether there are this many bytes above every piece in use. If so, they are open.
    fn open_on_top(&mut self, bytes: usize) -> bool {
        if bytes > self.unused.len() {
            return false;
        }
        let needed_end = self.unused.start + bytes;
        let step_end = needed_end.next_multiple_of(STEP).min(self.unused.end);
        if needed_end > self.open_end && (self.open)(self.open_end..step_end) {
            self.open_end = step_end;
        }
        needed_end <= self.open_end
    }
}

impl Pool {
    pub const fn new(range: Range<usize>, open: Open) -> Pool {
        Pool(Mutex::new(State {
            open_end: range.start,
            unused: range,
            open,
            used_bytes: 0,
            gap_bytes: 0,
            gaps: BTreeMap::new(),
            by_size: BTreeSet::new(),
        }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The start of a piece, from the gap that fits best or else from the top.
    pub fn take(&self, bytes: usize) -> Option<usize> {
        let state = &mut *self.state();
        let start = if let Some(&(size, start)) = state.by_size.range((bytes, 0)..).next() {
            state.remove_gap(start);
            if size > bytes {
                state.add_gap(start + bytes..start + size);
            }
            start
        } else if state.open_on_top(bytes) {
            state.unused.start += bytes;
            state.unused.start - bytes
        } else {
            return None;
        };
        state.used_bytes += bytes;
        Some(start)
    }

    pub fn give_back(&self, mut piece: Range<usize>) {
        let state = &mut *self.state();
        state.used_bytes -= piece.len();
        piece.end += state.remove_gap(piece.end);
        if let Some((&start, &size)) = state.gaps.range(..piece.start).next_back()
            && start + size == piece.start
        {
            piece.start -= state.remove_gap(start);
        }
        if piece.end == state.unused.start {
            state.unused.start = piece.start;
        } else {
            state.add_gap(piece);
        }
    }

    pub fn used_bytes(&self) -> usize {
        self.state().used_bytes
    }

    /// Whether a piece of this size can be had, with `spare` bytes left over anywhere.
    pub fn has_room(&self, bytes: usize, spare: usize) -> bool {
        let state = &mut *self.state();
        let fits = state.by_size.range((bytes, 0)..).next().is_some() || state.open_on_top(bytes);
        fits && state.open_on_top((bytes + spare).saturating_sub(state.gap_bytes))
    }
}

#[test]
fn pieces_that_are_given_back_join_and_are_reused() {
    let pool = Pool::new(100..200, |_| true);
    assert_eq!([10, 20, 30, 40, 1].map(|bytes| pool.take(bytes)), [Some(100), Some(110), Some(130), Some(160), None]);
    [100..110, 130..160, 110..130].into_iter().for_each(|piece| pool.give_back(piece));
    assert!(pool.has_room(50, 10) && !pool.has_room(50, 11));
    assert_eq!((pool.take(55), pool.take(6), pool.used_bytes()), (Some(100), None, 95));
    [100..155, 160..200].into_iter().for_each(|piece| pool.give_back(piece));
    assert!(pool.has_room(100, 0));
}

#[test]
fn memory_that_cannot_be_opened_is_not_handed_out() {
    let pool = Pool::new(0..3 * STEP, |range| range.end <= STEP);
    assert_eq!([STEP - 8, 16, 8].map(|bytes| pool.take(bytes)), [Some(0), None, Some(STEP - 8)]);
}
