//! `cupping merge` and `cupping report`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;

use crate::case::files;
use crate::console;
use crate::report::finding::Finding;
use crate::report::known::{self, Known};
use crate::report::output::{Output, SavedRun};
use crate::report::{finding, html, junit, table};
use crate::store;

/// Join the output folders of shards into one
#[derive(Args)]
#[command(after_help = "Example:\n  cupping merge shard-1 shard-2 --out night")]
pub struct Merge {
    #[arg(required = true, value_name = "DIR")]
    shards: Vec<PathBuf>,
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl Merge {
    pub fn run(self) -> Result<()> {
        let shards = self.shards.iter().map(|folder| SavedRun::read(folder)).collect::<Result<Vec<_>>>()?;
        let mut named = BTreeSet::from_iter(self.out.canonicalize());
        for shard in &self.shards {
            ensure!(named.insert(shard.canonicalize()?), "{} is named twice, as a shard or as --out", shard.display());
        }
        let mut summary = shards[0].summary.clone();
        for shard in &shards[1..] {
            summary.merge(&shard.summary);
        }
        let mut output = Output::create(Some(&self.out), summary)?;
        let mut findings: Vec<_> = shards.into_iter().flat_map(|shard| shard.findings).collect();
        // The first of each cause keeps its folder, so the smallest goes first.
        findings.sort_by_key(|(_, finding)| finding.reduction.map_or(usize::MAX, |reduction| reduction.lines));
        for (source, finding) in findings {
            if let Some(index) = output.find(&finding.cause) {
                output.count(index, &finding)?;
                copy_cases(&source, &finding, &output.folder_of(&finding).join(finding::OTHERS))?;
                continue;
            }
            output.add(finding, |_, folder| {
                files::write(folder, &files::read_folder(&source, |name| name != finding::SCRIPT)?)?;
                store::write_file(&folder.join(finding::SCRIPT), &fs::read(source.join(finding::SCRIPT))?)
            })?;
        }
        self.shards.iter().try_for_each(|shard| output.copy_skipped(shard))?;
        console::print(&table::closing(&output.summary, &output.findings, &output.folder))?;
        Ok(())
    }
}

/// Keeps the cases of a finding that is counted with another, since they may show a second bug in the same place.
fn copy_cases(folder: &Path, finding: &Finding, others: &Path) -> Result<()> {
    let copy = |case: &Path, named_like: &Path| {
        let name = named_like.file_stem().unwrap_or(finding::ORIGINAL.as_ref());
        store::replace_folder(&others.join(name), |copy| files::write(copy, &files::read_folder(case, |_| true)?))
    };
    copy(&Finding::smallest(folder), finding.cases.first().map_or(folder, Path::new))?;
    Finding::others(folder)?.iter().try_for_each(|case| copy(case, case))
}

/// Write report.html and junit.xml into an output folder
#[derive(Args)]
#[command(after_help = "Example:\n  cupping report cupping-out --known ci/known-findings.txt")]
pub struct Report {
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[arg(long, value_name = "FILE", help = format!("{}. Exits with 1 if there are others", known::HELP))]
    known: Option<PathBuf>,
}

impl Report {
    pub fn run(self) -> Result<ExitCode> {
        let mut run = SavedRun::read(&self.folder)?;
        if self.known.is_some() {
            let known = Known::read(self.known.as_deref())?;
            run.findings.iter_mut().for_each(|(_, finding)| finding.known = known.lists(&finding.cause.to_string()));
        }
        for (name, text) in [("report.html", html::render(&run)?), ("junit.xml", junit::render(&run))] {
            store::write_file(&self.folder.join(name), text.as_bytes())?;
            console::print_line(&self.folder.join(name).display().to_string())?;
        }
        let new: Vec<_> = run.findings.iter().filter(|(_, finding)| self.known.is_some() && !finding.known).collect();
        for (_, finding) in &new {
            console::print_line(&format!("new: {}", finding.cause))?;
        }
        Ok(ExitCode::from(u8::from(!new.is_empty())))
    }
}
