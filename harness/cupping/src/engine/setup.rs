//! Each mode as a set of flags in the dialect of the JVM under test.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{cached, hotspot};
use crate::mode::Mode;

impl Mode {
    pub fn ijen_setup(self, seed: u64) -> Setup {
        // `deopt`, `warm` and `gc` profile for 8, 16 and 24 calls, so that each compiles from other profiles.
        let profiler = if seed % 4 == 1 { "-XX:-TieredCompilation" } else { "" };
        let warm = |scaling: f64| format!("-Xbatch {profiler} -XX:CompileThresholdScaling={scaling} -XX:+VerifyIR");
        self.setup(&match self {
            Mode::Interp | Mode::Tier1 | Mode::Tier2 | Mode::Tier3 | Mode::Default | Mode::Own(_) => {
                self.common_flags().to_owned()
            }
            Mode::Tier4 => format!("{} -XX:+VerifyIR", self.common_flags()),
            Mode::Warm => warm(0.004),
            Mode::Osr => "-Xbatch -XX:+ForceOSR -XX:+VerifyIR".to_owned(),
            Mode::Deopt => format!("-Xbatch -XX:+DeoptimizeALot -XX:StressSeed={seed} -XX:+VerifyIR"),
            Mode::Gc => format!("{} -XX:+ScavengeALot -XX:StressSeed={seed}", warm(0.006)),
            Mode::Schedule => format!("-Xbatch -XX:JitSchedule={seed} -XX:+VerifyIR"),
            Mode::Parallel => {
                format!("-XX:TieredStopAtLevel=1 -XX:+ScavengeALot -XX:StressSeed={seed} -XX:ParallelGCThreads=3")
            }
            Mode::Cached => format!("{} -XX:CompileThresholdScaling=0.004 -XX:+VerifyIR", cached::FLAG),
        })
    }

    /// The nearest that a product build of HotSpot comes to each mode.
    pub fn hotspot_setup(self) -> Setup {
        let warm = |scaling: f64| format!("-Xbatch -XX:CompileThresholdScaling={scaling}");
        // C2 compiles only up to the first class that is not loaded, and `-Xcomp` does not have it try again.
        let again = "-XX:Tier0InvokeNotifyFreqLog=0 -XX:Tier3InvocationThreshold=0 -XX:Tier4InvocationThreshold=10";
        let tier4 = format!("{} {again}", Mode::Tier4.common_flags());
        self.setup(&match self {
            Mode::Tier4 => tier4,
            Mode::Warm => warm(0.002),
            Mode::Osr => "-Xbatch -XX:Tier3BackEdgeThreshold=1 -XX:Tier4BackEdgeThreshold=2 \
                          -XX:Tier0BackedgeNotifyFreqLog=0 -XX:Tier3BackedgeNotifyFreqLog=0"
                .to_owned(),
            Mode::Deopt => format!("{} -XX:+StressUnstableIfTraps -XX:StressSeed=1", warm(0.0005)),
            // Only padded objects fill the smallest young generation within a case.
            Mode::Gc => format!("{} -XX:+UseSerialGC -Xmn1m -XX:ObjectAlignmentInBytes=256", warm(0.001)),
            // Without a profile nothing is pruned, which leaves the most to reorder.
            Mode::Schedule => format!(
                "{tier4} -XX:+StressIGVN -XX:+StressCCP -XX:+StressGCM -XX:+StressLCM -XX:+StressMacroExpansion \
                 -XX:+StressIncrementalInlining -XX:StressSeed=1"
            ),
            _ => self.common_flags().to_owned(),
        })
    }

    fn common_flags(self) -> &'static str {
        match self {
            Mode::Interp => "-Xint",
            Mode::Tier1 => "-Xcomp -XX:TieredStopAtLevel=1",
            Mode::Tier2 => "-Xcomp -XX:TieredStopAtLevel=2",
            Mode::Tier3 => "-Xcomp -XX:TieredStopAtLevel=3",
            Mode::Tier4 => "-Xcomp -XX:-TieredCompilation",
            _ => "",
        }
    }

    fn setup(self, flags: &str) -> Setup {
        let scope = if matches!(self, Mode::Interp | Mode::Default) { Scope::Everything } else { Scope::Program };
        Setup { flags: flags.split_whitespace().map(str::to_owned).collect(), scope }
    }
}

/// The name of a flag that seeds a stress mode, if this is one.
pub fn seed_option(flag: &str) -> Option<&str> {
    flag.split_once('=').map(|(name, _)| name).filter(|name| matches!(*name, "-XX:StressSeed" | "-XX:JitSchedule"))
}

/// How a JVM is told to execute a program.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Setup {
    pub flags: Vec<String>,
    pub scope: Scope,
}

/// Which methods may be compiled.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    #[default]
    Everything,
    /// The program's own, with whatever is inlined into them. Forcing the library too would take most of the time.
    Program,
    /// Each as `Class::name`.
    Methods(Vec<String>),
}

impl Setup {
    pub fn with_flag(&self, flag: String) -> Setup {
        let mut setup = self.clone();
        setup.flags.push(flag);
        setup
    }

    /// The mode of the level below 4 at which these flags stop, if they do.
    pub fn lower_tier(&self) -> Option<Mode> {
        match self.flags.iter().rev().find_map(|flag| flag.strip_prefix("-XX:TieredStopAtLevel="))? {
            "1" => Some(Mode::Tier1),
            "2" => Some(Mode::Tier2),
            "3" => Some(Mode::Tier3),
            _ => None,
        }
    }

    /// Adds the user's flags. Those of this setup that conflict with one give way.
    pub fn yield_to(&mut self, own_flags: &[String]) {
        self.flags.retain(|flag| !own_flags.iter().any(|own| hotspot::conflicts(own, flag)));
        self.flags.extend_from_slice(own_flags);
    }

    /// The command line options for a program with these classes.
    pub fn options(&self, classes: impl Iterator<Item = String>) -> Vec<String> {
        [self.flags.clone(), self.scope.options(classes)].concat()
    }
}

impl Scope {
    /// The options that keep the compilers to this scope, for a program with these classes.
    pub fn options(&self, classes: impl Iterator<Item = String>) -> Vec<String> {
        let patterns = match self {
            Scope::Everything => BTreeSet::new(),
            // The wildcard takes in nested classes and the hidden classes of lambdas.
            Scope::Program => {
                classes.map(|class| format!("{}*::*", class.split('$').next().unwrap_or(&class))).collect()
            }
            Scope::Methods(methods) => methods.iter().cloned().collect(),
        };
        let quiet = (!patterns.is_empty()).then(|| "-XX:CompileCommand=quiet".to_owned());
        let only = patterns.iter().map(|pattern| format!("-XX:CompileCommand=compileonly,{pattern}"));
        quiet.into_iter().chain(only).collect()
    }
}
