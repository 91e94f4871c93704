//! Level 4 compiles every generated method, and the IR verifier accepts the graph after each pass.

#![no_main]

use cupping::engine::{End, Mode};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mode = ijen_fuzz::choose(&[Mode::Tier4, Mode::Warm, Mode::Osr, Mode::Schedule], input);
    let [run] = ijen_fuzz::run(input, [mode]);
    assert!(!matches!(run.end, End::Crash(_) | End::Timeout), "{mode}: {}\n{}", run.end, run.stderr);
});
