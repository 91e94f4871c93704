//! The natives of `MethodHandleNatives`, which tie a `MemberName` to a method or a field of the VM.

use ijen_abi::object::invoke::{VMINDEX_OFFSET, VMTARGET_OFFSET};
use ijen_classfile::{BasicType, InvokeKind, ReferenceKind};
use ijen_runtime::errors::{ILLEGAL_ARGUMENT, INTERNAL, NO_SUCH_FIELD, NO_SUCH_METHOD};
use ijen_runtime::loading::constraints;
use ijen_runtime::resolve::Dispatch;
use ijen_runtime::{ClassRef, FieldRef, Handle, JResult, MethodFlags, MethodRef, Thread, Value, vm};

use crate::boxes::boxed;
use crate::java;
use crate::natives::{Natives, natives};
use crate::reflect::members::{FIELD_MODIFIERS, METHOD_MODIFIERS, class_in, is_field};
use crate::reflect::{boot_fields, field_of, method_of};

const IS_METHOD: i32 = 1 << 16;
const IS_CONSTRUCTOR: i32 = 1 << 17;
const IS_FIELD: i32 = 1 << 18;
pub const CALLER_SENSITIVE: i32 = 1 << 20;
const TRUSTED_FINAL: i32 = 1 << 21;
pub const HIDDEN_MEMBER: i32 = 1 << 22;
const KIND_SHIFT: u32 = 24;
/// The mode of `publicLookup`, and one of the bits of the trusted lookup's.
const UNCONDITIONAL: i32 = 0x20;

boot_fields!("java/lang/invoke/MemberName": CLASS "clazz", NAME "name", TYPE "type", FLAGS "flags");
boot_fields!("java/lang/invoke/MethodType": RETURN_TYPE "rtype", PARAMETER_TYPES "ptypes");

pub const NATIVES: Natives = natives! {
    "java/lang/invoke/MethodHandleNatives" {
        "init" => initialize,
        "expand" => expand,
        "resolve" => resolve,
        "objectFieldOffset" => field_offset,
        "staticFieldOffset" => field_offset,
        "staticFieldBase" => |thread: &mut Thread, member: Handle| field(thread, member).map(|field| field.holder()),
        "getMemberVMInfo" => target_info,
        "setCallSiteTargetNormal" => set_target,
        "setCallSiteTargetVolatile" => set_target,
        // The library compares its constants with the ones that the VM lists, and this VM lists none.
        "getNamedCon" => |_: &mut Thread| 0_i32,
    }
    "java/lang/invoke/MethodHandle" {
        "invoke" => |thread: &mut Thread| refuse_reflection(thread, "MethodHandle.invoke"),
        "invokeExact" => |thread: &mut Thread| refuse_reflection(thread, "MethodHandle.invokeExact"),
    }
    "java/lang/invoke/VarHandle" {
        "*" => |thread: &mut Thread| refuse_reflection(thread, "VarHandle access mode methods"),
    }
};

pub(super) enum Target {
    Field(FieldRef),
    /// The class is the one whose table the dispatch goes through.
    Method(MethodRef, Dispatch, ClassRef),
}

fn flags(member: Handle) -> i32 {
    member.get(FLAGS.offset())
}

pub fn target_method(member: Handle) -> Option<MethodRef> {
    // SAFETY: `bind` stores the id of a method in a member that is not a field.
    (flags(member) & IS_FIELD == 0).then(|| unsafe { MethodRef::from_id(member.get(VMTARGET_OFFSET)) })?
}

fn field(thread: &mut Thread, member: Handle) -> JResult<FieldRef> {
    // SAFETY: `bind` stores the id of a field in a member that is one.
    let field = (flags(member) & IS_FIELD != 0).then(|| unsafe { FieldRef::from_id(member.get(VMTARGET_OFFSET)) });
    field.flatten().ok_or_else(|| thread.throw(INTERNAL, "mname not resolved"))
}

fn field_offset(thread: &mut Thread, member: Handle) -> JResult<i64> {
    field(thread, member).map(|field| field.offset.into())
}

fn bind(member: Handle, target: Target, is_setter: bool) {
    let flag = |flag: i32, is_set: bool| if is_set { flag } else { 0 };
    let (id, index, class, kind, flags) = match target {
        Target::Field(field) => {
            let kind = match (field.access.is_static(), is_setter) {
                (false, false) => ReferenceKind::GetField,
                (true, false) => ReferenceKind::GetStatic,
                (false, true) => ReferenceKind::PutField,
                (true, true) => ReferenceKind::PutStatic,
            };
            let flags = i32::from(field.access.0 & FIELD_MODIFIERS) | flag(TRUSTED_FINAL, field.is_trusted_final());
            (field.id(), field.offset as i32, field.holder(), kind, flags | IS_FIELD)
        }
        Target::Method(method, dispatch, class) => {
            let (kind, index) = match dispatch {
                Dispatch::Direct if method.access.is_static() => (ReferenceKind::InvokeStatic, -1),
                Dispatch::Direct => (ReferenceKind::InvokeSpecial, -1),
                Dispatch::Virtual(index) => (ReferenceKind::InvokeVirtual, index as i32),
                Dispatch::Interface(index) => (ReferenceKind::InvokeInterface, index as i32),
            };
            let flags = i32::from(method.declared_access().0 & METHOD_MODIFIERS)
                | flag(CALLER_SENSITIVE, method.flags.has(MethodFlags::CALLER_SENSITIVE))
                | if method.is_constructor() { IS_CONSTRUCTOR } else { IS_METHOD };
            (method.id(), index, class, kind, flags)
        }
    };
    member.set(VMTARGET_OFFSET, id);
    member.set(VMINDEX_OFFSET, index);
    member.set(FLAGS.offset(), flags | (kind as i32) << KIND_SHIFT);
    member.set_ref(CLASS.offset(), Some(class.mirror()));
}

pub fn bind_static(member: Handle, method: MethodRef) {
    bind(member, Target::Method(method, Dispatch::Direct, method.holder()), false);
}

/// Resolves a member as an instruction of this kind would.
pub(super) fn link(
    thread: &mut Thread,
    caller: Option<ClassRef>,
    kind: ReferenceKind,
    class: ClassRef,
    name: &[u8],
    descriptor: &[u8],
) -> JResult<Target> {
    thread.link(class)?;
    let kind = match kind {
        ReferenceKind::InvokeVirtual => InvokeKind::Virtual,
        ReferenceKind::InvokeStatic => InvokeKind::Static,
        ReferenceKind::InvokeSpecial | ReferenceKind::NewInvokeSpecial => InvokeKind::Special,
        ReferenceKind::InvokeInterface => InvokeKind::Interface,
        _ => {
            // The library checks access to fields itself.
            let field = thread.link_field(None, class, name, descriptor)?;
            let checked = caller.map(|caller| constraints::for_field(caller, field));
            checked.transpose().map_err(|raise| thread.raise(raise))?;
            return Ok(Target::Field(field));
        }
    };
    let call = thread.link_call(caller, kind, class, name, descriptor)?;
    // An interface's method has a vtable slot only in a class that implements it.
    let is_inherited = matches!(call.dispatch, Dispatch::Virtual(_)) && call.method.holder().is_interface();
    Ok(Target::Method(call.method, call.dispatch, if is_inherited { class } else { call.method.holder() }))
}

/// From a `Field`, `Method` or `Constructor`.
fn initialize(_: &mut Thread, member: Handle, reflected: Handle) {
    if is_field(reflected) {
        return bind(member, Target::Field(field_of(reflected)), false);
    }
    let method = method_of(reflected);
    let dispatch = match method.header.dispatch_index as u32 {
        // It has no meaning without a descriptor, so the member stays unresolved.
        _ if method.is_signature_polymorphic() => return,
        _ if method.is_statically_bound() => Dispatch::Direct,
        index if method.holder().is_interface() => Dispatch::Interface(index),
        index => Dispatch::Virtual(index),
    };
    bind(member, Target::Method(method, dispatch, method.holder()), false);
}

fn expand(thread: &mut Thread, member: Handle) -> JResult<()> {
    let (name, descriptor) = match target_method(member) {
        Some(method) => (method.name, method.descriptor),
        None => field(thread, member).map(|field| (field.name, field.descriptor))?,
    };
    if member.get_ref(thread, NAME.offset()).is_none() {
        member.set_ref(NAME.offset(), Some(thread.intern_mutf8(&name)?));
    }
    if member.get_ref(thread, TYPE.offset()).is_none() {
        member.set_ref(TYPE.offset(), Some(thread.new_string_mutf8(&descriptor)?));
    }
    Ok(())
}

fn push_descriptor(out: &mut Vec<u8>, class: ClassRef) {
    if class.is_primitive() {
        out.push(class.basic_type.letter());
    } else if class.is_array() {
        out.extend_from_slice(&class.name);
    } else {
        [b"L", &*class.name, b";"].into_iter().for_each(|part| out.extend_from_slice(part));
    }
}

/// Of a `MethodType`, a `Class`, or a `String` that is one already.
pub fn descriptor_of(thread: &Thread, of: Handle) -> Vec<u8> {
    let mut descriptor = Vec::with_capacity(128);
    match &*of.class().name {
        b"java/lang/String" => return of.to_mutf8(),
        b"java/lang/Class" => push_descriptor(&mut descriptor, of.mirrored_class()),
        _ => {
            descriptor.push(b'(');
            let parameters = of.get_ref(thread, PARAMETER_TYPES.offset()).expect("a method type has parameters");
            for parameter in (0..parameters.length()).filter_map(|index| parameters.element(thread, index)) {
                push_descriptor(&mut descriptor, parameter.mirrored_class());
            }
            descriptor.push(b')');
            push_descriptor(&mut descriptor, class_in(of, &RETURN_TYPE).expect("a method type has a result"));
        }
    }
    descriptor
}

fn resolve(
    thread: &mut Thread,
    member: Handle,
    caller: Option<ClassRef>,
    mode: i32,
    may_fail: bool,
) -> JResult<Option<Handle>> {
    if target_method(member).is_some() {
        return Ok(Some(member));
    }
    let kind = ReferenceKind::from_byte((flags(member) >> KIND_SHIFT & 0xf) as u8);
    let (name, of) = (member.get_ref(thread, NAME.offset()), member.get_ref(thread, TYPE.offset()));
    let (Some(kind), Some(class), Some(name), Some(of)) = (kind, class_in(member, &CLASS), name, of) else {
        return Err(thread.throw(ILLEGAL_ARGUMENT, "nothing to resolve"));
    };
    let (name, descriptor) = (name.to_mutf8(), descriptor_of(thread, of));
    let is_field = flags(member) & IS_FIELD != 0;
    let is_absent = || match is_field {
        true => class.find_field(&name, &descriptor).is_none(),
        false => class.find_method(&name, &descriptor).is_none(),
    };
    // The library probes for many pregenerated forms that do not exist, and an exception is dear.
    if may_fail && is_absent() {
        return Ok(None);
    }
    let caller = caller.filter(|caller| mode & UNCONDITIONAL == 0 && !caller.is_primitive());
    let target = match class.is_primitive() || name == b"<clinit>" {
        true if is_field => Err(thread.throw(NO_SUCH_FIELD, "field resolution failed")),
        true => Err(thread.throw(NO_SUCH_METHOD, "method resolution failed")),
        false => link(thread, caller, kind, class, &name, &descriptor),
    };
    match target {
        Ok(Target::Method(method, ..)) if method.is_signature_polymorphic() => Err(thread.throw(INTERNAL, "appendix")),
        Ok(target) => {
            bind(member, target, matches!(kind, ReferenceKind::PutField | ReferenceKind::PutStatic));
            Ok(Some(member))
        }
        Err(thrown) if may_fail => {
            thread.catch(thrown);
            Ok(None)
        }
        Err(thrown) => Err(thrown),
    }
}

/// For the library's assertions: the index, and the class of a field or else the member.
fn target_info(thread: &mut Thread, member: Handle) -> JResult<Handle> {
    let index = boxed(thread, BasicType::Long, Value::Long(member.get::<i32>(VMINDEX_OFFSET).into()))?;
    let target = if flags(member) & IS_FIELD != 0 { member.get_ref(thread, CLASS.offset()) } else { Some(member) };
    java::array(thread, "java/lang/Object", &[index, target], |_, &part| Ok(part))
}

fn set_target(thread: &mut Thread, site: Handle, target: Option<Handle>) {
    vm().assumptions.set_call_site_target(thread, site, target);
}

fn refuse_reflection(thread: &mut Thread, name: &str) -> JResult<()> {
    Err(thread.throw("java/lang/UnsupportedOperationException", format_args!("{name} cannot be invoked reflectively")))
}
