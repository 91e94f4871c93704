//! What a row of the flag table is, how an argument finds its row, and the help that the rows make.

use std::fmt::Write;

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
pub struct Match<'a> {
    pub flag: &'static Flag,
    pub scope: Scope,
    /// The value, if the argument itself holds one.
    pub value: Option<&'a str>,
}

pub fn find(argument: &str) -> Option<Match<'_>> {
    let mut flags = GROUPS.iter().flat_map(|group| group.flags.iter().map(|flag| (flag, group.scope)));
    flags.find_map(|(flag, scope)| {
        let value = flag.names.split(' ').find_map(|name| match flag.form {
            Form::Switch(_) => (argument == name).then_some(None),
            Form::Attached(..) => argument.strip_prefix(name).map(Some),
            Form::Separate(..) => match argument.strip_prefix(name)? {
                "" => Some(None),
                rest => rest.strip_prefix('=').filter(|_| name.starts_with("--")).map(Some),
            },
            Form::Boolean(_) | Form::Valued(..) => {
                (advanced_name(argument)? == name).then(|| argument.split_once('=').map(|(_, value)| value))
            }
        })?;
        Some(Match { flag, scope, value })
    })
}

/// The name in `-XX:+Name` or `-XX:Name=value`.
pub fn advanced_name(argument: &str) -> Option<&str> {
    let rest = argument.strip_prefix("-XX:")?;
    rest.strip_prefix(['+', '-']).unwrap_or(rest).split('=').next()
}

pub fn help() -> String {
    let mut text = String::from(
        "Usage: ijen [options] CLASS [arguments]\n       ijen [options] -jar FILE [arguments]\n       \
         ijen [options] -m MODULE[/CLASS] [arguments]\n       ijen [options] FILE.java [arguments]\n       \
         ijen javap [-c] [-p] [-v] CLASS|FILE\n\n\
         Example: ijen -cp app.jar com.example.Main input.txt\n\n\
         @FILE reads options from a file, and so do JDK_JAVA_OPTIONS and JAVA_TOOL_OPTIONS from the environment.\n\
         HotSpot's common tuning flags are accepted and have no effect.\n",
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
