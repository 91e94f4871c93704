//! Seeded decisions. Each depends only on the seed, its kind, its place in the program and a count at that place, so
//! that cutting one part out of a program does not reshuffle the decisions in the rest.

use std::hash::BuildHasher;

use ijen_runtime::Activation;
use rustc_hash::FxBuildHasher;

#[derive(Clone, Copy)]
pub struct Dice(pub u64);

impl Dice {
    /// A number below `sides`.
    pub fn roll(self, kind: &str, at: Activation, count: u32, sides: u32) -> u32 {
        let class = at.method.holder();
        // The name of a hidden class ends in an address.
        let class_name = class.name.split(|&byte| byte == b'+').next();
        let mut bits = FxBuildHasher.hash_one((self.0, kind, class_name, &*at.method.name, at.bci, count));
        for multiplier in [0xBF58_476D_1CE4_E5B9, 0x94D0_49BB_1331_11EB] {
            bits = (bits ^ bits >> 31).wrapping_mul(multiplier);
        }
        (((bits >> 32) * u64::from(sides)) >> 32) as u32
    }

    pub fn one_in(self, sides: u32, kind: &str, at: Activation, count: u32) -> bool {
        self.roll(kind, at, count, sides) == 0
    }
}
