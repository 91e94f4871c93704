//! What level 4 code tells the tiers. Either may come while the world is stopped.

use std::sync::atomic::Ordering::{AcqRel, Acquire};

use ijen_abi::region;
use ijen_runtime::MethodRef;

use crate::engine::tiers;
use crate::log::Task;
use crate::optimized::Installed;
use crate::progress::{Phase, Progress};

/// Whether the code is given up now that one of its speculations has failed.
pub fn retires(code: &Installed) -> bool {
    tiers().regime().policy.retires(code.method)
}

/// Sends the method back to the interpreter, to be profiled again.
pub fn on_retired(code: &Installed) {
    let (tiers, method, progress) = (tiers(), code.method, Progress(code.method));
    tiers.code_cache.wake(method);
    let interpreter = ijen_templates::interpreter_entry(method);
    let _ = method.header.entry.compare_exchange(region::offset(code.entry()), interpreter, AcqRel, Acquire);
    tiers.regime().views.retired(code.id);
    progress.count_retirement();
    progress.set_phase(Phase::Cold);
    progress.grant(tiers.regime().policy.cold_budget(progress));
    tiers.log(Task { id: code.id, method, osr_bci: code.osr_bci, level: 4 }, "made not entrant");
}

pub fn on_deoptimized(code: &Installed, reason: &'static str, method: MethodRef, bci: u32) {
    let tiers = tiers();
    tiers.regime().views.deoptimized(code.id, reason, ijen_runtime::Activation { method, bci });
    let statistics = &mut *tiers.statistics.lock();
    statistics.deopts += 1;
    statistics.cover("deopt", reason, 1);
    if tiers.regime().options.print_compilation {
        let task = Task { id: code.id, method: code.method, osr_bci: code.osr_bci, level: 4 };
        tiers.log(task, &format!("deoptimized: {reason} in {}::{} @ {bci}", method.holder(), method.name_text()));
    }
}
