//! What templates are chosen by: an instruction, once its resolved constants are told apart from its operation.

use ijen_abi::Intrinsic;
use ijen_classfile::{BasicType, BinaryOp, CompareOp, Condition, Kind, MethodDescriptor, StackOp};
use smallvec::SmallVec;

use crate::masm::Width;

/// The values that a template reads through its source. Each [`Op`] lists its own.
pub type Arguments = [i32; 4];

/// The argument that names the class of a guarded step.
pub const GUARDED_CLASS: usize = 1;

/// All that the code of a template depends on. In the interpreter, equal steps share a handler.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Step {
    pub op: Op,
    /// The bytes of bytecode it stands for; one for a switch, which nothing follows.
    pub length: u8,
    /// Whether a class may still need to be initialized first.
    pub guarded: bool,
    /// Whether the interpreter counts in the method's profile. Method code goes by its level instead.
    pub profiled: bool,
}

impl Step {
    pub fn new(op: Op, length: u8) -> Step {
        Step { op, length, guarded: false, profiled: false }
    }
}

/// A local is given as its negated index, and a branch target as its position.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Op {
    Nop,
    /// Stands for an instruction whose constant is not resolved yet. A cast or a type test `passes_null`: it leaves
    /// null as it is, which also reads as false, and does not resolve its class for it (JVMS 6.5).
    Unresolved {
        passes_null: bool,
    },
    /// Stands for a call that has no opcode of its own. The argument is its index in this table of handlers.
    FarCall(u32),
    /// A constant that is part of the opcode.
    Literal(Width, i64),
    /// The bits, low half first.
    Constant(Width),
    /// The local.
    Load(Width),
    /// The local.
    Store(Width),
    /// The local and the amount.
    Increment,
    Stack(StackOp),
    Binary(Kind, BinaryOp),
    Negate(Kind),
    Convert(Kind, BasicType),
    Compare(Kind, CompareOp),
    /// The target.
    If {
        operands: Compared,
        condition: Condition,
        edge: Edge,
    },
    /// The target.
    Goto {
        edge: Edge,
    },
    Switch {
        table: bool,
    },
    Return(BasicType, Locking),
    ArrayLength,
    ArrayLoad(BasicType),
    ArrayStore(BasicType),
    /// The field's offset in its object, or in the region if it is static.
    Get {
        ty: BasicType,
        is_static: bool,
    },
    /// As for `Get`.
    Put {
        ty: BasicType,
        is_static: bool,
        volatile: bool,
    },
    Invoke {
        dispatch: Dispatch,
        shape: Shape,
        result: Option<Kind>,
    },
    /// A call of a method that does nothing.
    Skip {
        receiver: bool,
        slots: u8,
    },
    /// A call of a constructor that comes down to `Object.<init>`.
    Construct {
        slots: u8,
    },
    /// A call that has a template of its own, and the type that it works on.
    Intrinsic(Intrinsic, BasicType),
    /// The instance size and the class.
    New {
        inline: bool,
    },
    /// The array's class.
    NewArray(Width),
    /// The array's class.
    NewMultiArray {
        dimensions: u8,
    },
    /// The class, and for [`Supertype::Primary`] the offset of its entry in displays.
    CheckCast(Supertype),
    /// As for `CheckCast`.
    InstanceOf(Supertype),
    Throw,
    MonitorEnter,
    MonitorExit,
}

/// What the interpreter does on taking a branch. Method code does it at the loop header.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Edge {
    Forward,
    /// Polls, and counts against the loop budget.
    Counted,
    Polled,
}

impl Edge {
    pub fn between(from: u32, to: u32) -> Edge {
        if to <= from { Edge::Counted } else { Edge::Forward }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Compared {
    /// An int with zero or a reference with null.
    WithZero,
    /// Two ints or two references.
    Words,
    /// A three-way comparison and the branch after it, as one.
    ThreeWay(Kind, CompareOp),
}

/// How a call finds its callee. A `checked` one has, as its next argument, an interface that the receiver must implement.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Dispatch {
    /// The method.
    Static,
    /// The method.
    Direct { checked: bool },
    /// The offset of the vtable entry.
    Virtual { checked: bool },
    /// The declaring interface and the offset of the itable entry.
    Interface { checked: bool },
    /// The method, and the region offset of a last argument that the shape leaves out.
    WithAppendix { receiver: bool },
}

/// Where a class is found among the supertypes of another.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Supertype {
    Primary,
    Secondary,
}

/// What a method does with monitors.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Locking {
    None,
    /// It has monitor instructions, which must balance.
    Blocks,
    Receiver,
    Mirror,
}

/// The arguments of a method as calls see them: references count as ints.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct Shape(pub SmallVec<[Kind; 16]>);

impl Shape {
    pub fn of(descriptor: &[u8], receiver: bool) -> Shape {
        let parameters = MethodDescriptor(descriptor).parameters().map(|parameter| match parameter.kind() {
            Kind::Reference => Kind::Int,
            kind => kind,
        });
        let mut kinds = SmallVec::from_elem(Kind::Int, receiver.into());
        parameters.for_each(|kind| kinds.push(kind));
        Shape(kinds)
    }

    pub fn slots(&self) -> usize {
        self.0.iter().map(|kind| kind.slots()).sum()
    }
}
