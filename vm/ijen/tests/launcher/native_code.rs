//! Users' own C code, through JNI and through the foreign function API.

use std::process::Command;
use std::sync::LazyLock;

use crate::support::{FOLDER, JDK, agree, ijen, programs, succeed, summary, tool};

static LIBRARY: LazyLock<()> = LazyLock::new(|| {
    let include = JDK.home().join("include");
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC", "-O1", "-pthread", "-I"]).arg(&include).arg("-I").arg(include.join("linux"));
    succeed(compiler.arg(programs().join("natives.c")).arg("-o").arg(FOLDER.join("libnatives.so")));
});

/// Collections in the middle of native calls must not change the output either.
fn run(class: &str) {
    LazyLock::force(&LIBRARY);
    let arguments = ["--enable-native-access=ALL-UNNAMED", "-Djava.library.path=.", class];
    agree(0, &arguments);
    let stressed = summary(ijen().arg("-XX:+ScavengeALot").args(arguments).output().unwrap());
    assert_eq!(stressed, summary(tool("java").args(arguments).output().unwrap()));
}

#[test]
fn jni() {
    run("Natives");
}

#[test]
fn jni_monitors_and_local_references_have_lives_of_their_own() {
    run("Lifetimes");
}

#[test]
fn daemons_stop_before_exit_handlers_run() {
    run("Leaving");
}

#[test]
fn closing_an_arena_stops_a_compiled_reader() {
    agree(0, &["-Xbatch", "Closing"]);
}

#[test]
fn foreign_functions() {
    run("Foreign");
}
