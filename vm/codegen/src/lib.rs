//! Level 4's back end: optimizer IR to machine code, through Cranelift.
//!
//! Cranelift knows nothing of references or frame states. Instead every value has a *home*, a slot in the frame, and
//! the lowering tracks whether a register, the home or both hold it. At each call that can collect, throw or
//! deoptimize, the live references and the values of the frame state are at home, so a table by return address is all
//! that the collector and the deoptimizer need. Slow paths store and reload in their own cold blocks.
//!
//! In registers and homes a reference is its object's 64-bit offset in the region.

mod backend;
mod code;
mod environment;
pub mod kernels;
mod layout;
mod liveness;
mod lower;
mod space;
mod uses;

pub use backend::{Backend, Error};
pub use code::{Code, Landing, Location, Removed, Returned, Scope, ScopeId, Site};
pub use environment::{Environment, LinkCell, ObjectPlace, Routine};
pub use space::CodeSpace;
