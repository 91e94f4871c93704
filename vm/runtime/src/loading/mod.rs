//! Class loaders, and finding a class by name (JVMS 5.3).

pub mod access;
mod archive;
mod cohort;
pub mod constraints;
pub mod known;
mod loader;
mod modules;
mod supertypes;
mod unload;

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use ijen_classfile::{BasicType, FieldType, mutf8};
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

pub use crate::class::Definition;
pub use access::describe_locations;
pub use archive::{Archive, Upkeep};
pub use cohort::Cohort;
pub use known::{BootClass, BootField, BootMethod};
pub use loader::Loader;
pub use modules::{Module, ModuleDefinition, Modules, modules};
pub use unload::Unloaded;

use crate::class::{Initializations, Mirrors, Primitives, package_of};
use crate::errors::{CLASS_NOT_FOUND, NO_CLASS_DEF, SpareErrors};
use crate::{Class, ClassRef, Handle, JResult, Thread, vm};

static LOAD_CLASS: BootMethod =
    BootMethod::new("java/lang/ClassLoader", "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;");
static PARALLEL_LOCKS: BootField = BootField::new("java/lang/ClassLoader", "parallelLockMap");

pub(crate) struct Loaders {
    boot: &'static Loader,
    /// By id.
    all: RwLock<FxHashMap<u32, &'static Loader>>,
    cohorts: RwLock<BTreeMap<u32, &'static Cohort>>,
    last_id: AtomicU32,
    /// A full collection is due once there is more metadata than this.
    metadata_limit: AtomicUsize,
    /// What counts towards `-XX:MaxMetaspaceSize`.
    class_file_bytes: AtomicUsize,
    unloaded_count: AtomicUsize,
    constraints: Mutex<constraints::Constraints>,
    pub(crate) modules: Modules,
    pub(crate) primitives: Primitives,
    pub(crate) mirrors: Mirrors,
    pub(crate) initializations: Initializations,
    pub(crate) polymorphic_stubs: crate::resolve::PolymorphicStubs,
    platform: OnceLock<u32>,
    application: OnceLock<u32>,
}

impl Loaders {
    pub(crate) fn new() -> Loaders {
        let cohort: &'static Cohort = Box::leak(Box::new(Cohort::new(Loader::BOOT, None)));
        let boot = Loader::leak_boot(cohort);
        Loaders {
            boot,
            all: RwLock::default(),
            cohorts: RwLock::new([(Loader::BOOT, cohort)].into()),
            last_id: Loader::BOOT.into(),
            metadata_limit: unload::MIN_METADATA_LIMIT.into(),
            class_file_bytes: 0.into(),
            unloaded_count: 0.into(),
            constraints: Mutex::default(),
            modules: Modules::new(),
            primitives: Primitives::default(),
            mirrors: Mirrors::default(),
            initializations: Initializations::default(),
            polymorphic_stubs: Default::default(),
            platform: OnceLock::new(),
            application: OnceLock::new(),
        }
    }

    #[inline]
    pub(crate) fn get(&self, id: u32) -> &'static Loader {
        if id == Loader::BOOT { self.boot } else { self.all.read()[&id] }
    }

    #[inline]
    pub(crate) fn cohort(&self, id: u32) -> &'static Cohort {
        if id == Loader::BOOT { self.boot.cohort() } else { self.cohorts.read()[&id] }
    }

    /// With no anchor, it is permanent.
    pub(crate) fn add_cohort(&self, anchor: Option<Handle>) -> &'static Cohort {
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let cohort: &'static Cohort = Box::leak(Box::new(Cohort::new(id, anchor)));
        self.cohorts.write().insert(id, cohort);
        cohort
    }

    pub(crate) fn for_each_cohort(&self, visit: impl FnMut(&'static Cohort)) {
        self.cohorts.read().values().copied().for_each(visit);
    }

    pub(crate) fn for_each_class(&self, mut visit: impl FnMut(ClassRef)) {
        self.for_each_cohort(|cohort| cohort.classes.lock().iter().copied().for_each(&mut visit));
    }
}

impl crate::Vm {
    pub fn unloaded_class_count(&self) -> usize {
        self.loaders.unloaded_count.load(Ordering::Relaxed)
    }

    /// How many classes are loaded, arrays and primitives left out.
    pub fn class_count(&self) -> usize {
        let mut count = 0;
        self.loaders.for_each_class(|class| count += usize::from(!class.is_array() && !class.is_primitive()));
        count
    }
}

/// Loads what the runtime itself needs in order to make strings and throw.
pub(crate) fn load_first_classes(thread: &mut Thread) {
    let spare = thread.scope(|thread| {
        known::CLASS.get();
        thread.create_primitive_classes()?;
        thread.link(known::CLASS.get())?;
        thread.link(known::STRING.get())?;
        SpareErrors::allocate(thread)
    });
    vm().memory.spare_errors.get_or_init(|| spare.expect("the heap holds the first classes"));
}

impl Loader {
    /// The class that this loader is already known to give for `name`, which may be an array's. Loads nothing.
    pub fn peek(&self, name: &[u8]) -> Option<ClassRef> {
        match name {
            [b'[', component @ ..] => self.peek_type(FieldType(component))?.array_class(),
            _ => self.find_initiated(name),
        }
    }

    pub fn peek_type(&self, descriptor: FieldType) -> Option<ClassRef> {
        match descriptor.class_name() {
            Some(name) => self.peek(name),
            None => Some(Class::primitive(descriptor.basic_type())),
        }
    }
}

impl Thread {
    /// As resolution does it: a missing class is a `NoClassDefFoundError`. `name` may be an array's.
    pub fn load_class(&mut self, loader: &'static Loader, name: &[u8]) -> JResult<ClassRef> {
        let cause = match self.find_class(loader, name) {
            Ok(Some(class)) => return Ok(class),
            Ok(None) => None,
            Err(thrown) if self.is_pending(CLASS_NOT_FOUND) => Some(self.catch(thrown)),
            Err(thrown) => return Err(thrown),
        };
        assert!(!loader.is_boot() || name != NO_CLASS_DEF.as_bytes(), "the JDK's image lacks its basic classes");
        Err(self.throw_with(NO_CLASS_DEF, Some(&mutf8::to_str(name)), cause))
    }

    /// The class of a field descriptor, or of `V`.
    pub fn load_type(&mut self, loader: &'static Loader, descriptor: FieldType) -> JResult<ClassRef> {
        match descriptor.class_name() {
            Some(name) => self.load_class(loader, name),
            None => Ok(Class::primitive(descriptor.basic_type())),
        }
    }

    /// `None` if the name is malformed or the loader has no such class and did not throw. What the loader throws,
    /// `ClassNotFoundException` included, is passed on.
    pub fn find_class(&mut self, loader: &'static Loader, name: &[u8]) -> JResult<Option<ClassRef>> {
        let dimensions = name.iter().take_while(|&&byte| byte == b'[').count();
        let element = match &name[dimensions..] {
            name if dimensions == 0 => self.find_plain_class(loader, name)?,
            _ if dimensions > 255 => None,
            [b'L', name @ .., b';'] => self.find_plain_class(loader, name)?,
            &[letter] => {
                BasicType::from_letter(letter).filter(|of| BasicType::PRIMITIVES.contains(of)).map(Class::primitive)
            }
            _ => None,
        };
        element.map(|element| (0..dimensions).try_fold(element, |class, _| self.array_class(class))).transpose()
    }

    fn find_plain_class(&mut self, loader: &'static Loader, name: &[u8]) -> JResult<Option<ClassRef>> {
        if let Some(class) = loader.find_initiated(name) {
            return Ok(Some(class));
        }
        self.check_not_defining(loader, name)?;
        self.scope(|thread| match loader.object() {
            None => thread.load_boot_class(name),
            Some(object) if object.get_ref(thread, PARALLEL_LOCKS.offset()).is_some() => {
                thread.ask_loader(loader, object, name)
            }
            Some(object) => thread.synchronized(object, |thread| match loader.find_initiated(name) {
                None => thread.ask_loader(loader, object, name),
                found => Ok(found),
            }),
        })
    }

    fn load_boot_class(&mut self, name: &[u8]) -> JResult<Option<ClassRef>> {
        let boot = Loader::boot();
        // The archive's boot classes are from this very image, so it need not be read. The module may be left out, though.
        if let Some(dormant) = vm().archive.dormant(boot, name)
            && let Some(module) = &modules().get(boot.module_of(package_of(name))).name
        {
            let source = crate::Topic::ClassLoad.is_on().then(|| format!("jrt:/{module}"));
            let how = Definition { source: source.as_deref(), first_wins: true, ..Definition::default() };
            if let Some(class) = self.revive(boot, dormant, &how)? {
                return Ok(Some(class));
            }
        }
        let Some(file) = vm().library().boot_class(name) else { return Ok(None) };
        let how =
            Definition { name: Some(name), source: Some(&file.source), first_wins: true, ..Definition::default() };
        self.define_class(boot, &file.bytes, how).map(Some)
    }

    fn ask_loader(&mut self, loader: &Loader, object: Handle, name: &[u8]) -> JResult<Option<ClassRef>> {
        let dotted: Vec<u8> = name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        let dotted = self.new_string_mutf8(&dotted)?;
        let mirror = self.call_virtual(LOAD_CLASS.get(), &[object.into(), dotted.into()])?.object();
        let class = mirror.map(Handle::mirrored_class).filter(|class| *class.name == *name && !class.is_primitive());
        if let Some(foreign) = class.filter(|class| class.loader().id() != loader.id()) {
            self.keep_loaded(loader.cohort(), foreign)?;
        }
        class.map(|class| loader.add_initiated(class).map_err(|error| self.raise(error))).transpose()
    }
}
