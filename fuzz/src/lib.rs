//! Runs ijen inside a libFuzzer process.
//!
//! A process boots one VM and a program changes it for good, so each run is a fork. The child hands its coverage
//! counters back, and so libFuzzer sees what the compilers did with an input.

mod coverage;

use std::cell::Cell;
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use cupping::case::{Case, files};
use cupping::engine::fork_server::{Request, run_forked};
use cupping::engine::{Mode, Run};
use cupping::generate::Generator;
use ijen::{Jdk, Vm};
use tempfile::TempDir;

/// Instrumented compilers are several times slower.
const LIMIT: Duration = Duration::from_secs(60);

thread_local! {
    static BOOTED: Cell<Option<(Vm, TempDir)>> = const { Cell::new(None) };
}

fn boot() -> (Vm, TempDir) {
    let jdk = Jdk::find(None).unwrap_or_else(|error| panic!("{error}"));
    let class_path = TempDir::new().unwrap();
    let mut vm = Vm::boot(&jdk, &["-Xmx512m", "-cp", class_path.path().to_str().unwrap()]).unwrap();
    vm.checkpoint().unwrap();
    coverage::prepare();
    (vm, class_path)
}

/// The case that `cupping fuzz --gen bytecode --artifact` makes of the same input.
pub fn case(input: &[u8]) -> Case {
    Generator::Bytecode.case_from(input, 0, None)
}

pub fn run(case: &Case, mode: Mode) -> Run {
    let classes = case.files.keys().map(|path| path.trim_end_matches(".class").to_owned());
    let flags = mode.ijen_setup(case.settings.seed).options(classes);
    let request = Request { flags, main: "Main".to_owned(), args: Vec::new(), limit: LIMIT };
    let (vm, class_path) = BOOTED.take().unwrap_or_else(boot);
    std::fs::remove_dir_all(&class_path).unwrap();
    files::write(class_path.path(), &case.files).unwrap();
    let (vm, captured) = run_forked(vm, request).unwrap();
    BOOTED.set(Some((vm, class_path)));
    coverage::collect();
    captured.into()
}

/// Runs the launcher from its start, in a process that has not booted a VM. Returns its status and error output.
pub fn launch(arguments: &[&str]) -> (ExitStatus, String) {
    coverage::prepare();
    let (mut reader, writer) = io::pipe().unwrap();
    // SAFETY: libFuzzer's only other thread watches the memory in use, and holds no lock that the child needs.
    let child = unsafe { libc::fork() };
    assert_ne!(child, -1, "cannot fork");
    if child == 0 {
        // SAFETY: both descriptors are open.
        unsafe { libc::dup2(writer.as_raw_fd(), libc::STDERR_FILENO) };
        ijen::main(arguments.iter().map(Into::into));
    }
    drop(writer);
    let (mut stderr, mut status) = (Vec::new(), 0);
    reader.read_to_end(&mut stderr).unwrap();
    // SAFETY: `status` is a place for the status. libFuzzer's timer may interrupt the wait.
    while unsafe { libc::waitpid(child, &mut status, 0) } != child {}
    coverage::collect();
    (ExitStatus::from_raw(status), String::from_utf8_lossy(&stderr).into_owned())
}
