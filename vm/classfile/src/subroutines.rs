//! Replaces `jsr` and `ret` by plain jumps, so that nothing after linking has to know them.
//!
//! Each instruction is copied once for every set of return addresses that can be alive at it. In a copy, `ret` has one
//! possible target. `jsr` pushes null in place of the address, so the stack and the locals keep their layout.

use crate::analysis::MethodView;
use crate::layout::{Label, Layout, MAX_CODE_LENGTH};
use crate::{Handler, Instruction, Kind, LineNumber, Opcode, Row, Table, decode, instructions};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// A method's code without subroutines. Its `max_stack` and `max_locals` are unchanged.
#[derive(Clone, Debug)]
pub struct InlinedCode {
    pub bytecode: Vec<u8>,
    pub handler_bytes: Vec<u8>,
    pub line_number_bytes: Vec<u8>,
}

impl InlinedCode {
    pub fn handlers(&self) -> Table<'_, Handler> {
        Table::from_bytes(&self.handler_bytes)
    }
}

/// Needs only code that meets the static constraints. The result is sound if the code also verifies.
pub(crate) fn inline(method: MethodView, lines: Table<LineNumber>) -> Result<InlinedCode, String> {
    let mut copier = Copier {
        method,
        awaited: awaited_addresses(method)?,
        contexts: FxHashMap::default(),
        labels: BTreeMap::new(),
        copies: Vec::new(),
        pending: Vec::new(),
    };
    copier.reach(0, 0, Vec::new())?;
    while let Some((label, calls)) = copier.pending.pop() {
        copier.follow(label, calls)?;
    }
    copier.emit(lines)
}

pub(crate) const TOO_LARGE: &str = "Method is too large once its subroutines are inlined";

/// The pairs of index and local from which a `ret` of that local can be reached without a store to it.
fn awaited_addresses(method: MethodView) -> Result<FxHashSet<(u32, u16)>, String> {
    let mut predecessors = vec![Vec::new(); method.bytecode.len() + 1];
    // One extra node stands between every `ret` and the instruction after every `jsr`.
    let any_return = method.bytecode.len() as u32;
    let mut pending = Vec::new();
    for (bci, instruction) in instructions(method.bytecode) {
        let next = decode(method.bytecode, bci).1;
        instruction.for_each_target(|target| predecessors[target as usize].push(bci));
        match instruction {
            Instruction::Ret(local) => {
                pending.push((bci, local));
                predecessors[any_return as usize].push(bci);
            }
            _ if next == any_return => {}
            Instruction::Jsr(_) => predecessors[next as usize].push(any_return),
            _ if instruction.falls_through() => predecessors[next as usize].push(bci),
            _ => {}
        }
    }
    let mut awaited = FxHashSet::default();
    while let Some((bci, local)) = pending.pop() {
        if !awaited.insert((bci, local)) {
            continue;
        }
        if awaited.len() > 64 * MAX_CODE_LENGTH {
            return Err(TOO_LARGE.into());
        }
        let stores = |bci| {
            bci != any_return && matches!(decode(method.bytecode, bci).0, Instruction::Store(_, to) if to == local)
        };
        pending.extend(predecessors[bci as usize].iter().filter(|&&from| !stores(from)).map(|&from| (from, local)));
        for handler in method.handlers.iter().filter(|handler| u32::from(handler.handler) == bci) {
            let covered = std::iter::successors(Some(u32::from(handler.start)), |&from| {
                Some(decode(method.bytecode, from).1).filter(|&next| handler.covers(next))
            });
            pending.extend(covered.map(|from| (from, local)));
        }
    }
    Ok(awaited)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Place {
    Local(u16),
    Stack(usize),
}

/// A `jsr` that can still be returned from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Call {
    subroutine: u32,
    returns_to: u32,
    /// Where the return address is.
    places: Vec<Place>,
}

fn forget(calls: &mut [Call], is_gone: impl Fn(Place) -> bool) {
    calls.iter_mut().for_each(|call| call.places.retain(|&place| !is_gone(place)));
}

fn holder(calls: &[Call], place: Place) -> Option<usize> {
    calls.iter().position(|call| call.places.contains(&place))
}

/// One copy of an instruction. Its label is its index among the copies.
#[derive(Default)]
struct Copied {
    bci: u32,
    depth: usize,
    /// As `for_each_target` gives them.
    targets: Vec<Label>,
    next: Option<Label>,
    /// Row of the exception table, and the copy of its handler.
    handlers: Vec<(usize, Label)>,
}

struct Copier<'a> {
    method: MethodView<'a>,
    awaited: FxHashSet<(u32, u16)>,
    /// Numbers the lists of calls, oldest call first.
    contexts: FxHashMap<Vec<Call>, usize>,
    /// By context and index, which is also the order of the output.
    labels: BTreeMap<(usize, u32), Label>,
    copies: Vec<Copied>,
    pending: Vec<(Label, Vec<Call>)>,
}

impl Copier<'_> {
    fn reach(&mut self, bci: u32, depth: usize, mut calls: Vec<Call>) -> Result<Label, String> {
        if bci as usize >= self.method.bytecode.len() {
            return Err("Falling off the end of the code".into());
        }
        forget(&mut calls, |place| matches!(place, Place::Local(local) if !self.awaited.contains(&(bci, local))));
        calls.retain(|call| !call.places.is_empty());
        let count = self.contexts.len();
        let context = *self.contexts.entry(calls.clone()).or_insert(count);
        let label = *self.labels.entry((context, bci)).or_insert_with(|| {
            let label = Label(self.copies.len() as u32);
            self.copies.push(Copied { bci, depth, ..Copied::default() });
            self.pending.push((label, calls));
            label
        });
        if self.copies.len() > MAX_CODE_LENGTH { Err(TOO_LARGE.into()) } else { Ok(label) }
    }

    fn follow(&mut self, label: Label, mut calls: Vec<Call>) -> Result<(), String> {
        let Copied { bci, depth, .. } = self.copies[label.0 as usize];
        let mut copy = Copied { bci, depth, ..Copied::default() };
        for (row, handler) in self.method.handlers.iter().enumerate().filter(|(_, handler)| handler.covers(bci)) {
            let mut calls = calls.clone();
            forget(&mut calls, |place| matches!(place, Place::Stack(_)));
            copy.handlers.push((row, self.reach(handler.handler.into(), 1, calls)?));
        }
        let (instruction, next) = decode(self.method.bytecode, bci);
        let depth = self.move_addresses(bci, &instruction, depth, &mut calls)?;
        let mut targets = Vec::new();
        instruction.for_each_target(|target| targets.push(target));
        match instruction {
            Instruction::Jsr(subroutine) => {
                // Entering a subroutine again gives up the earlier visit, so recursion fails at its `ret`.
                calls.truncate(calls.iter().position(|call| call.subroutine == subroutine).unwrap_or(calls.len()));
                calls.push(Call { subroutine, returns_to: next, places: vec![Place::Stack(depth - 1)] });
            }
            Instruction::Ret(local) => {
                let call = holder(&calls, Place::Local(local))
                    .ok_or_else(|| format!("Register {local} does not contain return address"))?;
                targets.push(calls[call].returns_to);
                calls.truncate(call);
            }
            _ if instruction.falls_through() => copy.next = Some(self.reach(next, depth, calls.clone())?),
            _ => {}
        }
        copy.targets = targets.iter().map(|&to| self.reach(to, depth, calls.clone())).collect::<Result<_, _>>()?;
        self.copies[label.0 as usize] = copy;
        Ok(())
    }

    /// Tracks the return addresses through an instruction, and returns the depth of the stack after it.
    fn move_addresses(
        &self,
        bci: u32,
        instruction: &Instruction,
        depth: usize,
        calls: &mut [Call],
    ) -> Result<usize, String> {
        let (pops, moved) =
            if let Instruction::Stack(operation) = instruction { operation.shuffle() } else { (0, &[][..]) };
        let (pops, push) = self.method.stack_effect(bci, instruction).unwrap_or((pops, None));
        let base = depth.checked_sub(pops).ok_or("Unable to pop operand off an empty stack")?;
        let popped: Vec<_> = (base..depth).map(|slot| holder(calls, Place::Stack(slot))).collect();
        forget(calls, |place| matches!(place, Place::Stack(slot) if slot >= base));
        match *instruction {
            Instruction::Stack(_) => {
                for (slot, &from) in (base..).zip(moved) {
                    popped[from].into_iter().for_each(|call| calls[call].places.push(Place::Stack(slot)));
                }
            }
            Instruction::Store(kind, local) => {
                forget(
                    calls,
                    |place| matches!(place, Place::Local(other) if usize::from(other.wrapping_sub(local)) < kind.slots()),
                );
                popped[0].into_iter().for_each(|call| calls[call].places.push(Place::Local(local)));
            }
            _ => {}
        }
        Ok(base + moved.len() + push.map_or(0, Kind::slots))
    }

    fn emit(&self, lines: Table<LineNumber>) -> Result<InlinedCode, String> {
        let order: Vec<Label> = self.labels.values().copied().collect();
        let mut layout = Layout::default();
        for (index, &label) in order.iter().enumerate() {
            let copy = &self.copies[label.0 as usize];
            let (instruction, next) = decode(self.method.bytecode, copy.bci);
            let bytes = &self.method.bytecode[copy.bci as usize..next as usize];
            layout.place(label);
            match (instruction, &copy.targets[..]) {
                (Instruction::Switch(switch), [targets @ .., default]) => {
                    layout.switch(
                        switch.low,
                        switch.cases().map(|case| case.0).zip(targets.iter().copied()).collect(),
                        *default,
                    );
                }
                (Instruction::Jsr(_), &[target]) => {
                    layout.bytes.push(Opcode::AconstNull as u8);
                    layout.jump(Opcode::Goto, target);
                }
                (Instruction::Ret(_), &[target]) => layout.jump(Opcode::Goto, target),
                (_, &[target]) => layout.jump(Opcode::ALL[usize::from(bytes[0])], target),
                _ => layout.bytes.extend(bytes),
            }
            if let Some(next) = copy.next.filter(|next| order.get(index + 1) != Some(next)) {
                layout.jump(Opcode::Goto, next);
            }
        }
        let (bytecode, positions) = layout.finish().map_err(|_| TOO_LARGE)?;
        let position = |label| positions.of(label).map(|bci| bci as u16);
        let mut handlers: Vec<Vec<Handler>> = vec![Vec::new(); self.method.handlers.len()];
        let (mut line_number_bytes, mut last_line) = (Vec::new(), None);
        for (index, &label) in order.iter().enumerate() {
            let (copy, start) = (&self.copies[label.0 as usize], position(label)?);
            let end = order.get(index + 1).map_or(Ok(bytecode.len() as u16), |&next| position(next))?;
            for &(row, handler) in &copy.handlers {
                let range = Handler { start, end, handler: position(handler)?, ..self.method.handlers.get(row) };
                match handlers[row].last_mut() {
                    Some(last) if last.end == start && last.handler == range.handler => last.end = end,
                    _ => handlers[row].push(range),
                }
            }
            if let Some(line) = lines.line_at(copy.bci).filter(|&line| last_line.replace(line) != Some(line)) {
                LineNumber { start, line }.write(&mut line_number_bytes);
            }
        }
        let mut handler_bytes = Vec::new();
        handlers.into_iter().flatten().for_each(|handler| handler.write(&mut handler_bytes));
        Ok(InlinedCode { bytecode, handler_bytes, line_number_bytes })
    }
}
