//! Applies one `-XX` flag: a row of the table, or one of HotSpot's that is only checked and remembered.

use ijen_jdk::Origin;

use super::flag::{Flag, Form, Invalid, split_advanced};
use super::hotspot::{self, HotSpotFlag};
use super::{OptionError, Settings, foreign, listing};

/// How alike a known name must be to a mistyped one to be suggested.
const MIN_LIKENESS: f64 = 0.7;

/// A flag as it was given.
#[derive(Clone, Debug)]
pub struct Given {
    pub name: &'static str,
    /// For a switch, `true` or `false`.
    pub value: String,
    pub origin: Origin,
}

/// `text` is what follows `-XX:`. Returns false if there is no such flag.
pub fn apply(settings: &mut Settings, text: &str, row: Option<&Flag>, origin: Origin) -> Result<bool, OptionError> {
    let (sign, name, value) = split_advanced(text);
    let unsigned = &text[usize::from(sign.is_some())..];
    let complain = |what: &str| format!("{what} VM option '{unsigned}'");
    let improper = |invalid| match invalid {
        Invalid::Because(error) => error,
        Invalid::Value => OptionError::Vm(complain("Improperly specified")),
    };
    let value_for = |is_switch: bool| match (is_switch, sign, value) {
        (true, None, _) => Err(OptionError::Vm(complain("Missing +/- setting for"))),
        (true, Some(is_on), None) => Ok(if is_on { "true" } else { "false" }),
        (false, Some(_), _) => Err(OptionError::Vm(complain("Unexpected +/- setting in"))),
        (false, None, Some(value)) => Ok(value),
        _ => Err(improper(Invalid::Value)),
    };

    let (name, value) = if let Some(row) = row {
        let value = value_for(matches!(row.form, Form::Boolean(_)))?;
        match row.form {
            Form::Boolean(set) => set(settings, value == "true"),
            Form::Valued(_, set) => set(settings, value).map_err(improper)?,
            _ => unreachable!("only these forms match a -XX flag"),
        }
        (row.name(), value)
    } else if let Some(flag) = hotspot::find(name) {
        if let Some(lock) = lock_of(flag, settings) {
            return Err(OptionError::Vm(format!("{lock}\n{}", complain("Improperly specified"))));
        }
        let value = value_for(flag.is_switch())?;
        flag.parse(value).map_err(improper)?;
        settings.warnings.extend(hotspot::deprecation(name));
        note_missing_feature(settings, flag, value, text);
        (flag.name, value)
    } else {
        let removal = hotspot::removal(name);
        return Ok(removal.map(|warning| settings.warnings.push(warning)).is_some());
    };
    remember(settings, name, value, origin);
    Ok(true)
}

pub fn remember(settings: &mut Settings, name: &'static str, value: &str, origin: Origin) {
    settings.given.push(Given { name, value: value.to_owned(), origin });
}

/// HotSpot's complaint about a flag that has not been unlocked.
fn lock_of(flag: HotSpotFlag, settings: &Settings) -> Option<String> {
    let HotSpotFlag { name, category, .. } = flag;
    let key = match category {
        "diagnostic" if !settings.unlocks_diagnostic => "UnlockDiagnosticVMOptions",
        "experimental" if !settings.unlocks_experimental => "UnlockExperimentalVMOptions",
        _ => return None,
    };
    Some(format!(
        "Error: VM option '{name}' is {category} and must be enabled via -XX:+{key}.\n\
         Error: The unlock option must precede '{name}'."
    ))
}

/// A flag that asks for something which ijen lacks. A later mention of the flag takes its place.
#[derive(Clone, Debug)]
pub struct Unmet {
    name: &'static str,
    argument: String,
    feature: &'static str,
}

fn note_missing_feature(settings: &mut Settings, flag: HotSpotFlag, value: &str, text: &str) {
    let Some(feature) = flag.missing_feature() else { return };
    settings.unmet.retain(|unmet| unmet.name != flag.name);
    if flag.is_changed_by(value) {
        settings.unmet.push(Unmet { name: flag.name, argument: format!("-XX:{text}"), feature });
    }
}

/// One warning for each feature.
pub fn warn_of_missing_features(settings: &mut Settings) {
    while let Some(feature) = settings.unmet.first().map(|unmet| unmet.feature) {
        let flags = settings.unmet.extract_if(.., |unmet| unmet.feature == feature).map(|unmet| unmet.argument);
        settings.warnings.push(foreign::unsupported(&flags.collect::<Vec<_>>().join(" "), feature));
    }
}

pub fn unrecognized(text: &str) -> OptionError {
    let (sign, name, _) = split_advanced(text);
    let mut message = format!("Unrecognized VM option '{}'", &text[usize::from(sign.is_some())..]);
    let candidates = listing::names().map(|(known, is_switch)| (likeness(known, name), known, is_switch));
    match candidates.filter(|(likeness, ..)| *likeness >= MIN_LIKENESS).max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((_, known, true)) => message += &format!("\nDid you mean '(+/-){known}'?"),
        Some((_, known, false)) => message += &format!("\nDid you mean '{known}=<value>'?"),
        None => {}
    }
    OptionError::Vm(message)
}

/// From 0 to nearly 1, by the pairs of neighbouring letters that the names share.
fn likeness(known: &str, given: &str) -> f64 {
    let is_shared = |pair: &&[u8]| given.as_bytes().windows(2).any(|other| other == *pair);
    2.0 * known.as_bytes().windows(2).filter(is_shared).count() as f64 / (known.len() + given.len()) as f64
}
