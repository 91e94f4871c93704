//! Level 4: compiling a method through the optimizer and the back end, installing it, and leaving it again.

mod deoptimize;
mod environment;
mod failures;
mod installed;
mod link;
mod objects;
mod queries;
mod routines;
mod trust;

use std::fmt;
use std::sync::OnceLock;

use ijen_abi::region;
use ijen_codegen::{Backend, CodeSpace};
use ijen_optimizer::ir::{ClassId, Graph, MethodId};
use ijen_runtime::{ClassRef, MethodRef, Thread};

pub use deoptimize::reason_names;
pub use installed::{
    Installed, code_bytes, deoptimize_on_return, free_where, invalidate, osr_entry, unload, valid_frames,
};

use self::environment::Compilation;
use crate::Options;

/// The policy's say in one compilation.
pub trait Advice {
    /// Names the code in logs, in the table of assumptions and in [`invalidate`].
    fn id(&self) -> u64;
    fn options(&self) -> &Options;
    /// Whether the method has run enough for its profile to be speculated on.
    fn is_profiled(&self, method: MethodRef) -> bool;
    /// Overrides the optimizer's heuristics.
    fn should_inline(&self, caller: MethodRef, bci: u32, callee: MethodRef) -> Option<bool>;
    fn inlines_unprofiled(&self) -> bool;
    /// Asked before an optional pass runs on the compiled method.
    fn should_run(&self, pass: &'static str, method: MethodRef) -> bool;
    fn note_inlining(
        &self,
        site: ijen_runtime::Activation,
        callee: MethodRef,
        depth: usize,
        inlined: bool,
        why: &'static str,
    );
    /// Told of the graph after it is built and after each pass.
    fn note_graph(&self, pass: &'static str, graph: &Graph);
    /// On which of its executions a guard or poll at this instruction is to deoptimize without cause.
    fn countdown(&self, method: MethodRef, bci: u32) -> Option<u32>;
}

/// Why a compilation installed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bailout {
    Optimizer(ijen_optimizer::Bailout),
    CodeCacheFull,
    /// There was no memory for the slots of its constants.
    OutOfMemory,
    /// A class was loaded meanwhile that breaks one of its assumptions.
    Outdated,
    /// Recompiling has not stopped the method from deoptimizing.
    Unstable,
}

impl Bailout {
    /// Whether trying again may succeed.
    pub fn is_transient(self) -> bool {
        matches!(self, Bailout::OutOfMemory | Bailout::Outdated)
    }
}

impl fmt::Display for Bailout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Bailout::Optimizer(bailout) => bailout.fmt(f),
            Bailout::CodeCacheFull => f.write_str("the code cache is full"),
            Bailout::OutOfMemory => f.write_str("there is no memory for constants"),
            Bailout::Outdated => f.write_str("concurrent class loading"),
            Bailout::Unstable => f.write_str("too many recompilations"),
        }
    }
}

/// Compiles a method, or its entry at the loop header `osr_bci`, and makes calls or [`osr_entry`] lead to the code.
/// The thread holds up no safepoint meanwhile.
pub fn compile(
    thread: &mut Thread,
    method: MethodRef,
    osr_bci: Option<u32>,
    advice: &dyn Advice,
) -> Result<&'static Installed, Bailout> {
    let Options { verify_ir: verify, max_inline_size, freq_inline_size, .. } = *advice.options();
    let options = ijen_optimizer::Options {
        verify,
        max_inline_size,
        freq_inline_size,
        inlines_unprofiled: advice.inlines_unprofiled(),
        wide_vectors: is_x86_feature_detected!("avx2"),
    };

    let compilation = Compilation::begin(thread, method, advice);
    let compiled = ijen_optimizer::compile(&compilation, MethodId(method.id()), osr_bci, &options);
    let built = compiled.map_err(Bailout::Optimizer).and_then(|compiled| {
        let code = backend(verify).compile(&compiled.graph, &compilation);
        Ok((code.map_err(|_| Bailout::CodeCacheFull)?, compiled))
    });
    let (assumptions, holdings) = compilation.finish();
    let (code, compiled) = built?;
    // From here on, dropping the code frees it.
    let installed = Installed::new(advice.id(), method, osr_bci, code, holdings, compiled.rewrites);
    installed.install(thread, &assumptions?)
}

/// Does what the first compilation would: asking the processor for its features is slow in a virtual machine.
pub fn prepare() {
    backend(true);
}

fn code_space() -> &'static CodeSpace {
    static SPACE: OnceLock<CodeSpace> = OnceLock::new();
    let (base, offsets) = (region::base(), region::OPTIMIZED_CODE);
    // SAFETY: the heap has mapped this range for level 4 alone.
    SPACE.get_or_init(|| unsafe {
        CodeSpace::new(base + offsets.start..base + offsets.end, ijen_runtime::open_addresses)
    })
}

fn backend(verify: bool) -> &'static Backend {
    static BACKENDS: [OnceLock<Backend>; 2] = [const { OnceLock::new() }; 2];
    BACKENDS[usize::from(verify)].get_or_init(|| Backend::new(code_space().clone(), verify))
}

pub(crate) fn method_of(id: MethodId) -> MethodRef {
    // SAFETY: the optimizer has its ids from the runtime.
    unsafe { MethodRef::from_id(id.0) }.expect("the id of a method")
}

pub(crate) fn class_of(id: ClassId) -> ClassRef {
    // SAFETY: as above.
    unsafe { ClassRef::from_id(id.0) }.expect("the id of a class")
}
