//! The superclasses that the writer assumes when two reference types meet in a frame.

use super::Class;
use crate::{Classes, LoadFailed};

/// Knows the given classes and the exceptions and numbers of `java.lang`. Any other class is taken to extend `Object`.
#[derive(Clone, Copy, Debug)]
pub struct Hierarchy<'a>(pub &'a [Class]);

/// Classes of `java.lang`, each with its direct subclasses there.
const LIBRARY: [(&str, &str); 10] = [
    ("Number", "Byte Short Integer Long Float Double"),
    ("Throwable", "Exception Error"),
    ("Exception", "RuntimeException InterruptedException CloneNotSupportedException ReflectiveOperationException"),
    (
        "RuntimeException",
        "ArithmeticException ArrayStoreException ClassCastException IllegalArgumentException IllegalStateException \
         IllegalMonitorStateException IndexOutOfBoundsException NegativeArraySizeException NullPointerException \
         UnsupportedOperationException",
    ),
    ("IndexOutOfBoundsException", "ArrayIndexOutOfBoundsException StringIndexOutOfBoundsException"),
    ("IllegalArgumentException", "NumberFormatException"),
    ("Error", "AssertionError LinkageError VirtualMachineError"),
    ("VirtualMachineError", "InternalError OutOfMemoryError StackOverflowError"),
    (
        "LinkageError",
        "BootstrapMethodError ClassCircularityError ClassFormatError ExceptionInInitializerError \
         IncompatibleClassChangeError NoClassDefFoundError UnsatisfiedLinkError VerifyError",
    ),
    (
        "IncompatibleClassChangeError",
        "AbstractMethodError IllegalAccessError InstantiationError NoSuchFieldError NoSuchMethodError",
    ),
];

impl Hierarchy<'_> {
    fn find(&self, name: &[u8]) -> Option<&Class> {
        self.0.iter().find(|class| *class.name == *name)
    }

    fn superclass(&self, name: &[u8]) -> Option<Vec<u8>> {
        if let Some(class) = self.find(name) {
            return class.superclass.as_deref().map(<[u8]>::to_vec);
        }
        let simple = name.strip_prefix(b"java/lang/")?;
        let (parent, _) =
            LIBRARY.iter().find(|(_, children)| children.split(' ').any(|child| child.as_bytes() == simple))?;
        Some(format!("java/lang/{parent}").into_bytes())
    }
}

impl Classes for Hierarchy<'_> {
    fn is_interface(&mut self, name: &[u8]) -> Result<bool, LoadFailed> {
        Ok(self.find(name).is_some_and(|class| class.access.is_interface()))
    }

    fn is_subclass(&mut self, name: &[u8], superclass: &[u8]) -> Result<bool, LoadFailed> {
        Ok(name == superclass || self.superclasses(name)?.iter().any(|each| each == superclass))
    }

    fn superclasses(&mut self, name: &[u8]) -> Result<Vec<Vec<u8>>, LoadFailed> {
        let chain = std::iter::successors(self.superclass(name), |name| self.superclass(name));
        // The bound matters for classes that extend each other in a circle.
        Ok(chain.take(self.0.len() + LIBRARY.len()).collect())
    }

    fn is_protected_elsewhere(&mut self, _: &[u8], _: &[u8], _: &[u8]) -> Result<bool, LoadFailed> {
        Ok(false)
    }
}
