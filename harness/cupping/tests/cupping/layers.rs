//! The modules depend on each other one way.

use std::path::Path;

use regex_lite::Regex;
use walkdir::WalkDir;

/// Each may use those before it.
const ORDER: &str = "console interrupt random freedoms store mode process case build generate engine compare triage \
                     report export campaign calibrate bench cli lib main";

#[test]
fn a_module_uses_only_earlier_ones() {
    let rank = |module: &str| ORDER.split(' ').position(|name| name == module).unwrap_or_else(|| panic!("{module}?"));
    let (sources, used) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), Regex::new(r"crate::(\w+|\{[^}]*)").unwrap());
    let files = WalkDir::new(&sources).into_iter().map(|entry| entry.unwrap().into_path());
    for file in files.filter(|file| file.extension().is_some_and(|extension| extension == "rs")) {
        let top = Path::new(file.strip_prefix(&sources).unwrap().iter().next().unwrap());
        let own = rank(top.file_stem().unwrap().to_str().unwrap());
        for found in used.captures_iter(&std::fs::read_to_string(&file).unwrap()) {
            for module in found[1].trim_start_matches('{').split(',').map(str::trim) {
                assert!(rank(module) <= own, "{} uses {module}", file.display());
            }
        }
    }
}
