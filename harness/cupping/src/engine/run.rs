//! What one run of a program did, read from the output of its JVM.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;
use std::time::Duration;

use regex_lite::Regex;

use crate::process::watch::{Captured, OUTPUT_LIMIT, Stop};

/// A line of the error output of a run that [`Run::never_started`]. `grep -E` reads it too.
pub const NEVER_STARTED: &str = "^(Error: (.*[Mm]ain (class|method)|'main' method|A JNI error|no non-private zero argument)|\
                                 Exception in thread \"main\" java.lang.UnsupportedClassVersionError)";

/// A JVM's own account of a run: `compiled`, `osr_entries`, `deopts` and so on. Names with a dot are for coverage.
pub type Counters = BTreeMap<String, u64>;

/// Starts the name of a counter of compilations. The rest is what happened in each of them, joined by `+`.
pub const COMBINATION: &str = "together.";

#[derive(Clone, Debug)]
pub struct Run {
    pub stdout: Vec<u8>,
    pub stderr: String,
    pub end: End,
    pub counters: Counters,
    pub elapsed: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    Exit(i32),
    /// The class of the exception that left `main` or kept the main class from loading.
    Uncaught(String),
    /// Where the JVM failed, in words that are the same for each program that fails there.
    Crash(String),
    Timeout,
    Flood,
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            End::Exit(status) => write!(f, "exit status {status}"),
            End::Uncaught(class) => write!(f, "uncaught {class}"),
            End::Crash(site) => write!(f, "crash: {site}"),
            End::Timeout => write!(f, "out of time"),
            End::Flood => write!(f, "more than {} MiB of output", OUTPUT_LIMIT >> 20),
        }
    }
}

impl From<Captured> for Run {
    fn from(captured: Captured) -> Run {
        let Captured { stdout, stderr, stop, elapsed } = captured;
        let stderr = String::from_utf8_lossy(&stderr).into_owned();
        let site = || crash_site(&stderr).or_else(|| crash_site(&String::from_utf8_lossy(&stdout)));
        let end = match stop {
            Stop::Exit(0) => End::Exit(0),
            Stop::Exit(1) if let Some(class) = uncaught(&stderr) => End::Uncaught(class),
            Stop::Exit(_) | Stop::Signal(_) if let Some(site) = site() => End::Crash(site),
            // A wrapper script passes on the signal that killed its JVM as a shell does.
            Stop::Exit(status @ (132 | 134..=136 | 139)) => End::Crash(signal_name(status - 128)),
            Stop::Exit(status) => End::Exit(status),
            Stop::Signal(signal) => End::Crash(signal_name(signal)),
            Stop::Timeout => End::Timeout,
            Stop::Flood => End::Flood,
        };
        Run { stdout, stderr, end, counters: Counters::new(), elapsed }
    }
}

impl Run {
    /// Whether the launcher gave up before `main`, or the program is for a newer Java than this JVM.
    pub fn never_started(&self) -> bool {
        static LAUNCH_FAILURE: LazyLock<Regex> = LazyLock::new(|| Regex::new(&format!("(?m){NEVER_STARTED}")).unwrap());
        matches!(self.end, End::Exit(1) | End::Uncaught(_)) && LAUNCH_FAILURE.is_match(&self.stderr)
    }

    /// Whether it crashed or was stopped.
    pub fn is_cut_short(&self) -> bool {
        !matches!(self.end, End::Exit(_) | End::Uncaught(_))
    }

    /// Everything that is compared, as text.
    pub fn transcript(&self) -> String {
        let output = String::from_utf8_lossy(&self.stdout);
        let newline = if output.is_empty() || output.ends_with('\n') { "" } else { "\n" };
        format!("{output}{newline}[{}]\n", self.end)
    }
}

fn signal_name(signal: i32) -> String {
    signal_hook::low_level::signal_name(signal).map_or_else(|| format!("signal {signal}"), str::to_owned)
}

fn uncaught(stderr: &str) -> Option<String> {
    static UNCAUGHT: LazyLock<Regex> = LazyLock::new(|| {
        let launcher = r"^Error: .*main class.*\n(?:Caused by: |\t)";
        Regex::new(&format!(r#"(?m)(?:Exception in thread "main" |{launcher})([^\s:]+)"#)).unwrap()
    });
    UNCAUGHT.captures(stderr).map(|found| found[1].to_owned())
}

/// The class of an exception in Graal, and the method that threw it or had `GraalError` throw it.
const GRAAL_FAILURE: &str = concat!(
    r"Compilation of .* failed:\s+(?:\w+\.)*(\w+)(?s:.*?)",
    r"(?:\tat \S*GraalError\.\w+\(.*\n)*\tat \S*\.([\w$]+\.[\w$<>]+)\(",
);

/// Reads a fatal error report of HotSpot or ijen, most telling form first.
fn crash_site(output: &str) -> Option<String> {
    static SITES: LazyLock<[(Regex, &str); 7]> = LazyLock::new(|| {
        [
            (r"panicked at (?:\S*/)?((?:[^/\s]+/src/)\S+?\.rs:\d+)", "panic at $1"),
            (GRAAL_FAILURE, "$1 at $2"),
            (r"Internal Error \((?:\S*/)?([^/\s]+:\d+)\)", "internal error at $1"),
            (r"(?s)#  (SIG[A-Z]+).*?\n# [VC]  \[[^\]\n]*\] +([^\s(+]+)", "$1 in $2"),
            (r"(?s)#  (SIG[A-Z]+).*?\n# J ", "$1 in compiled code"),
            (r"(?s)# A fatal error.*?(SIG[A-Z]+(?: in [^\n]+)?)", "$1"),
            (r"# A fatal error", "fatal error"),
        ]
        .map(|(pattern, site)| (Regex::new(pattern).unwrap(), site))
    });
    SITES.iter().find_map(|(pattern, template)| {
        let mut site = String::new();
        pattern.captures(output)?.expand(template, &mut site);
        Some(site)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn end(stop: Stop, stderr: &str) -> End {
        Run::from(Captured { stdout: Vec::new(), stderr: stderr.into(), stop, elapsed: Duration::ZERO }).end
    }

    #[test]
    fn launcher_errors_name_the_exception() {
        for stderr in [
            "Exception in thread \"main\" java.lang.VerifyError: bad\n\tat Main.main",
            "Error: Unable to initialize main class Main\nCaused by: java.lang.VerifyError: bad",
            "Error: LinkageError occurred while loading main class Main\n\tjava.lang.VerifyError: bad",
        ] {
            assert_eq!(end(Stop::Exit(1), stderr), End::Uncaught("java.lang.VerifyError".into()));
        }
    }

    #[test]
    fn crash_sites_leave_out_addresses_and_names_from_the_program() {
        let hotspot = "# A fatal error has been detected\n#  SIGSEGV (0xb) at pc=0x7f01\n# Problematic frame:\n\
                       # V  [libjvm.so+0x1234]  PhaseIdealLoop::build(Node*)+0x4a\n";
        assert_eq!(end(Stop::Signal(6), hotspot), End::Crash("SIGSEGV in PhaseIdealLoop::build".into()));
        let panic = "thread 'main' panicked at vm/optimizer/src/gvn.rs:12:5:\nv7 in Main::f";
        assert_eq!(end(Stop::Signal(6), panic), End::Crash("panic at optimizer/src/gvn.rs:12".into()));
        let ijen = "# A fatal error has been detected in ijen 0.1.0:\n#  SIGILL in level 4 code\n#  pc=0x68001234";
        assert_eq!(end(Stop::Signal(6), ijen), End::Crash("SIGILL in level 4 code".into()));
        let graal = "Thread[x]: Compilation of M.f(int) @ -1 failed:\norg.graalvm.GraalError: no\n\tat node: 7|Add\n\
                     \tat m/org.GraalError.guarantee(G.java:1)\n\tat m/org.Loop$Fragment.peel(Loop.java:2)\n";
        assert_eq!(end(Stop::Exit(255), graal), End::Crash("GraalError at Loop$Fragment.peel".into()));
        assert_eq!(end(Stop::Exit(139), ""), End::Crash("SIGSEGV".into()));
        assert_eq!(end(Stop::Exit(3), ""), End::Exit(3));
    }
}
