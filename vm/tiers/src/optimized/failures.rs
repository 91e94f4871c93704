//! The speculations that have failed, by instruction, so that no compilation repeats them.

use std::sync::LazyLock;

use ijen_optimizer::Site;
use ijen_optimizer::ir::Reason;
use ijen_runtime::Unloaded;
use parking_lot::RwLock;
use rustc_hash::FxHashMap;

/// Each with the id of the latest compilation that had begun when it first failed.
static FAILED: LazyLock<RwLock<FxHashMap<(Site, Reason), u64>>> = LazyLock::new(RwLock::default);

/// Returns whether this is a *relapse*: the failure was known when the compilation `id` began.
pub fn record(site: Site, reason: Reason, id: u64) -> bool {
    id > *FAILED.write().entry((site, reason)).or_insert_with(|| crate::engine::tiers().latest_id())
}

pub fn has_failed(site: Site, reason: Reason) -> bool {
    FAILED.read().contains_key(&(site, reason))
}

pub fn unload(unloaded: &Unloaded) {
    FAILED.write().retain(|(site, _), _| !unloaded.contains(super::method_of(site.method).holder()));
}
