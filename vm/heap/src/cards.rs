//! Card marking: how a young collection finds the references into the young generation from outside it.
//!
//! The card of each such slot is dirty. So are the cards of an object allocated outside eden, which means that a store
//! needs no barrier if there was no safepoint since its target was allocated.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicU32, Ordering};

use ijen_abi::Ref;
use ijen_abi::region::{self, CARD_SHIFT, CARDS, DIRTY_CARD};

use crate::ReserveError;
use crate::mapping::{self, Table};

pub const CARD_SIZE: usize = 1 << CARD_SHIFT;
const CLEAN_CARD: u8 = 0;

#[inline]
pub fn card_index(address: usize) -> usize {
    (address - region::base()) >> CARD_SHIFT
}

#[inline]
fn card_start(index: usize) -> usize {
    region::base() + (index << CARD_SHIFT)
}

/// The indices of the cards that overlap `range`.
#[inline]
pub fn cards_of(range: &Range<usize>) -> Range<usize> {
    if range.is_empty() { 0..0 } else { card_index(range.start)..card_index(range.end - 1) + 1 }
}

#[inline]
fn table() -> &'static [AtomicU8] {
    // SAFETY: the card table is mapped for as long as there are objects.
    unsafe { std::slice::from_raw_parts((region::base() + CARDS.start) as *const AtomicU8, CARDS.len()) }
}

pub fn open(cards: Range<usize>) -> bool {
    mapping::open_offsets(CARDS.start + cards.start..CARDS.start + cards.end)
}

/// The write barrier: call it after storing a reference in an object.
#[inline]
pub fn mark_card(slot_address: usize) {
    table()[card_index(slot_address)].store(DIRTY_CARD, Ordering::Relaxed);
}

/// The write barrier for a run of references.
#[inline]
pub fn mark_cards(start_address: usize, bytes: usize) {
    fill(cards_of(&(start_address..start_address + bytes)), DIRTY_CARD);
}

#[inline]
fn fill(cards: Range<usize>, value: u8) {
    table()[cards].iter().for_each(|card| card.store(value, Ordering::Relaxed));
}

pub fn is_dirty(address: usize) -> bool {
    table()[card_index(address)].load(Ordering::Relaxed) == DIRTY_CARD
}

pub fn clean(range: &Range<usize>) {
    fill(cards_of(range), CLEAN_CARD);
}

/// Cleans the first run of dirty cards in `range`, which starts on a card boundary, and returns what it covered.
///
/// # Safety
/// No other thread writes to those cards.
pub unsafe fn take_dirty_run(range: Range<usize>) -> Option<Range<usize>> {
    let indices = cards_of(&range);
    let atomic = &table()[indices.clone()];
    // SAFETY: promised by the caller, and this thread does not write while it holds the slice.
    let cards = unsafe { std::slice::from_raw_parts(atomic.as_ptr().cast::<u8>(), atomic.len()) };
    // Nearly all cards are clean: skip them a cache line at a time.
    let (lines, _) = cards.as_chunks::<64>();
    let skipped = 64 * lines.iter().take_while(|line| line.iter().fold(0, |all, card| all | card) == 0).count();
    let first = skipped + cards[skipped..].iter().position(|&card| card != CLEAN_CARD)?;
    let length = cards[first..].iter().take_while(|&&card| card != CLEAN_CARD).count();
    let run = indices.start + first..indices.start + first + length;
    fill(run.clone(), CLEAN_CARD);
    Some(card_start(run.start)..card_start(run.end).min(range.end))
}

/// For each card, the object that covers its first byte.
pub struct ObjectStarts(Table<AtomicU32>);

impl ObjectStarts {
    pub fn new(region_end: usize) -> Result<ObjectStarts, ReserveError> {
        Table::new(region_end >> CARD_SHIFT).map(ObjectStarts)
    }

    pub fn open(&self, cards: Range<usize>) -> bool {
        self.0.open(cards)
    }

    /// The cards whose first byte is in `range`.
    #[inline]
    fn cards_starting_in(range: &Range<usize>) -> Range<usize> {
        card_index(range.start + CARD_SIZE - 1)..card_index(range.end + CARD_SIZE - 1)
    }

    #[inline]
    pub fn record(&self, object: Range<usize>) {
        if (object.start - 1) ^ (object.end - 1) >= CARD_SIZE {
            let start = Ref::from_address(object.start).0;
            self.0[Self::cards_starting_in(&object)].iter().for_each(|entry| entry.store(start, Ordering::Relaxed));
        }
    }

    /// A walk can start anywhere in zeroed memory.
    pub fn record_gap(&self, gap: Range<usize>) {
        for card in Self::cards_starting_in(&gap) {
            self.0[card].store(Ref::from_address(card_start(card)).0, Ordering::Relaxed);
        }
    }

    /// Where to start walking to meet every object that overlaps the card of `address`.
    pub fn walk_start(&self, address: usize) -> usize {
        Ref(self.0[card_index(address)].load(Ordering::Relaxed)).address()
    }
}
