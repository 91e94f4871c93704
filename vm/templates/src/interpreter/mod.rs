//! Level 0. A method runs from a private copy of its bytecode, with one cell per byte. An instruction's first cell holds
//! a 16-bit opcode, and the others hold its arguments, decoded and resolved.
//!
//! An opcode stands for one [`Step`](crate::step::Step) or a run of them. It has a handler for each place that the
//! top of the operand stack can be in, generated when it is first dispatched to. Every instruction of a run keeps a
//! valid opcode of its own, so execution can start at any of them.
//!
//! Profiling is part of a step, so only the methods that are asked to profile pay for it.

mod entries;
mod far_calls;
mod opcodes;
mod source;
mod translate;

use std::mem::offset_of;

use ijen_abi::frame::{CELL_SHIFT, TemplateHeader};

pub use entries::{Entry, enter_native_frame, entry};
pub use opcodes::{DISPATCH_TABLES_SIZE, dispatch_table, generate_handler};
pub use source::{Top, dispatch, restore_registers};
pub use translate::{cells_of, quicken, settle, start_profiling};

const CELL_SIZE: u16 = 1 << CELL_SHIFT;
/// Where a frame keeps its count of slots in use during a call.
pub const SAVED_SLOTS_IN_USE: usize = offset_of!(TemplateHeader, scratch);
