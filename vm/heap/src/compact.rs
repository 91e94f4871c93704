//! The second half of a full collection: slides the marked objects, young ones included, to the bottom of the old space.
//!
//! An object's new address is the sum of the live words before it, which a table by card and a bit count give. So no
//! header is overwritten, and one pass both updates references and moves objects (Kermany and Petrank's Compressor).
//!
//! An immovable array stays as an island if it is young. If it is old, so does everything below it.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use ijen_abi::Ref;

use crate::bitmap::Bitmap;
use crate::cards::{self, ObjectStarts, card_index, cards_of};
use crate::object::objects_in;
use crate::space::Spaces;
use crate::{Roots, gang, mapping};

/// A worker takes about this many bytes at a time, few enough to be still in the cache when it moves them.
const STRIPE: usize = 128 << 10;

struct Forwarding<'a> {
    live: &'a Bitmap,
    /// Where the first live word of each card goes.
    destinations: &'a [u32],
    /// The first gap in the old space. Whatever is below it stays where it is.
    first_moved: Ref,
}

impl Forwarding<'_> {
    /// Where the first live word from `word` on goes.
    #[inline]
    fn destination(&self, word: Ref) -> Ref {
        Ref(self.destinations[card_index(word.address())] + self.live.count_before(word))
    }

    #[inline]
    fn update(&self, slot: &Cell<Ref>) {
        // An island is not marked.
        if slot.get().0 >= self.first_moved.0 && self.live.get(slot.get()) {
            slot.set(self.destination(slot.get()));
        }
    }

    /// The runs of live objects in a range, each with the distance that it moves down.
    fn runs(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, usize)> {
        let (mut rest, mut top) = (range.start, self.destination(Ref::from_address(range.start)).address());
        std::iter::from_fn(move || {
            let start = Some(self.live.next_set(rest..range.end)).filter(|&start| start < range.end)?;
            rest = self.live.next_clear(start..range.end);
            let distance = start - top;
            top += rest - start;
            Some((start..rest, distance))
        })
    }
}

/// Whole objects that one worker updates and moves.
struct Stripe {
    range: Range<usize>,
    has_moved: AtomicBool,
}

/// In address order.
fn stripes(spaces: &Spaces, moving: &[Range<usize>], live: &Bitmap) -> Vec<Stripe> {
    let mut stripes = Vec::new();
    for space in moving {
        let mut start = space.start;
        for cut in (space.start + STRIPE..space.end).step_by(STRIPE).chain([space.end]) {
            let end = match cut {
                _ if cut <= start || cut == space.end => cut,
                _ if cut < spaces.young_start() => spaces.starts.walk_start(cut),
                _ => live.next_clear(cut..space.end),
            };
            if end > start {
                stripes.push(Stripe { range: start..end, has_moved: false.into() });
                start = end;
            }
        }
    }
    stripes
}

/// Takes stripes in order until none is left.
///
/// # Safety
/// As for [`compact`].
unsafe fn slide(forwarding: &Forwarding, stripes: &[Stripe], next: &AtomicUsize, starts: &ObjectStarts) {
    let mut vacated = 0;
    loop {
        let index = next.fetch_add(1, Ordering::Relaxed);
        let Some(stripe) = stripes.get(index) else { return };
        let mut written_end = 0;
        for (run, distance) in forwarding.runs(stripe.range.clone()) {
            written_end = run.end - distance;
            // SAFETY: a run of set bits is a run of objects.
            for object in unsafe { objects_in(run) } {
                object.for_each_slot(|slot| forwarding.update(slot));
                if distance != 0 {
                    starts.record(object.address() - distance..object.address() + object.size() - distance);
                }
            }
        }
        while vacated < index && stripes[vacated].range.start < written_end {
            match stripes[vacated].has_moved.load(Ordering::Acquire) {
                true => vacated += 1,
                false => std::thread::yield_now(),
            }
        }
        for (run, distance) in forwarding.runs(stripe.range.clone()).filter(|&(_, distance)| distance != 0) {
            // SAFETY: each run moves down, over memory that is dead or has moved.
            unsafe { std::ptr::copy(run.start as *const u8, (run.start - distance) as *mut u8, run.len()) };
        }
        stripe.has_moved.store(true, Ordering::Release);
    }
}

/// Leaves only islands in the young spaces, and `live` clear. Gives the dead bytes that an old array kept from being freed.
///
/// # Safety
/// The world is stopped, and `live` is the result of marking from `roots`.
pub unsafe fn compact(
    spaces: &mut Spaces,
    live: &mut Bitmap,
    destinations: &mut [u32],
    immovable: &[Range<usize>],
    workers: usize,
    roots: &mut dyn Roots,
) -> usize {
    let (movable, pinned) = (spaces.movable(), spaces.pinned.range());
    let (old_arrays, islands) = immovable.split_at(immovable.partition_point(|it| it.start < spaces.young_start()));
    islands.iter().for_each(|island| live.unmark(island));
    let fixed = spaces.old.start..old_arrays.last().map_or(spaces.old.start, |highest| highest.end);
    let stranded = live.gaps(fixed.clone()).map(|gap| gap.len()).sum();
    let mut moving = movable.clone();
    moving[0].start = fixed.end;

    let first_free = Ref::from_address(fixed.end);
    // The count of the first card includes what stays in it.
    let mut next = first_free.0 - if moving[0].is_empty() { 0 } else { live.count_before(first_free) };
    for card in moving.iter().flat_map(cards_of) {
        destinations[card] = next;
        next += live.count_in_card(card);
    }
    let first_moved = Ref::from_address(live.next_clear(moving[0].clone()));
    let forwarding = Forwarding { live, destinations, first_moved };

    roots.strong(&mut |slot| forwarding.update(slot));
    roots.weak(&mut |slot| forwarding.update(slot));
    // SAFETY: after their sweeps, these ranges hold only live objects and zeroed gaps.
    unsafe {
        spaces.pinned.sweep(live, &spaces.starts);
        objects_in(spaces.pinned.range()).for_each(|object| object.for_each_slot(|slot| forwarding.update(slot)));
        sweep(fixed, &forwarding, &spaces.starts);
    }

    let (stripes, next_stripe, starts) = (stripes(spaces, &moving, live), AtomicUsize::new(0), &spaces.starts);
    // SAFETY: promised by the caller.
    let work = || unsafe { slide(&forwarding, &stripes, &next_stripe, starts) };
    gang::run(workers, work, work);

    movable.iter().chain([&pinned]).for_each(|range| live.clear(range));
    cards::clean(&spaces.old.range());
    cards::clean(&pinned);
    spaces.old.filled_to(Ref(next).address());
    for space in [&mut spaces.eden, &mut spaces.survivors, &mut spaces.spare] {
        space.clear(islands);
    }
    if !islands.is_empty() {
        // The next young collection has to find what points at them.
        for range in [spaces.old.range(), spaces.pinned.range()] {
            cards::mark_cards(range.start, range.len());
        }
    }
    stranded
}

/// Updates the objects of a part of the old space that stays where it is, and makes gaps of the dead ones.
///
/// # Safety
/// As for [`compact`], and the range ends with a live object.
unsafe fn sweep(range: Range<usize>, forwarding: &Forwarding, starts: &ObjectStarts) {
    let mut run_start = range.start;
    let end = range.end..range.end;
    for gap in forwarding.live.gaps(range).chain([end]) {
        // SAFETY: what lies between two gaps is live objects, and nothing in a gap is live.
        unsafe {
            objects_in(run_start..gap.start).for_each(|object| object.for_each_slot(|slot| forwarding.update(slot)));
            mapping::discard(gap.clone());
        }
        run_start = gap.end;
        starts.record_gap(gap);
    }
}
