//! `java.lang.invoke`: links call sites and constants by calling the library's `MethodHandleNatives`.

pub mod member_name;

use ijen_classfile::{BootstrapMethod, Constant, DynamicRef, FieldType, MethodDescriptor, ReferenceKind, Tag, mutf8};
use ijen_runtime::errors::{ILLEGAL_ACCESS, INCOMPATIBLE_CLASS_CHANGE, LINKAGE};
use ijen_runtime::loading::access;
use ijen_runtime::resolve::Loadable;
use ijen_runtime::{BootMethod, ClassRef, Handle, JResult, Linked, MethodRef, Thread, Value};

use crate::boxes::boxed;
use crate::cache::lambdas;
use crate::java;
use crate::reflect::{class_array, load_signature};

const UPCALLS: &str = "java/lang/invoke/MethodHandleNatives";

static FIND_TYPE: BootMethod = BootMethod::new(
    UPCALLS,
    "findMethodHandleType",
    "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;",
);
static LINK_HANDLE: BootMethod = BootMethod::new(
    UPCALLS,
    "linkMethodHandleConstant",
    "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;)Ljava/lang/invoke/MethodHandle;",
);
static LINK_METHOD: BootMethod = BootMethod::new(
    UPCALLS,
    "linkMethod",
    "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;[Ljava/lang/Object;)\
     Ljava/lang/invoke/MemberName;",
);
static LINK_CALL_SITE: BootMethod = BootMethod::new(
    UPCALLS,
    "linkCallSite",
    "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;[Ljava/lang/Object;)\
     Ljava/lang/invoke/MemberName;",
);
static LINK_DYNAMIC_CONSTANT: BootMethod = BootMethod::new(
    UPCALLS,
    "linkDynamicConstant",
    "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;",
);

pub fn link_call_site(thread: &mut Thread, caller: ClassRef, index: u16) -> JResult<Linked> {
    let (pool, site) = (caller.pool(), caller.pool().dynamic_ref(index));
    let bootstrap = bootstrap_of(caller, site);
    let arguments = bootstrap_arguments(thread, caller, site, bootstrap)?;
    let Constant::MethodHandle { reference, .. } = pool.get(bootstrap.method) else {
        unreachable!("a bootstrap method is a method handle")
    };
    let factory = pool.class_name(pool.member_ref(reference).class);
    lambdas::linking(caller, index, factory, || call_for_adapter(thread, LINK_CALL_SITE.get(), arguments))
}

pub fn link_polymorphic(
    thread: &mut Thread,
    caller: ClassRef,
    declared: MethodRef,
    descriptor: &[u8],
) -> JResult<Linked> {
    let (name, of) = (thread.intern_mutf8(&declared.name)?, type_of(thread, caller, descriptor)?);
    let (kind, holder) = (Value::Int(ReferenceKind::InvokeVirtual as i32), declared.holder().mirror());
    call_for_adapter(thread, LINK_METHOD.get(), [caller.mirror().into(), kind, holder.into(), name.into(), of])
}

pub fn link_constant(thread: &mut Thread, class: ClassRef, index: u16) -> JResult<Option<Handle>> {
    let value = match class.pool().get(index) {
        Constant::MethodType(descriptor) => type_of(thread, class, descriptor)?,
        Constant::MethodHandle { kind, reference } => method_handle(thread, class, index, kind, reference)?,
        Constant::Dynamic(dynamic) => {
            let arguments = bootstrap_arguments(thread, class, dynamic, bootstrap_of(class, dynamic))?;
            thread.call_static(LINK_DYNAMIC_CONSTANT.get(), &arguments)?
        }
        other => unreachable!("the runtime resolves {other:?} itself"),
    };
    Ok(value.object())
}

/// Calls a method that returns the adapter, and leaves the appendix in an array that is its last argument.
fn call_for_adapter(thread: &mut Thread, upcall: MethodRef, [a, b, c, d, e]: [Value; 5]) -> JResult<Linked> {
    let appendix = java::array(thread, "java/lang/Object", &[()], |_, ()| Ok(None))?;
    let member = thread.call_static(upcall, &[a, b, c, d, e, appendix.into()])?.object();
    let adapter = member.and_then(member_name::target_method);
    let adapter = adapter.ok_or_else(|| thread.throw(LINKAGE, "bad value from MethodHandleNatives"))?;
    Ok(Linked { adapter, appendix: appendix.element(thread, 0) })
}

/// The `MethodType` of a method descriptor, or the `Class` of a field descriptor.
fn type_of(thread: &mut Thread, caller: ClassRef, descriptor: &[u8]) -> JResult<Value> {
    let is_method = descriptor.starts_with(b"(");
    let (parameters, result) = match is_method {
        true => load_signature(thread, caller.loader(), descriptor)?,
        false => (Vec::new(), thread.load_type(caller.loader(), FieldType(descriptor))?),
    };
    for &class in parameters.iter().chain([&result]) {
        if let Err(denial) = access::check_class(caller, class) {
            return Err(thread.throw(ILLEGAL_ACCESS, denial.for_reference(thread, caller, class)));
        }
    }
    if !is_method {
        return Ok(result.mirror().into());
    }
    let parameters = class_array(thread, &parameters)?;
    thread.call_static(FIND_TYPE.get(), &[result.mirror().into(), parameters.into()])
}

fn method_handle(
    thread: &mut Thread,
    caller: ClassRef,
    index: u16,
    kind: ReferenceKind,
    reference: u16,
) -> JResult<Value> {
    let (member, tag) = (caller.pool().member_ref(reference), caller.pool().tag(reference));
    let class = thread.resolve_class(caller, member.class)?;
    if tag != Tag::Fieldref && (tag == Tag::InterfaceMethodref) != class.is_interface() {
        let tags = ["CONSTANT_MethodRef", "CONSTANT_InterfaceMethodRef"];
        let [found, wanted] = if class.is_interface() { tags } else { [tags[1], tags[0]] };
        let message = format!(
            "Inconsistent constant pool data in classfile for class {}. Method '{}' at index {index} is {found} and \
             should be {wanted}",
            class.name_text(),
            MethodDescriptor(member.descriptor).as_in_source(&mutf8::to_str(member.name)),
        );
        return Err(thread.throw(INCOMPATIBLE_CLASS_CHANGE, message));
    }
    // The member resolves as for an instruction, and before the classes of its descriptor do (JVMS 5.4.3.5).
    member_name::link(thread, Some(caller), kind, class, member.name, member.descriptor)?;
    let of = type_of(thread, caller, member.descriptor)?;
    let name = thread.intern_mutf8(member.name)?;
    let arguments = [caller.mirror().into(), Value::Int(kind as i32), class.mirror().into(), name.into(), of];
    thread.call_static(LINK_HANDLE.get(), &arguments)
}

fn bootstrap_of(caller: ClassRef, site: DynamicRef) -> BootstrapMethod<'static> {
    caller.class_attributes().expect("a class with a pool has a file").bootstrap_methods[usize::from(site.bootstrap)]
}

/// The caller, the bootstrap method, the name, the type and the static arguments.
fn bootstrap_arguments(
    thread: &mut Thread,
    caller: ClassRef,
    site: DynamicRef,
    bootstrap: BootstrapMethod,
) -> JResult<[Value; 5]> {
    let method = thread.resolve_constant(caller, bootstrap.method)?.value(thread);
    let (name, of) = (thread.intern_mutf8(site.name)?, type_of(thread, caller, site.descriptor)?);
    let indices: Vec<u16> = bootstrap.arguments.iter().collect();
    let all = java::array(thread, "java/lang/Object", &indices, |thread, &index| {
        let constant = thread.resolve_constant(caller, index)?;
        match constant {
            Loadable::Primitive(kind, _) => {
                let declared = Some(index).filter(|&index| caller.pool().tag(index) == Tag::Dynamic);
                let of = declared.map_or(kind.basic_type(), |it| FieldType(caller.pool().descriptor(it)).basic_type());
                boxed(thread, of, constant.value(thread))
            }
            _ => Ok(constant.value(thread).object()),
        }
    })?;
    // The library takes null for no argument, and a lone one bare unless that would be ambiguous.
    let packed = match indices.len() {
        0 => None,
        1 => all.element(thread, 0).filter(|only| !only.class().is_array()).or(Some(all)),
        _ => Some(all),
    };
    Ok([caller.mirror().into(), method, name.into(), of, packed.into()])
}
