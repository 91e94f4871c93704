//! Strings. C code always gets a copy, since most are stored in Latin-1.

use ijen_classfile::mutf8;
use ijen_runtime::{BootField, Handle, JResult, Thread};

use super::env::{Buffer, Env, Object, Text};

fn region(thread: &mut Thread, string: Object, start: i32, length: i32) -> JResult<Vec<u16>> {
    let string = string.non_null(thread)?;
    let units = super::arrays::range(start, length, string.utf16_length()).map(|range| string.utf16_in(range));
    units.ok_or_else(|| thread.throw_with("java/lang/StringIndexOutOfBoundsException", None, None))
}

/// `None` for a string from `AllocObject`, which has no characters to give.
fn constructed(thread: &mut Thread, string: Object) -> JResult<Option<Handle>> {
    static VALUE: BootField = BootField::new("java/lang/String", "value");
    Ok(Some(string.non_null(thread)?).filter(|string| string.get_ref(thread, VALUE.offset()).is_some()))
}

pub extern "C" fn new(env: Env, units: Buffer<u16>, length: i32) -> Object {
    env.enter(|thread| thread.new_string_utf16(units.read(length.max(0) as usize)))
}

pub extern "C" fn new_utf(env: Env, text: Text) -> Object {
    env.enter(|thread| text.as_c_str().map(|text| thread.new_string_mutf8(text.to_bytes())).transpose())
}

pub extern "C" fn length(env: Env, string: Object) -> i32 {
    env.enter(|thread| Ok(string.non_null(thread)?.utf16_length() as i32))
}

pub extern "C" fn utf_length(env: Env, string: Object) -> i32 {
    utf_length_as_long(env, string).min(i64::from(i32::MAX - 1)) as i32
}

pub extern "C" fn utf_length_as_long(env: Env, string: Object) -> i64 {
    env.enter(|thread| Ok(string.non_null(thread)?.to_mutf8().len() as i64))
}

pub extern "C" fn chars(env: Env, string: Object, is_copy: Buffer<bool>) -> usize {
    is_copy.write(&[true]);
    env.enter(|thread| Ok(constructed(thread, string)?.map_or(0, |it| Buffer::copy_of(&it.to_utf16()).0 as usize)))
}

pub extern "C" fn utf_chars(env: Env, string: Object, is_copy: Buffer<bool>) -> usize {
    is_copy.write(&[true]);
    env.enter(|thread| Ok(constructed(thread, string)?.map_or(0, |it| Buffer::copy_of(&it.to_mutf8()).0 as usize)))
}

pub extern "C" fn release(_: Env, _: Object, copy: Buffer<u8>) {
    copy.free();
}

pub extern "C" fn get_region(env: Env, string: Object, start: i32, length: i32, buffer: Buffer<u16>) {
    env.enter(|thread| region(thread, string, start, length).map(|units| buffer.write(&units)));
}

pub extern "C" fn get_utf_region(env: Env, string: Object, start: i32, length: i32, buffer: Buffer<u8>) {
    let terminated = |units: Vec<u16>| mutf8::from_utf16(units).into_iter().chain([0]).collect::<Vec<u8>>();
    env.enter(|thread| region(thread, string, start, length).map(|units| buffer.write(&terminated(units))));
}
