//! Proves that a method's monitors nest (JVMS 2.11.10), so that a compiler can give each one a fixed place.

use super::{Flow, MethodView};
use crate::{Instruction, Opcode, decode};
use std::collections::BTreeMap;

/// The monitors that a method with structured locking holds, not counting that of a synchronized method itself.
///
/// Structured means: all paths to an instruction hold the same number of monitors; each `monitorexit` releases the
/// object of the innermost `monitorenter`, and so cannot throw; and no return or exception leaves the method while a
/// monitor is held. Exceptions come from the instructions that [`Opcode::can_throw`] and stop at a catch-all handler.
#[derive(Debug, Default)]
pub struct Locking {
    /// Empty for a method without monitors.
    depths: Vec<Option<u8>>,
}

impl Locking {
    /// `None` if locking is unstructured.
    pub fn new(method: MethodView, flow: &Flow) -> Option<Locking> {
        if !flow.has_monitors() {
            return Some(Locking::default());
        }
        let mut prover = Prover {
            method,
            flow,
            entries: vec![None; flow.blocks().len()],
            pending: Vec::new(),
            depths: vec![None; method.bytecode.len()],
        };
        prover.reach(0, Held::default())?;
        while let Some(block) = prover.pending.pop() {
            prover.run(block)?;
        }
        Some(Locking { depths: prover.depths })
    }

    /// How many monitors are held before the instruction at `bci`; 0 where execution never gets.
    pub fn depth(&self, bci: u32) -> usize {
        self.depths.get(bci as usize).copied().flatten().unwrap_or(0).into()
    }

    /// Whether only a throwing `monitorexit` leads to the instruction, so that it never runs and has no depth.
    pub fn rules_out(&self, bci: u32) -> bool {
        self.depths.get(bci as usize).is_some_and(Option::is_none)
    }

    pub fn max_depth(&self) -> usize {
        self.depths.iter().flatten().max().copied().unwrap_or(0).into()
    }
}

/// A local, or `max_locals` plus a stack slot.
type Place = usize;

#[derive(Clone, Default, PartialEq)]
struct Held {
    depth: u8,
    /// For the places that hold a locked object, one bit for each depth at which it is locked.
    locks: BTreeMap<Place, u128>,
}

/// The state inside straight-line code, where it is also known which places hold the same object.
struct Run {
    held: Held,
    /// A place without an entry holds the value it had at the start, whose identity is the place.
    identities: BTreeMap<Place, usize>,
    next_identity: usize,
}

impl Run {
    fn read(&self, place: Place) -> (usize, u128) {
        (self.identities.get(&place).copied().unwrap_or(place), self.held.locks.get(&place).copied().unwrap_or(0))
    }

    fn write(&mut self, place: Place, (identity, locks): (usize, u128)) {
        self.identities.insert(place, identity);
        match locks {
            0 => self.held.locks.remove(&place),
            _ => self.held.locks.insert(place, locks),
        };
    }

    fn overwrite(&mut self, first: Place, count: usize) {
        for place in first..first + count {
            self.next_identity += 1;
            self.write(place, (self.next_identity, 0));
        }
    }

    fn enter(&mut self, place: Place) -> Option<()> {
        let bit = 1u128.checked_shl(self.held.depth.into())?;
        let (identity, _) = self.read(place);
        let copies = self.identities.iter().filter(|(_, other)| **other == identity).map(|(&place, _)| place);
        let original = (identity < FIRST_NEW_IDENTITY && !self.identities.contains_key(&identity)).then_some(identity);
        for place in copies.chain(original) {
            *self.held.locks.entry(place).or_default() |= bit;
        }
        self.held.depth += 1;
        Some(())
    }

    fn exit(&mut self, place: Place) -> Option<()> {
        self.held.depth = self.held.depth.checked_sub(1)?;
        let bit = 1 << self.held.depth;
        (self.read(place).1 & bit != 0).then_some(())?;
        self.held.locks.retain(|_, locks| {
            *locks &= !bit;
            *locks != 0
        });
        Some(())
    }
}

/// Above every place.
const FIRST_NEW_IDENTITY: usize = 1 << 17;

struct Prover<'a> {
    method: MethodView<'a>,
    flow: &'a Flow,
    entries: Vec<Option<Held>>,
    pending: Vec<usize>,
    depths: Vec<Option<u8>>,
}

impl Prover<'_> {
    fn reach(&mut self, bci: u32, mut held: Held) -> Option<()> {
        let block = self.flow.block_index(bci);
        if let Some(known) = &self.entries[block] {
            (known.depth == held.depth).then_some(())?;
            held.locks.retain(|place, locks| {
                *locks &= known.locks.get(place).unwrap_or(&0);
                *locks != 0
            });
            if held == *known {
                return Some(());
            }
        }
        self.entries[block] = Some(held);
        self.pending.push(block);
        Some(())
    }

    fn throw(&mut self, bci: u32, held: &Held) -> Option<()> {
        let MethodView { pool, handlers, max_locals, .. } = self.method;
        for handler in handlers.iter().filter(|handler| handler.covers(bci)) {
            let locks = held.locks.range(..usize::from(max_locals)).map(|(&place, &locks)| (place, locks)).collect();
            self.reach(handler.handler.into(), Held { depth: held.depth, locks })?;
            if handler.catch_type == 0 || pool.class_name(handler.catch_type) == b"java/lang/Throwable" {
                return Some(());
            }
        }
        (held.depth == 0).then_some(())
    }

    /// Follows the code from a block until another path joins it.
    fn run(&mut self, block: usize) -> Option<()> {
        let held = self.entries[block].clone()?;
        let mut run = Run { held, identities: BTreeMap::new(), next_identity: FIRST_NEW_IDENTITY };
        let mut bci = self.flow.blocks()[block].start;
        loop {
            self.depths[bci as usize] = Some(run.held.depth);
            let (instruction, next) = decode(self.method.bytecode, bci);
            let opcode = Opcode::ALL[usize::from(self.method.bytecode[bci as usize])];
            if opcode.can_throw() && opcode != Opcode::Monitorexit {
                self.throw(bci, &run.held)?;
            }
            self.execute(bci, &instruction, &mut run)?;
            let mut nests = true;
            instruction.for_each_target(|target| nests &= self.reach(target, run.held.clone()).is_some());
            if !nests || !instruction.falls_through() {
                return nests.then_some(());
            }
            if self.flow.block_starting_at(next).is_some_and(|block| block.is_jump_target || block.is_handler) {
                return self.reach(next, run.held);
            }
            bci = next;
        }
    }

    fn execute(&self, bci: u32, instruction: &Instruction, run: &mut Run) -> Option<()> {
        use crate::Kind::Reference;
        let top = usize::from(self.method.max_locals) + self.flow.stack_depth(bci);
        match *instruction {
            Instruction::MonitorEnter => run.enter(top - 1)?,
            Instruction::MonitorExit => run.exit(top - 1)?,
            Instruction::Return(_) => (run.held.depth == 0).then_some(())?,
            Instruction::CheckCast(_) => {}
            Instruction::Load(Reference, local) => run.write(top, run.read(local.into())),
            Instruction::Store(Reference, local) => run.write(local.into(), run.read(top - 1)),
            Instruction::Store(kind, local) => run.overwrite(local.into(), kind.slots()),
            Instruction::Stack(operation) => {
                let (pops, pushes) = operation.shuffle();
                let popped: Vec<_> = (top - pops..top).map(|place| run.read(place)).collect();
                (top - pops..).zip(pushes).for_each(|(place, &from)| run.write(place, popped[from]));
            }
            _ => {
                let (pops, push) = self.method.stack_effect(bci, instruction)?;
                run.overwrite(top - pops, push.map_or(0, |kind| kind.slots()));
            }
        }
        Some(())
    }
}
