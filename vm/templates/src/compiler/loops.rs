//! Chooses the locals that each innermost loop keeps in registers.

use std::cmp::Reverse;
use std::ops::Range;

use ijen_classfile::{Instruction, Kind, decode};
use rustc_hash::FxHashMap;

use crate::emitter::{Copies, LocalCopy, Value};
use crate::masm::{FLOAT_LOCAL_REGISTERS, Width, local_registers};

pub struct Loop {
    /// From the header to the end of the last branch back to it.
    pub range: Range<u32>,
    pub copies: Copies,
}

/// `ranges` holds the stretch of every backward branch. The loops come in order and do not overlap.
pub fn innermost(bytecode: &[u8], mut ranges: Vec<Range<u32>>) -> Vec<Loop> {
    ranges.sort_unstable_by_key(|range| (range.start, Reverse(range.end)));
    ranges.dedup_by_key(|range| range.start);
    let holds_no_header = |index: usize| ranges.get(index + 1).is_none_or(|next| next.start >= ranges[index].end);
    let chosen = (0..ranges.len()).filter(|&index| holds_no_header(index)).map(|index| ranges[index].clone());
    chosen.map(|range| Loop { copies: choose(bytecode, range.clone()), range }).collect()
}

struct Usage {
    /// `None` if the local holds values of several kinds.
    kind: Option<Kind>,
    uses: u32,
}

fn choose(bytecode: &[u8], range: Range<u32>) -> Copies {
    let (mut locals, mut calls) = (FxHashMap::<u16, Usage>::default(), 0);
    let mut note = |local, kind, uses| {
        let usage = locals.entry(local).or_insert(Usage { kind: Some(kind), uses: 0 });
        *usage = Usage { kind: usage.kind.filter(|&known| known == kind), uses: usage.uses + uses };
    };
    let mut bci = range.start;
    while bci < range.end {
        let instruction;
        (instruction, bci) = decode(bytecode, bci);
        match instruction {
            Instruction::Load(kind, local) | Instruction::Store(kind, local) => note(local, kind, 1),
            Instruction::Increment { local, .. } => note(local, Kind::Int, 2),
            Instruction::Invoke(..) | Instruction::InvokeDynamic(_) => calls += 1,
            _ => {}
        }
    }
    // Each call costs a reload of every copy.
    let worthwhile = locals.into_iter().filter(|(_, usage)| usage.uses > calls);
    let mut ranked: Vec<_> =
        worthwhile.filter_map(|(local, usage)| Some((Reverse(usage.uses), local, usage.kind?))).collect();
    ranked.sort_unstable();
    let (mut integers, mut floats) = (local_registers().iter(), FLOAT_LOCAL_REGISTERS.iter());
    let copies = ranked.into_iter().filter_map(|(_, local, kind)| {
        let place = if kind.is_floating() { Value::Float(*floats.next()?) } else { Value::Reg(*integers.next()?) };
        Some(LocalCopy { local, width: Width::of(kind), place })
    });
    copies.collect()
}
