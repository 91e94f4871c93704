//! Fuzzing, grouping, reduction and sharding on a real `java` that an agent makes faulty.

use serde_json::Value;

use crate::support::{Outcome, Sandbox, java, jdk};

/// The options for a target that executes the first opcode of each pair as the second.
fn target(sandbox: &Sandbox, faults: &str) -> String {
    sandbox.write("agent/Miscompiler.java", include_str!("Miscompiler.java"));
    sandbox.write("manifest", "Premain-Class: Miscompiler\n");
    Outcome::of(&mut sandbox.command(jdk().tool("javac"), "agent/Miscompiler.java")).exits(0);
    Outcome::of(&mut sandbox.command(jdk().tool("jar"), "--create --file agent.jar --manifest manifest -C agent ."))
        .exits(0);
    let flags = format!("tier1=-XX:TieredStopAtLevel=1 '-javaagent:{}={faults}'", sandbox.path("agent.jar").display());
    format!("--target-java '{}' --modes tier1 --mode-flags \"{flags}\"", java())
}

#[test]
fn a_fault_is_found_named_and_reduced() {
    let sandbox = Sandbox::new();
    let target = target(&sandbox, "LSHR:LUSHR");
    sandbox.cupping(&format!("fuzz --gen java --seed 1 --cases 10 --no-reduce --out out {target}")).exits(1);
    let findings = sandbox.findings("out");
    let named = findings.iter().find(|finding| finding["signature"] == "wrong-output in levels 1-3 at lshr");
    let folder = format!("out/{}", named.unwrap_or_else(|| panic!("{findings:#?}"))["path"].as_str().unwrap());

    sandbox.cupping(&format!("reduce {folder}")).exits(0);
    let lines = sandbox.json(&format!("{folder}/finding.json"))["reduction"]["lines"].as_u64().unwrap();
    let reduced = sandbox.read(&format!("{folder}/reduced/Main.java"));
    assert!(reduced.contains(">>") && lines <= 30, "{reduced}");
}

#[test]
fn merged_shards_have_the_findings_of_one_run() {
    let sandbox = Sandbox::new();
    let fuzz = format!("fuzz --gen bytecode --seed 1 --cases 64 --no-reduce {}", target(&sandbox, "ISHR:IUSHR"));
    sandbox.cupping(&format!("{fuzz} --jobs 1 --out whole")).exits(1);
    for shard in 1..=2 {
        sandbox.cupping(&format!("{fuzz} --jobs 2 --shard {shard}/2 --out shard-{shard}"));
    }
    sandbox.cupping("merge shard-1 shard-2 --out merged").exits(0);
    let [whole, merged] = ["whole", "merged"].map(|out| sandbox.json(&format!("{out}/summary.json")));
    for field in ["cases", "findings", "coverage"] {
        assert_eq!(whole[field], merged[field], "{field}");
    }
    let hits = |finding: &Value| finding["count"].as_u64().unwrap();
    assert!(sandbox.findings("whole").iter().any(|finding| hits(finding) > 1), "{:#}", whole["findings"]);
}
