//! `cupping check` on files as people really save them, and on programs that cannot be compared.

use std::fs::File;
use std::path::PathBuf;

use cupping::case::discover;

use crate::support::{CUPPING, Outcome, Sandbox, faulty_target, java, jdk};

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
fn every_way_to_save_a_source_gives_the_same_program() {
    let sandbox = Sandbox::new();
    let source = "// args: é\npackage a;\npublic class Café { public static void main(String[] x) {\n\
                  if (x[0].equals(\"é\") && x[0].charAt(0) == 0xe9 && Boolean.getBoolean(\"faulty\")) System.exit(3); } }\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{source}").encode_utf16().flat_map(bytes).collect();
    let saved: [Vec<u8>; 6] = [
        source.into(),
        format!("\u{feff}{}", source.replace('\n', "\r\n")).into(),
        source.replace('\n', "\r").into(),
        source.chars().map(|letter| letter as u8).collect(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for (number, bytes) in saved.iter().enumerate() {
        sandbox.write(&format!("mes données {number}/Café.java"), bytes);
    }
    let paths: Vec<PathBuf> = (0..saved.len()).map(|number| sandbox.path(&format!("mes données {number}"))).collect();
    let cases = discover::cases(&paths).unwrap();
    assert_eq!(cases.len(), saved.len());
    assert!(cases.iter().all(|case| case.files == cases[0].files && case.settings == cases[0].settings));

    let arguments = format!("check 'mes données 1' --no-reduce --out out {}", faulty_target());
    Outcome::of(sandbox.command(CUPPING, &arguments).env("LC_ALL", "C")).exits(1).says("exit status 3");
}

#[test]
fn a_case_takes_what_it_needs_and_not_the_findings_of_an_earlier_run() {
    let sandbox = Sandbox::new();
    sandbox.write("Main.java", "import aid.*; // for Aide\nclass Main { void main() { new Aide(); } }");
    sandbox.write("aid/Aide.java", "package aid; public class Aide {}");
    sandbox.write("case.json", "\u{feff}{\"seed\": 7}\r\n");
    sandbox.write("cupping-out/summary.json", "{}");
    sandbox.write("cupping-out/findings/crash-0/original/Main.java", "class Main { void main() {} }");
    let cases = discover::cases(&["", "Main.java", "cupping-out"].map(|name| sandbox.path(name))).unwrap();
    let names: Vec<Vec<&String>> = cases.iter().map(|case| case.files.keys().collect()).collect();
    assert_eq!(names, [&["Main.java", "aid/Aide.java"][..], &["Main.java", "aid/Aide.java"], &["Main.java"]]);
    assert_eq!(cases[0].settings.seed, 7);
}

#[test]
fn a_file_that_is_no_case_or_is_past_the_limit_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("notes.txt", "text");
    check(&sandbox, "notes.txt").exits(2).says("notes.txt is not a .java, .jasm, .class or .jar file");
    sandbox.write("page.jar", "<html>Not found</html>");
    check(&sandbox, "page.jar").exits(2).says("page.jar is not a jar");
    sandbox.write("library/Idle.java", "class Idle {}");
    check(&sandbox, "library").exits(2).says("library holds no program with a `main` method");

    File::create(sandbox.path("Huge.java")).unwrap().set_len(65 << 20).unwrap();
    check(&sandbox, "Huge.java").exits(2).says("Huge.java is larger than the 64 MiB");
    Outcome::of(&mut sandbox.command(jdk().tool("jar"), "--create --file small.jar Huge.java")).exits(0);
    check(&sandbox, "small.jar").exits(2).says("small.jar is larger than the 64 MiB");
}

#[test]
fn a_program_that_cannot_run_is_an_error_that_names_the_cause() {
    let sandbox = Sandbox::new();
    sandbox.program("Broken", "int x = \"\";");
    sandbox.write("Idle.java", "class Idle {}");
    Outcome::of(&mut sandbox.command(jdk().tool("jar"), "--create --file lost.jar --main-class a.Lost Idle.java"))
        .exits(0);
    check(&sandbox, "Broken.java Idle.java lost.jar")
        .exits(2)
        .says("lost.jar: invalid: its main class a.Lost is missing")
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
        "Stopwatch",
        r#"long start = System.currentTimeMillis();
           if (Boolean.getBoolean("faulty")) Thread.sleep(1000);
           System.out.println("took " + (System.currentTimeMillis() - start) / 1000 + " s");"#,
    );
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
    let outcome = outcome.says("7 cases").says("0 findings, 0 invalid, 6 not comparable");
    outcome
        .says("Hash.java: not comparable: the program is nondeterministic")
        .says("Clock.java: not comparable: the program is nondeterministic")
        .says("Stopwatch.java: not comparable: the program is nondeterministic: it prints a time")
        .says("MiB of output")
        .says("out of memory");
}

#[test]
fn threads_that_race_are_no_bug_of_the_jvm_and_threads_that_do_not_are_no_excuse() {
    let sandbox = Sandbox::new();
    // Left alone, the second thread is done long before the first goes on.
    let race = |then: &str| {
        format!(
            r#"var order = new StringBuffer();
               Thread second = new Thread() {{ public void run() {{ for (int i = 0; i < 9; i++) order.append(2); }} }};
               second.start();
               {then};
               for (int i = 0; i < 9; i++) order.append(1);
               second.join();
               System.out.println(order.append(Boolean.getBoolean("faulty")));"#
        )
    };
    sandbox.program("Race", &race("Thread.sleep(2)"));
    sandbox.program("Orderly", &race("second.join()"));
    let outcome = sandbox.cupping(&format!("check . --out out --no-reduce {}", faulty_target())).exits(1);
    outcome.says("Race.java: not comparable: the program is nondeterministic").says("with Orderly.java");
    assert_eq!(sandbox.findings("out").len(), 1);
}

#[test]
fn a_flag_that_is_not_volatile_is_no_hang_of_the_jvm() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "Flag.java",
        "// timeout: 1
         class Flag extends Thread {
             boolean stop;
             public void run() { while (!stop) {} }
             void main() throws Exception { start(); Thread.sleep(200); stop = true; }
         }",
    );
    sandbox.cupping("check Flag.java --modes tier4 --out out").exits(0).says("not volatile");
}

#[test]
fn a_program_that_ran_in_no_mode_does_not_count_as_agreeing() {
    let sandbox = Sandbox::new();
    sandbox.program("Picky", "// modes: tier4");
    check(&sandbox, "Picky.java --strict").exits(1).says("`// modes:` has none");
}

#[test]
fn each_run_starts_in_an_empty_folder_and_with_its_own_class_path() {
    let sandbox = Sandbox::new();
    sandbox.program(
        "Writer",
        r#"System.out.println(new java.io.File(".").list().length);
           System.out.println(java.nio.file.Files.createFile(java.nio.file.Path.of("note.txt")));
           System.out.println(new java.io.File("note.txt").getAbsoluteFile().exists());
           System.out.println(new java.io.File(System.getProperty("java.class.path"), "cache").createNewFile());"#,
    );
    sandbox.cupping("check Writer.java --modes interp,tier1,tier2 --strict").exits(0);
}
