//! A generated program does the same in the compilers as in the interpreter.

#![no_main]

use cupping::compare::{first_difference, rules};
use cupping::engine::Mode;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let case = ijen_fuzz::case(input);
    let expected = ijen_fuzz::run(&case, Mode::Interp);
    for mode in [Mode::Tier3, Mode::Warm, Mode::Deopt, Mode::Schedule] {
        let actual = ijen_fuzz::run(&case, mode);
        let agrees = rules::difference(&expected, &actual).is_none();
        assert!(agrees, "{mode}: {}\n{}", first_difference(&expected, &actual), actual.stderr);
    }
});
