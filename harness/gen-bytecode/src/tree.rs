//! The typed tree of a program. Statements are nodes of type `Void`, and any node can stand inside any other, so that
//! loops, handlers and locks also occur with operands waiting on the stack.

use crate::ops;
use ijen_classfile::symbolic::Op;
use ijen_classfile::{Access, BasicType, Condition, Kind, Opcode};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ty {
    Void,
    Int,
    Long,
    Float,
    Double,
    /// The support class `Base` or a subclass.
    Object,
    /// `java.lang.Object`.
    Any,
    /// With `Reference`, an array of `Base`.
    Array(BasicType),
}

impl Ty {
    pub const NUMBERS: [Ty; 4] = [Ty::Int, Ty::Long, Ty::Float, Ty::Double];

    /// What a field or element of a declared type is on the stack.
    pub fn of(declared: BasicType) -> Ty {
        declared.kind().map_or(Ty::Void, |kind| Ty::NUMBERS.get(kind as usize).copied().unwrap_or(Ty::Object))
    }

    pub fn kind(self) -> Kind {
        Ty::NUMBERS.iter().position(|&number| number == self).map_or(Kind::Reference, |index| Kind::ALL[index])
    }

    pub fn is_number(self) -> bool {
        Ty::NUMBERS.contains(&self)
    }

    pub fn descriptor(self) -> String {
        match self {
            Ty::Void => "V".into(),
            Ty::Any => "Ljava/lang/Object;".into(),
            Ty::Array(element) => format!("[{}", descriptor(element)),
            _ => descriptor(self.kind().basic_type()),
        }
    }
}

pub fn descriptor(declared: BasicType) -> String {
    if declared == BasicType::Reference { "LBase;".into() } else { char::from(declared.letter()).into() }
}

/// A variable. Where it is out of scope it reads as zero or null, and writes to it are dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Var {
    pub id: u32,
    pub ty: Ty,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub ty: Ty,
    pub form: Form,
    pub children: Vec<Node>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    /// The children, and then straight-line instructions that consume their values.
    Code(Vec<Op>),
    /// Statements, followed by a value unless the type is `Void`. Declarations last to its end.
    Sequence,
    Read(Var),
    Declare(Var),
    /// Also yields the value, unless the type is `Void`.
    Assign(Var),
    Increment(Var, i16),
    /// An object of a support class, from one int.
    New(&'static str, Construction),
    /// The operands of the jump, what runs if it is not taken, and what runs if it is.
    Branch(Opcode),
    /// The key, an arm for each of `keys`, and the default arm. Arms in `falls_through` run on into the next one.
    Switch {
        keys: Vec<i32>,
        is_table: bool,
        falls_through: u32,
    },
    /// What `start` consumes, what `limit` consumes, and the body.
    Loop(Box<Loop>),
    /// An arbitrary graph, usually irreducible: pairs of a body and an int that selects among its `edges` and the next
    /// pair. It is left after `fuel` selections.
    Tangle {
        edges: Vec<Vec<usize>>,
        fuel: i32,
    },
    /// The segments of the protected code, and then a body for each of the catches.
    Try(Vec<Catch>),
    /// A handler that covers itself and is the head of a loop: the body runs until it ends normally or `fuel` is spent.
    Retry {
        fuel: i32,
    },
    /// An object, and a body that runs with its monitor held.
    Locked,
    /// A subroutine's body, and segments that each end by calling it. As a `finally` it also runs on an exception.
    Subroutine {
        is_finally: bool,
    },
    /// The operands of a jump that, when it is not taken, leaves; for a method with a result, then that result.
    Exit(Opcode, Destination),
    /// The operands of a jump over instructions that throw.
    Throw(Opcode, Vec<Op>),
    /// A body that no path reaches.
    Dead,
    /// A call of the enclosing method with its first parameter, the depth, one less; zero when the depth is spent.
    Recurse,
    /// The body this many times over, which makes very large methods.
    Unroll(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Construction {
    /// `new`, `dup`, the argument.
    Usual,
    /// The argument, `new`, `dup_x1`, `swap`.
    ArgumentFirst,
    /// The uninitialized object waits in a local.
    ThroughLocal,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    pub counter: Var,
    pub start: Vec<Op>,
    pub limit: Vec<Op>,
    /// The loop goes on while this holds of the counter and the limit.
    pub test: Condition,
    pub step: i32,
    /// Wraps the counter after each step.
    pub narrowing: Option<Opcode>,
    pub shape: LoopShape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopShape {
    TestFirst,
    /// Entered by a jump to the test at the bottom.
    Rotated,
    DoWhile,
    /// The counter crosses the back edge on the operand stack.
    CounterOnStack,
}

/// Covers the segments `from..to`; ranges of one `Try` may overlap in any way.
#[derive(Clone, Debug, PartialEq)]
pub struct Catch {
    pub class: Option<&'static str>,
    pub from: usize,
    pub to: usize,
    /// The exception's class goes into the checksum.
    pub is_observed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// Out of the loop with this counter.
    Break(Var),
    Continue(Var),
    Return,
}

impl Node {
    pub fn new(ty: Ty, form: Form, children: impl Into<Vec<Node>>) -> Node {
        Node { ty, form, children: children.into() }
    }

    pub fn code(ty: Ty, children: impl Into<Vec<Node>>, ops: impl IntoIterator<Item = Op>) -> Node {
        Node::new(ty, Form::Code(ops.into_iter().collect()), children)
    }

    pub fn block(statements: impl Into<Vec<Node>>) -> Node {
        Node::new(Ty::Void, Form::Sequence, statements)
    }

    pub fn read(variable: Var) -> Node {
        Node::new(variable.ty, Form::Read(variable), [])
    }

    /// A whole number, null, or the empty statement.
    pub fn constant(ty: Ty, value: i64) -> Node {
        if ty == Ty::Void { Node::block([]) } else { Node::code(ty, [], [ops::number(ty.kind(), value)]) }
    }

    /// This node's value put through more instructions.
    pub fn then(self, ty: Ty, ops: impl IntoIterator<Item = Op>) -> Node {
        Node::code(ty, [self], ops)
    }

    pub fn any(&self, test: &impl Fn(&Node) -> bool) -> bool {
        test(self) || self.children.iter().any(|child| child.any(test))
    }

    pub fn for_each_mut(&mut self, visit: &mut impl FnMut(&mut Node)) {
        visit(self);
        self.children.iter_mut().for_each(|child| child.for_each_mut(visit));
    }
}

/// Which encodings a method's instructions use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    /// `wide`, `goto_w`, `jsr_w` and `ldc_w` even where the short form would do.
    pub is_wide: bool,
    /// Unused locals after the parameters.
    pub gap: u16,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Method {
    pub owner: &'static str,
    pub name: String,
    pub access: Access,
    /// The receiver comes first, unless the method is static.
    pub parameters: Vec<Var>,
    /// A return descriptor. It may be narrower than the ints that the body returns.
    pub result: String,
    pub body: Node,
    pub style: Style,
}

impl Method {
    pub fn descriptor(&self) -> String {
        if self.name == "main" {
            return "([Ljava/lang/String;)V".into();
        }
        let declared = &self.parameters[usize::from(!self.access.is_static())..];
        format!("({}){}", declared.iter().map(|parameter| parameter.ty.descriptor()).collect::<String>(), self.result)
    }
}

/// Each method comes before those it calls, so `Main.main` is first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    pub methods: Vec<Method>,
}
