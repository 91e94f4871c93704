//! Walks the arguments in the order in which `java` does: `JAVA_TOOL_OPTIONS`, `JDK_JAVA_OPTIONS`, the command line
//! up to the main class, then `_JAVA_OPTIONS`.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::flag::{self, Form, Invalid, Match, Scope};
use super::{Main, OptionError, Settings, argument_file, class_path, foreign, values};

const MIN_HEAP: usize = 2 << 20;

/// Looks up an environment variable.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Parses the arguments of `ijen`. `settings` keeps its notes even if that fails.
pub fn parse_command_line(
    settings: &mut Settings,
    arguments: impl IntoIterator<Item = OsString>,
    environment: Environment<'_>,
) -> Result<(), OptionError> {
    let mut parser = Parser::new(settings);
    parser.variable("JDK_JAVA_OPTIONS", "NOTE: ", environment, |parser| {
        parser.variable("JAVA_TOOL_OPTIONS", "", environment, |_| Ok(()))
    })?;
    let mut arguments: Vec<OsString> = arguments.into_iter().collect();
    if arguments.first().is_some_and(|first| first == "javap") {
        arguments[0] = "--module=jdk.jdeps/com.sun.tools.javap.Main".into();
    }
    parser.run(Arguments::new(arguments), Source::CommandLine)?;
    parser.variable("_JAVA_OPTIONS", "", environment, |_| Ok(()))?;
    parser.finish(environment("CLASSPATH"))
}

/// Parses options alone, for a VM inside another program. The environment has no say.
pub fn parse_options(options: &[impl AsRef<str>]) -> Result<Settings, OptionError> {
    let mut settings = Settings::default();
    let mut parser = Parser::new(&mut settings);
    parser.run(Arguments::new(options.iter().map(|option| option.as_ref().into())), Source::Options)?;
    parser.finish(None)?;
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

#[derive(Clone, Copy, PartialEq)]
enum Source {
    CommandLine,
    Variable(&'static str),
    Options,
}

/// Arguments in which `@FILE` stands for the file's arguments, until the main class is reached.
struct Arguments {
    from_file: VecDeque<OsString>,
    rest: VecDeque<OsString>,
    expand_files: bool,
}

impl Arguments {
    fn new(arguments: impl IntoIterator<Item = OsString>) -> Arguments {
        Arguments { from_file: VecDeque::new(), rest: arguments.into_iter().collect(), expand_files: true }
    }

    fn next(&mut self) -> Result<Option<String>, OptionError> {
        while self.from_file.is_empty() {
            let Some(argument) = self.rest.pop_front() else { return Ok(None) };
            match argument.as_bytes() {
                [b'@', escaped @ ..] if self.expand_files && escaped.starts_with(b"@") => {
                    self.from_file.push_back(OsStr::from_bytes(escaped).to_owned());
                }
                [b'@', path @ ..] if self.expand_files && !path.is_empty() => {
                    self.from_file = argument_file::read(Path::new(OsStr::from_bytes(path)))?.into();
                }
                _ => self.from_file.push_back(argument),
            }
        }
        Ok(self.from_file.pop_front().map(|argument| argument.to_string_lossy().into_owned()))
    }
}

struct Parser<'a> {
    settings: &'a mut Settings,
    /// Reported last, because a later flag may ask for them to be skipped.
    unrecognized: Vec<String>,
}

impl<'a> Parser<'a> {
    fn new(settings: &'a mut Settings) -> Parser<'a> {
        Parser { settings, unrecognized: Vec::new() }
    }

    /// Announces a variable, runs `first`, then applies the variable's options.
    fn variable(
        &mut self,
        name: &'static str,
        note: &str,
        environment: Environment<'_>,
        first: impl FnOnce(&mut Self) -> Result<(), OptionError>,
    ) -> Result<(), OptionError> {
        let value = environment(name).filter(|value| !value.is_empty());
        self.settings.notes.extend(value.iter().map(|value| format!("{note}Picked up {name}: {value}")));
        first(self)?;
        let arguments = argument_file::split_variable(&value.unwrap_or_default())
            .ok_or_else(|| OptionError::Launcher(format!("Unmatched quote in environment variable {name}")))?;
        self.run(Arguments::new(arguments), Source::Variable(name))
    }

    fn run(&mut self, mut arguments: Arguments, source: Source) -> Result<(), OptionError> {
        while let Some(argument) = arguments.next()? {
            if argument == "--disable-@files" {
                arguments.expand_files = false;
                continue;
            }
            let found = flag::find(&argument);
            let is_main = !argument.starts_with('-');
            if is_main || found.as_ref().is_some_and(|found| found.scope == Scope::Terminal) {
                check_may_choose_program(&argument, source)?;
            }
            match found {
                _ if is_main => self.settings.main = Some(self.class_or_source(argument)),
                Some(found) => self.apply(&argument, &found, &mut arguments)?,
                None => self.foreign(argument)?,
            }
            if source == Source::CommandLine && self.settings.main.is_some() {
                self.settings.program_arguments = arguments.from_file.into_iter().chain(arguments.rest).collect();
                break;
            }
        }
        Ok(())
    }

    fn class_or_source(&self, name: String) -> Main {
        let is_source = self.settings.source_version.is_some() || name.ends_with(".java") && Path::new(&name).exists();
        if is_source { Main::Source(name) } else { Main::Class(name) }
    }

    fn apply(&mut self, argument: &str, found: &Match<'_>, arguments: &mut Arguments) -> Result<(), OptionError> {
        let advanced = argument.strip_prefix("-XX:").unwrap_or_default();
        let unsigned = advanced.strip_prefix(['+', '-']);
        let complaint = |what: &str| OptionError::Vm(format!("{what} VM option '{}'", unsigned.unwrap_or(advanced)));
        let mut recorded = argument.to_owned();
        let outcome = match (found.flag.form, found.value) {
            (Form::Switch(set), _) => {
                set(self.settings);
                Ok(())
            }
            (Form::Boolean(_), _) if unsigned.is_none() => return Err(complaint("Missing +/- setting for")),
            (Form::Boolean(set), None) => {
                set(self.settings, advanced.starts_with('+'));
                Ok(())
            }
            (Form::Valued(..), _) if unsigned.is_some() => return Err(complaint("Unexpected +/- setting in")),
            (Form::Attached(_, set) | Form::Valued(_, set), Some(value)) => set(self.settings, value),
            (Form::Separate(_, what, set), value) => {
                let missing = || OptionError::Launcher(format!("{} requires {what}", argument.trim_end_matches('=')));
                let value = match value {
                    Some(value) => Some(value.to_owned()).filter(|value| !value.is_empty()),
                    None => arguments.next()?,
                };
                let value = value.ok_or_else(missing)?;
                recorded = format!("{}={value}", found.flag.names.rsplit(' ').next().unwrap_or_default());
                set(self.settings, &value)
            }
            _ => Err(Invalid::Value),
        };
        outcome.map_err(|invalid| match invalid {
            Invalid::Because(error) => error,
            Invalid::Value if advanced.is_empty() => OptionError::Vm(format!("Unrecognized option: {argument}")),
            Invalid::Value => complaint("Improperly specified"),
        })?;
        if matches!(found.scope, Scope::Boot | Scope::Execution) {
            self.settings.library.arguments.push(recorded);
        }
        Ok(())
    }

    fn foreign(&mut self, argument: String) -> Result<(), OptionError> {
        if let Some(feature) = foreign::missing_feature(&argument) {
            return Err(OptionError::Vm(format!("ijen does not support {feature}: {argument}")));
        }
        let list =
            if foreign::is_ignored(&argument) { &mut self.settings.library.arguments } else { &mut self.unrecognized };
        list.push(argument);
        Ok(())
    }

    fn finish(self, class_path_variable: Option<String>) -> Result<(), OptionError> {
        let settings = self.settings;
        let is_skipped = |argument: &str| settings.ignore_unrecognized && argument.starts_with("-X");
        if let Some(argument) = self.unrecognized.iter().find(|argument| !is_skipped(argument)) {
            return Err(OptionError::Vm(match argument.strip_prefix("-XX:") {
                Some(rest) => format!("Unrecognized VM option '{}'", rest.strip_prefix(['+', '-']).unwrap_or(rest)),
                None => format!("Unrecognized option: {argument}"),
            }));
        }
        check_heap(settings.library.initial_heap, settings.library.max_heap)?;

        let class_path = match &settings.main {
            Some(Main::Jar(jar)) => Some(jar.clone()),
            _ => settings.class_path.take().or_else(|| Some(class_path::expand_wildcards(&class_path_variable?))),
        };
        settings.library.set_property("java.class.path", &class_path.unwrap_or_default());
        describe_main(settings);
        Ok(())
    }
}

fn check_may_choose_program(argument: &str, source: Source) -> Result<(), OptionError> {
    let place = match source {
        Source::CommandLine => return Ok(()),
        Source::Variable(name) => format!("environment variable {name}"),
        Source::Options => "the options of an embedded VM".to_owned(),
    };
    Err(OptionError::Launcher(if argument.starts_with('-') {
        format!("Option {argument} is not allowed in {place}")
    } else {
        format!("Cannot specify main class in {place}")
    }))
}

fn check_heap(initial: Option<usize>, max: Option<usize>) -> Result<(), OptionError> {
    let problem = match (initial, max) {
        (_, Some(..MIN_HEAP)) => "Too small maximum heap",
        (Some(initial), Some(max)) if initial > max => {
            "Initial heap size set to a larger value than the maximum heap size"
        }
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
    let words = settings.program_arguments.iter().map(|argument| argument.to_string_lossy());
    let command: Vec<_> = std::iter::once(name.into()).chain(words).collect();
    library.set_property("sun.java.command", &command.join(" "));
    library.set_property("sun.java.launcher", "SUN_STANDARD");
}
