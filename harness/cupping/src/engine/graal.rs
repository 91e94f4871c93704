//! GraalVM: a HotSpot in which Graal takes the place of C2, and is steered by system properties.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use crate::process;

/// The tables spell each option like this. Later releases have [`LATER_PREFIX`] in its place.
pub const PREFIX: &str = "-Dgraal.";
pub const LATER_PREFIX: &str = "-Djdk.graal.";

/// Graal would otherwise leave a method to the lower levels, without a word, when its compilation throws.
pub const BASE_FLAGS: [&str; 2] = ["-Dgraal.CompilationFailureAction=ExitVM", "-Dgraal.DiagnoseDumpLevel=0"];

/// Each switches one optimization off, the narrowest first.
pub const SWITCHES: [(&str, &str); 16] = [
    ("-Dgraal.ReassociateExpressions=false", "reassociation"),
    ("-Dgraal.FloatingDivNodes=false", "floating divisions"),
    ("-Dgraal.LoopPredication=false", "loop predication"),
    ("-Dgraal.SpeculativeGuardMovement=false", "guard movement"),
    ("-Dgraal.PartialUnroll=false", "partial unrolling"),
    ("-Dgraal.LoopUnswitch=false", "loop unswitching"),
    ("-Dgraal.LoopPeeling=false", "loop peeling"),
    ("-Dgraal.FullUnroll=false", "full unrolling"),
    ("-Dgraal.PartialEscapeAnalysis=false", "escape analysis"),
    ("-Dgraal.OptReadElimination=false", "read elimination"),
    ("-Dgraal.ConditionalElimination=false", "conditional elimination"),
    ("-Dgraal.MatchExpressions=false", "instruction selection"),
    ("-Dgraal.LIROptimization=false", "back end"),
    ("-Dgraal.OptFloatingReads=false", "floating reads"),
    ("-Dgraal.Intrinsify=false", "intrinsics"),
    ("-Dgraal.Inline=false", "inlining"),
];

/// The name of the option that a flag sets, if it is one of Graal's.
pub fn option(flag: &str) -> Option<&str> {
    [PREFIX, LATER_PREFIX].iter().find_map(|prefix| flag.strip_prefix(prefix))?.split([' ', '=']).next()
}

/// A flag without a value for each option that this build has.
pub fn options(java: &Path) -> Result<Vec<String>> {
    let mut command = process::command(java);
    command.args(["-XX:+UnlockExperimentalVMOptions", "-XX:+JVMCIPrintProperties", "-version"]);
    let listing = process::run(&mut command, Duration::from_secs(60))?;
    let text = String::from_utf8_lossy(&listing.stdout);
    let flags = text.lines().filter_map(|line| line.split(' ').next()).map(|name| format!("-D{name}"));
    Ok(flags.filter(|flag| option(flag).is_some()).collect())
}

/// What is at fault if this flag cures a failure.
pub fn culprit(switch: &str) -> Option<String> {
    let wanted = option(switch)?;
    SWITCHES.iter().find(|(flag, _)| option(flag) == Some(wanted)).map(|(_, name)| format!("Graal's {name}"))
}
