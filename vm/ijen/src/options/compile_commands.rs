//! `-XX:CompileCommand`, and the patterns that name methods.

use ijen_tiers::{CompileCommand, Directive};

use super::flag::Invalid;
use super::{OptionError, Settings, argument_file, foreign};

/// HotSpot's commands that only tune.
const TUNING: &str = "quiet MemLimit BackgroundCompilation RepeatCompilation CompileThresholdScaling ControlIntrinsic \
    DisableIntrinsic BlockLayoutByFrequency Vectorize IncrementalInlineForceCleanup MaxNodeLimit";
/// Those that promise something which ijen lacks.
const MISSING: &str = "help option log blackhole break BreakAtExecute BreakAtCompile MemStat PrintAssembly \
    PrintCompilation PrintInlining PrintIntrinsics PrintNMethods PrintOptoAssembly PrintDebugInfo PrintRelocations \
    PrintDependencies ReplayInline DumpReplay DumpInline TraceOptoPipelining TraceOptoOutput TraceSpilling CloneMapDebug";

/// `COMMAND,a.b.Class::method` or `COMMAND,a/b/Class.method`; a space may stand for the comma.
pub fn add(settings: &mut Settings, text: &str) -> Result<(), Invalid> {
    let (command, pattern) = text.trim().split_once([',', ' ', '\t']).unwrap_or((text.trim(), ""));
    let is_in = |list: &str| list.split(' ').any(|known| known.eq_ignore_ascii_case(command));
    let directive = match command.to_ascii_lowercase().as_str() {
        "compileonly" => Directive::CompileOnly,
        "exclude" => Directive::Exclude,
        "inline" => Directive::Inline,
        "dontinline" => Directive::DontInline,
        "print" => Directive::Print,
        _ if is_in(TUNING) => return Ok(()),
        _ if is_in(MISSING) => {
            settings.warn_once(foreign::unsupported(&format!("-XX:CompileCommand={command}"), "this command"));
            return Ok(());
        }
        _ => return Err(Invalid::Value),
    };
    if !pattern.ends_with(",false") {
        settings.execution.commands.push(method_pattern(directive, pattern.trim_end_matches(",true"))?);
    }
    Ok(())
}

/// The file has a command on each line, and comments from `#` on.
pub fn add_from_file(settings: &mut Settings, path: &str) -> Result<(), Invalid> {
    let unreadable = || format!("Could not open the compile command file {path}");
    // As on HotSpot, the program runs without it.
    let text = argument_file::read_text(path, unreadable).inspect_err(|_| settings.warnings.push(unreadable()));
    for (line, number) in text.unwrap_or_default().lines().zip(1..) {
        let command = line.split('#').next().unwrap_or_default().trim();
        if !command.is_empty() {
            let invalid = |_| OptionError::Vm(format!("Invalid compile command on line {number} of {path}: {command}"));
            add(settings, command).map_err(invalid)?;
        }
    }
    Ok(())
}

pub fn direct_each(settings: &mut Settings, directive: Directive, patterns: &str) -> Result<(), Invalid> {
    for pattern in patterns.split(',').filter(|pattern| !pattern.is_empty()) {
        settings.execution.commands.push(method_pattern(directive, pattern)?);
    }
    Ok(())
}

/// The method's descriptor, or the start of it, may follow its name.
fn method_pattern(directive: Directive, pattern: &str) -> Result<CompileCommand, Invalid> {
    let (names, descriptor) = pattern.split_at(pattern.find('(').unwrap_or(pattern.len()));
    let names = names.trim_matches([' ', '\t', ',']);
    let parts = names.split_once("::").or_else(|| names.split_once([',', ' '])).or_else(|| names.rsplit_once('.'));
    let (class, method) = parts.map(|(class, method)| (class.trim(), method.trim())).ok_or(Invalid::Value)?;
    let is_pattern = |part: &str| !part.is_empty() && !part.trim_matches('*').contains(['*', ',', ' ']);
    if !is_pattern(class) || !is_pattern(method) {
        return Err(Invalid::Value);
    }
    let [class, descriptor] = [class, descriptor.trim()].map(|text| text.replace('.', "/"));
    Ok(CompileCommand { directive, class: class.as_str().into(), method: method.into(), descriptor })
}
