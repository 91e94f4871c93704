//! A folder to work in, with the test programs compiled.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use ijen::Jdk;

pub static JDK: LazyLock<Jdk> = LazyLock::new(|| Jdk::find(None).unwrap_or_else(|error| panic!("{error}")));

/// Holds the classes of `tests/programs` in `classes`. Its name has a space and a letter outside ASCII.
pub static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("launcher tést");
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    let files = fs::read_dir(programs()).unwrap().map(|entry| entry.unwrap().path());
    let sources = files.filter(|file| file.extension().is_some_and(|extension| extension == "java"));
    succeed(in_folder(&JDK.tool("javac"), &folder).args(["-d", "classes"]).args(sources));
    folder
});

pub fn programs() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs")
}

fn in_folder(program: &Path, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).env("LC_ALL", "C.UTF-8").env("JAVA_HOME", JDK.home()).env("CLASSPATH", "classes");
    // No test may depend on another through the start-up cache.
    command.env("XDG_CACHE_HOME", "/dev/null");
    for variable in ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"] {
        command.env_remove(variable);
    }
    command
}

pub fn tool(name: &str) -> Command {
    in_folder(&JDK.tool(name), &FOLDER)
}

pub fn ijen() -> Command {
    in_folder(Path::new(env!("CARGO_BIN_EXE_ijen")), &FOLDER)
}

pub fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

pub fn write(name: &str, contents: impl AsRef<[u8]>) {
    let path = FOLDER.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

pub fn summary(output: Output) -> (Option<i32>, String, String) {
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    (output.status.code(), out, err)
}

/// What a run of `ijen` that succeeds prints.
#[track_caller]
pub fn output(arguments: &str) -> String {
    let (status, out, err) = summary(ijen().args(arguments.split(' ')).output().unwrap());
    assert_eq!((status, err.as_str()), (Some(0), ""), "{arguments}");
    out
}

/// Both VMs must print the same on both streams, and exit with `status`.
#[track_caller]
pub fn agree(status: i32, arguments: &[&str]) {
    let [ours, theirs] = [ijen(), tool("java")].map(|mut vm| summary(vm.args(arguments).output().unwrap()));
    assert_eq!(ours, theirs, "{arguments:?}");
    assert_eq!(ours.0, Some(status), "{arguments:?}: {ours:?}");
}
