//! However a run ends, what it wrote is whole and nothing of it keeps running.

use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{CUPPING, Sandbox, faulty_target};

fn wait_until(what: &str, condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(120), "never happened: {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Starts a run whose first case is a finding, and returns while its second case sleeps for `millis`.
fn start(sandbox: &Sandbox, millis: u32) -> Child {
    sandbox.program("A", r#"System.out.println(Boolean.getBoolean("faulty"));"#);
    let note_pid = format!(
        "java.nio.file.Files.writeString(java.nio.file.Path.of({:?}), ProcessHandle.current().pid() + \"\");",
        sandbox.path("pid")
    );
    sandbox.program("B", &format!("// timeout: 600\n{note_pid}\nThread.sleep({millis});"));
    sandbox.program("C", "");
    std::fs::create_dir(sandbox.path(".scratch")).unwrap();
    let mut command = sandbox.command(CUPPING, &format!("check . --out out -j1 --no-reduce {}", faulty_target()));
    let child =
        command.env("TMPDIR", sandbox.path(".scratch")).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until("the second case starts", || sandbox.path("pid").metadata().is_ok_and(|file| file.len() > 0));
    child
}

#[test]
fn ctrl_c_finishes_the_summary() {
    let sandbox = Sandbox::new();
    let mut run = start(&sandbox, 1500);
    kill_process(Pid::from_child(&run), Signal::INT).unwrap();
    assert_eq!(run.wait().unwrap().code(), Some(1));
    let summary = sandbox.json("out/summary.json");
    assert_eq!((&summary["finished"], &summary["cases"]), (&true.into(), &2.into()));
}

#[test]
fn a_killed_run_leaves_its_findings_and_no_process() {
    let sandbox = Sandbox::new();
    let mut run = start(&sandbox, 500_000);
    run.kill().unwrap();
    run.wait().unwrap();

    let status = format!("/proc/{}/status", sandbox.read("pid"));
    wait_until("the JVM ends", || !std::fs::read_to_string(&status).is_ok_and(|status| !status.contains("zombie")));
    wait_until("the scratch folder goes", || sandbox.path(".scratch").read_dir().unwrap().next().is_none());
    assert_eq!(sandbox.json("out/summary.json")["finished"], false);
    assert!(sandbox.read(&format!("{}/diff.txt", sandbox.finding("out", "wrong-output"))).contains("+true"));
}
