//! Finds the cases in the files and folders that a user names.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use ijen::Jar;
use regex_lite::Regex;

use super::classes;
use super::files::{self, Files};
use super::{Case, SETTINGS_FILE, jtreg, sources};

/// A folder that holds one of these is one case, with everything under it.
const FOLDER_MARKS: [&str; 4] = [SETTINGS_FILE, "Main.java", "Main.jasm", "Main.class"];

pub fn cases(paths: &[PathBuf]) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for path in paths {
        let before = cases.len();
        if path.metadata().with_context(|| format!("cannot read {}", path.display()))?.is_dir() {
            search(path, &mut cases)?;
            ensure!(cases.len() > before, "{} holds no program with a `main` method", path.display());
        } else {
            cases.extend(from_file(path)?);
        }
    }
    // `check *.java` names a program's helpers along with it.
    if cases.iter().any(may_run) {
        let files: Vec<Files> = cases.iter().filter(|case| may_run(case)).map(|case| case.files.clone()).collect();
        cases.retain(|case| may_run(case) || !is_helper(case, &files));
    }
    Ok(cases)
}

fn search(folder: &Path, cases: &mut Vec<Case>) -> Result<()> {
    let mut entries = files::walk(folder);
    while let Some(entry) = entries.next() {
        let path = entry?.into_path();
        if path.is_dir() {
            if is_one_case(&path)? {
                cases.push(from_folder(&path)?);
                entries.skip_current_dir();
            }
        } else if is_entry_point(&path)? {
            cases.extend(from_file(&path)?);
        }
    }
    Ok(())
}

fn is_one_case(folder: &Path) -> Result<bool> {
    let main = folder.join("Main.java");
    if main.is_file() && !folder.join(SETTINGS_FILE).is_file() && is_jtreg_test(&files::read(&main)?) {
        return Ok(false);
    }
    Ok(FOLDER_MARKS.iter().any(|mark| folder.join(mark).is_file()))
}

fn is_jtreg_test(source: &[u8]) -> bool {
    !jtreg::actions(&String::from_utf8_lossy(source), "Main").is_empty()
}

fn is_entry_point(path: &Path) -> Result<bool> {
    Ok(match extension(path) {
        "java" | "jasm" => {
            let source = files::read(path)?;
            declares_main(&source) || is_jtreg_test(&source)
        }
        "class" => {
            let has_source = ["java", "jasm"].iter().any(|source| path.with_extension(source).exists());
            !has_source && classes::may_have_main(&files::read(path)?)
        }
        other => other == "jar",
    })
}

fn extension(path: &Path) -> &str {
    path.extension().and_then(|extension| extension.to_str()).unwrap_or_default()
}

fn declares_main(source: &[u8]) -> bool {
    static MAIN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\bmain\s*\(").unwrap());
    MAIN.is_match(&String::from_utf8_lossy(source))
}

fn may_run(case: &Case) -> bool {
    !case.name.ends_with(".java")
        || case.settings.main.is_some()
        || case.files.values().any(|source| declares_main(source))
}

fn is_helper(case: &Case, programs: &[Files]) -> bool {
    programs.iter().any(|program| case.files.keys().all(|path| program.contains_key(path)))
}

fn from_folder(folder: &Path) -> Result<Case> {
    let mut case = Case::read_folder(folder)?;
    let main = folder.join("Main.class");
    if main.is_file() && classes::name(&files::read(&main)?).is_some_and(|name| name != "Main") {
        // The folder is a package, not the root of a class path.
        case = from_class(&main)?;
    }
    Ok(case)
}

fn from_file(path: &Path) -> Result<Vec<Case>> {
    let case = match extension(path) {
        "java" => return from_java(path),
        "jasm" => Case::from_files(path.display().to_string(), Files::from([(file_name(path), files::read(path)?)])),
        "class" => from_class(path),
        "jar" => from_jar(path),
        // An artifact of `cargo fuzz` has no extension.
        _ => match files::read(path)? {
            bytes if bytes.starts_with(b"\xca\xfe\xba\xbe") => from_artifact(path, bytes),
            bytes if bytes.starts_with(b"PK") || Jar::parse(bytes.clone()).is_ok() => from_jar(path),
            _ => bail!("{} is not a .java, .jasm, .class or .jar file", path.display()),
        },
    };
    Ok(vec![case?])
}

/// A class that need not be well-formed or have a `main` method, with a program that loads and links it.
fn from_artifact(path: &Path, bytes: Vec<u8>) -> Result<Case> {
    let mut files = files::from_text([("Main.java", include_str!("Link.java"))]);
    files.insert("artifact".to_owned(), bytes);
    Case::from_files(path.display().to_string(), files)
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The folder from which `path` is reached as `relative`.
fn root_of(path: &Path, relative: &str) -> Result<Option<PathBuf>> {
    let path = path.canonicalize()?;
    Ok(path.ancestors().nth(relative.split('/').count()).filter(|_| path.ends_with(relative)).map(Path::to_owned))
}

/// A source with the sources that it refers to. A `jtreg` test gives a case for each of its runs.
fn from_java(path: &Path) -> Result<Vec<Case>> {
    let source = files::read(path)?;
    let folder = path.canonicalize()?.parent().map(Path::to_owned).unwrap_or_default();
    let in_package = sources::path_in_package(&file_name(path), &source);
    let own_class = in_package.trim_end_matches(".java").replace('/', ".");
    let actions = jtreg::actions(&String::from_utf8_lossy(&source), &own_class);
    let (root, name) = match root_of(path, &in_package)? {
        Some(root) => (root, in_package),
        None => (path.parent().unwrap_or(path).to_owned(), file_name(path)),
    };
    let mut files = Files::from([(name, source)]);
    if actions.is_empty() {
        // Another program in the same folder is not part of this one, even if it is called `Arrays`.
        sources::gather(&mut files, &[], &[root], |source| !declares_main(source))?;
        return Ok(vec![Case::from_files(path.display().to_string(), files)?]);
    }

    let mut cases = Vec::new();
    for (index, action) in actions.into_iter().enumerate() {
        let roots = [vec![root.clone(), folder.clone()], action.library_folders(&folder)?].concat();
        let mut files = files.clone();
        sources::gather(&mut files, &action.sources, &roots, |_| true)?;
        let number = if index == 0 { String::new() } else { format!("#{}", index + 1) };
        let name = format!("{}{number}", path.display());
        cases.push(Case::with_settings(name, files, action.settings)?);
    }
    Ok(cases)
}

/// A class with the classes of its class path that it refers to, directly or not.
fn from_class(path: &Path) -> Result<Case> {
    let bytes = files::read(path)?;
    let name = classes::name(&bytes).unwrap_or_else(|| file_name(path).trim_end_matches(".class").to_owned());
    let relative = format!("{name}.class");
    let root = root_of(path, &relative)?.unwrap_or_else(|| path.parent().unwrap_or(path).to_owned());
    let mut pending = classes::mentioned_names(&bytes);
    let mut files = Files::from([(relative, bytes)]);
    while let Some(name) = pending.pop() {
        let relative = format!("{name}.class");
        if !files.contains_key(&relative) && !name.starts_with('/') && root.join(&relative).is_file() {
            let bytes = files::read(&root.join(&relative))?;
            pending.extend(classes::mentioned_names(&bytes));
            files.insert(relative, bytes);
        }
    }
    let mut case = Case::from_files(path.display().to_string(), files)?;
    if case.files.get(&format!("{name}.class")).is_some_and(|bytes| classes::may_have_main(bytes)) {
        case.settings.main = Some(name.replace('/', "."));
    }
    Ok(case)
}

fn from_jar(path: &Path) -> Result<Case> {
    let jar = Jar::parse(files::read(path)?).with_context(|| format!("{} is not a jar", path.display()))?;
    files::check_size(path, jar.entries().fold(0, |total, (_, size)| size.saturating_add(total)))?;
    let mut files = Files::new();
    for (entry, _) in jar.entries() {
        let name = String::from_utf8_lossy(entry).into_owned();
        if files::is_relative(&name) && !files::is_source(&name) && name != SETTINGS_FILE {
            let bytes = jar.read(entry).with_context(|| format!("{name} in {} is damaged", path.display()))?;
            files.insert(name, bytes);
        }
    }
    let manifest = String::from_utf8_lossy(files.get("META-INF/MANIFEST.MF").map_or(&[], |bytes| bytes));
    let unfolded = manifest.replace("\r\n", "\n").replace("\n ", "");
    let main = unfolded.lines().find_map(|line| line.strip_prefix("Main-Class:")).map(|name| name.trim().to_owned());
    let mut case = Case::from_files(path.display().to_string(), files)?;
    case.settings.main = main;
    Ok(case)
}
