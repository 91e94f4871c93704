//! The closing table of a run.

use std::path::Path;

use super::finding::{Finding, SCRIPT};
use super::groups;
use super::summary::{MODE_COUNTERS, Summary};
use crate::engine::{self, Counters, Scope};
use crate::store;

/// A row of the coverage table names this many of the things that never came up.
const MOST_HOLES_NAMED: usize = 8;

/// Pads the cells of each column to one width: the first column to the left, numbers to the right.
pub fn align(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let cell = |(column, cell): (usize, &String)| match column {
        0 => format!("{cell:<0$}", width(0)),
        _ => format!("  {cell:>0$}", width(column)),
    };
    rows.iter().map(|row| row.iter().enumerate().map(cell).collect::<String>().trim_end().to_owned() + "\n").collect()
}

/// A heading and a row for each mode.
pub fn mode_rows(summary: &Summary) -> Vec<Vec<String>> {
    let heading =
        ["mode"].iter().chain(&MODE_COUNTERS).chain(&["in level", "ms/run"]).map(|name| name.replace('_', " "));
    let mut rows = vec![heading.collect()];
    for (mode, counters) in &summary.modes {
        let mut row = vec![mode.to_string()];
        row.extend(MODE_COUNTERS.map(|name| count(counters, name).to_string()));
        row.push(match (mode.intended_level(), count(counters, "checksums")) {
            (Some(_), all @ 1..) => {
                format!("{:.1}%", count(counters, "checksums_in_level") as f64 * 100.0 / all as f64)
            }
            _ => "-".to_owned(),
        });
        row.push(format!("{:.1}", count(counters, "microseconds") as f64 / 1e3 / count(counters, "runs") as f64));
        rows.push(row);
    }
    rows
}

fn count(counters: &Counters, name: &str) -> u64 {
    counters.get(name).copied().unwrap_or(0)
}

pub fn headline(summary: &Summary, findings: usize) -> String {
    let Summary { seconds, cpu_seconds, invalid, not_comparable, .. } = summary;
    let counted = |count: u64, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let (cases, findings) = (counted(summary.cases, "case"), counted(findings as u64, "finding"));
    format!(
        "{cases} in {seconds:.1} s ({cpu_seconds:.1} s of CPU): {findings}, {invalid} invalid, {not_comparable} not comparable"
    )
}

/// What is known about a finding, as labels and values.
pub fn facts(finding: &Finding) -> Vec<(&'static str, String)> {
    let modes: Vec<String> = finding.modes.iter().map(ToString::to_string).collect();
    let mut facts = vec![("case", finding.cases.first().cloned().unwrap_or_default()), ("fails in", modes.join(", "))];
    facts.push(("symptom", finding.first_difference.clone()));
    if let Some(reduction) = finding.reduction {
        facts.push((
            "reduced",
            format!("from {} to {} lines in {:.1} s", finding.original_lines, reduction.lines, reduction.seconds),
        ));
    }
    let setup = finding.blame.as_ref().map_or(&finding.setup, |blame| &blame.setup);
    facts.push(("flags", if setup.flags.is_empty() { "none".to_owned() } else { setup.flags.join(" ") }));
    if let Scope::Methods(methods) = &setup.scope {
        facts.push(("compiled", methods.join(", ")));
    }
    if let Some(pass) = finding.blame.as_ref().and_then(|blame| blame.pass.as_ref()) {
        if pass.needs_rebuilding {
            facts.push((
                "culprit",
                "deoptimization, or the frame state from which it rebuilds what the pass removed".to_owned(),
            ));
        }
        match (engine::culprit(&pass.name), pass.run.zip(pass.method.as_ref())) {
            (Some(culprit), _) => facts.extend([("culprit", culprit), ("cured by", pass.name.clone())]),
            (None, Some((run, method))) => facts.push(("pass", format!("{} on {method}, pass run {run}", pass.name))),
            (None, None) => facts.push(("pass", format!("goes away without {}", pass.name))),
        }
        facts.extend((!pass.also_needs.is_empty()).then(|| ("needs too", pass.also_needs.join(", "))));
    }
    facts
}

pub fn finding(finding: &Finding, folder: &Path) -> String {
    let facts = facts(finding).into_iter().chain([("repeat", folder.join(SCRIPT).display().to_string())]);
    let facts: String = facts.map(|(label, value)| format!("  {label:<9} {value}\n")).collect();
    format!("{} x {}\n{facts}", finding.count, finding.cause)
}

pub fn closing(summary: &Summary, findings: &[Finding], folder: &Path) -> String {
    let mut sections = vec![format!(
        "{} against {} -Xint\n{}, seed {}\n",
        summary.target, summary.reference, summary.jdk, summary.seed
    )];
    if !summary.modes.is_empty() {
        sections.push(align(&mode_rows(summary)));
        sections.push(summary.coverage_groups().iter().map(|(group, counts)| coverage_row(group, counts)).collect());
    }
    let groups = groups::of(findings.iter().filter(|finding| !finding.known));
    for group in &groups {
        let duplicate = |found: &&Finding| format!("  likewise  {} x {} ({})\n", found.count, found.cause, found.id());
        let duplicates: String = group[1..].iter().map(duplicate).collect();
        sections.push(finding(group[0], &folder.join(group[0].entry().path)) + &duplicates);
    }
    let known = findings.iter().filter(|finding| finding.known);
    let mut notes: String =
        known.map(|known| format!("known: {} x {} ({:.1} s)\n", known.count, known.cause, known.seconds)).collect();
    if !summary.corpus.is_empty() {
        let [mutants, offspring, kept, skipped] =
            ["mutants", "offspring", "kept", "skipped"].map(|name| count(&summary.corpus, name));
        notes += &format!(
            "corpus: {mutants} mutants, {offspring} offspring, {kept} kept, {skipped} skipped since they do not build\n"
        );
    }
    if summary.avoided > 0 {
        notes += &format!("avoided: {} cases like those that a finding already has\n", summary.avoided);
    }
    sections.extend(Some(notes).filter(|notes| !notes.is_empty()));
    sections.push(format!("{}\nsummary: {}\n", headline(summary, groups.len()), folder.join(store::SUMMARY).display()));
    sections.join("\n")
}

fn coverage_row(group: &str, counts: &[(&str, u64)]) -> String {
    let mut holes: Vec<&str> = counts.iter().filter(|(_, count)| *count == 0).map(|(name, _)| *name).collect();
    let row = format!("{group:<9} {:>3} of {:>3}", counts.len() - holes.len(), counts.len());
    if holes.len() > MOST_HOLES_NAMED {
        holes.splice(MOST_HOLES_NAMED.., ["..."]);
    }
    if holes.is_empty() { row + "\n" } else { format!("{row}  never: {}\n", holes.join(", ")) }
}
