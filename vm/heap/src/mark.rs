//! The first half of a full collection: sets the bit of every word of every live object.

use ijen_abi::{ObjectKind, Ref};

use crate::Roots;
use crate::bitmap::Bitmap;
use crate::object::{Object, Reference, Slot, prefetch};
use crate::references::{self, Tracer};

struct Marker<'a> {
    live: &'a mut Bitmap,
    clear_soft: bool,
    /// Objects that have only their first bit set, and are yet to be scanned.
    stack: Vec<Ref>,
    discovered: Vec<Reference>,
}

/// # Safety
/// The world is stopped, the roots and the heap are sound, and `live` is clear.
pub unsafe fn mark(live: &mut Bitmap, clear_soft: bool, roots: &mut dyn Roots) {
    let mut marker = Marker { live, clear_soft, stack: Vec::with_capacity(4096), discovered: Vec::new() };
    roots.pinned(&mut |object| marker.push(object));
    roots.strong(&mut |slot| marker.push(slot.get()));
    marker.drain();
    references::process(&mut marker, roots);
}

impl Marker<'_> {
    #[inline]
    fn push(&mut self, object: Ref) {
        if !object.is_null() && self.live.set(object) {
            prefetch(object.address());
            self.stack.push(object);
        }
    }

    fn drain(&mut self) {
        while let Some(next) = self.stack.pop() {
            // SAFETY: references in a sound heap point at objects.
            let object = unsafe { Object::at(next.address()) };
            self.live.set_run(next, object.size());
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
    }

    fn scan_referent(&mut self, reference: Reference) {
        let referent = reference.referent().get();
        if references::is_strong(reference, self.clear_soft) {
            self.push(referent);
        } else if !referent.is_null() && !self.live.get(referent) {
            self.discovered.push(reference);
        }
    }
}

impl Tracer for Marker<'_> {
    fn take_discovered(&mut self) -> Vec<Reference> {
        std::mem::take(&mut self.discovered)
    }

    fn survivor(&self, object: Ref) -> Ref {
        if self.live.get(object) { object } else { Ref::NULL }
    }

    fn keep_alive(&mut self, slot: Slot) {
        self.push(slot.get());
        self.drain();
    }

    fn store(&self, slot: Slot, value: Ref) {
        slot.set(value);
    }
}
