//! How far a method has come, in the words that the runtime keeps for that. Updates race; a lost one delays a decision.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use ijen_abi::region;
use ijen_runtime::MethodRef;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Phase {
    /// Interpreted; also after its level 4 code was retired.
    Cold,
    /// Within its profiling window.
    Profiling,
    /// The window is over, and level 4 is wanted or there.
    Hot,
    /// Stays at the level it has.
    Settled,
}

/// How many calls and loop iterations may pass before the policy is asked again.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Budget {
    pub calls: i32,
    pub loops: i32,
}

impl Budget {
    pub const NONE: Budget = Budget { calls: 0, loops: 0 };
    pub const ENDLESS: Budget = Budget { calls: i32::MAX, loops: i32::MAX };
}

#[derive(Clone, Copy)]
pub struct Progress(pub MethodRef);

const PHASE: usize = 0;
/// Relapses count in the upper half, just above the bit [`OUTGROWN`].
const RETIREMENTS: usize = 1;
const OUTGROWN: u32 = 1 << 15;
const EVENTS: usize = 2;
/// The call budget as it was last granted.
const CALLS_GRANTED: usize = 3;

impl Progress {
    fn word(&self, index: usize) -> &AtomicU32 {
        &self.0.tier_state[index]
    }

    pub fn phase(self) -> Phase {
        [Phase::Cold, Phase::Profiling, Phase::Hot, Phase::Settled][self.word(PHASE).load(Relaxed) as usize]
    }

    pub fn set_phase(self, phase: Phase) {
        self.word(PHASE).store(phase as u32, Relaxed);
    }

    /// How often level 4 code of the method has turned out wrong.
    pub fn retirements(self) -> u32 {
        self.word(RETIREMENTS).load(Relaxed) & (OUTGROWN - 1)
    }

    /// Whether code that was compiled without a profile has turned out to be hot.
    pub fn is_outgrown(self) -> bool {
        self.word(RETIREMENTS).load(Relaxed) & OUTGROWN != 0
    }

    pub fn set_outgrown(self) {
        self.word(RETIREMENTS).fetch_or(OUTGROWN, Relaxed);
    }

    /// How often it has failed in a way that was known when it was compiled.
    pub fn relapses(self) -> u32 {
        self.word(RETIREMENTS).load(Relaxed) >> 16
    }

    pub fn count_relapse(self) {
        self.word(RETIREMENTS).fetch_add(1 << 16, Relaxed);
    }

    pub fn count_retirement(self) {
        self.word(RETIREMENTS).fetch_add(1, Relaxed);
    }

    /// How often a budget has run out.
    pub fn events(self) -> u32 {
        self.word(EVENTS).load(Relaxed)
    }

    pub fn count_event(self) {
        self.word(EVENTS).store(self.events().wrapping_add(1), Relaxed);
    }

    pub fn grant(self, budget: Budget) {
        self.0.header.call_budget.store(budget.calls, Relaxed);
        self.0.header.loop_budget.store(budget.loops, Relaxed);
        self.word(CALLS_GRANTED).store(budget.calls as u32, Relaxed);
    }

    /// The calls counted since the last grant.
    pub fn calls(self) -> u32 {
        self.word(CALLS_GRANTED).load(Relaxed).wrapping_sub(self.0.header.call_budget.load(Relaxed) as u32)
    }

    /// Whether calls go to level 4.
    pub fn is_optimized(self) -> bool {
        is_optimized(self.0.header.entry.load(Relaxed))
    }

    /// Sends calls to the interpreter or to method code, unless they go to level 4.
    pub fn set_template_entry(self, entry: u32) {
        let _ = self.0.header.entry.fetch_update(AcqRel, Acquire, |old| (!is_optimized(old)).then_some(entry));
    }
}

fn is_optimized(entry: u32) -> bool {
    region::OPTIMIZED_CODE.contains(&(entry as usize))
}
