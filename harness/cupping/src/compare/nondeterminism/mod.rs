//! Tells a program that may do more than one thing from a JVM that does the wrong thing.

mod clock;
mod threads;

use std::time::{Duration, Instant};

use anyhow::Result;

use super::rig::Rig;
use super::rules::{self, Kind};
use super::{Failure, first_difference};
use crate::build::Program;
use crate::engine::{End, Engine, Mode, Run};

/// A user's program may depend on something as coarse as the order of a two-element `Set.of`.
const REPEATS: usize = 5;
const SCHEDULES: usize = 16;

pub struct Inquiry<'a> {
    pub rig: &'a Rig,
    pub program: &'a Program,
    pub expected: &'a Run,
    pub limit: Duration,
}

impl Inquiry<'_> {
    /// Drops the suspects that the program's own nondeterminism explains, and says what that is. It explains no crash.
    pub fn clear(&self, suspects: &mut Vec<Failure>) -> Result<Option<String>> {
        let mut reason = None;
        for question in [Self::repeat, Self::race_the_clock, Self::reschedule, Self::compile] {
            if suspects.iter().any(|suspect| suspect.symptom.kind != Kind::Crash) {
                reason = question(self, suspects)?.or(reason);
            }
        }
        Ok(reason)
    }

    fn on_reference(&self, program: &Program) -> Result<Run> {
        self.rig.reference.run_alone(program, &self.rig.reference_setup(), self.limit)
    }

    fn repeat(&self, suspects: &mut Vec<Failure>) -> Result<Option<String>> {
        for _ in 0..if self.program.settings.contained { 1 } else { REPEATS } {
            let again = self.rig.reference.run_alone(self.program, &self.rig.perturbed_reference(), self.limit)?;
            if rules::difference(self.expected, &again).is_some() {
                suspects.retain(|suspect| suspect.symptom.kind == Kind::Crash);
                return Ok(Some(format!(
                    "two runs of the reference differ, {}",
                    first_difference(self.expected, &again)
                )));
            }
        }
        Ok(None)
    }

    fn race_the_clock(&self, suspects: &mut Vec<Failure>) -> Result<Option<String>> {
        let Some(racing) = clock::racing(self.program) else { return Ok(None) };
        let expected = self.expected;
        let timed = different_lines(expected, &self.on_reference(&racing)?);
        let is_timed = |Failure { actual, .. }: &mut Failure| {
            actual.end == expected.end
                && different_lines(expected, actual).first().is_some_and(|line| timed.contains(line))
        };
        let cleared: Vec<Failure> = suspects.extract_if(.., is_timed).collect();
        Ok(cleared.first().map(|first| format!("it prints a time, {}", first_difference(expected, &first.actual))))
    }

    fn reschedule(&self, suspects: &mut Vec<Failure>) -> Result<Option<String>> {
        if !threads::are_used(self.program) {
            return Ok(None);
        }
        let [steady, jittery] = threads::steady_and_jittery(self.rig, self.program)?;
        let steady = self.on_reference(&steady)?;
        let start = Instant::now();
        for _ in (0..SCHEDULES).take_while(|_| start.elapsed() < self.limit) {
            let run = self.on_reference(&jittery)?;
            match rules::difference(&steady, &run).map(|symptom| symptom.kind) {
                None => {}
                Some(Kind::WrongOutput) => {
                    suspects.retain(|suspect| suspect.symptom.kind == Kind::Crash);
                    return Ok(Some(format!("its threads race, {}", first_difference(&steady, &run))));
                }
                Some(Kind::Hang) => return Ok(clear_hang(suspects, "its threads can wait for each other forever")),
                // The rewritten classes are at fault.
                Some(_) => break,
            }
        }
        Ok(None)
    }

    /// Compiled code may read a plain field once, and so never see another thread set it (JLS 17.3).
    fn compile(&self, suspects: &mut Vec<Failure>) -> Result<Option<String>> {
        let is_second_opinion = self.rig.target.executable() != self.rig.reference.executable();
        let hangs = suspects.iter().any(|suspect| suspect.symptom.kind == Kind::Hang);
        if !(hangs && is_second_opinion && threads::are_used(self.program)) {
            return Ok(None);
        }
        let run = self.rig.reference.run_alone(self.program, &Mode::Tier4.hotspot_setup(), self.limit)?;
        let reason = "the reference hangs too once it compiles, as it may if a shared field is not volatile";
        Ok((run.end == End::Timeout).then(|| clear_hang(suspects, reason)).flatten())
    }
}

fn clear_hang(suspects: &mut Vec<Failure>, reason: &str) -> Option<String> {
    let hang = suspects.iter().position(|suspect| suspect.symptom.kind == Kind::Hang)?;
    suspects.remove(hang);
    Some(reason.to_owned())
}

fn different_lines(expected: &Run, actual: &Run) -> Vec<usize> {
    let (expected, actual) = (expected.transcript(), actual.transcript());
    expected.lines().zip(actual.lines()).enumerate().filter(|(_, (a, b))| a != b).map(|(index, _)| index).collect()
}
