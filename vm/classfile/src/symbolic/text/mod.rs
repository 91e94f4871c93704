//! The text form of classes, kept in `.jasm` files and described in `docs/jasm.md`.

mod parse;
mod print;
mod tokens;

pub use parse::parse;

use crate::{Access, FIELD_FLAGS, FlagNames, METHOD_FLAGS};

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

/// In the order of `FrameType::PLAIN`.
const FRAME_TYPES: [&str; 7] = ["top", "int", "float", "double", "long", "null", "uninitializedThis"];

/// Other words that can stand where a name can. A name spelled like one of them is quoted.
const KEYWORDS: [&str; 7] = ["any", "none", "uninitialized", "stack", "=", "[", "]"];
