//! The young collection: copies the live objects of eden and the survivor space to the spare space or, once they are
//! old enough or it is full, to the old space.
//!
//! Copying is depth first, which leaves an object next to what it points at.

use std::cell::Cell;
use std::ops::Range;

use ijen_abi::object::{AGE_MASK, AGE_SHIFT};
use ijen_abi::{ObjectKind, Ref};
use ijen_faults::planted;

use crate::Roots;
use crate::cards::{self, CARD_SIZE, ObjectStarts};
use crate::object::{Object, Reference, Slot, address_of, objects_in, prefetch};
use crate::references::{self, Tracer};
use crate::space::{COPY_OVERRUN, Spaces};

pub const AGES: usize = (AGE_MASK >> AGE_SHIFT) as usize + 1;

/// In place of the class id of an object that has been copied. The status word then holds the copy's reference.
const FORWARDED: u32 = 1;
/// Larger objects are promoted at once, rather than copied back and forth.
const MAX_SURVIVOR_SIZE: usize = 256 << 10;

#[repr(C)]
struct Header {
    class: u32,
    status: u32,
}

/// Which objects stay young.
#[derive(Clone, Copy)]
pub struct Tenuring {
    /// Objects that have survived this many collections are promoted. Below [`AGES`].
    pub age: u32,
    pub survivor_bytes: usize,
}

/// What a young collection had to do.
#[derive(Default)]
pub struct Work {
    pub copied_bytes: usize,
    pub roots: usize,
    /// The slots of old objects that dirty cards led to.
    pub card_slots: usize,
    /// The bytes now in the survivor space, by the number of collections that they have survived.
    pub bytes_by_age: [usize; AGES],
}

struct Scavenger<'a> {
    /// Eden and the survivor space are neighbours, so one comparison tells whether a reference is in either.
    first_condemned: u32,
    condemned_words: u32,
    young_start: usize,
    survivor_top: usize,
    survivor_end: usize,
    old_top: usize,
    tenuring_age: u32,
    starts: &'a mut ObjectStarts,
    /// Slots that still point at condemned objects.
    stack: Vec<Slot>,
    discovered: Vec<Reference>,
    work: Work,
}

/// # Safety
/// The world is stopped, and the roots and the heap are sound.
pub unsafe fn scavenge(spaces: &mut Spaces, tenuring: Tenuring, roots: &mut dyn Roots) -> Work {
    let first_condemned = Ref::from_address(spaces.eden.start.min(spaces.survivors.start)).0;
    let old = spaces.old.range();
    let mut scavenger = Scavenger {
        first_condemned,
        condemned_words: Ref::from_address(spaces.eden.top.max(spaces.survivors.top)).0 - first_condemned,
        young_start: spaces.young_start(),
        survivor_top: spaces.spare.start,
        survivor_end: spaces.spare.start + tenuring.survivor_bytes,
        old_top: old.end,
        tenuring_age: tenuring.age,
        starts: &mut spaces.starts,
        stack: Vec::with_capacity(1024),
        discovered: Vec::new(),
        work: Work::default(),
    };
    // The last card goes first: promoted objects will share it, and cleaning it later would lose their marks.
    let last_card = old.end - old.end % CARD_SIZE;
    for range in [last_card..old.end, old.start..last_card, spaces.pinned.range()] {
        scavenger.scan_cards(range);
    }
    roots.strong(&mut |slot| scavenger.scan_root(slot));
    references::process(&mut scavenger, roots);

    let Scavenger { survivor_top, old_top, mut work, .. } = scavenger;
    work.copied_bytes = (survivor_top - spaces.spare.start) + (old_top - old.end);
    spaces.old.filled_to(old_top);
    spaces.spare.filled_to(survivor_top);
    spaces.eden.clear();
    spaces.survivors.clear();
    std::mem::swap(&mut spaces.survivors, &mut spaces.spare);
    work
}

impl Scavenger<'_> {
    #[inline]
    fn is_condemned(&self, object: Ref) -> bool {
        object.0.wrapping_sub(self.first_condemned) < self.condemned_words
    }

    fn scan_root(&mut self, slot: &Cell<Ref>) {
        self.work.roots += 1;
        if self.is_condemned(slot.get()) {
            slot.set(self.evacuate(slot.get()));
            self.drain();
        }
    }

    fn scan_cards(&mut self, mut range: Range<usize>) {
        // SAFETY: the world is stopped.
        while let Some(run) = unsafe { cards::take_dirty_run(range.clone()) } {
            range.start = run.end;
            // SAFETY: the old and pinned spaces can be walked from any recorded start.
            for object in unsafe { objects_in(self.starts.walk_start(run.start)..run.end) } {
                self.scan_part(object, &run);
            }
        }
    }

    fn scan_part(&mut self, object: Object, part: &Range<usize>) {
        let is_inside = |slot: &Slot| part.contains(&address_of(slot));
        object.fields().filter(is_inside).for_each(|slot| self.push(slot));
        let elements = object.elements_in(part);
        self.work.card_slots += object.fields().count() + elements.len();
        for chunk in elements.chunks(CARD_SIZE) {
            chunk.iter().rev().for_each(|slot| self.push(slot));
            self.drain();
        }
        if let Some(reference) = object.as_reference().filter(|reference| is_inside(&reference.referent())) {
            self.scan_referent(reference);
        }
        if !self.stack.is_empty() {
            self.drain();
        }
    }

    #[inline]
    fn push(&mut self, slot: Slot) {
        if self.is_condemned(slot.get()) {
            prefetch(slot.get().address());
            self.stack.push(slot);
        }
    }

    fn scan_referent(&mut self, reference: Reference) {
        if references::is_strong(reference, false) {
            self.push(reference.referent());
        } else if self.is_condemned(reference.referent().get()) {
            self.discovered.push(reference);
        }
    }

    fn drain(&mut self) {
        while let Some(slot) = self.stack.pop() {
            let copy = self.evacuate(slot.get());
            self.store(slot, copy);
        }
    }

    /// Returns the copy of a condemned object. If it makes the copy, it pushes that one's slots.
    #[inline(always)]
    fn evacuate(&mut self, condemned: Ref) -> Ref {
        let source = condemned.address();
        // SAFETY: a condemned reference points at an object, or at the header that its copying left.
        let Header { class, status } = unsafe { (source as *const Header).read() };
        if class == FORWARDED {
            return Ref(status);
        }
        // SAFETY: the header is intact.
        let original = unsafe { Object::at(source) };
        let size = original.size();
        let (target, status) = self.place(size, status);
        let reference = Ref::from_address(target);
        // SAFETY: `place` reserved the target, and every space has room for the overrun.
        let copy = unsafe {
            copy_object(source, target, size);
            (*(target as *mut Header)).status = status;
            (source as *mut Header).write(Header { class: FORWARDED, status: reference.0 });
            original.copied_to(target)
        };
        // In reverse, so that the first field is copied first.
        copy.fields().rev().for_each(|slot| self.push(slot));
        if !matches!(copy.kind(), ObjectKind::Instance | ObjectKind::PrimitiveArray) {
            copy.elements().iter().rev().for_each(|slot| self.push(slot));
            if let Some(reference) = copy.as_reference() {
                self.scan_referent(reference);
            }
        }
        reference
    }

    /// Reserves room for a copy. Returns its address and its status word.
    #[inline(always)]
    fn place(&mut self, size: usize, status: u32) -> (usize, u32) {
        let age = (status & AGE_MASK) >> AGE_SHIFT;
        if age < self.tenuring_age && size <= MAX_SURVIVOR_SIZE && self.survivor_top + size <= self.survivor_end {
            self.work.bytes_by_age[(age as usize + 1) % AGES] += size;
            self.survivor_top += size;
            (self.survivor_top - size, status + (1 << AGE_SHIFT))
        } else {
            self.starts.record(self.old_top..self.old_top + size);
            self.old_top += size;
            (self.old_top - size, status)
        }
    }
}

/// # Safety
/// The two ranges are apart, and both are valid for [`COPY_OVERRUN`] more bytes than `size`.
#[inline(always)]
unsafe fn copy_object(source: usize, target: usize, size: usize) {
    // SAFETY: promised by the caller.
    let copy = |offset: usize, bytes: usize| unsafe {
        std::ptr::copy_nonoverlapping((source + offset) as *const u8, (target + offset) as *mut u8, bytes)
    };
    // Most objects fit in a piece or two, which takes a few moves and no call.
    copy(0, COPY_OVERRUN);
    if size > 2 * COPY_OVERRUN {
        copy(COPY_OVERRUN, size - COPY_OVERRUN);
    } else if size > COPY_OVERRUN {
        copy(COPY_OVERRUN, COPY_OVERRUN);
    }
}

impl Tracer for Scavenger<'_> {
    fn take_discovered(&mut self) -> Vec<Reference> {
        std::mem::take(&mut self.discovered)
    }

    fn survivor(&self, object: Ref) -> Ref {
        if !self.is_condemned(object) {
            return object;
        }
        // SAFETY: as in `evacuate`.
        let header = unsafe { (object.address() as *const Header).read() };
        if header.class == FORWARDED { Ref(header.status) } else { Ref::NULL }
    }

    fn keep_alive(&mut self, slot: Slot) {
        self.push(slot);
        self.drain();
    }

    #[inline]
    fn store(&self, slot: Slot, value: Ref) {
        slot.set(value);
        if address_of(slot) < self.young_start
            && value.address() >= self.young_start
            && !planted("heap.promotion-loses-card")
        {
            cards::mark_card(address_of(slot));
        }
    }
}
