//! `Field`, `Method`, `Constructor`, `Parameter` and `RecordComponent` objects. A member's `slot` is its position in
//! the class file.

use std::cell::Cell;

use ijen_abi::Ref;
use ijen_classfile::{ClassFile, FieldType, MethodParameter, RecordComponent, Tag};
use ijen_runtime::{BootField, ClassRef, FieldRef, Handle, JResult, MethodRef, Thread};

use super::{attribute, class_array, load_signature, text};
use crate::java;
use crate::natives::{Natives, natives};

/// The access flags that the specification gives a meaning.
pub const FIELD_MODIFIERS: u16 = 0x50df;
pub const METHOD_MODIFIERS: u16 = 0x1dff;

mod field {
    crate::reflect::boot_fields!("java/lang/reflect/Field":
        CLASS "clazz", SLOT "slot", NAME "name", TYPE "type", MODIFIERS "modifiers", TRUSTED_FINAL "trustedFinal",
        SIGNATURE "signature", ANNOTATIONS "annotations");
}

mod method {
    crate::reflect::boot_fields!("java/lang/reflect/Method":
        NAME "name", RETURN_TYPE "returnType", ANNOTATION_DEFAULT "annotationDefault");
}

mod parameter {
    crate::reflect::boot_fields!("java/lang/reflect/Parameter":
        NAME "name", MODIFIERS "modifiers", EXECUTABLE "executable", INDEX "index");
}

mod component {
    crate::reflect::boot_fields!("java/lang/reflect/RecordComponent":
        CLASS "clazz", NAME "name", TYPE "type", ACCESSOR "accessor", SIGNATURE "signature",
        ANNOTATIONS "annotations", TYPE_ANNOTATIONS "typeAnnotations");
}

/// The fields that `Method` and `Constructor` each declare.
struct Executable {
    class: BootField,
    slot: BootField,
    parameter_types: BootField,
    exception_types: BootField,
    modifiers: BootField,
    signature: BootField,
    annotations: BootField,
    parameter_annotations: BootField,
}

impl Executable {
    const fn new(class: &'static str) -> Executable {
        Executable {
            class: BootField::new(class, "clazz"),
            slot: BootField::new(class, "slot"),
            parameter_types: BootField::new(class, "parameterTypes"),
            exception_types: BootField::new(class, "exceptionTypes"),
            modifiers: BootField::new(class, "modifiers"),
            signature: BootField::new(class, "signature"),
            annotations: BootField::new(class, "annotations"),
            parameter_annotations: BootField::new(class, "parameterAnnotations"),
        }
    }
}

const FIELD_CLASS: &str = "java/lang/reflect/Field";
const METHOD_CLASS: &str = "java/lang/reflect/Method";
const CONSTRUCTOR_CLASS: &str = "java/lang/reflect/Constructor";

static METHOD: Executable = Executable::new(METHOD_CLASS);
static CONSTRUCTOR: Executable = Executable::new(CONSTRUCTOR_CLASS);

pub const NATIVES: Natives = natives! {
    "java/lang/Class" {
        "getDeclaredFields0" => declared_fields,
        "getDeclaredMethods0" => |thread: &mut Thread, class: ClassRef, public_only: bool| {
            declared_methods(thread, class, public_only, false)
        },
        "getDeclaredConstructors0" => |thread: &mut Thread, class: ClassRef, public_only: bool| {
            declared_methods(thread, class, public_only, true)
        },
        "getRecordComponents0" => record_components,
    }
    "java/lang/reflect/Executable" {
        "getParameters0" => parameters,
        "getTypeAnnotationBytes0" => |thread: &mut Thread, this: Handle| {
            let method = method_of(this);
            attribute(thread, file_of(method.holder()).methods[usize::from(method.index)].metadata.type_annotations)
        },
    }
    "java/lang/reflect/Field" {
        "getTypeAnnotationBytes0" => |thread: &mut Thread, this: Handle| {
            let field = field_of(this);
            attribute(thread, file_of(field.holder()).fields[usize::from(field.index)].metadata.type_annotations)
        },
    }
};

fn file_of(class: ClassRef) -> ClassFile<'static> {
    class.class_file().unwrap_or_default()
}

/// The class in a field of type `Class`.
pub fn class_in(object: Handle, field: &BootField) -> Option<ClassRef> {
    let mirror = Cell::new(Ref(object.get(field.offset())));
    // SAFETY: mirrors do not move.
    unsafe { Handle::from_slot(&mirror) }.map(Handle::mirrored_class)
}

fn position(reflected: Handle, class: &BootField, slot: &BootField) -> (ClassRef, usize) {
    (class_in(reflected, class).expect("a member has a class"), reflected.get::<u32>(slot.offset()) as usize)
}

pub fn is_field(reflected: Handle) -> bool {
    *reflected.class().name == *FIELD_CLASS.as_bytes()
}

/// What a `java.lang.reflect.Field` stands for.
pub fn field_of(reflected: Handle) -> FieldRef {
    let (class, slot) = position(reflected, &field::CLASS, &field::SLOT);
    class.fields.link(slot)
}

/// What a `Method` or `Constructor` stands for.
pub fn method_of(reflected: Handle) -> MethodRef {
    let fields = if *reflected.class().name == *METHOD_CLASS.as_bytes() { &METHOD } else { &CONSTRUCTOR };
    let (class, slot) = position(reflected, &fields.class, &fields.slot);
    class.methods.link(slot)
}

pub fn reflect_field(thread: &mut Thread, field: FieldRef) -> JResult<Handle> {
    new_field(thread, &file_of(field.holder()), field)
}

/// A `Method` or a `Constructor`.
pub fn reflect_method(thread: &mut Thread, method: MethodRef) -> JResult<Handle> {
    new_executable(thread, &file_of(method.holder()), method)
}

fn new_field(thread: &mut Thread, file: &ClassFile, field: FieldRef) -> JResult<Handle> {
    let (holder, metadata) = (field.holder(), file.fields[usize::from(field.index)].metadata);
    let of = thread.load_type(holder.loader(), FieldType(&field.descriptor))?;
    let object = thread.new_instance(field::CLASS.get().holder())?;
    object.set_ref(field::CLASS.offset(), Some(holder.mirror()));
    object.set(field::SLOT.offset(), u32::from(field.index));
    object.set_ref(field::NAME.offset(), Some(thread.intern_mutf8(&field.name)?));
    object.set_ref(field::TYPE.offset(), Some(of.mirror()));
    object.set(field::MODIFIERS.offset(), u32::from(field.access.0 & FIELD_MODIFIERS));
    object.set(field::TRUSTED_FINAL.offset(), u8::from(field.is_trusted_final()));
    object.set_ref(field::SIGNATURE.offset(), text(thread, holder, metadata.signature)?);
    object.set_ref(field::ANNOTATIONS.offset(), attribute(thread, metadata.annotations)?);
    Ok(object)
}

fn new_executable(thread: &mut Thread, file: &ClassFile, method: MethodRef) -> JResult<Handle> {
    let (holder, declaration) = (method.holder(), &file.methods[usize::from(method.index)]);
    let (parameters, result) = load_signature(thread, holder.loader(), &method.descriptor)?;
    let load = |index| thread.load_class(holder.loader(), file.class_name(index));
    let exceptions = declaration.exceptions.iter().map(load).collect::<JResult<Vec<_>>>()?;
    let fields = if method.is_constructor() { &CONSTRUCTOR } else { &METHOD };
    let object = thread.new_instance(fields.class.get().holder())?;
    object.set_ref(fields.class.offset(), Some(holder.mirror()));
    object.set(fields.slot.offset(), u32::from(method.index));
    object.set_ref(fields.parameter_types.offset(), Some(class_array(thread, &parameters)?));
    object.set_ref(fields.exception_types.offset(), Some(class_array(thread, &exceptions)?));
    object.set(fields.modifiers.offset(), u32::from(method.declared_access().0 & METHOD_MODIFIERS));
    object.set_ref(fields.signature.offset(), text(thread, holder, declaration.metadata.signature)?);
    object.set_ref(fields.annotations.offset(), attribute(thread, declaration.metadata.annotations)?);
    object.set_ref(fields.parameter_annotations.offset(), attribute(thread, declaration.parameter_annotations)?);
    if !method.is_constructor() {
        object.set_ref(method::NAME.offset(), Some(thread.intern_mutf8(&method.name)?));
        object.set_ref(method::RETURN_TYPE.offset(), Some(result.mirror()));
        object.set_ref(method::ANNOTATION_DEFAULT.offset(), attribute(thread, declaration.annotation_default)?);
    }
    Ok(object)
}

fn declared_fields(thread: &mut Thread, class: ClassRef, public_only: bool) -> JResult<Handle> {
    thread.link(class)?;
    let is_wanted = |field: &FieldRef| !field.is_injected() && (field.access.is_public() || !public_only);
    let (file, fields) = (file_of(class), class.fields.links().filter(is_wanted).collect::<Vec<_>>());
    java::array(thread, FIELD_CLASS, &fields, |thread, &field| new_field(thread, &file, field).map(Some))
}

fn declared_methods(thread: &mut Thread, class: ClassRef, public_only: bool, constructors: bool) -> JResult<Handle> {
    thread.link(class)?;
    let is_wanted = |method: &MethodRef| {
        let is_of_the_kind = if constructors { method.is_constructor() } else { !method.name.starts_with(b"<") };
        is_of_the_kind && (method.access.is_public() || !public_only)
    };
    let (file, methods) = (file_of(class), class.methods.links().filter(is_wanted).collect::<Vec<_>>());
    let component = if constructors { CONSTRUCTOR_CLASS } else { METHOD_CLASS };
    java::array(thread, component, &methods, |thread, &method| new_executable(thread, &file, method).map(Some))
}

fn parameters(thread: &mut Thread, executable: Handle) -> JResult<Option<Handle>> {
    let method = method_of(executable);
    let pool = method.holder().pool();
    let Some(rows) = file_of(method.holder()).methods[usize::from(method.index)].parameters else { return Ok(None) };
    let make = |thread: &mut Thread, &(index, row): &(usize, MethodParameter)| {
        let name = match row.name {
            0 => None,
            name => Some(super::pool::check(thread, pool, name.into(), |tag| tag == Tag::Utf8)?),
        };
        let object = thread.new_instance(parameter::NAME.get().holder())?;
        object.set_ref(parameter::NAME.offset(), text(thread, method.holder(), name)?);
        object.set(parameter::MODIFIERS.offset(), u32::from(row.access.0));
        object.set_ref(parameter::EXECUTABLE.offset(), Some(executable));
        object.set(parameter::INDEX.offset(), index as u32);
        Ok(Some(object))
    };
    java::array(thread, "java/lang/reflect/Parameter", &rows.iter().enumerate().collect::<Vec<_>>(), make).map(Some)
}

fn record_components(thread: &mut Thread, class: ClassRef) -> JResult<Option<Handle>> {
    let file = file_of(class);
    let Some(components) = &file.record_components else { return Ok(None) };
    thread.link(class)?;
    let make = |thread: &mut Thread, declaration: &RecordComponent| {
        let (name, descriptor) = (file.utf8(declaration.name_index), file.utf8(declaration.descriptor_index));
        let of = thread.load_type(class.loader(), FieldType(descriptor))?;
        let accessor = class.declared_method(name, &[b"()", descriptor].concat());
        let accessor = accessor.map(|method| new_executable(thread, &file, method)).transpose()?;
        let (object, metadata) = (thread.new_instance(component::CLASS.get().holder())?, declaration.metadata);
        object.set_ref(component::CLASS.offset(), Some(class.mirror()));
        object.set_ref(component::NAME.offset(), Some(thread.intern_mutf8(name)?));
        object.set_ref(component::TYPE.offset(), Some(of.mirror()));
        object.set_ref(component::ACCESSOR.offset(), accessor);
        let signature = metadata.signature.map(|index| thread.intern_mutf8(file.utf8(index))).transpose()?;
        object.set_ref(component::SIGNATURE.offset(), signature);
        object.set_ref(component::ANNOTATIONS.offset(), attribute(thread, metadata.annotations)?);
        object.set_ref(component::TYPE_ANNOTATIONS.offset(), attribute(thread, metadata.type_annotations)?);
        Ok(Some(object))
    };
    java::array(thread, "java/lang/reflect/RecordComponent", components, make).map(Some)
}
