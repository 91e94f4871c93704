//! What the VM must know of modules to check access: who reads whom, and what is exported.

use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use ijen_classfile::mutf8;
use parking_lot::RwLock;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::errors::{ILLEGAL_ARGUMENT, ILLEGAL_STATE};
use crate::{BootField, Handle, JResult, Loader, Raise, Thread, Weak, vm};

/// One more than the module's id, so that zero means unknown.
pub(super) static ID: BootField = BootField::new("java/lang/Module", "vmmodule");
static LOADER: BootField = BootField::new("java/lang/Module", "loader");

pub(super) struct Package {
    pub(super) module: u32,
    to_everyone: bool,
    to_all_unnamed: bool,
    to_modules: Vec<u32>,
}

pub struct Module {
    id: u32,
    loader: u32,
    /// `None` for an unnamed module.
    pub name: Option<String>,
    declaration: OnceLock<Declaration>,
    /// The loader keeps it alive.
    object: OnceLock<Weak>,
    reads: RwLock<FxHashSet<u32>>,
    reads_all_unnamed: AtomicBool,
}

struct Declaration {
    is_open: bool,
    version: Option<String>,
    location: Option<String>,
}

/// The arguments of `Module.defineModule0`.
pub struct ModuleDefinition {
    pub name: String,
    pub is_open: bool,
    pub version: Option<String>,
    pub location: Option<String>,
    /// In internal form.
    pub packages: Vec<Vec<u8>>,
}

pub struct Modules(RwLock<Table>);

/// Ids are not reused, so those of unloaded modules can stay in lists of readers and exports.
#[derive(Default)]
struct Table {
    by_id: FxHashMap<u32, &'static Module>,
    next_id: u32,
    /// The named modules of each loader.
    names: FxHashMap<u32, FxHashSet<String>>,
}

pub fn modules() -> &'static Modules {
    &vm().loaders.modules
}

fn push(all: &mut Table, loader: u32, name: Option<String>) -> &'static Module {
    let (declaration, object, reads, reads_all_unnamed) = Default::default();
    let module = Module { id: all.next_id, loader, name, declaration, object, reads, reads_all_unnamed };
    all.next_id += 1;
    all.by_id.entry(module.id).or_insert(Box::leak(Box::new(module)))
}

impl Modules {
    pub(super) fn new() -> Modules {
        let mut all = Table::default();
        push(&mut all, Loader::BOOT, Some("java.base".into()));
        push(&mut all, Loader::BOOT, None);
        Modules(RwLock::new(all))
    }

    pub(crate) fn get(&self, id: u32) -> &'static Module {
        self.0.read().by_id[&id]
    }

    pub(super) fn unload(&self, loaders: &FxHashSet<u32>) {
        let mut all = self.0.write();
        all.names.retain(|loader, _| !loaders.contains(loader));
        for (_, module) in all.by_id.extract_if(|_, module| loaders.contains(&module.loader)) {
            // SAFETY: the module was leaked from a box, and its classes and its object are dead.
            drop(unsafe { Box::from_raw(std::ptr::from_ref(module).cast_mut()) });
        }
    }

    pub fn is_base_defined(&self) -> bool {
        self.get(Module::JAVA_BASE).object.get().is_some()
    }

    pub(super) fn add_unnamed(&self, loader: u32, object: Option<Handle>, id_offset: u32) -> u32 {
        let module = push(&mut self.0.write(), loader, None);
        object.inspect(|&object| module.bind(object, id_offset));
        module.id
    }

    pub fn set_boot_unnamed(&self, object: Handle) {
        self.get(Module::BOOT_UNNAMED).bind_late(object);
    }

    pub fn define(&self, thread: &mut Thread, object: Handle, definition: ModuleDefinition) -> JResult<()> {
        let loader = Loader::of(thread, object.get_ref(thread, LOADER.offset()));
        check_reserved_names(loader, &definition).map_err(|error| thread.raise(error))?;
        thread.new_constant_slot(loader.cohort(), Some(object))?;
        self.add_named(loader, object, definition).map_err(|error| thread.raise(error))
    }

    fn add_named(&self, loader: &Loader, object: Handle, definition: ModuleDefinition) -> Result<(), Raise> {
        let ModuleDefinition { name, is_open, version, location, packages } = definition;
        // The boot loader has classes of `java.base` before it has the module.
        let classes = if loader.is_boot() { Vec::new() } else { loader.defined_classes() };
        let in_use: FxHashSet<&[u8]> = classes.iter().map(|class| class.package()).collect();
        let mut known = loader.packages.write();
        if self.0.read().names.get(&loader.id()).is_some_and(|names| names.contains(&name)) {
            return Err(Raise::new(ILLEGAL_STATE, format!("Module {name} is already defined")));
        }
        for package in &packages {
            let place = match known.get(&**package) {
                Some(other) => format!("another module, {},", self.get(other.module).name.clone().unwrap_or_default()),
                None if in_use.contains(&**package) => "the unnamed module".to_owned(),
                None => continue,
            };
            let package = mutf8::to_str(package);
            let message =
                format!("Package {package} for module {name} is already in {place} defined to the class loader");
            return Err(Raise::new(ILLEGAL_STATE, message));
        }
        self.0.write().names.entry(loader.id()).or_default().insert(name.clone());
        let module = match loader.is_boot() && name == "java.base" {
            true => self.get(Module::JAVA_BASE),
            false => push(&mut self.0.write(), loader.id(), Some(name)),
        };
        module.declaration.get_or_init(|| Declaration { is_open, version, location });
        let package =
            || Package { module: module.id, to_everyone: false, to_all_unnamed: false, to_modules: Vec::new() };
        known.extend(packages.into_iter().map(|name| (name.into_boxed_slice(), package())));
        drop(known);
        module.bind_late(object);
        Ok(())
    }
}

/// Only the JDK's own loaders may define `java.base` and the packages under `java`.
fn check_reserved_names(loader: &Loader, definition: &ModuleDefinition) -> Result<(), Raise> {
    if definition.name == "java.base" && !loader.is_boot() {
        return Err(Raise::new(ILLEGAL_ARGUMENT, "Class loader must be the boot class loader"));
    }
    let is_reserved = |package: &&Vec<u8>| *package == b"java" || package.starts_with(b"java/");
    match definition.packages.iter().find(is_reserved) {
        Some(package) if !loader.is_privileged() => {
            let package = mutf8::to_str(package).replace('/', ".");
            let message =
                format!("Class loader (instance of): {loader} tried to define prohibited package name: {package}");
            Err(Raise::new(ILLEGAL_ARGUMENT, message))
        }
        _ => Ok(()),
    }
}

impl Module {
    pub(crate) const JAVA_BASE: u32 = 0;
    pub(super) const BOOT_UNNAMED: u32 = 1;

    /// The record of a `java.lang.Module` that is unnamed or has been defined.
    pub fn of(thread: &Thread, object: Handle) -> &'static Module {
        match object.get::<u32>(ID.offset()) {
            0 => Loader::of(thread, object.get_ref(thread, LOADER.offset())).unnamed_module(),
            id => modules().get(id - 1),
        }
    }

    fn bind(&self, object: Handle, id_offset: u32) {
        self.object.get_or_init(|| Weak::new(object));
        object.set(id_offset, self.id + 1);
    }

    /// The two modules of the boot loader have classes before they have objects.
    fn bind_late(&self, object: Handle) {
        self.bind(object, ID.offset());
        if self.id <= Module::BOOT_UNNAMED {
            Loader::boot().defined_classes().iter().for_each(|class| class.update_mirror_module());
        }
    }

    pub fn object(&self) -> Option<Handle> {
        self.object.get()?.handle()
    }

    pub fn loader(&self) -> &'static Loader {
        vm().loaders.get(self.loader)
    }

    pub fn version(&self) -> Option<&str> {
        self.declaration.get()?.version.as_deref()
    }

    pub fn location(&self) -> Option<&str> {
        self.declaration.get()?.location.as_deref()
    }

    /// `None` stands for all unnamed modules.
    pub fn add_reads(&self, other: Option<&Module>) {
        match other {
            Some(other) => _ = self.reads.write().insert(other.id),
            None => self.reads_all_unnamed.store(true, Ordering::Relaxed),
        }
    }

    /// `None` exports to everyone.
    pub fn add_exports(&self, package: &[u8], to: Option<&Module>) -> Result<(), Raise> {
        self.change_package(package, |package| match to {
            Some(to) => package.to_modules.push(to.id),
            None => package.to_everyone = true,
        })
    }

    pub fn add_exports_to_all_unnamed(&self, package: &[u8]) -> Result<(), Raise> {
        self.change_package(package, |package| package.to_all_unnamed = true)
    }

    fn change_package(&self, name: &[u8], change: impl FnOnce(&mut Package)) -> Result<(), Raise> {
        let Some(module) = &self.name else { return Ok(()) };
        let mut packages = self.loader().packages.write();
        packages.get_mut(name).filter(|package| package.module == self.id).map(change).ok_or_else(|| {
            Raise::new(ILLEGAL_ARGUMENT, format!("Package {} not found in from_module {module}", mutf8::to_str(name)))
        })
    }

    pub fn reads(&self, other: &Module) -> bool {
        self.name.is_none()
            || [self.id, Module::JAVA_BASE].contains(&other.id)
            || other.name.is_none() && self.reads_all_unnamed.load(Ordering::Relaxed)
            || self.reads.read().contains(&other.id)
    }

    pub fn exports(&self, package: &[u8], to: &Module) -> bool {
        let allows = |package: &Package| {
            package.to_everyone || package.to_all_unnamed && to.name.is_none() || package.to_modules.contains(&to.id)
        };
        self.declaration.get().is_none_or(|declaration| declaration.is_open)
            || self.loader().packages.read().get(package).is_some_and(allows)
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "module {name}"),
            None => f.write_str("unnamed module"),
        }
    }
}
