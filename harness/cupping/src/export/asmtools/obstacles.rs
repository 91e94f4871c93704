//! What asmtools' `jasm` cannot express, or would silently change.

use ijen_classfile::symbolic::{Catch, Class, Constant, Dynamic, Method, Op};
use ijen_classfile::{Access, ClassFile, FIELD_FLAGS, FlagNames, METHOD_FLAGS, Tag};

use super::jasm::{CLASS_FLAGS, needs_braces};

/// A program can see these by reflection.
const LOST_ATTRIBUTES: [&str; 8] = [
    "AnnotationDefault",
    "EnclosingMethod",
    "MethodParameters",
    "Record",
    "RuntimeVisibleAnnotations",
    "RuntimeVisibleParameterAnnotations",
    "RuntimeVisibleTypeAnnotations",
    "Signature",
];
const MOST_SWITCH_CASES: usize = 999;

/// Words that complete "jasm cannot express".
pub fn find(name: &str, file: &ClassFile, class: &Class) -> Option<&'static str> {
    let pool = file.pool();
    let is_lost = |index: u16| {
        pool.tag(index) == Tag::Utf8 && LOST_ATTRIBUTES.iter().any(|lost| lost.as_bytes() == pool.utf8(index))
    };
    if class.name.to_string() != name {
        Some("a class in the file of another")
    } else if (1..pool.count()).any(is_lost) {
        Some("its attributes for reflection")
    } else if !class.nest_members.is_empty() && !class.permitted_subclasses.is_empty() {
        Some("a sealed nest host")
    } else if class.nest_host.is_some() && !class.nest_members.is_empty() {
        Some("a nest host that is also a member")
    } else if class.fields.iter().any(|field| field.value.is_some() && !field.access.is_static()) {
        Some("a constant value on a field that is not static")
    } else if has_unnamed_flags(class) {
        Some("its access flags")
    } else {
        class.methods.iter().find_map(in_method)
    }
}

fn has_unnamed_flags(class: &Class) -> bool {
    let is_odd = |access: Access, names: &FlagNames| names.iter().fold(access.0, |rest, (_, flag)| rest & !flag.0) != 0;
    is_odd(class.access, CLASS_FLAGS)
        || class.access.is_interface() && !class.access.is_abstract()
        || class.inner_classes.iter().any(|inner| is_odd(inner.access, CLASS_FLAGS))
        || class.fields.iter().any(|field| is_odd(field.access, FIELD_FLAGS))
        || class.methods.iter().any(|method| is_odd(method.access, METHOD_FLAGS))
}

fn in_method(method: &Method) -> Option<&'static str> {
    if depends_on_row_order(&method.catches) {
        return Some("the order of its exception table");
    }
    method.code.iter().find_map(|op| match op {
        Op::TableSwitch { targets, .. } if targets.len() > MOST_SWITCH_CASES => Some("so large a switch"),
        Op::LookupSwitch { cases, .. } if cases.len() > MOST_SWITCH_CASES => Some("so large a switch"),
        Op::InvokeDynamic(dynamic) | Op::Ldc(_, Constant::Dynamic(dynamic))
            if needs_braces(dynamic) && has_handle_before_brace(dynamic) =>
        {
            Some("a method handle at the end of nested bootstrap arguments")
        }
        _ => None,
    })
}

/// `jasm` sorts the table by handler, which matters where ranges overlap. A label's number is its index in the code.
fn depends_on_row_order(catches: &[Catch]) -> bool {
    let conflict = |first: &Catch, later: &Catch| {
        later.handler.0 < first.handler.0 && first.start.0 < later.end.0 && later.start.0 < first.end.0
    };
    catches.iter().enumerate().any(|(index, first)| catches[index..].iter().any(|later| conflict(first, later)))
}

fn has_handle_before_brace(dynamic: &Dynamic) -> bool {
    let in_nested =
        |argument: &Constant| matches!(argument, Constant::Dynamic(inner) if has_handle_before_brace(inner));
    matches!(dynamic.arguments.last(), Some(Constant::Handle(_))) || dynamic.arguments.iter().any(in_nested)
}
