//! What C2 did, from `-XX:+LogCompilation`, which product builds have too.
//!
//! Each compiler thread writes to a file of its own under `/tmp`, and the JVM joins those only when it exits. For a JVM
//! that runs many programs, they are read as they grow.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{COMBINATION, Counters};

pub const FLAG: &str = "-XX:+LogCompilation";

/// A JVM whose logs have grown this large gives way to a new one.
const MOST_BYTES: usize = 128 << 20;

/// A name for each optimization that shows in the log, with the start of its line and a part of the rest.
const EVENTS: [(&str, &str, &str); 18] = [
    ("removed-object", "<eliminate_allocation", ""),
    ("removed-box", "<eliminate_boxing", ""),
    ("removed-lock", "<eliminate_lock", "kind='NonEscObj'"),
    ("nested-lock", "<eliminate_lock", "kind='nested'"),
    ("coarsened-lock", "<eliminate_lock", "kind='coarsened'"),
    ("string-concat", "<replace_string_concat", ""),
    ("late-inline", "<late_inline", ""),
    ("predicted-call", "<predicted_call", ""),
    ("virtual-call", "<virtual_call", ""),
    ("unique-method", "<dependency ", "unique_concrete_method"),
    ("unique-implementor", "<dependency ", "unique_implementor"),
    ("constant-call-site", "<dependency ", "call_site_target_value"),
    ("hot-throw", "<hot_throw", ""),
    ("inner-loop", "<loop ", "inner_loop"),
    ("irreducible-loop", "<loop ", "irreducible"),
    ("partial-peel", "<loop ", "partial_peel_loop"),
    ("retry", "<failure ", "retry "),
    ("osr", "<task ", "compile_kind='osr'"),
];

/// The logs of a running JVM's compiler threads.
#[derive(Default)]
pub struct LiveLogs {
    /// Each with what has been read of a compilation that has not ended.
    files: Vec<(File, Vec<u8>)>,
    bytes: usize,
}

impl LiveLogs {
    /// Counts the compilations that have ended since the last call.
    pub fn count(&mut self, pid: u32, counters: &mut Counters) -> Result<()> {
        for path in new_logs(pid) {
            // Without a name, it goes when the JVM does, however that ends.
            if let Ok(file) = File::open(&path) {
                fs::remove_file(&path)?;
                self.files.push((file, Vec::new()));
            }
        }
        for (file, pending) in &mut self.files {
            self.bytes += file.read_to_end(pending)?;
            let text = String::from_utf8_lossy(pending).into_owned();
            let (ended, rest) = text.rsplit_once("</task>").unwrap_or(("", &text));
            count(ended, counters);
            *pending = rest.into();
        }
        Ok(())
    }

    pub fn are_full(&self) -> bool {
        self.bytes > MOST_BYTES
    }
}

fn is_thread_log(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("hs_c") && name.ends_with(".log")
}

/// The link to a file that has been removed has another ending.
fn new_logs(pid: u32) -> impl Iterator<Item = PathBuf> {
    let descriptors = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    descriptors.filter_map(|entry| fs::read_link(entry.path()).ok()).filter(|path| is_thread_log(path))
}

/// The log of a JVM that has ended. If it was killed, it has left its threads' logs behind, and those are removed.
pub fn take(path: &Path) -> String {
    let log = String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
    let threads = log.lines().filter(|line| line.starts_with("<thread_logfile "));
    for left in threads.filter_map(|line| attribute(line, "filename")).map(Path::new).filter(|it| is_thread_log(it)) {
        let _ = fs::remove_file(left);
    }
    log
}

fn attribute<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    line.split_once(&format!(" {name}='"))?.1.split('\'').next()
}

/// Adds what the compilations of C2 in a log did: each thing by itself, and all that met in one compilation.
pub fn count(log: &str, counters: &mut Counters) {
    let mut add = |name: String, amount| *counters.entry(name).or_default() += amount;
    EVENTS.iter().for_each(|(name, ..)| add(format!("c2.{name}"), 0));
    // Only C2 logs its register allocation.
    for task in log.split("</task>").filter(|task| task.contains("<regalloc ")) {
        let mut seen = BTreeSet::new();
        for line in task.lines().skip_while(|line| !line.starts_with("<task ")) {
            let events = EVENTS.iter().filter(|(_, start, part)| line.starts_with(start) && line.contains(part));
            seen.extend(events.map(|&(name, ..)| ("c2", name)));
            if line.starts_with("<intrinsic ") {
                seen.extend(attribute(line, "id").map(|id| ("intrinsic", id)));
            } else if line.starts_with("<uncommon_trap ") {
                seen.extend(attribute(line, "reason").map(|reason| ("guard", reason)));
            }
        }
        seen.iter().for_each(|(group, name)| add(format!("{group}.{name}"), 1));
        let names: Vec<&str> = seen.iter().map(|&(_, name)| name).collect();
        add(format!("{COMBINATION}{}", names.join("+")), 1);
    }
}
