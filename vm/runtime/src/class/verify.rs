//! Runs the verifier, and answers its questions through the class's loader.

use ijen_classfile::{Classes, LoadFailed, VerifyFailure};

use crate::{ClassRef, JResult, Thread, Thrown, vm};

impl Thread {
    pub(super) fn verify(&mut self, class: ClassRef) -> JResult<()> {
        let is_wanted = if class.is_boot() { vm().config.verify_boot_classes } else { vm().config.verify };
        let Some(file) = is_wanted.then(|| class.class_file()).flatten() else { return Ok(()) };
        let mut context = Context { thread: self, class, failure: None };
        match (ijen_classfile::verify(&file, class.name.as_slice(), &mut context), context.failure) {
            (Ok(()), _) => Ok(()),
            (Err(VerifyFailure::Rejected(error)), _) => Err(self.raise(error)),
            (Err(VerifyFailure::LoadFailed), failure) => Err(failure.expect("a failed load has thrown")),
        }
    }
}

struct Context<'t> {
    thread: &'t mut Thread,
    class: ClassRef,
    failure: Option<Thrown>,
}

impl Context<'_> {
    fn load(&mut self, name: &[u8]) -> Result<ClassRef, LoadFailed> {
        // A hidden class cannot be found by its name.
        if *name == *self.class.name {
            return Ok(self.class);
        }
        self.thread.load_class(self.class.loader(), name).map_err(|thrown| {
            self.failure = Some(thrown);
            LoadFailed
        })
    }
}

impl Classes for Context<'_> {
    fn is_interface(&mut self, name: &[u8]) -> Result<bool, LoadFailed> {
        Ok(self.load(name)?.is_interface())
    }

    fn is_subclass(&mut self, name: &[u8], superclass: &[u8]) -> Result<bool, LoadFailed> {
        let superclass = self.load(superclass)?;
        Ok(self.load(name)?.ancestry().any(|class| class == superclass))
    }

    fn superclasses(&mut self, name: &[u8]) -> Result<Vec<Vec<u8>>, LoadFailed> {
        Ok(self.load(name)?.ancestry().skip(1).map(|class| class.name.to_vec()).collect())
    }

    fn is_protected_elsewhere(&mut self, class: &[u8], name: &[u8], descriptor: &[u8]) -> Result<bool, LoadFailed> {
        let owner = self.load(class)?;
        let member = if descriptor.starts_with(b"(") {
            owner.find_method(name, descriptor).map(|method| (method.access, method.holder()))
        } else {
            owner.find_field(name, descriptor).map(|field| (field.access, field.holder()))
        };
        let is_inherited = self.class.ancestry().any(|class| class == owner);
        Ok(is_inherited
            && member.is_some_and(|(access, holder)| access.is_protected() && !holder.same_package(&self.class)))
    }
}
