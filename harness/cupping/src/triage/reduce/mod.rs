//! Shrinks a case while it fails in the same way: on its generator's tree if it has one, then on its text.

mod bytecode;
mod source;

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use anyhow::Result;
use ijen_classfile::Opcode;

use super::{Probe, cause, first_true, minimize, opcodes, passes};
use crate::build::{self, Program};
use crate::case::Case;
use crate::case::Tree;
use crate::case::files::Files;
use crate::compare::rules::{self, Kind};
use crate::engine::{End, Engine, Run, Setup};
use crate::interrupt;

/// Each time that a slow candidate was taken for a hang, the next ones get this many times longer.
const PATIENCE_STEP: u32 = 3;
/// Under stress a candidate is tried with this many seeds.
const SEEDS: u64 = 4;
/// Seeds that differ by this give a mode the same flags otherwise.
const SEED_STEP: u64 = 4;

pub struct Reduced {
    pub case: Case,
    pub program: Program,
    /// That of the failure, with this case's seed and less the flags that the original case asked for and this one does not.
    pub setup: Setup,
    pub expected: Run,
    pub actual: Run,
}

struct Reducer<'a> {
    probe: &'a Probe<'a>,
    /// A candidate that does not behave in these setups as the original did has slipped to another bug.
    guards: Vec<(Setup, bool)>,
    opcode: Option<Opcode>,
    /// The flags that the original case asks for.
    own_flags: Vec<String>,
    /// The case's seed steers the failure's mode.
    is_seeded: bool,
    /// Each candidate that is kept must fail in a fresh process too.
    confirms: bool,
    /// Hashes of the candidates that did not fail.
    rejected: HashSet<u64>,
    hasher: RandomState,
    deadline: Instant,
    /// How long a run of the last candidate that was kept takes.
    usual: Duration,
    /// A multiple of the time after which a candidate counts as a hang.
    patience: u32,
    /// The last candidate that failed. For a hang all of them, since the later ones may be merely slow.
    kept: Vec<Reduced>,
}

/// Whether a candidate still fails.
type Accepts<'a> = &'a mut dyn FnMut(&Files) -> Result<bool>;

/// The smallest case found by `deadline`, if any is smaller.
pub fn reduce(probe: &Probe, case: &Case, program: &Program, deadline: Instant) -> Result<Option<Reduced>> {
    let allowed = deadline.saturating_duration_since(Instant::now());
    match attempt(probe, case, program, deadline, false)? {
        Some(best) if !probe.repeats_alone(&best.program, &best.expected, &best.setup)? => {
            attempt(probe, case, program, Instant::now() + allowed, true)
        }
        best => Ok(best),
    }
}

fn attempt(
    probe: &Probe,
    case: &Case,
    program: &Program,
    deadline: Instant,
    confirms: bool,
) -> Result<Option<Reduced>> {
    let (guards, opcode) = (passes::guards(probe, program)?, opcodes::guilty(probe, program)?);
    let (rejected, hasher) = Default::default();
    let own_flags = case.settings.ijen_flags.clone();
    let reseeded = |step| cause::with_seed(&probe.failure.setup, case.settings.seed.wrapping_add(step));
    let is_seeded =
        probe.rig.target.abilities().seeds_stress && reseeded(0) == probe.failure.setup && reseeded(1) != reseeded(0);
    let (usual, kept) = (probe.limit, Vec::new());
    let mut reducer = Reducer {
        probe,
        guards,
        opcode,
        own_flags,
        is_seeded,
        confirms,
        rejected,
        hasher,
        deadline,
        usual,
        patience: 1,
        kept,
    };
    let mut case = case.clone();
    case.settings.main = Some(program.main.clone());
    reducer.shrink(case.clone())?;
    while probe.seeks_a_hang() && reducer.drop_slow_candidates()? && !reducer.is_out_of_time() {
        reducer.patience = reducer.patience.saturating_mul(PATIENCE_STEP);
        reducer.rejected.clear();
        reducer.shrink(reducer.best_or(case.clone()))?;
    }
    Ok(reducer.kept.pop())
}

impl Reducer<'_> {
    fn best_or(&self, case: Case) -> Case {
        self.kept.last().map_or(case, |best| best.case.clone())
    }

    fn shrink(&mut self, mut case: Case) -> Result<()> {
        if let Some(tree) = &case.tree {
            let mut outcome = Ok(false);
            tree.reduce(&mut |tree| {
                if outcome.is_err() || self.is_out_of_time() {
                    return false;
                }
                outcome = self.accepts(Case { files: tree.files(), tree: Some(tree), ..case.clone() });
                matches!(outcome, Ok(true))
            });
            outcome?;
            case = self.best_or(case);
        }
        // The case's own flags steer a generator's scaffolding, and may stand in the way of taking it apart.
        self.drop_flags(&mut case)?;
        let is_generated = case.tree.is_some();
        while !case.tree.as_ref().is_some_and(Tree::is_fragile) {
            // A tree's reducer has to keep whatever makes its programs valid by construction; the text's need not.
            let mut accepts = |files: &Files| self.accepts(Case { files: files.clone(), tree: None, ..case.clone() });
            let files = bytecode::reduce(case.readable_files(), &mut accepts)?;
            source::reduce(files, is_generated, &mut accepts)?;
            case = self.best_or(case);
            if !self.drop_flags(&mut case)? {
                break;
            }
        }
        Ok(())
    }

    /// Goes back to the last candidate that hangs for as long as the original did. Gives whether any had to go.
    fn drop_slow_candidates(&mut self) -> Result<bool> {
        // Most that are merely slow end within seconds, and a true hang takes the whole limit each time.
        let is_any_slow = self.drop_those_that_end(&self.probe.patient())?;
        let is_last_chance = !is_any_slow || self.is_out_of_time();
        Ok(is_last_chance && self.drop_those_that_end(&self.probe.conclusive())? || is_any_slow)
    }

    fn drop_those_that_end(&mut self, probe: &Probe) -> Result<bool> {
        let count = self.kept.len();
        let hangs = |kept: &Reduced| probe.fails(&kept.program, &kept.expected, &kept.setup);
        if self.kept.last().map_or(Ok(true), hangs)? {
            return Ok(false);
        }
        // Only a true hang takes the whole limit, so the search starts from the end and doubles its step.
        let mut slow_from = count - 1;
        let mut step = 1;
        while slow_from >= step && !hangs(&self.kept[slow_from - step])? {
            (slow_from, step) = (slow_from - step, step * 2);
        }
        let unknown = (slow_from + 1).saturating_sub(step)..slow_from;
        let slow_from = first_true(unknown, |index| Ok(!hangs(&self.kept[index])?))?;
        self.kept.truncate(slow_from);
        Ok(true)
    }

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

    /// The failure's setup, or a guard's, as it is for a candidate.
    fn setup_for(&self, case: &Case, setup: &Setup) -> Setup {
        let mut setup = if self.is_seeded { cause::with_seed(setup, case.settings.seed) } else { setup.clone() };
        setup.flags.retain(|flag| !self.own_flags.contains(flag) || case.settings.ijen_flags.contains(flag));
        setup
    }

    /// The reference's run and the target's, if they show the failure. It leaves the seed that they need in `case`.
    fn failing_runs(&self, probe: &Probe, case: &mut Case, program: &Program) -> Result<Option<[Run; 2]>> {
        let first = self.kept.last().map_or(case.settings.seed, |best| best.case.settings.seed);
        // Any edit moves the points at which stress strikes. On the tree, most candidates have lost the bug itself.
        let seeds = if self.is_seeded && case.tree.is_none() { SEEDS } else { 1 };
        let mut reference = None;
        for attempt in 0..seeds {
            case.settings.seed = first.wrapping_add(attempt * SEED_STEP);
            // The target goes first, because a candidate that never ends would cost the reference its warm process.
            let actual = probe.run(program, &self.setup_for(case, &probe.failure.setup))?;
            match (probe.failure.symptom.kind, &actual.end) {
                (Kind::Hang, End::Timeout) | (Kind::Crash, End::Crash(_)) => {}
                (_, End::Timeout | End::Flood) => break,
                (Kind::Hang | Kind::Crash, _) => continue,
                _ => {}
            }
            let Some(expected) = (if reference.is_some() { reference } else { probe.expected(program)? }) else {
                break;
            };
            if probe.shows_failure(&expected, &actual) {
                return Ok(Some([expected, actual]));
            }
            reference = Some(expected);
        }
        Ok(None)
    }

    fn keep_if_failing(&mut self, mut case: Case) -> Result<bool> {
        let probe = &self.probe.impatient(self.usual, self.patience);
        let Ok(mut program) = build::build(&case, &probe.rig.javac)? else { return Ok(false) };
        let Some([expected, actual]) = self.failing_runs(probe, &mut case, &program)? else { return Ok(false) };
        program.settings.seed = case.settings.seed;
        // No run of a hang says how long it should take, except one in which it is cured.
        let mut usual = if actual.end == End::Timeout { expected.elapsed } else { actual.elapsed };
        for (setup, fails) in &self.guards {
            let run = probe.run(&program, &self.setup_for(&case, setup))?;
            if probe.shows_failure(&expected, &run) != *fails {
                return Ok(false);
            }
            usual = if run.end == End::Timeout { usual } else { usual.max(run.elapsed) };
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
        let setup = self.setup_for(&case, &probe.failure.setup);
        if self.confirms && !probe.repeats_alone(&program, &expected, &setup)? {
            return Ok(false);
        }
        self.usual = usual;
        if !probe.seeks_a_hang() {
            self.kept.clear();
        }
        self.kept.push(Reduced { case, program, setup, expected, actual });
        Ok(true)
    }
}

/// `files` with another content for one of them.
fn replaced(files: &Files, path: &str, text: &str) -> Files {
    let mut files = files.clone();
    files.insert(path.to_owned(), text.into());
    files
}
