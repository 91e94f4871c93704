//! Takes the runtime's events to the policy, and carries out its decisions.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use ijen_runtime::{
    ClassRef, Collection, Executor, HotLoop, HotMethod, MethodRef, TemplateFrame, Thread, Unloaded, vm,
};
use ijen_templates::{Level, MethodCode};
use parking_lot::{Mutex, RwLock};

use crate::code_cache::{CodeCache, Room};
use crate::optimized::{self, Installed};
use crate::policy::{self, Decision, Event, Policy, Victim};
use crate::progress::{Budget, Progress};
use crate::queue::{Queue, Request};
use crate::statistics::OSR_SITUATIONS;
use crate::views::Views;
use crate::{Directive, Options, Statistics};

/// A stress mode acts only while a method it is meant for is among this many innermost ones.
const STRESS_DEPTH: usize = 8;

/// What a method that may not be compiled runs before the interpreter's work on it pays.
const BEFORE_SETTLING: Budget = Budget { calls: 10, loops: 100 };
/// How long a method goes on as it is when the code cache has no room for it.
const UNTIL_ROOM: Budget = Budget { calls: 1000, loops: 10_000 };

/// For a method whose callers are counted.
const EACH_CALL: Budget = Budget { calls: 0, ..Budget::ENDLESS };

/// A set of flags and the policy that they ask for.
pub(crate) struct Regime {
    pub options: Options,
    pub policy: Box<dyn Policy>,
    pub views: Views,
}

impl Regime {
    fn leak(mut options: Options) -> &'static Regime {
        options.batch = options.compiles_in_foreground();
        // As in HotSpot, `TieredStopAtLevel` means nothing without tiers.
        if !options.tiered && options.highest_level > 0 {
            options.highest_level = 4;
        }
        Box::leak(Box::new(Regime { policy: policy::for_options(&options), views: Views::new(&options), options }))
    }
}

/// The VM's executor.
pub struct Tiers {
    regime: RwLock<&'static Regime>,
    pub(crate) queue: Queue,
    pub(crate) code_cache: CodeCache,
    pub(crate) statistics: Mutex<Statistics>,
    earlier_collections: AtomicU64,
    pub(crate) last_id: AtomicU64,
    /// The level 4 compilations begun under this regime.
    pub(crate) optimizations: AtomicU64,
    entry_return_address: usize,
}

static TIERS: OnceLock<Tiers> = OnceLock::new();

pub(crate) fn tiers() -> &'static Tiers {
    TIERS.get().expect("the tiers have been created")
}

impl Tiers {
    /// Generates the stubs, so the VM must have been created.
    pub fn new(options: Options) -> &'static Tiers {
        ijen_templates::initialize();
        TIERS.get_or_init(|| Tiers {
            regime: RwLock::new(Regime::leak(options)),
            queue: Queue::default(),
            code_cache: CodeCache::default(),
            statistics: Mutex::default(),
            earlier_collections: AtomicU64::new(0),
            last_id: AtomicU64::new(0),
            optimizations: AtomicU64::new(0),
            entry_return_address: ijen_templates::entry_return_address(),
        })
    }

    /// Replaces the flags and starts the statistics afresh. What is already compiled stays so.
    pub fn configure(&self, _: &mut Thread, options: Options) {
        vm().set_stressed(options.disturbs());
        *self.regime.write() = Regime::leak(options);
        *self.statistics.lock() = Statistics::default();
        self.optimizations.store(0, Ordering::Relaxed);
        self.earlier_collections.store(vm().collections(), Ordering::Relaxed);
    }

    /// Saves each process that is forked from this one some work.
    pub fn prepare_for_forks(&self) {
        optimized::prepare();
    }

    pub fn statistics(&self) -> Statistics {
        let collections = vm().collections() - self.earlier_collections.load(Ordering::Relaxed);
        Statistics { collections, ..self.statistics.lock().clone() }
    }

    /// Writes the logs that wait for the end of the program.
    pub fn finish_views(&self) {
        self.regime().views.finish(self.code_cache.history());
    }

    pub(crate) fn regime(&self) -> &'static Regime {
        *self.regime.read()
    }

    fn on_event(&self, thread: &mut Thread, method: MethodRef, bci: Option<u32>) {
        let (regime, progress) = (self.regime(), Progress(method));
        if regime.options.traces(method) {
            self.use_level(method, Level::Plain, true);
            return progress.grant(Budget::ENDLESS);
        }
        if regime.options.directs(Directive::CountCallers, method) {
            if bci.is_none() {
                self.count_caller(thread);
            }
            return progress.grant(EACH_CALL);
        }
        if !regime.options.may_compile(method) {
            if MethodCode::of(method).is_none() {
                progress.set_template_entry(ijen_templates::settle_in_interpreter(method));
            }
            return progress.grant(Budget::ENDLESS);
        }
        let room = self.room(thread);
        let has_method_code = room == Room::All && regime.options.tiered;
        if room == Room::None || !has_method_code && regime.options.highest_level < 4 {
            return progress.grant(UNTIL_ROOM);
        }
        let (backlog, optimizations) = (self.queue.report(method, bci), self.optimizations.load(Ordering::Relaxed));
        let mut decision = regime.policy.decide(Event { progress, bci, backlog, optimizations, has_method_code });
        if (decision.optimize || decision.osr) && regime.options.directs(Directive::DontOptimize, method) {
            decision = Decision::keep_profiling(decision.phase);
        }
        regime.views.reported(method);
        progress.count_event();
        progress.set_phase(decision.phase);
        progress.grant(decision.budget);
        if let Some(level) = decision.level {
            self.use_level(method, level, has_method_code);
        }
        if decision.optimize && !progress.is_optimized() {
            self.request(thread, Request { method, osr_bci: None });
        }
        if decision.osr && bci.is_some_and(|bci| optimized::osr_entry(method, bci).is_none()) {
            self.request(thread, Request { method, osr_bci: bci });
        }
        if regime.options.batch_interval.is_some_and(|every| self.queue.reports().is_multiple_of(every.get().into())) {
            self.serve(thread);
        }
        if regime.policy.disturbs(method) {
            thread.request_poll();
        }
    }

    fn count_caller(&self, thread: &Thread) {
        let Some(caller) = thread.frames().nth(1) else { return };
        let level = match caller.template() {
            None => Some(4),
            Some(_) if caller.is_interpreted() => Some(0),
            // A frame that still runs code which has been replaced since is left out.
            Some(frame) => MethodCode::of(frame.method())
                .filter(|code| (code.entry()..code.entry() + code.size).contains(&ijen_abi::region::offset(caller.pc)))
                .map(|code| code.level as usize),
        };
        level.into_iter().for_each(|level| self.statistics.lock().callers[level] += 1);
    }

    fn count_osr_entry(&self, thread: &Thread, frame: TemplateFrame, bci: u32) {
        let method = frame.method();
        let is_interpreted = thread.frames().next().is_some_and(|frame| frame.is_interpreted());
        let has_operands = method.flow().stack_depth(bci) > 0;
        let has_locks = method.uses_locks() && thread.lock_count() > frame.lock_base();
        let statistics = &mut *self.statistics.lock();
        statistics.osr_entries += 1;
        for (name, applies) in
            OSR_SITUATIONS.into_iter().zip([is_interpreted, !is_interpreted, has_operands, has_locks])
        {
            statistics.cover("osr", name, applies.into());
        }
    }
}

impl Executor for Tiers {
    fn call(&self, thread: &mut Thread, method: MethodRef, arguments: &[u64]) -> u64 {
        ijen_templates::call(thread, method, arguments)
    }

    fn entry_return_address(&self) -> usize {
        self.entry_return_address
    }

    unsafe fn replace_frames(&self, thread: &Thread, fp: usize, words: &[u64]) -> ! {
        // SAFETY: promised by the caller.
        unsafe { ijen_templates::replace_frames(thread, fp, words) }
    }

    fn c_call_stub(&self, call: ijen_runtime::CCall) -> usize {
        ijen_templates::c_call_stub(call)
    }

    fn on_first_call(&self, method: MethodRef) {
        let (regime, progress) = (self.regime(), Progress(method));
        if method.bytecode().is_empty() {
            if regime.views.is_on() && method.access.is_native() && regime.options.may_compile(method) {
                regime.views.started(self.new_task(method, None, 0));
            }
            return;
        }
        if self.code_cache.wake(method) {
            return;
        }
        progress.grant(if regime.options.traces(method) {
            Budget::NONE
        } else if regime.options.directs(Directive::CountCallers, method) {
            EACH_CALL
        } else if regime.options.may_compile(method) {
            regime.policy.cold_budget(progress)
        } else {
            BEFORE_SETTLING
        });
        if regime.policy.disturbs(method) {
            vm().set_stressed(true);
        }
    }

    fn on_hot_method(&self, thread: &mut Thread, frame: TemplateFrame) -> HotMethod {
        let header = &frame.method().get().header;
        let entry = header.entry.load(Ordering::Relaxed);
        self.on_event(thread, frame.method(), None);
        if header.entry.load(Ordering::Relaxed) == entry {
            return HotMethod::Continue;
        }
        // The call is counted once more as it enters again.
        header.call_budget.store(header.call_budget.load(Ordering::Relaxed).saturating_add(1), Ordering::Relaxed);
        HotMethod::EnterAgain
    }

    fn on_hot_loop(&self, thread: &mut Thread, frame: TemplateFrame) -> HotLoop {
        let (method, bci) = (frame.method(), frame.bci().expect("the frame stands at a loop header"));
        let code_before = MethodCode::of(method).map(MethodCode::entry);
        self.on_event(thread, method, Some(bci));
        if let Some(entry) = optimized::osr_entry(method, bci) {
            self.count_osr_entry(thread, frame, bci);
            self.regime().views.entered_loop(method, bci);
            return HotLoop::Osr(entry);
        }
        let is_behind = |code: &&MethodCode| {
            Some(code.entry()) != code_before || thread.frames().next().is_some_and(|frame| frame.is_interpreted())
        };
        MethodCode::of(method)
            .filter(is_behind)
            .and_then(|code| code.entry_at(bci))
            .map_or(HotLoop::Continue, HotLoop::Switch)
    }

    fn invalidate(&self, thread: &mut Thread, code: &[u64]) {
        optimized::invalidate(thread, code);
    }

    fn classes_in_use(&self, visit: &mut dyn FnMut(ClassRef)) {
        self.queue.for_each_claimed(|request| visit(request.method.holder()));
    }

    fn unload(&self, unloaded: &Unloaded) {
        self.code_cache.unload(unloaded);
    }

    fn stress(&self, thread: &mut Thread) -> Option<Collection> {
        let policy = &self.regime().policy;
        let at = thread.activations().take(STRESS_DEPTH).find(|at| policy.disturbs(at.method))?;
        let running = optimized::valid_frames(thread, 4 * STRESS_DEPTH);
        let disturbance = policy.disturb(at, running.len());
        match disturbance.deoptimize {
            Some(Victim::Frame(index)) => optimized::deoptimize_on_return(thread, running[index]),
            Some(Victim::Code(index)) => optimized::invalidate(thread, &[Installed::at(running[index].pc).id]),
            None => {}
        }
        if disturbance.again {
            thread.request_poll();
        }
        disturbance.collect
    }
}
