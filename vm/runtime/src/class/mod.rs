//! Classes as plain data in their cohort's arena.

mod arrays;
mod build;
mod define;
mod dispatch;
mod init;
mod layout;
mod link;
mod member;
mod mirror;
mod revive;
mod supers;
mod verify;

use std::borrow::Cow;
use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};

use ijen_abi::{AtomicMeta, ClassHeader, InitState, Meta, MetaSlice, ObjectKind};
use ijen_classfile::{Access, BasicType, ClassFile, ConstantPool, ParseOptions, mutf8};

pub(crate) use arrays::Primitives;
pub use define::Definition;
pub(crate) use init::Initializations;
pub use layout::Padding;
pub use member::{Field, FieldFlags, Method, MethodFlags};
pub(crate) use member::{external_name, hash as signature_hash};
pub(crate) use mirror::Mirrors;

use crate::{Cohort, Handle, Loader, Module, vm};

pub type ClassRef = Meta<Class>;
pub type MethodRef = Meta<Method>;
pub type FieldRef = Meta<Field>;
/// Modified UTF-8. Names are not interned: most point into the class's own bytes.
pub type Name = MetaSlice<u8>;

#[repr(C)]
pub struct Class {
    pub header: ClassHeader,
    /// In internal form; a descriptor for an array; `name+0x...` for a hidden class.
    pub name: Name,
    /// As in the class file. An array or primitive is final and abstract.
    pub access: Access,
    /// What `Class.getModifiers` returns.
    modifiers: u16,
    /// `Reference` for all but the primitive classes and `void`.
    pub basic_type: BasicType,
    pub is_hidden: bool,
    /// Whether the class is never unloaded.
    pub is_permanent: bool,
    pub is_record: bool,
    pub is_sealed: bool,
    pub major_version: u16,
    /// `Object` for an interface or an array.
    pub superclass: Option<ClassRef>,
    pub direct_interfaces: MetaSlice<ClassRef>,
    /// In the order of the class file, then those that the VM injects.
    pub fields: MetaSlice<Field>,
    /// In the order of the class file.
    pub methods: MetaSlice<Method>,
    pub source_file: Option<Name>,
    /// The class file.
    pub bytes: MetaSlice<u8>,
    /// Its end: the attributes of the class itself.
    attributes: MetaSlice<u8>,
    /// Every interface implemented, at any remove.
    all_interfaces: MetaSlice<ClassRef>,
    /// The supertypes that the display has no room for, the class itself left out.
    secondary: MetaSlice<ClassRef>,
    vtable_length: u32,
    /// Where a subclass's fields may start.
    fields_end: u32,
    statics: layout::Statics,
    /// The interface has a method with a body that instances inherit.
    declares_defaults: bool,
    /// The pool index of the claimed nest host, or zero.
    pub(crate) nest_host_index: u16,
    pub(crate) nest_members: MetaSlice<u8>,
    pub(crate) nest_host: AtomicMeta<Class>,
    pool_offsets: MetaSlice<u32>,
    /// By pool index, what the entry has resolved to: a class, field or method id, or a constant's slot.
    pub(crate) links: MetaSlice<AtomicU32>,
    /// What the verifier asked when it accepted an archived class.
    verification: AtomicMeta<MetaSlice<verify::Answer>>,
    loader: u32,
    cohort: u32,
    module: u32,
    /// The id of the thread that is running the initializer.
    initializer: AtomicU32,
}

impl Class {
    #[inline]
    pub fn link(&self) -> ClassRef {
        // SAFETY: classes exist only in arenas.
        unsafe { Meta::from_id(ijen_abi::region::offset(std::ptr::from_ref(self) as usize)) }.expect("not at zero")
    }

    /// The `java.lang.Class`. The handle is always good.
    #[inline]
    pub fn mirror(&self) -> Handle {
        // SAFETY: a mirror never moves, and lives as long as its class.
        unsafe { Handle::from_slot((&raw const self.header.mirror).cast()) }.expect("a class has a mirror")
    }

    pub fn loader(&self) -> &'static Loader {
        vm().loaders.get(self.loader)
    }

    pub fn cohort(&self) -> &'static Cohort {
        vm().loaders.cohort(self.cohort)
    }

    #[inline]
    pub fn is_boot(&self) -> bool {
        self.loader == Loader::BOOT
    }

    pub fn module(&self) -> &'static Module {
        vm().loaders.modules.get(self.module)
    }

    pub fn same_module(&self, other: &Class) -> bool {
        self.module == other.module
    }

    pub fn same_loader(&self, other: &Class) -> bool {
        self.loader == other.loader
    }

    #[inline]
    pub fn pool(&self) -> ConstantPool<'static> {
        ConstantPool::from_parts(self.bytes.as_slice(), self.pool_offsets.as_slice())
    }

    /// Parses the class file again, for the attributes that only reflection and linking need. `None` for an array or
    /// a primitive.
    pub fn class_file(&self) -> Option<ClassFile<'static>> {
        ClassFile::parse(self.bytes.as_slice(), ParseOptions { trusted: true, preview_enabled: true, name: None }).ok()
    }

    /// The same with only the pool and the class's own attributes filled in, which takes a fraction of the time.
    pub fn class_attributes(&self) -> Option<ClassFile<'static>> {
        ClassFile::parse_attributes(self.bytes.as_slice(), &self.pool_offsets, self.attributes.as_slice()).ok()
    }

    pub fn name_text(&self) -> Cow<'static, str> {
        mutf8::to_str(self.name.as_slice())
    }

    /// In internal form; that of the element class for an array.
    pub fn package(&self) -> &'static [u8] {
        package_of(self.element().name.as_slice())
    }

    pub fn same_package(&self, other: &Class) -> bool {
        self.loader == other.loader && self.package() == other.package()
    }

    #[inline]
    pub fn is_interface(&self) -> bool {
        self.access.is_interface()
    }

    #[inline]
    pub fn is_array(&self) -> bool {
        matches!(self.header.layout.kind, ObjectKind::PrimitiveArray | ObjectKind::ObjectArray)
    }

    pub fn is_primitive(&self) -> bool {
        self.basic_type != BasicType::Reference
    }

    #[inline]
    pub fn component(&self) -> Option<ClassRef> {
        // SAFETY: the field holds zero or the id of a class.
        unsafe { Meta::from_id(self.header.component) }
    }

    /// The innermost component, or the class itself.
    pub fn element(&self) -> ClassRef {
        self.component().map_or(self.link(), |component| component.element())
    }

    /// The class, then its superclasses.
    pub fn ancestry(&self) -> impl Iterator<Item = ClassRef> + Clone + use<> {
        std::iter::successors(Some(self.link()), |class| class.superclass)
    }

    /// Every interface implemented, at any remove.
    pub fn interfaces(&self) -> impl Iterator<Item = ClassRef> + Clone + use<> {
        self.all_interfaces.as_slice().iter().copied()
    }

    pub(crate) fn inherits_defaults(&self) -> bool {
        self.interfaces().any(|interface| interface.declares_defaults)
    }

    pub fn extends_boot_class(&self, name: &str) -> bool {
        self.ancestry().any(|class| class.is_boot() && *class.name == *name.as_bytes())
    }

    /// Whether a value of this type can be an array.
    pub fn admits_arrays(&self) -> bool {
        self.is_array()
            || self.is_boot()
                && matches!(&*self.name, b"java/lang/Object" | b"java/lang/Cloneable" | b"java/io/Serializable")
    }

    #[inline]
    pub fn state(&self) -> InitState {
        use InitState::*;
        [Loaded, Linked, Failed, Initializing, Initialized][usize::from(self.header.state.load(Ordering::Acquire))]
    }

    #[inline]
    pub fn is_initialized(&self) -> bool {
        self.header.state.load(Ordering::Acquire) == InitState::Initialized as u8
    }

    /// Initialization has at least begun.
    pub fn may_have_instances(&self) -> bool {
        self.state() > InitState::Linked
    }

    pub fn declared_method(&self, name: &[u8], descriptor: &[u8]) -> Option<MethodRef> {
        self.declared_method_hashed(member::hash(name, descriptor), name, descriptor)
    }

    pub(crate) fn declared_method_hashed(&self, hash: u32, name: &[u8], descriptor: &[u8]) -> Option<MethodRef> {
        let is_it = |method: &Method| method.hash == hash && *method.name == *name && *method.descriptor == *descriptor;
        self.methods.iter().position(is_it).map(|index| self.methods.link(index))
    }

    pub fn declared_field(&self, name: &[u8], descriptor: &[u8]) -> Option<FieldRef> {
        self.fields
            .links()
            .find(|field| *field.name == *name && *field.descriptor == *descriptor && !field.is_injected())
    }

    /// Finds injected fields too.
    pub fn field_named(&self, name: &str) -> Option<FieldRef> {
        self.fields.links().find(|field| *field.name == *name.as_bytes())
    }

    /// The word that messages put before the name.
    pub fn external_kind(&self) -> &'static str {
        match self.access {
            access if access.is_interface() => "interface",
            access if access.is_abstract() && !self.is_array() => "abstract class",
            _ => "class",
        }
    }
}

pub(crate) fn package_of(class_name: &[u8]) -> &[u8] {
    &class_name[..class_name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
}

/// As `Class.getName` gives it.
impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name_text().replace('/', ".");
        match name.rsplit_once('+').filter(|_| self.element().is_hidden) {
            Some((name, suffix)) => write!(f, "{name}/{suffix}"),
            None => f.write_str(&name),
        }
    }
}

impl fmt::Debug for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
