//! HotSpot's flags: all are known, and those that promise something do it.

use std::fs;

use crate::support::{FOLDER, agree, ijen, output, summary, tool, write};

const UNLOCK: [&str; 2] = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+UnlockExperimentalVMOptions"];

/// The type and the name of each flag in a table that `-XX:+PrintFlagsFinal` has printed.
fn declarations(table: &str) -> Vec<Vec<&str>> {
    table.lines().skip(1).map(|line| line.split_whitespace().take(2).collect()).collect()
}

#[test]
fn every_flag_of_hotspot_is_known_with_its_type() {
    let [ours, theirs] = [ijen(), tool("java")]
        .map(|mut vm| summary(vm.args(UNLOCK).args(["-XX:+PrintFlagsFinal", "-version"]).output().unwrap()).1);
    let (ours, theirs) = (declarations(&ours), declarations(&theirs));
    assert!(theirs.len() > 800);
    let unknown: Vec<_> = theirs.iter().filter(|flag| !ours.contains(flag)).collect();
    assert!(unknown.is_empty(), "{unknown:?}");
}

#[test]
fn a_flag_is_checked_even_if_it_does_nothing() {
    agree(0, &["-XX:+UseCondCardMark", "-XX:NewSize=1m", UNLOCK[0], "-XX:+StressIGVN", "Echo"]);
    agree(0, &["-XX:+IgnoreUnrecognizedVMOptions", "-XX:+Absent", "--absent", "Echo"]);
    for flag in ["+StressIGVN", "G1NewSizePercent=9", "NewRatio=x", "+NewRatio", "UseTLAB", "+UseG1GCC", "NewRation=1"]
    {
        agree(1, &[&format!("-XX:{flag}"), UNLOCK[0], "Echo"]);
    }
}

#[test]
fn flags_that_cannot_be_honoured_get_a_warning_and_the_program_runs() {
    let flags = ["-XX:+ZGenerational", "-XX:+HeapDumpOnOutOfMemoryError", "-Xmx64m", "Flagged", "heap"];
    let warnings = "ijen warning: Ignoring option ZGenerational; support was removed in 24.0\n\
        ijen warning: Ignoring -XX:+HeapDumpOnOutOfMemoryError: ijen does not support heap dumps\n";
    assert_eq!(summary(ijen().args(flags).output().unwrap()), (Some(0), "64\n".into(), warnings.into()));
    assert_eq!(output(&format!("-XX:-PrintWarnings {}", flags.join(" "))), "64\n");
}

#[test]
fn files_hold_options_and_flags() {
    write("vm.options", "-Dtwo='a b'\r\n-XX:MaxJavaStackTraceDepth=7 -Xss2m\r\n");
    write("vm.flags", "# Before all others\n+UseCondCardMark\nMaxJavaStackTraceDepth=5\n");
    agree(0, &["-Done", "-XX:VMOptionsFile=vm.options", "-Dthree", "-XX:Flags=vm.flags", "Flagged", "arguments"]);
    agree(0, &["-XX:VMOptionsFile=vm.options", "-XX:Flags=vm.flags", "Flagged", "depth"]);
    agree(0, &["-XX:Flags=vm.flags", "Flagged", "options", "MaxJavaStackTraceDepth"]);
    agree(1, &["-XX:VMOptionsFile=absent", "Echo"]);
    agree(1, &["-XX:Flags=absent", "Echo"]);
}

#[test]
fn flags_can_be_printed() {
    agree(0, &["-XX:+UseSerialGC", "-Xmaxf0.75", "-Xmn16m", "Flagged", "options", "MaxHeapFreeRatio", "MaxNewSize"]);
    agree(0, &["-XX:+PrintVMOptions", "-Xmx64m", "-XX:NewRatio=3", "Echo"]);
    let set = output("-XX:+PrintCommandLineFlags -Xmx64m -XX:-UseTLAB Flagged collect 0");
    assert_eq!(set, "-XX:MaxHeapSize=67108864 -XX:+PrintCommandLineFlags -XX:-UseTLAB\n");
    let line_of_depth = |table: String| table.lines().find(|line| line.contains("StackTraceDepth")).unwrap().to_owned();
    for flag in ["-XX:+PrintFlagsFinal", "-XX:+PrintFlagsInitial"] {
        let arguments = [flag, "-XX:MaxJavaStackTraceDepth=9", "-version"];
        let [ours, theirs] = [ijen(), tool("java")].map(|mut vm| summary(vm.args(arguments).output().unwrap()).1);
        assert_eq!(line_of_depth(ours), line_of_depth(theirs));
    }
}

#[test]
fn the_command_line_cannot_replace_the_identity_of_the_vm() {
    let names = ["java.vm.name", "java.vm.version", "java.vm.vendor", "java.vm.specification.version", "java.vm.info"];
    let names = [&names[..], &["jdk.debug", "sun.boot.library.path", "sun.management.compiler", "user.name"]].concat();
    let definitions: Vec<String> = names.iter().map(|name| format!("-D{name}=mine")).collect();
    let definitions: Vec<&str> = definitions.iter().map(String::as_str).collect();
    agree(0, &[&definitions[..], &["Flagged", "properties"], &names].concat());
}

#[test]
fn flags_shape_stack_traces_and_messages() {
    for flag in ["-XX:MaxJavaStackTraceDepth=0", "-XX:MaxJavaStackTraceDepth=2000", "-XX:-StackTraceInThrowable"] {
        agree(0, &[flag, "Flagged", "depth"]);
    }
    agree(0, &[UNLOCK[0], "-XX:+ShowHiddenFrames", "Flagged", "hidden"]);
    agree(0, &["-XX:-ShowCodeDetailsInExceptionMessages", "Flagged", "null", "true"]);
    agree(0, &["Flagged", "null", "false"]);
}

#[test]
fn flags_limit_direct_memory_and_collections() {
    assert_eq!(output("-XX:MaxDirectMemorySize=1m Flagged direct"), "refused\n");
    assert_eq!(output("-XX:+DisableExplicitGC -verbose:gc Flagged collect 1"), "");
    assert_eq!([output("Flagged unload"), output("-Xnoclassgc Flagged unload")], ["true\n", "false\n"]);
}

#[test]
fn verification_can_be_turned_off() {
    // The verifier loads `Absent` to see whether it is a `Number`.
    write("lax/Lax.java", "class Absent extends Thread {} class Lax { Thread f(Absent absent) { return absent; } }");
    crate::support::succeed(tool("javac").arg("lax/Lax.java"));
    fs::remove_file(FOLDER.join("lax/Absent.class")).unwrap();
    let status = |flag| ijen().args([flag, "-cp", "classes:lax", "Flagged", "Lax"]).output().unwrap().status.code();
    assert_eq!([status("-Xverify:remote"), status("-Xverify:none")], [Some(1), Some(0)]);
}

#[test]
fn commands_run_once_when_memory_runs_out() {
    let commands =
        ["-XX:OnOutOfMemoryError=echo one; echo 100%%", "-XX:OnOutOfMemoryError=test %p = $PPID && echo own"];
    let (status, out, _) = summary(ijen().args(commands).args(["-Xmx16m", "Flagged", "exhaust"]).output().unwrap());
    let plain: Vec<_> = out.lines().filter(|line| !line.starts_with(['#', 't'])).collect();
    assert_eq!((status, &plain[..]), (Some(0), &["one", "100%", "own", "caught", "caught"][..]), "{out}");
    agree(3, &["-Xmx16m", "-XX:OnOutOfMemoryError=echo one", "-XX:+ExitOnOutOfMemoryError", "Flagged", "exhaust"]);
}

#[test]
fn a_crash_writes_its_file_and_then_runs_commands() {
    let flags = ["-XX:+CrashOnOutOfMemoryError", "-XX:ErrorFile=crash-%p.log", "-XX:OnError=cat crash-%p.log"];
    let run = |core| summary(ijen().args(flags).args([core, "-Xmx16m", "Flagged", "exhaust"]).output().unwrap());
    let (status, out, err) = run("-XX:-CreateCoredumpOnCrash");
    let report = out.strip_prefix("Aborting due to java.lang.OutOfMemoryError: Java heap space\n").unwrap();
    assert!(report.contains("OutOfMemory encountered: Java heap space") && report.contains("Flagged.main"), "{report}");
    assert!(status == Some(1) && err.starts_with(report), "{status:?} {err}");
    assert_eq!(run("-XX:+CreateCoredumpOnCrash").0, None);
}

#[test]
fn a_timer_ends_the_process() {
    let (status, out, _) = summary(ijen().args(["-XX:SelfDestructTimer=0.001", "Ending", "sleep"]).output().unwrap());
    assert!(status == Some(255) && out.contains("VM self-destructed\n"), "{status:?} {out}");
}

#[test]
fn other_options_are_refused_in_javas_words() {
    agree(1, &["--finalization=sometimes", "Echo"]);
    agree(1, &["--patch-module=java.base=a", "--patch-module=java.base=b", "Echo"]);
    agree(1, &["-Xmx0", "Echo"]);
    agree(0, &["-ss2m", "-verifyremote", "Echo"]);
}
