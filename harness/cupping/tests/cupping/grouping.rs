//! Bugs in one place are told apart, and a finding says which JVMs have it.

use std::os::unix::fs::PermissionsExt;

use crate::faulty_jvm::target;
use crate::support::{Sandbox, faulty_target, java};

/// Whether the JVM has an argument with this text.
fn has_argument(text: &str) -> String {
    format!(
        "java.lang.management.ManagementFactory.getRuntimeMXBean().getInputArguments().toString().contains({text:?})"
    )
}

#[test]
fn two_faults_that_one_flag_cures_give_two_findings() {
    let sandbox = Sandbox::new();
    let target = target(&sandbox, "tier4", "LSHR:LUSHR:OptimizeFill,DMUL:DADD:OptimizeFill");
    sandbox
        .cupping(&format!("fuzz --gen bytecode --seed 2 --cases 40 -j1 --reduce-time 10m --out out {target}"))
        .exits(1);
    let findings = sandbox.findings("out");
    assert!(findings.len() <= 3 && findings.iter().all(|finding| finding["duplicate_of"].is_null()), "{findings:#?}");
    let operations = |finding: &serde_json::Value| {
        sandbox.json(&format!("out/{}/finding.json", finding["path"].as_str().unwrap()))["reduced_operations"]
            .to_string()
    };
    let reduced: Vec<String> = findings.iter().map(operations).collect();
    for (own, other) in [("lshr", "dmul"), ("dmul", "lshr")] {
        assert!(reduced.iter().any(|names| names.contains(own) && !names.contains(other)), "{reduced:#?}");
    }
}

#[test]
fn written_programs_are_one_group_only_if_they_have_the_same_operations() {
    let sandbox = Sandbox::new();
    for (name, operator) in [("A", "* 7"), ("B", "* 9"), ("C", "/ 9")] {
        sandbox.program(name, &format!(r#"System.out.println((Boolean.getBoolean("faulty") ? 50 : 0) {operator});"#));
    }
    sandbox.cupping(&format!("check . --no-reduce -j1 --out out {}", faulty_target())).exits(1).says(": 2 findings,");
    assert_eq!(sandbox.findings("out").len(), 3);
}

#[test]
fn the_one_intrinsic_that_a_failure_needs_is_named() {
    let sandbox = Sandbox::new();
    let is_off = [has_argument("-InlineNatives"), has_argument("_bitCount_i")].join(" || ");
    let is_wrong = format!("{} && !({is_off})", has_argument("-Xcomp"));
    let calls = "Integer.bitCount(args.length) + Long.numberOfTrailingZeros(args.length) + Math.abs(args.length)";
    sandbox.write(
        "Bits.java",
        format!(
            "class Bits {{ static Object[] loaded = {{Integer.class, Long.class, Math.class}};
            static int f(String[] args) {{ return {calls}; }}
            public static void main(String[] args) {{ System.out.println(f(args) + ({is_wrong} ? 1 : 0)); }} }}"
        ),
    );
    let check = format!("check Bits.java --no-reduce --modes tier4 --out out --target-java '{}'", java());
    sandbox.cupping(&check).exits(1).says("1 x wrong-output in C2's intrinsic _bitCount_i\n");
}

#[test]
fn affects_names_the_jvms_that_fail() {
    let sandbox = Sandbox::new();
    sandbox.program("Wrong", r#"System.out.println(Boolean.getBoolean("faulty"));"#);
    sandbox.write("faulty", format!("#!/bin/sh\nexec '{}' -Dfaulty=true \"$@\"\n", java()));
    std::fs::set_permissions(sandbox.path("faulty"), PermissionsExt::from_mode(0o755)).unwrap();
    let sound = format!("--modes tier1 --target-java '{}'", java());
    let table = sandbox.cupping(&format!("affects Wrong.java {sound} --target-java faulty")).exits(1).text;
    let rows: Vec<Vec<&str>> = table.lines().map(|row| row.split_whitespace().collect()).collect();
    assert!(rows[1][1].starts_with("25") && rows[1][2] == "passes", "{table}");
    assert_eq!([rows[2][0], rows[2][2], rows[2][3]], ["faulty", "FAILS:", "wrong-output"]);
    sandbox.cupping(&format!("affects Wrong.java {sound}")).exits(0);
    sandbox.cupping(&format!("affects Wrong.java {sound} --target-java missing")).exits(2).says("missing");
}

#[test]
fn bisection_gives_the_graphs_of_one_stage_without_the_guilty_pass_run_and_with_it() {
    let sandbox = Sandbox::new();
    // It sees that its objects are gone, which is the nearest that a sound optimizer comes to a wrong result.
    sandbox.write(
        "Gone.java",
        "class Gone {
            record Box(int value) {}
            static int unbox(int value) { return new Box(value).value() * 7; }
            public static void main(String[] args) {
                var threads = (com.sun.management.ThreadMXBean) java.lang.management.ManagementFactory.getThreadMXBean();
                long before = threads.getCurrentThreadAllocatedBytes();
                for (int i = 0; i < 100_000; i++) unbox(i);
                System.out.println(threads.getCurrentThreadAllocatedBytes() - before > 800_000);
            }
        }",
    );
    sandbox
        .cupping("check Gone.java --modes warm --reduce-time 0s --out out")
        .exits(1)
        .says("escape-analysis on Gone.");
    let finding = sandbox.finding("out", "wrong-output");
    let [before, after] = ["before", "after"].map(|name| sandbox.read(&format!("{finding}/{name}.ir")));
    assert_eq!(before.lines().next(), after.lines().next());
    assert!(before.contains("= new ") && !after.contains("= new "), "{before}{after}");
}
