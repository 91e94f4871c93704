//! Slots outside frames that the collector knows: local, global and weak handles, and constants.

use std::cell::{Cell, UnsafeCell};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, Ordering};

use ijen_abi::{Ref, region};

use crate::{Handle, Thread, vm};

const CHUNK: usize = 256;

/// A stack of slots that never move.
#[derive(Default)]
pub(crate) struct Slots {
    chunks: UnsafeCell<Vec<NonNull<[Cell<Ref>; CHUNK]>>>,
    len: Cell<usize>,
}

impl Slots {
    pub(crate) const LENGTH_OFFSET: usize = std::mem::offset_of!(Slots, len);

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len.get()
    }

    #[inline]
    pub(crate) fn truncate(&self, len: usize) {
        self.len.set(len);
    }

    #[inline]
    pub(crate) fn push(&self, reference: Ref) -> &'static Cell<Ref> {
        let index = self.len.replace(self.len() + 1);
        // SAFETY: one thread at a time uses the stack, the borrow ends here, and chunks are never freed.
        let slot = unsafe {
            let chunks = &mut *self.chunks.get();
            if index / CHUNK == chunks.len() {
                chunks.push(Box::leak(Box::new([const { Cell::new(Ref::NULL) }; CHUNK])).into());
            }
            &chunks[index / CHUNK].as_ref()[index % CHUNK]
        };
        slot.set(reference);
        slot
    }

    pub(crate) fn visit(&self, visit: &mut dyn FnMut(&Cell<Ref>)) {
        // SAFETY: as in `push`; the owner is stopped.
        let slots = unsafe { (*self.chunks.get()).iter().flat_map(|chunk| chunk.as_ref()) };
        slots.take(self.len()).filter(|slot| !slot.get().is_null()).for_each(visit);
    }
}

/// Slots that are freed in any order.
#[derive(Default)]
pub(super) struct Slab {
    pub(super) slots: Slots,
    free: Vec<&'static Cell<Ref>>,
}

// SAFETY: a slot is written only by its owner or while the world is stopped.
unsafe impl Send for Slab {}

impl Slab {
    fn insert(&mut self, reference: Ref) -> &'static Cell<Ref> {
        self.free.pop().inspect(|slot| slot.set(reference)).unwrap_or_else(|| self.slots.push(reference))
    }
}

macro_rules! owned_slot {
    ($(#[$doc:meta])* $name:ident in $slab:ident) => {
        $(#[$doc])*
        pub struct $name(&'static Cell<Ref>);

        // SAFETY: the slot changes only while the world is stopped.
        unsafe impl Send for $name {}
        // SAFETY: as above.
        unsafe impl Sync for $name {}

        impl $name {
            pub fn new(object: Handle) -> $name {
                $name(vm().memory.$slab.lock().insert(object.current()))
            }

            pub fn into_slot(self) -> *const Cell<Ref> {
                std::mem::ManuallyDrop::new(self).0
            }

            /// # Safety
            /// `slot` came from `into_slot` of this type and is taken back once.
            pub unsafe fn from_slot(slot: *const Cell<Ref>) -> $name {
                // SAFETY: slabs never free their memory.
                $name(unsafe { &*slot })
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                let mut slab = vm().memory.$slab.lock();
                self.0.set(Ref::NULL);
                slab.free.push(self.0);
            }
        }
    };
}

owned_slot! {
    /// Keeps an object alive until dropped.
    Global in strong
}

owned_slot! {
    /// Follows an object without keeping it alive.
    Weak in weak
}

impl Global {
    /// Good until `self` is dropped.
    pub fn handle(&self) -> Handle {
        // SAFETY: the slot is a root.
        unsafe { Handle::from_slot(self.0) }.expect("a global handle is never null")
    }
}

impl Weak {
    pub fn upgrade(&self, thread: &Thread) -> Option<Handle> {
        // SAFETY: the collector updates or clears the slot.
        unsafe { thread.root(self.0.get()) }
    }

    /// A handle that does not keep the object alive, for callers who know that something else does.
    pub(crate) fn handle(&self) -> Option<Handle> {
        // SAFETY: the collector updates the slot.
        unsafe { Handle::from_slot(self.0) }
    }

    pub(crate) fn set(&self, object: Handle) {
        self.0.set(object.current());
    }

    pub fn is_cleared(&self) -> bool {
        self.0.get().is_null()
    }
}

/// A reference slot at a fixed place that generated code can load from: an element of a pinned array.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct ConstantSlot(pub(crate) u32);

impl ConstantSlot {
    pub(crate) fn in_array(pinned: Ref, index: usize) -> ConstantSlot {
        ConstantSlot(region::offset(pinned.address()) + ijen_abi::object::array_base(2) + 4 * index as u32)
    }

    /// The slot's offset in the region.
    pub fn offset(self) -> u32 {
        self.0
    }

    pub fn get(self) -> Option<Handle> {
        // SAFETY: the collector updates the slot in place.
        unsafe { Handle::from_slot(region::address(self.0) as *const Cell<Ref>) }
    }

    pub(crate) fn set(self, value: Option<Handle>) {
        let address = region::address(self.0);
        // SAFETY: the slot lies in a live array.
        let slot = unsafe { AtomicU32::from_ptr(address as *mut u32) };
        slot.store(value.map_or(0, |value| value.current().0), Ordering::Release);
        ijen_heap::mark_card(address);
    }
}
