//! The heap as the runtime sees it: allocation, and the choice between collections.

use std::ops::Range;

use ijen_abi::object::ALIGNMENT;
use ijen_abi::region::{self, CARD_SHIFT};
use ijen_abi::{Ref, Tlab};
use parking_lot::Mutex;

use crate::bitmap::Bitmap;
use crate::cards::{self, ObjectStarts};
use crate::commit::Committer;
use crate::mapping::{Mapping, Table};
use crate::object::{Object, objects_in};
use crate::pinned::PinnedSpace;
use crate::sizing::Sizing;
use crate::space::{Block, Space, Spaces};
use crate::{Collection, Config, MAX_HEAP_BYTES, Report, ReserveError, Roots, compact, mark, scavenge, verify};

/// Zeroing a buffer brings it into the cache, where it should still be when objects are written to it.
const TLAB_SIZE: usize = 32 << 10;
/// A larger object that does not fit in the thread's buffer goes beside it, so that its remainder is not wasted.
const MAX_TLAB_WASTE: usize = TLAB_SIZE / 8;

/// There can be one heap at a time, since it owns the region.
pub struct Heap {
    state: Mutex<State>,
    config: Config,
    _region: Mapping,
}

struct State {
    max_bytes: usize,
    spaces: Spaces,
    sizing: Sizing,
    /// Clear between collections.
    marks: Bitmap,
    destinations: Table<u32>,
    committer: Option<Committer>,
}

impl Heap {
    pub fn new(config: Config) -> Result<Heap, ReserveError> {
        if config.max_bytes > MAX_HEAP_BYTES {
            return Err(ReserveError::TooLarge(config.max_bytes));
        }
        let sizing = Sizing::new(config);
        let [old, lower, eden, upper, end] = sizing.extents().boundaries();
        let (starts, marks, destinations) =
            (ObjectStarts::new(lower)?, Bitmap::new(end)?, Table::new(end >> CARD_SHIFT)?);
        let mapping = Mapping::region(end)?;
        let [old, survivors, eden, spare] = [old..lower, lower..eden, eden..upper, upper..end]
            .map(|offsets| Space::new(region::base() + offsets.start..region::base() + offsets.end));
        let spaces = Spaces { pinned: PinnedSpace::new(), old, eden, survivors, spare, starts };
        let state = State { max_bytes: config.max_bytes, spaces, sizing, marks, destinations, committer: None };
        Ok(Heap { state: Mutex::new(state), config, _region: mapping })
    }

    /// Zeroed memory for an object whose header the caller writes. `None` asks for a collection.
    #[inline]
    pub fn allocate(&self, tlab: &Tlab, bytes: usize) -> Option<Ref> {
        debug_assert!(bytes > 0 && bytes.is_multiple_of(ALIGNMENT));
        let top = tlab.top.get();
        if bytes <= tlab.end.get().saturating_sub(top) {
            tlab.top.set(top + bytes);
            return Some(Ref::from_address(top));
        }
        self.allocate_slowly(tlab, bytes)
    }

    fn allocate_slowly(&self, tlab: &Tlab, bytes: usize) -> Option<Ref> {
        let refills = bytes <= MAX_TLAB_WASTE;
        let block = self.state.lock().take(bytes, if refills { TLAB_SIZE } else { bytes })?;
        let Range { start, end } = block.zeroed();
        if refills {
            tlab.top.set(start + bytes);
            tlab.end.set(end);
        }
        Some(Ref::from_address(start))
    }

    /// The last resort after a full collection: only the maximum heap size limits it.
    pub fn allocate_old(&self, bytes: usize) -> Option<Ref> {
        let block = self.state.lock().take_old(bytes)?;
        Some(Ref::from_address(block.zeroed().start))
    }

    /// Zeroed memory for an object that never moves. It does not count towards the maximum heap size.
    pub fn allocate_pinned(&self, bytes: usize) -> Option<Ref> {
        let spaces = &mut self.state.lock().spaces;
        let range = spaces.pinned.allocate(bytes.next_multiple_of(ALIGNMENT))?;
        admit_outside_eden(&spaces.starts, &range);
        Some(Ref::from_address(range.start))
    }

    /// Collects, and makes room for an allocation of `needed_bytes` if it can. A young collection becomes a full one
    /// when that is due. A full collection that no allocation waits for also returns the free memory to the kernel.
    ///
    /// # Safety
    /// The world is stopped, every [`Tlab`] is empty, and `roots` covers every reference outside the heap.
    pub unsafe fn collect(&self, collection: Collection, needed_bytes: usize, roots: &mut dyn Roots) -> Report {
        let mut state = self.state.lock();
        state.committer = None;
        let (used_before, old_before) = (state.spaces.used(), state.spaces.old.used());
        let promotes_all = collection == Collection::YoungPromotingAll;
        let mut full = collection != Collection::Young && !promotes_all || state.is_full_due(needed_bytes);
        if !full {
            // SAFETY: promised by the caller.
            unsafe { state.collect_young(promotes_all, roots) };
            full = needed_bytes > 0 && !state.has_room(needed_bytes);
        }
        if full {
            // SAFETY: promised by the caller.
            unsafe { state.collect_fully(collection == Collection::FullClearingSoft, needed_bytes, roots) };
        }
        if needed_bytes > 0 && state.sizing.commits_ahead() {
            let promoted = state.spaces.old.used().saturating_sub(old_before).min(state.old_room());
            let eden = state.eden_room();
            let spaces = &mut state.spaces;
            state.committer = Committer::start(spaces.eden.pages_to_commit(eden), spaces.old.pages_to_commit(promoted));
        }
        Report { full, used_before, used_after: state.spaces.used(), committed: state.committed() }
    }

    /// Panics if a reference does not point at an object, or a card or a side table is wrong.
    ///
    /// # Safety
    /// The world is stopped.
    pub unsafe fn verify(&self, roots: &mut dyn Roots) {
        let state = &mut *self.state.lock();
        // SAFETY: promised by the caller.
        unsafe { verify::verify(&state.spaces, &mut state.marks, roots) };
    }

    /// After a full collection, these are all the objects but the pinned ones.
    ///
    /// # Safety
    /// The world is stopped.
    pub unsafe fn for_each_old_object(&self, visit: impl FnMut(Ref)) {
        let old = self.state.lock().spaces.old.range();
        // SAFETY: the old space holds only objects and gaps.
        unsafe { objects_in(old) }.map(Object::reference).for_each(visit);
    }

    pub fn used(&self) -> usize {
        self.state.lock().spaces.used()
    }

    /// How far the heap may fill before it is next resized.
    pub fn committed(&self) -> usize {
        self.state.lock().committed()
    }

    pub fn max(&self) -> usize {
        self.config.max_bytes
    }
}

fn admit_outside_eden(starts: &ObjectStarts, object: &Range<usize>) {
    starts.record(object.clone());
    cards::mark_cards(object.start, object.len());
}

impl State {
    fn free(&self) -> usize {
        self.max_bytes.saturating_sub(self.spaces.used())
    }

    fn eden_room(&self) -> usize {
        self.sizing.eden.saturating_sub(self.spaces.eden.used()).min(self.free()) / ALIGNMENT * ALIGNMENT
    }

    fn old_room(&self) -> usize {
        self.sizing.old_limit.saturating_sub(self.spaces.old.used()).min(self.free())
    }

    fn committed(&self) -> usize {
        let Spaces { old, survivors, eden, .. } = &self.spaces;
        let young = self.sizing.eden.max(eden.used()) + survivors.used();
        (self.sizing.old_limit.max(old.used()) + young).min(self.max_bytes)
    }

    fn has_room(&mut self, bytes: usize) -> bool {
        if self.sizing.is_large(bytes) {
            return bytes <= self.old_room();
        }
        self.sizing.admit(bytes);
        bytes <= self.eden_room()
    }

    /// At least `bytes` and at most `wanted`.
    fn take(&mut self, bytes: usize, wanted: usize) -> Option<Block> {
        if !self.has_room(bytes) {
            None
        } else if self.sizing.is_large(bytes) {
            self.take_old(bytes)
        } else {
            Some(self.spaces.eden.take(wanted.min(self.eden_room())))
        }
    }

    fn take_old(&mut self, bytes: usize) -> Option<Block> {
        let block = (bytes <= self.free()).then(|| self.spaces.old.take(bytes))?;
        admit_outside_eden(&self.spaces.starts, &block.range);
        Some(block)
    }

    fn is_full_due(&self, needed_bytes: usize) -> bool {
        let large_bytes = if self.sizing.is_large(needed_bytes) { needed_bytes } else { 0 };
        self.spaces.old.used().saturating_add(large_bytes) > self.sizing.old_limit
    }

    /// # Safety
    /// As for [`Heap::collect`].
    unsafe fn collect_young(&mut self, promotes_all: bool, roots: &mut dyn Roots) {
        let was_filled = self.spaces.eden.used() >= self.sizing.eden / 2;
        let mut tenuring = self.sizing.tenuring();
        if promotes_all {
            tenuring.age = 0;
        }
        let (workers, young) = (self.sizing.young_workers(), self.spaces.used() - self.spaces.old.used());
        let workers = if scavenge::max_waste(workers, young) <= self.free() { workers } else { 1 };
        // SAFETY: promised by the caller.
        let work = unsafe { scavenge::scavenge(&mut self.spaces, tenuring, workers, roots) };
        // A collection that was forced early says nothing about the right size.
        if was_filled {
            self.sizing.after_young(&work, self.spaces.old.used());
            self.release_young(2 * self.sizing.eden);
        }
    }

    /// # Safety
    /// As for [`Heap::collect`].
    unsafe fn collect_fully(&mut self, clear_soft: bool, needed_bytes: usize, roots: &mut dyn Roots) {
        let old_before = self.spaces.old.used();
        let workers = self.sizing.full_workers(old_before);
        // SAFETY: promised by the caller.
        unsafe {
            mark::mark(&self.marks, clear_soft, workers, roots);
            compact::compact(&mut self.spaces, &mut self.marks, &mut self.destinations, workers, roots);
        }
        self.sizing.after_full(old_before, self.spaces.old.used(), needed_bytes);
        let (old, eden) = if needed_bytes == 0 { (0, 0) } else { (self.sizing.old_limit, self.sizing.eden) };
        self.spaces.old.release_beyond(old + eden);
        self.release_young(eden.min(self.free()));
    }

    /// Keeps the memory that an eden of this size needs.
    fn release_young(&mut self, eden: usize) {
        let Spaces { eden: eden_space, survivors, spare, .. } = &mut self.spaces;
        [eden_space, survivors, spare].into_iter().for_each(|space| space.release_beyond(eden));
    }
}
