//! The young collection: copies the live objects of eden and the survivor space to the spare space or, once they are
//! old enough or it is full, to the old space.
//!
//! Copying is depth first, which leaves an object next to what it points at.

mod blocks;
mod buffer;

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use ijen_abi::object::{AGE_MASK, AGE_SHIFT, HEADER_SIZE};
use ijen_abi::{ObjectKind, Ref};
use parking_lot::Mutex;

use self::blocks::{Blocks, Holder};
use self::buffer::{Buffer, CHUNK, Destination, MAX_WASTE};
use crate::Roots;
use crate::cards::{self, CARD_SIZE, ObjectStarts};
use crate::gang::{self, Exchange, Stack};
use crate::object::{Object, Reference, Slot, address_of, objects_in, prefetch};
use crate::references::{self, Tracer};
use crate::space::{COPY_OVERRUN, Space, Spaces};

pub const AGES: usize = (AGE_MASK >> AGE_SHIFT) as usize + 1;

const HEADER: usize = HEADER_SIZE as usize;
/// In place of the class id of an object that has been copied. The status word then holds the copy's reference.
const FORWARDED: u32 = 1;
/// Larger objects are promoted at once, rather than copied back and forth.
const MAX_SURVIVOR_SIZE: usize = 256 << 10;

/// What lies this far beyond an object or its copy is likely to be needed soon.
const LOOKAHEAD: usize = 512;

/// Workers take the cards of this many bytes at a time.
const STRIPE: usize = 1 << 20;

#[derive(Clone, Copy)]
struct Header {
    class: u32,
    status: u32,
}

impl Header {
    /// # Safety
    /// An object is at `address`, or the header that its copying left.
    #[inline(always)]
    unsafe fn cell(address: usize) -> &'static AtomicU64 {
        // SAFETY: promised by the caller.
        unsafe { AtomicU64::from_ptr(address as *mut u64) }
    }

    #[inline(always)]
    fn from_bits(bits: u64) -> Header {
        Header { class: bits as u32, status: (bits >> 32) as u32 }
    }

    #[inline(always)]
    fn bits(self) -> u64 {
        u64::from(self.class) | u64::from(self.status) << 32
    }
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

impl Work {
    fn add(&mut self, other: &Work) {
        self.roots += other.roots;
        self.card_slots += other.card_slots;
        self.bytes_by_age.iter_mut().zip(other.bytes_by_age).for_each(|(sum, bytes)| *sum += bytes);
    }
}

/// What the workers of one collection have in common.
struct Shared<'a> {
    condemned: Range<u32>,
    young_start: usize,
    tenuring_age: u32,
    survivors: Destination<'a>,
    old: Destination<'a>,
    starts: &'a ObjectStarts,
    /// The parts of the old and pinned spaces whose cards are to be scanned.
    stripes: Vec<Range<usize>>,
    next_stripe: AtomicUsize,
    exchange: Exchange<Slot>,
    blocks: Blocks,
}

struct Scavenger<'a, const HAS_RIVALS: bool> {
    shared: &'a Shared<'a>,
    /// Eden and the survivor space are neighbours, so one comparison tells whether a reference is in either.
    first_condemned: u32,
    condemned_words: u32,
    young_start: usize,
    tenuring_age: u32,
    survivors: Buffer<'a>,
    old: Buffer<'a>,
    /// Slots that still point at condemned objects.
    stack: Stack<'a, Slot>,
    /// Empty whenever the stack is.
    holder: Holder<'a>,
    discovered: Vec<Reference>,
    work: Work,
}

/// The most that this many workers add in gaps to the bytes that they copy.
pub fn max_waste(workers: usize, bytes: usize) -> usize {
    2 * (workers * CHUNK + bytes / (CHUNK / MAX_WASTE))
}

/// # Safety
/// The world is stopped, and the roots and the heap are sound. Several workers have room for their [`max_waste`].
pub unsafe fn scavenge(
    spaces: &mut Spaces,
    tenuring: Tenuring,
    immovable: &[Range<usize>],
    workers: usize,
    roots: &mut dyn Roots,
) -> Work {
    // A spare space with islands takes no copies, and is condemned along with the others.
    let has_spare = spaces.spare.islands().is_empty();
    let tenuring = if has_spare { tenuring } else { Tenuring { age: 0, survivor_bytes: 0 } };
    let from = spaces.young().map(Space::range).into_iter().take(if has_spare { 2 } else { 3 });
    let condemned = from.reduce(|all, next| all.start.min(next.start)..all.end.max(next.end)).expect("there is eden");
    let staying = immovable.iter().filter(|array| condemned.contains(&array.start));
    // SAFETY: each range is that of an object.
    let headers: Vec<_> = staying.map(|array| unsafe { forward_to_itself(array.start) }).collect();
    let condemned = Ref::from_address(condemned.start).0..Ref::from_address(condemned.end).0;

    let Spaces { old, eden, survivors, spare, pinned, starts } = spaces;
    let old_end = old.top;
    let last_card = old_end - old_end % CARD_SIZE..old_end;
    let split =
        |range: Range<usize>| range.clone().step_by(STRIPE).map(move |start| start..range.end.min(start + STRIPE));
    let shared = Shared {
        blocks: Blocks::new(if workers > 1 { &condemned } else { &(0..0) }),
        condemned,
        young_start: survivors.start.min(spare.start),
        tenuring_age: tenuring.age,
        survivors: Destination::new(spare, tenuring.survivor_bytes, None),
        old: Destination::new(old, usize::MAX - old_end, Some(starts)),
        starts,
        stripes: split(old.start..last_card.start).chain(split(pinned.range())).collect(),
        next_stripe: 0.into(),
        exchange: Exchange::new(),
    };
    let mut work = match workers {
        1 => lead::<false>(&shared, last_card, workers, roots),
        _ => lead::<true>(&shared, last_card, workers, roots),
    };
    let (survivor_top, old_top) = (shared.survivors.top(), shared.old.top());
    work.copied_bytes = (survivor_top - spare.start) + (old_top - old_end);
    for (space, destination) in [(&mut *old, &shared.old), (&mut *spare, &shared.survivors)] {
        space.filled_to(destination.top());
        space.committed_to(destination.committed());
    }
    headers.into_iter().for_each(|(cell, header)| cell.store(header, Ordering::Relaxed));
    eden.clear(immovable);
    survivors.clear(immovable);
    if has_spare {
        std::mem::swap(survivors, spare);
    } else {
        spare.clear(immovable);
    }
    work
}

/// Makes an array of primitives pass for its own copy. Gives the header to put back.
///
/// # Safety
/// An object is at `address`.
unsafe fn forward_to_itself(address: usize) -> (&'static AtomicU64, u64) {
    // SAFETY: promised by the caller.
    let cell = unsafe { Header::cell(address) };
    let forwarded = Header { class: FORWARDED, status: Ref::from_address(address).0 };
    (cell, cell.swap(forwarded.bits(), Ordering::Relaxed))
}

fn lead<const HAS_RIVALS: bool>(
    shared: &Shared,
    last_card: Range<usize>,
    workers: usize,
    roots: &mut dyn Roots,
) -> Work {
    let mut leader = Scavenger::<HAS_RIVALS>::new(shared);
    // The last card goes first: promoted objects will share it, and cleaning it later would lose their marks.
    leader.scan_cards(last_card);
    let helped = Mutex::new(Vec::new());
    let help = || {
        let mut helper = Scavenger::<true>::new(shared);
        helper.trace();
        let discovered = std::mem::take(&mut helper.discovered);
        let work = helper.finish();
        helped.lock().push((work, discovered));
    };
    gang::run(workers, help, || {
        roots.strong(&mut |slot| leader.scan_root(slot));
        leader.trace();
    });
    for (work, discovered) in helped.into_inner() {
        leader.work.add(&work);
        leader.discovered.extend(discovered);
    }
    references::process(&mut leader, roots);
    leader.finish()
}

impl<'a, const HAS_RIVALS: bool> Scavenger<'a, HAS_RIVALS> {
    fn new(shared: &'a Shared<'a>) -> Self {
        Scavenger {
            shared,
            first_condemned: shared.condemned.start,
            condemned_words: shared.condemned.len() as u32,
            young_start: shared.young_start,
            tenuring_age: shared.tenuring_age,
            survivors: shared.survivors.buffer(HAS_RIVALS),
            old: shared.old.buffer(HAS_RIVALS),
            stack: shared.exchange.join(),
            holder: shared.blocks.holder(),
            discovered: Vec::new(),
            work: Work::default(),
        }
    }

    /// Returns when no worker has anything left to copy.
    fn trace(&mut self) {
        while let Some(stripe) = self.shared.stripes.get(self.shared.next_stripe.fetch_add(1, Ordering::Relaxed)) {
            self.scan_cards(stripe.clone());
        }
        while self.stack.refill() {
            self.drain();
        }
    }

    fn finish(mut self) -> Work {
        self.survivors.retire();
        self.old.retire();
        self.work
    }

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
        // SAFETY: the world is stopped, and workers mark only cards that have been scanned.
        while let Some(run) = unsafe { cards::take_dirty_run(range.clone()) } {
            range.start = run.end;
            // SAFETY: the old and pinned spaces can be walked from any recorded start.
            for object in unsafe { objects_in(self.shared.starts.walk_start(run.start)..run.end) } {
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
        if !self.stack.items.is_empty() {
            self.drain();
        }
    }

    #[inline]
    fn push(&mut self, slot: Slot) {
        if self.is_condemned(slot.get()) {
            prefetch(slot.get().address());
            self.stack.items.push(slot);
        }
    }

    fn scan_referent(&mut self, reference: Reference) {
        if references::is_strong(reference, references::KEEP_SOFT) {
            self.push(reference.referent());
        } else if self.is_condemned(reference.referent().get()) {
            self.discovered.push(reference);
        }
    }

    fn drain(&mut self) {
        while let Some(slot) = self.stack.items.pop() {
            let copy = self.evacuate(slot.get());
            self.store(slot, copy);
            if HAS_RIVALS {
                self.stack.offer();
            }
        }
        self.holder.release();
    }

    /// Returns the copy of a condemned object. If it makes the copy, it pushes that one's slots.
    #[inline(always)]
    fn evacuate(&mut self, condemned: Ref) -> Ref {
        let source = condemned.address();
        // SAFETY: the reference is condemned.
        let cell = unsafe { Header::cell(source) };
        let mut header = Header::from_bits(cell.load(Ordering::Relaxed));
        if HAS_RIVALS && !self.holder.holds(condemned) && header.class != FORWARDED {
            self.holder.take(condemned);
            header = Header::from_bits(cell.load(Ordering::Relaxed));
        }
        if header.class == FORWARDED {
            return Ref(header.status);
        }
        // SAFETY: the object has not been copied, and no rival may copy it now.
        let size = unsafe { Object::of_class(source, header.class) }.size();
        let age = (header.status & AGE_MASK) >> AGE_SHIFT;
        let kept_young =
            (age < self.tenuring_age && size <= MAX_SURVIVOR_SIZE).then(|| self.keep_young(size)).flatten();
        let target = kept_young.or_else(|| self.old.allocate(size)).expect("the old space can hold the whole heap");
        let (reference, status) =
            (Ref::from_address(target), header.status + (u32::from(kept_young.is_some()) << AGE_SHIFT));
        prefetch(source + LOOKAHEAD);
        prefetch(target + LOOKAHEAD);
        let forwarded = Header { class: FORWARDED, status: reference.0 }.bits();
        cell.store(forwarded, Ordering::Relaxed);
        // SAFETY: the target is this worker's, and both ends have room for the overrun.
        let copy = unsafe {
            (target as *mut u64).write(Header { status, ..header }.bits());
            copy_body(source + HEADER, target + HEADER, size - HEADER);
            Object::of_class(target, header.class)
        };
        match kept_young {
            Some(_) => self.work.bytes_by_age[(age as usize + 1) % AGES] += size,
            None => self.shared.starts.record(target..target + size),
        }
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

    #[inline(always)]
    fn keep_young(&mut self, size: usize) -> Option<usize> {
        let target = self.survivors.allocate(size);
        if target.is_none() && size < MAX_WASTE {
            // The survivor space is full.
            self.tenuring_age = 0;
        }
        target
    }
}

/// # Safety
/// The two ranges are apart, and both are valid for [`COPY_OVERRUN`] more bytes than `size`.
#[inline(always)]
unsafe fn copy_body(source: usize, target: usize, size: usize) {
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

impl<const HAS_RIVALS: bool> Tracer for Scavenger<'_, HAS_RIVALS> {
    fn take_discovered(&mut self) -> Vec<Reference> {
        std::mem::take(&mut self.discovered)
    }

    fn survivor(&self, object: Ref) -> Ref {
        if !self.is_condemned(object) {
            return object;
        }
        // SAFETY: the reference is condemned.
        let header = Header::from_bits(unsafe { Header::cell(object.address()) }.load(Ordering::Relaxed));
        if header.class == FORWARDED { Ref(header.status) } else { Ref::NULL }
    }

    fn keep_alive(&mut self, slot: Slot) {
        self.push(slot);
        self.drain();
    }

    #[inline]
    fn store(&self, slot: Slot, value: Ref) {
        slot.set(value);
        if address_of(slot) < self.young_start && value.address() >= self.young_start {
            cards::mark_card(address_of(slot));
        }
    }
}
