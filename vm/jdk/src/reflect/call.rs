//! Reflective calls that the library cannot make with method handles, as during boot, and who made a call.

use ijen_abi::ObjectKind;
use ijen_classfile::BasicType;
use ijen_runtime::errors::{ILLEGAL_ARGUMENT, INTERNAL};
use ijen_runtime::{BootClass, ClassRef, Handle, JResult, MethodFlags, MethodRef, Thread, Thrown, Value};

use super::{load_signature, method_of};
use crate::boxes::{boxed, throw_mismatch, unboxed};
use crate::java;
use crate::natives::{Natives, natives};

static METHOD_ACCESSOR: BootClass = BootClass::new("jdk/internal/reflect/MethodAccessorImpl");

pub const NATIVES: Natives = natives! {
    "jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor" {
        "invoke0" => invoke,
    }
    "jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor" {
        "newInstance0" => construct,
    }
    "jdk/internal/reflect/Reflection" {
        "getCallerClass" => caller_class,
    }
    "jdk/internal/misc/VM" {
        "latestUserDefinedLoader0" => latest_user_loader,
    }
};

/// `new`, with the checked exceptions that reflection, `Unsafe` and JNI throw for a class that can have no instance.
pub fn instantiate(thread: &mut Thread, class: ClassRef) -> JResult<Handle> {
    const INSTANTIATION: &str = "java/lang/InstantiationException";
    if class.is_primitive() {
        Err(thread.throw_with(INSTANTIATION, None, None))
    } else if class.access.is_abstract() || class.is_interface() {
        Err(thread.throw(INSTANTIATION, class))
    } else if class.header.layout.kind == ObjectKind::Mirror {
        Err(thread.throw("java/lang/IllegalAccessException", class))
    } else {
        thread.new_instance(class)
    }
}

/// The receiver, if there is one, and then the contents of `given`, checked and unboxed.
fn arguments(
    thread: &mut Thread,
    method: MethodRef,
    this: Option<Handle>,
    given: Option<Handle>,
) -> JResult<Vec<Value>> {
    let (types, _) = load_signature(thread, method.holder().loader(), &method.descriptor)?;
    let count = given.map_or(0, Handle::length);
    if count != types.len() {
        let message = format!("wrong number of arguments: {count} expected: {}", types.len());
        return Err(thread.throw(ILLEGAL_ARGUMENT, message));
    }
    let convert = |(index, of): (usize, ClassRef)| match given.and_then(|given| given.element(thread, index)) {
        argument if of.basic_type != BasicType::Reference => unboxed(thread, argument, of.basic_type),
        argument if argument.is_none_or(|argument| argument.is_instance(of)) => Ok(argument.into()),
        _ => Err(throw_mismatch(thread)),
    };
    this.map(|this| Ok(this.into())).into_iter().chain(types.into_iter().enumerate().map(convert)).collect()
}

fn wrap(thread: &mut Thread, thrown: Thrown) -> Thrown {
    let cause = thread.catch(thrown).into();
    java::construct(thread, "java/lang/reflect/InvocationTargetException", "(Ljava/lang/Throwable;)V", &[cause])
        .map_or_else(|thrown| thrown, |wrapper| thread.throw_object(wrapper))
}

fn invoke(thread: &mut Thread, method: Handle, this: Option<Handle>, given: Option<Handle>) -> JResult<Option<Handle>> {
    let method = method_of(method);
    thread.initialize(method.holder())?;
    let this = if method.access.is_static() { None } else { Some(thread.non_null(this)?) };
    if let Some(this) = this.filter(|this| !this.is_instance(method.holder())) {
        let message = format!("object of type {} is not an instance of {}", this.class(), method.holder());
        return Err(thread.throw(ILLEGAL_ARGUMENT, message));
    }
    let arguments = arguments(thread, method, this, given)?;
    let call = if method.is_statically_bound() { Thread::call } else { Thread::call_virtual };
    let result = call(thread, method, &arguments).map_err(|thrown| wrap(thread, thrown))?;
    boxed(thread, method.return_type, result)
}

fn construct(thread: &mut Thread, constructor: Handle, given: Option<Handle>) -> JResult<Handle> {
    let constructor = method_of(constructor);
    let object = instantiate(thread, constructor.holder())?;
    let arguments = arguments(thread, constructor, Some(object), given)?;
    thread.call(constructor, &arguments).map_err(|thrown| wrap(thread, thrown))?;
    Ok(object)
}

/// Whether a frame only passes a call on, for reflection or a method handle.
fn is_go_between(method: MethodRef) -> bool {
    let holder = method.holder();
    method.flags.has(MethodFlags::LAMBDA_FORM)
        || holder.is_boot()
            && (*holder.name == *b"java/lang/reflect/Method" && *method.name == *b"invoke"
                || holder.is_subtype_of(METHOD_ACCESSOR.get()))
}

fn caller_class(thread: &mut Thread) -> JResult<Option<ClassRef>> {
    // The first frame is this native's own.
    let mut methods = thread.state().activations().skip(1).map(|activation| activation.method);
    if methods.next().is_some_and(|asking| !asking.flags.has(MethodFlags::CALLER_SENSITIVE)) {
        return Err(thread.throw(INTERNAL, "CallerSensitive annotation expected at frame 1"));
    }
    Ok(methods.find(|&method| !is_go_between(method)).map(|method| method.holder()))
}

/// The loader in which deserialization looks for classes.
fn latest_user_loader(thread: &mut Thread) -> Option<Handle> {
    let mut loaders = thread.activations().map(|activation| activation.method.holder().loader());
    loaders.find(|loader| !loader.is_privileged())?.object()
}
