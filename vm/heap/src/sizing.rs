//! How large the generations are, and when a full collection is due. It all follows from counts of bytes, never from
//! time, so that a run repeats exactly.

use crate::Config;
use crate::scavenge::{AGES, Tenuring, Work};
use crate::space::Extents;

const MIB: usize = 1 << 20;

/// Small enough to stay in the last-level cache, and to spare short runs their page faults.
const MIN_EDEN: usize = 8 * MIB;
/// Eden grows past this only if the live set is larger still.
const ROOMY_EDEN: usize = 256 * MIB;
const MAX_EDEN: usize = 1024 * MIB;
/// Eden aims to be this many times the work of collecting it.
const EDEN_PER_WORK: usize = 48;
const GROWTH_PER_WORK: usize = 6;
/// What visiting a root costs, in bytes copied. A slot on a dirty card costs about one.
const ROOT_WORK: usize = 8;
/// Eden grows no larger than this part of all that was allocated, so that its fresh pages cost a short run little.
const ALLOCATED_PER_EDEN: usize = 12;
/// A thread is worth starting for this much work, which takes a few milliseconds.
const WORK_PER_WORKER: usize = 3 * MIB;
const MAX_WORKERS: usize = 8;
const EDEN_PER_SURVIVOR_SPACE: usize = 4;
/// Eden holds at least this many of any object that is allocated in it.
const OBJECTS_PER_EDEN: usize = 4;
const MAX_YOUNG_OBJECT: usize = 8 * MIB;
/// The least that the old generation may grow by between full collections.
const MIN_OLD_GROWTH: usize = 32 * MIB;
const MAX_TENURING_AGE: u32 = 4;
const _: () = assert!((MAX_TENURING_AGE as usize) < AGES);

pub struct Sizing {
    config: Config,
    /// How much is allocated between young collections, if the maximum heap size allows.
    pub eden: usize,
    /// A full collection is due when the old generation is larger than this.
    pub old_limit: usize,
    tenuring_age: u32,
    allocated: usize,
    /// What was promoted only to die soon after. A larger eden would have spared it all, so eden may grow by as much.
    promoted_in_vain: usize,
    /// Of the last young collection, in bytes copied.
    last_cost: usize,
}

impl Sizing {
    pub fn new(config: Config) -> Sizing {
        let mut sizing = Sizing {
            config,
            eden: 0,
            old_limit: 0,
            tenuring_age: MAX_TENURING_AGE,
            allocated: 0,
            promoted_in_vain: 0,
            last_cost: 0,
        };
        sizing.eden = sizing.min_eden();
        sizing.after_full(0, 0, 0);
        sizing
    }

    fn max_eden(&self) -> usize {
        (self.config.max_bytes / 3).min(MAX_EDEN)
    }

    fn min_eden(&self) -> usize {
        MIN_EDEN.min(self.max_eden())
    }

    pub fn extents(&self) -> Extents {
        let eden = self.max_eden();
        Extents { old: self.config.max_bytes, survivor: eden / EDEN_PER_SURVIVOR_SPACE, eden }
    }

    pub fn tenuring(&self) -> Tenuring {
        Tenuring { age: self.tenuring_age, survivor_bytes: self.eden / EDEN_PER_SURVIVOR_SPACE }
    }

    pub fn young_workers(&self) -> usize {
        self.workers(self.last_cost)
    }

    /// Whether the heap grows fast enough for another thread to commit its pages.
    pub fn commits_ahead(&self) -> bool {
        self.last_cost >= 2 * WORK_PER_WORKER && self.young_workers() > 1
    }

    pub fn full_workers(&self, old_bytes: usize) -> usize {
        self.workers(old_bytes / 2)
    }

    fn workers(&self, work: usize) -> usize {
        self.config.workers.unwrap_or_else(|| match work / WORK_PER_WORKER {
            ..2 => 1,
            wanted => wanted.min(self.config.processors).min(MAX_WORKERS),
        })
    }

    /// Whether an object goes straight to the old generation.
    pub fn is_large(&self, bytes: usize) -> bool {
        bytes > MAX_YOUNG_OBJECT.min(self.max_eden() / OBJECTS_PER_EDEN)
    }

    /// Makes eden suit an object that is not large.
    pub fn admit(&mut self, bytes: usize) {
        self.eden = self.eden.max(bytes * OBJECTS_PER_EDEN);
    }

    pub fn after_young(&mut self, work: &Work, old_used: usize) {
        // Objects are promoted from the age at which keeping them would make the next collection dear.
        let mut kept = 0;
        let is_too_much = |&age: &u32| {
            kept += work.bytes_by_age[age as usize];
            kept > self.eden / (2 * EDEN_PER_WORK)
        };
        let crowded_age = (1..MAX_TENURING_AGE).find(is_too_much).unwrap_or(MAX_TENURING_AGE);
        // While the program builds something large, ageing would only copy it twice.
        let is_building = work.copied_bytes > self.eden - self.eden / 4;
        self.tenuring_age = if is_building { 0 } else { crowded_age };

        let cost = work.copied_bytes + work.roots * ROOT_WORK + work.card_slots;
        // Fresh pages cost about as much as copying, so growth is paid for by the work that it should save. Shrinking
        // is slow, since programs alternate between phases.
        let growth = if is_building { self.eden } else { (cost * GROWTH_PER_WORK).min(2 * self.eden) };
        let wanted = (cost * EDEN_PER_WORK).clamp(self.eden - self.eden / 8, self.eden + growth);
        (self.last_cost, self.allocated) = (cost, self.allocated + self.eden);
        let affordable = (MIN_EDEN + self.allocated / ALLOCATED_PER_EDEN + self.promoted_in_vain).max(self.eden);
        self.eden = wanted.min(affordable).clamp(self.min_eden(), ROOMY_EDEN.max(old_used).min(self.max_eden()));
    }

    pub fn after_full(&mut self, old_before: usize, live: usize, needed: usize) {
        let max = self.config.max_bytes;
        if needed > 0 && live < old_before / 2 {
            self.promoted_in_vain += old_before - live;
        }
        let occupied = live.saturating_add(if self.is_large(needed) { needed } else { 0 });
        // A request that cannot be met says nothing about the program's needs.
        let occupied = if occupied > max { live } else { occupied };
        // A collection that found little garbage means that the live set is growing, and the next one would too.
        let growth = if live > old_before - old_before / 4 { 2 * occupied } else { occupied };
        let wanted = (occupied + growth.max(MIN_OLD_GROWTH).max(self.eden / EDEN_PER_SURVIVOR_SPACE))
            .max(self.config.initial_bytes);
        // Some of what is left under the maximum stays for eden.
        self.old_limit = wanted.min(occupied + max.saturating_sub(occupied) / 3 * 2);
    }
}
