//! The modes, each a set of flags in the dialect of the JVM under test.

use std::collections::BTreeSet;
use std::fmt;

use clap::ValueEnum;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::hotspot;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, ValueEnum)]
pub enum Mode {
    /// The interpreter alone
    Interp,
    /// Level 1 before the first call
    Tier1,
    /// Level 2 before the first call
    Tier2,
    /// Level 3 before the first call
    Tier3,
    /// Level 4 before the first call
    Tier4,
    /// Level 4 after a short profile
    Warm,
    /// Loops move into level 4 within their first iterations
    Osr,
    /// Guards fail and frames are invalidated at seeded points
    Deopt,
    /// Collections at seeded points
    Gc,
    /// A seeded choice at each decision of the compilers
    Schedule,
    /// No flags at all, so compilations race with the program; only on request
    Default,
    /// A name that the user has given to flags of their own.
    #[value(skip)]
    Own(&'static str),
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Mode::Own(name) => f.pad(name),
            _ => f.pad(self.to_possible_value().expect("no built-in mode is hidden").get_name()),
        }
    }
}

impl Serialize for Mode {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Mode {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Mode, D::Error> {
        Mode::named(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

impl Mode {
    /// The built-in mode of this name, or else one of the user's own.
    pub fn named(name: &str) -> Result<Mode, String> {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
        if name.is_empty() || !name.chars().all(is_plain) {
            return Err(format!("`{name}` is not a mode: a name has letters, digits, `-`, `_` and `.`"));
        }
        // A process meets only a few names, and this keeps a mode `Copy`.
        Ok(Mode::from_str(name, false).unwrap_or_else(|_| Mode::Own(name.to_owned().leak())))
    }

    /// The modes whose runs repeat exactly.
    pub fn standard() -> Vec<Mode> {
        Mode::value_variants().iter().copied().filter(|&mode| mode != Mode::Default).collect()
    }

    /// The level that a mode means to compute the checksums in.
    pub fn intended_level(self) -> Option<u8> {
        match self {
            Mode::Interp => Some(0),
            Mode::Tier1 => Some(1),
            Mode::Tier2 => Some(2),
            Mode::Tier3 => Some(3),
            Mode::Tier4 | Mode::Warm | Mode::Osr | Mode::Deopt | Mode::Gc => Some(4),
            Mode::Schedule | Mode::Default | Mode::Own(_) => None,
        }
    }

    /// The part of a JVM that is at fault if this is the first mode to fail.
    pub fn suspect(self) -> &'static str {
        match self {
            Mode::Interp => "the interpreter or runtime",
            Mode::Tier1 | Mode::Tier2 | Mode::Tier3 => "levels 1-3",
            Mode::Tier4 | Mode::Warm => "level 4",
            Mode::Osr => "on-stack replacement",
            Mode::Deopt => "deoptimization",
            Mode::Gc => "garbage collection",
            Mode::Schedule => "a random schedule",
            Mode::Default => "background compilation",
            Mode::Own(name) => name,
        }
    }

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
        })
    }

    /// The nearest that a product build of HotSpot comes to each mode.
    pub fn hotspot_setup(self) -> Setup {
        let warm = |scaling: f64| format!("-Xbatch -XX:CompileThresholdScaling={scaling}");
        self.setup(&match self {
            Mode::Warm => warm(0.002),
            Mode::Osr => "-Xbatch -XX:Tier3BackEdgeThreshold=1 -XX:Tier4BackEdgeThreshold=2 \
                          -XX:Tier0BackedgeNotifyFreqLog=0 -XX:Tier3BackedgeNotifyFreqLog=0"
                .to_owned(),
            Mode::Deopt => format!("{} -XX:+StressUnstableIfTraps -XX:StressSeed=1", warm(0.0005)),
            // Only padded objects fill the smallest young generation within a case.
            Mode::Gc => format!("{} -XX:+UseSerialGC -Xmn1m -XX:ObjectAlignmentInBytes=256", warm(0.001)),
            // Without a profile nothing is pruned, which leaves the most to reorder.
            Mode::Schedule => format!(
                "{} -XX:+StressIGVN -XX:+StressCCP -XX:+StressGCM -XX:+StressLCM -XX:+StressMacroExpansion \
                 -XX:+StressIncrementalInlining -XX:StressSeed=1",
                Mode::Tier4.common_flags()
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
