//! Arrays and direct buffers.

use std::ops::Range;

use ijen_abi::object::array_base;
use ijen_classfile::FieldType;
use ijen_runtime::errors::{ARRAY_INDEX, ARRAY_STORE};
use ijen_runtime::{BootField, Handle, JResult, Loader, Primitive, Thread};

use super::env::{Buffer, Env, Object};
use crate::java;

/// The modes of releasing elements, besides copying them back and freeing them.
const COPY_ONLY: i32 = 1;
const FREE_ONLY: i32 = 2;

static ADDRESS: BootField = BootField::new("java/nio/Buffer", "address");
static CAPACITY: BootField = BootField::new("java/nio/Buffer", "capacity");

pub(super) fn range(start: i32, length: i32, limit: usize) -> Option<Range<usize>> {
    let (start, length) = (usize::try_from(start).ok()?, usize::try_from(length).ok()?);
    (start + length <= limit).then_some(start..start + length)
}

fn region(thread: &mut Thread, array: Object, start: i32, length: i32) -> JResult<(Handle, Range<usize>)> {
    let array = array.non_null(thread)?;
    let (end, limit) = (i64::from(start) + i64::from(length), array.length());
    match range(start, length, limit) {
        Some(range) => Ok((array, range)),
        None if length < 0 => Err(thread.throw(ARRAY_INDEX, format_args!("Length {length} is negative"))),
        None => {
            Err(thread.throw(ARRAY_INDEX, format_args!("Array region {start}..{end} out of bounds for length {limit}")))
        }
    }
}

fn checked(thread: &mut Thread, array: Object, index: i32) -> JResult<Handle> {
    let array = array.non_null(thread)?;
    if index as usize >= array.length() {
        return Err(thread.throw_array_index(index, array.length() as i32));
    }
    Ok(array)
}

/// Gives `body` the indices of `count` elements of type `T`, and polls between the pieces.
fn in_pieces<T>(thread: &mut Thread, count: usize, mut body: impl FnMut(&Thread, Range<usize>)) {
    let size = size_of::<T>();
    thread.in_pieces(count * size, false, |thread, bytes| body(thread, bytes.start / size..bytes.end / size));
}

fn copy_out<T: Primitive>(thread: &mut Thread, array: Handle, range: Range<usize>, buffer: &Buffer<T>) {
    in_pieces::<T>(thread, range.len(), |thread, piece| {
        buffer.write_at(piece.start, &array.elements(thread)[range.clone()][piece]);
    });
}

fn copy_in<T: Primitive>(thread: &mut Thread, buffer: &Buffer<T>, array: Handle, range: Range<usize>) {
    let values = buffer.read(range.len());
    in_pieces::<T>(thread, range.len(), |_, piece| array.write_elements(range.start + piece.start, &values[piece]));
}

pub extern "C" fn length(env: Env, array: Object) -> i32 {
    env.enter(|thread| Ok(array.non_null(thread)?.length() as i32))
}

pub extern "C" fn new_objects(env: Env, length: i32, component: Object, initial: Object) -> Object {
    env.enter(|thread| {
        let component = component.class(thread)?;
        let class = thread.array_class(component)?;
        let array = thread.new_array(class, length)?;
        if let Some(initial) = initial.get(thread) {
            in_pieces::<i32>(thread, array.length(), |_, piece| {
                piece.for_each(|index| array.set_element(index, Some(initial)));
            });
        }
        Ok(array)
    })
}

pub extern "C" fn get_object(env: Env, array: Object, index: i32) -> Object {
    env.enter(|thread| Ok(checked(thread, array, index)?.element(thread, index as usize)))
}

pub extern "C" fn set_object(env: Env, array: Object, index: i32, value: Object) {
    env.enter(|thread| {
        let (array, value) = (checked(thread, array, index)?, value.get(thread));
        let component = array.class().component().expect("an array has a component type");
        if let Some(class) = value.map(Handle::class).filter(|class| !class.is_subtype_of(component)) {
            // The index goes in the first pair of brackets.
            let place = FieldType(&array.class().name).source_name().replacen("[]", &format!("[{index}]"), 1);
            let message = format!("type mismatch: can not store {class} to {place}");
            return Err(thread.throw(ARRAY_STORE, message));
        }
        array.set_element(index as usize, value);
        Ok(())
    });
}

pub extern "C" fn new_primitives<const LETTER: u8>(env: Env, length: i32) -> Object {
    env.enter(|thread| {
        let class = thread.load_class(Loader::boot(), &[b'[', LETTER])?;
        thread.new_array(class, length)
    })
}

pub extern "C" fn elements<T: Primitive>(env: Env, array: Object, is_copy: Buffer<bool>) -> usize {
    is_copy.write(&[true]);
    env.enter(|thread| {
        let array = array.non_null(thread)?;
        let copy = Buffer::<T>::zeroed(array.length());
        copy_out(thread, array, 0..array.length(), &copy);
        Ok(copy.0 as usize)
    })
}

pub extern "C" fn release_elements<T: Primitive>(env: Env, array: Object, copy: Buffer<T>, mode: i32) {
    if mode != FREE_ONLY {
        env.enter(|thread| array.non_null(thread).map(|array| copy_in(thread, &copy, array, 0..array.length())));
    }
    if mode != COPY_ONLY {
        copy.free();
    }
}

pub extern "C" fn get_region<T: Primitive>(env: Env, array: Object, start: i32, length: i32, buffer: Buffer<T>) {
    env.enter(|thread| {
        let (array, range) = region(thread, array, start, length)?;
        copy_out(thread, array, range, &buffer);
        Ok(())
    });
}

pub extern "C" fn set_region<T: Primitive>(env: Env, array: Object, start: i32, length: i32, buffer: Buffer<T>) {
    env.enter(|thread| {
        let (array, range) = region(thread, array, start, length)?;
        copy_in(thread, &buffer, array, range);
        Ok(())
    });
}

pub extern "C" fn enter_critical(env: Env, array: Object, is_copy: Buffer<bool>) -> usize {
    is_copy.write(&[false]);
    env.enter(|thread| {
        let array = array.non_null(thread)?;
        thread.enter_critical_region(array);
        Ok(array.raw(thread).address() + array_base(array.class().header.layout.element_shift) as usize)
    })
}

pub extern "C" fn leave_critical(env: Env, array: Object) {
    env.enter(|thread| array.non_null(thread).map(|array| thread.leave_critical_region(array)));
}

pub fn direct_buffer(thread: &mut Thread, address: i64, capacity: i64) -> JResult<Handle> {
    java::construct(thread, "java/nio/DirectByteBuffer", "(JJ)V", &[address.into(), capacity.into()])
}

pub extern "C" fn new_direct_buffer(env: Env, address: i64, capacity: i64) -> Object {
    env.enter(|thread| direct_buffer(thread, address, capacity))
}

fn if_direct(thread: &mut Thread, buffer: Object) -> JResult<Option<Handle>> {
    let direct = java::load(thread, "sun/nio/ch/DirectBuffer")?;
    Ok(buffer.get(thread).filter(|buffer| buffer.is_instance(direct)))
}

pub extern "C" fn direct_buffer_address(env: Env, buffer: Object) -> i64 {
    env.enter(|thread| Ok(if_direct(thread, buffer)?.map_or(0_i64, |buffer| buffer.get(ADDRESS.offset()))))
}

pub extern "C" fn direct_buffer_capacity(env: Env, buffer: Object) -> i64 {
    env.enter(|thread| Ok(if_direct(thread, buffer)?.map_or(-1_i32, |buffer| buffer.get(CAPACITY.offset())))).into()
}
