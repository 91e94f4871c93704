//! What optimized code takes for granted, and who must be told when it stops being true.

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{BootField, ClassRef, ConstantSlot, Handle, MethodRef, Thread, Unloaded, Weak, vm};

static TARGET: BootField = BootField::new("java/lang/invoke/CallSite", "target");

/// Reads `CallSite.target`.
pub fn call_site_target(thread: &Thread, site: Handle) -> Option<Handle> {
    site.get_ref(thread, TARGET.offset())
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Assumption {
    /// Every instance of `class` selects `target` for `method`.
    UniqueTarget { class: ClassRef, method: MethodRef, target: MethodRef },
    /// The call site in the one slot has the method handle in the other as its target.
    CallSiteTarget { site: ConstantSlot, target: ConstantSlot },
}

impl Assumption {
    fn allows(self, subtype: ClassRef) -> bool {
        match self {
            Assumption::UniqueTarget { method, target, .. } => subtype.select(method) == Some(target),
            Assumption::CallSiteTarget { .. } => true,
        }
    }

    fn holds(self, table: &Table, thread: &Thread) -> bool {
        match self {
            Assumption::UniqueTarget { class, .. } => table.subtypes(class).iter().all(|&subtype| self.allows(subtype)),
            Assumption::CallSiteTarget { site, target } => {
                Handle::same(site.get().and_then(|site| call_site_target(thread, site)), target.get())
            }
        }
    }
}

/// Weak, since the slots of the assumption die with the code's constants, perhaps long before the code is freed.
struct TargetInUse {
    site: Weak,
    target: Weak,
    code: u64,
}

#[derive(Default)]
struct Table {
    /// For each class and interface but `Object`, its linked subtypes that can have instances, itself included.
    concrete_subtypes: FxHashMap<ClassRef, Vec<ClassRef>>,
    by_class: FxHashMap<ClassRef, Vec<(Assumption, u64)>>,
    /// By the identity hash of the call site.
    by_call_site: FxHashMap<i32, Vec<TargetInUse>>,
}

impl Table {
    fn subtypes(&self, class: ClassRef) -> &[ClassRef] {
        self.concrete_subtypes.get(&class).map_or(&[], Vec::as_slice)
    }
}

#[derive(Default)]
pub struct Assumptions(Mutex<Table>);

impl Assumptions {
    /// The method that all instances of `class` now select for `method`, if there is one.
    pub fn unique_target(&self, class: ClassRef, method: MethodRef) -> Option<MethodRef> {
        let table = self.0.lock();
        let subtypes = table.subtypes(class);
        let target = subtypes.first()?.select(method).filter(|target| !target.access.is_abstract())?;
        let unique = !class.admits_arrays() && subtypes.iter().all(|subtype| subtype.select(method) == Some(target));
        unique.then_some(target)
    }

    /// If all the assumptions still hold, records them under the id `code` and runs `install` before any can be broken.
    /// `install` must not reach a safepoint.
    pub fn commit<T>(&self, thread: &Thread, code: u64, all: &[Assumption], install: impl FnOnce() -> T) -> Option<T> {
        let mut table = self.0.lock();
        if !all.iter().all(|assumption| assumption.holds(&table, thread)) {
            return None;
        }
        for &assumption in all {
            match assumption {
                Assumption::UniqueTarget { class, .. } => {
                    table.by_class.entry(class).or_default().push((assumption, code))
                }
                Assumption::CallSiteTarget { site, target } => {
                    let (site, target) = (site.get()?, target.get()?);
                    let in_use = TargetInUse { site: Weak::new(site), target: Weak::new(target), code };
                    table.by_call_site.entry(thread.identity_hash(site)).or_default().push(in_use);
                }
            }
        }
        Some(install())
    }

    /// Must be called before `class` can have an instance.
    pub(crate) fn add_class(&self, thread: &mut Thread, class: ClassRef) {
        if class.access.is_abstract() || class.is_interface() {
            return;
        }
        let supertypes = || class.ancestry().filter(|class| class.superclass.is_some()).chain(class.interfaces());
        self.invalidate(thread, |table, _, broken| {
            for supertype in supertypes() {
                let subtypes = table.concrete_subtypes.entry(supertype).or_default();
                if subtypes.last() != Some(&class) {
                    subtypes.push(class);
                }
                let dependents = table.by_class.get(&supertype).into_iter().flatten();
                broken.extend(dependents.filter(|(assumption, _)| !assumption.allows(class)).map(|&(_, code)| code));
            }
        });
    }

    /// Sets `CallSite.target`.
    pub fn set_call_site_target(&self, thread: &mut Thread, site: Handle, target: Option<Handle>) {
        let offset = TARGET.offset();
        self.invalidate(thread, |table, thread, broken| {
            site.set_ref(offset, target);
            let dependents = table.by_call_site.get(&thread.identity_hash(site)).into_iter().flatten();
            let at_site = dependents.filter(|in_use| Handle::same(in_use.site.handle(), Some(site)));
            broken.extend(at_site.filter(|in_use| !Handle::same(in_use.target.handle(), target)).map(|it| it.code));
        });
    }

    /// Broken entries stay in the table until their code is stopped, so that a second thread which breaks the same
    /// assumption does not run ahead of the invalidation.
    fn invalidate(&self, thread: &mut Thread, change: impl FnOnce(&mut Table, &Thread, &mut Vec<u64>)) {
        let mut broken = Vec::new();
        change(&mut self.0.lock(), thread, &mut broken);
        if !broken.is_empty() {
            broken.sort_unstable();
            broken.dedup();
            vm().executor().invalidate(thread, &broken);
            self.forget(&broken);
        }
    }

    pub(crate) fn unload(&self, unloaded: &Unloaded) {
        let table = &mut *self.0.lock();
        table.by_class.retain(|_, dependents| !dependents.is_empty());
        table.concrete_subtypes.retain(|_, subtypes| {
            subtypes.retain(|&subtype| !unloaded.contains(subtype));
            !subtypes.is_empty()
        });
    }

    /// Drops the assumptions of code that can no longer run.
    pub fn forget(&self, code: &[u64]) {
        let (table, code) = (&mut *self.0.lock(), code.iter().collect::<FxHashSet<_>>());
        table.by_class.values_mut().for_each(|dependents| dependents.retain(|(_, id)| !code.contains(id)));
        table.by_call_site.retain(|_, dependents| {
            dependents.retain(|in_use| !code.contains(&in_use.code));
            !dependents.is_empty()
        });
    }
}
