//! The classes that have no class file: primitives and arrays.

use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use ijen_abi::{AtomicMeta, InitState, Layout, Meta, MetaSlice, ObjectKind};
use ijen_classfile::{Access, BasicType};

use super::layout::Statics;
use super::{Definition, supers};
use crate::errors::ILLEGAL_ARGUMENT;
use crate::loading::known::{CLONEABLE, OBJECT, SERIALIZABLE};
use crate::{Class, ClassRef, Cohort, JResult, Loader, Module, Thread, vm};

const MAX_DIMENSIONS: usize = 255;
/// The most that the tables of an array class take.
const BYTES_PER_SUPERTYPE: usize = 64;

/// By `BasicType`.
#[derive(Default)]
pub(crate) struct Primitives([OnceLock<ClassRef>; BasicType::Void as usize + 1]);

/// A public, final and abstract class with no members.
fn bare_class(header: ijen_abi::ClassHeader, name: &[u8], cohort: &Cohort) -> Class {
    header.state.store(InitState::Initialized as u8, Ordering::Relaxed);
    Class {
        header,
        name: cohort.arena().copy(name),
        access: Access::PUBLIC | Access::FINAL | Access::ABSTRACT,
        modifiers: (Access::PUBLIC | Access::FINAL | Access::ABSTRACT).0,
        basic_type: BasicType::Reference,
        is_hidden: false,
        is_permanent: cohort.is_permanent(),
        is_record: false,
        is_sealed: false,
        major_version: ijen_classfile::MAX_MAJOR_VERSION,
        superclass: None,
        direct_interfaces: MetaSlice::EMPTY,
        fields: MetaSlice::EMPTY,
        methods: MetaSlice::EMPTY,
        source_file: None,
        bytes: MetaSlice::EMPTY,
        attributes: MetaSlice::EMPTY,
        all_interfaces: MetaSlice::EMPTY,
        secondary: MetaSlice::EMPTY,
        vtable_length: 0,
        fields_end: 0,
        statics: Statics {
            reference_count: 0,
            mirror_size: vm().loaders.mirrors.plain_size().expect("`Class` is loaded"),
        },
        declares_defaults: false,
        nest_host_index: 0,
        nest_members: MetaSlice::EMPTY,
        nest_host: AtomicMeta::default(),
        pool_offsets: MetaSlice::EMPTY,
        links: MetaSlice::EMPTY,
        verification: AtomicMeta::default(),
        loader: Loader::BOOT,
        cohort: cohort.id(),
        module: Module::JAVA_BASE,
        initializer: 0.into(),
    }
}

fn layout(kind: ObjectKind, element_shift: u8) -> Layout {
    Layout { instance_size: 0, kind, element_shift, reference_offsets: MetaSlice::EMPTY }
}

impl Class {
    /// The class of a primitive type or of `void`. Its array class, if it has one, exists.
    #[inline]
    pub fn primitive(of: BasicType) -> ClassRef {
        *vm().loaders.primitives.0[of as usize].get().expect("the type is primitive")
    }

    /// The class of arrays of this class, if it exists yet.
    #[inline]
    pub fn array_class(&self) -> Option<ClassRef> {
        // SAFETY: the field holds zero or the id of a class.
        unsafe { Meta::from_id(self.header.array_class.load(Ordering::Acquire)) }
    }

    /// As a field of this type would have it.
    pub fn descriptor(&self) -> Vec<u8> {
        match self.basic_type {
            BasicType::Reference if self.is_array() => self.name.to_vec(),
            BasicType::Reference => [b"L", &*self.name, b";"].concat(),
            primitive => vec![primitive.letter()],
        }
    }

    /// The supertype whose display this class's extends.
    fn display_parent(&self) -> Option<ClassRef> {
        self.component().and_then(|component| component.display_parent()?.array_class()).or(self.superclass)
    }
}

impl Thread {
    fn finish_bare_class(&mut self, class: ClassRef) -> JResult<()> {
        self.create_mirror(class, &Definition::default())?;
        class.cohort().classes.lock().push(class);
        self.keep_loaded(class.cohort(), class)
    }

    pub(crate) fn create_primitive_classes(&mut self) -> JResult<()> {
        let (boot, arena) = (Loader::boot().cohort(), Loader::boot().cohort().arena());
        for basic_type in BasicType::PRIMITIVES.into_iter().chain([BasicType::Void]) {
            let class = arena.put_after(0, |id| {
                let header = supers::new_header(arena, id, layout(ObjectKind::Instance, 0), None, false, &[]);
                Class { basic_type, ..bare_class(header, basic_type.name().as_bytes(), boot) }
            });
            self.finish_bare_class(class)?;
            vm().loaders.primitives.0[basic_type as usize].get_or_init(|| class);
            if basic_type != BasicType::Void {
                self.array_class(class)?;
            }
        }
        Ok(())
    }

    /// The class of arrays of `component`.
    #[inline]
    pub fn array_class(&mut self, component: ClassRef) -> JResult<ClassRef> {
        component.array_class().map_or_else(|| self.scope(|thread| thread.create_array_class(component)), Ok)
    }

    #[cold]
    fn create_array_class(&mut self, component: ClassRef) -> JResult<ClassRef> {
        let name = [b"[", &*component.descriptor()].concat();
        if component.basic_type == BasicType::Void
            || name.iter().take_while(|&&byte| byte == b'[').count() > MAX_DIMENSIONS
        {
            return Err(self.throw_with(ILLEGAL_ARGUMENT, None, None));
        }
        // Arrays are covariant: the supertypes of T[] are the arrays of T's supertypes, and those of every array.
        let (object, interfaces) = (OBJECT.get(), [CLONEABLE.get(), SERIALIZABLE.get()]);
        let parent = component.display_parent().map(|parent| self.array_class(parent)).transpose()?.unwrap_or(object);
        let mut secondary = interfaces.to_vec();
        for &supertype in component.secondary.iter() {
            secondary.push(self.array_class(supertype)?);
        }
        let deep_parent = [parent].into_iter().filter(|parent| parent.is_secondary());
        let secondary =
            supers::distinct(secondary.into_iter().chain(deep_parent).chain(parent.secondary.iter().copied()));

        // Any program can ask for arrays of arrays of the library's classes, without end.
        let is_exempt = component.is_boot() && !component.component().is_some_and(|inner| inner.is_array());
        self.make_room_for_metadata(is_exempt, BYTES_PER_SUPERTYPE * secondary.len())?;
        let (cohort, arena) = (component.cohort(), component.cohort().arena());
        let kind = if component.is_primitive() { ObjectKind::PrimitiveArray } else { ObjectKind::ObjectArray };
        let visibility = component.modifiers & (Access::PUBLIC | Access::PRIVATE | Access::PROTECTED).0;
        let layout = layout(kind, component.basic_type.size().ilog2() as u8);
        let class = arena.put_after(4 * object.vtable_length as usize, |id| {
            let mut header =
                supers::new_header(arena, id, layout, Some(parent), component.element().is_interface(), &secondary);
            header.superclass = object.id();
            header.component = component.id();
            Class {
                access: Access(component.access.0 & Access::PUBLIC.0) | Access::FINAL | Access::ABSTRACT,
                modifiers: visibility | (Access::FINAL | Access::ABSTRACT).0,
                superclass: Some(object),
                direct_interfaces: arena.copy(&interfaces),
                all_interfaces: arena.copy(&interfaces),
                secondary: arena.copy(&secondary),
                vtable_length: object.vtable_length,
                module: component.module,
                loader: component.loader,
                ..bare_class(header, &name, cohort)
            }
        });
        class.fill_vtable(object.vtable());
        self.finish_bare_class(class)?;
        let _ = component.header.array_class.compare_exchange(0, class.id(), Ordering::AcqRel, Ordering::Acquire);
        Ok(component.array_class().unwrap_or(class))
    }
}
