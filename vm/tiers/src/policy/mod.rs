//! Every decision to compile, enter OSR, deoptimize or collect without need is a policy's.

mod adaptive;
mod dice;
mod eager;
mod stress;

use ijen_runtime::{Activation, Collection, MethodRef};
use ijen_templates::Level;

use self::adaptive::Adaptive;
use self::eager::Eager;
use self::stress::Stress;
use crate::Options;
use crate::progress::{Budget, Phase, Progress};

/// A budget of a method that may be compiled has run out.
#[derive(Clone, Copy)]
pub struct Event {
    pub progress: Progress,
    /// The loop header; `None` for a call.
    pub bci: Option<u32>,
    /// How many level 4 compilations are waiting.
    pub backlog: usize,
    /// How many have begun.
    pub optimizations: u64,
    /// Whether levels 1 to 3 can be compiled. If not, the interpreter stands in for level 3.
    pub has_method_code: bool,
}

#[derive(Clone, Copy)]
pub struct Decision {
    /// The method code to use from now on.
    pub level: Option<Level>,
    /// Compile the method at level 4.
    pub optimize: bool,
    /// Compile an entry at this loop at level 4.
    pub osr: bool,
    pub phase: Phase,
    pub budget: Budget,
}

impl Decision {
    fn stay(phase: Phase, budget: Budget) -> Decision {
        Decision { level: None, optimize: false, osr: false, phase, budget }
    }

    /// Level 3 in place of level 4, so that level 4 knows how to inline the method.
    pub fn keep_profiling(phase: Phase) -> Decision {
        // The budget ends, since the flags may change.
        Decision { level: Some(Level::Profiling), ..Decision::stay(phase, Budget { calls: 10_000, loops: 100_000 }) }
    }
}

/// One of a thread's optimized frames, counted from the innermost.
pub enum Victim {
    /// The frame alone.
    Frame(usize),
    /// Its code, with every frame that runs it.
    Code(usize),
}

/// What to do to a thread that is in the runtime.
#[derive(Default)]
pub struct Disturbance {
    pub collect: Option<Collection>,
    pub deoptimize: Option<Victim>,
    /// Come back at the next poll.
    pub again: bool,
}

pub trait Policy: Send + Sync {
    /// For a method that is about to run for the first time, or has lost its level 4 code.
    fn cold_budget(&self, progress: Progress) -> Budget;

    fn decide(&self, event: Event) -> Decision;

    /// Whether level 4 may speculate on the method's profile.
    fn trusts_profile(&self, progress: Progress) -> bool;

    /// Whether the method's frames are where [`Policy::disturb`] acts.
    fn disturbs(&self, _method: MethodRef) -> bool {
        false
    }

    fn disturb(&self, _at: Activation, _optimized_frames: usize) -> Disturbance {
        Disturbance::default()
    }

    /// Whether level 4 code of the method is given up for a speculation that has just failed.
    fn retires(&self, _method: MethodRef) -> bool {
        true
    }

    /// May falsify the profile of a method that is about to be optimized.
    fn before_optimizing(&self, _method: MethodRef) {}

    /// Overrides the optimizer's choice while `root` is compiled.
    fn should_inline(&self, _root: MethodRef, _call: Activation) -> Option<bool> {
        None
    }

    fn inlines_unprofiled(&self, _root: MethodRef) -> bool {
        false
    }

    fn should_run(&self, _root: MethodRef, _pass: &str) -> bool {
        true
    }

    /// On which of its executions a guard or poll in `root`'s code is to deoptimize without cause.
    fn countdown(&self, _root: MethodRef, _at: Activation) -> Option<u32> {
        None
    }

    /// Whether code whose countdown runs out makes way for profiling, rather than stay in use.
    fn counts_down_to_profiling(&self) -> bool {
        false
    }
}

pub fn for_options(options: &Options) -> Box<dyn Policy> {
    let adaptive = Adaptive::new(options, options.threshold_scaling);
    let plain: Box<dyn Policy> = match options.compile_before_first_call {
        true => Box::new(Eager::new(options.highest_level, adaptive)),
        false => Box::new(adaptive),
    };
    if options.is_stressed() { Box::new(Stress::new(options, plain)) } else { plain }
}
