//! The JVMs that programs run on, each behind [`Engine`].

pub mod fork_heap;
pub mod fork_server;
mod hotspot;
mod hotspot_draw;
pub mod ijen;
mod mode;
pub mod outside;
mod run;

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use crate::build::Program;
use crate::case::files;
use crate::process::{self, janitor};
pub use hotspot::selects_collector;
pub use mode::{Mode, Scope, Setup, seed_option};
pub use run::{Counters, End, NEVER_STARTED, Run};

/// Every JVM gets these, so that heap size and locale are no reason to differ.
const COMMON_FLAGS: [&str; 3] = ["-Xmx512m", "-Dstdout.encoding=UTF-8", "-Dstderr.encoding=UTF-8"];

pub trait Engine: Sync {
    /// The flags of a mode, if this JVM has any for it.
    fn setup(&self, mode: Mode, program: &Program) -> Option<Setup>;

    /// Runs a program in the fastest way that suits it.
    fn run(&self, program: &Program, setup: &Setup, limit: Duration) -> Result<Run>;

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

    /// Whether it has ijen's flags for single passes and its logs for tests to assert on.
    fn is_ijen(&self) -> bool;

    /// For a JVM without ijen's pass limit, flags that each switch one optimization off, the narrowest first.
    fn optimization_switches(&self) -> Vec<&'static str> {
        Vec::new()
    }
}

/// Finishes a JVM's command line with a program and runs it in an empty folder.
fn launch(mut command: Command, program: &Program, limit: Duration) -> Result<Run> {
    let folder = janitor::scratch_folder()?;
    let classes = folder.path().join("classes");
    files::write(&classes, &program.files)?;
    let working_folder = folder.path().join("work");
    std::fs::create_dir(&working_folder)?;
    command.arg("-cp").arg(classes).arg(&program.main).args(&program.settings.args).current_dir(working_folder);
    let mut run = Run::from(process::run(&mut command, limit)?);
    if program.settings.judges_itself {
        run.stdout.clear();
    }
    Ok(run)
}
