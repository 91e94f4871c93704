//! What the harness knows of HotSpot: which flags a build has, and how to read its logs.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::hotspot_blame::C2_SWITCHES;
use super::{Counters, graal};
use crate::process::{self, watch::Stop};

/// The flags that one build has. Releases differ, and a product build lacks those of a debug build.
///
/// The harness leaves out those of its own flags that a build lacks. `-XX:+IgnoreUnrecognizedVMOptions` would also
/// swallow the user's mistakes.
#[derive(Default)]
pub struct KnownFlags {
    names: HashSet<String>,
    /// The flag of the collector that a wrapper or an options file has chosen.
    chosen_collector: Option<String>,
    /// How the options of Graal start, if that is its optimizing compiler.
    graal_prefix: Option<&'static str>,
}

impl KnownFlags {
    pub fn of(java: &Path) -> Result<KnownFlags> {
        let mut command = process::command(java);
        command.args(["-XX:+UnlockDiagnosticVMOptions", "-XX:+UnlockExperimentalVMOptions"]);
        let listing = process::run(command.args(["-XX:+PrintFlagsFinal", "-version"]), Duration::from_secs(60))?;
        let errors = String::from_utf8_lossy(&listing.stderr);
        ensure!(listing.stop == Stop::Exit(0), "{} does not list its flags: {}", java.display(), errors.trim_end());
        // A line holds the type, the name, `=`, the value, the kind of flag and where the value came from.
        let text = String::from_utf8_lossy(&listing.stdout);
        let name = |line: &str| line.split_whitespace().nth(1).map(str::to_owned);
        let is_set = |line: &&str| {
            line.contains(" = true ")
                && ["{command line", "{environment", "{config file", "{jimage"]
                    .iter()
                    .any(|origin| line.contains(origin))
        };
        let mut chosen = text.lines().filter(is_set).filter_map(name).map(|name| format!("-XX:+{name}"));
        let chosen_collector = chosen.find(|flag| selects_collector(flag));
        let mut names: HashSet<String> = text.lines().filter_map(name).collect();

        let mut graal_prefix = None;
        if text.lines().any(|line| line.contains(" UseJVMCICompiler ") && line.contains(" = true ")) {
            let options = graal::options(java)?;
            let is_later = options.iter().any(|flag| flag.starts_with(graal::LATER_PREFIX));
            graal_prefix = Some(if is_later { graal::LATER_PREFIX } else { graal::PREFIX });
            names.extend(options.iter().filter_map(|flag| graal::option(flag)).map(|name| format!("graal.{name}")));
        }
        Ok(KnownFlags { names, chosen_collector, graal_prefix })
    }

    pub fn has_graal(&self) -> bool {
        self.graal_prefix.is_some()
    }

    pub fn accepts(&self, flag: &str) -> bool {
        if let Some(name) = graal::option(flag) {
            return self.names.contains(&format!("graal.{name}"));
        }
        let is_overruled = self.chosen_collector.as_ref().is_some_and(|chosen| conflicts(chosen, flag));
        !is_overruled && flag_name(flag).is_none_or(|name| self.names.contains(name))
    }

    /// One of the harness's own flags as this build wants it, if it has that flag.
    pub fn spell(&self, flag: &str) -> Option<String> {
        self.accepts(flag).then(|| flag.replace(graal::PREFIX, self.graal_prefix.unwrap_or(graal::PREFIX)))
    }

    pub fn optimization_switches(&self, release: u8) -> Vec<String> {
        // Older releases refuse to start with the name of an intrinsic that they lack.
        let switches = if self.has_graal() { &graal::SWITCHES } else { &C2_SWITCHES[usize::from(release < 21)..] };
        switches.iter().filter_map(|(switch, _)| self.spell(switch)).collect()
    }
}

fn flag_name(flag: &str) -> Option<&str> {
    flag.strip_prefix("-XX:")?.trim_start_matches(['+', '-']).split('=').next()
}

/// HotSpot refuses to start with two of these.
pub fn selects_collector(flag: &str) -> bool {
    let collectors = ["Serial", "Parallel", "G1", "Z", "Shenandoah", "Epsilon", "ConcMarkSweep"];
    flag.strip_prefix("-XX:+Use")
        .and_then(|rest| rest.strip_suffix("GC"))
        .is_some_and(|name| collectors.contains(&name))
}

/// Whether `flag` has to go if the user has asked for `own`.
pub fn conflicts(own: &str, flag: &str) -> bool {
    let selects_execution = |flag| matches!(flag, "-Xint" | "-Xcomp" | "-Xmixed");
    match flag_name(own) {
        // A mode sizes the young generation for the one that it selects.
        _ if selects_collector(own) => selects_collector(flag) || flag.starts_with("-Xmn"),
        // These have to come before the flags that they unlock.
        Some("UnlockDiagnosticVMOptions" | "UnlockExperimentalVMOptions") => false,
        // These add up.
        Some("CompileCommand" | "DisableIntrinsic" | "DisablePass") => own == flag,
        Some(name) => flag_name(flag) == Some(name),
        None => own == flag || selects_execution(own) && selects_execution(flag),
    }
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
        } else if !head.contains("made not") {
            count("compiled");
            if head.contains('%') {
                count("osr_entries");
            }
        }
    }
    counters
}
