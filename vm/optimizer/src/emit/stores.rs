//! Store elimination: a store of what memory already holds, and one that is overwritten before anything can see it.
//! Also the fence of a volatile store that the next one repeats.

use super::Emitter;
use super::memory::alias_class;
use crate::Pass;
use crate::compilation::Rewrite;
use crate::ir::*;

/// How many nodes a store looks back.
const MAX_DISTANCE: usize = 12;

fn is_simple(access: Access) -> bool {
    access.order == Order::Plain && !matches!(access.place, Place::Offset | Place::Unsafe | Place::Buffer)
}

impl Emitter<'_> {
    /// Whether a store that is about to be emitted is needless. If not, it may remove the one that it overwrites.
    pub(super) fn eliminate_store(&mut self, block: Block, access: Access, args: &[Value]) -> bool {
        let Some((&stored, address)) = args.split_last().filter(|_| is_simple(access)) else { return false };
        let is_needless = self.content(access, address) == Some(stored);
        let overwritten = if is_needless { None } else { self.overwritten(block, access, address) };
        if !is_needless && overwritten.is_none() || !self.compilation.runs(Pass::StoreElimination) {
            return false;
        }
        self.compilation.count(Rewrite::RemovedStore);
        overwritten.map(|position| self.graph[block].nodes.remove(position));
        is_needless
    }

    /// Only loads need the fence after a volatile store, so the one that is emitted next can serve the last too. That
    /// store must be final: escape analysis could remove it with its fence.
    pub fn take_over_fence(&mut self) {
        let Some(block) = self.block else { return };
        let mut recent = self.graph[block].nodes.iter().rev().take(MAX_DISTANCE);
        if let Some(&last) = recent.find(|&&node| !self.graph[node].op.is_pure())
            && let Op::Store(
                access @ Access { place: Place::Field(..) | Place::Static(..), order: Order::Volatile, .. },
            ) = self.graph[last].op
            && self.compilation.runs(Pass::StoreElimination)
        {
            self.graph[last].op = Op::Store(Access { order: Order::Ordered, ..access });
        }
    }

    fn overwritten(&self, block: Block, access: Access, address: &[Value]) -> Option<usize> {
        for (position, &value) in self.graph[block].nodes.iter().enumerate().rev().take(MAX_DISTANCE) {
            let node = &self.graph[value];
            match node.op {
                Op::Store(other) if other == access && node.args.starts_with(address) => return Some(position),
                Op::Store(other) if is_simple(other) => {}
                Op::Load(other) if is_simple(other) && alias_class(other) != alias_class(access) => {}
                op if op.is_pure() => {}
                _ => return None,
            }
        }
        None
    }
}
