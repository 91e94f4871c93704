//! Answers the optimizer's questions from the flags and the policy.

use std::cell::RefCell;
use std::collections::BTreeSet;

use ijen_optimizer::INTRINSIC;
use ijen_optimizer::ir::Graph;
use ijen_runtime::{Activation, MethodRef};

use crate::engine::{Regime, Tiers};
use crate::log::Task;
use crate::optimized::Advice;
use crate::progress::Progress;
use crate::{Directive, Event, Options};

/// After this many relapses a method is compiled without its profile, and so without guards.
const RELAPSES_WITH_SPECULATION: u32 = 2;

pub struct Advisor {
    pub tiers: &'static Tiers,
    pub regime: &'static Regime,
    pub task: Task,
    /// Those that the compilation has expanded so far.
    pub intrinsics: RefCell<BTreeSet<&'static str>>,
}

impl Advice for Advisor {
    fn id(&self) -> u64 {
        self.task.id
    }

    fn options(&self) -> &Options {
        &self.regime.options
    }

    fn is_profiled(&self, method: MethodRef) -> bool {
        Progress(method).relapses() < RELAPSES_WITH_SPECULATION && self.regime.policy.trusts_profile(Progress(method))
    }

    fn should_inline(&self, method: MethodRef, bci: u32, callee: MethodRef) -> Option<bool> {
        let directs = |directive| self.options().directs(directive, callee);
        let stays_apart = [Directive::Exclude, Directive::CountCallers].into_iter().any(directs);
        if stays_apart || self.options().traces(callee) {
            return Some(false);
        }
        let directed = self.options().directed_inlining(callee);
        directed.or_else(|| self.regime.policy.should_inline(self.task.method, Activation { method, bci }))
    }

    fn inlines_unprofiled(&self) -> bool {
        self.regime.policy.inlines_unprofiled(self.task.method)
    }

    fn should_run(&self, pass: &'static str, method: MethodRef) -> bool {
        if self.options().disabled_passes.iter().any(|name| name == pass)
            || !self.regime.policy.should_run(method, pass)
        {
            return false;
        }
        let statistics = &mut *self.tiers.statistics.lock();
        if self.options().pass_limit.is_some_and(|limit| statistics.pass_runs >= limit.into()) {
            return false;
        }
        statistics.pass_runs += 1;
        statistics.cover("pass", pass, 1);
        if self.options().views.print_events {
            Event::PassRun { number: statistics.pass_runs, pass: pass.into(), method: format!("{method:?}") }.print();
        } else if self.options().pass_limit.is_some_and(|limit| statistics.pass_runs == u64::from(limit)) {
            eprintln!("pass run {}: {pass} on {method:?}", statistics.pass_runs);
        }
        true
    }

    fn note_inlining(&self, site: Activation, callee: MethodRef, depth: usize, inlined: bool, why: &'static str) {
        if let Some(intrinsic) = callee.intrinsic.filter(|_| why == INTRINSIC) {
            self.tiers.statistics.lock().cover("intrinsic", intrinsic.name(), 1);
            self.intrinsics.borrow_mut().insert(intrinsic.name());
        }
        self.regime.views.inlining(self.task, site, callee, depth, if inlined { Ok(why) } else { Err(why) });
    }

    fn note_graph(&self, pass: &'static str, graph: &Graph) {
        self.regime.views.graph(self.task, pass, graph);
    }

    fn countdown(&self, method: MethodRef, bci: u32) -> Option<u32> {
        self.regime.policy.countdown(self.task.method, Activation { method, bci })
    }
}
