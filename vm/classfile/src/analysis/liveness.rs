//! Which locals are live, and with which kind.
//!
//! In verifiable code every path to a load has last stored that same kind in the local. So each pair of local and kind
//! is a variable of its own, and one backward pass gives both liveness and kinds.

use super::blocks::Graph;
use crate::{Instruction, Kind};
use smallvec::SmallVec;

type Bits = SmallVec<[u64; 2]>;

#[derive(Clone, Copy, Debug)]
pub(crate) struct LocalAccess {
    bci: u16,
    reads: bool,
    /// `local << 3 | kind` until the variables are numbered, and then the number.
    variable: u32,
}

impl LocalAccess {
    #[inline]
    pub fn of(bci: u32, instruction: &Instruction) -> Option<LocalAccess> {
        let (kind, local, reads) = match *instruction {
            Instruction::Load(kind, local) => (kind, local, true),
            Instruction::Store(kind, local) => (kind, local, false),
            Instruction::Increment { local, .. } => (Kind::Int, local, true),
            _ => return None,
        };
        Some(LocalAccess { bci: bci as u16, reads, variable: u32::from(local) << 3 | kind as u32 })
    }
}

#[derive(Debug)]
pub(super) struct Liveness {
    variables: Vec<u32>,
    accesses: Vec<LocalAccess>,
    /// One row of `words` per block.
    live_in: Vec<u64>,
    words: usize,
}

impl Liveness {
    pub fn new(graph: &Graph, mut accesses: Vec<LocalAccess>) -> Liveness {
        let mut variables: Vec<u32> = accesses.iter().map(|access| access.variable).collect();
        variables.sort_unstable();
        variables.dedup();
        for access in &mut accesses {
            access.variable = variables.partition_point(|&variable| variable < access.variable) as u32;
        }
        let words = variables.len().div_ceil(64);
        let mut liveness = Liveness { variables, accesses, live_in: vec![0; words * graph.blocks.len()], words };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &index in graph.reverse_postorder.iter().rev() {
                let block = &graph.blocks[index as usize];
                let live = liveness.bits_before(graph, block.start);
                let row = &mut liveness.live_in[index as usize * words..][..words];
                // Only a loop header has predecessors that this pass has already seen.
                changed |= block.is_loop_header && *row != *live;
                row.copy_from_slice(&live);
            }
        }
        liveness
    }

    fn add_live_in(&self, live: &mut Bits, blocks: &[u32]) {
        for &block in blocks {
            live.iter_mut().zip(&self.live_in[block as usize * self.words..]).for_each(|(word, more)| *word |= more);
        }
    }

    fn bits_before(&self, graph: &Graph, bci: u32) -> Bits {
        let index = graph.block_index(bci);
        let mut live = smallvec::smallvec![0; self.words];
        self.add_live_in(&mut live, graph.successors(index));
        let end = self.accesses.partition_point(|access| u32::from(access.bci) < graph.blocks[index].end);
        for access in self.accesses[..end].iter().rev().take_while(|access| u32::from(access.bci) >= bci) {
            let (word, bit) = (&mut live[access.variable as usize / 64], 1 << (access.variable % 64));
            *word = if access.reads { *word | bit } else { *word & !bit };
        }
        self.add_live_in(&mut live, graph.handlers(index));
        live
    }

    pub fn before(&self, graph: &Graph, bci: u32) -> impl Iterator<Item = (u16, Kind)> + use<'_> {
        self.bits_before(graph, bci).into_iter().enumerate().flat_map(move |(index, mut word)| {
            (0..word.count_ones()).map(move |_| {
                let variable = self.variables[index * 64 + word.trailing_zeros() as usize];
                word &= word - 1;
                ((variable >> 3) as u16, Kind::ALL[variable as usize & 7])
            })
        })
    }
}
