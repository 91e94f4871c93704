//! Which soft references a full collection clears: those left unread for long, and the sooner the fuller the heap.
//!
//! Time is counted in work, so that a run repeats. A tick is a MiB allocated or marked, which takes about a millisecond.

const MIB: usize = 1 << 20;

/// As on HotSpot, where it is in milliseconds.
pub const DEFAULT_SOFT_LIFETIME: u64 = 1000;
/// This part of the heap does not count as free. With less room, the program would do little but collect.
const HEAP_PER_RESERVE: usize = 8;

pub struct SoftPolicy {
    lifetime: u64,
    max_bytes: usize,
    ticks: i64,
    /// After the last full collection.
    live_bytes: usize,
}

impl SoftPolicy {
    pub fn new(lifetime: u64, max_bytes: usize) -> SoftPolicy {
        SoftPolicy { lifetime, max_bytes, ticks: 0, live_bytes: 0 }
    }

    pub fn clock(&self) -> i64 {
        self.ticks
    }

    /// A reference that was last read before this time is cleared.
    pub fn kept_since(&self) -> i64 {
        let free = (self.max_bytes - self.max_bytes / HEAP_PER_RESERVE).saturating_sub(self.live_bytes);
        self.ticks.saturating_sub_unsigned((free as u64).saturating_mul(self.lifetime) / MIB as u64)
    }

    /// `live_bytes` is for a full collection.
    pub fn after_collection(&mut self, allocated_bytes: usize, live_bytes: Option<usize>) {
        self.ticks += 1 + ((allocated_bytes + live_bytes.unwrap_or(0)) / MIB) as i64;
        self.live_bytes = live_bytes.unwrap_or(self.live_bytes);
    }
}

#[test]
fn references_last_long_in_a_roomy_heap_and_one_collection_in_a_full_one() {
    let mut policy = SoftPolicy::new(DEFAULT_SOFT_LIFETIME, 800 * MIB);
    policy.after_collection(50_000 * MIB, Some(600 * MIB));
    assert_eq!(policy.clock() - policy.kept_since(), 100_000);
    policy.after_collection(MIB, Some(750 * MIB));
    assert_eq!(policy.kept_since(), policy.clock());
}
