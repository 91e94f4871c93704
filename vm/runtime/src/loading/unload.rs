//! Class unloading: after a full collection, forgets and frees each cohort whose anchor has died.

use std::sync::atomic::Ordering;

use rustc_hash::FxHashSet;

use super::{Cohort, Loaders};
use crate::{Arena, ClassRef, Collection, Thread, Weak, World, vm};

/// How much metadata may pile up before the first full collection that is made for its sake.
pub(super) const MIN_METADATA_LIMIT: usize = 32 << 20;

/// What is being unloaded. Its metadata can still be read, but its mirrors are gone.
pub struct Unloaded {
    cohorts: Vec<&'static Cohort>,
    class_ids: FxHashSet<u32>,
}

impl Unloaded {
    pub fn contains(&self, class: ClassRef) -> bool {
        self.class_ids.contains(&class.id())
    }
}

impl Loaders {
    pub(crate) fn unload(&self, world: &World) {
        let is_dead = |cohort: &&Cohort| cohort.anchor.as_ref().is_some_and(Weak::is_cleared);
        let cohorts: Vec<&'static Cohort> = self.cohorts.read().values().copied().filter(is_dead).collect();
        if !cohorts.is_empty() {
            let classes: Vec<ClassRef> = cohorts.iter().flat_map(|cohort| cohort.classes.lock().clone()).collect();
            for class in classes.iter().filter(|class| !class.is_array()) {
                self.unloaded_count.fetch_add(1, Ordering::Relaxed);
                crate::Topic::ClassUnload.log(format_args!("unloading class {class}"));
            }
            let unloaded = Unloaded { cohorts, class_ids: classes.iter().map(|class| class.id()).collect() };
            vm().memory.forget_root_maps(world);
            self.forget(&unloaded);
            self.free(unloaded);
        }
        self.metadata_limit.store((2 * Arena::total_bytes()).max(MIN_METADATA_LIMIT), Ordering::Relaxed);
    }

    /// Drops every mention of the classes that does not keep them alive.
    fn forget(&self, unloaded: &Unloaded) {
        vm().executor().unload(unloaded);
        vm().assumptions.unload(unloaded);
        self.initializations.unload(unloaded);
        self.for_each_class(|class| {
            let profiles = class.methods.iter().filter_map(|method| method.profile());
            profiles.for_each(|profile| profile.forget_classes(|id| unloaded.class_ids.contains(&id)));
        });
        let ids: FxHashSet<u32> = unloaded.cohorts.iter().map(|cohort| cohort.id).collect();
        self.constraints.lock().unload(unloaded, &ids);
        self.modules.unload(&ids);
    }

    fn free(&self, unloaded: Unloaded) {
        for cohort in unloaded.cohorts {
            let loader = self.all.write().remove(&cohort.id);
            self.cohorts.write().remove(&cohort.id);
            // SAFETY: both were leaked from boxes. Only a live class or `ClassLoader` leads to them, and there is none.
            unsafe {
                drop(loader.map(|loader| Box::from_raw(std::ptr::from_ref(loader).cast_mut())));
                drop(Box::from_raw(std::ptr::from_ref(cohort).cast_mut()));
            }
        }
    }
}

impl Thread {
    /// A program that drops classes need not fill the heap, so their metadata has to ask for collections too.
    pub(crate) fn make_room_for_class(&mut self, bytes: usize) -> bool {
        if Arena::total_bytes() > vm().loaders.metadata_limit.load(Ordering::Relaxed) {
            self.collect(Collection::Full);
        }
        if !Arena::has_room_for_class(bytes) {
            self.collect(Collection::FullClearingSoft);
        }
        Arena::has_room_for_class(bytes)
    }
}
