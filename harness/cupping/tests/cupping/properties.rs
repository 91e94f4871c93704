//! Seeded properties of the pipeline's stages.

use std::time::Duration;

use clap::ValueEnum;
use cupping::build;
use cupping::build::javac::Javac;
use cupping::case::Case;
use cupping::engine::outside::Outside;
use cupping::engine::{End, Engine, Setup};
use cupping::generate::Generator;
use cupping::process::server::{receive, send};
use cupping::report::escape;
use cupping::triage::{first_true, minimize};
use proptest::collection::{btree_set, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::support::{Sandbox, jdk};

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// libFuzzer and `proptest` hand the generators short and lopsided inputs that no seed does.
#[test]
fn any_entropy_makes_a_program_that_runs_to_its_end() {
    let javac = std::sync::Arc::new(Javac::new(&jdk(), 1).unwrap());
    let java = Outside::new(&jdk().tool("java"), Default::default(), javac.clone(), 1).unwrap();
    let entropy = vec(prop_oneof![any::<u8>(), Just(0), Just(255)], 0..4000);
    proptest!(seeded(40), |(generator in select(Generator::value_variants()), entropy in entropy)| {
        let program = build::build(&generator.case_from(&entropy, 0, None), &javac).unwrap().map_err(TestCaseError::fail)?;
        let run = java.run(&program, &Setup::default(), Duration::from_secs(60)).unwrap();
        prop_assert_eq!(run.end, End::Exit(0), "{}", run.stderr);
    });
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn a_saved_case_is_the_case_of_its_seed(generator in select(Generator::value_variants()), seed: u64) {
        let sandbox = Sandbox::new();
        sandbox.cupping(&format!("gen --gen {generator} --seed {seed} --out case")).exits(0);
        let (saved, case) = (Case::read_folder(&sandbox.path("case")).unwrap(), generator.case(seed, None));
        prop_assert_eq!(&saved.settings, &case.settings);
        prop_assert!(saved.files == case.readable_files());
    }

    #[test]
    fn minimizing_keeps_exactly_what_is_needed(needed in btree_set(0..100, 0..6)) {
        let kept = minimize((0..100).collect(), |items| Ok(needed.iter().all(|item| items.contains(item)))).unwrap();
        prop_assert_eq!(kept, Vec::from_iter(needed));
    }

    #[test]
    fn bisection_finds_the_first_failure(first in prop_oneof![0..3usize, 0..6000usize]) {
        prop_assert_eq!(first_true(0..5000, |limit| Ok(limit >= first)).unwrap(), first.min(5000));
    }

    #[test]
    fn escaped_text_holds_no_markup(text in vec(prop_oneof![any::<char>(), (0..128u8).prop_map(char::from)], 0..50)) {
        let escaped = escape(&String::from_iter(text));
        let is_markup = |letter: char| "<>\"'".contains(letter) || letter < ' ' && !"\n\t".contains(letter);
        prop_assert!(!escaped.contains(is_markup));
        prop_assert_eq!(escaped.matches('&').count(), escaped.matches("&#").count());
    }

    #[test]
    fn messages_survive_the_wire(message in vec(vec(any::<u8>(), 0..20), 0..5)) {
        let mut wire = Vec::new();
        send(&mut wire, &message.iter().map(Vec::as_slice).collect::<Vec<_>>()).unwrap();
        prop_assert!(receive(&mut &wire[..wire.len() - 1]).is_err());
        prop_assert_eq!(receive(&mut &wire[..]).unwrap(), message);
    }
}
