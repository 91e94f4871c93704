//! The boundary with C: its calling convention, the dynamic linker, and what `libjvm.so` exports.

pub mod call;
mod exports;
mod jio;
pub mod library;
pub mod stack;
pub mod thread;
mod unused_exports;
pub mod variadic;
