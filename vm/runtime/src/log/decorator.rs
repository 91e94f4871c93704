//! The bracketed facts in front of a line of `-Xlog`.

use std::ffi::CStr;
use std::time::{Duration, SystemTime};

use super::Topic;
use crate::vm;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Decorator {
    Time,
    UtcTime,
    Uptime,
    TimeMillis,
    UptimeMillis,
    TimeNanos,
    UptimeNanos,
    HostName,
    Pid,
    Tid,
    Level,
    Tags,
}

impl Decorator {
    /// Each with its name and its abbreviation, in the order in which a line shows them.
    pub const ALL: [(Decorator, &str, &str); 12] = [
        (Decorator::Time, "time", "t"),
        (Decorator::UtcTime, "utctime", "utc"),
        (Decorator::Uptime, "uptime", "u"),
        (Decorator::TimeMillis, "timemillis", "tm"),
        (Decorator::UptimeMillis, "uptimemillis", "um"),
        (Decorator::TimeNanos, "timenanos", "tn"),
        (Decorator::UptimeNanos, "uptimenanos", "un"),
        (Decorator::HostName, "hostname", "hn"),
        (Decorator::Pid, "pid", "p"),
        (Decorator::Tid, "tid", "ti"),
        (Decorator::Level, "level", "l"),
        (Decorator::Tags, "tags", "tg"),
    ];

    pub const DEFAULT: [Decorator; 3] = [Decorator::Uptime, Decorator::Level, Decorator::Tags];

    pub(super) fn text(self, topic: Topic, now: Moment) -> String {
        match self {
            Decorator::Time => iso_8601(now.since_epoch, Zone::Local),
            Decorator::UtcTime => iso_8601(now.since_epoch, Zone::Utc),
            Decorator::Uptime => format!("{:.3}s", now.uptime.as_secs_f64()),
            Decorator::TimeMillis => format!("{}ms", now.since_epoch.as_millis()),
            Decorator::UptimeMillis => format!("{}ms", now.uptime.as_millis()),
            Decorator::TimeNanos => format!("{}ns", nano_time()),
            Decorator::UptimeNanos => format!("{}ns", now.uptime.as_nanos()),
            Decorator::HostName => host_name(),
            Decorator::Pid => std::process::id().to_string(),
            // SAFETY: `gettid` has no preconditions.
            Decorator::Tid => unsafe { libc::gettid() }.to_string(),
            Decorator::Level => topic.level().name().to_owned(),
            Decorator::Tags => topic.tags().to_owned(),
        }
    }
}

/// One reading of the clocks, which all decorators of a line share.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    since_epoch: Duration,
    uptime: Duration,
}

impl Moment {
    pub fn now() -> Moment {
        Moment { since_epoch: since_epoch(), uptime: vm().uptime() }
    }
}

pub(super) fn since_epoch() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// The clock of `System.nanoTime`.
fn nano_time() -> i64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only writes the time.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec * 1_000_000_000 + time.tv_nsec
}

#[derive(Clone, Copy)]
pub(super) enum Zone {
    Local,
    Utc,
}

fn iso_8601(since_epoch: Duration, zone: Zone) -> String {
    let [time, offset] = [c"%Y-%m-%dT%H:%M:%S", c"%z"].map(|pattern| calendar_time(since_epoch, zone, pattern));
    format!("{time}.{:03}{offset}", since_epoch.subsec_millis())
}

/// `pattern` is for `strftime`.
pub(super) fn calendar_time(since_epoch: Duration, zone: Zone, pattern: &CStr) -> String {
    let seconds = since_epoch.as_secs() as libc::time_t;
    let mut text = [0_u8; 64];
    // SAFETY: fields of all zeros are valid, and `strftime` is told the size of the buffer.
    let length = unsafe {
        let mut fields = std::mem::zeroed();
        match zone {
            Zone::Local => libc::localtime_r(&seconds, &mut fields),
            Zone::Utc => libc::gmtime_r(&seconds, &mut fields),
        };
        libc::strftime(text.as_mut_ptr().cast(), text.len(), pattern.as_ptr(), &fields)
    };
    String::from_utf8_lossy(&text[..length]).into_owned()
}

pub(super) fn host_name() -> String {
    let mut name = [0_u8; 256];
    // SAFETY: the call is told the size of the buffer.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) };
    CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned()
}
