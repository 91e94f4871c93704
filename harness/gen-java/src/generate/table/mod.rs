//! The typed table of operations: operators, conversions, accesses, and the library methods that compilers replace.
//!
//! A row says only what an operation takes and gives. Its operands are drawn by type, so any row can stand inside any
//! other. The rows are in the text files beside this one.

mod parse;

use std::collections::HashMap;
use std::fmt;
use std::sync::LazyLock;

use super::shapes::Topic;
use crate::expr::{Expr, Prim, Type};

const FILES: [&str; 9] = [
    include_str!("numbers.txt"),
    include_str!("arrays.txt"),
    include_str!("text.txt"),
    include_str!("objects.txt"),
    include_str!("memory.txt"),
    include_str!("runtime.txt"),
    include_str!("platform.txt"),
    include_str!("threads.txt"),
    include_str!("vectors.txt"),
];

const BINARY_OPERATORS: [&str; 17] =
    ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", ">>>", "<", "<=", ">", ">=", "==", "!="];

pub static TABLE: LazyLock<Table> = LazyLock::new(|| parse::table(&FILES));

#[derive(Default)]
pub struct Table {
    pub sections: Vec<Section>,
    /// By name, the constants, routines and classes that rows rely on.
    pub declarations: HashMap<String, String>,
}

/// Rows that a case switches on and weighs together.
pub struct Section {
    pub name: &'static str,
    pub topic: Topic,
    pub weight: u32,
    /// Library methods that stand between its rows and an intrinsic, and are too large for the usual inlining.
    pub methods_to_inline: Vec<&'static str>,
    pub rows: Vec<Row>,
}

/// One line of the table.
pub struct Row {
    pub weight: u32,
    /// One for each choice of the line's variables.
    pub variants: Vec<Operation>,
}

pub struct Operation {
    pub section: &'static str,
    pub topic: Topic,
    pub result: Type,
    /// The result may be shorter than the extent.
    pub is_part: bool,
    /// With a `$` for each hole.
    pub text: String,
    pub holes: Vec<Hole>,
    cost: Cost,
    /// The first Java release that has it.
    pub since: u8,
    pub purpose: Purpose,
}

enum Cost {
    Fixed(u32),
    PerElement(u32),
}

/// What a row is good for, besides being drawn at random.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Ordinary,
    /// It makes its type from simpler ones, and so ends a nesting.
    Source,
    /// Its result depends on the state of its operand, by which a variable is observed.
    Digest,
    /// It gives its operand back.
    Identity,
    /// Vector units have it for some types, so plain kernels consist of it.
    Lanewise,
    /// It often throws, whatever its operands, so it is drawn only where it has a handler to itself.
    Throws,
}

pub struct Hole {
    pub ty: Type,
    pub role: Role,
}

/// Which values of its type an operand may have. The extent is the least length of an operation's sequences.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Any,
    /// The same expression as an earlier operand.
    Same(usize),
    Constant,
    /// A constant at which arithmetic changes behaviour.
    Edge,
    /// Mostly not a constant, which would hide the other operand's remaining bits.
    Mask,
    /// The count for shifting a value of this type.
    Shift(Prim),
    Divisor,
    /// Small enough that a product of two does not overflow.
    Modest,
    Between(i32, i32),
    /// Below the extent.
    Index,
    /// With room for eight bytes within the extent.
    Offset,
    /// In the first half of the extent.
    From,
    /// Not below any `From`, and not above the extent.
    To,
    /// At most half of the extent.
    Count,
    /// At least the extent.
    Length,
    /// A sequence of any length.
    Part,
    /// It is written to, so it should be a variable that is observed later.
    Target,
    /// Never a variable.
    Fresh,
}

impl Table {
    pub fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.sections.iter().flat_map(|section| &section.rows).flat_map(|row| &row.variants)
    }

    pub fn digest(&self, ty: &Type) -> &Operation {
        let digest = self.operations().find(|each| each.purpose == Purpose::Digest && each.holes[0].ty == *ty);
        digest.unwrap_or_else(|| panic!("the table has no digest of {ty}"))
    }
}

impl Hole {
    pub fn prim(&self) -> Prim {
        self.ty.prim().expect("the hole has a primitive type")
    }

    /// Whether there are numbers that the operation refuses here.
    pub fn is_restricted(&self) -> bool {
        use Role::{Between, Count, Divisor, From, Index, Length, Modest, Offset, To};
        matches!(self.role, Divisor | Modest | Between(..) | Index | Offset | From | To | Count | Length)
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.text)?;
        self.holes.iter().try_for_each(|hole| write!(f, ", {} {:?}", hole.ty, hole.role))
    }
}

impl Operation {
    /// The steps that it takes in an interpreter.
    pub fn cost(&self, extent: i32) -> u32 {
        match self.cost {
            Cost::Fixed(steps) => steps,
            Cost::PerElement(steps) => 30 + steps * extent as u32,
        }
    }

    /// Whether it computes a primitive from numbers that may have any value, or nearly any.
    pub fn is_arithmetic(&self) -> bool {
        use Role::{Any, Constant, Divisor, Edge, Mask, Same, Shift};
        let is_number = |hole: &Hole| {
            hole.ty.prim().is_some_and(|prim| prim != Prim::Boolean)
                && matches!(hole.role, Any | Same(_) | Constant | Edge | Mask | Shift(_) | Divisor)
        };
        self.result.prim().is_some() && !self.holes.is_empty() && self.holes.iter().all(is_number)
    }

    /// A section without weight serves the generator's own needs.
    pub fn is_drawn(&self) -> bool {
        TABLE.sections.iter().any(|section| section.name == self.section && section.weight > 0)
    }

    pub fn is_repeated(&self, position: usize) -> bool {
        self.holes.iter().any(|hole| hole.role == Role::Same(position))
    }

    /// The expression, with one operand for each hole. A lone operator becomes a node that is printed as one.
    pub fn with(&self, operands: Vec<Expr>) -> Expr {
        let between_holes = self.text.strip_prefix("$ ").and_then(|rest| rest.strip_suffix(" $"));
        let binary = BINARY_OPERATORS.into_iter().find(|&operator| between_holes == Some(operator));
        match (binary, self.text.as_str(), operands.as_slice()) {
            (Some(operator), _, [left, right]) => left.clone().binary(operator, right.clone()),
            (_, "-$", [operand]) => operand.clone().unary("-"),
            (_, "~$", [operand]) => operand.clone().unary("~"),
            (_, text, [operand]) if text == format!("({}) $", self.result) => operand.clone().cast(self.result.clone()),
            (_, text, _) => Expr::template(self.result.clone(), text, operands),
        }
    }
}
