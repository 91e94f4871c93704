//! The layouts that Rust and generated code share. Generated code takes its offsets from `offset_of!` on these
//! structs.
//!
//! Java code at every level calls with one convention, Cranelift's `CallConv::Winch`: System V argument registers and
//! stack slots, the caller pops, nothing is callee-saved, r15 holds the [`ThreadHeader`]. The first argument is the
//! callee's method id and the Java arguments follow. 32-bit values, references included, are zero-extended.

mod class;
pub mod frame;
mod intrinsics;
mod meta;
mod method;
pub mod object;
mod pool;
mod profile;
pub mod region;
mod thread;

pub use class::{ClassHeader, DISPLAY_DEPTH, InitState, Layout, ObjectKind, SecondarySuper};
pub use intrinsics::Intrinsic;
pub use meta::{AtomicMeta, Meta, MetaSlice};
pub use method::MethodHeader;
pub use object::Ref;
pub use pool::{Open, Pool};
pub use profile::{BranchProfile, TYPE_PROFILE_WIDTH, TypeProfile};
pub use thread::{BYTES_PER_POLL, LockEntry, ThreadHeader, Tlab};
