//! Going on in a template frame that did not get there by itself: at a handler, or after deoptimization.

use ijen_abi::frame::{CELL_SHIFT, ENTERING, HEADER_OFFSET, THROWING, TemplateHeader};
use ijen_classfile::{Instruction, MethodDescriptor, decode};
use ijen_runtime::{Catch, MethodRef, TemplateFrame, Thread};

use crate::compiler::MethodCode;
use crate::interpreter::{self, Entry};
use crate::method;
use crate::stubs::stubs;

/// The position and the saved slot count of an interpreter frame before the instruction at `bci`.
fn interpreter_state(method: MethodRef, bci: u32, slots_in_use: usize) -> (u32, u32) {
    (interpreter::cells_of(method) + (bci << CELL_SHIFT), (slots_in_use as u32).wrapping_neg())
}

/// Readies a frame whose values are in their slots for the interpreter, and returns the address to jump to.
pub fn interpret_at(frame: TemplateFrame, bci: u32, slots_in_use: usize) -> usize {
    let state = interpreter_state(frame.method(), bci, slots_in_use);
    edit_header(frame, |header| (header.position, header.scratch) = state);
    stubs().interpret
}

pub fn edit_header(frame: TemplateFrame, edit: impl FnOnce(&mut TemplateHeader)) {
    // SAFETY: the frame is a waiting one of this thread, which is running, so no other thread reads it.
    edit(unsafe { &mut *(frame.fp().wrapping_add_signed(HEADER_OFFSET as isize) as *mut TemplateHeader) });
}

#[repr(C)]
pub struct Continuation {
    pub frame_pointer: usize,
    pub stack_pointer: usize,
    pub code: usize,
}

/// Unwinds for the pending exception.
pub extern "C" fn find_handler(thread: &mut Thread, continuation: &mut std::mem::MaybeUninit<Continuation>) {
    // A loop may close through a handler alone.
    thread.poll();
    let (frame_pointer, stack_pointer, code) = match ijen_runtime::unwind(thread) {
        Catch::Template { frame, handler: bci } => {
            let method = frame.method();
            let first_operand = method.header.max_locals;
            frame.slot(first_operand.into()).set(thread.header.exception.take().0.into());
            let compiled = MethodCode::of(method).and_then(|code| code.entry_at(bci));
            let code = compiled.unwrap_or_else(|| interpret_at(frame, bci, usize::from(first_operand) + 1));
            (frame.fp(), frame.fp() - method::frame_size(method), code)
        }
        Catch::Optimized { fp, sp, address } => (fp, sp, address),
        // The stub finds its stack pointer from its frame pointer; this one keeps its saved registers safe till then.
        Catch::Entry { fp } => (fp, thread.header.exit_frame.get(), stubs().entry_return),
    };
    continuation.write(Continuation { frame_pointer, stack_pointer, code });
}

/// The state of one method for [`resume`]. 32-bit values are zero-extended, and a long or double lies in the first of its
/// two slots.
#[derive(Clone, Copy, Debug)]
pub struct FrameImage<'a> {
    pub method: MethodRef,
    pub bci: u32,
    pub locals: &'a [u64],
    pub stack: &'a [u64],
    /// As in `TemplateHeader`.
    pub lock_base: u32,
}

/// How the innermost frame goes on. The others wait in a call, whose arguments their stacks lack.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Resume {
    /// With the instruction at its index.
    Execute,
    /// With the instruction after that one, whose result is on the stack.
    Next,
    /// By throwing the thread's pending exception.
    Rethrow,
    /// By throwing it at the caller, whatever handlers the method has. The frame must hold no lock.
    Leave,
}

/// Follows the words that the deoptimization stub pushes onto the stack.
#[repr(C)]
pub struct Image {
    /// The address on the stack just above the words.
    pub top: usize,
    pub word_count: usize,
    pub frame_pointer: usize,
    pub code: usize,
}

/// The answer that a deoptimization stub expects. It holds references, so nothing may collect once it is made.
#[repr(transparent)]
pub struct Resumption(*const Image);

/// Replaces the frame at `frame_pointer`, and all that it called, by interpreter frames, given outermost first.
pub fn resume(thread: &Thread, frame_pointer: usize, frames: &[FrameImage], how: Resume) -> Resumption {
    let (innermost, callers) = frames.split_last().expect("there is a frame to resume");
    let words = &mut *thread.resumption.borrow_mut();
    // In the order of pushing.
    words.clear();
    let mut current = frame_pointer;
    for caller in callers {
        push_frame(words, caller, caller.bci, 0);
        words.extend([return_address(caller) as u64, current as u64]);
        current = frame_pointer - 8 * words.len();
    }
    let (bci, flags, code) = match how {
        Resume::Execute => (innermost.bci, 0, stubs().interpret),
        Resume::Next => (decode(innermost.method.bytecode(), innermost.bci).1, 0, stubs().interpret),
        Resume::Rethrow => (innermost.bci, THROWING, stubs().rethrow),
        Resume::Leave => (innermost.bci, ENTERING, stubs().rethrow),
    };
    push_frame(words, innermost, bci, flags);
    // The image itself follows the words, so that it lasts as long as they do.
    words.reverse();
    let word_count = words.len();
    words.extend([frame_pointer, word_count, current, code].map(|word| word as u64));
    Resumption(words[word_count..].as_ptr().cast())
}

fn push_frame(words: &mut Vec<u64>, frame: &FrameImage, bci: u32, flags: u32) {
    let (method, start) = (frame.method, words.len());
    let max_locals = usize::from(method.header.max_locals);
    let (position, scratch) = interpreter_state(method, bci, max_locals + frame.stack.len());
    let header =
        TemplateHeader { scratch, lock_base: frame.lock_base, position: position | flags, method: method.id() };
    // SAFETY: the header is four 32-bit integers.
    let [low, high] = unsafe { std::mem::transmute::<TemplateHeader, [u64; 2]>(header) };
    words.extend([high, low]);
    words.extend(frame.locals.iter().copied().chain(std::iter::repeat(0)).take(max_locals));
    words.extend(frame.stack);
    words.resize(start + method::frame_size(method) / 8, 0);
}

fn return_address(caller: &FrameImage) -> usize {
    let view = caller.method.view();
    let (Instruction::Invoke(_, index) | Instruction::InvokeDynamic(index), next) = decode(view.bytecode, caller.bci)
    else {
        panic!("{:?} has a callee but no call at {}", caller.method, caller.bci);
    };
    let result = MethodDescriptor(view.pool.descriptor(index)).return_type().basic_type().kind();
    interpreter::entry(Entry::AfterInvoke { length: (next - caller.bci) as u8, result })
}
