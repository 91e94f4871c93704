//! Hands out pieces of one of the region's ranges, and takes them back.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Pieces are aligned if the start of the range and all their sizes are.
pub struct Pool(Mutex<State>);

struct State {
    /// What lies above every piece in use.
    unused: Range<usize>,
    used_bytes: usize,
    /// The gaps between pieces, as start and size. No two touch.
    gaps: BTreeMap<usize, usize>,
    /// The same, as size and start.
    by_size: BTreeSet<(usize, usize)>,
}

impl State {
    fn add_gap(&mut self, gap: Range<usize>) {
        self.gaps.insert(gap.start, gap.len());
        self.by_size.insert((gap.len(), gap.start));
    }

    fn remove_gap(&mut self, start: usize) -> usize {
        self.gaps.remove(&start).inspect(|&size| _ = self.by_size.remove(&(size, start))).unwrap_or(0)
    }
}

impl Pool {
    pub const fn new(range: Range<usize>) -> Pool {
        Pool(Mutex::new(State { unused: range, used_bytes: 0, gaps: BTreeMap::new(), by_size: BTreeSet::new() }))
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
        } else if bytes <= state.unused.len() {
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

    /// The room above every piece in use.
    pub fn unused_bytes(&self) -> usize {
        self.state().unused.len()
    }
}

#[test]
fn pieces_that_are_given_back_join_and_are_reused() {
    let pool = Pool::new(100..200);
    assert_eq!([10, 20, 30, 40, 1].map(|bytes| pool.take(bytes)), [Some(100), Some(110), Some(130), Some(160), None]);
    [100..110, 130..160, 110..130].into_iter().for_each(|piece| pool.give_back(piece));
    assert_eq!((pool.take(55), pool.take(6), pool.used_bytes()), (Some(100), None, 95));
    [100..155, 160..200].into_iter().for_each(|piece| pool.give_back(piece));
    assert_eq!(pool.unused_bytes(), 100);
}
