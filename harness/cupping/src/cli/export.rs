//! `cupping export`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Args;

use super::triage::Reopened;
use crate::case::{Case, discover, files};
use crate::compare::rig::{Rig, RigOptions};
use crate::compare::{self, Verdict};
use crate::engine::Mode;
use crate::export::{Bug, REPORT};
use crate::report::finding::{self, Finding};
use crate::store;
use crate::triage::{Probe, bisect, cause};
use crate::{build, console};

const EXAMPLES: &str = "Examples:
  cupping export cupping-out/findings/crash-1f0e3dad --out bug
  cupping export corpus/hotspot-hash-moves-past-a-store --target-java /opt/jdk/bin/java --modes default --out bug";

/// Write a finding as a jtreg test and the text of a bug report
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Export {
    /// The folder of a finding, or one program as `check` takes it
    #[arg(value_name = "FINDING")]
    path: PathBuf,
    /// A new or empty folder
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The test's class [default: Test and the name of FINDING]
    #[arg(long, value_parser = parse_name)]
    name: Option<String>,
    /// For a program, the modes in which to look for its failure [default: all but `default`]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = Mode::named)]
    modes: Vec<Mode>,
    #[command(flatten)]
    rig: RigOptions,
}

fn parse_name(name: &str) -> Result<String> {
    let is_class_name = name.starts_with(|first: char| first.is_ascii_uppercase())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    ensure!(is_class_name, "expected a capital letter, then letters and digits");
    Ok(name.to_owned())
}

/// `short-counter` gives `TestShortCounter`.
fn default_name(path: &Path) -> Result<String> {
    let path = path.canonicalize()?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let words = stem.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    Ok(words.fold("Test".to_owned(), |name, word| name + &word[..1].to_ascii_uppercase() + &word[1..]))
}

impl Export {
    pub fn run(self) -> Result<()> {
        let is_taken = self.out.read_dir().map_or(self.out.exists(), |mut entries| entries.next().is_some());
        ensure!(!is_taken, "{} is not an empty folder; name another --out", self.out.display());
        let path = self.path.display();
        ensure!(!self.path.join(store::SUMMARY).is_file(), "{path} is a whole run; name a folder in its `findings`");
        let Reopened { finding, rig, case, program } = if self.path.join(finding::FILE).is_file() {
            ensure!(self.modes.is_empty(), "a finding has its mode, so --modes is only for a program");
            Reopened::new(&self.path, &Finding::smallest(&self.path), &self.rig)?
        } else {
            self.examine_program()?
        };

        let name = self.name.map_or_else(|| default_name(&self.path), Ok)?;
        let bug = Bug::observe(&rig, &finding, &case, &program)?;
        let exported = bug.files(&name)?;
        store::create_folder(&self.out, |folder| files::write(folder, &exported))?;
        if !bug.still_fails() {
            console::note("cupping: it does not fail on this JVM now, so the test passes on it");
        }
        console::print_line(&self.out.join(&name).join(format!("{name}.java")).display().to_string())?;
        console::print_line(&self.out.join(REPORT).display().to_string())
    }

    /// Makes the finding that `check` would, without reducing the program.
    fn examine_program(&self) -> Result<Reopened> {
        let path = self.path.display();
        let [mut case]: [Case; 1] = discover::cases(std::slice::from_ref(&self.path))?
            .try_into()
            .map_err(|cases: Vec<Case>| anyhow!("{path} holds {} programs; name one", cases.len()))?;
        let rig = Rig::new(&self.rig, self.modes.clone(), 1)?;
        rig.adapt(&mut case);
        let program = build::build(&case, &rig.javac)?.map_err(anyhow::Error::msg).with_context(|| path.to_string())?;
        let failure = match compare::judge(&rig, &case, &program)?.verdict {
            Verdict::Failed(failure) => failure,
            Verdict::Agree => bail!("{path} agrees with the reference; name the --target-java and --modes that fail"),
            Verdict::Invalid(reason) | Verdict::NotComparable(reason) => bail!("{path}: {reason}"),
        };
        let probe = Probe::new(&rig, &program, &failure)?;
        let diagnosis = cause::find(&rig, probe.as_ref(), &case, &program, &failure, &[])?;
        let mut finding = Finding::new(&rig, &case, &program, &failure, &diagnosis);
        if let Some(probe) = &probe {
            finding.blame = Some(bisect::bisect(probe, &program, &failure.expected, &failure.setup)?);
        }
        Ok(Reopened { finding, rig, case, program })
    }
}
