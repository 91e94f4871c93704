//! The stubs through which level 4 code calls the runtime. Most share their Rust side with the templates.

use std::sync::LazyLock;

use ijen_abi::{Ref, region};
use ijen_classfile::{Instruction, InvokeKind, decode};
use ijen_codegen::Routine;
use ijen_optimizer::ir::{ClassId, Exception};
use ijen_runtime::errors::{NEGATIVE_ARRAY_SIZE, OUT_OF_MEMORY};
use ijen_runtime::{ClassRef, Handle, JResult, Thread, Value};
use ijen_templates::{Convention, OnException, SlowPath, exit_stub};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{class_of, deoptimize_on_return, link};

/// The region offset of a routine's stub, which is generated when first asked for.
pub fn stub(routine: Routine) -> u32 {
    static STUBS: LazyLock<Mutex<FxHashMap<Routine, u32>>> = LazyLock::new(Mutex::default);
    *STUBS.lock().entry(routine).or_insert_with(|| region::offset(generate(routine)))
}

fn generate(routine: Routine) -> usize {
    let own = |function: *const ()| function as usize;
    let function = match routine {
        Routine::CheckStack => SlowPath::CheckStack.function(),
        Routine::Poll => SlowPath::Poll.function(),
        Routine::New => own(new_instance as _),
        Routine::NewArray => own(new_array as _),
        Routine::NewMultiArray => SlowPath::NewMultiArray.function(),
        Routine::MonitorEnter => SlowPath::MonitorEnter.function(),
        Routine::MonitorExit => SlowPath::MonitorExit.function(),
        Routine::Link => own(link::link as _),
        Routine::Select => own(link::select as _),
        Routine::RejectReceiver => own(reject_receiver as _),
        Routine::Throw => SlowPath::Throw.function(),
        Routine::Raise(Exception::NullPointer) => SlowPath::ThrowNullPointer.function(),
        Routine::Raise(Exception::DivisionByZero) => SlowPath::ThrowDivision.function(),
        Routine::Raise(Exception::IndexOutOfBounds) => SlowPath::ThrowIndex.function(),
        Routine::Raise(Exception::ClassCast) => SlowPath::ThrowCast.function(),
        Routine::Raise(Exception::ArrayStore) => SlowPath::ThrowArrayStore.function(),
        Routine::Raise(Exception::NegativeArraySize) => own(throw_negative_array_size as _),
    };
    let convention = if routine.preserves_registers() { Convention::PreserveAll } else { Convention::Winch };
    let never_throws = matches!(routine, Routine::MonitorExit | Routine::Select);
    exit_stub(function, convention, if never_throws { OnException::Return } else { OnException::Unwind })
}

/// A handle for an object that compiled code has just passed.
pub(super) fn object(thread: &Thread, reference: Ref) -> Handle {
    // SAFETY: nothing has collected since the call.
    unsafe { thread.root(reference) }.expect("compiled code has checked for null")
}

extern "C" fn new_instance(thread: &mut Thread, class: ClassRef) -> u64 {
    allocate(thread, |thread| thread.new_instance(class))
}

extern "C" fn new_array(thread: &mut Thread, class: ClassRef, length: i32) -> u64 {
    allocate(thread, |thread| thread.new_array(class, length))
}

/// Escape analysis moves allocations, also out of a `try` block. So compiled code does not throw when the heap is full.
/// It starts the instruction over in the interpreter, and the error comes from an allocation in its own place.
fn allocate(thread: &mut Thread, make: impl FnOnce(&mut Thread) -> JResult<Handle>) -> u64 {
    thread.scope(|thread| match make(thread) {
        Ok(object) => Value::from(object).to_bits(),
        Err(thrown) if thread.is_pending(OUT_OF_MEMORY) => {
            thread.catch(thrown);
            let frame = thread.frames().next().expect("an optimized frame is the caller");
            deoptimize_on_return(thread, frame);
            0
        }
        Err(_) => 0,
    })
}

extern "C" fn reject_receiver(thread: &mut Thread, required: u32, receiver: Ref) {
    thread.scope(|thread| {
        let caller = thread.activations().next().expect("a Java method makes the call");
        let is_special =
            matches!(decode(caller.method.bytecode(), caller.bci).0, Instruction::Invoke(InvokeKind::Special, _));
        let kind = if is_special { InvokeKind::Special } else { InvokeKind::Interface };
        let _ = thread.throw_wrong_receiver(kind, object(thread, receiver).class(), class_of(ClassId(required)));
    });
}

extern "C" fn throw_negative_array_size(thread: &mut Thread, length: i32) {
    let _ = thread.scope(|thread| thread.throw(NEGATIVE_ARRAY_SIZE, length));
}
