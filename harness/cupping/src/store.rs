//! Files and folders that are whole or absent, whenever the process dies or the disk fills.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::fs::{CWD, RenameFlags, renameat_with};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// What an output folder holds.
pub const SUMMARY: &str = "summary.json";
pub const FINDINGS: &str = "findings";
pub const SKIPPED: &str = "skipped";

/// The version of a stored file. Fields are only ever added, with a default, within one version.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "u32", try_from = "u32")]
pub struct Format;

const VERSION: u32 = 1;

impl From<Format> for u32 {
    fn from(_: Format) -> u32 {
        VERSION
    }
}

impl TryFrom<u32> for Format {
    type Error = String;

    fn try_from(version: u32) -> Result<Format, String> {
        (version == VERSION).then_some(Format).ok_or_else(|| format!("format {version} needs a newer cupping"))
    }
}

pub fn json(value: &impl Serialize) -> Vec<u8> {
    let mut json = serde_json::to_vec_pretty(value).expect("stored types have only strings as keys");
    json.push(b'\n');
    json
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let read = || anyhow::Ok(serde_json::from_slice(&fs::read(path)?)?);
    read().with_context(|| format!("cannot read {}", path.display()))
}

fn staging(mode: u32) -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".partial-").permissions(fs::Permissions::from_mode(mode));
    builder
}

fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Writes or replaces a file; a shell script is made executable.
pub fn write_file(path: &Path, contents: &[u8]) -> Result<()> {
    let mode = if path.extension().is_some_and(|extension| extension == "sh") { 0o777 } else { 0o666 };
    let write = || {
        let file = staging(mode).tempfile_in(parent(path))?.into_temp_path();
        fs::write(&file, contents)?;
        anyhow::Ok(file.persist(path)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Creates a folder with what `fill` writes. Fails if `path` is a folder that holds anything.
pub fn create_folder(path: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let create = || {
        fs::create_dir_all(parent(path))?;
        let folder = staging(0o777).tempdir_in(parent(path))?;
        fill(folder.path())?;
        anyhow::Ok(fs::rename(&folder, path)?)
    };
    create().with_context(|| format!("cannot create {}", path.display()))
}

/// Puts a folder with what `fill` writes in the place of `path`, which need not exist.
pub fn replace_folder(path: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    if !path.exists() {
        return create_folder(path, fill);
    }
    let folder = staging(0o777).tempdir_in(parent(path))?;
    fill(folder.path())?;
    renameat_with(CWD, folder.path(), CWD, path, RenameFlags::EXCHANGE)
        .with_context(|| format!("cannot replace {}", path.display()))
}

/// The entries of a folder in order, without those that are still being written. It need not exist.
pub fn visible_entries(parent: &Path) -> Result<Vec<PathBuf>> {
    if !parent.is_dir() {
        return Ok(Vec::new());
    }
    let mut folders = fs::read_dir(parent)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    folders.retain(|folder| !folder.file_name().unwrap_or_default().to_string_lossy().starts_with('.'));
    folders.sort();
    Ok(folders)
}

/// Whether it is an output folder with findings or skipped cases.
pub fn holds_cases(folder: &Path) -> bool {
    folder.join(SUMMARY).is_file() && [FINDINGS, SKIPPED].iter().any(|cases| folder.join(cases).is_dir())
}
