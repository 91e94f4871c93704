//! Just enough of a VM to drive the heap: a few classes, a table of roots, and field access with the barrier.

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};

use ijen_abi::object::{self, mirror, reference};
use ijen_abi::{ClassHeader, Layout, MetaSlice, ObjectKind, Ref, Tlab, region};
use ijen_heap::{Collection, Config, Heap, Report, Roots};

pub const ROOTS: usize = 12;
const CLASS_SPACING: u32 = 256;
const INSTANCE_SIZE: u32 = 32;
/// Instances, mirrors and most references keep a number here, where a reference would not be.
const TAG_OFFSET: u32 = 28;
const MIRROR_FIELD: u32 = 20;

pub struct RootTable {
    pub strong: Vec<Cell<Ref>>,
    pub weak: Vec<Cell<Ref>>,
    pub pending: Cell<Ref>,
    pub immovable: Vec<Ref>,
    /// Each with its one owner.
    pub dependents: Vec<(Ref, Ref)>,
}

impl Roots for RootTable {
    fn strong(&mut self, visit: &mut dyn FnMut(&Cell<Ref>)) {
        self.strong.iter().chain([&self.pending]).for_each(visit);
    }

    fn weak(&mut self, visit: &mut dyn FnMut(&Cell<Ref>)) {
        self.weak.iter().for_each(visit);
    }

    fn pinned(&mut self, _: &mut dyn FnMut(Ref)) {}

    fn dependents(&mut self, visit: &mut dyn FnMut(&[Ref], Ref)) {
        self.dependents.iter().for_each(|&(owner, object)| visit(&[owner], object));
    }

    fn immovable(&mut self, visit: &mut dyn FnMut(Ref)) {
        self.immovable.iter().copied().for_each(visit);
    }

    fn pending_references(&mut self) -> &Cell<Ref> {
        &self.pending
    }
}

pub struct Vm {
    pub heap: Heap,
    pub roots: RootTable,
    pub reports: Vec<Report>,
    tlab: Tlab,
    _only_heap: MutexGuard<'static, ()>,
}

pub fn word(object: Ref, offset: u32) -> &'static Cell<u32> {
    // SAFETY: the tests pass live objects and offsets inside them.
    unsafe { &*((object.address() + offset as usize) as *const Cell<u32>) }
}

pub fn load(object: Ref, offset: u32) -> Ref {
    Ref(word(object, offset).get())
}

pub fn store(object: Ref, offset: u32, value: Ref) {
    word(object, offset).set(value.0);
    ijen_heap::mark_card(object.address() + offset as usize);
}

fn class_id(kind: ObjectKind) -> u32 {
    region::METADATA.start as u32 + CLASS_SPACING * (kind as u32 + 1)
}

fn declared_fields(kind: ObjectKind) -> &'static [u32] {
    match kind {
        ObjectKind::Instance => &[8, 12, 20],
        ObjectKind::PrimitiveArray | ObjectKind::ObjectArray => &[],
        ObjectKind::Mirror => &[MIRROR_FIELD],
        _ => &[12, reference::NEXT_OFFSET, reference::DISCOVERED_OFFSET],
    }
}

/// The offsets of the slots that a program may write, in an object of `length` elements.
pub fn writable_slots(kind: ObjectKind, length: u32) -> Vec<u32> {
    match kind {
        ObjectKind::Instance => declared_fields(kind).to_vec(),
        ObjectKind::PrimitiveArray => Vec::new(),
        ObjectKind::ObjectArray => (0..length).map(|index| object::array_base(2) + 4 * index).collect(),
        ObjectKind::Mirror => (0..length).map(|index| INSTANCE_SIZE + 4 * index).chain([MIRROR_FIELD]).collect(),
        _ => vec![12],
    }
}

/// The offsets of the words that hold plain numbers.
pub fn data_words(kind: ObjectKind, length: u32) -> Vec<u32> {
    match kind {
        ObjectKind::PrimitiveArray => (0..length).map(|index| object::array_base(2) + 4 * index).collect(),
        ObjectKind::ObjectArray | ObjectKind::SoftReference => Vec::new(),
        _ => vec![TAG_OFFSET],
    }
}

fn define_class(kind: ObjectKind) {
    let address = region::address(class_id(kind));
    let is_array = matches!(kind, ObjectKind::PrimitiveArray | ObjectKind::ObjectArray);
    let fields = declared_fields(kind);
    // SAFETY: the metadata range is mapped and zeroed, and each class has its own part of it.
    unsafe {
        let offsets = std::slice::from_raw_parts_mut((address + size_of::<ClassHeader>()) as *mut u32, fields.len());
        offsets.copy_from_slice(fields);
        (*(address as *mut ClassHeader)).layout = Layout {
            instance_size: if is_array { 0 } else { INSTANCE_SIZE },
            kind,
            element_shift: 2,
            reference_offsets: MetaSlice::from_slice(offsets),
        };
    }
}

impl Vm {
    pub fn new(max_bytes: usize, zero_base: bool) -> Vm {
        Vm::with_workers(max_bytes, zero_base, 1)
    }

    pub fn with_workers(max_bytes: usize, zero_base: bool, workers: usize) -> Vm {
        static ONLY_HEAP: Mutex<()> = Mutex::new(());
        let only_heap = ONLY_HEAP.lock().unwrap_or_else(PoisonError::into_inner);
        let config =
            Config { max_bytes, initial_bytes: 0, workers: Some(workers), processors: workers, soft_lifetime: 0 };
        // A heap that holds the low addresses sends the next one elsewhere.
        let squatter = (!zero_base).then(|| Heap::new(config).unwrap());
        let heap = Heap::new(config).unwrap();
        drop(squatter);
        assert_eq!(region::base() == 0, zero_base);
        assert!(ijen_heap::open_offsets(region::METADATA.start..region::METADATA.start + (1 << 16)));
        use ObjectKind::*;
        [Instance, PrimitiveArray, ObjectArray, Mirror, SoftReference, WeakReference, FinalReference, PhantomReference]
            .into_iter()
            .for_each(define_class);
        let nulls = || vec![Cell::new(Ref::NULL); ROOTS];
        let (immovable, dependents) = Default::default();
        let roots = RootTable { strong: nulls(), weak: nulls(), pending: Cell::default(), immovable, dependents };
        Vm { heap, roots, reports: Vec::new(), tlab: Tlab::default(), _only_heap: only_heap }
    }

    pub fn root(&self, index: usize) -> Ref {
        self.roots.strong[index].get()
    }

    pub fn set_root(&self, index: usize, object: Ref) {
        self.roots.strong[index].set(object);
    }

    pub fn verify(&mut self) {
        // SAFETY: there is one thread.
        unsafe { self.heap.verify(&mut self.roots) };
    }

    pub fn collect(&mut self, collection: Collection, needed: usize) {
        self.tlab = Tlab::default();
        // SAFETY: there is one thread, and it keeps its references in the roots.
        self.reports.push(unsafe { self.heap.collect(collection, needed, &mut self.roots) });
        self.verify();
    }

    /// `None` when the heap is exhausted.
    pub fn allocate(&mut self, kind: ObjectKind, length: u32) -> Option<Ref> {
        let bytes = match kind {
            ObjectKind::PrimitiveArray | ObjectKind::ObjectArray => object::array_size(2, length as usize),
            ObjectKind::Mirror => (INSTANCE_SIZE + 4 * length).next_multiple_of(8) as usize,
            _ => INSTANCE_SIZE as usize,
        };
        let object = match kind {
            ObjectKind::Mirror => self.heap.allocate_pinned(bytes)?,
            _ => self.heap.allocate(&self.tlab, bytes).or_else(|| {
                self.collect(Collection::Young, bytes);
                self.heap.allocate(&self.tlab, bytes)
            })?,
        };
        assert!((0..bytes as u32).step_by(4).all(|offset| word(object, offset).get() == 0), "stale memory");
        word(object, object::CLASS_OFFSET).set(class_id(kind));
        match kind {
            ObjectKind::PrimitiveArray | ObjectKind::ObjectArray => {
                word(object, object::ARRAY_LENGTH_OFFSET).set(length);
            }
            ObjectKind::Mirror => {
                word(object, mirror::SIZE_OFFSET).set(bytes as u32);
                word(object, mirror::SLOT_COUNT_OFFSET).set(length);
            }
            // It counts as read all the time.
            ObjectKind::SoftReference => word(object, reference::TIMESTAMP_OFFSET).set(u32::MAX),
            _ => {}
        }
        // SAFETY: the header is written.
        assert_eq!(unsafe { ijen_heap::size_of_object(object) }, bytes);
        Some(object)
    }

    /// Empties the pending list, as the reference handler thread does.
    pub fn take_pending(&mut self) -> Vec<Ref> {
        let mut taken = Vec::new();
        let mut next = self.roots.pending.take();
        while !next.is_null() {
            taken.push(next);
            next = Ref(word(next, reference::DISCOVERED_OFFSET).take());
        }
        taken
    }
}
