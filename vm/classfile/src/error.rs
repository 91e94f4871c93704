//! Why a class was refused, as the Java error that a VM must throw.

/// The subclass of `LinkageError` to throw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    ClassFormat,
    UnsupportedClassVersion,
    NoClassDefFound,
    Verify,
}

/// A refused class: the error to throw and its message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {message}", self.java_class().replace('/', "."))]
pub struct ClassError {
    pub kind: ErrorKind,
    pub message: String,
}

impl ClassError {
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> ClassError {
        ClassError { kind, message: message.into() }
    }

    /// The internal name of the error's class.
    pub fn java_class(&self) -> &'static str {
        match self.kind {
            ErrorKind::ClassFormat => "java/lang/ClassFormatError",
            ErrorKind::UnsupportedClassVersion => "java/lang/UnsupportedClassVersionError",
            ErrorKind::NoClassDefFound => "java/lang/NoClassDefFoundError",
            ErrorKind::Verify => "java/lang/VerifyError",
        }
    }
}
