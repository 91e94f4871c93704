//! The one address range that holds cards, mirrors, metadata, code and the heap.
//!
//! Everything in it is named by its offset from [`base`]. The base is zero when the low addresses are free, which makes
//! every offset below the heap a 32-bit absolute address. Sanitizers occupy those, so no code may assume it.
//!
//! The range is reserved without access, and each part is *opened* as it comes into use. Only open memory counts towards
//! `ulimit -d`, strict overcommit and `mlockall`.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

const MIB: usize = 1 << 20;

/// One byte per card of the whole region: the card of offset `o` is at `CARDS.start + (o >> CARD_SHIFT)`.
pub const CARDS: Range<usize> = 64 * MIB..128 * MIB;
/// Objects that never move: class mirrors and the constant tables of optimized code.
pub const PINNED: Range<usize> = 128 * MIB..384 * MIB;
/// The per-loader arenas.
pub const METADATA: Range<usize> = 384 * MIB..1280 * MIB;
/// The first part of the metadata, which the start-up cache saves and restores.
pub const ARCHIVE: Range<usize> = METADATA.start..512 * MIB;
/// Stubs and the interpreter. The stub that links a method on its first call comes first.
pub const STUB_CODE: Range<usize> = 1280 * MIB..1408 * MIB;
/// Method code of levels 1 to 3.
pub const TEMPLATE_CODE: Range<usize> = 1408 * MIB..1712 * MIB;
/// Method code of level 4.
pub const OPTIMIZED_CODE: Range<usize> = 1712 * MIB..2016 * MIB;
/// Level 4 methods start on a cache line, so that the speed of their loops does not depend on what was compiled before.
pub const OPTIMIZED_CODE_ALIGNMENT: usize = 64;
/// The class files of a program with very many classes. Only Rust reads them, so they can lie where a signed 32-bit
/// address does not reach. The range ends early if the heap needs the room.
pub const CLASS_FILES: Range<usize> = 2048 * MIB..4094 * MIB;
/// Objects that move. They start where the class files end.
pub const HEAP: Range<usize> = CLASS_FILES.start..32768 * MIB;

pub const CARD_SHIFT: u32 = 9;
/// What the write barrier stores, after each reference store, in the card of the *slot* written.
pub const DIRTY_CARD: u8 = 1;

static BASE: AtomicUsize = AtomicUsize::new(0);

#[inline]
pub fn base() -> usize {
    BASE.load(Ordering::Relaxed)
}

/// Called once per process, by whoever maps the region.
pub fn set_base(base: usize) {
    BASE.store(base, Ordering::Relaxed);
}

#[inline]
pub fn address(offset: u32) -> usize {
    base() + offset as usize
}

/// The offset of an address below the heap.
#[inline]
pub fn offset(address: usize) -> u32 {
    debug_assert!(address - base() < CLASS_FILES.end);
    (address - base()) as u32
}
