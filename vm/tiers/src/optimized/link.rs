//! Resolving, from compiled code, the instructions that were unresolved when it was compiled.

use std::mem::offset_of;
use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use ijen_abi::{ClassHeader, Ref};
use ijen_classfile::{Instruction, decode};
use ijen_codegen::LinkCell;
use ijen_runtime::errors::INSTANTIATION;
use ijen_runtime::resolve::{Call, Dispatch, Loadable};
use ijen_runtime::{ClassRef, Handle, JResult, MethodRef, Thread};
use ijen_templates::Resolved;

use super::routines::object;

#[repr(C)]
pub struct Unresolved {
    pub cell: LinkCell,
    method: MethodRef,
    bci: u32,
    call: OnceLock<Call>,
}

impl Unresolved {
    pub fn new(method: MethodRef, bci: u32) -> Unresolved {
        Unresolved { cell: LinkCell::default(), method, bci, call: OnceLock::new() }
    }

    /// The word for the cell, and the class that must be initialized before other threads may use it.
    fn resolve(&self, thread: &mut Thread) -> JResult<(u64, Option<ClassRef>)> {
        let instruction = decode(self.method.bytecode(), self.bci).0;
        let resolved = Resolved::new(thread, self.method, self.bci, instruction)?;
        let initializes = resolved.initializes(instruction);
        let word = match resolved {
            Resolved::Constant(Loadable::Primitive(_, bits)) => bits,
            Resolved::Constant(Loadable::Class(class)) => {
                u64::from(class.id()) + offset_of!(ClassHeader, mirror) as u64
            }
            Resolved::Constant(Loadable::Object(slot)) => slot.offset().into(),
            Resolved::Field(field) if field.access.is_static() => field.static_offset().into(),
            Resolved::Field(field) => field.offset.into(),
            Resolved::Call(call) => self.bind(call),
            Resolved::Class(class) if matches!(instruction, Instruction::New(_)) && initializes.is_none() => {
                return Err(thread.throw(INSTANTIATION, class));
            }
            Resolved::Class(class) => class.id().into(),
        };
        Ok((word, initializes))
    }

    fn bind(&self, call: Call) -> u64 {
        let call = self.call.get_or_init(|| call);
        let required = required_class(call);
        let is_fixed = call.dispatch == Dispatch::Direct && required.is_none();
        self.cell.target.store(if is_fixed { call.method.id() } else { 0 }, Ordering::Relaxed);
        self.cell.required_class.store(required.map_or(0, ClassRef::id), Ordering::Relaxed);
        self.cell.appendix.store(call.appendix.map_or(call.method.id(), |slot| slot.offset()), Ordering::Relaxed);
        std::ptr::from_ref(self) as u64
    }
}

fn required_class(call: &Call) -> Option<ClassRef> {
    call.receiver_check.or_else(|| matches!(call.dispatch, Dispatch::Interface(_)).then(|| call.method.holder()))
}

pub extern "C" fn link(thread: &mut Thread, site: &Unresolved) -> u64 {
    thread.scope(|thread| {
        let Ok((word, must_be_initialized)) = site.resolve(thread) else { return 0 };
        if must_be_initialized.is_none_or(|class| class.is_initialized()) {
            site.cell.word.store(word, Ordering::Release);
        }
        word
    })
}

pub extern "C" fn select(thread: &mut Thread, site: &Unresolved, receiver: Ref) -> u64 {
    let call = site.call.get().expect("the call was linked");
    let class = thread.scope(|thread| Handle::class(object(thread, receiver)));
    if required_class(call).is_some_and(|required| !class.is_subtype_of(required)) {
        return 0;
    }
    let method = match call.dispatch {
        Dispatch::Direct => call.method,
        Dispatch::Virtual(index) => class.vtable_entry(index as usize).expect("the class has the slot"),
        Dispatch::Interface(_) => class.select(call.method).expect("the class has the itable"),
    };
    method.id().into()
}
