//! Classes, and the registration of their natives.

use ijen_classfile::mutf8;
use ijen_runtime::errors::{NO_CLASS_DEF, NO_SUCH_METHOD};
use ijen_runtime::{ClassRef, Handle, JResult, Loader, Thread};

use super::env::{Buffer, Done, Env, Object, Text};
use crate::natives::binding;
use crate::{java, loading, reflect};

/// A `JNINativeMethod`
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Registration {
    name: Text,
    descriptor: Text,
    function: usize,
}

fn mirror(class: ClassRef) -> Handle {
    class.get().mirror()
}

pub extern "C" fn define(env: Env, name: Text, loader: Object, bytes: Buffer<u8>, length: i32) -> Object {
    env.enter(|thread| {
        let (name, bytes) = (name.as_c_str().map(|name| name.to_bytes()), bytes.read(length.max(0) as usize));
        loading::define(thread, loader.get(thread), name, bytes, None, None).map(mirror)
    })
}

pub extern "C" fn find(env: Env, name: Text) -> Object {
    env.enter(|thread| {
        let name = name.as_c_str().ok_or_else(|| thread.throw(NO_CLASS_DEF, "No class name given"))?.to_bytes();
        loading::check_name_length(thread, name)?;
        let loader = loader_in_context(thread)?;
        // Libraries pass descriptors too, since HotSpot accepts them.
        let bare = name.strip_prefix(b"L").and_then(|rest| rest.strip_suffix(b";"));
        let class = thread.load_class(loader, bare.unwrap_or(name))?;
        thread.initialize(class).map(|()| mirror(class))
    })
}

/// That of the native method's class; in `JNI_OnLoad`, of the class that is loading the library; on a thread with no
/// Java frames, the application's.
fn loader_in_context(thread: &mut Thread) -> JResult<&'static Loader> {
    const LIBRARIES: &str = "jdk/internal/loader/NativeLibraries";
    let caller = thread.activations().next().map(|activation| activation.method.holder());
    Ok(match caller {
        Some(class) if class.extends_boot_class(LIBRARIES) => {
            let from = java::call(thread, LIBRARIES, "getFromClass()Ljava/lang/Class;", &[])?.object();
            from.map_or(Loader::boot(), |from| from.mirrored_class().loader())
        }
        Some(class) => class.loader(),
        None => {
            let loader = java::system_loader(thread)?;
            Loader::of(thread, loader)
        }
    })
}

pub extern "C" fn superclass(env: Env, class: Object) -> Object {
    env.enter(|thread| class.class(thread).map(|class| class.superclass.filter(|_| !class.is_interface()).map(mirror)))
}

pub extern "C" fn is_assignable(env: Env, from: Object, to: Object) -> bool {
    env.enter(|thread| Ok(from.class(thread)?.is_subtype_of(to.class(thread)?)))
}

/// `AllocObject`
pub extern "C" fn allocate(env: Env, class: Object) -> Object {
    env.enter(|thread| instantiate(thread, class))
}

pub(super) fn instantiate(thread: &mut Thread, class: Object) -> JResult<Handle> {
    let class = class.class(thread)?;
    reflect::instantiate(thread, class)
}

pub extern "C" fn class_of(env: Env, object: Object) -> Object {
    env.enter(|thread| Ok(mirror(object.non_null(thread)?.class())))
}

pub extern "C" fn is_instance(env: Env, object: Object, class: Object) -> bool {
    env.enter(|thread| {
        class.class(thread).map(|class| object.get(thread).is_none_or(|object| object.is_instance(class)))
    })
}

pub extern "C" fn module(env: Env, class: Object) -> Object {
    env.enter(|thread| Ok(class.class(thread)?.module().object()))
}

pub extern "C" fn is_virtual_thread(env: Env, object: Object) -> bool {
    let is_virtual = |object: Handle| object.class().extends_boot_class("java/lang/BaseVirtualThread");
    env.enter(|thread| Ok(object.get(thread).is_some_and(is_virtual)))
}

pub extern "C" fn register_natives(env: Env, class: Object, natives: Buffer<Registration>, count: i32) -> i32 {
    env.enter(|thread| {
        let class = class.class(thread)?;
        for Registration { name, descriptor, function } in natives.read(count.max(0) as usize) {
            let found = class.find_method(name.bytes(), descriptor.bytes());
            let method = found.filter(|method| method.access.is_native()).ok_or_else(|| {
                let [name, descriptor] = [name, descriptor].map(|text| mutf8::to_str(text.bytes()));
                let fault =
                    if found.is_some() { "is not declared as native" } else { "name or signature does not match" };
                thread.throw(NO_SUCH_METHOD, format_args!("Method '{}.{name}{descriptor}' {fault}", class.get()))
            })?;
            binding::register(thread, method, Some(*function).filter(|&function| function != 0))?;
        }
        Ok(Done)
    })
}

pub extern "C" fn unregister_natives(env: Env, class: Object) -> i32 {
    env.enter(|thread| {
        let mut natives = class.class(thread)?.methods.links().filter(|method| method.access.is_native());
        natives.try_for_each(|method| binding::register(thread, method, None)).map(|()| Done)
    })
}
