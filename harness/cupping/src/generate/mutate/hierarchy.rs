//! What the verifier asks about the classes of a program and of the JDK.

use ijen::Library;
use ijen_classfile::{ClassFile, Classes, LoadFailed, mutf8};

use crate::case::classes;
use crate::case::files::Files;

/// Classes that extend each other in a circle would have no end of superclasses.
const DEEPEST: usize = 256;

pub struct Hierarchy<'a> {
    pub program: &'a Files,
    pub library: &'a Library,
}

impl<'a> Hierarchy<'a> {
    fn find(&self, name: &[u8]) -> Result<ClassFile<'a>, LoadFailed> {
        let name = mutf8::to_str(name);
        let own = self.program.get(&format!("{name}.class")).map(Vec::as_slice);
        own.or_else(|| Some(self.library.find(&name)?.1)).and_then(classes::parse).ok_or(LoadFailed)
    }
}

impl Classes for Hierarchy<'_> {
    fn is_interface(&mut self, name: &[u8]) -> Result<bool, LoadFailed> {
        Ok(self.find(name)?.access.is_interface())
    }

    fn is_subclass(&mut self, name: &[u8], superclass: &[u8]) -> Result<bool, LoadFailed> {
        Ok(name == superclass || self.superclasses(name)?.iter().any(|each| each == superclass))
    }

    fn superclasses(&mut self, name: &[u8]) -> Result<Vec<Vec<u8>>, LoadFailed> {
        let (mut chain, mut class) = (Vec::new(), self.find(name)?);
        while let Some(superclass) = class.super_name().filter(|_| chain.len() < DEEPEST) {
            chain.push(superclass.to_vec());
            class = self.find(superclass)?;
        }
        Ok(chain)
    }

    /// No mutation changes which members a class uses.
    fn is_protected_elsewhere(&mut self, _: &[u8], _: &[u8], _: &[u8]) -> Result<bool, LoadFailed> {
        Ok(false)
    }
}
