//! A process that cleans up after the harness however it ends, `kill -9` included.
//!
//! It reads the process groups that start and end from a pipe. When the pipe closes it kills the groups that are left
//! and deletes the scratch folder.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::{Mutex, OnceLock};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

static JANITOR: Mutex<Option<Child>> = Mutex::new(None);
static SCRATCH: OnceLock<PathBuf> = OnceLock::new();

/// Dropping this waits until the janitor has cleaned up.
pub struct Hired(());

pub fn hire() -> Result<Hired> {
    let scratch = tempfile::Builder::new().prefix("cupping-").tempdir().context("cannot create a scratch folder")?;
    let scratch = std::path::absolute(scratch.keep())?;
    let mut command = super::command(super::SELF);
    command.arg("janitor").arg(&scratch).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    *JANITOR.lock().unwrap() = Some(command.spawn().context("cannot start the clean-up process")?);
    SCRATCH.get_or_init(|| scratch);
    Ok(Hired(()))
}

impl Drop for Hired {
    fn drop(&mut self) {
        if let Some(mut janitor) = JANITOR.lock().unwrap().take() {
            let _ = janitor.wait();
        }
    }
}

/// A new empty folder that the janitor deletes if its owner cannot.
pub fn scratch_folder() -> Result<TempDir> {
    SCRATCH.get().map_or_else(TempDir::new, TempDir::new_in).context("cannot create a scratch folder")
}

pub(super) fn adopt(group: Pid) {
    tell(group.as_raw_pid());
}

pub(super) fn release(group: Pid) {
    tell(-group.as_raw_pid());
}

fn tell(change: i32) {
    if let Some(pipe) = JANITOR.lock().unwrap().as_mut().and_then(|janitor| janitor.stdin.as_mut()) {
        let _ = pipe.write_all(format!("{change}\n").as_bytes());
    }
}

/// The janitor's own `main`.
pub fn serve(scratch: &Path) -> Result<()> {
    let mut groups = HashSet::new();
    for line in std::io::stdin().lines() {
        let change: i32 = line?.parse()?;
        if change > 0 {
            groups.insert(change);
        } else {
            groups.remove(&-change);
        }
    }
    for group in groups.into_iter().filter_map(Pid::from_raw) {
        let _ = kill_process_group(group, Signal::KILL);
    }
    Ok(std::fs::remove_dir_all(scratch)?)
}
