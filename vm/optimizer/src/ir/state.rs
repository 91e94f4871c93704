//! Frame states: what the template frames would hold at a point of compiled code.

use ijen_classfile::BasicType;

use super::{Block, BlockData, ClassId, Graph, MethodId, Value, index_type};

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

/// One frame. A `long` or `double` is in the first of its two slots, and locals past the end are dead.
#[derive(Clone, Debug, PartialEq)]
pub struct FrameState {
    pub method: MethodId,
    pub bci: u32,
    pub continuation: Continuation,
    /// The frame of the method that this one is inlined into.
    pub parent: Option<State>,
    /// The locals, then the stack, then the objects of the held locks, oldest first. The lock of a virtual object was
    /// never taken.
    pub slots: Vec<Value>,
    pub locals: u16,
    pub stack: u16,
    /// A bit for each of the locks that was left out although its object is real, the oldest lowest.
    pub untaken_locks: u32,
    /// The objects that escape analysis removed, for the whole chain. Those of a parent do not count.
    pub objects: Vec<VirtualObject>,
}

/// The contents of an object that was never allocated.
#[derive(Clone, Debug, PartialEq)]
pub struct VirtualObject {
    /// The [`Op::Virtual`](super::Op::Virtual) node by which slots and fields name it.
    pub name: Value,
    pub class: ClassId,
    /// The length of an array.
    pub length: Option<u32>,
    pub fields: Vec<VirtualField<Value>>,
}

/// The offset of a field that no object has. A removed [`Op::Box`](super::Op::Box) lists its cache there, and is the
/// cached box if there is one for the value in its other field.
pub const BOX_CACHE_OFFSET: u32 = 0;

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

impl Graph {
    /// A state and its parents, innermost first.
    pub fn chain(&self, state: State) -> impl Iterator<Item = State> {
        std::iter::successors(Some(state), |&state| self[state].parent)
    }

    /// The innermost states of a block's nodes and exit.
    pub fn states_in(&self, block: Block) -> impl Iterator<Item = State> {
        let BlockData { nodes, exit, .. } = &self[block];
        nodes.iter().filter_map(|&node| self[node].state).chain(exit.state())
    }

    /// Visits the values in a block's states. A state for which `is_new` is false is left out with its parents.
    pub fn visit_state_values(
        &self,
        block: Block,
        mut is_new: impl FnMut(State) -> bool,
        mut visit: impl FnMut(Value),
    ) {
        for state in self.states_in(block) {
            self.chain(state)
                .take_while(|&state| is_new(state))
                .flat_map(|state| self[state].values())
                .for_each(&mut visit);
        }
    }

    /// As [`Graph::visit_state_values`], after the operands of the block's nodes and exit.
    pub fn visit_uses(&self, block: Block, is_new: impl FnMut(State) -> bool, mut visit: impl FnMut(Value)) {
        let BlockData { nodes, exit, .. } = &self[block];
        nodes.iter().flat_map(|&node| &self[node].args).chain(exit.args()).copied().for_each(&mut visit);
        self.visit_state_values(block, is_new, visit);
    }
}
