//! Which locals hold a reference on every path, whether or not it will be read again.

use super::MethodView;
use super::blocks::Graph;
use crate::{Instruction, Kind, MethodDescriptor, decode};

#[derive(Debug)]
pub(super) struct References {
    /// The locals that ever hold one, ascending. A row has a bit for each.
    locals: Vec<u16>,
    /// One row per block.
    at_start: Vec<Row>,
}

type Row = smallvec::SmallVec<[u64; 2]>;

/// The stores among the instructions from `start` up to `end`.
fn stores(bytecode: &[u8], start: u32, end: u32) -> impl Iterator<Item = (Kind, u16)> {
    let at = move |bci| (bci < end).then(|| decode(bytecode, bci));
    std::iter::successors(at(start), move |&(_, next)| at(next)).filter_map(|(instruction, _)| match instruction {
        Instruction::Store(kind, local) => Some((kind, local)),
        _ => None,
    })
}

/// The arguments, as if they had been stored.
fn arguments(method: MethodView) -> impl Iterator<Item = (Kind, u16)> {
    let receiver = (!method.is_static).then_some(Kind::Reference);
    let kinds = receiver.into_iter().chain(MethodDescriptor(method.descriptor).parameters().map(|it| it.kind()));
    kinds.scan(0, |next, kind| Some((kind, std::mem::replace(next, *next + kind.slots() as u16))))
}

/// Returns whether `row` lost a bit.
fn intersect(row: &mut Row, other: &Row) -> bool {
    let loses = row.iter().zip(other).any(|(word, other)| word & !other != 0);
    row.iter_mut().zip(other).for_each(|(word, other)| *word &= other);
    loses
}

impl References {
    pub fn new(method: MethodView, graph: &Graph) -> References {
        let all = arguments(method).chain(stores(method.bytecode, 0, method.bytecode.len() as u32));
        let mut locals: Vec<u16> = all.filter(|&(kind, _)| kind == Kind::Reference).map(|(_, local)| local).collect();
        locals.sort_unstable();
        locals.dedup();
        let filled = |word| Row::from_elem(word, locals.len().div_ceil(64));
        let (mut entry, at_start) = (filled(0), vec![filled(u64::MAX); graph.blocks.len()]);
        let mut references = References { locals, at_start };
        arguments(method).for_each(|argument| references.store(&mut entry, argument));
        references.at_start[0] = entry;
        while references.pass(method, graph) {}
        references
    }

    /// Returns whether anything has changed.
    fn pass(&mut self, method: MethodView, graph: &Graph) -> bool {
        let mut changed = false;
        for index in graph.reverse_postorder.iter().map(|&index| index as usize) {
            let mut row = self.at_start[index].clone();
            let mut throughout = row.clone();
            for store in stores(method.bytecode, graph.blocks[index].start, graph.blocks[index].end) {
                self.store(&mut row, store);
                intersect(&mut throughout, &row);
            }
            for (targets, row) in [(graph.successors(index), &row), (graph.handlers(index), &throughout)] {
                targets.iter().for_each(|&target| changed |= intersect(&mut self.at_start[target as usize], row));
            }
        }
        changed
    }

    fn store(&self, row: &mut Row, (kind, local): (Kind, u16)) {
        let written = (local..=u16::MAX).take(kind.slots()).filter_map(|local| self.locals.binary_search(&local).ok());
        for index in written {
            let (word, bit) = (&mut row[index / 64], 1 << (index % 64));
            *word = if kind == Kind::Reference { *word | bit } else { *word & !bit };
        }
    }

    pub fn before(&self, method: MethodView, graph: &Graph, bci: u32) -> impl Iterator<Item = u16> + use<'_> {
        let block = graph.block_index(bci);
        let mut row = self.at_start[block].clone();
        stores(method.bytecode, graph.blocks[block].start, bci).for_each(|store| self.store(&mut row, store));
        let is_set = move |index: usize| row[index / 64] >> (index % 64) & 1 != 0;
        self.locals.iter().enumerate().filter(move |&(index, _)| is_set(index)).map(|(_, &local)| local)
    }
}
