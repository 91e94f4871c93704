//! `-Xcomp`: every method is compiled at the highest level before it runs.

use ijen_templates::Level;

use super::{Adaptive, Decision, Event, Policy};
use crate::progress::{Budget, Phase, Progress};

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
            (None, None, phase) => Decision { optimize: true, ..Decision::stay(phase, Budget::NONE) },
            (None, Some(_), _) => Decision { budget: Budget { calls: 0, ..adaptive.budget }, ..adaptive },
        }
    }

    fn trusts_profile(&self, progress: Progress) -> bool {
        self.loops.trusts_profile(progress)
    }
}
