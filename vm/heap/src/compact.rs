//! The second half of a full collection: slides the marked objects, young ones included, to the bottom of the old space.
//!
//! An object's new address is the sum of the live words before it, which a table by card and a bit count give. So no
//! header is overwritten, and one pass both updates references and moves objects (Kermany and Petrank's Compressor).

use std::cell::Cell;

use ijen_abi::Ref;

use crate::Roots;
use crate::bitmap::Bitmap;
use crate::cards::{self, card_index, cards_of};
use crate::object::objects_in;
use crate::space::Spaces;

/// Neighbours move together, in batches small enough to be still in the cache.
const MOVE_BATCH: usize = 8 << 10;

struct Forwarding<'a> {
    live: &'a Bitmap,
    /// Where the first live word of each card goes.
    destinations: &'a [u32],
    /// The first gap in the old space. Whatever is below it stays where it is.
    first_moved: Ref,
}

impl Forwarding<'_> {
    #[inline]
    fn update(&self, slot: &Cell<Ref>) {
        let object = slot.get();
        if object.0 >= self.first_moved.0 {
            slot.set(Ref(self.destinations[card_index(object.address())] + self.live.count_before(object)));
        }
    }
}

/// Leaves the young spaces empty, and every card and `live` clear.
///
/// # Safety
/// The world is stopped, and `live` is the result of marking from `roots`.
pub unsafe fn compact(spaces: &mut Spaces, live: &mut Bitmap, destinations: &mut [u32], roots: &mut dyn Roots) {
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
        spaces.pinned.sweep(live, &mut spaces.starts);
        objects_in(spaces.pinned.range()).for_each(|object| object.for_each_slot(|slot| forwarding.update(slot)));
    }

    let mut top = spaces.old.start;
    for range in &movable {
        let mut start = live.next_set(range.clone());
        while start < range.end {
            let end = live.next_clear(start..range.end);
            let distance = start - top;
            let mut moved = start;
            // SAFETY: a run of set bits is a run of objects. Each moves down, over memory that is dead or has moved.
            unsafe {
                let move_down = |from: usize, to: usize| {
                    std::ptr::copy(from as *const u8, (from - distance) as *mut u8, to - from);
                };
                for object in objects_in(start..end) {
                    object.for_each_slot(|slot| forwarding.update(slot));
                    if distance != 0 {
                        let object_end = object.address() + object.size();
                        spaces.starts.record(object.address() - distance..object_end - distance);
                        if object_end - moved >= MOVE_BATCH || object_end == end {
                            move_down(std::mem::replace(&mut moved, object_end), object_end);
                        }
                    }
                }
            }
            top += end - start;
            start = live.next_set(end..range.end);
        }
    }

    movable.iter().chain([&pinned]).for_each(|range| live.clear(range));
    cards::clean(&spaces.old.range());
    cards::clean(&pinned);
    spaces.old.filled_to(top);
    spaces.eden.clear();
    spaces.survivors.clear();
}
