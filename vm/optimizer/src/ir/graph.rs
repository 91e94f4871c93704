//! The graph: tables of nodes, blocks and frame states.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{Binary, Constant, FrameState, MethodId, Op, Reason, Stamp, State, Type, index_type};

index_type!(
    /// A node, and the value that it computes.
    Value,
    "v"
);
index_type!(
    /// A basic block.
    Block,
    "b"
);

impl Value {
    /// Fills a frame state's slot that nothing will read, such as the second half of a `long`.
    pub const DEAD: Value = Value(0);
}

impl Block {
    /// Where execution starts. Nothing jumps to it.
    pub const ENTRY: Block = Block(0);
}

/// The operands of a node or a jump.
pub type Args = SmallVec<[Value; 4]>;

/// One operation.
#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    /// The type of the result.
    pub ty: Type,
    pub args: Args,
    pub state: Option<State>,
    /// What is known of a reference wherever it is used.
    pub stamp: Stamp,
}

/// How a block ends.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Exit {
    Jump(Block, Args),
    /// Goes to `yes` if the `I32` condition is not zero, which has the given probability.
    Branch {
        condition: Value,
        yes: Block,
        no: Block,
        probability: f32,
    },
    /// The cases are sorted by key. Several may share a block, also with the default.
    Switch {
        key: Value,
        cases: Vec<(i32, Block)>,
        default: Block,
    },
    /// Follows a call with [`OnThrow::Catch`](super::OnThrow::Catch), the block's last node. The call's result is used
    /// only past `normal`. The first node of `handler` is [`Op::Caught`].
    Try {
        normal: Block,
        handler: Block,
    },
    Return(Option<Value>),
    /// Leaves the compiled method with a non-null exception. No lock is held.
    Throw(Value),
    /// Continues in template frames.
    Deoptimize(Reason, State),
    /// Follows a call that never returns.
    #[default]
    Unreachable,
}

impl Exit {
    /// The distinct blocks that may come next.
    pub fn successors(&self) -> SmallVec<[Block; 4]> {
        match self {
            Exit::Jump(target, _) => smallvec![*target],
            Exit::Branch { yes, no, .. } => smallvec![*yes, *no],
            Exit::Try { normal, handler } => smallvec![*normal, *handler],
            Exit::Switch { cases, default, .. } => {
                let mut targets: SmallVec<[Block; 4]> = cases.iter().map(|case| case.1).chain([*default]).collect();
                targets.sort_unstable();
                targets.dedup();
                targets
            }
            Exit::Return(_) | Exit::Throw(_) | Exit::Deoptimize(..) | Exit::Unreachable => SmallVec::new(),
        }
    }

    /// The values that it uses, apart from those of its frame state.
    pub fn args(&self) -> &[Value] {
        match self {
            Exit::Jump(_, args) => args,
            Exit::Branch { condition: value, .. } | Exit::Switch { key: value, .. } | Exit::Throw(value) => {
                std::slice::from_ref(value)
            }
            Exit::Return(value) => value.as_slice(),
            Exit::Try { .. } | Exit::Deoptimize(..) | Exit::Unreachable => &[],
        }
    }

    pub fn args_mut(&mut self) -> &mut [Value] {
        match self {
            Exit::Jump(_, args) => args,
            Exit::Branch { condition: value, .. } | Exit::Switch { key: value, .. } | Exit::Throw(value) => {
                std::slice::from_mut(value)
            }
            Exit::Return(value) => value.as_mut_slice(),
            Exit::Try { .. } | Exit::Deoptimize(..) | Exit::Unreachable => &mut [],
        }
    }

    pub fn state(&self) -> Option<State> {
        match self {
            Exit::Deoptimize(_, state) => Some(*state),
            _ => None,
        }
    }
}

/// The contents of a block.
#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub params: Vec<Value>,
    /// In order of execution.
    pub nodes: Vec<Value>,
    pub exit: Exit,
    /// Estimated executions for each entry to the compiled method. Zero means cold: lay it out of line.
    pub frequency: f32,
}

impl BlockData {
    pub fn is_cold(&self) -> bool {
        self.frequency == 0.0
    }
}

/// Where a parameter of on-stack replacement code is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OsrSlot {
    /// A local variable of the template frame; a `long` or `double` is named by its first slot.
    Local(u16),
    /// An operand stack slot of the template frame, counted from the bottom in the same way.
    Stack(u16),
    /// The object of one of the frame's held locks, oldest first.
    Lock(u16),
}

/// What the parameters of the entry block are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    /// The method's arguments, the receiver first and never null.
    Call,
    /// One slot for each parameter. The code takes over the locks of the template frame.
    Osr { bci: u32, slots: Vec<OsrSlot> },
}

/// A method and what was inlined into it. The tables may hold entries that the entry block no longer reaches.
#[derive(Clone, Debug)]
pub struct Graph {
    pub method: MethodId,
    pub entry: Entry,
    nodes: Vec<Node>,
    blocks: Vec<BlockData>,
    states: Vec<FrameState>,
    constants: FxHashMap<Constant, Value>,
}

impl Graph {
    /// A graph with an empty entry block.
    pub fn new(method: MethodId, entry: Entry) -> Graph {
        let blocks = vec![BlockData { frequency: 1.0, ..BlockData::default() }];
        let mut graph =
            Graph { method, entry, nodes: Vec::new(), blocks, states: Vec::new(), constants: FxHashMap::default() };
        graph.constant(Constant::Dead);
        graph
    }

    /// Makes room for about as much as another graph holds.
    pub fn reserve_like(&mut self, other: &Graph) {
        self.nodes.reserve(other.nodes.len());
        self.blocks.reserve(other.blocks.len());
        self.states.reserve(other.states.len());
        self.constants.reserve(other.constants.len());
    }

    pub fn value_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub fn state_count(&self) -> usize {
        self.states.len()
    }

    /// The one value that stands for a constant.
    pub fn constant(&mut self, constant: Constant) -> Value {
        *self.constants.entry(constant).or_insert_with(|| {
            let (op, ty) = (Op::Const(constant), constant.ty());
            self.nodes.push(Node { op, ty, args: Args::new(), state: None, stamp: Stamp::default() });
            Value(self.nodes.len() as u32 - 1)
        })
    }

    pub fn as_constant(&self, value: Value) -> Option<Constant> {
        match self[value].op {
            Op::Const(constant) => Some(constant),
            _ => None,
        }
    }

    /// The value of an `I32` or `I64` constant, sign-extended.
    pub fn as_integer(&self, value: Value) -> Option<i64> {
        self.as_constant(value)?.integer()
    }

    /// An integer as the wrapping sum of a value, if it is not a constant, and a constant.
    pub fn split_offset(&self, value: Value) -> (Option<Value>, i64) {
        match (self[value].op, &self[value].args[..]) {
            (Op::Binary(Binary::Add), &[base, offset]) if let Some(offset) = self.as_integer(offset) => {
                (Some(base), offset)
            }
            _ => self.as_integer(value).map_or((Some(value), 0), |constant| (None, constant)),
        }
    }

    /// Makes a node that is in no block yet.
    pub fn add_node(&mut self, op: Op, ty: Type, args: &[Value], state: Option<State>) -> Value {
        self.nodes.push(Node { op, ty, args: Args::from_slice(args), state, stamp: Stamp::default() });
        Value(self.nodes.len() as u32 - 1)
    }

    /// Makes a node at the end of a block.
    pub fn append(&mut self, block: Block, op: Op, ty: Type, args: &[Value], state: Option<State>) -> Value {
        let value = self.add_node(op, ty, args, state);
        self[block].nodes.push(value);
        value
    }

    pub fn add_block(&mut self, frequency: f32) -> Block {
        self.blocks.push(BlockData { frequency, ..BlockData::default() });
        Block(self.blocks.len() as u32 - 1)
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let value = self.add_node(Op::Param, ty, &[], None);
        self[block].params.push(value);
        value
    }

    /// Replaces values wherever they are used.
    pub fn substitute(&mut self, replacement: impl Fn(Value) -> Value) {
        let in_nodes = self.nodes.iter_mut().flat_map(|node| &mut node.args);
        let in_exits = self.blocks.iter_mut().flat_map(|block| block.exit.args_mut());
        let in_states = self.states.iter_mut().flat_map(FrameState::values_mut);
        in_nodes.chain(in_exits).chain(in_states).for_each(|value| *value = replacement(*value));
    }

    /// The values that a predecessor passes to the parameters of the block that it jumps to.
    pub fn jump_args(&self, from: Block) -> &[Value] {
        match &self[from].exit {
            Exit::Jump(_, args) => args,
            _ => &[],
        }
    }

    pub fn add_state(&mut self, state: FrameState) -> State {
        self.states.push(state);
        State(self.states.len() as u32 - 1)
    }
}

macro_rules! table {
    ($field:ident[$index:ty] = $item:ty) => {
        impl Index<$index> for Graph {
            type Output = $item;

            fn index(&self, index: $index) -> &$item {
                &self.$field[index.index()]
            }
        }

        impl IndexMut<$index> for Graph {
            fn index_mut(&mut self, index: $index) -> &mut $item {
                &mut self.$field[index.index()]
            }
        }
    };
}
table!(nodes[Value] = Node);
table!(blocks[Block] = BlockData);
table!(states[State] = FrameState);
