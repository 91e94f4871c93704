//! The second half of a full collection: slides the marked objects, young ones included, to the bottom of the old space.
//!
//! An object's new address is the sum of the live words before it, which a table by card and a bit count give. So no
//! header is overwritten, and one pass both updates references and moves objects (Kermany and Petrank's Compressor).

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use ijen_abi::Ref;

use crate::bitmap::Bitmap;
use crate::cards::{self, ObjectStarts, card_index, cards_of};
use crate::object::objects_in;
use crate::space::Spaces;
use crate::{Roots, gang};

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
        if slot.get().0 >= self.first_moved.0 {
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
fn stripes(spaces: &Spaces, live: &Bitmap) -> Vec<Stripe> {
    let mut stripes = Vec::new();
    for space in spaces.movable() {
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

/// Leaves the young spaces empty, and every card and `live` clear.
///
/// # Safety
/// The world is stopped, and `live` is the result of marking from `roots`.
pub unsafe fn compact(
    spaces: &mut Spaces,
    live: &mut Bitmap,
    destinations: &mut [u32],
    workers: usize,
    roots: &mut dyn Roots,
) {
    let (movable, pinned) = (spaces.movable(), spaces.pinned.range());
    let mut next = Ref::from_address(spaces.old.start).0;
    for card in movable.iter().flat_map(cards_of) {
        destinations[card] = next;
        next += live.count_in_card(card);
    }
    let first_moved = Ref::from_address(live.next_clear(spaces.old.range()));
    let forwarding = Forwarding { live, destinations, first_moved };

    roots.strong(&mut |slot| forwarding.update(slot));
    roots.weak(&mut |slot| forwarding.update(slot));
    // SAFETY: after the sweep the pinned space holds only live objects and zeroed gaps.
    unsafe {
        spaces.pinned.sweep(live, &spaces.starts);
        objects_in(spaces.pinned.range()).for_each(|object| object.for_each_slot(|slot| forwarding.update(slot)));
    }

    let (stripes, next_stripe, starts) = (stripes(spaces, live), AtomicUsize::new(0), &spaces.starts);
    // SAFETY: promised by the caller.
    let work = || unsafe { slide(&forwarding, &stripes, &next_stripe, starts) };
    gang::run(workers, work, work);

    movable.iter().chain([&pinned]).for_each(|range| live.clear(range));
    cards::clean(&spaces.old.range());
    cards::clean(&pinned);
    spaces.old.filled_to(Ref(next).address());
    spaces.eden.clear();
    spaces.survivors.clear();
}
