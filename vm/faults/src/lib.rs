//! Faults planted in the VM to measure how fast the harness finds and explains bugs; see `ci/planted-faults`.
//!
//! Each is one call of [`planted`] at its site, named `PLACE.what-is-wrong`, where `PLACE` is a pass or a part of the
//! VM. A build without the feature `planted` holds none of them.

#![forbid(unsafe_code)]

/// Whether `fault` is among the comma-separated names in the environment variable `IJEN_FAULTS`.
#[cfg(feature = "planted")]
pub fn planted(fault: &str) -> bool {
    static FAULTS: std::sync::OnceLock<String> = std::sync::OnceLock::new();
    FAULTS.get_or_init(|| std::env::var("IJEN_FAULTS").unwrap_or_default()).split(',').any(|name| name == fault)
}

/// False: this build has no planted faults.
#[cfg(not(feature = "planted"))]
#[inline(always)]
pub const fn planted(_fault: &str) -> bool {
    false
}
