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
    /// Traces from the roots that count only while other objects live.
    fn trace_dependents(&mut self, _: &mut dyn Roots) {}
    /// Traces from the slot.
    fn keep_alive(&mut self, slot: Slot);
    /// Stores a survivor in a survivor.
    fn store(&self, slot: Slot, value: Ref);
}

/// Values of `soft_since`.
pub const KEEP_SOFT: i64 = i64::MIN;
pub const CLEAR_SOFT: i64 = i64::MAX;

/// Whether the reference keeps its referent alive, as an ordinary field would. A soft one does if it has been read
/// since the collector's clock showed `soft_since`.
#[inline]
pub fn is_strong(reference: Reference, soft_since: i64) -> bool {
    match reference.object().kind() {
        ObjectKind::SoftReference => reference.timestamp() >= soft_since,
        // One that has been handed to the finalizer thread.
        ObjectKind::FinalReference => !reference.next().get().is_null(),
        _ => false,
    }
}

/// Clears or updates every discovered reference and weak root, and makes pending those that lost their referent.
pub fn process(tracer: &mut impl Tracer, roots: &mut dyn Roots) {
    let mut phantoms = Vec::new();
    // Keeping objects for their finalizers can discover more references.
    loop {
        tracer.trace_dependents(roots);
        let pending = roots.pending_references();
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
        update_or_clear(tracer, reference, roots.pending_references());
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
