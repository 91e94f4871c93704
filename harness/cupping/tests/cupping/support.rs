//! Runs `cupping` in a folder of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use ijen::Jdk;
use serde_json::Value;
use tempfile::TempDir;

pub const CUPPING: &str = env!("CARGO_BIN_EXE_cupping");

pub fn jdk() -> Jdk {
    Jdk::find(None).unwrap_or_else(|error| panic!("{error}"))
}

pub fn java() -> String {
    jdk().tool("java").display().to_string()
}

pub struct Sandbox(TempDir);

pub struct Outcome {
    pub status: i32,
    /// The output, then the error output.
    pub text: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Outcome {
        let output = command.output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        Outcome { status: output.status.code().unwrap_or(-1), text }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Outcome {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Outcome {
        assert!(self.text.contains(words), "no `{words}` in:\n{}", self.text);
        self
    }
}

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox(tempfile::Builder::new().prefix("cupping test ").tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Writes `Name.java` with these statements in `main`.
    pub fn program(&self, name: &str, statements: &str) {
        let main = format!("public static void main(String[] args) throws Throwable {{\n{statements}\n}}");
        self.write(&format!("{name}.java"), format!("public class {name} {{\n{main}\n}}\n"));
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn command(&self, program: impl AsRef<Path>, arguments: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(shlex::split(arguments).unwrap()).current_dir(self.0.path());
        command.env("XDG_CACHE_HOME", "/dev/null");
        command
    }

    pub fn cupping(&self, arguments: &str) -> Outcome {
        Outcome::of(&mut self.command(CUPPING, arguments))
    }

    /// The findings in the summary of an output folder.
    pub fn findings(&self, out: &str) -> Vec<Value> {
        self.json(&format!("{out}/summary.json"))["findings"].as_array().unwrap().clone()
    }

    /// The folder of the one finding of a kind.
    #[track_caller]
    pub fn finding(&self, out: &str, kind: &str) -> String {
        let findings = self.findings(out);
        let [finding] = findings.iter().filter(|finding| finding["kind"] == kind).collect::<Vec<_>>()[..] else {
            panic!("not exactly one {kind} in {findings:#?}")
        };
        format!("{out}/{}", finding["path"].as_str().unwrap())
    }
}

/// The options for a real `java` on which programs see `Boolean.getBoolean("faulty")`, in one mode.
pub fn faulty_target() -> String {
    format!("--target-java '{}' --modes tier1 --mode-flags tier1=-Dfaulty=true", java())
}
