//! Any bytes are a class or an error, and what parses can be read without a panic.

#![no_main]

use ijen_classfile::{ClassFile, ParseOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(class) = ClassFile::parse(bytes, ParseOptions::default()) else { return };
    let pool = class.pool();
    for index in 1..pool.count() {
        std::hint::black_box(pool.get(index));
    }
    std::hint::black_box((class.name(), class.super_name()));
});
