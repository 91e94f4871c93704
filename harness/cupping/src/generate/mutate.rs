//! New cases from existing programs: an arithmetic instruction gives way to another with the same effect on the stack,
//! which keeps every class valid.

use ijen_classfile::Opcode;

use crate::build::Program;
use crate::case::classes::{self, Site};
use crate::case::files::Files;
use crate::case::{Case, Settings};
use crate::freedoms::LOOSE_MATH;
use crate::random::Random;

/// The start of each mutant's name.
pub const PREFIX: &str = "mutant-";

/// Whether it computes a value from values: arithmetic, a conversion or a comparison (JVMS 7).
pub fn computes(opcode: Opcode) -> bool {
    matches!(opcode as u8, 0x60..=0x83 | 0x85..=0x98)
}

/// The opcodes that can take the place of one that [`computes`], without throwing.
pub fn substitutes(opcode: Opcode) -> Vec<Opcode> {
    let Some(effect) = opcode.effect().filter(|_| computes(opcode)) else { return Vec::new() };
    let same_effect =
        |other: &Opcode| other.effect().is_some_and(|other| (other.pops, other.push) == (effect.pops, effect.push));
    let others = Opcode::ALL.into_iter().filter(|&other| other != opcode && computes(other) && !other.can_throw());
    let changes_no_type = effect.pops == effect.push.as_slice();
    others.filter(same_effect).chain(changes_no_type.then_some(Opcode::Nop)).collect()
}

/// A copy of `files` with other opcodes at some sites.
pub fn patch<'a>(files: &Files, changes: impl IntoIterator<Item = (Site<'a>, Opcode)>) -> Files {
    let mut files = files.clone();
    for (site, opcode) in changes {
        files.get_mut(site.file).expect("a site is in one of the files")[site.offset] = opcode as u8;
    }
    files
}

/// The mutant of one of `parents` that `seed` picks.
pub fn mutant(parents: &[Program], seed: u64) -> Case {
    let mut random = Random::new(seed);
    let mut pick = |count| random.below(count);
    let parent = &parents[pick(parents.len())];
    let mut sites = classes::sites(&parent.files);
    sites.retain(|site| !substitutes(site.opcode).is_empty());
    let changes = (0..sites.len().min(1 + pick(3))).map(|_| {
        let site = sites[pick(sites.len())];
        let substitutes = substitutes(site.opcode);
        (site, substitutes[pick(substitutes.len())])
    });
    let files = patch(&parent.files, changes);
    // A mutant may never end, and waiting for it must not take over the run.
    let mut settings =
        Settings { main: Some(parent.main.clone()), timeout_seconds: Some(1), seed, ..parent.settings.clone() };
    // The parent may have allowed for the last bit of `Math`'s results, but its mutant need not.
    settings.flags.retain(|flag| flag != LOOSE_MATH);
    settings.ijen_flags.retain(|flag| flag != LOOSE_MATH);
    Case { name: format!("{PREFIX}{seed}"), files, settings, tree: None }
}
