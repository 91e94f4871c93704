//! Checks that a graph follows the rules in [`crate::ir`].

use crate::ir::*;

/// A broken rule.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct Invalid {
    /// A block or a value.
    pub place: String,
    pub problem: String,
}

type Check = Result<(), String>;

fn require(condition: bool, problem: &str) -> Check {
    if condition { Ok(()) } else { Err(problem.to_owned()) }
}

/// A block, and how many of its nodes come before.
type Point = (Block, usize);

struct Verifier<'g> {
    graph: &'g Graph,
    cfg: Cfg,
    /// By value, from where on it may be used.
    definitions: Vec<Option<Point>>,
}

pub fn verify(graph: &Graph) -> Result<(), Invalid> {
    let at =
        |place: &dyn ToString, check: Check| check.map_err(|problem| Invalid { place: place.to_string(), problem });
    let cfg = Cfg::new(graph);
    at(&Block::ENTRY, require(cfg.is_reducible, "control flow is irreducible"))?;
    at(&Block::ENTRY, require(cfg.predecessors(Block::ENTRY).is_empty(), "the entry has a predecessor"))?;
    if let Entry::Osr { slots, .. } = &graph.entry {
        at(&Block::ENTRY, require(slots.len() == graph[Block::ENTRY].params.len(), "a parameter has no slot"))?;
    }

    let mut definitions = vec![None; graph.value_count()];
    for &block in &cfg.order {
        let BlockData { params, nodes, exit, .. } = &graph[block];
        let params = params.iter().map(|&param| (param, (block, 0), true));
        let nodes = nodes.iter().enumerate().map(|(position, &node)| match *exit {
            Exit::Try { normal, .. } if position + 1 == nodes.len() => (node, (normal, 0), false),
            _ => (node, (block, position + 1), false),
        });
        for (value, point, is_param) in params.chain(nodes) {
            at(&value, require(definitions[value.index()].replace(point).is_none(), "defined twice"))?;
            at(&value, require((graph[value].op == Op::Param) == is_param, "a parameter among nodes, or the reverse"))?;
        }
    }

    let verifier = Verifier { graph, cfg, definitions };
    for &block in &verifier.cfg.order {
        for (position, node) in graph[block].nodes.iter().enumerate() {
            at(node, verifier.node(&graph[*node], (block, position)))?;
        }
        at(&block, verifier.exit(block))?;
    }
    Ok(())
}

impl Verifier<'_> {
    fn available(&self, value: Value, (block, position): Point) -> Check {
        let is_available = match self.definitions[value.index()] {
            Some((home, after)) if home == block => after <= position,
            Some((home, _)) => self.cfg.dominators.dominates(home, block),
            None => self.graph.as_constant(value).is_some(),
        };
        if is_available { Ok(()) } else { Err(format!("uses {value}, which does not dominate it")) }
    }

    fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.graph[value].ty).collect()
    }

    fn node(&self, node: &Node, point @ (block, position): Point) -> Check {
        node.args.iter().try_for_each(|&arg| self.available(arg, point))?;
        let types = self.types(&node.args);
        require(!types.contains(&Type::Void) && is_well_typed(node.op, &types, node.ty), "has the wrong types")?;
        require(node.state.is_some() == node.op.needs_state(), "has a state that it does not need, or lacks one")?;

        let data = &self.graph[block];
        let is_tried = position + 1 == data.nodes.len() && matches!(data.exit, Exit::Try { .. });
        require(
            is_tried == matches!(node.op, Op::Call(_, OnThrow::Catch)),
            "a try follows exactly a call that catches",
        )?;
        if node.op == Op::Caught {
            let exits = self.cfg.predecessors(block).iter().map(|&from| &self.graph[from].exit);
            let is_handler =
                exits.into_iter().any(|exit| matches!(*exit, Exit::Try { handler, .. } if handler == block));
            require(is_handler && position == 0, "is not the start of a handler")?;
        }
        let Some(state) = node.state else { return Ok(()) };
        let restarts = self.graph[state].continuation == Continuation::Reexecute;
        require(restarts || matches!(node.op, Op::Call(..) | Op::MonitorEnter), "cannot re-execute")?;
        self.state(state, point)
    }

    fn state(&self, state: State, point: Point) -> Check {
        let graph = self.graph;
        let objects = &graph[state].objects;
        let fields = objects.iter().flat_map(|object| &object.fields);
        require(
            fields.clone().all(|field| graph[field.value].ty == field.ty.into()),
            "a virtual field has the wrong type",
        )?;
        for fields in objects.iter().map(|object| &object.fields) {
            let is_repeated = |at: usize| fields[..at].iter().any(|earlier| earlier.offset == fields[at].offset);
            require(!(0..fields.len()).any(is_repeated), "two virtual fields have one offset")?;
        }
        for frame in graph.chain(state).map(|state| &graph[state]) {
            require(usize::from(frame.locals) + usize::from(frame.stack) <= frame.slots.len(), "a frame lacks slots")?;
            require(frame.locks().iter().all(|&lock| graph[lock].ty == Type::Ref), "a lock is no object")?;
        }
        let slots = graph.chain(state).flat_map(|state| &graph[state].slots).copied();
        slots.chain(fields.map(|field| field.value)).try_for_each(|value| match graph[value].op {
            Op::Virtual => {
                require(objects.iter().any(|object| object.name == value), "a virtual object is not described")
            }
            _ if graph[value].ty.slots() == 0 => require(value == Value::DEAD, "a slot holds no value"),
            _ => self.available(value, point),
        })
    }

    fn exit(&self, block: Block) -> Check {
        let graph = self.graph;
        let BlockData { nodes, exit, frequency, .. } = &graph[block];
        let end = (block, nodes.len());
        require(frequency.is_finite() && *frequency >= 0.0, "has no proper frequency")?;
        exit.args().iter().try_for_each(|&arg| self.available(arg, end))?;
        exit.state().map_or(Ok(()), |state| self.state(state, end))?;
        let types = self.types(exit.args());
        require(!types.contains(&Type::Void), "passes no value")?;
        match exit {
            Exit::Jump(target, _) => {
                return require(types == self.types(&graph[*target].params), "passes the wrong arguments");
            }
            Exit::Branch { yes, no, .. } => require(types == [Type::I32] && yes != no, "is no proper branch")?,
            Exit::Switch { cases, .. } => {
                require(types == [Type::I32] && cases.is_sorted_by(|a, b| a.0 < b.0), "is no proper switch")?;
            }
            Exit::Try { handler, .. } => {
                let catches = graph[*handler].nodes.first().is_some_and(|&first| graph[first].op == Op::Caught);
                require(catches && !nodes.is_empty(), "has no call, or its handler does not catch")?;
            }
            Exit::Throw(_) => require(types == [Type::Ref], "throws no object")?,
            Exit::Return(_) | Exit::Deoptimize(..) | Exit::Unreachable => {}
        }
        let is_split = |&target: &Block| self.cfg.predecessors(target).len() == 1 && graph[target].params.is_empty();
        require(exit.successors().iter().all(is_split), "only a jump may lead to a merge")
    }
}

fn is_well_typed(op: Op, args: &[Type], ty: Type) -> bool {
    use Type::{F32, F64, I32, I64, Ref, Void};
    let is = |expected: &[Type], result: Type| args == expected && ty == result;
    let accesses = |access: Access, values: usize, result: Type| {
        let address: &[Type] = match access.place {
            Place::Static(..) => &[],
            Place::Field(..) => &[Ref],
            Place::Element => &[Ref, I32],
            Place::Offset | Place::Unsafe | Place::Buffer => &[Ref, I64],
        };
        is(&[address, &vec![access.ty.into(); values]].concat(), result)
    };
    let is_number = ty.is_integer() || ty.is_float();
    match op {
        Op::Const(_) | Op::Param | Op::Virtual => false,
        Op::Unary(Unary::Convert) => is_number && matches!(*args, [from] if from != ty && from != Ref),
        Op::Unary(Unary::Reinterpret) => {
            matches!((args, ty), ([I32], F32) | ([F32], I32) | ([I64], F64) | ([F64], I64))
        }
        Op::Unary(Unary::ZeroExtend) => is(&[I32], I64),
        Op::Unary(Unary::ToByte | Unary::ToShort) => is(&[I32], I32),
        Op::Unary(Unary::Neg | Unary::Abs) => is_number && args == [ty],
        Op::Unary(Unary::Sqrt | Unary::Floor | Unary::Ceil | Unary::Rint) => ty.is_float() && args == [ty],
        Op::Unary(_) => ty.is_integer() && args == [ty],
        Op::Binary(binary) if binary.is_shift() => ty.is_integer() && args == [ty, I32],
        Op::Binary(Binary::Add | Binary::Sub | Binary::Mul | Binary::Div | Binary::Min | Binary::Max) => {
            is_number && args == [ty, ty]
        }
        Op::Binary(_) => ty.is_integer() && args == [ty, ty],
        Op::Compare(relation) => {
            let fits = |x: Type| [true, x != Ref, x.is_float(), x.is_integer()][relation as usize];
            ty == I32 && matches!(*args, [x, y] if x == y && fits(x))
        }
        Op::Compare3(_) => ty == I32 && matches!(*args, [x, y] if x == y && x != Ref),
        Op::Vector(vector, element) => {
            let operands: &[Type] = match vector {
                Vector::Load => &[Ref, I32],
                Vector::Store => &[Ref, I32, Type::Vector],
                Vector::Splat => &[element.into()],
                Vector::Extract(_) | Vector::Unary(_) => &[Type::Vector],
                Vector::Binary(binary) => &[Type::Vector, if binary.is_shift() { I32 } else { Type::Vector }],
            };
            is(operands, vector.result(element))
        }
        Op::Select => args == [I32, ty, ty],
        Op::MultiplyAdd => ty.is_float() && args == [ty; 3],
        Op::ClassOf | Op::ArrayLength => is(&[Ref], I32),
        Op::ClassWord(word) => is(&[I32], if word == ClassWord::Mirror { Ref } else { I32 }),
        Op::IsSubclass => is(&[I32, I32], I32),
        Op::InstanceOf(_) => is(&[Ref, I32], I32),
        Op::Load(access) => accesses(access, 0, access.ty.into()),
        Op::Store(access) | Op::InitializingStore(access) => accesses(access, 1, Void),
        Op::Atomic(atomic, access) => {
            accesses(access, 1 + usize::from(atomic == Atomic::CompareExchange), access.ty.into())
        }
        Op::Fence(_) | Op::Poll | Op::Checkpoint => is(&[], Void),
        Op::LoadThread(_) | Op::Caught => is(&[], Ref),
        Op::KeepAlive | Op::MonitorEnter | Op::MonitorExit => is(&[Ref], Void),
        Op::Kernel(kernel) => (args, ty) == kernel.signature(),
        Op::New => is(&[I32], Ref),
        Op::Box => is(&[I32, I32, Ref], Ref) || is(&[I32, I64, Ref], Ref),
        Op::NewArray(_) => is(&[I32, I32], Ref),
        Op::Guard(..) => is(&[I32], Void),
        Op::Call(Callee::Virtual(_) | Callee::Interface(_), _) => args.first() == Some(&Ref),
        Op::Call(Callee::Linked, _) => args.first() == Some(&I64),
        Op::Call(..) => true,
    }
}
