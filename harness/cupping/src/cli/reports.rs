//! `cupping merge` and `cupping report`.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;

use crate::case::files;
use crate::console;
use crate::report::output::{Output, SavedRun};
use crate::report::{finding, html, junit, store, table};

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

/// Write report.html and junit.xml into an output folder
#[derive(Args)]
#[command(after_help = "Example:\n  cupping report cupping-out --known ci/known-findings.txt")]
pub struct Report {
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Exit with 1 if a finding's signature is not a line of this file; `*` at the end of a line matches anything
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
}

impl Report {
    pub fn run(self) -> Result<ExitCode> {
        let run = SavedRun::read(&self.folder)?;
        for (name, text) in [("report.html", html::render(&run)?), ("junit.xml", junit::render(&run))] {
            store::write_file(&self.folder.join(name), text.as_bytes())?;
            console::print_line(&self.folder.join(name).display().to_string())?;
        }
        let Some(known) = &self.known else { return Ok(ExitCode::SUCCESS) };
        let known = files::decode(&files::read(known)?);
        let is_known = |signature: &str| {
            known
                .lines()
                .map(str::trim)
                .any(|line| line.strip_suffix('*').map_or(line == signature, |start| signature.starts_with(start)))
        };
        let mut new: Vec<String> = run.findings.iter().map(|(_, finding)| finding.cause.to_string()).collect();
        new.retain(|signature| !is_known(signature));
        for signature in &new {
            console::print_line(&format!("new: {signature}"))?;
        }
        Ok(ExitCode::from(u8::from(!new.is_empty())))
    }
}
