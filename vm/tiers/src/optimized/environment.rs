//! One compilation's view of the VM, and its answers to the back end.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::AtomicI32;

use ijen_abi::{ClassHeader, MethodHeader, Ref};
use ijen_codegen::{Environment, LinkCell, ObjectPlace, Routine};
use ijen_optimizer::Site;
use ijen_optimizer::ir::{ClassId, MethodId, ObjectId};
use ijen_runtime::assumptions::Assumption;
use ijen_runtime::{ClassRef, CodeConstants, Global, MethodRef, Thread};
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
    /// Each with its assumed target. They get their slots last, when all constants are known.
    pub call_sites: RefCell<Vec<[ObjectId; 2]>>,
    /// For the old classes asked about, whether only initializers write their final fields.
    pub keeps_finals: RefCell<FxHashMap<ClassRef, bool>>,
    /// The classes met so far that could be unloaded, which they are not until the compilation ends.
    classes: RefCell<Vec<(ClassRef, Global)>>,
    cells: RefCell<Vec<Arc<dyn Any + Send + Sync>>>,
    ran_out_of_memory: Cell<bool>,
}

/// What finished code names besides itself.
pub struct Holdings {
    pub objects: Places,
    /// The code is freed when one of these is unloaded.
    pub classes: Vec<ClassRef>,
    pub constants: Option<CodeConstants>,
    /// The mirrors of `classes`, and the array of `constants`.
    pub pinned: Vec<Ref>,
    _cells: Vec<Arc<dyn Any + Send + Sync>>,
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
            call_sites: RefCell::default(),
            keeps_finals: RefCell::default(),
            classes: RefCell::default(),
            cells: RefCell::default(),
            ran_out_of_memory: Cell::new(false),
        }
    }

    /// Resumes the thread, and gives what the code depends on.
    pub fn finish(self) -> (Result<Vec<Assumption>, Bailout>, Holdings) {
        for pair in self.call_sites.take() {
            let slots = pair.map(|object| {
                self.object_place(object);
                self.objects.borrow().slot(object)
            });
            // Otherwise there was no memory for them.
            if let [Some(site), Some(target)] = slots {
                self.assumptions.borrow_mut().push(Assumption::CallSiteTarget { site, target });
            }
        }
        self.thread.into_inner().resume();
        let (objects, met) = (self.objects.into_inner(), self.classes.into_inner());
        let mut classes: Vec<ClassRef> =
            met.iter().map(|(class, _)| *class).chain(objects.classes()).chain([self.method.holder()]).collect();
        classes.retain(|class| !class.is_permanent);
        let (objects, constants) = objects.into_places();
        let mirrors = classes.iter().map(|class| class.header.mirror);
        let pinned = mirrors.chain(constants.as_ref().map(CodeConstants::array)).collect();
        let holdings = Holdings { objects, classes, constants, pinned, _cells: self.cells.into_inner() };
        (
            if self.ran_out_of_memory.get() { Err(Bailout::OutOfMemory) } else { Ok(self.assumptions.into_inner()) },
            holdings,
        )
    }

    /// Makes the code rely on the class. The thread is not suspended, since the class may be all but dead.
    pub fn rely_on(&self, _: &Thread, class: ClassRef) {
        if !self.relies_on(class) {
            self.classes.borrow_mut().push((class, Global::new(class.mirror())));
        }
    }

    pub fn relies_on(&self, class: ClassRef) -> bool {
        class.is_permanent || self.classes.borrow().iter().any(|(known, _)| *known == class)
    }

    /// Gives a cell an address for as long as the code lives.
    fn hold<T: Any + Send + Sync>(&self, cell: T) -> &T {
        let cell = Arc::new(cell);
        self.cells.borrow_mut().push(cell.clone());
        // SAFETY: `cells` only grows while `self` is borrowed.
        unsafe { &*Arc::as_ptr(&cell) }
    }

    pub fn with_heap<T>(&self, body: impl FnOnce(&mut Thread, &mut Objects) -> T) -> T {
        let thread = &mut **self.thread.borrow_mut();
        thread.resume();
        let result = thread.scope(|thread| body(thread, &mut self.objects.borrow_mut()));
        thread.suspend();
        result
    }
}

impl Environment for Compilation<'_> {
    fn class_header(&self, class: ClassId) -> &ClassHeader {
        &class_of(class).get().header
    }

    fn method_header(&self, method: MethodId) -> &MethodHeader {
        &method_of(method).get().header
    }

    fn object_place(&self, object: ObjectId) -> ObjectPlace {
        self.with_heap(|thread, objects| {
            objects.place(thread, object).unwrap_or_else(|thrown| {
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
        &self.hold(Unresolved::new(method_of(site.method), site.bci)).cell
    }

    fn countdown(&self, site: Site) -> Option<&AtomicI32> {
        let executions = self.advice.countdown(method_of(site.method), site.bci)?;
        Some(self.hold(AtomicI32::new(executions as i32)))
    }
}
