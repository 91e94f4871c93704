//! Fuzzing, grouping, reduction and sharding on a real `java` that an agent makes faulty.

use serde_json::Value;

use crate::support::{Outcome, Sandbox, java, jdk};

/// The options for a target that executes the first opcode of each pair as the second.
pub fn target(sandbox: &Sandbox, mode: &str, faults: &str) -> String {
    sandbox.write("agent/Miscompiler.java", include_str!("../../src/calibrate/Miscompiler.java"));
    sandbox.write("manifest", "Premain-Class: Miscompiler\n");
    Outcome::of(&mut sandbox.command(jdk().tool("javac"), "agent/Miscompiler.java")).exits(0);
    Outcome::of(&mut sandbox.command(jdk().tool("jar"), "--create --file agent.jar --manifest manifest -C agent ."))
        .exits(0);
    let flags = format!("{mode}=-XX:TieredStopAtLevel=1 '-javaagent:{}={faults}'", sandbox.path("agent.jar").display());
    format!("--target-java '{}' --modes {mode} --mode-flags \"{flags}\"", java())
}

#[test]
fn five_faults_at_once_are_told_apart() {
    let sandbox = Sandbox::new();
    let target = target(&sandbox, "tier1", "ISHR:IUSHR,LREM:LDIV,I2B:I2S,DMUL:DADD,FCMPG:FCMPL");
    sandbox.cupping(&format!("fuzz --gen bytecode --seed 1 --cases 120 -j1 --no-reduce --out out {target}")).exits(1);
    let findings = sandbox.findings("out");
    for opcode in ["ishr", "lrem", "i2b", "dmul", "fcmpg"] {
        let signature = format!("wrong-output in C1 at {opcode}");
        assert!(findings.iter().any(|finding| finding["signature"] == signature), "{opcode}: {findings:#?}");
    }
    assert!(findings.len() <= 7, "{findings:#?}");
}

#[test]
fn a_fault_is_grouped_reduced_and_bisected() {
    let sandbox = Sandbox::new();
    let target = target(&sandbox, "tier4", "LSHR:LUSHR:OptimizeFill");
    sandbox.cupping(&format!("fuzz --gen java --seed 1 --cases 4 -j1 --reduce-time 10m --out out {target}")).exits(1);
    let folder = sandbox.finding("out", "wrong-output");
    let finding = sandbox.json(&format!("{folder}/finding.json"));
    assert!(finding["count"].as_u64() > Some(1), "{finding:#}");
    assert_eq!(finding["blame"]["pass"]["name"], "-XX:-OptimizeFill");
    let reduced = sandbox.read(&format!("{folder}/reduced/Main.java"));
    assert!(reduced.contains(">>") && !reduced.contains("checksum") && reduced.lines().count() <= 20, "{reduced}");
}

#[test]
fn merged_shards_have_the_findings_of_one_run() {
    let sandbox = Sandbox::new();
    let fuzz =
        format!("fuzz --gen bytecode --seed 1 --cases 64 --no-reduce {}", target(&sandbox, "tier1", "ISHR:IUSHR"));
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

#[test]
fn a_jvm_that_keeps_recompiling_does_not_hang() {
    let sandbox = Sandbox::new();
    sandbox.write("Main.java", include_str!("../../../../corpus/call-site-changes-in-every-round/Main.java"));
    let check = format!("check Main.java --out out --target-java '{}' --modes tier4 --timeout 500ms --strict", java());
    sandbox.cupping(&check).exits(0);
}
