//! Runs a program on the reference and in each mode of the target, and gives the verdict.

mod assertions;
mod nondeterminism;
pub mod rig;
pub mod rules;
mod start;

use std::time::Duration;

use anyhow::Result;

use crate::build::Program;
use crate::case::Case;
use crate::engine::{Counters, End, Engine, Mode, Run, Setup};
use crate::freedoms;
use crate::interrupt;
use nondeterminism::Inquiry;
use rig::Rig;
use rules::{Kind, Symptom};

/// A run that timed out gets this many times longer before it counts as a hang and not as slow.
pub const PATIENCE: u32 = 4;
/// A run that will be abandoned if it times out gets this many times less.
const HASTE: u32 = 3;
/// With this many more deoptimizations in the longer run, a program is not stuck in one place.
const MANY_DEOPTS: u64 = 10;
/// How often a failure gets to repeat in a fresh process before it counts as flaky.
const ATTEMPTS: usize = 2;

pub enum Verdict {
    Agree,
    /// The case does not build, or it never started.
    Invalid(String),
    NotComparable(String),
    Failed(Box<Failure>),
}

/// What becomes of a run of the target that takes too long.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stalls {
    Examine,
    Abandon,
}

#[derive(Clone)]
pub struct Failure {
    pub symptom: Symptom,
    pub mode: Mode,
    /// Every mode that differed from the reference.
    pub modes: Vec<Mode>,
    pub setup: Setup,
    pub expected: Run,
    pub actual: Run,
    /// It did not repeat in a fresh process.
    pub flaky: bool,
}

impl Failure {
    /// What went wrong, in one line.
    pub fn describe(&self) -> String {
        let reason = self.actual.stderr.lines().skip_while(|line| !line.contains("panicked at")).nth(1);
        match self.symptom.kind {
            Kind::Assertion => self.symptom.detail.clone(),
            Kind::Crash => reason.unwrap_or(&self.symptom.detail).trim_start_matches(['#', ' ']).to_owned(),
            Kind::Hang => format!("still running after {:.1?}", self.actual.elapsed),
            Kind::WrongOutput | Kind::Linkage => first_difference(&self.expected, &self.actual),
        }
    }
}

pub struct Judgement {
    pub verdict: Verdict,
    pub runs: Vec<ModeRun>,
}

pub struct ModeRun {
    pub mode: Mode,
    pub flags: Vec<String>,
    pub counters: Counters,
    pub elapsed: Duration,
}

impl From<Verdict> for Judgement {
    fn from(verdict: Verdict) -> Judgement {
        Judgement { verdict, runs: Vec::new() }
    }
}

pub fn judge(rig: &Rig, case: &Case, program: &Program) -> Result<Judgement> {
    let judgement = judge_in(rig, case, program, Stalls::Examine, |modes| modes.to_vec())?;
    Ok(judgement.expect("no run is abandoned"))
}

/// Runs the modes that `choose` takes from those of the program, and the others only if one of these fails. Gives
/// nothing for a case that is abandoned.
pub fn judge_in(
    rig: &Rig,
    case: &Case,
    program: &Program,
    stalls: Stalls,
    choose: impl FnOnce(&[Mode]) -> Vec<Mode>,
) -> Result<Option<Judgement>> {
    let (usual, least) = (rig.limit(program, Duration::ZERO), case.settings.reference_seconds.unwrap_or(0));
    // A mutant that never ends is common, and has to be dropped cheaply.
    let limit = if case.settings.parent.is_some() { usual } else { (usual * PATIENCE).max(Duration::from_secs(least)) };
    let expected = rig.run_reference(program, limit)?;
    if let Some(reason) = rules::unusable(&expected) {
        return Ok(Some(Verdict::NotComparable(reason).into()));
    }
    if rules::is_rejection(&expected.end) && case.tree.is_some() {
        return Ok(Some(Verdict::Invalid(format!("the reference refuses it: {}", expected.stderr.trim_end())).into()));
    }
    if let Some(refusal) = refusal(&rig.reference, program, &rig.reference_setup(), &expected)? {
        return Ok(Some(Verdict::Invalid(format!("the reference {refusal}")).into()));
    }

    let mut runs = Vec::new();
    let mut suspects = Vec::new();
    let mut setups = rig.setups(program);
    let chosen = choose(&setups.iter().map(|&(mode, _)| mode).collect::<Vec<_>>());
    setups.sort_by_key(|(mode, _)| !chosen.contains(mode));
    for (mode, setup) in setups {
        // Another JVM's further ways into its optimizer take long, and blame the same compiler.
        let tells_more = !suspects.is_empty() && (mode < Mode::Tier4 || rig.target.abilities().names_passes);
        if !tells_more && !chosen.contains(&mode) {
            continue;
        }
        let (setup, mut actual) = run_patiently(rig, program, &expected, setup, stalls)?;
        if actual.end == End::Timeout && stalls == Stalls::Abandon {
            if suspects.is_empty() {
                return Ok(None);
            }
            break;
        }
        if actual.end != expected.end
            && let Some(refusal) = refusal(&*rig.target, program, &setup, &actual)?
        {
            return Ok(Some(Verdict::Invalid(format!("in mode {mode}, the target {refusal}")).into()));
        }
        let flags = rig.target.flags(program, &setup);
        runs.push(ModeRun { mode, flags, counters: std::mem::take(&mut actual.counters), elapsed: actual.elapsed });
        if let Some(symptom) = rules::difference(&expected, &actual) {
            let hangs = symptom.kind == Kind::Hang;
            suspects.push(Failure {
                symptom,
                mode,
                modes: Vec::new(),
                setup,
                expected: expected.clone(),
                actual,
                flaky: false,
            });
            if hangs {
                // The other modes would mostly hang too, each for the whole limit.
                break;
            }
        }
        if interrupt::requested() {
            break;
        }
    }
    suspects.sort_by_key(|suspect| suspect.mode);
    let refutes = |Failure { actual, .. }: &Failure| {
        actual.end == expected.end
            && case.tree.as_ref().is_some_and(|tree| tree.refutes(&expected.stdout, &actual.stdout))
    };
    let verdict = if suspects.is_empty() && expected.never_started() {
        Verdict::Invalid(format!("it never started: {}", expected.stderr.trim_end()))
    } else if suspects.is_empty() {
        match assertions::check(rig, case, program, &expected)? {
            Verdict::Agree if runs.is_empty() => {
                Verdict::NotComparable("its `// modes:` has none of this run's".into())
            }
            verdict => verdict,
        }
    } else if suspects.iter().all(refutes) {
        Verdict::NotComparable(
            "the reference departs from the specification in a known way, and the target does not".into(),
        )
    } else {
        confirm(rig, program, &expected, suspects)?
    };
    Ok(Some(Judgement { verdict, runs }))
}

/// Why a JVM did not start, if that is why a run failed.
fn refusal(engine: &dyn Engine, program: &Program, setup: &Setup, run: &Run) -> Result<Option<String>> {
    if matches!(run.end, End::Exit(1..)) { start::refusal(engine, &program.settings, setup) } else { Ok(None) }
}

/// Tells a slow run from one that never ends. Gives the last run, with its setup.
fn run_patiently(rig: &Rig, program: &Program, expected: &Run, setup: Setup, stalls: Stalls) -> Result<(Setup, Run)> {
    let limit = rig.limit(program, expected.elapsed) / if stalls == Stalls::Abandon { HASTE } else { 1 };
    let first = rig.target.run_watched(program, &setup, limit)?;
    if first.end != End::Timeout || stalls == Stalls::Abandon {
        return Ok((setup, first));
    }
    let longer = rig.target.run_alone(program, &setup, limit * PATIENCE)?;
    let [early, late] = [&first, &longer].map(|run| run.counters.get("deopts").copied().unwrap_or(0));
    if longer.end != End::Timeout || late < 2 * early + MANY_DEOPTS {
        return Ok((setup, longer));
    }
    // A program that keeps changing a call site has HotSpot compile it again each time, and waits for each compilation.
    let setup = setup.with_flag(freedoms::BACKGROUND_COMPILATION.to_owned());
    let run = rig.target.run_alone(program, &setup, limit * PATIENCE)?;
    Ok((setup, run))
}

/// Repeats the reference and the suspects in fresh processes. The first that fails again is the finding.
fn confirm(rig: &Rig, program: &Program, expected: &Run, mut suspects: Vec<Failure>) -> Result<Verdict> {
    let limit = rig.limit(program, expected.elapsed) * PATIENCE;
    if let Some(reason) = (Inquiry { rig, program, expected, limit }).clear(&mut suspects)?
        && suspects.is_empty()
    {
        return Ok(Verdict::NotComparable(format!("the program is nondeterministic: {reason}")));
    }

    let modes: Vec<Mode> = suspects.iter().map(|suspect| suspect.mode).collect();
    for suspect in &mut suspects {
        suspect.modes.clone_from(&modes);
        if suspect.symptom.kind == Kind::Hang {
            return Ok(Verdict::Failed(Box::new(suspect.clone())));
        }
        for _ in 0..ATTEMPTS {
            let actual = rig.target.run_alone(program, &suspect.setup, limit)?;
            if let Some(symptom) = rules::difference(expected, &actual) {
                return Ok(Verdict::Failed(Box::new(Failure { symptom, actual, ..suspect.clone() })));
            }
        }
    }
    Ok(Verdict::Failed(Box::new(Failure { flaky: true, ..suspects.swap_remove(0) })))
}

/// Describes the first line in which two runs differ.
pub fn first_difference(expected: &Run, actual: &Run) -> String {
    let (expected, actual) = (expected.transcript(), actual.transcript());
    let short = |line: &str| line.chars().take(120).collect::<String>();
    match expected.lines().zip(actual.lines()).enumerate().find(|(_, (expected, actual))| expected != actual) {
        Some((index, (expected, actual))) => {
            format!("line {}: {:?} instead of {:?}", index + 1, short(actual), short(expected))
        }
        None => "in line endings or in bytes that are not text".to_owned(),
    }
}
