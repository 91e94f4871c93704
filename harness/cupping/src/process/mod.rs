//! Child processes that cannot outlive the harness, flood it or make it wait forever.

pub mod budget;
pub mod janitor;
pub mod server;
pub mod trap;
mod tree;
pub mod watch;

use std::ffi::OsStr;
use std::io::PipeReader;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process_group};

use watch::Captured;

/// Options from these would reach some JVMs of a comparison and not others.
pub const JAVA_ENVIRONMENT: [&str; 4] = ["CLASSPATH", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"];

pub const FIXED_ENVIRONMENT: [(&str, &str); 2] = [
    // Without a locale, as under cron, a JVM cannot open a class file that has an accent in its name.
    ("LC_ALL", "C.UTF-8"),
    // With no cache folder, an ijen neither depends on earlier runs nor fills the user's folder with generated classes.
    ("XDG_CACHE_HOME", "/dev/null"),
];

/// This very program, even if a rebuild has replaced its file since it started.
pub const SELF: &str = "/proc/self/exe";

pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for variable in JAVA_ENVIRONMENT {
        command.env_remove(variable);
    }
    command.envs(FIXED_ENVIRONMENT);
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

    fn finish_accounted(mut self, watched: watch::Watched) -> Result<(Captured, Usage)> {
        let options = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
        // SAFETY: both structs are plain integers, and the call writes to nothing else. It leaves the child unreaped.
        let usage = unsafe {
            let (mut info, mut usage): (libc::siginfo_t, libc::rusage) = std::mem::zeroed();
            libc::syscall(libc::SYS_waitid, libc::P_PID, self.child.id(), &raw mut info, options, &raw mut usage);
            usage
        };
        let captured = watched.ended_with(self.finish()?);
        let (wall_time, peak_bytes) = (captured.elapsed, usage.ru_maxrss as u64 * 1024);
        Ok((captured, Usage { wall_time, cpu_time: cpu_time_in(&usage), peak_bytes }))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.finish();
    }
}

/// Runs a command to its end or to `limit`, with nothing on standard input.
pub fn run(command: &mut Command, limit: Duration) -> Result<Captured> {
    let (mut process, watched) = start_and_watch(command, limit)?;
    Ok(watched.ended_with(process.finish()?))
}

/// What a process has taken from start to end.
pub struct Usage {
    pub wall_time: Duration,
    pub cpu_time: Duration,
    pub peak_bytes: u64,
}

/// The same as [`run`], for a benchmark.
pub fn run_accounted(command: &mut Command, limit: Duration) -> Result<(Captured, Usage)> {
    // SAFETY: the closure does nothing. It makes the child a fork: one that shared our memory would inherit our peak.
    unsafe { command.pre_exec(|| Ok(())) };
    let started = Instant::now();
    let (process, watched) = start_and_watch(command, limit)?;
    let wall_time = started.elapsed();
    let (captured, usage) = process.finish_accounted(watched)?;
    Ok((captured, Usage { wall_time, ..usage }))
}

fn start_and_watch(command: &mut Command, limit: Duration) -> Result<(Process, watch::Watched)> {
    let (process, pipes) = start(command)?;
    let watched = watch::watch(process.pid(), pipes, limit)?;
    Ok((process, watched))
}

/// The process, with its output and its error output.
fn start(command: &mut Command) -> Result<(Process, [PipeReader; 2])> {
    let (stdout, stdout_writer) = std::io::pipe()?;
    let (stderr, stderr_writer) = std::io::pipe()?;
    let process = Process::spawn(command.stdin(Stdio::null()).stdout(stdout_writer).stderr(stderr_writer))?;
    Ok((process, [stdout, stderr]))
}

fn cpu_time_in(usage: &libc::rusage) -> Duration {
    let times = [usage.ru_utime, usage.ru_stime];
    times.iter().map(|time| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000)).sum()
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
        cpu_time_in(&usage)
    };
    [libc::RUSAGE_SELF, libc::RUSAGE_CHILDREN].into_iter().map(used).sum()
}
