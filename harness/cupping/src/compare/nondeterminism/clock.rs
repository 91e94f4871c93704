//! Exposes a program that prints how long it took. The reference may say `0 ms` every time, and another JVM `1 ms`.

use crate::build::Program;
use crate::case::classes;
use crate::case::files::{self, Files};

/// Each call that reads a clock, and the one that replaces it.
const READINGS: [(&str, &str); 3] = [
    ("java/lang/System currentTimeMillis ()", "cupping/Clock currentTimeMillis ()"),
    ("java/lang/System nanoTime ()", "cupping/Clock nanoTime ()"),
    ("java/time/Instant now ()", "cupping/Clock now ()"),
];

/// The program on a clock that races, if it reads one.
pub fn racing(program: &Program) -> Option<Program> {
    let redirect = |(_, bytes)| {
        let text = classes::disassemble(bytes)?;
        let changed = READINGS.iter().fold(text.clone(), |text, (real, racing)| text.replace(real, racing));
        (changed != text).then(|| classes::assemble(&changed).ok())?
    };
    let changed: Files = files::with_extension(&program.files, ".class").filter_map(redirect).flatten().collect();
    (!changed.is_empty()).then(|| {
        let clock = classes::assemble(include_str!("Clock.jasm")).expect("the clock assembles");
        program.with_files(program.files.clone().into_iter().chain(changed).chain(clock).collect())
    })
}
