//! The standard streams. `println!` would panic where these cannot be written.

use std::io::{ErrorKind, Write, stderr, stdout};

use anyhow::{Context, Result};

/// Writes a command's result. A reader that has gone, as in `cupping fuzz | head`, is no error.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to the standard output"),
    }
}

pub fn print_line(line: &str) -> Result<()> {
    print(&format!("{line}\n"))
}

/// Writes a line to the error output. If that fails, there is nowhere left to say so.
pub fn note(line: &str) {
    let _ = writeln!(stderr(), "{line}");
}
