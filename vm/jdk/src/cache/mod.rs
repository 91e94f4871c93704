//! The start-up cache: which file the runtime's archive comes from and goes to. See `docs/start-up.md`.
//!
//! Each application has a file. One that has none yet starts from the *boot* file, which holds what booting loads.

pub mod class_files;
pub mod forms;
pub mod lambdas;
pub mod module_graph;
mod objects;

use std::path::Path;
use std::sync::OnceLock;

use ijen_cache::{Folder, Key};
use ijen_runtime::loading::Upkeep;
use ijen_runtime::{Thread, vm};

use crate::Config;

/// What `-verbose:class` says of a class that did not have to be spun.
const SOURCE: &str = "start-up cache";

struct Cache {
    folder: Folder,
    boot: Key,
    application: Key,
    is_restored: bool,
}

static CACHE: OnceLock<Cache> = OnceLock::new();

fn is_in_use() -> bool {
    CACHE.get().is_some()
}

/// These properties dump, trace or rename what `java.lang.invoke` generates.
fn is_spinning_watched() -> bool {
    let is_switch = |name: &str| name.starts_with("jdk.invoke.") || name.starts_with("java.lang.invoke.");
    crate::library().config.properties.iter().any(|(name, _)| is_switch(name))
}

/// The program's identity hashes must not depend on whether `work` finds its result in the cache.
fn keeping_hashes<T>(thread: &mut Thread, work: impl FnOnce(&mut Thread) -> T) -> T {
    let hash_state = thread.hash_state.get();
    let result = work(thread);
    thread.hash_state.set(hash_state);
    result
}

/// Before any class is loaded. Whatever fails here or later only costs time.
pub fn open(config: &Config) -> Option<()> {
    // A boot class is taken from the archive by its name alone.
    let application = config.cached_application.as_ref().filter(|_| config.patches.is_empty())?;
    let folder = Folder::of_user()?;
    let build = Key::default().with_identity_of(Path::new("/proc/self/exe")).ok()?;
    let jdk = build.with_identity_of(&config.java_home.join("lib/modules")).ok()?;
    let rules = [config.enable_preview, config.verify_boot_classes, config.verify_other_classes];
    let boot = jdk.with(rules.map(u8::from)).with(format!("{:?}", config.padding));
    let application = boot.with(application).with(config.property("java.class.path").unwrap_or_default());
    let mut length = None;
    let restore = |room: &mut [u8]| {
        length = folder.read(application, room).or_else(|_| folder.read(boot, room)).ok();
        length.unwrap_or(0)
    };
    // SAFETY: the keys cover the build, the JDK and the rules, and the folder has checked the file against its key.
    unsafe { vm().archive.open(restore) };
    CACHE.set(Cache { folder, boot, application, is_restored: length.is_some() }).ok()
}

pub fn after_boot(thread: &mut Thread) {
    if let Some(cache) = CACHE.get().filter(|cache| !cache.is_restored) {
        thread.save_archive(|bytes| drop(cache.folder.write(cache.boot, bytes)));
    }
}

pub fn before_exit(thread: &mut Thread) {
    let Some(cache) = CACHE.get().filter(|_| crate::library().is_booted()) else { return };
    match vm().archive.upkeep() {
        Upkeep::Keep => {}
        Upkeep::Save => thread.save_archive(|bytes| drop(cache.folder.write(cache.application, bytes))),
        Upkeep::Discard => drop(cache.folder.remove(cache.application)),
    }
}
