//! Parses, writes, verifies and analyses Java class files.
//!
//! Parsing copies nothing: names are modified UTF-8 slices of the input, and tables are views over it.

#![forbid(unsafe_code)]

mod access;
pub mod analysis;
mod annotation;
mod bytecode;
mod class;
pub mod descriptor;
mod error;
mod layout;
pub mod mutf8;
mod parse;
mod pool;
mod reader;
mod stack_map;
mod subroutines;
pub mod symbolic;
mod table;
mod verify;

pub use access::{Access, FIELD_FLAGS, FlagNames, METHOD_FLAGS};
pub use annotation::{Annotation, annotations};
pub use bytecode::*;
pub use class::*;
pub use descriptor::{BasicType, FieldType, Kind, MethodDescriptor};
pub use error::{ClassError, ErrorKind};
pub use parse::{MAX_MAJOR_VERSION, ParseOptions};
pub use pool::{Constant, ConstantPool, DynamicRef, MemberRef, NameAndType, ReferenceKind, Tag};
pub use reader::{Reader, Truncated};
pub use stack_map::{FrameShape, FrameType, StackMapEntry, StackMapError, StackMapFrame, stack_map_entries};
pub use subroutines::InlinedCode;
pub use symbolic::{assemble, disassemble};
pub use table::*;
pub use verify::{Classes, LoadFailed, VerifyFailure, inline_subroutines, verify};
