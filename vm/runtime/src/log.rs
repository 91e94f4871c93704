//! The VM's own lines on standard output.

use std::fmt::Display;
use std::io::Write;

/// A closed standard output is the program's concern, not the log's.
pub fn log(line: impl Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}
