//! Gathers the options in the order in which `java` applies them: `JAVA_TOOL_OPTIONS`, `JDK_JAVA_OPTIONS`, the command
//! line up to the program, then `_JAVA_OPTIONS`. Files of options are read on the way.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use ijen_jdk::Origin;

use super::flag::{self, Form, Match, Scope};
use super::{OptionError, argument_file, foreign};

/// Looks up an environment variable.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// One option, or the name of the program.
pub struct Argument {
    pub text: String,
    /// With the value, even if that was the next argument.
    pub found: Option<Match>,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    CommandLine,
    Variable(&'static str),
    /// `-XX:VMOptionsFile`
    OptionsFile(Origin),
    Embedder,
}

impl Source {
    fn origin(self) -> Origin {
        match self {
            Source::Variable("JAVA_TOOL_OPTIONS" | "_JAVA_OPTIONS") => Origin::Environment,
            Source::OptionsFile(origin) => origin,
            _ => Origin::CommandLine,
        }
    }

    fn check_may_choose_program(self, argument: &str) -> Result<(), OptionError> {
        let place = match self {
            Source::CommandLine => return Ok(()),
            Source::Variable(name) => format!("environment variable {name}"),
            Source::OptionsFile(_) => "a VM options file".to_owned(),
            Source::Embedder => "the options of an embedded VM".to_owned(),
        };
        Err(OptionError::Launcher(if argument.starts_with('-') {
            format!("Option {argument} is not allowed in {place}")
        } else {
            format!("Cannot specify main class in {place}")
        }))
    }
}

#[derive(Default)]
pub struct Gathered {
    pub arguments: Vec<Argument>,
    pub program_arguments: Vec<OsString>,
    /// Lines for standard error.
    pub notes: Vec<String>,
}

impl Gathered {
    pub fn read_launch(
        &mut self,
        command_line: Vec<OsString>,
        environment: Environment<'_>,
    ) -> Result<(), OptionError> {
        let mut variable = |name, note: &str| {
            let value = environment(name).filter(|value| !value.is_empty());
            self.notes.extend(value.iter().map(|value| format!("{note}Picked up {name}: {value}")));
            let unmatched = || OptionError::Launcher(format!("Unmatched quote in environment variable {name}"));
            let words = argument_file::split_variable(&value.unwrap_or_default()).ok_or_else(unmatched)?;
            Ok((words, Source::Variable(name)))
        };
        let of_launcher = variable("JDK_JAVA_OPTIONS", "NOTE: ")?;
        let (first, last) = (variable("JAVA_TOOL_OPTIONS", "")?, variable("_JAVA_OPTIONS", "")?);
        for (words, source) in [first, of_launcher, (command_line, Source::CommandLine), last] {
            self.read(Words::new(words), source)?;
        }
        self.read_flags_file()
    }

    pub fn read_embedded(&mut self, options: &[impl AsRef<str>]) -> Result<(), OptionError> {
        self.read(Words::new(options.iter().map(|option| option.as_ref().into())), Source::Embedder)?;
        self.read_flags_file()
    }

    fn read(&mut self, mut words: Words, source: Source) -> Result<(), OptionError> {
        let mut has_options_file = false;
        while let Some(mut text) = words.next()? {
            if text == "--disable-@files" {
                words.expands_files = false;
                continue;
            }
            if let Some(path) = text.strip_prefix("-XX:VMOptionsFile=") {
                if std::mem::replace(&mut has_options_file, true) {
                    let problem = format!("A VM options file is already specified in the options before '{text}'.");
                    return Err(OptionError::Vm(problem));
                }
                self.read_options_file(path, source)?;
                continue;
            }
            if let Some((old, new)) = foreign::respelled(&text) {
                self.notes.push(format!("Warning: {old} option is deprecated and may be removed in a future release."));
                text = new;
            }
            let mut found = flag::find(&text);
            let mut names_program = !text.starts_with('-');
            if names_program || found.as_ref().is_some_and(|found| found.scope == Scope::Terminal) {
                source.check_may_choose_program(&text)?;
            }
            if let Some(Match { flag, scope, value }) = &mut found
                && let Form::Separate(_, what, _) = flag.form
            {
                let given = match value.take() {
                    Some(attached) => Some(attached).filter(|value| !value.is_empty()),
                    None => words.next()?,
                };
                let missing = || OptionError::Launcher(format!("{} requires {what}", text.trim_end_matches('=')));
                *value = Some(given.ok_or_else(missing)?);
                names_program = *scope == Scope::Terminal;
            }
            self.arguments.push(Argument { text, found, origin: source.origin() });
            if names_program {
                self.program_arguments = words.from_file.into_iter().chain(words.rest).collect();
                break;
            }
        }
        Ok(())
    }

    fn read_options_file(&mut self, path: &str, source: Source) -> Result<(), OptionError> {
        if matches!(source, Source::OptionsFile(_)) {
            return Err(OptionError::Vm(format!(
                "A VM options file may not refer to a VM options file. Specification of \
                 '-XX:VMOptionsFile=<file-name>' in the options file is an error: {path}"
            )));
        }
        let text = argument_file::read_text(path, || format!("Could not open options file '{path}'"))?;
        let words = argument_file::split_variable(&text);
        let words = Words::new(words.ok_or_else(|| OptionError::Vm(format!("Unmatched quote in {path}")))?);
        self.read(Words { expands_files: false, ..words }, Source::OptionsFile(source.origin()))
    }

    /// The last `-XX:Flags=FILE` names flags without their `-XX:`, which come before all other options.
    fn read_flags_file(&mut self) -> Result<(), OptionError> {
        let path = self.arguments.iter().rev().find_map(|argument| argument.text.strip_prefix("-XX:Flags="));
        let Some(path) = path else { return Ok(()) };
        let text = argument_file::read_text(path, || format!("Could not open settings file {path}"))?;
        let flags = argument_file::split_file(text.as_bytes()).into_iter().map(|word| {
            let text = format!("-XX:{}", word.display());
            Argument { found: flag::find(&text), text, origin: Origin::FlagsFile }
        });
        self.arguments.splice(..0, flags);
        Ok(())
    }
}

/// Arguments in which `@FILE` stands for the file's arguments.
struct Words {
    from_file: VecDeque<OsString>,
    rest: VecDeque<OsString>,
    expands_files: bool,
}

impl Words {
    fn new(words: impl IntoIterator<Item = OsString>) -> Words {
        Words { from_file: VecDeque::new(), rest: words.into_iter().collect(), expands_files: true }
    }

    fn next(&mut self) -> Result<Option<String>, OptionError> {
        while self.from_file.is_empty() {
            let Some(word) = self.rest.pop_front() else { return Ok(None) };
            match word.as_bytes() {
                [b'@', escaped @ ..] if self.expands_files && escaped.starts_with(b"@") => {
                    self.from_file.push_back(OsStr::from_bytes(escaped).to_owned());
                }
                [b'@', path @ ..] if self.expands_files && !path.is_empty() => {
                    self.from_file = argument_file::read(Path::new(OsStr::from_bytes(path)))?.into();
                }
                _ => self.from_file.push_back(word),
            }
        }
        Ok(self.from_file.pop_front().map(|word| word.to_string_lossy().into_owned()))
    }
}
