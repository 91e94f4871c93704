//! Makes a class from a class file (JVMS 5.3.5).

use std::sync::atomic::Ordering;

use ijen_abi::{AtomicMeta, Intrinsic, Layout, MetaSlice, ObjectKind, object};
use ijen_classfile::{self as file, Access, BasicType, ClassFile, ParseOptions, annotation_types};

use super::dispatch::{Slot, Subclass};
use super::member::Body;
use super::{layout, package_of, supers};
use crate::errors::{CLASS_CIRCULARITY, ILLEGAL_ACCESS, INCOMPATIBLE_CLASS_CHANGE, SECURITY};
use crate::loading::known::OBJECT;
use crate::loading::{Archive, access};
use crate::{
    Arena, Class, ClassRef, Cohort, Field, FieldFlags, Handle, JResult, Loader, Method, MethodFlags, Name, Thread,
    log_tagged, vm,
};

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
        if !loader.is_boot() && !self.make_room_for_class(bytes.len()) {
            return Err(self.throw_out_of_memory("Metaspace"));
        }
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
                // HotSpot loads the interfaces as it reads them, so their errors come before those of the members.
                if let Ok(head) = ClassFile::parse_head(bytes, options) {
                    let name = how.name.unwrap_or(head.name());
                    self.while_defining(loader, name, |thread| thread.load_interfaces(loader, name, &head))?;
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
            let interfaces = thread.load_interfaces(loader, name, &file)?;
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
        let source = Source { file: &file, loader, cohort, arena, how: &how, bytes: arena.copy(bytes) };
        let class = source.build(name, superclass, &interfaces);
        if how.hidden {
            class.links[usize::from(file.this_class)].store(class.id(), Ordering::Relaxed);
            class.nest_host.store(Some(how.nest_host.unwrap_or(class)));
        }
        let defined = self.finish_definition(class, &how)?;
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
        if vm().config.verbose_class && defined == class {
            let source = how.source.unwrap_or("__JVM_DefineClass__");
            log_tagged("info", "class,load", format_args!("{class} source: {source}"));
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
        if self.defining.borrow().iter().any(|(id, other)| *id == loader.id() && **other == *name) {
            return Err(self.throw(CLASS_CIRCULARITY, file::mutf8::to_str(name)));
        }
        // The boot library's hierarchies are shallow, and must load while an overflow is being reported.
        if !loader.is_boot() {
            self.check_stack()?;
        }
        self.defining.borrow_mut().push((loader.id(), name.into()));
        let supertypes = load(self);
        self.defining.borrow_mut().pop();
        supertypes
    }

    fn load_interfaces(&mut self, loader: &'static Loader, name: &[u8], file: &ClassFile) -> JResult<Vec<ClassRef>> {
        let mut interfaces = Vec::with_capacity(file.interfaces.len());
        for index in file.interfaces.iter() {
            let class = self.load_class(loader, file.class_name(index))?;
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
        let complaint = match file.super_name().map(|name| self.load_class(loader, name)).transpose()? {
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
            if supertype.is_sealed && !permits(supertype, class) {
                let relation = match (supertype.is_interface(), class.is_interface()) {
                    (false, _) => "inherit from sealed class",
                    (true, true) => "extend sealed interface",
                    (true, false) => "implement sealed interface",
                };
                return Err(
                    self.throw(INCOMPATIBLE_CLASS_CHANGE, format!("class {class} cannot {relation} {supertype}"))
                );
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

fn permits(sealed: ClassRef, class: ClassRef) -> bool {
    let is_listed = |file: ClassFile| {
        file.permitted_subclasses.is_some_and(|all| all.iter().any(|index| *file.class_name(index) == *class.name))
    };
    sealed.same_module(&class)
        && (class.access.is_public() || sealed.same_package(&class))
        && sealed.class_attributes().is_some_and(is_listed)
}

/// A parsed class file and its copy in the arena.
struct Source<'a> {
    file: &'a ClassFile<'a>,
    loader: &'static Loader,
    cohort: &'static Cohort,
    arena: &'static Arena,
    how: &'a Definition<'a>,
    bytes: MetaSlice<u8>,
}

impl Source<'_> {
    /// The same bytes in the arena, shared with the class's copy if they are part of the class file.
    fn keep(&self, part: &[u8]) -> Name {
        self.arena.share(self.bytes, self.file.bytes, part)
    }

    fn internal_annotations<'a>(&'a self, metadata: &file::Metadata<'a>) -> impl Iterator<Item = &'a [u8]> {
        let honoured = metadata.annotations.filter(|_| self.how.privileged || self.loader.is_privileged());
        honoured.into_iter().flat_map(|attribute| annotation_types(attribute, self.file.pool()))
    }

    fn fields(&self, leading: &[layout::Leading]) -> Vec<Field> {
        let field = |index: usize, name, descriptor, access, flags| Field {
            holder: 0,
            name: self.keep(name),
            descriptor: self.keep(descriptor),
            access,
            flags,
            basic_type: BasicType::of(descriptor),
            offset: 0,
            index: index as u16,
            constant_value: 0,
        };
        let mut fields = Vec::with_capacity(self.file.fields.len());
        for declared in &self.file.fields {
            let stable = self
                .internal_annotations(&declared.metadata)
                .any(|name| name == b"Ljdk/internal/vm/annotation/Stable;");
            let flags = FieldFlags::default().with(FieldFlags::STABLE, stable);
            let made = field(fields.len(), declared.name, declared.descriptor, declared.access, flags);
            fields.push(Field { constant_value: declared.constant_value.unwrap_or(0), ..made });
        }
        for (name, descriptor) in leading.iter().filter_map(|&(name, descriptor)| Some((name, descriptor?))) {
            fields.push(field(fields.len(), name, descriptor, Access::PRIVATE, FieldFlags::INJECTED));
        }
        fields
    }

    fn method(&self, index: usize, declared: &file::Method, intrinsics: &[(Intrinsic, &[u8], &[u8])]) -> Method {
        let mut method = Method::bodiless(0, self.keep(declared.name), self.keep(declared.descriptor), declared.access);
        method.index = index as u16;
        method.flags = method.flags.with(MethodFlags::HIDDEN, self.how.hidden);
        for flag in self.internal_annotations(&declared.metadata).filter_map(annotation_flag) {
            method.flags = method.flags.with(flag, true);
        }
        method.intrinsic = intrinsics
            .iter()
            .find(|(_, name, descriptor)| {
                *name == declared.name && (descriptor.is_empty() || *descriptor == declared.descriptor)
            })
            .map(|row| row.0);
        if method.intrinsic == Some(Intrinsic::ObjectInit) {
            // An object becomes finalizable here (JLS 12.6.1), which the empty body does not say.
            method.access = method.access | Access::NATIVE;
        } else if let Some(code) = &declared.code {
            (method.header.max_locals, method.header.max_stack) = (code.max_locals, code.max_stack);
            let inlined = file::inline_subroutines(self.file, declared);
            let [bytecode, handlers, line_numbers] = match &inlined {
                Some(inlined) => [&inlined.bytecode[..], &inlined.handler_bytes, &inlined.line_number_bytes],
                None => [code.bytecode, code.handlers.as_bytes(), &code.line_number_bytes],
            }
            .map(|part| self.keep(part));
            method.body = Body { bytecode, handlers, line_numbers };
        }
        method
    }

    fn modifiers(&self) -> u16 {
        let is_this = |row: &file::InnerClass| row.inner != 0 && self.file.class_name(row.inner) == self.file.name();
        let access = self.file.inner_classes.iter().find(is_this).map_or(self.file.access, |row| row.access);
        access.0 & 0x7FFF & !Access::SUPER.0
    }

    fn build(&self, name: &[u8], superclass: Option<ClassRef>, direct_interfaces: &[ClassRef]) -> ClassRef {
        let (file, arena) = (self.file, self.arena);
        let is_interface = file.access.is_interface();
        let boot_name = if self.loader.is_boot() && !self.how.hidden { name } else { b"" };

        let leading = layout::leading_fields(boot_name);
        let mut fields = self.fields(leading);
        let (fields_end, reference_offsets) = layout::place_instance_fields(&mut fields, superclass, leading);
        let instance_size = fields_end.next_multiple_of(object::ALIGNMENT as u32);
        let inherited_kind = superclass.map_or(ObjectKind::Instance, |class| class.header.layout.kind);
        let kind = layout::boot_object_kind(boot_name).unwrap_or(inherited_kind);
        // The few classes that load before `Class` itself have no static fields.
        let statics =
            layout::place_static_fields(&mut fields, vm().loaders.mirrors.plain_size().unwrap_or(instance_size));
        let layout =
            Layout { instance_size, kind, element_shift: 0, reference_offsets: arena.copy(&reference_offsets) };

        let inherited = superclass.into_iter().flat_map(|class| class.interfaces());
        let declared =
            direct_interfaces.iter().flat_map(|&interface| [interface].into_iter().chain(interface.interfaces()));
        let interfaces = supers::distinct(inherited.chain(declared));
        let deep_ancestors =
            superclass.into_iter().flat_map(|class| class.ancestry()).take_while(|class| class.is_secondary());
        let secondary = arena.copy(&interfaces.iter().copied().chain(deep_ancestors).collect::<Vec<_>>());

        let intrinsics = Intrinsic::of_class(boot_name);
        let mut methods: Vec<Method> =
            file.methods.iter().enumerate().map(|(index, declared)| self.method(index, declared, intrinsics)).collect();
        let vtable = if is_interface {
            let dispatched = methods.iter_mut().filter(|method| method.is_virtual());
            dispatched.enumerate().for_each(|(index, method)| method.header.dispatch_index = index as i32);
            Vec::new()
        } else {
            Subclass { name, loader: self.loader.id(), superclass, interfaces: &interfaces, arena }.vtable(&mut methods)
        };
        let finalizer = methods.iter().find(|method| *method.name == *b"finalize" && *method.descriptor == *b"()V");
        let has_finalizer = match finalizer.filter(|method| method.is_virtual()) {
            Some(method) => method.bytecode() != [file::Opcode::Return as u8],
            None => superclass.is_some_and(|class| class.header.has_finalizer),
        };

        let class = arena.put_after(4 * vtable.len(), |id| Class {
            header: ijen_abi::ClassHeader {
                has_finalizer,
                ..supers::new_header(arena, id, layout, superclass, is_interface, &secondary)
            },
            name: if self.how.hidden {
                self.keep(&[name, format!("+0x{id:016x}").as_bytes()].concat())
            } else {
                self.keep(file.name())
            },
            access: file.access,
            modifiers: self.modifiers(),
            basic_type: BasicType::Reference,
            is_hidden: self.how.hidden,
            is_record: file.record_components.is_some()
                && superclass.is_some_and(|class| *class.name == *b"java/lang/Record"),
            is_sealed: file.permitted_subclasses.is_some(),
            major_version: file.major_version,
            superclass,
            direct_interfaces: arena.copy(direct_interfaces),
            declares_defaults: is_interface
                && methods.iter().any(|method| !method.access.is_static() && !method.access.is_abstract()),
            fields: arena.collect(fields.into_iter().map(|field| Field { holder: id, ..field })),
            methods: arena.collect(methods.into_iter().map(|mut method| {
                method.header.holder = id;
                method
            })),
            source_file: file.source_file.map(|index| self.keep(file.utf8(index))),
            bytes: self.bytes,
            attributes: self.keep(file.metadata.attributes.0),
            // SAFETY: the interfaces are the start of a slice in the arena.
            all_interfaces: unsafe { MetaSlice::from_slice(&secondary[..interfaces.len()]) },
            secondary,
            vtable_length: vtable.len() as u32,
            fields_end,
            statics,
            nest_host_index: file.nest_host.unwrap_or(0),
            nest_members: self.keep(file.nest_members.as_bytes()),
            nest_host: AtomicMeta::default(),
            pool_offsets: arena.copy(&file.pool_offsets),
            links: arena.cells(file.pool_offsets.len()),
            verification: AtomicMeta::default(),
            loader: self.loader.id(),
            cohort: self.cohort.id(),
            is_permanent: self.cohort.is_permanent(),
            module: self.loader.module_of(package_of(name)),
            initializer: 0.into(),
        });
        class.fill_vtable(vtable.into_iter().map(|slot| match slot {
            Slot::Own(index) => class.methods.link(index),
            Slot::Inherited(method) => method,
        }));
        class
    }
}

fn annotation_flag(annotation: &[u8]) -> Option<MethodFlags> {
    Some(match annotation {
        b"Ljdk/internal/vm/annotation/ForceInline;" => MethodFlags::FORCE_INLINE,
        b"Ljdk/internal/vm/annotation/DontInline;" => MethodFlags::DONT_INLINE,
        b"Ljdk/internal/vm/annotation/Hidden;" => MethodFlags::HIDDEN,
        b"Ljdk/internal/vm/annotation/ChangesCurrentThread;" => MethodFlags::CHANGES_CURRENT_THREAD,
        b"Ljdk/internal/vm/annotation/ReservedStackAccess;" => MethodFlags::RESERVED_STACK_ACCESS,
        b"Ljdk/internal/reflect/CallerSensitive;" => MethodFlags::CALLER_SENSITIVE,
        b"Ljdk/internal/misc/ScopedMemoryAccess$Scoped;" => MethodFlags::SCOPED,
        b"Ljava/lang/invoke/LambdaForm$Compiled;" => MethodFlags::LAMBDA_FORM,
        _ => return None,
    })
}
