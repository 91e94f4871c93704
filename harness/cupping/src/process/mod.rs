//! Child processes that cannot outlive the harness, flood it or make it wait forever.

pub mod janitor;
pub mod server;
pub mod watch;

use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process_group};

use watch::Captured;

/// Options from these would reach some JVMs of a comparison and not others.
const JAVA_ENVIRONMENT: [&str; 4] = ["CLASSPATH", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"];

/// This very program, even if a rebuild has replaced its file since it started.
pub const SELF: &str = "/proc/self/exe";

pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for variable in JAVA_ENVIRONMENT {
        command.env_remove(variable);
    }
    // A group of its own keeps Ctrl-C from looking like a crash, and lets one signal end a wrapper and its JVM.
    command.process_group(0);
    command
}

/// A running child. Dropping it ends its whole process group.
pub struct Process {
    child: Child,
    status: Option<ExitStatus>,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Result<Process> {
        let child = command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))?;
        janitor::adopt(Pid::from_child(&child));
        Ok(Process { child, status: None })
    }

    fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    /// Ends whatever is left of the group and returns the status of its leader.
    fn finish(&mut self) -> Result<ExitStatus> {
        if let Some(status) = self.status {
            return Ok(status);
        }
        // The leader is reaped last, so its number cannot belong to another process yet.
        let _ = kill_process_group(self.pid(), Signal::KILL);
        janitor::release(self.pid());
        Ok(*self.status.insert(self.child.wait()?))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.finish();
    }
}

/// Runs a command to its end or to `limit`, with nothing on standard input.
pub fn run(command: &mut Command, limit: Duration) -> Result<Captured> {
    let (stdout, stdout_writer) = std::io::pipe()?;
    let (stderr, stderr_writer) = std::io::pipe()?;
    let mut process = Process::spawn(command.stdin(Stdio::null()).stdout(stdout_writer).stderr(stderr_writer))?;
    let watched = watch::watch(process.pid(), [stdout, stderr], limit)?;
    Ok(watched.ended_with(process.finish()?))
}

/// The processor time of this process and of its children that have ended.
pub fn cpu_time() -> Duration {
    let used = |who| {
        // SAFETY: `rusage` is plain integers, and `getrusage` writes to nothing but it.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(who, &mut usage);
            usage
        };
        [usage.ru_utime, usage.ru_stime].map(|time| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000))
    };
    [libc::RUSAGE_SELF, libc::RUSAGE_CHILDREN].into_iter().flat_map(used).sum()
}
