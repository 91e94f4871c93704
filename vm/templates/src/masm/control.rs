//! Branches, calls and frames.

use std::sync::atomic::{AtomicU32, Ordering};

use ijen_abi::region;
use ijen_classfile::Condition;

use super::Width::{W8, W32, W64};
use super::encode::{Alu, Rm};
use super::*;

/// An outcome of a comparison. Below and above are unsigned.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Test {
    Overflow = 0,
    Below = 2,
    AboveOrEqual = 3,
    Equal = 4,
    NotEqual = 5,
    BelowOrEqual = 6,
    Above = 7,
    Unordered = 10,
    Less = 12,
    GreaterOrEqual = 13,
    LessOrEqual = 14,
    Greater = 15,
}

impl From<Condition> for Test {
    fn from(condition: Condition) -> Test {
        use Test::*;
        [Equal, NotEqual, Less, GreaterOrEqual, Greater, LessOrEqual][condition as usize]
    }
}

impl Masm {
    pub fn jump(&mut self, target: Label) {
        self.code.push(0xe9);
        self.refer(target, true);
    }

    pub(super) fn jump_if(&mut self, test: Test, target: Label) {
        self.code.extend_from_slice(&[0x0f, 0x80 | test as u8]);
        self.refer(target, true);
    }

    fn compare(&mut self, width: Width, left: Operand, right: Operand) {
        match (left, right) {
            (Operand::Reg(reg), Operand::Immediate(0)) if width != W8 => self.encode(width, 0x85, reg.0, reg.into()),
            (Operand::Immediate(_), _) | (Operand::Memory(_), Operand::Memory(_)) => {
                self.load(width, RCX, left);
                self.encode_alu(Alu::Compare, width, RCX.into(), right);
            }
            _ => self.encode_alu(Alu::Compare, width, left, right),
        }
    }

    pub fn branch(&mut self, test: Test, width: Width, left: impl Into<Operand>, right: impl Into<Operand>, to: Label) {
        self.compare(width, left.into(), right.into());
        self.jump_if(test, to);
    }

    pub fn branch_if_any_bit(&mut self, word: impl Into<Operand>, bits: u32, target: Label) {
        self.encode(W32, 0xf7, 0, word.into().into());
        self.immediate(W32, bits as i32);
        self.jump_if(Test::NotEqual, target);
    }

    /// One if the test holds, else zero.
    pub fn set_if(&mut self, test: Test, width: Width, left: impl Into<Operand>, right: impl Into<Operand>, to: Reg) {
        self.compare(width, left.into(), right.into());
        self.encode(W32, 0x0f90 | test as u16, 0, RCX.into());
        self.load(W8, to, RCX);
    }

    /// Moves `from` to `to` if the test holds between the pair.
    pub fn move_if(&mut self, test: Test, width: Width, (left, right): (Operand, Operand), to: Reg, from: Reg) {
        self.compare(width, left, right);
        self.encode(width, 0x0f40 | test as u16, to.0, from.into());
    }

    /// Subtracts one from a budget, and jumps if that leaves it negative.
    pub fn count_down(&mut self, budget: Address, spent: Label) {
        self.subtract(W32, budget, 1);
        self.jump_if(Test::Less, spent);
    }

    pub fn jump_to(&mut self, address: usize) {
        let target = self.label_at(address);
        self.jump(target);
    }

    /// Jumps to the address in a register or in memory.
    pub fn jump_indirect(&mut self, target: impl Into<Operand>) {
        self.encode(W32, 0xff, 4, target.into().into());
    }

    /// Jumps to the region offset that a table or an entry cell holds. Overwrites [`RESULT`].
    pub fn jump_through(&mut self, cell: Address) {
        self.load_code_address(cell);
        self.jump_indirect(RAX);
    }

    pub fn call_through(&mut self, cell: Address) {
        self.load_code_address(cell);
        self.call_indirect(RAX);
    }

    fn load_code_address(&mut self, cell: Address) {
        self.load(W32, RAX, cell);
        if region::base() != 0 {
            self.add(W64, RAX, REGION);
        }
    }

    pub fn call_indirect(&mut self, target: impl Into<Operand>) {
        self.encode(W32, 0xff, 2, Rm::from(target.into()));
    }

    pub fn call(&mut self, target: Label) {
        self.code.push(0xe8);
        self.refer(target, true);
    }

    pub fn call_stub(&mut self, address: usize) {
        let target = self.label_at(address);
        self.call(target);
    }

    /// Calls a C function directly, so it must neither collect nor throw unless an exit frame is in place.
    pub fn call_function(&mut self, function: usize) {
        self.load_constant(RAX, function as i64);
        self.call_indirect(RAX);
    }

    pub fn enter_frame(&mut self) {
        x64!(self; push rbp; mov rbp, rsp);
    }

    pub fn leave_frame(&mut self) {
        x64!(self; leave);
    }

    pub fn ret(&mut self) {
        x64!(self; ret);
    }

    /// A jump in straight-line code that [`Masm::redirect_jump`] can change while threads run it.
    pub fn redirectable_jump(&mut self, target: Label) {
        // Prefixes that mean nothing here align the distance, so that one store replaces it.
        while self.code.len() % 4 != 3 {
            self.code.push(0x2e);
        }
        self.jump(target);
    }

    /// Makes the redirectable jump that ends at `end` lead to `target`.
    ///
    /// # Safety
    /// Such a jump is installed there.
    pub unsafe fn redirect_jump(end: usize, target: usize) {
        // SAFETY: the distance is aligned, writable, and written only here.
        let distance = unsafe { AtomicU32::from_ptr((end - 4) as *mut u32) };
        distance.store(target.wrapping_sub(end) as u32, Ordering::Release);
    }
}
