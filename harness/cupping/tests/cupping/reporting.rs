//! The harness sees each kind of failure, and says what a person needs to repeat it.

use std::os::unix::fs::PermissionsExt;

use crate::support::{CUPPING, Outcome, Sandbox, faulty_target, java};

const WRONG: &str = r#"System.out.println("sum=" + (Boolean.getBoolean("faulty") ? "<script>'&\"\u0001" : "42"));"#;

#[test]
fn a_wrong_output_a_crash_and_a_hang_are_reported() {
    let sandbox = Sandbox::new();
    sandbox.program("Right", &format!("// timeout: {}\nSystem.out.println(1);", u64::MAX));
    // That it also reads the clock is no excuse.
    sandbox.program("Wrong", &format!("long start = System.nanoTime();\n{WRONG}"));
    sandbox.program("Hang", r#"while (Boolean.getBoolean("faulty")) Thread.sleep(10);"#);
    sandbox.program(
        "Crash",
        r#"System.out.println(System.nanoTime()); // Nor is nondeterminism an excuse for a crash.
           var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
           field.setAccessible(true);
           if (Boolean.getBoolean("faulty")) ((sun.misc.Unsafe) field.get(null)).putInt(new Object(), 1L << 60, 0);"#,
    );
    sandbox.cupping(&format!("check . --out out --no-reduce --timeout 500ms {}", faulty_target())).exits(1);

    let summary = sandbox.json("out/summary.json");
    assert_eq!((&summary["format"], &summary["cases"], &summary["invalid"]), (&1.into(), &4.into(), &0.into()));
    assert_eq!(sandbox.findings("out").len(), 3);
    let [wrong, crash, hang] = ["wrong-output", "crash", "hang"].map(|kind| sandbox.finding("out", kind));
    assert!(sandbox.read(&format!("{wrong}/diff.txt")).contains("-sum=42\n+sum=<script>"));
    assert!(sandbox.read(&format!("{crash}/actual.txt")).contains("[crash: SIGSEGV"));
    assert!(sandbox.read(&format!("{hang}/original/Hang.java")).contains("Thread.sleep"));
    let mut repeat = sandbox.command(sandbox.path(&format!("{wrong}/repeat.sh")), "");
    // Options in the environment did not reach the run, and must not reach its repetition.
    Outcome::of(repeat.env("JAVA_TOOL_OPTIONS", "-Dfaulty=true")).exits(1).says("-sum=42");

    sandbox.write(&format!("{wrong}/before.ir"), "from an earlier bisection");
    sandbox.cupping(&format!("bisect {wrong}")).exits(0);
    assert!(!sandbox.path(&format!("{wrong}/before.ir")).exists());

    sandbox.cupping("report out").exits(0);
    for page in ["out/report.html", "out/junit.xml"].map(|name| sandbox.read(name)) {
        assert!(page.contains("sum=&#60;script&#62;") && !page.contains("<script>") && !page.contains('\u{1}'));
    }
    sandbox.write("known", "# two of three\ncrash*\nhang in C1 with Hang.java\r\n");
    let new = sandbox.cupping("report out --known known").exits(1).says("new: wrong-output");
    assert_eq!(new.text.matches("new: ").count(), 1);

    let before = sandbox.read("out/summary.json");
    sandbox.cupping("check Right.java --out out").exits(2).says("already holds findings");
    assert_eq!(sandbox.read("out/summary.json"), before);
}

#[test]
fn a_users_finding_is_reduced_replayed_and_promoted() {
    let sandbox = Sandbox::new();
    let source =
        format!("int total = 0;\nfor (int i = 0; i < 3; i++) {{\ntotal += i;\nif (i == 2) {{\n{WRONG}\n}}\n}}");
    sandbox.program("Wrong", &source);
    // A wrapper that misbehaves only when it is asked to compile.
    sandbox.write(
        "java",
        format!("#!/bin/sh\ncase \"$*\" in *-Xcomp*) set -- -Dfaulty=true \"$@\";; esac\nexec '{}' \"$@\"\n", java()),
    );
    std::fs::set_permissions(sandbox.path("java"), PermissionsExt::from_mode(0o755)).unwrap();
    sandbox.cupping("check Wrong.java --out out --target-java java --modes interp,tier1").exits(1);

    let finding = sandbox.finding("out", "wrong-output");
    let reduced = sandbox.read(&format!("{finding}/reduced/Wrong.java"));
    assert!(reduced.contains("faulty") && !reduced.contains("total") && !reduced.contains("for"), "{reduced}");
    assert_eq!(
        sandbox.json(&format!("{finding}/finding.json"))["blame"]["setup"]["flags"],
        serde_json::json!(["-Xcomp"])
    );

    sandbox.cupping(&format!("replay {finding}")).exits(1).says("wrong-output in tier1");
    sandbox.cupping(&format!("replay out --target-java '{}'", java())).exits(0).says("agrees");
    sandbox.cupping(&format!("promote {finding} --name kept")).exits(0);
    assert_eq!(sandbox.read("corpus/kept/Wrong.java"), reduced);
    sandbox.cupping(&format!("promote {finding} --name kept")).exits(2).says("exists");
}

#[test]
fn a_jvm_that_has_none_of_the_modes_is_refused_and_not_called_right() {
    let sandbox = Sandbox::new();
    sandbox.program("Any", "");
    sandbox.write("java", "#!/bin/sh\necho 'other version \"25\"'\n");
    std::fs::set_permissions(sandbox.path("java"), PermissionsExt::from_mode(0o755)).unwrap();
    sandbox.cupping("check Any.java --out out --target-java java --modes tier4").exits(2).says("--mode-flags");
    sandbox.write(
        "java",
        "#!/bin/sh\ncase \"$*\" in -version) echo 'other version \"25\"' ;; *-Xint*Any) ;; *Any) echo wrong ;; *) echo the program has started ;; esac\n",
    );
    sandbox.cupping("check Any.java --out out --target-java java --no-reduce").exits(1).says("in default");
}

#[test]
fn a_seed_gives_the_same_runs_whatever_the_jobs_and_forced_modes_reach_their_level() {
    let sandbox = Sandbox::new();
    let [one, three] = [1, 3].map(|jobs| {
        let modes = "interp,tier1,tier2,tier3,tier4,warm,osr,deopt,gc,schedule";
        let fuzz = format!("fuzz --gen java,bytecode --modes {modes} --seed 5 --cases 12 --strict");
        sandbox.cupping(&format!("{fuzz} --jobs {jobs} --out {jobs}")).exits(0);
        let mut summary = sandbox.json(&format!("{jobs}/summary.json"));
        summary["modes"].as_object_mut().unwrap().values_mut().for_each(|mode| mode["microseconds"] = 0.into());
        summary
    });
    for field in ["cases", "sources", "modes", "coverage"] {
        assert_eq!(one[field], three[field], "{field}");
    }
    let share = |mode: &str| {
        let count = |name: &str| one["modes"][mode][name].as_f64().unwrap();
        count("checksums_in_level") / count("checksums")
    };
    for mode in ["interp", "tier1", "tier2", "tier3", "tier4", "osr"] {
        assert!(share(mode) >= 0.9, "{mode}: {}", share(mode));
    }
    assert!(share("warm") < 0.9, "the calls that teach the profile run below level 4");
}

#[test]
fn programs_of_one_file_name_get_a_finding_each() {
    let sandbox = Sandbox::new();
    for folder in ["a", "b"] {
        sandbox.write(&format!("{folder}/App.java"), format!("void main() {{ {WRONG} }}"));
    }
    sandbox.cupping(&format!("check a b --out out --no-reduce {}", faulty_target())).exits(1).says("with b/App.java");
    assert_eq!(sandbox.findings("out").len(), 2);
}

#[test]
fn a_merge_keeps_skipped_cases_and_counts_no_shard_twice() {
    let sandbox = Sandbox::new();
    sandbox.write("one/summary.json", r#"{"format": 1, "cases": 1, "invalid": 1}"#);
    sandbox.write("one/skipped/java-7/Main.java", "class Main {");
    sandbox.cupping("merge one ./one --out all").exits(2).says("./one is named twice");
    sandbox.cupping("merge one --out all").exits(0);
    assert_eq!(sandbox.read("all/skipped/java-7/Main.java"), "class Main {");
}

#[test]
fn a_reader_that_has_gone_changes_no_exit_status() {
    let sandbox = Sandbox::new();
    sandbox.write("out/summary.json", r#"{"format": 1}"#);
    let (_, unread) = std::io::pipe().unwrap();
    Outcome::of(sandbox.command(CUPPING, "report out").stdout(unread)).exits(0);
}

#[test]
fn an_output_that_is_full_is_trouble_and_no_panic() {
    let sandbox = Sandbox::new();
    let full = || std::fs::File::create("/dev/full").unwrap();
    for command in ["fuzz --gen bytecode --cases 1 --modes interp --out out", "report out", "merge out --out all", "-h"]
    {
        Outcome::of(sandbox.command(CUPPING, command).stdout(full()))
            .exits(2)
            .says("cannot write to the standard output");
    }
    assert_eq!(sandbox.json("out/summary.json")["finished"], true);
    Outcome::of(sandbox.command(CUPPING, "report nowhere").stderr(full())).exits(2);
}

#[test]
fn a_second_run_leaves_the_summary_of_the_first() {
    let sandbox = Sandbox::new();
    let fuzz = "fuzz --gen bytecode --cases 1 --modes interp";
    sandbox.cupping(&format!("{fuzz} --seed 1")).exits(0);
    let first = sandbox.read("cupping-out/summary.json");
    sandbox.cupping(&format!("{fuzz} --seed 2")).exits(0).says("cupping-out-2/summary.json");
    for command in [fuzz, "merge cupping-out-2"] {
        sandbox.cupping(&format!("{command} --out cupping-out")).exits(2).says("already holds the summary");
    }
    assert_eq!(sandbox.read("cupping-out/summary.json"), first);
}

#[test]
fn a_finding_of_the_start_up_cache_repeats_with_its_earlier_version() {
    let sandbox = Sandbox::new();
    let cache = r#"java.nio.file.Path.of(System.getenv().getOrDefault("XDG_CACHE_HOME", "/dev/null"), "ijen")"#;
    sandbox.program("Warm", &format!("System.out.println(java.nio.file.Files.exists({cache}));"));
    sandbox
        .cupping("check Warm.java --modes interp,cached --no-reduce --out out")
        .exits(1)
        .says("in the start-up cache");
    let finding = sandbox.finding("out", "wrong-output");
    assert!(sandbox.path(&format!("{finding}/earlier/Warm.class")).exists());
    Outcome::of(&mut sandbox.command(sandbox.path(&format!("{finding}/repeat.sh")), "")).exits(1).says("+true");
}
