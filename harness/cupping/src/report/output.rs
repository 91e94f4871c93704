//! The output folder of a run, which is up to date on disk with each finding.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::finding::Finding;
use super::summary::{self, FindingEntry, Skipped, Summary};
use super::{groups, store};
use crate::case::{Case, files};

const DEFAULT_FOLDER: &str = "cupping-out";
const FINDINGS: &str = "findings";
const SKIPPED: &str = "skipped";
/// A finding lists this many of the cases that hit it.
const MOST_CASES_LISTED: usize = 50;
/// A summary lists this many skipped cases.
const MOST_SKIPPED: usize = 100;

pub struct Output {
    pub folder: PathBuf,
    pub summary: Summary,
    pub findings: Vec<Finding>,
    /// Keeps a second run out.
    _lock: File,
}

impl Output {
    /// Takes the folder that the user named, or else the first default one that is free.
    pub fn create(named: Option<&Path>, summary: Summary) -> Result<Output> {
        let mut folder = named.unwrap_or(Path::new(DEFAULT_FOLDER)).to_owned();
        let mut attempt = 1;
        let lock = loop {
            match claim(&folder).with_context(|| format!("cannot use {} for the output", folder.display()))? {
                Ok(lock) => break lock,
                Err(reason) if named.is_some() => bail!("{} {reason}; name another --out", folder.display()),
                Err(_) => attempt += 1,
            }
            folder = format!("{DEFAULT_FOLDER}-{attempt}").into();
        };
        let mut output = Output { folder, summary, findings: Vec::new(), _lock: lock };
        output.save()?;
        Ok(output)
    }

    pub fn save(&mut self) -> Result<()> {
        let entry = |finding| FindingEntry {
            duplicate_of: groups::head(finding, self.findings.iter()).map(Finding::id),
            ..finding.entry()
        };
        self.summary.findings = self.findings.iter().map(entry).collect();
        self.summary.findings.sort_by(|a, b| a.id.cmp(&b.id));
        store::write_file(&self.folder.join(summary::FILE), &store::json(&self.summary))
    }

    pub fn folder_of(&self, finding: &Finding) -> PathBuf {
        self.folder.join(finding.entry().path)
    }

    /// Counts a finding with the one of the same cause, or else gives it the folder that `fill` writes and returns its
    /// index.
    pub fn add(&mut self, finding: Finding, fill: impl FnOnce(&Finding, &Path) -> Result<()>) -> Result<Option<usize>> {
        let Some(index) = self.findings.iter().position(|known| known.cause == finding.cause) else {
            store::create_folder(&self.folder_of(&finding), |folder| fill(&finding, folder))?;
            self.findings.push(finding);
            self.save()?;
            return Ok(Some(self.findings.len() - 1));
        };
        let folder = self.folder_of(&finding);
        let known = &mut self.findings[index];
        known.count += finding.count;
        known.also_needs.retain(|pass| finding.also_needs.contains(pass));
        known.cases.extend(finding.cases);
        known.cases.truncate(MOST_CASES_LISTED);
        known.save(&folder)?;
        self.save()?;
        Ok(None)
    }

    /// Keeps a failing case on disk while its cause is sought. The caller removes the folder once it is in a finding.
    pub fn hold(&self, case: &Case) -> Result<PathBuf> {
        let name = |attempt| self.folder.join(format!("unsorted-{}-{attempt}", case.stem()));
        let folder = (1..).map(name).find(|folder| !folder.exists()).expect("there is no end of numbers");
        store::create_folder(&folder, |folder| case.write(folder))?;
        Ok(folder)
    }

    /// Counts a case that gave no verdict. The first few that were generated are kept, since the generator is at fault.
    pub fn skip(&mut self, case: &Case, invalid: bool, reason: String) -> Result<()> {
        *(if invalid { &mut self.summary.invalid } else { &mut self.summary.not_comparable }) += 1;
        if self.summary.skipped.len() < MOST_SKIPPED {
            self.summary.skipped.push(Skipped { case: case.name.clone(), invalid, reason });
            if case.tree.is_some() {
                store::replace_folder(&self.folder.join(SKIPPED).join(&case.name), |folder| case.write(folder))?;
            }
        }
        Ok(())
    }

    pub fn copy_skipped(&self, other_output: &Path) -> Result<()> {
        for case in visible_entries(&other_output.join(SKIPPED))? {
            let copy = self.folder.join(case.strip_prefix(other_output)?);
            store::replace_folder(&copy, |folder| files::write(folder, &files::read_folder(&case, |_| true)?))?;
        }
        Ok(())
    }
}

/// Locks the folder, or says why it is not free.
fn claim(folder: &Path) -> Result<Result<File, &'static str>> {
    fs::create_dir_all(folder)?;
    let lock = File::open(folder)?;
    Ok(if lock.try_lock().is_err() {
        Err("is in use by another run")
    } else if !finding_folders(folder)?.is_empty() {
        Err("already holds findings")
    } else if holds_results(folder) {
        Err("already holds the summary of a run")
    } else {
        Ok(lock)
    })
}

/// Only the summary of a run that ended before its first case may be replaced.
fn holds_results(folder: &Path) -> bool {
    let path = folder.join(summary::FILE);
    path.exists()
        && !store::read_json(&path).is_ok_and(|summary: Summary| summary.cases == 0 && !summary.jdk.is_empty())
}

/// Whether it is an output folder with findings or skipped cases.
pub fn holds_cases(folder: &Path) -> bool {
    folder.join(summary::FILE).is_file() && [FINDINGS, SKIPPED].iter().any(|cases| folder.join(cases).is_dir())
}

/// The findings of an output folder, read from the disk and not from a summary that a killed run left behind.
pub fn finding_folders(output: &Path) -> Result<Vec<PathBuf>> {
    visible_entries(&output.join(FINDINGS))
}

fn visible_entries(parent: &Path) -> Result<Vec<PathBuf>> {
    if !parent.is_dir() {
        return Ok(Vec::new());
    }
    let mut folders = fs::read_dir(parent)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    folders.retain(|folder| !folder.file_name().unwrap_or_default().to_string_lossy().starts_with('.'));
    folders.sort();
    Ok(folders)
}

/// A finished or killed run, as it is on disk.
pub struct SavedRun {
    pub summary: Summary,
    pub findings: Vec<(PathBuf, Finding)>,
}

impl SavedRun {
    pub fn read(folder: &Path) -> Result<SavedRun> {
        let summary = store::read_json(&folder.join(summary::FILE))?;
        let findings = finding_folders(folder)?.into_iter().map(|folder| Ok((folder.clone(), Finding::read(&folder)?)));
        let mut findings: Vec<(PathBuf, Finding)> = findings.collect::<Result<_>>()?;
        findings.sort_by_key(|(_, finding)| std::cmp::Reverse(finding.count));
        Ok(SavedRun { summary, findings })
    }
}
