//! A persistent child that answers requests.
//!
//! Its standard input is a socket that carries both directions, so that nothing a JVM prints can corrupt an answer. A
//! message is a list of byte strings; the count and each length are big-endian 32-bit numbers.

use std::fs::{self, File};
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use anyhow::{Result, bail};
use tempfile::TempDir;

use super::watch::Stop;
use super::{Process, janitor};

pub type Message = Vec<Vec<u8>>;

const WORKING_FOLDER: &str = "work";
const START_LIMIT: Duration = Duration::from_secs(300);

pub fn send(to: &mut impl Write, parts: &[&[u8]]) -> io::Result<()> {
    let mut bytes = (parts.len() as u32).to_be_bytes().to_vec();
    for part in parts {
        bytes.extend((part.len() as u32).to_be_bytes());
        bytes.extend(*part);
    }
    to.write_all(&bytes)
}

pub fn receive(from: &mut impl Read) -> io::Result<Message> {
    fn length(from: &mut impl Read) -> io::Result<usize> {
        let mut bytes = [0; 4];
        from.read_exact(&mut bytes)?;
        Ok(u32::from_be_bytes(bytes) as usize)
    }
    (0..length(from)?)
        .map(|_| {
            let mut part = vec![0; length(from)?];
            from.read_exact(&mut part).map(|()| part)
        })
        .collect()
}

pub struct Server {
    process: Process,
    socket: BufReader<UnixStream>,
    log: File,
    folder: TempDir,
}

impl Server {
    /// Starts the server in an empty folder and waits for the empty message with which it says that it is ready.
    pub fn start(name: &str, mut command: Command) -> Result<Server> {
        let folder = janitor::scratch_folder()?;
        let log_path = folder.path().join("server.log");
        let log = File::options().create(true).append(true).open(&log_path)?;
        let (ours, theirs) = UnixStream::pair()?;
        let working_folder = folder.path().join(WORKING_FOLDER);
        fs::create_dir(&working_folder)?;
        command.current_dir(working_folder).stdin(OwnedFd::from(theirs)).stdout(log.try_clone()?).stderr(log);
        let process = Process::spawn(&mut command)?;
        // The command holds the other end of the socket, which must close when the server dies.
        drop(command);
        let mut server = Server { process, socket: BufReader::new(ours), log: File::open(log_path)?, folder };
        let greeting = server.answer(START_LIMIT)?;
        let log = server.new_log()?;
        if let Err(stop) = greeting {
            bail!("{name} did not start ({stop:?}):\n{}", String::from_utf8_lossy(&log).trim_end());
        }
        Ok(server)
    }

    pub fn pid(&self) -> u32 {
        self.process.child.id()
    }

    /// The answer, or how the server stopped instead. A server that has stopped is of no further use.
    pub fn ask(&mut self, request: &[&[u8]], limit: Duration) -> Result<Result<Message, Stop>> {
        // A failure to send means that the server is dead, which reading reports.
        let _ = send(self.socket.get_mut(), request);
        self.answer(limit)
    }

    fn answer(&mut self, limit: Duration) -> Result<Result<Message, Stop>> {
        self.socket.get_ref().set_read_timeout(Some(limit))?;
        Ok(match receive(&mut self.socket) {
            Ok(message) => Ok(message),
            Err(error) if error.kind() == ErrorKind::WouldBlock => Err(Stop::Timeout),
            Err(_) => Err(self.process.finish()?.into()),
        })
    }

    /// Puts an empty folder in the place of the one that the server started in. The server has to enter it anew.
    pub fn renew_working_folder(&self) -> io::Result<()> {
        let working_folder = self.folder.path().join(WORKING_FOLDER);
        fs::remove_dir_all(&working_folder).and_then(|()| fs::create_dir(&working_folder))
    }

    /// What the server has printed since the last call.
    pub fn new_log(&mut self) -> Result<Vec<u8>> {
        let mut log = Vec::new();
        self.log.read_to_end(&mut log)?;
        Ok(log)
    }
}

/// State that each worker thread keeps to itself, or shares with a few others if there are fewer slots than workers.
pub struct PerWorker<T>(Vec<Mutex<T>>);

impl<T: Default> PerWorker<T> {
    pub fn new(slots: usize) -> PerWorker<T> {
        PerWorker((0..slots).map(|_| Mutex::default()).collect())
    }

    pub fn mine(&self) -> MutexGuard<'_, T> {
        self.0[rayon::current_thread_index().unwrap_or(0) % self.0.len()].lock().unwrap()
    }
}
