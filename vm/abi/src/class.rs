//! The part of a class that the collector and generated code read.

use std::sync::atomic::{AtomicU8, AtomicU32};

use crate::{MetaSlice, Ref};

/// Classes this deep in the hierarchy or deeper are secondary supertypes, like interfaces and their arrays.
pub const DISPLAY_DEPTH: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
pub enum ObjectKind {
    Instance,
    PrimitiveArray,
    ObjectArray,
    /// A `java.lang.Class`; see [`crate::object::mirror`].
    Mirror,
    SoftReference,
    WeakReference,
    FinalReference,
    PhantomReference,
}

/// All that the collector knows of a class.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Layout {
    /// Aligned, header included. Zero for arrays.
    pub instance_size: u32,
    pub kind: ObjectKind,
    /// For arrays, the log of the element size.
    pub element_shift: u8,
    /// The offsets of the reference fields, inherited ones included, ascending.
    pub reference_offsets: MetaSlice<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
#[repr(u8)]
pub enum InitState {
    Loaded,
    Linked,
    Failed,
    Initializing,
    Initialized,
}

/// The start of every class. The vtable, an array of method ids, grows downwards from it.
#[repr(C)]
pub struct ClassHeader {
    pub layout: Layout,
    /// `display[d]` is the id of the superclass at depth `d`, or zero.
    pub display: [u32; DISPLAY_DEPTH],
    /// The class's own index in displays, or `DISPLAY_DEPTH` if it is a secondary supertype.
    pub depth: u32,
    /// A collision-free hash table of [`SecondarySuper`]s, the class itself included if it is one. The only slot that
    /// can hold `id` is `id.wrapping_mul(multiplier) >> secondary_shift`. One multiplier for all ids would need a table
    /// that grows with their square, so ids fall into groups, whose multipliers lie just below the table.
    pub secondary_supers: u32,
    /// Where the multipliers start, relative to the table: minus a power of two. That of `id` lies at
    /// `SecondarySuper::group(id) | secondary_groups`.
    pub secondary_groups: i32,
    pub secondary_shift: u32,
    /// The id of what `Class.getSuperclass` gives, or zero.
    pub superclass: u32,
    /// For arrays, the id of the component class.
    pub component: u32,
    /// The id of the class of arrays of this class, zero until it exists.
    pub array_class: AtomicU32,
    /// Never moves.
    pub mirror: Ref,
    /// An [`InitState`].
    pub state: AtomicU8,
    /// Whether `Object.<init>` and `clone` must register its instances with the finalizer.
    pub has_finalizer: bool,
}

impl ClassHeader {
    /// Where, relative to the class, the method id for vtable slot `index` lies.
    pub const fn vtable_offset(index: u32) -> i32 {
        -4 * (index as i32 + 1)
    }
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct SecondarySuper {
    pub class: u32,
    /// For an interface, the offset of an array of method ids, by the interface method's `dispatch_index`. Every entry
    /// can be called: one that selection fails for is a method that throws the error.
    pub itable: u32,
}

impl SecondarySuper {
    pub const GROUP_MULTIPLIER: u32 = 0x9E37_79B9;
    pub const GROUP_SHIFT: u32 = 16;
    pub const GROUP_SCALE: u32 = size_of::<u32>().ilog2();

    /// The bits that choose the multiplier of a supertype in any class's table.
    #[inline]
    pub const fn group(id: u32) -> i32 {
        (id.wrapping_mul(Self::GROUP_MULTIPLIER) >> Self::GROUP_SHIFT << Self::GROUP_SCALE) as i32
    }
}
