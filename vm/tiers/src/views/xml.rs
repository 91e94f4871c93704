//! `-XX:+LogCompilation`: the elements of HotSpot's log that JITWatch reads, one tag to a line as it needs them.
//!
//! Template code is reported as `c1` and level 4 as `c2`, since readers know compilers only by those names.

use std::collections::BTreeSet;
use std::io::{Result, Write};
use std::time::UNIX_EPOCH;

use ijen_classfile::{FieldType, MethodDescriptor, mutf8};

use super::journal::{Compilation, Journal, Method, Place, now};
use super::{INTRINSIC, escaped};

fn signature(method: &Method) -> String {
    escaped(&format!("{} {} {}", method.holder, method.name, mutf8::to_str(&method.descriptor)))
}

/// The attributes that name a compilation in each of its elements.
fn identity(id: u64, compilation: &Compilation) -> String {
    let Compilation { method, osr_bci, level, .. } = compilation;
    let osr = osr_bci.map(|bci| format!(" compile_kind='osr' osr_bci='{bci}'")).unwrap_or_default();
    let compiler = match level {
        0 => "compile_kind='c2n' compiler=''",
        4 => "compiler='c2'",
        _ => "compiler='c1'",
    };
    format!("compile_id='{id}'{osr} {compiler} level='{level}' method='{}' bytes='{}'", signature(method), method.bytes)
}

pub fn write(journal: &Journal, out: &mut dyn Write) -> Result<()> {
    let (process, began) =
        (std::process::id(), journal.began.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis());
    writeln!(
        out,
        "<?xml version='1.0' encoding='UTF-8'?>\n<hotspot_log version='160 1' process='{process}' time_ms='{began}'>"
    )?;
    writeln!(out, "<vm_version>\n<name>\nijen\n</name>\n<release>\n25\n</release>")?;
    // JITWatch takes the release and the processor from this sentence.
    writeln!(out, "<info>\nijen for linux-amd64 JRE (25)\n</info>\n</vm_version>\n<tty>")?;
    let callees =
        journal.compilations.values().flat_map(|compilation| compilation.calls.iter().map(|call| &call.callee));
    let methods = journal.compilations.values().map(|compilation| &compilation.method).chain(callees);
    // JITWatch builds its model of the classes from these lines.
    for class in methods.map(|method| &method.holder).collect::<BTreeSet<_>>() {
        writeln!(out, "[Loaded {} from -]", escaped(class))?;
    }
    let mut events: Vec<(f64, String)> =
        journal.compilations.iter().flat_map(|(&id, compilation)| events(id, compilation)).collect();
    let sweep = |&(at, used): &(f64, usize)| {
        let free = journal.cache_limit.saturating_sub(used);
        (at, format!("<sweeper state='finished' free_code_cache='{free}' stamp='{at:.3}'/>"))
    };
    events.extend(journal.sweeps.iter().map(sweep));
    events.extend(journal.times_full.iter().map(|&at| (at, format!("<code_cache_full stamp='{at:.3}'/>"))));
    events.sort_by(|one, other| one.0.total_cmp(&other.0));
    events.iter().try_for_each(|(_, element)| writeln!(out, "{element}"))?;
    writeln!(
        out,
        "</tty>\n<compilation_log thread='1'>\n<start_compile_thread name='C2 CompilerThread0' thread='1' stamp='0.000'/>"
    )?;
    for (&id, compilation) in &journal.compilations {
        task(id, compilation, journal.cache_limit.saturating_sub(compilation.cache_used), out)?;
    }
    writeln!(out, "</compilation_log>\n<hotspot_log_done stamp='{:.3}'/>\n</hotspot_log>", now())
}

fn events(id: u64, compilation: &Compilation) -> Vec<(f64, String)> {
    let identity = identity(id, compilation);
    let event = |at: f64, tag: &str, rest: String| (at, format!("<{tag} {identity} stamp='{at:.3}'{rest}>"));
    if compilation.level == 0 {
        return vec![event(compilation.started, "nmethod", "/".into())];
    }
    let mut events = vec![event(compilation.started, "task_queued", " comment='tiered'/".into())];
    events.extend(compilation.code().map(|(at, code)| {
        event(
            at,
            "nmethod",
            format!(" entry='{0:#018x}' address='{0:#018x}' size='{1}' insts_offset='0'/", code.start, code.len()),
        )
    }));
    events.extend(compilation.deoptimizations.iter().map(|trap| {
        let place =
            format!("<jvms bci='{}' method='{}' bytes='{}'/>", trap.bci, signature(&trap.method), trap.method.bytes);
        event(
            trap.at,
            "uncommon_trap",
            format!(" reason='{}' action='{}'>\n{place}\n</uncommon_trap", trap.reason, trap.action),
        )
    }));
    events.extend(compilation.retired.map(|(at, why)| event(at, "make_not_entrant", format!(" reason='{why}'/"))));
    events
}

fn task(id: u64, compilation: &Compilation, free: usize, out: &mut dyn Write) -> Result<()> {
    let Some((ended, outcome)) = &compilation.outcome else { return Ok(()) };
    writeln!(out, "<task {} stamp='{:.3}'>", identity(id, compilation), compilation.started)?;
    let phase = if compilation.level == 4 { "parse" } else { "buildIR" };
    writeln!(out, "<phase name='{phase}' stamp='{:.3}'>", compilation.started)?;
    let mut dictionary = Dictionary { out, elements: Vec::new() };
    let root = dictionary.method(&compilation.method, compilation.method_calls)?;
    writeln!(dictionary.out, "<parse method='{root}'>")?;
    let instruction = |Place { bci, opcode }| format!("<bc code='{opcode}' bci='{bci}'/>");
    for &(place, [taken, not_taken]) in compilation.branches.iter().filter(|(_, counts)| *counts != [0, 0]) {
        let total = u64::from(taken) + u64::from(not_taken);
        let counts = format!("taken='{taken}' not_taken='{not_taken}' cnt='{total}'");
        let share = f64::from(taken) / total as f64;
        writeln!(dictionary.out, "{}\n<branch {counts} prob='{share:.6}'/>", instruction(place))?;
    }
    compilation.removed_allocations().try_for_each(|&(place, _)| writeln!(dictionary.out, "{}", instruction(place)))?;
    let mut open = 1;
    for call in &compilation.calls {
        (call.depth + 1..open).try_for_each(|_| writeln!(dictionary.out, "</parse>"))?;
        open = open.min(call.depth + 1) + usize::from(call.verdict.is_ok_and(|why| why != INTRINSIC));
        writeln!(dictionary.out, "<bc code='{}' bci='{}'/>", call.opcode as u8, call.bci)?;
        let callee = dictionary.method(&call.callee, call.callee_calls)?;
        writeln!(dictionary.out, "<call method='{callee}' instr='{}'/>", call.opcode.name())?;
        match call.verdict.map(escaped).map_err(escaped) {
            Ok(why) if why == INTRINSIC => {
                writeln!(dictionary.out, "<intrinsic id='_{}'/>", escaped(&call.callee.name))?
            }
            Ok(why) => writeln!(dictionary.out, "<inline_success reason='{why}'/>\n<parse method='{callee}'>")?,
            Err(why) => writeln!(dictionary.out, "<inline_fail reason='{why}'/>")?,
        }
    }
    writeln!(dictionary.out, "{}</phase>", "</parse>\n".repeat(open))?;
    for (Place { bci, .. }, class) in compilation.removed_allocations() {
        let (class, place) = (dictionary.class(class)?, format!("<jvms bci='{bci}' method='{root}'/>"));
        writeln!(dictionary.out, "<eliminate_allocation type='{class}'>\n{place}\n</eliminate_allocation>")?;
    }
    writeln!(out, "<code_cache free_code_cache='{free}'/>")?;
    match outcome {
        Ok(code) => writeln!(out, "<task_done success='1' nmsize='{}' stamp='{ended:.3}'/>", code.len())?,
        Err(why) => writeln!(
            out,
            "<failure reason='{}'/>\n<task_done success='0' nmsize='0' stamp='{ended:.3}'/>",
            escaped(why)
        )?,
    }
    writeln!(out, "</task>")
}

/// Numbers the types, classes and methods of one task, and declares each on first use.
struct Dictionary<'o> {
    out: &'o mut dyn Write,
    elements: Vec<String>,
}

impl Dictionary<'_> {
    fn id(&mut self, tag: &str, attributes: String) -> Result<usize> {
        if let Some(known) = self.elements.iter().position(|known| *known == attributes) {
            return Ok(known + 1);
        }
        writeln!(self.out, "<{tag} id='{}' {attributes}/>", self.elements.len() + 1)?;
        self.elements.push(attributes);
        Ok(self.elements.len())
    }

    fn class(&mut self, name: &str) -> Result<usize> {
        self.id("klass", format!("name='{}' flags='1'", escaped(name)))
    }

    fn java_type(&mut self, of: FieldType) -> Result<usize> {
        match of.class_name() {
            Some(name) => self.class(&mutf8::to_str(name).replace('/', ".")),
            None => self.id("type", format!("name='{}'", of.basic_type().name())),
        }
    }

    fn method(&mut self, method: &Method, calls: u64) -> Result<usize> {
        let descriptor = MethodDescriptor(&method.descriptor);
        let (holder, result) = (self.class(&method.holder)?, self.java_type(descriptor.return_type())?);
        let ids: Vec<String> =
            descriptor.parameters().map(|each| Ok(self.java_type(each)?.to_string())).collect::<Result<_>>()?;
        let arguments = if ids.is_empty() { String::new() } else { format!(" arguments='{}'", ids.join(" ")) };
        let (name, flags, bytes) = (escaped(&method.name), method.flags, method.bytes);
        let figures = format!("flags='{flags}' bytes='{bytes}' iicount='{}'", calls.min(i32::MAX as u64));
        self.id("method", format!("holder='{holder}' name='{name}' return='{result}'{arguments} {figures}"))
    }
}
