//! A test case as people read it: sources, class files and how to run them.

pub mod directives;
pub mod discover;
pub mod files;
mod jtreg;
mod sources;

use std::path::Path;

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::build;
use crate::engine::Mode;
use crate::generate::{Generator, Tree};
use crate::report::store::{self, Format};
use files::Files;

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
    /// The Java release that `javac` compiles for, if not its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release: Option<u8>,
    /// Seeds the stress modes.
    pub seed: u64,
    /// Seeds the flags that HotSpot gets on top of each mode's. Without it, there are none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flag_seed: Option<u64>,
}

impl Settings {
    pub fn needs_own_process(&self) -> bool {
        self.isolated || self.judges_itself || !self.flags.is_empty()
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

    /// The case for an input of `cargo fuzz`. Generators draw from its start, so its last byte is free to be the seed.
    pub fn from_fuzzer_input(generator: Generator, input: &[u8], release: Option<u8>) -> Case {
        generator.case_from(input, input.last().map_or(0, |&last| last.into()), release)
    }

    pub fn read_folder(folder: &Path) -> Result<Case> {
        Case::from_files(folder.display().to_string(), files::read_folder(folder, |_| true)?)
    }

    /// A case that a run has stored, under the name that it had there. It gets its tree back if its generator still makes
    /// the same files from its seed.
    pub fn read_stored(folder: &Path, name: Option<String>) -> Result<Case> {
        let mut case = Case::read_folder(folder)?;
        case.name = name.unwrap_or(case.name);
        let generator = case.name.split_once('-').and_then(|(name, _)| Generator::from_str(name, false).ok());
        if let Some(fresh) = generator.map(|generator| generator.case(case.settings.seed, case.settings.release))
            && fresh.readable_files().iter().all(|(path, bytes)| case.files.get(path) == Some(bytes))
        {
            (case.files, case.tree) = (fresh.files, fresh.tree);
        }
        Ok(case)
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
            texts.extend(files::with_extension(&files, ".class").filter_map(|(_, it)| build::classes::disassemble(it)));
        }
        texts.iter().flat_map(|text| text.lines()).filter(|line| !line.trim().is_empty()).count()
    }

    /// Writes a folder that `javac` and `java` alone can run.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let mut files = self.readable_files();
        files.extend(build::assemble(&self.files).unwrap_or_default());
        files.insert(SETTINGS_FILE.to_owned(), store::json(&self.settings));
        files::write(folder, &files)
    }
}
