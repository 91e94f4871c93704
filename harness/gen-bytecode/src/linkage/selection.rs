//! A second opinion on one corner of method selection (JVMS 5.4.6) that HotSpot gets wrong.
//!
//! A private or static method of a class hides no default method. HotSpot sometimes lets it, depending on which class
//! declares it and on addresses, and then mostly throws `AbstractMethodError`. It may then do so for
//! an `invokespecial` too, which selects a private method (JVMS 6.5).

use super::hierarchy::lineage;
use ijen_classfile::Opcode::{Invokeinterface, Invokespecial, Invokevirtual, New};
use ijen_classfile::symbolic::{Class, Method, Op, Text};

fn declared<'c>(class: &'c Class, name: &Text) -> Option<&'c Method> {
    class.methods.iter().find(|method| method.name == *name)
}

fn is_selectable(method: &Method) -> bool {
    !method.access.is_private() && !method.access.is_static()
}

/// What a probe prints, if it calls a method that its receiver's classes declare only as private or static.
pub(super) fn select_past_hidden(classes: &[Class], caller: &Class, probe: &Method) -> Option<String> {
    let [
        Op::Class(New, receiver),
        _,
        Op::Member(Invokespecial, _),
        Op::Member(opcode @ (Invokeinterface | Invokevirtual | Invokespecial), called),
        _,
    ] = &probe.code[..]
    else {
        return None;
    };
    let named = |name: &Text| classes.iter().find(|class| class.name == *name);
    let start = match opcode {
        Invokespecial if called.in_interface => return None,
        Invokespecial if called.owner == caller.name => &caller.name,
        Invokespecial => caller.superclass.as_ref()?,
        _ => receiver,
    };
    let supertypes = lineage(classes, named(start)?);
    let declarers = supertypes.into_iter().filter_map(|class| Some((class, declared(class, &called.name)?)));
    let (mut interfaces, hidden): (Vec<_>, Vec<_>) = declarers.partition(|(class, _)| class.access.is_interface());
    if hidden.is_empty() || hidden.iter().any(|(_, method)| is_selectable(method)) {
        return None;
    }
    let is_instance_method = |(_, method): &&(&Class, &Method)| !method.access.is_static();
    if let Some((class, _)) = hidden.iter().find(is_instance_method).filter(|_| *opcode == Invokespecial) {
        return Some(format!("{}.{}", class.name, called.name));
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
