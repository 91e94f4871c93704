//! Verification by type inference (JVMS 4.10.2), which also gives the writer its frames.

use super::execute::Machine;
use super::frame::Frame;
use super::subroutines::Calls;
use super::types::{Type, Types};
use super::{Checked, Classes, Fault, reject, require};
use crate::analysis::MethodView;
use crate::{FrameType, Instruction, InvokeKind, Kind, Table, decode, subroutines};
use std::collections::{BTreeMap, BTreeSet};

const FALLS_OFF: &str = "Falling off the end of the code";
const ILLEGAL_LOCAL: &str = "Illegal local variable number";

/// The fixed point under construction.
#[derive(Default)]
struct Solution {
    /// Whether paths can meet at each index.
    joins: Vec<bool>,
    frames: BTreeMap<u32, Frame>,
    pending: BTreeSet<u32>,
    /// For the writer: the locals at each unconditional jump that is followed by code without a way in so far.
    orphans: BTreeMap<u32, Frame>,
    max_stack: usize,
    calls: Calls,
}

impl Machine<'_, '_> {
    pub fn verify_by_inference(&mut self) -> Checked {
        let has_subroutines = self.check_constraints()?;
        let inlining = if has_subroutines { subroutines::inline(self.method, Table::default()).err() } else { None };
        // Inference names the other faults as HotSpot does, but would be slow to get through that much.
        if inlining.as_deref() != Some(subroutines::TOO_LARGE) {
            self.solve(false)?;
        }
        inlining.map_or(Ok(()), reject)
    }

    /// Calls `proceed` on a machine whose code meets the static constraints and has no subroutines.
    fn with_plain_code<T>(&mut self, proceed: impl FnOnce(&mut Machine) -> Checked<T>) -> Checked<T> {
        match self
            .check_constraints()?
            .then(|| subroutines::inline(self.method, Table::default()).or_else(reject))
            .transpose()?
        {
            Some(inlined) => proceed(&mut self.with_code(&inlined.bytecode, inlined.handlers())),
            None => proceed(self),
        }
    }

    /// Checks the static constraints, and tells whether there are subroutines.
    pub fn check_constraints(&mut self) -> Checked<bool> {
        let starts = self.find_starts()?;
        let mut has_subroutines = false;
        while (self.bci as usize) < self.method.bytecode.len() {
            let (instruction, next) = self.checked_instruction()?;
            match instruction {
                Instruction::Load(kind, local) | Instruction::Store(kind, local) => {
                    self.check_local(kind, local, ILLEGAL_LOCAL)?
                }
                Instruction::Increment { local, .. } | Instruction::Ret(local) => {
                    self.check_local(Kind::Int, local, ILLEGAL_LOCAL)?
                }
                Instruction::Invoke(InvokeKind::Special, index) if self.types.has_old_rules => {
                    self.check_nonvirtual_call(index)?
                }
                _ => {}
            }
            let mut targets_start = true;
            instruction.for_each_target(|target| targets_start &= starts.contains(target));
            require(targets_start, "Illegal target of jump or branch")?;
            has_subroutines |= matches!(instruction, Instruction::Jsr(_) | Instruction::Ret(_));
            self.bci = next;
        }
        self.bci = 0;
        self.check_handler_table(&starts)?;
        Ok(has_subroutines)
    }

    fn solve(&mut self, include_dead_code: bool) -> Checked<Solution> {
        let code = self.method.bytecode;
        let mut solution = Solution { joins: vec![false; code.len() + 1], ..Solution::default() };
        for (bci, instruction) in crate::instructions(code) {
            instruction.for_each_target(|target| solution.joins[target as usize] = true);
            match instruction {
                Instruction::Jsr(entry) => {
                    let next = decode(code, bci).1;
                    solution.calls.add(entry, next);
                    solution.joins[next as usize] = true;
                }
                // It runs again for each further caller.
                Instruction::Ret(_) => solution.joins[bci as usize] = true,
                _ => {}
            }
        }
        self.method.handlers.iter().for_each(|handler| solution.joins[usize::from(handler.handler)] = true);
        self.flow_into(&mut solution, 0, None)?;
        loop {
            // In sweeps over the code, as HotSpot does: whether a `jsr` counts as recursive depends on the order.
            while let Some(&start) = solution.pending.range(self.bci + 1..).next().or(solution.pending.first()) {
                solution.pending.remove(&start);
                self.run(&mut solution, start, include_dead_code)?;
            }
            let Some((start, frame)) = solution.orphans.pop_first() else { return Ok(solution) };
            if !solution.frames.contains_key(&start) {
                solution.joins[start as usize] = true;
                self.frame = frame;
                self.flow_into(&mut solution, start, None)?;
            }
        }
    }

    /// Executes from `start` until control leaves or meets another path.
    fn run(&mut self, solution: &mut Solution, start: u32, include_dead_code: bool) -> Checked {
        self.frame.assign(&solution.frames[&start]);
        self.bci = start;
        let mut locals_changed = true;
        loop {
            let (instruction, next) = decode(self.method.bytecode, self.bci);
            solution.max_stack = solution.max_stack.max(self.frame.stack.len());
            match instruction {
                Instruction::Jsr(entry) => return self.call_subroutine(solution, entry, next),
                Instruction::Ret(local) => return self.leave_subroutine(solution, local),
                _ => self.flow_into_handlers(solution, locals_changed)?,
            }
            self.refuse_uninitialized(&instruction)?;
            self.execute(&instruction)?;
            match instruction {
                Instruction::Load(kind, local) | Instruction::Store(kind, local) => self.note_access(kind, local),
                Instruction::Increment { local, .. } => self.note_access(Kind::Int, local),
                _ if self.initializes(&instruction) => self.flow_into_handlers(solution, true)?,
                _ => {}
            }
            locals_changed = !self.frame.visits.is_empty()
                || matches!(instruction, Instruction::Store(..) | Instruction::Invoke(..) | Instruction::New(_));
            let mut outcome = Ok(());
            instruction.for_each_target(|target| {
                if outcome.is_ok() {
                    outcome = self.flow_into(solution, target, None);
                }
            });
            outcome?;
            let at_end = next as usize == self.method.bytecode.len();
            if !instruction.falls_through() {
                if include_dead_code && !at_end && !solution.frames.contains_key(&next) {
                    solution.orphans.insert(next, Frame { stack: Vec::new(), ..self.frame.clone() });
                }
                return Ok(());
            }
            require(!at_end, FALLS_OFF)?;
            if solution.joins[next as usize] {
                return self.flow_into(solution, next, None);
            }
            self.bci = next;
        }
    }

    fn note_access(&mut self, kind: Kind, local: u16) {
        self.frame.visits.note_access(local.into()..usize::from(local) + kind.slots());
    }

    fn call_subroutine(&mut self, solution: &mut Solution, entry: u32, next: u32) -> Checked {
        solution.pending.extend(solution.calls.reach(entry, next, &self.frame));
        self.frame.lose_new_objects();
        self.flow_into_handlers(solution, true)?;
        let address = self.frame.visits.enter(entry)?;
        self.push(address)?;
        self.flow_into(solution, entry, None)
    }

    fn leave_subroutine(&mut self, solution: &mut Solution, local: u16) -> Checked {
        self.frame.lose_new_objects();
        self.flow_into_handlers(solution, true)?;
        self.note_access(Kind::Reference, local);
        for (next, frame) in solution.calls.leave(self.bci, local, &self.frame)? {
            require((next as usize) < self.method.bytecode.len(), FALLS_OFF)?;
            if let Some(frame) = frame {
                self.frame = frame;
                self.flow_into(solution, next, None)?;
            }
        }
        Ok(())
    }

    /// Unlike type checking, inference lets no object be locked or compared before its constructor has run.
    fn refuse_uninitialized(&self, instruction: &Instruction) -> Checked {
        let count = match instruction {
            Instruction::MonitorEnter | Instruction::MonitorExit => 1,
            Instruction::IfRefCompare(..) => 2,
            _ => 0,
        };
        let is_uninitialized = self.frame.stack.iter().rev().take(count).any(|operand| operand.is_uninitialized());
        require(self.class.is_none() || !is_uninitialized, "Expecting to find object/array on stack")
    }

    /// While the locals stay the same, only a handler whose range starts here has anything to learn.
    fn flow_into_handlers(&mut self, solution: &mut Solution, locals_changed: bool) -> Checked {
        for handler in self.method.handlers.iter() {
            if handler.covers(self.bci) && (locals_changed || u32::from(handler.start) == self.bci) {
                let caught = self.caught(handler);
                self.flow_into(solution, handler.handler.into(), Some(caught))?;
            }
        }
        Ok(())
    }

    fn flow_into(&mut self, solution: &mut Solution, target: u32, exception: Option<Type>) -> Checked {
        let stack = if exception.is_some() { exception.as_slice() } else { &self.frame.stack };
        let Some(known) = solution.frames.get_mut(&target) else {
            solution.frames.insert(target, Frame { stack: stack.to_vec(), ..self.frame.clone() });
            solution.pending.insert(target);
            return Ok(());
        };
        if stack.len() != known.stack.len() {
            return reject(format!("Inconsistent stack height {} != {}", stack.len(), known.stack.len()));
        }
        let mut changed = self.frame.this_uninitialized && !std::mem::replace(&mut known.this_uninitialized, true);
        if merge_slots(self.types, &mut known.stack, stack)? {
            // Only a declared frame can have an unusable slot on the stack.
            let is_usable = !known.stack.iter().any(|slot| matches!(slot, Type::Top | Type::Lost));
            require(self.class.is_none() || is_usable, "Mismatched stack types")?;
            changed = true;
        }
        changed |= merge_slots(self.types, &mut known.locals, &self.frame.locals)?;
        changed |= known.visits.merge(&self.frame.visits);
        if changed {
            solution.pending.insert(target);
        }
        Ok(())
    }
}

fn merge_slots(types: &mut Types, known: &mut [Type], incoming: &[Type]) -> Checked<bool> {
    let (mut changed, mut previous) = (false, Type::Top);
    for (index, slot) in known.iter_mut().enumerate() {
        let merged = match *slot {
            Type::Second if !previous.is_wide() => Type::Top,
            _ => types.merge(*slot, incoming.get(index).copied().unwrap_or(Type::Top))?,
        };
        changed |= merged != *slot;
        (*slot, previous) = (merged, merged);
    }
    Ok(changed)
}

/// Frame entries that name their classes.
pub(crate) type NamedTypes = Vec<FrameType<Vec<u8>>>;

/// What the writer needs to know of a method.
pub(crate) struct Inferred {
    pub max_stack: u16,
    pub entry_locals: NamedTypes,
    /// Index, locals and stack, in ascending order. Dead code starts with the locals of the code before it.
    pub frames: Vec<(u32, NamedTypes, NamedTypes)>,
}

/// Infers the frames of a method of `class`, or says at which index that fails and why.
pub(crate) fn infer_frames(
    class: &[u8],
    superclass: Option<&[u8]>,
    name: &[u8],
    method: MethodView,
    classes: &mut dyn Classes,
    include_dead_code: bool,
) -> Result<Inferred, String> {
    let mut types = Types::new(method.pool, class, superclass, classes);
    let mut machine = Machine::new(&mut types, None, method, name);
    let entry = machine.frame.locals.clone();
    let solution = machine.with_plain_code(|machine| machine.solve(include_dead_code)).map_err(|fault| {
        let location = format!("at {} ({})", machine.bci, machine.opcode().name());
        match *fault {
            Fault::Verify { message, reason: Some(reason) } => format!("{location}: {message}: {}", reason.text),
            Fault::Verify { message, reason: None } | Fault::Format(message) => format!("{location}: {message}"),
            Fault::Undecodable(error) => format!("{location}: {error}"),
            Fault::LoadFailed => format!("{location}: a class could not be loaded"),
        }
    })?;
    let locals = |slots: &[Type]| {
        named(&types, &slots[..slots.iter().rposition(|&slot| slot != Type::Top).map_or(0, |last| last + 1)])
    };
    let joins = solution.frames.iter().filter(|(bci, _)| solution.joins[**bci as usize]);
    let frames = joins.map(|(&bci, frame)| (bci, locals(&frame.locals), named(&types, &frame.stack))).collect();
    Ok(Inferred { max_stack: solution.max_stack as u16, entry_locals: locals(&entry), frames })
}

fn named(types: &Types, slots: &[Type]) -> NamedTypes {
    let name = |&slot| {
        Some(match slot {
            Type::Second => return None,
            Type::Top | Type::Lost | Type::ReturnAddress(_) => FrameType::Top,
            Type::Int => FrameType::Int,
            Type::Float => FrameType::Float,
            Type::Long => FrameType::Long,
            Type::Double => FrameType::Double,
            Type::Null => FrameType::Null,
            Type::UninitializedThis => FrameType::UninitializedThis,
            Type::Uninitialized(bci) => FrameType::Uninitialized(bci),
            Type::Class(..) | Type::PrimitiveArray(..) => FrameType::Object(types.class_name(slot)),
        })
    };
    slots.iter().filter_map(name).collect()
}
