//! How classes relate in source: inner and enclosing classes, nests and sealed hierarchies.

use ijen_classfile::{InnerClass, Table};
use ijen_runtime::errors::INCOMPATIBLE_CLASS_CHANGE;
use ijen_runtime::resolve::peek_class;
use ijen_runtime::{ClassRef, Handle, JResult, Thread};

use super::class_array;
use crate::java;
use crate::natives::{Natives, natives};

pub const NATIVES: Natives = natives! {
    "java/lang/Class" {
        "getDeclaringClass0" => declaring_class,
        "getDeclaredClasses0" => declared_classes,
        "getSimpleBinaryName0" => simple_name,
        "getEnclosingMethod0" => enclosing_method,
        "getNestHost0" => |thread: &mut Thread, class: ClassRef| thread.nest_host(class),
        "getNestMembers0" => nest_members,
        "getPermittedSubclasses0" => permitted_subclasses,
    }
    "jdk/internal/reflect/Reflection" {
        "areNestMates" => |thread: &mut Thread, first: ClassRef, second: ClassRef| -> JResult<bool> {
            Ok(thread.nest_host(first)? == thread.nest_host(second)?)
        },
    }
};

fn inner_classes(class: ClassRef) -> impl Iterator<Item = InnerClass> {
    class.class_attributes().map(|file| file.inner_classes).unwrap_or_default().iter()
}

/// Whether the entry `index` of `holder`'s pool, which may be zero, names `class`.
fn names(holder: ClassRef, index: u16, class: ClassRef) -> bool {
    // A hidden class's own entry keeps the name from its class file.
    let is_hidden_self = || class.is_hidden && peek_class(holder, index) == Some(class);
    index != 0 && (*holder.pool().class_name(index) == *class.name || is_hidden_self())
}

fn own_entry(class: ClassRef) -> Option<InnerClass> {
    inner_classes(class).find(|entry| names(class, entry.inner, class))
}

fn declaring_class(thread: &mut Thread, class: ClassRef) -> JResult<Option<ClassRef>> {
    let Some(entry) = own_entry(class).filter(|entry| entry.outer != 0) else { return Ok(None) };
    let outer = thread.resolve_class(class, entry.outer)?;
    let listed =
        inner_classes(outer).find(|entry| names(outer, entry.inner, class) && names(outer, entry.outer, outer));
    if listed.map(|entry| thread.resolve_class(outer, entry.inner)).transpose()? != Some(class) {
        let message = format!("{outer} and {class} disagree on InnerClasses attribute");
        return Err(thread.throw(INCOMPATIBLE_CLASS_CHANGE, message));
    }
    Ok(Some(outer))
}

fn declared_classes(thread: &mut Thread, class: ClassRef) -> JResult<Handle> {
    let entries = inner_classes(class).filter(|entry| names(class, entry.outer, class));
    let members = entries.map(|entry| thread.resolve_class(class, entry.inner)).collect::<JResult<Vec<_>>>()?;
    class_array(thread, &members)
}

fn simple_name(thread: &mut Thread, class: ClassRef) -> JResult<Option<Handle>> {
    let entry = own_entry(class).filter(|entry| entry.name != 0);
    entry.map(|entry| thread.intern_mutf8(class.pool().utf8(entry.name))).transpose()
}

/// The class, and the name and descriptor of the method if there is one.
fn enclosing_method(thread: &mut Thread, class: ClassRef) -> JResult<Option<Handle>> {
    let Some(enclosing) = class.class_attributes().and_then(|file| file.enclosing_method) else { return Ok(None) };
    let mut parts = [Some(thread.resolve_class(class, enclosing.class)?.mirror()), None, None];
    if enclosing.method != 0 {
        let method = class.pool().name_and_type(enclosing.method);
        parts[1] = Some(thread.intern_mutf8(method.name)?);
        parts[2] = Some(thread.new_string_mutf8(method.descriptor)?);
    }
    java::array(thread, "java/lang/Object", &parts, |_, &part| Ok(part)).map(Some)
}

/// The classes of a list that can be resolved.
fn resolvable(thread: &mut Thread, holder: ClassRef, list: Table<u16>) -> JResult<Vec<ClassRef>> {
    let mut classes = Vec::new();
    for index in list.iter() {
        match thread.resolve_class(holder, index) {
            Ok(class) => classes.extend(Some(class).filter(|class| !class.is_array())),
            Err(thrown) if thread.is_pending("java/lang/VirtualMachineError") => return Err(thrown),
            Err(thrown) => _ = thread.catch(thrown),
        }
    }
    Ok(classes)
}

fn nest_members(thread: &mut Thread, class: ClassRef) -> JResult<Handle> {
    let host = thread.nest_host(class)?;
    let mut members = vec![host];
    for listed in resolvable(thread, host, host.class_attributes().map(|file| file.nest_members).unwrap_or_default())? {
        if thread.nest_host(listed)? == host {
            members.push(listed);
        }
    }
    class_array(thread, &members)
}

fn permitted_subclasses(thread: &mut Thread, class: ClassRef) -> JResult<Option<Handle>> {
    let file = class.is_sealed.then(|| class.class_attributes()).flatten();
    let Some(list) = file.and_then(|file| file.permitted_subclasses) else { return Ok(None) };
    let classes = resolvable(thread, class, list)?;
    class_array(thread, &classes).map(Some)
}
