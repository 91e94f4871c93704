//! What level 4 code tells the tiers. Either may come while the world is stopped.

use std::sync::atomic::Ordering::{AcqRel, Acquire};

use ijen_abi::region;
use ijen_runtime::Activation;

use crate::engine::tiers;
use crate::log::Task;
use crate::optimized::Installed;
use crate::progress::{Phase, Progress};

/// Why code takes no more calls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Retirement {
    /// One of its speculations failed.
    Trapped,
    /// One of its assumptions was broken.
    Invalidated,
    /// The method has code of another level.
    Superseded,
    /// It was compiled without a profile, and has run long enough to deserve one.
    Outgrown,
    /// A sweep found it unused.
    Cold,
    /// A class that it relies on is gone.
    Unloaded,
}

impl Retirement {
    /// In HotSpot's words where it has some.
    pub fn text(self) -> &'static str {
        match self {
            Retirement::Trapped => "uncommon trap",
            Retirement::Invalidated => "marked for deoptimization",
            Retirement::Superseded => "not used",
            Retirement::Outgrown => "hot without a profile",
            Retirement::Cold => "cold",
            Retirement::Unloaded => "class unloaded",
        }
    }
}

fn task(code: &Installed) -> Task {
    Task { id: code.id, method: code.method, osr_bci: code.osr_bci, level: 4 }
}

/// Whether the code is given up now that one of its speculations has failed.
pub fn retires(code: &Installed) -> bool {
    tiers().regime().policy.retires(code.method)
}

/// Whether the code is given up now that one of its countdowns has run out.
pub fn outgrows() -> bool {
    tiers().regime().policy.counts_down_to_profiling()
}

/// Sends the method back to the interpreter, to be profiled again.
pub fn on_retired(code: &Installed, why: Retirement) {
    let (tiers, method, progress) = (tiers(), code.method, Progress(code.method));
    tiers.code_cache.wake(method);
    let interpreter = ijen_templates::interpreter_entry(method);
    let _ = method.header.entry.compare_exchange(region::offset(code.entry()), interpreter, AcqRel, Acquire);
    tiers.regime().views.retired(task(code), why);
    if matches!(why, Retirement::Trapped | Retirement::Invalidated) {
        progress.count_retirement();
    }
    if why == Retirement::Outgrown {
        progress.set_outgrown();
    }
    progress.set_phase(Phase::Cold);
    progress.grant(tiers.regime().policy.cold_budget(progress));
}

/// `retires` tells whether the code is given up for it.
pub fn on_deoptimized(code: &Installed, reason: &'static str, retires: bool, at: Activation) {
    tiers().regime().views.deoptimized(task(code), reason, if retires { "reinterpret" } else { "none" }, at);
    let statistics = &mut *tiers().statistics.lock();
    statistics.deopts += 1;
    statistics.cover("deopt", reason, 1);
}

/// A deoptimization is about to make the objects, or take the locks, that the code had left out.
pub fn on_rebuilding(code: &Installed) {
    tiers().regime().views.rebuilt(task(code));
}
