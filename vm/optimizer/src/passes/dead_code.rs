//! Removes the nodes and parameters that nothing needs. It follows every pass, so that none has to clean up.

use crate::ir::*;

/// Returns the control flow, which it does not change.
pub(super) fn remove(graph: &mut Graph) -> Cfg {
    let cfg = Cfg::new(graph);
    replace_redundant_params(graph, &cfg);
    let live = mark(graph, &cfg);
    for &block in &cfg.order {
        graph[block].nodes.retain(|node| live[node.index()]);
        if block != Block::ENTRY && graph[block].params.iter().any(|param| !live[param.index()]) {
            let params = std::mem::take(&mut graph[block].params);
            for &from in cfg.predecessors(block) {
                let Exit::Jump(_, args) = &mut graph[from].exit else { unreachable!("only jumps pass arguments") };
                let mut params = params.iter();
                args.retain(|_| params.next().is_some_and(|param| live[param.index()]));
            }
            graph[block].params = params.into_iter().filter(|param| live[param.index()]).collect();
        }
    }
    cfg
}

/// A parameter that only ever receives itself and one other value is that value.
fn replace_redundant_params(graph: &mut Graph, cfg: &Cfg) {
    let mut replacements: Vec<Option<Value>> = vec![None; graph.value_count()];
    let resolve = |replacements: &[Option<Value>], mut value: Value| {
        while let Some(next) = replacements[value.index()] {
            value = next;
        }
        value
    };
    let (mut changed, mut any) = (true, false);
    while std::mem::take(&mut changed) {
        for &block in &cfg.order {
            for (position, &param) in graph[block].params.iter().enumerate() {
                let args =
                    cfg.predecessors(block).iter().map(|&from| resolve(&replacements, graph.jump_args(from)[position]));
                let mut others = args.filter(|&arg| arg != param);
                if replacements[param.index()].is_none()
                    && let Some(first) = others.next()
                    && others.all(|other| other == first)
                {
                    replacements[param.index()] = Some(first);
                    (changed, any) = (true, true);
                }
            }
        }
    }
    if any {
        graph.substitute(|value| resolve(&replacements, value));
    }
}

fn mark(graph: &Graph, cfg: &Cfg) -> Vec<bool> {
    let mut homes = vec![(Block::ENTRY, 0); graph.value_count()];
    let mut seen = vec![false; graph.state_count()];
    let mut work: Vec<Value> = Vec::new();
    for &block in &cfg.order {
        let BlockData { params, nodes, exit, .. } = &graph[block];
        for (position, param) in params.iter().enumerate() {
            homes[param.index()] = (block, position as u32);
        }
        work.extend(nodes.iter().filter(|&&node| !graph[node].op.is_removable()));
        if !matches!(exit, Exit::Jump(..)) {
            work.extend(exit.args());
        }
        let is_new = |state: State| !std::mem::replace(&mut seen[state.index()], true);
        graph.visit_state_values(block, is_new, |value| work.extend((value != Value::DEAD).then_some(value)));
    }
    let mut live = vec![false; graph.value_count()];
    while let Some(value) = work.pop() {
        if std::mem::replace(&mut live[value.index()], true) {
            continue;
        }
        work.extend(&graph[value].args);
        if graph[value].op == Op::Param {
            let (block, position) = homes[value.index()];
            work.extend(cfg.predecessors(block).iter().map(|&from| graph.jump_args(from)[position as usize]));
        }
    }
    live
}

/// By value, how many nodes, exits and frame states use it.
pub(super) fn use_counts(graph: &Graph, cfg: &Cfg) -> Vec<u32> {
    let mut counts = vec![0; graph.value_count()];
    let mut seen = vec![false; graph.state_count()];
    for &block in &cfg.order {
        let is_new = |state: State| !std::mem::replace(&mut seen[state.index()], true);
        graph.visit_uses(block, is_new, |value| counts[value.index()] += 1);
    }
    counts
}
