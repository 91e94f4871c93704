//! What a row of the flag table is, how an argument finds its row, and the help that the rows make.

use std::fmt::Write;

use ijen_jdk::OptionValue;

use super::table::GROUPS;
use super::{OptionError, Settings};

/// Why a flag refuses its value.
pub enum Invalid {
    /// To be reported in the usual words.
    Value,
    Because(OptionError),
}

impl From<OptionError> for Invalid {
    fn from(error: OptionError) -> Invalid {
        Invalid::Because(error)
    }
}

pub type Setter = fn(&mut Settings, &str) -> Result<(), Invalid>;

/// How a flag is written, and what it does. The first text of a form names the value in the help.
#[derive(Clone, Copy)]
pub enum Form {
    Switch(fn(&mut Settings)),
    /// The value follows the name directly, as in `-Xmx1g`.
    Attached(&'static str, Setter),
    /// The value is the next argument, or follows `=` in a long option. The second text says what is missing.
    Separate(&'static str, &'static str, Setter),
    /// `-XX:+Name` or `-XX:-Name`
    Boolean(fn(&mut Settings, bool)),
    /// `-XX:Name=value`
    Valued(&'static str, Setter),
}

pub struct Flag {
    /// Separated by spaces. The VM's argument list shows a `Separate` flag under the last.
    pub names: &'static str,
    pub help: &'static str,
    pub form: Form,
    /// The value of a `-XX` flag. Without this, it is what was given, or else false, zero or empty.
    pub shown: Option<fn(&Settings) -> OptionValue>,
}

impl Flag {
    pub const fn showing(self, shown: fn(&Settings) -> OptionValue) -> Flag {
        Flag { shown: Some(shown), ..self }
    }

    pub fn name(&self) -> &'static str {
        self.names.split(' ').next().unwrap_or_default()
    }

    fn is_advanced(&self) -> bool {
        matches!(self.form, Form::Boolean(_) | Form::Valued(..))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Chooses what runs, so it may not come from a variable.
    Terminal,
    /// Not among the VM's arguments.
    Launcher,
    Boot,
    /// May also be applied to a booted VM.
    Execution,
}

pub struct Group {
    pub title: &'static str,
    pub scope: Scope,
    pub flags: &'static [Flag],
}

/// An argument that names a flag.
pub struct Match {
    pub flag: &'static Flag,
    pub scope: Scope,
    /// The value of an `Attached` or a `Separate` flag, if the argument itself holds one.
    pub value: Option<String>,
}

fn rows() -> impl Iterator<Item = (&'static Flag, Scope)> {
    GROUPS.iter().flat_map(|group| group.flags.iter().map(|flag| (flag, group.scope)))
}

/// The rows of `-XX` flags.
pub fn advanced_rows() -> impl Iterator<Item = &'static Flag> {
    rows().map(|(flag, _)| flag).filter(|flag| flag.is_advanced())
}

pub fn find(argument: &str) -> Option<Match> {
    if !argument.starts_with('-') {
        return None;
    }
    let advanced_name = argument.strip_prefix("-XX:").map(|rest| split_advanced(rest).1);
    let mut candidates = rows().filter(|(flag, _)| flag.is_advanced() == advanced_name.is_some());
    candidates.find_map(|(flag, scope)| {
        let value = flag.names.split(' ').find_map(|name| match flag.form {
            Form::Switch(_) => (argument == name).then_some(None),
            Form::Attached(..) => argument.strip_prefix(name).map(Some),
            Form::Separate(..) => match argument.strip_prefix(name)? {
                "" => Some(None),
                rest => rest.strip_prefix('=').filter(|_| name.starts_with("--")).map(Some),
            },
            Form::Boolean(_) | Form::Valued(..) => (advanced_name == Some(name)).then_some(None),
        })?;
        Some(Match { flag, scope, value: value.map(str::to_owned) })
    })
}

/// Splits `+Name`, `-Name` or `Name=value` into whether it is on, the name and the value.
pub fn split_advanced(text: &str) -> (Option<bool>, &str, Option<&str>) {
    let unsigned = text.strip_prefix(['+', '-']);
    let (sign, rest) = (unsigned.map(|_| text.starts_with('+')), unsigned.unwrap_or(text));
    rest.split_once('=').map_or((sign, rest, None), |(name, value)| (sign, name, Some(value)))
}

pub fn help() -> String {
    let mut text = String::from(
        "Usage: ijen [options] CLASS [arguments]\n       ijen [options] -jar FILE [arguments]\n       \
         ijen [options] -m MODULE[/CLASS] [arguments]\n       ijen [options] FILE.java [arguments]\n       \
         ijen javap [-c] [-p] [-v] CLASS|FILE\n\n\
         Example: ijen -cp app.jar com.example.Main input.txt\n\n\
         @FILE reads options from a file, and so do JDK_JAVA_OPTIONS and JAVA_TOOL_OPTIONS from the environment.\n\
         All other flags of HotSpot 25 are known too. Those that tune have no effect, and those that need a\n\
         missing feature say so.\n",
    );
    for group in GROUPS {
        let _ = writeln!(text, "\n{}:", group.title);
        for flag in group.flags {
            let names = flag.names.replace(' ', ", ");
            let usage = match flag.form {
                Form::Switch(_) => names,
                Form::Attached(value, _) => format!("{names}{value}"),
                Form::Separate(value, ..) => format!("{names} {value}"),
                Form::Boolean(_) => format!("-XX:[+-]{names}"),
                Form::Valued(value, _) => format!("-XX:{names}={value}"),
            };
            let gap = if usage.len() < 34 { " ".repeat(34 - usage.len()) } else { format!("\n{:36}", "") };
            let _ = writeln!(text, "  {usage}{gap}{}", flag.help);
        }
    }
    text
}
