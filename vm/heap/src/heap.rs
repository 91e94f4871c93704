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
use crate::object::{Object, objects_in, size_of_object};
use crate::pinned::PinnedSpace;
use crate::sizing::Sizing;
use crate::soft::SoftPolicy;
use crate::space::{Block, OVERDRAFT, Space, Spaces};
use crate::{
    Collection, Config, Fill, MAX_HEAP_BYTES, Occupancy, Report, ReserveError, Roots, compact, mapping, mark,
    references, scavenge, verify,
};

/// Zeroing a buffer brings it into the cache, where it should still be when objects are written to it.
const TLAB_SIZE: usize = 32 << 10;
/// A larger object that does not fit in the thread's buffer goes beside it, so that its remainder is not wasted.
const MAX_TLAB_WASTE: usize = TLAB_SIZE / 8;

/// There can be one heap at a time, since it owns the region.
pub struct Heap {
    state: Mutex<State>,
    config: Config,
    class_files: Range<usize>,
    _region: Mapping,
}

struct State {
    max_bytes: usize,
    spaces: Spaces,
    sizing: Sizing,
    soft: SoftPolicy,
    /// The bytes that the last collection left in eden. They do not count towards its size.
    eden_islands: usize,
    /// The dead bytes that the last full collection had to leave below an immovable array.
    stranded: usize,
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
        let class_files = region::CLASS_FILES.start..old;
        let [old, survivors, eden, spare] = [old..lower, lower..eden, eden..upper, upper..end]
            .map(|offsets| Space::new(region::base() + offsets.start..region::base() + offsets.end));
        let spaces = Spaces { pinned: PinnedSpace::new(), old, eden, survivors, spare, starts };
        let soft = SoftPolicy::new(config.soft_lifetime, config.max_bytes);
        let mut state = State {
            max_bytes: config.max_bytes,
            spaces,
            sizing,
            soft,
            eden_islands: 0,
            stranded: 0,
            marks,
            destinations,
            committer: None,
        };
        if !state.open_for(0, 0) {
            return Err(ReserveError::Refused { bytes: end, source: std::io::Error::last_os_error() });
        }
        Ok(Heap { state: Mutex::new(state), config, class_files, _region: mapping })
    }

    /// The part of `region::CLASS_FILES` that the heap has left free.
    pub fn class_file_range(&self) -> Range<usize> {
        self.class_files.clone()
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
        let block = self.state.lock().take_old(bytes, 0)?;
        Some(Ref::from_address(block.zeroed().start))
    }

    /// The same for an object that the program is supposed to have already. It may take the heap a little past its
    /// maximum, and then all other allocations fail until there is room again.
    pub fn overdraw(&self, bytes: usize) -> Option<Ref> {
        let block = self.state.lock().take_old(bytes, OVERDRAFT)?;
        Some(Ref::from_address(block.zeroed().start))
    }

    /// Zeroed memory for an object that never moves. It does not count towards the maximum heap size.
    pub fn allocate_pinned(&self, bytes: usize) -> Option<Ref> {
        let State { spaces, marks, destinations, .. } = &mut *self.state.lock();
        let tables = Tables { marks, destinations, starts: Some(&spaces.starts) };
        let range = spaces.pinned.allocate(bytes.next_multiple_of(ALIGNMENT), |range| tables.open(range))?;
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
        let (before, old_before) = (state.occupancy(), state.spaces.old.used());
        let (allocated, immovable) = (state.spaces.eden.used(), immovable_arrays(roots));
        let promotes_all = collection == Collection::YoungPromotingAll;
        let mut full = collection != Collection::Young && !promotes_all || state.is_full_due(needed_bytes);
        if !full {
            // SAFETY: promised by the caller.
            unsafe { state.collect_young(promotes_all, &immovable, roots) };
            full = needed_bytes > 0 && !state.has_room(needed_bytes);
        }
        if full {
            let clears_soft = collection == Collection::FullClearingSoft;
            let soft_since = if clears_soft { references::CLEAR_SOFT } else { state.soft.kept_since() };
            // SAFETY: promised by the caller.
            unsafe { state.collect_fully(soft_since, needed_bytes, &immovable, roots) };
        }
        let used_after = state.spaces.used();
        state.soft.after_collection(allocated, full.then_some(used_after));
        if needed_bytes > 0 && state.sizing.commits_ahead() {
            let promoted = state.spaces.old.used().saturating_sub(old_before).min(state.old_room());
            let eden = state.eden_room();
            state.open_for(eden, 0);
            let spaces = &mut state.spaces;
            state.committer = Committer::start(spaces.eden.pages_to_commit(eden), spaces.old.pages_to_commit(promoted));
        }
        Report { full, before, after: state.occupancy(), clock: state.soft.clock() }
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

    /// After a full collection, these are all the objects but the pinned ones and some arrays of primitives.
    ///
    /// # Safety
    /// The world is stopped.
    pub unsafe fn for_each_old_object(&self, visit: impl FnMut(Ref)) {
        let old = self.state.lock().spaces.old.range();
        // SAFETY: the old space holds only objects and gaps.
        unsafe { objects_in(old) }.map(Object::reference).for_each(visit);
    }

    /// Whether this many bytes would fit after a full collection at a time when every old array may move.
    pub fn would_fit_if_all_moved(&self, bytes: usize) -> bool {
        let state = self.state.lock();
        bytes <= state.free() + state.stranded
    }

    pub fn is_old(&self, object: Ref) -> bool {
        object.address() < self.state.lock().spaces.young_start()
    }

    pub fn used(&self) -> usize {
        self.state.lock().spaces.used()
    }

    /// How far the heap may fill before it is next resized.
    pub fn committed(&self) -> usize {
        self.state.lock().committed()
    }

    /// [`Heap::used`] and [`Heap::committed`] by space.
    pub fn occupancy(&self) -> Occupancy {
        self.state.lock().occupancy()
    }

    pub fn max(&self) -> usize {
        self.config.max_bytes
    }
}

/// Their addresses, ascending and each once.
fn immovable_arrays(roots: &mut dyn Roots) -> Vec<Range<usize>> {
    let mut arrays = Vec::new();
    // SAFETY: a root points at an object.
    roots.immovable(&mut |array| arrays.push(array.address()..array.address() + unsafe { size_of_object(array) }));
    arrays.sort_unstable_by_key(|array| array.start);
    arrays.dedup();
    arrays
}

/// The side tables, which are opened along with the part of a space that they describe.
struct Tables<'a> {
    marks: &'a Bitmap,
    destinations: &'a Table<u32>,
    /// Not for a young space.
    starts: Option<&'a ObjectStarts>,
}

impl Tables<'_> {
    fn open(&self, addresses: Range<usize>) -> bool {
        let cards = || cards::cards_of(&addresses);
        mapping::open_addresses(addresses.clone())
            && cards::open(cards())
            && self.marks.open(cards())
            && self.destinations.open(cards())
            && self.starts.is_none_or(|starts| starts.open(cards()))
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
        let eden = &self.spaces.eden;
        let budget = (self.sizing.eden + self.eden_islands).saturating_sub(eden.used());
        budget.min(self.free()) / ALIGNMENT * ALIGNMENT
    }

    /// Opens what allocating this much more would need. The old space also stays open for all that is young, so that
    /// a collection cannot fail.
    fn open_for(&mut self, eden_bytes: usize, old_bytes: usize) -> bool {
        let young = self.spaces.young_used() + eden_bytes;
        let State { spaces: Spaces { eden, old, starts, .. }, marks, destinations, .. } = self;
        eden.open_to(eden.top + eden_bytes, |range| Tables { marks, destinations, starts: None }.open(range))
            && old.open_to(old.top + old_bytes + young, |range| {
                Tables { marks, destinations, starts: Some(starts) }.open(range)
            })
    }

    fn old_room(&self) -> usize {
        self.sizing.old_limit.saturating_sub(self.spaces.old.used()).min(self.free())
    }

    fn committed(&self) -> usize {
        let Spaces { old, survivors, eden, .. } = &self.spaces;
        let young = self.sizing.eden.max(eden.used()) + survivors.used();
        (self.sizing.old_limit.max(old.used()) + young).min(self.max_bytes)
    }

    fn occupancy(&self) -> Occupancy {
        let Spaces { eden, survivors, old, .. } = &self.spaces;
        let room = self.committed().saturating_sub(self.spaces.used());
        let eden_room = self.eden_room().min(room);
        let fill = |space: &Space, room| Fill { used: space.used(), committed: space.used() + room };
        Occupancy { eden: fill(eden, eden_room), survivors: fill(survivors, 0), old: fill(old, room - eden_room) }
    }

    fn has_room(&mut self, bytes: usize) -> bool {
        if self.sizing.is_large(bytes) {
            return bytes <= self.old_room() && self.open_for(0, bytes);
        }
        self.sizing.admit(bytes);
        self.spaces.eden.skip_islands(bytes);
        bytes <= self.eden_room().min(self.spaces.eden.room()) && self.open_for(bytes.max(TLAB_SIZE), 0)
    }

    /// At least `bytes` and at most `wanted`.
    fn take(&mut self, bytes: usize, wanted: usize) -> Option<Block> {
        if !self.has_room(bytes) {
            None
        } else if self.sizing.is_large(bytes) {
            self.take_old(bytes, 0)
        } else {
            Some(self.spaces.eden.take(wanted.min(self.eden_room()).min(self.spaces.eden.room())))
        }
    }

    fn take_old(&mut self, bytes: usize, overdraft: usize) -> Option<Block> {
        let fits = self.spaces.used() + bytes <= self.max_bytes + overdraft && self.open_for(0, bytes);
        let block = fits.then(|| self.spaces.old.take(bytes))?;
        admit_outside_eden(&self.spaces.starts, &block.range);
        Some(block)
    }

    fn is_full_due(&self, needed_bytes: usize) -> bool {
        let large_bytes = if self.sizing.is_large(needed_bytes) { needed_bytes } else { 0 };
        self.spaces.old.used().saturating_add(large_bytes) > self.sizing.old_limit
    }

    /// # Safety
    /// As for [`Heap::collect`].
    unsafe fn collect_young(&mut self, promotes_all: bool, immovable: &[Range<usize>], roots: &mut dyn Roots) {
        let was_filled = self.spaces.eden.used() >= self.sizing.eden / 2;
        let mut tenuring = self.sizing.tenuring();
        let State { spaces: Spaces { spare, .. }, marks, destinations, .. } = self;
        let open = |range| Tables { marks, destinations, starts: None }.open(range);
        if promotes_all || !spare.open_to(spare.start + tenuring.survivor_bytes, open) {
            tenuring.age = 0;
        }
        let workers = self.sizing.young_workers();
        let waste = scavenge::max_waste(workers, self.spaces.young_used());
        let workers = if workers > 1 && waste <= self.free() && self.open_for(0, waste) { workers } else { 1 };
        // SAFETY: promised by the caller.
        let work = unsafe { scavenge::scavenge(&mut self.spaces, tenuring, immovable, workers, roots) };
        self.eden_islands = self.spaces.eden.used();
        // A collection that was forced early says nothing about the right size.
        if was_filled {
            self.sizing.after_young(&work, self.spaces.old.used());
            self.release_young(2 * self.sizing.eden);
        }
    }

    /// # Safety
    /// As for [`Heap::collect`].
    unsafe fn collect_fully(
        &mut self,
        soft_since: i64,
        needed_bytes: usize,
        immovable: &[Range<usize>],
        roots: &mut dyn Roots,
    ) {
        let old_before = self.spaces.old.used();
        let workers = self.sizing.full_workers(old_before);
        // SAFETY: promised by the caller.
        self.stranded = unsafe {
            mark::mark(&self.marks, soft_since, workers, roots);
            compact::compact(&mut self.spaces, &mut self.marks, &mut self.destinations, immovable, workers, roots)
        };
        self.eden_islands = self.spaces.eden.used();
        self.sizing.after_full(old_before, self.spaces.old.used(), needed_bytes);
        let (old, eden) = if needed_bytes == 0 { (0, 0) } else { (self.sizing.old_limit, self.sizing.eden) };
        // The old space stays open for the islands.
        self.spaces.old.release_beyond(self.spaces.used().max(old + eden));
        self.release_young(eden.min(self.free()));
    }

    /// Keeps the memory that an eden of this size needs.
    fn release_young(&mut self, eden: usize) {
        let Spaces { eden: eden_space, survivors, spare, .. } = &mut self.spaces;
        [eden_space, survivors, spare].into_iter().for_each(|space| space.release_beyond(eden));
    }
}
