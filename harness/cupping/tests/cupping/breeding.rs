//! `--mutate` and `--corpus`.

use crate::support::{Sandbox, java};

fn count(sandbox: &Sandbox, out: &str, group: &str, name: &str) -> u64 {
    sandbox.json(&format!("{out}/summary.json"))[group][name].as_u64().unwrap_or(0)
}

#[test]
fn a_corpus_keeps_what_is_new_and_the_next_run_knows_it() {
    let sandbox = Sandbox::new();
    let fuzz = "fuzz --corpus kept --modes warm --seed 1 --jobs 1 --no-reduce";
    sandbox.cupping(&format!("{fuzz} --cases 8 --out first")).exits(0);
    let [kept, mutants, offspring] =
        ["kept", "mutants", "offspring"].map(|name| count(&sandbox, "first", "corpus", name));
    assert_eq!((mutants, offspring), (2, 2));
    assert!(kept >= 2);
    sandbox.cupping("check kept --modes interp --out checked").exits(0).says(&format!("{kept} cases"));

    sandbox.cupping(&format!("{fuzz} --cases 2 --out second")).exits(0);
    assert_eq!(count(&sandbox, "second", "corpus", "kept"), 0);
}

#[test]
fn hotspots_log_tells_what_c2_did() {
    let sandbox = Sandbox::new();
    let target = format!("--target-java '{}' --modes tier4 --fixed-flags", java());
    sandbox.cupping(&format!("fuzz --gen java --corpus kept --seed 1 --cases 1 --out out {target}")).exits(0);
    assert!(count(&sandbox, "out", "coverage", "c2.inner-loop") > 0);
    assert_eq!(count(&sandbox, "out", "corpus", "kept"), 1);
}

#[test]
fn a_parent_that_does_not_compile_is_skipped_and_counted() {
    let sandbox = Sandbox::new();
    sandbox.program("Broken", "missing();");
    sandbox.program("Sum", "int sum = 0; for (int i = 0; i < 9; i++) sum += i; System.out.println(sum);");
    sandbox
        .cupping("fuzz --mutate Broken.java --mutate Sum.java --modes interp --seed 1 --cases 6 --out out")
        .exits(0)
        .says("1 skipped");
    assert_eq!(count(&sandbox, "out", "corpus", "mutants"), 6);
}
