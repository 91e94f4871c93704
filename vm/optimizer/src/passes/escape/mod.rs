//! Partial escape analysis: keeps a new object's fields in values, and allocates it only on the paths where it escapes.
//!
//! One walk in reverse postorder tracks the objects and collects edits. It guesses that an object survives a loop
//! unallocated, and that wherever one escapes there is a frame state to allocate it with. A wrong guess is noted, and
//! the walk starts over.

mod liveness;
mod loops;
mod merge;
mod objects;
mod states;

use ijen_classfile::BasicType;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Pass;
use crate::compilation::{Compilation, Rewrite};
use crate::emit::element_offset;
use crate::ir::*;
use liveness::Liveness;
use loops::Carried;
use objects::{Heap, Id, Identity, Item, Shape};

const MAX_ATTEMPTS: usize = 10;
const MAX_ARRAY_LENGTH: i64 = 32;
/// At one point. Every frame state describes them all, so a long chain of new objects would take quadratic memory.
const MAX_OBJECTS: usize = 128;

/// What earlier walks got wrong. Objects are named by the nodes that allocate them.
#[derive(Default)]
struct Lessons {
    /// Left as they are.
    kept: FxHashSet<Value>,
    /// Allocated before the loop with this header.
    before_loop: FxHashSet<(Block, Value)>,
}

/// A block as it will be.
#[derive(Clone, Default)]
struct Edited {
    nodes: Vec<Value>,
    /// After the old ones, which stay until they are found dead.
    params: Vec<Value>,
    exit: Exit,
    /// At its end.
    heap: Heap,
}

struct Walk<'w, 'a> {
    compilation: &'a Compilation<'a>,
    graph: &'w mut Graph,
    cfg: &'w Cfg,
    liveness: &'w mut Liveness,
    lessons: &'w mut Lessons,
    guessed_wrong: bool,
    identities: Vec<Identity>,
    /// What the removed nodes and parameters stand for.
    items: FxHashMap<Value, Item>,
    blocks: Vec<Edited>,
    /// New operands and states of nodes that stay.
    changes: Vec<(Value, Args, Option<State>)>,
    /// By old state, what it was last rewritten to as a parent.
    parents: FxHashMap<State, State>,
    loops: FxHashMap<Block, Vec<Carried>>,
    rewrites: Vec<Rewrite>,
    /// Whether a load, a test or a lock went away, beyond what the emitter does by itself.
    has_gained: bool,
}

/// Whether it changed the graph.
pub(super) fn run<'a>(compilation: &'a Compilation<'a>, graph: &mut Graph, cfg: &Cfg) -> bool {
    let mut nodes = cfg.order.iter().filter(|&&block| !graph[block].is_cold()).flat_map(|&block| &graph[block].nodes);
    if !nodes.any(|&node| Shape::of(compilation, graph, &graph[node]).is_some())
        || !compilation.runs(Pass::EscapeAnalysis)
    {
        return false;
    }
    let (mut liveness, mut lessons) = (Liveness::new(graph, cfg), Lessons::default());
    for _ in 0..MAX_ATTEMPTS {
        let mut walk = Walk {
            compilation,
            blocks: vec![Edited::default(); graph.block_count()],
            graph,
            cfg,
            liveness: &mut liveness,
            lessons: &mut lessons,
            guessed_wrong: false,
            identities: Vec::new(),
            items: FxHashMap::default(),
            changes: Vec::new(),
            parents: FxHashMap::default(),
            loops: FxHashMap::default(),
            rewrites: Vec::new(),
            has_gained: false,
        };
        cfg.order.iter().for_each(|&block| walk.block(block));
        if !walk.guessed_wrong {
            return walk.commit();
        }
    }
    false
}

impl Walk<'_, '_> {
    fn commit(mut self) -> bool {
        let allocations = || self.identities.iter().filter(|identity| identity.is_allocation);
        if !self.has_gained && allocations().all(|identity| identity.allocated >= identity.frequency) {
            return false;
        }
        let fates = allocations().map(|identity| {
            if identity.allocated == 0.0 { Rewrite::RemovedAllocation } else { Rewrite::SunkAllocation }
        });
        fates.chain(self.rewrites.iter().copied()).for_each(|rewrite| self.compilation.count(rewrite));
        for &block in &self.cfg.order {
            let (edited, data) = (std::mem::take(&mut self.blocks[block.index()]), &mut self.graph[block]);
            data.params.extend(edited.params);
            (data.nodes, data.exit) = (edited.nodes, edited.exit);
        }
        for (node, args, state) in self.changes {
            (self.graph[node].args, self.graph[node].state) = (args, state);
        }
        true
    }

    fn block(&mut self, block: Block) {
        self.blocks[block.index()].heap = match *self.cfg.predecessors(block) {
            [] => Heap::default(),
            [from] if self.graph[block].params.is_empty() => self.blocks[from.index()].heap.clone(),
            _ => self.merge(block),
        };
        for position in 0..self.graph[block].nodes.len() {
            let value = self.graph[block].nodes[position];
            let node = self.graph[value].clone();
            match self.remove(block, value, &node) {
                Some(item) => self.bind(value, item),
                None => self.keep(block, value, &node),
            }
        }
        let mut exit = self.graph[block].exit.clone();
        match &mut exit {
            // The merge decides about the arguments.
            Exit::Jump(..) => {}
            Exit::Deoptimize(_, state) => *state = self.rewrite_state(block, *state),
            other => other.args_mut().iter_mut().for_each(|arg| *arg = self.real(block, self.item(block, *arg))),
        }
        self.blocks[block.index()].exit = exit;
        if let Exit::Jump(header, _) = self.graph[block].exit
            && self.cfg.position(header) <= self.cfg.position(block)
        {
            self.close_loop(header, block);
        }
    }

    /// Does to the tracked objects what a node would do. Gives its result, or `None` if the node is needed.
    fn remove(&mut self, block: Block, value: Value, node: &Node) -> Option<Item> {
        if let Some(shape) =
            Shape::of(self.compilation, self.graph, node).filter(|_| !self.lessons.kept.contains(&value))
        {
            let checkpoint = self.rewrite_state(block, node.state?);
            (self.graph[checkpoint].objects.len() < MAX_OBJECTS).then_some(())?;
            self.heap(block).checkpoint = Some(checkpoint);
            return Some(Item::Object(self.allocate(block, value, shape)));
        }
        if node.op == Op::Compare(Relation::Eq) {
            let (x, y) = (self.item(block, node.args[0]), self.item(block, node.args[1]));
            let is_null =
                |item| matches!(item, Item::Value(value) if self.graph.as_constant(value) == Some(Constant::Null));
            let is_distinct = |id: Id, other| !self.identities[id].shape.is_box || is_null(other) || x == y;
            let is_known =
                x.object().is_some_and(|id| is_distinct(id, y)) || y.object().is_some_and(|id| is_distinct(id, x));
            return match (x, y) {
                _ if is_known => Some(self.gain(Constant::Int((x == y).into()))),
                (Item::Object(id), Item::Value(other)) | (Item::Value(other), Item::Object(id)) => {
                    self.compare_box(block, id, other)
                }
                _ => None,
            };
        }
        let id = self.item(block, *node.args.first()?).object()?;
        let Shape { class, array, is_box } = self.identities[id].shape;
        match node.op {
            Op::Store(_) | Op::MonitorEnter if is_box => None,
            Op::Load(access) => {
                let offset = self.offset(block, id, access, &node.args)?;
                self.has_gained = true;
                Some(self.field(block, id, offset, access.ty))
            }
            Op::Store(access) => {
                let offset = self.offset(block, id, access, &node.args)?;
                let stored = self.narrow(block, access.ty, self.item(block, *node.args.last()?));
                self.heap(block).contents(id).set(offset, access, stored);
                Some(Item::Value(Value::DEAD))
            }
            Op::ClassOf => Some(self.gain(Constant::Int(class.0 as i32))),
            Op::ArrayLength => Some(self.gain(Constant::Int(array?.1 as i32))),
            Op::InstanceOf(_) => {
                let tested = ClassId(self.graph.as_integer(node.args[1])? as u32);
                Some(self.gain(Constant::Int(self.compilation.runtime.is_subclass(class, tested).into())))
            }
            Op::MonitorEnter => {
                self.heap(block).contents(id).locks += 1;
                self.rewrites.push(Rewrite::RemovedLock);
                Some(self.gain(Constant::Dead))
            }
            Op::MonitorExit => {
                self.heap(block).contents(id).locks -= 1;
                Some(Item::Value(Value::DEAD))
            }
            Op::KeepAlive => Some(Item::Value(Value::DEAD)),
            _ => None,
        }
    }

    /// A box that has not escaped is another reference only if both come from the cache.
    fn compare_box(&mut self, block: Block, id: Id, other: Value) -> Option<Item> {
        let [Item::Value(value), Item::Value(cache)] = [0, 1].map(|at| self.contents(block, id).fields[at].item) else {
            return None;
        };
        let ty = self.graph[value].ty;
        let [lowest, zero] =
            [Constant::wrapping(ty, LOWEST_CACHED), Constant::Int(0)].map(|constant| self.graph.constant(constant));
        let mut op = |op: Op, ty: Type, args: &[Value]| self.append(block, op, ty, args, None);
        let mut index = op(Op::Binary(Binary::Sub), ty, &[value, lowest]);
        let mut length = op(Op::ArrayLength, Type::I32, &[cache]);
        if ty == Type::I64 {
            length = op(Op::Unary(Unary::Convert), ty, &[length]);
        }
        let is_cached = op(Op::Compare(Relation::Below), Type::I32, &[index, length]);
        if ty == Type::I64 {
            index = op(Op::Unary(Unary::Convert), Type::I32, &[index]);
        }
        let index = op(Op::Select, Type::I32, &[is_cached, index, zero]);
        let cached = op(Op::Load(Access::plain(Place::Element, BasicType::Reference)), Type::Ref, &[cache, index]);
        let is_same = op(Op::Compare(Relation::Eq), Type::I32, &[cached, other]);
        let result = op(Op::Binary(Binary::And), Type::I32, &[is_cached, is_same]);
        self.has_gained = true;
        Some(Item::Value(result))
    }

    fn gain(&mut self, constant: Constant) -> Item {
        self.has_gained = true;
        Item::Value(self.graph.constant(constant))
    }

    /// Where in a tracked object an access goes, if that is known.
    fn offset(&self, block: Block, id: Id, access: Access, args: &[Value]) -> Option<u32> {
        let shape = Some(self.identities[id].shape).filter(|shape| shape.admits(self.compilation, access))?;
        match (access.place, shape.array) {
            (Place::Field(offset, ..), None) => Some(offset),
            (Place::Element, Some((element, length))) => {
                let Item::Value(index) = self.item(block, args[1]) else { return None };
                let index = self.graph.as_integer(index).filter(|index| (0..length.into()).contains(index))?;
                Some(element_offset(element, index as u32))
            }
            _ => None,
        }
    }

    /// What is left of a value in a field of this type.
    fn narrow(&mut self, block: Block, ty: BasicType, item: Item) -> Item {
        let (Item::Value(value), Some((op, mask))) = (item, Op::narrowing(ty)) else { return item };
        let args: Args = [value].into_iter().chain(mask.map(|mask| self.graph.constant(Constant::Int(mask)))).collect();
        Item::Value(self.append(block, op, Type::I32, &args, None))
    }

    fn append(&mut self, block: Block, op: Op, ty: Type, args: &[Value], state: Option<State>) -> Value {
        let value = self.graph.add_node(op, ty, args, state);
        self.blocks[block.index()].nodes.push(value);
        value
    }

    /// Keeps a node, so the objects among its operands escape.
    fn keep(&mut self, block: Block, value: Value, node: &Node) {
        let args: Args = node.args.iter().map(|&arg| self.real(block, self.item(block, arg))).collect();
        let state = node.state.map(|state| self.rewrite_state(block, state));
        match node.op {
            Op::Guard(..) | Op::Poll | Op::New | Op::NewArray(_) | Op::Box => self.heap(block).checkpoint = state,
            Op::Checkpoint => {
                self.has_gained |= state != node.state;
                self.heap(block).checkpoint = state;
            }
            op if op.is_removable() || matches!(op, Op::Load(_) | Op::Fence(_) | Op::KeepAlive) => {}
            _ => self.heap(block).checkpoint = None,
        }
        self.blocks[block.index()].nodes.push(value);
        if args != node.args || state != node.state {
            self.changes.push((value, args, state));
        }
    }
}
