//! What happened to each compilation. Methods are kept by name, since their classes may be unloaded meanwhile.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::{Instant, SystemTime};

use ijen_classfile::{Opcode, mutf8};
use ijen_runtime::{Activation, MethodRef};
use rustc_hash::FxHashMap;

use crate::log::Task;

/// Since the journal began.
pub type Seconds = f64;

/// A run can deoptimize or enter a loop without end, so each compilation keeps only this many of either.
const MAX_MOMENTS: usize = 1000;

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
    /// How many inlined methods lie between the call and the compiled method.
    pub depth: usize,
    /// Why it was inlined, or why not.
    pub verdict: Result<&'static str, &'static str>,
}

pub struct Deoptimization {
    pub at: Seconds,
    pub reason: &'static str,
    pub method: Method,
    pub bci: u32,
}

pub struct Compilation {
    pub method: Method,
    pub osr_bci: Option<u32>,
    pub level: u8,
    pub started: Seconds,
    /// When it ended, and with which code or failure.
    pub outcome: Option<(Seconds, Result<Range<usize>, String>)>,
    /// The bytes in the code cache when it ended.
    pub cache_used: usize,
    pub calls: Vec<Call>,
    pub loop_entries: Vec<Seconds>,
    pub deoptimizations: Vec<Deoptimization>,
    pub retired: Option<Seconds>,
}

impl Compilation {
    pub fn code(&self) -> Option<(Seconds, &Range<usize>)> {
        self.outcome.as_ref().and_then(|(at, code)| Some((*at, code.as_ref().ok()?)))
    }
}

pub struct Journal {
    pub began: SystemTime,
    clock: Instant,
    /// By id.
    pub compilations: BTreeMap<u64, Compilation>,
    /// The latest compilation for a method id and loop header.
    loops: FxHashMap<(u32, u32), u64>,
}

impl Default for Journal {
    fn default() -> Self {
        Journal {
            began: SystemTime::now(),
            clock: Instant::now(),
            compilations: BTreeMap::new(),
            loops: FxHashMap::default(),
        }
    }
}

impl Journal {
    pub fn now(&self) -> Seconds {
        self.clock.elapsed().as_secs_f64()
    }

    /// Code from before the journal began is not in it.
    fn update(&mut self, id: u64, change: impl FnOnce(&mut Compilation, Seconds)) {
        let now = self.now();
        if let Some(compilation) = self.compilations.get_mut(&id) {
            change(compilation, now);
        }
    }

    pub fn start(&mut self, Task { id, method, osr_bci, level }: Task) {
        self.loops.extend(osr_bci.map(|bci| ((method.id(), bci), id)));
        let compilation = Compilation {
            method: Method::of(method),
            osr_bci,
            level,
            started: self.now(),
            outcome: None,
            cache_used: 0,
            calls: Vec::new(),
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
        let call = Call { bci: site.bci, opcode, callee: Method::of(callee), depth, verdict };
        self.update(task.id, |compilation, _| compilation.calls.push(call));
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

    pub fn retire(&mut self, id: u64) {
        self.update(id, |compilation, now| compilation.retired = Some(now));
    }

    pub fn deoptimize(&mut self, id: u64, reason: &'static str, Activation { method, bci }: Activation) {
        self.update(id, |compilation, at| {
            if compilation.deoptimizations.len() < MAX_MOMENTS {
                compilation.deoptimizations.push(Deoptimization { at, reason, method: Method::of(method), bci });
            }
        });
    }
}
