//! Soft, weak, final and phantom references, by the protocol that `java.lang.ref.Reference` documents.

use std::cell::Cell;

use ijen_abi::{ObjectKind, Ref};

use crate::Roots;
use crate::object::{Reference, Slot};

/// A collector that has traced everything strongly reachable.
pub trait Tracer {
    /// The references met since the last call whose referents were not traced.
    fn take_discovered(&mut self) -> Vec<Reference>;
    /// Where the object is now, or null if tracing has not reached it.
    fn survivor(&self, object: Ref) -> Ref;
    /// Traces from the slot.
    fn keep_alive(&mut self, slot: Slot);
    /// Stores a survivor in a survivor.
    fn store(&self, slot: Slot, value: Ref);
}

/// Whether the reference keeps its referent alive, as an ordinary field would.
#[inline]
pub fn is_strong(reference: Reference, clear_soft: bool) -> bool {
    match reference.object().kind() {
        ObjectKind::SoftReference => !clear_soft,
        // One that has been handed to the finalizer thread.
        ObjectKind::FinalReference => !reference.next().get().is_null(),
        _ => false,
    }
}

/// Clears or updates every discovered reference and weak root, and makes pending those that lost their referent.
pub fn process(tracer: &mut impl Tracer, roots: &mut dyn Roots) {
    let pending = roots.pending_references();
    let mut phantoms = Vec::new();
    // Keeping objects for their finalizers can discover more references.
    loop {
        let mut finalizable = Vec::new();
        for reference in tracer.take_discovered() {
            match reference.object().kind() {
                ObjectKind::PhantomReference => phantoms.push(reference),
                ObjectKind::FinalReference if tracer.survivor(reference.referent().get()).is_null() => {
                    finalizable.push(reference);
                }
                _ => update_or_clear(tracer, reference, pending),
            }
        }
        if finalizable.is_empty() {
            break;
        }
        for reference in finalizable {
            tracer.keep_alive(reference.referent());
            tracer.store(reference.next(), reference.object().reference());
            make_pending(tracer, reference, pending);
        }
    }
    for reference in phantoms {
        update_or_clear(tracer, reference, pending);
    }
    roots.weak(&mut |slot| {
        if !slot.get().is_null() {
            slot.set(tracer.survivor(slot.get()));
        }
    });
}

fn update_or_clear(tracer: &impl Tracer, reference: Reference, pending: &Cell<Ref>) {
    let survivor = tracer.survivor(reference.referent().get());
    tracer.store(reference.referent(), survivor);
    if survivor.is_null() {
        make_pending(tracer, reference, pending);
    }
}

fn make_pending(tracer: &impl Tracer, reference: Reference, pending: &Cell<Ref>) {
    tracer.store(reference.discovered(), pending.replace(reference.object().reference()));
}
