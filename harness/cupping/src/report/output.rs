//! The output folder of a run, which is up to date on disk with each finding.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::finding::Finding;
use super::groups;
use super::known::Known;
use super::summary::{FindingEntry, Skipped, Summary};
use crate::case::{Case, files};
use crate::store::{self, FINDINGS, SKIPPED};
use crate::triage::cause::Cause;

const DEFAULT_FOLDER: &str = "cupping-out";
const UNSORTED: &str = "unsorted-";
/// A held case keeps its name in this file, since the name may be part of its signature.
const HELD_NAME: &str = "case-name.txt";
const IN_USE: &str = "is in use by another run";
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

    /// Takes a folder with all that an earlier run has left in it, or starts one.
    pub fn resume(named: Option<&Path>, fresh: Summary) -> Result<Output> {
        let folder = named.unwrap_or(Path::new(DEFAULT_FOLDER));
        if !folder.join(store::SUMMARY).exists() {
            return Output::create(Some(folder), fresh);
        }
        let lock = File::open(folder)?;
        ensure!(lock.try_lock().is_ok(), "{} {IN_USE}", folder.display());
        let SavedRun { summary, findings } = SavedRun::read(folder)?;
        let Summary { jdk, target, reference, .. } = fresh;
        let summary = Summary { jdk, target, reference, finished: false, ..summary };
        let findings = findings.into_iter().map(|(_, finding)| finding).collect();
        Ok(Output { folder: folder.to_owned(), summary, findings, _lock: lock })
    }

    pub fn seed_in(named: Option<&Path>) -> Option<u64> {
        let path = named.unwrap_or(Path::new(DEFAULT_FOLDER)).join(store::SUMMARY);
        store::read_json(&path).ok().map(|summary: Summary| summary.seed)
    }

    /// Marks the findings that are listed, and no others.
    pub fn mark(&mut self, known: &Known) -> Result<()> {
        for finding in &mut self.findings {
            if finding.known != known.lists(&finding.cause.to_string()) {
                finding.known = !finding.known;
                finding.save(&self.folder.join(finding.entry().path))?;
            }
        }
        self.save()
    }

    /// How many findings are not known.
    pub fn failures(&self) -> usize {
        self.findings.iter().filter(|finding| !finding.known).count()
    }

    pub fn save(&mut self) -> Result<()> {
        let entry = |finding| FindingEntry {
            duplicate_of: groups::head(finding, self.findings.iter()).map(Finding::id),
            ..finding.entry()
        };
        self.summary.findings = self.findings.iter().map(entry).collect();
        self.summary.findings.sort_by(|a, b| a.id.cmp(&b.id));
        store::write_file(&self.folder.join(store::SUMMARY), &store::json(&self.summary))
    }

    pub fn folder_of(&self, finding: &Finding) -> PathBuf {
        self.folder.join(finding.entry().path)
    }

    /// The index of the finding with this signature.
    pub fn find(&self, cause: &Cause) -> Option<usize> {
        let signature = cause.to_string();
        self.findings.iter().position(|finding| finding.cause.to_string() == signature)
    }

    /// Gives a finding with a new signature the folder that `fill` writes, and returns its index.
    pub fn add(&mut self, finding: Finding, fill: impl FnOnce(&Finding, &Path) -> Result<()>) -> Result<usize> {
        store::create_folder(&self.folder_of(&finding), |folder| fill(&finding, folder))?;
        self.findings.push(finding);
        self.save()?;
        Ok(self.findings.len() - 1)
    }

    /// Counts the cases of `hit` with a finding.
    pub fn count(&mut self, index: usize, hit: &Finding) -> Result<()> {
        self.update(index, |finding, folder| {
            finding.count += hit.count;
            finding.seconds += hit.seconds;
            finding.also_needs.retain(|pass| hit.also_needs.contains(pass));
            finding.shared_operations.retain(|name| hit.shared_operations.contains(name));
            finding.cases.extend_from_slice(&hit.cases);
            finding.cases.truncate(MOST_CASES_LISTED);
            finding.save(folder)
        })
    }

    /// Changes a finding and its folder.
    pub fn update(&mut self, index: usize, change: impl FnOnce(&mut Finding, &Path) -> Result<()>) -> Result<()> {
        let folder = self.folder_of(&self.findings[index]);
        change(&mut self.findings[index], &folder)?;
        self.save()
    }

    /// The cases that a killed run was still holding, each with its folder.
    pub fn held(&self) -> Result<Vec<(PathBuf, Case)>> {
        let read = |folder: PathBuf| {
            let mut case = Case::read_stored(&folder, fs::read_to_string(folder.join(HELD_NAME)).ok())?;
            case.files.remove(HELD_NAME);
            Ok((folder, case))
        };
        let is_held = |entry: &PathBuf| entry.file_name().unwrap_or_default().to_string_lossy().starts_with(UNSORTED);
        store::visible_entries(&self.folder)?.into_iter().filter(is_held).map(read).collect()
    }

    /// Keeps a failing case on disk while its cause is sought. The caller removes the folder once it is in a finding.
    pub fn hold(&self, case: &Case) -> Result<PathBuf> {
        let name = |attempt| self.folder.join(format!("{UNSORTED}{}-{attempt}", case.stem()));
        let folder = (1..).map(name).find(|folder| !folder.exists()).expect("there is no end of numbers");
        store::create_folder(&folder, |folder| {
            case.write(folder)?;
            Ok(fs::write(folder.join(HELD_NAME), &case.name)?)
        })?;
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
        for case in store::visible_entries(&other_output.join(SKIPPED))? {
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
        Err(IN_USE)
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
    let path = folder.join(store::SUMMARY);
    path.exists()
        && !store::read_json(&path).is_ok_and(|summary: Summary| summary.cases == 0 && !summary.jdk.is_empty())
}

/// The findings of an output folder, read from the disk and not from a summary that a killed run left behind.
pub fn finding_folders(output: &Path) -> Result<Vec<PathBuf>> {
    store::visible_entries(&output.join(FINDINGS))
}

/// A finished or killed run, as it is on disk.
pub struct SavedRun {
    pub summary: Summary,
    pub findings: Vec<(PathBuf, Finding)>,
}

impl SavedRun {
    pub fn read(folder: &Path) -> Result<SavedRun> {
        let summary = store::read_json(&folder.join(store::SUMMARY))?;
        let findings = finding_folders(folder)?.into_iter().map(|folder| Ok((folder.clone(), Finding::read(&folder)?)));
        let mut findings: Vec<(PathBuf, Finding)> = findings.collect::<Result<_>>()?;
        findings.sort_by_key(|(_, finding)| std::cmp::Reverse(finding.count));
        Ok(SavedRun { summary, findings })
    }
}
