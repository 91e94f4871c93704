//! A generated program does the same in the compilers as in the interpreter.

#![no_main]

use cupping::compare::{first_difference, rules};
use cupping::engine::Mode;

const MODES: [Mode; 8] =
    [Mode::Tier1, Mode::Tier3, Mode::Tier4, Mode::Warm, Mode::Osr, Mode::Deopt, Mode::Gc, Mode::Schedule];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mode = ijen_fuzz::choose(&MODES, input);
    let [expected, actual] = ijen_fuzz::run(input, [Mode::Interp, mode]);
    let agrees = rules::difference(&expected, &actual).is_none();
    assert!(agrees, "{mode}: {}\n{}", first_difference(&expected, &actual), actual.stderr);
});
