//! Calls that one other step can stand for: those of getters, setters and methods that do nothing.

use ijen_abi::{InitState, Intrinsic};
use ijen_classfile::{BasicType, Instruction, InvokeKind, Kind, decode, instructions};
use ijen_runtime::MethodRef;
use ijen_runtime::resolve::{self, Call};
use smallvec::SmallVec;

use super::linked::{Choice, select_field};
use super::resolved::field_use;
use crate::step::Op;

/// The longest of the patterns, in bytes.
const MAX_LENGTH: usize = 6;

/// Only a lack of memory can make one of these throw once the receiver is known not to be null, so
/// no stack trace misses their frames.
pub(super) fn inline(call: Call) -> Option<Choice> {
    use Instruction::*;
    let (method, slots) = (call.method, usize::from(call.method.argument_slots));
    if comes_down_to_object_init(method) {
        return Some((Op::Construct { slots: slots as u8 }, [0; 3]));
    }
    if matches!(body(method)?[..], [Return(None)]) {
        return Some((Op::Skip { receiver: call.has_receiver, slots: slots as u8 }, [0; 3]));
    }
    let (access, index) = match body(method)?[..] {
        [Load(Kind::Reference, 0), access @ GetField(index), Return(_)]
        | [Load(Kind::Reference, 0), Load(_, 1), access @ PutField(index), Return(None)] => (access, index),
        _ => return None,
    };
    let field = resolve::peek_field(method, index, field_use(access))?;
    let matches = match access {
        GetField(_) => slots == 1 && field.basic_type == method.return_type,
        _ => slots == 1 + field.basic_type.slots(),
    };
    (matches && !method.access.is_static()).then(|| select_field(field_use(access), field))
}

/// A getter that subclasses may override.
#[derive(Clone, Copy)]
pub struct Accessor {
    pub method: u32,
    pub ty: BasicType,
    pub offset: u32,
}

/// The getter that the virtual call at `bci` names. Few are ever overridden.
pub fn likely_accessor(caller: MethodRef, bci: u32) -> Option<Accessor> {
    let Instruction::Invoke(kind @ InvokeKind::Virtual, index) = decode(caller.bytecode(), bci).0 else { return None };
    let call = resolve::peek_call(caller, kind, index)?;
    let (Op::Get { ty, .. }, [offset, ..]) = inline(call)? else { return None };
    Some(Accessor { method: call.method.id(), ty, offset })
}

/// The instructions of a short method that is verified and takes no lock.
fn body(method: MethodRef) -> Option<SmallVec<[Instruction<'static>; MAX_LENGTH]>> {
    let is_verified = method.holder().state() != InitState::Loaded;
    (method.bytecode().len() <= MAX_LENGTH && !method.access.is_synchronized() && is_verified)
        .then(|| instructions(method.bytecode()).map(|(_, instruction)| instruction).collect())
}

fn comes_down_to_object_init(mut method: MethodRef) -> bool {
    use Instruction::*;
    while method.intrinsic != Some(Intrinsic::ObjectInit) {
        let inherited = match body(method).as_deref() {
            Some(&[Load(Kind::Reference, 0), Invoke(InvokeKind::Special, index), Return(None)]) => {
                resolve::peek_call(method, InvokeKind::Special, index)
            }
            _ => None,
        };
        match inherited.map(|call| call.method) {
            Some(next) if next.is_constructor() && method.holder().superclass == Some(next.holder()) => method = next,
            _ => return false,
        }
    }
    true
}
