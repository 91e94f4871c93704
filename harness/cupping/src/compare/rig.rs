//! The compiler and the two JVMs that a comparison needs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use clap::{Args, ValueEnum};
use ijen::Jdk;

use super::{rules, start};
use crate::build::Program;
use crate::build::javac::Javac;
use crate::case::{Case, Settings, directives};
use crate::engine::ijen::Ijen;
use crate::engine::outside::Outside;
use crate::engine::{Engine, Mode, Run, Setup};

/// A mode may take this many times as long as the reference, on top of the time-out.
const SLOWDOWN: u32 = 10;
/// A longer time-out is as good as none, and this one can be multiplied and added to a date.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 3600);
/// The release of the JDK that compiles the cases.
const RELEASE: u8 = 25;

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "JVMs")]
pub struct RigOptions {
    /// The JDK 25 that supplies javac, the reference and ijen's library [default: the first one found]
    #[arg(long, value_name = "DIR")]
    pub jdk: Option<PathBuf>,
    /// Test this `java` command, or wrapper script, instead of ijen
    #[arg(long, value_name = "PATH")]
    pub target_java: Option<PathBuf>,
    /// The target's flags for one mode, such as 'tier4=-Xjit:count=0'; may be repeated
    #[arg(long, value_name = "MODE=FLAGS", value_parser = parse_mode_flags, requires = "target_java")]
    pub mode_flags: Vec<(Mode, Vec<String>)>,
    /// Time for one run; a run that exceeds it is tried once more, four times as long [default: 5s]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    pub timeout: Option<Duration>,
}

fn parse_mode_flags(text: &str) -> Result<(Mode, Vec<String>)> {
    let (mode, flags) = text.split_once('=').ok_or_else(|| anyhow!("expected MODE=FLAGS"))?;
    Ok((Mode::from_str(mode, false).map_err(|_| anyhow!("`{mode}` is not a mode"))?, directives::words(flags)?))
}

pub struct Rig {
    pub jdk: Jdk,
    pub javac: Arc<Javac>,
    pub reference: Outside,
    pub target: Box<dyn Engine>,
    /// The first mode that fails names the suspect, so the simplest goes first.
    modes: BTreeSet<Mode>,
    /// The user has named the modes, so no program adds one.
    modes_are_fixed: bool,
    /// A finding's own mode and setup, which take the place of all others.
    pub only: Option<(Mode, Setup)>,
    /// The Java release of a target that is older than the JDK.
    pub release: Option<u8>,
    timeout: Duration,
}

impl Rig {
    /// Without modes, it takes the standard ones.
    pub fn new(options: &RigOptions, asked: Vec<Mode>, workers: usize) -> Result<Rig> {
        let mut modes = BTreeSet::from_iter(if asked.is_empty() { Mode::standard() } else { asked.clone() });
        let jdk = Jdk::find(options.jdk.as_deref())?;
        let javac = Arc::new(Javac::new(&jdk, workers)?);
        let (mut reference_java, mut release) = (jdk.tool("java"), None);
        let target: Box<dyn Engine> = match &options.target_java {
            None => Box::new(Ijen::new(&jdk, workers)),
            Some(java) => {
                let target = Outside::new(java, options.mode_flags.iter().cloned().collect(), javac.clone(), workers)?;
                if target.release != RELEASE {
                    // Libraries differ between releases, in `Double.toString` for one, so it is its own reference.
                    reference_java.clone_from(java);
                    release = Some(target.release).filter(|&release| release < RELEASE);
                }
                if asked.is_empty() {
                    modes.extend(options.mode_flags.iter().map(|(mode, _)| mode));
                    // Its compilers would otherwise go untested.
                    modes.extend(target.has_no_forced_modes().then_some(Mode::Default));
                }
                Box::new(target)
            }
        };
        let reference = Outside::new(&reference_java, Default::default(), javac.clone(), workers)?;
        let timeout = options.timeout.unwrap_or(Duration::from_secs(5));
        let rig = Rig {
            jdk,
            javac,
            reference,
            target,
            modes,
            modes_are_fixed: !asked.is_empty(),
            only: None,
            release,
            timeout,
        };
        if let Some(java) = &options.target_java {
            rig.check_that_target_starts(java, options)?;
        }
        Ok(rig)
    }

    /// Tries each mode before the first case, also one that has `--mode-flags` and is not to run.
    fn check_that_target_starts(&self, java: &Path, options: &RigOptions) -> Result<()> {
        let canary = start::canary(&Settings::default());
        let own_modes = options.mode_flags.iter().map(|(mode, _)| mode);
        for &mode in self.modes.iter().chain(own_modes).collect::<BTreeSet<_>>() {
            match self.target.setup(mode, &canary) {
                Some(setup) => {
                    if let Some(refusal) = start::refusal(&*self.target, &canary.settings, &setup)? {
                        bail!("in mode {mode}, {} {refusal}", java.display());
                    }
                }
                None if self.modes_are_fixed => {
                    bail!("no flags of the target are known for mode {mode}; give them with --mode-flags")
                }
                None => {}
            }
        }
        Ok(())
    }

    /// Has a case's sources compiled for a target that is older than the JDK.
    pub fn adapt(&self, case: &mut Case) {
        case.settings.release = self.release.or(case.settings.release);
    }

    pub fn add_mode(&mut self, mode: Mode) {
        self.modes.insert(mode);
    }

    /// The modes that a program runs in, with the target's setup for each.
    pub fn setups(&self, program: &Program) -> Vec<(Mode, Setup)> {
        if let Some(only) = &self.only {
            return vec![only.clone()];
        }
        let Settings { modes: wanted, tier_flags, .. } = &program.settings;
        let mut modes = self.modes.clone();
        if !self.modes_are_fixed && !tier_flags.is_empty() {
            modes.insert(Mode::Default);
        }
        modes.retain(|mode| wanted.is_empty() || wanted.contains(mode));
        let setup = |mode| {
            let mut setup = self.target.setup(mode, program)?;
            if mode == Mode::Default {
                setup.flags.extend_from_slice(tier_flags);
            }
            Some((mode, setup))
        };
        modes.into_iter().filter_map(setup).collect()
    }

    /// The time for one run of a program that took `reference` on the reference.
    pub fn limit(&self, program: &Program, reference: Duration) -> Duration {
        let timeout = program.settings.timeout_seconds.map_or(self.timeout, Duration::from_secs);
        timeout.min(LONGEST_TIMEOUT) + reference * SLOWDOWN
    }

    pub fn reference_setup(&self) -> Setup {
        Mode::Interp.hotspot_setup().with_flag("-XX:+UseSerialGC".to_owned())
    }

    pub fn perturbed_reference(&self) -> Setup {
        rules::PERTURBING_FLAGS.iter().fold(self.reference_setup(), |setup, &flag| setup.with_flag(flag.to_owned()))
    }

    pub fn run_reference(&self, program: &Program, limit: Duration) -> Result<Run> {
        self.reference.run(program, &self.reference_setup(), limit)
    }
}
