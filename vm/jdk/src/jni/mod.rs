//! The Java Native Interface: calling native methods, and the functions that they call back.
//!
//! C code runs suspended, so that it never holds up a collection. Each function of the interface resumes the thread for
//! as long as it needs the heap. Where the specification has one function per type, one here serves them all: the member
//! or array knows its type, and values travel in an integer and a floating-point register at once.

mod arrays;
pub mod call;
mod classes;
pub mod env;
mod invocation;
pub mod mangle;
mod members;
mod references;
mod strings;
mod table;

pub use arrays::direct_buffer;
pub use invocation::{attach_current, detach as detach_current};

const OK: i32 = 0;
const ERROR: i32 = -1;

/// The versions of the interface, the last being this one.
pub const VERSIONS: [i32; 11] =
    [0x1_0001, 0x1_0002, 0x1_0004, 0x1_0006, 0x1_0008, 9 << 16, 10 << 16, 19 << 16, 20 << 16, 21 << 16, 24 << 16];
