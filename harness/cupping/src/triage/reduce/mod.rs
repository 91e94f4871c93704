//! Shrinks a case while it fails in the same way: on its generator's tree if it has one, then on its text.

mod bytecode;
mod source;

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::time::Instant;

use anyhow::Result;
use ijen_classfile::Opcode;

use super::{Probe, minimize, opcodes, passes};
use crate::build::{self, Program};
use crate::case::Case;
use crate::case::files::Files;
use crate::compare::rules::{self, Kind};
use crate::engine::{End, Engine, Run, Setup};
use crate::interrupt;

pub struct Reduced {
    pub case: Case,
    pub program: Program,
    /// That of the failure, less the flags that the original case asked for and this one does not.
    pub setup: Setup,
    pub expected: Run,
    pub actual: Run,
}

/// Keeps the last candidate that failed.
struct Reducer<'a> {
    probe: &'a Probe<'a>,
    /// A candidate that does not behave in these setups as the original did has slipped to another bug.
    guards: Vec<(Setup, bool)>,
    opcode: Option<Opcode>,
    /// The flags that the original case asks for.
    own_flags: Vec<String>,
    /// Hashes of the candidates that did not fail.
    rejected: HashSet<u64>,
    hasher: RandomState,
    deadline: Instant,
    best: Option<Reduced>,
}

/// Whether a candidate still fails.
type Accepts<'a> = &'a mut dyn FnMut(&Files) -> Result<bool>;

/// The smallest case found by `deadline`, if any is smaller.
pub fn reduce(probe: &Probe, case: &Case, program: &Program, deadline: Instant) -> Result<Option<Reduced>> {
    let (guards, opcode) = (passes::guards(probe, program)?, opcodes::guilty(probe, program)?);
    let (rejected, hasher) = Default::default();
    let own_flags = case.settings.ijen_flags.clone();
    let mut reducer = Reducer { probe, guards, opcode, own_flags, rejected, hasher, deadline, best: None };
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
    // The case's own flags steer a generator's scaffolding, and may stand in the way of taking it apart.
    reducer.drop_flags(&mut case)?;
    let is_generated = case.tree.is_some();
    loop {
        // A tree's reducer has to keep whatever makes its programs valid by construction; the text's need not.
        let mut accepts = |files: &Files| reducer.accepts(Case { files: files.clone(), tree: None, ..case.clone() });
        let files = bytecode::reduce(case.readable_files(), &mut accepts)?;
        source::reduce(files, is_generated, &mut accepts)?;
        case = reducer.best.as_ref().map_or(case, |best| best.case.clone());
        if !reducer.drop_flags(&mut case)? {
            break;
        }
    }
    Ok(reducer.best)
}

impl Reducer<'_> {
    fn is_out_of_time(&self) -> bool {
        Instant::now() > self.deadline || interrupt::requested()
    }

    /// Whether any could go.
    fn drop_flags(&mut self, case: &mut Case) -> Result<bool> {
        let before = case.settings.ijen_flags.len();
        case.settings.ijen_flags = minimize(case.settings.ijen_flags.clone(), |flags| {
            let mut case = case.clone();
            case.settings.ijen_flags = flags.to_vec();
            self.accepts(case)
        })?;
        Ok(case.settings.ijen_flags.len() < before)
    }

    fn accepts(&mut self, case: Case) -> Result<bool> {
        let hash = self.hasher.hash_one((&case.files, &case.settings.ijen_flags));
        let is_kept = !self.is_out_of_time() && !self.rejected.contains(&hash) && self.keep_if_failing(case)?;
        self.rejected.extend((!is_kept).then_some(hash));
        Ok(is_kept)
    }

    fn keep_if_failing(&mut self, case: Case) -> Result<bool> {
        let probe = self.probe;
        let Ok(program) = build::build(&case, &probe.rig.javac)? else { return Ok(false) };
        let for_case = |setup: &Setup| {
            let mut setup = setup.clone();
            setup.flags.retain(|flag| !self.own_flags.contains(flag) || case.settings.ijen_flags.contains(flag));
            setup
        };
        let setup = for_case(&probe.failure.setup);
        // The target goes first, because a candidate that never ends would cost the reference its warm process.
        let actual = probe.run(&program, &setup)?;
        let may_fail = match probe.failure.symptom.kind {
            Kind::Hang => actual.end == End::Timeout,
            Kind::Crash => matches!(actual.end, End::Crash(_)),
            _ => !matches!(actual.end, End::Timeout | End::Flood),
        };
        let Some(expected) = (if may_fail { probe.expected(&program)? } else { None }) else { return Ok(false) };
        if !probe.shows_failure(&expected, &actual) {
            return Ok(false);
        }
        for (setup, fails) in &self.guards {
            if probe.fails(&program, &expected, &for_case(setup))? != *fails {
                return Ok(false);
            }
        }
        if let Some(opcode) = self.opcode
            && !opcodes::is_behind(probe, &program, opcode)?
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
        self.best = Some(Reduced { case, program, setup, expected, actual });
        Ok(true)
    }
}

/// `files` with another content for one of them.
fn replaced(files: &Files, path: &str, text: &str) -> Files {
    let mut files = files.clone();
    files.insert(path.to_owned(), text.into());
    files
}
