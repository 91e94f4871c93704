//! Which references are still used past the start of a block, worked out for each when it is first asked about.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;

pub(super) struct Liveness {
    homes: Vec<Block>,
    /// The blocks other than its own that use a value, until its liveness is worked out.
    users: FxHashMap<Value, Vec<Block>>,
    live_in: FxHashSet<(Value, Block)>,
}

impl Liveness {
    pub fn new(graph: &Graph, cfg: &Cfg) -> Liveness {
        let mut homes = vec![Block::ENTRY; graph.value_count()];
        let mut users: FxHashMap<Value, Vec<Block>> = FxHashMap::default();
        let mut seen_in = vec![None; graph.state_count()];
        for &block in &cfg.order {
            let BlockData { params, nodes, .. } = &graph[block];
            params.iter().chain(nodes).for_each(|value| homes[value.index()] = block);
            let note = |value: Value| {
                let may_be_tracked =
                    matches!(graph[value].op, Op::New | Op::NewArray(_) | Op::Box | Op::Param | Op::Load(_));
                if may_be_tracked && graph[value].ty == Type::Ref && homes[value.index()] != block {
                    let users = users.entry(value).or_default();
                    if users.last() != Some(&block) {
                        users.push(block);
                    }
                }
            };
            graph.visit_uses(block, |state| seen_in[state.index()].replace(block) != Some(block), note);
        }
        Liveness { homes, users, live_in: FxHashSet::default() }
    }

    pub fn is_live_at(&mut self, cfg: &Cfg, value: Value, block: Block) -> bool {
        let mut work = self.users.remove(&value).unwrap_or_default();
        while let Some(user) = work.pop() {
            if user != self.homes[value.index()] && self.live_in.insert((value, user)) {
                work.extend(cfg.predecessors(user));
            }
        }
        self.live_in.contains(&(value, block))
    }
}
