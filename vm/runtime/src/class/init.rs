//! Class initialization (JVMS 5.5).

use std::sync::atomic::Ordering;

use ijen_abi::InitState;
use ijen_classfile::Constant;
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashMap;

use crate::errors::{ERROR, INITIALIZER, NO_CLASS_DEF};
use crate::{BootField, Class, ClassRef, JResult, Loader, Thread, Thrown, Unloaded, Value, vm};

static THREAD_NAME: BootField = BootField::new("java/lang/Thread", "name");

#[derive(Default)]
pub(crate) struct Initializations {
    /// Why each failed class failed. The lock also guards every class's change of state from `Linked` on.
    failures: Mutex<FxHashMap<ClassRef, String>>,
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
        if !claimed.map_err(|reason| self.throw_failed_before(class, &reason))? {
            return Ok(());
        }
        let outcome = self.initialize_supertypes(class).and_then(|()| self.run_initializer(class));
        let failure = self.pending_exception().map(|exception| self.describe_failure(exception));
        let mut failures = table.failures.lock();
        let state = if outcome.is_ok() { InitState::Initialized } else { InitState::Failed };
        failures.extend(failure.map(|reason| (class, reason)));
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

    fn describe_failure(&self, exception: crate::Handle) -> String {
        let name = self.java_thread().and_then(|java| java.get_ref(self, THREAD_NAME.offset()));
        let name = name.map_or(String::new(), |name| name.to_rust_string());
        format!("Exception {} [in thread \"{name}\"]", self.describe_exception(exception))
    }

    fn wrap_unless_error(&mut self, thrown: Thrown) -> Thrown {
        if self.is_pending(ERROR) {
            return thrown;
        }
        let cause = self.catch(thrown);
        self.throw_initializer_error(cause).unwrap_or_else(|thrown| thrown)
    }

    fn throw_failed_before(&mut self, class: ClassRef, reason: &str) -> Thrown {
        let cause = self.load_class(Loader::boot(), INITIALIZER.as_bytes()).and_then(|error| {
            let message = self.new_string(reason)?;
            self.new_exception(error, Some(message), None)
        });
        match cause {
            Ok(cause) => {
                self.throw_with(NO_CLASS_DEF, Some(&format!("Could not initialize class {class}")), Some(cause))
            }
            Err(thrown) => thrown,
        }
    }
}
