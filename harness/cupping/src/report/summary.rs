//! `summary.json`: everything that a run counted.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::compare::ModeRun;
use crate::compare::rules::Kind;
use crate::engine::{COMBINATION, Counters, Mode, seed_option};
use crate::store::Format;

/// The counters that every mode has, whatever its JVM reports.
pub const MODE_COUNTERS: [&str; 6] = ["runs", "compiled", "osr_entries", "deopts", "collections", "bailouts"];

/// The timeline is thinned to this many points, so that a long run's summary stays small.
const MOST_SAMPLES: usize = 400;
const SLOWEST_LISTED: usize = 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub format: Format,
    pub seed: u64,
    pub jdk: String,
    pub target: String,
    pub reference: String,
    /// False while it runs, and if it was killed.
    pub finished: bool,
    pub cases: u64,
    pub invalid: u64,
    pub not_comparable: u64,
    /// Cases that were not run, since they looked like those of a finding that had taken much time.
    pub avoided: u64,
    /// Where `--resume` goes on.
    pub progress: Progress,
    pub seconds: f64,
    /// Of the harness and all its children.
    pub cpu_seconds: f64,
    /// For each generator, its `cases` and the `lines` of its Java sources.
    pub sources: BTreeMap<String, Counters>,
    /// The `mutants` and `offspring` that ran, the cases that were `kept`, and the programs that were `skipped` as
    /// parents since they do not build.
    pub corpus: Counters,
    /// Time that workers spent in each stage of the pipeline.
    pub stage_microseconds: Counters,
    pub modes: BTreeMap<Mode, Counters>,
    /// For each mode, the flags that the target was started with, each with its number of runs.
    pub flags: BTreeMap<Mode, Counters>,
    /// How often each opcode, feature, pass, rewrite, deoptimization reason and OSR situation came up.
    pub coverage: Counters,
    /// Seconds since the start, and the cases done by then.
    pub timeline: Vec<(f64, u64)>,
    /// The cases whose runs took longest, with their seconds.
    pub slowest: Vec<(String, f64)>,
    pub findings: Vec<FindingEntry>,
    /// The first cases that were invalid or not comparable.
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FindingEntry {
    pub id: String,
    pub kind: Kind,
    pub signature: String,
    pub count: u64,
    /// Relative to the output folder.
    pub path: String,
    /// The id of the finding that heads its group.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duplicate_of: Option<String>,
    /// It is listed in the file of `--known`.
    #[serde(default)]
    pub known: bool,
}

/// Which cases of a sequence have been run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Progress {
    /// Tells this sequence from others.
    pub sequence: String,
    /// Every position below this one has been started.
    pub next: u64,
    /// Those that have not been counted yet.
    pub unfinished: BTreeSet<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Skipped {
    pub case: String,
    pub invalid: bool,
    pub reason: String,
}

pub fn add(counters: &mut Counters, name: &str, amount: u64) {
    match counters.get_mut(name) {
        Some(count) => *count += amount,
        None => counters.extend([(name.to_owned(), amount)]),
    }
}

pub fn add_all(counters: &mut Counters, more: &Counters) {
    for (name, &amount) in more {
        add(counters, name, amount);
    }
}

/// A seed differs from case to case, and listing each would make the summary grow without end.
fn without_seed(flag: &str) -> String {
    seed_option(flag).map_or_else(|| flag.to_owned(), |name| format!("{name}=SEED"))
}

impl Summary {
    /// Counts the case at this position as left out.
    pub fn avoid(&mut self, position: u64) {
        self.avoided += 1;
        self.progress.unfinished.remove(&position);
    }

    pub fn add_run(&mut self, run: &ModeRun) {
        let flags = self.flags.entry(run.mode).or_default();
        for flag in run.flags.iter().map(|flag| without_seed(flag)).collect::<BTreeSet<_>>() {
            add(flags, &flag, 1);
        }
        let mode = self.modes.entry(run.mode).or_insert_with(|| MODE_COUNTERS.map(|name| (name.to_owned(), 0)).into());
        add(mode, "runs", 1);
        add(mode, "microseconds", run.elapsed.as_micros() as u64);
        for (name, &amount) in run.counters.iter().filter(|(name, _)| !name.starts_with(COMBINATION)) {
            if let Some(level) = name.strip_prefix("callers.level") {
                let is_intended = run.mode.intended_level() == level.parse().ok();
                add(mode, "checksums", amount);
                add(mode, "checksums_in_level", if is_intended { amount } else { 0 });
                continue;
            }
            let per_mode = !name.contains('.') || name.starts_with("compiled.");
            add(if per_mode { mode } else { &mut self.coverage }, name, amount);
        }
    }

    pub fn note_duration(&mut self, case: &str, seconds: f64) {
        let place = self.slowest.partition_point(|(_, slower)| *slower >= seconds);
        self.slowest.insert(place, (case.to_owned(), seconds));
        self.slowest.truncate(SLOWEST_LISTED);
    }

    /// Notes how many cases are done by now.
    pub fn sample(&mut self) {
        let seconds = self.seconds;
        if self.timeline.len() >= MOST_SAMPLES {
            self.timeline = self.timeline.iter().copied().step_by(2).collect();
        }
        let interval = (seconds * 2.0 / MOST_SAMPLES as f64).max(1.0);
        if self.timeline.last().is_none_or(|&(last, _)| seconds - last >= interval) {
            self.timeline.push(((seconds * 10.0).round() / 10.0, self.cases));
        }
    }

    fn cases_done_by(&self, seconds: f64) -> u64 {
        self.timeline.iter().rfind(|sample| sample.0 <= seconds).map_or(0, |sample| sample.1)
    }

    /// Adds the counts of a shard that ran beside this one. Findings are joined with their folders.
    pub fn merge(&mut self, shard: &Summary) {
        let longer = if self.seconds > shard.seconds { &self.timeline } else { &shard.timeline };
        self.timeline =
            longer.iter().map(|&(time, _)| (time, self.cases_done_by(time) + shard.cases_done_by(time))).collect();
        self.finished &= shard.finished;
        self.cases += shard.cases;
        self.avoided += shard.avoided;
        self.invalid += shard.invalid;
        self.not_comparable += shard.not_comparable;
        self.seconds = self.seconds.max(shard.seconds);
        self.cpu_seconds += shard.cpu_seconds;
        for (name, counters) in &shard.sources {
            add_all(self.sources.entry(name.clone()).or_default(), counters);
        }
        for (&mode, counters) in &shard.modes {
            add_all(self.modes.entry(mode).or_default(), counters);
        }
        for (&mode, flags) in &shard.flags {
            add_all(self.flags.entry(mode).or_default(), flags);
        }
        add_all(&mut self.stage_microseconds, &shard.stage_microseconds);
        add_all(&mut self.coverage, &shard.coverage);
        add_all(&mut self.corpus, &shard.corpus);
        for (case, seconds) in &shard.slowest {
            self.note_duration(case, *seconds);
        }
        self.skipped.extend(shard.skipped.iter().cloned());
    }

    /// The coverage counters by what comes before the dot in their names.
    pub fn coverage_groups(&self) -> BTreeMap<&str, Vec<(&str, u64)>> {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (name, &count) in &self.coverage {
            let (group, name) = name.split_once('.').unwrap_or(("other", name));
            groups.entry(group).or_default().push((name, count));
        }
        groups
    }
}
