//! Tells bugs apart without reducing each case that hits one.

use std::fmt;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Probe, opcodes, passes};
use crate::build::Program;
use crate::case::Case;
use crate::compare::Failure;
use crate::compare::rules::{Kind, Symptom};
use crate::engine::{Mode, Run, Setup, seed_option};
use crate::generate::mutate;

/// Under stress, a failure that goes away is looked for with this many other seeds.
const OTHER_SEEDS: u64 = 8;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cause {
    /// The kind of failure and the crash site, pass or part of the JVM to blame.
    pub place: String,
    pub pass: Option<String>,
    /// Where no pass is to blame, the opcode that is.
    pub opcode: Option<String>,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.place)?;
        self.opcode.iter().try_for_each(|opcode| write!(f, " at {opcode}"))
    }
}

/// The part of a symptom's detail that is the same for all cases that hit one bug.
pub fn essence(symptom: &Symptom) -> &str {
    let detail = symptom.detail.as_str();
    let (signal, place) = detail.split_once(" in ").unwrap_or((detail, ""));
    match symptom.kind {
        // Which exception a wrong value leads to is chance, but an error is the JVM's own word.
        Kind::WrongOutput if !detail.ends_with("Error") => "",
        // A function of HotSpot is named in one word.
        Kind::Crash if !place.is_empty() && !place.contains(' ') => detail,
        // So is who stumbles over a bad pointer first.
        Kind::Crash if matches!(signal, "SIGSEGV" | "SIGBUS") || detail.starts_with("panic at heap/") => "bad pointer",
        Kind::Crash => signal,
        _ => detail,
    }
}

/// The errors and exceptions that the first wrong line names, as it is and as it should be. Only the interpreter's
/// count: there they tell the rules of linkage apart, while in compiled code any wrong value may lead to any.
pub fn outcomes(mode: Mode, expected: &Run, actual: &Run) -> Option<String> {
    let [expected, actual] = [expected, actual].map(|run| String::from_utf8_lossy(&run.stdout));
    let lines = expected.lines().zip(actual.lines()).find(|(a, b)| a != b).filter(|_| mode == Mode::Interp)?;
    let [expected, actual] = [lines.0, lines.1].map(|line| {
        let mut words = line.split(|letter: char| !letter.is_alphanumeric());
        words.find(|word| word.ends_with("Error") || word.ends_with("Exception")).unwrap_or("a result")
    });
    (expected != actual).then(|| format!("{actual} instead of {expected}"))
}

/// The cause, and the passes besides the guilty one that the case needs and that are not needed by nearly any case.
///
/// Both depend on the case alone, so that neither `--jobs` nor shards change the findings.
pub fn find(probe: Option<&Probe>, case: &Case, program: &Program, failure: &Failure) -> Result<(Cause, Vec<String>)> {
    let (kind, mut mode) = (failure.symptom.kind, failure.mode);
    // Without compiled code or forced collections, a crash is close to its cause.
    let is_direct = kind == Kind::Crash && mode == Mode::Interp;
    let detail = if is_direct { &failure.symptom.detail } else { essence(&failure.symptom) };
    let outcomes = outcomes(mode, &failure.expected, &failure.actual).filter(|_| detail.is_empty());
    let detail = outcomes.as_deref().unwrap_or(detail);
    let has_site = kind == Kind::Assertion || detail.contains(" at ");

    // A hang ends a case's runs, so which of the modes that reach level 4 shows it first is chance.
    if kind == Kind::Hang && matches!(mode, Mode::Osr | Mode::Deopt | Mode::Gc | Mode::Schedule) {
        mode = Mode::Warm;
    }

    let (mut pass, mut opcode, mut also_needs) = (None, None, Vec::new());
    // The place of a crash says more than the passes on the way to it. A search for a hang's pass would rest on
    // short time limits, and so on the machine's load.
    if let Some(probe) = probe.filter(|_| !has_site && kind != Kind::Hang) {
        let setup;
        (mode, setup) = plainest_mode(probe, program)?;
        if let Some(involved) = passes::involved(probe, program, &failure.expected, &reseeded(&setup))? {
            pass = Some(involved.guilty);
            also_needs
                .extend(involved.also_needed.into_iter().filter(|pass| !passes::only_exposes(pass)).map(str::to_owned));
        }
        // A fault of these would also show without stress, in a finding that this one then joins.
        also_needs.extend(pass.take_if(|pass| passes::only_exposes(pass) && mode > Mode::Warm).map(str::to_owned));
        if pass.is_none() {
            opcode = opcodes::guilty(probe, program)?;
        }
    }

    let mut place = format!("{}{kind}", if failure.flaky { "flaky " } else { "" });
    if !detail.is_empty() {
        place += &format!(" ({detail})");
    }
    // The IR verifier reports every broken rule from one place.
    if let Some(complaint) = failure.describe().strip_prefix("invalid IR ") {
        let rule = complaint.rsplit(": ").next().unwrap_or(complaint).split(' ');
        let words: Vec<&str> = rule.filter(|word| !word.contains(|letter: char| letter.is_ascii_digit())).collect();
        place = format!("{kind} (invalid IR: {})", words.join(" "));
    }
    if let Some(pass) = pass {
        place += &format!(" in pass {pass}");
    } else if !has_site {
        place += &format!(" in {}", mode.suspect());
        if opcode.is_none() && case.tree.is_none() && !case.name.starts_with(mutate::PREFIX) {
            // Programs that people wrote test different things.
            place += &format!(" with {}", case.name.trim_start_matches("./"));
        }
    }
    Ok((
        Cause { place, pass: pass.map(str::to_owned), opcode: opcode.map(|opcode| opcode.name().to_owned()) },
        also_needs,
    ))
}

/// The setup, and if it has a seed, the same with others.
pub fn reseeded(setup: &Setup) -> Vec<Setup> {
    let others = (1..=OTHER_SEEDS).map(|seed| with_seed(setup, seed)).filter(|other| other != setup);
    [setup.clone()].into_iter().chain(others).collect()
}

pub fn with_seed(setup: &Setup, seed: u64) -> Setup {
    let flag = |flag: &String| seed_option(flag).map_or_else(|| flag.clone(), |name| format!("{name}={seed}"));
    Setup { flags: setup.flags.iter().map(flag).collect(), ..setup.clone() }
}

/// The mode that says most about a failure. One bug shows first in this mode or that, as the seeds fall.
fn plainest_mode(probe: &Probe, program: &Program) -> Result<(Mode, Setup)> {
    let Failure { mode, setup, expected, .. } = probe.failure;
    let mut plainer = Vec::new();
    if probe.rig.target.is_ijen() && *mode == Mode::Gc {
        let mut calm = setup.clone();
        calm.flags.retain(|flag| flag != "-XX:+ScavengeALot");
        plainer.push((Mode::Warm, calm));
    } else if probe.rig.target.is_ijen() && *mode == Mode::Schedule {
        let mut reseeded = program.with_files(Default::default());
        for (seed, mode) in (1..=OTHER_SEEDS).flat_map(|seed| [(seed, Mode::Deopt), (seed, Mode::Gc)]) {
            reseeded.settings.seed = seed;
            plainer.extend(probe.rig.target.setup(mode, &reseeded).map(|setup| (mode, setup)));
        }
    }
    for (mode, setup) in plainer {
        if probe.fails(program, expected, &setup)? {
            return Ok((mode, setup));
        }
    }
    Ok((*mode, setup.clone()))
}
