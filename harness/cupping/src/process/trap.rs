//! Makes a JVM that hangs say where: its busiest thread gets a fatal signal, and the crash report has that stack.

use std::fs;
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::Result;
use rustix::process::{Pid, Signal, kill_process};

use super::watch::{self, Captured};

const TIME_FOR_THE_REPORT: Duration = Duration::from_secs(10);

/// Runs a command, and if it has not ended after `limit`, crashes its busiest thread.
pub fn run(command: &mut Command, limit: Duration) -> Result<Captured> {
    let (mut process, pipes) = super::start(command)?;
    let (pid, (running, ended)) = (process.pid(), mpsc::channel::<()>());
    let watched = std::thread::scope(|scope| {
        scope.spawn(move || {
            if ended.recv_timeout(limit) == Err(RecvTimeoutError::Timeout)
                && let Some((_, thread)) = threads(&pid.to_string()).into_iter().max_by_key(|&(ticks, _)| ticks)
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

/// The threads of a process and of its descendants, since it may be a wrapper, each with its processor time.
fn threads(process: &str) -> Vec<(u64, Pid)> {
    let mut found = Vec::new();
    // Any of them may end while they are listed.
    for task in fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten() {
        let read = |name| fs::read_to_string(task.path().join(name)).unwrap_or_default();
        found.extend(user_time_and_number(&read("stat")));
        found.extend(read("children").split_whitespace().flat_map(threads));
    }
    found
}

fn user_time_and_number(stat: &str) -> Option<(u64, Pid)> {
    // The name in parentheses may hold spaces. The time is the twelfth field after it.
    let ticks = stat.rsplit_once(')')?.1.split_whitespace().nth(11)?.parse().ok()?;
    Some((ticks, Pid::from_raw(stat.split_once(' ')?.0.parse().ok()?)?))
}
