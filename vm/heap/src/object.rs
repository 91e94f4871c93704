//! The collector's view of an object: its size, and where its references are.

use std::cell::Cell;
use std::ops::Range;

use ijen_abi::object::{self, ALIGNMENT, mirror, reference};
use ijen_abi::{ClassHeader, Layout, ObjectKind, Ref, region};

/// A reference field or element. It is valid until the object that holds it moves.
pub type Slot = &'static Cell<Ref>;

#[inline]
pub fn address_of(slot: &Cell<Ref>) -> usize {
    slot.as_ptr() as usize
}

/// The bytes that an object takes.
///
/// # Safety
/// `object` is not null, and its header is written.
#[inline]
pub unsafe fn size_of_object(object: Ref) -> usize {
    // SAFETY: promised by the caller.
    unsafe { Object::at(object.address()) }.size()
}

/// # Safety
/// `address` is an aligned address in the region.
#[inline]
pub unsafe fn class_id_at(address: usize) -> u32 {
    // SAFETY: promised by the caller.
    unsafe { *((address + object::CLASS_OFFSET as usize) as *const u32) }
}

#[inline]
pub fn prefetch(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address as *const i8)
    };
}

#[derive(Clone, Copy)]
pub struct Object {
    address: usize,
    class: &'static ClassHeader,
}

impl Object {
    /// # Safety
    /// An object with a written header lies at `address` for as long as the result and its slots are used, and no other
    /// thread writes to those slots meanwhile.
    #[inline]
    pub unsafe fn at(address: usize) -> Object {
        // SAFETY: promised by the caller.
        unsafe { Object::of_class(address, class_id_at(address)) }
    }

    /// # Safety
    /// As for [`Object::at`], except that the header need not be there: `class` is the id that it held.
    #[inline]
    pub unsafe fn of_class(address: usize, class: u32) -> Object {
        // SAFETY: a class starts with a `ClassHeader`.
        Object { address, class: unsafe { &*(region::address(class) as *const ClassHeader) } }
    }

    #[inline]
    pub fn address(self) -> usize {
        self.address
    }

    #[inline]
    pub fn reference(self) -> Ref {
        Ref::from_address(self.address)
    }

    /// The `java.lang.Class` of the object's class.
    #[inline]
    pub fn mirror(self) -> Ref {
        self.class.mirror
    }

    #[inline]
    fn layout(self) -> &'static Layout {
        &self.class.layout
    }

    #[inline]
    pub fn kind(self) -> ObjectKind {
        self.layout().kind
    }

    #[inline]
    fn slot(self, offset: u32) -> Slot {
        // SAFETY: this module passes only offsets of 32-bit fields that the object's kind has.
        unsafe { &*((self.address + offset as usize) as *const Cell<Ref>) }
    }

    #[inline]
    fn count(self, offset: u32) -> usize {
        self.slot(offset).get().0 as usize
    }

    #[inline]
    pub fn size(self) -> usize {
        match self.kind() {
            ObjectKind::PrimitiveArray | ObjectKind::ObjectArray => {
                object::array_size(self.layout().element_shift, self.count(object::ARRAY_LENGTH_OFFSET))
            }
            ObjectKind::Mirror => self.count(mirror::SIZE_OFFSET).next_multiple_of(ALIGNMENT),
            _ => self.layout().instance_size as usize,
        }
    }

    /// The declared reference fields, without a `Reference`'s referent.
    #[inline]
    pub fn fields(self) -> impl DoubleEndedIterator<Item = Slot> {
        self.layout().reference_offsets.as_slice().iter().map(move |&offset| self.slot(offset))
    }

    /// The references that lie side by side: an array's elements, or a mirror's own slots.
    #[inline]
    pub fn elements(self) -> &'static [Cell<Ref>] {
        let (offset, count) = match self.kind() {
            ObjectKind::ObjectArray => (object::array_base(2), self.count(object::ARRAY_LENGTH_OFFSET)),
            ObjectKind::Mirror => (self.layout().instance_size, self.count(mirror::SLOT_COUNT_OFFSET)),
            _ => return &[],
        };
        // SAFETY: objects of these kinds have that many references there.
        unsafe { std::slice::from_raw_parts((self.address + offset as usize) as *const Cell<Ref>, count) }
    }

    /// Those of the [`Object::elements`] whose addresses are in `range`.
    #[inline]
    pub fn elements_in(self, range: &Range<usize>) -> &'static [Cell<Ref>] {
        let elements = self.elements();
        let index = |at: usize| (at.saturating_sub(elements.as_ptr() as usize) / size_of::<Ref>()).min(elements.len());
        &elements[index(range.start)..index(range.end)]
    }

    #[inline]
    pub fn as_reference(self) -> Option<Reference> {
        use ObjectKind::{FinalReference, PhantomReference, SoftReference, WeakReference};
        matches!(self.kind(), SoftReference | WeakReference | FinalReference | PhantomReference)
            .then_some(Reference(self))
    }

    /// Visits every reference, whatever its strength.
    #[inline]
    pub fn for_each_slot(self, mut visit: impl FnMut(Slot)) {
        self.fields().for_each(&mut visit);
        if self.kind() != ObjectKind::Instance {
            self.elements().iter().for_each(&mut visit);
            if let Some(reference) = self.as_reference() {
                visit(reference.referent());
            }
        }
    }
}

/// A `java.lang.ref.Reference`.
#[derive(Clone, Copy)]
pub struct Reference(Object);

// SAFETY: the worker that discovers a reference hands it over for good.
unsafe impl Send for Reference {}

impl Reference {
    pub fn object(self) -> Object {
        self.0
    }

    pub fn referent(self) -> Slot {
        self.0.slot(reference::REFERENT_OFFSET)
    }

    /// Of a soft reference.
    pub fn timestamp(self) -> i64 {
        debug_assert_eq!(self.0.kind(), ObjectKind::SoftReference);
        // SAFETY: a soft reference has the field.
        unsafe { *((self.0.address + reference::TIMESTAMP_OFFSET as usize) as *const i64) }
    }

    pub fn next(self) -> Slot {
        self.0.slot(reference::NEXT_OFFSET)
    }

    pub fn discovered(self) -> Slot {
        self.0.slot(reference::DISCOVERED_OFFSET)
    }
}

/// The objects that start in `range`. A zero word between objects is a gap.
///
/// # Safety
/// The range starts at an object or a gap, and holds nothing else; and as for [`Object::at`].
pub unsafe fn objects_in(range: Range<usize>) -> impl Iterator<Item = Object> {
    let mut address = range.start;
    std::iter::from_fn(move || {
        // SAFETY: promised by the caller, and each step lands on the next object or gap.
        unsafe {
            while address < range.end && class_id_at(address) == 0 {
                address += ALIGNMENT;
            }
            let object = (address < range.end).then(|| Object::at(address))?;
            address += object.size();
            Some(object)
        }
    })
}
