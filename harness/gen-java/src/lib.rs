//! Random Java programs for testing JIT compilers, and their reduction.
//!
//! A program is valid, deterministic and terminating by construction. `Main.main` calls each test method `args[0]`
//! times (20 by default) in each of three phases: the first teaches the profile and the others break it. Every value
//! flows into a checksum, printed as `label.phase=value`.

mod expr;
mod generate;
mod print;
mod reduce;
mod tree;
mod walk;

use std::collections::HashSet;

use arbitrary::Unstructured;

/// Bytes of input that are enough for any case. Less gives a duller program, never an invalid one.
pub const ENTROPY: usize = 32 * 1024;

/// Each call of a test method hands its checksum to this method, where a JVM can see which level computed it.
pub const SEAL: &str = "Main::seal";

/// The methods that are much the same in every case.
pub const SCAFFOLDING: &[&str] = &["Main::main", "Main::report", "Main::input", "Main::mix"];

/// How many operations each case of a [`tour`] is about.
const OPERATIONS_PER_CASE: usize = 40;

/// What may vary besides the random input.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The program compiles with `javac --release` of this number, which is 8 or more.
    pub release: u8,
    /// The program gains test methods until it has about this many statements.
    pub statements: usize,
    /// The program starts threads. Its output still does not depend on their schedule.
    pub threads: bool,
    /// The program uses the Vector API, and needs release 17 or later.
    pub vectors: bool,
    /// The test methods are nests of loops in which much is dead, so that not every value shows in the output.
    pub tangles: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options { release: 25, statements: 76, threads: false, vectors: false, tangles: false }
    }
}

/// One program: the class `Main`, with every other class nested in it.
#[derive(Clone, Debug)]
pub struct Case {
    main: tree::Class,
    features: Vec<&'static str>,
    /// It is about write barriers, whose faults show only if the young generation is collected.
    pub needs_collections: bool,
}

impl Case {
    /// The text of `Main.java`.
    pub fn source(&self) -> String {
        print::source(&self.main)
    }

    /// The shapes and the sections of the table that the generator put into this case, sorted. They are among [`features`].
    pub fn features(&self) -> Vec<&'static str> {
        self.features.clone()
    }

    /// Library methods that stand between this case and an intrinsic, and are too large for the usual inlining.
    pub fn methods_to_inline(&self) -> impl Iterator<Item = &'static str> {
        let sections = generate::TABLE.sections.iter().filter(|section| self.features.contains(&section.name));
        sections.flat_map(|section| section.methods_to_inline.iter().copied())
    }

    /// The module that `javac` and the JVM have to be told to add.
    pub fn module(&self) -> Option<&'static str> {
        self.features.iter().any(|feature| feature.starts_with("vector-")).then_some(print::VECTOR_MODULE)
    }

    /// Whether an edit of its text could make it corrupt the heap of a sound JVM, or make its threads race.
    pub fn is_fragile(&self) -> bool {
        let source = self.source();
        source.contains("UNSAFE") || source.contains("ThreadFactory")
    }

    fn with_main(&self, main: tree::Class) -> Case {
        Case { main, features: self.features.clone(), ..*self }
    }

    /// For each test method, a case that has only that test.
    pub fn parts(&self) -> impl Iterator<Item = Case> {
        reduce::parts(self)
    }

    /// Shrinks the case for as long as `still_fails` accepts a smaller one. Every candidate compiles and terminates.
    pub fn reduce(self, still_fails: &mut dyn FnMut(&Case) -> bool) -> Case {
        reduce::reduce(self, still_fails)
    }
}

/// Every shape and section that a case can have.
pub fn features(options: Options) -> Vec<&'static str> {
    generate::shape_names(options)
}

/// Generates a case for the newest language level.
pub fn generate(input: &mut Unstructured) -> Case {
    generate_with(input, Options::default())
}

/// Generates a case.
pub fn generate_with(input: &mut Unstructured, options: Options) -> Case {
    generate::case(input, options, &[])
}

/// Cases that together have each operation of the table that the release has. `entropy` gives the input for each.
pub fn tour(mut entropy: impl FnMut() -> Vec<u8>, options: Options) -> Vec<Case> {
    let mut seen = HashSet::new();
    let mut operations: Vec<_> = generate::TABLE.operations().filter(|each| each.since <= options.release).collect();
    operations.retain(|each| each.is_drawn() && (options.vectors || each.topic != generate::Topic::Vectors));
    // A row repeats a value of a variable to give it more weight.
    operations.retain(|each| seen.insert(each.to_string()));
    let case = |some| generate::case(&mut Unstructured::new(&entropy()), options, some);
    operations.chunks(OPERATIONS_PER_CASE).map(case).collect()
}
