//! The process that boots ijen once and forks it for each run.

use std::convert::Infallible;
use std::fs::File;
use std::io::{self, BufReader, PipeWriter};
use std::mem::ManuallyDrop;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use anyhow::{Context, Result};
use ijen::{Jdk, Vm};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use serde::{Deserialize, Serialize};

use super::ijen::STATISTICS_FLAG;
use crate::console;
use crate::process::server::{receive, send};
use crate::process::watch::{Captured, Stop, watch};

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub flags: Vec<String>,
    pub main: String,
    pub args: Vec<String>,
    pub limit: Duration,
}

/// The first part of an answer; the output and the error output follow.
#[derive(Serialize, Deserialize)]
pub struct Answer {
    pub stop: Stop,
    pub elapsed: Duration,
}

pub fn serve(jdk: &Jdk, options: &[String]) -> Result<()> {
    // It stays open until the exit: the harness ends a server that hangs up, which would cut off its error message.
    let mut socket = ManuallyDrop::new(BufReader::new(UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?)));
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    let working_folder = std::env::current_dir()?;
    let mut vm = Vm::boot(jdk, options)?;
    vm.checkpoint()?;
    send(socket.get_mut(), &[])?;

    while let Ok(message) = receive(&mut *socket) {
        let request: Request = serde_json::from_slice(message.first().context("an empty request")?)?;
        // The harness replaces the folder after a program that may have written to it.
        std::env::set_current_dir(&working_folder)?;
        let captured;
        (vm, captured) = run_forked(vm, request)?;
        let answer = serde_json::to_vec(&Answer { stop: captured.stop, elapsed: captured.elapsed })?;
        send(socket.get_mut(), &[&answer, &captured.stdout, &captured.stderr])?;
    }
    Ok(())
}

/// Runs a program in a fork of a VM that is at its checkpoint, and gives the VM back as it was.
pub fn run_forked(vm: Vm, request: Request) -> Result<(Vm, Captured)> {
    let (stdout, stdout_writer) = io::pipe()?;
    let (stderr, stderr_writer) = io::pipe()?;
    let Some(child) = fork()? else {
        let Err(error) = run_child(vm, request, &stdout_writer, &stderr_writer);
        console::note(&format!("Error: {error:#}"));
        std::process::exit(1)
    };
    // The writers stay open here, so that the child's exit wakes the watcher once and not three times.
    let watched = watch(child, [stdout, stderr], request.limit)?;
    Ok((vm, watched.ended_with(reap(child)?)))
}

fn run_child(mut vm: Vm, mut request: Request, stdout: &PipeWriter, stderr: &PipeWriter) -> Result<Infallible> {
    super::fork_heap::start()?;
    rustix::stdio::dup2_stdout(stdout)?;
    rustix::stdio::dup2_stderr(stderr)?;
    request.flags.push(STATISTICS_FLAG.to_owned());
    vm.configure(&request.flags)?;
    vm.run_main(&request.main, &request.args)
}

/// The child's id in the parent, `None` in the child.
fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: a VM at its checkpoint has one thread and this process starts no other, so the child inherits no lock
    // that is held and no state that is half changed.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        pid => Ok(Pid::from_raw(pid)),
    }
}

fn reap(child: Pid) -> Result<ExitStatus> {
    // Harmless if it has ended: it stays a zombie until it is waited for.
    kill_process(child, Signal::KILL)?;
    let (_, status) = waitpid(Some(child), WaitOptions::empty())?.context("the forked VM is gone")?;
    Ok(ExitStatus::from_raw(status.as_raw()))
}
