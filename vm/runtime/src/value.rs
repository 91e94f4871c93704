//! Java values as Rust code passes them.

use ijen_abi::Ref;
use ijen_classfile::BasicType;

use crate::{Handle, Thread};

#[derive(Clone, Copy, Debug)]
pub enum Value {
    Void,
    /// Also a boolean, byte, char or short.
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Object(Option<Handle>),
}

impl Value {
    pub const NULL: Value = Value::Object(None);

    /// The word that holds the value in a register or a slot. A reference is good until the next collection.
    #[inline]
    pub fn to_bits(self) -> u64 {
        match self {
            Value::Void | Value::Object(None) => 0,
            Value::Int(value) => u64::from(value as u32),
            Value::Long(value) => value as u64,
            Value::Float(value) => u64::from(value.to_bits()),
            Value::Double(value) => value.to_bits(),
            Value::Object(Some(handle)) => u64::from(handle.current().0),
        }
    }

    /// Reads the low bits of a word as `of`.
    ///
    /// # Safety
    /// A reference must be null or valid now.
    #[inline]
    pub unsafe fn from_bits(thread: &Thread, of: BasicType, bits: u64) -> Value {
        match of {
            BasicType::Void => Value::Void,
            BasicType::Boolean => Value::Int(i32::from(bits as u8 != 0)),
            BasicType::Byte => Value::Int(i32::from(bits as i8)),
            BasicType::Char => Value::Int(i32::from(bits as u16)),
            BasicType::Short => Value::Int(i32::from(bits as i16)),
            BasicType::Int => Value::Int(bits as i32),
            BasicType::Long => Value::Long(bits as i64),
            BasicType::Float => Value::Float(f32::from_bits(bits as u32)),
            BasicType::Double => Value::Double(f64::from_bits(bits)),
            // SAFETY: promised by the caller.
            BasicType::Reference => Value::Object(unsafe { thread.root(Ref(bits as u32)) }),
        }
    }
}

macro_rules! accessors {
    ($($name:ident: $variant:ident -> $type:ty,)*) => {
        impl Value {$(
            /// # Panics
            /// If the value is of another kind, which is a bug in the VM.
            #[inline]
            #[track_caller]
            pub fn $name(self) -> $type {
                match self {
                    Value::$variant(value) => value,
                    other => panic!("expected {}, found {other:?}", stringify!($name)),
                }
            }
        )*}

        $(impl From<$type> for Value {
            #[inline]
            fn from(value: $type) -> Value {
                Value::$variant(value)
            }
        })*
    };
}

accessors! {
    int: Int -> i32,
    long: Long -> i64,
    float: Float -> f32,
    double: Double -> f64,
    object: Object -> Option<Handle>,
}

impl From<Handle> for Value {
    fn from(value: Handle) -> Value {
        Value::Object(Some(value))
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Value {
        Value::Int(value.into())
    }
}

impl From<()> for Value {
    fn from((): ()) -> Value {
        Value::Void
    }
}
