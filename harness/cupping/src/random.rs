//! Seeded random numbers. They are written out here because a stored seed has to keep its meaning.

/// The output function of SplitMix64.
pub fn mix(mut state: u64) -> u64 {
    state = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    state = (state ^ (state >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ (state >> 31)
}

pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Random {
        Random(seed)
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.0 = mix(self.0.wrapping_add(1));
        self.0 as usize % count
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn pick<'a, T>(&mut self, options: &'a [T]) -> Option<&'a T> {
        (!options.is_empty()).then(|| &options[self.below(options.len())])
    }

    pub fn one_of<T: Copy, const N: usize>(&mut self, options: [T; N]) -> T {
        options[self.below(N)]
    }

    pub fn weighted<'a, T>(&mut self, options: &'a [T], weight: impl Fn(&T) -> usize) -> Option<&'a T> {
        let mut ticket = self.below(options.iter().map(&weight).sum::<usize>().max(1));
        options.iter().find(|option| match ticket.checked_sub(weight(option)) {
            Some(rest) => {
                ticket = rest;
                false
            }
            None => true,
        })
    }
}
