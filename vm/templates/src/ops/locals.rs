//! Constants, locals and the instructions that rearrange the operand stack.

use ijen_classfile::StackOp;

use crate::emitter::{Argument, Emitter, Source, Value};
use crate::masm::Width::{self, W32, W64};
use crate::masm::{Address, CELL};

impl<S: Source> Emitter<S> {
    pub(super) fn constant(&mut self, width: Width) {
        let value = match (width, self.source.argument(0), self.source.argument(1)) {
            (W64, Argument::Known(low), Argument::Known(high)) => {
                Value::Constant(i64::from(high) << 32 | i64::from(low as u32))
            }
            (W64, Argument::InCell(offset, _), _) => {
                let reg = self.temporary();
                self.masm.load(W64, reg, Address::meta(CELL, offset.into()));
                Value::Reg(reg)
            }
            _ => self.argument(0),
        };
        self.push(width, value);
    }

    pub(super) fn store_local(&mut self, width: Width) {
        let value = self.pop(width);
        let local = self.source.argument(0);
        let (slot, copy) = (self.local_for_writing(local), self.stack.copy_of(local));
        match copy {
            Some(Value::Reg(reg)) => self.load_into(reg, value, width),
            Some(Value::Float(reg)) => self.load_float_into(reg, value, width),
            _ => {}
        }
        self.store_value(width, slot, copy.unwrap_or(value));
    }

    pub(super) fn increment(&mut self) {
        let local = self.source.argument(0);
        let slot = self.local_for_writing(local);
        let amount = self.reg_or_immediate(self.argument(1), W32);
        if let Some(Value::Reg(copy)) = self.stack.copy_of(local) {
            self.masm.add(W32, copy, amount);
            self.masm.store(W32, slot, copy);
        } else {
            self.masm.add(W32, slot, amount);
        }
    }

    pub(super) fn shuffle(&mut self, op: StackOp) {
        let (popped, pushed) = op.shuffle();
        if pushed.is_empty() {
            return self.discard(popped);
        }
        let mut values = [Value::Second; 4];
        for value in values[..popped].iter_mut().rev() {
            *value = match self.pop(W32) {
                slot @ Value::Slot(_) => Value::Reg(self.reg(slot, W64)),
                value => value,
            };
        }
        for &index in pushed {
            self.push(W32, values[index]);
        }
    }
}
