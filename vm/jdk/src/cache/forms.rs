//! Keeps the classes of the `LambdaForm`s that follow from a name and a type, such as those of direct method handles.
//!
//! The library first looks for such a form among the methods of a pregenerated `Holder` class. If it is not there, the
//! library spins a class with just that method, and a later run answers the same search with that class.

use std::cell::RefCell;

use ijen_classfile::{Instruction, instructions};
use ijen_runtime::loading::Definition;
use ijen_runtime::{ClassRef, JResult, Loader, MethodRef, Thread, vm};

struct Search {
    holder: ClassRef,
    name: Vec<u8>,
    descriptor: Vec<u8>,
    /// As it was before the class was spun.
    hash_state: u32,
}

impl Search {
    fn key(&self) -> Vec<u8> {
        [&*self.holder.name, b".", &self.name, &self.descriptor].concat()
    }
}

thread_local! {
    static FAILED: RefCell<Option<Search>> = const { RefCell::new(None) };
}

/// For a method that `class` has looked for in itself and does not have.
pub fn find(thread: &mut Thread, class: ClassRef, name: Vec<u8>, descriptor: Vec<u8>) -> JResult<Option<MethodRef>> {
    let is_holder = class.is_boot() && class.package() == b"java/lang/invoke" && class.name.ends_with(b"$Holder");
    if !is_holder || super::is_spinning_watched() {
        return Ok(None);
    }
    let search = Search { holder: class, name, descriptor, hash_state: thread.hash_state.get() };
    let Some(bytes) = vm().archive.note(&search.key()) else {
        FAILED.set(Some(search));
        return Ok(None);
    };
    let how = Definition { source: Some(super::SOURCE), hidden: true, unloads_alone: true, ..Definition::default() };
    let form = thread.define_class(Loader::boot(), bytes, how)?;
    thread.initialize(form)?;
    Ok(form.declared_method(&search.name, &search.descriptor))
}

/// For each class that a `Lookup` defines.
pub fn on_defined(thread: &Thread, class: ClassRef) {
    let is_form = class.is_boot() && class.name.starts_with(b"java/lang/invoke/LambdaForm$");
    let Some(search) = is_form.then(|| FAILED.take()).flatten() else { return };
    // Class data ends up in static fields. The one that every form has only keeps the `LambdaForm` alive.
    let needs_data = |method: MethodRef| {
        class.fields.len() > 1 || instructions(method.bytecode()).any(|(_, it)| matches!(it, Instruction::GetStatic(_)))
    };
    if class.declared_method(&search.name, &search.descriptor).is_some_and(|method| !needs_data(method)) {
        vm().archive.add_note(&search.key(), &class.bytes);
        // The program's identity hashes must not depend on whether the class had to be spun.
        thread.hash_state.set(search.hash_state);
    }
}
