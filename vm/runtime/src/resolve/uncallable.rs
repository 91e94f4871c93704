//! The errors of a call that links, but selects no method that can run (JVMS 5.4.6), in HotSpot's words.

use ijen_classfile::{Instruction, decode, mutf8};

use super::peek_call;
use crate::class::external_name;
use crate::errors::{ABSTRACT_METHOD, ILLEGAL_ACCESS, INCOMPATIBLE_CLASS_CHANGE};
use crate::{ClassRef, MethodFlags, MethodRef, Raise, Thread};

/// For the method without a body that a virtual or interface call has just reached.
#[cold]
pub(crate) fn explain(thread: &Thread, selected: MethodRef, receiver: ClassRef) -> Raise {
    if selected.flags.has(MethodFlags::CONFLICT) {
        return conflicting_defaults(receiver, selected);
    }
    if selected.flags.has(MethodFlags::NOT_PUBLIC) {
        let name = external_name(receiver, &selected.name, &selected.descriptor);
        return Raise::new(ILLEGAL_ACCESS, format!("'{name}'"));
    }
    if let Some(error) = without_default(receiver, selected) {
        return error;
    }
    let resolved = resolved_by_caller(thread).filter(|it| it.has_signature_of(&selected)).unwrap_or(selected);
    let mut message = format!(
        "Receiver class {receiver} does not define or inherit an implementation of the resolved method '{}{}' of {} {}.",
        if resolved.access.is_abstract() { "abstract " } else { "" },
        resolved.unqualified_name(),
        resolved.holder().external_kind(),
        resolved.holder(),
    );
    if resolved != selected {
        message += &format!(" Selected method is 'abstract {}'.", selected.external_name());
    }
    Raise::new(ABSTRACT_METHOD, message)
}

/// For an `invokespecial` that names the class `named`, and whose search from `start` found an abstract method.
pub(super) fn abstract_super_call(named: ClassRef, start: ClassRef, selected: MethodRef) -> Raise {
    let name = external_name(named, &selected.name, &selected.descriptor);
    without_default(start, selected).unwrap_or_else(|| Raise::new(ABSTRACT_METHOD, format!("'{name}'")))
}

pub(super) fn conflicting_defaults(class: ClassRef, method: MethodRef) -> Raise {
    let declarations = class.interfaces().filter_map(|it| it.declared_method(&method.name, &method.descriptor));
    let name = |method: MethodRef| format!("{}.{}", method.holder().name_text(), method.name_text());
    let names: Vec<String> = declarations.filter(|method| method.is_virtual()).map(name).collect();
    Raise::new(INCOMPATIBLE_CLASS_CHANGE, format!("Conflicting default methods: {}", names.join(" ")))
}

/// A class that inherits any default method has a text of its own for an interface's method that it lacks.
fn without_default(class: ClassRef, selected: MethodRef) -> Option<Raise> {
    let is_inherited = selected.holder().is_interface() && selected.holder() != class;
    (is_inherited && class.inherits_defaults()).then(|| {
        let (name, descriptor) = (selected.name_text(), mutf8::to_str(&selected.descriptor));
        Raise::new(ABSTRACT_METHOD, format!("Method {}.{name}{descriptor} is abstract", class.name_text()))
    })
}

/// `None` if the call did not come from an instruction.
fn resolved_by_caller(thread: &Thread) -> Option<MethodRef> {
    let caller = thread.activations().next().filter(|caller| !caller.method.bytecode().is_empty())?;
    let Instruction::Invoke(kind, index) = decode(caller.method.bytecode(), caller.bci).0 else { return None };
    peek_call(caller.method, kind, index).map(|call| call.method)
}
