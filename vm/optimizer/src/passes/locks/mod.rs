//! Leaves out the locks that no other thread can notice, and joins a release with the acquisition that follows it.
//!
//! A lock that is left out stays in the frame states, marked as untaken, and deoptimization takes it.

mod sharing;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Pass;
use crate::compilation::{Compilation, Rewrite};
use crate::ir::*;
use sharing::Sharing;

/// The nodes that took the held locks, oldest first. `DEAD` stands for one that came with an OSR entry.
type Held = SmallVec<[Value; 4]>;

/// Whether it changed the graph.
pub(super) fn run(compilation: &Compilation, graph: &mut Graph, cfg: &Cfg) -> bool {
    let mut nodes = cfg.order.iter().flat_map(|&block| &graph[block].nodes);
    if !nodes.any(|&node| graph[node].op == Op::MonitorEnter) {
        return false;
    }
    let elided = elide(compilation, graph, cfg).is_some();
    cfg.order.iter().fold(elided, |changed, &block| coarsen(compilation, graph, block) | changed)
}

/// The objects that a state's frames hold locks on, newest first, but for those that escape analysis removed.
fn real_locks(graph: &Graph, state: State) -> impl Iterator<Item = Value> {
    let locks = graph.chain(state).flat_map(|state| graph[state].locks().iter().rev().copied());
    locks.filter(|&object| graph[object].op != Op::Virtual)
}

/// By block, the locks at its start. Also the acquisitions that alone match their releases: bytecode may take a lock
/// on two paths and release it after they meet. `None` if paths with different numbers of locks meet.
fn match_locks(graph: &Graph, cfg: &Cfg) -> Option<(Vec<Option<Held>>, Vec<Value>)> {
    let mut entries: Vec<Option<Held>> = vec![None; graph.block_count()];
    let inherited = match &graph.entry {
        Entry::Osr { slots, .. } => slots.iter().filter(|slot| matches!(slot, OsrSlot::Lock(_))).count(),
        Entry::Call => 0,
    };
    entries[Block::ENTRY.index()] = Some(Held::from_elem(Value::DEAD, inherited));
    let (mut acquisitions, mut ambiguous) = (Vec::new(), FxHashSet::default());
    for &block in &cfg.order {
        let mut held = entries[block.index()].clone()?;
        for &node in &graph[block].nodes {
            match graph[node].op {
                Op::MonitorEnter => {
                    held.push(node);
                    acquisitions.push(node);
                    (real_locks(graph, graph[node].state?).count() == held.len()).then_some(())?;
                    let locks = graph.chain(graph[node].state?).map(|state| graph[state].locks().len());
                    (locks.sum::<usize>() <= u32::BITS as usize).then_some(())?;
                }
                Op::MonitorExit => _ = held.pop()?,
                _ => {}
            }
        }
        for next in graph[block].exit.successors() {
            let known = entries[next.index()].get_or_insert_with(|| held.clone());
            (known.len() == held.len()).then_some(())?;
            ambiguous.extend(known.iter().zip(&held).filter(|(a, b)| a != b).flat_map(|(a, b)| [*a, *b]));
        }
    }
    acquisitions.retain(|node| !ambiguous.contains(node));
    Some((entries, acquisitions))
}

/// Removes the locks on objects that the thread holds already, or that only it can reach.
fn elide(compilation: &Compilation, graph: &mut Graph, cfg: &Cfg) -> Option<()> {
    let (mut entries, acquisitions) = match_locks(graph, cfg)?;
    let mut sharing = Sharing::new(compilation.runtime, graph, cfg);
    let mut is_needless = |node: &Node| {
        let mut held = node.state.into_iter().flat_map(|state| real_locks(graph, state).skip(1));
        held.any(|object| object == node.args[0]) || sharing.is_private(graph, node.args[0])
    };
    let elided: FxHashSet<Value> = acquisitions.into_iter().filter(|&node| is_needless(&graph[node])).collect();
    (!elided.is_empty() && compilation.runs(Pass::ElideLocks)).then_some(())?;
    elided.iter().for_each(|_| compilation.count(Rewrite::ElidedLock));

    let mut marked = FxHashMap::default();
    for &block in &cfg.order {
        // A bit for each held lock, the newest lowest.
        let held = entries[block.index()].take()?;
        let mut untaken = held.iter().fold(0, |bits, node| bits << 1 | u32::from(elided.contains(node)));
        let mut nodes = std::mem::take(&mut graph[block].nodes);
        nodes.retain(|&node| {
            let is_dropped = match graph[node].op {
                Op::MonitorEnter => {
                    untaken = untaken << 1 | u32::from(elided.contains(&node));
                    untaken & 1 != 0
                }
                Op::MonitorExit => {
                    let was_untaken = untaken & 1 != 0;
                    untaken >>= 1;
                    was_untaken
                }
                _ => false,
            };
            graph[node].state = graph[node].state.map(|state| mark(graph, state, untaken, &mut marked));
            !is_dropped
        });
        graph[block].nodes = nodes;
        if let Exit::Deoptimize(reason, state) = graph[block].exit {
            graph[block].exit = Exit::Deoptimize(reason, mark(graph, state, untaken, &mut marked));
        }
    }
    Some(())
}

/// The state with those of its real locks marked that have a bit in `untaken`.
fn mark(graph: &mut Graph, state: State, untaken: u32, marked: &mut FxHashMap<(State, u32), State>) -> State {
    if untaken == 0 {
        return state;
    }
    if let Some(&copy) = marked.get(&(state, untaken)) {
        return copy;
    }
    let (mut frame, mut outer) = (graph[state].clone(), untaken);
    for (index, &object) in graph[state].locks().iter().enumerate().rev() {
        if graph[object].op != Op::Virtual {
            frame.untaken_locks |= (outer & 1).unbounded_shl(index as u32);
            outer >>= 1;
        }
    }
    frame.parent = frame.parent.map(|parent| mark(graph, parent, outer, marked));
    let copy = graph.add_state(frame);
    marked.insert((state, untaken), copy);
    copy
}

/// Keeps a lock from its release to the next acquisition, if no frame state in between says that it is free.
fn coarsen(compilation: &Compilation, graph: &mut Graph, block: Block) -> bool {
    let (mut released, mut dropped) = (Held::new(), FxHashSet::default());
    for &value in &graph[block].nodes {
        let node = &graph[value];
        let is_same = |exit: Value| graph[exit].args == node.args;
        match (node.op, released.last().copied()) {
            (Op::MonitorExit, _) => released.push(value),
            (Op::MonitorEnter, Some(exit)) if is_same(exit) && compilation.runs(Pass::CoarsenLocks) => {
                compilation.count(Rewrite::CoarsenedLock);
                released.pop();
                dropped.extend([exit, value]);
            }
            _ if node.state.is_some() => released.clear(),
            _ => {}
        }
    }
    graph[block].nodes.retain(|node| !dropped.contains(node));
    !dropped.is_empty()
}
