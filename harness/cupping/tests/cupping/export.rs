//! An exported test fails on the faulty JVM and passes on a sound one. Its driver runs here without jtreg.

use std::os::unix::fs::PermissionsExt;

use crate::support::{Outcome, Sandbox, faulty_target, java, jdk};

const FAULTY: &str = r#"Boolean.getBoolean("faulty")"#;
/// It comes after the test's own flags, and makes the JVM sound.
const CURE: &str = "-Dfaulty=false";

/// Compiles the test `name` in the folder `bug`, and gives a way to run it with more flags.
fn driver(sandbox: &Sandbox, name: &str, program: &str) -> impl Fn(&str) -> Outcome {
    let javac = format!("-d classes bug/{name}/{name}.java bug/{name}/{program}.java");
    Outcome::of(&mut sandbox.command(jdk().tool("javac"), &javac)).exits(0);
    move |flags| Outcome::of(&mut sandbox.command(java(), &format!("-cp classes -Dtest.src=bug/{name} {name} {flags}")))
}

/// Finds the failure of `Main.java` and exports it as `TestIt`.
fn export_finding(sandbox: &Sandbox, kind: &str) -> impl Fn(&str) -> Outcome {
    sandbox.cupping(&format!("check Main.java --out out --no-reduce {}", faulty_target())).exits(1);
    sandbox.cupping(&format!("export {} --out bug --name TestIt", sandbox.finding("out", kind))).exits(0);
    driver(sandbox, "TestIt", "Main")
}

#[test]
fn a_wrong_output_fails_its_test_and_text_stays_text() {
    let sandbox = Sandbox::new();
    let arguments = r#"// args: '*/ "\\u000a" {{name}}'"#;
    sandbox.program("Main", &format!("{arguments}\nSystem.out.println(args[0] + \"é\\n\" + {FAULTY});"));
    let run = export_finding(&sandbox, "wrong-output");
    run("").exits(1).says(r#"line 2: "true" instead of "false""#);
    run(CURE).exits(0);

    assert!(sandbox.read("bug/TestIt/TestIt.java").contains(" * @compile -encoding UTF-8 Main.java\n * @run driver"));
    let report = sandbox.read("bug/report.txt");
    assert!(report.contains("Server VM") && report.contains("false\n[exit status 0]\n\nACTUAL"), "{report}");
    let steps: Vec<&str> = report.lines().filter(|line| line.starts_with("  java")).collect();
    let mut shell = sandbox.command("/bin/sh", "-ec");
    shell.arg(steps.join("\n")).current_dir(sandbox.path("bug/TestIt")).env("PATH", jdk().home().join("bin"));
    Outcome::of(&mut shell).exits(0).says(r#"*/ "\\u000a" {{name}}"#).says("\ntrue\n");

    let finding = sandbox.finding("out", "wrong-output");
    sandbox.cupping(&format!("export {finding} --out bug")).exits(2).says("is not an empty folder");
    assert_eq!(sandbox.read("bug/report.txt"), report);
    sandbox.cupping("export out --out other").exits(2).says("is a whole run");
    sandbox.cupping(&format!("export {finding} --out other --name Main")).exits(2).says("give another --name");
    assert!(!sandbox.path("other").exists());
}

#[test]
fn a_crash_fails_its_test() {
    let sandbox = Sandbox::new();
    let crash = format!(
        r#"var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
           field.setAccessible(true);
           if ({FAULTY}) ((sun.misc.Unsafe) field.get(null)).putInt(new Object(), 1L << 60, 0);
           System.exit(3);"#
    );
    sandbox.program("Main", &crash);
    let run = export_finding(&sandbox, "crash");
    run("-XX:-CreateCoredumpOnCrash").exits(1).says("SIGSEGV").says("instead of 3");
    run(CURE).exits(0);
    assert!(sandbox.read("bug/report.txt").contains("# Problematic frame:"));
}

#[test]
fn a_hang_fails_its_test() {
    let sandbox = Sandbox::new();
    sandbox.program("Main", &format!("// timeout: 500ms\nwhile ({FAULTY}) Thread.sleep(10);"));
    let run = export_finding(&sandbox, "hang");
    run("").exits(1).says("still running after");
    run(CURE).exits(0);
}

#[test]
fn the_wrong_exception_fails_its_test() {
    let sandbox = Sandbox::new();
    sandbox.program("Main", &format!("throw {FAULTY} ? new InternalError() : new ArithmeticException();"));
    let run = export_finding(&sandbox, "wrong-output");
    run("").exits(1).says("did not end with java.lang.ArithmeticException");
    run(CURE).exits(0);
}

#[test]
fn a_program_is_exported_with_the_mode_that_fails_and_passes_with_xint() {
    let sandbox = Sandbox::new();
    sandbox.program("Main", r#"System.out.println(System.getProperty("java.vm.info").startsWith("compiled"));"#);
    let export = format!("export Main.java --out bug --target-java '{}'", java());
    sandbox.cupping(&format!("{export} --modes interp")).exits(2).says("agrees with the reference");
    sandbox.cupping(&format!("{export} --modes interp,tier4")).exits(0).says("bug/TestMain/TestMain.java");
    assert!(sandbox.read("bug/report.txt").starts_with("SYNOPSIS:\nwrong-output in C2\n"));
    let run = driver(&sandbox, "TestMain", "Main");
    run("").exits(1).says("-Xcomp");
    run("-Xint").exits(0);
}

#[test]
fn a_fixed_bug_in_bytecode_is_exported_for_asmtools_whose_syntax_check_explains() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "Main.jasm",
        "class public Main\nversion 61\nmethod public static main ([Ljava/lang/String;)V\n\
         ldc \"faulty\"\ninvokestatic java/lang/Boolean getBoolean (Ljava/lang/String;)Z\n\
         invokestatic java/lang/System exit (I)V\nreturn\n",
    );
    sandbox.cupping(&format!("check Main.jasm --out out --no-reduce {}", faulty_target())).exits(1);
    sandbox.write("fixed", format!("#!/bin/sh\n_JAVA_OPTIONS={CURE} exec '{}' \"$@\"\n", java()));
    std::fs::set_permissions(sandbox.path("fixed"), PermissionsExt::from_mode(0o755)).unwrap();
    let export = format!("export {} --out bug --name TestIt", sandbox.finding("out", "wrong-output"));
    sandbox.cupping(&format!("{export} --target-java fixed")).exits(0).says("does not fail on this JVM now");

    let test = sandbox.read("bug/TestIt/TestIt.java");
    assert!(test.contains(" * @requires jdk.version.major >= 17\n * @compile Main.jasm\n"), "{test}");
    assert!(sandbox.read("bug/TestIt/Main.jasm").starts_with("public class Main version 61:0 {"));
    sandbox.cupping("check bug/TestIt/Main.jasm --out again").exits(2).says("the syntax of OpenJDK's asmtools");
}
