//! Allocation, barriers and the generational moving collector.
//!
//! The heap is four spaces in address order: old, a survivor space, eden, the other survivor space. A young collection
//! (`scavenge`) copies what is live in eden and one survivor space. A full collection (`mark`, then `compact`) slides
//! everything live to the bottom of the old space. No decision depends on time or on addresses.

mod bitmap;
mod cards;
mod commit;
mod compact;
mod gang;
mod heap;
mod mapping;
mod mark;
mod object;
mod occupancy;
mod pinned;
mod references;
mod scavenge;
mod sizing;
mod soft;
mod space;
mod verify;

use std::cell::Cell;

use ijen_abi::Ref;

pub use cards::{mark_card, mark_cards};
pub use heap::Heap;
pub use mapping::{HUGE_PAGE, close_offsets, open_addresses, open_offsets};
pub use object::size_of_object;
pub use occupancy::{Fill, Occupancy};
pub use soft::DEFAULT_SOFT_LIFETIME;

/// The most that 32-bit references reach, once the young spaces and the rest of the region are taken off.
pub const MAX_HEAP_BYTES: usize = 28 << 30;

#[derive(Clone, Copy, Debug)]
pub struct Config {
    pub max_bytes: usize,
    /// The old generation may grow this far before the first full collection.
    pub initial_bytes: usize,
    /// How many threads collect, if that is not to follow from the work and the processors. With one, a run repeats.
    pub workers: Option<usize>,
    pub processors: usize,
    /// For how many ticks of the collector's clock each free MiB keeps a softly reachable object that nobody reads.
    pub soft_lifetime: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum ReserveError {
    #[error("The maximum heap size of {} MiB is over the limit of {} MiB", .0 >> 20, MAX_HEAP_BYTES >> 20)]
    TooLarge(usize),
    #[error("Could not reserve {} MiB of address space for the object heap: {source}", bytes >> 20)]
    Refused { bytes: usize, source: std::io::Error },
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Collection {
    Young,
    /// A young collection that leaves no survivor in the young generation.
    YoungPromotingAll,
    Full,
    FullClearingSoft,
}

#[derive(Clone, Copy, Debug)]
pub struct Report {
    pub full: bool,
    pub before: Occupancy,
    pub after: Occupancy,
    /// What soft references are to record when they are read from now on.
    pub clock: i64,
}

/// The references that lie outside the heap. A collection may ask more than once; each call visits each slot once.
pub trait Roots {
    fn strong(&mut self, visit: &mut dyn FnMut(&Cell<Ref>));
    /// Slots that follow their object while it lives, finalizers included, and are then set to null.
    fn weak(&mut self, visit: &mut dyn FnMut(&Cell<Ref>));
    /// The pinned objects to keep, besides those that references lead to.
    fn pinned(&mut self, visit: &mut dyn FnMut(Ref));
    /// Pinned objects, each with its owners. One is kept only while all of its owners are.
    fn dependents(&mut self, visit: &mut dyn FnMut(&[Ref], Ref));
    /// Arrays of primitives that must stay alive and in their places, since C code has their addresses.
    fn immovable(&mut self, visit: &mut dyn FnMut(Ref));
    /// The head of the list, chained through `Reference.discovered`, that the collector puts cleared references on.
    /// `strong` visits it too.
    fn pending_references(&mut self) -> &Cell<Ref>;
}
