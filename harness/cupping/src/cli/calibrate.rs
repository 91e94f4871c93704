//! `cupping calibrate`.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use ijen::Jdk;

use crate::calibrate::faults::{self, Fault};
use crate::calibrate::hunt::{self, Limit};
use crate::calibrate::subject::{HOTSPOT_FAULTS, Subject};
use crate::calibrate::{checkout, triage};
use crate::process::janitor;
use crate::{console, interrupt};

const HUNT_LIMIT: Limit = Limit::Cpu(Duration::from_secs(300));
const TRIAGE_LIMIT: Limit = Limit::Cpu(Duration::from_secs(8));

/// Plant faults in a copy of ijen's source, and measure how soon `fuzz` finds each; exits with 1 if one survives
#[derive(Args)]
#[command(after_help = "Examples:
  cupping calibrate unroll.limit-wraps
  cupping calibrate --faults new.faults --cpu 2m -- --gen java")]
pub struct Calibrate {
    /// The faults to try; a,b switches both on at once [default: each in turn]
    #[arg(value_name = "FAULT")]
    names: Vec<String>,
    /// Files of faults, or folders of them [default: faults/ in the checkout]
    #[arg(long = "faults", value_name = "FILE", num_args = 1..)]
    files: Vec<PathBuf>,
    /// CPU time for each fault, all processes together [default: 5m, or 8s with --triage]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration, group = "limit")]
    cpu: Option<Duration>,
    /// Look for each fault for this long instead
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration, group = "limit")]
    time: Option<Duration>,
    /// Look for each fault in this many cases instead
    #[arg(long, value_name = "N", group = "limit")]
    cases: Option<u64>,
    /// Measure grouping, reduction and bisection
    #[arg(long)]
    triage: bool,
    /// As --triage, for faults that an agent plants in the JDK's own `java`; needs no checkout
    #[arg(long, conflicts_with_all = ["files", "build_only"])]
    target_java: bool,
    /// Build nothing, and use this executable from an earlier calibration
    #[arg(long, value_name = "PATH")]
    cupping: Option<PathBuf>,
    /// Only build, and print the path of the executable
    #[arg(long, conflicts_with = "cupping")]
    build_only: bool,
    /// Keep the findings in this new or empty folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The JDK 25 to use [default: the first one found]
    #[arg(long, value_name = "DIR")]
    jdk: Option<PathBuf>,
    /// Further options for `fuzz`
    #[arg(last = true, value_name = "OPTION")]
    fuzz_options: Vec<OsString>,
}

impl Calibrate {
    pub fn run(self) -> Result<ExitCode> {
        let planted = match &self.files[..] {
            _ if self.target_java => Vec::new(),
            [] => faults::read(&[checkout::root()?.join("faults")])?,
            files => faults::read(files)?,
        };
        let chosen = self.chosen(&planted)?;
        let scratch = janitor::scratch_folder()?;
        let out = self.out.as_deref().unwrap_or(scratch.path());
        let is_used = out.read_dir().is_ok_and(|mut entries| entries.next().is_some());
        ensure!(!is_used, "{} is not empty; name another --out", out.display());
        if self.build_only {
            console::print_line(&self.executable(&planted)?.display().to_string())?;
            return Ok(ExitCode::SUCCESS);
        }

        let subject = self.subject(&planted, &chosen, out)?;
        interrupt::listen()?;
        let limit = self.cpu.map(Limit::Cpu).or(self.time.map(Limit::Time)).or(self.cases.map(Limit::Cases));
        let is_good = if self.triage || self.target_java {
            triage::measure(&subject, &chosen, limit.unwrap_or(TRIAGE_LIMIT), out)?
        } else {
            hunt::measure(&subject, &chosen, limit.unwrap_or(HUNT_LIMIT), out)?
        };
        Ok(ExitCode::from(u8::from(!is_good)))
    }

    fn chosen(&self, planted: &[Fault]) -> Result<Vec<String>> {
        let known: Vec<String> = match self.target_java {
            true => HOTSPOT_FAULTS.map(str::to_owned).into(),
            false => planted.iter().map(|fault| fault.name.clone()).collect(),
        };
        for name in self.names.iter().flat_map(|names| names.split(',')) {
            ensure!(known.iter().any(|known| known == name), "there is no fault `{name}`");
        }
        let mut seen = HashSet::new();
        let named = self.names.iter().filter(|name| seen.insert(*name)).cloned().collect();
        Ok(if self.names.is_empty() { known } else { named })
    }

    fn executable(&self, planted: &[Fault]) -> Result<PathBuf> {
        match &self.cupping {
            Some(given) => Ok(given.clone()),
            None if self.target_java => Ok(std::env::current_exe()?),
            None => checkout::build(&checkout::root()?, planted),
        }
    }

    fn subject(&self, planted: &[Fault], chosen: &[String], out: &Path) -> Result<Subject> {
        let (jdk, options) = (Jdk::find(self.jdk.as_deref())?, self.fuzz_options.clone());
        let cupping = std::path::absolute(self.executable(planted)?)?;
        if self.target_java {
            return Subject::hotspot(&cupping, out, jdk, options);
        }
        let names: Vec<&str> = chosen.iter().flat_map(|names| names.split(',')).collect();
        Subject::ijen(&cupping, &names, jdk, options)
    }
}
