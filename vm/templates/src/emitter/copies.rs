//! Copies of locals in registers. A store writes the slot as well, so nothing outside the code knows of a copy, and
//! whatever may have destroyed one, or moved its object, is followed by a reload.

use smallvec::SmallVec;

use super::{Argument, Emitter, Source, Stack, Value};
use crate::masm::{Address, Width};

#[derive(Clone, Copy)]
pub struct LocalCopy {
    pub local: u16,
    pub width: Width,
    /// A register that no argument is passed in.
    pub place: Value,
}

pub type Copies = SmallVec<[LocalCopy; 4]>;

impl Stack {
    pub fn use_copies(&mut self, copies: &[LocalCopy]) {
        self.copies = copies.into();
        self.reserved = super::stack::registers_of(copies.iter().map(|copy| copy.place));
    }

    pub fn copy_of(&self, local: Argument) -> Option<Value> {
        self.copies.iter().find(|copy| local == Argument::Known(-i32::from(copy.local))).map(|copy| copy.place)
    }

    /// Where a value is best read from.
    pub(super) fn nearest(&self, value: Value) -> Value {
        match value {
            Value::Local(local, _) => self.copy_of(local).unwrap_or(value),
            _ => value,
        }
    }
}

impl<S: Source> Emitter<S> {
    pub fn load_copies(&mut self, copies: &[LocalCopy]) {
        for &LocalCopy { local, width, place } in copies {
            match place {
                Value::Float(reg) => self.masm.load_float(width, reg, Address::slot(local.into())),
                Value::Reg(reg) => self.masm.load(width, reg, Address::slot(local.into())),
                _ => unreachable!("a copy is in a register"),
            }
        }
    }

    pub fn reload_copies(&mut self) {
        self.load_copies(&self.stack.copies.clone());
    }
}
