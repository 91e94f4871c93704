//! How workers agree on who copies an object: only the one that holds the block that it starts in may.
//!
//! An atomic instruction costs more than copying a small object. Objects that point at each other were mostly allocated
//! together, so one instruction for a block serves many of them.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use ijen_abi::Ref;

/// In words.
const BLOCK: u32 = 2 << 10;
const SPINS_BEFORE_YIELDING: u32 = 256;

pub struct Blocks {
    first: u32,
    is_held: Vec<AtomicBool>,
}

impl Blocks {
    pub fn new(references: &Range<u32>) -> Blocks {
        let blocks = references.start / BLOCK..=references.end / BLOCK;
        Blocks { first: *blocks.start(), is_held: blocks.map(|_| false.into()).collect() }
    }

    pub fn holder(&self) -> Holder<'_> {
        Holder { blocks: self, held: None }
    }
}

/// Holds one block at most, and so waits for another without holding any.
pub struct Holder<'a> {
    blocks: &'a Blocks,
    held: Option<u32>,
}

impl Holder<'_> {
    #[inline(always)]
    pub fn holds(&self, object: Ref) -> bool {
        self.held == Some(object.0 / BLOCK)
    }

    fn flag(&self, block: u32) -> &AtomicBool {
        &self.blocks.is_held[(block - self.blocks.first) as usize]
    }

    #[inline(never)]
    pub fn take(&mut self, object: Ref) {
        self.release();
        let (flag, mut spins) = (self.flag(object.0 / BLOCK), 0..SPINS_BEFORE_YIELDING);
        while flag.swap(true, Acquire) {
            while flag.load(Relaxed) {
                if spins.next().is_some() { std::hint::spin_loop() } else { std::thread::yield_now() }
            }
        }
        self.held = Some(object.0 / BLOCK);
    }

    #[inline]
    pub fn release(&mut self) {
        if let Some(block) = self.held.take() {
            self.flag(block).store(false, Release);
        }
    }
}
