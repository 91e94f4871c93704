//! `cupping affects`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;

use crate::build;
use crate::case::{Case, discover};
use crate::compare::rig::{Rig, RigOptions};
use crate::compare::{self, Verdict};
use crate::console;
use crate::engine::Mode;
use crate::engine::outside;
use crate::report::finding::{self, Finding};

/// Show which of several JVMs fail on a finding or a program; exits with 1 if any does
#[derive(Args)]
#[command(after_help = "Example:
  cupping affects cupping-out/findings/crash-1f0e3dad --target-java jdk-21/bin/java --target-java jdk-25/bin/java")]
pub struct Affects {
    /// The folder of a finding, or a program as for `check`
    #[arg(value_name = "FINDING|PATH")]
    path: PathBuf,
    /// A `java` command or wrapper script; may be repeated
    #[arg(long, value_name = "PATH", required = true)]
    target_java: Vec<PathBuf>,
    /// Modes to run, separated by commas [default: a finding's own flags, and then all modes]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = Mode::named)]
    modes: Vec<Mode>,
    /// The JDK 25 that supplies javac and the reference [default: the first one found]
    #[arg(long, value_name = "DIR")]
    jdk: Option<PathBuf>,
    /// Time for one run [default: 5s]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    timeout: Option<Duration>,
}

impl Affects {
    pub fn run(self) -> Result<ExitCode> {
        let finding = self.path.join(finding::FILE).is_file().then(|| Finding::read(&self.path)).transpose()?;
        let cases = match &finding {
            Some(_) => vec![Case::read_folder(&Finding::smallest(&self.path))?],
            None => discover::cases(std::slice::from_ref(&self.path))?,
        };
        // A mistake in the last name should not cost the runs of all the others.
        let versions = self.target_java.iter().map(|java| outside::version(java)).collect::<Result<Vec<_>>>()?;
        let names: Vec<String> = self.target_java.iter().map(|java| java.display().to_string()).collect();
        let width =
            |column: &[String]| column.iter().map(|cell| cell.chars().count()).fold("version".len(), usize::max);
        let widths = [width(&names), width(&versions)];
        let row = |name: &str, version: &str, result: &str| {
            console::print_line(&format!("{name:<0$}  {version:<1$}  {result}", widths[0], widths[1]))
        };

        let (mut any_fails, mut any_ran) = (false, false);
        for case in &cases {
            if cases.len() > 1 {
                console::print_line(&format!("\n{}", case.name))?;
            }
            row("java", "version", "result")?;
            for ((java, name), version) in self.target_java.iter().zip(&names).zip(&versions) {
                let verdict = self.judge(java, case, finding.as_ref())?;
                any_fails |= matches!(verdict, Verdict::Failed(_));
                any_ran |= matches!(verdict, Verdict::Failed(_) | Verdict::Agree);
                row(name, version, &describe(&verdict))?;
            }
        }
        ensure!(any_ran, "it could not be compared on any of the JVMs");
        Ok(ExitCode::from(u8::from(any_fails)))
    }

    /// Another release may need other flags to show the same bug, so the finding's are only the first try.
    fn judge(&self, java: &Path, case: &Case, finding: Option<&Finding>) -> Result<Verdict> {
        let (jdk, timeout) = (self.jdk.clone(), self.timeout);
        let options = RigOptions { jdk, target_java: Some(java.to_owned()), timeout, ..RigOptions::default() };
        let mut rig = Rig::new(&options, self.modes.clone(), 1)?;
        let mut case = case.clone();
        (case.settings.release, case.settings.flag_seed) = (None, None);
        rig.adapt(&mut case);
        let program = match build::build(&case, &rig.javac)? {
            Ok(program) => program,
            Err(reason) => return Ok(Verdict::Invalid(reason)),
        };
        // ijen's flags mean nothing to another JVM.
        if let Some(finding) = finding.filter(|finding| self.modes.is_empty() && finding.target_java.is_some()) {
            rig.only = Some((finding.mode, finding.setup.clone()));
            if let failed @ Verdict::Failed(_) = compare::judge(&rig, &case, &program)?.verdict {
                return Ok(failed);
            }
            rig.only = None;
        }
        if self.modes.is_empty() {
            rig.add_mode(Mode::Default);
        }
        Ok(compare::judge(&rig, &case, &program)?.verdict)
    }
}

fn describe(verdict: &Verdict) -> String {
    match verdict {
        Verdict::Agree => "passes".to_owned(),
        Verdict::Failed(failure) => {
            format!("FAILS: {} in {}: {}", failure.symptom.kind, failure.mode, failure.describe())
        }
        Verdict::Invalid(reason) | Verdict::NotComparable(reason) => {
            format!("not compared: {}", reason.lines().next().unwrap_or_default())
        }
    }
}
