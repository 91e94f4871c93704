//! The one table of flags. Parsing and the help both come from it.

#![expect(clippy::unit_arg, reason = "`Ok(assignment)` keeps each row on one line")]

use ijen_tiers::Directive;

use super::flag::Form::{Attached, Boolean, Separate, Switch, Valued};
use super::flag::{Flag, Form, Group, Invalid, Scope};
use super::values::*;
use super::{Main, Report, Settings, Stream};

pub const GROUPS: &[Group] = &[
    Group { title: "What to do", scope: Scope::Terminal, flags: TERMINAL },
    Group { title: "Launcher", scope: Scope::Launcher, flags: LAUNCHER },
    Group { title: "Modules", scope: Scope::Boot, flags: MODULES },
    Group { title: "Runtime", scope: Scope::Boot, flags: RUNTIME },
    Group { title: "Compilation", scope: Scope::Execution, flags: COMPILATION },
    Group { title: "Watching the JIT", scope: Scope::Execution, flags: VIEWS },
    Group { title: "Finding compiler bugs", scope: Scope::Execution, flags: STRESS },
];

const fn flag(names: &'static str, help: &'static str, form: Form) -> Flag {
    Flag { names, help, form }
}

fn only_report(settings: &mut Settings, report: Report) {
    settings.reports.push(report);
    settings.stop_after_reports = true;
}

#[rustfmt::skip]
const TERMINAL: &[Flag] = &[
    flag("-jar", "run the main class of a jar",
        Separate("FILE", "jar file specification", |s, v| Ok(s.main = Some(Main::Jar(v.into()))))),
    flag("-m --module", "run the main class of a module",
        Separate("MODULE[/CLASS]", "module name", |s, v| Ok(s.main = Some(Main::Module(v.into()))))),
    flag("--dry-run", "load the main class without running it", Switch(|s| s.dry_run = true)),
    flag("-version -fullversion", "print the version to standard error",
        Switch(|s| only_report(s, Report::Version(Stream::Err)))),
    flag("--version --full-version", "print the version to standard output",
        Switch(|s| only_report(s, Report::Version(Stream::Out)))),
    flag("-h -help -? -X", "print this help to standard error", Switch(|s| only_report(s, Report::Help(Stream::Err)))),
    flag("--help --help-extra", "print this help to standard output",
        Switch(|s| only_report(s, Report::Help(Stream::Out)))),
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
    flag("--list-modules", "list the observable modules", Switch(|s| only_report(s, Report::ListModules))),
    flag("-d --describe-module", "describe a module",
        Separate("MODULE", "module name", |s, v| Ok(only_report(s, Report::DescribeModule(v.into()))))),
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
    flag("-D", "set a system property", Attached("NAME=VALUE", |s, v| Ok(define_property(s, v)))),
    flag("-esa -enablesystemassertions", "enable assertions in the JDK",
        Switch(|s| s.library.assertions.system_default = true)),
    flag("-dsa -disablesystemassertions", "disable them", Switch(|s| s.library.assertions.system_default = false)),
    flag("-ea -enableassertions", "enable assertions",
        Attached("[:CLASS|:PACKAGE...]", |s, v| assertion_rule(&mut s.library.assertions, v, true))),
    flag("-da -disableassertions", "disable them",
        Attached("[:CLASS|:PACKAGE...]", |s, v| assertion_rule(&mut s.library.assertions, v, false))),
    flag("--enable-preview", "allow preview features", Switch(|s| s.library.enable_preview = true)),
    flag("-Xmx", "the largest heap, such as 512m",
        Attached("SIZE", |s, v| Ok(s.library.max_heap = Some(size_of("maximum heap", "-Xmx", v)?)))),
    flag("MaxHeapSize", "the same", Valued("SIZE", |s, v| Ok(s.library.max_heap = Some(size(v)?)))),
    flag("MaxRAMPercentage", "the largest heap as a share of memory (25)",
        Valued("N", |s, v| Ok(s.library.max_heap_percent = within(v, 0.0, 100.0)?))),
    flag("-Xms", "the initial heap",
        Attached("SIZE", |s, v| Ok(s.library.initial_heap = Some(size_of("initial heap", "-Xms", v)?)))),
    flag("InitialHeapSize", "the same", Valued("SIZE", |s, v| Ok(s.library.initial_heap = Some(size(v)?)))),
    flag("-Xss", "the stack of each thread (1m)",
        Attached("SIZE", |s, v| set_stack_size(&mut s.library, size_of("thread stack", "-Xss", v)?))),
    flag("ThreadStackSize", "the same, in KiB",
        Valued("N", |s, v| set_stack_size(&mut s.library, size(v)?.saturating_mul(1024)))),
    flag("ParallelGCThreads", "how many threads collect (by the work, up to 8; 1 under -Xbatch)",
        Valued("N", |s, v| Ok(s.library.collector_threads = Some(number::<u8>(v)?.into()).filter(|&n| n > 0)))),
    flag("ActiveProcessorCount", "the number of processors to report",
        Valued("N", |s, v| Ok(s.library.processors = u32::try_from(number::<i32>(v)?).ok().filter(|&n| n > 0)))),
    flag("MaxDirectMemorySize", "the most memory in direct buffers",
        Valued("SIZE", |s, v| Ok(s.library.set_property("sun.nio.MaxDirectMemorySize", &size(v)?.to_string())))),
    flag("AutoBoxCacheMax", "the largest cached Integer",
        Valued("N", |s, v| Ok(s.library.set_property("java.lang.Integer.IntegerCache.high", v)))),
    flag("UseLibmIntrinsic", "off, Math gives the very results of StrictMath",
        Boolean(|s, on| s.library.libm_intrinsics = on)),
    flag("DisableExplicitGC", "ignore System.gc()", Boolean(|s, on| s.library.explicit_gc = !on)),
    flag("ExitOnOutOfMemoryError", "exit with status 3 instead of throwing",
        Boolean(|s, on| s.library.exit_on_out_of_memory = on)),
    flag("--finalization=", "whether finalizers run",
        Attached("enabled|disabled",
            |s, v| Ok(s.library.finalization = one_of(v, &["enabled", "disabled"])? == "enabled"))),
    flag("--sun-misc-unsafe-memory-access=", "what happens when sun.misc.Unsafe touches memory",
        Attached("allow|warn|debug|deny", |s, v| {
            Ok(s.library.set_property("sun.misc.unsafe.memory.access", one_of(v, &["allow", "warn", "debug", "deny"])?))
        })),
    flag("-Xbootclasspath/a:", "more folders and jars for the boot loader",
        Attached("PATH", |s, v| Ok(s.library.boot_class_path.extend(v.split(':').map(Into::into))))),
    flag("-Xverify:all -Xverify", "verify the JDK's classes too", Switch(|s| s.library.verify_boot_classes = true)),
    flag("-Xshare:off", "neither read nor write the start-up cache", Switch(|s| s.without_cache = true)),
    flag("-Xshare:auto -Xshare:on", "use it where possible (the default)", Switch(|s| s.without_cache = false)),
    flag("-Xrs", "leave signals to the system", Switch(|s| s.library.handle_signals = false)),
    flag("-verbose -verbose:class -Xlog:class+load", "print each class as it is loaded", Switch(|s| s.library.verbose_class = true)),
    flag("-verbose:gc -Xlog:gc", "print each collection", Switch(|s| s.library.verbose_gc = true)),
    flag("IgnoreUnrecognizedVMOptions", "skip unknown -X flags", Boolean(|s, on| s.ignore_unrecognized = on)),
    flag("Checkpoint", "warm up as the harness does, and only then apply the flags below",
        Boolean(|s, on| s.checkpoint = on)),
];

#[rustfmt::skip]
const COMPILATION: &[Flag] = &[
    flag("-Xint", "only interpret", Switch(|s| set_mode(s, 0, false))),
    flag("-Xmixed", "compile what is hot (the default)", Switch(|s| set_mode(s, 4, false))),
    flag("-Xcomp", "compile each method before its first call", Switch(|s| set_mode(s, 4, true))),
    flag("-Xbatch", "wait for each compilation, which makes runs repeatable", Switch(|s| s.execution.batch = true)),
    flag("BackgroundCompilation", "off is -Xbatch", Boolean(|s, on| s.execution.batch = !on)),
    flag("BatchInterval", "as -Xbatch, but requests queue up, and one is served each time N budgets have run out",
        Valued("N", |s, v| Ok(s.execution.batch_interval = Some(number(v)?)))),
    flag("TieredStopAtLevel", "the highest level to use, 0 to 4",
        Valued("N", |s, v| Ok(s.execution.highest_level = within(v, 0, 4)?))),
    flag("TieredCompilation", "off profiles in the interpreter and goes straight to level 4",
        Boolean(|s, on| s.execution.tiered = on)),
    flag("CompileThresholdScaling", "multiply the counts at which methods are compiled",
        Valued("F", |s, v| Ok(s.execution.threshold_scaling = within(v, 0.0, f64::MAX)?))),
    flag("CompileCommand", "compileonly, exclude, inline, dontinline or print; names may start or end with *",
        Valued("WHAT,CLASS::METHOD", |s, v| Ok(s.execution.commands.extend(compile_command(v)?)))),
    flag("CompileOnly", "compileonly for each pattern of a list",
        Valued("CLASS::METHOD,...", |s, v| direct_each(s, Directive::CompileOnly, v))),
    flag("UseOnStackReplacement", "move running loops into level 4 (on); ForceOSR and JitSchedule do so regardless",
        Boolean(|s, on| s.execution.uses_osr = on)),
    flag("DontOptimize", "keep these methods below level 4, except where it inlines them",
        Valued("CLASS::METHOD,...", |s, v| direct_each(s, Directive::DontOptimize, v))),
    flag("CountCallers", "interpret these methods, and count their calls by the caller's level for PrintStatistics",
        Valued("CLASS::METHOD,...", |s, v| direct_each(s, Directive::CountCallers, v))),
    flag("MaxInlineSize", "the largest method to inline, in bytes (35)",
        Valued("N", |s, v| Ok(s.execution.max_inline_size = number(v)?))),
    flag("FreqInlineSize", "the same at a hot call (325)",
        Valued("N", |s, v| Ok(s.execution.freq_inline_size = number(v)?))),
    flag("ReservedCodeCacheSize", "how much compiled code is kept (240m)",
        Valued("SIZE", |s, v| Ok(s.execution.code_cache_bytes = size(v)?))),
    flag("PrintCompilation", "print each compilation", Boolean(|s, on| s.execution.print_compilation = on)),
    flag("PrintInlining", "print each inlining decision", Boolean(|s, on| s.execution.print_inlining = on)),
    flag("PrintStatistics", "print the JIT's counters to standard error at the end",
        Boolean(|s, on| s.print_statistics = on)),
];

#[rustfmt::skip]
const VIEWS: &[Flag] = &[
    flag("TraceBytecodes", "print each instruction with the frame, in the methods that the stress flags act on",
        Boolean(|s, on| s.execution.views.trace_bytecodes = on)),
    flag("PrintMethodData", "print their profiles when level 4 compiles them",
        Boolean(|s, on| s.execution.views.print_method_data = on)),
    flag("-Xlog:deoptimization -Xlog:deoptimization=debug", "print each deoptimization with its place and reason",
        Switch(|s| s.execution.views.log_deoptimization = true)),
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

fn direct_each(settings: &mut Settings, directive: Directive, patterns: &str) -> Result<(), Invalid> {
    for pattern in patterns.split(',') {
        settings.execution.commands.push(method_pattern(directive, pattern)?);
    }
    Ok(())
}
