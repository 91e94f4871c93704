//! `jtests/`, `corpus/` and fresh cases on ijen, in every mode, against the real `java`.

use std::path::{Path, PathBuf};

use crate::support::Sandbox;

const EVERY_MODE: &str = "interp,tier1,tier2,tier3,tier4,warm,osr,deopt,gc,schedule,default";

fn repository(folder: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder).canonicalize().unwrap()
}

/// Findings stay under `target/`, so that the command in the failure message still works afterwards.
fn passes(name: &str, arguments: &str) -> serde_json::Value {
    let out = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let _ = std::fs::remove_dir_all(&out);
    let sandbox = Sandbox::new();
    sandbox.cupping(&format!("{arguments} --strict --no-reduce --timeout 15s --out {out:?}")).exits(0);
    sandbox.json(out.join("summary.json").to_str().unwrap())
}

#[test]
fn jtests() {
    let topics = repository("jtests").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let topics: String =
        topics.filter(|path| path.is_dir() && !path.ends_with("bench")).map(|path| format!(" {path:?}")).collect();
    passes("jtests", &format!("check --modes {EVERY_MODE} {topics}"));
}

#[test]
fn corpus() {
    passes("corpus", &format!("check --modes {EVERY_MODE} {:?}", repository("corpus")));
}

#[test]
fn near_valid_classes_link_or_fail_alike() {
    passes("linkage", "fuzz --gen linkage --modes interp,tier1,tier4 --seed 1 --cases 100");
}

#[test]
fn programs_with_threads_agree() {
    passes("threads", "fuzz --gen threads --modes interp,warm,gc,default --seed 1 --cases 8");
}

#[test]
fn programs_with_vectors_agree() {
    passes("vectors", "fuzz --gen vectors --modes warm --seed 1 --cases 2");
}

#[test]
fn mutants_agree() {
    let parents = repository("jtests/arithmetic");
    let arguments = format!("fuzz --mutate {parents:?} --modes tier3,warm --seed 1 --cases 6 --no-reduce --out out");
    let sandbox = Sandbox::new();
    sandbox.cupping(&arguments).exits(0);
    assert!(sandbox.json("out/summary.json")["modes"]["warm"]["runs"].as_u64().unwrap() > 0);
}

#[test]
fn a_mutant_that_has_lost_its_parents_tolerance_for_math_agrees() {
    let parent = repository("jtests/arithmetic/Elementary.java");
    let arguments = format!("fuzz --mutate {parent:?} --modes interp --seed 1 --cases 4 --no-reduce --out out");
    Sandbox::new().cupping(&arguments).exits(0);
}

#[test]
fn generated_cases_agree_and_each_mode_does_what_it_is_for() {
    let modes = &passes("generated", "fuzz --seed 1 --cases 60")["modes"];
    let count = |mode: &str, counter: &str| modes[mode][counter].as_u64().unwrap();
    assert_eq!(count("interp", "compiled"), 0);
    for (mode, counter) in [
        ("tier1", "compiled.level1"),
        ("tier2", "compiled.level2"),
        ("tier3", "compiled.level3"),
        ("tier4", "compiled.level4"),
        ("warm", "compiled.level4"),
        ("warm", "deopts"),
        ("osr", "osr_entries"),
        ("deopt", "deopts"),
        ("gc", "collections"),
        ("schedule", "compiled"),
        ("parallel", "collections"),
        ("cached", "compiled"),
    ] {
        assert!(count(mode, counter) > 0, "no {counter} in {mode}: {modes:#}");
    }
}
