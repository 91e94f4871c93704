//! `-Xcomp`: every method is compiled at the highest level before it runs.
//!
//! Code without a profile has no guards, so its loops keep their checks and its unresolved calls are never inlined. A
//! method whose loop turns out hot is therefore left to the adaptive policy.

use ijen_runtime::{Activation, MethodRef};
use ijen_templates::Level;

use super::{Adaptive, Decision, Event, Policy};
use crate::progress::{Budget, Phase, Progress};

/// After so many iterations of one loop, a profile and a second compilation cost little in comparison.
const HOT_LOOP: u32 = 200_000;

pub struct Eager {
    /// `None` for level 4.
    level: Option<Level>,
    /// For the frames that deoptimization leaves in the interpreter.
    loops: Adaptive,
}

impl Eager {
    pub fn new(highest_level: u8, loops: Adaptive) -> Eager {
        Eager { level: Level::from_number(highest_level), loops }
    }
}

impl Policy for Eager {
    fn cold_budget(&self, _: Progress) -> Budget {
        Budget::NONE
    }

    fn decide(&self, event: Event) -> Decision {
        let adaptive = self.loops.decide(event);
        match (self.level, event.bci, event.progress.phase()) {
            (Some(_), ..) | (.., Phase::Settled) => adaptive,
            _ if event.progress.is_outgrown() => adaptive,
            (None, None, phase) => Decision { optimize: true, ..Decision::stay(phase, Budget::NONE) },
            (None, Some(_), _) => Decision { budget: Budget { calls: 0, ..adaptive.budget }, ..adaptive },
        }
    }

    fn trusts_profile(&self, progress: Progress) -> bool {
        self.loops.trusts_profile(progress)
    }

    fn countdown(&self, root: MethodRef, _: Activation) -> Option<u32> {
        (!self.trusts_profile(Progress(root)) && !Progress(root).is_outgrown()).then_some(HOT_LOOP)
    }

    fn counts_down_to_profiling(&self) -> bool {
        true
    }
}
