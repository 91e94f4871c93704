//! A JVM with faults that can be switched on, and the cupping that tests it.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use ijen::{Jdk, PASS_NAMES};

use super::faults::{self, SWITCH};
use crate::process::watch::Stop;
use crate::process::{self, budget};
use crate::report::summary::Summary;
use crate::{interrupt, store};

/// While the optimization before the dot is on, an agent has one instruction executed as another.
pub const HOTSPOT_FAULTS: [&str; 6] = [
    "DoEscapeAnalysis.i2b-as-i2s",
    "EliminateLocks.fcmpg-as-fcmpl",
    "OptimizeFill.lshr-as-lushr",
    "RangeCheckElimination.lrem-as-ldiv",
    "SplitIfBlocks.ishr-as-iushr",
    "UseSuperWord.dmul-as-dadd",
];

pub struct Subject {
    cupping: PathBuf,
    jdk: Jdk,
    /// The jar that makes the JDK's own `java` faulty. Without one, the faults are in the ijen inside `cupping`.
    agent: Option<PathBuf>,
    /// The user's options for `fuzz`.
    fuzz_options: Vec<OsString>,
}

/// How a command of cupping ended.
pub struct Outcome {
    pub has_findings: bool,
    pub cpu_time: Duration,
}

impl Subject {
    /// Fails unless the executable was built with these faults, each of which would else pass for a survivor.
    pub fn ijen(cupping: &Path, names: &[&str], jdk: Jdk, fuzz_options: Vec<OsString>) -> Result<Subject> {
        let executable = fs::read(cupping).with_context(|| format!("cannot read {}", cupping.display()))?;
        let text = String::from_utf8_lossy(&executable);
        if let Some(name) = names.iter().find(|name| !text.contains(**name)) {
            bail!("{} was built without the fault {name}", cupping.display());
        }
        Ok(Subject { cupping: cupping.to_owned(), jdk, agent: None, fuzz_options })
    }

    /// Leaves the agent in `folder`.
    pub fn hotspot(cupping: &Path, folder: &Path, jdk: Jdk, fuzz_options: Vec<OsString>) -> Result<Subject> {
        let folder = std::path::absolute(folder.join("agent"))?;
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("Miscompiler.java"), include_str!("Miscompiler.java"))?;
        fs::write(folder.join("manifest"), "Premain-Class: Miscompiler\n")?;
        for (tool, arguments) in [
            ("javac", "-d classes Miscompiler.java"),
            ("jar", "--create --file agent.jar --manifest manifest -C classes ."),
        ] {
            let status = Command::new(jdk.tool(tool)).args(arguments.split(' ')).current_dir(&folder).status()?;
            ensure!(status.success(), "{tool} cannot build the agent");
        }
        Ok(Subject { cupping: cupping.to_owned(), jdk, agent: Some(folder.join("agent.jar")), fuzz_options })
    }

    /// What bisection should name for a fault, if its place can be switched off.
    pub fn culprit(&self, fault: &str) -> Option<String> {
        let place = faults::place(fault);
        match self.agent {
            Some(_) => Some(format!("-XX:-{place}")),
            None => PASS_NAMES.contains(&place).then(|| place.to_owned()),
        }
    }

    /// A command that runs with these faults on, which commas separate.
    pub fn command(&self, faults: &str, name: &str) -> Command {
        let mut command = process::command(&self.cupping);
        command.env(SWITCH, faults).arg(name).arg("--jdk").arg(self.jdk.home());
        command
    }

    /// `fuzz` or `check`, with findings left as they are found.
    pub fn campaign(&self, faults: &str, name: &str, out: &Path) -> Result<Command> {
        let mut command = self.command(faults, name);
        command.arg("--no-reduce").arg("--out").arg(out);
        if let Some(agent) = &self.agent {
            let for_agent = |fault: &str| {
                let (place, opcodes) = fault.split_once('.').unwrap_or_default();
                format!("{}:{place}", opcodes.replace("-as-", ":").to_uppercase())
            };
            let argument = faults.split(',').map(for_agent).collect::<Vec<_>>().join(",");
            let agent = format!("-javaagent:{}={argument}", agent.display());
            let flags = format!("tier4=-XX:TieredStopAtLevel=1 {}", shlex::try_quote(&agent)?);
            command.arg("--target-java").arg(self.jdk.tool("java")).args(["--modes", "tier4", "--mode-flags", &flags]);
        }
        if name == "fuzz" {
            command.args(&self.fuzz_options);
        }
        Ok(command)
    }
}

/// Runs a command of cupping, and winds it down once it has used `cpu_limit`.
pub fn run(command: &mut Command, cpu_limit: Option<Duration>) -> Result<Outcome> {
    let (captured, usage) =
        budget::run(command, |used| cpu_limit.is_some_and(|limit| used >= limit) || interrupt::requested())?;
    ensure!(!interrupt::requested(), "interrupted");
    let Stop::Exit(status @ (0 | 1)) = captured.stop else {
        let name = command.get_args().next().unwrap_or_default().display();
        bail!("`{name}` failed ({:?}): {}", captured.stop, String::from_utf8_lossy(&captured.stderr).trim_end());
    };
    Ok(Outcome { has_findings: status == 1, cpu_time: usage.cpu_time })
}

pub fn summary(out: &Path) -> Result<Summary> {
    store::read_json(&out.join(store::SUMMARY))
}

/// The name of the folder for the runs with these faults.
pub fn folder_name(faults: &str) -> &str {
    &faults[..faults.len().min(200)]
}
