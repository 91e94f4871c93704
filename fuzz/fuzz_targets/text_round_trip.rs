//! Whatever the assembler writes from a class's text, or from any text, prints as text that gives the same bytes.

#![no_main]

use ijen_classfile::{assemble, disassemble};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = disassemble(bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes).into_owned());
    for (_, class) in assemble(&text).unwrap_or_default() {
        // The assembler writes malformed classes on request, and those have no text.
        let Ok(text) = disassemble(&class) else { continue };
        let again = assemble(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!(disassemble(&again[0].1).unwrap(), text);
    }
});
