//! Comments in a test that say how to run it, such as `// flags: -ea`.

use anyhow::{Context, Result, anyhow};
use clap::ValueEnum;

use super::Settings;
use super::files::{self, Files};
use crate::mode::Mode;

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
        read(key, value, &mut found).with_context(|| format!("`// {key}: {value}` says how to run the test"))?;
    }
    settings.isolated |= found.isolated;
    settings.timeout_seconds = found.timeout_seconds.or(settings.timeout_seconds);
    replace_unless_empty(&mut settings.flags, found.flags);
    replace_unless_empty(&mut settings.ijen_flags, found.ijen_flags);
    replace_unless_empty(&mut settings.args, found.args);
    replace_unless_empty(&mut settings.modes, found.modes);
    Ok(())
}

/// A comment whose value does not start as it should is prose.
fn read(key: &str, value: &str, settings: &mut Settings) -> Result<()> {
    match key {
        "flags" if value.starts_with('-') => settings.flags.extend(words(value)?),
        "ijen-flags" => settings.ijen_flags.extend(words(value)?),
        "args" => settings.args.extend(words(value)?),
        "isolated" => settings.isolated = true,
        "timeout" if value.starts_with(|first: char| first.is_ascii_digit()) => {
            let seconds = value.parse().or_else(|_| humantime::parse_duration(value).map(|time| time.as_secs().max(1)));
            settings.timeout_seconds = Some(seconds?);
        }
        "modes" => {
            for name in value.split([' ', ',']).filter(|name| !name.is_empty()) {
                settings.modes.push(Mode::from_str(name, false).map_err(|_| anyhow!("`{name}` is not a mode"))?);
            }
        }
        _ => {}
    }
    Ok(())
}

fn replace_unless_empty<T>(setting: &mut Vec<T>, found: Vec<T>) {
    if !found.is_empty() {
        *setting = found;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(source: &str) -> Result<Settings> {
        let mut settings = Settings::default();
        apply(&Files::from([("Main.java".to_owned(), source.into())]), &mut settings).map(|()| settings)
    }

    #[test]
    fn a_timeout_is_read_or_refused_unless_it_is_prose() {
        let seconds = |source| settings(source).unwrap().timeout_seconds;
        assert_eq!(
            ["// timeout: 60", "// timeout: 2m", "// timeout: in case"].map(seconds),
            [Some(60), Some(120), None]
        );
        assert!(settings("// timeout: 60 secundos").unwrap_err().to_string().contains("`// timeout: 60 secundos`"));
    }
}
