//! A small folder held in memory.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use crate::store;

/// Contents by relative path.
pub type Files = BTreeMap<String, Vec<u8>>;

/// The most that the files of one case may add up to.
const SIZE_LIMIT: u64 = 64 << 20;

pub fn from_text<const N: usize>(files: [(&str, &str); N]) -> Files {
    files.into_iter().map(|(path, text)| (path.to_owned(), text.into())).collect()
}

pub fn is_source(path: &str) -> bool {
    path.ends_with(".java") || path.ends_with(".jasm")
}

/// Whether it names a file, and one that is inside the folder.
pub fn is_relative(path: &str) -> bool {
    path.split('/').all(|part| !matches!(part, "" | ".."))
}

pub fn with_extension<'a>(files: &'a Files, extension: &'a str) -> impl Iterator<Item = (&'a str, &'a [u8])> {
    files.iter().filter(move |(path, _)| path.ends_with(extension)).map(|(path, bytes)| (&**path, &**bytes))
}

pub fn write(folder: &Path, files: &Files) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    for (name, bytes) in files {
        // Names come from class files, where they are anyone's text.
        ensure!(is_relative(name), "`{name}` is not a relative path");
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, bytes))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

/// Each file of [`walk`] whose relative path is `wanted`.
pub fn read_folder(folder: &Path, wanted: impl Fn(&str) -> bool) -> Result<Files> {
    let mut files = Files::new();
    let mut size = 0;
    for entry in walk(folder) {
        let entry = entry?;
        let name = entry.path().strip_prefix(folder)?.to_string_lossy().into_owned();
        if entry.file_type().is_file() && wanted(&name) {
            size += entry.metadata()?.len();
            check_size(folder, size)?;
            files.insert(name, read(entry.path())?);
        }
    }
    Ok(files)
}

/// The entries under `folder` in order of their names, without hidden ones and the copies of cases that a run has left.
pub fn walk(folder: &Path) -> walkdir::FilterEntry<walkdir::IntoIter, fn(&walkdir::DirEntry) -> bool> {
    let visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.') && !store::holds_cases(entry.path())
    };
    WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(visible)
}

/// Reads one file. A source comes back as plain UTF-8, however an editor saved it.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let cannot_read = || format!("cannot read {}", path.display());
    check_size(path, fs::metadata(path).with_context(cannot_read)?.len())?;
    let bytes = fs::read(path).with_context(cannot_read)?;
    Ok(if is_source(&path.to_string_lossy()) {
        decode(&bytes).replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        bytes
    })
}

pub fn check_size(path: &Path, size: u64) -> Result<()> {
    ensure!(size <= SIZE_LIMIT, "{} is larger than the {} MiB a case may have", path.display(), SIZE_LIMIT >> 20);
    Ok(())
}

/// Text in UTF-8, UTF-16 with a byte order mark, or Windows-1252, which takes in Latin-1.
pub fn decode(bytes: &[u8]) -> String {
    let unmarked = if str::from_utf8(bytes).is_ok() { encoding_rs::UTF_8 } else { encoding_rs::WINDOWS_1252 };
    unmarked.decode(bytes).0.into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sources_decode_from_every_common_encoding() {
        for saved in [&b"caf\xc3\xa9"[..], b"\xef\xbb\xbfcaf\xc3\xa9", b"caf\xe9", b"\xff\xfec\0a\0f\0\xe9\0"] {
            assert_eq!(decode(saved), "café");
        }
        assert_eq!(decode(b"\x935 \x80\x94"), "“5 €”");
    }

    #[test]
    fn a_name_cannot_leave_its_folder() {
        let folder = tempfile::tempdir().unwrap();
        let inner = folder.path().join("inner");
        assert!(write(&inner, &from_text([("../Out.class", "")])).is_err());
        assert!(!folder.path().join("Out.class").exists());
    }
}
