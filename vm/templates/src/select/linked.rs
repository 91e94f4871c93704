//! Steps for the instructions that name a class or a constant.

use std::mem::offset_of;

use ijen_abi::{ClassHeader, DISPLAY_DEPTH};
use ijen_classfile::{BasicType, Instruction, decode};
use ijen_runtime::resolve::{self, Call, FieldUse, Loadable};
use ijen_runtime::{ClassRef, FieldRef, JResult, MethodRef, Thread};

use super::resolved::{Resolved, field_use, is_plainly_allocated};
use super::{Selected, plain, trivial};
use crate::masm::Width::{self, W32};
use crate::ops::intrinsics;
use crate::step::{Arguments, Dispatch, GUARDED_CLASS, Op, Shape, Step, Supertype};

/// Loads, links and initializes as the instruction at `bci` does when it first runs.
pub fn resolve(thread: &mut Thread, method: MethodRef, bci: u32) -> JResult<Selected> {
    let (instruction, next) = decode(method.bytecode(), bci);
    Ok(select(instruction, (next - bci) as u8, Resolved::new(thread, method, bci, instruction)?))
}

/// The same if it takes no loading and cannot fail.
pub fn peek(method: MethodRef, bci: u32) -> Option<Selected> {
    let (instruction, next) = decode(method.bytecode(), bci);
    Some(select(instruction, (next - bci) as u8, Resolved::peek(method, bci, instruction)?))
}

/// An operation and its arguments.
pub(super) type Choice = (Op, [u32; 3]);

fn select(instruction: Instruction, length: u8, resolved: Resolved) -> Selected {
    let initializes = resolved.initializes(instruction);
    let (op, [first, second, third]) = match resolved {
        Resolved::Constant(constant) => select_constant(constant),
        Resolved::Field(field) => select_field(field_use(instruction), field),
        Resolved::Call(call) => select_call(call),
        Resolved::Class(class) => select_class(instruction, class),
    };
    let mut arguments: Arguments = [first, second, third, 0].map(|argument| argument as i32);
    let uninitialized = initializes.filter(|class| !class.is_initialized());
    if let Some(class) = uninitialized {
        arguments[GUARDED_CLASS] = class.id() as i32;
    }
    Selected { step: Step { guarded: uninitialized.is_some(), ..Step::new(op, length) }, arguments }
}

fn select_constant(constant: Loadable) -> Choice {
    match constant {
        Loadable::Primitive(kind, bits) => (Op::Constant(Width::of(kind)), [bits as u32, (bits >> 32) as u32, 0]),
        Loadable::Class(class) => (Op::Constant(W32), [class.header.mirror.0, 0, 0]),
        Loadable::Object(slot) => (Op::Get { ty: BasicType::Int, is_static: true }, [slot.offset(), 0, 0]),
    }
}

pub(super) fn select_field(usage: FieldUse, field: FieldRef) -> Choice {
    let (ty, is_static) = (field.basic_type, field.access.is_static());
    let op = match usage {
        FieldUse::GetStatic | FieldUse::GetField => Op::Get { ty: plain(ty), is_static },
        _ => Op::Put { ty, is_static, volatile: field.access.is_volatile() },
    };
    (op, [if is_static { field.static_offset() } else { field.offset }, 0, 0])
}

fn select_call(call: Call) -> Choice {
    let method = call.method;
    let (checked, interface) = (call.receiver_check.is_some(), call.receiver_check.map_or(0, ClassRef::id));
    let (dispatch, arguments) = match (call.dispatch, call.appendix) {
        (_, Some(slot)) => (Dispatch::WithAppendix { receiver: call.has_receiver }, [method.id(), slot.offset(), 0]),
        (resolve::Dispatch::Direct, _) => {
            let intrinsic =
                method.intrinsic.and_then(|intrinsic| intrinsics::template_for(intrinsic, &method.descriptor));
            if !checked && let Some(choice) = intrinsic.map(|op| (op, [0; 3])).or_else(|| trivial::inline(call)) {
                return choice;
            }
            (
                if call.has_receiver { Dispatch::Direct { checked } } else { Dispatch::Static },
                [method.id(), interface, 0],
            )
        }
        (resolve::Dispatch::Virtual(index), _) => {
            (Dispatch::Virtual { checked }, [ClassHeader::vtable_offset(index) as u32, interface, 0])
        }
        (resolve::Dispatch::Interface(index), _) => {
            (Dispatch::Interface { checked }, [method.header.holder, 4 * index, interface])
        }
    };
    let mut shape = Shape::of(&method.descriptor, !method.access.is_static());
    if call.appendix.is_some() {
        shape.0.pop();
    }
    (Op::Invoke { dispatch, shape, result: plain(method.return_type).kind() }, arguments)
}

fn select_class(instruction: Instruction, class: ClassRef) -> Choice {
    let (header, id) = (&class.header, class.id());
    let supertype = if (header.depth as usize) < DISPLAY_DEPTH { Supertype::Primary } else { Supertype::Secondary };
    let tested = [id, offset_of!(ClassHeader, display) as u32 + 4 * header.depth, 0];
    match instruction {
        Instruction::New(_) => (Op::New { inline: is_plainly_allocated(class) }, [header.layout.instance_size, id, 0]),
        Instruction::NewArray(ty) => (Op::NewArray(Width::in_memory(ty)), [id, 0, 0]),
        Instruction::NewRefArray(_) => (Op::NewArray(W32), [id, 0, 0]),
        Instruction::NewMultiArray { dimensions, .. } => (Op::NewMultiArray { dimensions }, [id, 0, 0]),
        Instruction::CheckCast(_) => (Op::CheckCast(supertype), tested),
        _ => (Op::InstanceOf(supertype), tested),
    }
}
