//! Times programs on ijen and on HotSpot, one run at a time.

pub mod heaps;
pub mod whole_runs;

use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use ijen::Jdk;
use indicatif::ProgressBar;

use crate::build::Program;
use crate::case::files;
use crate::console;
use crate::engine::{self, End, Run};
use crate::process::{self, janitor};

const LIMIT: Duration = Duration::from_secs(300);

pub struct Jvms {
    pub jdk: Jdk,
    pub ijen: Option<std::path::PathBuf>,
}

impl Jvms {
    fn ijen(&self) -> Command {
        let mut command = self.ijen.as_ref().map_or_else(engine::ijen::command, process::command);
        command.arg("--jdk").arg(self.jdk.home());
        command
    }
}

fn geometric_mean(ratios: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = ratios.len() as f64;
    (ratios.map(f64::ln).sum::<f64>() / count).exp()
}

/// One comparison: a configuration of ijen against some of HotSpot.
pub struct Timing {
    pub title: &'static str,
    ijen: &'static [&'static str],
    /// The heading and flags of each.
    rivals: &'static [(&'static str, &'static [&'static str])],
    budget: Duration,
}

impl Timing {
    pub fn warmed(budget: Duration) -> Timing {
        Timing {
            title: "warmed",
            ijen: &[],
            rivals: &[("java", &[]), ("java C1", &["-XX:TieredStopAtLevel=1"])],
            budget,
        }
    }

    pub fn interpreted(budget: Duration) -> Timing {
        Timing { title: "interp", ijen: &["-Xint"], rivals: &[("java -Xint", &["-Xint"])], budget }
    }
}

pub struct Row {
    program: String,
    /// On ijen, then on each rival.
    nanos: Vec<f64>,
}

impl Row {
    fn ratio(&self, rival: usize) -> f64 {
        self.nanos[rival + 1] / self.nanos[0]
    }
}

/// A row for each program that ran to the same result everywhere; the others are reported.
pub fn measure(jvms: &Jvms, programs: &[Program], timing: &Timing) -> Result<Vec<Row>> {
    let progress = ProgressBar::new(programs.len() as u64);
    let mut rows = Vec::new();
    for program in programs {
        progress.tick();
        match measure_one(jvms, program, timing) {
            Ok(row) => rows.push(row),
            Err(error) => {
                progress.suspend(|| console::note(&format!("{} ({}): {error:#}", program.main, timing.title)))
            }
        }
        progress.inc(1);
    }
    progress.finish_and_clear();
    Ok(rows)
}

fn measure_one(jvms: &Jvms, program: &Program, timing: &Timing) -> Result<Row> {
    let folder = janitor::scratch_folder()?;
    files::write(folder.path(), &program.files)?;
    let run = |name: &str, mut command: Command, flags: &[&str]| -> Result<(f64, Vec<String>)> {
        command.args(flags).args(&program.settings.flags).arg("-cp").arg(folder.path()).arg(&program.main);
        let run =
            Run::from(process::run(command.arg(timing.budget.as_millis().to_string()).current_dir(&folder), LIMIT)?);
        ensure!(run.end == End::Exit(0), "{name} ended with {}\n{}", run.end, run.stderr.trim_end());
        let output = String::from_utf8_lossy(&run.stdout);
        let own_time = output.lines().find_map(|line| line.strip_prefix("nanos=")?.parse().ok());
        let result = output.lines().filter(|line| !line.starts_with("nanos=")).map(str::to_owned).collect();
        Ok((own_time.unwrap_or(run.elapsed.as_nanos() as f64), result))
    };

    let mut ijen = jvms.ijen();
    // A profile saved by one run would carry over into the next.
    ijen.arg("-Xshare:off");
    let (own_nanos, result) = run("ijen", ijen, timing.ijen)?;
    let mut nanos = vec![own_nanos];
    for (name, flags) in timing.rivals {
        let (rival_nanos, expected) = run(name, process::command(jvms.jdk.tool("java")), flags)?;
        ensure!(result == expected, "ijen printed {result:?} but {name} printed {expected:?}");
        nanos.push(rival_nanos);
    }
    Ok(Row { program: program.main.clone(), nanos })
}

pub fn table(timing: &Timing, rows: &[Row]) -> Vec<Vec<String>> {
    let line = |first: &str, ijen: String, rival: &dyn Fn(usize) -> [String; 2]| {
        [first.to_owned(), ijen].into_iter().chain((0..timing.rivals.len()).flat_map(rival)).collect()
    };
    let millis = |nanos: f64| format!("{:.2}", nanos / 1e6);
    let mut table =
        vec![line(timing.title, "ijen".to_owned(), &|rival| [timing.rivals[rival].0.to_owned(), "ratio".to_owned()])];
    for row in rows {
        table.push(line(&row.program, millis(row.nanos[0]), &|rival| {
            [millis(row.nanos[rival + 1]), format!("{:.2}", row.ratio(rival))]
        }));
    }
    if rows.len() > 1 {
        let mean = |rival| geometric_mean(rows.iter().map(|row| row.ratio(rival)));
        table.push(line("geometric mean", String::new(), &|rival| [String::new(), format!("{:.2}", mean(rival))]));
    }
    table
}

pub fn json(timing: &Timing, rows: &[Row]) -> serde_json::Value {
    let names = || ["ijen"].into_iter().chain(timing.rivals.iter().map(|(name, _)| *name));
    rows.iter()
        .map(|row| (&row.program, names().zip(row.nanos.iter().copied()).collect::<serde_json::Value>()))
        .collect()
}
