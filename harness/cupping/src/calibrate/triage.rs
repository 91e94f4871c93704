//! How well the findings of each fault are grouped, reduced and bisected. Each fault gets one processor.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::hunt::Limit;
use super::subject::{self, Subject};
use super::{faults, median};
use crate::console;
use crate::report::finding::{self, Finding};
use crate::report::summary::FindingEntry;

/// How many faults are planted together, to see whether they are told apart.
const AT_ONCE: usize = 5;
/// A fault that hangs would take the default time-out five times over for each case.
const TIMEOUT: [&str; 2] = ["--timeout", "1s"];

/// What triage has to achieve: the medians of lines and seconds, the share of right passes, and each fault's groups.
const MOST_LINES: f64 = 20.0;
const MOST_SECONDS: f64 = 15.0;
const LEAST_RIGHT: f64 = 0.9;
const MOST_GROUPS: usize = 3;

/// A fault that was found. All but `groups` is about the largest group.
struct Triaged<'a> {
    fault: &'a str,
    groups: Vec<FindingEntry>,
    lines: usize,
    seconds: f64,
    cpu_seconds: f64,
    blamed: Option<String>,
    /// None for a fault outside the passes, for which no pass must be blamed.
    culprit: Option<String>,
}

impl fmt::Display for Triaged<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Triaged { fault, lines, seconds, cpu_seconds, .. } = self;
        let verdict = if self.blamed == self.culprit { "" } else { " (wrong)" };
        write!(f, "{fault:<44} {lines:4} lines in {seconds:4.1} s ({cpu_seconds:4.1} s of CPU with bisection), ")?;
        write!(f, "pass {}{verdict}", self.blamed.as_deref().unwrap_or("-"))?;
        self.groups.iter().try_for_each(|group| write!(f, "\n{:>8} x {}", group.count, group.signature))
    }
}

/// Runs `fuzz` or `check`. Gives one finding for each group, the largest first.
fn groups(command: &mut Command, limit: Option<Limit>, out: &Path) -> Result<Vec<FindingEntry>> {
    let (extent, cpu_limit) = limit.map(Limit::for_fuzz).unzip();
    subject::run(command.args(TIMEOUT).args(extent.into_iter().flatten()), cpu_limit.flatten())?;
    let mut findings = subject::summary(out)?.findings;
    findings.retain(|finding| finding.duplicate_of.is_none());
    findings.sort_by_key(|finding| Reverse(finding.count));
    Ok(findings)
}

fn triage<'a>(subject: &Subject, fault: &'a str, limit: Limit, out: &Path) -> Result<Option<Triaged<'a>>> {
    // Given a number of cases, the figures must not depend on the machine's load.
    let patience = Duration::from_secs(if matches!(limit, Limit::Cases(_)) { 600 } else { 30 });
    let mut out = out.to_owned();
    let mut found = groups(subject.campaign(fault, "fuzz", &out)?.args(["-j1", "--seed=1"]), Some(limit), &out)?;
    if found.is_empty() {
        out.push("longer");
        let mut fuzz = subject.campaign(fault, "fuzz", &out)?;
        found = groups(fuzz.args(["-j1", "--seed=2", "--max-findings=1"]), Some(Limit::Cpu(patience)), &out)?;
    }
    let Some(largest) = found.first() else { return Ok(None) };

    let folder = out.join(&largest.path);
    let mut reduce = subject.command(fault, "reduce");
    reduce.arg(&folder).args(TIMEOUT).arg(format!("--time={}s", patience.as_secs()));
    // A failure that does not repeat is not reduced, and counts with the size that it has.
    let cpu_time = subject::run(&mut reduce, None).map_or(patience, |outcome| outcome.cpu_time);
    let Finding { reduction, original_lines, blame, .. } = Finding::read(&folder)?;
    Ok(Some(Triaged {
        fault,
        groups: found,
        lines: reduction.map_or(original_lines, |reduction| reduction.lines),
        seconds: reduction.map_or(patience.as_secs_f64(), |reduction| reduction.seconds),
        cpu_seconds: cpu_time.as_secs_f64(),
        blamed: blame.and_then(|blame| blame.pass).filter(|pass| !pass.needs_rebuilding).map(|pass| pass.name),
        culprit: subject.culprit(fault),
    }))
}

/// How many faults, planted together, have a group whose case gives its signature with that fault and no other.
fn told_apart(subject: &Subject, faults: &[&str], out: &Path) -> Result<usize> {
    let all = out.join("all");
    let mut fuzz = subject.campaign(&faults.join(","), "fuzz", &all)?;
    let signatures: BTreeMap<String, String> = groups(fuzz.arg("--seed=1"), Some(Limit::Cases(100)), &all)?
        .into_iter()
        .map(|group| (all.join(group.path).join(finding::ORIGINAL).display().to_string(), group.signature))
        .collect();
    let mut owners: BTreeMap<&str, Vec<&str>> = signatures.values().map(|it| (it.as_str(), Vec::new())).collect();
    for &fault in faults.iter().filter(|_| !signatures.is_empty()) {
        let alone = out.join(subject::folder_name(fault));
        groups(subject.campaign(fault, "check", &alone)?.args(signatures.keys()), None, &alone)?;
        for entry in subject::summary(&alone)?.findings {
            let Finding { mut cause, cases, .. } = Finding::read(&alone.join(entry.path))?;
            cause.program = None;
            let signature = cause.to_string();
            if cases.iter().any(|case| signatures.get(case) == Some(&signature)) {
                owners.get_mut(&*signature).into_iter().for_each(|owners| owners.push(fault));
            }
        }
    }
    for (signature, owners) in &owners {
        let behind = if owners.is_empty() { "several together".to_owned() } else { owners.join(", ") };
        console::print_line(&format!("    {signature}: {behind}"))?;
    }
    Ok(faults.iter().filter(|&&fault| owners.values().any(|owners| *owners == [fault])).count())
}

/// Prints the totals, and gives whether they meet the aims.
fn sum_up(found: &[Triaged]) -> Result<bool> {
    let lines = median(found.iter().map(|it| it.lines as f64));
    let seconds = median(found.iter().map(|it| it.seconds));
    let cpu_seconds = median(found.iter().map(|it| it.cpu_seconds));
    let right_among = |in_a_pass: bool| {
        let among = found.iter().filter(|it| it.culprit.is_some() == in_a_pass);
        (among.clone().filter(|it| it.blamed == it.culprit).count(), among.count())
    };
    let ((right, in_passes), (unblamed, outside)) = (right_among(true), right_among(false));
    let few = found.iter().filter(|it| it.groups.len() <= MOST_GROUPS).count();
    let most = found.iter().map(|it| it.groups.len()).max().unwrap_or(0);
    console::print_line(&format!(
        "reduced to a median of {lines} lines in a median of {seconds:.1} s\n\
         a median of {cpu_seconds:.1} s of CPU, with start-up and bisection\n\
         the right pass for {right} of {in_passes}, and no pass for {unblamed} of {outside} that are in none\n\
         at most {MOST_GROUPS} groups for {few} of {}; the most is {most}",
        found.len()
    ))?;
    let is_blamed_well = right as f64 >= LEAST_RIGHT * in_passes as f64;
    Ok(lines <= MOST_LINES && seconds <= MOST_SECONDS && is_blamed_well && most <= MOST_GROUPS)
}

/// Gives whether triage meets its aims.
pub fn measure(subject: &Subject, faults: &[String], limit: Limit, out: &Path) -> Result<bool> {
    let results = faults.par_iter().with_max_len(1).map(|fault| {
        let result = triage(subject, fault, limit, &out.join(subject::folder_name(fault)));
        let result = result.with_context(|| fault.clone())?;
        console::print_line(&result.as_ref().map_or_else(|| format!("{fault:<44} not found"), Triaged::to_string))?;
        Ok(result)
    });
    let mut found: Vec<Triaged> = results.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    console::print_line(&format!("\n{} of {} found", found.len(), faults.len()))?;
    let meets_aims = !found.is_empty() && sum_up(&found)?;

    // Faults that are seldom hit would need a longer run, and those of one place share a signature.
    found.sort_by_key(|it| Reverse(it.groups.iter().map(|group| group.count).sum::<u64>()));
    let mut places = HashSet::new();
    let frequent = found.iter().map(|it| it.fault).filter(|fault| places.insert(faults::place(fault)));
    let together: Vec<&str> = frequent.take(AT_ONCE).collect();
    if together.len() < AT_ONCE {
        return Ok(meets_aims);
    }
    console::print_line(&format!("planted together: {}", together.join(", ")))?;
    let apart = told_apart(subject, &together, &out.join("together"))?;
    console::print_line(&format!("{apart} of {AT_ONCE} told apart"))?;
    Ok(meets_aims && apart == AT_ONCE)
}
