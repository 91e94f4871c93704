//! Runs ijen inside a libFuzzer process.
//!
//! A process boots one VM and a program changes it for good, so each run is a fork. The child hands its coverage
//! counters back, and so libFuzzer sees what the compilers did with an input.

mod coverage;

use std::cell::Cell;
use std::time::Duration;

use cupping::case::{Case, files};
use cupping::engine::fork_server::{Request, run_forked};
use cupping::engine::{Mode, Run};
use cupping::generate::Generator;
use ijen::{Jdk, Vm};
use tempfile::TempDir;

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

/// The input chooses one mode, so that libFuzzer spends its runs on the modes that still reach new code.
pub fn choose(modes: &[Mode], input: &[u8]) -> Mode {
    modes[input.iter().nth_back(1).map_or(0, |&choice| usize::from(choice) % modes.len())]
}

/// Runs, in each of `modes`, the case that `cupping fuzz --gen bytecode --artifact` makes of the same input.
pub fn run<const N: usize>(input: &[u8], modes: [Mode; N]) -> [Run; N] {
    let case = Case::from_fuzzer_input(Generator::Bytecode, input, None);
    let (vm, class_path) = BOOTED.take().unwrap_or_else(boot);
    std::fs::remove_dir_all(&class_path).unwrap();
    files::write(class_path.path(), &case.files).unwrap();
    BOOTED.set(Some((vm, class_path)));
    modes.map(|mode| run_loaded(&case, mode))
}

fn run_loaded(case: &Case, mode: Mode) -> Run {
    let classes = case.files.keys().map(|path| path.trim_end_matches(".class").to_owned());
    let flags = [mode.ijen_setup(case.settings.seed).options(classes), case.settings.ijen_flags.clone()].concat();
    let request = Request { flags, main: "Main".to_owned(), args: Vec::new(), limit: LIMIT };
    let (vm, class_path) = BOOTED.take().expect("the case is loaded");
    let (vm, captured) = run_forked(vm, request).unwrap();
    BOOTED.set(Some((vm, class_path)));
    coverage::collect();
    captured.into()
}
