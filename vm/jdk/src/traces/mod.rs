//! Stack traces: what a `Throwable` records, and how that becomes `StackTraceElement`s.
//!
//! A `backtrace` is an `int[]`: whether its innermost frame was left out as hidden, then a method id and a bytecode
//! index for each frame. If some of their classes could be unloaded, it is an `Object[]` of that and their mirrors.

pub mod walker;

use ijen_classfile::BasicType;
use ijen_classfile::analysis::null_pointer_message;
use ijen_runtime::{Activation, ClassRef, Handle, JResult, MethodFlags, MethodRef, Thread};
use smallvec::{SmallVec, smallvec};

use crate::natives::{Natives, natives};
use crate::reflect::{boot_fields, name_of};
use crate::{java, library, management};

const NATIVE_LINE: i32 = -2;
const UNKNOWN_LINE: i32 = -1;

boot_fields!("java/lang/Throwable": BACKTRACE "backtrace", DEPTH "depth");
boot_fields!("java/lang/ClassLoader": LOADER_NAME "name");

mod element {
    crate::reflect::boot_fields!("java/lang/StackTraceElement":
        CLASS "declaringClassObject", LOADER_NAME "classLoaderName", MODULE_NAME "moduleName",
        MODULE_VERSION "moduleVersion", CLASS_NAME "declaringClass", METHOD_NAME "methodName", FILE_NAME "fileName",
        LINE "lineNumber");
}

pub const NATIVES: Natives = natives! {
    "java/lang/Throwable" {
        "fillInStackTrace" => fill_in,
    }
    "java/lang/StackTraceElement" {
        "initStackTraceElements" => describe_all,
    }
    "java/lang/NullPointerException" {
        "getExtendedNPEMessage" => explain_null,
    }
};

/// Of `Throwable`s and `Thread.getStackTrace`. Dumps of threads have no limit.
pub fn max_depth() -> usize {
    match library().config.traces.max_depth {
        0 => usize::MAX,
        depth => depth,
    }
}

/// Whether traces leave the method's frames out.
pub fn is_hidden(method: MethodRef) -> bool {
    is_plumbing(method) && !library().config.traces.shows_hidden_frames
}

/// Such a method is nobody's caller, whether or not traces show it.
fn is_plumbing(method: MethodRef) -> bool {
    let enters_continuation = || *method.name == *b"enterSpecial" && method.holder().is_boot();
    method.flags.has(MethodFlags::HIDDEN) || method.holder().is_hidden || enters_continuation()
}

fn fill_in(thread: &mut Thread, throwable: Handle) -> Handle {
    if !library().config.traces.in_throwables {
        return throwable;
    }
    let (class, max_depth) = (throwable.class(), max_depth());
    let is_own = |name: &'static [u8]| {
        move |frame: &Activation| *frame.method.name == *name && class.is_subtype_of(frame.method.holder())
    };
    let all = thread.activations().skip_while(is_own(b"fillInStackTrace")).skip_while(is_own(b"<init>"));
    let mut words: SmallVec<[u32; 128]> = smallvec![0];
    let mut unloadable = Vec::new();
    for Activation { method, bci } in all {
        if is_hidden(method) {
            words[0] |= u32::from(words.len() == 1);
        } else if words.len() / 2 < max_depth {
            words.push(method.id());
            words.push(bci);
            if !method.holder().is_permanent && unloadable.last() != Some(&method.holder()) {
                unloadable.push(method.holder());
            }
        } else {
            break;
        }
    }
    // With no room for the trace, the exception still matters more than the lack of room.
    let backtrace = new_backtrace(thread, &words, &unloadable).map_err(|thrown| thread.catch(thrown)).ok();
    throwable.set_ref(BACKTRACE.offset(), backtrace);
    throwable.set(DEPTH.offset(), backtrace.map_or(0, |_| words.len() as u32 / 2));
    throwable
}

fn new_backtrace(thread: &mut Thread, words: &[u32], unloadable: &[ClassRef]) -> JResult<Handle> {
    let words = thread.new_primitive_array(BasicType::Int, words)?;
    if unloadable.is_empty() {
        return Ok(words);
    }
    let parts: Vec<Handle> = [words].into_iter().chain(unloadable.iter().map(|class| class.mirror())).collect();
    java::array(thread, "java/lang/Object", &parts, |_, &part| Ok(Some(part)))
}

fn words_of(thread: &Thread, backtrace: Handle) -> &[u32] {
    let is_wrapped = backtrace.class().component().is_some_and(|component| !component.is_primitive());
    is_wrapped.then(|| backtrace.element(thread, 0)).flatten().unwrap_or(backtrace).elements(thread)
}

fn recorded(thread: &Thread, backtrace: Handle, index: usize) -> Option<Activation> {
    let &[method, bci] = words_of(thread, backtrace)[1..].as_chunks().0.get(index)?;
    // SAFETY: `fill_in` stored the id of a method.
    Some(Activation { method: unsafe { MethodRef::from_id(method) }?, bci })
}

fn describe_all(thread: &mut Thread, elements: Handle, backtrace: Option<Handle>) -> JResult<()> {
    (0..elements.length()).try_for_each(|index| {
        thread.scope(|thread| {
            let frame = backtrace.and_then(|backtrace| recorded(thread, backtrace, index));
            let pair = elements.element(thread, index).zip(frame);
            pair.map_or(Ok(()), |(element, frame)| describe(thread, element, frame))
        })
    })
}

/// Fills in a `StackTraceElement`.
fn describe(thread: &mut Thread, element: Handle, Activation { method, bci }: Activation) -> JResult<()> {
    let class = method.holder();
    let mut intern = |text: Option<&[u8]>| text.map(|text| thread.intern_mutf8(text)).transpose();
    element.set_ref(element::METHOD_NAME.offset(), intern(Some(&method.name))?);
    element.set_ref(element::FILE_NAME.offset(), intern(class.source_file.as_deref())?);
    let module = class.module();
    for (field, text) in [(&element::MODULE_NAME, module.name.as_deref()), (&element::MODULE_VERSION, module.version())]
    {
        element.set_ref(field.offset(), intern(text.map(ijen_classfile::mutf8::from_str).as_deref())?);
    }
    element.set_ref(element::CLASS.offset(), Some(class.mirror()));
    element.set_ref(element::CLASS_NAME.offset(), Some(name_of(thread, class)?));
    let loader_name = class.loader().object().and_then(|loader| loader.get_ref(thread, LOADER_NAME.offset()));
    element.set_ref(element::LOADER_NAME.offset(), loader_name);
    let line = if method.declared_access().is_native() {
        NATIVE_LINE
    } else {
        method.line_at(bci).map_or(UNKNOWN_LINE, i32::from)
    };
    element.set(element::LINE.offset(), line);
    Ok(())
}

/// The `StackTraceElement[]` for a thread's frames, innermost first.
pub fn elements(thread: &mut Thread, frames: &[Activation]) -> JResult<Handle> {
    let shown: Vec<_> = frames.iter().filter(|frame| !is_hidden(frame.method)).collect();
    java::array(thread, "java/lang/StackTraceElement", &shown, |thread, &&frame| {
        let element = thread.new_instance(element::CLASS.get().holder())?;
        describe(thread, element, frame).map(|()| Some(element))
    })
}

fn explain_null(thread: &mut Thread, exception: Handle) -> JResult<Option<Handle>> {
    let changed = management::changed_switch("ShowCodeDetailsInExceptionMessages");
    if !changed.unwrap_or(library().config.traces.explains_null) {
        return Ok(None);
    }
    let backtrace = exception.get_ref(thread, BACKTRACE.offset());
    let visible = backtrace.filter(|&backtrace| words_of(thread, backtrace)[0] == 0);
    let message = visible.and_then(|backtrace| {
        let Activation { method, bci } = recorded(thread, backtrace, 0)?;
        let file = method.holder().class_file()?;
        let code = file.methods[usize::from(method.index)].code.as_ref()?;
        // The names are for the code as it was written, before any subroutines were inlined.
        let names = if code.bytecode == method.bytecode() { code.local_variables() } else { Default::default() };
        null_pointer_message(method.view(), names, bci)
    });
    message.map(|text| thread.new_string(&text)).transpose()
}
