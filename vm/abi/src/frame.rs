//! Frames. All of them are chained by frame pointer: `[fp]` is the caller's and `[fp + 8]` the return address.
//!
//! - A *template frame* (levels 0 to 3, and methods without bytecode) has a [`TemplateHeader`] just below its frame
//!   pointer, then one 8-byte slot per local, then the operand stack. A long or double takes two slots and lies in the
//!   lower-numbered one.
//! - An *optimized frame* is one whose code lies in `region::OPTIMIZED_CODE`; its return address finds its maps.
//! - An *exit frame* is that of a stub which stored its frame pointer in `ThreadHeader::exit_frame` and called Rust.
//!   A template frame that made such a call has all live locals and the whole operand stack, as they were before its
//!   current instruction, in their slots. One that called a Java method has the same less the arguments.
//! - An *entry frame* is that of the stub through which Rust calls Java. The walker knows it by its one return
//!   address, and the runtime links the Java frames on its two sides.

/// `position` while only the arguments are in their slots and no lock is taken: in the prologue, and throughout a
/// method without bytecode.
pub const ENTERING: u32 = u32::MAX;
/// `position` once level 4 OSR code has taken over the frame's values and locks. The walker skips such a frame.
pub const REPLACED: u32 = u32::MAX - 1;
/// Set in any other `position` while the instruction throws: the operand stack is lost and its slots hold garbage.
pub const THROWING: u32 = 1 << 31;
/// The interpreter's copy of a method has a cell of `1 << CELL_SHIFT` bytes for each byte of bytecode.
pub const CELL_SHIFT: u32 = 2;

/// The bytecode index of a `position` other than [`ENTERING`] and [`REPLACED`].
#[inline]
pub const fn bytecode_index(position: u32, interpreter_code: u32) -> u32 {
    let position = position & !THROWING;
    if position < crate::region::METADATA.start as u32 { position } else { (position - interpreter_code) >> CELL_SHIFT }
}

pub const SLOT_SIZE: i32 = 8;

#[repr(C)]
pub struct TemplateHeader {
    /// Free for the templates' own use.
    pub scratch: u32,
    /// `lock_top - lock_bottom` on entry, set only if the method is synchronized or has monitor instructions. The
    /// entries from there on are this frame's or its callees'; a synchronized method's own lock is the first.
    pub lock_base: u32,
    /// The current instruction: its index in method code; in the interpreter, its region offset inside
    /// `MethodHeader::interpreter_code`; or one of [`ENTERING`] and [`REPLACED`]. See [`bytecode_index`].
    pub position: u32,
    /// The method's id.
    pub method: u32,
}

/// Where the header starts, relative to the frame pointer.
pub const HEADER_OFFSET: i32 = -(size_of::<TemplateHeader>() as i32);

/// Where a slot lies, relative to the frame pointer. Operand `i` from the bottom is slot `max_locals + i`.
pub const fn slot_offset(slot: u32) -> i32 {
    HEADER_OFFSET - SLOT_SIZE * (slot as i32 + 1)
}

/// The bytes of the `ud2` with which level 4 code deoptimizes. The VM treats it as a call of the deoptimizer.
pub const TRAP_LENGTH: usize = 2;
