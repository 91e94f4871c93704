//! Keeps a run from spending its time on one bug.
//!
//! The operation that triggers a bug is among those that all its cases share, and is likely to be the rarest of them.
//! While a finding has had more than its share of the time, cases with that operation are left out. Its share grows as
//! the run goes on, so such cases come back, and a hit without the operation corrects a wrong guess.
//!
//! A known fault in a pass of ijen needs no guess: the cases run without that pass instead. Neither does a hang:
//! while hangs have had more than their share, a case that times out is dropped.

use std::collections::HashMap;

use ijen::PASS_NAMES;

use crate::compare::rules::Kind;
use crate::report::finding::Finding;
use crate::triage::operations::Operations;

/// The parts of a run's time that the cases of a known finding, and of any other, may take.
const KNOWN_SHARE: f64 = 0.03;
const NEW_SHARE: f64 = 0.1;
/// The part for the cases of all new findings together.
const ALL_NEW_SHARE: f64 = 0.25;
/// A finding that is not known gets this many cases in any event, since they may turn out to be several bugs.
const FREE_HITS: u64 = 4;
/// Leaving out more of the cases than this would cost more than the finding does.
const MOST_LEFT_OUT: f64 = 0.9;

fn costly(findings: &[Finding], worker_seconds: f64) -> impl Iterator<Item = &Finding> {
    let is_frequent = |finding: &&Finding| !finding.known && finding.count >= FREE_HITS;
    let new_share = NEW_SHARE.min(ALL_NEW_SHARE / findings.iter().filter(is_frequent).count() as f64);
    findings.iter().filter(move |finding| match finding.known {
        true => finding.seconds > KNOWN_SHARE * worker_seconds,
        false => finding.seconds > new_share * worker_seconds && is_frequent(finding),
    })
}

pub fn hangs_are_costly(findings: &[Finding], worker_seconds: f64) -> bool {
    let hangs = || findings.iter().filter(|finding| finding.kind == Kind::Hang);
    let share = if hangs().all(|hang| hang.known) { KNOWN_SHARE } else { NEW_SHARE };
    hangs().map(|hang| hang.seconds).sum::<f64>() > share * worker_seconds
}

fn known_pass(finding: &Finding) -> Option<&str> {
    finding.cause.pass.as_deref().filter(|pass| finding.known && PASS_NAMES.contains(pass))
}

/// The flags for ijen that switch off the passes of known findings that are over their share.
pub fn cures(findings: &[Finding], worker_seconds: f64) -> Vec<String> {
    costly(findings, worker_seconds).filter_map(known_pass).map(|pass| format!("-XX:DisablePass={pass}")).collect()
}

/// How many cases have had each operation.
#[derive(Default)]
pub struct Steering {
    cases: u64,
    with_operation: HashMap<String, u64>,
}

impl Steering {
    /// Counts a case, and says whether to leave it out.
    pub fn avoids(&mut self, operations: &Operations, findings: &[Finding], worker_seconds: f64) -> bool {
        self.cases += 1;
        for operation in operations {
            *self.with_operation.entry(operation.clone()).or_default() += 1;
        }
        let costly = costly(findings, worker_seconds).filter(|finding| known_pass(finding).is_none());
        let mut triggers = costly.filter_map(|finding| self.trigger(finding));
        triggers.any(|trigger| operations.contains(trigger))
    }

    /// A reduction knows better which operations matter, but a later hit may have lacked them all.
    fn trigger<'a>(&self, finding: &'a Finding) -> Option<&'a String> {
        let shared = &finding.shared_operations;
        let frequency = |operation: &&String| self.with_operation.get(*operation).copied().unwrap_or(0);
        let rarest = |names: &'a Operations| names.iter().filter(|name| shared.contains(*name)).min_by_key(frequency);
        let opcode = finding.cause.opcode.as_ref();
        let trigger = opcode.or_else(|| rarest(finding.reduced_operations.as_ref()?)).or_else(|| rarest(shared))?;
        (frequency(&trigger) as f64 <= MOST_LEFT_OUT * self.cases as f64).then_some(trigger)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn cases_with_the_rarest_shared_operation_wait_until_a_finding_is_within_its_share() {
        let finding = json!({
            "format": 1, "kind": "hang", "cause": { "place": "hang" }, "also_needs": [], "count": 2, "cases": [],
            "flaky": false, "mode": "warm", "modes": [], "setup": { "flags": [], "scope": "program" },
            "first_difference": "", "original_lines": 1, "seconds": 6.0, "shared_operations": ["iadd", "lrem"],
        });
        let new: Finding = serde_json::from_value(finding).unwrap();
        let known = Finding { known: true, ..new.clone() };
        let mut steering = Steering::default();
        let mut avoids = |operations: &str, finding: &Finding, seconds| {
            steering.avoids(&operations.split(' ').map(str::to_owned).collect(), std::slice::from_ref(finding), seconds)
        };
        assert!(!avoids("iadd", &known, 10.0));
        assert!(avoids("iadd lrem", &known, 10.0));
        assert!(!avoids("iadd lrem", &known, 1000.0));
        assert!(!avoids("iadd lrem", &new, 10.0));

        let [known_hang, new_hang] = [&known, &new].map(std::slice::from_ref);
        assert!(hangs_are_costly(known_hang, 100.0) && !hangs_are_costly(new_hang, 100.0));
        assert!(hangs_are_costly(new_hang, 10.0) && !hangs_are_costly(&[], 10.0));

        let mut in_a_pass = [known, new];
        in_a_pass.iter_mut().for_each(|finding| finding.cause.pass = Some("peel".to_owned()));
        assert!(!avoids("iadd lrem", &in_a_pass[0], 10.0));
        assert_eq!(cures(&in_a_pass, 10.0), ["-XX:DisablePass=peel"]);
        assert!(cures(&in_a_pass, 1000.0).is_empty());
    }
}
