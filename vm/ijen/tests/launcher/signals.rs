//! Signals that Java code handles, masks that the process inherits, and the fault handlers of C libraries.

use std::io::{BufRead, BufReader};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use crate::support::{FOLDER, JDK, agree, ijen, programs, succeed, summary};

static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let (include, library) = (JDK.home().join("include"), FOLDER.join("libsignals.so"));
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC", "-D_GNU_SOURCE", "-I"]).arg(&include).arg("-I").arg(include.join("linux"));
    succeed(compiler.arg(programs().join("signals.c")).arg("-ldl").arg("-o").arg(&library));
    library
});

/// Runs `Signals`, and checks that a guard has failed in it unless it has crashed.
fn run_with_handlers(command: &mut Command, when: &str) -> (Option<i32>, String) {
    command.args(["-Xbatch", "-Xlog:deoptimization:stderr", "--enable-native-access=ALL-UNNAMED", "Signals", when]);
    let (status, out, err) = summary(command.arg(&*LIBRARY).output().unwrap());
    assert!(err.contains("level=4 Signals.") && !err.contains("warning"), "{status:?} {err}");
    (status, out)
}

/// The library's handlers are there before the VM's.
fn preloading(mode: &str) -> Command {
    let mut command = ijen();
    // The variable cannot name a path with a space.
    command.env("LD_PRELOAD", "./libsignals.so").env("EARLY_HANDLERS", mode);
    command
}

fn both_served() -> (Option<i32>, String) {
    (Some(0), "99999 1 2\n".to_owned())
}

#[test]
fn with_libjsig_a_library_gets_its_own_faults_and_no_others() {
    let mut command = ijen();
    command.env("LD_PRELOAD", JDK.home().join("lib/libjsig.so"));
    assert_eq!(run_with_handlers(&mut command, "late"), both_served());
}

#[test]
fn a_handler_from_before_the_vm_is_chained_unless_a_flag_forbids_it() {
    assert_eq!(run_with_handlers(&mut preloading("plain"), "early"), both_served());
    assert_eq!(run_with_handlers(preloading("plain").arg("-XX:-UseSignalChaining"), "early"), (None, String::new()));
}

#[test]
fn a_handler_that_is_allowed_to_stay_passes_the_vms_faults_on() {
    assert_eq!(run_with_handlers(preloading("forward").arg("-XX:+AllowUserSignalHandlers"), "early"), both_served());
}

#[test]
fn each_raised_signal_is_handled() {
    agree(0, &["Signals", "raise"]);
}

/// Sends `SIGTERM` to a program that sleeps, and returns what it prints after that.
fn terminate(command: &mut Command) -> (Vec<String>, Child) {
    let mut child = command.args(["Ending", "sleep"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "ready");
    // SAFETY: the process is this test's child, and has not been waited for.
    unsafe { libc::kill(child.id() as i32, libc::SIGTERM) };
    (lines.collect(), child)
}

#[test]
fn termination_runs_the_hooks_although_the_parent_has_blocked_it() {
    let mut command = ijen();
    // SAFETY: the calls only change the new process, and allocate nothing.
    unsafe {
        command.pre_exec(|| {
            let mut all = std::mem::zeroed();
            libc::sigfillset(&mut all);
            libc::sigprocmask(libc::SIG_BLOCK, &all, std::ptr::null_mut());
            Ok(())
        })
    };
    let (lines, mut child) = terminate(&mut command);
    assert_eq!((lines, child.wait().unwrap().code()), (vec!["hook".to_owned()], Some(128 + libc::SIGTERM)));
}

#[test]
fn with_reduced_signal_use_termination_is_the_systems_business() {
    let (lines, mut child) = terminate(ijen().arg("-Xrs"));
    assert_eq!((lines, child.wait().unwrap().signal()), (vec![], Some(libc::SIGTERM)));
}
