//! The flags that take away, or put to use, a freedom that the specification gives a JVM.

/// `Math` may differ from `StrictMath` in the last place; with this flag it does not, on HotSpot and on ijen.
pub const STRICT_MATH: &str = "-XX:-UseLibmIntrinsic";
pub const LOOSE_MATH: &str = "-XX:+UseLibmIntrinsic";

/// The functions that these flags are about.
pub const LOOSE_FUNCTIONS: &str =
    "sin cos tan asin acos atan atan2 sinh cosh tanh exp expm1 log log10 log1p pow cbrt hypot";

pub fn math_flag(is_loose: bool) -> &'static str {
    if is_loose { LOOSE_MATH } else { STRICT_MATH }
}

/// Undoes the waiting of `-Xbatch` and `-Xcomp`.
pub const BACKGROUND_COMPILATION: &str = "-XX:+BackgroundCompilation";

pub const HOTSPOT_FLAGS: [&str; 3] = [
    "-XX:+UnlockExperimentalVMOptions",
    "-XX:+UnlockDiagnosticVMOptions",
    // Hot code may throw exceptions that have no message.
    "-XX:-OmitStackTraceInFastThrow",
];

/// A second run of the reference gets these, so that a program that shows its identity hashes or the depth of its stack
/// disagrees with itself.
pub const PERTURBING_FLAGS: [&str; 2] = ["-XX:hashCode=3", "-Xss1500k"];
