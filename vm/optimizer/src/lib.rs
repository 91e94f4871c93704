//! Level 4's front and middle: bytecode to SSA graph IR, and every pass over it.

#![forbid(unsafe_code)]

pub mod ir;
mod runtime;

pub use runtime::*;
