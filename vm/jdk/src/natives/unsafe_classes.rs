//! The half of `jdk.internal.misc.Unsafe` that knows about classes and their layouts.

use ijen_abi::object::array_base;
use ijen_runtime::errors::{ILLEGAL_ARGUMENT, INTERNAL};
use ijen_runtime::{ClassRef, FieldRef, Handle, JResult, Thread};

use super::{Natives, natives};
use crate::reflect::{field_of, instantiate};

pub const NATIVES: Natives = natives! {
    "jdk/internal/misc/Unsafe" {
        "allocateInstance" => |thread: &mut Thread, _: Handle, class: ClassRef| instantiate(thread, class),
        "throwException" => |thread: &mut Thread, _: Handle, exception: Handle| -> JResult<()> {
            Err(thread.throw_object(exception))
        },
        "objectFieldOffset0" => |thread: &mut Thread, _: Handle, field: Handle| {
            field_if(thread, field, false).map(|field| i64::from(field.offset))
        },
        "objectFieldOffset1" => offset_by_name,
        "staticFieldOffset0" => |thread: &mut Thread, _: Handle, field: Handle| {
            field_if(thread, field, true).map(|field| i64::from(field.offset))
        },
        "staticFieldBase0" => |thread: &mut Thread, _: Handle, field: Handle| {
            field_if(thread, field, true).map(|field| field.holder())
        },
        "shouldBeInitialized0" => |_: &mut Thread, _: Handle, class: ClassRef| !class.is_initialized(),
        "ensureClassInitialized0" => |thread: &mut Thread, _: Handle, class: ClassRef| thread.initialize(class),
        "arrayBaseOffset0" => |thread: &mut Thread, _: Handle, class: ClassRef| {
            element_shift(thread, class).map(|shift| array_base(shift) as i32)
        },
        "arrayIndexScale0" => |thread: &mut Thread, _: Handle, class: ClassRef| {
            element_shift(thread, class).map(|shift| 1_i32 << shift)
        },
    }
};

fn field_if(thread: &mut Thread, reflected: Handle, is_static: bool) -> JResult<FieldRef> {
    let field = Some(field_of(reflected)).filter(|field| field.access.is_static() == is_static);
    field.ok_or_else(|| thread.throw_with(ILLEGAL_ARGUMENT, None, None))
}

fn offset_by_name(thread: &mut Thread, _: Handle, class: ClassRef, name: Handle) -> JResult<i64> {
    let field = class.field_named(&name.to_rust_string()).filter(|field| !field.is_injected());
    field.map(|field| field.offset.into()).ok_or_else(|| thread.throw_with(INTERNAL, None, None))
}

fn element_shift(thread: &mut Thread, class: ClassRef) -> JResult<u8> {
    let shift = class.is_array().then_some(class.header.layout.element_shift);
    shift.ok_or_else(|| thread.throw(ILLEGAL_ARGUMENT, format_args!("{class} is not an array class")))
}
