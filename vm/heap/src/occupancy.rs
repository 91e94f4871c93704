//! How full the spaces are, for logs and beans.

/// In bytes.
#[derive(Clone, Copy, Default, Debug)]
pub struct Fill {
    pub used: usize,
    /// How far the space may fill before the heap is next resized.
    pub committed: usize,
}

#[derive(Clone, Copy, Default, Debug)]
pub struct Occupancy {
    pub eden: Fill,
    pub survivors: Fill,
    pub old: Fill,
}

impl Occupancy {
    pub fn total(&self) -> Fill {
        let spaces = [self.eden, self.survivors, self.old];
        Fill {
            used: spaces.iter().map(|space| space.used).sum(),
            committed: spaces.iter().map(|space| space.committed).sum(),
        }
    }
}
