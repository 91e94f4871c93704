//! A generated case in its generator's own form.

use std::fmt;
use std::sync::Arc;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::files::{self, Files};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Generator {
    /// Java source, compiled by javac
    Java,
    /// Class files in shapes that javac never emits
    Bytecode,
    /// Near-valid classes and hierarchies, for the verifier and the linker
    Linkage,
    /// Java source with platform and virtual threads: handoffs, contended locks and litmus tests
    Threads,
    /// Java source that uses the Vector API, of Java 17 or later
    Vectors,
    /// Java source with nests of loops in which much is dead or constant
    Tangles,
}

impl fmt::Display for Generator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// A generator's own form of a case.
#[derive(Clone)]
pub enum Tree {
    Java(Generator, Arc<cupping_gen_java::Case>),
    Bytecode(Generator, Arc<cupping_gen_bytecode::Case>),
}

impl Tree {
    pub fn generator(&self) -> Generator {
        match self {
            Tree::Java(generator, _) | Tree::Bytecode(generator, _) => *generator,
        }
    }

    pub fn files(&self) -> Files {
        match self {
            Tree::Java(_, case) => files::from_text([("Main.java", &case.source())]),
            Tree::Bytecode(_, case) => {
                case.classes().into_iter().map(|(name, bytes)| (format!("{name}.class"), bytes)).collect()
            }
        }
    }

    /// What people read in place of class files. It is printed only for the cases that they get to see.
    pub fn text_form(&self) -> Option<(String, Vec<u8>)> {
        match self {
            Tree::Java(..) => None,
            Tree::Bytecode(_, case) => Some(("Main.jasm".to_owned(), case.text().into())),
        }
    }

    pub fn features(&self) -> Vec<&'static str> {
        match self {
            Tree::Java(_, case) => case.features(),
            Tree::Bytecode(_, case) => case.features(),
        }
    }

    /// Whether only its own reducer knows which edits leave its behaviour defined.
    pub fn is_fragile(&self) -> bool {
        matches!(self, Tree::Java(_, case) if case.is_fragile())
    }

    pub fn needs_collections(&self) -> bool {
        matches!(self, Tree::Java(_, case) if case.needs_collections)
    }

    /// Whether the generator can tell that `actual` is right, and so the reference wrong.
    pub fn refutes(&self, reference: &[u8], actual: &[u8]) -> bool {
        matches!(self, Tree::Bytecode(_, case) if case.refutes(&String::from_utf8_lossy(reference), &String::from_utf8_lossy(actual)))
    }

    /// Smaller trees, of which each has one of its independent tests.
    pub fn parts(&self) -> Box<dyn Iterator<Item = Tree> + '_> {
        match self {
            Tree::Java(generator, case) => Box::new(case.parts().map(|part| Tree::Java(*generator, Arc::new(part)))),
            Tree::Bytecode(..) => Box::new(std::iter::empty()),
        }
    }

    /// Offers ever smaller trees, each time going on from the last one that `still_fails`.
    pub fn reduce(&self, still_fails: &mut dyn FnMut(Tree) -> bool) {
        match self {
            Tree::Java(generator, case) => {
                (**case).clone().reduce(&mut |case| still_fails(Tree::Java(*generator, Arc::new(case.clone()))));
            }
            Tree::Bytecode(generator, case) => {
                (**case).clone().reduce(&mut |case| still_fails(Tree::Bytecode(*generator, Arc::new(case.clone()))));
            }
        }
    }
}
