//! Calls are the only steps without bound, as each shape of signature has its own. Once they have used up their share of
//! the opcodes, further ones share an opcode per 65,536, and find their handler by the cell's short argument.

use std::sync::atomic::{AtomicUsize, Ordering};

use ijen_abi::region;
use rustc_hash::FxHashMap;

use super::Top;
use crate::code::STUB_SPACE;
use crate::emitter::Emitter;
use crate::step::{Op, Step};
use crate::stubs;

const TABLE_LENGTH: usize = 1 << 16;

#[derive(Default)]
pub(super) struct FarCalls {
    /// The region offset of each call's table, and its index there.
    places: FxHashMap<Step, (u32, u16)>,
    latest_table: u32,
}

impl FarCalls {
    /// The step that stands for `call`, and its short argument.
    pub fn stand_in(&mut self, call: &Step) -> (Step, u16) {
        let (table, index) = self.places.get(call).copied().unwrap_or_else(|| self.add(call));
        (Step::new(Op::FarCall(table), call.length), index)
    }

    fn add(&mut self, call: &Step) -> (u32, u16) {
        let index = self.places.len() % TABLE_LENGTH;
        if index == 0 {
            let table = STUB_SPACE.allocate(8 * TABLE_LENGTH).unwrap_or_else(|| stubs::out_of_stub_space());
            self.latest_table = region::offset(table.as_ptr() as usize);
        }
        let mut e = Emitter::entered_with(Top::InMemory);
        e.emit_and_advance(call);
        e.dispatch_next();
        // SAFETY: the table has this aligned entry, and is never freed.
        let entry = unsafe { AtomicUsize::from_ptr((region::address(self.latest_table) + 8 * index) as *mut usize) };
        entry.store(stubs::install(e.masm).address(), Ordering::Release);
        self.places.insert(call.clone(), (self.latest_table, index as u16));
        (self.latest_table, index as u16)
    }
}
