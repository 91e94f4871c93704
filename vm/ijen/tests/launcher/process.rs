//! How a process ends, and what it shows of itself.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::{agree, ijen, summary};

#[test]
fn the_end_waits_for_threads_and_runs_hooks() {
    agree(0, &["Ending", "return"]);
    agree(1, &["Ending", "throw"]);
    agree(7, &["Ending", "exit"]);
    agree(8, &["Ending", "halt"]);
}

#[test]
fn running_out_of_memory_can_end_the_process() {
    agree(3, &["-Xmx16m", "-XX:+ExitOnOutOfMemoryError", "Ending", "exhaust"]);
}

#[test]
fn objects_with_finalizers_can_be_made_when_finalization_is_disabled() {
    agree(0, &["--finalization=disabled", "Ending", "finalize"]);
}

#[test]
fn with_batch_references_are_processed_before_a_collection_returns() {
    let (_, out, err) = summary(ijen().args(["-Xbatch", "Ending", "clean"]).output().unwrap());
    assert!(out.starts_with("cleaned\ncollected\n"), "{out}{err}");
}

#[test]
fn quit_prints_the_threads_and_terminate_runs_hooks() {
    let mut child = ijen().args(["Ending", "sleep"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    // SAFETY: the process is this test's child, and has not been waited for.
    let send = |signal| unsafe { libc::kill(child.id() as i32, signal) };
    assert_eq!(lines.next().unwrap(), "ready");
    send(libc::SIGQUIT);
    assert!(lines.any(|line| line.starts_with("\tat Ending.main(Ending.java:")));
    send(libc::SIGTERM);
    assert_eq!(lines.last().unwrap(), "hook");
    assert_eq!(child.wait().unwrap().code(), Some(128 + libc::SIGTERM));
}

#[test]
fn a_crash_names_the_signal_and_the_java_frames() {
    let (status, _, err) = summary(ijen().args(["-Xint", "Ending", "crash"]).output().unwrap());
    assert_eq!(status, None);
    assert!(
        err.contains("# A fatal error") && err.contains("SIGSEGV") && err.contains("[level 0] Ending.main"),
        "{err}"
    );
}

#[test]
fn the_checkpoint_leaves_one_thread_beside_the_signal_dispatcher() {
    let (_, out, err) = summary(ijen().args(["-XX:+Checkpoint", "-Xint", "Ending", "threads"]).output().unwrap());
    assert_eq!(out, "2\n", "{err}");
}

#[test]
fn reading_a_truncated_mapping_is_an_error_and_no_crash() {
    agree(0, &["Truncated"]);
    agree(
        0,
        &["-XX:-TieredCompilation", "-Xcomp", "-XX:CompileCommand=quiet", "-XX:CompileOnly=Truncated::*", "Truncated"],
    );
}

#[test]
fn the_common_management_beans_answer() {
    agree(0, &["-Dmarker=1", "Beans"]);
}
