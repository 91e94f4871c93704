//! Each process of HotSpot draws flags of its own.

use std::collections::BTreeSet;

use crate::starting::write_wrapper;
use crate::support::Sandbox;

const FUZZ: &str = "fuzz --gen bytecode --cases 1 --target-java java --no-reduce";

fn flags_that_ran(sandbox: &Sandbox, out: &str) -> BTreeSet<String> {
    let summary = sandbox.json(&format!("{out}/summary.json"));
    summary["flags"]
        .as_object()
        .unwrap()
        .values()
        .flat_map(|flags| flags.as_object().unwrap().keys().cloned())
        .collect()
}

#[test]
fn the_seed_draws_the_flags_and_those_that_the_target_refuses_are_left_out() {
    let sandbox = Sandbox::new();
    write_wrapper(&sandbox, "case \"$*\" in *UseG1GC* | *UseParallelGC* | *UseZGC* | *Shenandoah*) exit 1 ;; esac");
    let runs =
        [("first", "--seed 1"), ("again", "--seed 1"), ("other", "--seed 2"), ("fixed", "--seed 1 --fixed-flags")];
    let [first, again, other, fixed] = runs.map(|(out, options)| {
        sandbox.cupping(&format!("{FUZZ} --modes tier1,tier4,warm,osr --strict {options} --out {out}")).exits(0);
        flags_that_ran(&sandbox, out)
    });
    assert_eq!(first, again);
    assert_ne!(first, other);
    assert!(fixed.is_subset(&first) && first.len() > fixed.len() + 5, "{first:#?}");
}

#[test]
fn a_finding_keeps_its_flags_and_bisection_names_the_one_that_it_needs() {
    let sandbox = Sandbox::new();
    write_wrapper(&sandbox, "case \"$*\" in *Canary | *-version) ;; *StressSeed*) echo wrong ;; esac");
    sandbox.cupping(&format!("{FUZZ} --modes tier4 --seed 1 --out out")).exits(1);
    let finding = sandbox.finding("out", "wrong-output");
    let stored = sandbox.json(&format!("{finding}/finding.json"))["setup"]["flags"].clone();

    // As if a later release drew other flags from the seed.
    sandbox.write(&format!("{finding}/original/case.json"), r#"{"main": "Main", "flag_seed": 99}"#);
    sandbox.cupping(&format!("bisect {finding}")).exits(0);
    let needed = sandbox.json(&format!("{finding}/finding.json"))["blame"]["setup"]["flags"].clone();
    let seed = stored.as_array().unwrap().iter().filter(|flag| flag.to_string().contains("StressSeed"));
    assert_eq!(needed.as_array().unwrap()[..], seed.cloned().collect::<Vec<_>>());
    assert_eq!(needed.as_array().unwrap().len(), 1);
}

#[test]
fn graal_gets_its_own_options_in_the_spelling_of_its_release() {
    let sandbox = Sandbox::new();
    let graal = r#"case "$*" in
        *PrintFlagsFinal*) echo ' bool UseJVMCICompiler = true {product}' ;;
        *JVMCIPrintProperties*) printf 'jdk.graal.%s = true\n' CompilationFailureAction PartialEscapeAnalysis; exit ;;
        *Canary | *-version | *-Xint* | *jdk.graal.PartialEscapeAnalysis=false*) ;;
        *) echo wrong ;;
    esac"#;
    write_wrapper(&sandbox, graal);
    let fuzz = format!("{FUZZ} --modes tier4 --seed 1 --fixed-flags --out out");
    sandbox.cupping(&fuzz).exits(1).says("wrong-output in Graal's escape analysis");
    assert!(flags_that_ran(&sandbox, "out").contains("-Djdk.graal.CompilationFailureAction=ExitVM"));
}
