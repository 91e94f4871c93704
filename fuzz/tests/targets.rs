//! Each target links and gets through an input. Without instrumentation libFuzzer can still replay a file.

use std::process::Command;

#[test]
fn each_target_runs_an_input() {
    for target in [
        env!("CARGO_BIN_EXE_class_parser"),
        env!("CARGO_BIN_EXE_verifier"),
        env!("CARGO_BIN_EXE_text_round_trip"),
        env!("CARGO_BIN_EXE_image_reader"),
        env!("CARGO_BIN_EXE_jar_reader"),
        env!("CARGO_BIN_EXE_optimizer"),
        env!("CARGO_BIN_EXE_differential"),
    ] {
        let run = Command::new(target).arg(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml")).output().unwrap();
        let log = String::from_utf8_lossy(&run.stderr);
        assert!(run.status.success() && log.contains("Executed"), "{target}: {log}");
    }
}
