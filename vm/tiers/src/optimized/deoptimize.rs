//! Replacing an optimized frame by the interpreter frames that it stands for.
//!
//! It happens eagerly, when a guard fails and traps, or lazily, when a call returns or throws into a frame whose
//! return address was redirected. Either way the frame's values are in the homes that its site lists.

use std::sync::LazyLock;

use ijen_abi::LockEntry;
use ijen_classfile::BasicType;
use ijen_codegen::{Landing, Location, Removed, Returned, Scope, Site};
use ijen_optimizer::ir::{BOX_CACHE_OFFSET, Constant, Continuation, LOWEST_CACHED, Reason, Type};
use ijen_runtime::{Activation, Handle, JResult, MethodRef, Thread, Value};
use ijen_templates::{DeoptimizationStub, FrameImage, Resume, Resumption, deoptimization_stub, resume};

use super::{Installed, class_of, failures, method_of};
use crate::events::{self, Retirement};
use crate::progress::Progress;

/// A countdown ran out.
const FORCED: &str = "forced";
/// The frame's code was invalidated while it waited in a call.
const INVALIDATED: &str = "invalidated";
/// A slow path threw an error.
const ERROR: &str = "error";

/// Every reason that [`events::on_deoptimized`] may be given.
pub fn reason_names() -> impl Iterator<Item = &'static str> {
    Reason::ALL.into_iter().map(name_of).chain([FORCED, INVALIDATED, ERROR])
}

fn name_of(reason: Reason) -> &'static str {
    static NAMES: LazyLock<[String; Reason::ALL.len()]> =
        LazyLock::new(|| Reason::ALL.map(|reason| reason.to_string()));
    &NAMES[reason as usize]
}

pub(super) fn stub() -> DeoptimizationStub {
    static STUB: LazyLock<DeoptimizationStub> = LazyLock::new(|| deoptimization_stub(deoptimize));
    *STUB
}

/// The content of a slot or field, safe from the collector.
#[derive(Clone, Copy)]
enum Content {
    Value(Value),
    /// An index among the removed objects.
    Removed(usize),
}

/// An interpreter frame to be.
struct Pending {
    method: MethodRef,
    bci: u32,
    locals: Vec<Content>,
    stack: Vec<Content>,
    locks: Vec<Content>,
    untaken_locks: u32,
}

impl Pending {
    /// Each lock, and whether the code took it.
    fn locks(&self) -> impl Iterator<Item = (Content, bool)> {
        (self.locks.iter().zip(0..)).map(|(&lock, index)| {
            (lock, matches!(lock, Content::Value(_)) && self.untaken_locks.unbounded_shr(index) & 1 == 0)
        })
    }
}

/// Reads an optimized frame. Nothing may collect while it does.
struct Reader<'a> {
    thread: &'a Thread,
    installed: &'a Installed,
    fp: usize,
    removed: &'a [Removed],
}

impl Reader<'_> {
    fn value(&self, ty: Type, bits: u64) -> Value {
        let of = match ty {
            Type::I32 => BasicType::Int,
            Type::I64 => BasicType::Long,
            Type::F32 => BasicType::Float,
            Type::F64 => BasicType::Double,
            Type::Ref => BasicType::Reference,
            Type::Void | Type::Vector => BasicType::Void,
        };
        // SAFETY: the code's tables say that the bits are of this type.
        unsafe { Value::from_bits(self.thread, of, bits) }
    }

    fn content(&self, location: Location) -> Content {
        Content::Value(match location {
            Location::Constant(Constant::Int(value)) => Value::Int(value),
            Location::Constant(Constant::Long(value)) => Value::Long(value),
            Location::Constant(Constant::Float(bits)) => self.value(Type::F32, bits.into()),
            Location::Constant(Constant::Double(bits)) => self.value(Type::F64, bits),
            Location::Constant(Constant::Null) => Value::NULL,
            Location::Constant(Constant::Dead) => Value::Void,
            Location::Constant(Constant::Object(_)) | Location::Home(_, Type::Ref) => {
                self.value(Type::Ref, self.installed.reference(self.fp, location).0.into())
            }
            Location::Home(home, ty) => self.value(ty, self.installed.home(self.fp, home)),
            Location::Sum(home, offset) => Value::Int((self.installed.home(self.fp, home) as i32).wrapping_add(offset)),
            Location::Removed(name) => {
                let index = self.removed.iter().position(|object| object.name == name);
                return Content::Removed(index.expect("a state describes its removed objects"));
            }
        })
    }

    fn frame(&self, scope: &Scope) -> Pending {
        let contents =
            |locations: Vec<Location>| locations.into_iter().map(|location| self.content(location)).collect();
        let [locals, stack, locks] = self.installed.code.slots(scope).map(contents);
        Pending {
            method: method_of(scope.method),
            bci: scope.bci,
            locals,
            stack,
            locks,
            untaken_locks: scope.untaken_locks,
        }
    }
}

extern "C" fn deoptimize(thread: &mut Thread, integer_result: u64, float_result: u64) -> Resumption {
    thread.scope(|thread| {
        let frame = thread.frames().next().expect("an optimized frame is the caller");
        let installed = Installed::at(frame.pc);
        let site = installed.site(frame.pc);
        let innermost = installed.code.scopes(site).next().expect("the site has a frame state");
        let has_trapped = thread.redirected_return(frame.fp).is_none();
        let mut exception = thread.pending_exception();
        thread.header.exception.take();

        let reader = Reader { thread, installed, fp: frame.fp, removed: &innermost.removed };
        let mut frames: Vec<Pending> = installed.code.scopes(site).map(|scope| reader.frame(scope)).collect();
        let fields = innermost.removed.iter().flat_map(|object| &object.fields);
        let fields: Vec<Content> = fields.map(|field| reader.content(field.value)).collect();
        let stack = &mut frames[0].stack;
        let mut how = match innermost.continuation {
            _ if exception.is_some() => Resume::Rethrow,
            Some(Continuation::Rethrow) => Resume::Rethrow,
            Some(Continuation::Reexecute) | None => Resume::Execute,
            Some(Continuation::Resume) => {
                let (ty, bits) = match site.returned {
                    Returned::Register(ty) => (ty, if ty.is_float() { float_result } else { integer_result }),
                    Returned::Thread(ty) => (ty, thread.header.result.get()),
                };
                stack.extend([reader.value(ty, bits), Value::Void].map(Content::Value).into_iter().take(ty.slots()));
                Resume::Next
            }
        };
        let thrown = if how == Resume::Rethrow { std::mem::take(stack).pop() } else { None };
        frames.reverse();
        account(installed, site, innermost, has_trapped, exception.is_some());
        if !innermost.removed.is_empty() || frames.iter().any(|frame| frame.untaken_locks != 0) {
            events::on_rebuilding(installed);
        }

        let held = frames.iter().flat_map(Pending::locks).filter(|&(_, is_taken)| is_taken).count();
        let first_lock = thread.lock_count() - held;
        let objects = thread.overdrawing(|thread| materialize(thread, &innermost.removed, &fields));
        let objects = objects.unwrap_or_else(|error| {
            // Even the overdraft is used up. The frames cannot go on without their objects, so
            // the error is thrown at their caller, as in HotSpot.
            (exception, how) = (Some(thread.catch(error)), Resume::Leave);
            thread.release_locks_from(first_lock);
            frames = vec![Pending { locals: Vec::new(), stack: Vec::new(), locks: Vec::new(), ..frames[0] }];
            Vec::new()
        });
        let lock_bases = restore_locks(thread, &frames, &objects, first_lock);
        if innermost.continuation.is_none() {
            lock_on_entry(thread, &frames[0]);
        }

        // Nothing collects from here on.
        let value = |content: Content| resolve(content, &objects);
        if let Some(exception) = exception.or_else(|| value(thrown?).object()) {
            let _ = thread.throw_object(exception);
        }
        let bits = |contents: &[Content]| contents.iter().map(|&content| value(content).to_bits()).collect::<Vec<_>>();
        let slots: Vec<_> = frames.iter().map(|frame| (bits(&frame.locals), bits(&frame.stack))).collect();
        let images = frames.iter().zip(&slots).zip(lock_bases).map(|((frame, (locals, stack)), lock_base)| {
            FrameImage { method: frame.method, bci: frame.bci, locals, stack, lock_base }
        });
        thread.forget_redirected_return(frame.fp);
        // SAFETY: OSR code is called by the template frame that it replaced, and frames start with their caller's.
        let outermost = if installed.osr_bci.is_some() { unsafe { *(frame.fp as *const usize) } } else { frame.fp };
        resume(thread, outermost, &images.collect::<Vec<_>>(), how)
    })
}

/// Records the failed speculation, if there was one, and then retires the code.
fn account(installed: &Installed, site: &Site, scope: &Scope, has_trapped: bool, has_thrown: bool) {
    let is_call = matches!(site.returned, Returned::Register(_));
    let failure = match site.landing {
        _ if has_trapped => site.reason.ok_or(FORCED),
        Landing::Deoptimize if has_thrown && is_call => Ok(Reason::Exception),
        Landing::Deoptimize if has_thrown => Err(ERROR),
        _ => Err(INVALIDATED),
    };
    let at = Activation { method: method_of(scope.method), bci: scope.bci };
    let retires = failure.is_ok() && events::retires(installed);
    let is_outgrown = failure == Err(FORCED) && events::outgrows();
    events::on_deoptimized(installed, failure.map_or_else(|name| name, name_of), retires || is_outgrown, at);
    if is_outgrown {
        installed.retire(Retirement::Outgrown);
    }
    if let Ok(reason) = failure {
        let site = ijen_optimizer::Site { method: scope.method, bci: scope.bci };
        let is_relapse = failures::record(site, reason, installed.id);
        if retires {
            if is_relapse && installed.is_entrant() {
                Progress(installed.method).count_relapse();
            }
            installed.retire(Retirement::Trapped);
        }
    }
}

fn resolve(content: Content, objects: &[Handle]) -> Value {
    match content {
        Content::Value(value) => value,
        Content::Removed(index) => objects[index].into(),
    }
}

/// Allocates the removed objects, and only then fills them, as they may refer to each other.
fn materialize(thread: &mut Thread, removed: &[Removed], fields: &[Content]) -> JResult<Vec<Handle>> {
    let mut rest = fields;
    let allocate = |object: &Removed| {
        let own = rest.split_off(..object.fields.len()).expect("each field has a content");
        match object.length {
            Some(length) => thread.new_array(class_of(object.class), length as i32),
            None => {
                cached_box(thread, object, own).map_or_else(|| thread.allocate_instance(class_of(object.class)), Ok)
            }
        }
    };
    let objects = removed.iter().map(allocate).collect::<JResult<Vec<Handle>>>()?;
    let places =
        removed.iter().zip(&objects).flat_map(|(shape, object)| shape.fields.iter().map(move |field| (object, field)));
    for ((object, field), &content) in places.zip(fields).filter(|((_, field), _)| field.offset != BOX_CACHE_OFFSET) {
        object.set_value(field.offset, field.ty, resolve(content, &objects));
    }
    Ok(objects)
}

/// The box that `valueOf` would have returned, if that is not a new one. It holds its value already.
fn cached_box(thread: &Thread, object: &Removed, contents: &[Content]) -> Option<Handle> {
    let at = object.fields.iter().position(|field| field.offset == BOX_CACHE_OFFSET)?;
    let (cache, value) = (resolve(contents[at], &[]).object()?, resolve(contents[1 - at], &[]));
    let value = if let Value::Int(value) = value { value.into() } else { value.to_bits() as i64 };
    let index = usize::try_from(value.wrapping_sub(LOWEST_CACHED)).ok().filter(|&index| index < cache.length())?;
    cache.element(thread, index)
}

/// Puts the locks that the code left out into the lock stack, from entry `index` on. Returns each frame's lock base.
fn restore_locks(thread: &Thread, frames: &[Pending], objects: &[Handle], mut index: usize) -> Vec<u32> {
    let mut bases = Vec::with_capacity(frames.len());
    for frame in frames {
        bases.push((index * size_of::<LockEntry>()) as u32);
        for (lock, is_taken) in frame.locks() {
            if !is_taken {
                thread.restore_lock(resolve(lock, objects).object().expect("a lock has an object"), index);
            }
            index += 1;
        }
    }
    bases
}

/// Does what is left of the prologue of a synchronized method.
fn lock_on_entry(thread: &mut Thread, frame: &Pending) {
    match frame.method.access {
        access if !access.is_synchronized() => {}
        access if access.is_static() => thread.monitor_enter(frame.method.holder().mirror()),
        _ => thread.monitor_enter(resolve(frame.locals[0], &[]).object().expect("a receiver is not null")),
    }
}
