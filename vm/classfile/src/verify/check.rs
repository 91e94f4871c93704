//! Verification by type checking (JVMS 4.10.1): one pass over the code, against its declared frames.

use super::execute::Machine;
use super::frame::{Frame, append};
use super::operands::Starts;
use super::types::Type;
use super::{Checked, Fault, Reason, malformed, reject_for, require};
use crate::{Code, FrameShape, FrameType, Instruction, Opcode, StackMapError, StackMapFrame, Tag, stack_map_entries};
use std::rc::Rc;

/// A declared frame. Runs of frames with the same locals share them.
struct Declared {
    bci: u32,
    locals: Rc<[Type]>,
    stack: Vec<Type>,
    this_uninitialized: bool,
}

#[derive(Clone, Copy)]
enum Misfit {
    StackSize,
    Local(usize),
    Operand(usize),
    Flags,
}

const MISSING_FRAME: &str = "Expected stackmap frame at this location.";

fn declared_at(frames: &[Declared], target: u32) -> Checked<&Declared> {
    frames.binary_search_by_key(&target, |frame| frame.bci).map(|index| &frames[index]).or_else(|_| {
        let message = format!("Expecting a stackmap frame at branch target {}", target as i32);
        reject_for(message, Reason::plain(MISSING_FRAME))
    })
}

impl Machine<'_, '_> {
    /// Checks the code, or only what comes before the instruction at `stop`.
    pub fn check(&mut self, code: &Code, stop: Option<u32>) -> Checked {
        let starts = self.find_starts()?;
        self.check_handler_table(&starts)?;
        for variable in code.local_variables().iter() {
            if !starts.contains(variable.start) {
                return malformed(format!("Illegal local variable table start_pc {}", variable.start));
            }
            if !starts.contains_or_ends(u32::from(variable.start) + u32::from(variable.length)) {
                return malformed(format!("Illegal local variable table length {}", variable.length));
            }
        }
        let frames = self.read_frames(code.stack_map.filter(|body| !body.is_empty()).unwrap_or(&[0, 0]), &starts)?;
        let mut upcoming = frames.iter().peekable();
        let mut flows_in = true;
        while (self.bci as usize) < code.bytecode.len() {
            if let Some(declared) = upcoming.next_if(|frame| frame.bci == self.bci) {
                if flows_in && let Some(misfit) = self.misfit(declared, None)? {
                    let reason = self.explain(misfit, declared, Some(self.frame.clone()));
                    return reject_for("Instruction type does not match stack map", reason);
                }
                let Frame { locals, stack, this_uninitialized, .. } = &mut self.frame;
                declared.locals[..].clone_into(locals);
                stack.clone_from(&declared.stack);
                *this_uninitialized = declared.this_uninitialized;
            } else if !flows_in {
                return reject_for("Expecting a stack map frame", Reason::plain(MISSING_FRAME));
            }
            if stop == Some(self.bci) {
                return Ok(());
            }
            let (instruction, next) = self.checked_instruction()?;
            self.check_instruction(&instruction, &frames)?;
            (flows_in, self.bci) = (instruction.falls_through(), next);
        }
        require(!flows_in, "Control flow falls through code end")
    }

    /// In HotSpot's order, which decides between a rejection and the error of a class that does not load.
    fn check_instruction(&mut self, instruction: &Instruction, frames: &[Declared]) -> Checked {
        let was_uninitialized = self.frame.this_uninitialized;
        if let Instruction::Store(..) = instruction {
            self.check_handlers(frames, was_uninitialized)?;
            return self.execute(instruction);
        }
        let is_new = matches!(instruction, Instruction::New(_));
        let changes_locals = !self.method.handlers.is_empty() && (is_new || self.initializes(instruction));
        let before = changes_locals.then(|| self.frame.clone());
        self.execute(instruction)?;
        let mut outcome = Ok(());
        instruction.for_each_target(|target| {
            if outcome.is_ok() {
                outcome = self.check_jump(frames, target);
            }
        });
        outcome?;
        if let Some(before) = before {
            let after = std::mem::replace(&mut self.frame, before);
            self.check_handlers(frames, was_uninitialized)?;
            self.frame = after;
        }
        if is_new { Ok(()) } else { self.check_handlers(frames, was_uninitialized) }
    }

    /// Why the current frame may not flow into `target`, with its stack replaced by an exception if one is given.
    fn misfit(&mut self, target: &Declared, exception: Option<Type>) -> Checked<Option<Misfit>> {
        let stack = if exception.is_some() { exception.as_slice() } else { &self.frame.stack };
        if stack.len() != target.stack.len() {
            return Ok(Some(Misfit::StackSize));
        }
        for (index, &to) in target.locals.iter().enumerate() {
            if !self.types.is_assignable(self.frame.local(index), to)? {
                return Ok(Some(Misfit::Local(index)));
            }
        }
        for (index, (&from, &to)) in stack.iter().zip(&target.stack).enumerate() {
            if !self.types.is_assignable(from, to)? {
                return Ok(Some(Misfit::Operand(index)));
            }
        }
        Ok((self.frame.this_uninitialized && !target.this_uninitialized).then_some(Misfit::Flags))
    }

    /// `shown` stands in for the frame that the instruction started with.
    #[cold]
    fn explain(&self, misfit: Misfit, target: &Declared, shown: Option<Frame>) -> Reason {
        let Declared { bci, this_uninitialized, .. } = *target;
        let declared = Frame {
            locals: target.locals.to_vec(),
            stack: target.stack.clone(),
            this_uninitialized,
            ..Frame::default()
        };
        let current = shown.as_ref().unwrap_or(&self.frame);
        let mismatch = |part: &str, index: usize, slots: [&[Type]; 2]| {
            let [from, to] = slots.map(|slots| self.types.display_slot(slots, index));
            format!(
                "Type {from} (current frame, {part}[{index}]) is not assignable to {to} (stack map, {part}[{index}])"
            )
        };
        let text = match misfit {
            Misfit::StackSize => "Current frame's stack size doesn't match stackmap.".to_owned(),
            Misfit::Local(index) => mismatch("locals", index, [&current.locals, &declared.locals]),
            Misfit::Operand(index) => mismatch("stack", index, [&current.stack, &declared.stack]),
            Misfit::Flags => "Current frame's flags are not assignable to stack map frame's.".to_owned(),
        };
        let reason = match shown {
            Some(frame) => Reason::plain(text).showing(self.types.display_frame("Current", self.bci, &frame)),
            None => Reason::with_frame(text),
        };
        reason.showing(self.types.display_frame("Stackmap", bci, &declared))
    }

    fn check_jump(&mut self, frames: &[Declared], target: u32) -> Checked {
        let declared = declared_at(frames, target)?;
        self.misfit(declared, None)?.map_or(Ok(()), |misfit| {
            let message = format!("Inconsistent stackmap frames at branch target {target}");
            reject_for(message, self.explain(misfit, declared, None))
        })
    }

    fn check_handlers(&mut self, frames: &[Declared], this_uninitialized: bool) -> Checked {
        let bci = self.bci;
        for handler in self.method.handlers.iter().filter(|handler| handler.covers(bci)) {
            let (declared, caught) = (declared_at(frames, handler.handler.into())?, self.caught(handler));
            let flags = (this_uninitialized && !declared.this_uninitialized).then_some(Misfit::Flags);
            if let Some(misfit) = self.misfit(declared, Some(caught))?.or(flags) {
                let shown = Frame { stack: vec![caught], this_uninitialized, ..self.frame.clone() };
                let message = format!("Stack map does not match the one at exception handler {}", handler.handler);
                return reject_for(message, self.explain(misfit, declared, Some(shown)));
            }
        }
        Ok(())
    }

    fn read_frames(&mut self, body: &[u8], starts: &Starts) -> Checked<Vec<Declared>> {
        let mut frames: Vec<Declared> = Vec::new();
        for entry in stack_map_entries(body) {
            let entry = entry.map_err(Fault::Undecodable)?;
            let previous = frames.last().map_or_else(|| self.frame.locals[..].into(), |frame| frame.locals.clone());
            let locals = self.next_locals(previous, &entry.frame, starts)?;
            let mut stack = Vec::new();
            self.declare(&mut stack, &entry.frame.stack, self.method.max_stack, starts)?;
            if !starts.contains(entry.bci) {
                let frame = Frame { locals: locals.to_vec(), stack, ..Frame::default() };
                let reason = Reason::plain("Invalid stackmap specification.");
                return reject_for(
                    "StackMapTable error: bad offset",
                    reason.showing(self.types.display_frame("Current", entry.bci, &frame)),
                );
            }
            let this_uninitialized =
                locals.contains(&Type::UninitializedThis) || stack.contains(&Type::UninitializedThis);
            frames.push(Declared { bci: entry.bci, locals, stack, this_uninitialized });
        }
        Ok(frames)
    }

    fn next_locals(&mut self, previous: Rc<[Type]>, frame: &StackMapFrame, starts: &Starts) -> Checked<Rc<[Type]>> {
        let mut locals = match frame.shape {
            FrameShape::Same => return Ok(previous),
            FrameShape::Chop(count) => {
                let mut values = (0..previous.len()).rev().filter(|&slot| previous[slot] != Type::Second);
                return match values.nth(usize::from(count) - 1) {
                    Some(length) => Ok(previous[..length].into()),
                    None => malformed(StackMapError("bad type array size")),
                };
            }
            FrameShape::Append => previous.to_vec(),
            FrameShape::Full => Vec::with_capacity(frame.locals.len()),
        };
        self.declare(&mut locals, &frame.locals, self.method.max_locals, starts)?;
        Ok(locals.into())
    }

    fn declare(&mut self, slots: &mut Vec<Type>, entries: &[FrameType], limit: u16, starts: &Starts) -> Checked {
        for &entry in entries {
            let is_new = |bci: u16| starts.contains(bci) && self.method.bytecode[usize::from(bci)] == Opcode::New as u8;
            let value = match entry {
                FrameType::Top => Type::Top,
                FrameType::Int => Type::Int,
                FrameType::Float => Type::Float,
                FrameType::Double => Type::Double,
                FrameType::Long => Type::Long,
                FrameType::Null => Type::Null,
                FrameType::UninitializedThis => Type::UninitializedThis,
                FrameType::Object(class) if self.pool().tag(class) == Tag::Class => self.types.class_at(class),
                FrameType::Object(_) => return Err(Fault::Undecodable(StackMapError("bad class index")).into()),
                FrameType::Uninitialized(bci) if is_new(bci) => Type::Uninitialized(bci),
                FrameType::Uninitialized(_) => return malformed(StackMapError("bad offset for Uninitialized")),
            };
            append(slots, value);
        }
        if slots.len() > limit.into() { malformed(StackMapError("bad type array size")) } else { Ok(()) }
    }
}
