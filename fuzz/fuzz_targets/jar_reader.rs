//! A damaged jar gives its main class or an error; it never takes the VM down.
//!
//! The launcher checks the archive, the library reads its manifest, and the boot loader reads its classes.

#![no_main]

use std::sync::LazyLock;

use tempfile::NamedTempFile;

static FILE: LazyLock<NamedTempFile> = LazyLock::new(|| NamedTempFile::new().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    std::fs::write(FILE.path(), bytes).unwrap();
    let jar = FILE.path().to_str().unwrap();
    let (status, stderr) = ijen_fuzz::launch(&["--dry-run", &format!("-Xbootclasspath/a:{jar}"), "-jar", jar]);
    assert!(matches!(status.code(), Some(0 | 1)), "{status}\n{stderr}");
});
