//! Where the boot loader finds classes: patches, then the image, then what `-Xbootclasspath/a` appends.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use ijen_classfile::mutf8;
use ijen_runtime::loading::modules;
use ijen_runtime::{BootClassFile, Loader};

use super::jar::Jar;
use crate::Config;
use crate::image::Image;

pub struct BootPath {
    image: Image,
    /// With the names of their modules.
    patches: Vec<(String, Entry)>,
    appended: Vec<Entry>,
}

/// A jar or a folder.
struct Entry {
    path: PathBuf,
    jar: Option<Jar>,
}

impl Entry {
    fn open(path: &Path) -> Entry {
        Entry { path: path.to_owned(), jar: fs::read(path).and_then(Jar::parse).ok() }
    }

    fn find(&self, class: &[u8]) -> Option<BootClassFile> {
        let file = format!("{}.class", mutf8::to_str(class));
        let bytes = match &self.jar {
            Some(jar) => jar.read(file.as_bytes())?,
            // A class name has no dots and no leading slash, so it cannot lead out of the folder.
            None if class.contains(&b'.') || class.starts_with(b"/") => return None,
            None => fs::read(self.path.join(OsStr::from_bytes(file.as_bytes()))).ok()?,
        };
        Some(BootClassFile { bytes: bytes.into(), source: self.path.to_string_lossy().into_owned().into() })
    }
}

impl BootPath {
    pub fn open(config: &Config) -> Result<BootPath, String> {
        let path = config.java_home.join("lib/modules");
        Ok(BootPath {
            image: Image::open(&path).map_err(|error| format!("{}: {error}", path.display()))?,
            patches: config.patches.iter().map(|(module, path)| (module.clone(), Entry::open(path))).collect(),
            appended: config.boot_class_path.iter().map(|path| Entry::open(path)).collect(),
        })
    }

    pub fn find(&'static self, class: &[u8]) -> Option<BootClassFile> {
        let package = &class[..class.iter().rposition(|&byte| byte == b'/').unwrap_or(0)];
        let module = match Loader::boot().named_module_of(package) {
            Some(module) => module.name.as_deref()?,
            None if !modules().is_base_defined() => "java.base",
            None => return self.appended.iter().find_map(|entry| entry.find(class)),
        };
        let mut patches = self.patches.iter().filter(|(patched, _)| patched == module);
        patches.find_map(|(_, entry)| entry.find(class)).or_else(|| {
            let source = if module == "java.base" { "jrt:/java.base".into() } else { format!("jrt:/{module}").into() };
            Some(BootClassFile { bytes: self.image.read_class(module.as_bytes(), class)?.into(), source })
        })
    }

    /// The appended entry that has a class.
    pub fn appended_source(&self, class: &[u8]) -> Option<String> {
        self.appended.iter().find_map(|entry| entry.find(class)).map(|file| file.source.into_owned())
    }
}
