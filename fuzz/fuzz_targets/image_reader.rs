//! A damaged `lib/modules` is an error or lacks a class; it never panics.

#![no_main]

use std::os::unix::fs::FileExt;
use std::sync::LazyLock;

use ijen_jdk::image::Image;
use tempfile::NamedTempFile;

static FILE: LazyLock<NamedTempFile> = LazyLock::new(|| NamedTempFile::new().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Emptying the file first would make the file system flush it each time.
    FILE.as_file().write_all_at(bytes, 0).unwrap();
    FILE.as_file().set_len(bytes.len() as u64).unwrap();
    let Ok(image) = Image::open(FILE.path()) else { return };
    for class in ["java/lang/Object", "java/lang/String", "Unnamed", ""] {
        std::hint::black_box(image.class(b"java.base", class.as_bytes()));
    }
});
