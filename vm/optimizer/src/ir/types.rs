//! The types of values, constants, and the names of what the runtime owns.

use ijen_classfile::{BasicType, Kind};

use super::index_type;

index_type!(
    /// A class, by the id that object headers hold.
    ClassId,
    "c"
);
index_type!(
    /// A method, by the id that calls pass.
    MethodId,
    "m"
);
index_type!(
    /// A heap object that the runtime keeps alive for this compilation. Different ids name different objects.
    ObjectId,
    "o"
);

/// The type of a value. Conditions are `I32` values that are 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    I32,
    I64,
    F32,
    F64,
    /// A compressed reference, which the collector must find at every safepoint that it lives across.
    Ref,
    /// Never live across a safepoint.
    Vector,
    Void,
}

/// In bytes.
pub const VECTOR_SIZE: usize = 16;

impl Type {
    pub fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Type::I32 | Type::I64)
    }

    /// The width of an integer.
    pub fn bits(self) -> u32 {
        if self == Type::I64 { 64 } else { 32 }
    }

    /// How many locals or stack slots a value takes.
    pub fn slots(self) -> usize {
        match self {
            Type::Vector | Type::Void => 0,
            Type::I64 | Type::F64 => 2,
            Type::I32 | Type::F32 | Type::Ref => 1,
        }
    }
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Type {
        [Type::I32, Type::I64, Type::F32, Type::F64, Type::Ref][kind as usize]
    }
}

impl From<BasicType> for Type {
    fn from(ty: BasicType) -> Type {
        ty.kind().map_or(Type::Void, Type::from)
    }
}

/// Floating-point constants are held as their bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Int(i32),
    Long(i64),
    Float(u32),
    Double(u64),
    Null,
    /// The object may move, so code loads it anew after a safepoint.
    Object(ObjectId),
    /// Appears only in frame states.
    Dead,
}

impl Constant {
    pub fn ty(self) -> Type {
        match self {
            Constant::Int(_) => Type::I32,
            Constant::Long(_) => Type::I64,
            Constant::Float(_) => Type::F32,
            Constant::Double(_) => Type::F64,
            Constant::Null | Constant::Object(_) => Type::Ref,
            Constant::Dead => Type::Void,
        }
    }

    /// The default value of a field.
    pub fn zero(ty: Type) -> Constant {
        match ty {
            Type::I32 => Constant::Int(0),
            Type::I64 => Constant::Long(0),
            Type::F32 => Constant::Float(0),
            Type::F64 => Constant::Double(0),
            Type::Ref => Constant::Null,
            Type::Vector | Type::Void => Constant::Dead,
        }
    }

    /// An `I32` or `I64` constant, from the low bits of `value`.
    pub fn wrapping(ty: Type, value: i64) -> Constant {
        if ty == Type::I32 { Constant::Int(value as i32) } else { Constant::Long(value) }
    }

    pub fn integer(self) -> Option<i64> {
        match self {
            Constant::Int(value) => Some(value.into()),
            Constant::Long(value) => Some(value),
            _ => None,
        }
    }
}

/// What is known of a reference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    pub non_null: bool,
    /// Unless null, the object is an instance of this class.
    pub class: Option<ClassId>,
    /// And of no subclass.
    pub exact: bool,
}

impl Stamp {
    pub const NON_NULL: Stamp = Stamp { non_null: true, class: None, exact: false };

    /// A non-null object of exactly this class.
    pub fn exactly(class: ClassId) -> Stamp {
        Stamp { non_null: true, class: Some(class), exact: true }
    }

    pub fn exact_class(self) -> Option<ClassId> {
        self.class.filter(|_| self.exact)
    }
}
