//! Runs a command for as much processor time as it may have, however busy the machine is.

use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::Result;
use rustix::process::{Signal, kill_process};

use super::watch::{self, Captured};
use super::{Usage, tree};

const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// Once the CPU time of the command and its descendants `is_enough`, it gets a Ctrl-C, and the time to wind down.
pub fn run(command: &mut Command, is_enough: impl Fn(Duration) -> bool + Send) -> Result<(Captured, Usage)> {
    let (process, pipes) = super::start(command)?;
    let (pid, (running, ended)) = (process.pid(), mpsc::channel::<()>());
    let watched = std::thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                if is_enough(tree::cpu_time(pid)) {
                    let _ = kill_process(pid, Signal::INT);
                    return;
                }
            }
        });
        let _running = running;
        watch::watch(pid, pipes, Duration::MAX)
    })?;
    process.finish_accounted(watched)
}
