//! Builds cupping from a copy of the checkout in which the faults are planted.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use walkdir::{DirEntry, WalkDir};

use super::faults::{self, Fault};
use crate::store;

/// What builds and fuzzers leave in a checkout.
const PRODUCTS: [&str; 3] = ["target", "fuzz/artifacts", "fuzz/corpus"];

/// The root of the checkout that holds the working folder.
pub fn root() -> Result<PathBuf> {
    let here = std::env::current_dir()?;
    let root = here.ancestors().find(|folder| folder.join("harness/cupping/Cargo.toml").is_file());
    Ok(root.context("faults are planted in the source, so run this in a checkout of ijen")?.to_owned())
}

/// Gives the executable. Only what has changed since the last call is compiled again.
pub fn build(root: &Path, faults: &[Fault]) -> Result<PathBuf> {
    let [copy, target] = ["source", "build"].map(|name| root.join("target/planted").join(name));
    mirror(root, &copy, &faults::plant(root, faults)?).with_context(|| format!("cannot fill {}", copy.display()))?;
    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--release", "--bin", "cupping", "--target-dir"]).arg(&target).current_dir(&copy);
    ensure!(cargo.status().context("cannot start cargo")?.success(), "{} does not build", copy.display());
    Ok(target.join("release/cupping"))
}

/// The files under a folder, as paths from it.
fn sources(root: &Path) -> Result<Vec<PathBuf>> {
    let is_source = |entry: &DirEntry| {
        let is_product = PRODUCTS.iter().any(|product| entry.path() == root.join(product));
        let is_output = entry.file_type().is_dir() && entry.path().join(store::SUMMARY).exists();
        !is_product && !is_output && entry.file_name() != ".git"
    };
    let mut paths = Vec::new();
    for entry in WalkDir::new(root).min_depth(1).into_iter().filter_entry(is_source) {
        let entry = entry?;
        if entry.file_type().is_file() {
            paths.push(entry.path().strip_prefix(root)?.to_owned());
        }
    }
    Ok(paths)
}

/// Cargo goes by the time of a file's last change, so a file that is as it should be is not written.
fn mirror(root: &Path, copy: &Path, planted: &BTreeMap<PathBuf, String>) -> Result<()> {
    for path in sources(root)? {
        let contents = match planted.get(&path) {
            Some(text) => text.clone().into_bytes(),
            None => fs::read(root.join(&path))?,
        };
        let file = copy.join(&path);
        if fs::read(&file).ok().as_ref() != Some(&contents) {
            fs::create_dir_all(file.parent().unwrap_or(copy))?;
            fs::write(file, contents)?;
        }
    }
    for path in sources(copy)?.into_iter().filter(|path| !root.join(path).is_file()) {
        let file = copy.join(path);
        fs::remove_file(&file)?;
        // Cargo would take an empty folder under `vm` for a crate.
        file.ancestors().skip(1).try_for_each(fs::remove_dir).ok();
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;
    use crate::case::files;

    #[test]
    fn a_second_copy_changes_only_what_differs() {
        let folder = tempfile::tempdir().unwrap();
        let (root, copy) = (folder.path(), &folder.path().join("target/copy"));
        let names = ["same.rs", "faulty.rs", "vm/gone/lib.rs", "out/summary.json"];
        files::write(root, &files::from_text(names.map(|name| (name, "sound")))).unwrap();
        mirror(root, copy, &BTreeMap::new()).unwrap();
        fs::File::open(copy.join("same.rs")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();

        fs::remove_dir_all(root.join("vm/gone")).unwrap();
        mirror(root, copy, &[("faulty.rs".into(), "wrong".to_owned())].into()).unwrap();
        assert_eq!(copy.join("same.rs").metadata().unwrap().modified().unwrap(), SystemTime::UNIX_EPOCH);
        assert_eq!(fs::read_to_string(copy.join("faulty.rs")).unwrap(), "wrong");
        assert_eq!(fs::read_dir(copy).unwrap().count(), 2);
    }
}
