//! Stopping the world and showing the collector its roots.

use std::cell::Cell;
use std::sync::atomic::Ordering;

use ijen_abi::Ref;
use ijen_heap::{Report, Roots};

use crate::stack::continuation;
use crate::{BootField, ClassRef, Collected, Collection, Frame, Handle, Loader, Thread, Vm, World, vm};

const SOFT_REFERENCE: &str = "java/lang/ref/SoftReference";

/// The head of the list of references that the collector has cleared, chained through `discovered`.
#[derive(Default)]
pub(super) struct PendingReferences(Cell<Ref>);

// SAFETY: only the collector and the reference handler thread write it, and never at the same time.
unsafe impl Sync for PendingReferences {}

struct AllRoots<'a>(&'a World<'a>);

impl Roots for AllRoots<'_> {
    fn strong(&mut self, visit: &mut dyn FnMut(&Cell<Ref>)) {
        let memory = &vm().memory;
        let maps = &mut *memory.root_maps.lock();
        for thread in self.0.threads() {
            thread.visit_own_roots(visit);
            thread.frames().for_each(|frame| frame.visit_roots(maps, &mut |root| root.visit(&mut *visit)));
        }
        memory.strong.lock().slots.visit(visit);
        visit(&memory.pending_references.0);
    }

    fn weak(&mut self, visit: &mut dyn FnMut(&Cell<Ref>)) {
        vm().memory.weak.lock().slots.visit(visit);
    }

    fn pinned(&mut self, visit: &mut dyn FnMut(Ref)) {
        vm().loaders.for_each_cohort(|cohort| cohort.visit_roots(visit));
        vm().executor().classes_in_use(&mut |class| visit(class.header.mirror));
        self.0.threads().flat_map(|thread| thread.frames()).for_each(|frame| frame.visit_pinned(visit));
    }

    fn dependents(&mut self, visit: &mut dyn FnMut(&[Ref], Ref)) {
        vm().memory.code_constants.visit(visit);
    }

    fn immovable(&mut self, visit: &mut dyn FnMut(Ref)) {
        self.0.threads().for_each(|thread| thread.visit_critical_arrays(visit));
    }

    fn pending_references(&mut self) -> &Cell<Ref> {
        &vm().memory.pending_references.0
    }
}

impl World<'_> {
    fn collect(&self, kind: Collection, needed: usize) {
        let (memory, start) = (&vm().memory, vm().uptime());
        self.threads().for_each(|thread| thread.give_up_tlab());
        let kind = if kind == Collection::Young && vm().loaders.is_unloading_due() { Collection::Full } else { kind };
        // SAFETY: the world is stopped and these are all its roots.
        let report = unsafe { vm().heap.collect(kind, needed, &mut AllRoots(self)) };
        let number = memory.collections.fetch_add(1, Ordering::Release);
        memory.interned.lock().sweep(report.full);
        set_soft_clock(report.clock);
        if report.full {
            vm().loaders.unload(self);
        }
        let cause = if needed > 0 { "Allocation Failure" } else { "Requested" };
        let Report { full: is_full, before, after, .. } = report;
        vm().record(Collected { number, cause, is_full, start, end: vm().uptime(), before, after });
    }
}

/// A soft reference copies this static field whenever it is read.
fn set_soft_clock(clock: i64) {
    static CLOCK: BootField = BootField::new(SOFT_REFERENCE, "clock");
    if let Some(class) = Loader::boot().find_initiated(SOFT_REFERENCE.as_bytes()) {
        class.mirror().set(CLOCK.offset(), clock);
    }
}

impl Vm {
    /// Turns on [`crate::Executor::stress`], and with it checks of the heap after collections it asks for.
    pub fn set_stressed(&self, stressed: bool) {
        self.memory.stressed.store(stressed, Ordering::Relaxed);
    }

    pub(crate) fn is_stressed(&self) -> bool {
        self.memory.stressed.load(Ordering::Relaxed)
    }
}

impl Thread {
    pub fn collect(&mut self, kind: Collection) {
        self.collect_unless_done(kind, 0, None);
    }

    /// Returns false, having done nothing, if the number of collections is no longer `seen`.
    pub(super) fn collect_unless_done(&mut self, kind: Collection, needed: usize, seen: Option<u64>) -> bool {
        let is_wanted = || seen.is_none_or(|seen| seen == vm().collections());
        let collected = self.stop_the_world(|world| is_wanted().then(|| world.collect(kind, needed)).is_some());
        if collected {
            self.hand_over_references();
        }
        collected
    }

    fn hand_over_references(&mut self) {
        // Starting the reference handler runs Java code, which cannot happen with an exception pending.
        if self.has_pending_references() && self.check().is_ok() {
            self.scope(|thread| vm().library().on_pending_references(thread));
        }
    }

    /// Stops the world, and shows `body` every frame: those of threads, and those of suspended continuations.
    pub fn with_all_frames(&mut self, body: impl FnOnce(&[Frame])) {
        let collected = self.stop_the_world(|world| {
            let chunk_class = continuation::chunk_class();
            let mut frames = Vec::new();
            if let Some(chunk_class) = chunk_class {
                world.collect(Collection::Full, 0);
                let add = |object| frames.extend(continuation::frames_of_chunk(object, chunk_class));
                // SAFETY: the world is stopped.
                unsafe { vm().heap.for_each_old_object(add) };
            }
            frames.extend(world.threads().flat_map(|thread| thread.frames()));
            body(&frames);
            chunk_class.is_some()
        });
        if collected {
            self.hand_over_references();
        }
    }

    /// Every live instance of a class, found by collecting the whole heap.
    pub fn instances_of(&mut self, class: ClassRef) -> Vec<Handle> {
        let mut found = Vec::new();
        self.stop_the_world(|world| {
            world.collect(Collection::Full, 0);
            // SAFETY: the world is stopped, so nothing moves while the cell is a handle's slot.
            unsafe {
                vm().heap.for_each_old_object(|object| {
                    let cell = Cell::new(object);
                    let instance = Handle::from_slot(&cell).filter(|object| object.is_instance(class));
                    found.extend(instance.map(crate::Global::new));
                });
            }
        });
        self.hand_over_references();
        found.iter().map(|object| self.local(object.handle())).collect()
    }

    /// Lets a stress mode act here. Returns whether one is on.
    pub fn apply_stress(&mut self) -> bool {
        let stressed = vm().is_stressed();
        if stressed && let Some(kind) = vm().executor().stress(self) {
            self.collect(kind);
            // A check reads the whole heap, and damage stays until the next one.
            if vm().collections().is_multiple_of(16) {
                // SAFETY: the world is stopped and these are all its roots.
                self.stop_the_world(|world| unsafe { vm().heap.verify(&mut AllRoots(world)) });
            }
        }
        stressed
    }

    pub fn has_pending_references(&self) -> bool {
        !vm().memory.pending_references.0.get().is_null()
    }

    /// For the reference handler thread.
    pub fn take_pending_references(&self) -> Option<Handle> {
        // SAFETY: the cell is a root.
        unsafe { self.root(vm().memory.pending_references.0.take()) }
    }
}
