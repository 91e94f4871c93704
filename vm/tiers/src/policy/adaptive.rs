//! The default: interpret briefly, profile, and optimize what is likely to repay it.

use ijen_classfile::{Instruction, instructions};
use ijen_runtime::{Heat, MethodRef};
use ijen_templates::Level;

use super::{Decision, Event, Policy};
use crate::Options;
use crate::progress::{Budget, Phase, Progress};

/// Method code is so cheap to emit that it pays after a few dozen calls.
const COLD: Budget = Budget { calls: 30, loops: 300 };
const WINDOW: Budget = Budget { calls: 4000, loops: 40_000 };
/// With a complete profile from an earlier run, this much shows that the method is hot again.
const WINDOW_AGAIN: Budget = Budget { calls: 2000, loops: 20_000 };
/// How often a method that waits for level 4 reports back. The queue ranks methods by these reports.
const WAITING: Budget = Budget { calls: 1000, loops: 10_000 };
/// This many level 4 compilations start as soon as their window ends, which brings a small program to its peak at once.
const EAGER_OPTIMIZATIONS: u64 = 32;
/// By this many reports, a method has lost about as much time below level 4 as compiling it takes.
const BREAK_EVEN_REPORTS: u64 = 50;
/// With a longer queue, a method waits at level 2 rather than go on paying for its profile.
const SHORT_BACKLOG: usize = 1;
/// Each retirement doubles the next window, up to this many times, so that recompiling costs a shrinking share.
const MAX_DOUBLINGS: u32 = 8;
/// The share of the window after which a callee's profile is worth speculating on.
const MATURE_DIVISOR: i32 = 40;

pub struct Adaptive {
    highest_level: u8,
    uses_osr: bool,
    scaling: f64,
}

impl Adaptive {
    pub fn new(options: &Options, scaling: f64) -> Adaptive {
        Adaptive { highest_level: options.highest_level, uses_osr: options.uses_osr, scaling }
    }

    fn scaled(&self, budget: Budget, factor: f64) -> Budget {
        let scale = |count: i32| (f64::from(count) * self.scaling * factor) as i32;
        Budget { calls: scale(budget.calls), loops: scale(budget.loops) }
    }

    /// How often a method must have reported before it is optimized. In a large program most warm methods never repay
    /// that. Lowered thresholds lower this too, as whoever asks for them wants level 4 early.
    fn patience(&self, optimizations: u64) -> u32 {
        let reports = (2 * optimizations.saturating_sub(EAGER_OPTIMIZATIONS)).min(BREAK_EVEN_REPORTS);
        (reports as f64 * self.scaling.min(1.0)) as u32
    }

    /// Loops still report, so that interpreted frames move into the method's code.
    pub fn settle(level: Level) -> Decision {
        Decision {
            level: Some(level),
            ..Decision::stay(Phase::Settled, Budget { loops: WAITING.loops, ..Budget::ENDLESS })
        }
    }

    fn warm_up(&self, Event { progress, has_method_code, .. }: Event) -> Decision {
        if let Some(level) = Level::from_number(self.highest_level) {
            return Adaptive::settle(level);
        }
        if has_method_code && is_trivial(progress.0) {
            return Adaptive::settle(Level::Plain);
        }
        if has_method_code && saved_heat(progress) >= Heat::Profiled {
            let budget = self.scaled(WINDOW_AGAIN, 1.0);
            return Decision { level: Some(Level::Counting), ..Decision::stay(Phase::Profiling, budget) };
        }
        // The first recompilations add to a profile that is already there.
        let factor = match progress.retirements() {
            0 => 1.0,
            retirements => f64::from(1 << retirements.min(MAX_DOUBLINGS)) / 8.0,
        };
        Decision { level: Some(Level::Profiling), ..Decision::stay(Phase::Profiling, self.scaled(WINDOW, factor)) }
    }
}

impl Policy for Adaptive {
    fn cold_budget(&self, progress: Progress) -> Budget {
        if progress.retirements() > 0 { Budget::NONE } else { self.scaled(COLD, 1.0) }
    }

    fn decide(&self, event: Event) -> Decision {
        let Event { progress, bci, backlog, optimizations, .. } = event;
        match progress.phase() {
            Phase::Cold => self.warm_up(event),
            Phase::Settled => Decision { level: None, ..Adaptive::settle(Level::Plain) },
            Phase::Profiling | Phase::Hot => {
                // A loop that used up a whole budget within one call will not be helped by code for the next call.
                let osr = self.uses_osr && bci.is_some() && progress.calls() == 0;
                let waiting = self.scaled(WAITING, 1.0);
                let is_due = progress.events() >= self.patience(optimizations) * (1 + progress.retirements())
                    || saved_heat(progress) == Heat::Optimized;
                if let Some(profile) = progress.0.profile().filter(|_| self.scaling >= 1.0) {
                    profile.record_heat(if is_due { Heat::Optimized } else { Heat::Profiled });
                }
                let waits_long = is_due && backlog > SHORT_BACKLOG && !progress.is_optimized();
                Decision {
                    level: waits_long.then_some(Level::Counting),
                    optimize: is_due && !osr,
                    osr: is_due && osr,
                    phase: Phase::Hot,
                    budget: if osr { Budget { calls: 0, ..waiting } } else { waiting },
                }
            }
        }
    }

    fn trusts_profile(&self, progress: Progress) -> bool {
        let Some(profile) = progress.0.profile() else { return false };
        let enough = self.scaled(WINDOW, 1.0).calls / MATURE_DIVISOR;
        progress.phase() == Phase::Hot
            || saved_heat(progress) >= Heat::Profiled
            || profile.largest_count() > enough as u32
    }
}

/// What the start-up cache says of the method, until level 4 code of this run has proved it wrong.
fn saved_heat(progress: Progress) -> Heat {
    progress.0.profile().filter(|_| progress.retirements() == 0).map_or(Heat::Warm, |profile| profile.saved_heat())
}

/// Level 4 could not improve on the templates for a method that only moves a value or two.
fn is_trivial(method: MethodRef) -> bool {
    use Instruction::*;
    let only_moves = |(_, instruction)| {
        matches!(
            instruction,
            Load(..)
                | GetField(_)
                | PutField(_)
                | GetStatic(_)
                | ConstNull
                | ConstInt(_)
                | ConstLong(_)
                | Ldc(_)
                | Return(_)
        )
    };
    method.bytecode().len() <= 8 && !method.access.is_synchronized() && instructions(method.bytecode()).all(only_moves)
}
