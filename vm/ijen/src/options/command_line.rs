//! Applies the options that have been gathered, and checks that they fit together.

use std::ffi::OsString;
use std::path::Path;

use ijen_jdk::{HeapSizing, Origin};

use super::flag::{self, Form, Invalid, Match, Scope};
use super::foreign::{self, Fate};
use super::sources::{Argument, Environment, Gathered};
use super::{Main, OptionError, Settings, advanced, class_path, logging, values};

const MIN_HEAP: usize = 2 << 20;

/// Parses the arguments of `ijen`. `settings` keeps its notes even if that fails.
pub fn parse_command_line(
    settings: &mut Settings,
    arguments: impl IntoIterator<Item = OsString>,
    environment: Environment<'_>,
) -> Result<(), OptionError> {
    let mut arguments: Vec<OsString> = arguments.into_iter().collect();
    if arguments.first().is_some_and(|first| first == "javap") {
        arguments[0] = "--module=jdk.jdeps/com.sun.tools.javap.Main".into();
    }
    let mut gathered = Gathered::default();
    let outcome = gathered.read_launch(arguments, environment);
    settings.notes = gathered.notes;
    settings.program_arguments = gathered.program_arguments;
    outcome?;
    apply_all(settings, gathered.arguments, environment("CLASSPATH"))
}

/// Parses options alone, for a VM inside another program. The environment has no say.
pub fn parse_options(options: &[impl AsRef<str>]) -> Result<Settings, OptionError> {
    let (mut settings, mut gathered) = (Settings::default(), Gathered::default());
    gathered.read_embedded(options)?;
    apply_all(&mut settings, gathered.arguments, None)?;
    Ok(settings)
}

/// Parses the flags that a booted VM can still take.
pub fn parse_execution_flags(flags: &[impl AsRef<str>]) -> Result<Settings, OptionError> {
    let is_too_late = |argument: &&str| flag::find(argument).is_some_and(|found| found.scope != Scope::Execution);
    match flags.iter().map(AsRef::as_ref).find(is_too_late) {
        Some(argument) => Err(OptionError::Launcher(format!("{argument} must be given when the VM boots"))),
        None => parse_options(flags),
    }
}

fn apply_all(
    settings: &mut Settings,
    arguments: Vec<Argument>,
    class_path_variable: Option<String>,
) -> Result<(), OptionError> {
    // Reported last, because a later flag may ask for it to be skipped.
    let mut first_unrecognized = None;
    for argument in arguments {
        if !apply(settings, &argument)? && first_unrecognized.is_none() {
            first_unrecognized = Some(argument.text.clone());
        }
        settings.library.arguments.extend(as_recorded(argument));
    }
    if let Some(argument) = first_unrecognized.filter(|_| !settings.ignores_unrecognized) {
        return Err(argument.strip_prefix("-XX:").map_or_else(|| unrecognized(&argument), advanced::unrecognized));
    }
    advanced::warn_of_missing_features(settings);
    logging::finish(settings)?;
    check_heap(&settings.library.heap)?;

    let mut class_path = match &settings.main {
        Some(Main::Jar(jar)) => Some(jar.clone()),
        _ => settings.class_path.take().or_else(|| Some(class_path::expand_wildcards(&class_path_variable?))),
    };
    if settings.ignores_empty_class_paths {
        class_path = class_path.map(|path| class_path::without_empty_entries(&path));
    }
    settings.library.set_property("java.class.path", &class_path.unwrap_or_default());
    describe_main(settings);
    Ok(())
}

/// Returns false if there is no such option.
fn apply(settings: &mut Settings, argument: &Argument) -> Result<bool, OptionError> {
    let Argument { text, found, origin } = argument;
    if !text.starts_with('-') {
        let is_source = settings.source_version.is_some() || text.ends_with(".java") && Path::new(text).exists();
        settings.main = Some(if is_source { Main::Source(text.clone()) } else { Main::Class(text.clone()) });
        return Ok(true);
    }
    if let Some(fate) = found.is_none().then(|| foreign::fate(text)).flatten() {
        return apply_foreign(settings, text, *origin, fate).map(|()| true);
    }
    if let Some(rest) = text.strip_prefix("-XX:") {
        settings.advanced_flags.push(rest.to_owned());
        return advanced::apply(settings, rest, found.as_ref().map(|found| found.flag), *origin);
    }
    let Some(Match { flag, value, .. }) = found else { return Ok(false) };
    let outcome = match flag.form {
        Form::Switch(set) => {
            set(settings);
            Ok(())
        }
        Form::Attached(_, set) | Form::Separate(.., set) => set(settings, value.as_deref().unwrap_or_default()),
        Form::Boolean(_) | Form::Valued(..) => unreachable!("these forms match only -XX flags"),
    };
    match outcome {
        Ok(()) => Ok(true),
        Err(Invalid::Value) => Err(unrecognized(text)),
        Err(Invalid::Because(error)) => Err(error),
    }
}

fn apply_foreign(settings: &mut Settings, argument: &str, origin: Origin, fate: Fate) -> Result<(), OptionError> {
    let value = argument.trim_start_matches(|character: char| character == '-' || character.is_ascii_alphabetic());
    let invalid = |_| OptionError::Vm(format!("Invalid value in option {argument}"));
    match fate {
        Fate::Accepted => {}
        Fate::Size(names) => {
            values::number::<u64>(value).map_err(invalid)?;
            names.iter().for_each(|name| advanced::remember(settings, name, value, origin));
        }
        Fate::Fraction(name) => {
            let percent = (100.0 * values::real(value, 0.0..=1.0).map_err(invalid)?).round();
            advanced::remember(settings, name, &percent.to_string(), origin);
        }
        Fate::Ignored(feature) => settings.warn_once(foreign::unsupported(argument, feature)),
        Fate::Removed(release) => {
            settings.warn_once(format!("Ignoring option {argument}; support was removed in {release}"));
        }
        Fate::Refused(feature) => return Err(OptionError::Vm(format!("ijen does not support {feature}: {argument}"))),
        Fate::NoLongerSupported => {
            let name = argument.split(':').next().unwrap_or_default();
            return Err(OptionError::Vm(format!("{name} is no longer a supported option.")));
        }
    }
    Ok(())
}

fn unrecognized(argument: &str) -> OptionError {
    OptionError::Vm(format!("Unrecognized option: {argument}"))
}

/// How the argument shows among the VM's own, if it does.
fn as_recorded(Argument { text, found, origin }: Argument) -> Option<String> {
    match found {
        _ if !text.starts_with('-') => None,
        _ if origin == Origin::FlagsFile => text.strip_prefix("-XX:").map(str::to_owned),
        Some(Match { scope: Scope::Terminal | Scope::Launcher, .. }) => None,
        Some(Match { flag, value: Some(value), .. }) if matches!(flag.form, Form::Separate(..)) => {
            Some(format!("{}={value}", flag.names.rsplit(' ').next()?))
        }
        _ => Some(text),
    }
}

fn check_heap(heap: &HeapSizing) -> Result<(), OptionError> {
    let problem = match (heap.initial, heap.max) {
        (_, Some(..MIN_HEAP)) => "Too small maximum heap",
        (Some(initial), Some(max)) if initial > max => {
            "Initial heap size set to a larger value than the maximum heap size"
        }
        (_, Some(max)) if heap.min > max => "Incompatible minimum and maximum heap sizes specified",
        _ => return Ok(()),
    };
    Err(OptionError::Initialization(problem.to_owned()))
}

/// Sets the properties through which the library learns what is being launched.
fn describe_main(settings: &mut Settings) {
    let library = &mut settings.library;
    let name = match &settings.main {
        None => return,
        Some(Main::Class(name) | Main::Jar(name)) => name,
        Some(Main::Module(name)) => {
            library.set_property("jdk.module.main", name.split('/').next().unwrap_or_default());
            name
        }
        Some(Main::Source(name)) => {
            values::add_module_option(library, "addmods", "ALL-DEFAULT");
            library.arguments.push("--add-modules=ALL-DEFAULT".to_owned());
            library.set_property("sun.java.launcher.mode", "source");
            if let Some(version) = &settings.source_version {
                library.set_property("jdk.internal.javac.source", version);
            }
            name
        }
    };
    settings.execution.views.program = Some(name.clone());
    let words = settings.program_arguments.iter().map(|argument| argument.to_string_lossy());
    let command: Vec<_> = std::iter::once(name.into()).chain(words).collect();
    library.set_property("sun.java.command", &command.join(" "));
    library.set_property("sun.java.launcher", "SUN_STANDARD");
}
