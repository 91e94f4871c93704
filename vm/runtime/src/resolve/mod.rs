//! Resolution of constant pool entries (JVMS 5.4.3).
//!
//! Each rule is written once, against a `Linker` that may or may not have a thread. With one it loads classes and
//! throws, as an instruction does. Without one it answers only what needs no Java code, for the compilers.

mod call;
mod constant;
mod member;
mod nest;
pub(crate) mod uncallable;

use std::sync::atomic::Ordering;

use ijen_classfile::{Constant, InvokeKind};
use rustc_hash::FxHashMap;

pub(crate) use call::PolymorphicStubs;
pub use call::{Call, Dispatch, polymorphic_stub};
pub use constant::Loadable;
pub use member::FieldUse;

use crate::errors::{CAUSE, ILLEGAL_ACCESS, LINKAGE, MESSAGE};
use crate::loading::access;
use crate::{ClassRef, ConstantSlot, FieldRef, JResult, MethodRef, Raise, Thread, Thrown};

/// What a resolution's outcome is remembered for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Site {
    Entry(ClassRef, u16),
    /// Each `invokedynamic` links on its own.
    Instruction(MethodRef, u32),
}

#[derive(Clone, Copy)]
enum Outcome {
    Linked {
        adapter: MethodRef,
        appendix: Option<ConstantSlot>,
    },
    /// The slot holds the error.
    Failed(ConstantSlot),
}

/// The outcomes that do not fit a class's links. The first to be recorded stands.
#[derive(Default)]
pub(crate) struct Sites {
    outcomes: FxHashMap<Site, Outcome>,
    /// Why a class is not in the nest that it claims.
    failed_claims: FxHashMap<ClassRef, String>,
}

impl Site {
    fn class(self) -> ClassRef {
        match self {
            Site::Entry(class, _) => class,
            Site::Instruction(method, _) => method.holder(),
        }
    }

    /// What stands in for the message when an error that has none is thrown again.
    fn subject(self) -> Option<&'static [u8]> {
        let Site::Entry(class, index) = self else { return None };
        let pool = class.get().pool();
        match pool.get(index) {
            Constant::Class(text) | Constant::MethodType(text) => Some(text),
            Constant::MethodHandle { reference, .. } => Some(pool.member_ref(reference).name),
            Constant::Dynamic(dynamic) => Some(dynamic.name),
            _ => None,
        }
    }

    fn outcome(self) -> Option<Outcome> {
        self.class().cohort().sites.lock().outcomes.get(&self).copied()
    }

    fn record(self, outcome: Outcome) -> Outcome {
        *self.class().cohort().sites.lock().outcomes.entry(self).or_insert(outcome)
    }
}

enum Failure {
    Thrown(Thrown),
    Error(Raise),
    NeedsThread,
}

impl From<Thrown> for Failure {
    fn from(thrown: Thrown) -> Failure {
        Failure::Thrown(thrown)
    }
}

impl From<Raise> for Failure {
    fn from(raise: Raise) -> Failure {
        Failure::Error(raise)
    }
}

type Linking<T> = Result<T, Failure>;

struct Linker<'a>(Option<&'a mut Thread>);

impl Linker<'_> {
    fn thread(&mut self) -> Linking<&mut Thread> {
        self.0.as_deref_mut().ok_or(Failure::NeedsThread)
    }

    fn load(&mut self, from: ClassRef, name: &[u8]) -> Linking<ClassRef> {
        let loader = from.loader();
        loader.peek(name).map_or_else(|| Ok(self.thread()?.load_class(loader, name)?), Ok)
    }

    /// Fails as the site failed before, or else runs `resolve` and remembers a `LinkageError` from it.
    fn remembering<T>(&mut self, site: Site, resolve: impl FnOnce(&mut Self) -> Linking<T>) -> Linking<T> {
        if let Some(Outcome::Failed(error)) = site.outcome() {
            return Err(self.thread()?.throw_again(site, error).into());
        }
        let failure = match resolve(self) {
            Ok(resolved) => return Ok(resolved),
            Err(failure) => failure,
        };
        let thread = self.thread()?;
        let thrown = thread.throw_failure(failure);
        if thread.is_pending(LINKAGE) {
            let error = thread.catch(thrown);
            site.record(Outcome::Failed(thread.new_constant_slot(site.class().cohort(), Some(error))?));
            thread.throw_object(error);
        }
        Err(thrown.into())
    }

    /// The link of a pool entry that is still unset, which `resolve` computes. Of threads that race, all get the
    /// outcome of the first to finish, be it a link or an error.
    fn settle(&mut self, from: ClassRef, index: u16, resolve: impl FnOnce(&mut Self) -> Linking<u32>) -> Linking<u32> {
        let (site, link) = (Site::Entry(from, index), &from.links[usize::from(index)]);
        match self.remembering(site, resolve) {
            Ok(resolved) => {
                let sites = from.cohort().sites.lock();
                if let Some(&Outcome::Failed(error)) =
                    sites.outcomes.get(&site).filter(|_| link.load(Ordering::Acquire) == 0)
                {
                    drop(sites);
                    return Err(self.thread()?.throw_again(site, error).into());
                }
                let _ = link.compare_exchange(0, resolved, Ordering::AcqRel, Ordering::Acquire);
            }
            Err(Failure::Thrown(thrown)) if link.load(Ordering::Acquire) != 0 && self.thread()?.is_pending(LINKAGE) => {
                self.thread()?.catch(thrown);
            }
            Err(failure) => return Err(failure),
        }
        Ok(link.load(Ordering::Acquire))
    }

    fn class(&mut self, from: ClassRef, index: u16) -> Linking<ClassRef> {
        let id = match from.links[usize::from(index)].load(Ordering::Acquire) {
            0 => self.settle(from, index, |linker| {
                let class = linker.load(from, from.pool().class_name(index))?;
                if let Err(denial) = access::check_class(from, class) {
                    return Err(Raise::new(ILLEGAL_ACCESS, denial.for_reference(linker.thread()?, from, class)).into());
                }
                Ok(class.id())
            })?,
            id => id,
        };
        // SAFETY: the link of a class entry is the id of a class.
        Ok(unsafe { ClassRef::from_id(id) }.expect("the link is set"))
    }
}

impl Thread {
    fn throw_failure(&mut self, failure: Failure) -> Thrown {
        match failure {
            Failure::Thrown(thrown) => thrown,
            Failure::Error(raise) => self.raise(raise),
            Failure::NeedsThread => unreachable!("the linker had a thread"),
        }
    }

    /// Throws a new error like the one in the slot.
    fn throw_again(&mut self, site: Site, slot: ConstantSlot) -> Thrown {
        let error = slot.get().expect("the slot holds an error");
        let message = match (error.get_ref(self, MESSAGE.offset()), site.subject()) {
            (None, Some(subject)) => match self.new_string_mutf8(subject) {
                Ok(subject) => Some(subject),
                Err(thrown) => return thrown,
            },
            (message, _) => message,
        };
        let cause = error.get_ref(self, CAUSE.offset()).filter(|cause| !cause.is(error));
        self.new_exception(error.class(), message, cause).map_or_else(|thrown| thrown, |error| self.throw_object(error))
    }

    fn linking<T>(&mut self, resolve: impl FnOnce(&mut Linker) -> Linking<T>) -> JResult<T> {
        self.scope(|thread| resolve(&mut Linker(Some(thread))).map_err(|failure| thread.throw_failure(failure)))
    }

    /// Does not initialize the class.
    pub fn resolve_class(&mut self, from: ClassRef, index: u16) -> JResult<ClassRef> {
        self.linking(|linker| linker.class(from, index))
    }

    /// For a field instruction in `caller`. Initializes a static field's class; the answer holds for other threads only
    /// once that class `is_initialized`.
    pub fn resolve_field(&mut self, caller: MethodRef, index: u16, usage: FieldUse) -> JResult<FieldRef> {
        let field = self.linking(|linker| linker.field(caller, index, usage))?;
        if field.access.is_static() {
            self.initialize(field.holder())?;
        }
        Ok(field)
    }

    /// For an invoke instruction in `caller`. Initializes a static method's class; the answer holds for other threads
    /// only once that class `is_initialized`.
    pub fn resolve_call(&mut self, caller: MethodRef, kind: InvokeKind, index: u16) -> JResult<Call> {
        let call = self.linking(|linker| linker.call(caller.holder(), kind, index))?;
        if kind == InvokeKind::Static {
            self.initialize(call.method.holder())?;
        }
        Ok(call)
    }

    /// For the `invokedynamic` at `bci`, whose operand is `index`.
    pub fn resolve_dynamic_call(&mut self, caller: MethodRef, bci: u32, index: u16) -> JResult<Call> {
        self.linking(|linker| linker.dynamic_call(caller, bci, index))
    }

    /// For `ldc` and for bootstrap arguments.
    pub fn resolve_constant(&mut self, from: ClassRef, index: u16) -> JResult<Loadable> {
        self.linking(|linker| linker.constant(from, index))
    }

    pub fn nest_host(&mut self, class: ClassRef) -> JResult<ClassRef> {
        self.linking(|linker| linker.nest_host(class))
    }

    /// Field resolution by name, for method handles and JNI. With a caller, access and loader constraints are checked.
    pub fn link_field(
        &mut self,
        caller: Option<ClassRef>,
        class: ClassRef,
        name: &[u8],
        descriptor: &[u8],
    ) -> JResult<FieldRef> {
        self.linking(|linker| linker.find_field(caller, class, name, descriptor))
    }

    /// Method resolution by name, as for an instruction of this kind. With a caller, access and loader constraints are
    /// checked. For a public signature-polymorphic method the call is to the declared method itself.
    pub fn link_call(
        &mut self,
        caller: Option<ClassRef>,
        kind: InvokeKind,
        class: ClassRef,
        name: &[u8],
        descriptor: &[u8],
    ) -> JResult<Call> {
        self.linking(|linker| {
            let method = linker.find_method(caller, class, name, descriptor)?;
            call::bind(caller, kind, class, method, descriptor)
        })
    }
}

/// The `peek` functions give what the `resolve` methods would, if that takes no loading and cannot fail. They do not
/// initialize, and do not touch the heap.
pub fn peek_class(from: ClassRef, index: u16) -> Option<ClassRef> {
    Linker(None).class(from, index).ok()
}

pub fn peek_field(caller: MethodRef, index: u16, usage: FieldUse) -> Option<FieldRef> {
    Linker(None).field(caller, index, usage).ok()
}

pub fn peek_call(caller: MethodRef, kind: InvokeKind, index: u16) -> Option<Call> {
    Linker(None).call(caller.holder(), kind, index).ok()
}

pub fn peek_dynamic_call(caller: MethodRef, bci: u32, index: u16) -> Option<Call> {
    Linker(None).dynamic_call(caller, bci, index).ok()
}

pub fn peek_constant(from: ClassRef, index: u16) -> Option<Loadable> {
    Linker(None).constant(from, index).ok()
}
