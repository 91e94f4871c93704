//! Where cases come from. Generators know nothing of engines.

pub mod mutate;

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use arbitrary::Unstructured;
use clap::ValueEnum;

pub use crate::case::Generator;
use crate::case::{Case, Settings, Tree};
use crate::random::mix;

const CASES_PER_PROCESS: u64 = 48;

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

impl Case {
    /// The case for an input of `cargo fuzz`. Generators draw from its start, so its last byte is free to be the seed.
    pub fn from_fuzzer_input(generator: Generator, input: &[u8], release: Option<u8>) -> Case {
        generator.case_from(input, input.last().map_or(0, |&last| last.into()), release)
    }

    /// A case that a run has stored, under the name that it had there. It gets its tree back if its generator still makes
    /// the same files from its seed.
    pub fn read_stored(folder: &Path, name: Option<String>) -> Result<Case> {
        let mut case = Case::read_folder(folder)?;
        case.name = name.unwrap_or(case.name);
        let generator = case.name.split_once('-').and_then(|(name, _)| Generator::from_str(name, false).ok());
        if let Some(fresh) = generator.map(|generator| generator.case(case.settings.seed, case.settings.release))
            && fresh.readable_files().iter().all(|(path, bytes)| case.files.get(path) == Some(bytes))
        {
            (case.files, case.tree) = (fresh.files, fresh.tree);
        }
        Ok(case)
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
