//! Finds the counters of a loop: `int` parameters that move by a constant towards a limit.

use crate::ir::*;

#[derive(Clone, Copy, Debug)]
pub(super) struct Counter {
    /// Among the header's parameters.
    pub position: usize,
    pub value: Value,
    pub step: i64,
    /// Every iteration that gets to a back edge has tested the counter against this. It may vary.
    pub limit: Value,
    /// Whether the counter may equal the limit.
    pub is_inclusive: bool,
    /// The test has passed in this block, after this many of its nodes, and in all that it dominates.
    pub passed: (Block, usize),
}

/// Whether every iteration that is not the last runs through a block.
pub(super) fn is_always_reached(cfg: &Cfg, header: Block, block: Block) -> bool {
    cfg.back_edges(header).all(|latch| cfg.dominators.dominates(block, latch))
}

/// What each iteration adds to an `int` parameter of a loop's header, if that is constant.
pub(super) fn step(graph: &Graph, cfg: &Cfg, header: Block, position: usize) -> Option<i64> {
    let value = graph[header].params[position];
    let mut next = cfg.back_edges(header).map(|from| graph.split_offset(graph.jump_args(from)[position]));
    let (base, step) = next.next()?;
    let is_regular = base == Some(value) && step != 0 && next.all(|other| other == (base, step));
    (is_regular && graph[value].ty == Type::I32).then_some(step)
}

/// What each iteration adds to an `int` parameter of a loop's header, if that is one value but no constant.
pub(super) fn stride(graph: &Graph, cfg: &Cfg, header: Block, position: usize) -> Option<Value> {
    let value = graph[header].params[position];
    let mut next = cfg.back_edges(header).map(|from| graph.jump_args(from)[position]);
    let sum = next.next().filter(|&sum| graph[value].ty == Type::I32 && next.all(|other| other == sum))?;
    let (Op::Binary(Binary::Add), &[x, y]) = (graph[sum].op, &graph[sum].args[..]) else { return None };
    [(x, y), (y, x)].into_iter().find(|&(base, by)| base == value && graph.as_constant(by).is_none()).map(|sum| sum.1)
}

pub(super) fn counters(graph: &Graph, cfg: &Cfg, index: usize) -> Vec<Counter> {
    counters_by(graph, cfg, index, |position| step(graph, cfg, cfg.loops[index].header, position))
}

/// The parameters with a [`stride`], as if that were one. While it is positive, they take some of those values.
pub(super) fn strided_counters(graph: &Graph, cfg: &Cfg, index: usize) -> Vec<Counter> {
    counters_by(graph, cfg, index, |position| stride(graph, cfg, cfg.loops[index].header, position).map(|_| 1))
}

fn counters_by(graph: &Graph, cfg: &Cfg, index: usize, step: impl Fn(usize) -> Option<i64>) -> Vec<Counter> {
    let params = graph[cfg.loops[index].header].params.iter().enumerate();
    let steps = params.filter_map(|(position, &value)| Some((position, value, step(position)?)));
    let mut steps = steps.peekable();
    if steps.peek().is_none() {
        return Vec::new();
    }
    let tests = passed_tests(graph, cfg, index);
    let counter = |(position, value, step): (usize, Value, i64)| {
        tests.iter().find_map(|&(condition, holds, passed)| {
            // A failed `x < y` is `y <= x`.
            let args = &graph[condition].args;
            let (low, high) = if holds { (args[0], args[1]) } else { (args[1], args[0]) };
            let (tested, limit) = if step > 0 { (low, high) } else { (high, low) };
            (tested == value).then_some(Counter { position, value, step, limit, is_inclusive: !holds, passed })
        })
    };
    steps.filter_map(counter).collect()
}

/// The signed comparisons whose outcome is known at every back edge.
fn passed_tests(graph: &Graph, cfg: &Cfg, index: usize) -> Vec<(Value, bool, (Block, usize))> {
    let Loop { header, ref blocks, .. } = cfg.loops[index];
    let mut tests = Vec::new();
    for &block in blocks.iter().filter(|&&block| is_always_reached(cfg, header, block)) {
        if let [from] = *cfg.predecessors(block)
            && let Exit::Branch { condition, yes, .. } = graph[from].exit
        {
            tests.push((condition, block == yes, (block, 0)));
        }
        for (position, &node) in graph[block].nodes.iter().enumerate() {
            if let Op::Guard(holds, _) = graph[node].op {
                tests.push((graph[node].args[0], holds, (block, position + 1)));
            }
        }
    }
    tests.retain(|test| graph[test.0].op == Op::Compare(Relation::Lt));
    tests
}
