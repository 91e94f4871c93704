//! References and the 8-byte object header: the class id, then a status word of hash, age and lock bits.

use crate::region;

/// A compressed reference: the object's offset in the region, divided by [`ALIGNMENT`]. Zero is null.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[repr(transparent)]
pub struct Ref(pub u32);

impl Ref {
    pub const NULL: Ref = Ref(0);

    #[inline]
    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub fn address(self) -> usize {
        region::base() + ((self.0 as usize) << REF_SHIFT)
    }

    #[inline]
    pub fn from_address(address: usize) -> Ref {
        Ref(((address - region::base()) >> REF_SHIFT) as u32)
    }
}

pub const REF_SHIFT: u32 = 3;
pub const ALIGNMENT: usize = 1 << REF_SHIFT;

pub const CLASS_OFFSET: u32 = 0;
/// The status word is zero in a new object.
pub const STATUS_OFFSET: u32 = 4;
pub const HEADER_SIZE: u32 = 8;
pub const ARRAY_LENGTH_OFFSET: u32 = 8;

/// The offset of element zero in an array whose elements take `1 << element_shift` bytes.
#[inline]
pub const fn array_base(element_shift: u8) -> u32 {
    if element_shift == 3 { 16 } else { 12 }
}

#[inline]
pub const fn array_size(element_shift: u8, length: usize) -> usize {
    (array_base(element_shift) as usize + (length << element_shift)).next_multiple_of(ALIGNMENT)
}

/// Some thread has the object on its lock stack.
pub const LOCKED: u32 = 1;
/// Threads are queued for the lock, so whoever releases it must call the runtime.
pub const CONTENDED: u32 = 2;
pub const AGE_SHIFT: u32 = 2;
pub const AGE_MASK: u32 = 0b111 << AGE_SHIFT;
/// The identity hash is `status >> HASH_SHIFT`, zero until first asked for.
pub const HASH_SHIFT: u32 = 5;

/// The fields that the VM puts first in every `java.lang.Class`. After the declared fields come the mirror's own
/// reference slots (static fields, then resolved constants) and its primitive static fields.
pub mod mirror {
    /// The id of the class that the mirror stands for.
    pub const CLASS_OFFSET: u32 = 8;
    /// The size of this mirror in bytes.
    pub const SIZE_OFFSET: u32 = 12;
    /// How many reference slots follow the `instance_size` bytes of the declared fields.
    pub const SLOT_COUNT_OFFSET: u32 = 16;
}

/// Where the fields of `java.lang.ref.Reference` that the collector handles lie. The referent is not in the class's
/// reference map.
pub mod reference {
    pub const REFERENT_OFFSET: u32 = 8;
    pub const NEXT_OFFSET: u32 = 16;
    pub const DISCOVERED_OFFSET: u32 = 20;
    /// In a `SoftReference`: what the collector's clock showed when it was last read.
    pub const TIMESTAMP_OFFSET: u32 = 24;
}

/// The fields that method handle stubs follow, which the VM puts first in their classes.
pub mod invoke {
    /// `MethodHandle.form`
    pub const FORM_OFFSET: u32 = 8;
    /// `LambdaForm.vmentry`
    pub const VMENTRY_OFFSET: u32 = 8;
    /// Injected in `MemberName`: the id of the resolved method or field.
    pub const VMTARGET_OFFSET: u32 = 8;
    /// Injected in `MemberName`: the vtable or itable index, negative when the target needs no dispatch.
    pub const VMINDEX_OFFSET: u32 = 12;
    /// `NativeEntryPoint.downcallStubAddress`
    pub const DOWNCALL_STUB_OFFSET: u32 = 8;
}
