//! Finds the optimization to blame.
//!
//! A failure usually needs several passes: one that is wrong and others that bring the code into the shape that it gets
//! wrong. So passes are switched on one after another, from those that mostly prepare to those that act on narrow
//! conditions, and the one that completes the failure is blamed. A failure that shows proves that the passes still off
//! are innocent, whereas one that goes away may do so by chance.

use anyhow::Result;
use ijen::PASS_NAMES;

use super::Probe;
use crate::build::Program;
use crate::compare::rules::Kind;
use crate::engine::{Mode, Run, Setup};

/// These change which code all other passes and the back end get to see.
const EXPOSING: [&str; 5] = ["inline", "intrinsics", "prune", "value-numbering", "short-loops"];
/// These reason little, or about everything. Any other pass is more suspect, and the more so the later it runs.
const PREPARING: [&str; 10] = [
    "fold",
    "selects",
    "call-sites",
    "class-hierarchy",
    "type-profiles",
    "method-handles",
    "late-inline",
    "unroll",
    "peel",
    "unswitch",
];

/// ijen's passes, the least suspect first.
fn by_suspicion() -> Vec<&'static str> {
    let broad: Vec<&str> = EXPOSING.into_iter().chain(PREPARING).collect();
    let mut passes = PASS_NAMES.to_vec();
    passes.sort_by_key(|pass| broad.iter().position(|name| name == pass).unwrap_or(broad.len()));
    passes
}

pub fn only_exposes(pass: &str) -> bool {
    EXPOSING.contains(&pass)
}

pub fn without(setup: &Setup, passes: &[&str]) -> Setup {
    if passes.is_empty() { setup.clone() } else { setup.with_flag(format!("-XX:DisablePass={}", passes.join(","))) }
}

/// The failure's setup with every pass of ijen off.
pub fn all_off(probe: &Probe) -> Setup {
    without(&probe.failure.setup, if are_involved(probe) && probe.rig.target.is_ijen() { PASS_NAMES } else { &[] })
}

/// Whether the failure can be laid at a pass at all.
pub fn are_involved(probe: &Probe) -> bool {
    probe.failure.mode >= Mode::Tier4 && probe.failure.symptom.kind != Kind::Linkage
}

/// A pass of ijen, or the flag that switches the guilty optimization of another JVM off.
pub fn guilty(probe: &Probe, program: &Program, expected: &Run, setup: &Setup) -> Result<Option<&'static str>> {
    if !are_involved(probe) {
        return Ok(None);
    }
    if !probe.rig.target.is_ijen() {
        for &switch in probe.rig.target.optimization_switches() {
            if !probe.fails(program, expected, &setup.with_flag(switch.to_owned()))? {
                return Ok(Some(switch));
            }
        }
        return Ok(None);
    }
    let passes = by_suspicion();
    for on in 0..passes.len() {
        if probe.fails(program, expected, &without(setup, &passes[on..]))? {
            return Ok(passes[..on].last().copied());
        }
    }
    Ok(passes.last().copied())
}

/// As [`guilty`] for the first of `setups`, but a pass is cleared if it fails without that pass in any of the others.
pub fn guilty_with_any(
    probe: &Probe,
    program: &Program,
    expected: &Run,
    setups: &[Setup],
) -> Result<Option<&'static str>> {
    let (passes, mut blamed) = (by_suspicion(), guilty(probe, program, expected, &setups[0])?);
    for setup in &setups[1..] {
        let Some(rank) = passes.iter().position(|&pass| Some(pass) == blamed) else { break };
        if probe.fails(program, expected, &without(setup, &passes[rank..]))? {
            blamed = guilty(probe, program, expected, setup)?;
        }
    }
    Ok(blamed)
}

/// Setups that keep a reduction from slipping to another bug, each with whether a candidate has to fail in it.
pub fn guards(probe: &Probe, program: &Program) -> Result<Vec<(Setup, bool)>> {
    let (expected, setup) = (&probe.failure.expected, &probe.failure.setup);
    let guilty = guilty(probe, program, expected, setup)?;
    if !are_involved(probe) || !probe.rig.target.is_ijen() {
        return Ok(guilty.map(|switch| (setup.with_flag(switch.to_owned()), false)).into_iter().collect());
    }
    let passes = by_suspicion();
    let (suspects, innocent) =
        passes.split_at(passes.iter().position(|&pass| Some(pass) == guilty).map_or(0, |at| at + 1));
    let narrowed = without(setup, innocent);
    // The fault is in one of the passes that it needs, and the reduction is free to shed the others.
    let mut needed = Vec::new();
    for &pass in suspects.iter().filter(|pass| !only_exposes(pass)) {
        if !probe.fails(program, expected, &without(&narrowed, &[pass]))? {
            needed.push(pass);
        }
    }
    let cured = (!needed.is_empty()).then(|| (without(&narrowed, &needed), false));
    Ok([(narrowed, true)].into_iter().chain(cured).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ranked_passes_exist() {
        assert_eq!(by_suspicion()[..EXPOSING.len() + PREPARING.len()], [&EXPOSING[..], &PREPARING].concat());
    }
}
