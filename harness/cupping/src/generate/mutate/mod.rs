//! New cases from existing programs, by edits of their class files.
//!
//! The reference is the oracle, so a mutant need not mean what its parent did. It only has to verify: each edit is drawn
//! with little care, its frames are inferred, and it is dropped if that fails.

mod body;
mod code;
mod hierarchy;
mod mutations;
mod opcodes;
mod splice;

use anyhow::{Context, Result, anyhow};
use ijen::{Jdk, Library};
use ijen_classfile::symbolic::Class;
use ijen_classfile::{Method, mutf8};

use crate::build::Program;
use crate::build::javac::Javac;
use crate::case::files::{self, Files};
use crate::case::{Case, Settings, classes};
use crate::freedoms::{LOOSE_FUNCTIONS, LOOSE_MATH};
use crate::random::Random;
use body::Body;
use hierarchy::Hierarchy;
use mutations::{Attempt, MUTATIONS, Meaning, Mutation};
pub use opcodes::{computes, patch, substitutes, with_another_opcode};
use splice::Donor;

/// The start of each mutant's name.
pub const PREFIX: &str = "mutant-";

/// How often one mutation is drawn again before it is given up.
const ATTEMPTS: usize = 8;

pub struct Mutator {
    library: Library,
    /// What inserted code calls.
    support: Files,
}

pub struct Mutant {
    pub case: Case,
    /// The names of its mutations.
    pub mutations: Vec<&'static str>,
}

pub fn mutation_names() -> impl Iterator<Item = &'static str> {
    MUTATIONS.iter().map(|mutation| mutation.name)
}

/// Whether a change of its meaning could make it corrupt the heap of a sound JVM, or make its threads race.
pub fn is_fragile(files: &Files) -> bool {
    let starts_threads =
        |call: &str| call.starts_with("Thread") && call.contains(".start") || call.contains("Executor");
    classes::library_members(files).iter().any(|call| call.starts_with("Unsafe.") || starts_threads(call))
}

impl Mutator {
    pub fn new(jdk: &Jdk, javac: &Javac) -> Result<Mutator> {
        let library = Library::open(jdk).context("cannot read the JDK's classes")?;
        let source = files::from_text([("Mutation.java", include_str!("Mutation.java"))]);
        let support = javac.compile(&source, &["--release=8".to_owned()])?.map_err(|errors| anyhow!(errors))?;
        Ok(Mutator { library, support })
    }

    /// The mutant that `seed` makes of `parent`, perhaps with statements of `other`.
    pub fn mutant(&self, parent_name: &str, parent: &Program, other: &Program, seed: u64) -> Mutant {
        let random = &mut Random::new(seed);
        let donor = random.percent(40).then(|| Donor::new(other, parent, seed)).flatten();
        let may_change = !is_fragile(&parent.files) && random.percent(70);
        let weight = |row: &Mutation| if may_change || row.meaning == Meaning::Kept { row.weight } else { 0 };

        let mut files = parent.files.clone();
        files.extend(self.support.clone());
        files.extend(donor.iter().flat_map(|donor| donor.files.clone()));
        let mut applied = Vec::new();
        for _ in 0..random.one_of([1, 1, 2, 3]) {
            let Some((path, method)) = choose_method(&parent.files, random) else { break };
            let focus = random.below(1000);
            for _ in 0..random.one_of([1, 2, 3, 5, 8]) {
                let mutation = random.weighted(MUTATIONS, weight).expect("some mutations keep the meaning");
                let attempt = |_| self.apply(mutation, &files, (&path, method), focus, donor.as_ref(), random);
                if let Some(bytes) = (0..ATTEMPTS).find_map(attempt) {
                    files.insert(path.clone(), bytes);
                    applied.push(mutation.name);
                }
            }
        }
        let has_splice = applied.contains(&"splice");
        if !has_splice {
            files.retain(|path, _| parent.files.contains_key(path) || self.support.contains_key(path));
        }

        let mut settings = Settings {
            main: Some(parent.main.clone()),
            parent: Some(parent_name.to_owned()),
            lineage: None,
            // A mutant may never end, and waiting for it must not take over the run.
            timeout_seconds: Some(1),
            seed,
            ..parent.settings.clone()
        };
        settings.contained &= !has_splice || other.settings.contained;
        // The parent may have allowed for the last bit of `Math`'s results, but its mutant need not.
        settings.loose_math &= !calls_loose_math(&files);
        settings.flags.retain(|flag| flag != LOOSE_MATH);
        settings.ijen_flags.retain(|flag| flag != LOOSE_MATH);
        Mutant { case: Case { name: format!("{PREFIX}{seed}"), files, settings, tree: None }, mutations: applied }
    }

    /// The class after one try at a mutation, if that has worked.
    fn apply(
        &self,
        mutation: &Mutation,
        files: &Files,
        (path, method): (&str, usize),
        focus: usize,
        donor: Option<&Donor>,
        random: &mut Random,
    ) -> Option<Vec<u8>> {
        let mut hierarchy = Hierarchy { program: files, library: &self.library };
        let file = classes::parse(&files[path])?;
        // The analyses rely on code that verifies.
        ijen_classfile::verify(&file, file.name(), &mut hierarchy).ok()?;
        let mut class = Class::read(&file).ok()?;
        let mut attempt = Attempt { body: Body::of(&file, &class, method)?, random, focus, donor };
        (mutation.apply)(&mut attempt)?;
        class.methods[method] = attempt.body.method;
        let bytes = class.write(&mut hierarchy).ok()?;
        ijen_classfile::verify(&classes::parse(&bytes)?, file.name(), &mut hierarchy).ok()?;
        Some(bytes)
    }
}

fn calls_loose_math(files: &Files) -> bool {
    let is_loose = |name: &str| LOOSE_FUNCTIONS.split(' ').any(|loose| loose == name);
    classes::library_members(files).iter().filter_map(|call| call.strip_prefix("Math.")).any(is_loose)
}

/// A class and the position of one of its methods. What gets hot is seldom `main` or an initializer.
fn choose_method(files: &Files, random: &mut Random) -> Option<(String, usize)> {
    let weight = |method: &Method| {
        let size = method.code.as_ref().map_or(0, |code| code.bytecode.len().min(400));
        if matches!(&*mutf8::to_str(method.name), "main" | "<clinit>" | "<init>") { size.div_ceil(8) } else { size }
    };
    let mut methods = Vec::new();
    for (path, bytes) in files::with_extension(files, ".class") {
        if let Some(class) = classes::parse(bytes).filter(|class| class.name() != code::SUPPORT.as_bytes()) {
            methods.extend(class.methods.iter().enumerate().map(|(index, method)| (path, index, weight(method))));
        }
    }
    random.weighted(&methods, |&(.., weight)| weight).map(|&(path, index, _)| (path.to_owned(), index))
}
