//! What can be known about a method without loading a class: its blocks, the kind of every stack slot, which locals
//! are live, and how its monitors nest. The code must be verifiable and free of `jsr`.

mod blocks;
mod liveness;
mod locking;
mod null_pointer;
mod references;
mod stacks;

pub use blocks::Block;
pub use locking::Locking;
pub use null_pointer::null_pointer_message;

use crate::{BasicType, ConstantPool, Handler, Instruction, InvokeKind, Kind, Method, MethodDescriptor, Opcode, Table};
pub(crate) use blocks::Graph;
use liveness::Liveness;
use references::References;
use smallvec::SmallVec;
use stacks::Stacks;
use std::sync::OnceLock;

/// The parts of a method that analysis reads.
#[derive(Clone, Copy, Debug)]
pub struct MethodView<'a> {
    pub pool: ConstantPool<'a>,
    pub bytecode: &'a [u8],
    pub handlers: Table<'a, Handler>,
    pub max_locals: u16,
    pub max_stack: u16,
    pub descriptor: &'a [u8],
    pub is_static: bool,
}

impl<'a> MethodView<'a> {
    /// `None` for a method without code.
    pub fn of(pool: ConstantPool<'a>, method: &Method<'a>) -> Option<Self> {
        let code = method.code.as_ref()?;
        Some(MethodView {
            pool,
            bytecode: code.bytecode,
            handlers: code.handlers,
            max_locals: code.max_locals,
            max_stack: code.max_stack,
            descriptor: method.descriptor,
            is_static: method.access.is_static(),
        })
    }

    /// How many slots the instruction at `bci` pops and what it pushes; `None` for [`Instruction::Stack`].
    pub fn stack_effect(&self, bci: u32, instruction: &Instruction) -> Option<(usize, Option<Kind>)> {
        use Instruction::*;
        if let Some(effect) = Opcode::ALL[usize::from(self.bytecode[bci as usize])].effect() {
            return Some((effect.pops.iter().map(|kind| kind.slots()).sum(), effect.push));
        }
        let field = |index| BasicType::of(self.pool.descriptor(index));
        let call = |index, receiver: bool| {
            let descriptor = MethodDescriptor(self.pool.descriptor(index));
            (descriptor.parameter_slots() + usize::from(receiver), descriptor.return_type().basic_type().kind())
        };
        Some(match *instruction {
            Stack(_) => return None,
            Ldc(index) => (0, self.pool.loadable_kind(index)),
            Load(kind, _) => (0, Some(kind)),
            Store(kind, _) => (kind.slots(), None),
            Jsr(_) => (0, Some(Kind::Reference)),
            GetStatic(index) => (0, field(index).kind()),
            PutStatic(index) => (field(index).slots(), None),
            GetField(index) => (1, field(index).kind()),
            PutField(index) => (1 + field(index).slots(), None),
            Invoke(kind, index) => call(index, kind != InvokeKind::Static),
            InvokeDynamic(index) => call(index, false),
            NewMultiArray { dimensions, .. } => (dimensions.into(), Some(Kind::Reference)),
            _ => (0, None),
        })
    }
}

/// What a local or a stack slot holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Slot {
    Int,
    /// The first of two slots: the lower local, or the deeper stack slot.
    Long,
    Float,
    /// The first of two slots, like `Long`.
    Double,
    Reference,
    /// The slot after a `Long` or a `Double`.
    Second,
    /// Never read again, and may hold anything.
    Dead,
}

impl Slot {
    /// The kind of the value that starts in this slot.
    #[inline]
    pub fn kind(self) -> Option<Kind> {
        Kind::ALL.get(self as usize).copied()
    }
}

impl From<Kind> for Slot {
    #[inline]
    fn from(kind: Kind) -> Slot {
        [Slot::Int, Slot::Long, Slot::Float, Slot::Double, Slot::Reference][kind as usize]
    }
}

pub type Slots = SmallVec<[Slot; 16]>;

/// A frame just before an instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State {
    /// One slot per local, `Dead` unless it is live.
    pub locals: Slots,
    /// Deepest slot first.
    pub stack: Slots,
}

/// The control and data flow of one method. It borrows nothing, so it can be cached.
///
/// As in the verifier, every instruction in a handler's range counts as a way into the handler.
#[derive(Debug)]
pub struct Flow {
    graph: Graph,
    stacks: Stacks,
    liveness: Liveness,
    /// Only the methods that a collection finds on a stack need them.
    references: OnceLock<References>,
    max_locals: u16,
}

impl Flow {
    pub fn new(method: MethodView) -> Flow {
        let (graph, accesses) = Graph::new(method);
        let stacks = Stacks::new(method, &graph);
        let liveness = Liveness::new(&graph, accesses);
        Flow { graph, stacks, liveness, references: OnceLock::new(), max_locals: method.max_locals }
    }

    /// All blocks in bytecode order, unreachable ones included. Blocks also end where a handler's range starts or ends.
    pub fn blocks(&self) -> &[Block] {
        &self.graph.blocks
    }

    /// The index of the block that holds `bci`.
    #[inline]
    pub fn block_index(&self, bci: u32) -> usize {
        self.graph.block_index(bci)
    }

    #[inline]
    pub fn block_at(&self, bci: u32) -> &Block {
        &self.blocks()[self.block_index(bci)]
    }

    /// The block whose first instruction is at `bci`.
    #[inline]
    pub fn block_starting_at(&self, bci: u32) -> Option<&Block> {
        Some(self.block_at(bci)).filter(|block| block.start == bci)
    }

    /// The distinct blocks that a block jumps or falls to.
    pub fn successors(&self, block: usize) -> &[u32] {
        self.graph.successors(block)
    }

    /// The distinct blocks that handle a block's exceptions, in the order of the table.
    pub fn handlers(&self, block: usize) -> &[u32] {
        self.graph.handlers(block)
    }

    /// The reachable blocks, each before its successors and handlers except along edges to a loop header.
    pub fn reverse_postorder(&self) -> &[u32] {
        &self.graph.reverse_postorder
    }

    pub fn has_monitors(&self) -> bool {
        self.graph.has_monitors
    }

    /// Whether a reachable instruction starts at `bci`.
    #[inline]
    pub fn is_reachable(&self, bci: u32) -> bool {
        self.stacks.is_known(bci)
    }

    /// The number of stack slots before a reachable instruction. Takes constant time.
    #[inline]
    pub fn stack_depth(&self, bci: u32) -> usize {
        self.stacks.depth(bci)
    }

    /// The stack before a reachable instruction, from the top down.
    #[inline]
    pub fn stack_from_top(&self, bci: u32) -> impl Iterator<Item = Slot> {
        self.stacks.top_down(bci)
    }

    /// The stack before a reachable instruction, deepest slot first.
    pub fn stack_at(&self, bci: u32) -> Slots {
        let mut stack: Slots = self.stack_from_top(bci).collect();
        stack.reverse();
        stack
    }

    /// The locals that this instruction or a later one may read, handlers included, in ascending order.
    pub fn live_locals(&self, bci: u32) -> impl Iterator<Item = (u16, Kind)> {
        self.liveness.before(&self.graph, bci)
    }

    /// One slot per local before a reachable instruction, `Dead` unless it is live.
    pub fn locals_at(&self, bci: u32) -> Slots {
        let mut locals = smallvec::smallvec![Slot::Dead; self.max_locals.into()];
        for (local, kind) in self.live_locals(bci) {
            locals[usize::from(local) + kind.slots() - 1] = Slot::Second;
            locals[usize::from(local)] = kind.into();
        }
        locals
    }

    /// The locals that hold a reference on every path to a reachable instruction, live or not, in ascending order.
    pub fn reference_locals(&self, method: MethodView, bci: u32) -> impl Iterator<Item = u16> + use<'_> {
        self.references.get_or_init(|| References::new(method, &self.graph)).before(method, &self.graph, bci)
    }

    pub fn state_at(&self, bci: u32) -> State {
        State { locals: self.locals_at(bci), stack: self.stack_at(bci) }
    }
}
