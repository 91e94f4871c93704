//! `cupping check` on files as people really save them, and on programs that cannot be compared.

use crate::support::{Outcome, Sandbox, faulty_target, java, jdk};

fn check(sandbox: &Sandbox, paths: &str) -> Outcome {
    sandbox.cupping(&format!("check {paths} --out out --modes interp --target-java '{}'", java()))
}

#[test]
fn sources_classes_and_jars_run() {
    let sandbox = Sandbox::new();
    let main = "package a.b;\r\npublic class App { public static void main(String[] x) { System.out.println(\"é\" + Aide.n()); } }\r\n";
    sandbox.write("my src/a/b/App.java", format!("\u{feff}{main}"));
    sandbox.write("my src/a/b/Aide.java", b"package a.b;\nclass Aide { /* caf\xe9 */ static int n() { return 1; } }");
    sandbox.write("Compact.java", "void main() { IO.println(1); }");
    sandbox.write("plain/App.java", main.replace("Aide.n()", "new Object() {}.equals(x)"));
    Outcome::of(&mut sandbox.command(jdk().tool("javac"), "-d classes plain/App.java")).exits(0);
    Outcome::of(&mut sandbox.command(jdk().tool("jar"), "--create --file app.jar --main-class a.b.App -C classes ."))
        .exits(0);

    let paths = "'my src' 'my src/a/b/App.java' 'my src/a/b/Aide.java' Compact.java classes/a/b/App.class classes app.jar --strict";
    check(&sandbox, paths).exits(0).says("6 cases");
}

#[test]
fn a_program_that_cannot_run_is_an_error_that_names_the_cause() {
    let sandbox = Sandbox::new();
    sandbox.program("Broken", "int x = \"\";");
    sandbox.write("Idle.java", "class Idle {}");
    check(&sandbox, "Broken.java Idle.java")
        .exits(2)
        .says("Broken.java:3: error: incompatible")
        .says("no class has a `main`");
    check(&sandbox, "Absent.java").exits(2).says("cannot read Absent.java");
    sandbox.cupping("fuzz --jdk nowhere").exits(2).says("nowhere");
}

#[test]
fn a_nondeterministic_or_unruly_program_costs_one_case() {
    let sandbox = Sandbox::new();
    sandbox.program("Clock", "System.out.println(System.nanoTime());");
    sandbox.program(
        "Hash",
        r#"if (Boolean.getBoolean("faulty")) new Object().hashCode(); System.out.println(new Object());"#,
    );
    sandbox.program("Endless", "// timeout: 1\nwhile (true) Thread.sleep(10);");
    sandbox.program("Flood", r#"byte[] junk = new byte[8000]; while (true) System.out.write(junk);"#);
    sandbox
        .program("Greedy", "var all = new java.util.ArrayList<long[]>(); while (true) all.add(new long[20_000_000]);");
    sandbox.program("Exit", "System.out.println(System.in.read()); System.exit(7);");
    let outcome = sandbox.cupping(&format!("check . --out out {}", faulty_target())).exits(0);
    let outcome = outcome.says("6 cases").says("0 findings, 0 invalid, 5 not comparable");
    outcome
        .says("Hash.java: not comparable: the program is nondeterministic")
        .says("MiB of output")
        .says("out of memory");
}
