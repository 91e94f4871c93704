//! The command line: from arguments, argument files and environment variables to [`Settings`].

mod argument_file;
mod class_path;
mod command_line;
mod error;
mod flag;
mod foreign;
mod table;
#[cfg(test)]
mod tests;
mod values;

use std::ffi::OsString;
use std::path::PathBuf;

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
    /// Lines for standard error about options that were picked up or ignored.
    pub notes: Vec<String>,
    class_path: Option<String>,
    source_version: Option<String>,
    ignore_unrecognized: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Out,
    Err,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Report {
    Help(Stream),
    Version(Stream),
    /// With the whole `-XshowSettings` flag.
    Settings(String),
    ListModules,
    DescribeModule(String),
    ResolvedModules,
}
