//! `java.lang.Class`: names, supertypes and attributes.

use ijen_classfile::{BasicType, ClassFile, MAX_MAJOR_VERSION, Metadata, mutf8};
use ijen_runtime::errors::CLASS_NOT_FOUND;
use ijen_runtime::{Class, ClassRef, Handle, JResult, Loader, Thread};

use super::{attribute, boot_fields, class_array, text};
use crate::natives::{Natives, natives};

boot_fields!("java/lang/Class": NAME "name");

pub const NATIVES: Natives = natives! {
    "java/lang/Class" {
        "forName0" => for_name,
        "getPrimitiveClass" => primitive_class,
        "initClassName" => name_of,
        "isInstance" => |_: &mut Thread, class: ClassRef, object: Option<Handle>| {
            object.is_some_and(|object| object.is_instance(class))
        },
        "isAssignableFrom" => |_: &mut Thread, class: ClassRef, other: ClassRef| other.is_subtype_of(class),
        "getSuperclass" => |_: &mut Thread, class: ClassRef| class.superclass.filter(|_| !class.is_interface()),
        "getInterfaces0" => |thread: &mut Thread, class: ClassRef| class_array(thread, &class.direct_interfaces),
        "isHidden" => |_: &mut Thread, class: ClassRef| class.is_hidden,
        "isRecord0" => |_: &mut Thread, class: ClassRef| class.is_record,
        "getClassAccessFlagsRaw0" => access_flags,
        "getClassFileVersion0" => class_file_version,
        "getGenericSignature0" => |thread: &mut Thread, class: ClassRef| text(thread, class, metadata(class).signature),
        "getRawAnnotations" => |thread: &mut Thread, class: ClassRef| attribute(thread, metadata(class).annotations),
        "getRawTypeAnnotations" => |thread: &mut Thread, class: ClassRef| {
            attribute(thread, metadata(class).type_annotations)
        },
        "desiredAssertionStatus0" => |_: &mut Thread, class: ClassRef| {
            crate::library().config.assertions.enabled(&class.to_string(), class.is_boot())
        },
    }
    "jdk/internal/reflect/Reflection" {
        "getClassAccessFlags" => access_flags,
    }
};

fn metadata(class: ClassRef) -> Metadata<'static> {
    class.class_attributes().map(|file: ClassFile| file.metadata).unwrap_or_default()
}

fn access_flags(_: &mut Thread, class: ClassRef) -> i32 {
    class.access.0.into()
}

fn class_file_version(_: &mut Thread, class: ClassRef) -> i32 {
    match *class.bytes {
        [_, _, _, _, a, b, c, d, ..] => i32::from_be_bytes([a, b, c, d]),
        _ => MAX_MAJOR_VERSION.into(),
    }
}

/// `Class.getName`
pub fn name_of(thread: &mut Thread, class: ClassRef) -> JResult<Handle> {
    if let Some(name) = class.mirror().get_ref(thread, NAME.offset()) {
        return Ok(name);
    }
    let mut dotted: Vec<u8> = class.name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
    if class.element().is_hidden
        && let Some(separator) = dotted.iter_mut().rfind(|byte| **byte == b'+')
    {
        *separator = b'/';
    }
    let name = thread.intern_mutf8(&dotted)?;
    class.mirror().set_ref(NAME.offset(), Some(name));
    Ok(name)
}

fn primitive_class(thread: &mut Thread, name: Handle) -> JResult<ClassRef> {
    let name = name.to_rust_string();
    let found = BasicType::PRIMITIVES.into_iter().chain([BasicType::Void]).find(|of| of.name() == name);
    found.map(Class::primitive).ok_or_else(|| thread.throw(CLASS_NOT_FOUND, name))
}

fn for_name(thread: &mut Thread, name: Handle, initialize: bool, loader: Option<Handle>) -> JResult<ClassRef> {
    let mut name = name.to_mutf8();
    let mut class = None;
    if !name.contains(&b'/') {
        name.iter_mut().filter(|byte| **byte == b'.').for_each(|byte| *byte = b'/');
        let is_well_formed = |part: &[u8]| !part.is_empty() && !part.contains(&b';') && !part.contains(&b'[');
        let element = &name[name.iter().take_while(|&&byte| byte == b'[').count()..];
        let bare = element.strip_prefix(b"L").and_then(|rest| rest.strip_suffix(b";")).filter(|_| element != name);
        if bare.unwrap_or(element).split(|&byte| byte == b'/').all(is_well_formed) {
            class = thread.find_class(Loader::of(thread, loader), &name)?;
        }
    }
    let class = class.ok_or_else(|| thread.throw(CLASS_NOT_FOUND, mutf8::to_str(&name)))?;
    if initialize {
        thread.initialize(class)?;
    }
    Ok(class)
}
