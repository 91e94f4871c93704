//! Ways to watch the JIT. With all of them off, each event costs a few tests.
//!
//! The compilation log and the timeline are two renderings of one `journal`, written when the program ends.

mod assembly;
mod code_cache;
mod event;
mod graphviz;
mod journal;
mod profile;
mod timeline;
mod times;
pub(crate) mod trace;
mod xml;

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::Range;

use ijen_abi::region;
use ijen_optimizer::INTRINSIC;
use ijen_optimizer::ir::Graph;
use ijen_runtime::{Activation, MethodRef, Topic};
use ijen_templates::{MethodCode, Watch};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

pub use self::event::Event;
use self::journal::{Journal, now};
use self::times::Times;
use crate::code_cache::History;
use crate::events::Retirement;
use crate::log::{self, Task};
use crate::progress::Progress;
use crate::{Directive, Options};

/// The flags that turn views on.
#[derive(Clone, Debug, Default)]
pub struct ViewOptions {
    pub log_compilation: bool,
    /// Where the compilation log goes. `%p` stands for the process, in every file name.
    pub log_file: Option<String>,
    pub timeline_file: Option<String>,
    /// The main class, jar, module or source file. Its arguments may be secret, and stay out of the views.
    pub program: Option<String>,
    pub graph_folder: Option<String>,
    pub perf_map: bool,
    pub print_assembly: bool,
    pub print_code_cache: bool,
    pub print_events: bool,
    pub print_times: bool,
    pub print_method_data: bool,
    pub trace_bytecodes: bool,
}

/// The machine code of one compilation.
pub(crate) struct Listing {
    pub range: Range<usize>,
    /// Addresses, each with the instruction that its code is for and the calls it was inlined through.
    pub positions: Vec<(usize, Vec<Activation>)>,
}

impl Listing {
    pub fn of_template_code(method: MethodRef, code: &MethodCode, watch: Watch) -> Listing {
        let start = region::address(code.entry());
        let positions =
            watch.positions.into_iter().flatten().map(|(address, bci)| (address, vec![Activation { method, bci }]));
        Listing { range: start..start + code.size as usize, positions: positions.collect() }
    }
}

type Renderer = fn(&Journal, &mut dyn Write) -> io::Result<()>;

pub(crate) struct Views {
    options: Options,
    /// The method code that calls go to, while a view shows compilations.
    method_code: Mutex<FxHashMap<MethodRef, Task>>,
    /// Present if anything is to be rendered from it.
    journal: Option<Mutex<Journal>>,
    renderings: Vec<(File, Renderer)>,
    perf_map: Option<File>,
    times: Option<Mutex<Times>>,
}

fn expand(name: &str) -> String {
    name.replace("%p", &format!("pid{}", std::process::id()))
}

/// The program runs on without a view whose file cannot be written, as on HotSpot.
fn or_warn<T>(name: &str, outcome: io::Result<T>) -> Option<T> {
    outcome.inspect_err(|error| log::warn(format_args!("cannot write {name}: {error}"))).ok()
}

/// An instruction as `javap` shows it, without its index.
fn instruction(method: MethodRef, bci: u32) -> String {
    let class = method.holder().class_file();
    class.and_then(|class| ijen_javap::instruction(&class, method.bytecode(), bci)).unwrap_or_default()
}

/// Text that is safe inside an XML or HTML element or attribute.
fn escaped(text: &str) -> String {
    let escape = |character: char| match character {
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '&' => "&amp;".into(),
        '\'' => "&apos;".into(),
        '"' => "&quot;".into(),
        _ if character.is_control() => char::REPLACEMENT_CHARACTER.into(),
        _ => String::from(character),
    };
    text.chars().map(escape).collect()
}

impl Views {
    pub fn new(all: &Options) -> Views {
        let options = &all.views;
        let log_file = options.log_compilation.then(|| options.log_file.as_deref().unwrap_or("hotspot_%p.log"));
        let wanted: [(Option<&str>, Renderer); 2] =
            [(log_file, xml::write), (options.timeline_file.as_deref(), timeline::write)];
        let open =
            |(name, render): (Option<&str>, Renderer)| Some((or_warn(name?, File::create(expand(name?)))?, render));
        let renderings: Vec<_> = wanted.into_iter().filter_map(open).collect();
        let perf_map = options.perf_map.then(Views::open_perf_map).flatten();
        let journal =
            (!renderings.is_empty()).then(|| Mutex::new(Journal::new(options.program.clone(), all.code_cache_bytes)));
        let times = options.print_times.then(Mutex::default);
        let views = Views { options: all.clone(), method_code: Mutex::default(), journal, renderings, perf_map, times };
        let stubs = region::STUB_CODE;
        views.name_code(region::base() + stubs.start..region::base() + stubs.end, || "Interpreter and stubs".into());
        views
    }

    /// `perf` looks only here. The folder is shared, so the file must be a new one and not somebody's link.
    fn open_perf_map() -> Option<File> {
        let name = format!("/tmp/perf-{}.map", std::process::id());
        let _ = std::fs::remove_file(&name);
        or_warn(&name, File::create_new(&name))
    }

    fn name_code(&self, range: Range<usize>, name: impl FnOnce() -> String) {
        if let Some(mut file) = self.perf_map.as_ref() {
            let line = format!("{:#018x} {:#018x} {}\n", range.start, range.len(), name().replace('\n', " "));
            or_warn("the perf map", file.write_all(line.as_bytes()));
        }
    }

    fn record(&self, entry: impl FnOnce(&mut Journal)) {
        if let Some(journal) = &self.journal {
            entry(&mut journal.lock());
        }
    }

    fn time(&self, entry: impl FnOnce(&mut Times)) {
        if let Some(times) = &self.times {
            entry(&mut times.lock());
        }
    }

    /// Whether any view shows the life of compilations.
    pub fn is_on(&self) -> bool {
        self.options.print_compilation || self.journal.is_some()
    }

    fn print(&self, task: Task, remark: impl FnOnce() -> String) {
        if self.options.print_compilation {
            task.print(&self.options, &remark());
        }
    }

    pub fn started(&self, task: Task) {
        self.print(task, String::new);
        self.record(|journal| journal.start(task));
        if task.level == 4 && self.options.views.print_method_data && self.options.stresses(task.method) {
            log::print(profile::text(task.method));
        }
        self.time(|times| times.start(task));
    }

    pub fn inlining(
        &self,
        task: Task,
        site: Activation,
        callee: MethodRef,
        depth: usize,
        verdict: Result<&'static str, &'static str>,
    ) {
        if self.options.print_inlining {
            log::print_inlining(&self.options, site.bci, callee, depth, verdict);
        }
        if verdict.is_ok_and(|why| why != INTRINSIC) {
            self.time(|times| times.add_bytecode(task, callee.bytecode().len()));
        }
        self.record(|journal| journal.inlining(task, site, callee, depth, verdict));
    }

    pub fn graph(&self, task: Task, pass: &str, graph: &Graph) {
        self.record(|journal| journal.graph(task, graph));
        if !self.options.directs(Directive::Print, task.method) {
            return;
        }
        match &self.options.views.graph_folder {
            Some(folder) => _ = or_warn(folder, graphviz::save(expand(folder).as_ref(), task, pass, graph)),
            None if self.options.views.print_events => {
                Event::Graph { method: format!("{:?}", task.method), stage: pass.into(), text: graph.to_string() }
                    .print()
            }
            None => log::print(format_args!("IR of {:?} after {pass}:\n{graph}", task.method)),
        }
    }

    /// Whether `compiled` will use the positions of a listing.
    pub fn prints_assembly(&self, method: MethodRef) -> bool {
        self.options.views.print_assembly
            && (!self.options.commands.iter().any(|it| it.directive == Directive::Print)
                || self.options.directs(Directive::Print, method))
    }

    pub fn compiled(&self, task: Task, listing: Listing) {
        self.time(|times| times.finish(task, listing.range.len()));
        self.installed(task, listing.range.clone());
        self.name_code(listing.range.clone(), || format!("{} [level {}]", task.method.external_name(), task.level));
        if self.prints_assembly(task.method) {
            log::print(assembly::text(task, listing));
        }
    }

    fn installed(&self, task: Task, code: Range<usize>) {
        self.ended(task, || Ok(code));
        if self.is_on() && task.osr_bci.is_none() {
            self.method_code_retired(task.method, Retirement::Superseded);
            self.method_code.lock().extend((task.level < 4).then_some((task.method, task)));
        }
    }

    /// Whether the views have to be told if calls go back to the method code that the method still has.
    pub fn misses_method_code(&self, method: MethodRef) -> bool {
        self.is_on() && !self.method_code.lock().contains_key(&method) && !Progress(method).is_optimized()
    }

    pub fn reused(&self, task: Task, code: &MethodCode) {
        self.print(task, || "reused".into());
        self.record(|journal| journal.start(task));
        self.installed(task, Listing::of_template_code(task.method, code, Watch::default()).range);
    }

    pub fn failed(&self, task: Task, reason: impl Display) {
        self.time(|times| times.finish(task, 0));
        self.skipped(task, reason);
    }

    fn skipped(&self, task: Task, reason: impl Display) {
        self.time(|times| times.skip(reason.to_string()));
        self.print(task, || format!("COMPILE SKIPPED: {reason}"));
        self.ended(task, || Err(reason.to_string()));
    }

    pub fn dropped(&self, task: Task) {
        self.record(|journal| journal.start(task));
        self.skipped(task, "stale task");
    }

    fn ended(&self, task: Task, outcome: impl FnOnce() -> Result<Range<usize>, String>) {
        if let Some(journal) = &self.journal {
            let used = crate::code_cache::used_bytes();
            journal.lock().finish(task, outcome(), used);
        }
    }

    /// Before the method's budgets are renewed.
    pub fn reported(&self, method: MethodRef) {
        self.record(|journal| journal.count_calls(method));
    }

    pub fn entered_loop(&self, method: MethodRef, bci: u32) {
        self.record(|journal| journal.enter_loop(method, bci));
    }

    pub fn retired(&self, task: Task, why: Retirement) {
        self.print(task, || format!("made not entrant: {}", why.text()));
        self.record(|journal| journal.retire(task.id, why.text()));
    }

    pub fn method_code_retired(&self, method: MethodRef, why: Retirement) {
        let task = self.method_code.lock().remove(&method);
        task.inspect(|&task| self.retired(task, why));
    }

    pub fn deoptimized(&self, task: Task, reason: &'static str, action: &'static str, at: Activation) {
        if Topic::Deoptimization.is_on() {
            task.print_deoptimization(reason, action, at);
        }
        self.record(|journal| journal.deoptimize(task.id, reason, action, at));
    }

    pub fn rebuilt(&self, task: Task) {
        if self.options.views.print_events {
            Event::Rebuild { method: format!("{:?}", task.method) }.print();
        }
    }

    /// `used` is what the sweep left.
    pub fn swept(&self, used: usize) {
        self.record(|journal| journal.sweeps.push((now(), used)));
    }

    pub fn filled_up(&self) {
        self.record(|journal| journal.times_full.push(now()));
    }

    /// Writes what waits for the end of the program.
    pub fn finish(&self, history: History) {
        self.time(|times| log::print(times));
        if self.options.views.print_code_cache {
            log::print(code_cache::text(self.options.code_cache_bytes, history));
        }
        self.record(|journal| {
            for (file, render) in &self.renderings {
                let mut out = BufWriter::new(file);
                or_warn("a log", render(journal, &mut out).and_then(|()| out.flush()));
            }
        });
    }
}
