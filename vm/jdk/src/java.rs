//! Calling the library by name, for paths that run too rarely to keep a handle to the method.

use ijen_runtime::errors::NO_SUCH_METHOD;
use ijen_runtime::{ClassRef, Handle, JResult, Loader, MethodRef, Thread, Value};

pub fn load(thread: &mut Thread, class: &str) -> JResult<ClassRef> {
    thread.load_class(Loader::boot(), class.as_bytes())
}

pub fn initialize(thread: &mut Thread, class: &str) -> JResult<ClassRef> {
    let class = load(thread, class)?;
    thread.initialize(class)?;
    Ok(class)
}

/// The method that a boot class declares, given as `name(descriptor)`.
pub fn method(thread: &mut Thread, class: &str, method: &str) -> JResult<MethodRef> {
    let (name, descriptor) = method.split_at(method.find('(').expect("a method has a descriptor"));
    let found = initialize(thread, class)?.declared_method(name.as_bytes(), descriptor.as_bytes());
    found.ok_or_else(|| thread.throw(NO_SUCH_METHOD, format_args!("{class}.{method}")))
}

/// Calls a static method, or what the receiver in `arguments[0]` selects for an instance method.
pub fn call(thread: &mut Thread, class: &str, name: &str, arguments: &[Value]) -> JResult<Value> {
    let method = method(thread, class, name)?;
    if method.access.is_static() || name.starts_with('<') {
        thread.call(method, arguments)
    } else {
        thread.call_virtual(method, arguments)
    }
}

pub fn construct(thread: &mut Thread, class: &str, descriptor: &str, arguments: &[Value]) -> JResult<Handle> {
    let class = load(thread, class)?;
    thread.construct(class, descriptor, arguments)
}

pub fn system_loader(thread: &mut Thread) -> JResult<Option<Handle>> {
    call(thread, "java/lang/ClassLoader", "getSystemClassLoader()Ljava/lang/ClassLoader;", &[]).map(Value::object)
}

/// An array of the boot class `component` with an element made from each item.
pub fn array<T>(
    thread: &mut Thread,
    component: &str,
    items: &[T],
    mut make: impl FnMut(&mut Thread, &T) -> JResult<Option<Handle>>,
) -> JResult<Handle> {
    let component = load(thread, component)?;
    let array = thread.new_array_of(component, items.len())?;
    for (index, item) in items.iter().enumerate() {
        thread.scope(|thread| make(thread, item).map(|element| array.set_element(index, element)))?;
    }
    Ok(array)
}

pub fn strings(thread: &mut Thread, texts: &[impl AsRef<str>]) -> JResult<Handle> {
    array(thread, "java/lang/String", texts, |thread, text| thread.new_string(text.as_ref()).map(Some))
}
