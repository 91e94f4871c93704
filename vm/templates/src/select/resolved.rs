//! Resolves the constant that an instruction names, for every level.

use ijen_abi::ObjectKind;
use ijen_classfile::{Instruction, InvokeKind};
use ijen_runtime::resolve::{self, Call, FieldUse, Loadable};
use ijen_runtime::{Class, ClassRef, FieldRef, JResult, MethodRef, Thread};

/// An instruction's constant.
pub enum Resolved {
    Constant(Loadable),
    Field(FieldRef),
    Call(Call),
    /// For the instructions that make an array, the array's class.
    Class(ClassRef),
}

impl Resolved {
    /// Loads, links and initializes as the instruction, which lies at `bci`, does when it first runs.
    pub fn new(thread: &mut Thread, method: MethodRef, bci: u32, instruction: Instruction) -> JResult<Resolved> {
        use Instruction::*;
        let from = method.holder();
        Ok(match instruction {
            Ldc(index) => Resolved::Constant(thread.resolve_constant(from, index)?),
            GetStatic(index) | PutStatic(index) | GetField(index) | PutField(index) => {
                Resolved::Field(thread.resolve_field(method, index, field_use(instruction))?)
            }
            Invoke(kind, index) => Resolved::Call(thread.resolve_call(method, kind, index)?),
            InvokeDynamic(index) => Resolved::Call(thread.resolve_dynamic_call(method, bci, index)?),
            New(index) => {
                let class = thread.resolve_class(from, index)?;
                if is_plainly_allocated(class) {
                    thread.initialize(class)?;
                }
                Resolved::Class(class)
            }
            NewArray(ty) => Resolved::Class(thread.array_class(Class::primitive(ty))?),
            NewRefArray(index) => {
                let component = thread.resolve_class(from, index)?;
                Resolved::Class(thread.array_class(component)?)
            }
            NewMultiArray { class: index, .. } | CheckCast(index) | InstanceOf(index) => {
                Resolved::Class(thread.resolve_class(from, index)?)
            }
            _ => unreachable!("{instruction:?} has no constant"),
        })
    }

    /// The same if it takes no loading and cannot fail.
    pub(super) fn peek(method: MethodRef, bci: u32, instruction: Instruction) -> Option<Resolved> {
        use Instruction::*;
        let from = method.holder();
        Some(match instruction {
            Ldc(index) => Resolved::Constant(resolve::peek_constant(from, index)?),
            GetStatic(index) | PutStatic(index) | GetField(index) | PutField(index) => {
                Resolved::Field(resolve::peek_field(method, index, field_use(instruction))?)
            }
            Invoke(kind, index) => Resolved::Call(resolve::peek_call(method, kind, index)?),
            InvokeDynamic(index) => Resolved::Call(resolve::peek_dynamic_call(method, bci, index)?),
            NewArray(ty) => Resolved::Class(Class::primitive(ty).array_class()?),
            NewRefArray(index) => Resolved::Class(resolve::peek_class(from, index)?.array_class()?),
            New(index) | NewMultiArray { class: index, .. } | CheckCast(index) | InstanceOf(index) => {
                Resolved::Class(resolve::peek_class(from, index)?)
            }
            _ => unreachable!("{instruction:?} has no constant"),
        })
    }

    /// The class that the instruction initializes (JVMS 5.5). A `new` that has none must throw.
    pub fn initializes(&self, instruction: Instruction) -> Option<ClassRef> {
        match (instruction, self) {
            (Instruction::GetStatic(_) | Instruction::PutStatic(_), Resolved::Field(field)) => Some(field.holder()),
            (Instruction::Invoke(InvokeKind::Static, _), Resolved::Call(call)) => Some(call.method.holder()),
            (Instruction::New(_), &Resolved::Class(class)) => is_plainly_allocated(class).then_some(class),
            _ => None,
        }
    }
}

pub(super) fn field_use(instruction: Instruction) -> FieldUse {
    match instruction {
        Instruction::GetStatic(_) => FieldUse::GetStatic,
        Instruction::PutStatic(_) => FieldUse::PutStatic,
        Instruction::GetField(_) => FieldUse::GetField,
        _ => FieldUse::PutField,
    }
}

pub(super) fn is_plainly_allocated(class: ClassRef) -> bool {
    let is_mirror = class.header.layout.kind == ObjectKind::Mirror;
    !(class.access.is_abstract() || class.is_interface() || is_mirror)
}
