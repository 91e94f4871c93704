//! Carries out the policy's decisions.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use ijen_runtime::{
    ClassRef, Collection, Executor, HotLoop, HotMethod, MethodRef, RESERVED_STACK, TemplateFrame, Thread, Unloaded, vm,
};
use ijen_templates::{Level, MethodCode, Tracer, Watch};
use parking_lot::{Mutex, RwLock};

use crate::advice::Advisor;
use crate::code_cache::{CodeCache, Room};
use crate::log::Task;
use crate::optimized::{self, Bailout, Installed};
use crate::policy::{self, Decision, Event, Policy, Victim};
use crate::progress::{Budget, Phase, Progress};
use crate::queue::{Queue, Request, Turn};
use crate::statistics::OSR_SITUATIONS;
use crate::views::{self, Listing, Views};
use crate::{Directive, Options, Statistics};

/// What a compiler thread's stack has beyond the runtime's reserve.
const COMPILER_STACK: usize = 6 << 20;
/// A run that is over this soon would only pay for paging in the optimizer, unless a method is plainly hot.
const QUIET_START: std::time::Duration = std::time::Duration::from_millis(100);
const PLAINLY_HOT_REPORTS: u64 = 100;
/// A stress mode acts only while a method it is meant for is among this many innermost ones.
const STRESS_DEPTH: usize = 8;

/// What a method that may not be compiled runs before the interpreter's work on it pays.
const BEFORE_SETTLING: Budget = Budget { calls: 10, loops: 100 };
/// How long a method goes on as it is when the code cache has no room for it.
const UNTIL_ROOM: Budget = Budget { calls: 1000, loops: 10_000 };
/// Level 4 gives a method up after this many relapses, or after this many retirements of any kind.
const MAX_RELAPSES: u32 = 4;
const MAX_RETIREMENTS: u32 = 400;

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
    queue: Queue,
    pub(crate) code_cache: CodeCache,
    pub(crate) statistics: Mutex<Statistics>,
    earlier_collections: AtomicU64,
    last_id: AtomicU64,
    /// The level 4 compilations begun under this regime.
    optimizations: AtomicU64,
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

    /// The id of the latest compilation to begin.
    pub(crate) fn latest_id(&self) -> u64 {
        self.last_id.load(Ordering::Relaxed)
    }

    fn new_task(&self, method: MethodRef, osr_bci: Option<u32>, level: u8) -> Task {
        Task { id: self.last_id.fetch_add(1, Ordering::Relaxed) + 1, method, osr_bci, level }
    }

    fn room(&self, thread: &mut Thread) -> Room {
        // The two kinds of code have a range each, which must hold all that the limit allows them.
        let most = ijen_abi::region::TEMPLATE_CODE.len().min(ijen_abi::region::OPTIMIZED_CODE.len()) / 8 * 7;
        self.code_cache.room(thread, self.regime().options.code_cache_bytes.min(most))
    }

    fn compile_method_code(&self, method: MethodRef, level: Level) -> Option<&'static MethodCode> {
        let (task, Regime { options, views, .. }) = (self.new_task(method, None, level as u8), self.regime());
        views.started(task);
        let tracer = options.traces(method).then_some(views::trace::step as Tracer);
        let mut watch = Watch::new(tracer, views.prints_assembly(method));
        let code = ijen_templates::compile(method, level, &mut watch);
        match code {
            Some(code) => {
                self.statistics.lock().compiled[level as usize] += 1;
                views.compiled(task, Listing::of_template_code(method, code, watch));
            }
            None => views.failed(task, Bailout::CodeCacheFull),
        }
        code
    }

    /// Runs the method at `level` from now on. Without such code, the interpreter does as much of its job as it can.
    fn use_level(&self, method: MethodRef, level: Level, may_compile: bool) {
        let views = &self.regime().views;
        let existing = MethodCode::of(method).filter(|code| code.level == level);
        if let Some(code) = existing.filter(|_| views.misses_method_code(method)) {
            views.reused(self.new_task(method, None, level as u8), code);
        }
        let entry = match existing.or_else(|| may_compile.then(|| self.compile_method_code(method, level))?) {
            Some(code) => code.entry(),
            None if level == Level::Profiling => ijen_templates::profile_in_interpreter(method),
            None if level == Level::Plain && !self.regime().options.tiered => {
                ijen_templates::settle_in_interpreter(method)
            }
            None => return,
        };
        Progress(method).set_template_entry(entry);
    }

    fn request(&self, thread: &mut Thread, request: Request) {
        if !self.queue.claim(request) {
            return;
        }
        let options = &self.regime().options;
        if options.blocks() {
            return self.optimize(thread, request);
        }
        self.queue.push(request);
        if options.batch_interval.is_none() && self.queue.hires() {
            let builder =
                std::thread::Builder::new().name("compiler".into()).stack_size(COMPILER_STACK + RESERVED_STACK);
            // Without the thread, methods stay in template code.
            let _ = builder.spawn(|| {
                while vm().uptime() < QUIET_START && tiers().queue.most_reports() < PLAINLY_HOT_REPORTS {
                    std::thread::sleep(QUIET_START / 50);
                }
                let mut thread = Thread::attach(COMPILER_STACK);
                loop {
                    thread.suspended(|| tiers().queue.wait_until_filled());
                    thread.scope(|thread| tiers().serve(thread));
                }
            });
        }
    }

    /// Drops the stale requests, and compiles the hottest. A method that warms up again asks again.
    fn serve(&self, thread: &mut Thread) {
        let (Turn { stale, hottest }, views) = (self.queue.take(), &self.regime().views);
        for request in stale {
            views.dropped(self.new_task(request.method, request.osr_bci, 4));
            self.queue.finish(request);
        }
        if let Some(request) = hottest {
            self.optimize(thread, request);
        }
    }

    /// The request has been claimed.
    fn optimize(&self, thread: &mut Thread, request: Request) {
        let (Request { method, osr_bci }, regime) = (request, self.regime());
        let progress = Progress(method);
        if self.room(thread) != Room::None
            && osr_bci.map_or(!progress.is_optimized(), |bci| optimized::osr_entry(method, bci).is_none())
        {
            regime.policy.before_optimizing(method);
            let task = self.new_task(method, osr_bci, 4);
            self.optimizations.fetch_add(1, Ordering::Relaxed);
            regime.views.started(task);
            let outcome = match progress.relapses() < MAX_RELAPSES && progress.retirements() < MAX_RETIREMENTS {
                true => optimized::compile(thread, method, osr_bci, &Advisor { tiers: tiers(), regime, task }),
                false => Err(Bailout::Unstable),
            };
            match outcome {
                Ok(code) => {
                    regime.views.compiled(task, code.listing(regime.views.prints_assembly(method)));
                    let statistics = &mut *self.statistics.lock();
                    statistics.compiled[4] += 1;
                    code.rewrites.iter().for_each(|&(name, count)| statistics.cover("rewrite", name, count.into()));
                }
                Err(bailout) => {
                    regime.views.failed(task, bailout);
                    if !bailout.is_transient() {
                        self.statistics.lock().bailouts += 1;
                        self.use_level(method, Level::Plain, regime.options.tiered);
                        progress.set_phase(Phase::Settled);
                    }
                }
            }
        }
        self.queue.finish(request);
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
