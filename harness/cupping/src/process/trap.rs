//! Makes a JVM that hangs say where: its busiest thread gets a fatal signal, and the crash report has that stack.

use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::Result;
use rustix::process::{Signal, kill_process};

use super::tree;
use super::watch::{self, Captured};

const TIME_FOR_THE_REPORT: Duration = Duration::from_secs(10);

/// Runs a command, and if it has not ended after `limit`, crashes its busiest thread.
pub fn run(command: &mut Command, limit: Duration) -> Result<Captured> {
    let (mut process, pipes) = super::start(command)?;
    let (pid, (running, ended)) = (process.pid(), mpsc::channel::<()>());
    let watched = std::thread::scope(|scope| {
        scope.spawn(move || {
            if ended.recv_timeout(limit) == Err(RecvTimeoutError::Timeout)
                && let Some(thread) = tree::busiest_thread(pid)
            {
                // Linux hands a signal for a thread's number to that thread if it can.
                let _ = kill_process(thread, Signal::ILL);
            }
        });
        let _running = running;
        watch::watch(pid, pipes, limit + TIME_FOR_THE_REPORT)
    })?;
    Ok(watched.ended_with(process.finish()?))
}
