//! An arithmetic instruction gives way to another with the same effect on the stack, which keeps every class valid.

use ijen_classfile::Opcode;

use crate::case::classes::{self, Site};
use crate::case::files::Files;
use crate::random::Random;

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

/// A copy of `files` in which one instruction is another, if any can be.
pub fn with_another_opcode(files: &Files, random: &mut Random) -> Files {
    let mut sites = classes::sites(files);
    sites.retain(|site| !substitutes(site.opcode).is_empty());
    let change = random.pick(&sites).and_then(|&site| Some((site, *random.pick(&substitutes(site.opcode))?)));
    patch(files, change)
}
