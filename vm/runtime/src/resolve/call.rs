//! From an invoke instruction to what it calls, and how.

use std::sync::atomic::Ordering;

use ijen_abi::Intrinsic;
use ijen_classfile::{Access, BasicType, FieldType, InvokeKind, MethodDescriptor, Tag};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{Linker, Linking, Outcome, Site};
use crate::errors::{ILLEGAL_ACCESS, INCOMPATIBLE_CLASS_CHANGE};
use crate::loading::constraints;
use crate::{
    ClassRef, ConstantSlot, JResult, Linked, Loader, Method, MethodFlags, MethodRef, Raise, Thread, Thrown, vm,
};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Dispatch {
    /// To `Call::method` itself.
    Direct,
    /// Through this vtable slot.
    Virtual(u32),
    /// Through this entry of the itable for the holder of `Call::method`.
    Interface(u32),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Call {
    /// Its descriptor gives the kinds of the arguments that are passed, the appendix included.
    pub method: MethodRef,
    pub dispatch: Dispatch,
    /// The class that the instruction names; a receiver is one of these.
    pub named_class: ClassRef,
    /// The first argument must not be null.
    pub has_receiver: bool,
    /// An extra last argument.
    pub appendix: Option<ConstantSlot>,
    /// An interface that the receiver must be tested for, beyond what interface dispatch tests by itself; see
    /// [`Thread::throw_wrong_receiver`].
    pub receiver_check: Option<ClassRef>,
}

impl Thread {
    /// For a receiver that fails `Call::receiver_check`, or lacks the interface of `Dispatch::Interface`.
    pub fn throw_wrong_receiver(&mut self, kind: InvokeKind, receiver: ClassRef, interface: ClassRef) -> Thrown {
        if kind != InvokeKind::Special {
            return self.throw_not_implementing(receiver, interface);
        }
        let message =
            format!("Receiver class {receiver} must be the current class or a subtype of interface {interface}");
        self.throw(ILLEGAL_ACCESS, message)
    }
}

fn incompatible<T>(message: String) -> Linking<T> {
    Err(Raise::new(INCOMPATIBLE_CLASS_CHANGE, message).into())
}

fn check_kind(kind: InvokeKind, class: ClassRef) -> Linking<()> {
    match kind {
        InvokeKind::Virtual if class.is_interface() => {
            incompatible(format!("Found interface {class}, but class was expected"))
        }
        InvokeKind::Interface if !class.is_interface() => {
            incompatible(format!("Found class {class}, but interface was expected"))
        }
        _ => Ok(()),
    }
}

/// The checks and the choice of dispatch that depend on the instruction.
pub(super) fn bind(
    caller: Option<ClassRef>,
    kind: InvokeKind,
    class: ClassRef,
    method: MethodRef,
    descriptor: &[u8],
) -> Linking<Call> {
    check_kind(kind, class)?;
    let has_receiver = kind != InvokeKind::Static;
    if method.access.is_static() == has_receiver {
        let expected = match kind {
            InvokeKind::Static => "Expected static method",
            InvokeKind::Virtual | InvokeKind::Special => "Expecting non-static method",
            InvokeKind::Interface => "Expected instance not static method",
        };
        return incompatible(format!("{expected} '{}'", method.external_name()));
    }
    let direct = Call {
        method,
        dispatch: Dispatch::Direct,
        named_class: class,
        has_receiver,
        appendix: None,
        receiver_check: None,
    };
    if method.intrinsic.is_some() && method.is_signature_polymorphic() {
        return Ok(Call { method: polymorphic_stub(method, descriptor), ..direct });
    }
    let is_interface_call = kind == InvokeKind::Interface;
    let checked = Call { receiver_check: is_interface_call.then_some(class), ..direct };
    Ok(match kind {
        InvokeKind::Static => direct,
        InvokeKind::Special => Call {
            method: select_special(caller, class, method)?,
            receiver_check: caller.filter(|caller| caller.is_interface() && !method.is_constructor()),
            ..direct
        },
        _ if method.is_statically_bound() || class.is_array() => checked,
        _ if is_interface_call && method.holder().is_interface() => Call {
            dispatch: Dispatch::Interface(method.header.dispatch_index as u32),
            receiver_check: (class != method.holder()).then_some(class),
            ..direct
        },
        _ => Call {
            dispatch: Dispatch::Virtual(class.vtable_index(method).expect("a virtual method has a slot")),
            ..checked
        },
    })
}

/// JVMS 6.5, `invokespecial`: a call up the hierarchy starts at the caller's direct superclass.
fn select_special(caller: Option<ClassRef>, class: ClassRef, resolved: MethodRef) -> Linking<MethodRef> {
    if resolved.is_constructor() {
        return Ok(resolved);
    }
    if let Some(caller) =
        caller.filter(|&caller| class.is_interface() && caller != class && !caller.direct_interfaces.contains(&class))
    {
        let name = resolved.external_name();
        return incompatible(format!(
            "Interface method reference: '{name}', is not in a direct superinterface of {caller}"
        ));
    }
    let is_upward = |caller: &ClassRef| !class.is_interface() && *caller != class && caller.is_subtype_of(class);
    let start = caller.filter(is_upward).and_then(|caller| caller.superclass).unwrap_or(class);
    let find = |class: ClassRef| class.find_method(&resolved.name, &resolved.descriptor);
    // A static method on the way up hides nothing.
    let mut found = std::iter::successors(find(start), |method| find(method.holder().superclass?));
    let mut selected = found.find(|method| !method.access.is_static()).unwrap_or(resolved);
    if selected.holder().is_interface() && selected.holder() != start {
        let candidates = start.maximally_specific(&selected.name, &selected.descriptor);
        let mut defaults = candidates.iter().filter(|method| !method.access.is_abstract());
        selected = *defaults.next().or(candidates.first()).unwrap_or(&selected);
        if defaults.next().is_some() {
            return Err(super::uncallable::conflicting_defaults(start, selected).into());
        }
    }
    if selected.access.is_abstract() {
        return Err(super::uncallable::abstract_super_call(class, start, selected).into());
    }
    if let Some(caller) = caller.filter(|_| selected != resolved) {
        constraints::for_call(caller, class, selected)?;
    }
    Ok(selected)
}

#[derive(Default)]
pub(crate) struct PolymorphicStubs(Mutex<FxHashMap<(MethodRef, Vec<u8>), MethodRef>>);

/// The method that stands for `invokeBasic` or a `linkTo` method at one erased descriptor. It has no frame.
pub fn polymorphic_stub(declared: MethodRef, descriptor: &[u8]) -> MethodRef {
    fn erase(of: FieldType<'_>) -> &[u8] {
        match of.basic_type() {
            BasicType::Reference => b"Ljava/lang/Object;",
            BasicType::Boolean | BasicType::Byte | BasicType::Char | BasicType::Short => b"I",
            _ => of.0,
        }
    }
    let descriptor = MethodDescriptor(descriptor);
    let parameters: Vec<&[u8]> = descriptor.parameters().map(erase).collect();
    let erased = [b"(", &*parameters.concat(), b")", erase(descriptor.return_type())].concat();
    stand_in(declared, erased, declared.intrinsic)
}

/// Whether a call goes to the library's native of the same name, which may call the method in turn.
fn is_served_natively(method: MethodRef, from: ClassRef) -> bool {
    match method.intrinsic {
        // `java.lang.invoke` generates code through these, and the start-up cache may have it.
        Some(Intrinsic::CompileForm | Intrinsic::BuildClass) => from.is_boot() && from.package() == b"java/lang/invoke",
        intrinsic => matches!(intrinsic, Some(Intrinsic::Cryptography | Intrinsic::Montgomery)),
    }
}

/// A native method that traces leave out.
fn stand_in(declared: MethodRef, descriptor: Vec<u8>, intrinsic: Option<Intrinsic>) -> MethodRef {
    let mut stubs = vm().loaders.polymorphic_stubs.0.lock();
    *stubs.entry((declared, descriptor)).or_insert_with_key(|(_, descriptor)| {
        let arena = Loader::boot().cohort().arena();
        let access = Access(declared.access.0 & !Access::VARARGS.0) | Access::SYNTHETIC | Access::NATIVE;
        let mut stub = Method::bodiless(declared.header.holder, declared.name, arena.copy(descriptor), access);
        (stub.intrinsic, stub.flags, stub.index) = (intrinsic, MethodFlags::HIDDEN, declared.index);
        arena.put(stub)
    })
}

impl Linker<'_> {
    pub(super) fn call(&mut self, from: ClassRef, kind: InvokeKind, index: u16) -> Linking<Call> {
        let link = &from.links[usize::from(index)];
        let class = self.class(from, from.pool().operand(index, 0))?;
        // SAFETY: the link of a method entry is zero or the id of a method.
        let method = match unsafe { MethodRef::from_id(link.load(Ordering::Acquire)) } {
            Some(method) => method,
            None => {
                let member = from.pool().member_ref(index);
                check_kind(kind, class)?;
                if (from.pool().tag(index) == Tag::InterfaceMethodref) != class.is_interface() {
                    let name = crate::class::external_name(class, member.name, member.descriptor);
                    let tag = if class.is_interface() { "InterfaceMethodref" } else { "Methodref" };
                    return incompatible(format!("Method '{name}' must be {tag} constant"));
                }
                let method = self.find_method(Some(from), class, member.name, member.descriptor)?;
                link.store(method.id(), Ordering::Release);
                method
            }
        };
        // The names in the pool are rarely in the processor's cache, and only these methods take other descriptors.
        let descriptor = if method.is_signature_polymorphic() {
            from.pool().descriptor(index)
        } else {
            method.descriptor.as_slice()
        };
        let call = bind(Some(from), kind, class, method, descriptor)?;
        if is_served_natively(method, from) {
            let method = stand_in(method, descriptor.to_vec(), None);
            return Ok(Call { method, dispatch: Dispatch::Direct, receiver_check: None, ..call });
        }
        if !call.method.is_signature_polymorphic() {
            return Ok(call);
        }
        let link = |thread: &mut Thread| vm().library().link_polymorphic(thread, from, method, descriptor);
        Ok(Call { named_class: class, has_receiver: true, ..self.adapted(Site::Entry(from, index), link)? })
    }

    pub(super) fn dynamic_call(&mut self, caller: MethodRef, bci: u32, index: u16) -> Linking<Call> {
        self.adapted(Site::Instruction(caller, bci), |thread| {
            vm().library().link_call_site(thread, caller.holder(), index)
        })
    }

    fn adapted(&mut self, site: Site, link: impl FnOnce(&mut Thread) -> JResult<Linked>) -> Linking<Call> {
        let outcome = match site.outcome() {
            Some(outcome) => outcome,
            None => self.remembering(site, |linker| {
                let thread = linker.thread()?;
                let Linked { adapter, appendix } = link(thread)?;
                thread.keep_loaded(site.class().cohort(), adapter.holder())?;
                thread.initialize(adapter.holder())?;
                let appendix = appendix.map(|object| thread.new_constant_slot(site.class().cohort(), Some(object)));
                Ok(site.record(Outcome::Linked { adapter, appendix: appendix.transpose()? }))
            })?,
        };
        match outcome {
            Outcome::Linked { adapter: method, appendix } => {
                let named_class = method.holder();
                Ok(Call {
                    method,
                    dispatch: Dispatch::Direct,
                    named_class,
                    has_receiver: false,
                    appendix,
                    receiver_check: None,
                })
            }
            Outcome::Failed(error) => Err(self.thread()?.throw_again(site, error).into()),
        }
    }
}
