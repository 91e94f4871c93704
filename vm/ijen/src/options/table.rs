//! The one table of flags. Parsing and the help both come from it.

#![expect(clippy::unit_arg, reason = "`Ok(assignment)` keeps each row on one line")]

use std::num::NonZeroU32;
use std::time::Duration;

use ijen_jdk::OptionValue::{self, Real};
use ijen_runtime::Topic;
use ijen_tiers::{CompileCommand, Directive};

use super::compile_commands::{self, direct_each};
use super::flag::Form::{Attached, Boolean, Separate, Switch, Valued};
use super::flag::{Flag, Form, Group, Invalid, Scope};
use super::logging::{self, set_verbose};
use super::values::*;
use super::{Main, Report, Settings, Stream, foreign};

pub const GROUPS: &[Group] = &[
    Group { title: "What to do", scope: Scope::Terminal, flags: TERMINAL },
    Group { title: "Launcher", scope: Scope::Launcher, flags: LAUNCHER },
    Group { title: "Modules", scope: Scope::Boot, flags: MODULES },
    Group { title: "Runtime", scope: Scope::Boot, flags: RUNTIME },
    Group { title: "Memory and processors", scope: Scope::Boot, flags: RESOURCES },
    Group { title: "Failures and signals", scope: Scope::Boot, flags: FAILURES },
    Group { title: "Flags and logs", scope: Scope::Execution, flags: OUTPUT },
    Group { title: "Compilation", scope: Scope::Execution, flags: COMPILATION },
    Group { title: "Watching the JIT", scope: Scope::Execution, flags: VIEWS },
    Group { title: "Finding compiler bugs", scope: Scope::Execution, flags: STRESS },
];

const fn flag(names: &'static str, help: &'static str, form: Form) -> Flag {
    Flag { names, help, form, shown: None }
}

fn on_if(is_on: bool) -> OptionValue {
    OptionValue::Switch(is_on)
}

#[rustfmt::skip]
const TERMINAL: &[Flag] = &[
    flag("-jar", "run the main class of a jar",
        Separate("FILE", "jar file specification", |s, v| Ok(s.main = Some(Main::Jar(v.into()))))),
    flag("-m --module", "run the main class of a module",
        Separate("MODULE[/CLASS]", "module name", |s, v| Ok(s.main = Some(Main::Module(v.into()))))),
    flag("--dry-run", "load the main class without running it", Switch(|s| s.dry_run = true)),
    flag("-version -fullversion", "print the version to standard error",
        Switch(|s| s.only_report(Report::Version(Stream::Err)))),
    flag("--version --full-version", "print the version to standard output",
        Switch(|s| s.only_report(Report::Version(Stream::Out)))),
    flag("-Xinternalversion", "print the version of the VM alone", Switch(|s| s.only_report(Report::InternalVersion))),
    flag("-h -help -? -X", "print this help to standard error", Switch(|s| s.only_report(Report::Help(Stream::Err)))),
    flag("--help --help-extra", "print this help to standard output",
        Switch(|s| s.only_report(Report::Help(Stream::Out)))),
];

#[rustfmt::skip]
const LAUNCHER: &[Flag] = &[
    flag("--jdk", "the JDK 25 whose class library to run",
        Separate("DIR", "a JDK folder", |s, v| Ok(s.jdk = Some(v.into())))),
    flag("-cp -classpath --class-path", "folders and jars, separated by `:`; DIR/* is every jar in DIR",
        Separate("PATH", "class path specification",
            |s, v| Ok(s.class_path = Some(super::class_path::expand_wildcards(v))))),
    flag("--source", "run a source file as this release of Java",
        Separate("VERSION", "source version", |s, v| Ok(s.source_version = Some(v.into())))),
    flag("-showversion", "print the version to standard error and go on",
        Switch(|s| s.reports.push(Report::Version(Stream::Err)))),
    flag("--show-version", "print the version to standard output and go on",
        Switch(|s| s.reports.push(Report::Version(Stream::Out)))),
    flag("-XshowSettings", "print settings and go on",
        Attached("[:KIND]", |s, v| Ok(s.reports.push(Report::Settings(format!("-XshowSettings{v}")))))),
    flag("--list-modules", "list the observable modules", Switch(|s| s.only_report(Report::ListModules))),
    flag("-d --describe-module", "describe a module",
        Separate("MODULE", "module name", |s, v| Ok(s.only_report(Report::DescribeModule(v.into()))))),
    flag("--show-resolved-modules", "list the modules of the boot layer and go on",
        Switch(|s| s.reports.push(Report::ResolvedModules))),
    flag("-Xdiag", "print the stack trace of a failed launch",
        Switch(|s| s.library.set_property("sun.java.launcher.diag", "true"))),
];

#[rustfmt::skip]
const MODULES: &[Flag] = &[
    flag("-p --module-path", "where to find modules",
        Separate("PATH", "module path specification", |s, v| Ok(s.library.set_property("jdk.module.path", v)))),
    flag("--upgrade-module-path", "modules that replace upgradeable ones of the JDK",
        Separate("PATH", "module path specification", |s, v| Ok(s.library.set_property("jdk.module.upgrade.path", v)))),
    flag("--add-modules", "more root modules",
        Separate("MODULES", "modules to be specified", |s, v| Ok(add_module_option(&mut s.library, "addmods", v)))),
    flag("--limit-modules", "the only observable modules",
        Separate("MODULES", "modules to be specified", |s, v| Ok(s.library.set_property("jdk.module.limitmods", v)))),
    flag("--add-reads", "let a module read others",
        Separate("MODULE=TARGETS", "modules to be specified",
            |s, v| Ok(add_module_option(&mut s.library, "addreads", v)))),
    flag("--add-exports", "export a package",
        Separate("MODULE/PACKAGE=TARGETS", "modules to be specified",
            |s, v| Ok(add_module_option(&mut s.library, "addexports", v)))),
    flag("--add-opens", "open a package to reflection",
        Separate("MODULE/PACKAGE=TARGETS", "modules to be specified",
            |s, v| Ok(add_module_option(&mut s.library, "addopens", v)))),
    flag("--patch-module", "add to or replace the classes of a module",
        Separate("MODULE=PATH", "modules to be specified", |s, v| patch_module(&mut s.library, v))),
    flag("--enable-native-access", "modules that may call native code",
        Separate("MODULES", "modules to be specified",
            |s, v| Ok(add_module_option(&mut s.library, "enable.native.access", v)))),
    flag("--illegal-native-access=", "what happens when other modules do",
        Attached("allow|warn|deny", |s, v| Ok(s.library.set_property("jdk.module.illegal.native.access", v)))),
    flag("--show-module-resolution", "trace the resolution of modules",
        Switch(|s| s.library.set_property("jdk.module.showModuleResolution", "true"))),
    flag("--validate-modules", "check the module path for conflicts", Switch(|s| {
        s.library.set_property("jdk.module.validation", "true");
        s.stop_after_reports = true;
    })),
];

#[rustfmt::skip]
const RUNTIME: &[Flag] = &[
    flag("-D", "set a system property", Attached("NAME=VALUE", define_property)),
    flag("-esa -enablesystemassertions", "enable assertions in the JDK",
        Switch(|s| s.library.assertions.system_default = true)),
    flag("-dsa -disablesystemassertions", "disable them", Switch(|s| s.library.assertions.system_default = false)),
    flag("-ea -enableassertions", "enable assertions",
        Attached("[:CLASS|:PACKAGE...]", |s, v| assertion_rule(&mut s.library.assertions, v, true))),
    flag("-da -disableassertions", "disable them",
        Attached("[:CLASS|:PACKAGE...]", |s, v| assertion_rule(&mut s.library.assertions, v, false))),
    flag("--enable-preview", "allow preview features", Switch(|s| s.library.enable_preview = true)),
    flag("AutoBoxCacheMax", "the largest cached Integer (127)",
        Valued("N", |s, v| Ok(s.library.set_property("java.lang.Integer.IntegerCache.high", &number::<i32>(v)?.to_string())))),
    flag("UseLibmIntrinsic", "off, Math gives the very results of StrictMath",
        Boolean(|s, on| s.library.libm_intrinsics = on)).showing(|s| on_if(s.library.libm_intrinsics)),
    flag("--finalization=", "whether finalizers run",
        Attached("enabled|disabled", |s, v| Ok(s.library.finalization = finalization(v)?))),
    flag("--sun-misc-unsafe-memory-access=", "what happens when sun.misc.Unsafe touches memory",
        Attached("allow|warn|debug|deny", |s, v| {
            Ok(s.library.set_property("sun.misc.unsafe.memory.access", one_of(v, &["allow", "warn", "debug", "deny"])?))
        })),
    flag("-Xbootclasspath/a:", "more folders and jars for the boot loader",
        Attached("PATH", |s, v| Ok(s.library.boot_class_path.extend(v.split(':').map(Into::into))))),
    flag("IgnoreEmptyClassPaths", "an empty entry of the class path is not the current folder",
        Boolean(|s, on| s.ignores_empty_class_paths = on)),
    flag("-Xverify:all -Xverify", "verify the JDK's classes too", Switch(|s| set_verified(s, true, true))),
    flag("-Xverify:remote", "verify all other classes (the default)", Switch(|s| set_verified(s, false, true))),
    flag("-Xverify:none -noverify", "verify none; a class that would not pass may crash the VM", Switch(|s| {
        set_verified(s, false, false);
        let warning = "Options -Xverify:none and -noverify were deprecated in JDK 13 and will likely be removed in a future release.";
        s.warn_once(warning.to_owned());
    })),
    flag("BytecodeVerificationLocal", "verify the JDK's classes",
        Boolean(|s, on| s.library.verify_boot_classes = on)).showing(|s| on_if(s.library.verify_boot_classes)),
    flag("BytecodeVerificationRemote", "verify the others (on)",
        Boolean(|s, on| s.library.verify_other_classes = on)).showing(|s| on_if(s.library.verify_other_classes)),
    flag("-Xshare:off", "neither read nor write the start-up cache", Switch(|s| s.without_cache = true)),
    flag("-Xshare:auto -Xshare:on", "use it where possible (the default)", Switch(|s| s.without_cache = false)),
    flag("-Xshare:dump", "only boot, which fills it", Switch(only_boot)),
    flag("AOTMode", "create is -Xshare:dump; the others do nothing",
        Valued("MODE", |s, v| Ok(if one_of(v, &["off", "record", "create", "auto", "on"])? == "create" { only_boot(s) }))),
    // The files of these two have been read by now.
    flag("VMOptionsFile", "read options from a file", Valued("FILE", |_, _| Ok(()))),
    flag("Flags", "read flags such as +CITime from a file, before all others", Valued("FILE", |_, _| Ok(()))),
    flag("Checkpoint", "warm up as the harness does, and only then apply the flags from \"Compilation\" on",
        Boolean(|s, on| s.checkpoint = on)),
];

fn set_verified(settings: &mut Settings, boot_classes: bool, other_classes: bool) {
    settings.library.verify_boot_classes = boot_classes;
    settings.library.verify_other_classes = other_classes;
}

fn only_boot(settings: &mut Settings) {
    settings.stop_after_reports = true;
    let feature = "HotSpot's archives, but keeps a start-up cache by itself";
    settings.warn_once(foreign::unsupported("the request for an archive", feature));
}

#[rustfmt::skip]
const RESOURCES: &[Flag] = &[
    flag("-Xmx", "the largest heap, such as 512m; more than 28g is taken as 28g",
        Attached("SIZE", |s, v| Ok(s.library.heap.max = Some(size_of("maximum heap", "-Xmx", 1, v)?)))),
    flag("MaxHeapSize", "the same",
        Valued("SIZE", |s, v| Ok(s.library.heap.max = Some(size_of("maximum heap", "-XX:MaxHeapSize=", 1, v)?))))
        .showing(|s| integer(s.library.max_heap())),
    flag("-Xms", "the initial heap",
        Attached("SIZE", |s, v| Ok(set_initial_heap(s, size_of("initial heap", "-Xms", 0, v)?)))),
    flag("InitialHeapSize", "the same", Valued("SIZE", |s, v| Ok(set_initial_heap(s, number(v)?))))
        .showing(|s| integer(s.library.initial_heap())),
    flag("MinHeapSize", "the least initial heap", Valued("SIZE", |s, v| Ok(s.library.heap.min = number(v)?))),
    flag("MaxRAM", "the memory to assume, in place of the machine's or the container's",
        Valued("SIZE", |s, v| Ok(s.library.heap.memory = Some(number(v)?)))).showing(|s| integer(s.library.memory())),
    flag("MaxRAMPercentage", "the largest heap as a share of memory (25)",
        Valued("N", |s, v| Ok(s.library.heap.max_percent = percentage(v)?))).showing(|s| Real(s.library.heap.max_percent)),
    flag("MinRAMPercentage", "the same if that comes to less than 125m (50)",
        Valued("N", |s, v| Ok(s.library.heap.small_memory_percent = percentage(v)?)))
        .showing(|s| Real(s.library.heap.small_memory_percent)),
    flag("InitialRAMPercentage", "the initial heap as a share of memory",
        Valued("N", |s, v| Ok(s.library.heap.initial_percent = percentage(v)?))),
    flag("ErgoHeapSizeLimit", "the most that a share may come to",
        Valued("SIZE", |s, v| Ok(s.library.heap.share_limit = number(v)?))),
    flag("-Xss", "the stack of each thread (1m)",
        Attached("SIZE", |s, v| set_stack_size(&mut s.library, size_of("thread stack", "-Xss", 0, v)?))),
    flag("ThreadStackSize", "the same, in KiB",
        Valued("N", |s, v| set_stack_size(&mut s.library, number::<usize>(v)?.saturating_mul(1024))))
        .showing(|s| integer(s.library.stack_size >> 10)),
    flag("MaxDirectMemorySize", "the most memory in direct buffers (as much as the heap)",
        Valued("SIZE", |s, v| Ok(s.library.set_property(DIRECT_MEMORY, &within(v, 0..=i64::MAX)?.to_string())))),
    flag("MaxMetaspaceSize", "the most that the loaded classes may take, by the size of their files",
        Valued("SIZE", |s, v| Ok(s.library.max_metaspace = Some(number(v)?))))
        .showing(|s| integer(s.library.max_metaspace.unwrap_or(usize::MAX))),
    flag("SoftRefLRUPolicyMSPerMB", "how long each free MiB keeps an unused soft reference (1000)",
        Valued("N", |s, v| Ok(s.library.soft_lifetime = number(v)?))).showing(|s| integer(s.library.soft_lifetime as usize)),
    flag("EnableContended", "pad the fields marked @Contended (on)",
        Boolean(|s, on| s.library.padding.is_enabled = on)).showing(|s| on_if(s.library.padding.is_enabled)),
    flag("RestrictContended", "only those of the JDK's classes (on)",
        Boolean(|s, on| s.library.padding.is_restricted = on)).showing(|s| on_if(s.library.padding.is_restricted)),
    flag("ContendedPaddingWidth", "by so many bytes, a multiple of 8 (128)",
        Valued("N", |s, v| Ok(s.library.padding.width = padding(v)?))).showing(|s| integer(s.library.padding.width as usize)),
    flag("DisableExplicitGC", "ignore System.gc()", Boolean(|s, on| s.library.explicit_gc = !on)),
    flag("-Xnoclassgc", "never unload a class", Switch(|s| s.library.unloads_classes = false)),
    flag("ClassUnloading", "off is the same",
        Boolean(|s, on| s.library.unloads_classes = on)).showing(|s| on_if(s.library.unloads_classes)),
    flag("ParallelGCThreads", "how many threads collect (by the work, up to 8; 1 under -Xbatch)",
        Valued("N", |s, v| Ok(s.library.collector_threads = count(v)?.map(|threads| threads.min(255))))),
    flag("ActiveProcessorCount", "the number of processors to report and to use",
        Valued("N", |s, v| Ok(s.library.processors = count(v)?.map(|count| count.min(i32::MAX as usize)))))
        .showing(|s| s.library.processors.map_or(OptionValue::Integer(-1), integer)),
    flag("UseContainerSupport", "heed the limits of control groups (on)",
        Boolean(|s, on| s.library.container_support = on)).showing(|s| on_if(s.library.container_support)),
    flag("MaxFDLimit", "raise the soft limit on open files to the hard one (on)",
        Boolean(|s, on| s.library.raises_file_limit = on)).showing(|s| on_if(s.library.raises_file_limit)),
    flag("SelfDestructTimer", "end the process after so long", Valued("MINUTES", |s, v| {
        Ok(s.time_limit = Duration::try_from_secs_f64(60.0 * real(v, 0.0..=f64::MAX)?).unwrap_or(Duration::MAX))
    })),
];

fn padding(text: &str) -> Result<u32, Invalid> {
    Some(within(text, 0..=8192)?).filter(|bytes| bytes % 8 == 0).ok_or(Invalid::Value)
}

/// Zero leaves it to the VM.
fn set_initial_heap(settings: &mut Settings, bytes: usize) {
    settings.library.heap.initial = (bytes > 0).then_some(bytes);
}

#[rustfmt::skip]
const FAILURES: &[Flag] = &[
    flag("MaxJavaStackTraceDepth", "the most frames in a stack trace (1024); 0 is all",
        Valued("N", |s, v| Ok(s.library.traces.max_depth = within(v, 0..=i32::MAX as usize / 2)?)))
        .showing(|s| integer(s.library.traces.max_depth)),
    flag("StackTraceInThrowable", "exceptions record a stack trace (on)",
        Boolean(|s, on| s.library.traces.in_throwables = on)).showing(|s| on_if(s.library.traces.in_throwables)),
    flag("ShowHiddenFrames", "stack traces show the frames of lambdas and method handles",
        Boolean(|s, on| s.library.traces.shows_hidden_frames = on)),
    flag("ShowCodeDetailsInExceptionMessages", "a NullPointerException says what was null (on)",
        Boolean(|s, on| s.library.traces.explains_null = on)).showing(|s| on_if(s.library.traces.explains_null)),
    flag("OnOutOfMemoryError", "run these at the first OutOfMemoryError; %p is the process",
        Valued("COMMAND;...", |s, v| Ok(add_commands(&mut s.library.on_failure.out_of_memory_commands, v)))),
    flag("ExitOnOutOfMemoryError", "then exit with status 3 instead of throwing",
        Boolean(|s, on| s.library.on_failure.exit_on_out_of_memory = on)),
    flag("CrashOnOutOfMemoryError", "or crash", Boolean(|s, on| s.library.on_failure.crash_on_out_of_memory = on)),
    flag("OnError", "run these after a crash",
        Valued("COMMAND;...", |s, v| Ok(add_commands(&mut s.library.on_failure.crash_commands, v)))),
    flag("ErrorFile", "write the report of a crash there too",
        Valued("FILE", |s, v| Ok(s.library.on_failure.error_file = v.to_owned()))),
    flag("ErrorFileToStdout", "print it to standard output",
        Boolean(|s, on| s.library.on_failure.report_to_standard_output = on)),
    flag("ErrorFileToStderr", "print it to standard error (the default)",
        Boolean(|s, on| s.library.on_failure.report_to_standard_output &= !on)),
    flag("SuppressFatalErrorMessage", "make no report", Boolean(|s, on| s.library.on_failure.without_report = on)),
    flag("CreateCoredumpOnCrash CreateMinidumpOnCrash", "off, a crash exits with status 1 instead of aborting",
        Boolean(|s, on| s.library.on_failure.without_core_dump = !on))
        .showing(|s| on_if(!s.library.on_failure.without_core_dump)),
    flag("-Xrs", "leave SIGINT, SIGTERM, SIGHUP and SIGQUIT to the system", Switch(|s| s.library.signals.is_reduced = true)),
    flag("ReduceSignalUsage", "the same",
        Boolean(|s, on| s.library.signals.is_reduced = on)).showing(|s| on_if(s.library.signals.is_reduced)),
    flag("UseSignalChaining", "pass faults that are not the VM's on to the handlers of libraries (on)",
        Boolean(|s, on| s.library.signals.without_chaining = !on)).showing(|s| on_if(!s.library.signals.without_chaining)),
    flag("AllowUserSignalHandlers", "leave earlier handlers in place, which must call JVM_handle_linux_signal",
        Boolean(|s, on| s.library.signals.keeps_user_handlers = on)),
];

#[rustfmt::skip]
const OUTPUT: &[Flag] = &[
    flag("IgnoreUnrecognizedVMOptions", "skip unknown options", Boolean(|s, on| s.ignores_unrecognized = on)),
    flag("UnlockDiagnosticVMOptions", "allow those of HotSpot's diagnostic flags that are not listed here",
        Boolean(|s, on| s.unlocks_diagnostic = on)),
    flag("UnlockExperimentalVMOptions", "and its experimental ones", Boolean(|s, on| s.unlocks_experimental = on)),
    flag("PrintVMOptions", "print the -XX flags as they are given", Boolean(|s, on| s.output.prints_given_flags = on)),
    flag("PrintCommandLineFlags", "print those that are set, on one line", Boolean(|s, on| s.output.prints_set_flags = on)),
    flag("PrintFlagsFinal", "print all with their values", Boolean(|s, on| s.output.prints_all_flags = on)),
    flag("PrintFlagsInitial", "only print all with their defaults",
        Boolean(|s, on| if on { s.only_report(Report::InitialFlags) })),
    flag("PrintWarnings", "print the VM's warnings (on)",
        Boolean(|s, on| s.output.without_warnings = !on)).showing(|s| on_if(!s.output.without_warnings)),
    flag("DisplayVMOutputToStderr", "what the Print flags print goes to standard error",
        Boolean(|s, on| s.output.to_standard_error = on)),
    flag("DisplayVMOutputToStdout", "it goes to standard output (the default)",
        Boolean(|s, on| s.output.to_standard_error &= !on)),
    flag("-Xloggc:", "log collections to a file", Attached("FILE", |s, v| Ok(s.logs.gc_file = Some(v.to_owned())))),
    flag("-Xlog", "log what the VM does; see -Xlog:help", Attached("[:WHAT[:WHERE[:DECORATORS[:OPTIONS]]]]", logging::apply)),
    flag("-verbose -verbose:class", "print each class as it is loaded or unloaded",
        Switch(|s| set_verbose(s, &[Topic::ClassLoad, Topic::ClassUnload], true))),
    flag("-verbose:module", "print each module", Switch(|s| set_verbose(s, &[Topic::ModuleLoad], true))),
    flag("-verbose:jni", "print each native method as it is linked", Switch(|s| set_verbose(s, &[Topic::JniResolve], true))),
    flag("-verbose:gc", "print each collection", Switch(|s| s.logs.prints_gc = true)),
    flag("PrintGC", "the same", Boolean(|s, on| s.logs.prints_gc |= on)),
    flag("PrintGCDetails", "the same as -Xlog:gc*", Boolean(|s, on| s.logs.prints_gc_details = on)),
];

#[rustfmt::skip]
const COMPILATION: &[Flag] = &[
    flag("-Xint", "only interpret", Switch(|s| set_mode(s, 0, false))),
    flag("-Xmixed", "compile what is hot (the default)", Switch(|s| set_mode(s, 4, false))),
    flag("-Xcomp", "compile each method before its first call", Switch(|s| set_mode(s, 4, true))),
    flag("-Xbatch", "wait for each compilation, which makes runs repeatable", Switch(|s| s.execution.batch = true)),
    flag("UseCompiler", "off is -Xint", Boolean(|s, on| if !on { set_mode(s, 0, false) }))
        .showing(|s| on_if(s.execution.highest_level > 0)),
    flag("UseInterpreter", "off is -Xcomp", Boolean(|s, on| if !on { set_mode(s, 4, true) }))
        .showing(|s| on_if(!s.execution.compile_before_first_call)),
    flag("BackgroundCompilation", "off is -Xbatch",
        Boolean(|s, on| s.execution.batch = !on)).showing(|s| on_if(!s.execution.batch)),
    flag("BatchInterval", "as -Xbatch, but requests queue up, and one is served each time N budgets have run out",
        Valued("N", |s, v| Ok(s.execution.batch_interval = Some(NonZeroU32::new(number(v)?).ok_or(Invalid::Value)?)))),
    flag("CICompilerCount", "the most threads that compile (half the processors)",
        Valued("N", |s, v| Ok(s.execution.compiler_threads = count(v)?))),
    flag("TieredStopAtLevel", "the highest level to use, 0 to 4",
        Valued("N", |s, v| Ok(s.execution.highest_level = within(v, 0..=4)?)))
        .showing(|s| integer(s.execution.highest_level.into())),
    flag("TieredCompilation", "off profiles in the interpreter and goes straight to level 4",
        Boolean(|s, on| s.execution.tiered = on)).showing(|s| on_if(s.execution.tiered)),
    flag("CompilationMode", "quick-only stops at level 1, and high-only is -XX:-TieredCompilation",
        Valued("MODE", set_compilation_mode)),
    flag("CompileThresholdScaling", "multiply the counts at which methods are compiled",
        Valued("F", |s, v| Ok(s.execution.threshold_scaling = real(v, 0.0..=f64::MAX)?)))
        .showing(|s| Real(s.execution.threshold_scaling)),
    flag("CompileCommand", "compileonly, exclude, inline, dontinline or print; names may start or end with *",
        Valued("WHAT,CLASS::METHOD", compile_commands::add)),
    flag("CompileCommandFile", "one such command on each line", Valued("FILE", compile_commands::add_from_file)),
    flag("CompileOnly", "compileonly for each pattern of a list",
        Valued("CLASS::METHOD,...", |s, v| direct_each(s, Directive::CompileOnly, v))),
    flag("UseOnStackReplacement", "move running loops into level 4 (on); ForceOSR and JitSchedule do so regardless",
        Boolean(|s, on| s.execution.uses_osr = on)).showing(|s| on_if(s.execution.uses_osr)),
    flag("DontOptimize", "keep these methods below level 4, except where it inlines them",
        Valued("CLASS::METHOD,...", |s, v| direct_each(s, Directive::DontOptimize, v))),
    flag("CountCallers", "interpret these methods, and count their calls by the caller's level for PrintStatistics",
        Valued("CLASS::METHOD,...", |s, v| direct_each(s, Directive::CountCallers, v))),
    flag("Inline", "off is dontinline for every method", Boolean(|s, on| {
        s.execution.commands.retain(|command| *command != no_inlining());
        s.execution.commands.extend((!on).then(no_inlining));
    })).showing(|s| on_if(!s.execution.commands.contains(&no_inlining()))),
    flag("MaxInlineSize", "the largest method to inline, in bytes (35)",
        Valued("N", |s, v| Ok(s.execution.max_inline_size = number(v)?)))
        .showing(|s| integer(s.execution.max_inline_size as usize)),
    flag("FreqInlineSize", "the same at a hot call (325)",
        Valued("N", |s, v| Ok(s.execution.freq_inline_size = number(v)?)))
        .showing(|s| integer(s.execution.freq_inline_size as usize)),
    flag("ReservedCodeCacheSize", "how much compiled code is kept (240m)",
        Valued("SIZE", |s, v| Ok(s.execution.code_cache_bytes = number(v)?))).showing(|s| integer(s.execution.code_cache_bytes)),
    flag("-Xmaxjitcodesize", "the same",
        Attached("SIZE", |s, v| Ok(s.execution.code_cache_bytes = size_of("maximum code cache", "-Xmaxjitcodesize", 1, v)?))),
    flag("PrintCompilation", "print each compilation", Boolean(|s, on| s.execution.print_compilation = on)),
    flag("PrintInlining", "print each inlining decision", Boolean(|s, on| s.execution.print_inlining = on)),
    flag("PrintEvents", "print pass runs, and the graphs of CompileCommand=print, to standard error as JSON",
        Boolean(|s, on| s.execution.views.print_events = on)),
    flag("PrintStatistics", "print the JIT's counters to standard error at the end",
        Boolean(|s, on| s.print_statistics = on)),
];

fn no_inlining() -> CompileCommand {
    CompileCommand::for_all_methods(Directive::DontInline)
}

fn set_compilation_mode(settings: &mut Settings, mode: &str) -> Result<(), Invalid> {
    let execution = &mut settings.execution;
    match mode {
        "default" | "normal" => {}
        "quick-only" => execution.highest_level = execution.highest_level.min(1),
        "high-only" | "high-only-quick-internal" => execution.tiered = false,
        _ => return Err(Invalid::Value),
    }
    Ok(())
}

#[rustfmt::skip]
const VIEWS: &[Flag] = &[
    flag("TraceBytecodes", "print each instruction with the frame, in the methods that the stress flags act on",
        Boolean(|s, on| s.execution.views.trace_bytecodes = on)),
    flag("PrintMethodData", "print their profiles when level 4 compiles them",
        Boolean(|s, on| s.execution.views.print_method_data = on)),
    flag("TraceDeoptimization", "print each deoptimization with its place and reason, as -Xlog:deoptimization does",
        Boolean(|s, on| if on { set_verbose(s, &[Topic::Deoptimization], true) })),
    flag("PrintAssembly", "print machine code; only of the methods that `print` names, if it names any",
        Boolean(|s, on| s.execution.views.print_assembly = on)),
    flag("PrintCodeCache", "print how full the code cache is at the end",
        Boolean(|s, on| s.execution.views.print_code_cache = on)),
    flag("CITime", "print what each level has compiled, and its CPU time, at the end",
        Boolean(|s, on| s.execution.views.print_times = on)),
    flag("GraphFolder", "write the IR that `print` asks for there, for Graphviz",
        Valued("DIR", |s, v| Ok(s.execution.views.graph_folder = Some(v.into())))),
    flag("LogCompilation", "write a log for JITWatch", Boolean(|s, on| s.execution.views.log_compilation = on)),
    flag("LogFile", "where that goes (hotspot_%p.log)",
        Valued("FILE", |s, v| Ok(s.execution.views.log_file = Some(v.into())))),
    flag("TimelineFile", "write a web page with each hot method's way through the levels",
        Valued("FILE", |s, v| Ok(s.execution.views.timeline_file = Some(v.into())))),
    flag("DumpPerfMapAtExit", "write /tmp/perf-PID.map, so that perf names Java methods",
        Boolean(|s, on| s.execution.views.perf_map = on)),
];

/// `-Xcomp` undoes `-Xint`, but not a `TieredStopAtLevel` that came before it.
fn set_mode(settings: &mut Settings, highest_level: u8, compile_before_first_call: bool) {
    let execution = &mut settings.execution;
    if highest_level == 0 || execution.highest_level == 0 {
        execution.highest_level = highest_level;
    }
    execution.compile_before_first_call = compile_before_first_call;
}

#[rustfmt::skip]
const STRESS: &[Flag] = &[
    flag("ForceOSR", "move loops into level 4 code within their first iterations",
        Boolean(|s, on| s.execution.force_osr = on)),
    flag("DeoptimizeALot", "fail guards and invalidate frames at seeded points",
        Boolean(|s, on| s.execution.deoptimize_a_lot = on)),
    flag("ScavengeALot", "collect at seeded points and check the heap",
        Boolean(|s, on| s.execution.scavenge_a_lot = on)),
    flag("StressSeed", "the seed of those three", Valued("N", |s, v| Ok(s.execution.stress_seed = number(v)?))),
    flag("JitSchedule", "make every decision of the JIT from a seed",
        Valued("SEED", |s, v| Ok(s.execution.schedule = Some(number(v)?)))),
    flag("VerifyIR", "check the IR after each pass", Boolean(|s, on| s.execution.verify_ir = on)),
    flag("DisablePass", "skip passes", Valued("NAME,...", |s, v| {
        v.split(',').try_for_each(|name| Ok(s.execution.disabled_passes.push(pass_name(name)?)))
    })),
    flag("PassLimit", "apply only the first N optional pass runs",
        Valued("N", |s, v| Ok(s.execution.pass_limit = Some(number(v)?)))),
];
