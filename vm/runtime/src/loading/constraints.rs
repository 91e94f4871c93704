//! Loader constraints (JVMS 5.3.4): sets of loaders that must give the same class for a name.

use ijen_classfile::{FieldType, MethodDescriptor, mutf8};
use rustc_hash::{FxHashMap, FxHashSet};

use super::describe_locations;
use crate::errors::LINKAGE;
use crate::{ClassRef, Loader, Raise, Unloaded, vm};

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
            "loader constraint violation: loader {loader} wants to load {kind} {class}. A different {kind} with the same \
             name was previously loaded by {}. ({})",
            earlier.loader(),
            super::access::describe_location(earlier),
            kind = class.external_kind(),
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

/// Binds the loaders of two classes to agree on each class in a field or method descriptor. `doing` completes "when".
pub fn require_same_classes(
    descriptor: &[u8],
    first: ClassRef,
    second: ClassRef,
    doing: impl FnOnce() -> String,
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
    let message = format!(
        "loader constraint violation: when {} the class loader {} of {first} and the class loader {} of {second} have \
         different Class objects for the type {} used in the signature ({})",
        doing(),
        loaders[0],
        loaders[1],
        mutf8::to_str(name),
        describe_locations(first, second),
    );
    Err(Raise::new(LINKAGE, message))
}
