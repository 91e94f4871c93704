//! What the templates keep per method, and a method's first call.

use std::mem::offset_of;
use std::sync::atomic::Ordering;

use ijen_abi::{MethodHeader, region};
use ijen_classfile::BasicType;
use ijen_runtime::{Arena, Class, MethodRef, vm};

use crate::convention::frame_bytes;
use crate::interpreter::{self, Entry};
use crate::select::Epilogue;
use crate::step::{Locking, Shape};
use crate::stubs::{self, Linker};

/// The offset of the first word of `template_data`, which holds [`frame_size`] for the interpreter's prologue.
pub const FRAME_SIZE: usize = offset_of!(MethodHeader, template_data);
/// The word of `template_data` that holds the id of the latest `MethodCode`.
pub const CODE: usize = 1;
/// The word that holds, once the interpreter profiles the method, how far each cell is from its twin. The twin of an
/// instruction's first cell holds the region offset of its counts.
pub const TWINS: usize = 2;

/// The bytes below the frame pointer in a frame of levels 0 to 3.
pub fn frame_size(method: MethodRef) -> usize {
    frame_bytes(usize::from(method.header.max_locals) + usize::from(method.header.max_stack))
}

pub fn record_frame_size(method: MethodRef) {
    method.header.template_data[0].store(frame_size(method) as u32, Ordering::Relaxed);
}

pub fn arena(method: MethodRef) -> &'static Arena {
    method.holder().cohort().arena()
}

pub fn shape(method: MethodRef) -> Shape {
    Shape::of(&method.descriptor, !method.access.is_static())
}

pub fn epilogue(method: MethodRef) -> Epilogue {
    let locking = match (method.access.is_synchronized(), method.access.is_static()) {
        (true, true) => Locking::Mirror,
        (true, false) => Locking::Receiver,
        _ if method.uses_locks() => Locking::Blocks,
        _ => Locking::None,
    };
    Epilogue { result: method.return_type, locking }
}

pub fn boolean_array_class() -> u32 {
    Class::primitive(BasicType::Boolean).array_class().expect("arrays of primitives are among the first classes").id()
}

/// What the method's entry cell holds while it is not compiled.
pub fn interpreter_entry(method: MethodRef) -> u32 {
    let shape = shape(method);
    let address = if let Some(entry) = method.enabled_intrinsic().and_then(stubs::elementary_entry) {
        entry
    } else if !method.bytecode().is_empty() {
        interpreter::cells_of(method);
        interpreter::entry(Entry::Interpreted { shape, locking: epilogue(method).locking, counts: true })
    } else if let Some(linker) = method.intrinsic.and_then(Linker::of) {
        interpreter::entry(Entry::MethodHandle(linker, shape))
    } else {
        let ordinary = interpreter::entry(Entry::WithoutBytecode(shape));
        method.intrinsic.and_then(|intrinsic| stubs::accelerate(intrinsic, ordinary)).unwrap_or(ordinary)
    };
    region::offset(address)
}

/// Readies a method with bytecode to stay interpreted: joins its instructions into runs, and stops its counting, which
/// threads would fight over. The caller stores the answer in the entry cell.
pub fn settle_in_interpreter(method: MethodRef) -> u32 {
    interpreter::settle(method);
    let entry = Entry::Interpreted { shape: shape(method), locking: epilogue(method).locking, counts: false };
    region::offset(interpreter::entry(entry))
}

/// Makes the interpreter count in the method's profile as level 3 does, in the frames that are running too.
pub fn profile_in_interpreter(method: MethodRef) -> u32 {
    interpreter::start_profiling(method);
    interpreter_entry(method)
}

/// Called by the stub that every entry cell starts at.
pub extern "C" fn link(method: MethodRef) {
    let unlinked = region::STUB_CODE.start as u32;
    // Another thread may have got further meanwhile.
    let set_entry =
        |entry| _ = method.header.entry.compare_exchange(unlinked, entry, Ordering::AcqRel, Ordering::Acquire);
    if !method.has_room_to_run() {
        // Nothing can collect or throw without a frame. This entry makes one and calls the runtime.
        return set_entry(region::offset(interpreter::entry(Entry::WithoutBytecode(shape(method)))));
    }
    vm().executor().on_first_call(method);
    if method.header.entry.load(Ordering::Acquire) == unlinked {
        set_entry(interpreter_entry(method));
    }
}
