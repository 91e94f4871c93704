//! Runs compilations: of method code on the spot, and of level 4 there or on a compiler thread.

use std::sync::atomic::Ordering;

use ijen_runtime::{MethodRef, RESERVED_STACK, Thread, vm};
use ijen_templates::{Level, MethodCode, Tracer, Watch};

use crate::advice::Advisor;
use crate::code_cache::Room;
use crate::engine::{Regime, Tiers, tiers};
use crate::log::Task;
use crate::optimized::{self, Bailout};
use crate::progress::{Phase, Progress};
use crate::queue::{Request, Turn};
use crate::views::{self, Listing};

/// What a compiler thread's stack has beyond the runtime's reserve.
const COMPILER_STACK: usize = 6 << 20;
/// A run that is over this soon would only pay for paging in the optimizer, unless a method is plainly hot.
const QUIET_START: std::time::Duration = std::time::Duration::from_millis(100);
const PLAINLY_HOT_REPORTS: u64 = 100;
/// Level 4 gives a method up after this many relapses, or after this many retirements of any kind.
const MAX_RELAPSES: u32 = 4;
const MAX_RETIREMENTS: u32 = 400;

impl Tiers {
    /// The id of the latest compilation to begin.
    pub(crate) fn latest_id(&self) -> u64 {
        self.last_id.load(Ordering::Relaxed)
    }

    pub(crate) fn new_task(&self, method: MethodRef, osr_bci: Option<u32>, level: u8) -> Task {
        Task { id: self.last_id.fetch_add(1, Ordering::Relaxed) + 1, method, osr_bci, level }
    }

    pub(crate) fn room(&self, thread: &mut Thread) -> Room {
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
    pub(crate) fn use_level(&self, method: MethodRef, level: Level, may_compile: bool) {
        if !method.has_room_to_run() {
            return;
        }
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

    pub(crate) fn request(&self, thread: &mut Thread, request: Request) {
        if !self.queue.claim(request) {
            return;
        }
        let options = &self.regime().options;
        if options.blocks() {
            return self.optimize(thread, request);
        }
        self.queue.push(request);
        if options.batch_interval.is_none() && self.queue.hires(options.most_compiler_threads()) {
            start_compiler_thread();
        }
    }

    /// Drops the stale requests, and compiles the hottest. A method that warms up again asks again.
    pub(crate) fn serve(&self, thread: &mut Thread) {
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
            let advisor = Advisor { tiers: tiers(), regime, task, intrinsics: Default::default() };
            let outcome = match progress.relapses() < MAX_RELAPSES && progress.retirements() < MAX_RETIREMENTS {
                true => optimized::compile(thread, method, osr_bci, &advisor),
                false => Err(Bailout::Unstable),
            };
            match outcome {
                Ok(code) => {
                    regime.views.compiled(task, code.listing(regime.views.prints_assembly(method)));
                    let statistics = &mut *self.statistics.lock();
                    statistics.compiled[4] += 1;
                    code.rewrites.iter().for_each(|&(name, count)| statistics.cover("rewrite", name, count.into()));
                    let rewrites = code.rewrites.iter().map(|&(name, _)| name);
                    let all = rewrites.chain(advisor.intrinsics.take()).chain(osr_bci.map(|_| "osr"));
                    *statistics.combinations.entry(all.collect()).or_default() += 1;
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
}

fn start_compiler_thread() {
    let builder = std::thread::Builder::new().name("compiler".into()).stack_size(COMPILER_STACK + RESERVED_STACK);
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
