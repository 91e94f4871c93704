//! The rules on how subroutines nest (JVMS 4.10.2.5), which know each instruction once and not by its copies.

use super::Copier;
use crate::{Instruction, decode};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
struct Successors {
    usual: BTreeSet<u32>,
    handlers: BTreeSet<u32>,
}

/// Finds the subroutines that each instruction is inside of on all paths. No `jsr` may be inside its own target, and a
/// `ret` must be inside the one it leaves.
pub(super) fn check(copier: &Copier) -> Result<(), String> {
    let mut successors: BTreeMap<u32, Successors> = BTreeMap::new();
    let bci_of = |label: &crate::layout::Label| copier.copies[label.0 as usize].bci;
    for copy in &copier.copies {
        let known = successors.entry(copy.bci).or_default();
        known.usual.extend(copy.targets.iter().chain(&copy.next).map(bci_of));
        known.handlers.extend(copy.handlers.iter().map(|(_, label)| bci_of(label)));
    }

    let mut inside: BTreeMap<u32, Vec<u32>> = BTreeMap::from([(0, Vec::new())]);
    let (mut pending, mut position) = (BTreeSet::from([0]), 0);
    // In sweeps over the code, as HotSpot does: whether a `jsr` counts as recursive depends on the order.
    while let Some(&bci) = pending.range(position..).next().or(pending.first()) {
        pending.remove(&bci);
        position = bci + 1;
        let before = inside[&bci].clone();
        let mut after = before.clone();
        let mut usual = successors[&bci].usual.clone();
        match decode(copier.method.bytecode, bci) {
            (Instruction::Jsr(subroutine), _) if before.contains(&subroutine) => {
                return Err("Recursive call to jsr entry".into());
            }
            (Instruction::Jsr(subroutine), next) => {
                after.push(subroutine);
                // The `ret` may have run already, when it could not come back here yet.
                let is_waiting = |ret: &&u32| inside.contains_key(ret) && !inside.contains_key(&next);
                pending.extend(copier.returns.get(&next).filter(is_waiting));
            }
            (Instruction::Ret(_), _) => {
                let level = before.iter().rposition(|subroutine| Some(subroutine) == copier.left_by.get(&bci));
                after.truncate(level.ok_or("Illegal return from subroutine")?);
                let is_called = |next: u32| {
                    inside
                        .range(..next)
                        .next_back()
                        .is_some_and(|(&jsr, _)| decode(copier.method.bytecode, jsr).1 == next)
                };
                usual.retain(|&next| is_called(next));
            }
            _ => {}
        }
        let handlers = successors[&bci].handlers.iter().map(|&to| (to, &before));
        for (to, incoming) in usual.into_iter().map(|to| (to, &after)).chain(handlers) {
            let length = inside.get(&to).map(Vec::len);
            let known = inside.entry(to).or_insert_with(|| incoming.clone());
            known.retain(|subroutine| incoming.contains(subroutine));
            if length != Some(known.len()) {
                pending.insert(to);
            }
        }
    }
    Ok(())
}
