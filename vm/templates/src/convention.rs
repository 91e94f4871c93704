//! Where the Java calling convention puts arguments, and how large template frames are.

use ijen_abi::frame;
use ijen_classfile::Kind;

use crate::masm::{ARGUMENTS, FLOAT_ARGUMENT_COUNT, FloatReg, Reg};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Location {
    Reg(Reg),
    Float(FloatReg),
    /// The index of an 8-byte stack argument.
    Stack(usize),
}

/// Hands out the locations of a method's arguments, in order.
#[derive(Default)]
pub struct Locations {
    integers: usize,
    floats: u8,
    stacked: usize,
}

impl Locations {
    pub fn next(&mut self, kind: Kind) -> Location {
        if kind.is_floating() && self.floats < FLOAT_ARGUMENT_COUNT {
            self.floats += 1;
            Location::Float(FloatReg(self.floats - 1))
        } else if !kind.is_floating() && self.integers + 1 < ARGUMENTS.len() {
            // The first register holds the callee.
            self.integers += 1;
            Location::Reg(ARGUMENTS[self.integers])
        } else {
            self.stacked += 1;
            Location::Stack(self.stacked - 1)
        }
    }

    /// The aligned size of the stack arguments so far.
    pub fn stack_size(&self) -> i32 {
        8 * self.stacked.next_multiple_of(2) as i32
    }

    /// Each argument's kind, its local and its location.
    pub fn of(kinds: &[Kind]) -> impl Iterator<Item = (Kind, i32, Location)> {
        let (mut locations, mut next_local) = (Locations::default(), 0);
        kinds.iter().map(move |&kind| {
            let local = next_local;
            next_local += kind.slots() as i32;
            (kind, local, locations.next(kind))
        })
    }
}

/// The bytes below the frame pointer in a template frame with so many slots.
pub fn frame_bytes(slots: usize) -> usize {
    (-frame::HEADER_OFFSET as usize + frame::SLOT_SIZE as usize * slots).next_multiple_of(16)
}
