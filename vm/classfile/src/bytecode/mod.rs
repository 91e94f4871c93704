//! The instruction set (JVMS 6): the table of opcodes and the decoder.

mod decode;
mod instruction;
mod opcode;

pub use decode::{decode, instruction_length, instructions, try_decode};
pub use instruction::{BinaryOp, CompareOp, Condition, Instruction, InvokeKind, StackOp, Switch};
pub use opcode::{Effect, Opcode};
