//! Any JVM that has a `java` command: one persistent process per mode and worker, a fresh class loader per program.

use std::collections::{BTreeMap, HashMap};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use regex_lite::Regex;
use tempfile::TempDir;

use super::compile_log::{self, LiveLogs};
use super::hotspot::{self, KnownFlags};
use super::{
    Abilities, COMMON_FLAGS, CompilerStack, End, Engine, Mode, Run, Scope, Setup, graal, hotspot_blame, hotspot_draw,
    seed_option,
};
use crate::build::Program;
use crate::build::javac::{Javac, WIRE};
use crate::case::files;
use crate::freedoms;
use crate::process::server::{PerWorker, Server};
use crate::process::watch::{Captured, Stop};
use crate::process::{self, janitor};

const RUNNER: (&str, &str) = ("cupping/Runner.java", include_str!("Runner.java"));

const SERIAL_COLLECTOR: &str = "-XX:+UseSerialGC";

/// Two or three for each mode. Each new set of flags then ends the server that has been idle longest.
const SERVERS_PER_WORKER: usize = 28;

/// Workers are never more than a few draws apart, so older ones are forgotten.
const DRAWS_REMEMBERED: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    HotSpot,
    Ijen,
    Unknown,
}

pub struct Outside {
    java: PathBuf,
    dialect: Dialect,
    /// Empty unless it is HotSpot.
    known_flags: KnownFlags,
    switches: Vec<&'static str>,
    /// The feature release, such as 25.
    pub release: u8,
    /// A script may do anything with a program's arguments and output, so it has to see each program.
    is_script: bool,
    own_modes: BTreeMap<Mode, Vec<String>>,
    javac: Arc<Javac>,
    runner: Mutex<Option<TempDir>>,
    /// Each with its options, the one that was used last at the end.
    servers: PerWorker<Vec<(Vec<String>, Server, LiveLogs)>>,
    /// By mode and seed, since checking a draw takes a process.
    drawn_setups: Mutex<HashMap<(Mode, u64), Setup>>,
}

/// What a JVM answers to `-version`.
fn banner(java: &Path) -> Result<String> {
    let version = process::run(process::command(java).arg("-version"), Duration::from_secs(60))?;
    let banner = String::from_utf8_lossy(&[version.stderr, version.stdout].concat()).into_owned();
    ensure!(version.stop == Stop::Exit(0), "`{} -version` failed: {}", java.display(), banner.trim_end());
    Ok(banner)
}

/// Such as `25.0.3`.
pub fn version(java: &Path) -> Result<String> {
    let banner = banner(&std::path::absolute(java)?)?;
    let version = banner.split_once("version \"").and_then(|(_, rest)| rest.split('"').next());
    Ok(version.with_context(|| format!("{} does not answer -version as java does", java.display()))?.to_owned())
}

impl Outside {
    /// `own_modes` holds flags that take the place of the built-in ones.
    pub fn new(
        java: &Path,
        own_modes: BTreeMap<Mode, Vec<String>>,
        javac: Arc<Javac>,
        workers: usize,
    ) -> Result<Outside> {
        let java = std::path::absolute(java)?;
        let mut start = [0; 2];
        let read = std::fs::File::open(&java).and_then(|mut file| file.read_exact(&mut start));
        read.with_context(|| format!("cannot read {}", java.display()))?;

        let banner = banner(&java)?;
        let release =
            Regex::new(r#"version "(?:1\.)?(\d+)"#)?.captures(&banner).and_then(|found| found[1].parse().ok());
        let release = release.with_context(|| format!("{} does not answer -version as java does", java.display()))?;
        let dialect = match &banner {
            banner if banner.contains("ijen") => Dialect::Ijen,
            banner if banner.contains("Server VM") => Dialect::HotSpot,
            _ => Dialect::Unknown,
        };
        let known_flags = if dialect == Dialect::HotSpot { KnownFlags::of(&java)? } else { KnownFlags::default() };
        // They stand in for the names of passes, and a process meets only a few JVMs.
        let switches = known_flags.optimization_switches(release).into_iter().map(|switch| &*switch.leak()).collect();
        Ok(Outside {
            java,
            dialect,
            switches,
            known_flags,
            release,
            is_script: &start == b"#!",
            own_modes,
            javac,
            runner: Mutex::default(),
            servers: PerWorker::new(workers),
            drawn_setups: Mutex::default(),
        })
    }

    pub fn has_no_forced_modes(&self) -> bool {
        self.dialect == Dialect::Unknown && self.own_modes.is_empty()
    }

    fn base_flags(&self, loose_math: bool) -> Vec<String> {
        let math = freedoms::math_flag(loose_math);
        let hotspot = [math, "-XX:-UsePerfData", "-XX:+DisplayVMOutputToStderr"];
        let hotspot = freedoms::HOTSPOT_FLAGS.iter().chain(&hotspot).chain(&graal::BASE_FLAGS);
        let hotspot = hotspot.filter_map(|flag| self.known_flags.spell(flag));
        let ijen = (self.dialect == Dialect::Ijen).then(|| math.to_owned());
        COMMON_FLAGS.map(str::to_owned).into_iter().chain(hotspot).chain(ijen).collect()
    }

    /// The flags that make this JVM a reference. The simplest collector is the fastest for short runs.
    pub fn reference_setup(&self) -> Setup {
        let mut setup = Mode::Interp.hotspot_setup();
        setup.flags.extend(self.known_flags.accepts(SERIAL_COLLECTOR).then(|| SERIAL_COLLECTOR.to_owned()));
        setup
    }

    fn hotspot_setup(&self, mode: Mode) -> Setup {
        let mut setup = mode.hotspot_setup();
        setup.flags.retain(|flag| self.known_flags.accepts(flag));
        setup
    }

    fn drawn_setup(&self, mode: Mode, seed: u64) -> Setup {
        let mut drawn_setups = self.drawn_setups.lock().unwrap();
        if drawn_setups.len() > DRAWS_REMEMBERED {
            drawn_setups.clear();
        }
        drawn_setups.entry((mode, seed)).or_insert_with(|| self.draw(mode, seed)).clone()
    }

    /// A mode's setup with those of the drawn flags that this build has and starts with.
    fn draw(&self, mode: Mode, seed: u64) -> Setup {
        let mut setup = self.hotspot_setup(mode);
        setup.flags.retain(|flag| seed_option(flag).is_none());
        let drawn = hotspot_draw::flags(mode, seed, self.known_flags.has_graal());
        let spelled = |group: &Vec<String>| group.iter().map(|flag| self.known_flags.spell(flag)).collect();
        let groups: Vec<Vec<String>> = drawn.iter().filter_map(spelled).collect();
        let with_all = Setup { flags: [setup.flags.clone(), groups.concat()].concat(), ..setup.clone() };
        if groups.is_empty() || self.starts_with(&with_all) {
            return with_all;
        }
        // A collector may be left out of a build, or a wrapper may have chosen another.
        for group in groups {
            let with_group = Setup { flags: [setup.flags.clone(), group].concat(), ..setup.clone() };
            if self.starts_with(&with_group) {
                setup = with_group;
            }
        }
        setup
    }

    /// Also false if it prints a warning to its standard output, where that would look like a wrong result.
    fn starts_with(&self, setup: &Setup) -> bool {
        let mut command = process::command(&self.java);
        command.args(self.base_flags(false)).args(setup.options(["Main".to_owned()].into_iter())).arg("-version");
        let run = process::run(&mut command, Duration::from_secs(60));
        run.is_ok_and(|run| run.stop == Stop::Exit(0) && run.stdout.is_empty())
    }

    fn can_share(&self, program: &Program, setup: &Setup) -> bool {
        let in_scope = match setup.scope {
            Scope::Everything => true,
            Scope::Program => {
                program.class_names().all(|class| class.starts_with(|first: char| first.is_ascii_uppercase()))
            }
            Scope::Methods(_) => false,
        };
        let suits_a_server = in_scope && program.settings.contained && !program.settings.needs_own_process();
        suits_a_server && !self.is_script && self.dialect != Dialect::Ijen
    }

    fn log_flags(&self, setup: &Setup) -> &'static [&'static str] {
        match self.dialect {
            Dialect::HotSpot if setup.flags.iter().any(|flag| flag == "-Xint") => &[],
            // Java 8 has no `-Xlog`.
            Dialect::HotSpot if self.release < 9 => &["-XX:+PrintCompilation"],
            Dialect::HotSpot => &["-XX:+PrintCompilation", "-Xlog:gc:stderr"],
            Dialect::Ijen => &[super::ijen::STATISTICS_FLAG],
            _ => &[],
        }
    }

    fn logs_compilations(&self, setup: &Setup) -> bool {
        let keeps_below_c2 = |flag: &String| flag == "-Xint" || flag.starts_with("-XX:TieredStopAtLevel");
        let has_c2 = self.known_flags.accepts(compile_log::FLAG) && !self.known_flags.has_graal();
        has_c2 && !setup.flags.iter().any(keeps_below_c2)
    }

    /// A run in a process of its own, with its compilation log.
    fn run_logged(&self, program: &Program, setup: &Setup, limit: Duration) -> Result<(Run, String)> {
        let folder = janitor::scratch_folder()?;
        let log = folder.path().join("compilations.xml");
        let logging = setup.with_flag(compile_log::FLAG.to_owned()).with_flag(format!("-XX:LogFile={}", log.display()));
        Ok((self.run_alone(program, &logging, limit)?, compile_log::take(&log)))
    }

    fn start(&self, options: &[String], setup: &Setup) -> Result<Server> {
        let mut command = process::command(&self.java);
        // An old generation is first collected when it is full, so a large one would creep up for hours.
        command.arg("-Xms32m").args(options).args(self.log_flags(setup));
        command.arg("-cp").arg(self.runner_folder()?).arg("cupping.Runner");
        Server::start(&self.java.display().to_string(), command)
    }

    fn runner_folder(&self) -> Result<PathBuf> {
        let mut runner = self.runner.lock().unwrap();
        if let Some(folder) = &*runner {
            return Ok(folder.path().to_owned());
        }
        let options: Vec<String> =
            (self.release < 25).then(|| format!("--release={}", self.release)).into_iter().collect();
        let classes =
            self.javac.compile(&files::from_text([WIRE, RUNNER]), &options)?.map_err(|errors| anyhow!(errors))?;
        let folder = janitor::scratch_folder()?;
        files::write(folder.path(), &classes)?;
        Ok(runner.insert(folder).path().to_owned())
    }

    fn run_shared(&self, program: &Program, setup: &Setup, limit: Duration, is_logged: bool) -> Result<Run> {
        // The names of future programs are not known, but only theirs start with a capital: the library has packages.
        let mut options = [self.flags(program, setup), setup.scope.options(('A'..='Z').map(String::from))].concat();
        if is_logged {
            options.extend([compile_log::FLAG, "-XX:LogFile=/dev/null"].map(str::to_owned));
        }
        let mut servers = self.servers.mine();
        let (options, mut server, mut logs) = match servers.iter().position(|(known, ..)| *known == options) {
            Some(index) => servers.remove(index),
            None => (options.clone(), self.start(&options, setup)?, LiveLogs::default()),
        };
        if servers.len() >= SERVERS_PER_WORKER {
            servers.remove(0);
        }

        let argument_count = program.settings.args.len().to_string();
        let mut request = vec![program.main.as_bytes(), argument_count.as_bytes()];
        request.extend(program.settings.args.iter().map(String::as_bytes));
        request.extend(program.files.iter().flat_map(|(path, bytes)| [path.as_bytes(), bytes]));
        let start = Instant::now();
        let answer = server.ask(&request, limit)?;
        let (elapsed, log) = (start.elapsed(), server.new_log()?);
        let mut counters = hotspot::counters(&String::from_utf8_lossy(&log));
        logs.count(server.pid(), &mut counters)?;
        let server_exited = matches!(answer, Err(Stop::Exit(_)));
        let captured = match answer {
            Ok(answer) => {
                if !logs.are_full() {
                    servers.push((options, server, logs));
                }
                let [stdout, stderr] = answer.try_into().map_err(|_| anyhow!("the runner's answer is malformed"))?;
                Captured { stop: Stop::Exit(i32::from(!stderr.is_empty())), stdout, stderr, elapsed }
            }
            Err(stop) => Captured { stdout: Vec::new(), stderr: log, stop, elapsed },
        };
        let run = Run { counters, ..captured.into() };
        if server_exited && !matches!(run.end, End::Crash(_)) {
            // The program called `System.exit` or printed too much, and its output went with the server.
            return self.run_alone(program, setup, limit);
        }
        Ok(run)
    }
}

impl Engine for Outside {
    fn setup(&self, mode: Mode, program: &Program) -> Option<Setup> {
        if let Some(flags) = self.own_modes.get(&mode) {
            return Some(Setup { flags: flags.clone(), scope: Scope::Everything });
        }
        match self.dialect {
            _ if matches!(mode, Mode::Own(_) | Mode::Cached) => None,
            // It draws its collectors.
            Dialect::HotSpot if mode == Mode::Parallel => None,
            Dialect::HotSpot => Some(match program.settings.flag_seed {
                Some(seed) => {
                    let mut setup = self.drawn_setup(mode, seed);
                    if program.settings.contained && setup.scope == Scope::Program {
                        setup.flags.extend(hotspot_draw::WITHOUT_DRIVERS.map(str::to_owned));
                    }
                    setup
                }
                None => self.hotspot_setup(mode),
            }),
            Dialect::Ijen => Some(super::ijen::setup(mode, program)),
            Dialect::Unknown => matches!(mode, Mode::Interp | Mode::Default).then(|| mode.hotspot_setup()),
        }
    }

    fn run(&self, program: &Program, setup: &Setup, limit: Duration) -> Result<Run> {
        if self.can_share(program, setup) {
            self.run_shared(program, setup, limit, false)
        } else {
            self.run_alone(program, setup, limit)
        }
    }

    fn run_watched(&self, program: &Program, setup: &Setup, limit: Duration) -> Result<Run> {
        // A script has only the flags to go by that its finding will have too.
        if program.settings.unlogged || self.is_script || !self.logs_compilations(setup) {
            return self.run(program, setup, limit);
        }
        if self.can_share(program, setup) {
            return self.run_shared(program, setup, limit, true);
        }
        let (mut run, log) = self.run_logged(program, setup, limit)?;
        compile_log::count(&log, &mut run.counters);
        Ok(run)
    }

    fn run_alone(&self, program: &Program, setup: &Setup, limit: Duration) -> Result<Run> {
        let mut command = process::command(&self.java);
        command.args(self.options(program, setup)).args(self.log_flags(setup));
        let mut run = super::launch(command, program, limit)?;
        run.counters = match self.dialect {
            Dialect::Ijen => super::ijen::take_statistics(&mut run.stderr),
            _ => hotspot::counters(&run.stderr),
        };
        Ok(run)
    }

    fn flags(&self, program: &Program, setup: &Setup) -> Vec<String> {
        let base = self.base_flags(program.settings.loose_math);
        let mut all = Setup { flags: [&base[..], &setup.flags].concat(), scope: Scope::Everything };
        all.yield_to(&program.settings.flags);
        all.flags
    }

    fn executable(&self) -> Option<PathBuf> {
        Some(self.java.clone())
    }

    fn abilities(&self) -> Abilities {
        match self.dialect {
            Dialect::HotSpot => Abilities { draws_flags: true, compiles_vectors: true, ..Abilities::default() },
            Dialect::Ijen => Abilities::OF_IJEN,
            Dialect::Unknown => Abilities::default(),
        }
    }

    fn suspect(&self, mode: Mode) -> String {
        match self.dialect {
            Dialect::HotSpot if self.known_flags.has_graal() => hotspot_blame::suspect(mode, "Graal"),
            Dialect::HotSpot => hotspot_blame::suspect(mode, "C2"),
            Dialect::Ijen => mode.suspect().to_owned(),
            Dialect::Unknown => format!("mode {mode}"),
        }
    }

    fn intrinsic_switches(&self, program: &Program, setup: &Setup, limit: Duration) -> Result<Vec<String>> {
        if !self.logs_compilations(setup) {
            return Ok(Vec::new());
        }
        Ok(hotspot_blame::intrinsic_switches(&self.run_logged(program, setup, limit)?.1))
    }

    fn busy_compiler(&self, program: &Program, setup: &Setup, limit: Duration) -> Result<Option<CompilerStack>> {
        const REPORT: &str = "-XX:+ErrorFileToStderr";
        if !self.known_flags.accepts(REPORT) {
            return Ok(None);
        }
        let mut command = process::command(&self.java);
        command.args(self.options(program, setup)).arg(REPORT);
        let run = super::launch_with(command, program, |command| process::trap::run(command, limit))?;
        Ok(CompilerStack::from_report(&run.stderr))
    }

    fn optimization_switches(&self) -> Vec<&'static str> {
        self.switches.clone()
    }
}
