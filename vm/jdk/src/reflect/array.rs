//! `java.lang.reflect.Array`.

use ijen_abi::object::array_base;
use ijen_classfile::BasicType::{self, Reference};
use ijen_runtime::errors::{ARRAY_INDEX, ILLEGAL_ARGUMENT, NEGATIVE_ARRAY_SIZE};
use ijen_runtime::{Arguments, ClassRef, Handle, JResult, Thread, Value};

use crate::boxes::{boxed, unboxed, widened};
use crate::natives::{Natives, natives};

const MAX_DIMENSIONS: usize = 255;

pub const NATIVES: Natives = natives! {
    "java/lang/reflect/Array" {
        "getLength" => |thread: &mut Thread, array: Handle| component(thread, array).map(|_| array.length() as i32),
        "get" => get,
        "getBoolean" => get_primitive::<b'Z'>,
        "getByte" => get_primitive::<b'B'>,
        "getChar" => get_primitive::<b'C'>,
        "getShort" => get_primitive::<b'S'>,
        "getInt" => get_primitive::<b'I'>,
        "getLong" => get_primitive::<b'J'>,
        "getFloat" => get_primitive::<b'F'>,
        "getDouble" => get_primitive::<b'D'>,
        "set" => set,
        "setBoolean" => set_primitive::<b'Z'>,
        "setByte" => set_primitive::<b'B'>,
        "setChar" => set_primitive::<b'C'>,
        "setShort" => set_primitive::<b'S'>,
        "setInt" => set_primitive::<b'I'>,
        "setLong" => set_primitive::<b'J'>,
        "setFloat" => set_primitive::<b'F'>,
        "setDouble" => set_primitive::<b'D'>,
        "newArray" => new_array,
        "multiNewArray" => new_multi_array,
    }
};

fn component(thread: &mut Thread, array: Handle) -> JResult<ClassRef> {
    array.class().component().ok_or_else(|| thread.throw(ILLEGAL_ARGUMENT, "Argument is not an array"))
}

fn primitive_component(thread: &mut Thread, array: Handle) -> JResult<BasicType> {
    let of = Some(component(thread, array)?.basic_type).filter(|&of| of != Reference);
    of.ok_or_else(|| thread.throw(ILLEGAL_ARGUMENT, "Argument is not an array of primitive type"))
}

fn check_index(thread: &mut Thread, array: Handle, index: i32) -> JResult<usize> {
    let index = usize::try_from(index).ok().filter(|&index| index < array.length());
    index.ok_or_else(|| thread.throw_with(ARRAY_INDEX, None, None))
}

fn element_address(thread: &Thread, array: Handle, index: usize) -> *mut u8 {
    let shift = array.class().header.layout.element_shift;
    (array.raw(thread).address() + array_base(shift) as usize + (index << shift)) as *mut u8
}

fn read(thread: &mut Thread, array: Handle, index: i32, of: BasicType) -> JResult<Value> {
    let (index, mut bytes) = (check_index(thread, array, index)?, [0; 8]);
    // SAFETY: the index is in bounds, and `of` is the type of the elements.
    unsafe {
        element_address(thread, array, index).copy_to_nonoverlapping(bytes.as_mut_ptr(), of.size());
        Ok(Value::from_bits(thread, of, u64::from_le_bytes(bytes)))
    }
}

fn write_primitive(thread: &Thread, array: Handle, index: usize, of: BasicType, value: Value) {
    let bytes = value.to_bits().to_le_bytes();
    // SAFETY: callers have checked the index, and `of` is the primitive type of the elements.
    unsafe { element_address(thread, array, index).copy_from_nonoverlapping(bytes.as_ptr(), of.size()) }
}

fn get(thread: &mut Thread, array: Handle, index: i32) -> JResult<Option<Handle>> {
    let of = component(thread, array)?.basic_type;
    let value = read(thread, array, index, of)?;
    boxed(thread, of, value)
}

fn get_primitive<const LETTER: u8>(thread: &mut Thread, array: Handle, index: i32) -> JResult<Value> {
    let of = primitive_component(thread, array)?;
    let value = read(thread, array, index, of)?;
    widened(thread, value, of, BasicType::of(&[LETTER]))
}

fn set(thread: &mut Thread, array: Handle, index: i32, value: Option<Handle>) -> JResult<()> {
    let component = component(thread, array)?;
    if component.is_primitive() && value.is_none() {
        return Err(thread.throw_with(ILLEGAL_ARGUMENT, None, None));
    }
    let index = check_index(thread, array, index)?;
    if component.is_primitive() {
        let value = unboxed(thread, value, component.basic_type)?;
        write_primitive(thread, array, index, component.basic_type, value);
    } else if value.is_none_or(|value| value.is_instance(component)) {
        array.set_element(index, value);
    } else {
        return Err(thread.throw(ILLEGAL_ARGUMENT, "array element type mismatch"));
    }
    Ok(())
}

fn set_primitive<const LETTER: u8>(thread: &mut Thread, array: Handle, index: i32, mut rest: Arguments) -> JResult<()> {
    let (given, of) = (BasicType::of(&[LETTER]), primitive_component(thread, array)?);
    let index = check_index(thread, array, index)?;
    let value = widened(thread, rest.value(given), given, of)?;
    write_primitive(thread, array, index, of, value);
    Ok(())
}

fn new_array(thread: &mut Thread, component: ClassRef, length: i32) -> JResult<Handle> {
    if length < 0 {
        return Err(thread.throw(NEGATIVE_ARRAY_SIZE, length));
    }
    let class = thread.array_class(component)?;
    thread.new_array(class, length)
}

fn new_multi_array(thread: &mut Thread, element: ClassRef, lengths: Handle) -> JResult<Handle> {
    if !(1..=MAX_DIMENSIONS).contains(&lengths.length()) {
        return Err(thread.throw_with(ILLEGAL_ARGUMENT, None, None));
    }
    let lengths = lengths.elements::<i32>(thread).to_vec();
    if let Some(negative) = lengths.iter().find(|&&length| length < 0) {
        return Err(thread.throw(NEGATIVE_ARRAY_SIZE, negative));
    }
    let class = lengths.iter().try_fold(element, |class, _| thread.array_class(class))?;
    thread.new_multi_array(class, &lengths)
}
