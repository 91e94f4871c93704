//! The ways in which a JVM is made to run a program. The engines know the flags of each.

use std::fmt;

use clap::ValueEnum;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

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
    /// No flags at all, so compilations race with the program
    Default,
    /// Collections at seeded points, each by several threads
    Parallel,
    /// From the start-up cache that an earlier version of the program has left, and then from its own
    Cached,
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

    /// The modes in which a JVM works as it does for its users, so that two runs may differ.
    pub const OF_USERS: [Mode; 3] = [Mode::Default, Mode::Parallel, Mode::Cached];

    /// The modes whose runs repeat exactly.
    pub fn standard() -> Vec<Mode> {
        Mode::value_variants().iter().copied().filter(|mode| !Mode::OF_USERS.contains(mode)).collect()
    }

    /// The level that a mode means to compute the checksums in.
    pub fn intended_level(self) -> Option<u8> {
        match self {
            Mode::Interp => Some(0),
            Mode::Tier1 => Some(1),
            Mode::Tier2 => Some(2),
            Mode::Tier3 => Some(3),
            Mode::Tier4 | Mode::Warm | Mode::Osr | Mode::Deopt | Mode::Gc => Some(4),
            Mode::Schedule | Mode::Default | Mode::Parallel | Mode::Cached | Mode::Own(_) => None,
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
            Mode::Parallel => "parallel collection",
            Mode::Cached => "the start-up cache",
            Mode::Own(name) => name,
        }
    }
}
