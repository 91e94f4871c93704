//! Files of planted faults, and the sources that result from their edits. `docs/calibration.md` has the format.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use regex_lite::{NoExpand, Regex};

use crate::case::files;
use crate::store;

/// The environment variable that holds the names of the faults that are switched on, separated by commas.
pub const SWITCH: &str = "IJEN_FAULTS";

pub struct Fault {
    /// `PLACE.what-is-wrong`
    pub name: String,
    edits: Vec<Edit>,
}

struct Edit {
    /// From the root of the checkout.
    path: String,
    old: String,
    new: Vec<String>,
}

/// The pass or the part of the VM that a fault is in.
pub fn place(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}

/// The faults of these files, and of the `*.faults` in these folders.
pub fn read(paths: &[PathBuf]) -> Result<Vec<Fault>> {
    let mut faults = Vec::new();
    for path in paths {
        let mut inside = store::visible_entries(path)?;
        inside.retain(|file| file.extension().is_some_and(|extension| extension == "faults"));
        for file in if path.is_dir() { inside } else { vec![path.clone()] } {
            let text = files::decode(&files::read(&file)?);
            faults.extend(parse(&text).with_context(|| file.display().to_string())?);
        }
    }
    ensure!(!faults.is_empty(), "there are no faults to plant");
    let mut names = HashSet::new();
    for Fault { name, .. } in &faults {
        ensure!(names.insert(name), "two faults are named {name}");
    }
    Ok(faults)
}

fn parse(text: &str) -> Result<Vec<Fault>> {
    let mut faults = Vec::new();
    for (index, line) in text.lines().map(str::trim).enumerate() {
        if !line.is_empty() && !line.starts_with('#') {
            add_line(&mut faults, line).with_context(|| format!("line {}", index + 1))?;
        }
    }
    for Fault { name, edits } in &faults {
        ensure!(edits.iter().all(|edit| !edit.old.trim().is_empty()), "{name} has an `in` without `-` lines");
        let is_switched = edits.iter().flat_map(|edit| &edit.new).any(|line| placeholder().is_match(line));
        ensure!(is_switched, "{name} does not use FAULT, so it would always be on");
    }
    Ok(faults)
}

fn add_line(faults: &mut Vec<Fault>, line: &str) -> Result<()> {
    let (keyword, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
    if keyword == "fault" {
        let name = rest.trim();
        let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-".contains(letter));
        ensure!(is_plain && name.contains('.') && !place(name).is_empty(), "a name is PLACE.what-is-wrong");
        faults.push(Fault { name: name.to_owned(), edits: Vec::new() });
        return Ok(());
    }
    let edits = &mut faults.last_mut().context("expected `fault NAME`")?.edits;
    match (keyword, edits.last_mut()) {
        ("in", _) => {
            let path = rest.trim();
            ensure!(files::is_relative(path), "`{path}` is not a path from the root of the checkout");
            edits.push(Edit { path: path.to_owned(), old: String::new(), new: Vec::new() });
        }
        ("-", Some(edit)) if edit.new.is_empty() => edit.old += &format!("{rest}\n"),
        ("+", Some(edit)) => edit.new.push(rest.to_owned()),
        ("-" | "+", _) => bail!("expected `in FILE`"),
        _ => bail!("a line starts with `fault`, `in`, `-`, `+` or `#`, and then a space"),
    }
    Ok(())
}

fn placeholder() -> Regex {
    Regex::new(r"\bFAULT\b").expect("it is a valid pattern")
}

/// An expression for whether a fault is on. It needs no crate, and after its first use it costs two loads.
fn condition(name: &str) -> String {
    // `black_box` keeps the name in the executable as text, by which a build is known to have the fault.
    let is_named = format!("names.split(',').any(|name| name == ::std::hint::black_box({name:?}))");
    let is_on = format!("::std::sync::LazyLock::new(|| ::std::env::var({SWITCH:?}).is_ok_and(|names| {is_named}))");
    format!("::std::convert::identity({{ static IS_ON: ::std::sync::LazyLock<bool> = {is_on}; *IS_ON }})")
}

impl Edit {
    fn find_in(&self, source: &str) -> Result<Range<usize>> {
        let words: Vec<String> = self.old.split_whitespace().map(regex_lite::escape).collect();
        let pattern = Regex::new(&words.join(r"\s+"))?;
        let found = pattern.find(source).with_context(|| format!("its text is not in {}", self.path))?;
        let is_unique = pattern.find_at(source, source.ceil_char_boundary(found.start() + 1)).is_none();
        ensure!(is_unique, "its text is in {} more than once", self.path);
        Ok(found.range())
    }
}

/// The files of a checkout that the faults change, each with its new text. Fails with all the faults that do not fit.
pub fn plant(root: &Path, faults: &[Fault]) -> Result<BTreeMap<PathBuf, String>> {
    let mut by_file: BTreeMap<&Path, Vec<(&str, &Edit)>> = BTreeMap::new();
    for Fault { name, edits } in faults {
        for edit in edits {
            by_file.entry(Path::new(&edit.path)).or_default().push((name, edit));
        }
    }
    let (mut planted, mut misfits) = (BTreeMap::new(), Vec::new());
    for (path, edits) in by_file {
        match fs::read_to_string(root.join(path)) {
            Ok(source) => drop(planted.insert(path.to_owned(), apply(source, &edits, &mut misfits))),
            Err(error) => misfits.push(format!("{}: cannot read {}: {error}", edits[0].0, path.display())),
        }
    }
    ensure!(misfits.is_empty(), "these faults do not fit the source:\n{}", misfits.join("\n"));
    Ok(planted)
}

fn apply(mut source: String, edits: &[(&str, &Edit)], misfits: &mut Vec<String>) -> String {
    let mut sites = Vec::new();
    for &(name, edit) in edits {
        match edit.find_in(&source) {
            Ok(range) => sites.push((range, name, edit)),
            Err(error) => misfits.push(format!("{name}: {error}")),
        }
    }
    // From the end, so that the ranges before an edit stay where they are.
    sites.sort_by_key(|(range, ..)| range.start);
    let mut following: Option<(usize, &str)> = None;
    for (range, name, edit) in sites.into_iter().rev() {
        if let Some((_, other)) = following.filter(|&(start, _)| range.end > start) {
            misfits.push(format!("{name}: its text overlaps that of {other}"));
            continue;
        }
        following = Some((range.start, name));
        source.replace_range(range, &placeholder().replace_all(&edit.new.join("\n"), NoExpand(&condition(name))));
    }
    source
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = "fn f() {\n    let a = x\n        + y;\n    g(a, a, a);\n}\n";

    fn planted(faults: &str) -> Result<String> {
        let root = tempfile::tempdir()?;
        fs::write(root.path().join("f.rs"), SOURCE)?;
        fs::write(root.path().join("set.faults"), faults)?;
        Ok(plant(root.path(), &read(&[root.path().to_owned()])?)?.into_values().collect())
    }

    #[test]
    fn each_fault_of_the_project_matches_its_source_once() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
        plant(&root, &read(&[root.join("faults")]).unwrap()).unwrap();
    }

    #[test]
    fn edits_ignore_white_space_and_get_their_own_conditions() {
        let faults = "\u{feff}# Two.\r\nfault p.one\r\nin f.rs\r\n- x +\r\n- y\r\n+ FAULT || DEFAULT\r\n\r\n\
                      fault p.two\r\nin f.rs\r\n- fn f\r\n+ fn h\r\nin f.rs\r\n- g(\r\n+ g(FAULT,\r\n";
        let [one, two] = ["p.one", "p.two"].map(condition);
        let expected = format!("fn h() {{\n    let a = {one} || DEFAULT;\n    g({two},a, a, a);\n}}\n");
        assert_eq!(planted(faults).unwrap(), expected);
    }

    #[test]
    fn a_fault_that_does_not_fit_is_refused_with_the_cause() {
        for (rest, complaint) in [
            ("in f.rs\n- z\n+ FAULT", "p.a: its text is not in f.rs"),
            ("in f.rs\n- a, a\n+ FAULT", "more than once"),
            ("in g.rs\n- x\n+ FAULT", "p.a: cannot read g.rs"),
            ("in ../f.rs\n- x\n+ FAULT", "line 2: `../f.rs` is not a path"),
            ("in f.rs\n- x\n+ y", "does not use FAULT"),
            ("in f.rs\n+ FAULT", "without `-` lines"),
            ("- x\n+ FAULT", "line 2: expected `in FILE`"),
            ("in f.rs\n- x + y\n+ FAULT\nfault p.b\nin f.rs\n- y;\n+ FAULT", "p.a: its text overlaps that of p.b"),
            ("in f.rs\n- x\n+ FAULT\nfault p.a\nin f.rs\n- y\n+ FAULT", "two faults are named p.a"),
        ] {
            let error = format!("{:#}", planted(&format!("fault p.a\n{rest}")).unwrap_err());
            assert!(error.contains(complaint), "{error}");
        }
    }
}
