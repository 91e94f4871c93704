//! Level 4's front and middle: bytecode to SSA graph IR, and every pass over it.
//!
//! [`compile`] asks about the program through [`Runtime`] and gives a graph for the back end.

#![forbid(unsafe_code)]

mod builder;
mod compilation;
mod emit;
pub mod ir;
mod passes;
mod runtime;
mod text;
mod verify;

pub use compilation::REWRITE_NAMES;
pub use passes::PASS_NAMES;
pub use runtime::*;
pub use text::ParseError;
pub use verify::{Invalid, verify};

use compilation::Compilation;
use ir::{Graph, MethodId};
use passes::Pass;

/// Bytes of bytecode times locals. Frame states make the time to compile a method grow with this product.
const MAX_SIZE: usize = 1 << 24;

#[derive(Clone, Debug)]
pub struct Options {
    /// Check the graph after each pass, and panic if it is broken.
    pub verify: bool,
    /// The largest method that is inlined where it is not hot, in bytes.
    pub max_inline_size: u32,
    /// The largest method that is inlined where it is hot.
    pub freq_inline_size: u32,
    /// Inline a hot call of a method without a profile too. Much of the library, and so most intrinsics, cannot be
    /// reached otherwise where only the program's own classes are compiled.
    pub inlines_unprofiled: bool,
    /// Whether the machine can run a [`Program`](ir::Program).
    pub wide_vectors: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            verify: false,
            max_inline_size: 35,
            freq_inline_size: 325,
            inlines_unprofiled: false,
            wide_vectors: false,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Compiled {
    pub graph: Graph,
    /// How often each of [`REWRITE_NAMES`] happened, if at all.
    pub rewrites: Vec<(&'static str, u32)>,
}

/// Why a method stays in template code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Bailout {
    #[error("the method has no bytecode")]
    NoCode,
    #[error("the method is too large")]
    TooLarge,
    #[error("the method's monitors do not nest")]
    UnstructuredLocking,
}

/// Builds and optimizes the graph of a method, entered by a call or at the loop header `osr_bci`.
pub fn compile(
    runtime: &dyn Runtime,
    method: MethodId,
    osr_bci: Option<u32>,
    options: &Options,
) -> Result<Compiled, Bailout> {
    let code = runtime.method(method).code.ok_or(Bailout::NoCode)?;
    if code.bytecode.len() * usize::from(code.max_locals) > MAX_SIZE {
        return Err(Bailout::TooLarge);
    }
    let compilation = Compilation::new(runtime, options, method);
    let analysis = compilation.analysis(method).ok_or(Bailout::UnstructuredLocking)?;
    let graph = passes::optimize(&compilation, builder::build(&compilation, &analysis, osr_bci));
    Ok(Compiled { graph, rewrites: compilation.rewrites() })
}
