//! The grammar of `-Xlog`, and the older flags that stand for a use of it.

use ijen_runtime::log::{Decorator, LogFile, LogLevel, LogOutput, LogTarget, Topic};

use super::flag::Invalid;
use super::values::number;
use super::{OptionError, Report, Settings};

/// All of HotSpot's, so that a mistyped tag can be told from one under which ijen has nothing to say.
const TAGS: &str = "add age alloc annotation aot arguments array attach barrier blocks bot breakpoint bytecode cause cds census \
    class classhisto cleanup codecache compaction compilation condy constantpool constraints container \
    continuations coops cpu cset data datacreation dcmd decoder defaultmethods deoptimization dependencies director \
    dump dynamic ergo event exceptions exit fastlock finalizer fingerprint free freelist gc handshake hashtables \
    heap heapdump humongous ihop iklass indy init inlinecache inlining install interpreter itables jfr jit jmethod \
    jni jvmci jvmti lambda library link liveness load loader logging malloc map mark marking membername memops \
    metadata metaspace methodcomparator methodhandles methodtrace mirror mmu module monitorinflation \
    monitormismatch monitortable native nestmates nmethod nmt normalize numa objecttagging obsolete oldobject oom \
    oopmap oops oopstorage os owner page pagesize parser patch path perf periodic phases plab placeholders preempt \
    preorder preview promotion ptrqueue purge record redefine ref refine region reloc remset resolve safepoint \
    sampling scavenge sealed setting smr stackbarrier stackmap stacktrace stackwalk start startup startuptime state \
    stats streaming stringdedup stringtable stubs subclass survivor suspend sweep symboltable system table task \
    thread throttle timer tlab tracking training trimnative unload unmap unshareable update valuebasedclasses \
    verification verify vmmutex vmoperation vmthread vtables vtablestubs";
const MAX_TAGS: usize = 5;
const MAX_FILE_COUNT: u32 = 1000;

#[derive(Clone, Debug, Default)]
pub struct Logs {
    /// Empty until a flag speaks of logs. From then on, the first two are standard output and standard error.
    pub outputs: Vec<LogOutput>,
    /// `-verbose:gc` or `-XX:+PrintGC`
    pub prints_gc: bool,
    pub prints_gc_details: bool,
    /// `-Xloggc:`, which also takes the lines of those flags.
    pub gc_file: Option<String>,
}

/// `text` is what follows `-Xlog`.
pub fn apply(settings: &mut Settings, text: &str) -> Result<(), Invalid> {
    match text {
        ":help" => settings.only_report(Report::LogHelp),
        ":disable" => settings.logs.outputs = standard_outputs(),
        // Lines are written at once, whatever is asked.
        ":async" | ":async:drop" | ":async:stall" => {}
        "" => configure(settings, "")?,
        _ => configure(settings, text.strip_prefix(':').ok_or(Invalid::Value)?)?,
    }
    Ok(())
}

/// For a flag that stands for `-Xlog` with these topics.
pub fn set_verbose(settings: &mut Settings, topics: &[Topic], is_on: bool) {
    let standard_output = &mut settings.logs.outputs()[0];
    topics.iter().for_each(|&topic| standard_output.topics.set(topic, is_on));
}

/// The old flags for the collector's log depend on each other, so they are applied when all are known.
pub fn finish(settings: &mut Settings) -> Result<(), OptionError> {
    let Logs { prints_gc, prints_gc_details, .. } = settings.logs;
    let selection = if prints_gc_details { "gc*" } else { "gc" };
    if let Some(file) = settings.logs.gc_file.clone() {
        return configure(settings, &format!("{selection}:\"{file}\""));
    }
    if prints_gc || prints_gc_details {
        let topics = Selection::parse(selection).expect("the selection is valid").topics();
        set_verbose(settings, &topics, true);
    }
    Ok(())
}

fn standard_outputs() -> Vec<LogOutput> {
    [LogTarget::StandardOutput, LogTarget::StandardError].map(LogOutput::to).into()
}

/// `text` is `SELECTIONS:OUTPUT:DECORATORS:OPTIONS`, of which any may be empty or left off.
fn configure(settings: &mut Settings, text: &str) -> Result<(), OptionError> {
    let invalid = |why| OptionError::Vm(format!("{why}\nInvalid -Xlog option '-Xlog:{text}'"));
    let parts = split_outside_quotes(text).map_err(invalid)?;
    let [selections, output, decorators, options] = std::array::from_fn(|at| parts.get(at).copied().unwrap_or(""));
    if parts.len() > 4 {
        settings.warnings.push(format!("Ignoring excess -Xlog options: \"{}\"", parts[4..].join(":")));
    }
    let selections = if selections.is_empty() { "all" } else { selections };
    let selections: Vec<_> = selections.split(',').map(Selection::parse).collect::<Result<_, _>>().map_err(invalid)?;
    let decorators = parse_decorators(decorators).map_err(invalid)?;
    let output = settings.logs.output(output, options).map_err(invalid)?;
    output.decorators = decorators;
    for selection in &selections {
        for topic in selection.topics() {
            output.topics.set(topic, selection.shows(topic));
        }
    }
    for selection in selections.iter().filter(|selection| selection.is_in_vain()) {
        settings.warn_once(format!("-Xlog:{} selects nothing that ijen logs; see -Xlog:help", selection.text));
    }
    Ok(())
}

fn split_outside_quotes(text: &str) -> Result<Vec<&str>, String> {
    let mut is_quoted = false;
    let parts = text.split(|character| {
        is_quoted ^= character == '"';
        character == ':' && !is_quoted
    });
    let parts = parts.collect();
    if is_quoted { Err("Missing terminating quote in -Xlog option".to_owned()) } else { Ok(parts) }
}

/// `TAG[+TAG...][*][=LEVEL]`
struct Selection<'a> {
    text: &'a str,
    tags: Vec<&'a str>,
    allows_more_tags: bool,
    level: LogLevel,
}

impl<'a> Selection<'a> {
    fn parse(text: &'a str) -> Result<Selection<'a>, String> {
        // Alone, this tag means its lines, although HotSpot's level for them is below the default.
        let default_level = if text == "deoptimization" { "debug" } else { "info" };
        let (tags, level) = text.split_once('=').unwrap_or((text, default_level));
        let known_level = LogLevel::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(level));
        let level = known_level.ok_or_else(|| format!("Invalid level '{level}' in log selection."))?;
        if tags == "all" {
            return Ok(Selection { text, tags: Vec::new(), allows_more_tags: true, level });
        }
        let mut selection = Selection { text, tags: Vec::new(), allows_more_tags: tags.ends_with('*'), level };
        for tag in tags.strip_suffix('*').unwrap_or(tags).split('+') {
            let known = TAGS.split(' ').find(|known| known.eq_ignore_ascii_case(tag));
            let tag = known.ok_or_else(|| format!("Invalid tag '{tag}' in log selection."))?;
            if selection.tags.contains(&tag) {
                return Err(format!("Log selection contains duplicates of tag {tag}."));
            }
            selection.tags.push(tag);
        }
        if selection.tags.len() > MAX_TAGS {
            return Err(format!("Too many tags in log selection '{tags}' (can only have up to {MAX_TAGS} tags)."));
        }
        Ok(selection)
    }

    /// Those that it names, at any level.
    fn topics(&self) -> Vec<Topic> {
        let is_named = |topic: &Topic| {
            let tags: Vec<&str> = topic.tags().split(',').collect();
            self.tags.iter().all(|tag| tags.contains(tag)) && (self.allows_more_tags || tags.len() == self.tags.len())
        };
        Topic::ALL.iter().copied().filter(is_named).collect()
    }

    fn shows(&self, topic: Topic) -> bool {
        topic.level() >= self.level
    }

    /// Whether it asks for more than warnings, under tags that ijen never uses.
    fn is_in_vain(&self) -> bool {
        self.level <= LogLevel::Info && self.topics().is_empty()
    }
}

fn parse_decorators(text: &str) -> Result<Vec<Decorator>, String> {
    if text.is_empty() {
        return Ok(Decorator::DEFAULT.to_vec());
    }
    if text.eq_ignore_ascii_case("none") {
        return Ok(Vec::new());
    }
    let find = |given: &str| {
        let is_meant = |name: &str| name.eq_ignore_ascii_case(given);
        let found = Decorator::ALL.into_iter().find(|(_, name, short)| is_meant(name) || is_meant(short));
        found.map(|(decorator, ..)| decorator).ok_or_else(|| format!("Invalid decorator '{given}'."))
    };
    let chosen: Vec<Decorator> = text.split(',').map(find).collect::<Result<_, _>>()?;
    Ok(Decorator::ALL.into_iter().map(|(decorator, ..)| decorator).filter(|it| chosen.contains(it)).collect())
}

impl Logs {
    fn outputs(&mut self) -> &mut Vec<LogOutput> {
        if self.outputs.is_empty() {
            self.outputs = standard_outputs();
        }
        &mut self.outputs
    }

    /// An output keeps the options of its first mention.
    fn output(&mut self, name: &str, options: &str) -> Result<&mut LogOutput, String> {
        let outputs = self.outputs();
        let index = match (name, name.strip_prefix('#')) {
            ("" | "stdout", _) => 0,
            ("stderr", _) => 1,
            (_, Some(index)) => {
                let index = index.parse().ok().filter(|&index| index < outputs.len());
                index.ok_or_else(|| format!("Invalid output index '{name}'"))?
            }
            _ => {
                let mut file = LogFile::named(file_name(name)?);
                set_options(Some(&mut file), options)?;
                let is_same = |it: &LogOutput| matches!(&it.target, LogTarget::File(known) if known.name == file.name);
                outputs.iter().position(is_same).unwrap_or_else(|| {
                    outputs.push(LogOutput::to(LogTarget::File(file)));
                    outputs.len() - 1
                })
            }
        };
        if !matches!(outputs[index].target, LogTarget::File(_)) {
            set_options(None, options)?;
        }
        Ok(&mut outputs[index])
    }
}

/// From `file=NAME` or `NAME`. Quotes let the name have `:` and `=`.
fn file_name(output: &str) -> Result<&str, String> {
    let name = output.strip_prefix("file=").unwrap_or(output);
    match name.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(quoted) => Ok(quoted),
        None if name.contains('"') => Err(format!("Output name can not be partially quoted: {output}")),
        None if name == output && name.contains('=') => Err(format!("Unsupported log output type: {output}")),
        None => Ok(name),
    }
}

fn set_options(mut file: Option<&mut LogFile>, options: &str) -> Result<(), String> {
    for option in options.split(',').filter(|option| !option.is_empty()) {
        match (option.split_once('='), &mut file) {
            // No message has more than one line.
            (Some(("foldmultilines", "true" | "false")), _) => {}
            (Some(("filesize", size)), Some(file)) => {
                file.size = number(size).map_err(|_| "Invalid option: filesize must be a size, such as 20m")?;
            }
            (Some(("filecount", count)), Some(file)) => {
                let out_of_range = || format!("Invalid option: filecount must be in range [0, {MAX_FILE_COUNT}]");
                file.count = count.parse().ok().filter(|&count| count <= MAX_FILE_COUNT).ok_or_else(out_of_range)?;
            }
            _ => return Err(format!("Invalid option '{option}' for log output.")),
        }
    }
    Ok(())
}

pub fn help() -> String {
    let levels = LogLevel::ALL.map(LogLevel::name).join(", ");
    let decorators = Decorator::ALL.map(|(_, name, short)| format!("{name} ({short})"));
    let [first_decorators, other_decorators] = [&decorators[..6], &decorators[6..]].map(|half| half.join(", "));
    let describe = |topic: &Topic| {
        let selection = format!("{}={}", topic.tags().replace(',', "+"), topic.level().name());
        format!("  {selection:<22}{}\n", topic.description())
    };
    let topics: String = Topic::ALL.iter().map(describe).collect();
    format!(
        "-Xlog Usage: -Xlog[:[selections][:[output][:[decorators][:output-options]]]]\n\n\
         Example: -Xlog:gc*,safepoint:file=gc-%p.log:time,tags:filecount=3,filesize=10m\n\n\
         selections      TAG[+TAG...][*][=LEVEL],... or all. With *, a line may have more tags.\n\
         levels          {levels}\n\
         output          stdout, stderr or file=NAME, in which %p is the process, %t the time and %hn the host\n\
         decorators      {first_decorators},\n                {other_decorators}, or none\n\
         output-options  filesize=SIZE (20m) and filecount=N (5) steer the rotation of a file\n\n\
         -Xlog:disable undoes the -Xlog flags before it.\n\n\
         What ijen logs:\n{topics}"
    )
}
