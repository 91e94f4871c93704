//! Gathers the Java sources that a program needs, by the names that they mention.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;
use regex_lite::Regex;

use super::files::{self, Files};

/// Adds the `wanted` sources and all that the sources refer to, directly or not, each from the first root that has it.
pub fn gather(
    sources: &mut Files,
    wanted: &[String],
    roots: &[PathBuf],
    belongs: impl Fn(&[u8]) -> bool,
) -> Result<()> {
    let mut pending: Vec<String> = sources.iter().flat_map(|(name, source)| mentioned_paths(name, source)).collect();
    pending.extend_from_slice(wanted);
    let mut tried: BTreeSet<String> = sources.keys().cloned().collect();
    let mut taken: BTreeSet<String> = sources.iter().map(|(name, source)| path_in_package(name, source)).collect();
    while let Some(name) = pending.pop() {
        if !tried.insert(name.clone()) {
            continue;
        }
        let Some(path) = roots.iter().map(|root| root.join(&name)).find(|path| path.is_file()) else { continue };
        let source = files::read(&path)?;
        // Roots may overlap, so one file can turn up under two names.
        let own_name = path_in_package(&name, &source);
        if belongs(&source) && taken.insert(own_name.clone()) {
            pending.extend(mentioned_paths(&name, &source));
            sources.insert(if files::is_relative(&name) { name } else { own_name }, source);
        }
    }
    Ok(())
}

/// Where a source belongs by its `package` line and the name of its file.
pub fn path_in_package(path: &str, source: &[u8]) -> String {
    static PACKAGE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)^\s*package\s+([^\s;]+)\s*;").unwrap());
    let file = path.rsplit('/').next().unwrap_or(path);
    match PACKAGE.captures(&String::from_utf8_lossy(source)) {
        Some(found) => format!("{}/{file}", found[1].replace('.', "/")),
        None => file.to_owned(),
    }
}

/// Every path at which a class that the source at `path` names could be declared.
fn mentioned_paths(path: &str, source: &[u8]) -> BTreeSet<String> {
    static BLOCK_COMMENT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?ms)^\s*/\*.*?\*/").unwrap());
    let text = String::from_utf8_lossy(source);
    let code = BLOCK_COMMENT.replace_all(&text, "");
    let names = code.split(|letter: char| !(letter.is_alphanumeric() || "_$.".contains(letter)));
    let names: BTreeSet<String> = names.map(|name| name.replace('.', "/")).collect();
    let imported = code.lines().filter_map(|line| Some(line.trim().strip_prefix("import ")?.split_once("*;")?.0));
    let folder_of = |path: &str| path.rfind('/').map_or("", |slash| &path[..=slash]).to_owned();
    let mut folders = BTreeSet::from([folder_of(path), folder_of(&path_in_package(path, source)), String::new()]);
    folders.extend(imported.map(|package| package.trim().replace('.', "/")));
    let prefixes = names.iter().flat_map(|name| name.match_indices('/').map(|(end, _)| &name[..end]).chain([&**name]));
    let prefixes = prefixes.filter(|prefix| !prefix.is_empty() && !prefix.starts_with('/'));
    prefixes.flat_map(|prefix| folders.iter().map(move |folder| format!("{folder}{prefix}.java"))).collect()
}
