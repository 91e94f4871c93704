//! Describes a call from Java to C, for the executor to make a stub of.

use std::mem::offset_of;

use ijen_classfile::BasicType;

use crate::ThreadState;
use crate::memory::Slots;

/// Where a value lies during a call. Registers are counted in the order in which C uses them for arguments or results.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Place {
    Integer(usize),
    Float(usize),
    /// In words.
    Stack(usize),
    Function,
    ReturnBuffer,
    /// Where `errno` is to go.
    CapturedState,
    /// The count of vector registers, which every call sets anyway, or the offset that follows a heap segment's base.
    Nowhere,
}

impl Place {
    /// Pairs each of several results with its offset in words in the return buffer, where a vector register takes two.
    pub fn in_return_buffer(results: &[Place]) -> impl Iterator<Item = (Place, usize)> {
        results.iter().scan(0, |next, &place| {
            let size = if matches!(place, Place::Float(_)) { 2 } else { 1 };
            Some((place, std::mem::replace(next, *next + size)))
        })
    }
}

/// A native method that is written in C and is not synchronized.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct JniCall {
    pub function: usize,
    /// What a `JNIEnv` points at.
    pub table: usize,
    pub is_static: bool,
    /// The receiver included.
    pub arguments: Box<[BasicType]>,
    pub result: BasicType,
}

/// `MethodHandle.linkToNative`, whose last argument is not among these.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Downcall {
    /// A reference is the base of a segment, and the offset follows it.
    pub arguments: Vec<(BasicType, Place)>,
    pub results: Vec<Place>,
    /// A C function may leave garbage above a narrow result, and the erased descriptor does not say how narrow.
    pub result: BasicType,
    /// The function is short, and may be given addresses in the heap, so the collector must wait for it.
    pub is_critical: bool,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum CCall {
    Jni(JniCall),
    Foreign(Downcall),
}

/// What the stubs change in a thread's record, beyond its header.
impl ThreadState {
    /// The `JNIEnv`.
    pub const JNI_TABLE_OFFSET: usize = offset_of!(ThreadState, jni_table);
    /// A byte.
    pub const RUNNING_OFFSET: usize = offset_of!(ThreadState, running);
    pub const HANDLE_MARK_OFFSET: usize = offset_of!(ThreadState, handles) + Slots::LENGTH_OFFSET;
}
