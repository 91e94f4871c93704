//! What a program does: its opcodes and the library methods that it calls.
//!
//! Two cases that fail in one place are likely to be two bugs if their reduced forms have no telling operation in common.

use std::collections::BTreeSet;

use crate::build::Program;
use crate::case::classes;

pub type Operations = BTreeSet<String>;

/// Nearly any program has opcodes and calls that start like these, and so they say nothing about its bug.
const PLUMBING: &[&str] = &[
    "aconst",
    "iconst",
    "lconst",
    "fconst",
    "dconst",
    "bipush",
    "sipush",
    "ldc",
    "aload",
    "iload",
    "lload",
    "fload",
    "dload",
    "astore",
    "istore",
    "lstore",
    "fstore",
    "dstore",
    "wide",
    "nop",
    "pop",
    "dup",
    "swap",
    "iadd",
    "iinc",
    "if",
    "goto",
    "return",
    "areturn",
    "ireturn",
    "lreturn",
    "freturn",
    "dreturn",
    "invoke",
    "getstatic",
    "putstatic",
    "new",
    "System.out",
    "PrintStream.",
    "Object.<init>",
    "StringConcatFactory.",
    "LambdaMetafactory.",
];

/// A signature names this many operations.
const MOST_NAMED: usize = 3;

pub fn of(program: &Program) -> Operations {
    let mut opcodes: Vec<&str> = classes::sites(&program.files).iter().map(|site| site.opcode.name()).collect();
    opcodes.sort_unstable();
    opcodes.dedup();
    opcodes.into_iter().map(str::to_owned).chain(classes::library_members(&program.files)).collect()
}

/// Those of a reduced program's operations that may have to do with its bug.
pub fn telling(program: &Program) -> Operations {
    of(program).into_iter().filter(|name| !PLUMBING.iter().any(|start| name.starts_with(start))).collect()
}

/// Whether two reduced cases may show one bug.
pub fn are_alike(one: &Operations, other: &Operations) -> bool {
    one.is_empty() || other.is_empty() || !one.is_disjoint(other)
}

/// The ones for a signature. Library methods, which say more than opcodes, start with a capital and so come first.
pub fn to_name(operations: &Operations) -> Vec<String> {
    operations.iter().take(MOST_NAMED).cloned().collect()
}
