//! Exposes a program whose threads race. On the reference the same thread may win every time.

use anyhow::{Result, anyhow};
use ijen_classfile::Opcode;
use ijen_classfile::symbolic::{Member, Op};

use crate::build::Program;
use crate::case::classes;
use crate::case::files;
use crate::compare::rig::Rig;

/// Parts of the names by which a program gets at other threads.
const SIGNS: [&str; 5] = ["java/lang/Thread", "java/util/concurrent/", "java/util/Timer", "parallel", "Parallel"];
/// The calls that set another thread going.
const FORKS: [&str; 7] = ["start", "startVirtualThread", "execute", "submit", "fork", "runAsync", "supplyAsync"];

pub fn are_used(program: &Program) -> bool {
    let mut names = files::with_extension(&program.files, ".class").flat_map(|(_, it)| classes::mentioned_names(it));
    !program.settings.contained && names.any(|name| SIGNS.iter().any(|sign| name.contains(sign)))
}

/// The program without the annotations that rewriting loses, and the same with pauses wherever threads can meet.
pub fn steady_and_jittery(rig: &Rig, program: &Program) -> Result<[Program; 2]> {
    let source = files::from_text([("cupping/Jitter.java", include_str!("Jitter.java"))]);
    let options = Vec::from_iter(rig.release.map(|release| format!("--release={release}")));
    let mut jittery = rig.javac.compile(&source, &options)?.map_err(|errors| anyhow!(errors))?;
    jittery.extend(classes::rewrite(&program.files, with_pauses));
    Ok([classes::rewrite(&program.files, |op| vec![op]), jittery].map(|files| program.with_files(files)))
}

fn with_pauses(op: Op) -> Vec<Op> {
    let jitter = |name: &'static str| Op::Member(Opcode::Invokestatic, Member::new("cupping/Jitter", name, "()V"));
    match &op {
        Op::Member(_, member) if FORKS.iter().any(|name| *name.as_bytes() == *member.name) => {
            vec![op, jitter("forked")]
        }
        Op::Member(..) => vec![jitter("step"), op],
        Op::Plain(opcode) if *opcode == Opcode::Monitorenter || opcode.name()[1..] == *"astore" => {
            vec![jitter("step"), op]
        }
        _ => vec![op],
    }
}
