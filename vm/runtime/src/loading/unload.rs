//! Class unloading: after a full collection, forgets and frees each cohort whose anchor has died.

use std::sync::atomic::Ordering;

use rustc_hash::FxHashSet;

use super::{Cohort, Loaders};
use crate::{Arena, ClassRef, Collection, JResult, Loader, Thread, Vm, Weak, World, vm};

/// How much metadata may pile up before the first full collection that is made for its sake.
pub(super) const MIN_METADATA_LIMIT: usize = 32 << 20;

/// About what the VM keeps for a loader outside its arena, even if it defines no class.
const BYTES_PER_COHORT: usize = 1 << 10;
/// The most metadata that building a class takes for each byte of its file, but for the tables that it inherits.
const METADATA_PER_CLASS_BYTE: usize = 16;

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
                self.class_file_bytes.fetch_sub(limited_bytes(*class), Ordering::Relaxed);
                crate::Topic::ClassUnload.log(format_args!("unloading class {class}"));
            }
            let unloaded = Unloaded { cohorts, class_ids: classes.iter().map(|class| class.id()).collect() };
            vm().memory.forget_root_maps(world);
            self.forget(&unloaded);
            self.free(unloaded);
        }
        self.metadata_limit.store((2 * self.metadata_bytes()).max(MIN_METADATA_LIMIT), Ordering::Relaxed);
    }

    fn metadata_bytes(&self) -> usize {
        Arena::total_bytes() + BYTES_PER_COHORT * self.cohorts.read().len()
    }

    /// A program that drops loaders need not fill the old generation, so their metadata asks for full collections too.
    pub(crate) fn is_unloading_due(&self) -> bool {
        self.metadata_bytes() > self.metadata_limit.load(Ordering::Relaxed)
    }

    pub(crate) fn count_defined(&self, class: ClassRef) {
        self.class_file_bytes.fetch_add(limited_bytes(class), Ordering::Relaxed);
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

/// What a class counts towards `-XX:MaxMetaspaceSize`. Its file is about what HotSpot needs for it, so a limit that was
/// chosen for HotSpot suits.
fn limited_bytes(class: ClassRef) -> usize {
    if class.is_boot() { 0 } else { class.bytes.len() }
}

impl Vm {
    /// What `-XX:MaxMetaspaceSize` limits: the class files that loaders other than the boot loader hold.
    pub fn class_file_bytes(&self) -> usize {
        self.loaders.class_file_bytes.load(Ordering::Relaxed)
    }
}

impl Thread {
    pub(crate) fn make_room_for_class(&mut self, loader: &Loader, file_bytes: usize) -> JResult<()> {
        if loader.is_boot() {
            return Ok(());
        }
        if vm().loaders.is_unloading_due() {
            self.collect(Collection::Full);
        }
        let is_allowed = || vm().config.max_metaspace.is_none_or(|limit| vm().class_file_bytes() + file_bytes <= limit);
        self.unload_until(|| is_allowed() && Arena::has_room(METADATA_PER_CLASS_BYTE * file_bytes))
    }

    /// What the boot loader defines needs no permission, since its classes have to report the error.
    pub(crate) fn make_room_for_metadata(&mut self, is_boot: bool, bytes: usize) -> JResult<()> {
        self.unload_until(|| is_boot || Arena::has_room(bytes))
    }

    fn unload_until(&mut self, has_room: impl Fn() -> bool) -> JResult<()> {
        for kind in [Collection::Full, Collection::FullClearingSoft] {
            if has_room() {
                return Ok(());
            }
            self.collect(kind);
        }
        if has_room() { Ok(()) } else { Err(self.throw_out_of_memory("Metaspace")) }
    }
}
