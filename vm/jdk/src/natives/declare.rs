//! How a native method that the VM implements is declared: a row in a table, and a Rust function with typed parameters.
//!
//! The function takes the thread, then the Java arguments in order, the receiver first; it may leave out the last ones.
//! A `Handle` or `ClassRef` parameter throws `NullPointerException` for null, and an `Option` of either accepts it.

use ijen_runtime::{Arguments, ClassRef, Handle, JResult, Thread, Value};

pub type NativeFunction = fn(&mut Thread, Arguments) -> JResult<Value>;

pub struct Native {
    /// `*` matches any.
    pub name: &'static str,
    /// Empty matches any.
    pub descriptor: &'static str,
    pub function: NativeFunction,
}

/// The natives of some boot classes, by class name.
pub type Natives = &'static [(&'static str, &'static [Native])];

/// Builds [`Natives`] from `"java/lang/Class" { "name" => function, "overloaded" "(I)V" => function, }`.
macro_rules! natives {
    ($($class:literal { $($name:literal $($descriptor:literal)? => $function:expr,)* })*) => {
        &[$(($class, &[$($crate::natives::Native {
            name: $name,
            descriptor: concat!("" $(, $descriptor)?),
            function: |thread, arguments| $crate::natives::Typed::call($function, thread, arguments),
        }),*])),*]
    };
}
pub(crate) use natives;

/// For a native that has nothing to do in this VM, such as `registerNatives`.
pub fn nothing(_: &mut Thread) {}

pub fn yes(_: &mut Thread) -> bool {
    true
}

pub fn no(_: &mut Thread) -> bool {
    false
}

pub trait Parameter: Sized {
    fn take(thread: &mut Thread, arguments: &mut Arguments) -> JResult<Self>;
}

macro_rules! parameters {
    ($($type:ty = |$thread:pat_param, $arguments:ident| $value:expr;)*) => {$(
        impl Parameter for $type {
            #[inline]
            fn take($thread: &mut Thread, $arguments: &mut Arguments) -> JResult<Self> {
                Ok($value)
            }
        }
    )*};
}

parameters! {
    bool = |_, arguments| arguments.int() as u8 != 0;
    u8 = |_, arguments| arguments.int() as u8;
    i8 = |_, arguments| arguments.int() as i8;
    u16 = |_, arguments| arguments.int() as u16;
    i16 = |_, arguments| arguments.int() as i16;
    i32 = |_, arguments| arguments.int();
    i64 = |_, arguments| arguments.long();
    f32 = |_, arguments| arguments.float();
    f64 = |_, arguments| arguments.double();
    Option<Handle> = |_, arguments| arguments.object();
    Handle = |thread, arguments| thread.non_null(arguments.object())?;
    Option<ClassRef> = |_, arguments| arguments.object().map(Handle::mirrored_class);
    ClassRef = |thread, arguments| thread.non_null(arguments.object())?.mirrored_class();
    Arguments = |_, arguments| *arguments;
}

pub trait Returned {
    fn into_result(self) -> JResult<Value>;
}

impl<T: Returned> Returned for JResult<T> {
    #[inline]
    fn into_result(self) -> JResult<Value> {
        self?.into_result()
    }
}

macro_rules! results {
    ($($($type:ty),* = |$result:ident| $value:expr;)*) => {$($(
        impl Returned for $type {
            #[inline]
            fn into_result(self) -> JResult<Value> {
                let $result = self;
                Ok($value)
            }
        }
    )*)*};
}

results! {
    Value = |value| value;
    (), bool, i32, i64, f32, f64, Handle, Option<Handle> = |value| Value::from(value);
    u8, i8, u16, i16 = |value| Value::Int(value.into());
    ClassRef = |class| class.get().mirror().into();
    Option<ClassRef> = |class| class.map(|class| class.get().mirror()).into();
}

/// A function whose parameters are the tuple `P`.
pub trait Typed<P> {
    fn call(self, thread: &mut Thread, arguments: Arguments) -> JResult<Value>;
}

macro_rules! typed {
    () => {
        impl<F: FnOnce(&mut Thread) -> R, R: Returned> Typed<()> for F {
            #[inline]
            fn call(self, thread: &mut Thread, _: Arguments) -> JResult<Value> {
                self(thread).into_result()
            }
        }
    };
    ($first:ident $($rest:ident)*) => {
        impl<F, R: Returned, $first: Parameter, $($rest: Parameter),*> Typed<($first, $($rest),*)> for F
        where
            F: FnOnce(&mut Thread, $first, $($rest),*) -> R,
        {
            #[inline]
            #[expect(non_snake_case, reason = "each value is named after its type parameter")]
            fn call(self, thread: &mut Thread, mut arguments: Arguments) -> JResult<Value> {
                let $first = $first::take(thread, &mut arguments)?;
                $(let $rest = $rest::take(thread, &mut arguments)?;)*
                self(thread, $first, $($rest),*).into_result()
            }
        }
        typed!($($rest)*);
    };
}

typed!(P1 P2 P3 P4 P5 P6 P7 P8 P9 P10);
