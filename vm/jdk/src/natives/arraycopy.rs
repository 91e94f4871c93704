//! `System.arraycopy`, with HotSpot's checks in HotSpot's order.

use ijen_abi::ObjectKind;
use ijen_runtime::errors::{ARRAY_INDEX, ARRAY_STORE};
use ijen_runtime::{ClassRef, Handle, JResult, Raise, Thread};

use super::{Natives, natives};

pub const NATIVES: Natives = natives! {
    "java/lang/System" {
        "arraycopy" => arraycopy,
    }
};

fn arraycopy(thread: &mut Thread, source: Handle, from: i32, target: Handle, to: i32, length: i32) -> JResult<()> {
    let (source_class, target_class) = (source.class(), target.class());
    let checked = check_types(source_class, target_class).and_then(|()| check_range(source, from, target, to, length));
    checked.map_err(|raise| thread.raise(raise))?;
    let (from, to, length) = (from as usize, to as usize, length as usize);
    if source_class != target_class && !source_class.is_subtype_of(target_class) {
        let element = target_class.component().expect("the target is an array");
        let copy_if_it_fits = |index| {
            thread.poll();
            thread.scope(|thread| {
                let value = source.element(thread, from + index);
                value.is_none_or(|value| value.is_instance(element)).then(|| target.set_element(to + index, value))
            })
        };
        return (0..length).try_for_each(copy_if_it_fits).ok_or_else(|| thread.raise(misfit(source_class, element)));
    }
    thread.copy_elements((source, from), (target, to), length);
    Ok(())
}

fn holds_objects(array: ClassRef) -> bool {
    array.header.layout.kind == ObjectKind::ObjectArray
}

fn element_name(array: ClassRef) -> String {
    array.component().filter(|_| !holds_objects(array)).map_or("object array".to_owned(), |element| element.to_string())
}

#[inline]
fn check_types(source: ClassRef, target: ClassRef) -> Result<(), Raise> {
    let complaint = if !source.is_array() {
        format!("source type {source} is not an array")
    } else if !target.is_array() {
        format!("destination type {target} is not an array")
    } else if source != target && !(holds_objects(source) && holds_objects(target)) {
        format!("type mismatch: can not copy {}[] into {}[]", element_name(source), element_name(target))
    } else {
        return Ok(());
    };
    Err(Raise::new(ARRAY_STORE, format!("arraycopy: {complaint}")))
}

#[inline]
fn check_range(source: Handle, from: i32, target: Handle, to: i32, length: i32) -> Result<(), Raise> {
    let outside = |what: &str, index: i64, array: Handle| {
        format!("{what} index {index} out of bounds for {}[{}]", element_name(array.class()), array.length())
    };
    let (from, to, length) = (i64::from(from), i64::from(to), i64::from(length));
    let complaint = if from < 0 {
        outside("source", from, source)
    } else if to < 0 {
        outside("destination", to, target)
    } else if length < 0 {
        format!("length {length} is negative")
    } else if from + length > source.length() as i64 {
        outside("last source", from + length, source)
    } else if to + length > target.length() as i64 {
        outside("last destination", to + length, target)
    } else {
        return Ok(());
    };
    Err(Raise::new(ARRAY_INDEX, format!("arraycopy: {complaint}")))
}

#[cold]
fn misfit(source: ClassRef, wanted: ClassRef) -> Raise {
    let found = source.component().expect("the source is an array");
    let message = if wanted.is_subtype_of(found) {
        format!(
            "arraycopy: element type mismatch: can not cast one of the elements of {found}[] to the type of the \
             destination array, {wanted}"
        )
    } else {
        format!("arraycopy: type mismatch: can not copy {found}[] into {wanted}[]")
    };
    Raise::new(ARRAY_STORE, message)
}
