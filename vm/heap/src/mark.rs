//! The first half of a full collection: sets the bit of every word of every live object.

use ijen_abi::{ObjectKind, Ref};
use parking_lot::Mutex;

use crate::Roots;
use crate::bitmap::Bitmap;
use crate::gang::{self, Exchange, Stack};
use crate::object::{Object, Reference, Slot, prefetch};
use crate::references::{self, Tracer};

/// How many objects are on their way into the cache while another is scanned.
const LOOKAHEAD: usize = 8;

struct Marker<'a, const HAS_RIVALS: bool> {
    live: &'a Bitmap,
    soft_since: i64,
    /// Objects that were not marked when they were found.
    stack: Stack<'a, Ref>,
    discovered: Vec<Reference>,
}

/// # Safety
/// The world is stopped, the roots and the heap are sound, and `live` is clear.
pub unsafe fn mark(live: &Bitmap, soft_since: i64, workers: usize, roots: &mut dyn Roots) {
    match workers {
        1 => lead::<false>(live, soft_since, workers, roots),
        _ => lead::<true>(live, soft_since, workers, roots),
    }
}

fn lead<const HAS_RIVALS: bool>(live: &Bitmap, soft_since: i64, workers: usize, roots: &mut dyn Roots) {
    let (exchange, discovered) = (Exchange::new(), Mutex::new(Vec::new()));
    let join = || Marker::<HAS_RIVALS> { live, soft_since, stack: exchange.join(), discovered: Vec::new() };
    let mut leader = join();
    let help = || {
        let mut helper = join();
        helper.trace();
        discovered.lock().append(&mut helper.discovered);
    };
    gang::run(workers, help, || {
        roots.pinned(&mut |object| leader.push(object));
        roots.immovable(&mut |array| leader.push(array));
        roots.strong(&mut |slot| leader.push(slot.get()));
        leader.trace();
    });
    leader.discovered.append(&mut discovered.lock());
    references::process(&mut leader, roots);
}

impl<const HAS_RIVALS: bool> Marker<'_, HAS_RIVALS> {
    #[inline]
    fn push(&mut self, object: Ref) {
        if !object.is_null() && !self.live.get(object) {
            self.stack.items.push(object);
        }
    }

    /// Returns when no worker has anything left to mark.
    fn trace(&mut self) {
        self.drain();
        while self.stack.refill() {
            self.drain();
        }
    }

    fn drain(&mut self) {
        let (mut queue, mut taken, mut added) = ([Ref::NULL; LOOKAHEAD], 0_usize, 0_usize);
        loop {
            while added - taken < LOOKAHEAD
                && let Some(object) = self.stack.items.pop()
            {
                prefetch(object.address());
                queue[added % LOOKAHEAD] = object;
                added += 1;
            }
            if taken == added {
                return;
            }
            self.scan(queue[taken % LOOKAHEAD]);
            taken += 1;
            if HAS_RIVALS {
                self.stack.offer();
            }
        }
    }

    #[inline(always)]
    fn scan(&mut self, next: Ref) {
        // SAFETY: references in a sound heap point at objects.
        let object = unsafe { Object::at(next.address()) };
        if !self.live.claim::<HAS_RIVALS>(next, object.size()) {
            return;
        }
        // An object keeps its class loaded.
        self.push(object.mirror());
        // In reverse, so that marking follows the order in which objects were allocated or copied.
        object.fields().rev().for_each(|slot| self.push(slot.get()));
        if !matches!(object.kind(), ObjectKind::Instance | ObjectKind::PrimitiveArray) {
            object.elements().iter().rev().for_each(|slot| self.push(slot.get()));
            if let Some(reference) = object.as_reference() {
                self.scan_referent(reference);
            }
        }
    }

    fn scan_referent(&mut self, reference: Reference) {
        let referent = reference.referent().get();
        if references::is_strong(reference, self.soft_since) {
            self.push(referent);
        } else if !referent.is_null() && !self.live.get(referent) {
            self.discovered.push(reference);
        }
    }
}

impl<const HAS_RIVALS: bool> Tracer for Marker<'_, HAS_RIVALS> {
    fn take_discovered(&mut self) -> Vec<Reference> {
        std::mem::take(&mut self.discovered)
    }

    fn survivor(&self, object: Ref) -> Ref {
        if self.live.get(object) { object } else { Ref::NULL }
    }

    fn trace_dependents(&mut self, roots: &mut dyn Roots) {
        loop {
            roots.dependents(&mut |owners, object| {
                if owners.iter().all(|&owner| self.live.get(owner)) {
                    self.push(object);
                }
            });
            if self.stack.items.is_empty() {
                return;
            }
            self.drain();
        }
    }

    fn keep_alive(&mut self, slot: Slot) {
        self.push(slot.get());
        self.drain();
    }

    fn store(&self, slot: Slot, value: Ref) {
        slot.set(value);
    }
}
