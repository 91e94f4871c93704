//! The ways into a frame other than dispatch. Each is shared by all methods of one shape.

use std::mem::offset_of;
use std::sync::LazyLock;

use ijen_abi::MethodHeader;
use ijen_abi::frame::ENTERING;
use ijen_classfile::Kind;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Top;
use super::source::Cells;
use crate::convention::{Location, Locations};
use crate::emitter::{Emitter, METHOD, POSITION};
use crate::masm::Width::{W16, W32, W64};
use crate::masm::*;
use crate::method::FRAME_SIZE;
use crate::ops::{Prologue, callee_entry};
use crate::slow_paths::SlowPath;
use crate::step::{Locking, Shape};
use crate::stubs::{self, Linker};

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Entry {
    Interpreted {
        shape: Shape,
        locking: Locking,
        counts: bool,
    },
    /// A native or abstract method.
    WithoutBytecode(Shape),
    MethodHandle(Linker, Shape),
    /// Drops a frame that is being entered and makes its call again.
    Again(Shape),
    /// Where a callee returns to an interpreter frame that did not make the call itself.
    AfterInvoke {
        length: u8,
        result: Option<Kind>,
    },
}

static ENTRIES: LazyLock<Mutex<FxHashMap<Entry, usize>>> = LazyLock::new(Mutex::default);

pub fn entry(entry: Entry) -> usize {
    *ENTRIES.lock().entry(entry).or_insert_with_key(|entry| {
        let mut e = Emitter::entered_with(Top::InMemory);
        match *entry {
            Entry::Interpreted { ref shape, locking, counts } => e.enter_interpreter(shape, locking, counts),
            Entry::WithoutBytecode(ref shape) => e.call_native(shape),
            Entry::MethodHandle(linker, ref shape) => stubs::link_method_handle(&mut e.masm, linker, shape),
            Entry::Again(ref shape) => call_again(&mut e.masm, shape),
            Entry::AfterInvoke { length, result } => {
                e.after_call(result);
                e.advance(length);
                e.dispatch_next();
            }
        }
        stubs::install(e.masm).address()
    })
}

/// The start of a native method's entry, whose frame has so many slots after the arguments.
pub fn enter_native_frame(shape: &Shape, more_slots: usize) -> Masm {
    let mut e = Emitter::entered_with(Top::InMemory);
    e.enter_without_bytecode(shape, more_slots);
    e.masm
}

impl Emitter<Cells> {
    fn enter_interpreter(&mut self, shape: &Shape, locking: Locking, counts: bool) {
        let field = |offset| Address::meta(CALLEE, offset);
        self.prologue(&Prologue { shape, locking, counts, frame_size: field(FRAME_SIZE).into() });
        self.masm.load(W32, CELL, field(offset_of!(MethodHeader, interpreter_code)));
        self.masm.load(W16, SLOTS_IN_USE, field(offset_of!(MethodHeader, max_locals)));
        self.masm.negate(W64, SLOTS_IN_USE);
        self.dispatch_next();
    }

    fn enter_without_bytecode(&mut self, shape: &Shape, more_slots: usize) {
        let frame_size = (crate::convention::frame_bytes(shape.slots() + more_slots) as i32).into();
        self.prologue(&Prologue { shape, locking: Locking::None, counts: false, frame_size });
        self.masm.store(W32, Address::header(POSITION), ENTERING as i32);
    }

    fn call_native(&mut self, shape: &Shape) {
        self.enter_without_bytecode(shape, 0);
        self.call_stub(SlowPath::InvokeNative, &[]);
        self.masm.bits_to_float(W64, FLOAT_RESULT, RESULT);
        self.masm.leave_frame();
        self.masm.ret();
    }
}

fn call_again(masm: &mut Masm, shape: &Shape) {
    for (kind, local, location) in Locations::of(&shape.0) {
        let (width, slot) = (Width::of(kind), Address::slot(local));
        match location {
            Location::Reg(reg) => masm.load(width, reg, slot),
            Location::Float(reg) => masm.load_float(width, reg, slot),
            // The collector has updated only the slot.
            Location::Stack(index) => masm.store(width, Address::incoming(index), slot),
        }
    }
    masm.load(W32, CALLEE, Address::header(METHOD));
    masm.leave_frame();
    masm.jump_through(callee_entry());
}
