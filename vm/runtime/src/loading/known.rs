//! Boot classes and their members, named in a `static` and looked up on first use.

use ijen_abi::AtomicMeta;

use crate::{Class, ClassRef, Field, FieldRef, Loader, Method, MethodRef, Thread};

pub static OBJECT: BootClass = BootClass::new("java/lang/Object");
pub static CLASS: BootClass = BootClass::new("java/lang/Class");
pub static STRING: BootClass = BootClass::new("java/lang/String");
pub static CLONEABLE: BootClass = BootClass::new("java/lang/Cloneable");
pub static SERIALIZABLE: BootClass = BootClass::new("java/io/Serializable");

/// Loading a class of the JDK's image runs no Java code and does not collect, unless it is about to fail.
#[cold]
fn load(name: &str) -> ClassRef {
    Loader::boot().find_initiated(name.as_bytes()).unwrap_or_else(|| {
        // SAFETY: see above; a failure ends the process.
        let mut thread = unsafe { Thread::current() }.expect("the thread is attached");
        let class = thread.find_class(Loader::boot(), name.as_bytes());
        class.ok().flatten().unwrap_or_else(|| panic!("the JDK's class {name} cannot be loaded"))
    })
}

pub struct BootClass {
    name: &'static str,
    found: AtomicMeta<Class>,
}

impl BootClass {
    pub const fn new(name: &'static str) -> BootClass {
        BootClass { name, found: AtomicMeta::empty() }
    }

    /// Loaded, but perhaps not linked or initialized.
    #[inline]
    pub fn get(&self) -> ClassRef {
        self.found.load().unwrap_or_else(|| self.found.publish(load(self.name)))
    }
}

pub struct BootField {
    class: &'static str,
    name: &'static str,
    found: AtomicMeta<Field>,
}

impl BootField {
    pub const fn new(class: &'static str, name: &'static str) -> BootField {
        BootField { class, name, found: AtomicMeta::empty() }
    }

    #[inline]
    pub fn get(&self) -> FieldRef {
        self.found.load().unwrap_or_else(|| self.find())
    }

    #[cold]
    fn find(&self) -> FieldRef {
        let field = load(self.class).field_named(self.name);
        self.found.publish(field.unwrap_or_else(|| panic!("the JDK lacks the field {}.{}", self.class, self.name)))
    }

    /// In the object, or for a static field in its class's mirror.
    #[inline]
    pub fn offset(&self) -> u32 {
        self.get().offset
    }
}

pub struct BootMethod {
    class: &'static str,
    name: &'static str,
    descriptor: &'static str,
    found: AtomicMeta<Method>,
}

impl BootMethod {
    pub const fn new(class: &'static str, name: &'static str, descriptor: &'static str) -> BootMethod {
        BootMethod { class, name, descriptor, found: AtomicMeta::empty() }
    }

    #[inline]
    pub fn get(&self) -> MethodRef {
        self.found.load().unwrap_or_else(|| self.find())
    }

    #[cold]
    fn find(&self) -> MethodRef {
        let BootMethod { class, name, descriptor, .. } = self;
        let method = load(class).declared_method(name.as_bytes(), descriptor.as_bytes());
        self.found.publish(method.unwrap_or_else(|| panic!("the JDK lacks the method {class}.{name}{descriptor}")))
    }
}
