//! Joins the runtime, the execution engines and the class library into a VM.

use std::ffi::OsString;

use ijen_jdk::{BootError, Introspection, Main, MainThread, VmOption};
use ijen_tiers::{CompileCommand, Directive, Options, Statistics, Tiers};

use crate::options::{self, OptionError, Settings};
use crate::{Jdk, JdkError, output};

const WARM_UP: &str = include_str!("warm_up.jasm");

/// Why the VM could not be set up.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Option(#[from] OptionError),
    #[error("Error: {0}")]
    Jdk(#[from] JdkError),
    #[error(transparent)]
    Boot(#[from] BootError),
    #[error("Error occurred while warming up the VM\n{0}")]
    WarmUp(String),
}

/// The process's VM, on the thread that booted it.
pub struct Vm {
    pub(crate) main_thread: MainThread,
    tiers: &'static Tiers,
    /// Execution flags that take effect when the program starts.
    postponed: Option<Options>,
}

impl Vm {
    /// Boots the VM on the calling thread with options as `java` takes them. A process can do this once.
    ///
    /// No other OS thread is started before [`Vm::run_main`], so the process can be forked until then.
    pub fn boot(jdk: &Jdk, options: &[impl AsRef<str>]) -> Result<Vm, Error> {
        let mut settings = options::parse_options(options)?;
        settings.checkpoint = true;
        output::begin(&settings)?;
        Vm::start(jdk, &settings)
    }

    /// With a checkpoint to come, the way there does not depend on the execution flags.
    pub(crate) fn start(jdk: &Jdk, settings: &Settings) -> Result<Vm, Error> {
        let (execution, postponed) = match settings.execution.clone() {
            asked if settings.checkpoint => (options_up_to_checkpoint(), Some(asked)),
            asked => (asked, None),
        };
        // What must repeat exactly cannot depend on earlier runs.
        let repeatable = execution.batch || execution.batch_interval.is_some();
        let uses_cache =
            !(settings.without_cache || settings.checkpoint || repeatable || execution.compiles_in_foreground());
        let mut config = ijen_jdk::Config {
            java_home: jdk.home().to_owned(),
            repeatable,
            cached_application: uses_cache.then(|| match &settings.main {
                Some(Main::Class(name) | Main::Jar(name) | Main::Module(name)) => name.clone(),
                Some(Main::Source(_)) => "a source file".to_owned(),
                None => String::new(),
            }),
            ..settings.library.clone()
        };
        let mode = match &settings.execution {
            Options { highest_level: 0, .. } => "interpreted mode",
            Options { compile_before_first_call: true, .. } => "compiled mode",
            _ => "mixed mode",
        };
        // Up to a checkpoint, even this string must not differ.
        config.set_property("java.vm.info", if settings.checkpoint { "mixed mode" } else { mode });
        let created = ijen_jdk::create(config, Box::new(settings.clone()))?;
        let tiers = Tiers::new(execution);
        ijen_jdk::at_exit(|_| tiers.finish_views());
        let vm = Vm { main_thread: created.boot(tiers)?, tiers, postponed };
        vm.print_statistics_if(settings.print_statistics);
        Ok(vm)
    }

    /// Loads and links what most small programs need of the library, then collects.
    pub fn checkpoint(&mut self) -> Result<(), Error> {
        let classes = ijen_classfile::assemble(WARM_UP).expect("the warm-up assembles");
        let [(_, driver), (name, loaded)] = &classes[..] else { unreachable!("the warm-up has two classes") };
        let class_path = tempfile::tempdir()
            .and_then(|folder| std::fs::write(folder.path().join(format!("{name}.class")), loaded).map(|()| folder))
            .map_err(|error| Error::WarmUp(error.to_string()))?;
        self.tiers.prepare_for_forks();
        self.main_thread.warm_up(driver, class_path.path().as_os_str()).map_err(Error::WarmUp)
    }

    /// Replaces the execution flags, such as `-Xcomp`, for the program that is about to run.
    pub fn configure(&mut self, flags: &[impl AsRef<str>]) -> Result<(), Error> {
        let settings = options::parse_execution_flags(flags)?;
        output::begin(&settings)?;
        self.print_statistics_if(settings.print_statistics);
        self.postponed = Some(settings.execution);
        Ok(())
    }

    pub fn statistics(&self) -> Statistics {
        self.tiers.statistics()
    }

    /// Has `action` called with the exit status when the program ends, by `System.exit` too.
    pub fn at_exit(&self, action: impl FnOnce(i32, Statistics) + Send + 'static) {
        let tiers = self.tiers;
        ijen_jdk::at_exit(move |status| action(status, tiers.statistics()));
    }

    /// Runs a main class from the class path, and ends the process as `java` does.
    pub fn run_main(self, class: &str, arguments: &[impl AsRef<str>]) -> ! {
        let arguments: Vec<OsString> = arguments.iter().map(|argument| argument.as_ref().into()).collect();
        self.run(&Main::Class(class.to_owned()), &arguments)
    }

    pub(crate) fn run(mut self, main: &Main, arguments: &[OsString]) -> ! {
        if let Some(execution) = self.postponed.take() {
            self.tiers.configure(self.main_thread.thread(), execution);
        }
        let outcome = self.main_thread.run_main(main, arguments);
        self.main_thread.finish(outcome)
    }

    fn print_statistics_if(&self, wanted: bool) {
        if wanted {
            self.at_exit(|_, statistics| {
                let lines =
                    statistics.counters().into_iter().map(|(name, value)| format!("statistic {name} {value}\n"));
                eprint!("{}", lines.collect::<String>());
            });
        }
    }
}

impl Introspection for Settings {
    fn options(&self) -> Vec<VmOption> {
        options::listing::options(self)
    }

    fn code_cache(&self) -> (usize, usize) {
        (ijen_tiers::code_bytes(), self.execution.code_cache_bytes)
    }
}

/// Without level 4, so that whatever level 4 does wrong later is done under the program's own flags.
fn options_up_to_checkpoint() -> Options {
    let everything = CompileCommand::for_all_methods(Directive::DontOptimize);
    Options { batch: true, commands: vec![everything], ..Options::default() }
}
