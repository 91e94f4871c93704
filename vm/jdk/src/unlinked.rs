//! Method handles, reflection and stack traces, which throw until their modules exist.

pub mod invoke {
    use ijen_runtime::errors::INTERNAL;
    use ijen_runtime::{ClassRef, Handle, JResult, Linked, MethodRef, Thread};

    pub fn link_call_site(thread: &mut Thread, _: ClassRef, _: u16) -> JResult<Linked> {
        Err(thread.throw(INTERNAL, "invokedynamic is not linked"))
    }
    pub fn link_polymorphic(thread: &mut Thread, _: ClassRef, _: MethodRef, _: &[u8]) -> JResult<Linked> {
        Err(thread.throw(INTERNAL, "method handles are not linked"))
    }
    pub fn link_constant(thread: &mut Thread, _: ClassRef, _: u16) -> JResult<Option<Handle>> {
        Err(thread.throw(INTERNAL, "dynamic constants are not linked"))
    }
}

pub mod reflect {
    use ijen_runtime::errors::INTERNAL;
    use ijen_runtime::{FieldRef, Handle, JResult, MethodRef, Thread};

    pub fn reflect_method(thread: &mut Thread, _: MethodRef) -> JResult<Handle> {
        Err(thread.throw(INTERNAL, "no reflection"))
    }
    pub fn reflect_field(thread: &mut Thread, _: FieldRef) -> JResult<Handle> {
        Err(thread.throw(INTERNAL, "no reflection"))
    }
    pub fn method_of(_: &Thread, _: Handle) -> MethodRef {
        unreachable!("no method has been reflected")
    }
    pub fn field_of(_: &Thread, _: Handle) -> FieldRef {
        unreachable!("no field has been reflected")
    }
}

pub mod traces {
    use ijen_runtime::errors::INTERNAL;
    use ijen_runtime::{Activation, Handle, JResult, Thread};

    pub fn elements(thread: &mut Thread, _: &[Activation]) -> JResult<Handle> {
        Err(thread.throw(INTERNAL, "no stack traces"))
    }
}
