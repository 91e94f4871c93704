//! How soon `fuzz` finds each fault, on the first try.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};

use super::median;
use super::subject::{self, Subject};
use crate::console;
use crate::report::summary::Summary;

/// For a run that something else ends.
const ENDLESS: &str = "1year";

/// How long to look for one fault.
#[derive(Clone, Copy)]
pub enum Limit {
    Cpu(Duration),
    Time(Duration),
    Cases(u64),
}

impl Limit {
    /// The options of `fuzz` that keep to it, and the CPU time after which it has to be stopped.
    pub(super) fn for_fuzz(self) -> ([String; 2], Option<Duration>) {
        match self {
            Limit::Cpu(time) => (["--time".to_owned(), ENDLESS.to_owned()], Some(time)),
            Limit::Time(time) => (["--time".to_owned(), humantime::format_duration(time).to_string()], None),
            Limit::Cases(cases) => (["--cases".to_owned(), cases.to_string()], None),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Found,
    /// By a case that was still running when the CPU time was up.
    FoundLate,
    Survived,
    /// The first finding also shows without the fault.
    RealBug,
}

fn hunt(subject: &Subject, fault: &str, limit: Limit, out: &Path) -> Result<(Fate, Summary)> {
    let (extent, cpu_limit) = limit.for_fuzz();
    subject::run(subject.campaign(fault, "fuzz", out)?.args(extent).args(["--max-findings", "1"]), cpu_limit)?;
    let mut summary = subject::summary(out)?;
    summary.findings.retain(|finding| !finding.known);
    let Some(finding) = summary.findings.first() else { return Ok((Fate::Survived, summary)) };
    let fate = if subject::run(subject.command("", "replay").arg(out.join(&finding.path)), None)?.has_findings {
        Fate::RealBug
    } else if cpu_limit.is_some_and(|limit| summary.cpu_seconds > limit.as_secs_f64()) {
        Fate::FoundLate
    } else {
        Fate::Found
    };
    Ok((fate, summary))
}

/// Prints a row for each fault as soon as it is known. Gives whether all were found.
pub fn measure(subject: &Subject, faults: &[String], limit: Limit, out: &Path) -> Result<bool> {
    let width = faults.iter().map(String::len).max().unwrap_or(0);
    let row = |[fault, fate, cpu, seconds, cases, seed, signature]: [&str; 7]| {
        let row = format!("{fault:<width$}  {fate:<8} {cpu:>7} {seconds:>7} {cases:>6} {seed:>10}  {signature}");
        console::print_line(row.trim_end())
    };
    row(["fault", "result", "CPU s", "wall s", "cases", "seed", "first finding"])?;
    let mut costs = Vec::new();
    for fault in faults {
        let out = out.join(subject::folder_name(fault));
        let (fate, summary) = hunt(subject, fault, limit, &out).with_context(|| fault.clone())?;
        let word = match fate {
            Fate::Found => "found",
            Fate::FoundLate => "TOO LATE",
            Fate::Survived => "SURVIVED",
            Fate::RealBug => "REAL BUG",
        };
        let [cpu, seconds] = [summary.cpu_seconds, summary.seconds].map(|seconds| format!("{seconds:.1}"));
        let signature = summary.findings.first().map_or("", |finding| &finding.signature);
        row([fault, word, &cpu, &seconds, &summary.cases.to_string(), &summary.seed.to_string(), signature])?;
        costs.push(if fate == Fate::Found { summary.cpu_seconds } else { f64::INFINITY });
    }

    let found = costs.iter().filter(|cost| cost.is_finite()).count();
    let mut total = format!("\n{found} of {} found", faults.len());
    let (middle, most) = (median(costs.iter().copied()), costs.into_iter().fold(0.0, f64::max));
    if middle.is_finite() {
        total += &format!(", in a median of {middle:.1} s of CPU");
    }
    if most.is_finite() {
        total += &format!(" and at most {most:.1} s");
    }
    console::print_line(&total)?;
    Ok(found == faults.len())
}
