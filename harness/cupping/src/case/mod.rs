//! A test case as people read it: sources, class files and how to run them.

pub mod classes;
pub mod directives;
pub mod discover;
pub mod files;
mod jtreg;
mod sources;
mod tree;

use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::mode::Mode;
use crate::store::{self, Format};
use files::Files;
pub use tree::{Generator, Tree};

/// Holds the [`Settings`] in a case's folder.
pub const SETTINGS_FILE: &str = "case.json";

#[derive(Clone)]
pub struct Case {
    /// The path it was read from, or its generator and seed.
    pub name: String,
    pub files: Files,
    pub settings: Settings,
    /// What a generator printed the files from.
    pub tree: Option<Tree>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub format: Format,
    /// The entry class; found among the classes if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub main: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    /// For every JVM.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ijen_flags: Vec<String>,
    /// For the JVM under test, in every mode.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub target_flags: Vec<String>,
    /// A test's own way to have its code compiled. These flags are for the mode `default` alone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tier_flags: Vec<String>,
    /// The only modes that it runs in; all if empty.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub modes: Vec<Mode>,
    /// It needs a process started for it alone.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub isolated: bool,
    /// What it prints depends on the JVM, so only the way that it ends is compared.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub judges_itself: bool,
    /// It leaves no trace in a JVM, so it may share one with other cases.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub contained: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_seconds: Option<u64>,
    /// The least time that the reference gets. A test may need far longer in an interpreter than it does compiled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference_seconds: Option<u64>,
    /// The Java release that `javac` compiles for, if not its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release: Option<u8>,
    /// Seeds the stress modes.
    pub seed: u64,
    /// Seeds the flags that HotSpot gets on top of each mode's. Without it, there are none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flag_seed: Option<u64>,
    /// HotSpot does not log what it compiles, which would make compiling up to three times as slow.
    #[serde(skip)]
    pub unlogged: bool,
    /// It allows for the last bit of `Math`'s results, so each JVM keeps its own functions.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub loose_math: bool,
    /// How a generator makes it again, where its name does not say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lineage: Option<Lineage>,
    /// The name of the program that it is a mutant of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    /// In a corpus, what it was the first to reach.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reached: Vec<String>,
}

/// The input of a generator.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lineage {
    pub generator: Generator,
    /// Offsets in ascending order, each with the seed of the bytes from there on.
    pub parts: Vec<(usize, u64)>,
}

impl Settings {
    pub fn needs_own_process(&self) -> bool {
        // Programs that need the same modules can share a JVM.
        let can_share = |flag: &String| self.contained && flag.starts_with("--add-modules=");
        self.isolated || self.judges_itself || !self.flags.iter().all(can_share)
    }

    pub fn javac_options(&self) -> Vec<String> {
        let is_for_javac = |flag: &&String| {
            *flag == "--enable-preview" || flag.starts_with("--add-exports=") || flag.starts_with("--add-modules=")
        };
        let mut options: Vec<String> = self.flags.iter().filter(is_for_javac).cloned().collect();
        match self.release {
            // `--release` hides the packages that a module does not export.
            Some(release) if options.iter().any(|option| option.starts_with("--add-exports=")) => {
                options.extend([format!("--source={release}"), format!("--target={release}")]);
            }
            Some(release) => options.push(format!("--release={release}")),
            None if options.iter().any(|option| option == "--enable-preview") => options.push("--source=25".to_owned()),
            None => {}
        }
        options
    }
}

impl Case {
    pub fn from_files(name: String, mut files: Files) -> Result<Case> {
        let settings = match files.remove(SETTINGS_FILE) {
            Some(json) => {
                serde_json::from_str(&files::decode(&json)).with_context(|| format!("{name}: bad {SETTINGS_FILE}"))?
            }
            None => Settings::default(),
        };
        Case::with_settings(name, files, settings)
    }

    /// The comments of the sources take precedence over `settings`.
    fn with_settings(name: String, files: Files, mut settings: Settings) -> Result<Case> {
        directives::apply(&files, &mut settings).with_context(|| name.clone())?;
        Ok(Case { name, files, settings, tree: None })
    }

    pub fn read_folder(folder: &Path) -> Result<Case> {
        Case::from_files(folder.display().to_string(), files::read_folder(folder, |_| true)?)
    }

    /// The last part of its name, without an extension.
    pub fn stem(&self) -> &str {
        Path::new(&self.name).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
    }

    /// Its files, with the text form of generated bytecode.
    pub fn readable_files(&self) -> Files {
        let mut files = self.files.clone();
        files.extend(self.tree.as_ref().and_then(Tree::text_form));
        files
    }

    /// The lines of its sources that are not blank, or without any, those of its classes' text form.
    pub fn lines(&self) -> usize {
        let files = self.readable_files();
        let sources = files.iter().filter(|(path, _)| files::is_source(path));
        let mut texts: Vec<String> = sources.map(|(_, text)| String::from_utf8_lossy(text).into_owned()).collect();
        if texts.is_empty() {
            texts.extend(files::with_extension(&files, ".class").filter_map(|(_, it)| classes::disassemble(it)));
        }
        texts.iter().flat_map(|text| text.lines()).filter(|line| !line.trim().is_empty()).count()
    }

    /// Writes a folder that `javac` and `java` alone can run.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let mut files = self.readable_files();
        files.extend(classes::class_path(&self.files).unwrap_or_default());
        files.insert(SETTINGS_FILE.to_owned(), store::json(&self.settings));
        files::write(folder, &files)
    }
}
