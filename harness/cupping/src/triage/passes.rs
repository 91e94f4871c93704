//! Finds the optimization to blame.
//!
//! A failure usually needs several passes: one that is wrong and others that bring the code into the shape that it gets
//! wrong. So passes are switched on one after another, from those that mostly prepare to those that act on narrow
//! conditions, and the one that completes the failure is blamed. A failure that shows proves that the passes still off
//! are innocent, whereas one that goes away may do so by chance.
//!
//! For another JVM, the flags that switch its optimizations off take the place of passes.

use anyhow::Result;
use ijen::{Event, PASS_NAMES};

use super::{PRINT_EVENTS, Probe, first_true, minimize};
use crate::build::Program;
use crate::compare::Failure;
use crate::compare::rules::Kind;
use crate::engine::{self, Mode, Run, Setup};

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
/// These only recognize a loop whose invariants are outside it. Where one is needed, that `hoist` is too says nothing.
const AFTER_HOISTING: [&str; 5] = ["peel", "unswitch", "short-loops", "idle-loops", "unroll"];
/// Deoptimization rebuilds what these remove, so its faults need them.
const REMOVING: [&str; 3] = ["escape-analysis", "elide-locks", "coarsen-locks"];
/// These guess, and a wrong guess deoptimizes.
const GUESSING: [&str; 5] = ["prune", "type-profiles", "polymorphic", "class-hierarchy", "call-sites"];

/// The part that passes have in a failure.
pub struct Involved {
    pub guilty: String,
    /// The others without which it goes away.
    pub also_needed: Vec<&'static str>,
    /// It also shows with all of these off.
    innocent: Vec<&'static str>,
    /// The one in which it does.
    setup: Setup,
}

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
    let (flags, passes): (Vec<&str>, Vec<&str>) = passes.iter().partition(|pass| pass.starts_with('-'));
    let mut setup = setup.clone();
    setup.flags.extend(flags.into_iter().map(str::to_owned));
    setup.flags.extend((!passes.is_empty()).then(|| format!("-XX:DisablePass={}", passes.join(","))));
    setup
}

/// The passes that the failure could be laid at, the least suspect first.
fn candidates(probe: &Probe) -> Vec<&'static str> {
    let Failure { mode, setup, symptom, .. } = probe.failure;
    let stops_early = *mode < Mode::Tier4 || *mode == Mode::Default && setup.lower_tier().is_some();
    if stops_early || symptom.kind == Kind::Linkage {
        Vec::new()
    } else if probe.rig.target.abilities().names_passes {
        by_suspicion()
    } else {
        probe.rig.target.optimization_switches().into_iter().rev().collect()
    }
}

/// The failure's setup with every pass off.
pub fn all_off(probe: &Probe) -> Setup {
    without(&probe.failure.setup, &candidates(probe))
}

/// Where compilations race with the program, a failure comes and goes whichever passes are off.
fn without_race(probe: &Probe, program: &Program, expected: &Run, setup: &Setup) -> Result<Option<Setup>> {
    let blocking = setup.with_flag("-Xbatch".to_owned());
    Ok((probe.failure.mode == Mode::Default && probe.fails(program, expected, &blocking)?).then_some(blocking))
}

/// `setups` start with one in which the program fails. The others can only clear passes.
pub fn involved(probe: &Probe, program: &Program, expected: &Run, setups: &[Setup]) -> Result<Option<Involved>> {
    let passes = candidates(probe);
    // Otherwise each set of flags costs a new JVM, or each failing run a time-out.
    let runs_are_cheap = probe.rig.target.abilities().names_passes && !probe.seeks_a_hang();
    let fails_with_first = |on: usize, setup: &Setup| probe.fails(program, expected, &without(setup, &passes[on..]));
    let fewest = |setup: &Setup, most: usize| {
        if !runs_are_cheap {
            return first_true(0..most, |on| fails_with_first(on, setup));
        }
        for on in 0..most {
            if fails_with_first(on, setup)? {
                return Ok(on);
            }
        }
        Ok(most)
    };
    let steadied = if passes.is_empty() { None } else { without_race(probe, program, expected, &setups[0])? };
    let setups = steadied.as_ref().map_or(setups, std::slice::from_ref);
    let (mut setup, mut on) = (&setups[0], fewest(&setups[0], passes.len())?);
    for other in &setups[1..] {
        if on > 0 && fails_with_first(on - 1, other)? {
            (setup, on) = (other, fewest(other, on - 1)?);
        }
    }

    let (suspects, innocent) = passes.split_at(on);
    if !passes.is_empty()
        && suspects.last().is_none_or(|last| engine::may_hide_an_intrinsic(last))
        && let Some(guilty) = single_intrinsic(probe, program, expected, &without(setup, innocent))?
    {
        return Ok(Some(Involved {
            guilty,
            also_needed: Vec::new(),
            innocent: innocent.to_vec(),
            setup: setup.clone(),
        }));
    }
    let Some((&last, before)) = suspects.split_last() else { return Ok(None) };
    let (mut guilty, mut also_needed) = (last, Vec::new());
    for &pass in before.iter().filter(|_| runs_are_cheap) {
        if !probe.fails(program, expected, &without(setup, &[innocent, &[pass]].concat()))? {
            also_needed.push(pass);
        }
    }
    if guilty == "hoist"
        && let Some(user) = also_needed.iter_mut().rfind(|pass| AFTER_HOISTING.contains(pass))
    {
        std::mem::swap(&mut guilty, user);
    }
    Ok(Some(Involved { guilty: guilty.to_owned(), also_needed, innocent: innocent.to_vec(), setup: setup.clone() }))
}

/// The one of `expected_passes` that completes the failure, if any. It takes two runs where [`involved`] takes dozens.
pub fn completed_by(
    probe: &Probe,
    program: &Program,
    setup: &Setup,
    expected_passes: &[&str],
) -> Result<Option<Involved>> {
    let intrinsics = expected_passes.iter().filter(|pass| engine::is_an_intrinsic(pass)).map(|&pass| pass.to_owned());
    if let Some(guilty) = single_cure(probe, program, &probe.failure.expected, setup, intrinsics.collect())? {
        return Ok(Some(Involved { guilty, also_needed: Vec::new(), innocent: Vec::new(), setup: setup.clone() }));
    }
    let passes = candidates(probe);
    let fails_with_first = |on: usize| probe.fails(program, &probe.failure.expected, &without(setup, &passes[on..]));
    // Only the whole search tells a fault of `hoist` from one of a pass that waits for it.
    let is_expected = |&(_, pass): &(usize, &&str)| *pass != "hoist" && expected_passes.contains(pass);
    for (at, &pass) in passes.iter().enumerate().filter(is_expected) {
        if fails_with_first(at + 1)? && !fails_with_first(at)? {
            let (innocent, setup) = (passes[at + 1..].to_vec(), setup.clone());
            return Ok(Some(Involved { guilty: pass.to_owned(), also_needed: Vec::new(), innocent, setup }));
        }
    }
    Ok(None)
}

/// Whether the failure shows only in runs where a deoptimization rebuilds what the guilty pass removed.
pub fn needs_rebuilding(probe: &Probe, program: &Program, expected: &Run, involved: &Involved) -> Result<bool> {
    if !REMOVING.contains(&&*involved.guilty) {
        return Ok(false);
    }
    let setup = without(&involved.setup, &involved.innocent).with_flag(PRINT_EVENTS.to_owned());
    let calm = setup.with_flag("-XX:-DeoptimizeALot".to_owned());
    let mut is_seen = false;
    // One failure without it clears deoptimization.
    for setup in [without(&calm, &GUESSING), calm, setup] {
        let run = probe.run(program, &setup)?;
        if probe.shows_failure(expected, &run) {
            is_seen = Event::read_all(&run.stderr).iter().any(|event| matches!(event, Event::Rebuild { .. }));
            if !is_seen {
                break;
            }
        }
    }
    Ok(is_seen)
}

/// The flag for the one intrinsic without which the failure goes away.
fn single_intrinsic(probe: &Probe, program: &Program, expected: &Run, setup: &Setup) -> Result<Option<String>> {
    // A JVM lists its intrinsics when it ends.
    if probe.seeks_a_hang() {
        return Ok(None);
    }
    let switches = probe.rig.target.intrinsic_switches(program, setup, probe.patient().limit * 4)?;
    single_cure(probe, program, expected, setup, switches)
}

/// The one of these flags that makes the failure go away. Of several that would, it is the earliest.
fn single_cure(
    probe: &Probe,
    program: &Program,
    expected: &Run,
    setup: &Setup,
    switches: Vec<String>,
) -> Result<Option<String>> {
    let cure = |switches: &[String]| {
        let switched = Setup { flags: [&setup.flags, switches].concat(), scope: setup.scope.clone() };
        Ok(!switches.is_empty() && !probe.fails(program, expected, &switched)?)
    };
    let needed = if cure(&switches)? { minimize(switches, cure)? } else { Vec::new() };
    Ok(<[String; 1]>::try_from(needed).ok().map(|[switch]| switch))
}

/// Setups that keep a reduction from slipping to another bug, each with whether a candidate has to fail in it.
pub fn guards(probe: &Probe, program: &Program) -> Result<Vec<(Setup, bool)>> {
    let setup = &probe.failure.setup;
    let Some(involved) = involved(probe, program, &probe.failure.expected, std::slice::from_ref(setup))? else {
        return Ok(Vec::from_iter((!probe.seeks_a_hang()).then(|| (all_off(probe), true))));
    };
    // The fault is in one of the passes that it needs, and the reduction is free to shed the others.
    let mut needed = [involved.also_needed, vec![&involved.guilty]].concat();
    needed.retain(|pass| !only_exposes(pass));
    let cured = (!needed.is_empty()).then(|| (without(setup, &[needed, involved.innocent.clone()].concat()), false));
    // For a hang, this one would double the time of each step.
    let still_failing = (!probe.seeks_a_hang()).then(|| (without(setup, &involved.innocent), true));
    Ok(still_failing.into_iter().chain(cured).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ranked_passes_exist() {
        assert_eq!(by_suspicion()[..EXPOSING.len() + PREPARING.len()], [&EXPOSING[..], &PREPARING].concat());
        assert!(
            [&AFTER_HOISTING[..], &REMOVING, &GUESSING, &["hoist"]]
                .concat()
                .iter()
                .all(|pass| PASS_NAMES.contains(pass))
        );
    }
}
