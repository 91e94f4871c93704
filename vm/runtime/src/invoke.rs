//! Calls from Rust to Java, and from Java to methods without bytecode.

use ijen_classfile::BasicType;
use smallvec::SmallVec;

use crate::errors::NO_SUCH_METHOD;
use crate::float_control::with_java_arithmetic;
use crate::resolve::uncallable;
use crate::{ClassRef, Handle, JResult, MethodRef, TemplateFrame, Thread, Value, vm};

impl Thread {
    /// Calls exactly `method`, whose class is initialized or being initialized. The receiver comes first.
    pub fn call(&mut self, method: MethodRef, arguments: &[Value]) -> JResult<Value> {
        debug_assert_eq!(arguments.len(), method.argument_types().count(), "arguments of {method:?}");
        debug_assert!(self.check().is_ok(), "calling {method:?} with an exception pending");
        let words: SmallVec<[u64; 8]> = arguments.iter().map(|value| value.to_bits()).collect();
        let exit_frame = self.header.exit_frame.get();
        self.outer_exit_frames.borrow_mut().push(exit_frame);
        let bits = with_java_arithmetic(|| vm().executor().call(self, method, &words));
        self.outer_exit_frames.borrow_mut().pop();
        self.header.exit_frame.set(exit_frame);
        self.check()?;
        // SAFETY: the method has just returned this value.
        Ok(unsafe { Value::from_bits(self, method.return_type, bits) })
    }

    /// Initializes the method's class first.
    pub fn call_static(&mut self, method: MethodRef, arguments: &[Value]) -> JResult<Value> {
        self.initialize(method.holder())?;
        self.call(method, arguments)
    }

    /// Calls what the receiver, `arguments[0]`, selects for `method`.
    pub fn call_virtual(&mut self, method: MethodRef, arguments: &[Value]) -> JResult<Value> {
        let class = self.non_null(arguments[0].object())?.class();
        let selected = class.select(method).ok_or_else(|| self.throw_not_implementing(class, method.holder()))?;
        self.call(selected, arguments)
    }

    /// `new`, then the constructor with this descriptor.
    pub fn construct(&mut self, class: ClassRef, descriptor: &str, arguments: &[Value]) -> JResult<Handle> {
        let constructor = class
            .declared_method(b"<init>", descriptor.as_bytes())
            .ok_or_else(|| self.throw(NO_SUCH_METHOD, format_args!("{class}.<init>{descriptor}")))?;
        let object = self.new_instance(class)?;
        let all: SmallVec<[Value; 8]> = [object.into()].into_iter().chain(arguments.iter().copied()).collect();
        self.call(constructor, &all)?;
        Ok(object)
    }
}

/// Reads the arguments of a native method from its frame, in order, the receiver first.
#[derive(Clone, Copy)]
pub struct Arguments {
    frame: TemplateFrame,
    next: u32,
}

impl Arguments {
    #[inline]
    fn take(&mut self, slots: u32) -> u64 {
        self.next += slots;
        self.frame.slot(self.next - slots).get()
    }

    #[inline]
    pub fn int(&mut self) -> i32 {
        self.take(1) as i32
    }

    #[inline]
    pub fn long(&mut self) -> i64 {
        self.take(2) as i64
    }

    #[inline]
    pub fn float(&mut self) -> f32 {
        f32::from_bits(self.take(1) as u32)
    }

    #[inline]
    pub fn double(&mut self) -> f64 {
        f64::from_bits(self.take(2))
    }

    /// The handle is the frame's slot itself.
    #[inline]
    pub fn object(&mut self) -> Option<Handle> {
        self.next += 1;
        // SAFETY: the reference arguments of a frame without bytecode are roots for as long as it lives.
        unsafe { Handle::from_slot(self.frame.reference_slot(self.next - 1)) }
    }

    /// The bits of a primitive, with an int sign-extended.
    #[inline]
    pub fn word(&mut self, of: BasicType) -> u64 {
        match of {
            BasicType::Long | BasicType::Double => self.take(2),
            _ => i64::from(self.int()) as u64,
        }
    }

    pub fn value(&mut self, of: BasicType) -> Value {
        match of {
            BasicType::Long => self.long().into(),
            BasicType::Float => self.float().into(),
            BasicType::Double => self.double().into(),
            BasicType::Reference => self.object().into(),
            _ => self.int().into(),
        }
    }
}

/// Runs the frame's method, which has no bytecode or no room to interpret it, and returns the raw result.
#[inline]
pub fn invoke_native(thread: &mut Thread, frame: TemplateFrame) -> JResult<u64> {
    let (method, arguments) = (frame.method(), Arguments { frame, next: 0 });
    let receiver = move || { arguments }.object().expect("the caller has checked the receiver");
    thread.scope(|thread| {
        if !method.access.is_native() {
            if !method.bytecode().is_empty() {
                return call_after_making_room(thread, method, arguments).map(Value::to_bits);
            }
            return Err(thread.raise(uncallable::explain(thread, method, receiver().class())));
        }
        let run = |thread: &mut Thread| vm().library().call_native(thread, method, arguments);
        let result = if method.access.is_synchronized() {
            let lock = if method.access.is_static() { method.holder().get().mirror() } else { receiver() };
            thread.synchronized(lock, run)
        } else {
            run(thread)
        };
        result.map(Value::to_bits)
    })
}

#[cold]
fn call_after_making_room(thread: &mut Thread, method: MethodRef, mut arguments: Arguments) -> JResult<Value> {
    thread.make_room_for_metadata(method.holder().is_boot(), method.working_bytes())?;
    // The call is the method's first once more.
    method.header.entry.store(ijen_abi::region::STUB_CODE.start as u32, std::sync::atomic::Ordering::Release);
    let values: Vec<Value> = method.argument_types().map(|of| arguments.value(of)).collect();
    thread.call(method, &values)
}
