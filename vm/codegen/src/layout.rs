//! Which blocks are moved to the end of the code.
//!
//! Cranelift keeps the others in reverse postorder, where the rarer arm of a branch lies between the frequent one and
//! their merge. Once it is out of the way, the frequent path runs straight through.

use ijen_optimizer::ir::{Cfg, Graph};

/// A path that is moved takes two jumps, so it must be this much rarer than the one that then takes none.
const RARE: f32 = 0.45;
/// In blocks, which keeps the time linear.
const MAX_DETOUR: usize = 64;

/// By block.
pub fn out_of_line(graph: &Graph, cfg: &Cfg) -> Vec<bool> {
    let mut is_moved = vec![false; graph.block_count()];
    for (position, &block) in cfg.order.iter().enumerate() {
        is_moved[block.index()] = graph[block].is_cold();
        let forward = cfg.predecessors(block).iter().copied().filter(|&from| cfg.position(from) < position);
        let Some(usual) = forward.clone().max_by(|&a, &b| graph[a].frequency.total_cmp(&graph[b].frequency)) else {
            continue;
        };
        let (between, most) = (&cfg.order[cfg.position(usual) + 1..position], graph[usual].frequency);
        let later = forward.filter(|&from| cfg.position(from) > cfg.position(usual));
        if between.len() <= MAX_DETOUR
            && cfg.predecessors(block).len() > 1
            && later.map(|from| graph[from].frequency).sum::<f32>() < RARE * most
            && between.iter().all(|&other| graph[other].frequency < most)
        {
            between.iter().for_each(|other| is_moved[other.index()] = true);
        }
    }
    is_moved
}
