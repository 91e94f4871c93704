//! Which findings are one bug.
//!
//! One case cannot tell the wrong pass from those that set the scene, but many can: the wrong pass is the one that they
//! all need. So a finding joins a larger one of its kind if each of its cases also needs that one's pass. A written
//! program joins one that fails in the same place with the same operations. Either keeps its folder, since it may still
//! be a second bug.

use std::cmp::Reverse;

use super::finding::Finding;

/// The finding that heads the group of `finding`, if another does. The order of the cases makes no difference.
pub fn head<'a>(finding: &Finding, all: impl Iterator<Item = &'a Finding> + Clone) -> Option<&'a Finding> {
    let explains = |other: &&Finding| {
        let is_needed = other.cause.pass.as_ref().is_some_and(|pass| finding.also_needs.contains(pass));
        is_needed && other.count > finding.count && other.kind == finding.kind
    };
    // A new finding must not hide under a known one.
    let peers = all.clone().filter(|other| other.known == finding.known);
    if let Some(id) = &finding.like {
        return peers.into_iter().find(|other| other.like.is_none() && other.id() == *id);
    }
    let larger = peers.filter(explains).min_by_key(|other| (Reverse(other.count), other.id()))?;
    head(larger, all).or(Some(larger))
}

/// The groups, each with its head first: the largest first, and the known ones last.
pub fn of<'a>(all: impl Iterator<Item = &'a Finding> + Clone) -> Vec<Vec<&'a Finding>> {
    let mut sorted: Vec<&Finding> = all.clone().collect();
    sorted.sort_by_cached_key(|finding| (finding.known, finding.like.is_some(), Reverse(finding.count), finding.id()));
    let mut groups: Vec<Vec<&Finding>> = Vec::new();
    for finding in sorted {
        let head = head(finding, all.clone());
        match groups.iter_mut().find(|group| head.is_some_and(|head| head.cause == group[0].cause)) {
            Some(group) => group.push(finding),
            None => groups.push(vec![finding]),
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn finding(pass: &str, count: u64, also_needs: &[&str]) -> Finding {
        let finding = json!({
            "format": 1, "kind": "wrong-output", "cause": { "place": pass, "pass": pass }, "also_needs": also_needs,
            "count": count, "cases": [], "flaky": false, "mode": "warm", "modes": [],
            "setup": { "flags": [], "scope": "program" }, "first_difference": "", "original_lines": 1,
        });
        serde_json::from_value(finding).unwrap()
    }

    #[test]
    fn a_finding_joins_a_larger_one_whose_pass_it_needs() {
        let all = [
            finding("unroll", 1, &["hoist"]),
            finding("zeroing", 5, &["peel"]),
            finding("hoist", 2, &["selects"]),
            finding("peel", 3, &[]),
            finding("selects", 9, &[]),
        ];
        let places = |group: Vec<&Finding>| group.iter().map(|finding| finding.cause.place.clone()).collect::<Vec<_>>();
        let groups: Vec<_> = of(all.iter()).into_iter().map(places).collect();
        assert_eq!(groups, [&["selects", "hoist", "unroll"][..], &["zeroing"], &["peel"]]);
    }
}
