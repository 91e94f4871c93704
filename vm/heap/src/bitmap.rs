//! One bit for each 8-byte word of the region. The 64 bits of an entry cover one card.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use ijen_abi::Ref;
use ijen_abi::object::REF_SHIFT;

use crate::ReserveError;
use crate::cards::cards_of;
use crate::mapping::Table;

pub struct Bitmap(Table<AtomicU64>);

#[inline]
fn bit_index(address: usize) -> usize {
    Ref::from_address(address).0 as usize
}

impl Bitmap {
    pub fn new(region_end: usize) -> Result<Bitmap, ReserveError> {
        Table::new((region_end >> REF_SHIFT) / 64 + 1).map(Bitmap)
    }

    /// A search reads the entry at its end, too.
    pub fn open(&self, cards: Range<usize>) -> bool {
        self.0.open(cards.start..cards.end + 1)
    }

    #[inline]
    fn entry(&self, index: usize) -> u64 {
        self.0[index].load(Ordering::Relaxed)
    }

    #[inline]
    pub fn get(&self, word: Ref) -> bool {
        self.entry(word.0 as usize / 64) & (1 << (word.0 % 64)) != 0
    }

    /// Returns whether the bit was clear.
    #[inline]
    pub fn set(&mut self, word: Ref) -> bool {
        self.claim::<false>(word, 1 << REF_SHIFT)
    }

    /// Sets the bits of the `bytes` that start at `first`, and returns whether the first was clear.
    #[inline]
    pub fn claim<const HAS_RIVALS: bool>(&self, first: Ref, bytes: usize) -> bool {
        let add = |index: usize, bits: u64| match HAS_RIVALS {
            true => self.0[index].fetch_or(bits, Ordering::Relaxed),
            false => {
                let before = self.entry(index);
                self.0[index].store(before | bits, Ordering::Relaxed);
                before
            }
        };
        let (first, last) = (first.0 as usize, first.0 as usize + (bytes >> REF_SHIFT) - 1);
        let (head, tail) = (u64::MAX << (first % 64), u64::MAX >> (63 - last % 64));
        let is_first =
            add(first / 64, if first / 64 == last / 64 { head & tail } else { head }) & (1 << (first % 64)) == 0;
        if is_first && first / 64 != last / 64 {
            self.0[first / 64 + 1..last / 64].iter().for_each(|entry| entry.store(u64::MAX, Ordering::Relaxed));
            add(last / 64, tail);
        }
        is_first
    }

    /// How many words of a card are set.
    #[inline]
    pub fn count_in_card(&self, card: usize) -> u32 {
        self.entry(card).count_ones()
    }

    /// How many words before `word` in its card are set.
    #[inline]
    pub fn count_before(&self, word: Ref) -> u32 {
        (self.entry(word.0 as usize / 64) & !(u64::MAX << (word.0 % 64))).count_ones()
    }

    /// The first address in `range` whose bit is set, or else its end.
    #[inline]
    pub fn next_set(&self, range: Range<usize>) -> usize {
        self.next(range, 0)
    }

    /// The first address in `range` whose bit is clear, or else its end.
    #[inline]
    pub fn next_clear(&self, range: Range<usize>) -> usize {
        self.next(range, u64::MAX)
    }

    #[inline]
    fn next(&self, range: Range<usize>, invert: u64) -> usize {
        let (first, end) = (bit_index(range.start), bit_index(range.end));
        let mut index = first / 64;
        let mut bits = (self.entry(index) ^ invert) & (u64::MAX << (first % 64));
        while bits == 0 && (index + 1) * 64 < end {
            index += 1;
            bits = self.entry(index) ^ invert;
        }
        Ref((index * 64 + bits.trailing_zeros() as usize).min(end) as u32).address()
    }

    /// The runs of clear bits in `range`.
    pub fn gaps(&self, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let mut cursor = range.start;
        std::iter::from_fn(move || {
            let start = if cursor < range.end { self.next_clear(cursor..range.end) } else { cursor };
            if start == range.end {
                return None;
            }
            cursor = self.next_set(start..range.end);
            Some(start..cursor)
        })
    }

    /// Clears the bits of one object.
    pub fn unmark(&mut self, object: &Range<usize>) {
        let (first, last) = (bit_index(object.start), bit_index(object.end) - 1);
        for index in first / 64..=last / 64 {
            let head = if index == first / 64 { u64::MAX << (first % 64) } else { u64::MAX };
            let tail = if index == last / 64 { u64::MAX >> (63 - last % 64) } else { u64::MAX };
            *self.0[index].get_mut() &= !(head & tail);
        }
    }

    pub fn clear(&mut self, range: &Range<usize>) {
        self.0[cards_of(range)].fill_with(AtomicU64::default);
    }
}
