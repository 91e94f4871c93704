//! Lays out a parsed class file in an arena, as the [`Class`] and its members.

use ijen_abi::{AtomicMeta, Intrinsic, Layout, MetaSlice, ObjectKind, object};
use ijen_classfile::{self as file, Access, BasicType, ClassFile, annotations};
use rustc_hash::FxHashMap;

use super::dispatch::{Slot, Subclass};
use super::member::Body;
use super::{Definition, layout, package_of, supers};
use crate::{Arena, Class, ClassRef, Cohort, Field, FieldFlags, Loader, Method, MethodFlags, Name, vm};

/// A parsed class file and its copy in the arena.
pub(super) struct Source<'a> {
    pub(super) file: &'a ClassFile<'a>,
    pub(super) loader: &'static Loader,
    pub(super) cohort: &'static Cohort,
    pub(super) arena: &'a Arena,
    pub(super) how: &'a Definition<'a>,
    pub(super) bytes: MetaSlice<u8>,
}

impl Source<'_> {
    /// The same bytes in the arena, shared with the class's copy if they are part of the class file.
    fn keep(&self, part: &[u8]) -> Name {
        self.arena.share(self.bytes, self.file.bytes, part)
    }

    fn internal_annotations<'a>(&'a self, metadata: &file::Metadata<'a>) -> impl Iterator<Item = &'a [u8]> {
        let honoured = metadata.annotations.filter(|_| self.how.privileged || self.loader.is_privileged());
        honoured.into_iter().flat_map(|attribute| annotations(attribute, self.file.pool())).map(|it| it.descriptor)
    }

    /// The group that `@Contended` names, which may be empty.
    fn contention_group<'a>(&'a self, metadata: &file::Metadata<'a>) -> Option<&'a [u8]> {
        let is_honoured = self.loader.is_privileged() || !vm().config.padding.is_restricted;
        let mut all = annotations(metadata.annotations.filter(|_| is_honoured)?, self.file.pool());
        all.find(|it| it.descriptor == b"Ljdk/internal/vm/annotation/Contended;").map(|it| it.text.unwrap_or_default())
    }

    fn isolation(&self) -> layout::Isolation {
        let mut groups = Vec::<Vec<usize>>::new();
        let instance_fields = self.file.fields.iter().enumerate().filter(|(_, field)| !field.access.is_static());
        let mut named = FxHashMap::default();
        for (index, field) in instance_fields {
            let Some(name) = self.contention_group(&field.metadata) else { continue };
            let group = if name.is_empty() { groups.len() } else { *named.entry(name).or_insert(groups.len()) };
            groups.resize(groups.len().max(group + 1), Vec::new());
            groups[group].push(index);
        }
        layout::Isolation { whole_class: self.contention_group(&self.file.metadata).is_some(), groups }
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

    pub(super) fn build(&self, name: &[u8], superclass: Option<ClassRef>, direct_interfaces: &[ClassRef]) -> ClassRef {
        let (file, arena) = (self.file, self.arena);
        let is_interface = file.access.is_interface();
        let boot_name = if self.loader.is_boot() && !self.how.hidden { name } else { b"" };

        let leading = layout::leading_fields(boot_name);
        let mut fields = self.fields(leading);
        let (fields_end, reference_offsets) =
            layout::place_instance_fields(&mut fields, superclass, leading, &self.isolation());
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
            let (loader, major_version) = (self.loader.id(), file.major_version);
            Subclass { name, loader, major_version, superclass, interfaces: &interfaces, arena }.vtable(&mut methods)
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
