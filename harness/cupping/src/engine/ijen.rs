//! The ijen that is linked into this program. It runs in child processes only, so its crashes are findings.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, anyhow};
use ijen::Jdk;
use tempfile::TempDir;

use super::fork_server::{Answer, Request};
use super::{Abilities, COMMON_FLAGS, Counters, Engine, Mode, Run, Setup, cached};
use crate::build::Program;
use crate::case::files::{self, Files};
use crate::freedoms;
use crate::process::server::{PerWorker, Server};
use crate::process::watch::Captured;
use crate::process::{self, janitor};

pub const STATISTICS_FLAG: &str = "-XX:+PrintStatistics";

/// The server enforces a run's limit itself; this is for a server that is stuck.
const GRACE: Duration = Duration::from_secs(60);

/// A fork takes only the flags that steer the compilers. For these there is another server.
const BOOT_FLAGS: [&str; 3] = ["UseLibmIntrinsic", "ParallelGCThreads", "--add-modules"];

pub struct Ijen {
    jdk_home: PathBuf,
    servers: PerWorker<Vec<ForkServer>>,
}

struct ForkServer {
    boot_flags: Vec<String>,
    server: Server,
    class_path: TempDir,
    /// The program whose files are on the class path.
    holds: Option<u64>,
}

/// The command that starts the linked ijen as a stand-in for `java`.
pub fn command() -> Command {
    let mut command = process::command(process::SELF);
    command.arg("ijen");
    command
}

pub fn setup(mode: Mode, program: &Program) -> Setup {
    let mut setup = mode.ijen_setup(program.settings.seed);
    setup.flags.extend(program.settings.ijen_flags.iter().cloned());
    setup
}

fn uses_cache(setup: &Setup) -> bool {
    setup.flags.iter().any(|flag| flag == cached::FLAG)
}

/// Moves the lines of [`STATISTICS_FLAG`] out of the error output.
pub fn take_statistics(stderr: &mut String) -> Counters {
    let mut counters = Counters::new();
    let mut rest = String::new();
    for line in stderr.split_inclusive('\n') {
        let statistic = line.strip_prefix("statistic ").and_then(|line| line.trim_end().rsplit_once(' '));
        match statistic.and_then(|(name, value)| Some((name, value.parse().ok()?))) {
            Some((name, value)) => drop(counters.insert(name.to_owned(), value)),
            None => rest.push_str(line),
        }
    }
    *stderr = rest;
    counters
}

impl Ijen {
    pub fn new(jdk: &Jdk, workers: usize) -> Ijen {
        Ijen { jdk_home: jdk.home().to_owned(), servers: PerWorker::new(workers) }
    }

    fn start(&self, boot_flags: Vec<String>) -> Result<ForkServer> {
        let class_path = janitor::scratch_folder()?;
        let mut command = process::command(process::SELF);
        // Symbols for a backtrace take longer than a run; the run that confirms a crash prints one.
        command.env("RUST_BACKTRACE", "0");
        command.arg("fork-server").arg("--jdk").arg(&self.jdk_home);
        command.arg("--").args(COMMON_FLAGS).args(&boot_flags).arg("-cp").arg(class_path.path());
        Ok(ForkServer { boot_flags, server: Server::start("ijen", command)?, class_path, holds: None })
    }
}

impl ForkServer {
    fn load(&mut self, program: &Program) -> Result<()> {
        if self.holds != Some(program.id) {
            std::fs::remove_dir_all(&self.class_path)?;
            files::write(self.class_path.path(), &program.files)?;
            self.holds = Some(program.id);
        }
        Ok(())
    }

    /// Removes what a program has written to its working folder or its class path, so that the next run sees none of it.
    fn clear(&mut self) -> Result<()> {
        self.holds = None;
        std::fs::create_dir_all(&self.class_path)?;
        Ok(self.server.renew_working_folder()?)
    }
}

impl Engine for Ijen {
    fn setup(&self, mode: Mode, program: &Program) -> Option<Setup> {
        (!matches!(mode, Mode::Own(_))).then(|| setup(mode, program))
    }

    fn run(&self, program: &Program, setup: &Setup, limit: Duration) -> Result<Run> {
        if program.settings.needs_own_process() || !program.settings.target_flags.is_empty() || uses_cache(setup) {
            return self.run_alone(program, setup, limit);
        }
        let math = vec![freedoms::math_flag(program.settings.loose_math).to_owned()];
        let all = [math, setup.options(program.class_names()), program.settings.flags.clone()].concat();
        let (boot_flags, flags) = all.into_iter().partition(|flag| BOOT_FLAGS.iter().any(|name| flag.contains(name)));
        let mut servers = self.servers.mine();
        let mut fork_server = match servers.iter().position(|server| server.boot_flags == boot_flags) {
            Some(index) => servers.swap_remove(index),
            None => self.start(boot_flags)?,
        };
        fork_server.load(program)?;
        let request = Request { flags, main: program.main.clone(), args: program.settings.args.clone(), limit };
        let Ok(answer) = fork_server.server.ask(&[&serde_json::to_vec(&request)?], limit + GRACE)? else {
            // No program runs in the server itself, so its death says nothing about this one.
            return self.run_alone(program, setup, limit);
        };
        // A server whose folders cannot be cleared gives way to a new one.
        if program.settings.contained || fork_server.clear().is_ok() {
            servers.push(fork_server);
        }
        let [answer, stdout, stderr] =
            answer.try_into().map_err(|_| anyhow!("the fork server's answer is malformed"))?;
        let Answer { stop, elapsed } = serde_json::from_slice(&answer)?;
        let mut run = Run::from(Captured { stdout, stderr, stop, elapsed });
        run.counters = take_statistics(&mut run.stderr);
        Ok(run)
    }

    fn earlier_version(&self, program: &Program, setup: &Setup) -> Option<Files> {
        uses_cache(setup).then(|| cached::earlier_version(program))
    }

    fn run_alone(&self, program: &Program, setup: &Setup, limit: Duration) -> Result<Run> {
        let command = || {
            let mut command = command();
            command.args(self.options(program, setup)).arg(STATISTICS_FLAG).env("RUST_BACKTRACE", "1");
            command
        };
        let mut run = match uses_cache(setup) {
            true => cached::run(command, program, limit)?,
            false => super::launch(command(), program, limit)?,
        };
        run.counters = take_statistics(&mut run.stderr);
        Ok(run)
    }

    fn flags(&self, program: &Program, setup: &Setup) -> Vec<String> {
        let math = freedoms::math_flag(program.settings.loose_math);
        let mut flags: Vec<String> = COMMON_FLAGS.into_iter().chain([math]).map(str::to_owned).collect();
        if !program.settings.needs_own_process() && !uses_cache(setup) {
            // The state that the fork server forks from.
            flags.push("-XX:+Checkpoint".to_owned());
        }
        [&flags[..], &setup.flags, &program.settings.flags].concat()
    }

    fn options(&self, program: &Program, setup: &Setup) -> Vec<String> {
        let jdk = vec!["--jdk".to_owned(), self.jdk_home.display().to_string()];
        [jdk, self.flags(program, setup), setup.scope.options(program.class_names())].concat()
    }

    fn executable(&self) -> Option<PathBuf> {
        None
    }

    fn abilities(&self) -> Abilities {
        Abilities { forks: true, ..Abilities::OF_IJEN }
    }
}
