//! `-Xlog`: its outputs, their decorators and the rotation of files.

use std::fs;

use crate::support::{FOLDER, ijen, output, summary, write};

fn read(name: &str) -> String {
    fs::read_to_string(FOLDER.join(name)).unwrap()
}

/// With each digit as `0`.
fn shape(text: &str) -> String {
    text.replace(|character: char| character.is_ascii_digit(), "0")
}

#[test]
fn each_output_has_its_own_topics_and_decorators() {
    let flags = ["-Xlog:gc*:file=all.log:tags,l", "-Xlog:gc:stderr:utc", "-Xlog:gc+init::none", "-Xmx64m"];
    let (_, out, err) = summary(ijen().args(flags).args(["Flagged", "collect", "1"]).output().unwrap());
    assert!(out.ends_with("\nHeap Max Capacity: 64M\n"), "{out}");
    assert!(shape(&err).starts_with("[0000-00-00T00:00:00.000+0000] GC(0) Pause Full ("), "{err}");
    let log = read("all.log");
    for start in ["[gc,init] CPUs: ", "[gc,heap] GC(0) Tenured: ", "[gc] GC(0) Pause Full (", "[gc,exit] Heap total "] {
        assert!(log.contains(&format!("\n[info]{start}")), "{start}: {log}");
    }
}

#[test]
fn the_old_flags_log_collections_to_a_file_named_after_the_process() {
    let mut child = ijen().args(["-verbose:gc", "-Xloggc:old-%p.log", "Flagged", "collect", "2"]).spawn().unwrap();
    assert!(child.wait().unwrap().success());
    let log = read(&format!("old-{}.log", child.id()));
    assert_eq!(log.lines().filter(|line| line.contains("s][info][gc] GC(")).count(), 2, "{log}");
}

#[test]
fn files_are_rotated_when_they_are_full_and_between_runs() {
    write("rotated/gc.log", "earlier\n");
    output("-Xlog:gc:rotated/gc.log:none:filecount=3 Flagged collect 1");
    assert_eq!(read("rotated/gc.log.0"), "earlier\n");
    // Each line fills a file. The last run's becomes number 1, and the lines go to 2, 0, 1 and 2.
    output("-Xlog:gc:rotated/gc.log:none:filecount=3,filesize=10 Flagged collect 4");
    let starts = ["0", "1", "2"].map(|number| read(&format!("rotated/gc.log.{number}"))[..5].to_owned());
    assert_eq!(starts, ["GC(1)", "GC(2)", "GC(3)"]);

    write("rotated/gc.log", "earlier\n");
    output("-Xlog:gc:rotated/gc.log:none:filecount=0,filesize=10 Flagged collect 2");
    assert_eq!(read("rotated/gc.log").lines().map(|line| &line[..5]).collect::<Vec<_>>(), ["GC(0)", "GC(1)"]);
    assert_eq!(fs::read_dir(FOLDER.join("rotated")).unwrap().count(), 4);
}

#[test]
fn a_link_is_written_through_and_never_moved() {
    write("linked/target.log", "earlier\n");
    std::os::unix::fs::symlink("target.log", FOLDER.join("linked/gc.log")).unwrap();
    output("-Xlog:gc:linked/gc.log:none:filesize=10 Flagged collect 2");
    assert_eq!(read("linked/target.log").lines().count(), 3);
    assert_eq!(fs::read_dir(FOLDER.join("linked")).unwrap().count(), 2);
}

#[test]
fn a_file_that_cannot_be_opened_stops_the_launch() {
    let (status, _, err) = summary(ijen().args(["-Xlog:gc:absent/gc.log", "Echo"]).output().unwrap());
    assert!(status == Some(1) && err.starts_with("Error opening log file 'absent/gc.log': No such file"), "{err}");
}

#[test]
fn safepoints_classes_modules_and_native_code_are_logged() {
    let log = output("-Xlog:all=debug::tags Flagged unload");
    for start in [
        "[safepoint] Safepoint \"Collect\", Time since last: ",
        "[class,unload] unloading class Echo",
        "[class,init] Initializing 'Flagged'",
        "[module,load] java.base location: jrt:/java.base",
        "[library] Loaded library /",
        "[jni,resolve] [Dynamic-linking native method java.io.FileOutputStream.writeBytes ... JNI]",
        "[os,container] Memory Limit is: ",
    ] {
        assert!(log.contains(start), "{start}");
    }
    assert!(output("-Xlog:help").contains("\n  class+load=info "));
}
