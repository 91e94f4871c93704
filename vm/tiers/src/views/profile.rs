//! `-XX:+PrintMethodData`: the profile that a level 4 compilation starts from.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use ijen_classfile::{Instruction, decode};
use ijen_runtime::{ClassRef, MethodRef, Profile};

use super::instruction;

pub fn text(method: MethodRef) -> String {
    let sites = method.profile().into_iter().flat_map(|profile| profile.bcis().map(move |bci| (profile, bci)));
    let lines = sites.map(|(profile, bci)| {
        format!("\n{bci:6}: {}\n          {}", instruction(method, bci), counts(method, profile, bci).join(", "))
    });
    format!("Profile of {}{}", method.external_name(), lines.collect::<String>())
}

fn counts(method: MethodRef, profile: &Profile, bci: u32) -> Vec<String> {
    let count = |label: &str, cell: &AtomicU32| format!("{label} {}", cell.load(Relaxed));
    if let Some(branch) = profile.branch(bci) {
        return vec![count("taken", &branch.taken), count("not taken", &branch.not_taken)];
    }
    if let (Some(cells), Instruction::Switch(switch)) = (profile.switch(bci), decode(method.bytecode(), bci).0) {
        let labels = switch.cases().map(|(key, _)| format!("case {key}:")).chain(["default:".into()]);
        return labels.zip(cells).map(|(label, cell)| count(&label, cell)).collect();
    }
    let Some(types) = profile.types(bci) else { return Vec::new() };
    // SAFETY: a profile holds the ids of loaded classes, or zero.
    let classes = types.classes.iter().map(|id| unsafe { ClassRef::from_id(id.load(Relaxed)) });
    let seen = classes.zip(&types.counts).filter_map(|(class, cell)| Some(count(&class?.to_string(), cell)));
    seen.chain([count("others", &types.others)])
        .chain((types.null_seen.load(Relaxed) != 0).then(|| "null seen".into()))
        .collect()
}
