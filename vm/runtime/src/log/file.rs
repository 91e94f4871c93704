//! A log file that is rotated: when it is full, and when an earlier run has left one, it becomes `NAME.0`, `NAME.1`
//! and so on, in a cycle.

use std::fs::{self, File};
use std::io::{self, Write};

use super::decorator::{Zone, calendar_time, host_name, since_epoch};

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct LogFile {
    /// `%p` stands for the process, `%t` for the time and `%hn` for the host.
    pub name: String,
    /// The size at which the file is rotated. Zero is never.
    pub size: u64,
    /// How many rotated files are kept. With zero, the file is never rotated and replaces that of an earlier run.
    pub count: u32,
}

impl LogFile {
    pub fn named(name: &str) -> LogFile {
        LogFile { name: name.to_owned(), size: 20 << 20, count: 5 }
    }
}

fn expand_file_name(name: &str) -> String {
    name.replace("%p", &std::process::id().to_string())
        .replace("%t", &calendar_time(since_epoch(), Zone::Local, c"%Y-%m-%d_%H-%M-%S"))
        .replace("%hn", &host_name())
}

pub(super) struct Rotating {
    /// With the name expanded.
    limits: LogFile,
    file: File,
    written: u64,
    next_archive: u32,
}

impl Rotating {
    pub fn open(asked: &LogFile) -> io::Result<Rotating> {
        let mut limits = LogFile { name: expand_file_name(&asked.name), ..*asked };
        let mut next_archive = 0;
        match fs::symlink_metadata(&limits.name) {
            // A pipe, a device or a link such as `/dev/stdout` is not ours to move or to empty.
            Ok(existing) if !existing.is_file() => limits.count = 0,
            Ok(_) if limits.count == 0 => drop(File::create(&limits.name)?),
            Ok(_) => {
                // A free number has no time, which sorts before the oldest file's.
                let age = |&number: &u32| fs::metadata(archive_name(&limits, number)).and_then(|it| it.modified()).ok();
                let number = (0..limits.count).min_by_key(age).unwrap_or(0);
                fs::rename(&limits.name, archive_name(&limits, number))?;
                next_archive = (number + 1) % limits.count;
            }
            Err(_) => {}
        }
        Ok(Rotating { file: append_to(&limits.name)?, limits, written: 0, next_archive })
    }

    pub fn write(&mut self, line: &str) -> io::Result<()> {
        self.file.write_all(line.as_bytes())?;
        self.written += line.len() as u64;
        let LogFile { ref name, size, count } = self.limits;
        if count > 0 && size > 0 && self.written >= size {
            self.written = 0;
            // If somebody has taken the file away, a new one is still due.
            let renamed = fs::rename(name, archive_name(&self.limits, self.next_archive));
            self.next_archive = (self.next_archive + 1) % count;
            self.file = append_to(name)?;
            renamed?;
        }
        Ok(())
    }

    pub fn name(&self) -> &str {
        &self.limits.name
    }
}

fn append_to(name: &str) -> io::Result<File> {
    File::options().append(true).create(true).open(name)
}

fn archive_name(file: &LogFile, number: u32) -> String {
    let digits = (file.count - 1).to_string().len();
    format!("{}.{number:0digits$}", file.name)
}
