//! Class path wildcards: `lib/*` stands for the jars in `lib`.

use std::fs;
use std::path::Path;

pub fn expand_wildcards(class_path: &str) -> String {
    let entries = class_path.split(':').flat_map(|entry| match jars_for(entry) {
        Some(jars) if !jars.is_empty() => jars,
        _ => vec![entry.to_owned()],
    });
    entries.collect::<Vec<_>>().join(":")
}

/// An empty entry would stand for the current folder.
pub fn without_empty_entries(class_path: &str) -> String {
    class_path.split(':').filter(|entry| !entry.is_empty()).collect::<Vec<_>>().join(":")
}

fn jars_for(entry: &str) -> Option<Vec<String>> {
    let folder = entry.strip_suffix('*').filter(|folder| folder.is_empty() || folder.ends_with('/'))?;
    if Path::new(entry).exists() {
        return None;
    }
    let names = fs::read_dir(if folder.is_empty() { "." } else { folder }).ok()?.flatten();
    let mut jars: Vec<_> = names
        .filter_map(|file| file.file_name().into_string().ok())
        .filter(|name| (name.ends_with(".jar") || name.ends_with(".JAR")) && !name.contains(':'))
        .map(|name| format!("{folder}{name}"))
        .collect();
    // The order is unspecified; a fixed one makes runs repeatable.
    jars.sort();
    Some(jars)
}
