//! Tells bugs apart without reducing each case that hits one.

use std::fmt;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Probe, minimize, opcodes, passes};
use crate::build::Program;
use crate::case::Case;
use crate::compare::Failure;
use crate::compare::rig::Rig;
use crate::compare::rules::{Kind, Symptom};
use crate::engine::{self, CompilerStack, Mode, Run, Setup, seed_option};
use crate::generate::mutate;

/// Under stress, a failure that goes away is looked for with this many other seeds.
const OTHER_SEEDS: u64 = 8;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cause {
    /// The kind of failure and the crash site, pass or part of the JVM to blame.
    pub place: String,
    /// A pass, or the flag that switches the guilty optimization off.
    pub pass: Option<String>,
    /// Where no pass is to blame, the opcode that is.
    pub opcode: Option<String>,
    /// What sets its reduced case apart from that of another finding in the same place.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub operations: Vec<String>,
    /// The name of a program that someone wrote, where nothing else tells its bug from the next one's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub program: Option<String>,
}

/// Stands before the operations in a signature.
pub const USING: &str = " using ";

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.place)?;
        self.opcode.iter().try_for_each(|opcode| write!(f, " at {opcode}"))?;
        if !self.operations.is_empty() {
            write!(f, "{USING}{}", self.operations.join(", "))?;
        }
        self.program.iter().try_for_each(|program| write!(f, " with {program}"))
    }
}

impl Cause {
    /// Whether it names the one operation that goes wrong.
    pub fn is_exact(&self) -> bool {
        self.opcode.is_some() || self.pass.as_deref().is_some_and(engine::names_one_operation)
    }

    pub fn shares_its_place_with(&self, other: &Cause) -> bool {
        self.place == other.place && self.opcode == other.opcode
    }
}

/// What the search for a cause has found. It depends on the case alone, so neither `--jobs` nor shards change it.
pub struct Diagnosis {
    pub cause: Cause,
    /// The passes besides the guilty one that the case needs and that are not needed by nearly any case.
    pub also_needs: Vec<String>,
    /// Of a compiler that hangs.
    pub stack: Option<CompilerStack>,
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

/// `known_passes` have a known fault of this kind, or are the intrinsics of earlier findings. They are tried first.
pub fn find(
    rig: &Rig,
    probe: Option<&Probe>,
    case: &Case,
    program: &Program,
    failure: &Failure,
    known_passes: &[&str],
) -> Result<Diagnosis> {
    let (kind, mut mode) = (failure.symptom.kind, failure.mode);
    // Without compiled code or forced collections, a crash is close to its cause.
    let is_direct = kind == Kind::Crash && mode == Mode::Interp;
    let detail = if is_direct { &failure.symptom.detail } else { essence(&failure.symptom) };
    let outcomes = outcomes(mode, &failure.expected, &failure.actual).filter(|_| detail.is_empty());
    let mut detail = outcomes.unwrap_or_else(|| detail.to_owned());
    let has_site = kind == Kind::Assertion || detail.contains(" at ");

    let (mut cause, mut also_needs, mut stack, mut machine) = (Cause::default(), Vec::new(), None, Vec::new());
    let mut needs_rebuilding = false;
    // The place of a crash says more than the passes on the way to it.
    if let Some(probe) = probe.filter(|_| !has_site) {
        let probe = &probe.patient();
        let setup;
        (mode, setup) = plainest_mode(probe, program)?;
        let known = passes::completed_by(probe, program, &setup, known_passes)?;
        let is_known = known.is_some();
        let involved = match known {
            None => passes::involved(probe, program, &failure.expected, &reseeded(&setup))?,
            known => known,
        };
        if let Some(involved) = involved {
            needs_rebuilding = !is_known && passes::needs_rebuilding(probe, program, &failure.expected, &involved)?;
            cause.pass = Some(involved.guilty);
            also_needs
                .extend(involved.also_needed.into_iter().filter(|pass| !passes::only_exposes(pass)).map(str::to_owned));
        }
        // A fault of these would also show without stress, in a finding that this one then joins.
        also_needs.extend(cause.pass.take_if(|pass| passes::only_exposes(pass) && mode > Mode::Warm));
        if cause.pass.is_none() {
            cause.opcode = opcodes::guilty(probe, program)?.map(|opcode| opcode.name().to_owned());
        }
        if !cause.is_exact() {
            machine = needed_machine(probe, program, &setup)?;
        }
        if kind == Kind::Hang {
            stack = rig.target.busy_compiler(program, &setup, probe.limit * 2)?;
            detail = stack.as_ref().map_or(detail, |stack| format!("compiler in {}", stack.phase));
        }
    }
    // A program's own flags may keep it from the optimizer.
    if mode == Mode::Default {
        mode = failure.setup.lower_tier().unwrap_or(mode);
    }
    // A hang ends a case's runs, so which of the modes that reach level 4 shows it first is chance.
    if kind == Kind::Hang && matches!(mode, Mode::Osr | Mode::Deopt | Mode::Gc | Mode::Schedule) {
        mode = Mode::Warm;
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
    if let Some(pass) = &cause.pass {
        let culprit = engine::culprit(pass).unwrap_or_else(|| format!("pass {pass}"));
        place += &format!(" in {}{culprit}", if needs_rebuilding { "deoptimization after " } else { "" });
    } else if !has_site {
        place += &format!(" in {}", rig.target.suspect(mode));
    }
    if !machine.is_empty() {
        place += &format!(" under {}", machine.join(" "));
    }
    // Programs that people wrote test different things.
    if !has_site && !cause.is_exact() && case.tree.is_none() && !case.name.starts_with(mutate::PREFIX) {
        cause.program = Some(case.name.trim_start_matches("./").to_owned());
    }
    Ok(Diagnosis { cause: Cause { place, ..cause }, also_needs, stack })
}

/// The fewest of the flags for a collector, a heap layout or a processor that the failure needs, without their values.
fn needed_machine(probe: &Probe, program: &Program, setup: &Setup) -> Result<Vec<String>> {
    let (machine, others): (Vec<_>, Vec<_>) =
        setup.flags.iter().cloned().partition(|flag| engine::changes_the_machine(flag));
    let fails_with = |machine: &[String]| {
        let setup = Setup { flags: [&others, machine].concat(), scope: setup.scope.clone() };
        probe.fails(program, &probe.failure.expected, &setup)
    };
    // Most failures need none.
    if machine.is_empty() || fails_with(&[])? {
        return Ok(Vec::new());
    }
    let needed = minimize(machine, |machine| Ok(!machine.is_empty() && fails_with(machine)?))?;
    Ok(needed.iter().map(|flag| flag.split('=').next().unwrap_or(flag).to_owned()).collect())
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
    let (mut plainer, seeds_stress) = (Vec::new(), probe.rig.target.abilities().seeds_stress);
    if seeds_stress && *mode == Mode::Gc {
        let mut calm = setup.clone();
        calm.flags.retain(|flag| flag != "-XX:+ScavengeALot");
        plainer.push((Mode::Warm, calm));
    } else if seeds_stress && *mode == Mode::Schedule {
        let mut reseeded = program.with_files(Default::default());
        for (seed, mode) in (1..=OTHER_SEEDS).flat_map(|seed| [(seed, Mode::Deopt), (seed, Mode::Gc)]) {
            reseeded.settings.seed = seed;
            plainer.extend(probe.rig.setup(mode, &reseeded).map(|setup| (mode, setup)));
        }
    }
    for (mode, setup) in plainer {
        if probe.fails(program, expected, &setup)? {
            return Ok((mode, setup));
        }
    }
    Ok((*mode, setup.clone()))
}
