//! One compilation's view of the VM, and its answers to the back end.

use std::cell::{Cell, RefCell};
use std::sync::atomic::AtomicI32;

use ijen_abi::{ClassHeader, MethodHeader};
use ijen_codegen::{Environment, LinkCell, ObjectPlace, Routine};
use ijen_optimizer::Site;
use ijen_optimizer::ir::{ClassId, MethodId, ObjectId};
use ijen_runtime::assumptions::Assumption;
use ijen_runtime::{ClassRef, MethodRef, Thread};
use rustc_hash::FxHashMap;

use super::link::Unresolved;
use super::objects::{Objects, Places};
use super::{Advice, Bailout, class_of, method_of, routines};

/// Its thread is suspended, except while it looks at an object.
pub struct Compilation<'a> {
    thread: RefCell<&'a mut Thread>,
    pub method: MethodRef,
    pub advice: &'a dyn Advice,
    pub objects: RefCell<Objects>,
    pub assumptions: RefCell<Vec<Assumption>>,
    /// For the old classes asked about, whether only initializers write their final fields.
    pub keeps_finals: RefCell<FxHashMap<ClassRef, bool>>,
    ran_out_of_memory: Cell<bool>,
}

impl<'a> Compilation<'a> {
    pub fn begin(thread: &'a mut Thread, method: MethodRef, advice: &'a dyn Advice) -> Compilation<'a> {
        thread.suspend();
        Compilation {
            thread: RefCell::new(thread),
            method,
            advice,
            objects: RefCell::default(),
            assumptions: RefCell::default(),
            keeps_finals: RefCell::default(),
            ran_out_of_memory: Cell::new(false),
        }
    }

    /// Resumes the thread, and gives what the code depends on.
    pub fn finish(self) -> Result<(Vec<Assumption>, Places), Bailout> {
        self.thread.into_inner().resume();
        let places = self.objects.into_inner().into_places();
        if self.ran_out_of_memory.get() {
            Err(Bailout::OutOfMemory)
        } else {
            Ok((self.assumptions.into_inner(), places))
        }
    }

    pub fn with_heap<T>(&self, body: impl FnOnce(&mut Thread, &mut Objects) -> T) -> T {
        let thread = &mut **self.thread.borrow_mut();
        thread.resume();
        let result = thread.scope(|thread| body(thread, &mut self.objects.borrow_mut()));
        thread.suspend();
        result
    }
}

/// Code is never freed, and neither are the cells and counters that it names.
impl Environment for Compilation<'_> {
    fn class_header(&self, class: ClassId) -> &ClassHeader {
        &class_of(class).get().header
    }

    fn method_header(&self, method: MethodId) -> &MethodHeader {
        &method_of(method).get().header
    }

    fn object_place(&self, object: ObjectId) -> ObjectPlace {
        self.with_heap(|thread, objects| {
            objects.place(thread, self.method.holder().loader(), object).unwrap_or_else(|thrown| {
                thread.catch(thrown);
                self.ran_out_of_memory.set(true);
                ObjectPlace::Slot(0)
            })
        })
    }

    fn stub(&self, routine: Routine) -> u32 {
        routines::stub(routine)
    }

    fn link_cell(&self, site: Site) -> &LinkCell {
        &Box::leak(Box::new(Unresolved::new(method_of(site.method), site.bci))).cell
    }

    fn countdown(&self, site: Site) -> Option<&AtomicI32> {
        let executions = self.advice.countdown(method_of(site.method), site.bci)?;
        Some(Box::leak(Box::new(AtomicI32::new(executions as i32))))
    }
}
