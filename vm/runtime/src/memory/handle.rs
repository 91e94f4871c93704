//! References to heap objects that survive collections.

use std::cell::Cell;
use std::fmt;
use std::hash::BuildHasher;
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, Ordering};

use ijen_abi::object::{self, ARRAY_LENGTH_OFFSET, CLASS_OFFSET, HASH_SHIFT, STATUS_OFFSET};
use ijen_abi::{ObjectKind, Ref};
use ijen_classfile::BasicType;
use rustc_hash::FxBuildHasher;

use crate::{ClassRef, Thread, Value};

/// A type that fields and array elements hold, with no invalid bit patterns. A boolean is a `u8`.
pub trait Primitive: Copy + 'static {}

impl Primitive for u8 {}
impl Primitive for i8 {}
impl Primitive for u16 {}
impl Primitive for i16 {}
impl Primitive for u32 {}
impl Primitive for i32 {}
impl Primitive for u64 {}
impl Primitive for i64 {}
impl Primitive for f32 {}
impl Primitive for f64 {}

/// A root slot that holds a non-null reference. It is what JNI calls a `jobject`. One made by a thread lives until the
/// end of the enclosing [`Thread::scope`].
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Handle(NonNull<Cell<Ref>>);

/// An object's place in the heap. It borrows the thread, so it cannot be kept while the collector might run.
#[derive(Clone, Copy)]
pub struct Raw<'thread>(Ref, PhantomData<&'thread Thread>);

impl Raw<'_> {
    pub fn reference(self) -> Ref {
        self.0
    }

    pub fn address(self) -> usize {
        self.0.address()
    }
}

impl Handle {
    /// `None` if the pointer or the reference it points to is null.
    ///
    /// # Safety
    /// The slot is null, or stays a root for as long as the handle is used.
    #[inline]
    pub unsafe fn from_slot(slot: *const Cell<Ref>) -> Option<Handle> {
        NonNull::new(slot.cast_mut()).map(Handle).filter(|handle| !handle.current().is_null())
    }

    pub fn slot(self) -> *const Cell<Ref> {
        self.0.as_ptr()
    }

    #[inline]
    pub(crate) fn current(self) -> Ref {
        // SAFETY: the slot outlives the handle.
        unsafe { self.0.as_ref().get() }
    }

    #[inline]
    pub fn raw(self, _: &Thread) -> Raw<'_> {
        Raw(self.current(), PhantomData)
    }

    /// Java's `==`.
    pub fn same(left: Option<Handle>, right: Option<Handle>) -> bool {
        left.map(Handle::current) == right.map(Handle::current)
    }

    pub fn is(self, other: Handle) -> bool {
        self.current() == other.current()
    }

    #[inline]
    fn at<T>(self, offset: usize) -> *mut T {
        // SAFETY: a handle holds a valid reference.
        debug_assert!(offset + size_of::<T>() <= unsafe { ijen_heap::size_of_object(self.current()) });
        (self.current().address() + offset) as *mut T
    }

    #[inline]
    pub fn class(self) -> ClassRef {
        // SAFETY: every object starts with the id of its class.
        unsafe { ClassRef::from_id(*((self.current().address() + CLASS_OFFSET as usize) as *const u32)) }
            .expect("an object has a class")
    }

    /// The class that this `java.lang.Class` stands for.
    #[inline]
    pub fn mirrored_class(self) -> ClassRef {
        assert_eq!(self.class().header.layout.kind, ObjectKind::Mirror);
        // SAFETY: a mirror holds the id of its class.
        unsafe { ClassRef::from_id(self.get(object::mirror::CLASS_OFFSET)) }.expect("a mirror has a class")
    }

    pub fn is_instance(self, class: ClassRef) -> bool {
        self.class().is_subtype_of(class)
    }

    /// Good until the next collection.
    pub(crate) fn status(self) -> &'static AtomicU32 {
        self.atomic(STATUS_OFFSET)
    }

    /// The int field at `offset`, good until the next collection.
    pub(crate) fn atomic(self, offset: u32) -> &'static AtomicU32 {
        // SAFETY: the field lies in the object.
        unsafe { AtomicU32::from_ptr(self.at(offset as usize)) }
    }

    /// Reads the primitive field at `offset`, which must come from a field of the object's class.
    #[inline]
    pub fn get<T: Primitive>(self, offset: u32) -> T {
        // SAFETY: the field lies in the object.
        unsafe { self.at::<T>(offset as usize).read_volatile() }
    }

    #[inline]
    pub fn set<T: Primitive>(self, offset: u32, value: T) {
        // SAFETY: the field lies in the object.
        unsafe { self.at::<T>(offset as usize).write_volatile(value) }
    }

    #[inline]
    pub fn get_ref(self, thread: &Thread, offset: u32) -> Option<Handle> {
        self.load_ref(thread, offset as usize)
    }

    #[inline]
    pub fn set_ref(self, offset: u32, value: Option<Handle>) {
        self.store_ref(offset as usize, value);
    }

    #[inline]
    fn load_ref(self, thread: &Thread, offset: usize) -> Option<Handle> {
        // SAFETY: the slot lies in the object and holds a reference.
        unsafe { thread.root(self.at::<Ref>(offset).read_volatile()) }
    }

    #[inline]
    fn store_ref(self, offset: usize, value: Option<Handle>) {
        let slot = self.at::<Ref>(offset);
        // SAFETY: the slot lies in the object and holds a reference.
        unsafe { slot.write_volatile(value.map_or(Ref::NULL, Handle::current)) };
        ijen_heap::mark_card(slot as usize);
    }

    /// Reads a field of any type.
    pub fn get_value(self, thread: &Thread, offset: u32, of: BasicType) -> Value {
        let bits = match of.size() {
            1 => self.get::<u8>(offset).into(),
            2 => self.get::<u16>(offset).into(),
            4 => self.get::<u32>(offset).into(),
            _ => self.get::<u64>(offset),
        };
        // SAFETY: a reference field holds null or a valid reference.
        unsafe { Value::from_bits(thread, of, bits) }
    }

    pub fn set_value(self, offset: u32, of: BasicType, value: Value) {
        match (of, of.size()) {
            (BasicType::Reference, _) => self.set_ref(offset, value.object()),
            (BasicType::Boolean, _) => self.set(offset, value.to_bits() as u8 & 1),
            (_, 1) => self.set(offset, value.to_bits() as u8),
            (_, 2) => self.set(offset, value.to_bits() as u16),
            (_, 4) => self.set(offset, value.to_bits() as u32),
            _ => self.set(offset, value.to_bits()),
        }
    }

    /// The length of an array.
    #[inline]
    pub fn length(self) -> usize {
        debug_assert!(self.class().is_array());
        self.get::<u32>(ARRAY_LENGTH_OFFSET) as usize
    }

    #[inline]
    fn element_offset(self, index: usize) -> usize {
        assert!(self.class().header.layout.kind == ObjectKind::ObjectArray && index < self.length());
        object::array_base(2) as usize + 4 * index
    }

    #[inline]
    pub fn element(self, thread: &Thread, index: usize) -> Option<Handle> {
        self.load_ref(thread, self.element_offset(index))
    }

    /// The value must fit the array's type.
    #[inline]
    pub fn set_element(self, index: usize, value: Option<Handle>) {
        self.store_ref(self.element_offset(index), value);
    }

    #[inline]
    pub(crate) fn primitives<T: Primitive>(self) -> *mut [T] {
        let layout = self.class().header.layout;
        assert!(layout.kind == ObjectKind::PrimitiveArray && 1 << layout.element_shift == size_of::<T>());
        let start = self.current().address() + object::array_base(layout.element_shift) as usize;
        std::ptr::slice_from_raw_parts_mut(start as *mut T, self.length())
    }

    /// The elements of a primitive array.
    pub fn elements<T: Primitive>(self, _: &Thread) -> &[T] {
        // SAFETY: the array cannot move while the thread is borrowed.
        unsafe { &*self.primitives() }
    }

    /// Overwrites elements of a primitive array from `start` on.
    #[inline]
    pub fn write_elements<T: Primitive>(self, start: usize, values: &[T]) {
        let all = self.primitives::<T>();
        assert!(start + values.len() <= all.len());
        // SAFETY: the range lies in the array.
        unsafe { all.cast::<T>().add(start).copy_from(values.as_ptr(), values.len()) }
    }
}

/// For the mirrors of classes whose names are all but unique. The library hashes many as it generates code, which the
/// start-up cache spares it, and that must not shift the hashes of other objects.
#[inline]
fn hash_of_name(object: Handle) -> Option<u32> {
    let class = (object.class().header.layout.kind == ObjectKind::Mirror).then(|| object.mirrored_class())?;
    let hash = || (FxBuildHasher.hash_one(&*class.name) as u32 >> HASH_SHIFT).max(1);
    (class.is_permanent && !class.element().is_hidden).then(hash)
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a {}", self.class())
    }
}

impl Thread {
    /// Makes a handle in the current scope.
    ///
    /// # Safety
    /// `reference` is null or valid now.
    #[inline]
    pub unsafe fn root(&self, reference: Ref) -> Option<Handle> {
        (!reference.is_null()).then(|| Handle(NonNull::from(self.handles.push(reference))))
    }

    /// A new handle to the same object, in the current scope.
    pub fn local(&self, object: Handle) -> Handle {
        Handle(NonNull::from(self.handles.push(object.current())))
    }

    /// Frees the handles that `body` makes. None of them may be in its result.
    #[inline]
    pub fn scope<T>(&mut self, body: impl FnOnce(&mut Thread) -> T) -> T {
        let mark = self.handle_mark();
        let result = body(self);
        self.release_handles(mark);
        result
    }

    #[inline]
    pub fn handle_mark(&self) -> usize {
        self.handles.len()
    }

    /// Frees the handles made since `mark`.
    #[inline]
    pub fn release_handles(&self, mark: usize) {
        self.handles.truncate(mark);
    }

    pub fn identity_hash(&self, object: Handle) -> i32 {
        let new_hash = || hash_of_name(object).unwrap_or_else(|| self.next_hash());
        let assign = |status: u32| (status >> HASH_SHIFT == 0).then(|| status | new_hash() << HASH_SHIFT);
        let _ = object.status().fetch_update(Ordering::AcqRel, Ordering::Acquire, assign);
        (object.status().load(Ordering::Relaxed) >> HASH_SHIFT) as i32
    }

    /// Xorshift, from a seed that depends only on the order in which threads start.
    fn next_hash(&self) -> u32 {
        loop {
            let mut state = self.hash_state.get();
            state ^= state << 13;
            state ^= state >> 17;
            state ^= state << 5;
            self.hash_state.set(state);
            if state >> HASH_SHIFT != 0 {
                return state >> HASH_SHIFT;
            }
        }
    }
}
