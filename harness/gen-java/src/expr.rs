//! Types and typed expressions of the syntax tree.

use std::fmt;

use crate::tree::{Arm, Pattern};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Prim {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
}

impl Prim {
    pub fn keyword(self) -> &'static str {
        ["boolean", "byte", "char", "short", "int", "long", "float", "double"][self as usize]
    }

    pub fn wrapper(self) -> &'static str {
        ["Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double"][self as usize]
    }

    pub fn named(keyword: &str) -> Option<Prim> {
        use Prim::*;
        [Boolean, Byte, Char, Short, Int, Long, Float, Double].into_iter().find(|prim| prim.keyword() == keyword)
    }

    /// The least and the greatest whole number. For a floating type, those of `long`.
    pub fn limits(self) -> (i64, i64) {
        match self {
            Prim::Boolean => (0, 1),
            Prim::Byte => (i8::MIN.into(), i8::MAX.into()),
            Prim::Char => (0, u16::MAX.into()),
            Prim::Short => (i16::MIN.into(), i16::MAX.into()),
            Prim::Int => (i32::MIN.into(), i32::MAX.into()),
            Prim::Long | Prim::Float | Prim::Double => (i64::MIN, i64::MAX),
        }
    }

    /// What a cast to this type makes of a whole number.
    pub fn wrap(self, value: i64) -> i64 {
        match self {
            Prim::Boolean => value & 1,
            Prim::Byte => (value as i8).into(),
            Prim::Char => (value as u16).into(),
            Prim::Short => (value as i16).into(),
            Prim::Int => (value as i32).into(),
            Prim::Long | Prim::Float | Prim::Double => value,
        }
    }

    pub fn is_floating(self) -> bool {
        self >= Prim::Float
    }

    /// The type that arithmetic on this one has (JLS 5.6).
    pub fn promoted(self) -> Prim {
        self.max(Prim::Int)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Void,
    Prim(Prim),
    Array(Box<Type>),
    Class(String),
}

impl Type {
    pub fn array(element: impl Into<Type>) -> Type {
        Type::Array(Box::new(element.into()))
    }

    pub fn prim(&self) -> Option<Prim> {
        if let Type::Prim(prim) = self { Some(*prim) } else { None }
    }
}

impl From<Prim> for Type {
    fn from(prim: Prim) -> Type {
        Type::Prim(prim)
    }
}

impl From<&str> for Type {
    fn from(class: &str) -> Type {
        Type::Class(class.into())
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Void => f.write_str("void"),
            Type::Prim(prim) => f.write_str(prim.keyword()),
            Type::Array(element) => write!(f, "{element}[]"),
            Type::Class(name) => f.write_str(name),
        }
    }
}

/// An expression whose static type is `ty`. Any expression of that type can stand in for a primitive one.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub ty: Type,
    pub op: Op,
    pub operands: Vec<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    Literal(String),
    Name(String),
    Unary(&'static str),
    Binary(&'static str),
    Cast,
    Conditional,
    /// `(operand & mask) + offset`, where a size, a trip count or a depth needs a bound that reduction keeps.
    Bounded {
        mask: i32,
        offset: i32,
    },
    Assign(&'static str),
    Step {
        op: &'static str,
        prefix: bool,
    },
    Field(String),
    Index,
    Call(String),
    /// A call whose first operand is the receiver.
    Invoke(String),
    /// A constructor call, or the elements of an array.
    New,
    InstanceOf(Pattern),
    Lambda(Vec<String>),
    Switch(Vec<Arm>),
    /// A primary expression with a `$` for each operand, mostly a call of the class library.
    Template(String),
}

impl Expr {
    pub fn new(ty: impl Into<Type>, op: Op, operands: impl Into<Vec<Expr>>) -> Expr {
        Expr { ty: ty.into(), op, operands: operands.into() }
    }

    pub fn name(ty: impl Into<Type>, name: &str) -> Expr {
        Expr::new(ty, Op::Name(name.into()), [])
    }

    pub fn literal(ty: impl Into<Type>, text: impl Into<String>) -> Expr {
        Expr::new(ty, Op::Literal(text.into()), [])
    }

    pub fn template(ty: impl Into<Type>, text: impl Into<String>, operands: impl Into<Vec<Expr>>) -> Expr {
        Expr::new(ty, Op::Template(text.into()), operands)
    }

    pub fn call(ty: impl Into<Type>, name: &str, arguments: impl Into<Vec<Expr>>) -> Expr {
        Expr::new(ty, Op::Call(name.into()), arguments)
    }

    pub fn int(value: i32) -> Expr {
        Expr::number(Prim::Int, value.into())
    }

    /// The constant of type `prim` that `value` converts to.
    pub fn number(prim: Prim, value: i64) -> Expr {
        let near = |class: &str, value: i64, min: i64, max: i64, suffix: &str| {
            let limit = |name: &str| Expr::literal(prim, format!("{class}.{name}_VALUE"));
            match (value.abs_diff(min), value.abs_diff(max)) {
                (0, _) => limit("MIN"),
                (_, 0) => limit("MAX"),
                (above @ ..100, _) => limit("MIN").binary("+", Expr::literal(Prim::Int, above.to_string())),
                (_, below @ ..100) => limit("MAX").binary("-", Expr::literal(Prim::Int, below.to_string())),
                _ => Expr::literal(prim, format!("{value}{suffix}")),
            }
        };
        match prim {
            Prim::Boolean => Expr::literal(prim, (value & 1 == 1).to_string()),
            Prim::Byte | Prim::Char | Prim::Short => Expr::number(Prim::Int, prim.wrap(value)).cast(prim),
            Prim::Int => near("Integer", (value as i32).into(), i32::MIN.into(), i32::MAX.into(), ""),
            Prim::Long => near("Long", value, i64::MIN, i64::MAX, "L"),
            Prim::Float => Expr::literal(prim, format!("{value}f")),
            Prim::Double => Expr::literal(prim, format!("{value}.0")),
        }
    }

    pub fn null(ty: Type) -> Expr {
        Expr::literal(ty, "null")
    }

    pub fn prim(&self) -> Prim {
        self.ty.prim().expect("the expression has a primitive type")
    }

    pub fn unary(self, op: &'static str) -> Expr {
        let ty = if op == "!" { Prim::Boolean } else { self.prim().promoted() };
        Expr::new(ty, Op::Unary(op), [self])
    }

    pub fn binary(self, op: &'static str, right: Expr) -> Expr {
        let ty = match (op, &self.ty) {
            ("==" | "!=" | "<" | "<=" | ">" | ">=", _) | (_, Type::Prim(Prim::Boolean)) => Prim::Boolean.into(),
            ("<<" | ">>" | ">>>", _) => self.prim().promoted().into(),
            (_, Type::Prim(left)) => left.promoted().max(right.prim()).into(),
            (_, string) => string.clone(),
        };
        Expr::new(ty, Op::Binary(op), [self, right])
    }

    pub fn plus(self, offset: i32) -> Expr {
        match offset {
            0 => self,
            -1000..0 => self.binary("-", Expr::int(-offset)),
            _ => self.binary("+", Expr::int(offset)),
        }
    }

    pub fn cast(self, ty: impl Into<Type>) -> Expr {
        let ty = ty.into();
        if self.ty == ty { self } else { Expr::new(ty, Op::Cast, [self]) }
    }

    pub fn choose(self, then: Expr, otherwise: Expr) -> Expr {
        Expr::new(otherwise.ty.clone(), Op::Conditional, [self, then, otherwise])
    }

    pub fn bounded(self, mask: i32, offset: i32) -> Expr {
        Expr::new(Prim::Int, Op::Bounded { mask, offset }, [self])
    }

    pub fn assign(self, op: &'static str, value: Expr) -> Expr {
        Expr::new(self.ty.clone(), Op::Assign(op), [self, value])
    }

    pub fn field(self, ty: impl Into<Type>, name: &str) -> Expr {
        Expr::new(ty, Op::Field(name.into()), [self])
    }

    pub fn invoke(self, ty: impl Into<Type>, name: &str, arguments: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::new(ty, Op::Invoke(name.into()), [self].into_iter().chain(arguments).collect::<Vec<_>>())
    }

    pub fn index(self, index: Expr) -> Expr {
        let Type::Array(element) = self.ty.clone() else { unreachable!("only arrays are indexed") };
        Expr::new(*element, Op::Index, [self, index])
    }

    /// A copy with `new` in the place of each `old`.
    pub fn replacing(&self, old: &Expr, new: &Expr) -> Expr {
        if self == old {
            return new.clone();
        }
        let operands: Vec<Expr> = self.operands.iter().map(|operand| operand.replacing(old, new)).collect();
        Expr::new(self.ty.clone(), self.op.clone(), operands)
    }

    /// An integer that changes whenever this primitive does, except between NaNs, whose payloads Java leaves open.
    pub fn bits(self) -> Expr {
        match self.prim() {
            Prim::Boolean => self.choose(Expr::int(1), Expr::int(0)),
            Prim::Float => Expr::template(Prim::Int, "Float.floatToIntBits($)", [self]),
            Prim::Double => Expr::template(Prim::Long, "Double.doubleToLongBits($)", [self]),
            _ => self,
        }
    }
}
