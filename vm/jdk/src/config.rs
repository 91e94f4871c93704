//! What the command line decides about the library and the runtime under it.

use std::path::PathBuf;

/// Settings that are fixed at boot.
#[derive(Clone, Debug)]
pub struct Config {
    pub java_home: PathBuf,
    /// System properties; a later one replaces an earlier one of the same name.
    pub properties: Vec<(String, String)>,
    /// The VM's options, as `RuntimeMXBean.getInputArguments` reports them.
    pub arguments: Vec<String>,
    /// `-Xbootclasspath/a`
    pub boot_class_path: Vec<PathBuf>,
    /// `--patch-module`: a module's name and one folder or jar that comes before the image.
    pub patches: Vec<(String, PathBuf)>,
    pub assertions: Assertions,
    pub heap: HeapSizing,
    pub collector_threads: Option<usize>,
    pub soft_lifetime: u64,
    pub max_metaspace: Option<usize>,
    pub stack_size: usize,
    pub processors: Option<usize>,
    /// Whether the limits of the process's control groups count.
    pub container_support: bool,
    /// Whether the soft limit on open files is raised to the hard one.
    pub raises_file_limit: bool,
    pub enable_preview: bool,
    pub verify_boot_classes: bool,
    pub verify_other_classes: bool,
    pub unloads_classes: bool,
    pub on_failure: FailureActions,
    pub traces: Traces,
    pub finalization: bool,
    pub libm_intrinsics: bool,
    pub padding: ijen_runtime::Padding,
    pub explicit_gc: bool,
    pub signals: SignalUse,
    /// Whether nothing may depend on the clock, such as the iteration order of `Set.of`.
    pub repeatable: bool,
    /// What, with the class path, tells the application's start-up cache from others. `None` turns the cache off.
    pub cached_application: Option<String>,
}

impl Default for Config {
    fn default() -> Config {
        Config {
            java_home: PathBuf::new(),
            properties: Vec::new(),
            arguments: Vec::new(),
            boot_class_path: Vec::new(),
            patches: Vec::new(),
            assertions: Assertions::default(),
            heap: HeapSizing::default(),
            collector_threads: None,
            soft_lifetime: ijen_heap::DEFAULT_SOFT_LIFETIME,
            max_metaspace: None,
            stack_size: 1 << 20,
            processors: None,
            container_support: true,
            raises_file_limit: true,
            enable_preview: false,
            verify_boot_classes: false,
            verify_other_classes: true,
            unloads_classes: true,
            on_failure: FailureActions::default(),
            traces: Traces::default(),
            finalization: true,
            libm_intrinsics: true,
            padding: Default::default(),
            explicit_gc: true,
            signals: SignalUse::default(),
            repeatable: false,
            cached_application: None,
        }
    }
}

impl Config {
    pub fn property(&self, name: &str) -> Option<&str> {
        self.properties.iter().rev().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn set_property(&mut self, name: &str, value: &str) {
        self.properties.push((name.to_owned(), value.to_owned()));
    }
}

/// What the flags say of the heap's size. [`Config::max_heap`] and [`Config::initial_heap`] draw the conclusions.
#[derive(Clone, Debug)]
pub struct HeapSizing {
    pub max: Option<usize>,
    pub initial: Option<usize>,
    pub min: usize,
    /// `-XX:MaxRAM`, which stands in for the memory of the machine or the container.
    pub memory: Option<usize>,
    /// The share of memory that the heap may take when `max` is not given.
    pub max_percent: f64,
    /// The same when there is little memory. HotSpot calls it `MinRAMPercentage`.
    pub small_memory_percent: f64,
    pub initial_percent: f64,
    /// `-XX:ErgoHeapSizeLimit`: the most that those shares may come to. Zero is no limit.
    pub share_limit: usize,
}

impl Default for HeapSizing {
    fn default() -> HeapSizing {
        HeapSizing {
            max: None,
            initial: None,
            min: 0,
            memory: None,
            max_percent: 25.0,
            small_memory_percent: 50.0,
            initial_percent: 0.0,
            share_limit: 0,
        }
    }
}

/// What happens when memory runs out or the VM crashes. Commands are separated by `;` or by line breaks.
#[derive(Clone, Debug, Default)]
pub struct FailureActions {
    pub out_of_memory_commands: String,
    pub crash_on_out_of_memory: bool,
    pub exit_on_out_of_memory: bool,
    pub crash_commands: String,
    /// Gets a copy of the crash report, unless it is empty.
    pub error_file: String,
    pub report_to_standard_output: bool,
    pub without_report: bool,
    pub without_core_dump: bool,
}

/// What stack traces and exceptions show.
#[derive(Clone, Debug)]
pub struct Traces {
    pub in_throwables: bool,
    /// Zero is no limit.
    pub max_depth: usize,
    pub shows_hidden_frames: bool,
    /// Whether a `NullPointerException` says what was null.
    pub explains_null: bool,
}

impl Default for Traces {
    fn default() -> Traces {
        Traces { in_throwables: true, max_depth: 1024, shows_hidden_frames: false, explains_null: true }
    }
}

#[derive(Clone, Debug, Default)]
pub struct SignalUse {
    /// `-Xrs`, which leaves the termination signals and `SIGQUIT` to the system.
    pub is_reduced: bool,
    /// Whether a signal that is not the VM's is kept from the handler that the VM has displaced.
    pub without_chaining: bool,
    /// Whether a handler that is there before the VM stays, and has to call `JVM_handle_linux_signal`.
    pub keeps_user_handlers: bool,
}

/// `-ea` and its relatives. Names have dots, and later rules win.
#[derive(Clone, Debug, Default)]
pub struct Assertions {
    pub user_default: bool,
    pub system_default: bool,
    pub classes: Vec<(String, bool)>,
    /// The unnamed package has the empty name.
    pub packages: Vec<(String, bool)>,
}

impl Assertions {
    /// Whether `class` asserts: its own rule decides, then that of the nearest package around it, then the default.
    pub fn enabled(&self, class: &str, is_system_class: bool) -> bool {
        let rule = |rules: &[(String, bool)], name: &str| rules.iter().rev().find(|r| r.0 == name).map(|r| r.1);
        let package = class.rsplit_once('.').map_or("", |(package, _)| package);
        let mut enclosing = std::iter::successors(Some(package), |name| Some(name.rsplit_once('.')?.0));
        rule(&self.classes, class)
            .or_else(|| enclosing.find_map(|name| rule(&self.packages, name)))
            .unwrap_or(if is_system_class { self.system_default } else { self.user_default })
    }
}
