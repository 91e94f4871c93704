//! Reflection: `java.lang.Class`, the member objects, `Array`, and calls made through them.

pub mod array;
pub mod call;
pub mod class;
pub mod members;
pub mod nesting;
pub mod pool;

use ijen_classfile::{BasicType, MethodDescriptor};
use ijen_runtime::{ClassRef, Handle, JResult, Loader, Thread};

pub use call::instantiate;
pub use class::name_of;
pub use members::{field_of, method_of, reflect_field, reflect_method};

use crate::java;

/// Declares a `BootField` for each of some fields of a class.
macro_rules! boot_fields {
    ($class:literal: $($constant:ident $name:literal),* $(,)?) => {
        $(pub static $constant: ijen_runtime::BootField = ijen_runtime::BootField::new($class, $name);)*
    };
}
pub(crate) use boot_fields;

pub fn class_array(thread: &mut Thread, classes: &[ClassRef]) -> JResult<Handle> {
    java::array(thread, "java/lang/Class", classes, |_, class| Ok(Some(class.mirror())))
}

/// Loads the parameter types of a method descriptor, and then its return type.
pub fn load_signature(
    thread: &mut Thread,
    loader: &'static Loader,
    descriptor: &[u8],
) -> JResult<(Vec<ClassRef>, ClassRef)> {
    let descriptor = MethodDescriptor(descriptor);
    let parameters = descriptor.parameters().map(|of| thread.load_type(loader, of)).collect::<JResult<_>>()?;
    Ok((parameters, thread.load_type(loader, descriptor.return_type())?))
}

/// The body of an attribute as a `byte[]`.
fn attribute(thread: &mut Thread, body: Option<&[u8]>) -> JResult<Option<Handle>> {
    body.map(|bytes| thread.new_primitive_array(BasicType::Byte, bytes)).transpose()
}

/// A `Utf8` entry as a `String`.
fn text(thread: &mut Thread, class: ClassRef, index: Option<u16>) -> JResult<Option<Handle>> {
    index.map(|index| thread.new_string_mutf8(class.pool().utf8(index))).transpose()
}
