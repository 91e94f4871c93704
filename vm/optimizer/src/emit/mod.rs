//! Appends to a graph, simplifying as it goes. The builder and the copying passes both write through it.
//!
//! Blocks are finished in reverse postorder, so the dominators of the current block are always known. That is all that
//! value numbering and facts from earlier checks need. Where control cannot reach, nothing is emitted and every
//! result is zero, so callers need not ask after each step.

mod arithmetic;
mod control;
mod facts;
mod memory;
mod objects;
mod range;
mod stores;

pub use control::{Label, LoopHeader, Path};
pub use memory::Effects;
pub use objects::element_offset;
pub use range::Range;

use rustc_hash::FxHashMap;

use crate::Pass;
use crate::compilation::{Compilation, Rewrite};
use crate::ir::*;
use facts::Facts;
use memory::Memory;

type Key = (Op, Type, [Value; 3]);

pub struct Emitter<'a> {
    pub graph: Graph,
    pub compilation: &'a Compilation<'a>,
    /// How many have been emitted.
    pub calls: u32,
    /// `None` where control cannot reach.
    block: Option<Block>,
    memory: Memory,
    dominators: Dominators,
    numbers: FxHashMap<Key, (Value, Block)>,
    facts: Facts,
}

impl<'a> Emitter<'a> {
    /// Starts at the entry block of an empty graph.
    pub fn new(compilation: &'a Compilation<'a>, method: MethodId, entry: Entry) -> Self {
        Emitter {
            graph: Graph::new(method, entry),
            compilation,
            calls: 0,
            block: Some(Block::ENTRY),
            memory: Memory::default(),
            dominators: Dominators::default(),
            numbers: FxHashMap::default(),
            facts: Facts::default(),
        }
    }

    /// Starts a graph that is to be a copy of `old`.
    pub fn for_copy(compilation: &'a Compilation<'a>, old: &Graph) -> Self {
        let mut emitter = Emitter::new(compilation, old.method, old.entry.clone());
        emitter.graph.reserve_like(old);
        emitter.numbers.reserve(old.value_count() / 2);
        emitter
    }

    pub fn current(&self) -> Option<Block> {
        self.block
    }

    pub fn is_reachable(&self) -> bool {
        self.block.is_some()
    }

    pub fn frequency(&self) -> f32 {
        self.block.map_or(0.0, |block| self.graph[block].frequency)
    }

    pub fn entry_param(&mut self, ty: Type, stamp: Stamp) -> Value {
        let value = self.graph.add_param(Block::ENTRY, ty);
        self.graph[value].stamp = stamp;
        value
    }

    /// Emits an operation that has no frame state.
    pub fn op(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.emit(op, ty, args, None, Stamp::default())
    }

    /// Emits an operation, or finds a value that equals it. The stamp is what the caller knows of the result.
    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value], state: Option<State>, stamp: Stamp) -> Value {
        let Some(block) = self.block else { return self.zero(ty) };
        if self.compilation.runs(Pass::Fold)
            && let Some(value) = self.fold(op, ty, args)
        {
            self.compilation.count(Rewrite::Folded);
            return value;
        }
        if op.is_pure() {
            return self.number(block, op, ty, args);
        }
        if let Some(value) = self.remembered(op, args) {
            return value;
        }
        if let Op::Store(access) = op
            && self.eliminate_store(block, access, args)
        {
            return Value::DEAD;
        }
        let value = self.append(block, op, ty, args, state, stamp);
        self.calls += u32::from(matches!(op, Op::Call(..)));
        self.remember(value);
        value
    }

    fn append(&mut self, block: Block, op: Op, ty: Type, args: &[Value], state: Option<State>, stamp: Stamp) -> Value {
        let value = self.graph.append(block, op, ty, args, state);
        match ty {
            Type::I32 | Type::I64 => self.define_range(value, self.infer_range(op, ty, args)),
            Type::Ref => self.graph[value].stamp = self.intersect(self.infer_stamp(op, args), stamp),
            _ => {}
        }
        value
    }

    fn fold(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        match (op, args) {
            (Op::Unary(unary), &[x]) => self.fold_unary(unary, ty, x),
            (Op::Binary(binary), &[x, y]) => self.fold_binary(binary, ty, x, y),
            (Op::Compare(Relation::Eq), &[x, y]) if self.graph[x].ty == Type::Ref => self.fold_identity(x, y),
            (Op::Compare(relation), &[x, y]) => self.fold_compare(relation, x, y),
            (Op::Select, &[condition, yes, no]) => self.fold_select(ty, condition, yes, no),
            _ => self.fold_object_operation(op, args),
        }
    }

    fn number(&mut self, block: Block, op: Op, ty: Type, args: &[Value]) -> Value {
        if let Some(value) = self.find(op, ty, args) {
            self.compilation.count(Rewrite::Numbered);
            return value;
        }
        let value = self.append(block, op, ty, args, None, Stamp::default());
        if self.compilation.runs(Pass::ValueNumbering) {
            self.numbers.insert(key(op, ty, args), (value, block));
        }
        value
    }

    /// The value of a pure operation, if it was already computed on every path to here.
    fn find(&self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let &(value, block) = self.numbers.get(&key(op, ty, args))?;
        self.dominators.dominates(block, self.block?).then_some(value)
    }

    pub fn constant(&mut self, constant: Constant) -> Value {
        self.graph.constant(constant)
    }

    pub fn zero(&mut self, ty: Type) -> Value {
        self.constant(Constant::zero(ty))
    }

    pub fn int(&mut self, value: i32) -> Value {
        self.constant(Constant::Int(value))
    }

    pub fn integer(&mut self, ty: Type, value: i64) -> Value {
        self.constant(Constant::wrapping(ty, value))
    }

    pub fn class(&mut self, class: ClassId) -> Value {
        self.int(class.0 as i32)
    }

    pub fn as_class(&self, value: Value) -> Option<ClassId> {
        self.graph.as_integer(value).filter(|&id| id != 0).map(|id| ClassId(id as u32))
    }

    pub fn as_object(&self, value: Value) -> Option<ObjectId> {
        match self.graph[value].op {
            Op::Const(Constant::Object(object)) => Some(object),
            _ => None,
        }
    }

    pub fn unary(&mut self, unary: Unary, ty: Type, x: Value) -> Value {
        self.op(Op::Unary(unary), ty, &[x])
    }

    pub fn binary(&mut self, binary: Binary, x: Value, y: Value) -> Value {
        self.op(Op::Binary(binary), self.graph[x].ty, &[x, y])
    }

    /// A binary operation whose right operand is a constant.
    pub fn binary_with(&mut self, binary: Binary, x: Value, y: i64) -> Value {
        let y = self.integer(if binary.is_shift() { Type::I32 } else { self.graph[x].ty }, y);
        self.binary(binary, x, y)
    }

    pub fn compare(&mut self, relation: Relation, x: Value, y: Value) -> Value {
        self.op(Op::Compare(relation), Type::I32, &[x, y])
    }

    /// Whether a value is zero or null.
    pub fn is_zero(&mut self, x: Value) -> Value {
        let zero = self.zero(self.graph[x].ty);
        self.compare(Relation::Eq, x, zero)
    }

    pub fn is_negative(&mut self, x: Value) -> Value {
        let zero = self.zero(self.graph[x].ty);
        self.compare(Relation::Lt, x, zero)
    }

    pub fn not(&mut self, condition: Value) -> Value {
        self.binary_with(Binary::Xor, condition, 1)
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.op(Op::Select, self.graph[yes].ty, &[condition, yes, no])
    }

    pub fn widen(&mut self, x: Value) -> Value {
        self.unary(Unary::Convert, Type::I64, x)
    }

    pub fn class_of(&mut self, object: Value) -> Value {
        self.op(Op::ClassOf, Type::I32, &[object])
    }

    /// Whether a non-null object has exactly this class.
    pub fn has_class(&mut self, object: Value, class: ClassId) -> Value {
        let (actual, class) = (self.class_of(object), self.class(class));
        self.compare(Relation::Eq, actual, class)
    }

    pub fn instance_of(&mut self, object: Value, class: Value, if_null: bool) -> Value {
        self.op(Op::InstanceOf(if_null), Type::I32, &[object, class])
    }

    pub fn array_length(&mut self, array: Value) -> Value {
        self.op(Op::ArrayLength, Type::I32, &[array])
    }
}

fn key(op: Op, ty: Type, args: &[Value]) -> Key {
    (op, ty, std::array::from_fn(|index| args.get(index).copied().unwrap_or(Value::DEAD)))
}
