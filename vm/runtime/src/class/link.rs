//! Linking (JVMS 5.4): verification, loader constraints and itables.

use std::sync::atomic::Ordering;

use ijen_abi::InitState;

use crate::loading::constraints;
use crate::{ClassRef, JResult, MethodRef, Raise, Thread, vm};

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
    let overridden = class.superclass.into_iter().flat_map(|superclass| superclass.get().vtable()).zip(class.vtable());
    let foreign =
        class.interfaces().flat_map(|interface| interface.methods.links()).filter(|method| method.is_virtual());
    let implemented = foreign.filter_map(|method| Some((method, class.select(method)?)));
    overridden.chain(implemented).try_for_each(|(declared, selected): (MethodRef, MethodRef)| {
        constraints::require_same_classes(&declared.descriptor, declared.holder(), selected.holder(), || {
            format!("selecting overriding method '{}' for class {class}", selected.external_name())
        })
    })
}
