//! A JVM or a program that never started is neither an agreement nor a finding.

use std::os::unix::fs::PermissionsExt;

use crate::support::{Outcome, Sandbox, faulty_target, java};

pub fn write_wrapper(sandbox: &Sandbox, script: &str) {
    sandbox.write("java", format!("#!/bin/sh\n{script}\nexec '{}' \"$@\"\n", java()));
    std::fs::set_permissions(sandbox.path("java"), PermissionsExt::from_mode(0o755)).unwrap();
}

#[test]
fn a_mistyped_flag_is_wrong_usage() {
    let sandbox = Sandbox::new();
    sandbox.program("Any", "");
    let target = format!("--target-java '{}'", java());
    for command in ["fuzz --cases 1 --modes tier4", "check Any.java --modes tier4", "check Any.java --modes interp"] {
        let outcome = sandbox.cupping(&format!("{command} {target} --mode-flags tier4=-XX:+UseSuperWords"));
        outcome.exits(2).says("in mode tier4").says("Unrecognized VM option 'UseSuperWords'");
    }
    sandbox.cupping(&format!("check Any.java {target} --modes tier4 --mode-flags tier4=Xcomp")).exits(2).says("Xcomp");
    assert!(!sandbox.path("cupping-out").exists());

    sandbox.program("Both", "// flags: -XX:+UseSuperWords");
    sandbox.program("One", "// ijen-flags: -XX:+ForceOSRs");
    let outcome = sandbox.cupping("check Any.java Both.java One.java --modes interp").exits(2);
    outcome.says("the reference does not start").says("the target does not start").says("0 findings, 2 invalid");
}

#[test]
fn a_target_that_refuses_every_program_is_wrong_usage() {
    let sandbox = Sandbox::new();
    sandbox.program("Any", "");
    for status in [0, 3] {
        write_wrapper(&sandbox, &format!("case \"$*\" in *-version) ;; *) echo no licence >&2; exit {status} ;; esac"));
        sandbox.cupping("check Any.java --target-java java").exits(2).says("does not start").says("no licence");
    }
}

#[test]
fn the_summary_has_the_flags_that_ran() {
    let sandbox = Sandbox::new();
    sandbox.program("Own", "// flags: -XX:+UseParallelGC -XX:+UnlockDiagnosticVMOptions");
    let target = format!("--target-java '{}' --mode-flags default=-XX:-UseSuperWord", java());
    sandbox.cupping(&format!("check Own.java {target} --out out --strict")).exits(0);
    let flags = &sandbox.json("out/summary.json")["flags"];
    assert_eq!(flags["default"]["-XX:-UseSuperWord"], 1);
    assert_eq!(flags["gc"]["-XX:+UseParallelGC"], 1);
    assert!(flags["gc"]["-XX:+UseSerialGC"].is_null(), "{flags:#}");
}

#[test]
fn a_program_that_never_started_does_not_agree() {
    let sandbox = Sandbox::new();
    sandbox.program("Main", r#"System.out.println(Boolean.getBoolean("faulty"));"#);
    sandbox.cupping(&format!("check Main.java --out out --no-reduce {}", faulty_target())).exits(1);
    let finding = sandbox.finding("out", "wrong-output");

    // To this JDK, such a class is what one of today's is to an older JDK.
    let too_new = "class public super Main\nversion 99\nmethod public static main ([Ljava/lang/String;)V\nreturn";
    let case = format!("{finding}/original");
    std::fs::remove_file(sandbox.path(&format!("{case}/Main.java"))).unwrap();
    let classes = cupping::case::classes::assemble(too_new).unwrap();
    sandbox.write(&format!("{case}/Main.class"), &classes["Main.class"]);

    for (number, settings) in [r#"{"main": "Main"}"#, r#"{"main": "Main", "contained": true}"#].iter().enumerate() {
        sandbox.write(&format!("{case}/case.json"), settings);
        let check = format!("check {case} --modes interp --out check-{number}");
        let mutate = format!("fuzz --mutate {case} --cases 1 --modes interp --out fuzz-{number}");
        for command in [check, mutate, format!("replay {finding}"), format!("reduce {finding}")] {
            sandbox.cupping(&command).exits(2).says("never started").says("UnsupportedClassVersionError");
        }
    }
    Outcome::of(&mut sandbox.command(sandbox.path(&format!("{finding}/repeat.sh")), "")).exits(2).says("never started");
}

#[test]
fn a_finding_is_compiled_for_the_older_jvm_that_replays_it() {
    let sandbox = Sandbox::new();
    // Only as a class file of Java 17 does it print the same with the fault as without.
    sandbox.program(
        "Main",
        r#"int version = Main.class.getResourceAsStream("Main.class").readAllBytes()[7];
           System.out.println(version != 61 && Boolean.getBoolean("faulty"));"#,
    );
    sandbox.cupping(&format!("check Main.java --out out --no-reduce {}", faulty_target())).exits(1);
    write_wrapper(&sandbox, "case \"$*\" in -version) echo 'openjdk version \"17\" Server VM'; exit ;; esac");
    sandbox.cupping("replay out --target-java java --mode-flags tier1=-Dfaulty=true").exits(0).says("agrees");
}
