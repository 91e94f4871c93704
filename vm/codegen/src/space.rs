//! The memory that code is placed in, and placing it there through `cranelift-jit`.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use cranelift_codegen::Context;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_jit::{BranchProtection, JITBuilder, JITMemoryKind, JITMemoryProvider, JITModule};
use cranelift_module::{Linkage, Module, ModuleReloc, ModuleRelocTarget, ModuleResult, default_libcall_names};
use ijen_abi::region::{self, OPTIMIZED_CODE_ALIGNMENT as ALIGNMENT};
use ijen_abi::{Open, Pool};

use crate::Error;

/// Executable memory. Clones share it.
#[derive(Clone)]
pub struct CodeSpace(Arc<Pool>);

/// One byte more than the code, so that a return address never equals the start of the next method.
fn padded(size: usize) -> usize {
    (size + 1).next_multiple_of(ALIGNMENT)
}

impl CodeSpace {
    /// # Safety
    /// The addresses lie in the region, `open` makes them writable and executable, and nothing else uses them.
    pub unsafe fn new(addresses: Range<usize>, open: Open) -> CodeSpace {
        CodeSpace(Arc::new(Pool::new(addresses.start.next_multiple_of(ALIGNMENT)..addresses.end, open)))
    }

    /// # Safety
    /// `code` was placed here, will not run again, and is freed once.
    pub unsafe fn free(&self, code: &Range<usize>) {
        self.0.give_back(code.start..code.start + padded(code.len()));
    }

    /// Copies compiled code here and links it. The index of each function that it imports is a region offset.
    pub(crate) fn place(&self, isa: OwnedTargetIsa, context: &Context) -> Result<Range<usize>, Error> {
        // A module frees nothing and maps a page for each function, so each method gets one that only borrows memory.
        let mut builder = JITBuilder::with_isa(isa, default_libcall_names());
        builder.symbol("region", region::base() as *const u8).memory_provider(Box::new(self.clone()));
        let mut module = JITModule::new(builder);
        let region = module.declare_data("region", Linkage::Import, false, false)?;
        let function = module.declare_anonymous_function(&context.func.signature)?;

        let compiled = context.compiled_code().expect("the function was compiled");
        let relocations = compiled.buffer.relocs().iter().map(|relocation| {
            let mut relocation = ModuleReloc::from_mach_reloc(relocation, &context.func, function);
            if let ModuleRelocTarget::User { index, .. } = relocation.name {
                relocation.name = region.into();
                relocation.addend += i64::from(index);
            }
            relocation
        });
        let bytes = compiled.code_buffer();
        module.define_function_bytes(function, ALIGNMENT as u64, bytes, &relocations.collect::<Vec<_>>())?;
        module.finalize_definitions()?;
        let start = module.get_finalized_function(function) as usize;
        Ok(start..start + bytes.len())
    }
}

impl JITMemoryProvider for CodeSpace {
    fn allocate(&mut self, size: usize, _align: u64, _kind: JITMemoryKind) -> io::Result<*mut u8> {
        self.0.take(padded(size)).map(|start| start as *mut u8).ok_or(io::ErrorKind::OutOfMemory.into())
    }

    unsafe fn free_memory(&mut self) {}

    fn finalize(&mut self, _protection: BranchProtection) -> ModuleResult<()> {
        Ok(())
    }
}
