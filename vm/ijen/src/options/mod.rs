//! The command line: from arguments, argument files and environment variables to [`Settings`].

mod advanced;
mod argument_file;
mod class_path;
mod command_line;
mod compile_commands;
mod error;
mod flag;
mod foreign;
mod hotspot;
pub mod listing;
pub mod logging;
mod sources;
mod table;
#[cfg(test)]
mod tests;
mod values;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use ijen_jdk::Main;

pub use command_line::{parse_command_line, parse_execution_flags, parse_options};
pub use error::OptionError;
pub use flag::help;

/// Everything that the command line decides.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub jdk: Option<PathBuf>,
    pub library: ijen_jdk::Config,
    pub execution: ijen_tiers::Options,
    /// Warm up as the harness's fork server does, and apply `execution` only then.
    pub checkpoint: bool,
    pub without_cache: bool,
    pub print_statistics: bool,
    pub main: Option<Main>,
    pub program_arguments: Vec<OsString>,
    /// What to print once the VM is up, in order.
    pub reports: Vec<Report>,
    /// Set by a flag whose report is all that is wanted.
    pub stop_after_reports: bool,
    /// Load the main class, but do not run it.
    pub dry_run: bool,
    /// Lines for standard error about where options came from.
    pub notes: Vec<String>,
    /// About options that do less than they say.
    pub warnings: Vec<String>,
    pub output: Output,
    pub logs: logging::Logs,
    /// `-XX:SelfDestructTimer`
    pub time_limit: Duration,
    /// What follows each `-XX:`, in order.
    pub advanced_flags: Vec<String>,
    /// The values of those that are known, and of the options that stand for one.
    given: Vec<advanced::Given>,
    unmet: Vec<advanced::Unmet>,
    class_path: Option<String>,
    source_version: Option<String>,
    ignores_empty_class_paths: bool,
    ignores_unrecognized: bool,
    unlocks_diagnostic: bool,
    unlocks_experimental: bool,
}

impl Settings {
    fn only_report(&mut self, report: Report) {
        self.reports.push(report);
        self.stop_after_reports = true;
    }

    fn warn_once(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

/// What the VM says of its options, and where its own lines go.
#[derive(Clone, Debug, Default)]
pub struct Output {
    pub to_standard_error: bool,
    pub without_warnings: bool,
    pub prints_given_flags: bool,
    pub prints_set_flags: bool,
    pub prints_all_flags: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Out,
    Err,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Report {
    Help(Stream),
    LogHelp,
    InitialFlags,
    InternalVersion,
    Version(Stream),
    /// With the whole `-XshowSettings` flag.
    Settings(String),
    ListModules,
    DescribeModule(String),
    ResolvedModules,
}
