//! The types that C code passes, and the way into the VM from it.
//!
//! Each type is a promise by the C code, as the JNI specification demands it: an `Env` is the calling thread's, an
//! `Object` is a live reference, a pointer is good for the stated length. Rust code never makes one up.

use std::cell::Cell;
use std::ffi::{CStr, c_char};

use ijen_abi::Ref;
use ijen_runtime::{ClassRef, Handle, JResult, Thread, ThreadState, Value};

/// A `JNIEnv *`
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Env(usize);

impl Env {
    pub fn of(thread: &Thread) -> Env {
        thread.jni_table.set(super::table::address());
        Env(thread.jni_table.as_ptr() as usize)
    }

    pub fn bits(self) -> u64 {
        self.0 as u64
    }

    /// Runs `body` in the VM, with any pending exception in place, and keeps the handles it makes.
    #[inline]
    pub fn resumed<T>(self, body: impl FnOnce(&mut Thread) -> T) -> T {
        // SAFETY: an `Env` points into its thread's record, and whoever called the C code has lent it the thread.
        let mut thread = unsafe { Thread::from_header((self.0 - ThreadState::JNI_TABLE_OFFSET) as *const _) };
        thread.resume();
        let result = body(&mut thread);
        thread.suspend();
        result
    }

    /// Runs `body` in the VM. An exception that was pending is set aside meanwhile, and stays unless `body` throws.
    #[inline]
    pub fn enter<T: ForC>(self, body: impl FnOnce(&mut Thread) -> JResult<T>) -> T::C {
        self.resumed(|thread| {
            let mark = thread.handle_mark();
            let earlier = thread.check().err().map(|thrown| thread.catch(thrown));
            let result = body(thread).ok();
            if let Some(earlier) = earlier.filter(|_| result.is_some()) {
                thread.throw_object(earlier);
            }
            T::for_c(result, thread, mark)
        })
    }
}

/// A `jobject`: the address of a root slot, with its kind in the low bits.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Object(pub(super) usize);

impl Object {
    /// A slot of the native method's own frame.
    pub(super) const ARGUMENT: usize = 0;
    pub(super) const GLOBAL: usize = 1;
    pub(super) const WEAK: usize = 2;
    pub(super) const LOCAL: usize = 3;

    pub(super) fn kind(self) -> usize {
        self.0 & 3
    }

    pub(super) fn slot(self) -> *const Cell<Ref> {
        (self.0 & !3) as *const _
    }

    /// A new local reference, which C code may delete.
    pub fn local(thread: &Thread, object: Option<Handle>) -> Object {
        object.map_or(Object(0), |object| Object::local_after(thread, object, thread.handle_mark()))
    }

    /// The same, made once the handles from `mark` on are released. `object` may be one of them.
    #[inline]
    fn local_after(thread: &Thread, object: Handle, mark: usize) -> Object {
        let reference = object.raw(thread).reference();
        thread.release_handles(mark);
        // SAFETY: nothing has collected since the reference was read.
        Object(unsafe { thread.new_jni_local(reference) }.as_ptr() as usize | Object::LOCAL)
    }

    #[inline]
    pub fn get(self, thread: &Thread) -> Option<Handle> {
        // SAFETY: a live reference is a root.
        let handle = unsafe { Handle::from_slot(self.slot()) }?;
        Some(if self.kind() == Object::WEAK { thread.local(handle) } else { handle })
    }

    #[inline]
    pub fn non_null(self, thread: &mut Thread) -> JResult<Handle> {
        thread.non_null(self.get(thread))
    }

    pub fn class(self, thread: &mut Thread) -> JResult<ClassRef> {
        self.non_null(thread).map(Handle::mirrored_class)
    }
}

/// A `const char *` in modified UTF-8.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub fn as_c_str(&self) -> Option<&CStr> {
        // SAFETY: it is null or a C string.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }

    /// Empty for null.
    pub fn bytes(&self) -> &[u8] {
        self.as_c_str().map_or(&[], CStr::to_bytes)
    }
}

/// A pointer to as many `T`s as the function's other arguments say.
#[repr(transparent)]
pub struct Buffer<T>(pub(super) *mut T);

impl<T: Copy> Buffer<T> {
    /// Room on the C heap for this many values and a zero. Null if there is none.
    pub fn zeroed(length: usize) -> Buffer<T> {
        // SAFETY: any size may be asked for.
        Buffer(unsafe { libc::calloc(length + 1, size_of::<T>()) }.cast())
    }

    pub fn copy_of(values: &[T]) -> Buffer<T> {
        let copy = Buffer::zeroed(values.len());
        copy.write(values);
        copy
    }

    pub fn free(self) {
        // SAFETY: C code gives back what `zeroed` gave it.
        unsafe { libc::free(self.0.cast()) }
    }

    pub fn read(&self, length: usize) -> &[T] {
        // SAFETY: the buffer has that length.
        if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(self.0, length) } }
    }

    /// Does nothing if the pointer is null.
    pub fn write(&self, values: &[T]) {
        self.write_at(0, values);
    }

    pub fn write_at(&self, index: usize, values: &[T]) {
        if !self.0.is_null() {
            // SAFETY: the buffer has room for the values.
            unsafe { self.0.add(index).copy_from(values.as_ptr(), values.len()) }
        }
    }
}

/// A value of any Java type as C returns or passes it: in `rax` or the next integer register, and in `xmm0`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct AnyValue {
    pub integer: u64,
    pub float: f64,
}

/// The result of a function of the interface.
pub trait ForC: Sized {
    type C;

    /// `None` stands for an exception. Releases the handles from `mark` on.
    fn for_c(result: Option<Self>, thread: &Thread, mark: usize) -> Self::C;
}

impl ForC for Option<Handle> {
    type C = Object;

    #[inline]
    fn for_c(result: Option<Self>, thread: &Thread, mark: usize) -> Object {
        match result.flatten() {
            Some(object) => Object::local_after(thread, object, mark),
            None => Object::for_c(None, thread, mark),
        }
    }
}

impl ForC for Handle {
    type C = Object;

    #[inline]
    fn for_c(result: Option<Self>, thread: &Thread, mark: usize) -> Object {
        ForC::for_c(Some(result), thread, mark)
    }
}

impl ForC for Value {
    type C = AnyValue;

    #[inline]
    fn for_c(result: Option<Self>, thread: &Thread, mark: usize) -> AnyValue {
        let bits = match result {
            Some(Value::Object(object)) => ForC::for_c(Some(object), thread, mark).0 as u64,
            primitive => u64::for_c(primitive.map(Value::to_bits), thread, mark),
        };
        AnyValue { integer: bits, float: f64::from_bits(bits) }
    }
}

/// Success, which C sees as zero; an exception is -1.
pub struct Done;

impl ForC for Done {
    type C = i32;

    fn for_c(result: Option<Self>, thread: &Thread, mark: usize) -> i32 {
        thread.release_handles(mark);
        result.map_or(super::ERROR, |Done| super::OK)
    }
}

macro_rules! plain {
    ($($type:ty),*) => {$(
        impl ForC for $type {
            type C = $type;

            #[inline]
            fn for_c(result: Option<Self>, thread: &Thread, mark: usize) -> $type {
                thread.release_handles(mark);
                result.unwrap_or_default()
            }
        }
    )*};
}

plain!((), bool, i32, i64, u64, usize, Object);
