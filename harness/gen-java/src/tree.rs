//! Declarations and statements of the syntax tree.
//!
//! Three rules spare the reducer any flow analysis: names are unique in the program, every variable is initialized
//! where it is declared, and a jump occurs only as the exit of an `if`, so every statement can complete normally.

use crate::expr::{Expr, Type};

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug, PartialEq)]
pub enum Stmt {
    Declare(Variable, Expr),
    Eval(Expr),
    If { condition: Expr, then: Block, exit: Option<Jump>, otherwise: Block },
    Loop { label: String, head: Head, body: Block },
    Labelled { label: String, body: Block },
    Switch { selector: Expr, arms: Vec<Arm>, arrows: bool },
    Try { resource: Option<(Variable, Expr)>, body: Block, catches: Vec<Catch>, finally: Block },
    Synchronized { lock: Expr, body: Block },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub ty: Type,
    pub name: String,
}

impl Variable {
    pub fn expr(&self) -> Expr {
        Expr::name(self.ty.clone(), &self.name)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Jump {
    Break(String),
    Continue(String),
    Return(Expr),
    Throw(Expr),
}

/// What makes a loop end. The body never assigns the counter.
#[derive(Clone, Debug, PartialEq)]
pub enum Head {
    Counted { form: LoopForm, counter: Variable, start: Expr, test: &'static str, limit: Expr, step: Step },
    Each { element: Variable, of: Expr },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Add(i64),
    /// Adds the first and keeps the bits of the second, so that an `int` wraps as a narrower type does.
    AddWithin(i64, i64),
    Multiply(i64),
    ShiftRight(i32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LoopForm {
    For,
    /// Steps, then tests, then runs the body.
    While,
    /// Runs the body, then steps and tests.
    DoWhile,
    /// As `While`, but spelled `while (true)` with a `break`.
    Endless,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Arm {
    /// What follows `case`; `None` is the default arm.
    pub label: Option<Pattern>,
    pub guard: Option<Expr>,
    pub body: Block,
    /// What the arm of a switch expression yields.
    pub value: Option<Expr>,
    pub falls_through: bool,
    /// Without this arm the switch would not be exhaustive.
    pub required: bool,
}

impl Arm {
    pub fn new(label: Option<Pattern>, body: Block, value: Option<Expr>) -> Arm {
        Arm { label, guard: None, body, value, falls_through: false, required: false }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Pattern {
    Constant(String),
    Class(String),
    Binding(Variable),
    Record(String, Vec<Variable>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Catch {
    pub classes: Vec<String>,
    pub name: String,
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Class {
    /// Modifiers and keyword, such as `static final class` or `sealed interface`.
    pub kind: &'static str,
    pub name: String,
    /// The `extends` and `implements` clauses.
    pub supertypes: String,
    /// The components of a record, or the fields that the constructor sets, with their modifiers.
    pub components: Vec<(&'static str, Variable)>,
    pub constants: Vec<String>,
    pub members: Vec<Member>,
}

impl Class {
    pub fn new(kind: &'static str, name: &str, supertypes: String, members: Vec<Member>) -> Class {
        Class { kind, name: name.into(), supertypes, components: Vec::new(), constants: Vec::new(), members }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Member {
    Class(Class),
    Field(&'static str, Variable, Expr),
    Initializer(Block),
    Method(Method),
    /// A support routine that is the same in every program, and so is kept or dropped whole.
    Fixed {
        name: String,
        text: String,
    },
}

impl Member {
    pub fn name(&self) -> Option<&str> {
        match self {
            Member::Class(Class { name, .. })
            | Member::Field(_, Variable { name, .. }, _)
            | Member::Method(Method { name, .. })
            | Member::Fixed { name, .. } => Some(name),
            Member::Initializer(_) => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Method {
    pub modifiers: &'static str,
    pub name: String,
    pub returns: Type,
    pub parameters: Vec<Variable>,
    pub body: Block,
    /// The final `return`. A method that returns a value and has none is abstract.
    pub result: Option<Expr>,
    pub role: Role,
}

/// Whether a method can be removed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// Together with all methods of its name, once nothing calls them.
    Declaration,
    /// At any time, since an inherited method takes its place.
    Override,
    /// Never: the launcher or the library calls it.
    Callback,
}
