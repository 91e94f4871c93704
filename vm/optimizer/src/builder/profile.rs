//! Turns branch counts into probabilities.

use super::Analysis;
use crate::Site;
use crate::compilation::Compilation;

/// No outcome is taken to be rarer than this, which bounds how hot a loop can look.
pub(super) const RARE: f32 = 1e-3;

/// How a branch or switch went.
pub(super) struct Outcomes {
    counts: Vec<u32>,
    pub total: u64,
    len: usize,
}

impl Outcomes {
    /// The outcomes are taken and not taken, or the cases and then the default.
    pub fn at(compilation: &Compilation, method: &Analysis, bci: u32, len: usize) -> Outcomes {
        let runtime = compilation.runtime;
        let has_counts = compilation.speculates && runtime.is_profiled(method.id);
        let mut counts = if has_counts { runtime.branch_counts(Site { method: method.id, bci }) } else { Vec::new() };
        if counts.len() != len {
            counts.clear();
        }
        Outcomes { total: counts.iter().map(|&count| u64::from(count)).sum(), counts, len }
    }

    pub fn never(&self, outcome: usize) -> bool {
        self.total > 0 && self.counts[outcome] == 0
    }

    pub fn probability(&self, outcome: usize) -> f32 {
        match self.total {
            0 => 1.0 / self.len as f32,
            total => {
                (self.counts[outcome] as f32 / total as f32).clamp(RARE / (self.len - 1).max(1) as f32, 1.0 - RARE)
            }
        }
    }
}
