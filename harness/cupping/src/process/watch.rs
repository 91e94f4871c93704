//! Collects the output of a process until it ends, runs out of time or prints too much.

use std::io::{self, PipeReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, PidfdFlags, pidfd_open};
use serde::{Deserialize, Serialize};

/// The most that a program may write to one stream.
pub const OUTPUT_LIMIT: usize = 16 << 20;
const FIRST_WAIT: Duration = Duration::from_millis(40);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stop {
    Exit(i32),
    Signal(i32),
    Timeout,
    Flood,
}

impl From<ExitStatus> for Stop {
    fn from(status: ExitStatus) -> Stop {
        status.code().map_or_else(|| Stop::Signal(status.signal().unwrap_or_default()), Stop::Exit)
    }
}

pub struct Captured {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub stop: Stop,
    pub elapsed: Duration,
}

/// The output of a process that has yet to be reaped, and to be killed if it broke a limit.
pub struct Watched {
    streams: [Vec<u8>; 2],
    broken_limit: Option<Stop>,
    elapsed: Duration,
}

impl Watched {
    pub fn ended_with(self, status: ExitStatus) -> Captured {
        let [stdout, stderr] = self.streams;
        Captured { stdout, stderr, stop: self.broken_limit.unwrap_or(status.into()), elapsed: self.elapsed }
    }
}

pub fn watch(pid: Pid, pipes: [PipeReader; 2], limit: Duration) -> io::Result<Watched> {
    let start = Instant::now();
    let process = pidfd_open(pid, PidfdFlags::empty())?;
    for pipe in &pipes {
        rustix::io::ioctl_fionbio(pipe, true)?;
    }
    // Most runs are over within this wait, and would otherwise wake the watcher for each line. The pipes hold that much.
    let _ = poll(&mut [PollFd::new(&process, PollFlags::IN)], Timespec::try_from(FIRST_WAIT.min(limit)).ok().as_ref());
    let mut pipes = pipes.map(Some);
    let mut streams = [Vec::new(), Vec::new()];
    let broken_limit = loop {
        let Some(left) = limit.checked_sub(start.elapsed()) else { break Some(Stop::Timeout) };
        let mut events = vec![PollFd::new(&process, PollFlags::IN)];
        events.extend(pipes.iter().flatten().map(|pipe| PollFd::new(pipe, PollFlags::IN)));
        match poll(&mut events, Timespec::try_from(left).ok().as_ref()) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let ended = !events[0].revents().is_empty();
        for (pipe, stream) in pipes.iter_mut().zip(&mut streams) {
            drain(pipe, stream)?;
        }
        if streams.iter().any(|stream| stream.len() > OUTPUT_LIMIT) {
            break Some(Stop::Flood);
        }
        if ended {
            break None;
        }
    };
    Ok(Watched { streams, broken_limit, elapsed: start.elapsed() })
}

/// Reads what the pipe holds now, and closes it at its end.
fn drain(pipe: &mut Option<PipeReader>, stream: &mut Vec<u8>) -> io::Result<()> {
    let Some(reader) = pipe else { return Ok(()) };
    let room = (OUTPUT_LIMIT + 1).saturating_sub(stream.len());
    match reader.take(room as u64).read_to_end(stream) {
        Ok(_) => *pipe = None,
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
        Err(error) => return Err(error),
    }
    Ok(())
}
