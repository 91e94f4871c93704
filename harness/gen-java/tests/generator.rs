//! Checks generated and reduced programs against the real `javac` and `java`.

use std::collections::BTreeSet;
use std::process::Command;

use arbitrary::Unstructured;
use cupping_gen_java::{Case, ENTROPY, Options, features, generate, generate_with, tour};

fn bytes(seed: u64, length: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..length).map(|_| random.u8(..)).collect()
}

fn case(seed: u64) -> Case {
    generate(&mut Unstructured::new(&bytes(seed, ENTROPY)))
}

/// Fails if a program is invalid or misbehaves, and returns the counts that `Judge.java` ends with.
fn judge(sources: impl IntoIterator<Item = String>, release: u8, mutants: i32) -> Vec<u32> {
    let folder = tempfile::tempdir().unwrap();
    for (number, source) in sources.into_iter().enumerate() {
        std::fs::write(folder.path().join(format!("{number:05}.java")), source).unwrap();
    }
    let output = Command::new(ijen_home::Jdk::find(None).unwrap().tool("java"))
        // The judge's instrumented classes have no stack maps.
        .args(["-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"])
        .args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx256m", "--add-modules=jdk.incubator.vector"])
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/Judge.java"))
        .arg(folder.path())
        .args([release.to_string(), mutants.to_string()])
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    if !output.status.success() || text.lines().count() != 1 {
        panic!("in {}:\n{text}{}", folder.keep().display(), String::from_utf8_lossy(&output.stderr));
    }
    text.split_whitespace().map(|count| count.parse().unwrap()).collect()
}

#[test]
fn programs_are_valid_and_sensitive() {
    let counts = judge((0..100).map(|seed| case(seed).source()), 25, 8);
    println!(
        "{} of {} mutants changed the output; {} of {} outside checksum lines",
        counts[0], counts[1], counts[2], counts[3]
    );
    assert!(counts[0] * 100 >= counts[1] * 82, "{counts:?}");
}

#[test]
fn every_operation_of_the_table_compiles_and_accepts_its_operands() {
    for (release, mutants) in [(25, 0), (8, -1)] {
        let (mut seeds, options) =
            (0.., Options { release, statements: 0, vectors: release > 8, ..Options::default() });
        let cases = tour(|| bytes(seeds.next().unwrap(), ENTROPY), options);
        assert!(cases.len() > 20, "{}", cases.len());
        judge(cases.iter().map(Case::source), release, mutants);
    }
}

#[test]
fn programs_keep_to_an_older_language_level() {
    for release in [8, 17] {
        let options = Options { release, ..Options::default() };
        judge(
            (0..25).map(|seed| generate_with(&mut Unstructured::new(&bytes(seed, ENTROPY)), options).source()),
            release,
            -1,
        );
    }
}

#[test]
fn programs_with_threads_repeat_their_output() {
    for (release, mutants) in [(25, 0), (8, -1)] {
        let options = Options { release, threads: true, ..Options::default() };
        let case = |seed| generate_with(&mut Unstructured::new(&bytes(seed, ENTROPY)), options);
        judge((0..25).map(|seed| case(seed).source()), release, mutants);
    }
}

#[test]
fn programs_with_vectors_repeat_their_output() {
    let options = Options { vectors: true, ..Options::default() };
    judge((0..12).map(|seed| generate_with(&mut Unstructured::new(&bytes(seed, ENTROPY)), options).source()), 25, 0);
}

#[test]
fn tangles_end_and_repeat_their_output() {
    for (release, mutants) in [(25, 0), (8, -1)] {
        let options = Options { release, tangles: true, ..Options::default() };
        let case = |seed| generate_with(&mut Unstructured::new(&bytes(seed, ENTROPY)), options);
        judge((0..30).map(|seed| case(seed).source()), release, mutants);
    }
}

#[test]
fn each_part_is_a_valid_program_with_one_test() {
    let parts: Vec<String> =
        (0..6).flat_map(|seed| case(seed).parts().collect::<Vec<_>>()).map(|it| it.source()).collect();
    assert!(parts.len() > 12 && parts.iter().all(|part| part.matches("static long test").count() == 1));
    judge(parts, 25, 0);
}

#[test]
fn short_input_gives_valid_programs() {
    judge(
        (0..20).map(|seed| generate(&mut Unstructured::new(&bytes(seed, (seed * seed * 4) as usize))).source()),
        25,
        0,
    );
}

#[test]
fn every_shape_occurs_and_the_entropy_suffices() {
    let plain = Options::default();
    let special =
        [Options { threads: true, ..plain }, Options { vectors: true, ..plain }, Options { tangles: true, ..plain }];
    for (options, cases) in [(plain, 1500)].into_iter().chain(special.map(|options| (options, 150))) {
        let mut seen = BTreeSet::new();
        for seed in 0..cases {
            let data = bytes(seed, ENTROPY);
            let mut input = Unstructured::new(&data);
            seen.extend(generate_with(&mut input, options).features());
            assert!(!input.is_empty(), "seed {seed}");
        }
        let is_its_own = |feature: &&str| cases > 1000 || !features(plain).contains(feature);
        let missing: Vec<_> =
            features(options).into_iter().filter(is_its_own).filter(|it| !seen.contains(it)).collect();
        assert!(missing.is_empty() && seen.iter().all(|seen| features(options).contains(seen)), "{missing:?}");
    }
}

#[test]
fn candidates_of_reduction_compile() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut sample = Vec::new();
    for seed in 0..4 {
        case(seed).reduce(&mut |candidate| {
            if random.u8(..) < 12 {
                sample.push(candidate.source());
            }
            random.u8(..) < 25 && candidate.source().contains("report(\"test")
        });
    }
    assert!(sample.len() > 40, "{}", sample.len());
    judge(sample, 25, -1);
}

#[test]
fn reduction_leaves_little_but_the_cause() {
    let guilty = |case: &Case| case.source().contains("continue ");
    let reduced = (0..).map(case).find(guilty).unwrap().reduce(&mut |candidate| guilty(candidate));
    assert!(guilty(&reduced) && reduced.source().lines().count() < 20, "{}", reduced.source());
}
