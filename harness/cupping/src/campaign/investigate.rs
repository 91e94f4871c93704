//! What becomes of a case that fails: a new finding, a hit of an old one, or a finding split off from that.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Extent, Running};
use crate::build::{self, Program};
use crate::case::Case;
use crate::compare::{self, Failure, Verdict};
use crate::report::finding::{self, Finding};
use crate::report::output::Output;
use crate::store;
use crate::triage::cause::{self, Diagnosis};
use crate::triage::reduce::{self, Reduced};
use crate::triage::{Probe, bisect, narrow, operations};
use crate::{engine, interrupt};

/// A finding keeps this many cases besides its first.
const MOST_OTHERS: usize = 6;
/// Large cases have nearly every operation, so a second bug may well look like the first. These hits are reduced anyway.
const SAMPLED_HITS: [u64; 4] = [8, 32, 128, 512];
/// One bug can reduce to cases that have nothing in common, and is to give no more findings than this.
const MOST_FINDINGS_OF_A_PLACE: usize = 3;

/// A case that fails, with all that is known about it.
struct Hit<'a> {
    whole: (&'a Case, &'a Program, &'a Failure),
    /// The part of it that fails, or else all of it.
    case: &'a Case,
    program: &'a Program,
    diagnosis: Diagnosis,
    /// What it would be by itself.
    finding: Finding,
}

enum Sorted {
    New(usize),
    /// It is counted with this finding, but may be another bug.
    Doubtful(usize),
    Counted,
}

impl Running<'_> {
    /// `start` is when the case began to run. `held` is its copy on disk, which goes once it is in a finding.
    pub(super) fn investigate(
        &self,
        case: &Case,
        program: &Program,
        failure: &Failure,
        start: Instant,
        held: Option<&Path>,
    ) -> Result<()> {
        let whole = (case, program, failure);
        let probe = Probe::new(self.rig, program, failure)?;
        let part = probe.as_ref().map(|probe| narrow::failing_part(probe, case)).transpose()?.flatten();
        let (case, program, probe) = match (&part, probe) {
            (Some(part), Some(probe)) => (&part.case, &part.program, Some(probe.about(&part.failure))),
            (_, probe) => (case, program, probe),
        };
        let failure = probe.as_ref().map_or(failure, |probe| probe.failure);
        let intrinsics = self.likely_intrinsics(program, failure);
        let mut likely: Vec<&str> = self.known.passes(failure.symptom.kind);
        likely.extend(intrinsics.iter().map(String::as_str));
        let diagnosis = cause::find(self.rig, probe.as_ref(), case, program, failure, &likely)?;
        let mut finding = Finding::new(self.rig, whole.0, program, whole.2, &diagnosis);
        finding.seconds = start.elapsed().as_secs_f64();
        self.known.recognize(&mut finding);
        let hit = Hit { whole, case, program, diagnosis, finding };
        let sorted = self.sort(&mut self.output(), &hit)?;
        held.map(fs::remove_dir_all).transpose()?;
        if matches!(sorted, Sorted::New(_)) || case.tree.is_none() {
            self.announce(&hit.finding);
        }
        match (sorted, probe.filter(|_| !self.options.no_reduce)) {
            (Sorted::New(index), Some(probe)) => self.explain(index, &probe, case, program),
            (Sorted::Doubtful(index), Some(probe)) => self.tell_apart(index, &probe, hit),
            _ => Ok(()),
        }
    }

    /// The flags for the intrinsics of those earlier findings that this failure may be another hit of.
    fn likely_intrinsics(&self, program: &Program, failure: &Failure) -> Vec<String> {
        let (output, operations) = (self.output(), operations::of(program));
        let is_alike = |other: &&Finding| {
            let has_its_operations = other.reduced_operations.as_ref().is_some_and(|them| them.is_subset(&operations));
            other.kind == failure.symptom.kind && (other.cause.is_exact() || has_its_operations)
        };
        let passes = output.findings.iter().filter(is_alike).filter_map(|other| other.cause.pass.clone());
        passes.filter(|pass| engine::is_an_intrinsic(pass)).collect()
    }

    fn announce(&self, finding: &Finding) {
        let Finding { cases, cause, mode, first_difference, .. } = finding;
        let known = if finding.known { "known: " } else { "" };
        self.say(&format!("{}: {known}{cause} in {mode}: {first_difference}", cases[0]));
        let enough = self.options.max_findings.map(|most| self.earlier.failures + most.get());
        if enough.is_some_and(|enough| self.output().failures() >= enough) {
            self.stop();
        }
    }

    fn sort(&self, output: &mut Output, hit: &Hit) -> Result<Sorted> {
        let Hit { case, program, finding: own, .. } = hit;
        let is_neighbour = |other: &&Finding| other.cause.shares_its_place_with(&own.cause);
        let Some(first) = output.find(&own.cause) else {
            let is_alike = |other: &&Finding| other.like.is_none() && other.shared_operations == own.shared_operations;
            let like = output.findings.iter().filter(is_neighbour).find(is_alike).map(Finding::id);
            return self.record(output, hit, Finding { like, ..own.clone() }).map(Sorted::New);
        };

        // It belongs to the finding, of those split off from the first, whose reduced cases it has all the operations of.
        let fits = |other: &Finding| {
            let is_contained =
                other.reduced_operations.as_ref().is_some_and(|them| them.is_subset(&own.shared_operations));
            is_contained && is_neighbour(&other) && other.cause.program == own.cause.program
        };
        let fitting = [first].into_iter().chain(0..output.findings.len()).find(|&index| fits(&output.findings[index]));
        let index = fitting.unwrap_or(first);
        let finding = &output.findings[index];
        if finding.cases.contains(&case.name) && self.earlier.held.iter().any(|(_, held)| held.name == case.name) {
            return Ok(Sorted::Counted);
        }
        let is_unlike = match finding.reduced_operations {
            Some(_) => fitting.is_none(),
            None => !finding.shared_operations.is_subset(&own.shared_operations),
        };
        let folder = output.folder_of(finding);
        let is_doubtful = (is_unlike || SAMPLED_HITS.contains(&(finding.count + 1)))
            && !finding.known
            && Finding::others(&folder)?.len() < MOST_OTHERS;
        let can_compare = finding.reduced_operations.is_some() && !finding.cause.is_exact();
        if is_doubtful {
            Finding::add_other(&folder, case, program)?;
        }
        output.count(index, own)?;
        Ok(if is_doubtful && can_compare { Sorted::Doubtful(index) } else { Sorted::Counted })
    }

    fn record(&self, output: &mut Output, hit: &Hit, finding: Finding) -> Result<usize> {
        output.add(finding, |finding, folder| {
            if let Some(stack) = &hit.diagnosis.stack {
                store::write_file(&folder.join(finding::STACK), stack.text.as_bytes())?;
            }
            let (case, program, failure) = hit.whole;
            finding.write_original(folder, self.rig, case, program, failure)
        })
    }

    /// Reduces and bisects the first case of a finding.
    fn explain(&self, index: usize, probe: &Probe, case: &Case, program: &Program) -> Result<()> {
        if !needs_explaining(&self.output().findings[index]) {
            return Ok(());
        }
        let start = Instant::now();
        match reduce::reduce(probe, case, program, start + self.options.reduce_time)? {
            Some(reduced) => self.add_reduction(index, probe, &reduced, start.elapsed()),
            None => {
                self.add_blame(index, || bisect::bisect(probe, program, &probe.failure.expected, &probe.failure.setup))
            }
        }
    }

    fn add_reduction(&self, index: usize, probe: &Probe, reduced: &Reduced, time: Duration) -> Result<()> {
        self.output()
            .update(index, |finding, folder| finding.add_reduction(folder, self.rig, reduced, time.as_secs_f64()))?;
        self.add_blame(index, || bisect::bisect(probe, &reduced.program, &reduced.expected, &reduced.setup))
    }

    fn add_blame(&self, index: usize, bisect: impl FnOnce() -> Result<bisect::Blame>) -> Result<()> {
        if interrupt::requested() {
            return Ok(());
        }
        let blame = bisect()?;
        self.output().update(index, |finding, folder| finding.add_blame(folder, blame))
    }

    /// Reduces a further case of a finding, and makes it a finding of its own if it turns out to be unlike the others.
    fn tell_apart(&self, index: usize, probe: &Probe, hit: Hit) -> Result<()> {
        let start = Instant::now();
        let deadline = match self.extent {
            Extent::Time(time) => (start + self.options.reduce_time).min(self.start + time),
            Extent::List(_) | Extent::Cases(_) => start + self.options.reduce_time,
        };
        let Some(reduced) = reduce::reduce(probe, hit.case, hit.program, deadline)? else { return Ok(()) };
        let telling = operations::telling(&reduced.program);

        let mut output = self.output();
        let folder = output.folder_of(&output.findings[index]);
        let kept = Case { name: hit.case.name.clone(), ..reduced.case.clone() };
        Finding::add_other(&folder, &kept, &reduced.program)?;
        let mut neighbours: Vec<usize> = (0..output.findings.len()).collect();
        neighbours.retain(|&other| output.findings[other].cause.shares_its_place_with(&hit.finding.cause));
        let is_alike = |&other: &usize| {
            output.findings[other].reduced_operations.as_ref().is_none_or(|them| operations::are_alike(them, &telling))
        };
        if let Some(alike) = neighbours.iter().copied().find(is_alike) {
            return output.update(alike, |finding, folder| {
                if let Some(shared) = finding.reduced_operations.as_mut().filter(|_| !telling.is_empty()) {
                    shared.retain(|operation| telling.contains(operation));
                }
                finding.save(folder)
            });
        }

        let mut own = hit.finding.clone();
        own.cause.operations = operations::to_name(&telling);
        own.known = self.known.lists(&own.cause.to_string());
        if neighbours.len() >= MOST_FINDINGS_OF_A_PLACE || output.find(&own.cause).is_some() {
            return Ok(());
        }
        let split = self.record(&mut output, &hit, own.clone())?;
        output.update(index, |finding, folder| finding.give_up(folder, hit.case))?;
        drop(output);
        self.announce(&own);
        self.add_reduction(split, probe, &reduced, start.elapsed())
    }

    /// Sorts the cases, and explains the findings, that a killed run left unfinished.
    pub(super) fn finish_earlier_work(&self) -> Result<()> {
        let findings = self.output().findings.clone();
        let unexplained = findings.iter().enumerate().filter(|(_, finding)| needs_explaining(finding));
        for (index, finding) in unexplained.filter(|_| !self.options.no_reduce && !interrupt::requested()) {
            let folder = Finding::smallest(&self.output().folder_of(finding));
            let case = Case::read_stored(&folder, finding.cases.first().cloned())?;
            if let Some((program, failure)) = self.run_again(&case)?
                && failure.symptom.kind == finding.kind
                && let Some(probe) = Probe::new(self.rig, &program, &failure)?
            {
                self.explain(index, &probe, &case, &program)?;
            }
        }
        for (folder, case) in self.earlier.held.iter().filter(|_| !interrupt::requested()) {
            // One that no longer fails stays where it is.
            if let Some((program, failure)) = self.run_again(case)? {
                self.investigate(case, &program, &failure, Instant::now(), Some(folder))?;
            }
        }
        Ok(())
    }

    fn run_again(&self, case: &Case) -> Result<Option<(Program, Failure)>> {
        let Ok(program) = build::build(case, &self.rig.javac)? else { return Ok(None) };
        let Verdict::Failed(failure) = compare::judge(self.rig, case, &program)?.verdict else { return Ok(None) };
        Ok(Some((program, *failure)))
    }
}

fn needs_explaining(finding: &Finding) -> bool {
    finding.blame.is_none() && !finding.known && finding.like.is_none()
}
