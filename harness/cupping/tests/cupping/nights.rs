//! Runs that follow one another: known findings, `--resume`, and folders of an earlier release.

use std::path::Path;
use std::time::Duration;

use crate::faulty_jvm::target;
use crate::support::{CUPPING, Outcome, Sandbox, faulty_target, java};

const WRONG: &str = r#"System.out.println(Boolean.getBoolean("faulty"));"#;

#[test]
fn a_known_finding_is_counted_but_neither_reduced_nor_failed_on() {
    let sandbox = Sandbox::new();
    sandbox.program("Old", WRONG);
    sandbox.program("New", WRONG);
    sandbox.write("known", "\u{feff}# Reported in May.\r\nwrong-output in C1 with Old.java  # fixed in 26\r\n");
    let check = format!("check --known known {}", faulty_target());
    sandbox
        .cupping(&format!("{check} Old.java --out old"))
        .exits(0)
        .says("known: 1 x wrong-output in C1 with Old.java");
    let folder = sandbox.finding("old", "wrong-output");
    assert!(
        sandbox.path(&format!("{folder}/original")).exists() && !sandbox.path(&format!("{folder}/reduced")).exists()
    );

    sandbox.cupping(&format!("{check} Old.java New.java --no-reduce -j1 --out both")).exits(1).says(": 1 finding,");
    sandbox.cupping("report both").exits(0);
    let junit = sandbox.read("both/junit.xml");
    assert!(
        junit.contains(r#"failures="1" errors="0" skipped="1""#) && junit.contains(r#"Old.java"><skipped"#),
        "{junit}"
    );
    sandbox.cupping("check Old.java --known missing").exits(2).says("missing");
}

#[test]
fn a_resumed_run_has_the_findings_of_an_unbroken_one() {
    let sandbox = Sandbox::new();
    let fuzz = format!("fuzz --gen bytecode --no-reduce -j1 {}", target(&sandbox, "tier1", "ISHR:IUSHR"));
    sandbox.cupping(&format!("{fuzz} --seed 1 --cases 40 --out whole")).exits(1);
    sandbox.cupping(&format!("{fuzz} --seed 1 --cases 15 --out parts --resume"));
    sandbox.cupping(&format!("{fuzz} --cases 25 --out parts --resume")).exits(1);
    let [whole, parts] = ["whole", "parts"].map(|out| sandbox.json(&format!("{out}/summary.json")));
    for field in ["seed", "cases", "findings", "coverage"] {
        assert_eq!(whole[field], parts[field], "{field}");
    }

    sandbox.write("known", "wrong-output*");
    sandbox.cupping(&format!("{fuzz} --seed 2 --cases 1 --out parts --resume --known known")).exits(0);
    assert!(sandbox.findings("parts").iter().all(|finding| finding["known"] == true));
}

#[test]
fn a_run_that_was_killed_loses_no_program() {
    let sandbox = Sandbox::new();
    let gate = sandbox.path("gate");
    sandbox.program("First", WRONG);
    let wait = format!("while (!new java.io.File({:?}).exists()) Thread.sleep(10);", gate.display().to_string());
    sandbox.program("Second", &format!("// timeout: 1000\n{wait}\n{WRONG}"));
    let check = format!("check First.java Second.java -j2 --out out {}", faulty_target());
    let mut run = sandbox.command(CUPPING, &check).stderr(std::process::Stdio::null()).spawn().unwrap();
    let is_recorded = || sandbox.path("out/summary.json").exists() && !sandbox.findings("out").is_empty();
    while !is_recorded() && run.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(10));
    }
    run.kill().unwrap();
    run.wait().unwrap();

    sandbox.write("gate", "");
    sandbox.cupping(&format!("{check} --resume --reduce-time 1s")).exits(1).says("2 cases");
    for finding in sandbox.findings("out") {
        let finding = sandbox.json(&format!("out/{}/finding.json", finding["path"].as_str().unwrap()));
        assert!(finding["count"] == 1 && finding["blame"].is_object(), "{finding:#}");
    }
    assert_eq!(sandbox.findings("out").len(), 2);
}

#[test]
fn a_folder_of_format_1_opens_in_every_command() {
    let sandbox = Sandbox::new();
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cupping/format-1");
    Outcome::of(sandbox.command("cp", "-r").arg(stored).arg("old")).exits(0);
    let finding = sandbox.finding("old", "wrong-output");
    let signature = sandbox.findings("old")[0]["signature"].as_str().unwrap().to_owned();
    sandbox.write("known", &signature);

    sandbox.cupping("report old --known known").exits(0);
    sandbox.cupping("merge old --out merged").exits(0).says(&signature);
    sandbox.cupping("replay old").exits(1);
    sandbox.cupping(&format!("affects {finding} --modes tier1 --target-java '{}'", java())).exits(0).says("passes");
    for command in ["bisect", "reduce --time 1s", "promote"] {
        sandbox.cupping(&format!("{command} {finding}")).exits(0);
    }
    std::fs::copy(sandbox.path(&format!("{finding}/original/Named.java")), sandbox.path("Named.java")).unwrap();
    sandbox.cupping("check Named.java --modes interp --out old --resume").exits(1).says(&format!("2 x {signature}"));
}
