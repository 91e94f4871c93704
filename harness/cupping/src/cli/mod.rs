//! The command line.

mod affects;
mod bench;
mod calibrate;
mod check;
mod export;
mod fuzz;
mod modes;
mod reports;
mod triage;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use ijen::Jdk;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::console;
use crate::engine::fork_server;
use crate::process::janitor;

/// The exit status for wrong usage or environment; 1 is for findings.
const TROUBLE: u8 = 2;

const AFTER_HELP: &str = "Example:
  cupping fuzz --time 60s

Exit status: 0 no findings, 1 findings, 2 wrong usage or environment.";

/// A differential fuzzer for JVM compilers: runs programs in every tier of a JVM and on the real `java`, and hands
/// back each difference reduced and explained.
#[derive(Parser)]
#[command(version, propagate_version = true, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Fuzz(fuzz::Fuzz),
    Check(check::Check),
    Gen(fuzz::Gen),
    Modes(modes::Modes),
    Replay(triage::Replay),
    Reduce(triage::Reduce),
    Bisect(triage::Bisect),
    Affects(affects::Affects),
    Promote(triage::Promote),
    Export(export::Export),
    Merge(reports::Merge),
    Report(reports::Report),
    Calibrate(calibrate::Calibrate),
    Bench(bench::Bench),
    /// Run the ijen that is built into cupping, with the arguments of `java`
    #[command(after_help = "Example:\n  cupping ijen -Xcomp -cp classes Main")]
    Ijen,
    #[command(hide = true)]
    ForkServer {
        #[arg(long)]
        jdk: PathBuf,
        options: Vec<String>,
    },
    #[command(hide = true)]
    Janitor {
        scratch: PathBuf,
    },
}

pub fn main() -> ExitCode {
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next().is_some_and(|command| command == "ijen") {
        ijen::main(arguments);
    }
    let outcome = match Cli::try_parse() {
        Ok(cli) => run(cli.command),
        Err(usage) if usage.use_stderr() => usage.exit(),
        Err(help) => console::print(&help.to_string()).map(|()| ExitCode::SUCCESS),
    };
    outcome.unwrap_or_else(|error| {
        console::note(&format!("cupping: {error:#}"));
        ExitCode::from(TROUBLE)
    })
}

fn run(command: Command) -> Result<ExitCode> {
    let succeeded = |()| ExitCode::SUCCESS;
    match command {
        Command::Fuzz(fuzz) => with_children(|| fuzz.run()),
        Command::Check(check) => with_children(|| check.run()),
        Command::Modes(modes) => with_children(|| modes.run().map(succeeded)),
        Command::Replay(replay) => with_children(|| replay.run()),
        Command::Reduce(reduce) => with_children(|| reduce.run().map(succeeded)),
        Command::Bisect(bisect) => with_children(|| bisect.run().map(succeeded)),
        Command::Export(export) => with_children(|| export.run().map(succeeded)),
        Command::Affects(affects) => with_children(|| affects.run()),
        Command::Calibrate(calibrate) => with_children(|| calibrate.run()),
        Command::Bench(bench) => with_children(|| bench.run()),
        Command::Gen(generate) => generate.run().map(succeeded),
        Command::Promote(promote) => promote.run().map(succeeded),
        Command::Merge(merge) => merge.run().map(succeeded),
        Command::Report(report) => report.run(),
        Command::ForkServer { jdk, options } => fork_server::serve(&Jdk::find(Some(&jdk))?, &options).map(succeeded),
        Command::Janitor { scratch } => janitor::serve(&scratch).map(succeeded),
        Command::Ijen => unreachable!("its arguments are java's, so `main` hands them over unparsed"),
    }
}

fn with_children(command: impl FnOnce() -> Result<ExitCode>) -> Result<ExitCode> {
    // A core dump for each of a thousand crashes would fill the disk.
    setrlimit(Resource::Core, Rlimit { current: Some(0), ..getrlimit(Resource::Core) })?;
    let _janitor = janitor::hire()?;
    command()
}
