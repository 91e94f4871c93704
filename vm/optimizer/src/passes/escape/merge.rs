//! Merges the tracked objects of several paths.
//!
//! A column is what each path has in one place: a parameter, a live object, or a field of a merged object. A column of
//! virtual objects of one shape stays virtual, as long as none of them is also in another column, which would lose
//! its identity. Any other column is allocated in its paths and becomes a parameter.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Walk;
use super::objects::{Contents, Field, Heap, Id, Item, Status};
use crate::ir::*;

type Column = SmallVec<[Item; 4]>;

/// Some object had to be allocated, which may change the columns that were already merged.
struct Escaped;

struct Merge<'m> {
    paths: &'m [Block],
    heap: Heap,
    merged: FxHashMap<Column, Item>,
    /// The objects that are in a virtual column, by path.
    claimed: Vec<Vec<Id>>,
    /// New parameters, with their arguments.
    params: Vec<(Value, Args)>,
}

impl Walk<'_, '_> {
    /// The objects that some value stands for, which is used at or after the start of a block.
    pub(super) fn live_objects(&mut self, heap_of: Block, block: Block) -> Vec<Id> {
        let ids = self.blocks[heap_of.index()].heap.objects.iter().map(|entry| entry.0);
        ids.filter(|&id| {
            self.identities[id].aliases.iter().any(|&alias| self.liveness.is_live_at(self.cfg, alias, block))
        })
        .collect()
    }

    /// Sets an argument of the jump that ends a block. One past the end adds it.
    pub(super) fn pass(&mut self, from: Block, position: usize, value: Value) {
        let Exit::Jump(_, args) = &mut self.blocks[from.index()].exit else { unreachable!("only jumps merge") };
        if position == args.len() { args.push(value) } else { args[position] = value }
    }

    pub(super) fn add_param(&mut self, block: Block, param: Value) -> usize {
        self.blocks[block.index()].params.push(param);
        self.graph[block].params.len() + self.blocks[block.index()].params.len() - 1
    }

    pub(super) fn merge(&mut self, block: Block) -> Heap {
        let cfg = self.cfg;
        let paths = &cfg.predecessors(block)[..cfg.predecessors(block).len() - cfg.back_edges(block).count()];
        if cfg.loop_at(block).is_some() {
            return self.open_loop(block, paths);
        }
        let live = self.live_objects(paths[0], block);
        let (mut merge, items) = loop {
            if let Ok(merged) = self.try_merge(block, paths, &live) {
                break merged;
            }
        };
        let null = self.graph.constant(Constant::Null);
        for (position, (item, column)) in items.into_iter().enumerate() {
            for (&from, arg) in paths.iter().zip(column) {
                self.pass(from, position, if let Item::Value(value) = arg { value } else { null });
            }
            if let Some(item) = item {
                self.bind(self.graph[block].params[position], item);
            }
        }
        for (param, args) in merge.params {
            let position = self.add_param(block, param);
            paths.iter().zip(args).for_each(|(&from, arg)| self.pass(from, position, arg));
        }
        let checkpoint = self.heap(paths[0]).checkpoint;
        merge.heap.checkpoint =
            checkpoint.filter(|_| paths.iter().all(|&from| self.heap(from).checkpoint == checkpoint));
        merge.heap
    }

    /// Also gives, for each old parameter, the object that it becomes and its column.
    #[expect(clippy::type_complexity, reason = "used once")]
    fn try_merge<'m>(
        &mut self,
        block: Block,
        paths: &'m [Block],
        live: &[Id],
    ) -> Result<(Merge<'m>, Vec<(Option<Item>, Column)>), Escaped> {
        let claimed = vec![Vec::new(); paths.len()];
        let mut merge =
            Merge { paths, heap: Heap::default(), merged: FxHashMap::default(), claimed, params: Vec::new() };
        for &id in live {
            let column = paths.iter().map(|&from| self.resolve(from, Item::Object(id))).collect();
            if let Item::Value(value) = self.merge_column(&mut merge, column)? {
                merge.heap.set(id, Status::Real(value));
            }
        }
        let mut items = Vec::new();
        for position in 0..self.graph[block].params.len() {
            let column: Column =
                paths.iter().map(|&from| self.item(from, self.graph.jump_args(from)[position])).collect();
            let has_object = column.iter().any(|item| item.object().is_some());
            items.push((has_object.then(|| self.merge_column(&mut merge, column.clone())).transpose()?, column));
        }
        Ok((merge, items))
    }

    fn merge_column(&mut self, merge: &mut Merge, column: Column) -> Result<Item, Escaped> {
        if let Some(&item) = merge.merged.get(&column) {
            return Ok(item);
        }
        let is_uniform = column.iter().all(|&item| item == column[0]);
        let ids: SmallVec<[Id; 4]> = column.iter().filter_map(|item| item.object()).collect();
        if ids.is_empty() {
            let args: Args = merge.paths.iter().zip(&column).map(|(&from, &item)| self.real(from, item)).collect();
            if is_uniform {
                return Ok(column[0]);
            }
            let param = self.graph.add_node(Op::Param, self.graph[args[0]].ty, &[], None);
            merge.params.push((param, args));
            merge.merged.insert(column, Item::Value(param));
            return Ok(Item::Value(param));
        }

        let shape = self.identities[ids[0]].shape;
        let locks = |path: usize| self.contents(merge.paths[path], ids[path]).locks;
        let fits = |path: usize| {
            self.identities[ids[path]].shape == shape
                && locks(path) == locks(0)
                && !merge.claimed[path].contains(&ids[path])
        };
        if ids.len() < column.len() || !(0..ids.len()).all(fits) {
            merge.paths.iter().zip(column).for_each(|(&from, item)| _ = self.real(from, item));
            return Err(Escaped);
        }
        let mut contents = Contents { fields: Vec::new(), locks: locks(0) };
        let id = if is_uniform { ids[0] } else { self.identify(shape, self.origins(&ids)) };
        merge.merged.insert(column, Item::Object(id));
        for ((&from, &id), claimed) in merge.paths.iter().zip(&ids).zip(&mut merge.claimed) {
            claimed.push(id);
            for field in &self.contents(from, id).fields {
                contents.set(field.offset, field.access, field.item);
            }
        }
        for Field { offset, access, item } in &mut contents.fields {
            let column =
                merge.paths.iter().zip(&ids).map(|(&from, &id)| self.field(from, id, *offset, access.ty)).collect();
            *item = self.merge_column(merge, column)?;
        }
        merge.heap.set(id, Status::Virtual(Rc::new(contents)));
        Ok(Item::Object(id))
    }

    fn origins(&self, ids: &[Id]) -> SmallVec<[Value; 2]> {
        let mut origins: SmallVec<[Value; 2]> =
            ids.iter().flat_map(|&id| &self.identities[id].origins).copied().collect();
        origins.sort_unstable();
        origins.dedup();
        origins
    }
}
