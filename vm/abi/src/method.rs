//! The part of a method that generated code reads.

use std::sync::atomic::{AtomicI32, AtomicU32};

#[repr(C)]
pub struct MethodHeader {
    /// The entry cell: the region offset of the code that every call goes to. It starts at the link stub.
    pub entry: AtomicU32,
    /// The id of the declaring class.
    pub holder: u32,
    /// The vtable index, or for an interface's method the itable index; negative if it has neither.
    pub dispatch_index: i32,
    /// Levels 0, 2 and 3 subtract one per call and ask the policy what to do once it is negative.
    pub call_budget: AtomicI32,
    /// The same for back edges.
    pub loop_budget: AtomicI32,
    pub max_locals: u16,
    pub max_stack: u16,
    /// The region offset of the interpreter's own, quickened copy of the bytecode; zero until the first call.
    pub interpreter_code: AtomicU32,
    /// Region offsets of whatever else the templates keep per method; zero until the first call.
    pub template_data: [AtomicU32; 3],
}
