//! Level 4 compiles every generated method, and the IR verifier accepts the graph after each pass.

#![no_main]

use cupping::engine::{End, Mode};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let case = ijen_fuzz::case(input);
    for mode in [Mode::Tier4, Mode::Osr] {
        let run = ijen_fuzz::run(&case, mode);
        assert!(!matches!(run.end, End::Crash(_)), "{mode}: {}\n{}", run.end, run.stderr);
    }
});
