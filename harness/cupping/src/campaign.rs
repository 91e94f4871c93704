//! The pipeline that `fuzz` and `check` put each case through: build, compare, find the cause, record, reduce, bisect.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Args;
use ijen_classfile::Opcode;
use indicatif::{ProgressBar, ProgressStyle};

use crate::build::{self, Program, classes};
use crate::case::{Case, files};
use crate::compare::rig::{Rig, RigOptions};
use crate::compare::{self, Failure, Judgement, Verdict};
use crate::console;
use crate::engine::{Engine, Mode};
use crate::report::finding::Finding;
use crate::report::output::Output;
use crate::report::summary::{self, Summary};
use crate::report::table;
use crate::triage::{Probe, bisect, cause, reduce};
use crate::{interrupt, process};

/// How stale the counts in `summary.json` may be if the run is killed.
const SAVE_INTERVAL: Duration = Duration::from_secs(10);

/// Enough for a few compile errors, and not for a stack trace of the compiler.
const REASON_LINES: usize = 15;

#[derive(Args)]
pub struct CampaignOptions {
    /// Modes to run, separated by commas [default: all but `default`, and those of --mode-flags]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    modes: Vec<Mode>,
    /// Cases to run side by side [default: one per processor]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Folder for the summary and the findings [default: cupping-out, or cupping-out-2 if that is taken, ...]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Neither reduce nor bisect findings
    #[arg(long)]
    no_reduce: bool,
    /// Time for reducing one finding
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = humantime::parse_duration)]
    reduce_time: Duration,
    /// Stop once there are this many distinct findings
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
    Cases(u64),
    Time(Duration),
}

pub struct Campaign {
    pub rig: Rig,
    options: CampaignOptions,
    jobs: usize,
}

/// A campaign while it runs.
struct Running<'a> {
    rig: &'a Rig,
    options: &'a CampaignOptions,
    output: Mutex<Output>,
    progress: ProgressBar,
    start: Instant,
    next_save: Mutex<Instant>,
    stop: AtomicBool,
}

impl Campaign {
    pub fn new(options: CampaignOptions) -> Result<Campaign> {
        let jobs = options.jobs.map_or_else(std::thread::available_parallelism, Ok)?.get();
        Ok(Campaign { rig: Rig::new(&options.rig, options.modes.clone(), jobs)?, options, jobs })
    }

    /// Examines `case(0)`, `case(1)` and so on, prints the closing table and returns the summary with the exit code.
    pub fn run(self, seed: u64, extent: Extent, case: impl Fn(u64) -> Case + Sync) -> Result<(Summary, ExitCode)> {
        interrupt::listen()?;
        let Campaign { rig, options, jobs } = self;
        let jdk = format!("JDK {} at {}", rig.jdk.version(), rig.jdk.home().display());
        let name = |engine: &dyn Engine| {
            engine.executable().map_or_else(|| "ijen".to_owned(), |java| java.display().to_string())
        };
        let summary =
            Summary { seed, jdk, target: name(&*rig.target), reference: name(&rig.reference), ..Summary::default() };
        let output = Output::create(options.out.as_deref(), summary)?;
        // `cargo run` turns into this process, which so inherits the time that it spent building.
        let (start, inherited_cpu) = (Instant::now(), process::cpu_time());
        let running = Running {
            rig: &rig,
            options: &options,
            output: Mutex::new(output),
            progress: progress_bar(extent)?,
            start,
            next_save: Mutex::new(start + SAVE_INTERVAL),
            stop: AtomicBool::new(false),
        };
        let next = AtomicU64::new(0);
        let outcomes =
            rayon::ThreadPoolBuilder::new().num_threads(jobs).stack_size(64 << 20).build()?.broadcast(|_| {
                running.work(extent, &next, &case).inspect_err(|_| running.stop.store(true, Ordering::Relaxed))
            });
        running.progress.finish_and_clear();

        let mut output = running.output.into_inner()?;
        // The servers' time counts once they have ended.
        drop(rig);
        output.summary.cpu_seconds = (process::cpu_time() - inherited_cpu).as_secs_f64();
        output.summary.seconds = start.elapsed().as_secs_f64();
        output.summary.finished = outcomes.iter().all(Result::is_ok);
        let saved = output.save();
        if output.summary.cases > 0 || output.summary.finished {
            console::print(&table::closing(&output.summary, &output.findings, &output.folder))?;
        }
        outcomes.into_iter().chain([saved]).collect::<Result<()>>()?;

        let Summary { cases, invalid, .. } = output.summary;
        ensure!(cases == 0 || invalid < cases, "none of the programs could be run");
        let skipped = output.summary.invalid + output.summary.not_comparable;
        let failed = !output.findings.is_empty() || options.strict && skipped > 0;
        Ok((output.summary, ExitCode::from(u8::from(failed))))
    }
}

fn progress_bar(extent: Extent) -> Result<ProgressBar> {
    let length = match extent {
        Extent::Cases(cases) => cases,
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

    fn work(&self, extent: Extent, next: &AtomicU64, case: impl Fn(u64) -> Case) -> Result<()> {
        while !self.stop.load(Ordering::Relaxed) && !interrupt::requested() {
            let index = next.fetch_add(1, Ordering::Relaxed);
            match extent {
                Extent::Cases(cases) if index < cases => self.progress.set_position(index),
                Extent::Time(time) if self.start.elapsed() < time => {
                    self.progress.set_position(self.start.elapsed().as_millis() as u64)
                }
                _ => break,
            }
            self.examine(&self.timed("generate", || case(index)))?;
        }
        Ok(())
    }

    fn timed<T>(&self, stage: &str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        summary::add(&mut self.output().summary.stage_microseconds, stage, start.elapsed().as_micros() as u64);
        result
    }

    fn examine(&self, case: &Case) -> Result<()> {
        let program = self.timed("build", || build::build(case, &self.rig.javac))?;
        let judgement = match &program {
            Ok(program) => self.timed("run", || compare::judge(self.rig, case, program))?,
            Err(reason) => Verdict::Invalid(reason.clone()).into(),
        };
        self.count(case, program.as_ref().ok(), &judgement)?;
        match (judgement.verdict, &program) {
            (Verdict::Failed(failure), Ok(program)) => self.timed("triage", || self.triage(case, program, &failure)),
            (Verdict::Invalid(reason), _) => self.skip(case, true, reason),
            (Verdict::NotComparable(reason), _) => self.skip(case, false, reason),
            _ => Ok(()),
        }
    }

    fn count(&self, case: &Case, program: Option<&Program>, judgement: &Judgement) -> Result<()> {
        let mut opcodes = [0; 256];
        for site in program.iter().flat_map(|program| classes::sites(&program.files)) {
            opcodes[site.opcode as usize] += 1;
        }
        let mut output = self.output();
        let summary = &mut output.summary;
        summary.cases += 1;
        for run in &judgement.runs {
            summary.add_run(run);
        }
        summary.note_duration(&case.name, judgement.runs.iter().map(|run| run.elapsed.as_secs_f64()).sum());
        for opcode in Opcode::ALL {
            summary::add(&mut summary.coverage, &format!("opcode.{}", opcode.name()), opcodes[opcode as usize]);
        }
        if let Some(tree) = &case.tree {
            let (generator, present) = (tree.generator(), tree.features());
            for feature in generator.features() {
                summary::add(
                    &mut summary.coverage,
                    &format!("{generator}.{feature}"),
                    present.contains(&feature).into(),
                );
            }
            let lines =
                files::with_extension(&case.files, ".java").map(|(_, text)| text.split(|&byte| byte == b'\n').count());
            let source = summary.sources.entry(generator.to_string()).or_default();
            summary::add(source, "cases", 1);
            summary::add(source, "lines", lines.sum::<usize>() as u64);
        }
        summary.sample(self.start.elapsed().as_secs_f64());
        let (cases, rate) = (summary.cases, summary.cases as f64 / summary.seconds);
        self.progress.set_message(format!("{cases} cases, {rate:.1}/s, {} findings", output.findings.len()));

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

    fn triage(&self, case: &Case, program: &Program, failure: &Failure) -> Result<()> {
        let held = self.output().hold(case)?;
        let probe = Probe::new(self.rig, program, failure)?;
        let (cause, also_needs) = cause::find(probe.as_ref(), case, program, failure)?;
        let finding = Finding::new(self.rig, case, failure, cause, also_needs);
        let news = format!("{}: {} in {}: {}", case.name, finding.cause, failure.mode, finding.first_difference);
        let write = |finding: &Finding, folder: &Path| finding.write_original(folder, self.rig, case, program, failure);
        let index = self.output().add(finding, write)?;
        std::fs::remove_dir_all(held)?;
        if index.is_some() || case.tree.is_none() {
            self.say(&news);
        }
        if self.options.max_findings.is_some_and(|most| self.output().findings.len() >= most.get()) {
            self.stop.store(true, Ordering::Relaxed);
        }
        let (Some(index), Some(probe)) = (index, probe.filter(|_| !self.options.no_reduce)) else { return Ok(()) };

        let start = Instant::now();
        let reduced = reduce::reduce(&probe, case, program, start + self.options.reduce_time)?;
        if let Some(reduced) = &reduced {
            self.update(index, |finding, folder| {
                finding.add_reduction(folder, self.rig, reduced, start.elapsed().as_secs_f64())
            })?;
        }
        if interrupt::requested() {
            return Ok(());
        }
        let blame = match &reduced {
            Some(reduced) => bisect::bisect(&probe, &reduced.program, &reduced.expected, &reduced.setup)?,
            None => bisect::bisect(&probe, program, &failure.expected, &failure.setup)?,
        };
        self.update(index, |finding, folder| finding.add_blame(folder, blame))
    }

    /// Changes a finding and its folder, which other workers may be counting hits in.
    fn update(&self, index: usize, change: impl FnOnce(&mut Finding, &Path) -> Result<()>) -> Result<()> {
        let mut output = self.output();
        let folder = output.folder_of(&output.findings[index]);
        change(&mut output.findings[index], &folder)
    }
}
