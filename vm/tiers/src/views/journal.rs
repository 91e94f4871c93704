//! What happened to each compilation. Methods are kept by name, since their classes may be unloaded meanwhile.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::time::SystemTime;

use ijen_classfile::{Opcode, mutf8};
use ijen_optimizer::ir::{Cfg, ClassId, Graph, Op};
use ijen_runtime::{Activation, MethodRef, vm};
use rustc_hash::FxHashMap;

use crate::log::Task;
use crate::optimized::class_of;
use crate::progress::Progress;

/// Since the VM began.
pub type Seconds = f64;

pub fn now() -> Seconds {
    vm().uptime().as_secs_f64()
}

/// A run can deoptimize or enter a loop without end, so each compilation keeps only this many of either.
pub const MAX_MOMENTS: usize = 1000;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Method {
    pub holder: String,
    pub name: String,
    pub descriptor: Vec<u8>,
    pub flags: u16,
    pub bytes: usize,
}

impl Method {
    fn of(method: MethodRef) -> Method {
        let (holder, name) = (method.holder().to_string(), mutf8::to_str(&method.name).into());
        Method {
            holder,
            name,
            descriptor: method.descriptor.to_vec(),
            flags: method.access.0,
            bytes: method.bytecode().len(),
        }
    }
}

pub struct Call {
    pub bci: u32,
    pub opcode: Opcode,
    pub callee: Method,
    pub callee_calls: u64,
    /// How many inlined methods lie between the call and the compiled method.
    pub depth: usize,
    /// Why it was inlined, or why not.
    pub verdict: Result<&'static str, &'static str>,
}

/// An instruction of the compiled method itself.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub bci: u32,
    pub opcode: u8,
}

impl Place {
    fn of(method: MethodRef, bci: u32) -> Place {
        Place { bci, opcode: method.bytecode()[bci as usize] }
    }
}

pub struct Deoptimization {
    pub at: Seconds,
    pub reason: &'static str,
    pub action: &'static str,
    pub method: Method,
    pub bci: u32,
}

pub struct Compilation {
    pub method: Method,
    /// How often levels 0, 2 and 3 had run it.
    pub method_calls: u64,
    pub osr_bci: Option<u32>,
    pub level: u8,
    pub started: Seconds,
    /// When it ended, and with which code or failure.
    pub outcome: Option<(Seconds, Result<Range<usize>, String>)>,
    /// The bytes in the code cache when it ended.
    pub cache_used: usize,
    pub calls: Vec<Call>,
    /// How often each branch was taken and not taken.
    pub branches: Vec<(Place, [u32; 2])>,
    /// What any graph has allocated, by class and by the instruction or inlined call that did.
    allocations: BTreeSet<(Place, String)>,
    /// The classes that the latest graph allocates.
    still_allocated: BTreeSet<String>,
    pub loop_entries: Vec<Seconds>,
    pub deoptimizations: Vec<Deoptimization>,
    pub retired: Option<(Seconds, &'static str)>,
}

impl Compilation {
    /// An allocation may have moved, so one counts as removed only if none of its class is left.
    pub fn removed_allocations(&self) -> impl Iterator<Item = &(Place, String)> {
        self.allocations.iter().filter(|(_, class)| !self.still_allocated.contains(class))
    }

    pub fn code(&self) -> Option<(Seconds, &Range<usize>)> {
        self.outcome.as_ref().and_then(|(at, code)| Some((*at, code.as_ref().ok()?)))
    }
}

pub struct Journal {
    pub program: Option<String>,
    pub began: SystemTime,
    pub cache_limit: usize,
    /// Each with the bytes that it left.
    pub sweeps: Vec<(Seconds, usize)>,
    pub times_full: Vec<Seconds>,
    /// By id.
    pub compilations: BTreeMap<u64, Compilation>,
    /// The latest compilation for a method id and loop header.
    loops: FxHashMap<(u32, u32), u64>,
    /// By method id: the calls up to its latest report.
    calls: FxHashMap<u32, u64>,
}

impl Journal {
    pub fn new(program: Option<String>, cache_limit: usize) -> Journal {
        let (sweeps, times_full, compilations, loops, calls) = Default::default();
        Journal {
            program,
            began: SystemTime::now() - vm().uptime(),
            cache_limit,
            sweeps,
            times_full,
            compilations,
            loops,
            calls,
        }
    }

    pub fn count_calls(&mut self, method: MethodRef) {
        self.calls.insert(method.id(), self.calls_of(method));
    }

    fn calls_of(&self, method: MethodRef) -> u64 {
        self.calls.get(&method.id()).unwrap_or(&0) + u64::from(Progress(method).calls())
    }

    /// Code from before the journal began is not in it.
    fn update(&mut self, id: u64, change: impl FnOnce(&mut Compilation, Seconds)) {
        let now = now();
        if let Some(compilation) = self.compilations.get_mut(&id) {
            change(compilation, now);
        }
    }

    pub fn start(&mut self, Task { id, method, osr_bci, level }: Task) {
        self.loops.extend(osr_bci.map(|bci| ((method.id(), bci), id)));
        let profile = method.profile().filter(|_| level == 4);
        let branches = profile.into_iter().flat_map(|profile| {
            profile.bcis().filter_map(move |bci| {
                let branch = profile.branch(bci)?;
                Some((Place::of(method, bci), [&branch.taken, &branch.not_taken].map(|count| count.load(Relaxed))))
            })
        });
        let compilation = Compilation {
            method: Method::of(method),
            method_calls: self.calls_of(method),
            osr_bci,
            level,
            started: now(),
            outcome: None,
            cache_used: 0,
            calls: Vec::new(),
            branches: branches.collect(),
            allocations: BTreeSet::new(),
            still_allocated: BTreeSet::new(),
            loop_entries: Vec::new(),
            deoptimizations: Vec::new(),
            retired: None,
        };
        self.compilations.insert(id, compilation);
    }

    pub fn inlining(
        &mut self,
        task: Task,
        site: Activation,
        callee: MethodRef,
        depth: usize,
        verdict: Result<&'static str, &'static str>,
    ) {
        let opcode = Opcode::ALL[usize::from(site.method.bytecode()[site.bci as usize])];
        let call = Call {
            bci: site.bci,
            opcode,
            callee: Method::of(callee),
            callee_calls: self.calls_of(callee),
            depth,
            verdict,
        };
        self.update(task.id, |compilation, _| compilation.calls.push(call));
    }

    pub fn graph(&mut self, task: Task, graph: &Graph) {
        let nodes = Cfg::new(graph).order.into_iter().flat_map(|block| &graph[block].nodes).map(|&node| &graph[node]);
        let allocations = nodes.filter(|node| matches!(node.op, Op::New | Op::NewArray(_))).filter_map(|node| {
            let (class, root) = (graph.as_integer(node.args[0])?, graph.chain(node.state?).last()?);
            Some((Place::of(task.method, graph[root].bci), class_of(ClassId(class as u32)).to_string()))
        });
        let allocations: Vec<_> = allocations.collect();
        self.update(task.id, |compilation, _| {
            compilation.still_allocated = allocations.iter().map(|(_, class)| class.clone()).collect();
            compilation.allocations.extend(allocations);
        });
    }

    pub fn finish(&mut self, task: Task, code: Result<Range<usize>, String>, used: usize) {
        self.update(task.id, |compilation, now| {
            (compilation.outcome, compilation.cache_used) = (Some((now, code)), used)
        });
    }

    pub fn enter_loop(&mut self, method: MethodRef, bci: u32) {
        let Some(&id) = self.loops.get(&(method.id(), bci)) else { return };
        self.update(id, |compilation, now| {
            if compilation.loop_entries.len() < MAX_MOMENTS {
                compilation.loop_entries.push(now);
            }
        });
    }

    pub fn retire(&mut self, id: u64, why: &'static str) {
        self.update(id, |compilation, now| compilation.retired = Some((now, why)));
    }

    pub fn deoptimize(&mut self, id: u64, reason: &'static str, action: &'static str, place: Activation) {
        let (method, bci) = (Method::of(place.method), place.bci);
        self.update(id, |compilation, at| {
            if compilation.deoptimizations.len() < MAX_MOMENTS {
                compilation.deoptimizations.push(Deoptimization { at, reason, action, method, bci });
            }
        });
    }
}
