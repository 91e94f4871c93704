//! Where cases come from. Generators know nothing of engines.

pub mod mutate;

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use arbitrary::Unstructured;
use clap::ValueEnum;

pub use crate::case::Generator;
use crate::case::{Case, Lineage, Settings, Tree};
use crate::random::{Random, mix};

const CASES_PER_PROCESS: u64 = 320;

impl Generator {
    /// `release` is the newest Java that the case may need, if not the JDK's own.
    pub fn case(self, seed: u64, release: Option<u8>) -> Case {
        self.case_from(&entropy(seed, self.entropy_length()), seed, release)
    }

    fn entropy_length(self) -> usize {
        match self {
            Generator::Java | Generator::Threads | Generator::Vectors | Generator::Tangles => cupping_gen_java::ENTROPY,
            Generator::Bytecode | Generator::Linkage => cupping_gen_bytecode::ENTROPY,
        }
    }

    /// `seed` names the case and seeds its stress modes.
    pub fn case_from(self, entropy: &[u8], seed: u64, release: Option<u8>) -> Case {
        self.drawn_case(&mut Unstructured::new(entropy), seed, release)
    }

    fn drawn_case(self, choices: &mut Unstructured, seed: u64, release: Option<u8>) -> Case {
        let mut options = self.java_options();
        options.release = release.unwrap_or(options.release);
        let bytecode = |case| Tree::Bytecode(self, Arc::new(case));
        let tree = match self {
            Generator::Java | Generator::Threads | Generator::Vectors | Generator::Tangles => {
                Tree::Java(self, Arc::new(cupping_gen_java::generate_with(choices, options)))
            }
            Generator::Bytecode => bytecode(cupping_gen_bytecode::generate(choices, options.release)),
            Generator::Linkage => bytecode(cupping_gen_bytecode::generate_linkage(choices, options.release)),
        };
        let (main, mut ijen_flags) = (Some("Main".to_owned()), self.ijen_flags(seed));
        let mut flags = Vec::new();
        if let Tree::Java(_, case) = &tree {
            ijen_flags.extend(case.methods_to_inline().map(|method| format!("-XX:CompileCommand=inline,{method}")));
            flags.extend(case.module().map(|module| format!("--add-modules={module}")));
        }
        let settings = Settings {
            main,
            flags,
            ijen_flags,
            contained: true,
            loose_math: true,
            release,
            seed,
            ..Settings::default()
        };
        Case { name: format!("{self}-{seed}"), files: tree.files(), settings, tree: Some(tree) }
    }

    fn java_options(self) -> cupping_gen_java::Options {
        let (threads, vectors) = (self == Generator::Threads, self == Generator::Vectors);
        let usual = cupping_gen_java::Options::default().statements;
        // C2 needs ten times as long for an operation on vectors as for another.
        let statements = if vectors { usual / 2 } else { usual };
        cupping_gen_java::Options {
            statements,
            threads,
            vectors,
            tangles: self == Generator::Tangles,
            ..Default::default()
        }
    }

    fn ijen_flags(self, seed: u64) -> Vec<String> {
        let (seal, scaffolding) = match self {
            Generator::Java | Generator::Threads | Generator::Vectors | Generator::Tangles => {
                (cupping_gen_java::SEAL, cupping_gen_java::SCAFFOLDING)
            }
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

    /// The generator whose features it shares.
    pub fn family(self) -> Generator {
        if matches!(self, Generator::Threads | Generator::Vectors | Generator::Tangles) {
            Generator::Java
        } else {
            self
        }
    }

    /// Every feature that its cases can have.
    pub fn features(self) -> Vec<&'static str> {
        match self {
            Generator::Java | Generator::Threads | Generator::Vectors | Generator::Tangles => {
                cupping_gen_java::features(self.java_options())
            }
            Generator::Bytecode => cupping_gen_bytecode::features(),
            Generator::Linkage => cupping_gen_bytecode::linkage_features(),
        }
    }
}

impl Lineage {
    /// That of a case which came straight from its seed.
    pub fn of(generator: Generator, seed: u64) -> Lineage {
        Lineage { generator, parts: vec![(0, seed)] }
    }

    fn entropy(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for &(offset, seed) in &self.parts {
            bytes.truncate(offset);
            bytes.extend(entropy(seed, self.generator.entropy_length().saturating_sub(offset)));
        }
        bytes
    }

    pub fn case(&self, seed: u64, release: Option<u8>) -> Case {
        let mut case = self.generator.case_from(&self.entropy(), seed, release);
        case.name.insert_str(0, "bred-");
        case.settings.lineage = Some(self.clone());
        case
    }

    /// A generator first draws what a case is about, and then one method after another. An offspring has the choices of
    /// its parent up to some point, and its own from there on.
    pub fn offspring(&self, seed: u64, release: Option<u8>) -> Lineage {
        let entropy = self.entropy();
        let mut choices = Unstructured::new(&entropy);
        self.generator.drawn_case(&mut choices, seed, release);
        let used = entropy.len() - choices.len();
        let cut = used / 8 + Random::new(seed).below(used / 2 + 1);
        let kept = self.parts.iter().copied().filter(|&(offset, _)| offset < cut);
        Lineage { generator: self.generator, parts: kept.chain([(cut, seed)]).collect() }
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
        let Settings { seed, release, .. } = case.settings;
        let lineage = case.settings.lineage.clone().or(generator.map(|generator| Lineage::of(generator, seed)));
        let Some(whole) = lineage.map(|lineage| lineage.case(seed, release)) else { return Ok(case) };
        let is_stored =
            |fresh: &Case| fresh.readable_files().iter().all(|(path, bytes)| case.files.get(path) == Some(bytes));
        if let Some(fresh) = [whole.clone()].into_iter().chain(whole.parts()).find(is_stored) {
            (case.files, case.tree) = (fresh.files, fresh.tree);
        }
        Ok(case)
    }

    /// For each of a generated case's independent tests, a case that has only that one.
    pub fn parts(&self) -> impl Iterator<Item = Case> {
        self.tree.iter().flat_map(Tree::parts).map(|tree| Case {
            files: tree.files(),
            tree: Some(tree),
            ..self.clone()
        })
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
