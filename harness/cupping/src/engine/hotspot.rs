//! What the harness knows of HotSpot: which flags a build has, and how to read its logs.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::Counters;
use super::hotspot_blame::C2_SWITCHES;
use crate::process::{self, watch::Stop};

/// The flags that one build has. Releases differ, and a product build lacks those of a debug build.
///
/// The harness leaves out those of its own flags that a build lacks. `-XX:+IgnoreUnrecognizedVMOptions` would also
/// swallow the user's mistakes.
#[derive(Default)]
pub struct KnownFlags(HashSet<String>);

impl KnownFlags {
    pub fn of(java: &Path) -> Result<KnownFlags> {
        let mut command = process::command(java);
        command.args(["-XX:+UnlockDiagnosticVMOptions", "-XX:+UnlockExperimentalVMOptions"]);
        let listing = process::run(command.args(["-XX:+PrintFlagsFinal", "-version"]), Duration::from_secs(60))?;
        let errors = String::from_utf8_lossy(&listing.stderr);
        ensure!(listing.stop == Stop::Exit(0), "{} does not list its flags: {}", java.display(), errors.trim_end());
        // A line holds the type, the name, `=` and the value.
        let text = String::from_utf8_lossy(&listing.stdout);
        Ok(KnownFlags(text.lines().filter_map(|line| line.split_whitespace().nth(1)).map(str::to_owned).collect()))
    }

    pub fn accepts(&self, flag: &str) -> bool {
        let Some(setting) = flag.strip_prefix("-XX:") else { return true };
        self.0.contains(setting.trim_start_matches(['+', '-']).split('=').next().unwrap_or(setting))
    }

    pub fn optimization_switches(&self, release: u8) -> Vec<&'static str> {
        // Older releases refuse to start with the name of an intrinsic that they lack.
        let switches = C2_SWITCHES.iter().skip(usize::from(release < 21)).map(|&(switch, _)| switch);
        switches.filter(|switch| self.accepts(switch)).collect()
    }
}

/// HotSpot refuses to start with two of these.
pub fn selects_collector(flag: &str) -> bool {
    flag.starts_with("-XX:+Use") && flag.ends_with("GC")
}

/// Counts the lines of `-XX:+PrintCompilation` and `-Xlog:gc`. HotSpot logs OSR compilations, not entries, and of
/// deoptimizations only those that discard the code.
pub fn counters(log: &str) -> Counters {
    let mut counters = Counters::new();
    let mut count = |name: &str| *counters.entry(name.to_owned()).or_default() += 1;
    for line in log.lines() {
        if line.contains("[gc] GC(") && line.contains("Pause") {
            count("collections");
        }
        let Some((head, method)) = line.split_once("::").filter(|_| line.contains(" bytes)")) else { continue };
        if method.contains("COMPILE SKIPPED") {
            count("bailouts");
        } else if method.contains("made not entrant") {
            let level = head.split_whitespace().rev().nth(1);
            if method.contains("uncommon trap") || level == Some("4") {
                count("deopts");
            }
        } else {
            count("compiled");
            if head.contains('%') {
                count("osr_entries");
            }
        }
    }
    counters
}
