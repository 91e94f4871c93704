//! The whole back end, top to bottom: lower, run Cranelift, place the code, finish its tables.

use std::sync::{Mutex, PoisonError};

use cranelift_codegen::ir::StackSlot;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CompiledCode, Context, FinalizedMachExceptionHandler};
use cranelift_module::ModuleError;
use ijen_abi::frame::TRAP_LENGTH;
use ijen_optimizer::ir::Graph;

use crate::{Code, CodeSpace, Environment, Landing, lower};

/// Why a graph got no code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    CodeSpaceFull,
}

impl From<ModuleError> for Error {
    fn from(error: ModuleError) -> Error {
        match error {
            ModuleError::Allocation { .. } => Error::CodeSpaceFull,
            error => panic!("placing level 4 code: {error}"),
        }
    }
}

/// Compiles for this machine, on any number of threads.
pub struct Backend {
    isa: OwnedTargetIsa,
    space: CodeSpace,
    verify: bool,
    /// Reused for the sake of their allocations. A thread has none of its own, as it may compile while it is ending.
    spare_contexts: Mutex<Vec<Context>>,
}

impl Backend {
    /// With `verify`, Cranelift checks the functions that it is given.
    pub fn new(space: CodeSpace, verify: bool) -> Backend {
        let mut flags = settings::builder();
        for (name, value) in [
            // Cranelift's middle end would take a quarter of the time and make no code faster: it repeats what the
            // optimizer did and undoes its schedule. The lowering relies on memory accesses staying as written.
            ("opt_level", "none"),
            // This would verify after each of Cranelift's own passes too.
            ("enable_verifier", "false"),
            ("enable_pinned_reg", "true"),
            ("preserve_frame_pointers", "true"),
            ("unwind_info", "false"),
        ] {
            flags.set(name, value).expect("Cranelift has this setting");
        }
        let host = cranelift_native::builder().expect("Cranelift supports this machine");
        let isa = host.finish(settings::Flags::new(flags)).expect("the settings agree");
        Backend { isa, space, verify, spare_contexts: Mutex::default() }
    }

    /// Turns a verified graph into code that is ready to run.
    pub fn compile(&self, graph: &Graph, environment: &dyn Environment) -> Result<Code, Error> {
        let spare = || self.spare_contexts.lock().unwrap_or_else(PoisonError::into_inner);
        let mut context = spare().pop().unwrap_or_else(Context::new);
        let code = self.compile_in(&mut context, graph, environment);
        spare().push(context);
        code
    }

    fn compile_in(&self, context: &mut Context, graph: &Graph, environment: &dyn Environment) -> Result<Code, Error> {
        context.clear();
        let (mut code, homes) = lower::lower(graph, environment, &mut context.func);
        if self.verify
            && let Err(errors) = cranelift_codegen::verify_function(&context.func, &*self.isa)
        {
            panic!("Cranelift's verifier rejected level 4 code: {errors}");
        }
        match context.compile(&*self.isa, &mut Default::default()) {
            Ok(compiled) => locate_sites(&mut code, compiled, homes),
            Err(error) => panic!("Cranelift rejected level 4 code: {error:?}"),
        }
        code.range = self.space.place(self.isa.clone(), context)?;
        Ok(code)
    }
}

/// Fills in what only the machine code tells. The source location of a call or trap is the index of its site.
fn locate_sites(code: &mut Code, compiled: &CompiledCode, homes: StackSlot) {
    let layout = compiled.buffer.frame_layout().expect("compiled functions have a frame");
    code.frame_size = layout.frame_to_fp_offset;
    code.homes_offset = layout.stackslots[homes].offset as i32 - layout.frame_to_fp_offset as i32;

    let calls = compiled.buffer.call_sites().map(|call| (call.ret_addr, call.exception_handlers));
    let traps = compiled.buffer.traps().iter().map(|trap| (trap.offset + TRAP_LENGTH as u32, &[][..]));
    let mut ends: Vec<_> = calls.chain(traps).collect();
    ends.sort_unstable_by_key(|&(end, _)| end);
    let mut spans = compiled.buffer.get_srclocs_sorted().iter().peekable();
    let located = ends.into_iter().filter_map(|(end, handlers)| {
        while spans.next_if(|span| span.end < end).is_some() {}
        let span = spans.peek().filter(|span| span.start < end && !span.loc.is_default())?;
        let mut site = code.sites[span.loc.bits() as usize].clone();
        site.return_offset = end;
        if let [FinalizedMachExceptionHandler::Default(pad)] = handlers {
            site.landing = Landing::Pad(*pad);
        }
        Some(site)
    });
    code.sites = located.collect();
}
