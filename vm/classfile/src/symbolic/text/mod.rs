//! The text form of classes, kept in `.jasm` files and described in `docs/jasm.md`.

mod parse;
mod print;
mod tokens;

pub use parse::parse;

use crate::Access;

type FlagNames = [(&'static str, Access)];

const CLASS_FLAGS: &FlagNames = &[
    ("public", Access::PUBLIC),
    ("private", Access::PRIVATE),
    ("protected", Access::PROTECTED),
    ("static", Access::STATIC),
    ("final", Access::FINAL),
    ("super", Access::SUPER),
    ("interface", Access::INTERFACE),
    ("abstract", Access::ABSTRACT),
    ("synthetic", Access::SYNTHETIC),
    ("annotation", Access::ANNOTATION),
    ("enum", Access::ENUM),
];

const FIELD_FLAGS: &FlagNames = &[
    ("public", Access::PUBLIC),
    ("private", Access::PRIVATE),
    ("protected", Access::PROTECTED),
    ("static", Access::STATIC),
    ("final", Access::FINAL),
    ("volatile", Access::VOLATILE),
    ("transient", Access::TRANSIENT),
    ("synthetic", Access::SYNTHETIC),
    ("enum", Access::ENUM),
];

const METHOD_FLAGS: &FlagNames = &[
    ("public", Access::PUBLIC),
    ("private", Access::PRIVATE),
    ("protected", Access::PROTECTED),
    ("static", Access::STATIC),
    ("final", Access::FINAL),
    ("synchronized", Access::SYNCHRONIZED),
    ("bridge", Access::BRIDGE),
    ("varargs", Access::VARARGS),
    ("native", Access::NATIVE),
    ("abstract", Access::ABSTRACT),
    ("strict", Access::STRICT),
    ("synthetic", Access::SYNTHETIC),
];

/// In the order of `ReferenceKind`.
const HANDLE_KINDS: [&str; 9] = [
    "getfield",
    "getstatic",
    "putfield",
    "putstatic",
    "invokevirtual",
    "invokestatic",
    "invokespecial",
    "newinvokespecial",
    "invokeinterface",
];

/// In the order of `FrameType::PLAIN`.
const FRAME_TYPES: [&str; 7] = ["top", "int", "float", "double", "long", "null", "uninitializedThis"];

/// Other words that can stand where a name can. A name spelled like one of them is quoted.
const KEYWORDS: [&str; 7] = ["any", "none", "uninitialized", "stack", "=", "[", "]"];
