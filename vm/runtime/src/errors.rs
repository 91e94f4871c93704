//! Throwing exceptions from Rust, with HotSpot's messages.

use std::fmt::Display;

use ijen_abi::Ref;
use ijen_classfile::ClassError;

use crate::loading::describe_locations;
use crate::{BootField, ClassRef, Global, Handle, Loader, Thread, Value, vm};

/// Proof that an exception is pending in the thread.
#[derive(Clone, Copy, Debug)]
pub struct Thrown(());

pub type JResult<T> = Result<T, Thrown>;

/// An exception yet to be made, from code that has no thread at hand.
#[derive(Clone, Debug)]
pub struct Raise {
    pub class: &'static str,
    pub message: String,
}

impl Raise {
    pub fn new(class: &'static str, message: impl Into<String>) -> Raise {
        Raise { class, message: message.into() }
    }
}

impl From<ClassError> for Raise {
    fn from(error: ClassError) -> Raise {
        Raise { class: error.java_class(), message: error.message }
    }
}

macro_rules! names {
    ($($constant:ident $name:literal)*) => { $(pub const $constant: &str = concat!("java/lang/", $name);)* };
}

names! {
    ABSTRACT_METHOD "AbstractMethodError"
    ARITHMETIC "ArithmeticException"
    ARRAY_INDEX "ArrayIndexOutOfBoundsException"
    ARRAY_STORE "ArrayStoreException"
    CLASS_CAST "ClassCastException"
    CLASS_CIRCULARITY "ClassCircularityError"
    CLASS_NOT_FOUND "ClassNotFoundException"
    ERROR "Error"
    ILLEGAL_ACCESS "IllegalAccessError"
    ILLEGAL_ARGUMENT "IllegalArgumentException"
    ILLEGAL_MONITOR_STATE "IllegalMonitorStateException"
    ILLEGAL_STATE "IllegalStateException"
    INCOMPATIBLE_CLASS_CHANGE "IncompatibleClassChangeError"
    INITIALIZER "ExceptionInInitializerError"
    INSTANTIATION "InstantiationError"
    INTERNAL "InternalError"
    INTERRUPTED "InterruptedException"
    LINKAGE "LinkageError"
    NEGATIVE_ARRAY_SIZE "NegativeArraySizeException"
    NO_CLASS_DEF "NoClassDefFoundError"
    NO_SUCH_FIELD "NoSuchFieldError"
    NO_SUCH_METHOD "NoSuchMethodError"
    NULL_POINTER "NullPointerException"
    OUT_OF_MEMORY "OutOfMemoryError"
    SECURITY "SecurityException"
    STACK_OVERFLOW "StackOverflowError"
    UNSATISFIED_LINK "UnsatisfiedLinkError"
}

pub(crate) static MESSAGE: BootField = BootField::new("java/lang/Throwable", "detailMessage");
pub(crate) static CAUSE: BootField = BootField::new("java/lang/Throwable", "cause");

/// Errors that can be thrown with no stack or no heap left to construct one.
pub(crate) struct SpareErrors {
    out_of_memory: Global,
    stack_overflow: Global,
}

impl SpareErrors {
    pub(crate) fn allocate(thread: &mut Thread) -> JResult<SpareErrors> {
        let [out_of_memory, stack_overflow] = [OUT_OF_MEMORY, STACK_OVERFLOW].map(|name| {
            let class = thread.load_class(Loader::boot(), name.as_bytes())?;
            thread.link(class)?;
            thread.allocate_instance(class).map(Global::new)
        });
        let (out_of_memory, stack_overflow) = (out_of_memory?, stack_overflow?);
        let message = thread.new_string("Java heap space")?;
        out_of_memory.handle().set_ref(MESSAGE.offset(), Some(message));
        Ok(SpareErrors { out_of_memory, stack_overflow })
    }
}

impl Thread {
    pub fn throw_object(&self, exception: Handle) -> Thrown {
        self.header.exception.set(exception.current());
        Thrown(())
    }

    /// `Err` if an exception is pending.
    #[inline]
    pub fn check(&self) -> JResult<()> {
        if self.header.exception.get().is_null() { Ok(()) } else { Err(Thrown(())) }
    }

    pub fn pending_exception(&self) -> Option<Handle> {
        // SAFETY: the field is a root.
        unsafe { self.root(self.header.exception.get()) }
    }

    /// Clears the pending exception and returns it.
    pub fn catch(&self, _: Thrown) -> Handle {
        let exception = self.pending_exception().expect("`Thrown` means that an exception is pending");
        self.header.exception.set(Ref::NULL);
        exception
    }

    /// Whether the pending exception is an instance of the boot class `name`.
    pub fn is_pending(&self, name: &str) -> bool {
        self.pending_exception().is_some_and(|exception| exception.class().extends_boot_class(name))
    }

    /// Throws a new instance of the boot class `class`.
    #[cold]
    pub fn throw(&mut self, class: &str, message: impl Display) -> Thrown {
        self.throw_with(class, Some(&message.to_string()), None)
    }

    #[cold]
    pub fn raise(&mut self, raise: impl Into<Raise>) -> Thrown {
        let raise = raise.into();
        self.throw_with(raise.class, Some(&raise.message), None)
    }

    /// Replaces any pending exception. If making the new one fails, that failure is thrown.
    #[cold]
    pub fn throw_with(&mut self, class: &str, message: Option<&str>, cause: Option<Handle>) -> Thrown {
        self.header.exception.set(Ref::NULL);
        let made = self.scope(|thread| {
            let class = thread.load_class(Loader::boot(), class.as_bytes())?;
            let message = message.map(|text| thread.new_string(text)).transpose()?;
            let exception = thread.new_exception(class, message, cause)?;
            Ok(thread.throw_object(exception))
        });
        made.unwrap_or_else(|thrown| thrown)
    }

    pub fn new_exception(
        &mut self,
        class: ClassRef,
        message: Option<Handle>,
        cause: Option<Handle>,
    ) -> JResult<Handle> {
        let exception = self.with_extra_stack(|thread| match message {
            Some(message) => thread.construct(class, "(Ljava/lang/String;)V", &[message.into()]),
            None => thread.construct(class, "()V", &[]),
        })?;
        if cause.is_some() {
            exception.set_ref(CAUSE.offset(), cause);
        }
        Ok(exception)
    }

    #[cold]
    pub fn throw_null_pointer(&mut self) -> Thrown {
        self.throw_with(NULL_POINTER, None, None)
    }

    /// Throws `NullPointerException` for null.
    #[inline]
    pub fn non_null(&mut self, object: Option<Handle>) -> JResult<Handle> {
        object.ok_or_else(|| self.throw_null_pointer())
    }

    #[cold]
    pub fn throw_division_by_zero(&mut self) -> Thrown {
        self.throw(ARITHMETIC, "/ by zero")
    }

    #[cold]
    pub fn throw_array_index(&mut self, index: i32, length: i32) -> Thrown {
        self.throw(ARRAY_INDEX, format_args!("Index {index} out of bounds for length {length}"))
    }

    #[cold]
    pub fn throw_array_store(&mut self, value: ClassRef) -> Thrown {
        self.throw(ARRAY_STORE, value)
    }

    #[cold]
    pub fn throw_class_cast(&mut self, from: ClassRef, to: ClassRef) -> Thrown {
        let places = describe_locations(from, to);
        self.throw(CLASS_CAST, format_args!("class {from} cannot be cast to class {to} ({places})"))
    }

    /// For an `invokeinterface` whose receiver lacks the interface.
    #[cold]
    pub fn throw_not_implementing(&mut self, receiver: ClassRef, interface: ClassRef) -> Thrown {
        let message = format!("Class {receiver} does not implement the requested interface {interface}");
        self.throw(INCOMPATIBLE_CLASS_CHANGE, message)
    }

    #[cold]
    pub fn throw_stack_overflow(&mut self) -> Thrown {
        self.forget_scoped_values();
        if self.has_extra_stack() {
            return self.throw_spare(|spare| &spare.stack_overflow);
        }
        self.throw_with(STACK_OVERFLOW, None, None)
    }

    /// Makes a new error, with its trace, if there is room for that.
    #[cold]
    pub fn throw_out_of_memory(&mut self, message: &str) -> Thrown {
        vm().library().on_out_of_memory(self, message);
        if self.making_out_of_memory.replace(true) {
            return self.throw_spare(|spare| &spare.out_of_memory);
        }
        let thrown = self.throw(OUT_OF_MEMORY, message);
        self.making_out_of_memory.set(false);
        thrown
    }

    fn throw_spare(&self, choose: impl Fn(&SpareErrors) -> &Global) -> Thrown {
        let spare = vm().memory.spare_errors.get().expect("the heap holds the first classes");
        self.throw_object(choose(spare).handle())
    }

    /// An exception as `Throwable.toString` would show it, without running Java code.
    pub fn describe_exception(&self, exception: Handle) -> String {
        match exception.get_ref(self, MESSAGE.offset()) {
            Some(message) => format!("{}: {}", exception.class(), message.to_rust_string()),
            None => exception.class().to_string(),
        }
    }

    /// Wraps the pending exception in an `ExceptionInInitializerError`.
    pub(crate) fn throw_initializer_error(&mut self, cause: Handle) -> JResult<Thrown> {
        let class = self.load_class(Loader::boot(), INITIALIZER.as_bytes())?;
        let error = self.construct(class, "(Ljava/lang/Throwable;)V", &[Value::from(cause)])?;
        Ok(self.throw_object(error))
    }
}
