//! Comments in a test that say how to run it, such as `// flags: -ea`.

use anyhow::{Context, Result, anyhow};
use clap::ValueEnum;

use super::Settings;
use super::files::{self, Files};
use crate::engine::Mode;

/// Each whole-line comment of the sources as its first word and what follows the colon after it.
pub fn comments(files: &Files) -> impl Iterator<Item = (&str, &str)> {
    let sources = files.iter().filter(|(path, _)| files::is_source(path));
    let lines = sources.filter_map(|(_, text)| str::from_utf8(text).ok()).flat_map(str::lines);
    lines.filter_map(|line| line.trim_start().strip_prefix("//")).map(|comment| {
        let (key, value) = comment.split_once(':').unwrap_or((comment, ""));
        (key.trim(), value.trim())
    })
}

pub fn words(value: &str) -> Result<Vec<String>> {
    shlex::split(value).with_context(|| format!("unbalanced quotes in `{value}`"))
}

pub fn apply(files: &Files, settings: &mut Settings) -> Result<()> {
    // A saved case holds both the comments and the settings that came from them.
    let mut found = Settings::default();
    for (key, value) in comments(files) {
        match key {
            "flags" if value.starts_with('-') => found.flags.extend(words(value)?),
            "ijen-flags" => found.ijen_flags.extend(words(value)?),
            "args" => found.args.extend(words(value)?),
            "isolated" => settings.isolated = true,
            "timeout" => settings.timeout_seconds = value.parse().ok().or(settings.timeout_seconds),
            "modes" => {
                for name in value.split([' ', ',']).filter(|name| !name.is_empty()) {
                    found.modes.push(Mode::from_str(name, false).map_err(|_| anyhow!("`{name}` is not a mode"))?);
                }
            }
            _ => {}
        }
    }
    replace_unless_empty(&mut settings.flags, found.flags);
    replace_unless_empty(&mut settings.ijen_flags, found.ijen_flags);
    replace_unless_empty(&mut settings.args, found.args);
    replace_unless_empty(&mut settings.modes, found.modes);
    Ok(())
}

fn replace_unless_empty<T>(setting: &mut Vec<T>, found: Vec<T>) {
    if !found.is_empty() {
        *setting = found;
    }
}
