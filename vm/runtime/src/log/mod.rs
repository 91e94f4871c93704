//! The VM's own lines: plain ones on the standard streams, and the topics of `-Xlog`.
//!
//! A stream that is closed or full is the program's concern, not a log's.

mod decorator;
mod file;
mod output;
mod topic;

use std::fmt::Display;
use std::io::{Write, stderr, stdout};
use std::sync::atomic::{AtomicBool, Ordering};

pub use decorator::Decorator;
pub use file::LogFile;
pub use output::{LogOutput, LogTarget, open_logs};
pub use topic::{LogLevel, Topic, Topics};

static LOGS_TO_STANDARD_ERROR: AtomicBool = AtomicBool::new(false);
static PRINTS_WARNINGS: AtomicBool = AtomicBool::new(true);

/// `-XX:+DisplayVMOutputToStderr`
pub fn send_log_to_standard_error() {
    LOGS_TO_STANDARD_ERROR.store(true, Ordering::Relaxed);
}

/// `-XX:-PrintWarnings`
pub fn silence_warnings() {
    PRINTS_WARNINGS.store(false, Ordering::Relaxed);
}

pub fn log(line: impl Display) {
    if LOGS_TO_STANDARD_ERROR.load(Ordering::Relaxed) {
        return log_error(line);
    }
    let _ = writeln!(stdout(), "{line}");
}

pub fn log_error(line: impl Display) {
    let _ = writeln!(stderr(), "{line}");
}

pub fn warn(line: impl Display) {
    if PRINTS_WARNINGS.load(Ordering::Relaxed) {
        log_error(format_args!("ijen warning: {line}"));
    }
}
