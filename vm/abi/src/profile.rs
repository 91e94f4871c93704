//! The cells that levels 0 and 3 count in. Updates race and may be lost. A switch has one `AtomicU32` per case, in
//! the order of the instruction, then one for the default.

use std::sync::atomic::AtomicU32;

pub const TYPE_PROFILE_WIDTH: usize = 4;

/// At each conditional branch.
#[repr(C)]
pub struct BranchProfile {
    pub taken: AtomicU32,
    pub not_taken: AtomicU32,
}

/// The receiver of each virtual or interface call, the operand of `checkcast` and `instanceof`, the value of `aastore`.
#[repr(C)]
pub struct TypeProfile {
    /// Class ids; zero while free. A rare one may lose its row to one of the others.
    pub classes: [AtomicU32; TYPE_PROFILE_WIDTH],
    pub counts: [AtomicU32; TYPE_PROFILE_WIDTH],
    /// How often the class was none of `classes`.
    pub others: AtomicU32,
    /// Non-zero once the value was null.
    pub null_seen: AtomicU32,
}
