//! `-XX:+ForceOSR`, `-XX:+DeoptimizeALot`, `-XX:+ScavengeALot` and `-XX:JitSchedule`.
//!
//! Each disturbance grows rarer at a place the more often that place has run, so a short program is hit densely and a
//! long one still ends. Compiling costs a thousand times as much as deoptimizing, so code mostly outlives the frames that
//! leave it: one compilation then has many of its frame states tried.

use std::sync::atomic::Ordering::Relaxed;

use ijen_runtime::{Activation, Collection, MethodRef};
use ijen_templates::Level;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::dice::Dice;
use super::{Adaptive, Decision, Disturbance, Event, Policy, Victim};
use crate::Options;
use crate::progress::{Budget, Phase, Progress};

/// A method that has lost this many compilations is left to settle.
const PATIENCE: u32 = 3;
/// Brings methods to level 4 within about ten calls.
const EARLY_SCALING: f64 = 0.002;
/// About how many speculations fail in a method's first level 4 code before it is given up. Later code lasts longer.
const FAILURES_PER_CODE: u32 = 6;

/// What a count of visits is kept for.
#[derive(PartialEq, Eq, Hash)]
enum Occasion {
    /// An instruction, with and without level 4 code on the stack. One count would use up its luck in the interpreter.
    Runtime {
        bci: u32,
        under_level_4: bool,
    },
    Failure,
}

pub struct Stress {
    options: Options,
    dice: Dice,
    is_scheduled: bool,
    /// For the methods that the stress flags leave alone.
    plain: Box<dyn Policy>,
    early: Adaptive,
    visits: Mutex<FxHashMap<(MethodRef, Occasion), u32>>,
}

fn start_of(method: MethodRef) -> Activation {
    Activation { method, bci: 0 }
}

impl Stress {
    pub fn new(options: &Options, plain: Box<dyn Policy>) -> Stress {
        Stress {
            options: options.clone(),
            dice: Dice(options.schedule.unwrap_or(options.stress_seed)),
            is_scheduled: options.schedule.is_some(),
            plain,
            early: Adaptive::new(options, EARLY_SCALING),
            visits: Mutex::default(),
        }
    }

    fn steers(&self, method: MethodRef) -> bool {
        let Options { force_osr, deoptimize_a_lot, highest_level, .. } = self.options;
        (force_osr || deoptimize_a_lot || self.is_scheduled) && highest_level == 4 && self.options.stresses(method)
    }

    fn deoptimizes(&self) -> bool {
        self.options.deoptimize_a_lot || self.is_scheduled
    }

    fn visit(&self, method: MethodRef, occasion: Occasion) -> u32 {
        *self
            .visits
            .lock()
            .entry((method, occasion))
            .and_modify(|visits| *visits = visits.saturating_add(1))
            .or_insert(1)
    }

    fn roll(&self, kind: &str, progress: Progress, sides: u32) -> u32 {
        self.dice.roll(kind, start_of(progress.0), progress.events(), sides)
    }

    fn short_budget(&self, progress: Progress) -> Budget {
        let loops = if self.is_scheduled { 24 } else { 3 };
        Budget { calls: self.roll("calls", progress, 6) as i32, loops: self.roll("loops", progress, loops) as i32 }
    }

    /// Calls stay below level 4, so that each one enters its loops through OSR again.
    fn force_osr(&self, Event { progress, bci, .. }: Event) -> Decision {
        let leaves_interpreter = progress.phase() == Phase::Cold && self.roll("leave", progress, 3) == 0;
        let phase = if leaves_interpreter { Phase::Profiling } else { progress.phase() };
        let level = leaves_interpreter.then_some(Level::Profiling);
        Decision { level, osr: bci.is_some(), ..Decision::stay(phase, self.short_budget(progress)) }
    }

    fn schedule(&self, Event { progress, bci, .. }: Event) -> Decision {
        let stay = Decision::stay(Phase::Profiling, self.short_budget(progress));
        match self.roll("level", progress, 8) {
            0 => Decision { level: Some(Level::Plain), optimize: true, ..stay },
            1 => Decision { level: Some(Level::Counting), ..stay },
            2..=4 => Decision { level: Some(Level::Profiling), ..stay },
            5 if bci.is_none() => Decision { optimize: true, ..stay },
            // Each loop needs a compilation of its own, and loops have most of the events.
            5 => {
                Decision { osr: self.roll("osr", progress, if progress.is_optimized() { 12 } else { 2 }) == 0, ..stay }
            }
            _ => stay,
        }
    }
}

impl Policy for Stress {
    fn cold_budget(&self, progress: Progress) -> Budget {
        match self.steers(progress.0) {
            false => self.plain.cold_budget(progress),
            true if self.options.force_osr || self.is_scheduled => self.short_budget(progress),
            true => self.early.cold_budget(progress),
        }
    }

    fn decide(&self, event: Event) -> Decision {
        let Event { progress, .. } = event;
        let decision = match self.steers(progress.0) && progress.phase() != Phase::Settled {
            false => self.plain.decide(event),
            true if self.is_scheduled => return self.schedule(event),
            true if self.options.force_osr => return self.force_osr(event),
            true => self.early.decide(event),
        };
        // A frame that has just left level 4 seldom has far to go, so its loops mostly get no code of their own.
        let waits = progress.is_optimized() && self.disturbs(progress.0) && self.roll("reenter", progress, 32) > 0;
        Decision { osr: decision.osr && !waits, ..decision }
    }

    fn trusts_profile(&self, progress: Progress) -> bool {
        if !self.steers(progress.0) {
            return self.plain.trusts_profile(progress);
        }
        progress.retirements() < PATIENCE && progress.0.profile().is_some_and(|profile| profile.largest_count() > 0)
    }

    fn disturbs(&self, method: MethodRef) -> bool {
        self.options.disturbs() && self.options.stresses(method)
    }

    fn disturb(&self, at: Activation, optimized_frames: usize) -> Disturbance {
        let under_level_4 = optimized_frames > 0;
        let visits = self.visit(at.method, Occasion::Runtime { bci: at.bci, under_level_4 });
        let roll = |kind, sides| self.dice.roll(kind, at, visits, sides);
        let strikes = |kind, rarity: u32| roll(kind, rarity.saturating_mul(visits)) == 0;
        let rarity = if under_level_4 { 3 } else { 10 };
        let collects = self.options.scavenge_a_lot && strikes("collect", rarity)
            || self.is_scheduled && strikes("collect", 4 * rarity);
        let collection = || match roll("kind", 200) {
            0 => Collection::Full,
            // Barriers matter only in old objects, and a short run would have none of its own.
            1..70 => Collection::YoungPromotingAll,
            _ => Collection::Young,
        };
        let victim = || {
            let index = roll("frame", optimized_frames as u32) as usize;
            let loses_code = Progress(at.method).retirements() < PATIENCE && roll("code", 12) == 0;
            if loses_code { Victim::Code(index) } else { Victim::Frame(index) }
        };
        Disturbance {
            collect: collects.then(collection),
            deoptimize: (under_level_4 && self.deoptimizes() && strikes("deoptimize", 4)).then(victim),
            again: roll("again", if visits < 256 { 32 } else { 2 }) > 0,
        }
    }

    fn retires(&self, method: MethodRef) -> bool {
        let sides = FAILURES_PER_CODE << (2 * Progress(method).retirements().min(2));
        !self.options.stresses(method)
            || self.dice.one_in(sides, "retire", start_of(method), self.visit(method, Occasion::Failure))
    }

    fn before_optimizing(&self, method: MethodRef) {
        let progress = Progress(method);
        let Some(profile) = method.profile().filter(|_| self.is_scheduled && self.steers(method)) else { return };
        for bci in profile.bcis() {
            match (self.dice.roll("lie", Activation { method, bci }, progress.retirements(), 24), profile.branch(bci)) {
                (0, Some(branch)) => branch.taken.store(branch.not_taken.swap(0, Relaxed) + 1, Relaxed),
                (1, Some(branch)) => branch.not_taken.store(branch.taken.swap(0, Relaxed) + 1, Relaxed),
                (0..4, None) if let Some(types) = profile.types(bci) => {
                    [&types.others, &types.null_seen]
                        .into_iter()
                        .chain(types.classes[1..].iter().chain(&types.counts[1..]))
                        .for_each(|cell| cell.store(0, Relaxed));
                }
                _ => {}
            }
        }
    }

    fn should_inline(&self, root: MethodRef, call: Activation) -> Option<bool> {
        let roll = self.dice.roll("inline", call, Progress(root).retirements(), 6);
        (self.is_scheduled && roll < 2 && self.steers(root) && self.steers(call.method)).then_some(roll == 0)
    }

    fn inlines_unprofiled(&self, root: MethodRef) -> bool {
        let retirements = Progress(root).retirements();
        self.deoptimizes() && self.steers(root) && self.dice.one_in(2, "unprofiled", start_of(root), retirements)
    }

    fn should_run(&self, root: MethodRef, pass: &str) -> bool {
        !(self.is_scheduled
            && self.steers(root)
            && self.dice.one_in(6, pass, start_of(root), Progress(root).retirements()))
    }

    fn countdown(&self, root: MethodRef, at: Activation) -> Option<u32> {
        let retirements = Progress(root).retirements();
        let fails = self.deoptimizes()
            && retirements < PATIENCE
            && self.steers(root)
            && self.dice.one_in(6, "fail", at, retirements);
        fails.then(|| 1 + self.dice.roll("when", at, retirements, 12))
    }
}
