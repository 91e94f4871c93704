//! Users' own C code, through JNI and through the foreign function API.

use std::process::Command;
use std::sync::LazyLock;

use crate::support::{FOLDER, JDK, agree, ijen, output, programs, succeed, summary, tool};

static LIBRARIES: LazyLock<()> = LazyLock::new(|| {
    let include = JDK.home().join("include");
    for name in ["natives", "hosting"] {
        let mut compiler = Command::new("cc");
        compiler.args(["-shared", "-fPIC", "-O1", "-pthread", "-I"]).arg(&include).arg("-I").arg(include.join("linux"));
        let (source, library) = (programs().join(format!("{name}.c")), FOLDER.join(format!("lib{name}.so")));
        succeed(compiler.arg(source).arg("-o").arg(library));
    }
});

/// Under `-Xbatch`, the program's own threads compile, and its warm methods are sure to be compiled.
fn hosting(case: &str) -> String {
    LazyLock::force(&LIBRARIES);
    output(&format!("--enable-native-access=ALL-UNNAMED -Djava.library.path=. -Xbatch Hosting {case}"))
}

/// Collections in the middle of native calls must not change the output either.
fn run(class: &str) {
    LazyLock::force(&LIBRARIES);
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

#[test]
fn java_has_its_own_arithmetic_whatever_c_code_sets() {
    assert_eq!(hosting("arithmetic"), "0: true\n1: true\n2: true\ntrue\n3: true\n");
}

#[test]
fn a_thread_can_call_java_while_it_ends() {
    assert_eq!(hosting("thread-exit"), "199996, 0 threads left\n");
}

#[test]
fn a_critical_region_holds_up_neither_collections_nor_the_exit() {
    assert_eq!(hosting("critical"), "9\n3145735\n1007\n50007\n9\n");
}
