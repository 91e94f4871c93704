//! Ways to watch the JIT, beyond the lines of `log`. With all of them off, each event costs a few tests.
//!
//! The compilation log and the timeline are two renderings of one `journal`, written when the program ends.

mod assembly;
mod graphviz;
mod journal;
mod profile;
mod timeline;
pub(crate) mod trace;
mod xml;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::Range;

use ijen_abi::region;
use ijen_optimizer::ir::Graph;
use ijen_runtime::{Activation, MethodRef};
use ijen_templates::{MethodCode, Watch};
use parking_lot::Mutex;

use self::journal::Journal;
use crate::log::{self, Task};
use crate::{Directive, Options};

/// The flags that turn views on.
#[derive(Clone, Debug, Default)]
pub struct ViewOptions {
    pub log_compilation: bool,
    /// Where the compilation log goes. `%p` stands for the process, in every file name.
    pub log_file: Option<String>,
    pub timeline_file: Option<String>,
    pub graph_folder: Option<String>,
    pub perf_map: bool,
    pub print_assembly: bool,
    pub print_code_cache: bool,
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
    /// Present if anything is to be rendered from it.
    journal: Option<Mutex<Journal>>,
    renderings: Vec<(File, Renderer)>,
    perf_map: Option<File>,
}

fn expand(name: &str) -> String {
    name.replace("%p", &format!("pid{}", std::process::id()))
}

/// The program runs on without a view whose file cannot be written, as on HotSpot.
fn or_warn<T>(name: &str, outcome: io::Result<T>) -> Option<T> {
    outcome.inspect_err(|error| eprintln!("ijen warning: cannot write {name}: {error}")).ok()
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
    pub fn new(options: &ViewOptions) -> Views {
        let log_file = options.log_compilation.then(|| options.log_file.as_deref().unwrap_or("hotspot_%p.log"));
        let wanted: [(Option<&str>, Renderer); 2] =
            [(log_file, xml::write), (options.timeline_file.as_deref(), timeline::write)];
        let open =
            |(name, render): (Option<&str>, Renderer)| Some((or_warn(name?, File::create(expand(name?)))?, render));
        let renderings: Vec<_> = wanted.into_iter().filter_map(open).collect();
        let perf_map = options.perf_map.then(Views::open_perf_map).flatten();
        let views = Views { journal: (!renderings.is_empty()).then(Mutex::default), renderings, perf_map };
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

    pub fn started(&self, options: &Options, task: Task) {
        self.record(|journal| journal.start(task));
        if task.level == 4 && options.views.print_method_data && options.stresses(task.method) {
            log::print(profile::text(task.method));
        }
    }

    pub fn inlining(
        &self,
        task: Task,
        site: Activation,
        callee: MethodRef,
        depth: usize,
        verdict: Result<&'static str, &'static str>,
    ) {
        self.record(|journal| journal.inlining(task, site, callee, depth, verdict));
    }

    pub fn graph(&self, options: &Options, task: Task, pass: &str, graph: &Graph) {
        if !options.directs(Directive::Print, task.method) {
            return;
        }
        match &options.views.graph_folder {
            Some(folder) => _ = or_warn(folder, graphviz::save(expand(folder).as_ref(), task, pass, graph)),
            None => log::print(format_args!("IR of {:?} after {pass}:\n{graph}", task.method)),
        }
    }

    /// Whether `compiled` will use the positions of a listing.
    pub fn prints_assembly(options: &Options, method: MethodRef) -> bool {
        options.views.print_assembly
            && (!options.commands.iter().any(|it| it.directive == Directive::Print)
                || options.directs(Directive::Print, method))
    }

    pub fn compiled(&self, options: &Options, task: Task, listing: Listing) {
        self.ended(task, || Ok(listing.range.clone()));
        self.name_code(listing.range.clone(), || format!("{} [level {}]", task.method.external_name(), task.level));
        if Views::prints_assembly(options, task.method) {
            log::print(assembly::text(task, listing));
        }
    }

    pub fn failed(&self, task: Task, reason: impl ToString) {
        self.ended(task, || Err(reason.to_string()));
    }

    fn ended(&self, task: Task, outcome: impl FnOnce() -> Result<Range<usize>, String>) {
        if let Some(journal) = &self.journal {
            let used = crate::code_cache::used_bytes();
            journal.lock().finish(task, outcome(), used);
        }
    }

    pub fn entered_loop(&self, method: MethodRef, bci: u32) {
        self.record(|journal| journal.enter_loop(method, bci));
    }

    pub fn retired(&self, id: u64) {
        self.record(|journal| journal.retire(id));
    }

    pub fn deoptimized(&self, id: u64, reason: &'static str, at: Activation) {
        self.record(|journal| journal.deoptimize(id, reason, at));
    }

    /// Writes what waits for the end of the program.
    pub fn finish(&self, options: &Options) {
        if options.views.print_code_cache {
            let [templates, optimized] =
                [ijen_templates::method_code_bytes(), crate::optimized::code_bytes()].map(|bytes| bytes / 1024);
            let (size, used) = (options.code_cache_bytes / 1024, templates + optimized);
            log::print(format_args!(
                "CodeHeap 'non-profiled nmethods': used={optimized}Kb\nCodeHeap 'profiled nmethods': used={templates}Kb"
            ));
            log::print(format_args!("CodeCache: size={size}Kb, used={used}Kb, free={}Kb", size.saturating_sub(used)));
        }
        self.record(|journal| {
            for (file, render) in &self.renderings {
                let mut out = BufWriter::new(file);
                or_warn("a log", render(journal, &mut out).and_then(|()| out.flush()));
            }
        });
    }
}
