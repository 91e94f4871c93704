//! Levels 0 to 3: one template per instruction, which yields both the interpreter and the method compiler.
//!
//! `select` turns an instruction into a `step::Step`, and `ops` holds the template of each. Templates are written
//! against `emitter`, whose source is either the `interpreter` or the `compiler`. Only `masm` and `stubs` know x86-64.

mod code;
mod compiler;
mod convention;
mod emitter;
mod interpreter;
mod masm;
mod method;
mod ops;
mod resume;
mod select;
mod slow_paths;
mod step;
mod stubs;

pub use code::{free_method_code, method_code_bytes, stub_bytes};
pub use compiler::watch::{Tracer, Watch};
pub use compiler::{Level, MethodCode, compile};
pub use method::{frame_size, interpreter_entry, profile_in_interpreter, settle_in_interpreter};
pub use resume::{FrameImage, Resume, Resumption, resume};
pub use select::Resolved;
pub use slow_paths::SlowPath;
pub use stubs::{
    Convention, DeoptimizationStub, Deoptimizer, OnException, c_call_stub, call, deoptimization_stub, exit_stub,
    replace_frames,
};

/// Generates the stubs. The region must be mapped, and no Java code may run before this.
pub fn initialize() {
    stubs::stubs();
}

/// The address that Java code returns to in an entry frame.
pub fn entry_return_address() -> usize {
    stubs::stubs().entry_return
}
