//! `StackWalker`. The library asks for frames in batches, while the native that began the walk is still on the stack.

use ijen_runtime::{Activation, BootMethod, Handle, JResult, MethodFlags, MethodRef, Thread, Value};

use super::{describe, is_hidden, is_plumbing};
use crate::invoke::member_name::{CALLER_SENSITIVE, HIDDEN_MEMBER};
use crate::natives::{Natives, natives, yes};
use crate::reflect::boot_fields;
use crate::reflect::members::METHOD_MODIFIERS;

const CLASS_INFO_ONLY: i32 = 0x2;
const SHOW_HIDDEN_FRAMES: i32 = 0x20;
const FILL_LIVE_STACK_FRAMES: i32 = 0x100;

boot_fields!("java/lang/ClassFrameInfo": MEMBER "classOrMemberName", FLAGS "flags");
boot_fields!("java/lang/StackFrameInfo": NAME "name", TYPE "type", BCI "bci");
boot_fields!("java/lang/invoke/ResolvedMethodName": HOLDER "vmholder", TARGET "vmtarget");

static CONSUME: BootMethod =
    BootMethod::new("java/lang/StackStreamFactory$AbstractStackWalker", "doStackWalk", "(JIIII)Ljava/lang/Object;");

pub const NATIVES: Natives = natives! {
    "java/lang/StackStreamFactory" {
        "checkStackWalkModes" => yes,
    }
    "java/lang/StackStreamFactory$AbstractStackWalker" {
        "callStackWalk" => begin,
        "fetchStackFrames" => fetch,
        "setContinuation" => crate::natives::nothing,
    }
    "java/lang/StackFrameInfo" {
        "expandStackFrameInfo" => expand,
    }
    "java/lang/StackTraceElement" {
        "initStackTraceElement" => |thread: &mut Thread, element: Handle, info: Handle| {
            activation_of(thread, info).and_then(|frame| describe(thread, element, frame))
        },
    }
};

/// The frames that a walk has yet to report. The library knows its address as the walk's anchor.
type Walk<'a> = &'a mut dyn Iterator<Item = Activation>;

#[expect(clippy::too_many_arguments, reason = "the native has these parameters")]
fn begin(
    thread: &mut Thread,
    walker: Handle,
    mode: i32,
    skip: i32,
    _scope: Option<Handle>,
    continuation: Option<Handle>,
    end: i32,
    start: i32,
    buffer: Handle,
) -> JResult<Value> {
    if mode & FILL_LIVE_STACK_FRAMES != 0 {
        return Err(thread.throw("java/lang/UnsupportedOperationException", "LiveStackFrame"));
    }
    let consume = CONSUME.get();
    let is_machinery = |frame: &Activation| {
        let class = frame.method.holder();
        class.is_subtype_of(consume.holder()) || *class.name == *b"java/lang/StackWalker"
    };
    let is_shown = |frame: &Activation| mode & SHOW_HIDDEN_FRAMES != 0 || !is_hidden(frame.method);
    let frozen = continuation.map(|continuation| thread.frozen_activations(continuation));
    let own = frozen.is_none().then(|| thread.state().activations()).into_iter().flatten();
    let mut frames =
        own.chain(frozen.into_iter().flatten()).skip_while(is_machinery).skip(skip as usize).filter(is_shown);
    let mut walk: Walk = &mut frames;
    let count = fill(thread, walk, mode, buffer, start..end)?;
    let anchor = Value::Long(&raw mut walk as i64);
    thread.call(consume, &[walker.into(), anchor, skip.into(), count.into(), start.into(), end.into()])
}

#[expect(clippy::too_many_arguments, reason = "the native has these parameters")]
fn fetch(
    thread: &mut Thread,
    _: Handle,
    mode: i32,
    anchor: i64,
    _: i32,
    end: i32,
    start: i32,
    buffer: Handle,
) -> JResult<i32> {
    // SAFETY: the library passes an anchor only on the thread that began the walk, and before `begin` has returned.
    fill(thread, unsafe { &mut **(anchor as *mut Walk) }, mode, buffer, start..end)
}

fn fill(thread: &mut Thread, walk: Walk, mode: i32, buffer: Handle, range: std::ops::Range<i32>) -> JResult<i32> {
    range.zip(walk).try_fold(0, |count, (index, frame)| {
        thread.scope(|thread| {
            let info = thread.non_null(buffer.element(thread, index as usize))?;
            record(thread, info, frame, mode & CLASS_INFO_ONLY != 0).map(|()| count + 1)
        })
    })
}

fn record(thread: &mut Thread, info: Handle, Activation { method, bci }: Activation, class_only: bool) -> JResult<()> {
    let flags = i32::from(method.declared_access().0 & METHOD_MODIFIERS)
        | if method.flags.has(MethodFlags::CALLER_SENSITIVE) { CALLER_SENSITIVE } else { 0 }
        | if is_plumbing(method) { HIDDEN_MEMBER } else { 0 };
    info.set(FLAGS.offset(), info.get::<i32>(FLAGS.offset()) | flags);
    let mut member = method.holder().mirror();
    if !class_only {
        member = thread.new_instance(HOLDER.get().holder())?;
        member.set_ref(HOLDER.offset(), Some(method.holder().mirror()));
        member.set(TARGET.offset(), method.id());
        info.set(BCI.offset(), bci);
    }
    info.set_ref(MEMBER.offset(), Some(member));
    Ok(())
}

fn activation_of(thread: &mut Thread, info: Handle) -> JResult<Activation> {
    let member = thread.non_null(info.get_ref(thread, MEMBER.offset()))?;
    // SAFETY: `record` stored the id of a method, and the mirror beside it keeps the method's class loaded.
    let method = unsafe { MethodRef::from_id(member.get(TARGET.offset())) }.expect("a frame has a method");
    Ok(Activation { method, bci: info.get(BCI.offset()) })
}

fn expand(thread: &mut Thread, info: Handle) -> JResult<()> {
    let method = activation_of(thread, info)?.method;
    info.set_ref(NAME.offset(), Some(thread.intern_mutf8(&method.name)?));
    if info.get_ref(thread, TYPE.offset()).is_none() {
        info.set_ref(TYPE.offset(), Some(thread.new_string_mutf8(&method.descriptor)?));
    }
    Ok(())
}
