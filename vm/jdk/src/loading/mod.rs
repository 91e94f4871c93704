//! The natives of class loaders: defining classes and finding those already there.

mod boot_path;
pub mod jar;
pub mod modules;

use ijen_classfile::{BasicType, mutf8};
use ijen_runtime::errors::{ARRAY_INDEX, NO_CLASS_DEF};
use ijen_runtime::loading::Definition;
use ijen_runtime::{BootField, ClassRef, Handle, JResult, Loader, Thread};

pub use boot_path::BootPath;

use crate::natives::{Natives, natives};
use crate::{java, library};

/// The options of `Lookup.defineClass`.
const NESTMATE: i32 = 1;
const HIDDEN: i32 = 2;
const STRONG: i32 = 4;
const WITH_VM_ANNOTATIONS: i32 = 8;

pub const NATIVES: Natives = natives! {
    "java/lang/ClassLoader" {
        "defineClass0" => define_for_lookup,
        "defineClass1" => define_from_array,
        "defineClass2" => define_from_buffer,
        "findBootstrapClass" => find_boot_class,
        "findLoadedClass0" => find_loaded_class,
        "retrieveDirectives" => assertion_directives,
    }
    "jdk/internal/misc/Unsafe" {
        "defineClass0" => define_unchecked,
    }
};

/// A name with slashes for its dots.
pub fn internal_name(name: Handle) -> Vec<u8> {
    let mut name = name.to_mutf8();
    name.iter_mut().filter(|byte| **byte == b'.').for_each(|dot| *dot = b'/');
    name
}

/// Refuses a name that no class file could hold.
pub fn check_name_length(thread: &mut Thread, name: &[u8]) -> JResult<()> {
    const LONGEST: usize = u16::MAX as usize;
    if name.len() <= LONGEST {
        return Ok(());
    }
    let start = mutf8::to_str(&name[..128]);
    Err(thread.throw(NO_CLASS_DEF, format!("Class name exceeds maximum length of {LONGEST}: {start}...")))
}

/// Defines an ordinary class; without a name, under the one in the class file.
pub fn define(
    thread: &mut Thread,
    loader: Option<Handle>,
    name: Option<&[u8]>,
    bytes: &[u8],
    protection_domain: Option<Handle>,
    source: Option<&str>,
) -> JResult<ClassRef> {
    name.map_or(Ok(()), |name| check_name_length(thread, name))?;
    let loader = Loader::of(thread, loader);
    thread.define_class(loader, bytes, Definition { name, source, protection_domain, ..Definition::default() })
}

/// A copy, since the array may move while supertypes are loaded.
fn bytes_of(thread: &mut Thread, array: Handle, start: i32, length: i32) -> JResult<Vec<u8>> {
    let bytes = array.elements::<u8>(thread).get(start as usize..).and_then(|rest| rest.get(..length as usize));
    bytes.map(<[u8]>::to_vec).ok_or_else(|| thread.throw_with(ARRAY_INDEX, None, None))
}

#[expect(clippy::too_many_arguments, reason = "the native has them")]
fn define_from_array(
    thread: &mut Thread,
    loader: Option<Handle>,
    name: Option<Handle>,
    array: Handle,
    start: i32,
    length: i32,
    domain: Option<Handle>,
    source: Option<Handle>,
) -> JResult<ClassRef> {
    let bytes = bytes_of(thread, array, start, length)?;
    let (name, source) = (name.map(internal_name), source.map(Handle::to_rust_string));
    define(thread, loader, name.as_deref(), &bytes, domain, source.as_deref())
}

#[expect(clippy::too_many_arguments, reason = "the native has them")]
fn define_from_buffer(
    thread: &mut Thread,
    loader: Option<Handle>,
    name: Option<Handle>,
    buffer: Handle,
    start: i32,
    length: i32,
    domain: Option<Handle>,
    source: Option<Handle>,
) -> JResult<ClassRef> {
    static ADDRESS: BootField = BootField::new("java/nio/Buffer", "address");
    let address = buffer.get::<u64>(ADDRESS.offset()) as usize + start as usize;
    let bytes = match usize::try_from(length) {
        // SAFETY: the library passes the remaining bytes of a direct buffer, which it keeps from being freed meanwhile.
        Ok(length @ 1..) => unsafe { std::slice::from_raw_parts(address as *const u8, length) },
        _ => &[],
    };
    let (name, source) = (name.map(internal_name), source.map(Handle::to_rust_string));
    define(thread, loader, name.as_deref(), &Vec::from(bytes), domain, source.as_deref())
}

#[expect(clippy::too_many_arguments, reason = "the native has them")]
fn define_unchecked(
    thread: &mut Thread,
    _unsafe: Handle,
    name: Option<Handle>,
    array: Handle,
    start: i32,
    length: i32,
    loader: Option<Handle>,
    domain: Option<Handle>,
) -> JResult<ClassRef> {
    define_from_array(thread, loader, name, array, start, length, domain, None)
}

#[expect(clippy::too_many_arguments, reason = "the native has them")]
fn define_for_lookup(
    thread: &mut Thread,
    _loader: Option<Handle>,
    lookup: ClassRef,
    name: Option<Handle>,
    array: Handle,
    start: i32,
    length: i32,
    protection_domain: Option<Handle>,
    initialize: bool,
    options: i32,
    class_data: Option<Handle>,
) -> JResult<ClassRef> {
    let bytes = bytes_of(thread, array, start, length)?;
    let nest_host = (options & NESTMATE != 0).then(|| thread.nest_host(lookup)).transpose()?;
    let name = name.map(internal_name);
    let source = ijen_runtime::Topic::ClassLoad.is_on().then(|| lookup.to_string());
    let definition = Definition {
        name: name.as_deref(),
        source: source.as_deref(),
        protection_domain,
        hidden: options & HIDDEN != 0,
        unloads_alone: options & (HIDDEN | STRONG) == HIDDEN,
        privileged: options & WITH_VM_ANNOTATIONS != 0,
        nest_host,
        class_data,
        ..Definition::default()
    };
    let class = thread.define_class(lookup.loader(), &bytes, definition)?;
    if initialize { thread.initialize(class) } else { thread.link(class) }.map(|()| class)
}

fn find_boot_class(thread: &mut Thread, name: Option<Handle>) -> JResult<Option<ClassRef>> {
    name.map_or(Ok(None), |name| thread.find_class(Loader::boot(), &internal_name(name)))
}

fn find_loaded_class(thread: &mut Thread, loader: Handle, name: Option<Handle>) -> Option<ClassRef> {
    Loader::of(thread, Some(loader)).peek(&internal_name(name?))
}

fn assertion_directives(thread: &mut Thread) -> JResult<Handle> {
    const DIRECTIVES: &str = "java/lang/AssertionStatusDirectives";
    let offset = |field| BootField::new(DIRECTIVES, field).offset();
    let assertions = &library().config.assertions;
    let directives = java::construct(thread, DIRECTIVES, "()V", &[])?;
    directives.set(offset("deflt"), u8::from(assertions.user_default));
    let kinds =
        [(&assertions.classes, "classes", "classEnabled"), (&assertions.packages, "packages", "packageEnabled")];
    for (rules, names_field, enabled_field) in kinds {
        let (names, enabled): (Vec<&str>, Vec<u8>) =
            rules.iter().map(|(name, on)| (name.as_str(), u8::from(*on))).unzip();
        directives.set_ref(offset(names_field), Some(java::strings(thread, &names)?));
        directives.set_ref(offset(enabled_field), Some(thread.new_primitive_array(BasicType::Boolean, &enabled)?));
    }
    Ok(directives)
}
