//! The small languages of flag values.

use std::str::FromStr;

use ijen_jdk::{Assertions, Config};
use ijen_tiers::{CompileCommand, Directive, PASS_NAMES};

use super::flag::Invalid;
use super::{OptionError, Settings};

const MIN_STACK_SIZE: usize = 136 << 10;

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

pub fn number<T: FromStr>(text: &str) -> Result<T, Invalid> {
    text.parse().map_err(|_| Invalid::Value)
}

pub fn within<T: FromStr + PartialOrd>(text: &str, low: T, high: T) -> Result<T, Invalid> {
    number(text).ok().filter(|value| *value >= low && *value <= high).ok_or(Invalid::Value)
}

pub fn one_of<'a>(text: &'a str, choices: &[&str]) -> Result<&'a str, Invalid> {
    if choices.contains(&text) { Ok(text) } else { Err(Invalid::Value) }
}

/// A number of bytes, with an optional `k`, `m`, `g` or `t`.
pub fn size(text: &str) -> Result<usize, Invalid> {
    let unit = text.bytes().last().and_then(|last| b"kmgt".iter().position(|&unit| unit == last.to_ascii_lowercase()));
    let digits = &text[..text.len() - usize::from(unit.is_some())];
    number::<usize>(digits)?.checked_mul(1 << unit.map_or(0, |unit| 10 * (unit + 1))).ok_or(Invalid::Value)
}

/// [`size`] for the `-X` flags, each of which has its own complaint.
pub fn size_of(what: &str, flag: &str, text: &str) -> Result<usize, Invalid> {
    size(text).map_err(|_| OptionError::Vm(format!("Invalid {what} size: {flag}{text}")).into())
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
pub fn define_property(settings: &mut Settings, text: &str) {
    let (name, value) = text.split_once('=').unwrap_or((text, ""));
    let is_reserved = name.strip_prefix("jdk.module.").is_some_and(|rest| {
        let mut suffixes = RESERVED_PROPERTIES.iter().filter_map(|reserved| rest.strip_prefix(reserved));
        suffixes.any(|suffix| suffix.is_empty() || suffix.starts_with('.'))
    });
    if is_reserved {
        settings.notes.push(format!("ijen warning: Ignoring -D{name}: the name is reserved for internal use."));
    } else if name == "java.class.path" {
        settings.class_path = Some(value.to_owned());
    } else {
        settings.library.set_property(name, value);
    }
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

/// `DIRECTIVE,a.b.Class::method` or `DIRECTIVE,a/b/Class.method`; a space may stand for the comma.
pub fn compile_command(text: &str) -> Result<Option<CompileCommand>, Invalid> {
    let (directive, pattern) = text.split_once([',', ' ']).unwrap_or((text, ""));
    let directive = match directive.to_ascii_lowercase().as_str() {
        "quiet" => return Ok(None),
        "compileonly" => Directive::CompileOnly,
        "exclude" => Directive::Exclude,
        "inline" => Directive::Inline,
        "dontinline" => Directive::DontInline,
        "print" => Directive::Print,
        _ => return Err(Invalid::Value),
    };
    method_pattern(directive, pattern).map(Some)
}

pub fn method_pattern(directive: Directive, pattern: &str) -> Result<CompileCommand, Invalid> {
    let pattern = pattern.trim();
    let parts =
        pattern.split_once("::").or_else(|| pattern.split_once([',', ' '])).or_else(|| pattern.rsplit_once('.'));
    let (class, method) = parts.ok_or(Invalid::Value)?;
    let is_pattern = |part: &str| !part.is_empty() && !part.trim_matches('*').contains(['*', '(', ',', ' ']);
    if !is_pattern(class) || !is_pattern(method) {
        return Err(Invalid::Value);
    }
    Ok(CompileCommand { directive, class: class.replace('.', "/").as_str().into(), method: method.into() })
}
