//! Finding fields and methods, and checking access to them (JVMS 5.4.3.2 to 5.4.3.4, 5.4.4).

use std::sync::atomic::Ordering;

use ijen_classfile::{Access, FieldType, mutf8};

use super::nest::failed_claim;
use super::{Linker, Linking};
use crate::class::{external_name, signature_hash};
use crate::errors::{ILLEGAL_ACCESS, INCOMPATIBLE_CLASS_CHANGE, NO_SUCH_FIELD, NO_SUCH_METHOD};
use crate::loading::{constraints, describe_locations};
use crate::{Class, ClassRef, FieldRef, MethodRef, Raise};

/// The four field instructions.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FieldUse {
    GetStatic,
    PutStatic,
    GetField,
    PutField,
}

impl Class {
    /// The lookup of field resolution, with no checks.
    pub fn find_field(&self, name: &[u8], descriptor: &[u8]) -> Option<FieldRef> {
        self.declared_field(name, descriptor)
            .or_else(|| self.direct_interfaces.iter().find_map(|interface| interface.find_field(name, descriptor)))
            .or_else(|| self.superclass?.find_field(name, descriptor))
    }

    /// The lookup of method or interface method resolution, with no checks.
    pub fn find_method(&self, name: &[u8], descriptor: &[u8]) -> Option<MethodRef> {
        let hash = signature_hash(name, descriptor);
        let is_inherited = |method: &MethodRef| {
            !self.is_interface()
                || method.holder().is_interface()
                || method.access.is_public() && !method.access.is_static()
        };
        let polymorphic = |class: ClassRef| {
            class.methods.links().find(|method| *method.name == *name && method.is_signature_polymorphic())
        };
        let in_invoke_package = |class: &ClassRef| class.is_boot() && class.name.starts_with(b"java/lang/invoke/");
        let from_interfaces = || {
            let candidates = self.maximally_specific(name, descriptor);
            candidates.iter().find(|method| !method.access.is_abstract()).or(candidates.first()).copied()
        };
        self.ancestry()
            .find_map(|class| class.declared_method_hashed(hash, name, descriptor).filter(is_inherited))
            .or_else(|| self.ancestry().filter(in_invoke_package).find_map(polymorphic))
            .or_else(from_interfaces)
    }
}

fn refusal(caller: ClassRef, holder: ClassRef, access: Access, member: &str) -> Raise {
    let words =
        [(access.is_abstract(), "abstract "), (access.is_protected(), "protected "), (access.is_private(), "private ")];
    let modifiers: String = words.iter().filter(|(applies, _)| *applies).map(|(_, word)| *word).collect();
    let mut message =
        format!("class {caller} tried to access {modifiers}{member} ({})", describe_locations(caller, holder));
    let failed_claims: Vec<String> = [caller, holder].into_iter().filter_map(failed_claim).collect();
    if access.is_private() && !failed_claims.is_empty() {
        message += &format!(", ({})", failed_claims.join(", "));
    }
    Raise::new(ILLEGAL_ACCESS, message)
}

impl Linker<'_> {
    /// `named` is the class in the symbolic reference.
    fn can_access(&mut self, caller: ClassRef, named: ClassRef, holder: ClassRef, access: Access) -> Linking<bool> {
        Ok(if access.is_public() || caller == holder {
            true
        } else if access.is_private() {
            self.nest_host(caller)? == self.nest_host(holder)?
        } else {
            let related = || access.is_static() || caller.is_subtype_of(named) || named.is_subtype_of(caller);
            caller.same_package(&holder) || access.is_protected() && caller.is_subtype_of(holder) && related()
        })
    }

    pub(super) fn find_field(
        &mut self,
        caller: Option<ClassRef>,
        class: ClassRef,
        name: &[u8],
        descriptor: &[u8],
    ) -> Linking<FieldRef> {
        let field = class.find_field(name, descriptor).ok_or_else(|| {
            let (of, name) = (FieldType(descriptor).source_name(), mutf8::to_str(name));
            Raise::new(NO_SUCH_FIELD, format!("Class {class} does not have member field '{of} {name}'"))
        })?;
        let (Some(caller), holder) = (caller, field.holder()) else { return Ok(field) };
        if !self.can_access(caller, class, holder, field.access)? {
            return Err(refusal(caller, holder, field.access, &format!("field {field:?}")).into());
        }
        constraints::for_field(caller, field)?;
        Ok(field)
    }

    pub(super) fn find_method(
        &mut self,
        caller: Option<ClassRef>,
        class: ClassRef,
        name: &[u8],
        descriptor: &[u8],
    ) -> Linking<MethodRef> {
        let method = class.find_method(name, descriptor);
        let method = method
            .ok_or_else(|| Raise::new(NO_SUCH_METHOD, format!("'{}'", external_name(class, name, descriptor))))?;
        if method.is_constructor() && method.holder() != class {
            let message = format!("{class}: method '{}' not found", method.unqualified_name());
            return Err(Raise::new(NO_SUCH_METHOD, message).into());
        }
        let (Some(caller), holder) = (caller, method.holder()) else { return Ok(method) };
        let is_array_clone = class.is_array() && name == b"clone";
        if !is_array_clone && !self.can_access(caller, class, holder, method.access)? {
            return Err(refusal(caller, holder, method.access, &format!("method '{}'", method.external_name())).into());
        }
        constraints::for_call(caller, class, method)?;
        Ok(method)
    }

    pub(super) fn field(&mut self, caller: MethodRef, index: u16, usage: FieldUse) -> Linking<FieldRef> {
        let from = caller.holder();
        let link = &from.links[usize::from(index)];
        // SAFETY: the link of a field entry is zero or the id of a field.
        let field = match unsafe { FieldRef::from_id(link.load(Ordering::Acquire)) } {
            Some(field) => field,
            None => {
                let member = from.pool().member_ref(index);
                let class = self.class(from, member.class)?;
                let field = self.find_field(Some(from), class, member.name, member.descriptor)?;
                link.store(field.id(), Ordering::Release);
                field
            }
        };
        check_use(caller, field, usage)?;
        Ok(field)
    }
}

fn check_use(caller: MethodRef, field: FieldRef, usage: FieldUse) -> Result<(), Raise> {
    let wants_static = matches!(usage, FieldUse::GetStatic | FieldUse::PutStatic);
    let (kind, initializer) = if wants_static { ("static", "<clinit>") } else { ("non-static", "<init>") };
    if field.access.is_static() != wants_static {
        return Err(Raise::new(INCOMPATIBLE_CLASS_CHANGE, format!("Expected {kind} field {field:?}")));
    }
    if !field.access.is_final() || matches!(usage, FieldUse::GetStatic | FieldUse::GetField) {
        return Ok(());
    }
    let from = caller.holder();
    let origin = if from != field.holder() {
        format!("class ({from}) than the field's declaring class")
    } else if from.major_version >= 53 && *caller.name != *initializer.as_bytes() {
        format!("method ({}) than the initializer method {initializer} ", caller.name_text())
    } else {
        return Ok(());
    };
    Err(Raise::new(
        ILLEGAL_ACCESS,
        format!("Update to {kind} final field {field:?} attempted from a different {origin}"),
    ))
}
