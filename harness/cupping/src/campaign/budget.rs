//! Spends a run's time on the modes that findings come from.
//!
//! Most bugs that show in one mode show in several, so a new case finds more than one more mode of the same case. Each
//! mode has a share of the time, and a case runs in those that are furthest behind theirs.

use std::collections::HashMap;
use std::time::Duration;

use crate::case::{Case, Generator, Tree};
use crate::compare::{Judgement, Verdict};
use crate::engine::Mode;
use crate::report::finding::Finding;

/// One slow run must not keep its mode waiting for long.
const LONGEST_CHARGE: f64 = 5.0;
/// How many times its usual share a mode can earn.
const MOST_GAIN: f64 = 4.0;

/// The part of the time that a mode starts with. Optimizers have the most bugs.
fn usual_share(mode: Mode) -> f64 {
    match mode {
        Mode::Warm => 30.0,
        Mode::Schedule => 25.0,
        Mode::Tier4 | Mode::Deopt | Mode::Own(_) => 20.0,
        Mode::Osr | Mode::Gc => 15.0,
        Mode::Cached | Mode::Parallel => 8.0,
        Mode::Interp | Mode::Tier1 | Mode::Tier3 => 3.0,
        Mode::Tier2 | Mode::Default => 1.0,
    }
}

/// Each new finding doubles the share of the mode that shows it, or adds a part to each if several do.
fn share(mode: Mode, findings: &[Finding]) -> f64 {
    let its_own = findings.iter().filter(|finding| !finding.known && finding.modes.contains(&mode));
    let gain: f64 = its_own.map(|finding| 1.0 / finding.modes.len() as f64).sum();
    usual_share(mode) * (1.0 + gain).min(MOST_GAIN)
}

#[derive(Clone, Copy, Default)]
struct Account {
    runs: f64,
    seconds: f64,
    /// Each second divided by the share that the mode had then, so that a new share holds from now on.
    turns: f64,
    share: f64,
}

impl Account {
    fn add(&mut self, seconds: f64) {
        self.runs += 1.0;
        self.seconds += seconds.min(LONGEST_CHARGE);
        self.turns += seconds.min(LONGEST_CHARGE) / self.share.max(1.0);
    }

    fn mean(self) -> f64 {
        self.seconds / self.runs.max(1.0)
    }
}

/// The accounts of one generator, or of all other cases.
#[derive(Default)]
struct Accounts {
    modes: HashMap<Mode, Account>,
    /// What a case costs before its first mode.
    overhead: Account,
}

#[derive(Default)]
pub struct Budget(HashMap<Option<Generator>, Accounts>);

impl Budget {
    fn accounts(&mut self, case: &Case) -> &mut Accounts {
        self.0.entry(case.tree.as_ref().map(|tree| tree.generator())).or_default()
    }

    /// Takes modes until they cost half as much as building the case and running the reference, and one of them
    /// is beyond the lower levels.
    pub fn choose(&mut self, case: &Case, all: &[Mode], findings: &[Finding]) -> Vec<Mode> {
        let Accounts { modes, overhead } = self.accounts(case);
        for &mode in all {
            modes.entry(mode).or_default().share = share(mode, findings);
        }
        let mut queue = all.to_vec();
        queue.sort_by(|first, second| modes[first].turns.total_cmp(&modes[second].turns));
        if case.tree.as_ref().is_some_and(Tree::needs_collections) {
            queue.sort_by_key(|&mode| mode != Mode::Gc);
        }
        let (mut left, mut chosen) = (overhead.mean() / 2.0, Vec::new());
        let optimizes = |mode: &Mode| *mode >= Mode::Tier4;
        for mode in queue {
            if left < 0.0 && (chosen.iter().any(optimizes) || !all.iter().any(optimizes)) {
                break;
            }
            left -= modes[&mode].mean();
            chosen.push(mode);
        }
        chosen
    }

    /// Otherwise a mode in which many cases time out would stay at the head of the queue.
    pub fn charge_stall(&mut self, case: &Case, chosen: &[Mode], time: Duration) {
        if let Some(&mode) = chosen.iter().max() {
            self.accounts(case).modes.entry(mode).or_default().add(time.as_secs_f64());
        }
    }

    pub fn charge(&mut self, case: &Case, judgement: &Judgement, time: Duration) {
        // What a failure costs is a matter for steering, and a case that names its modes has no choice.
        if !matches!(judgement.verdict, Verdict::Agree) || !case.settings.modes.is_empty() {
            return;
        }
        let accounts = self.accounts(case);
        let mut overhead = time.as_secs_f64();
        for run in &judgement.runs {
            accounts.modes.entry(run.mode).or_default().add(run.elapsed.as_secs_f64());
            overhead -= run.elapsed.as_secs_f64();
        }
        // The first cases pay for starting the servers.
        let usual = if accounts.overhead.runs == 0.0 { 0.01 } else { accounts.overhead.mean() };
        accounts.overhead.add(overhead.clamp(0.0, 3.0 * usual + 0.001));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::compare::ModeRun;

    /// The runs of `tier1` and `warm` in 1,000 cases, where each run takes as long as a case's overhead.
    fn runs(findings: &[Finding]) -> [usize; 2] {
        let (case, all, mut budget) = (Generator::Linkage.case(1, None), [Mode::Tier1, Mode::Warm], Budget::default());
        let mut ran = Vec::new();
        for _ in 0..1000 {
            let chosen = budget.choose(&case, &all, findings);
            let elapsed = Duration::from_millis(10);
            let run = |&mode| ModeRun { mode, flags: Vec::new(), counters: Default::default(), elapsed };
            let judgement = Judgement { verdict: Verdict::Agree, runs: chosen.iter().map(run).collect() };
            budget.charge(&case, &judgement, elapsed * chosen.len() as u32 + elapsed / 2);
            ran.extend(chosen);
        }
        all.map(|mode| ran.iter().filter(|&&other| other == mode).count())
    }

    #[test]
    fn a_mode_gets_its_share_and_twice_that_for_a_finding_of_its_own() {
        let finding: Finding = serde_json::from_value(json!({
            "format": 1, "kind": "hang", "cause": { "place": "hang" }, "also_needs": [], "count": 1, "cases": [],
            "flaky": false, "mode": "tier1", "modes": ["tier1"], "setup": { "flags": [], "scope": "program" },
            "first_difference": "", "original_lines": 1,
        }))
        .unwrap();
        let known = Finding { known: true, ..finding.clone() };
        for (findings, ratio) in [(vec![], 10), (vec![known], 10), (vec![finding], 5)] {
            let [tier1, warm] = runs(&findings);
            assert!((warm / tier1).abs_diff(ratio) <= 1 && warm == 1000, "{tier1} {warm}");
        }
    }
}
