//! Defines a class: parses its file, loads and checks its supertypes, and tells its loader (JVMS 5.3.5).

use std::sync::atomic::Ordering;

use ijen_classfile::{self as file, ClassFile, ParseOptions};

use super::build::Source;
use super::package_of;
use crate::errors::{CLASS_CIRCULARITY, ILLEGAL_ACCESS, INCOMPATIBLE_CLASS_CHANGE, SECURITY};
use crate::loading::known::OBJECT;
use crate::loading::{Archive, access};
use crate::{Arena, ClassRef, Handle, JResult, Loader, Thread, Topic, vm};

/// How a class is to be defined.
#[derive(Clone, Copy, Default)]
pub struct Definition<'a> {
    /// The name that the class must have.
    pub name: Option<&'a [u8]>,
    pub protection_domain: Option<Handle>,
    /// For `-verbose:class`.
    pub source: Option<&'a str>,
    /// A hidden class takes `name` whatever its bytes say, with a suffix, and cannot be found by name.
    pub hidden: bool,
    /// A hidden class can be unloaded while its loader lives.
    pub unloads_alone: bool,
    /// The nest that a hidden class joins.
    pub nest_host: Option<ClassRef>,
    pub class_data: Option<Handle>,
    /// Honour the JDK's internal annotations even outside the boot and platform loaders.
    pub privileged: bool,
    /// If another thread has defined the class meanwhile, return that one.
    pub first_wins: bool,
}

impl Definition<'_> {
    /// Only classes from the JDK's image and from files are archived: a generated one may hold a program's data.
    fn archived_name(&self, loader: &Loader) -> Option<&[u8]> {
        let is_from_file =
            |source: &str| source.starts_with("jrt:/") || !loader.is_boot() && source.starts_with("file:/");
        self.name.filter(|_| !self.hidden && loader.role().is_some() && self.source.is_some_and(is_from_file))
    }
}

impl Thread {
    pub fn define_class(&mut self, loader: &'static Loader, bytes: &[u8], how: Definition) -> JResult<ClassRef> {
        self.make_room_for_class(loader, bytes.len())?;
        if vm().is_stressed() && !loader.is_boot() {
            // Finding the class allocated its path. Where a stress mode strikes next must not depend on that length.
            self.give_up_tlab();
        }
        let dormant = how.archived_name(loader).and_then(|name| vm().archive.dormant(loader, name));
        if let Some(dormant) = dormant.filter(|dormant| *dormant.bytes == *bytes)
            && let Some(class) = self.revive(loader, dormant, &how)?
        {
            return Ok(class);
        }
        let options = ParseOptions {
            trusted: loader.is_boot() && !vm().config.verify_boot_classes,
            preview_enabled: vm().config.preview_enabled,
            name: how.name.filter(|_| !how.hidden),
        };
        let file = match ClassFile::parse(bytes, options) {
            Ok(file) => file,
            Err(error) => {
                // HotSpot loads the interfaces as it reads them, so their errors come before any later fault.
                if let Ok((own_name, listed)) = ClassFile::parse_head(bytes, options) {
                    let name = how.name.unwrap_or(own_name);
                    self.while_defining(loader, name, |thread| thread.load_interfaces(loader, name, listed))?;
                }
                return Err(self.raise(error));
            }
        };
        let name = how.name.unwrap_or(file.name());
        if name.starts_with(b"java/") && !loader.is_privileged() {
            let package = dotted(package_of(name));
            let message =
                format!("Class loader (instance of): {loader} tried to load prohibited package name: {package}");
            return Err(self.throw(SECURITY, message));
        }
        let (superclass, interfaces) = self.while_defining(loader, name, |thread| {
            let listed = file.interfaces.iter().map(|index| file.class_name(index));
            let interfaces = thread.load_interfaces(loader, name, listed)?;
            Ok((thread.load_superclass(loader, name, &file)?, interfaces))
        })?;
        let cohort = match how.unloads_alone {
            // Any object will do as the anchor until there is a mirror.
            true => vm().loaders.add_cohort(Some(self.allocate_instance(OBJECT.get())?)),
            false => loader.cohort(),
        };
        let lasts = how.archived_name(loader).is_some()
            && superclass.iter().chain(&interfaces).all(|supertype| Archive::holds(supertype.id()));
        let arena = lasts.then(|| vm().archive.arena_with_room()).flatten().unwrap_or(cohort.arena());
        let build_in = |arena: &Arena| {
            let bytes = if lasts { arena.copy(bytes) } else { arena.copy_class_file(bytes) };
            let source = Source { file: &file, loader, cohort, arena, how: &how, bytes };
            source.build(name, superclass, &interfaces)
        };
        // An arena frees nothing, and a loader that was refused once may ask again for ever.
        if loader.was_refused.load(Ordering::Relaxed) {
            let scratch = Arena::default();
            let rehearsed = build_in(&scratch);
            self.check_supertypes(rehearsed)?;
            loader.check_new(rehearsed, how.first_wins).map_err(|error| self.raise(error))?;
        }
        let class = build_in(arena);
        if how.hidden {
            class.links[usize::from(file.this_class)].store(class.id(), Ordering::Relaxed);
            class.nest_host.store(Some(how.nest_host.unwrap_or(class)));
        }
        let defined =
            self.finish_definition(class, &how).inspect_err(|_| loader.was_refused.store(true, Ordering::Relaxed))?;
        if defined == class {
            vm().archive.list(class);
        }
        Ok(defined)
    }

    /// Checks a class that has been built or revived, gives it its mirror, and tells its loader of it.
    pub(super) fn finish_definition(&mut self, class: ClassRef, how: &Definition) -> JResult<ClassRef> {
        let (loader, cohort) = (class.loader(), class.cohort());
        self.check_supertypes(class)?;
        self.create_mirror(class, how)?;
        match &cohort.anchor {
            Some(anchor) if how.unloads_alone => anchor.set(class.mirror()),
            _ => self.keep_loaded(cohort, class)?,
        }
        how.nest_host.map(|host| self.keep_loaded(cohort, host)).transpose()?;
        let defined = loader.add_defined(class, how.first_wins).map_err(|error| self.raise(error))?;
        if defined == class {
            vm().loaders.count_defined(class);
            let source = how.source.unwrap_or("__JVM_DefineClass__");
            Topic::ClassLoad.log(format_args!("{class} source: {source}"));
            if !vm().config.unloads_classes && !class.is_permanent {
                std::mem::forget(crate::Global::new(class.mirror()));
            }
        }
        Ok(defined)
    }

    /// Runs `load` for the supertypes of `name`, none of which may need `name` itself.
    pub(super) fn while_defining<T>(
        &mut self,
        loader: &'static Loader,
        name: &[u8],
        load: impl FnOnce(&mut Thread) -> JResult<T>,
    ) -> JResult<T> {
        self.check_not_defining(loader, name)?;
        self.check_stack_for(loader)?;
        self.defining.borrow_mut().push((loader.id(), name.into()));
        let supertypes = load(self);
        self.defining.borrow_mut().pop();
        supertypes
    }

    /// A class that is needed while this thread loads its supertypes is one of them.
    pub(crate) fn check_not_defining(&mut self, loader: &Loader, name: &[u8]) -> JResult<()> {
        let is_defining = self.defining.borrow().iter().any(|(id, other)| *id == loader.id() && **other == *name);
        if is_defining { Err(self.throw(CLASS_CIRCULARITY, file::mutf8::to_str(name))) } else { Ok(()) }
    }

    /// Before a recursion over supertypes. The boot library's are few, and must load while an overflow is reported.
    pub(super) fn check_stack_for(&mut self, loader: &Loader) -> JResult<()> {
        if loader.is_boot() { Ok(()) } else { self.check_stack() }
    }

    fn load_interfaces<'a>(
        &mut self,
        loader: &'static Loader,
        name: &[u8],
        listed: impl IntoIterator<Item = &'a [u8]>,
    ) -> JResult<Vec<ClassRef>> {
        let mut interfaces = Vec::new();
        for interface in listed {
            let class = self.load_supertype(loader, name, interface)?;
            if !class.is_interface() {
                let place = access::describe_location(class);
                let message = format!(
                    "class {} can not implement {class}, because it is not an interface ({place})",
                    dotted(name)
                );
                return Err(self.throw(INCOMPATIBLE_CLASS_CHANGE, message));
            }
            interfaces.push(class);
        }
        Ok(interfaces)
    }

    fn load_superclass(&mut self, loader: &'static Loader, name: &[u8], file: &ClassFile) -> JResult<Option<ClassRef>> {
        if file.access.is_interface() && file.super_name() != Some(b"java/lang/Object") {
            let message = format!(
                "Interfaces must have java.lang.Object as superclass in class file {}",
                file::mutf8::to_str(name)
            );
            return Err(self.raise(file::ClassError::new(file::ErrorKind::ClassFormat, message)));
        }
        let complaint = match file.super_name().map(|parent| self.load_supertype(loader, name, parent)).transpose()? {
            Some(class) if class.is_interface() => {
                format!("class {} has interface {class} as super class", dotted(name))
            }
            Some(class) if class.access.is_final() => {
                format!("class {} cannot inherit from final class {class}", dotted(name))
            }
            superclass => return Ok(superclass),
        };
        Err(self.throw(INCOMPATIBLE_CLASS_CHANGE, complaint))
    }

    fn check_supertypes(&mut self, class: ClassRef) -> JResult<()> {
        if class.is_boot() && !vm().config.verify_boot_classes {
            return Ok(());
        }
        // In HotSpot's order, which decides the error of a class with several faults.
        for supertype in class.superclass.into_iter().chain(class.direct_interfaces.iter().rev().copied()) {
            if let Some(objection) = sealed_objection(supertype, class) {
                return Err(self.throw(INCOMPATIBLE_CLASS_CHANGE, objection));
            }
            if let Err(denial) = access::check_class(class, supertype) {
                let message = denial.for_supertype(self, class, supertype);
                return Err(self.throw(ILLEGAL_ACCESS, message));
            }
        }
        match class.overridden_final_method() {
            Some(method) => {
                Err(self.throw(INCOMPATIBLE_CLASS_CHANGE, format!("class {class} overrides final method {method:?}")))
            }
            None => Ok(()),
        }
    }
}

fn dotted(name: &[u8]) -> String {
    file::mutf8::to_str(name).replace('/', ".")
}

/// Why `sealed` does not permit `class`, if it is sealed and does not.
fn sealed_objection(sealed: ClassRef, class: ClassRef) -> Option<String> {
    let is_listed = |file: ClassFile| {
        file.permitted_subclasses.is_some_and(|all| all.iter().any(|index| *file.class_name(index) == *class.name))
    };
    let module = |class: ClassRef| {
        let name = class.module().name.as_deref().unwrap_or("unnamed module");
        format!("{class} is in module '{name}' with loader {}", class.loader())
    };
    let package = |class: ClassRef| {
        let name = if class.package().is_empty() { b"unnamed" } else { class.package() };
        format!("{class} is in package '{}' with classloader {}", file::mutf8::to_str(name), class.loader())
    };
    if !sealed.is_sealed {
        None
    } else if !sealed.same_module(&class) {
        Some(format!("Failed same module check: subclass {}, and sealed class {}", module(class), module(sealed)))
    } else if !class.access.is_public() && !sealed.same_package(&class) {
        let (class, sealed) = (package(class), package(sealed));
        Some(format!("Failed same package check: non-public subclass {class}, and sealed class {sealed}"))
    } else if !sealed.class_attributes().is_some_and(is_listed) {
        Some(format!("Failed listed permitted subclass check: class {class} is not a permitted subclass of {sealed}"))
    } else {
        None
    }
}
