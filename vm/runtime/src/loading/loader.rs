//! The VM's side of a class loader.

use std::fmt;
use std::sync::atomic::AtomicBool;

use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use super::modules::Package;
use crate::errors::LINKAGE;
use crate::{BootField, ClassRef, Cohort, Global, Handle, Module, Raise, Thread, Weak, vm};

static ID: BootField = BootField::new("java/lang/ClassLoader", "vmloader");
static UNNAMED_MODULE: BootField = BootField::new("java/lang/ClassLoader", "unnamedModule");
static PARENT: BootField = BootField::new("java/lang/ClassLoader", "parent");
static NAME_AND_ID: BootField = BootField::new("java/lang/ClassLoader", "nameAndId");

const BOOT_NAME: &str = "'bootstrap'";

/// The loaders that every run has.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Boot,
    Platform,
    Application,
}

pub struct Loader {
    cohort: &'static Cohort,
    object: Option<Weak>,
    /// As messages name it: `'app'`.
    name_and_id: String,
    /// The same of its parent. `None` for the JDK's own loaders, whose parents messages leave out.
    parent_name: Option<String>,
    unnamed_module: u32,
    /// The classes that the loader has defined or been asked for.
    initiated: RwLock<FxHashMap<&'static [u8], ClassRef>>,
    /// The packages of the loader's named modules.
    pub(super) packages: RwLock<FxHashMap<Box<[u8]>, Package>>,
    pub(super) awaited: super::supertypes::Awaited,
    /// Whether a class of it has failed a check after it was built.
    pub(crate) was_refused: AtomicBool,
}

impl Loader {
    pub(crate) const BOOT: u32 = 0;

    pub(super) fn leak_boot(cohort: &'static Cohort) -> &'static Loader {
        Box::leak(Box::new(Loader::new(cohort, Module::BOOT_UNNAMED, BOOT_NAME.into())))
    }

    fn new(cohort: &'static Cohort, unnamed_module: u32, name_and_id: String) -> Loader {
        let (initiated, packages, awaited, was_refused) = Default::default();
        Loader {
            cohort,
            object: None,
            name_and_id,
            parent_name: None,
            unnamed_module,
            initiated,
            packages,
            awaited,
            was_refused,
        }
    }

    #[inline]
    pub fn boot() -> &'static Loader {
        vm().loaders.boot
    }

    /// The record of a `java.lang.ClassLoader`, made on first use; null is the boot loader.
    pub fn of(thread: &Thread, object: Option<Handle>) -> &'static Loader {
        let (loaders, Some(object)) = (&vm().loaders, object) else { return Loader::boot() };
        let id_offset = ID.offset();
        if object.get::<u32>(id_offset) == Loader::BOOT {
            let name = name_of(thread, Some(object));
            let parent_name = name_of(thread, object.get_ref(thread, PARENT.offset()));
            let unnamed = object.get_ref(thread, UNNAMED_MODULE.offset());
            let module_id_offset = super::modules::ID.offset();
            let mut all = loaders.all.write();
            if object.get::<u32>(id_offset) == Loader::BOOT {
                let is_permanent = object.class().extends_boot_class("jdk/internal/loader/BuiltinClassLoader");
                std::mem::forget(is_permanent.then(|| Global::new(object)));
                let cohort = loaders.add_cohort((!is_permanent).then_some(object));
                let id = cohort.id;
                let module = loaders.modules.add_unnamed(id, unnamed, module_id_offset);
                let parent_name = (!is_permanent).then_some(parent_name);
                let loader =
                    Loader { object: Some(Weak::new(object)), parent_name, ..Loader::new(cohort, module, name) };
                all.insert(id, Box::leak(Box::new(loader)));
                if object.class().extends_boot_class("jdk/internal/loader/ClassLoaders$PlatformClassLoader") {
                    loaders.platform.get_or_init(|| id);
                }
                if object.class().extends_boot_class("jdk/internal/loader/ClassLoaders$AppClassLoader") {
                    loaders.application.get_or_init(|| id);
                }
                object.set(id_offset, id);
            }
        }
        loaders.get(object.get(id_offset))
    }

    pub fn id(&self) -> u32 {
        self.cohort.id
    }

    pub fn is_boot(&self) -> bool {
        self.id() == Loader::BOOT
    }

    /// The boot or the platform loader.
    pub fn is_privileged(&self) -> bool {
        self.is_boot() || vm().loaders.platform.get() == Some(&self.id())
    }

    pub(crate) fn role(&self) -> Option<Role> {
        match Some(&self.id()) {
            Some(&Loader::BOOT) => Some(Role::Boot),
            id if id == vm().loaders.platform.get() => Some(Role::Platform),
            id => (id == vm().loaders.application.get()).then_some(Role::Application),
        }
    }

    pub fn object(&self) -> Option<Handle> {
        self.object.as_ref()?.handle()
    }

    pub(super) fn parent_name(&self) -> Option<&str> {
        self.parent_name.as_deref()
    }

    pub fn cohort(&self) -> &'static Cohort {
        self.cohort
    }

    pub fn unnamed_module(&self) -> &'static Module {
        vm().loaders.modules.get(self.unnamed_module)
    }

    /// The id of the module that a class of this package belongs to.
    pub(crate) fn module_of(&self, package: &[u8]) -> u32 {
        let before_modules = self.is_boot() && !vm().loaders.modules.is_base_defined();
        let fallback = if before_modules { Module::JAVA_BASE } else { self.unnamed_module };
        self.packages.read().get(package).map_or(fallback, |package| package.module)
    }

    /// The named module of this loader that has the package.
    pub fn named_module_of(&self, package: &[u8]) -> Option<&'static Module> {
        self.packages.read().get(package).map(|package| vm().loaders.modules.get(package.module))
    }

    /// `findLoadedClass`
    pub fn find_initiated(&self, name: &[u8]) -> Option<ClassRef> {
        self.initiated.read().get(name).copied()
    }

    /// Without the hidden classes that are unloaded on their own.
    pub fn defined_classes(&self) -> Vec<ClassRef> {
        self.cohort.classes.lock().clone()
    }

    /// With `first_wins`, a class that is there already is the answer rather than an error.
    pub(crate) fn add_defined(&self, class: ClassRef, first_wins: bool) -> Result<ClassRef, Raise> {
        let recorded = if class.is_hidden { class } else { self.add_initiated(class)? };
        if recorded == class {
            class.cohort().classes.lock().push(class);
        } else if !first_wins {
            return Err(self.duplicate(class));
        }
        Ok(recorded)
    }

    /// Fails as [`Loader::add_defined`] would, and records nothing.
    pub(crate) fn check_new(&self, class: ClassRef, first_wins: bool) -> Result<(), Raise> {
        match self.find_initiated(&class.name) {
            None => vm().loaders.constraints.lock().check(self, class).map(drop),
            Some(_) if first_wins => Ok(()),
            Some(_) => Err(self.duplicate(class)),
        }
    }

    fn duplicate(&self, class: ClassRef) -> Raise {
        let (kind, place) = (class.external_kind(), super::access::describe_delegation(class));
        Raise::new(LINKAGE, format!("loader {self} attempted duplicate {kind} definition for {class}. ({place})"))
    }

    /// Returns the class recorded under the name, which is an earlier one if there was one.
    pub(super) fn add_initiated(&self, class: ClassRef) -> Result<ClassRef, Raise> {
        let mut constraints = vm().loaders.constraints.lock();
        if let Some(earlier) = self.find_initiated(&class.name) {
            return Ok(earlier);
        }
        if let Some(agreed) = constraints.check(self, class)? {
            *agreed = Some(class);
        }
        self.initiated.write().insert(class.name.as_slice(), class);
        Ok(class)
    }
}

fn name_of(thread: &Thread, loader: Option<Handle>) -> String {
    let Some(loader) = loader else { return BOOT_NAME.into() };
    loader.get_ref(thread, NAME_AND_ID.offset()).map_or_else(|| loader.class().to_string(), Handle::to_rust_string)
}

impl fmt::Display for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name_and_id)
    }
}
