//! The speculations that have failed, by instruction, so that no compilation repeats them.

use std::sync::LazyLock;

use ijen_optimizer::Site;
use ijen_optimizer::ir::Reason;
use ijen_runtime::Unloaded;
use parking_lot::RwLock;
use rustc_hash::FxHashSet;

static FAILED: LazyLock<RwLock<FxHashSet<(Site, Reason)>>> = LazyLock::new(RwLock::default);

pub fn record(site: Site, reason: Reason) {
    FAILED.write().insert((site, reason));
}

pub fn has_failed(site: Site, reason: Reason) -> bool {
    FAILED.read().contains(&(site, reason))
}

pub fn unload(unloaded: &Unloaded) {
    FAILED.write().retain(|(site, _)| !unloaded.contains(super::method_of(site.method).holder()));
}
