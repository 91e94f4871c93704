//! The files of a jtreg test: the program, its right output and a driver that compares the two.

use anyhow::{Result, ensure};
use regex_lite::{Captures, Regex};

use super::{Bug, asmtools, quoted};
use crate::case::classes;
use crate::case::files::{self, Files};
use crate::engine::{End, selects_collector};

const DRIVER: &str = include_str!("Driver.java");
const EXPECTED_OUTPUT: &str = "expected.txt";
/// A failure that did not repeat at once gets this many chances in each run of the test.
const RUNS_IF_FLAKY: u64 = 20;
/// jtreg's own time-out is this much longer than the driver's, so that the driver gets to say what is wrong.
const SPARE_SECONDS: u64 = 120;
/// A class file's major version is its Java release plus this.
const VERSION_OF_RELEASE_0: u16 = 44;
const PREVIEW: &str = "--enable-preview";

pub struct Test {
    pub name: String,
    /// By their path in the test's folder.
    pub files: Files,
    /// The paths of the program's files for asmtools.
    pub bytecode: Vec<String>,
    /// The paths of the program's Java sources.
    pub sources: Vec<String>,
}

impl Test {
    pub fn of(bug: &Bug, name: &str) -> Result<Test> {
        ensure!(
            bug.program.class_names().all(|class| class != name),
            "the program has a class {name}; give another --name"
        );
        let mut test = Test { name: name.to_owned(), files: Files::new(), bytecode: Vec::new(), sources: Vec::new() };
        let mut newest_version = None;
        for (path, bytes) in classes::class_path(&bug.case.files).map_err(anyhow::Error::msg)? {
            let Some(class) = path.strip_suffix(".class") else {
                test.add(path, bytes)?;
                continue;
            };
            let version = bytes.get(6..8).map(|major| u16::from_be_bytes([major[0], major[1]]));
            newest_version = newest_version.max(version.filter(|&it| it <= ijen_classfile::MAX_MAJOR_VERSION));
            let (extension, text) = asmtools::print(class, &bytes);
            let path = tag_word(&format!("{class}.{extension}"));
            test.bytecode.push(path.clone());
            test.add(path, text.into_bytes())?;
        }
        for (path, bytes) in files::with_extension(&bug.case.files, ".java") {
            test.sources.push(tag_word(path));
            test.add(tag_word(path), bytes.to_vec())?;
        }
        if !bug.program.settings.judges_itself {
            test.add(EXPECTED_OUTPUT.to_owned(), bug.expected.stdout.clone())?;
        }
        let release = newest_version.map(|version| version.saturating_sub(VERSION_OF_RELEASE_0));
        let driver = driver(bug, name, &test.tags(bug, release));
        test.add(format!("{name}.java"), driver.into_bytes())?;
        Ok(test)
    }

    fn add(&mut self, path: String, bytes: Vec<u8>) -> Result<()> {
        ensure!(!self.files.contains_key(&path), "the test would have two files {path}; rename the program's");
        self.files.insert(path, bytes);
        Ok(())
    }

    /// `release` is the oldest that can load the bytecode.
    fn tags(&self, bug: &Bug, release: Option<u16>) -> Vec<String> {
        let mut tags = Vec::from_iter(release.map(|release| format!("@requires jdk.version.major >= {release}")));
        if bug.flags.iter().chain(&bug.common_flags).any(|flag| selects_collector(flag)) {
            tags.push("@requires vm.gc == null".to_owned());
        }
        if bug.program.settings.flags.iter().any(|flag| flag == PREVIEW) {
            tags.push("@enablePreview".to_owned());
        }
        tags.extend(self.bytecode.iter().map(|path| format!("@compile {path}")));
        if !self.sources.is_empty() {
            // The JDK under test compiles them for its own release.
            let mut options = bug.program.settings.javac_options();
            options.retain(|option| option.starts_with("--add-"));
            tags.push(format!("@compile -encoding UTF-8 {}", [options, self.sources.clone()].concat().join(" ")));
        }
        tags.push(format!("@run driver/timeout={} {}", seconds(bug) * runs(bug) + SPARE_SECONDS, self.name));
        tags
    }
}

fn seconds(bug: &Bug) -> u64 {
    const DAY: u64 = 24 * 3600;
    bug.limit.as_secs().min(DAY).next_multiple_of(5).max(5)
}

fn runs(bug: &Bug) -> u64 {
    if bug.finding.flaky { RUNS_IF_FLAKY } else { 1 }
}

/// A path that is one word in a tag, and cannot end the comment or begin another tag.
fn tag_word(path: &str) -> String {
    path.replace(|letter: char| !letter.is_alphanumeric() && !"/._$-".contains(letter), "_")
}

fn driver(bug: &Bug, name: &str, tags: &[String]) -> String {
    let string = |text: &str| quoted(text.encode_utf16());
    let array = |words: &[String]| match words {
        [] => "{}".to_owned(),
        _ => {
            format!("{{\n{}    }}", words.iter().map(|word| format!("        {},\n", string(word))).collect::<String>())
        }
    };
    let (status, exception) = match &bug.expected.end {
        End::Exit(status) => (*status, "null".to_owned()),
        End::Uncaught(class) => (1, string(class)),
        end => unreachable!("a reference that ends with {end} is not used"),
    };
    // Another release may lack a flag, and is no less sound for that.
    let common_flags = [&["-XX:+IgnoreUnrecognizedVMOptions".to_owned()], &bug.common_flags[..]].concat();
    let is_unsafe_in_comment = |letter: char| !matches!(letter, ' '..='~') || "*@\\".contains(letter);
    let value = |placeholder: &Captures| match &placeholder[1] {
        "summary" => bug.synopsis().replace(is_unsafe_in_comment, "?"),
        "tags" => tags.iter().map(|tag| format!(" * {tag}")).collect::<Vec<_>>().join("\n"),
        "name" => name.to_owned(),
        "flags" => array(&bug.flags),
        "common_flags" => array(&common_flags),
        "program" => array(&bug.program_words()),
        "expected_output" if bug.program.settings.judges_itself => "null".to_owned(),
        "expected_output" => string(EXPECTED_OUTPUT),
        "status" => status.to_string(),
        "exception" => exception.clone(),
        "seconds" => seconds(bug).to_string(),
        "runs" => runs(bug).to_string(),
        other => unreachable!("the driver has no placeholder {other}"),
    };
    Regex::new(r"\{\{(\w+)\}\}").unwrap().replace_all(DRIVER, value).into_owned()
}
