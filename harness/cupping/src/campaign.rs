//! The pipeline that `fuzz` and `check` put each case through: build, compare, find the cause, record, reduce, bisect.

mod budget;
mod corpus;
mod investigate;
mod parents;
pub mod sources;
mod steering;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Args;
use ijen_classfile::Opcode;
use indicatif::{ProgressBar, ProgressStyle};

use crate::build::{self, Program};
use crate::case::classes;
use crate::case::{Case, files};
use crate::compare::rig::{Rig, RigOptions};
use crate::compare::{self, Judgement, Stalls, Verdict};
use crate::console;
use crate::engine::{Counters, Engine, Mode};
use crate::report::known::{self, Known};
use crate::report::output::Output;
use crate::report::summary::{self, Progress, Summary};
use crate::report::table;
use crate::triage::operations;
use crate::{interrupt, process};
use budget::Budget;
use steering::Steering;

/// How stale the counts in `summary.json` may be if the run is killed.
const SAVE_INTERVAL: Duration = Duration::from_secs(10);

/// Enough for a few compile errors, and not for a stack trace of the compiler.
const REASON_LINES: usize = 15;

#[derive(Args)]
pub struct CampaignOptions {
    /// Modes to run, separated by commas; `cupping modes` lists them [default: all, with those of --mode-flags; `check` leaves out `default`, `parallel` and `cached`]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = Mode::named)]
    modes: Vec<Mode>,
    /// Cases to run side by side [default: one per processor]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Folder for the summary and the findings [default: cupping-out, or cupping-out-2 if that is taken, ...]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Go on with the run in --out, if there is one: keep its counts and findings, and take up its next case
    #[arg(long)]
    resume: bool,
    #[arg(long, value_name = "FILE", help = format!("{}. They are counted, but not reduced", known::HELP))]
    known: Option<PathBuf>,
    /// Neither reduce nor bisect findings
    #[arg(long)]
    no_reduce: bool,
    /// Time for reducing one finding
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = humantime::parse_duration)]
    reduce_time: Duration,
    /// Stop once there are this many new findings
    #[arg(long, value_name = "N")]
    max_findings: Option<NonZero<usize>>,
    /// Exit with 1 also if a case is invalid or not comparable
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    rig: RigOptions,
}

/// When a run ends.
#[derive(Clone, Copy)]
pub enum Extent {
    /// At the end of a list of this length.
    List(u64),
    /// After so many further cases of an endless sequence.
    Cases(u64),
    Time(Duration),
}

/// The cases of a run.
pub struct Plan {
    pub seed: u64,
    /// Differs from that of any other sequence, so that a run only resumes its own.
    pub sequence: String,
    pub extent: Extent,
}

/// Gives a run its cases, and may learn from how they fare.
pub trait Cases: Sync {
    fn case(&self, rig: &Rig, position: u64) -> Result<Case>;

    /// `time` is what the case took from its building to its verdict.
    fn learn(&self, _: &Case, _: &Judgement, _time: Duration) -> Result<()> {
        Ok(())
    }

    /// What it has counted since the last call.
    fn take_counts(&self) -> Counts {
        Counts::default()
    }
}

#[derive(Default)]
pub struct Counts {
    /// For the summary's fields of these names.
    pub corpus: Counters,
    pub coverage: Counters,
}

impl Cases for Vec<Case> {
    fn case(&self, _: &Rig, position: u64) -> Result<Case> {
        Ok(self[position as usize].clone())
    }
}

pub struct Campaign {
    pub rig: Rig,
    options: CampaignOptions,
    known: Known,
    jobs: usize,
}

/// A campaign while it runs.
struct Running<'a> {
    rig: &'a Rig,
    options: &'a CampaignOptions,
    known: &'a Known,
    cases: &'a dyn Cases,
    extent: Extent,
    jobs: usize,
    output: Mutex<Output>,
    /// What the folder held when this run took it.
    earlier: Earlier,
    queue: Mutex<Queue>,
    steering: Mutex<Steering>,
    budget: Mutex<Budget>,
    progress: ProgressBar,
    start: Instant,
    next_save: Mutex<Instant>,
    stop: AtomicBool,
}

struct Earlier {
    cases: u64,
    invalid: u64,
    failures: usize,
    /// The cases that a killed run was sorting, each with its folder. It may have got as far as counting them.
    held: Vec<(PathBuf, Case)>,
    seconds: f64,
    /// Less what this process has used so far: `cargo run` turns into it, and so passes on the time of its build.
    cpu_seconds: f64,
}

struct Queue {
    /// The positions that a killed run was working on.
    interrupted: BTreeSet<u64>,
    /// How many cases this run has taken.
    taken: u64,
}

impl Campaign {
    pub fn new(options: CampaignOptions) -> Result<Campaign> {
        let jobs = options.jobs.map_or_else(std::thread::available_parallelism, Ok)?.get();
        let known = Known::read(options.known.as_deref())?;
        Ok(Campaign { rig: Rig::new(&options.rig, options.modes.clone(), jobs)?, options, known, jobs })
    }

    /// The seed of the run that this one resumes.
    pub fn earlier_seed(&self) -> Option<u64> {
        self.options.resume.then(|| Output::seed_in(self.options.out.as_deref()))?
    }

    fn open_output(&self, plan: &Plan) -> Result<Output> {
        let Campaign { rig, options, known, .. } = self;
        let jdk = format!("JDK {} at {}", rig.jdk.version(), rig.jdk.home().display());
        let name = |engine: &dyn Engine| {
            engine.executable().map_or_else(|| "ijen".to_owned(), |java| java.display().to_string())
        };
        let (target, reference) = (name(&*rig.target), name(&rig.reference));
        let fresh = Summary { seed: plan.seed, jdk, target, reference, ..Summary::default() };
        let open = if options.resume { Output::resume } else { Output::create };
        let mut output = open(options.out.as_deref(), fresh)?;

        let Summary { seed, progress, cases, .. } = &mut output.summary;
        let is_through = matches!(plan.extent, Extent::List(length) if progress.next >= length);
        if progress.sequence != plan.sequence || is_through && progress.unfinished.is_empty() {
            // A summary that names no sequence has only its seed and its count to go by.
            let goes_on = progress.sequence.is_empty() && *seed == plan.seed && !matches!(plan.extent, Extent::List(_));
            let next = if goes_on { *cases } else { 0 };
            *progress = Progress { sequence: plan.sequence.clone(), next, unfinished: BTreeSet::new() };
        }
        *seed = plan.seed;
        output.mark(known)?;
        Ok(output)
    }

    /// Examines the cases and prints the closing table. Gives the exit code, and how many of this run's cases were invalid.
    pub fn run(self, plan: Plan, source: &dyn Cases) -> Result<(ExitCode, u64)> {
        interrupt::listen()?;
        let output = self.open_output(&plan)?;
        let Campaign { rig, options, known, jobs } = self;
        let Summary { cases, invalid, not_comparable, seconds, cpu_seconds, ref progress, .. } = output.summary;
        let cpu_seconds = cpu_seconds - process::cpu_time().as_secs_f64();
        let start = Instant::now();
        let running = Running {
            rig: &rig,
            options: &options,
            known: &known,
            cases: source,
            extent: plan.extent,
            jobs,
            earlier: Earlier {
                cases,
                invalid,
                failures: output.failures(),
                held: output.held()?,
                seconds,
                cpu_seconds,
            },
            queue: Mutex::new(Queue { interrupted: progress.unfinished.clone(), taken: 0 }),
            steering: Mutex::default(),
            budget: Mutex::default(),
            output: Mutex::new(output),
            progress: progress_bar(plan.extent)?,
            start,
            next_save: Mutex::new(start + SAVE_INTERVAL),
            stop: AtomicBool::new(false),
        };
        let workers = rayon::ThreadPoolBuilder::new().num_threads(jobs).stack_size(64 << 20).build()?;
        let outcomes = match workers.install(|| running.finish_earlier_work()) {
            Ok(()) => workers.broadcast(|_| running.work().inspect_err(|_| running.stop())),
            Err(error) => vec![Err(error)],
        };
        running.progress.finish_and_clear();

        let (mut output, earlier) = (running.output.into_inner()?, running.earlier);
        // The servers' time counts once they have ended.
        drop(rig);
        earlier.add_time(&mut output.summary, start);
        output.summary.finished = outcomes.iter().all(Result::is_ok);
        let saved = output.save();
        if output.summary.cases > 0 || output.summary.finished {
            console::print(&table::closing(&output.summary, &output.findings, &output.folder))?;
        }
        outcomes.into_iter().chain([saved]).collect::<Result<()>>()?;

        let (cases, invalid) = (output.summary.cases - earlier.cases, output.summary.invalid - earlier.invalid);
        ensure!(cases == 0 || invalid < cases, "none of the programs could be run");
        let skipped = invalid + output.summary.not_comparable - not_comparable;
        let failed = output.failures() > 0 || options.strict && skipped > 0;
        Ok((ExitCode::from(u8::from(failed)), invalid))
    }
}

impl Earlier {
    fn add_time(&self, summary: &mut Summary, start: Instant) {
        summary.seconds = self.seconds + start.elapsed().as_secs_f64();
        summary.cpu_seconds = self.cpu_seconds + process::cpu_time().as_secs_f64();
    }
}

fn progress_bar(extent: Extent) -> Result<ProgressBar> {
    let length = match extent {
        Extent::List(cases) | Extent::Cases(cases) => cases,
        Extent::Time(time) => time.as_millis() as u64,
    };
    let style =
        ProgressStyle::with_template("{elapsed_precise} [{bar:30}] {percent:>3}% {wide_msg}")?.progress_chars("=> ");
    let bar = ProgressBar::new(length).with_style(style).with_message("starting the JVMs");
    bar.enable_steady_tick(Duration::from_millis(250));
    Ok(bar)
}

impl Running<'_> {
    fn output(&self) -> MutexGuard<'_, Output> {
        self.output.lock().unwrap()
    }

    fn say(&self, line: &str) {
        self.progress.suspend(|| console::note(line));
    }

    fn stop(&self) {
        self.stop.store(true, Ordering::Relaxed);
    }

    fn work(&self) -> Result<()> {
        while let Some(position) = self.take_position() {
            let mut case = self.timed("generate", || self.cases.case(self.rig, position))?;
            self.rig.adapt(&mut case);
            self.examine(position, &case)?;
        }
        Ok(())
    }

    /// The position of the next case, unless the run is over.
    fn take_position(&self) -> Option<u64> {
        let (mut queue, mut output) = (self.queue.lock().unwrap(), self.output());
        let progress = &mut output.summary.progress;
        let (is_over, done) = match self.extent {
            Extent::List(length) => (progress.next >= length && queue.interrupted.is_empty(), progress.next),
            Extent::Cases(cases) => (queue.taken >= cases, queue.taken),
            Extent::Time(time) => (self.start.elapsed() >= time, self.start.elapsed().as_millis() as u64),
        };
        if is_over || self.stop.load(Ordering::Relaxed) || interrupt::requested() {
            return None;
        }
        self.progress.set_position(done);
        queue.taken += 1;
        let position = queue.interrupted.pop_first().unwrap_or(progress.next);
        progress.next = progress.next.max(position + 1);
        progress.unfinished.insert(position);
        Some(position)
    }

    /// The time that all workers have had, in earlier runs too.
    fn worker_seconds(&self) -> f64 {
        (self.earlier.seconds + self.start.elapsed().as_secs_f64()) * self.jobs as f64
    }

    fn timed<T>(&self, stage: &str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        summary::add(&mut self.output().summary.stage_microseconds, stage, start.elapsed().as_micros() as u64);
        result
    }

    fn examine(&self, position: u64, generated: &Case) -> Result<()> {
        let case = &*self.steered(generated);
        let before_building = Instant::now();
        let program = self.timed("build", || build::build(case, &self.rig.javac))?;
        if program.as_ref().is_ok_and(|program| self.avoids(position, program)) {
            return Ok(());
        }
        let start = Instant::now();
        let mut chosen = Vec::new();
        let judgement = match &program {
            Ok(program) => {
                let choose = |all: &[Mode]| {
                    chosen = self.modes(case, all);
                    chosen.clone()
                };
                self.timed("run", || compare::judge_in(self.rig, case, program, self.stalls(), choose))?
            }
            Err(reason) => Some(Verdict::Invalid(reason.clone()).into()),
        };
        let Some(judgement) = judgement else {
            self.budget.lock().unwrap().charge_stall(case, &chosen, start.elapsed());
            self.output().summary.avoid(position);
            return Ok(());
        };
        self.budget.lock().unwrap().charge(case, &judgement, before_building.elapsed());
        self.cases.learn(generated, &judgement, before_building.elapsed())?;
        // Once it is counted, no later run takes it up again.
        let held = matches!(judgement.verdict, Verdict::Failed(_)).then(|| self.output().hold(case)).transpose()?;
        self.count(position, case, program.as_ref().ok(), &judgement)?;
        match (judgement.verdict, &program) {
            (Verdict::Failed(failure), Ok(program)) => {
                self.timed("triage", || self.investigate(case, program, &failure, start, held.as_deref()))
            }
            (Verdict::Invalid(reason), _) => self.skip(case, true, reason),
            (Verdict::NotComparable(reason), _) => self.skip(case, false, reason),
            _ => Ok(()),
        }
    }

    /// Only a run for a given time leaves modes out, and only if the user has not named them.
    fn modes(&self, case: &Case, all: &[Mode]) -> Vec<Mode> {
        match self.extent {
            Extent::Time(_) if !self.rig.modes_are_fixed => {
                self.budget.lock().unwrap().choose(case, all, &self.output().findings)
            }
            _ => all.to_vec(),
        }
    }

    fn stalls(&self) -> Stalls {
        let is_timed = matches!(self.extent, Extent::Time(_));
        let abandons = is_timed && steering::hangs_are_costly(&self.output().findings, self.worker_seconds());
        if abandons { Stalls::Abandon } else { Stalls::Examine }
    }

    /// In a run for a given time, the case with the flags that keep it from a costly known fault.
    fn steered<'c>(&self, case: &'c Case) -> Cow<'c, Case> {
        let mut case = Cow::Borrowed(case);
        if let Extent::Time(_) = self.extent {
            for flag in steering::cures(&self.output().findings, self.worker_seconds()) {
                case.to_mut().settings.ijen_flags.push(flag);
            }
        }
        case
    }

    /// Only a run for a given time leaves cases out. Any other is to give the same findings each time.
    fn avoids(&self, position: u64, program: &Program) -> bool {
        let Extent::Time(_) = self.extent else { return false };
        let operations = operations::of(program);
        let (mut steering, mut output) = (self.steering.lock().unwrap(), self.output());
        let avoids = steering.avoids(&operations, &output.findings, self.worker_seconds());
        if avoids {
            output.summary.avoid(position);
        }
        avoids
    }

    fn count(&self, position: u64, case: &Case, program: Option<&Program>, judgement: &Judgement) -> Result<()> {
        let mut opcodes = [0; 256];
        for site in program.iter().flat_map(|program| classes::sites(&program.files)) {
            opcodes[site.opcode as usize] += 1;
        }
        let mut output = self.output();
        let summary = &mut output.summary;
        summary.cases += 1;
        summary.progress.unfinished.remove(&position);
        for run in &judgement.runs {
            summary.add_run(run);
        }
        let Counts { corpus, coverage } = self.cases.take_counts();
        summary::add_all(&mut summary.corpus, &corpus);
        summary::add_all(&mut summary.coverage, &coverage);
        summary.note_duration(&case.name, judgement.runs.iter().map(|run| run.elapsed.as_secs_f64()).sum());
        for opcode in Opcode::ALL {
            summary::add(&mut summary.coverage, &format!("opcode.{}", opcode.name()), opcodes[opcode as usize]);
        }
        if let Some(tree) = &case.tree {
            let (generator, present) = (tree.generator(), tree.features());
            for feature in generator.features() {
                let name = format!("{}.{feature}", generator.family());
                summary::add(&mut summary.coverage, &name, present.contains(&feature).into());
            }
            let lines =
                files::with_extension(&case.files, ".java").map(|(_, text)| text.split(|&byte| byte == b'\n').count());
            let source = summary.sources.entry(generator.to_string()).or_default();
            summary::add(source, "cases", 1);
            summary::add(source, "lines", lines.sum::<usize>() as u64);
        }
        self.earlier.add_time(summary, self.start);
        summary.sample();
        let (cases, rate) = (summary.cases, summary.cases as f64 / summary.seconds);
        self.progress.set_message(format!("{cases} cases, {rate:.1}/s, {} findings", output.failures()));

        let mut next_save = self.next_save.lock().unwrap();
        if Instant::now() > *next_save {
            *next_save = Instant::now() + SAVE_INTERVAL;
            output.save()?;
        }
        Ok(())
    }

    fn skip(&self, case: &Case, invalid: bool, reason: String) -> Result<()> {
        let reason = reason.lines().take(REASON_LINES).collect::<Vec<_>>().join("\n");
        self.say(&format!("{}: {}: {reason}", case.name, if invalid { "invalid" } else { "not comparable" }));
        self.output().skip(case, invalid, reason)
    }
}
