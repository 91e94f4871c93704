//! The functions that generated code calls through exit stubs.
//!
//! They trust their arguments as generated code gives them: references are valid, and ids are those of classes.

use std::sync::atomic::Ordering;

use ijen_abi::Ref;
use ijen_abi::frame::{REPLACED, SLOT_SIZE};
use ijen_classfile::{Instruction, InvokeKind, decode};
use ijen_runtime::{ClassRef, Handle, HotLoop, HotMethod, JResult, TemplateFrame, Thread, vm};
use smallvec::SmallVec;

use crate::compiler::{self, Level};
use crate::interpreter::{self, Entry};
use crate::stubs::stubs;
use crate::{method, resume};

macro_rules! slow_paths {
    ($($(#[$doc:meta])* $name:ident($thread:ident $(, $argument:ident: $type:ty)*) $body:block)*) => {
        /// Each variant's comment lists its arguments.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub enum SlowPath {
            $($(#[$doc])* $name,)*
        }

        impl SlowPath {
            pub(crate) const ALL: [SlowPath; [$(SlowPath::$name),*].len()] = [$(SlowPath::$name),*];

            /// The address of an `extern "C" fn(&mut Thread, ...) -> u64`, for [`crate::exit_stub`].
            pub fn function(self) -> usize {
                match self {$(
                    SlowPath::$name => {
                        extern "C" fn function(thread: &mut Thread $(, $argument: $type)*) -> u64 {
                            thread.scope(|$thread| -> JResult<u64> { $body }).unwrap_or(0)
                        }
                        function as *const () as usize
                    }
                )*}
            }
        }
    };
}

slow_paths! {
    /// The stack pointer that a prologue wants.
    CheckStack(thread, stack_pointer: usize) { thread.on_stack_limit(stack_pointer).map(nothing) }
    /// None.
    Poll(thread) { thread.on_poll().map(nothing) }
    /// The class.
    Initialize(thread, class: ClassRef) { thread.initialize(class).map(nothing) }
    /// The class.
    NewInstance(thread, class: ClassRef) { thread.new_instance(class).map(reference) }
    /// The object.
    RegisterFinalizer(thread, object: Ref) {
        let object = non_null(thread, object)?;
        thread.register_if_finalizable(object).map(nothing)
    }
    /// The array's class and its length.
    NewArray(thread, class: ClassRef, length: i32) { thread.new_array(class, length).map(reference) }
    /// The array's class, the number of lengths, and the address of the first. They descend, like slots.
    NewMultiArray(thread, class: ClassRef, dimensions: u32, first: usize) {
        // SAFETY: the caller has put that many lengths there.
        let length = |index| unsafe { ((first - index * SLOT_SIZE as usize) as *const i32).read() };
        let lengths: SmallVec<[i32; 4]> = (0..dimensions as usize).map(length).collect();
        thread.new_multi_array(class, &lengths).map(reference)
    }
    /// The object.
    MonitorEnter(thread, object: Ref) {
        let object = non_null(thread, object)?;
        // SAFETY: no frame from the stub to here has anything to drop.
        unsafe { thread.monitor_enter_or_unmount(object) };
        Ok(0)
    }
    /// The object.
    MonitorExit(thread, object: Ref) {
        let object = non_null(thread, object)?;
        thread.monitor_exit(object).map(nothing)
    }
    /// The exception, or null.
    Throw(thread, exception: Ref) {
        let exception = non_null(thread, exception)?;
        Err(thread.throw_object(exception))
    }
    /// None: the exception is pending already.
    Rethrow(thread) { thread.check().map(nothing) }
    /// None.
    ThrowNullPointer(thread) { Err(thread.throw_null_pointer()) }
    /// The index and the length.
    ThrowIndex(thread, index: i32, length: i32) { Err(thread.throw_array_index(index, length)) }
    /// The index and the array.
    ThrowElement(thread, index: i32, array: Ref) {
        let length = non_null(thread, array)?.length();
        Err(thread.throw_array_index(index, length as i32))
    }
    /// None.
    ThrowDivision(thread) { Err(thread.throw_division_by_zero()) }
    /// The object and the class.
    ThrowCast(thread, object: Ref, class: ClassRef) {
        let actual = non_null(thread, object)?.class();
        Err(thread.throw_class_cast(actual, class))
    }
    /// The object.
    ThrowArrayStore(thread, object: Ref) {
        let class = non_null(thread, object)?.class();
        Err(thread.throw_array_store(class))
    }

    /// For template frames, as are all that follow. The receiver's class and the interface that it lacks.
    ThrowWrongReceiver(thread, class: ClassRef, interface: ClassRef) {
        let frame = caller(thread);
        let kind = match frame.bci().map(|bci| decode(frame.method().bytecode(), bci).0) {
            Some(Instruction::Invoke(kind, _)) => kind,
            _ => InvokeKind::Interface,
        };
        Err(thread.throw_wrong_receiver(kind, class, interface))
    }
    /// The object.
    FrameMonitorExit(thread, object: Ref) {
        let object = non_null(thread, object)?;
        thread.monitor_exit_in_frame(caller(thread), object).map(nothing)
    }
    /// None.
    ReleaseFrameLocks(thread) { thread.leave_locks(caller(thread)).map(nothing) }
    /// None.
    InvokeNative(thread) { ijen_runtime::invoke_native(thread, caller(thread)) }
    /// None.
    Quicken(thread) {
        let frame = caller(thread);
        interpreter::quicken(thread, frame.method(), current_bci(frame)).map(nothing)
    }
    /// None.
    Trace(thread) {
        let frame = caller(thread);
        compiler::watch::TRACER.wait()(thread, frame, current_bci(frame));
        Ok(0)
    }
    /// The end of the site's jump, the slots in use and the level.
    LinkSite(thread, end: u32, depth: i32, level: Level) {
        let frame = caller(thread);
        let bci = current_bci(frame);
        // SAFETY: only a site calls this.
        let code = unsafe { compiler::link_site(thread, frame.method(), bci, end, depth, level) }?;
        Ok(code.unwrap_or_else(|| resume::interpret_at(frame, bci, depth as usize)) as u64)
    }
    /// As for `CheckStack`, from a prologue that counts.
    MethodEvent(thread, stack_pointer: usize) { method_event(thread, stack_pointer) }
    /// None.
    LoopEvent(thread) { loop_event(thread).map(|address| address as u64) }
}

impl SlowPath {
    pub(crate) fn stub(self) -> usize {
        stubs().slow_paths[self as usize]
    }

    /// Whether a result other than zero is an address to go on at, in the caller's frame.
    pub(crate) fn may_redirect(self) -> bool {
        matches!(self, SlowPath::LinkSite | SlowPath::MethodEvent | SlowPath::LoopEvent)
    }
}

fn nothing((): ()) -> u64 {
    0
}

fn reference(object: Handle) -> u64 {
    ijen_runtime::Value::from(object).to_bits()
}

fn non_null(thread: &mut Thread, object: Ref) -> JResult<Handle> {
    // SAFETY: generated code has just passed the reference.
    let object = unsafe { thread.root(object) };
    thread.non_null(object)
}

/// The template frame that called the slow path.
fn caller(thread: &Thread) -> TemplateFrame {
    // SAFETY: an exit frame starts with its caller's frame pointer, and that frame waits until the slow path ends.
    unsafe { TemplateFrame::at((thread.header.exit_frame.get() as *const usize).read()) }
}

fn current_bci(frame: TemplateFrame) -> u32 {
    frame.bci().expect("an instruction is running")
}

fn is_below_limit(thread: &Thread, stack_pointer: usize) -> bool {
    stack_pointer < thread.header.stack_limit.load(Ordering::Relaxed)
}

fn method_event(thread: &mut Thread, stack_pointer: usize) -> JResult<u64> {
    if is_below_limit(thread, stack_pointer) {
        thread.on_stack_limit(stack_pointer)?;
    }
    let frame = caller(thread);
    let is_hot = frame.method().header.call_budget.load(Ordering::Relaxed) < 0;
    if is_hot && vm().executor().on_hot_method(thread, frame) == HotMethod::EnterAgain {
        return Ok(interpreter::entry(Entry::Again(method::shape(frame.method()))) as u64);
    }
    Ok(0)
}

fn loop_event(thread: &mut Thread) -> JResult<usize> {
    let frame = caller(thread);
    if is_below_limit(thread, frame.fp()) {
        thread.on_poll()?;
    }
    if frame.method().header.loop_budget.load(Ordering::Relaxed) >= 0 {
        return Ok(0);
    }
    Ok(match vm().executor().on_hot_loop(thread, frame) {
        HotLoop::Continue => 0,
        HotLoop::Switch(address) => address,
        HotLoop::Osr(code) => {
            resume::edit_header(frame, |header| header.position = REPLACED);
            thread.header.result.set(code as u64);
            stubs().enter_osr
        }
    })
}
