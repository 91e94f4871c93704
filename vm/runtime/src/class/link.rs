//! Linking (JVMS 5.4): verification, loader constraints and itables.

use std::sync::atomic::Ordering;

use ijen_abi::InitState;

use crate::loading::constraints;
use crate::{ClassRef, JResult, MethodFlags, MethodRef, Raise, Thread, vm};

impl Thread {
    /// Threads may link a class at the same time: each step can be repeated, and a failure fails the same way again.
    pub fn link(&mut self, class: ClassRef) -> JResult<()> {
        if class.state() >= InitState::Linked {
            return Ok(());
        }
        self.check_stack_for(class.loader())?;
        for supertype in class.superclass.into_iter().chain(class.direct_interfaces.iter().copied()) {
            self.link(supertype)?;
        }
        self.verify(class)?;
        if !class.is_interface() {
            let entries: usize = class.interfaces().map(|interface| interface.methods.len()).sum();
            self.make_room_for_metadata(class.is_boot(), entries * size_of::<MethodRef>())?;
            class.build_itables();
            constrain_overrides(class).map_err(|error| self.raise(error))?;
        }
        vm().assumptions.add_class(self, class);
        class.header.state.fetch_max(InitState::Linked as u8, Ordering::AcqRel);
        Ok(())
    }
}

/// JVMS 5.4.2: a method and one that is selected in its place must mean the same classes by their descriptor.
fn constrain_overrides(class: ClassRef) -> Result<(), Raise> {
    if class.is_boot() {
        return Ok(());
    }
    // Where selection fails, no method runs that could confuse two classes.
    let is_selectable = |method: MethodRef| !(method.access.is_abstract() && method.holder().is_interface());
    let inherited = class.superclass.into_iter().flat_map(|superclass| superclass.get().vtable());
    for (overridden, selected) in inherited.zip(class.vtable()) {
        if is_selectable(selected) && !overridden.flags.has(MethodFlags::CONFLICT) {
            constraints::for_override(class, overridden, selected)?;
        }
    }
    let declared = class.interfaces().flat_map(|interface| interface.methods.links());
    for method in declared.filter(|method| method.is_virtual()) {
        if let Some(selected) = class.select(method).filter(|selected| !selected.access.is_abstract()) {
            constraints::for_implementation(class, method, selected)?;
        }
    }
    Ok(())
}
