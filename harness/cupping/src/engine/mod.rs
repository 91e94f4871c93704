//! The JVMs that programs run on, each behind [`Engine`].

mod cached;
mod compile_log;
pub mod fork_heap;
pub mod fork_server;
mod graal;
mod hotspot;
mod hotspot_blame;
mod hotspot_draw;
pub mod ijen;
pub mod outside;
mod run;
mod setup;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use crate::build::Program;
use crate::case::files::{self, Files};
pub use crate::mode::Mode;
use crate::process::watch::Captured;
use crate::process::{self, janitor};
pub use hotspot::selects_collector;
pub use hotspot_blame::{
    CompilerStack, changes_the_machine, culprit, is_an_intrinsic, may_hide_an_intrinsic, names_one_operation,
};
pub use run::{COMBINATION, Counters, End, NEVER_STARTED, Run};
pub use setup::{Scope, Setup, seed_option};

/// Every JVM gets these, so that heap size and locale are no reason to differ.
const COMMON_FLAGS: [&str; 3] = ["-Xmx512m", "-Dstdout.encoding=UTF-8", "-Dstderr.encoding=UTF-8"];

pub trait Engine: Sync {
    /// The flags of a mode, if this JVM has any for it.
    fn setup(&self, mode: Mode, program: &Program) -> Option<Setup>;

    /// Runs a program in the fastest way that suits it.
    fn run(&self, program: &Program, setup: &Setup, limit: Duration) -> Result<Run>;

    /// As [`Engine::run`], with all that the JVM can tell of its compilations among the counters.
    fn run_watched(&self, program: &Program, setup: &Setup, limit: Duration) -> Result<Run> {
        self.run(program, setup, limit)
    }

    /// The version of a program that runs before it and fills the start-up cache, if the setup is to use one.
    fn earlier_version(&self, _: &Program, _: &Setup) -> Option<Files> {
        None
    }

    /// Runs a program in a process started for it alone.
    fn run_alone(&self, program: &Program, setup: &Setup, limit: Duration) -> Result<Run>;

    /// The flags of a run: those that this JVM always gets, the setup's and the program's own.
    fn flags(&self, program: &Program, setup: &Setup) -> Vec<String>;

    /// The options that [`Engine::run_alone`] puts before the class path.
    fn options(&self, program: &Program, setup: &Setup) -> Vec<String> {
        [self.flags(program, setup), setup.scope.options(program.class_names())].concat()
    }

    /// Its `java` command, or `None` for the ijen inside this program.
    fn executable(&self) -> Option<PathBuf>;

    fn abilities(&self) -> Abilities;

    /// The part of this JVM that is at fault if `mode` is the first to fail, in the words of its makers.
    fn suspect(&self, mode: Mode) -> String {
        mode.suspect().to_owned()
    }

    /// For a JVM that does not name its passes, flags that each switch one optimization off, the narrowest first.
    fn optimization_switches(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// For each intrinsic that a run compiles, a flag that switches it off.
    fn intrinsic_switches(&self, _: &Program, _: &Setup, _limit: Duration) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Where a compiler is if it is still at work after `limit`.
    fn busy_compiler(&self, _: &Program, _: &Setup, _limit: Duration) -> Result<Option<CompilerStack>> {
        Ok(None)
    }
}

/// What the other stages can ask of a JVM beyond running programs.
#[derive(Clone, Copy, Default)]
pub struct Abilities {
    /// It can switch each pass off by name, stop after so many pass runs, and print its graphs.
    pub names_passes: bool,
    /// A case's seed steers its stress modes, and a failure in one can be tried in the others.
    pub seeds_stress: bool,
    /// It logs what tests assert on.
    pub logs_decisions: bool,
    /// Each run is a fork of one process: it sees nothing of earlier runs, and a time-out costs no new start.
    pub forks: bool,
    /// A case's `flag_seed` adds flags to each mode.
    pub draws_flags: bool,
    /// It turns the Vector API into vector instructions. To any other JVM that is a large library, and slow to load.
    pub compiles_vectors: bool,
}

impl Abilities {
    const OF_IJEN: Abilities = Abilities {
        names_passes: true,
        seeds_stress: true,
        logs_decisions: true,
        forks: false,
        draws_flags: false,
        compiles_vectors: false,
    };
}

/// Finishes a JVM's command line with a program and runs it in an empty folder.
fn launch(command: Command, program: &Program, limit: Duration) -> Result<Run> {
    launch_with(command, program, |command| process::run(command, limit))
}

fn launch_with(command: Command, program: &Program, run: impl FnOnce(&mut Command) -> Result<Captured>) -> Result<Run> {
    launch_in(janitor::scratch_folder()?.path(), command, program, run)
}

/// `folder` gets the classes and the working folder.
fn launch_in(
    folder: &Path,
    mut command: Command,
    program: &Program,
    run: impl FnOnce(&mut Command) -> Result<Captured>,
) -> Result<Run> {
    let classes = folder.join("classes");
    files::write(&classes, &program.files)?;
    let working_folder = folder.join("work");
    std::fs::create_dir(&working_folder)?;
    command.arg("-cp").arg(classes).arg(&program.main).args(&program.settings.args).current_dir(working_folder);
    let mut run = Run::from(run(&mut command)?);
    if program.settings.judges_itself {
        run.stdout.clear();
    }
    Ok(run)
}
