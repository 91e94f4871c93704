//! From a failure to its cause and its smallest case.

pub mod bisect;
pub mod cause;
mod graphs;
pub mod narrow;
mod opcodes;
pub mod operations;
mod passes;
pub mod reduce;
mod search;

use std::time::Duration;

use anyhow::Result;

use crate::build::Program;
use crate::compare::Failure;
use crate::compare::rig::Rig;
use crate::compare::rules::{self, Kind};
use crate::engine::{Run, Setup};
pub use search::{first_true, minimize};

/// Most candidates that run this long never end, and there may be hundreds of them.
const SHORT_LIMIT: Duration = Duration::from_millis(700);
const PATIENT_LIMIT: Duration = Duration::from_secs(2);
const IMPATIENT_LIMIT: Duration = Duration::from_millis(80);
const COLD_LIMIT: Duration = Duration::from_millis(200);
const PRINT_EVENTS: &str = "-XX:+PrintEvents";

/// Asks whether a changed program, or changed flags, still give the same failure.
pub struct Probe<'a> {
    pub rig: &'a Rig,
    pub failure: &'a Failure,
    alone: bool,
    limit: Duration,
}

impl<'a> Probe<'a> {
    /// A probe that runs programs in the fastest way in which the failure shows, if it shows again at all.
    pub fn new(rig: &'a Rig, program: &Program, failure: &'a Failure) -> Result<Option<Probe<'a>>> {
        if failure.symptom.kind == Kind::Assertion {
            return Ok(None);
        }
        let observed =
            if failure.symptom.kind == Kind::Hang { failure.expected.elapsed } else { failure.actual.elapsed };
        let limit = SHORT_LIMIT + observed.max(failure.expected.elapsed) * 4;
        for alone in [false, true] {
            let probe = Probe { rig, failure, alone, limit };
            if probe.fails(program, &failure.expected, &failure.setup)? {
                return Ok(Some(probe));
            }
        }
        Ok(None)
    }

    /// The same probe for the failure of a part of its program.
    pub fn about(&self, failure: &'a Failure) -> Probe<'a> {
        Probe { failure, ..*self }
    }

    /// A probe that gives up soon after the time that a run like it has taken. A JVM that does not fork loses its warm
    /// process to each time-out and is slow in the next run, so that only pays where each success is a time-out.
    fn impatient(&self, usual: Duration, patience: u32) -> Probe<'a> {
        let forks = !self.alone && self.rig.target.abilities().forks;
        if !forks && !self.seeks_a_hang() {
            return Probe { ..*self };
        }
        let least = if forks { IMPATIENT_LIMIT } else { COLD_LIMIT };
        Probe { limit: self.limit.min(least + usual * if forks { 6 } else { 2 }) * patience, ..*self }
    }

    /// A probe that waits as long as the verdict did.
    fn conclusive(&self) -> Probe<'a> {
        Probe { limit: self.limit.max(self.failure.actual.elapsed), ..*self }
    }

    /// A probe that takes a busy machine for a hang more rarely.
    fn patient(&self) -> Probe<'a> {
        Probe { limit: self.limit.max(PATIENT_LIMIT), ..*self }
    }

    fn seeks_a_hang(&self) -> bool {
        self.failure.symptom.kind == Kind::Hang
    }

    /// Whether a failure that shows here needs nothing that earlier programs have left in another JVM's warm process.
    fn repeats_alone(&self, program: &Program, expected: &Run, setup: &Setup) -> Result<bool> {
        let goes_without_saying = self.alone || self.failure.flaky || self.rig.target.abilities().forks;
        Ok(goes_without_saying || Probe { alone: true, ..*self }.fails(program, expected, setup)?)
    }

    pub fn run(&self, program: &Program, setup: &Setup) -> Result<Run> {
        let (target, limit) = (&self.rig.target, self.limit);
        if self.alone { target.run_alone(program, setup, limit) } else { target.run(program, setup, limit) }
    }

    pub fn fails(&self, program: &Program, expected: &Run, setup: &Setup) -> Result<bool> {
        Ok(self.shows_failure(expected, &self.run(program, setup)?))
    }

    pub fn shows_failure(&self, expected: &Run, actual: &Run) -> bool {
        let Failure { symptom: wanted, mode, .. } = self.failure;
        rules::difference(expected, actual).is_some_and(|symptom| {
            symptom.kind == wanted.kind
                && cause::essence(&symptom) == cause::essence(wanted)
                && cause::outcomes(*mode, expected, actual)
                    == cause::outcomes(*mode, &self.failure.expected, &self.failure.actual)
        })
    }

    /// The reference's run of a changed program, if it still ends as the original did.
    pub fn expected(&self, program: &Program) -> Result<Option<Run>> {
        // Where time-outs are sought, many candidates loop for ever.
        let least = if self.seeks_a_hang() { COLD_LIMIT } else { SHORT_LIMIT };
        let run = self.rig.run_reference(program, least + self.failure.expected.elapsed * 4)?;
        Ok((run.end == self.failure.expected.end).then_some(run))
    }
}
