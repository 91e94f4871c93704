//! Sends a path that brings a constant to a merge straight to where a branch on that constant leads. Inlined methods
//! that return a boolean leave this shape.

use ijen_faults::planted;

use super::Pass;
use super::dead_code::use_counts;
use crate::compilation::{Compilation, Rewrite};
use crate::ir::*;

/// A block that does nothing but branch on its one parameter.
struct Junction {
    block: Block,
    /// The comparison that the parameter goes through, if any.
    test: Option<Value>,
}

pub(super) fn run(compilation: &Compilation, graph: &mut Graph, cfg: &Cfg) -> bool {
    let mut junctions: Vec<Junction> = cfg.order.iter().filter_map(|&block| Junction::at(graph, cfg, block)).collect();
    if junctions.is_empty() {
        return false;
    }
    let uses = use_counts(graph, cfg);
    junctions.retain(|junction| {
        let data = &graph[junction.block];
        data.params.iter().chain(&data.nodes).all(|value| uses[value.index()] == 1)
    });
    if junctions.is_empty() || !compilation.runs(Pass::ThreadJumps) {
        return false;
    }
    for junction in junctions.iter().rev() {
        junction.thread(compilation, graph, cfg);
    }
    true
}

impl Junction {
    fn at(graph: &Graph, cfg: &Cfg, block: Block) -> Option<Junction> {
        let BlockData { params, nodes, exit: Exit::Branch { condition, .. }, .. } = &graph[block] else { return None };
        let test = match (&params[..], &nodes[..]) {
            ([param], []) if param == condition => None,
            ([param], [test]) if test == condition && graph[*test].args.contains(param) => Some(*test),
            _ => return None,
        };
        let junction = Junction { block, test };
        let decides = cfg.predecessors(block).iter().any(|&from| junction.outcome(graph, from).is_some());
        (decides && cfg.loop_at(block).is_none()).then_some(junction)
    }

    /// Which way the branch goes for the path from a predecessor.
    fn outcome(&self, graph: &Graph, from: Block) -> Option<bool> {
        let (param, arg) = (graph[self.block].params[0], graph.jump_args(from)[0]);
        let Some(test) = self.test else {
            return graph.as_integer(arg).map(|value| value != 0 || planted("thread-jumps.false-as-true"));
        };
        let (Op::Compare(relation), &[x, y]) = (graph[test].op, &graph[test].args[..]) else { return None };
        let [x, y] = [x, y].map(|value| if value == param { arg } else { value });
        match relation {
            Relation::Eq if graph.as_constant(y) == Some(Constant::Null) => {
                let is_object = graph[x].stamp.non_null || matches!(graph[x].op, Op::Const(Constant::Object(_)));
                (x == y || is_object).then_some(x == y)
            }
            Relation::Eq => Some(graph.as_integer(x)? == graph.as_integer(y)?),
            Relation::Lt => Some(graph.as_integer(x)? < graph.as_integer(y)?),
            Relation::Le | Relation::Below => None,
        }
    }

    fn thread(&self, compilation: &Compilation, graph: &mut Graph, cfg: &Cfg) {
        let Exit::Branch { condition, yes, no, probability } = graph[self.block].exit else { return };
        // The two targets become merges, and a branch may not name those.
        let [to_yes, to_no] = [yes, no].map(|target| {
            let edge = graph.add_block(graph[target].frequency);
            graph[edge].exit = Exit::Jump(target, Args::new());
            edge
        });
        graph[self.block].exit = Exit::Branch { condition, yes: to_yes, no: to_no, probability };
        for &from in cfg.predecessors(self.block) {
            if let Some(outcome) = self.outcome(graph, from) {
                compilation.count(Rewrite::ThreadedJump);
                graph[from].exit = Exit::Jump(if outcome { yes } else { no }, Args::new());
            }
        }
    }
}
