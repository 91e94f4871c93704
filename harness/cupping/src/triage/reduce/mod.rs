//! Shrinks a case while it fails in the same way: on its generator's tree if it has one, then on its text.

mod bytecode;
mod source;

use std::time::Instant;

use anyhow::Result;

use super::Probe;
use crate::build::{self, Program};
use crate::case::Case;
use crate::case::files::Files;
use crate::compare::rules;
use crate::engine::{Engine, Run};
use crate::interrupt;

pub struct Reduced {
    pub case: Case,
    pub program: Program,
    pub expected: Run,
    pub actual: Run,
}

/// Keeps the last candidate that failed.
struct Reducer<'a> {
    probe: &'a Probe<'a>,
    /// A flag with which the original did not fail. A candidate that fails with it has slipped to another bug.
    cure: Option<String>,
    deadline: Instant,
    best: Option<Reduced>,
}

/// Whether a candidate still fails.
type Accepts<'a> = &'a mut dyn FnMut(&Files) -> Result<bool>;

/// The smallest case found by `deadline`, if any is smaller.
pub fn reduce(
    probe: &Probe,
    case: &Case,
    program: &Program,
    pass: Option<&str>,
    deadline: Instant,
) -> Result<Option<Reduced>> {
    let mut cure = pass.filter(|_| probe.rig.target.is_ijen()).map(|pass| format!("-XX:DisablePass={pass}"));
    if let Some(flag) = &cure
        && probe.fails(program, &probe.failure.expected, &probe.failure.setup.with_flag(flag.clone()))?
    {
        cure = None;
    }
    let mut reducer = Reducer { probe, cure, deadline, best: None };
    let mut case = case.clone();
    case.settings.main = Some(program.main.clone());

    if let Some(tree) = &case.tree {
        let mut outcome = Ok(false);
        tree.reduce(&mut |tree| {
            if outcome.is_err() || reducer.is_out_of_time() {
                return false;
            }
            outcome = reducer.accepts(Case { files: tree.files(), tree: Some(tree), ..case.clone() });
            matches!(outcome, Ok(true))
        });
        outcome?;
        case = reducer.best.as_ref().map_or(case, |best| best.case.clone());
    }
    // A tree's reducer has to keep whatever makes its programs valid by construction; the text's need not.
    let mut accepts = |files: &Files| reducer.accepts(Case { files: files.clone(), tree: None, ..case.clone() });
    let files = bytecode::reduce(case.readable_files(), &mut accepts)?;
    source::reduce(files, &mut accepts)?;
    Ok(reducer.best)
}

impl Reducer<'_> {
    fn is_out_of_time(&self) -> bool {
        Instant::now() > self.deadline || interrupt::requested()
    }

    fn accepts(&mut self, case: Case) -> Result<bool> {
        if self.is_out_of_time() {
            return Ok(false);
        }
        let (probe, setup) = (self.probe, &self.probe.failure.setup);
        let Ok(program) = build::build(&case, &probe.rig.javac)? else { return Ok(false) };
        let Some(expected) = probe.expected(&program)? else { return Ok(false) };
        let actual = probe.run(&program, setup)?;
        if !probe.shows_failure(&expected, &actual) {
            return Ok(false);
        }
        if let Some(cure) = &self.cure
            && probe.fails(&program, &expected, &setup.with_flag(cure.clone()))?
        {
            return Ok(false);
        }
        // Cutting text can leave a program that prints an identity hash, which would differ on any JVM.
        if case.tree.is_none() {
            let again = probe.rig.reference.run(&program, &probe.rig.perturbed_reference(), probe.limit)?;
            if rules::difference(&expected, &again).is_some() {
                return Ok(false);
            }
        }
        self.best = Some(Reduced { case, program, expected, actual });
        Ok(true)
    }
}

/// `files` with another content for one of them.
fn replaced(files: &Files, path: &str, text: &str) -> Files {
    let mut files = files.clone();
    files.insert(path.to_owned(), text.into());
    files
}
