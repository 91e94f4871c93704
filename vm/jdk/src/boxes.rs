//! Boxing, unboxing and widening, as reflection does them.

use ijen_classfile::BasicType;
use ijen_runtime::errors::ILLEGAL_ARGUMENT;
use ijen_runtime::{BootField, Handle, JResult, Thread, Value};

/// In the order of [`BasicType::PRIMITIVES`].
static VALUES: [BootField; 8] = [
    BootField::new("java/lang/Boolean", "value"),
    BootField::new("java/lang/Character", "value"),
    BootField::new("java/lang/Float", "value"),
    BootField::new("java/lang/Double", "value"),
    BootField::new("java/lang/Byte", "value"),
    BootField::new("java/lang/Short", "value"),
    BootField::new("java/lang/Integer", "value"),
    BootField::new("java/lang/Long", "value"),
];

/// A reference stands for itself, and `void` is null.
pub fn boxed(thread: &mut Thread, of: BasicType, value: Value) -> JResult<Option<Handle>> {
    let Some(index) = BasicType::PRIMITIVES.iter().position(|&primitive| primitive == of) else {
        return Ok(if of == BasicType::Void { None } else { value.object() });
    };
    let field = VALUES[index].get();
    let object = thread.new_instance(field.holder())?;
    object.set_value(field.offset, of, value);
    Ok(Some(object))
}

/// Takes the value out of a box and widens it to the primitive type `wanted`.
pub fn unboxed(thread: &mut Thread, object: Option<Handle>, wanted: BasicType) -> JResult<Value> {
    let object = object.ok_or_else(|| thread.throw_with(ILLEGAL_ARGUMENT, None, None))?;
    let field = VALUES.iter().map(BootField::get).find(|field| field.holder() == object.class());
    let field = field.ok_or_else(|| throw_mismatch(thread))?;
    widened(thread, object.get_value(thread, field.offset, field.basic_type), field.basic_type, wanted)
}

/// JLS 5.1.2
pub fn widened(thread: &mut Thread, value: Value, from: BasicType, to: BasicType) -> JResult<Value> {
    use BasicType::{Boolean, Byte, Double, Float, Int, Long, Short};
    Ok(match (value, to) {
        _ if from == to => value,
        _ if from == Boolean => return Err(throw_mismatch(thread)),
        (Value::Int(_), Short) if from == Byte => value,
        (Value::Int(_), Int) => value,
        (Value::Int(value), Long) => Value::Long(value.into()),
        (Value::Int(value), Float) => Value::Float(value as f32),
        (Value::Int(value), Double) => Value::Double(value.into()),
        (Value::Long(value), Float) => Value::Float(value as f32),
        (Value::Long(value), Double) => Value::Double(value as f64),
        (Value::Float(value), Double) => Value::Double(value.into()),
        _ => return Err(throw_mismatch(thread)),
    })
}

pub fn throw_mismatch(thread: &mut Thread) -> ijen_runtime::Thrown {
    thread.throw(ILLEGAL_ARGUMENT, "argument type mismatch")
}
