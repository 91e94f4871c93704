//! What the execution engines did in a run.

#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct Statistics {
    /// Compilations by level; index zero is unused.
    pub compiled: [u64; 5],
    pub osr_entries: u64,
    pub deopts: u64,
    pub bailouts: u64,
    pub collections: u64,
}
