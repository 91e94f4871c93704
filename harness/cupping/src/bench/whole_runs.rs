//! Measures whole processes, from start to exit: ijen's first and repeated run, and HotSpot without and with an AOT cache.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{Jvms, LIMIT, geometric_mean};
use crate::build::Program;
use crate::case::files::{self, Files};
use crate::engine::{End, Run};
use crate::process::{self, janitor};

/// The first is what the others are compared with.
const CONTENDERS: [&str; 4] = ["java", "ijen, first run", "ijen, repeated", "java with AOT cache"];
const MEASURES: [(&str, &str); 3] = [("wall", "ms"), ("CPU", "ms"), ("peak memory", "MiB")];

/// By measure.
type Sample = [f64; MEASURES.len()];

pub struct Application {
    name: String,
    /// What follows `java` on the command line.
    arguments: Vec<String>,
    /// Every run starts in a fresh copy of these.
    files: Files,
}

impl Application {
    /// In a jar, since HotSpot's AOT cache takes no classes from folders.
    pub fn packed(jvms: &Jvms, program: &Program) -> Result<Application> {
        let folder = janitor::scratch_folder()?;
        files::write(&folder.path().join("classes"), &program.files)?;
        let mut jar = process::command(jvms.jdk.tool("jar"));
        measure("jar", jar.args(["cf", "program.jar", "-C", "classes", "."]).current_dir(&folder))?;
        Ok(Application {
            name: program.main.clone(),
            arguments: vec!["-cp".into(), "program.jar".into(), program.main.clone()],
            files: files::read_folder(folder.path(), |name| name == "program.jar")?,
        })
    }

    /// Each line is `NAME: ARGUMENTS` or a `#` comment. The programs run in a copy of the file's folder.
    pub fn read_list(path: &Path) -> Result<Vec<Application>> {
        let text = files::decode(&files::read(path)?);
        let files = files::read_folder(std::path::absolute(path)?.parent().unwrap_or(path), |_| true)?;
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let parse = |line: &str| {
            let parts = line.split_once(':').and_then(|(name, arguments)| Some((name, shlex::split(arguments)?)));
            let (name, arguments) =
                parts.with_context(|| format!("{}: `{line}` is not `NAME: ARGUMENTS`", path.display()))?;
            Ok(Application { name: name.to_owned(), arguments, files: files.clone() })
        };
        lines.map(parse).collect()
    }

    /// Undoes what a run has done to the folder. An unchanged file keeps its date, which the AOT cache checks.
    fn restore(&self, folder: &Path) -> Result<()> {
        let mut changed = self.files.clone();
        for entry in walkdir::WalkDir::new(folder)
            .into_iter()
            .filter(|entry| !entry.as_ref().is_ok_and(|entry| entry.file_type().is_dir()))
        {
            let path = entry?.into_path();
            let name = path.strip_prefix(folder)?.to_string_lossy();
            match self.files.get(&*name) {
                Some(bytes) if *bytes == fs::read(&path)? => drop(changed.remove(&*name)),
                _ => fs::remove_file(&path)?,
            }
        }
        files::write(folder, &changed)
    }
}

pub(super) fn measure(name: &str, command: &mut Command) -> Result<(Sample, Vec<u8>)> {
    let (captured, usage) = process::run_accounted(command, LIMIT)?;
    let run = Run::from(captured);
    ensure!(run.end == End::Exit(0), "{name} ended with {}\n{}", run.end, run.stderr.trim_end());
    let [wall, cpu] = [usage.wall_time, usage.cpu_time].map(|time| time.as_secs_f64() * 1e3);
    Ok(([wall, cpu, usage.peak_bytes as f64 / f64::from(1 << 20)], run.stdout))
}

fn median(mut samples: Vec<f64>) -> f64 {
    let middle = samples.len() / 2;
    *samples.select_nth_unstable_by(middle, f64::total_cmp).1
}

pub struct Row {
    name: String,
    /// By contender, the medians.
    samples: [Sample; CONTENDERS.len()],
}

impl Row {
    /// Every run must print what `java` prints.
    pub fn measure(jvms: &Jvms, application: &Application, rounds: usize) -> Result<Row> {
        let (folder, caches) = (janitor::scratch_folder()?, janitor::scratch_folder()?);
        let run = |name: &str, mut command: Command| {
            application.restore(folder.path())?;
            let command = command.args(&application.arguments).current_dir(&folder);
            measure(name, command).with_context(|| application.name.clone())
        };
        let java = |flags: &[&str]| {
            let mut command = process::command(jvms.jdk.tool("java"));
            command.args(flags);
            command
        };
        let aot = caches.path().join("application.aot");
        let (make_aot, use_aot) =
            (format!("-XX:AOTCacheOutput={}", aot.display()), format!("-XX:AOTCache={}", aot.display()));
        run("java, making its AOT cache", java(&[&make_aot]))?;

        let mut samples = CONTENDERS.map(|_| Vec::new());
        for _ in 0..rounds {
            let home = janitor::scratch_folder()?;
            let ijen = || {
                let mut command = jvms.ijen();
                command.env("XDG_CACHE_HOME", home.path());
                command
            };
            // It is the application's first run, not the VM's: HotSpot too has its archive of boot classes.
            measure("ijen", ijen().arg("--version"))?;
            let commands = [java(&[]), ijen(), ijen(), java(&[&use_aot, "-XX:AOTMode=on", "-Xlog:disable"])];
            let mut expected = None;
            for ((name, command), samples) in CONTENDERS.into_iter().zip(commands).zip(&mut samples) {
                let (sample, output) = run(name, command)?;
                let is_same = *expected.get_or_insert_with(|| output.clone()) == output;
                ensure!(is_same, "{}: {name} printed something else than java", application.name);
                samples.push(sample);
            }
        }
        let medians = |all: Vec<Sample>| std::array::from_fn(|of| median(all.iter().map(|one| one[of]).collect()));
        Ok(Row { name: application.name.clone(), samples: samples.map(medians) })
    }

    fn share(&self, contender: usize, measure: usize) -> f64 {
        self.samples[contender][measure] / self.samples[0][measure]
    }
}

/// For each measure, java's figure and the others' as shares of it.
pub fn table(rows: &[Row]) -> Vec<Vec<String>> {
    let mut table = Vec::new();
    for (measure, (title, unit)) in MEASURES.into_iter().enumerate() {
        let mut line = |first: &str, java: String, other: &dyn Fn(usize) -> String| {
            table.push([first.to_owned(), java].into_iter().chain((1..CONTENDERS.len()).map(other)).collect());
        };
        line(title, format!("java, {unit}"), &|contender| CONTENDERS[contender].to_owned());
        for row in rows {
            let java = format!("{:.1}", row.samples[0][measure]);
            line(&format!("  {}", row.name), java, &|contender| format!("{:.2}", row.share(contender, measure)));
        }
        let mean = |contender| geometric_mean(rows.iter().map(|row| row.share(contender, measure)));
        line("  geometric mean", String::new(), &|contender| format!("{:.2}", mean(contender)));
    }
    table
}

pub fn json(rows: &[Row]) -> serde_json::Value {
    let figures = |sample: Sample| {
        MEASURES.iter().map(|(title, unit)| format!("{title}, {unit}")).zip(sample).collect::<serde_json::Value>()
    };
    let contenders = |row: &Row| CONTENDERS.into_iter().zip(row.samples.map(figures)).collect::<serde_json::Value>();
    rows.iter().map(|row| (&row.name, contenders(row))).collect()
}
