//! The compiler and the two JVMs that a comparison needs.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::{Args, ValueEnum};
use ijen::Jdk;

use super::rules;
use crate::build::Program;
use crate::build::javac::Javac;
use crate::case::directives;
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
    pub modes: Vec<Mode>,
    /// The Java release of a target that is older than the JDK.
    pub release: Option<u8>,
    timeout: Duration,
}

impl Rig {
    /// Without modes, it takes the standard ones.
    pub fn new(options: &RigOptions, asked: Vec<Mode>, workers: usize) -> Result<Rig> {
        let mut modes = if asked.is_empty() { Mode::standard() } else { asked.clone() };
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
                // Its compilers would otherwise go untested.
                modes.extend((asked.is_empty() && target.has_no_forced_modes()).then_some(Mode::Default));
                Box::new(target)
            }
        };
        // The first mode that fails names the suspect, so the simplest goes first.
        modes.sort();
        modes.dedup();
        let reference = Outside::new(&reference_java, Default::default(), javac.clone(), workers)?;
        let timeout = options.timeout.unwrap_or(Duration::from_secs(5));
        Ok(Rig { jdk, javac, reference, target, modes, release, timeout })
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
