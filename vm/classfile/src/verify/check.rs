//! Verification by type checking (JVMS 4.10.1): one pass over the code, against its declared frames.

use super::execute::Machine;
use super::frame::{Frame, append};
use super::operands::Starts;
use super::types::Type;
use super::{Checked, Fault, malformed, reject, require};
use crate::{Code, FrameShape, FrameType, Opcode, StackMapError, StackMapFrame, Tag, stack_map_entries};
use std::rc::Rc;

/// A declared frame. Runs of frames with the same locals share them.
struct Declared {
    bci: u32,
    locals: Rc<[Type]>,
    stack: Vec<Type>,
    this_uninitialized: bool,
}

fn declared_at(frames: &[Declared], bci: u32) -> Option<&Declared> {
    frames.binary_search_by_key(&bci, |frame| frame.bci).ok().map(|index| &frames[index])
}

impl Machine<'_, '_> {
    pub fn check(&mut self, code: &Code) -> Checked {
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
                require(!flows_in || self.fits(declared, None)?, "Instruction type does not match stack map")?;
                let Frame { locals, stack, this_uninitialized } = &mut self.frame;
                declared.locals[..].clone_into(locals);
                stack.clone_from(&declared.stack);
                *this_uninitialized = declared.this_uninitialized;
            } else {
                require(flows_in, "Expecting a stack map frame")?;
            }
            let (instruction, next) = self.checked_instruction()?;
            let was_uninitialized = self.frame.this_uninitialized;
            self.check_handlers(&frames, was_uninitialized)?;
            self.execute(&instruction)?;
            if !self.method.handlers.is_empty() && self.initializes(&instruction) {
                self.check_handlers(&frames, was_uninitialized)?;
            }
            let mut outcome = Ok(());
            instruction.for_each_target(|target| {
                if outcome.is_ok() {
                    outcome = self.check_jump(&frames, target);
                }
            });
            outcome?;
            (flows_in, self.bci) = (instruction.falls_through(), next);
        }
        require(!flows_in, "Control flow falls through code end")
    }

    /// Whether the current frame may flow into `target`, with its stack replaced by an exception if one is given.
    fn fits(&mut self, target: &Declared, exception: Option<Type>) -> Checked<bool> {
        let stack = if exception.is_some() { exception.as_slice() } else { &self.frame.stack };
        if stack.len() != target.stack.len() {
            return Ok(false);
        }
        let locals = target.locals.iter().enumerate().map(|(index, &to)| (self.frame.local(index), to));
        for (from, to) in locals.chain(stack.iter().copied().zip(target.stack.iter().copied())) {
            if !self.types.is_assignable(from, to)? {
                return Ok(false);
            }
        }
        Ok(target.this_uninitialized || !self.frame.this_uninitialized)
    }

    fn check_jump(&mut self, frames: &[Declared], target: u32) -> Checked {
        let Some(declared) = declared_at(frames, target) else {
            return reject(format!("Expecting a stackmap frame at branch target {}", target as i32));
        };
        if !self.fits(declared, None)? {
            return reject(format!("Inconsistent stackmap frames at branch target {target}"));
        }

        Ok(())
    }

    fn check_handlers(&mut self, frames: &[Declared], this_uninitialized: bool) -> Checked {
        let bci = self.bci;
        for handler in self.method.handlers.iter().filter(|handler| handler.covers(bci)) {
            let Some(declared) = declared_at(frames, handler.handler.into()) else {
                return reject(format!("Expecting a stackmap frame at branch target {}", handler.handler));
            };
            let caught = self.caught(handler);
            if !self.fits(declared, Some(caught))? || (this_uninitialized && !declared.this_uninitialized) {
                return reject(format!("Stack map does not match the one at exception handler {}", handler.handler));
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
            require(starts.contains(entry.bci), "StackMapTable error: bad offset")?;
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
