//! The VM's own lines on the standard streams. A stream that is closed or full is the program's concern, not a log's.

use std::fmt::Display;
use std::io::{Write, stderr, stdout};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::vm;

pub fn log(line: impl Display) {
    let _ = writeln!(stdout(), "{line}");
}

pub fn log_error(line: impl Display) {
    let _ = writeln!(stderr(), "{line}");
}

pub fn warn(line: impl Display) {
    log_error(format_args!("ijen warning: {line}"));
}

/// A line as HotSpot's `-Xlog` decorates it by default.
pub fn log_tagged(level: &str, tags: &str, line: impl Display) {
    log(format_args!("[{:.3}s][{level}][{tags}] {line}", vm().uptime().as_secs_f64()));
}

/// Whether a log is written, which the management beans can change.
#[derive(Debug)]
pub struct LogSwitch(AtomicBool);

impl LogSwitch {
    pub fn new(is_on: bool) -> LogSwitch {
        LogSwitch(is_on.into())
    }

    pub fn is_on(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub fn set(&self, is_on: bool) {
        self.0.store(is_on, Ordering::Relaxed);
    }
}
