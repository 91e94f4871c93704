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
    pub max_heap: Option<usize>,
    pub initial_heap: Option<usize>,
    pub collector_threads: Option<usize>,
    /// The share of physical memory that the heap may take when `max_heap` is not given.
    pub max_heap_percent: f64,
    pub stack_size: usize,
    pub processors: Option<u32>,
    pub enable_preview: bool,
    pub verify_boot_classes: bool,
    pub exit_on_out_of_memory: bool,
    pub verbose_class: bool,
    pub verbose_gc: bool,
    pub finalization: bool,
    pub libm_intrinsics: bool,
    pub explicit_gc: bool,
    /// Off for `-Xrs`, which leaves the termination signals and `SIGQUIT` to the system.
    pub handle_signals: bool,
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
            max_heap: None,
            initial_heap: None,
            collector_threads: None,
            max_heap_percent: 25.0,
            stack_size: 1 << 20,
            processors: None,
            enable_preview: false,
            verify_boot_classes: false,
            exit_on_out_of_memory: false,
            verbose_class: false,
            verbose_gc: false,
            finalization: true,
            libm_intrinsics: true,
            explicit_gc: true,
            handle_signals: true,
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
