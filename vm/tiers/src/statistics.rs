//! What the execution engines did in a run.

use std::collections::BTreeMap;

use ijen_abi::Intrinsic;
use ijen_optimizer::{PASS_NAMES, REWRITE_NAMES};

use crate::optimized;

/// How a frame stood when OSR code took it over.
pub(crate) const OSR_SITUATIONS: [&str; 4] = ["from-interpreter", "from-method-code", "with-operands", "with-locks"];

#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub struct Statistics {
    /// Compilations by level; index zero is unused.
    pub compiled: [u64; 5],
    /// Calls of the methods that `-XX:CountCallers` names, by the level of the calling frame.
    pub callers: [u64; 5],
    pub osr_entries: u64,
    pub deopts: u64,
    pub bailouts: u64,
    pub collections: u64,
    /// Methods and level 4 compilations whose code a sweep has freed.
    pub reclaimed: u64,
    /// Runs of optional passes, which is what `-XX:PassLimit` counts.
    pub pass_runs: u64,
    /// By group and name.
    pub(crate) coverage: BTreeMap<(&'static str, &'static str), u64>,
    /// The level 4 compilations, by the rewrites and intrinsics that met in them.
    pub(crate) combinations: BTreeMap<Vec<&'static str>, u64>,
}

impl Statistics {
    pub(crate) fn cover(&mut self, group: &'static str, name: &'static str, times: u64) {
        *self.coverage.entry((group, name)).or_default() += times;
    }

    /// Every counter by name, those at zero included.
    pub fn counters(&self) -> Vec<(String, u64)> {
        let totals = [
            ("compiled", self.compiled.iter().sum()),
            ("osr_entries", self.osr_entries),
            ("deopts", self.deopts),
            ("bailouts", self.bailouts),
            ("collections", self.collections),
            ("reclaimed", self.reclaimed),
            ("pass_runs", self.pass_runs),
        ];
        let levels = (1..=4).map(|level| (format!("compiled.level{level}"), self.compiled[level]));
        let callers = (0..=4).map(|level| (format!("callers.level{level}"), self.callers[level]));
        let levels = levels.chain(callers.filter(|(_, calls)| *calls > 0));
        let mut all = self.clone();
        optimized::reason_names().for_each(|name| all.cover("deopt", name, 0));
        let expanded = Intrinsic::ALL.iter().filter(|intrinsic| intrinsic.is_expanded());
        expanded.for_each(|intrinsic| all.cover("intrinsic", intrinsic.name(), 0));
        OSR_SITUATIONS.iter().for_each(|name| all.cover("osr", name, 0));
        PASS_NAMES.iter().for_each(|name| all.cover("pass", name, 0));
        REWRITE_NAMES.iter().for_each(|name| all.cover("rewrite", name, 0));
        let coverage = all.coverage.into_iter().map(|((group, name), count)| (format!("{group}.{name}"), count));
        let combinations = all.combinations.into_iter().filter(|(names, _)| names.len() > 1);
        let combinations = combinations.map(|(names, count)| (format!("together.{}", names.join("+")), count));
        let totals = totals.into_iter().map(|(name, count)| (name.to_owned(), count));
        totals.chain(levels).chain(coverage).chain(combinations).collect()
    }
}
