//! Conditional branches and switches. Where they lead is the source's business.

use ijen_classfile::Condition;

use crate::emitter::{Emitter, Source, Value};
use crate::masm::Width::{self, W32};
use crate::step::{Compared, Edge};

impl<S: Source> Emitter<S> {
    pub(super) fn branch(&mut self, operands: Compared, condition: Condition, edge: Edge) {
        let width = if let Compared::ThreeWay(kind, _) = operands { Width::of(kind) } else { W32 };
        let right = if operands == Compared::WithZero { Value::Constant(0) } else { self.pop(width) };
        let left = self.pop(width);
        self.flush();
        if let Compared::ThreeWay(kind, nan) = operands
            && kind.is_floating()
        {
            let (left, right) = (self.float(left, width), self.float(right, width));
            S::branch(self, edge, |masm, taken| masm.branch_float(condition, nan, width, left, right, taken));
        } else {
            let (left, right) = (self.operand(left, width), self.operand(right, width));
            S::branch(self, edge, |masm, taken| masm.branch(condition.into(), width, left, right, taken));
        }
    }

    pub(super) fn switch(&mut self, table: bool) {
        let key = self.pop(W32);
        self.flush();
        let key = self.own(key, W32);
        S::switch(self, key, table);
    }
}
