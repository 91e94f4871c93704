//! Class initialization (JVMS 5.5).

use std::sync::atomic::Ordering;

use ijen_abi::InitState;
use ijen_classfile::Constant;
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashMap;

use crate::errors::{ERROR, INITIALIZER, NO_CLASS_DEF};
use crate::{
    BootField, BootMethod, Class, ClassRef, ConstantSlot, Handle, JResult, Loader, Thread, Thrown, Unloaded, Value, vm,
};

static THREAD_NAME: BootField = BootField::new("java/lang/Thread", "name");
static STACK_TRACE: BootField = BootField::new("java/lang/Throwable", "stackTrace");
static GET_STACK_TRACE: BootMethod =
    BootMethod::new("java/lang/Throwable", "getStackTrace", "()[Ljava/lang/StackTraceElement;");

/// What later uses of a class are told of its initializer's exception, which itself is not kept alive.
#[derive(Clone)]
struct Failure {
    reason: String,
    trace: Option<ConstantSlot>,
}

#[derive(Default)]
pub(crate) struct Initializations {
    /// Why each failed class failed. The lock also guards every class's change of state from `Linked` on.
    failures: Mutex<FxHashMap<ClassRef, Failure>>,
    finished: Condvar,
}

impl Initializations {
    pub(crate) fn unload(&self, unloaded: &Unloaded) {
        self.failures.lock().retain(|&class, _| !unloaded.contains(class));
    }
}

impl Class {
    /// Whether `thread` may use the class without waiting or running its initializer.
    #[inline]
    pub fn is_initialized_for(&self, thread: &Thread) -> bool {
        self.is_initialized() || self.initializer.load(Ordering::Relaxed) == thread.id()
    }
}

impl Thread {
    /// On success the class is initialized, or this very thread is initializing it.
    #[inline]
    pub fn initialize(&mut self, class: ClassRef) -> JResult<()> {
        if class.is_initialized_for(self) { Ok(()) } else { self.scope(|thread| thread.initialize_slowly(class)) }
    }

    #[cold]
    fn initialize_slowly(&mut self, class: ClassRef) -> JResult<()> {
        self.link(class)?;
        self.check_stack_for(class.loader())?;
        let (table, id) = (&vm().loaders.initializations, self.id());
        let claimed = self.suspended(|| {
            let mut failures = table.failures.lock();
            table.finished.wait_while(&mut failures, |_| class.state() == InitState::Initializing);
            match class.state() {
                InitState::Initialized => Ok(false),
                InitState::Failed => Err(failures[&class].clone()),
                _ => {
                    class.initializer.store(id, Ordering::Relaxed);
                    class.header.state.store(InitState::Initializing as u8, Ordering::Release);
                    Ok(true)
                }
            }
        });
        if !claimed.map_err(|failure| self.throw_failed_before(class, &failure))? {
            return Ok(());
        }
        crate::Topic::ClassInit.log(format_args!("Initializing '{class}'"));
        let outcome = self.initialize_supertypes(class).and_then(|()| self.run_initializer(class));
        let failure = outcome.err().map(|thrown| self.describe_failure(class, thrown));
        let mut failures = table.failures.lock();
        let state = if outcome.is_ok() { InitState::Initialized } else { InitState::Failed };
        failures.extend(failure.map(|failure| (class, failure)));
        class.header.state.store(state as u8, Ordering::Release);
        class.initializer.store(0, Ordering::Relaxed);
        table.finished.notify_all();
        drop(failures);
        outcome.map_err(|thrown| self.wrap_unless_error(thrown))
    }

    fn initialize_supertypes(&mut self, class: ClassRef) -> JResult<()> {
        self.set_constant_fields(class)?;
        if class.is_interface() {
            return Ok(());
        }
        class.superclass.map_or(Ok(()), |superclass| self.initialize(superclass))?;
        self.initialize_interfaces_with_defaults(class)
    }

    fn initialize_interfaces_with_defaults(&mut self, class: ClassRef) -> JResult<()> {
        for &interface in class.direct_interfaces.iter() {
            if interface.interfaces().any(|inherited| inherited.declares_defaults && !inherited.is_initialized()) {
                self.initialize_interfaces_with_defaults(interface)?;
            }
            if interface.declares_defaults {
                self.initialize(interface)?;
            }
        }
        Ok(())
    }

    fn set_constant_fields(&mut self, class: ClassRef) -> JResult<()> {
        for field in class.fields.iter().filter(|field| field.constant_value != 0 && field.access.is_static()) {
            let value = match class.pool().get(field.constant_value) {
                Constant::Integer(value) => Value::Int(value),
                Constant::Long(value) => Value::Long(value),
                Constant::Float(value) => Value::Float(value),
                Constant::Double(value) => Value::Double(value),
                Constant::String(text) => self.intern_mutf8(text)?.into(),
                other => unreachable!("the parser accepted {other:?} as a constant value"),
            };
            class.mirror().set_value(field.offset, field.basic_type, value);
        }
        Ok(())
    }

    fn run_initializer(&mut self, class: ClassRef) -> JResult<()> {
        let initializer = class.declared_method(b"<clinit>", b"()V").filter(|method| method.access.is_static());
        initializer.map_or(Ok(()), |method| self.call(method, &[]).map(drop))
    }

    /// Leaves the exception pending.
    fn describe_failure(&mut self, class: ClassRef, thrown: Thrown) -> Failure {
        let exception = self.catch(thrown);
        let name = self.java_thread().and_then(|java| java.get_ref(self, THREAD_NAME.offset()));
        let name = name.map_or(String::new(), Handle::to_rust_string);
        let reason = format!("Exception {} [in thread \"{name}\"]", self.describe_exception(exception));
        // Without room, the classes that describe frames would fail to initialize as well.
        let has_room = !exception.class().extends_boot_class("java/lang/VirtualMachineError");
        let trace = has_room.then(|| self.keep_trace(class, exception).map_err(|thrown| self.catch(thrown)).ok());
        self.throw_object(exception);
        Failure { reason, trace: trace.flatten() }
    }

    fn keep_trace(&mut self, class: ClassRef, exception: Handle) -> JResult<ConstantSlot> {
        let trace = self.with_extra_stack(|thread| thread.call_virtual(GET_STACK_TRACE.get(), &[exception.into()]))?;
        self.new_constant_slot(class.cohort(), trace.object())
    }

    fn wrap_unless_error(&mut self, thrown: Thrown) -> Thrown {
        if self.is_pending(ERROR) {
            return thrown;
        }
        let cause = self.catch(thrown);
        self.throw_initializer_error(cause).unwrap_or_else(|thrown| thrown)
    }

    fn throw_failed_before(&mut self, class: ClassRef, failure: &Failure) -> Thrown {
        let cause = self.load_class(Loader::boot(), INITIALIZER.as_bytes()).and_then(|error| {
            let message = self.new_string(&failure.reason)?;
            self.new_exception(error, Some(message), None)
        });
        match cause {
            Ok(cause) => {
                if let Some(trace) = failure.trace.and_then(ConstantSlot::get) {
                    cause.set_ref(STACK_TRACE.offset(), Some(trace));
                }
                self.throw_with(NO_CLASS_DEF, Some(&format!("Could not initialize class {class}")), Some(cause))
            }
            Err(thrown) => thrown,
        }
    }
}
