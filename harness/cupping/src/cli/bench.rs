//! `cupping bench`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, ValueEnum};
use ijen::Jdk;

use crate::bench::whole_runs::{self, Application};
use crate::bench::{self, Jvms, Timing, heaps};
use crate::build;
use crate::build::javac::Javac;
use crate::case::{Case, discover, files};
use crate::console;
use crate::report::table;
use crate::store;

const HELLO: &str =
    r#"class Hello { public static void main(String[] args) { System.out.println("Hello, World!"); } }"#;

const BASKET: &str = include_str!("../bench/Basket.java");
const STARTUP_ROUNDS: usize = 21;

/// Time programs on ijen and on `java`, side by side
///
/// A program gets a time budget in milliseconds as its argument. If it prints `nanos=N`, that is its time; otherwise
/// the whole process is timed. The rest of its output must be the same on both.
#[derive(Args)]
#[command(after_help = "Example:\n  cupping bench jtests/bench --only warmed")]
pub struct Bench {
    /// Programs, or folders of them
    #[arg(value_name = "PATH", default_value = "jtests/bench")]
    paths: Vec<PathBuf>,
    /// The comparisons to make, separated by commas [default: all but heaps]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    only: Vec<Comparison>,
    /// The budget of a warmed run; an interpreted one gets half
    #[arg(long, value_name = "TIME", default_value = "2s", value_parser = humantime::parse_duration)]
    time: Duration,
    /// The programs for `applications`: a line `NAME: ARGUMENTS OF JAVA` for each, run in a copy of this file's folder
    #[arg(long, value_name = "FILE", required_if_eq("only", "applications"))]
    applications: Option<PathBuf>,
    /// How often each application runs in each way; the median counts
    #[arg(long, value_name = "N", default_value = "3")]
    rounds: NonZeroUsize,
    /// Time this ijen executable, not the one built into cupping
    #[arg(long, value_name = "PATH")]
    ijen: Option<PathBuf>,
    /// Also write every time, in nanoseconds, to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// The JDK 25 to use [default: the first one found]
    #[arg(long, value_name = "DIR")]
    jdk: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Comparison {
    /// Default flags, against HotSpot's default and against its level 1
    Warmed,
    /// -Xint on both
    Interp,
    /// Wall time, CPU time and peak memory of two tiny programs, first and repeated run, with HotSpot's AOT cache beside
    Startup,
    /// The same for the programs that --applications lists
    Applications,
    /// Time and pauses with 50 MiB and 2 GiB live, against three collectors; for `jtests/heap`
    Heaps,
}

impl Bench {
    pub fn run(self) -> Result<ExitCode> {
        let jdk = Jdk::find(self.jdk.as_deref())?;
        let wants = |comparison| self.only.is_empty() || self.only.contains(&comparison);
        let tiny =
            |name: &str, text| Case::from_files(name.to_owned(), files::from_text([(&format!("{name}.java"), text)]));
        let tiny = [tiny("Hello", HELLO)?, tiny("Basket", BASKET)?];
        let needs_cases = wants(Comparison::Warmed) || wants(Comparison::Interp) || wants(Comparison::Heaps);
        let cases = if needs_cases { discover::cases(&self.paths)? } else { Vec::new() };
        let applications = self.applications.as_deref().map(Application::read_list).transpose()?.unwrap_or_default();
        let javac = Javac::new(&jdk, 1)?;
        let (tiny, programs) = (build::build_all(&tiny, &javac)?, build::build_all(&cases, &javac)?);
        // Its compiler threads would compete with the first benchmark.
        drop(javac);

        console::print_line(&format!("ijen against JDK {} at {}", jdk.version(), jdk.home().display()))?;
        if needs_cases {
            console::print_line("Times are in ms. A ratio is java's time over ijen's: above 1, ijen is faster.")?;
        }
        if cfg!(debug_assertions) && self.ijen.is_none() {
            console::print_line("This is a debug build; build with --release for figures that count.")?;
        }
        let jvms = Jvms { jdk, ijen: self.ijen.as_deref().map(std::path::absolute).transpose()? };
        let mut results = serde_json::Map::from_iter([("format".to_owned(), u32::from(store::Format).into())]);
        let mut all_ran = true;
        for (comparison, programs, timing) in [
            (Comparison::Warmed, &programs, Timing::warmed(self.time)),
            (Comparison::Interp, &programs, Timing::interpreted(self.time / 2)),
        ] {
            if wants(comparison) {
                let rows = bench::measure(&jvms, programs, &timing)?;
                all_ran &= rows.len() == programs.len();
                console::print(&format!("\n{}", table::align(&bench::table(&timing, &rows))))?;
                results.insert(timing.title.to_owned(), bench::json(&timing, &rows));
            }
        }
        let tiny = tiny.iter().map(|program| Application::packed(&jvms, program)).collect::<Result<Vec<_>>>()?;
        for (comparison, title, applications, rounds) in [
            (Comparison::Startup, "startup", tiny, STARTUP_ROUNDS),
            (Comparison::Applications, "applications", applications, self.rounds.get()),
        ] {
            if wants(comparison) && !applications.is_empty() {
                let measured = applications.iter().map(|one| whole_runs::Row::measure(&jvms, one, rounds));
                let rows: Vec<_> = measured
                    .filter_map(|row| row.inspect_err(|error| console::note(&format!("{error:#}"))).ok())
                    .collect();
                all_ran &= rows.len() == applications.len();
                console::print(&format!(
                    "\n{title}, as shares of java's figure\n{}",
                    table::align(&whole_runs::table(&rows))
                ))?;
                results.insert(title.to_owned(), whole_runs::json(&rows));
            }
        }
        if self.only.contains(&Comparison::Heaps) {
            let rows = programs.iter().map(|program| heaps::measure(&jvms, program)).collect::<Result<Vec<_>>>()?;
            let rows: Vec<_> = rows.into_iter().flatten().collect();
            console::print(&format!("\n{}", table::align(&heaps::table(&rows))))?;
            results.insert("heaps".to_owned(), serde_json::to_value(rows)?);
        }
        if let Some(path) = &self.json {
            store::write_file(path, &store::json(&results))?;
        }
        Ok(ExitCode::from(u8::from(!all_ran)))
    }
}
