//! Frame states: what the template frames would hold at a point of compiled code.

use ijen_classfile::BasicType;
use rustc_hash::FxHashMap;

use super::{ClassId, Constant, Graph, MethodId, Op, Value, index_type};

index_type!(
    /// A frame state. Nodes share states, and the states of an inlined method share their parent.
    State,
    "s"
);

/// How the innermost frame goes on. Each outer frame waits in the invoke at its `bci`, with the arguments popped.
///
/// An exception that is pending when the frames are rebuilt overrides this: it is thrown at `bci`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Continuation {
    /// Execute the instruction at `bci`, whose operands are on the stack.
    Reexecute,
    /// The instruction at `bci` is done and its operands are popped: push the node's result, if any, and go on.
    Resume,
    /// Throw at `bci`, whose stack is dropped. The exception is the pending one, or for
    /// [`Exit::Deoptimize`](super::Exit::Deoptimize) the only slot of the stack.
    Rethrow,
}

/// One frame. Back ends read it through [`Graph::describe`].
#[derive(Clone, Debug, PartialEq)]
pub struct FrameState {
    pub method: MethodId,
    pub bci: u32,
    pub continuation: Continuation,
    /// The frame of the method that this one is inlined into.
    pub parent: Option<State>,
    /// The locals, then the stack, then the objects of the held locks.
    pub slots: Vec<Value>,
    pub locals: u16,
    pub stack: u16,
    /// The objects that escape analysis removed, for the whole chain. Those of a parent do not count.
    pub objects: Vec<VirtualObject>,
}

/// The contents of an object that was never allocated.
#[derive(Clone, Debug, PartialEq)]
pub struct VirtualObject {
    /// The [`Op::Virtual`] node by which slots and fields name it.
    pub name: Value,
    pub class: ClassId,
    /// The length of an array.
    pub length: Option<u32>,
    pub fields: Vec<VirtualField<Value>>,
}

/// A field or element of a removed object. Those that are not listed are zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VirtualField<T> {
    /// In bytes from the start of the object.
    pub offset: u32,
    pub ty: BasicType,
    pub value: T,
}

impl FrameState {
    /// Every value that this one frame mentions.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        let fields = self.objects.iter().flat_map(|object| &object.fields).map(|field| field.value);
        self.slots.iter().copied().chain(fields)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let fields = self.objects.iter_mut().flat_map(|object| &mut object.fields).map(|field| &mut field.value);
        self.slots.iter_mut().chain(fields)
    }

    pub fn locks(&self) -> &[Value] {
        &self.slots[usize::from(self.locals) + usize::from(self.stack)..]
    }
}

/// Where deoptimization finds the content of a slot or field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// [`Constant::Dead`] if nothing reads it.
    Constant(Constant),
    /// An index into [`Description::values`].
    Value(u32),
    /// An index into [`Description::objects`].
    Object(u32),
}

/// A template frame to rebuild. A `long` or `double` is in the first of its two slots, and the second is dead.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub method: MethodId,
    pub bci: u32,
    /// Slots past the end, up to the method's `max_locals`, are dead.
    pub locals: Vec<Slot>,
    pub stack: Vec<Slot>,
    /// Oldest first, the lock of a synchronized method included. `None` is a lock that is really held. `Some` names an
    /// entry of [`Description::objects`] whose lock was eliminated: take it and insert it in the lock stack here.
    pub locks: Vec<Option<u32>>,
}

/// An object to allocate before the frames are rebuilt. Objects may refer to each other in cycles.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    pub class: ClassId,
    pub length: Option<u32>,
    pub fields: Vec<VirtualField<Slot>>,
}

/// A frame state, flattened for a back end.
#[derive(Clone, Debug, PartialEq)]
pub struct Description {
    /// Outermost first.
    pub frames: Vec<Frame>,
    pub continuation: Continuation,
    pub objects: Vec<Object>,
    /// The distinct values that the machine code must keep. None is a constant.
    pub values: Vec<Value>,
}

impl Graph {
    /// A state and its parents, innermost first.
    pub fn chain(&self, state: State) -> impl Iterator<Item = State> {
        std::iter::successors(Some(state), |&state| self[state].parent)
    }

    /// Flattens a state.
    pub fn describe(&self, state: State) -> Description {
        let removed = &self[state].objects;
        let object = |value: Value| removed.iter().position(|object| object.name == value).map(|index| index as u32);
        let mut values = Vec::new();
        let mut indices = FxHashMap::default();
        let mut slot = |value: &Value| match self[*value].op {
            Op::Const(constant) => Slot::Constant(constant),
            Op::Virtual => Slot::Object(object(*value).expect("a state describes its virtual objects")),
            _ => Slot::Value(*indices.entry(*value).or_insert_with(|| {
                values.push(*value);
                values.len() as u32 - 1
            })),
        };

        let mut frames = Vec::new();
        for frame in self.chain(state).map(|state| &self[state]) {
            let (locals, rest) = frame.slots.split_at(frame.locals.into());
            frames.push(Frame {
                method: frame.method,
                bci: frame.bci,
                locals: locals.iter().map(&mut slot).collect(),
                stack: rest[..frame.stack.into()].iter().map(&mut slot).collect(),
                locks: frame.locks().iter().map(|&lock| object(lock)).collect(),
            });
        }
        frames.reverse();

        let mut objects = Vec::new();
        for VirtualObject { class, length, fields, .. } in removed {
            let fields = fields
                .iter()
                .map(|field| VirtualField { offset: field.offset, ty: field.ty, value: slot(&field.value) })
                .collect();
            objects.push(Object { class: *class, length: *length, fields });
        }
        Description { frames, continuation: self[state].continuation, objects, values }
    }
}
