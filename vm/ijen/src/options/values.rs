//! The small languages of flag values.

use std::ops::RangeInclusive;

use ijen_jdk::{Assertions, Config, OptionValue};
use ijen_tiers::PASS_NAMES;

use super::flag::Invalid;
use super::{OptionError, Settings, foreign};

const MIN_STACK_SIZE: usize = 136 << 10;

pub const DIRECT_MEMORY: &str = "sun.nio.MaxDirectMemorySize";

/// The properties through which module options reach the library.
const RESERVED_PROPERTIES: [&str; 10] = [
    "addexports",
    "addreads",
    "addopens",
    "patch",
    "addmods",
    "limitmods",
    "path",
    "upgrade.path",
    "enable.native.access",
    "illegal.native.access",
];

/// In decimal or after `0x`, with an optional `k`, `m`, `g` or `t`.
pub fn number<T: TryFrom<i128>>(text: &str) -> Result<T, Invalid> {
    let unit = text.bytes().last().and_then(|last| b"kmgt".iter().position(|&unit| unit == last.to_ascii_lowercase()));
    let digits = &text[..text.len() - usize::from(unit.is_some())];
    let count = match digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X")) {
        Some(digits) => i128::from_str_radix(digits, 16),
        None => digits.parse(),
    };
    let number = count.ok().and_then(|count| count.checked_mul(1 << unit.map_or(0, |unit| 10 * (unit + 1))));
    number.and_then(|number| number.try_into().ok()).ok_or(Invalid::Value)
}

pub fn within<T: TryFrom<i128> + PartialOrd>(text: &str, range: RangeInclusive<T>) -> Result<T, Invalid> {
    number(text).ok().filter(|value| range.contains(value)).ok_or(Invalid::Value)
}

/// Zero and below leave the choice to the VM.
pub fn count(text: &str) -> Result<Option<usize>, Invalid> {
    Ok(usize::try_from(number::<i64>(text)?).ok().filter(|&count| count > 0))
}

pub fn real(text: &str, range: RangeInclusive<f64>) -> Result<f64, Invalid> {
    text.parse().ok().filter(|value| range.contains(value)).ok_or(Invalid::Value)
}

pub fn percentage(text: &str) -> Result<f64, Invalid> {
    real(text, 0.0..=100.0)
}

pub fn integer(number: usize) -> OptionValue {
    OptionValue::Integer(number as i128)
}

/// A flag with commands adds to those of its earlier mentions.
pub fn add_commands(commands: &mut String, more: &str) {
    if !commands.is_empty() {
        commands.push('\n');
    }
    commands.push_str(more);
}

pub fn one_of<'a>(text: &'a str, choices: &[&str]) -> Result<&'a str, Invalid> {
    if choices.contains(&text) { Ok(text) } else { Err(Invalid::Value) }
}

/// A size of at least `least` bytes, for the `-X` flags. Each of them has its own complaint.
pub fn size_of(what: &str, flag: &str, least: usize, text: &str) -> Result<usize, Invalid> {
    within(text, least..=usize::MAX).map_err(|_| OptionError::Vm(format!("Invalid {what} size: {flag}{text}")).into())
}

pub fn finalization(text: &str) -> Result<bool, Invalid> {
    let invalid = |_| OptionError::Vm(format!("Invalid finalization value '{text}', must be 'disabled' or 'enabled'."));
    Ok(one_of(text, &["enabled", "disabled"]).map_err(invalid)? == "enabled")
}

pub fn set_stack_size(config: &mut Config, bytes: usize) -> Result<(), Invalid> {
    match bytes {
        0 => config.stack_size = Config::default().stack_size,
        MIN_STACK_SIZE..=0x4000_0000 => config.stack_size = bytes,
        1..MIN_STACK_SIZE => {
            let message = "\nThe Java thread stack size specified is too small. Specify at least 136k";
            return Err(OptionError::Vm(message.to_owned()).into());
        }
        _ => return Err(OptionError::Vm("The thread stack size exceeds the limit of 1g".to_owned()).into()),
    }
    Ok(())
}

/// `NAME`, or `NAME=VALUE`.
pub fn define_property(settings: &mut Settings, text: &str) -> Result<(), Invalid> {
    let (name, value) = text.split_once('=').unwrap_or((text, ""));
    match name {
        "java.class.path" => settings.class_path = Some(value.to_owned()),
        "java.ext.dirs" | "java.endorsed.dirs" if !matches!(value, "" | "\"\"") => {
            return Err(OptionError::Vm(format!("-D{text} is not supported. Use -classpath instead.")).into());
        }
        _ if is_reserved(name) => settings
            .warn_once(format!("Ignoring system property option -D{name}: the name is reserved for internal use.")),
        _ => settings.library.set_property(name, value),
    }
    // On HotSpot, any such property starts the agent.
    if name.starts_with("com.sun.management") {
        settings.warn_once(foreign::unsupported("-Dcom.sun.management.*", "the management agent"));
    }
    Ok(())
}

/// Whether the property carries another option to the library.
fn is_reserved(name: &str) -> bool {
    let is_of_modules = name.strip_prefix("jdk.module.").is_some_and(|rest| {
        let mut suffixes = RESERVED_PROPERTIES.iter().filter_map(|reserved| rest.strip_prefix(reserved));
        suffixes.any(|suffix| suffix.is_empty() || suffix.starts_with('.'))
    });
    is_of_modules || matches!(name, DIRECT_MEMORY | "jdk.boot.class.path.append")
}

/// Adds the next of the properties `jdk.module.KIND.0`, `jdk.module.KIND.1` and so on.
pub fn add_module_option(config: &mut Config, kind: &str, value: &str) {
    let prefix = format!("jdk.module.{kind}.");
    let last = config.properties.iter().rev().find_map(|(name, _)| name.strip_prefix(&prefix)?.parse::<usize>().ok());
    config.set_property(&format!("{prefix}{}", last.map_or(0, |last| last + 1)), value);
}

pub fn patch_module(config: &mut Config, text: &str) -> Result<(), Invalid> {
    let missing = || OptionError::Vm("Missing '=' in --patch-module specification".to_owned());
    let (module, path) = text.split_once('=').ok_or_else(missing)?;
    // The library checks this for the other modules.
    if module == "java.base" && config.patches.iter().any(|(patched, _)| patched == module) {
        return Err(
            OptionError::Initialization("Cannot specify java.base more than once to --patch-module".into()).into()
        );
    }
    config.patches.extend(path.split(':').map(|entry| (module.to_owned(), entry.into())));
    add_module_option(config, "patch", text);
    Ok(())
}

/// What follows `-ea` or `-da`: nothing, `:CLASS` or `:PACKAGE...`.
pub fn assertion_rule(assertions: &mut Assertions, text: &str, enabled: bool) -> Result<(), Invalid> {
    if text.is_empty() {
        assertions.user_default = enabled;
        return Ok(());
    }
    let name = text.strip_prefix(':').ok_or(Invalid::Value)?.replace('/', ".");
    match name.strip_suffix("...") {
        Some(package) => assertions.packages.push((package.to_owned(), enabled)),
        None => assertions.classes.push((name, enabled)),
    }
    Ok(())
}

pub fn pass_name(name: &str) -> Result<String, Invalid> {
    let unknown = || OptionError::Vm(format!("Unknown pass '{name}'. The passes are: {}", PASS_NAMES.join(", ")));
    Ok(PASS_NAMES.contains(&name).then(|| name.to_owned()).ok_or_else(unknown)?)
}
