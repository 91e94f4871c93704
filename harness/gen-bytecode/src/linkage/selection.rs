//! A second opinion on one corner of method selection (JVMS 5.4.6) that HotSpot gets wrong.
//!
//! A private or static method of a class hides no default method. HotSpot sometimes lets it, depending on which class
//! declares it and on addresses, and then mostly throws `AbstractMethodError`.

use super::hierarchy::lineage;
use ijen_classfile::Opcode::{Invokeinterface, Invokespecial, Invokevirtual, New};
use ijen_classfile::symbolic::{Class, Method, Op, Text};

/// Whether two outputs differ only in such calls, and `actual` has what the specification says for each.
pub fn is_specified(classes: &[Class], reference: &str, actual: &str) -> bool {
    let is_right = |line: &str| {
        let (label, outcome) = line.split_once('=')?;
        let (class, probe) = label.trim_end_matches(".again").split_once('.')?;
        let class = classes.iter().find(|candidate| *candidate.name == *class.as_bytes())?;
        let probe = class.methods.iter().find(|method| *method.name == *probe.as_bytes())?;
        Some(select_past_hidden(classes, probe)? == outcome)
    };
    reference.lines().count() == actual.lines().count()
        && reference
            .lines()
            .zip(actual.lines())
            .all(|(reference, line)| reference == line || is_right(line) == Some(true))
}

fn declared<'c>(class: &'c Class, name: &Text) -> Option<&'c Method> {
    class.methods.iter().find(|method| method.name == *name)
}

fn is_selectable(method: &Method) -> bool {
    !method.access.is_private() && !method.access.is_static()
}

/// What a probe prints, if it calls a method that its receiver's classes declare only as private or static.
fn select_past_hidden(classes: &[Class], probe: &Method) -> Option<String> {
    let [
        Op::Class(New, receiver),
        _,
        Op::Member(Invokespecial, _),
        Op::Member(Invokeinterface | Invokevirtual, called),
        _,
    ] = &probe.code[..]
    else {
        return None;
    };
    let supertypes = lineage(classes, classes.iter().find(|class| class.name == *receiver)?);
    let declarers = supertypes.into_iter().filter_map(|class| Some((class, declared(class, &called.name)?)));
    let (mut interfaces, hidden): (Vec<_>, Vec<_>) = declarers.partition(|(class, _)| class.access.is_interface());
    if hidden.is_empty() || hidden.iter().any(|(_, method)| is_selectable(method)) {
        return None;
    }
    interfaces.retain(|(_, method)| is_selectable(method));
    let is_overridden = |interface: &Class| {
        interfaces
            .iter()
            .any(|(other, _)| lineage(classes, other)[1..].iter().any(|above| above.name == interface.name))
    };
    let mut defaults =
        interfaces.iter().filter(|(class, method)| !method.access.is_abstract() && !is_overridden(class));
    Some(match (defaults.next(), defaults.next()) {
        (Some((class, _)), None) => format!("{}.{}", class.name, called.name),
        (Some(_), Some(_)) => "java.lang.IncompatibleClassChangeError".to_owned(),
        (None, _) => "java.lang.AbstractMethodError".to_owned(),
    })
}
