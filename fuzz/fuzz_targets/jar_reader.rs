//! A damaged jar is an error or lacks an entry; it never panics, hangs or gives more than its directory states.

#![no_main]

use ijen_jdk::Jar;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(jar) = Jar::parse(bytes.to_vec()) else { return };
    for (name, size) in jar.entries() {
        assert!(jar.read(name).is_none_or(|entry| entry.len() as u64 == size));
    }
});
