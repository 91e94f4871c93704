//! The values that nodes, exits and frame states really use, once cheap operations are folded into their users.
//!
//! - A comparison is made again wherever it is tested, which is cheaper than keeping its result.
//! - A sum `x + constant` that serves only as an array index or in frame states is never computed: the constant goes
//!   into the displacement, or into the table that deoptimization reads.

use std::ops::RangeInclusive;

use ijen_optimizer::ir::{Args, Binary, Cfg, Exit, Graph, Node, Op, Place, State, Type, Value, Vector};

/// With such a constant, a sum that wraps around is no index of any array.
const INDEX_OFFSETS: RangeInclusive<i64> = -2..=1 << 20;

pub struct Uses<'a> {
    graph: &'a Graph,
    /// By value, whether some user cannot fold it.
    is_computed: Vec<bool>,
}

/// Whether a value exists at run time, so that it needs a register or a home.
pub fn is_variable(graph: &Graph, value: Value) -> bool {
    !matches!(graph[value].op, Op::Const(_) | Op::Virtual)
}

fn has_index(node: &Node) -> bool {
    match node.op {
        Op::Load(access) | Op::Store(access) | Op::InitializingStore(access) => access.place == Place::Element,
        op => matches!(op, Op::Vector(Vector::Load | Vector::Store, _)),
    }
}

impl<'a> Uses<'a> {
    pub fn new(graph: &'a Graph, cfg: &Cfg) -> Uses<'a> {
        let mut is_computed = vec![false; graph.value_count()];
        for data in cfg.order.iter().map(|&block| &graph[block]) {
            for node in data.nodes.iter().map(|&node| &graph[node]) {
                for (position, &arg) in node.args.iter().enumerate() {
                    let folds = position == 1 && has_index(node) && INDEX_OFFSETS.contains(&graph.split_offset(arg).1);
                    is_computed[arg.index()] |= !folds;
                }
            }
            data.exit.args().iter().for_each(|arg| is_computed[arg.index()] = true);
        }
        Uses { graph, is_computed }
    }

    /// The two parts of a sum that is never computed. Any other value is itself plus zero.
    pub fn split(&self, value: Value) -> (Value, i32) {
        match self.graph[value] {
            Node { op: Op::Binary(Binary::Add), ty: Type::I32, .. } if !self.is_computed[value.index()] => {
                match self.graph.split_offset(value) {
                    (Some(base), offset) if is_variable(self.graph, base) => (base, offset as i32),
                    _ => (value, 0),
                }
            }
            _ => (value, 0),
        }
    }

    /// Whether a node is lowered only if its own result is live.
    pub fn may_fold(&self, value: Value) -> bool {
        matches!(self.graph[value].op, Op::Compare(_)) || self.split(value).0 != value
    }

    pub fn of_node(&self, value: Value) -> Args {
        let node = &self.graph[value];
        self.of_args(&node.args, matches!(node.op, Op::Guard(..) | Op::Select))
    }

    pub fn of_exit(&self, exit: &Exit) -> Args {
        self.of_args(exit.args(), matches!(exit, Exit::Branch { .. }))
    }

    fn of_args(&self, args: &[Value], tests_first: bool) -> Args {
        let (compared, rest): (&[Value], _) = match args {
            [first, rest @ ..] if tests_first && matches!(self.graph[*first].op, Op::Compare(_)) => {
                (&self.graph[*first].args, rest)
            }
            _ => (&[], args),
        };
        self.variables(compared.iter().chain(rest).copied()).collect()
    }

    /// Those of one frame, without its parents.
    pub fn of_state(&self, state: State) -> impl Iterator<Item = Value> {
        self.variables(self.graph[state].values())
    }

    fn variables(&self, values: impl Iterator<Item = Value>) -> impl Iterator<Item = Value> {
        values.filter(|&value| is_variable(self.graph, value)).map(|value| self.split(value).0)
    }
}
