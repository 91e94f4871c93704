//! The `-XX` flags of HotSpot 25. Those that have no row in the table do nothing here, and this says whether that matters.
//!
//! The lists are plain text, which costs a launch that does not use them nothing, not even relocations.

use ijen_jdk::OptionValue;

use super::flag::Invalid;
use super::values::{number, real};

/// The names, under headings of the form `[CATEGORY TYPE]`.
const CATALOGUE: &str = include_str!("hotspot_flags.txt");

/// Flags that promise something which ijen lacks, so that setting one gets a warning. A name may end with `*`.
const MISSING: [(&str, &str); 17] = [
    ("heap dumps", "HeapDump* FullGCHeapDumpLimit"),
    ("steering when memory is taken and returned", "AlwaysPreTouch* G1PeriodicGC* SoftMaxHeapSize"),
    ("the management agent", "ManagementServer"),
    ("the attach mechanism", "StartAttachListener"),
    ("shared performance counters", "UsePerfData PerfDataSaveToFile PerfDataSaveFile"),
    ("native memory tracking", "NativeMemoryTracking MallocLimit"),
    ("checking JNI calls", "CheckJNICalls AlwaysRestoreFPU RestoreMXCSROnJNICalls"),
    ("JVMCI", "EnableJVMCI* UseJVMCI* UseGraalJIT BootstrapJVMCI"),
    ("compiler directives", "CompilerDirectivesFile CompilerDirectivesPrint ReplayCompiles"),
    ("the WhiteBox interface", "WhiteBoxAPI"),
    ("DTrace probes", "DTrace*"),
    ("thread priorities", "ThreadPriorityPolicy JavaPriority* UseCriticalJavaThreadPriority"),
    (
        "HotSpot's archives, but keeps a start-up cache by itself",
        "ArchiveClassesAtExit DumpLoadedClassList AOTCacheOutput AOTConfiguration RecordDynamicDumpInfo",
    ),
    ("these reports", "Print* Trace* CIPrint* LogVMOutput LogClassLoadingCauseFor ShowCarrierFrames NUMAStats"),
    ("these checks", "Verify* AbortVMOn* SafepointTimeout DiagnoseSyncOnValueBasedClasses"),
    ("pausing for a debugger", "ShowMessageBoxOnError PauseAtStartup PauseAtExit"),
    (
        "this change of behaviour",
        "UseEpsilonGC AllocateHeapAt TrimNativeHeapInterval hashCode VMContinuations AllowParallelDefineClass \
         RelaxAccessControlCheck DisplayVMOutput JavaMonitorsInStackTrace",
    ),
];

/// The values of flags that are not given, where those are not false, zero or empty.
const DEFAULTS: &str = "NativeMemoryTracking=off VMContinuations=true DisplayVMOutput=true hashCode=5 LockingMode=2 \
    JavaMonitorsInStackTrace=true";

/// Programs read these to learn the layout of objects and the collector, so they show the truth whatever is given.
const FACTS: &str = "UseCompressedOops=true UseCompressedClassPointers=true UseCompactObjectHeaders=true \
    ObjectAlignmentInBytes=8 CompactStrings=true UseSerialGC=false \
    UseParallelGC=false UseG1GC=false UseZGC=false UseShenandoahGC=false UseJVMCICompiler=false";

/// A program may set these while it runs.
const MANAGEABLE: &str = "FullGCHeapDumpLimit G1PeriodicGCInterval G1PeriodicGCSystemLoadThreshold HeapDumpAfterFullGC \
    HeapDumpBeforeFullGC HeapDumpGzipLevel HeapDumpOnOutOfMemoryError HeapDumpPath MaxHeapFreeRatio MinHeapFreeRatio \
    PrintClassHistogram PrintConcurrentLocks ShowCodeDetailsInExceptionMessages SoftMaxHeapSize";

/// With the release since which they are.
const DEPRECATED: &str = "AllowRedefinitionToAddDeleteMethods=13 FlightRecorder=13 LockingMode=24 UseOprofile=25 \
    UseCompressedClassPointers=25 ShenandoahPacing=25";
const REMOVED: &str = "DumpSharedSpaces=19 DynamicDumpSharedSpaces=19 RequireSharedSpaces=19 UseSharedSpaces=19 \
    MetaspaceReclaimPolicy=21 ZGenerational=24 UseLinuxPosixThreadCPUClocks=25 PerfDataSamplingInterval=25 \
    ZMarkStackSpaceLimit=25";

#[derive(Clone, Copy, Debug)]
pub struct HotSpotFlag {
    pub name: &'static str,
    /// `product`, or `diagnostic` or `experimental` for one that has to be unlocked.
    pub category: &'static str,
    /// HotSpot's name for it, such as `uintx`.
    pub value_type: &'static str,
}

pub fn all() -> impl Iterator<Item = HotSpotFlag> {
    sections().flat_map(|(heading, names)| names.split_ascii_whitespace().map(move |name| under(heading, name)))
}

pub fn find(name: &str) -> Option<HotSpotFlag> {
    let mut likely = sections().filter(|(_, names)| names.contains(name));
    likely.find_map(|(heading, names)| Some(under(heading, names.split_ascii_whitespace().find(|&it| it == name)?)))
}

fn sections() -> impl Iterator<Item = (&'static str, &'static str)> {
    CATALOGUE.split('[').filter_map(|section| section.split_once(']'))
}

fn under(heading: &'static str, name: &'static str) -> HotSpotFlag {
    let (category, value_type) = heading.split_once(' ').expect("a heading has two words");
    HotSpotFlag { name, category, value_type }
}

/// Looks in a list of `NAME=VALUE`.
fn look_up(list: &'static str, name: &str) -> Option<&'static str> {
    list.split(' ').find_map(|entry| entry.strip_prefix(name)?.strip_prefix('='))
}

/// The warning for a flag that HotSpot has dropped but still accepts.
pub fn removal(name: &str) -> Option<String> {
    Some(format!("Ignoring option {name}; support was removed in {}.0", look_up(REMOVED, name)?))
}

pub fn deprecation(name: &str) -> Option<String> {
    let release = look_up(DEPRECATED, name)?;
    Some(format!("Option {name} was deprecated in version {release}.0 and will likely be removed in a future release."))
}

pub fn is_manageable(name: &str) -> bool {
    MANAGEABLE.split(' ').any(|manageable| manageable == name)
}

impl HotSpotFlag {
    pub fn is_switch(self) -> bool {
        self.value_type == "bool"
    }

    /// A switch is `true` or `false`.
    pub fn parse(self, text: &str) -> Result<OptionValue, Invalid> {
        Ok(match self.value_type {
            "bool" => OptionValue::Switch(text == "true"),
            "int" => OptionValue::Integer(number::<i32>(text)?.into()),
            "uint" => OptionValue::Integer(number::<u32>(text)?.into()),
            "intx" => OptionValue::Integer(number::<i64>(text)?.into()),
            "uintx" | "uint64_t" | "size_t" => OptionValue::Integer(number::<u64>(text)?.into()),
            "double" => OptionValue::Real(real(text, f64::MIN..=f64::MAX)?),
            _ => OptionValue::Text(text.to_owned()),
        })
    }

    /// What the flag shows if it is given as `text`, or not at all.
    pub fn shown(self, text: Option<&str>) -> OptionValue {
        self.or_default(look_up(FACTS, self.name).or(text))
    }

    fn or_default(self, text: Option<&str>) -> OptionValue {
        let text = text.or_else(|| look_up(DEFAULTS, self.name)).unwrap_or_default();
        self.parse(text).or_else(|_| self.parse("0")).unwrap_or(OptionValue::Integer(0))
    }

    /// Whether `text` asks for anything but what happens without the flag.
    pub fn is_changed_by(self, text: &str) -> bool {
        self.or_default(Some(text)) != self.or_default(None)
    }

    pub fn missing_feature(self) -> Option<&'static str> {
        let is_meant = |pattern: &str| match pattern.strip_suffix('*') {
            Some(prefix) => self.name.starts_with(prefix),
            None => self.name == pattern,
        };
        MISSING.iter().find(|(_, names)| names.split(' ').any(is_meant)).map(|&(feature, _)| feature)
    }
}

#[test]
fn the_lists_name_only_flags_that_exist() {
    let lists = MISSING.iter().map(|(_, names)| *names).chain([DEFAULTS, FACTS, MANAGEABLE, DEPRECATED]);
    for entry in lists.flat_map(|list| list.split(' ')) {
        let name = entry.split('=').next().unwrap();
        match name.strip_suffix('*') {
            Some(prefix) => assert!(all().any(|flag| flag.name.starts_with(prefix)), "{name}"),
            None => assert!(find(name).is_some(), "{name}"),
        }
    }
}
