//! Loader constraints (JVMS 5.3.4): sets of loaders that must give the same class for a name.

use ijen_classfile::{FieldType, MethodDescriptor, mutf8};
use rustc_hash::{FxHashMap, FxHashSet};

use super::access::describe_delegation;
use crate::class::external_name;
use crate::errors::LINKAGE;
use crate::{ClassRef, FieldRef, Loader, MethodRef, Raise, Unloaded, vm};

struct Constraint {
    loaders: Vec<u32>,
    class: Option<ClassRef>,
}

#[derive(Default)]
pub(super) struct Constraints(FxHashMap<Box<[u8]>, Vec<Constraint>>);

impl Constraints {
    pub(super) fn unload(&mut self, unloaded: &Unloaded, loaders: &FxHashSet<u32>) {
        self.0.retain(|_, sets| {
            sets.retain_mut(|set| {
                set.loaders.retain(|loader| !loaders.contains(loader));
                set.class.take_if(|class| unloaded.contains(*class));
                set.loaders.len() > 1
            });
            !sets.is_empty()
        });
    }

    /// Whether `loader` may record `class`. If other loaders are bound to it, gives the class that they agree on.
    pub(super) fn check(&mut self, loader: &Loader, class: ClassRef) -> Result<Option<&mut Option<ClassRef>>, Raise> {
        let mut sets = self.0.get_mut(&*class.name).into_iter().flatten();
        let Some(set) = sets.find(|set| set.loaders.contains(&loader.id())) else { return Ok(None) };
        let Some(earlier) = set.class.filter(|&earlier| earlier != class) else { return Ok(Some(&mut set.class)) };
        let message = format!(
            "loader constraint violation: loader {loader} wants to load {} {class}. A different {} with the same name \
             was previously loaded by {}. ({})",
            class.external_kind(),
            earlier.external_kind(),
            earlier.loader(),
            describe_delegation(earlier),
        );
        Err(Raise::new(LINKAGE, message))
    }

    /// Returns false, changing nothing, if the loaders already disagree.
    fn join(&mut self, name: &[u8], loaders: [&Loader; 2]) -> bool {
        let loaded = loaders.map(|loader| loader.find_initiated(name));
        if loaded[0].is_some() && loaded[0] == loaded[1] {
            return true;
        }
        let sets = self.0.entry(name.into()).or_default();
        let is_involved = |set: &Constraint| loaders.iter().any(|loader| set.loaders.contains(&loader.id()));
        let classes: Vec<ClassRef> =
            sets.iter().filter(|set| is_involved(set)).map(|set| set.class).chain(loaded).flatten().collect();
        if classes.iter().any(|&other| other != classes[0]) {
            return false;
        }
        let mut joined: Vec<u32> = sets.extract_if(.., |set| is_involved(set)).flat_map(|set| set.loaders).collect();
        joined.extend(loaders.map(Loader::id));
        joined.sort_unstable();
        joined.dedup();
        sets.push(Constraint { loaders: joined, class: classes.first().copied() });
        true
    }
}

/// Binds the loaders of two classes to agree on each class in a field or method descriptor. If they disagree on one
/// already, `explain` is given its name in internal form.
fn require_same_classes(
    descriptor: &[u8],
    [first, second]: [ClassRef; 2],
    explain: impl FnOnce(&str) -> String,
) -> Result<(), Raise> {
    if first.same_loader(&second) {
        return Ok(());
    }
    let method = descriptor.starts_with(b"(").then_some(MethodDescriptor(descriptor));
    let last = method.map_or(FieldType(descriptor), MethodDescriptor::return_type);
    let types = method.into_iter().flat_map(MethodDescriptor::parameters).chain([last]);
    let elements = types.filter_map(|of| FieldType(&of.0[of.dimensions()..]).class_name());
    // Only the JDK's own loaders can define a class under `java/`, so all loaders agree on those.
    let mut names = elements.filter(|name| !name.starts_with(b"java/"));
    let loaders = [first.loader(), second.loader()];
    let Some(name) = names.find(|name| !vm().loaders.constraints.lock().join(name, loaders)) else { return Ok(()) };
    let (reason, places) = (explain(&mutf8::to_str(name)), [first, second].map(describe_delegation).join("; "));
    Err(Raise::new(LINKAGE, format!("loader constraint violation{reason} ({places})")))
}

/// JVMS 5.4.3.2
pub fn for_field(caller: ClassRef, field: FieldRef) -> Result<(), Raise> {
    let holder = field.holder();
    require_same_classes(&field.descriptor, [caller, holder], |name| {
        let name = name.replace('/', ".");
        format!(
            ": when resolving field \"{}\" of type {name}, the class loader {} of the current class, {caller}, and the \
             class loader {} for the field's defining {}, {holder}, have different Class objects for type {name}",
            field.name_text(),
            caller.loader(),
            holder.loader(),
            holder.external_kind(),
        )
    })
}

/// JVMS 5.4.3.3 and 5.4.3.4. `named` is the class in the symbolic reference.
pub(crate) fn for_call(caller: ClassRef, named: ClassRef, method: MethodRef) -> Result<(), Raise> {
    let holder = method.holder();
    require_same_classes(&method.descriptor, [caller, holder], |name| {
        format!(
            ": when resolving {} '{}' the class loader {} of the current class, {}, and the class loader {} for the \
             method's defining class, {}, have different Class objects for the type {name} used in the signature",
            if named.is_interface() { "interface method" } else { "method" },
            external_name(named, &method.name, &method.descriptor),
            caller.loader(),
            caller.name_text(),
            holder.loader(),
            holder.name_text(),
        )
    })
}

/// JVMS 5.4.2, where `class` selects a method in place of one that its superclass has.
pub(crate) fn for_override(class: ClassRef, overridden: MethodRef, selected: MethodRef) -> Result<(), Raise> {
    let (holder, supertype) = (selected.holder(), overridden.holder());
    require_same_classes(&selected.descriptor, [holder, supertype], |name| {
        format!(
            " for class {class}: when selecting overriding method '{}' the class loader {} of the selected method's \
             type {holder}, and the class loader {} for its super type {supertype} have different Class objects for \
             the type {} used in the signature",
            selected.external_name(),
            holder.loader(),
            supertype.loader(),
            name.replace('/', "."),
        )
    })
}

/// JVMS 5.4.2, where `class` selects a method for one that an interface declares.
pub(crate) fn for_implementation(class: ClassRef, declared: MethodRef, selected: MethodRef) -> Result<(), Raise> {
    let (interface, holder) = (declared.holder(), selected.holder());
    require_same_classes(&selected.descriptor, [interface, holder], |name| {
        format!(
            " in interface itable initialization for class {class}: when selecting method '{}' the class loader {} \
             for super interface {interface}, and the class loader {} of the selected method's {}, {holder} have \
             different Class objects for the type {} used in the signature",
            declared.external_name(),
            interface.loader(),
            holder.loader(),
            holder.external_kind(),
            name.replace('/', "."),
        )
    })
}
