//! Where cases come from. Generators know nothing of engines; this is all that the harness knows of generators.

pub mod mutate;

use std::fmt;
use std::sync::Arc;

use arbitrary::Unstructured;
use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::case::files::{self, Files};
use crate::case::{Case, Settings};
use crate::random::mix;

const CASES_PER_PROCESS: u64 = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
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
}

impl fmt::Display for Generator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

impl Generator {
    /// `release` is the newest Java that the case may need, if not the JDK's own.
    pub fn case(self, seed: u64, release: Option<u8>) -> Case {
        let length = match self {
            Generator::Java | Generator::Threads => cupping_gen_java::ENTROPY,
            Generator::Bytecode | Generator::Linkage => cupping_gen_bytecode::ENTROPY,
        };
        self.case_from(&entropy(seed, length), seed, release)
    }

    /// `seed` names the case and seeds its stress modes.
    pub fn case_from(self, entropy: &[u8], seed: u64, release: Option<u8>) -> Case {
        let choices = &mut Unstructured::new(entropy);
        let mut options = self.java_options();
        options.release = release.unwrap_or(options.release);
        let bytecode = |case| Tree::Bytecode(self, Arc::new(case));
        let tree = match self {
            Generator::Java | Generator::Threads => {
                Tree::Java(self, Arc::new(cupping_gen_java::generate_with(choices, options)))
            }
            Generator::Bytecode => bytecode(cupping_gen_bytecode::generate(choices, options.release)),
            Generator::Linkage => bytecode(cupping_gen_bytecode::generate_linkage(choices, options.release)),
        };
        let (main, mut ijen_flags) = (Some("Main".to_owned()), self.ijen_flags(seed));
        if let Tree::Java(_, case) = &tree {
            ijen_flags.extend(case.methods_to_inline().map(|method| format!("-XX:CompileCommand=inline,{method}")));
        }
        let settings = Settings { main, ijen_flags, contained: true, release, seed, ..Settings::default() };
        Case { name: format!("{self}-{seed}"), files: tree.files(), settings, tree: Some(tree) }
    }

    fn java_options(self) -> cupping_gen_java::Options {
        cupping_gen_java::Options { threads: self == Generator::Threads, ..Default::default() }
    }

    fn ijen_flags(self, seed: u64) -> Vec<String> {
        let (seal, scaffolding) = match self {
            Generator::Java | Generator::Threads => (cupping_gen_java::SEAL, cupping_gen_java::SCAFFOLDING),
            Generator::Bytecode => (cupping_gen_bytecode::SEAL, cupping_gen_bytecode::SCAFFOLDING),
            Generator::Linkage => return Vec::new(),
        };
        // Level 4 takes most of the time. It is spared, in all but one of so many cases, what is the same in each of
        // them, and what `osr` and `schedule` compile anyway.
        let savings =
            [(16, format!("-XX:DontOptimize={}", scaffolding.join(","))), (5, "-XX:-UseOnStackReplacement".to_owned())];
        let savings = savings.into_iter().filter(|&(cases, _)| !mix(seed).is_multiple_of(cases));
        savings.map(|(_, flag)| flag).chain([format!("-XX:CountCallers={seal}")]).collect()
    }

    /// Every feature that its cases can have.
    pub fn features(self) -> Vec<&'static str> {
        match self {
            Generator::Java | Generator::Threads => cupping_gen_java::features(self.java_options()),
            Generator::Bytecode => cupping_gen_bytecode::features(),
            Generator::Linkage => cupping_gen_bytecode::linkage_features(),
        }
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

    /// Whether the generator can tell that `actual` is right, and so the reference wrong.
    pub fn refutes(&self, reference: &[u8], actual: &[u8]) -> bool {
        matches!(self, Tree::Bytecode(_, case) if case.refutes(&String::from_utf8_lossy(reference), &String::from_utf8_lossy(actual)))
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

/// The seed of a run's `index`th case. The first is the run's own, so `--seed S --cases 1` repeats the case named for S.
pub fn case_seed(run_seed: u64, index: u64) -> u64 {
    // 40 bits keep a seed short to type and exact in JavaScript.
    run_seed ^ (mix(index) >> 24)
}

/// Seeds the flags of the process that runs a run's `index`th case. Many cases share one, since starting it is slow.
pub fn flag_seed(run_seed: u64, index: u64) -> u64 {
    case_seed(run_seed, index / CASES_PER_PROCESS)
}

fn entropy(seed: u64, length: usize) -> Vec<u8> {
    let word = |step: u64| mix(mix(seed).wrapping_add(step.wrapping_mul(0x9e37_79b9_7f4a_7c15))).to_le_bytes();
    (1..=length.div_ceil(8) as u64).map(word).collect::<Vec<_>>().into_flattened()
}
