//! Levels 1 to 3: one pass that strings a method's templates together.

mod blocks;
mod loops;
mod sites;
mod source;
mod switch;
pub(crate) mod watch;

use std::mem::offset_of;
use std::sync::atomic::Ordering;

use ijen_abi::{Meta, MetaSlice, MethodHeader, region};
use ijen_classfile::{Instruction, decode};
use ijen_runtime::MethodRef;

pub use sites::link_site;

use self::blocks::Blocks;
use self::source::Constants;
use self::watch::Watch;
use crate::code::{METHOD_SPACE, record_piece};
use crate::emitter::Emitter;
use crate::masm::{Address, Label, Width};
use crate::method::{self, CODE};
use crate::ops::Prologue;
use crate::select::{self, Epilogue, Selected};

/// A generous guess at the bytes of machine code per byte of bytecode.
const EXPANSION: usize = 16;

/// The levels differ only in what they count.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
#[repr(u8)]
pub enum Level {
    /// Nothing.
    Plain = 1,
    /// Calls and loop iterations, against the method's budgets.
    Counting,
    /// Also branches and types, in the method's profile.
    Profiling,
}

impl Level {
    pub fn from_number(number: u8) -> Option<Level> {
        [Level::Plain, Level::Counting, Level::Profiling].into_iter().find(|&level| level as u8 == number)
    }
}

/// The machine code of one method. It never becomes invalid.
pub struct MethodCode {
    pub level: Level,
    pub size: u32,
    entry: u32,
    /// Bytecode indices and region offsets, ascending.
    side_entries: MetaSlice<(u32, u32)>,
}

impl MethodCode {
    /// What was last compiled for `method`.
    pub fn of(method: MethodRef) -> Option<&'static MethodCode> {
        // SAFETY: only `compile` stores here, and it stores the id of one of these.
        unsafe { Meta::from_id(method.header.template_data[CODE].load(Ordering::Acquire)) }.map(Meta::get)
    }

    /// The region offset for the method's entry cell.
    pub fn entry(&self) -> u32 {
        self.entry
    }

    /// The address at which any template frame of the method can go on, if `bci` is a loop header or a handler.
    pub fn entry_at(&self, bci: u32) -> Option<usize> {
        let index = self.side_entries.binary_search_by_key(&bci, |entry| entry.0).ok()?;
        Some(region::address(self.side_entries[index].1))
    }
}

/// Compiles a method that has bytecode; `None` when the code space is full. The caller stores the entry cell.
///
/// This loads no class and runs no Java code.
pub fn compile(method: MethodRef, level: Level, watch: &mut Watch) -> Option<&'static MethodCode> {
    let mut e = Emitter::new(Constants::new(method, level), EXPANSION * (method.bytecode().len() + 8));
    e.source.blocks = Blocks::find(method, &mut e.masm);
    let frame_size = (method::frame_size(method) as i32).into();
    let (shape, epilogue) = (&method::shape(method), method::epilogue(method));
    e.prologue(&Prologue { shape, locking: epilogue.locking, counts: level > Level::Plain, frame_size });

    e.fall_into(0);

    let mut side_entries = Vec::new();
    e.source.blocks.reach(0, method.header.max_locals.into());
    while let Some(start) = e.source.blocks.next_to_emit(method) {
        e.emit_from(start, epilogue, &mut side_entries, watch);
    }

    let installed = e.masm.install(&METHOD_SPACE)?;
    record_piece(method, installed.range());
    watch.installed(|label| region::address(installed.offset(label)));
    side_entries.sort_unstable_by_key(|entry| entry.0);
    let arena = method::arena(method);
    let code = arena.put(MethodCode {
        level,
        size: installed.size as u32,
        entry: region::offset(installed.address()),
        side_entries: arena.collect(side_entries.iter().map(|&(bci, label)| (bci, installed.offset(label)))),
    });
    method.header.template_data[CODE].store(code.id(), Ordering::Release);
    Some(code.get())
}

impl Emitter<Constants> {
    /// Emits the block at `bci` and those it falls into.
    fn emit_from(&mut self, mut bci: u32, epilogue: Epilogue, side_entries: &mut Vec<(u32, Label)>, watch: &mut Watch) {
        let bytecode = self.source.method.bytecode();
        self.stack.pending.clear();
        self.stack.floor = self.source.blocks.depth(bci);
        self.switch_loop(bci);
        loop {
            self.source.bci = bci;
            self.fall_into(bci);
            if self.source.blocks.starts_at(bci) && !self.begin_block(side_entries) {
                return;
            }
            self.source.blocks.note_emitted(bci);
            watch.before_instruction(self);
            let Selected { step, arguments } = self.select(decode(bytecode, bci), epilogue, watch.tracer.is_none());
            (self.source.arguments, self.source.length) = (arguments, step.length);
            self.emit(&step);
            if !step.op.falls_through() && !step.op.is_unresolved() {
                return;
            }
            bci += u32::from(step.length);
        }
    }

    fn fall_into(&mut self, bci: u32) {
        if self.switch_loop(bci) {
            self.reload_copies();
        }
    }

    /// Takes up the copies of the loop that holds `bci`, and tells whether that is another than before.
    fn switch_loop(&mut self, bci: u32) -> bool {
        let found = self.source.blocks.loop_at(bci);
        if found == std::mem::replace(&mut self.source.current_loop, found) {
            return false;
        }
        // The new copies may take registers that operands are in.
        self.flush();
        self.stack.use_copies(self.source.blocks.copies(found));
        true
    }

    /// Starts the current block, unless it has been emitted and a jump to it will do.
    fn begin_block(&mut self, side_entries: &mut Vec<(u32, Label)>) -> bool {
        self.flush();
        let bci = self.source.bci;
        let block = self.source.blocks.reach(bci, self.stack.floor);
        if self.source.blocks.is_emitted(bci) {
            self.masm.jump(block.label);
            return false;
        }
        self.masm.bind(block.label);
        if let Some(counter) = block.counter {
            self.masm.add(Width::W32, Address::region(counter), 1);
        }
        self.stack.non_null_locals = self.source.blocks.receiver_is_fixed.into();
        if block.is_loop_header {
            let budget = Address::region(self.source.method.id() + offset_of!(MethodHeader, loop_budget) as u32);
            self.loop_header((self.source.level > Level::Plain).then_some(budget));
        }
        if block.is_loop_header || block.is_handler {
            let here = self.masm.here();
            side_entries.push((bci, self.detour(here, None, self.source.current_loop)));
        }
        true
    }

    fn select(&self, (instruction, next): (Instruction, u32), epilogue: Epilogue, may_merge: bool) -> Selected {
        let (method, bci) = (self.source.method, self.source.bci);
        if may_merge
            && matches!(instruction, Instruction::Compare(..))
            && !self.source.blocks.starts_at(bci + 1)
            && let Some(merged) = select::comparison_and_branch(method.bytecode(), bci)
        {
            return merged;
        }
        let selected = select::unlinked(bci, (instruction, next), epilogue);
        if selected.step.op.is_unresolved() { select::peek(method, bci).unwrap_or(selected) } else { selected }
    }
}
