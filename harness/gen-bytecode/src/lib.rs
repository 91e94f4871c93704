//! Generates random JVM bytecode in shapes that `javac` never emits.
//!
//! `build` draws a typed [`tree`], `lower` turns it into instructions, and `link` adds what it uses of the support
//! classes. Every well-typed tree lowers to verifiable code that terminates, so `reduce` can cut it anywhere.
//!
//! A case starts at `Main.main`, whose optional argument is the number of warm-up rounds. It runs its test methods in
//! three phases, the first to teach the profile and the others to break it, and prints `label=checksum` after each.

#![forbid(unsafe_code)]

mod build;
mod draw;
mod link;
mod linkage;
mod lower;
mod ops;
mod reduce;
mod tree;

use arbitrary::Unstructured;
use ijen_classfile::symbolic::{self, Class};

/// How many random bytes a case can use. With fewer it only gets simpler.
pub const ENTROPY: usize = 8192;

/// A test method calls this one last, so that a JVM can see which level computed its part of the checksum.
pub const SEAL: &str = "Check::seal";

/// The methods that are much the same in every case.
pub const SCAFFOLDING: &[&str] = &["Main::main", "Check::*", "*::<init>"];

/// A generated program.
#[derive(Clone, Debug)]
pub struct Case {
    /// `None` for a linkage case, whose classes are its only structure.
    program: Option<tree::Program>,
    classes: Vec<Class>,
    features: Vec<&'static str>,
    release: u8,
}

/// Draws a valid, deterministic and terminating program for a JVM of this Java release, 8 or later.
pub fn generate(entropy: &mut Unstructured, release: u8) -> Case {
    let (program, features) = build::program(draw::Draw::new(entropy), release);
    let classes = link::classes(&program);
    Case::new(Some(program), classes, features, release)
}

/// Draws near-valid classes, and a `Main` that prints how each use of them ends: with a value or with which error.
pub fn generate_linkage(entropy: &mut Unstructured, release: u8) -> Case {
    let (subjects, feature) = linkage::subjects(draw::Draw::new(entropy), release);
    Case::new(None, linkage::with_driver(&subjects), vec![feature], release)
}

/// The name of every shape that [`generate_linkage`] can produce.
pub fn linkage_features() -> Vec<&'static str> {
    linkage::FEATURES.to_vec()
}

/// The name of every shape that [`generate`] can produce.
pub fn features() -> Vec<&'static str> {
    build::feature_names()
}

impl Case {
    fn new(program: Option<tree::Program>, mut classes: Vec<Class>, features: Vec<&'static str>, release: u8) -> Case {
        // JVMS 4.1: Java 8 has class version 52.
        classes.iter_mut().for_each(|class| class.major_version = class.major_version.min(44 + u16::from(release)));
        Case { program, classes, features, release }
    }

    /// The internal name and class file of each class.
    pub fn classes(&self) -> Vec<(String, Vec<u8>)> {
        symbolic::write_all(&self.classes).unwrap_or_else(|error| panic!("generator bug: {error}\n{}", self.text()))
    }

    /// The classes as `.jasm` text, which assembles to [`Case::classes`].
    pub fn text(&self) -> String {
        self.classes.iter().map(Class::to_string).collect::<Vec<_>>().join("\n")
    }

    /// The names of the shapes that were generated.
    pub fn features(&self) -> Vec<&'static str> {
        self.features.clone()
    }

    /// Whether `actual` is right by the specification wherever it differs from `reference`, a known fault of HotSpot's.
    pub fn refutes(&self, reference: &str, actual: &str) -> bool {
        self.program.is_none() && linkage::is_specified(&self.classes, reference, actual)
    }

    /// The smallest case found for which `still_fails` holds.
    pub fn reduce(self, still_fails: &mut dyn FnMut(&Case) -> bool) -> Case {
        let Case { program, classes, features, release } = self;
        let case = |program, classes| Case::new(program, classes, features.clone(), release);
        match program {
            Some(program) => {
                let (program, classes) = reduce::reduce(program, classes, &mut |program, classes| {
                    still_fails(&case(Some(program.clone()), classes.to_vec()))
                });
                case(Some(program), classes)
            }
            None => {
                let driven = |subjects: &[Class]| case(None, linkage::with_driver(subjects));
                driven(&linkage::reduce(classes[1..].to_vec(), |subjects| still_fails(&driven(subjects))))
            }
        }
    }
}
