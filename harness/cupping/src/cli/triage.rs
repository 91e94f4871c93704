//! The commands that work on a finding's folder: `replay`, `reduce`, `bisect` and `promote`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Args;

use crate::build::{self, Program};
use crate::case::classes;
use crate::case::{Case, SETTINGS_FILE, files};
use crate::compare::rig::{Rig, RigOptions};
use crate::compare::{self, Failure, Verdict};
use crate::console;
use crate::engine::Scope;
use crate::interrupt;
use crate::report::finding::{self, Finding};
use crate::report::{output, table};
use crate::store;
use crate::triage::{Probe, bisect, reduce};

/// A finding with the JVMs to run it on.
pub struct Reopened {
    pub finding: Finding,
    pub rig: Rig,
    pub case: Case,
    pub program: Program,
}

impl Reopened {
    pub fn new(folder: &Path, case_folder: &Path, options: &RigOptions) -> Result<Reopened> {
        let finding = Finding::read(folder)?;
        let mut options = options.clone();
        let has_its_own_target = options.target_java.is_none() && finding.target_java.is_some();
        if has_its_own_target {
            options.target_java.clone_from(&finding.target_java);
            if finding.setup.scope == Scope::Everything {
                options.mode_flags.push((finding.mode, finding.setup.flags.clone()));
            }
        }
        let mut rig = Rig::new(&options, vec![finding.mode], 1)?;
        let mut case = Case::read_stored(case_folder, finding.cases.first().cloned())?;
        // A later cupping may draw other flags from the same seed.
        if has_its_own_target && case.settings.flag_seed.is_some() {
            rig.only = Some((finding.mode, finding.setup.clone()));
        }
        rig.adapt(&mut case);
        let program = build::build(&case, &rig.javac)?.map_err(|reason| anyhow!(reason))?;
        Ok(Reopened { finding, rig, case, program })
    }

    fn failure(&self) -> Result<Option<Failure>> {
        match compare::judge(&self.rig, &self.case, &self.program)?.verdict {
            Verdict::Agree => Ok(None),
            Verdict::Failed(failure) => Ok(Some(*failure)),
            Verdict::Invalid(reason) | Verdict::NotComparable(reason) => bail!(reason),
        }
    }

    /// Changes the finding with the help of a probe for its failure, and prints it.
    fn investigate(&self, folder: &Path, work: impl FnOnce(&Probe, &mut Finding) -> Result<()>) -> Result<()> {
        let failure = self.failure()?.context("it agrees with the reference now")?;
        let probe = Probe::new(&self.rig, &self.program, &failure)?.context("the failure does not repeat reliably")?;
        let mut finding = self.finding.clone();
        work(&probe, &mut finding)?;
        console::print(&table::finding(&finding, folder))?;
        Ok(())
    }
}

/// Run findings again; exits with 1 if any still fails
#[derive(Args)]
#[command(after_help = "Example:\n  cupping replay cupping-out/findings/crash-1f0e3dad")]
pub struct Replay {
    /// The folder of a finding, or an output folder for all of its findings
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Run the original case, not the reduced one
    #[arg(long)]
    original: bool,
    #[command(flatten)]
    rig: RigOptions,
}

impl Replay {
    pub fn run(self) -> Result<ExitCode> {
        let mut any_fails = false;
        for named in &self.folders {
            let is_output = named.join(store::SUMMARY).is_file();
            for folder in if is_output { output::finding_folders(named)? } else { vec![named.clone()] } {
                let case_folder =
                    if self.original { folder.join(finding::ORIGINAL) } else { Finding::smallest(&folder) };
                let Some(failure) = Reopened::new(&folder, &case_folder, &self.rig)?.failure()? else {
                    console::print_line(&format!("{}: agrees with the reference", folder.display()))?;
                    continue;
                };
                any_fails = true;
                console::print_line(&format!(
                    "{}: {} in {}: {}",
                    folder.display(),
                    failure.symptom.kind,
                    failure.mode,
                    failure.describe()
                ))?;
                let [expected, actual] = [&failure.expected, &failure.actual].map(|run| run.transcript());
                console::print(&format!(
                    "{}{}",
                    finding::diff(["expected", "actual"], &expected, &actual),
                    failure.actual.stderr
                ))?;
            }
        }
        Ok(ExitCode::from(u8::from(any_fails)))
    }
}

/// Shrink a finding's case, or go on shrinking it, and bisect the result
#[derive(Args)]
#[command(after_help = "Example:\n  cupping reduce cupping-out/findings/crash-1f0e3dad --time 2m")]
pub struct Reduce {
    #[arg(value_name = "FINDING")]
    folder: PathBuf,
    /// Stop with the smallest case so far after this long
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = humantime::parse_duration)]
    time: Duration,
    #[command(flatten)]
    rig: RigOptions,
}

impl Reduce {
    pub fn run(self) -> Result<()> {
        interrupt::listen()?;
        let reopened = Reopened::new(&self.folder, &Finding::smallest(&self.folder), &self.rig)?;
        reopened.investigate(&self.folder, |probe, finding| {
            let start = Instant::now();
            let Some(reduced) = reduce::reduce(probe, &reopened.case, &reopened.program, start + self.time)? else {
                console::print_line("found no smaller case")?;
                return Ok(());
            };
            finding.add_reduction(&self.folder, probe.rig, &reduced, start.elapsed().as_secs_f64())?;
            // What an earlier bisection said was about the larger case.
            finding
                .add_blame(&self.folder, bisect::bisect(probe, &reduced.program, &reduced.expected, &reduced.setup)?)?;
            Ok(())
        })
    }
}

/// Name the flags, the method and the pass run that a finding needs
#[derive(Args)]
#[command(after_help = "Example:\n  cupping bisect cupping-out/findings/wrong-output-5c2a91e0")]
pub struct Bisect {
    #[arg(value_name = "FINDING")]
    folder: PathBuf,
    #[command(flatten)]
    rig: RigOptions,
}

impl Bisect {
    pub fn run(self) -> Result<()> {
        let reopened = Reopened::new(&self.folder, &Finding::smallest(&self.folder), &self.rig)?;
        reopened.investigate(&self.folder, |probe, finding| {
            finding.add_blame(
                &self.folder,
                bisect::bisect(probe, &reopened.program, &probe.failure.expected, &probe.failure.setup)?,
            )
        })
    }
}

/// Copy a finding's smallest case into the corpus, which `cargo test` replays
#[derive(Args)]
#[command(after_help = "Example:\n  cupping promote cupping-out/findings/crash-1f0e3dad --name shift-count-masking")]
pub struct Promote {
    #[arg(value_name = "FINDING")]
    folder: PathBuf,
    /// The entry's name; say what the bug was [default: the finding's id]
    #[arg(long)]
    name: Option<String>,
    #[arg(long, value_name = "DIR", default_value = "corpus")]
    corpus: PathBuf,
}

impl Promote {
    pub fn run(self) -> Result<()> {
        let finding = Finding::read(&self.folder)?;
        let entry = self.corpus.join(self.name.unwrap_or_else(|| finding.id()));
        ensure!(!entry.exists(), "{} exists; choose another --name", entry.display());
        let Case { mut files, settings, .. } = Case::read_folder(&Finding::smallest(&self.folder))?;
        // Text is easier to review than the class files that come from it.
        let derived = classes::assembled_from_text(&files).unwrap_or_default();
        files.retain(|path, _| !derived.contains_key(path));
        files.insert(SETTINGS_FILE.to_owned(), store::json(&settings));
        store::create_folder(&entry, |folder| files::write(folder, &files))?;
        console::print_line(&entry.display().to_string())?;
        Ok(())
    }
}
