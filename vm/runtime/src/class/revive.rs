//! Takes a dormant class from the archive in place of parsing and building it.
//!
//! Building a class depends on nothing but its bytes, its supertypes and which loader defines it. If those are as they
//! were, so is the result. Everything else, from access checks to resolution and initialization, happens in every run.

use std::sync::atomic::Ordering::Relaxed;

use ijen_abi::{ClassHeader, MethodHeader, Ref, region};

use super::{Definition, package_of};
use crate::{Class, ClassRef, JResult, Loader, Method, Thread, vm};

impl Thread {
    /// For a dormant class with the bytes that `loader` is about to define. `None` if it does not fit after all.
    pub(crate) fn revive(
        &mut self,
        loader: &'static Loader,
        class: ClassRef,
        how: &Definition,
    ) -> JResult<Option<ClassRef>> {
        let has_same_supertypes = self.while_defining(loader, &class.name, |thread| {
            // The loader sees the requests that it would see for the class file, in the same order.
            for supertype in class.direct_interfaces.iter().copied().chain(class.superclass) {
                if thread.load_supertype(loader, &class.name, &supertype.name)? != supertype {
                    return Ok(false);
                }
            }
            Ok(true)
        })?;
        if !has_same_supertypes || !vm().archive.claim(loader, class) {
            return Ok(None);
        }
        let module = loader.module_of(package_of(&class.name));
        // SAFETY: the claim makes the class this thread's alone.
        unsafe { &mut *(class.address() as *mut Class) }.forget_last_run(loader.id(), module);
        self.finish_definition(class, how).map(Some)
    }
}

// The patterns name every field, so that whoever adds one has to decide whether it lasts.

impl Class {
    #[rustfmt::skip]
    fn forget_last_run(&mut self, new_loader: u32, new_module: u32) {
        let Class {
            header, methods, nest_host, links, loader, cohort, module, initializer,
            name: _, access: _, modifiers: _, basic_type: _, is_hidden: _, is_permanent: _, is_record: _, is_sealed: _,
            major_version: _, superclass: _, direct_interfaces: _, fields: _, source_file: _, bytes: _,
            all_interfaces: _, secondary: _, vtable_length: _, fields_end: _, statics: _, declares_defaults: _,
            nest_host_index: _, nest_members: _, pool_offsets: _, verification: _, attributes: _,
        } = self;
        let ClassHeader {
            array_class, mirror,
            state: _, layout: _, display: _, depth: _, secondary_supers: _, secondary_groups: _, secondary_shift: _,
            component: _, superclass: _, has_finalizer: _,
        } = header;
        (*loader, *cohort, *module, *mirror) = (new_loader, new_loader, new_module, Ref::NULL);
        nest_host.store(None);
        (*array_class, *initializer) = (0.into(), 0.into());
        // SAFETY: the links are this class's, and so this thread's alone.
        unsafe { (region::address(links.start()) as *mut u32).write_bytes(0, links.len()) };
        methods.iter().for_each(Method::forget_last_run);
    }
}

impl Method {
    #[rustfmt::skip]
    pub(crate) fn forget_last_run(&self) {
        let Method {
            header, native, tier_state,
            name: _, descriptor: _, access: _, flags: _, index: _, argument_slots: _, return_type: _, intrinsic: _,
            exception_seen: _, hash: _, profile: _, body: _,
        } = self;
        let MethodHeader {
            entry, call_budget, loop_budget, interpreter_code, template_data,
            holder: _, dispatch_index: _, max_locals: _, max_stack: _,
        } = header;
        entry.store(region::STUB_CODE.start as u32, Relaxed);
        [call_budget, loop_budget].into_iter().for_each(|budget| budget.store(0, Relaxed));
        let cells = [native, interpreter_code].into_iter().chain(tier_state).chain(template_data);
        cells.for_each(|cell| cell.store(0, Relaxed));
    }
}
