//! Where the topics of `-Xlog` go.

use std::fmt::Display;
use std::io::{Write, stderr, stdout};
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::Mutex;

use super::decorator::Moment;
use super::file::Rotating;
use super::{Decorator, LogFile, Topic, Topics, warn};

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum LogTarget {
    StandardOutput,
    StandardError,
    File(LogFile),
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct LogOutput {
    pub target: LogTarget,
    pub topics: Topics,
    pub decorators: Vec<Decorator>,
}

impl LogOutput {
    /// With no topics yet.
    pub fn to(target: LogTarget) -> LogOutput {
        LogOutput { target, topics: Topics::default(), decorators: Decorator::DEFAULT.to_vec() }
    }
}

enum Writer {
    StandardOutput,
    StandardError,
    File { file: Rotating, has_failed: bool },
}

struct Sink {
    writer: Writer,
    topics: Topics,
    decorators: Vec<Decorator>,
}

static SINKS: Mutex<Vec<Sink>> = Mutex::new(Vec::new());
/// The topics of all sinks together.
static ENABLED: AtomicU32 = AtomicU32::new(0);

/// Replaces all outputs. The error names the file that could not be opened.
pub fn open_logs(outputs: &[LogOutput]) -> Result<(), String> {
    let opened = outputs.iter().map(Sink::open).collect::<Result<_, _>>()?;
    change(|sinks| *sinks = opened);
    Ok(())
}

fn change<T>(body: impl FnOnce(&mut Vec<Sink>) -> T) -> T {
    let sinks = &mut *SINKS.lock();
    let result = body(sinks);
    ENABLED.store(sinks.iter().fold(0, |all, sink| all | sink.topics.0), Ordering::Relaxed);
    result
}

#[inline]
pub(super) fn enabled() -> Topics {
    Topics(ENABLED.load(Ordering::Relaxed))
}

/// Lets `body` see and change the topics of standard output.
pub(super) fn on_standard_output<T>(body: impl FnOnce(&mut Topics) -> T) -> T {
    change(|sinks| {
        let known = sinks.iter().position(|sink| matches!(sink.writer, Writer::StandardOutput));
        let index = known.unwrap_or_else(|| {
            sinks.extend(Sink::open(&LogOutput::to(LogTarget::StandardOutput)));
            sinks.len() - 1
        });
        body(&mut sinks[index].topics)
    })
}

#[cold]
pub(super) fn write(topic: Topic, message: &dyn Display) {
    let message = message.to_string();
    let sinks = &mut *SINKS.lock();
    let now = Moment::now();
    for sink in sinks.iter_mut().filter(|sink| sink.topics.contains(topic)) {
        let prefix: String = sink.decorators.iter().map(|it| format!("[{}]", it.text(topic, now))).collect();
        let gap = if prefix.is_empty() { "" } else { " " };
        sink.writer.write(&format!("{prefix}{gap}{message}\n"));
    }
}

impl Sink {
    fn open(output: &LogOutput) -> Result<Sink, String> {
        let writer = match &output.target {
            LogTarget::StandardOutput => Writer::StandardOutput,
            LogTarget::StandardError => Writer::StandardError,
            LogTarget::File(asked) => {
                let describe = |error| format!("Error opening log file '{}': {error}", asked.name);
                Writer::File { file: Rotating::open(asked).map_err(describe)?, has_failed: false }
            }
        };
        Ok(Sink { writer, topics: output.topics, decorators: output.decorators.clone() })
    }
}

impl Writer {
    fn write(&mut self, line: &str) {
        match self {
            Writer::StandardOutput => _ = stdout().write_all(line.as_bytes()),
            Writer::StandardError => _ = stderr().write_all(line.as_bytes()),
            Writer::File { file, has_failed } => {
                if let Err(error) = file.write(line)
                    && !std::mem::replace(has_failed, true)
                {
                    warn(format_args!("Could not write log {}: {error}", file.name()));
                }
            }
        }
    }
}
