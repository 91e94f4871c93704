//! 32-bit links between pieces of metadata.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::region;

/// A `T` in an arena. Its offset in the region is also the id by which generated code names it.
#[repr(transparent)]
pub struct Meta<T>(NonZeroU32, PhantomData<fn() -> T>);

impl<T: 'static> Meta<T> {
    /// # Safety
    /// `id` is zero or the offset of a `T` whose arena outlives every use of the result.
    #[inline]
    pub unsafe fn from_id(id: u32) -> Option<Self> {
        NonZeroU32::new(id).map(|id| Self(id, PhantomData))
    }

    #[inline]
    pub fn id(self) -> u32 {
        self.0.get()
    }

    #[inline]
    pub fn address(self) -> usize {
        region::address(self.id())
    }

    #[inline]
    pub fn get(self) -> &'static T {
        // SAFETY: promised to `from_id`.
        unsafe { &*(self.address() as *const T) }
    }
}

impl<T: 'static> Deref for Meta<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.get()
    }
}

impl<T> Clone for Meta<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Meta<T> {}

impl<T> PartialEq for Meta<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Meta<T> {}

impl<T> Hash for Meta<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T: fmt::Debug + 'static> fmt::Debug for Meta<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

/// A link that is filled in while other threads read it.
#[repr(transparent)]
pub struct AtomicMeta<T>(AtomicU32, PhantomData<fn() -> T>);

impl<T: 'static> AtomicMeta<T> {
    pub const fn empty() -> Self {
        Self(AtomicU32::new(0), PhantomData)
    }

    #[inline]
    pub fn load(&self) -> Option<Meta<T>> {
        // SAFETY: only the ids of `Meta<T>` values are stored.
        unsafe { Meta::from_id(self.0.load(Ordering::Acquire)) }
    }

    pub fn store(&self, value: Option<Meta<T>>) {
        self.0.store(value.map_or(0, Meta::id), Ordering::Release);
    }

    /// Fills an empty link and returns what it holds afterwards, so that racing threads agree.
    pub fn publish(&self, value: Meta<T>) -> Meta<T> {
        let _ = self.0.compare_exchange(0, value.id(), Ordering::AcqRel, Ordering::Acquire);
        self.load().unwrap_or(value)
    }
}

impl<T: 'static> Default for AtomicMeta<T> {
    fn default() -> Self {
        Self::empty()
    }
}

/// A run of `T`s in an arena.
#[repr(C)]
pub struct MetaSlice<T> {
    start: u32,
    len: u32,
    element: PhantomData<fn() -> T>,
}

impl<T: 'static> MetaSlice<T> {
    pub const EMPTY: Self = Self { start: region::METADATA.start as u32, len: 0, element: PhantomData };

    /// # Safety
    /// `slice` lies in an arena that outlives every use of the result.
    pub unsafe fn from_slice(slice: &[T]) -> Self {
        if slice.is_empty() {
            return Self::EMPTY;
        }
        Self { start: region::offset(slice.as_ptr() as usize), len: slice.len() as u32, element: PhantomData }
    }

    /// The offset of the first element.
    pub fn start(self) -> u32 {
        self.start
    }

    #[inline]
    pub fn as_slice(self) -> &'static [T] {
        // SAFETY: promised to `from_slice`.
        unsafe { std::slice::from_raw_parts(region::address(self.start) as *const T, self.len as usize) }
    }

    pub fn link(self, index: usize) -> Meta<T> {
        assert!(index < self.len as usize);
        Meta(
            NonZeroU32::new(self.start + (index * size_of::<T>()) as u32).expect("arenas start above zero"),
            PhantomData,
        )
    }

    pub fn links(self) -> impl DoubleEndedIterator<Item = Meta<T>> + ExactSizeIterator + Clone {
        (0..self.len as usize).map(move |index| self.link(index))
    }
}

impl<T: 'static> Deref for MetaSlice<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        self.as_slice()
    }
}

impl<T> Clone for MetaSlice<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for MetaSlice<T> {}

impl<T: fmt::Display + 'static> fmt::Display for Meta<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}
