//! Turns a case into a program that a JVM can run: assembles its text bytecode and compiles its Java sources.

pub mod javac;

use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Result, anyhow};

use crate::case::files::{self, Files};
use crate::case::{Case, Settings, classes};
use crate::process::janitor;
use javac::Javac;

pub struct Program {
    /// Distinct for each program of this process, so that an engine can tell that it holds these files already.
    pub id: u64,
    /// Class files and resources, by their path on the class path.
    pub files: Files,
    pub main: String,
    pub settings: Settings,
}

impl Program {
    pub fn new(files: Files, main: String, settings: Settings) -> Program {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Program { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), files, main, settings }
    }

    pub fn with_files(&self, files: Files) -> Program {
        Program::new(files, self.main.clone(), self.settings.clone())
    }

    /// The binary names of its classes.
    pub fn class_names(&self) -> impl Iterator<Item = String> {
        files::with_extension(&self.files, ".class").map(|(path, _)| binary_name(path))
    }
}

fn binary_name(class_path: &str) -> String {
    class_path.trim_end_matches(".class").replace('/', ".")
}

/// The program, or why the case is invalid.
pub fn build(case: &Case, javac: &Javac) -> Result<Result<Program, String>> {
    let mut files = match classes::class_path(&case.files) {
        Ok(files) => files,
        Err(error) => return Ok(Err(error)),
    };
    if files::with_extension(&case.files, ".java").next().is_some() {
        match compile(case, &files, javac)? {
            Ok(classes) => files.extend(classes),
            Err(errors) => return Ok(Err(errors)),
        }
    }
    Ok(main_class(case, &files).map(|main| Program::new(files, main, case.settings.clone())))
}

/// The programs of cases that all have to be valid.
pub fn build_all(cases: &[Case], javac: &Javac) -> Result<Vec<Program>> {
    cases.iter().map(|case| build(case, javac)?.map_err(|reason| anyhow!("{}: {reason}", case.name))).collect()
}

fn compile(case: &Case, class_path: &Files, javac: &Javac) -> Result<Result<Files, String>> {
    let mut options = case.settings.javac_options();
    if files::with_extension(class_path, ".class").next().is_none() {
        return javac.compile(&case.files, &options);
    }
    let folder = janitor::scratch_folder()?;
    files::write(folder.path(), class_path)?;
    options.extend(["-cp".to_owned(), folder.path().display().to_string()]);
    javac.compile(&case.files, &options)
}

fn main_class(case: &Case, files: &Files) -> Result<String, String> {
    if let Some(main) = &case.settings.main {
        let is_there = files.contains_key(&format!("{}.class", main.replace('.', "/")));
        return if is_there { Ok(main.clone()) } else { Err(format!("its main class {main} is missing")) };
    }
    let candidates: Vec<String> = files::with_extension(files, ".class")
        .filter(|(_, bytes)| classes::may_have_main(bytes))
        .map(|(path, _)| binary_name(path))
        .collect();
    let named = |name: &str| candidates.iter().find(|class| class.rsplit('.').next() == Some(name));
    match (named(case.stem()).or_else(|| named("Main")), candidates.as_slice()) {
        (Some(main), _) | (None, [main]) => Ok(main.clone()),
        (None, []) => Err("no class has a `main` method".to_owned()),
        (None, _) => Err(format!("several classes have a `main` method ({}); name one Main", candidates.join(", "))),
    }
}
