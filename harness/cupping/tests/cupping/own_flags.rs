//! The user's own flags and modes.

use crate::starting::write_wrapper;
use crate::support::{Sandbox, java};

const FAULTY: &str = r#"System.out.println(Boolean.getBoolean("faulty"));"#;

#[test]
fn target_flags_reach_every_mode_and_stay_with_a_finding() {
    let sandbox = Sandbox::new();
    sandbox.program("Main", FAULTY);
    sandbox.cupping("check Main.java --modes interp,tier1 --target-flags -Dfaulty=true --no-reduce --out out").exits(1);
    let finding = sandbox.json(&format!("{}/finding.json", sandbox.finding("out", "wrong-output")));
    assert_eq!(finding["modes"], serde_json::json!(["interp", "tier1"]));
    assert_eq!(finding["flaky"], false);
    sandbox.cupping("replay out").exits(1).says("+true");
    sandbox.cupping("fuzz --cases 1 --target-flags -XX:+UseSuperWords").exits(2).says("UseSuperWords");
}

#[test]
fn a_collector_that_the_user_or_a_wrapper_chooses_is_respected() {
    let sandbox = Sandbox::new();
    write_wrapper(&sandbox, "set -- -XX:+UseParallelGC \"$@\"");
    let by_flag = format!("--target-java '{}' --target-flags -XX:+UseParallelGC", java());
    for (out, target) in [("flag", by_flag.as_str()), ("wrapper", "--target-java java")] {
        sandbox
            .cupping(&format!("fuzz --gen bytecode --seed 1 --cases 1 --modes tier1,gc --strict {target} --out {out}"))
            .exits(0);
        let flags = sandbox.json(&format!("{out}/summary.json"))["flags"].to_string();
        assert!(!flags.contains("UseSerialGC") && flags.contains("UseParallelGC") == (out == "flag"), "{flags}");
    }
}

#[test]
fn a_mode_may_have_any_name() {
    let sandbox = Sandbox::new();
    sandbox.program("Main", FAULTY);
    let target = format!("--target-java '{}' --mode-flags no-avx='-XX:UseAVX=0 -Dfaulty=true'", java());
    sandbox.cupping(&format!("check Main.java {target} --modes interp,no-avx --no-reduce --out out")).exits(1);
    assert_eq!(sandbox.json("out/summary.json")["modes"]["no-avx"]["runs"], 1);
    sandbox.cupping("replay out").exits(1).says("in no-avx");
    sandbox.cupping("report out").exits(0);

    let listing = sandbox.cupping(&format!("modes {target} --target-flags -XX:TieredStopAtLevel=2")).exits(0);
    listing.says("no-avx    -XX:UseAVX=0 -Dfaulty=true -XX:Tiered").says("tier1     -Xcomp -XX:TieredStopAtLevel=2 (");
    sandbox.cupping(&format!("check Main.java {target} --modes interp")).exits(2).says("no-avx is not among --modes");
    sandbox.cupping("check Main.java --modes tire4").exits(2).says("mode tire4");
}
