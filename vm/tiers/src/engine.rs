//! Carries out the policy's decisions.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use ijen_runtime::{
    ClassRef, Collection, Executor, HotLoop, HotMethod, MethodRef, RESERVED_STACK, TemplateFrame, Thread, Unloaded, vm,
};
use ijen_templates::{Level, MethodCode, Tracer, Watch};
use parking_lot::{Mutex, RwLock};

use crate::advice::Advisor;
use crate::code_cache::CodeCache;
use crate::log::Task;
use crate::optimized::Installed;
use crate::policy::{self, Decision, Event, Policy, Victim};
use crate::progress::{Budget, Phase, Progress};
use crate::queue::{Queue, Request};
use crate::statistics::OSR_SITUATIONS;
use crate::views::{self, Listing, Views};
use crate::{Directive, Options, Statistics, optimized};

/// What a compiler thread's stack has beyond the runtime's reserve.
const COMPILER_STACK: usize = 6 << 20;
/// A run that is over this soon would only pay for paging in the optimizer.
const QUIET_START: std::time::Duration = std::time::Duration::from_millis(20);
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
        options.batch |= options.compile_before_first_call || options.is_stressed();
        Box::leak(Box::new(Regime {
            policy: policy::for_options(&options),
            views: Views::new(&options.views),
            options,
        }))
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
    started: Instant,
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
            started: Instant::now(),
            entry_return_address: ijen_templates::entry_return_address(),
        })
    }

    /// Replaces the flags and starts the statistics afresh. What is already compiled stays so.
    pub fn configure(&self, _: &mut Thread, options: Options) {
        vm().set_stressed(options.disturbs());
        *self.regime.write() = Regime::leak(options);
        *self.statistics.lock() = Statistics::default();
        self.earlier_collections.store(vm().collections(), Ordering::Relaxed);
    }

    pub fn statistics(&self) -> Statistics {
        let collections = vm().collections() - self.earlier_collections.load(Ordering::Relaxed);
        Statistics { collections, ..self.statistics.lock().clone() }
    }

    /// Writes the logs that wait for the end of the program.
    pub fn finish_views(&self) {
        let Regime { options, views, .. } = self.regime();
        views.finish(options);
    }

    pub(crate) fn regime(&self) -> &'static Regime {
        *self.regime.read()
    }

    pub(crate) fn log(&self, task: Task, remark: &str) {
        let options = &self.regime().options;
        if options.print_compilation {
            task.print(self.started.elapsed(), options.batch, remark);
        }
    }

    fn begin(&self, method: MethodRef, osr_bci: Option<u32>, level: u8) -> Task {
        let task = Task { id: self.last_id.fetch_add(1, Ordering::Relaxed) + 1, method, osr_bci, level };
        self.log(task, "");
        let Regime { options, views, .. } = self.regime();
        views.started(options, task);
        task
    }

    fn has_room(&self, thread: &mut Thread) -> bool {
        // The two kinds of code have a range each, and either kind may take all the room.
        let most = ijen_abi::region::TEMPLATE_CODE.len().min(ijen_abi::region::OPTIMIZED_CODE.len()) / 8 * 7;
        self.code_cache.admits(thread, self.regime().options.code_cache_bytes.min(most))
    }

    fn use_method_code(&self, method: MethodRef, level: Level) {
        let compile = || {
            let (task, Regime { options, views, .. }) = (self.begin(method, None, level as u8), self.regime());
            let tracer = options.traces(method).then_some(views::trace::step as Tracer);
            let mut watch = Watch::new(tracer, Views::prints_assembly(options, method));
            let code = ijen_templates::compile(method, level, &mut watch);
            match code {
                Some(code) => {
                    self.statistics.lock().compiled[level as usize] += 1;
                    views.compiled(options, task, Listing::of_template_code(method, code, watch));
                }
                None => views.failed(task, optimized::Bailout::CodeCacheFull),
            }
            code
        };
        if let Some(code) = MethodCode::of(method).filter(|code| code.level == level).or_else(compile) {
            Progress(method).set_template_entry(code.entry());
        }
    }

    fn request(&self, thread: &mut Thread, request: Request) {
        if !self.queue.claim(request) {
            return;
        }
        if self.regime().options.batch {
            self.optimize(thread, request);
        } else if self.queue.push(request) {
            let builder =
                std::thread::Builder::new().name("compiler".into()).stack_size(COMPILER_STACK + RESERVED_STACK);
            // Without the thread, methods stay in template code.
            let _ = builder.spawn(|| {
                std::thread::sleep(QUIET_START.saturating_sub(tiers().started.elapsed()));
                let mut thread = Thread::attach(COMPILER_STACK);
                loop {
                    let request = thread.suspended(|| tiers().queue.take());
                    thread.scope(|thread| tiers().optimize(thread, request));
                }
            });
        }
    }

    /// The request has been claimed.
    fn optimize(&self, thread: &mut Thread, request: Request) {
        let (Request { method, osr_bci }, regime) = (request, self.regime());
        let progress = Progress(method);
        if self.has_room(thread)
            && osr_bci.map_or(!progress.is_optimized(), |bci| optimized::osr_entry(method, bci).is_none())
        {
            regime.policy.before_optimizing(method);
            let task = self.begin(method, osr_bci, 4);
            match optimized::compile(thread, method, osr_bci, &Advisor { tiers: tiers(), regime, task }) {
                Ok(code) => {
                    regime.views.compiled(
                        &regime.options,
                        task,
                        code.listing(Views::prints_assembly(&regime.options, method)),
                    );
                    let statistics = &mut *self.statistics.lock();
                    statistics.compiled[4] += 1;
                    code.rewrites.iter().for_each(|&(name, count)| statistics.cover("rewrite", name, count.into()));
                }
                Err(bailout) => {
                    regime.views.failed(task, bailout);
                    self.log(task, &format!("COMPILE SKIPPED: {bailout}"));
                    if !bailout.is_transient() {
                        self.statistics.lock().bailouts += 1;
                        self.use_method_code(method, Level::Plain);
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
            self.use_method_code(method, Level::Plain);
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
        if !self.has_room(thread) {
            return progress.grant(UNTIL_ROOM);
        }
        let mut decision = regime.policy.decide(Event { progress, bci, backlog: self.queue.backlog() });
        if (decision.optimize || decision.osr) && regime.options.directs(Directive::DontOptimize, method) {
            decision = Decision::keep_profiling(decision.phase);
        }
        progress.count_event();
        progress.set_phase(decision.phase);
        progress.grant(decision.budget);
        if let Some(level) = decision.level {
            self.use_method_code(method, level);
        }
        if decision.optimize && !progress.is_optimized() {
            self.request(thread, Request { method, osr_bci: None });
        }
        if decision.osr && bci.is_some_and(|bci| optimized::osr_entry(method, bci).is_none()) {
            self.request(thread, Request { method, osr_bci: bci });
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

    fn on_first_call(&self, method: MethodRef) {
        if self.code_cache.wake(method) {
            return;
        }
        let (regime, progress) = (self.regime(), Progress(method));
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
