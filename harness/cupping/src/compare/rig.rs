//! The compiler and the two JVMs that a comparison needs.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use clap::Args;
use ijen::Jdk;

use super::start;
use crate::build::Program;
use crate::build::javac::Javac;
use crate::case::{Case, Settings, directives};
use crate::engine::ijen::Ijen;
use crate::engine::outside::Outside;
use crate::engine::{Engine, Mode, Run, Setup};
use crate::freedoms;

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
    /// Flags for the target in every mode; those of a mode that conflict with one give way; may be repeated
    #[arg(long, value_name = "FLAGS", value_parser = directives::words, allow_hyphen_values = true)]
    pub target_flags: Vec<Vec<String>>,
    /// The target's flags for one mode, such as 'tier4=-Xjit:count=0', or for a new one of any name; may be repeated
    #[arg(long, value_name = "MODE=FLAGS", value_parser = parse_mode_flags, requires = "target_java")]
    pub mode_flags: Vec<(Mode, Vec<String>)>,
    /// Time for one run; a run that exceeds it is tried once more, four times as long [default: 5s]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    pub timeout: Option<Duration>,
}

fn parse_mode_flags(text: &str) -> Result<(Mode, Vec<String>)> {
    let (mode, flags) = text.split_once('=').ok_or_else(|| anyhow!("expected MODE=FLAGS"))?;
    Ok((Mode::named(mode).map_err(anyhow::Error::msg)?, directives::words(flags)?))
}

pub struct Rig {
    pub jdk: Jdk,
    pub javac: Arc<Javac>,
    pub reference: Outside,
    pub target: Box<dyn Engine>,
    /// The first mode that fails names the suspect, so the simplest goes first.
    modes: BTreeSet<Mode>,
    /// The user has named the modes, so no program adds one.
    pub modes_are_fixed: bool,
    /// A finding's own mode and setup, which take the place of all others.
    pub only: Option<(Mode, Setup)>,
    /// The Java release of a target that is older than the JDK.
    pub release: Option<u8>,
    target_flags: Vec<String>,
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
            target_flags: options.target_flags.concat(),
            timeout,
        };
        rig.check_that_target_starts(options)?;
        Ok(rig)
    }

    /// Tries each mode before the first case, also one that has `--mode-flags` and is not to run.
    fn check_that_target_starts(&self, options: &RigOptions) -> Result<()> {
        let canary = self.canary();
        let is_known_to_start = options.target_java.is_none() && self.target_flags.is_empty();
        let own_modes = options.mode_flags.iter().map(|(mode, _)| mode);
        for &mode in self.modes.iter().chain(own_modes).collect::<BTreeSet<_>>() {
            ensure!(self.modes.contains(&mode) || !matches!(mode, Mode::Own(_)), "{mode} is not among --modes");
            match self.setup(mode, &canary) {
                Some(_) if is_known_to_start => {}
                Some(setup) => {
                    if let Some(refusal) = start::refusal(&*self.target, &canary.settings, &setup)? {
                        bail!("in mode {mode}, the target {refusal}");
                    }
                }
                None if self.modes_are_fixed => {
                    bail!(
                        "no flags of the target are known for mode {mode}; see `cupping modes`, or give them with --mode-flags"
                    )
                }
                None => {}
            }
        }
        Ok(())
    }

    /// A program that has no flags but the user's.
    pub fn canary(&self) -> Program {
        start::canary(&Settings { target_flags: self.target_flags.clone(), ..Settings::default() })
    }

    /// Has a case's sources compiled for a target that is older than the JDK. The case takes the user's flags, so that a
    /// finding keeps them.
    pub fn adapt(&self, case: &mut Case) {
        case.settings.release = self.release.or(case.settings.release);
        if !self.target_flags.is_empty() {
            case.settings.target_flags.clone_from(&self.target_flags);
        }
    }

    /// The target's setup for a program in one mode, if it has that mode.
    pub fn setup(&self, mode: Mode, program: &Program) -> Option<Setup> {
        let mut setup = self.target.setup(mode, program)?;
        if mode == Mode::Default {
            setup.yield_to(&program.settings.tier_flags);
        }
        setup.yield_to(&program.settings.target_flags);
        Some(setup)
    }

    pub fn add_mode(&mut self, mode: Mode) {
        self.modes.insert(mode);
    }

    /// Those of its modes that the target has flags for.
    pub fn modes(&self) -> Vec<Mode> {
        self.setups(&self.canary()).into_iter().map(|(mode, _)| mode).collect()
    }

    /// The modes that a program runs in, with the target's setup for each.
    pub fn setups(&self, program: &Program) -> Vec<(Mode, Setup)> {
        if let Some((mode, mut setup)) = self.only.clone() {
            setup.yield_to(&self.target_flags);
            return vec![(mode, setup)];
        }
        let Settings { modes: wanted, tier_flags, .. } = &program.settings;
        let mut modes = self.modes.clone();
        if !self.modes_are_fixed && !tier_flags.is_empty() {
            modes.insert(Mode::Default);
        }
        modes.retain(|mode| wanted.is_empty() || wanted.contains(mode));
        modes.into_iter().filter_map(|mode| Some((mode, self.setup(mode, program)?))).collect()
    }

    /// The time for one run of a program that took `reference` on the reference.
    pub fn limit(&self, program: &Program, reference: Duration) -> Duration {
        let timeout = program.settings.timeout_seconds.map_or(self.timeout, Duration::from_secs);
        timeout.min(LONGEST_TIMEOUT) + reference * SLOWDOWN
    }

    pub fn reference_setup(&self) -> Setup {
        self.reference.reference_setup()
    }

    pub fn perturbed_reference(&self) -> Setup {
        freedoms::PERTURBING_FLAGS.iter().fold(self.reference_setup(), |setup, &flag| setup.with_flag(flag.to_owned()))
    }

    pub fn run_reference(&self, program: &Program, limit: Duration) -> Result<Run> {
        self.reference.run(program, &self.reference_setup(), limit)
    }
}
