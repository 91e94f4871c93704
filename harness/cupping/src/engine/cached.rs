//! ijen's start-up cache across run, edit and run again.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use ijen_classfile::Access;
use ijen_classfile::symbolic::{Class, Field, Method, Op};

use super::Run;
use crate::build::Program;
use crate::case::classes;
use crate::case::files::Files;
use crate::generate::mutate;
use crate::process::{self, janitor};
use crate::random::Random;

/// A setup that has it runs with a cache. To ijen it is the default.
pub const FLAG: &str = "-Xshare:auto";

/// The earlier version may never end.
const EARLIER_LIMIT: Duration = Duration::from_secs(1);

/// The program before an edit. Each class is the same, or has another instruction at the same size, or more members, which
/// moves those of its subclasses.
pub fn earlier_version(program: &Program) -> Files {
    let edit = |(path, bytes): (&String, &Vec<u8>)| {
        // A class keeps its edit while reduction removes others.
        let mut random =
            Random::new(path.bytes().fold(program.settings.seed, |seed, byte| seed.rotate_left(5) ^ u64::from(byte)));
        let alone = Files::from([(path.clone(), bytes.clone())]);
        match random.below(4) {
            0 if !mutate::is_fragile(&program.files) => mutate::with_another_opcode(&alone, &mut random),
            1 => classes::edit(&alone, add_members),
            _ => alone,
        }
    };
    program.files.iter().flat_map(edit).collect()
}

fn add_members(class: &mut Class) {
    let (name, descriptor) = ("earlier$".into(), "()V".into());
    let code = vec![Op::Plain(ijen_classfile::Opcode::Return)];
    if !class.access.is_interface() {
        class.methods.insert(0, Method { access: Access::PUBLIC, name, descriptor, code, ..Method::default() });
        class.fields.insert(0, Field { name: "earlier$".into(), descriptor: "J".into(), ..Field::default() });
    }
}

/// Runs the earlier version and then the program twice, all with one cache. Where the last two differ, the result has the
/// output of both.
pub fn run(command: impl Fn() -> Command, program: &Program, limit: Duration) -> Result<Run> {
    let scratch = janitor::scratch_folder()?;
    let run = |program: &Program, limit| {
        let mut command = command();
        command.env("XDG_CACHE_HOME", scratch.path().join("cache"));
        // The class path names the cache's file, so it is the same each time.
        let folder = scratch.path().join("run");
        let run = super::launch_in(&folder, command, program, |command| process::run(command, limit))?;
        std::fs::remove_dir_all(&folder)?;
        anyhow::Ok(run)
    };
    let earlier = run(&program.with_files(earlier_version(program)), limit.min(EARLIER_LIMIT))?;
    let after_the_edit = run(program, limit)?;
    if after_the_edit.is_cut_short() {
        return Ok(after_the_edit);
    }
    let mut again = run(program, limit)?;
    again.elapsed += earlier.elapsed + after_the_edit.elapsed;
    if again.transcript() != after_the_edit.transcript() {
        again.stdout.splice(..0, after_the_edit.transcript().into_bytes());
    }
    Ok(again)
}
