//! The types in the locals and on the operand stack, and the machine's checked access to them.

use super::execute::Machine;
use super::subroutines::Visits;
use super::types::Type;
use super::{Checked, Reason, reject_for, require};
use crate::{Kind, StackOp};

/// A long or a double is followed by [`Type::Second`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Frame {
    /// Locals past the end are `Top`.
    pub locals: Vec<Type>,
    pub stack: Vec<Type>,
    /// A constructor has yet to call another one.
    pub this_uninitialized: bool,
    pub visits: Visits,
}

/// Appends a value's slots.
#[inline]
pub(super) fn append(slots: &mut Vec<Type>, value: Type) {
    slots.push(value);
    if value.is_wide() {
        slots.push(Type::Second);
    }
}

impl Frame {
    #[inline]
    pub fn local(&self, index: usize) -> Type {
        self.locals.get(index).copied().unwrap_or(Type::Top)
    }

    /// Takes over another frame's contents without allocating.
    pub fn assign(&mut self, other: &Frame) {
        self.locals.clone_from(&other.locals);
        self.stack.clone_from(&other.stack);
        self.this_uninitialized = other.this_uninitialized;
        self.visits.clone_from(&other.visits);
    }

    pub fn replace(&mut self, old: Type, new: Type) {
        self.stack.iter_mut().filter(|slot| **slot == old).for_each(|slot| *slot = new);
        for index in 0..self.locals.len() {
            if self.locals[index] == old {
                self.locals[index] = new;
                self.visits.note_access(index..index + 1);
            }
        }
    }
}

const LOCALS_OVERFLOW: &str = "Local variable table overflow";
pub(super) const BAD_OPERAND: &str = "Bad type on operand stack";

impl Machine<'_, '_> {
    #[cold]
    fn wrong_type<T>(&self, message: &str, found: &str, place: String, expected: &str) -> Checked<T> {
        let text = format!("Type {found} (current frame, {place}) is not assignable to {expected}");
        reject_for(message, Reason::with_frame(text))
    }

    /// For the value that was just popped. Its last slot is the one at fault.
    #[cold]
    pub fn bad_operand<T>(&self, message: &str, found: Type, expected: &str) -> Checked<T> {
        let last = usize::from(found.is_wide());
        let place = format!("stack[{}]", self.frame.stack.len() + last);
        self.wrong_type(message, &self.types.display_slot(&[found, Type::Second], last), place, expected)
    }

    /// For the value that was just popped, where no one type was expected.
    #[cold]
    pub fn invalid_operand<T>(&self, message: &str, found: Type) -> Checked<T> {
        let (found, index) = (self.types.display(found), self.frame.stack.len());
        reject_for(message, Reason::with_frame(format!("Invalid type: {found} (current frame, stack[{index}])")))
    }

    #[inline]
    fn check_height(&self) -> Checked {
        if self.frame.stack.len() <= self.method.max_stack.into() {
            return Ok(());
        }
        reject_for("Operand stack overflow", Reason::with_frame("Exceeded max stack size."))
    }

    /// The writer knows too few classes to tell whether one reference type fits another.
    #[inline]
    pub fn is_assignable(&mut self, from: Type, to: Type) -> Checked<bool> {
        if self.class.is_none() && from.is_initialized_reference() && to.is_initialized_reference() {
            return Ok(true);
        }
        self.types.is_assignable(from, to)
    }

    #[inline]
    pub fn push(&mut self, value: Type) -> Checked {
        append(&mut self.frame.stack, value);
        self.check_height()
    }

    #[inline]
    pub fn pop_slot(&mut self) -> Checked<Type> {
        let underflow = || reject_for("Operand stack underflow", Reason::with_frame("Attempt to pop empty stack."));
        self.frame.stack.pop().map_or_else(underflow, Ok)
    }

    #[inline]
    fn pop_value(&mut self) -> Checked<Type> {
        match self.pop_slot()? {
            Type::Second => self.pop_slot(),
            value => Ok(value),
        }
    }

    #[inline]
    pub fn pop(&mut self, expected: Type) -> Checked<Type> {
        let found = self.pop_value()?;
        if self.is_assignable(found, expected)? {
            Ok(found)
        } else if expected.is_wide() && !found.is_wide() && self.opcode().length() == Some(1) {
            // For the simple instructions HotSpot reports the slot below.
            let below = self.pop_value()?;
            self.bad_operand(BAD_OPERAND, below, &self.types.display(expected))
        } else {
            self.bad_operand(
                BAD_OPERAND,
                found,
                &self.types.display_slot(&[expected, Type::Second], expected.is_wide().into()),
            )
        }
    }

    /// Pops any reference, initialized or not.
    pub fn pop_reference(&mut self) -> Checked<Type> {
        let found = self.pop_value()?;
        if found.is_reference() { Ok(found) } else { self.bad_operand(BAD_OPERAND, found, "reference type") }
    }

    pub fn shuffle(&mut self, operation: StackOp) -> Checked {
        let (pops, pushes) = operation.shuffle();
        let mut popped = [Type::Top; 4];
        for slot in popped[..pops].iter_mut().rev() {
            *slot = self.pop_slot()?;
        }
        // Slots are moved in groups that start at the deepest slot and at the first one pushed; neither may split a value.
        let splits = [0, pushes.first().copied().unwrap_or(0)].iter().any(|&start| popped[start] == Type::Second);
        require(!splits && !popped[..pops].contains(&Type::Top), BAD_OPERAND)?;
        self.frame.stack.extend(pushes.iter().map(|&from| popped[from]));
        self.check_height()
    }

    #[inline]
    pub fn load(&self, kind: Kind, local: u16) -> Checked<Type> {
        self.check_local(
            kind,
            local,
            if kind.slots() == 1 { LOCALS_OVERFLOW } else { "get long/double overflows locals" },
        )?;
        let found = self.frame.local(local.into());
        match kind {
            Kind::Reference if found.is_reference() => Ok(found),
            _ if found == Type::of(kind) => Ok(found),
            _ => {
                let expected =
                    if kind == Kind::Reference { "reference type".into() } else { self.types.display(Type::of(kind)) };
                let found = self.types.display_slot(&self.frame.locals, local.into());
                self.wrong_type("Bad local variable type", &found, format!("locals[{local}]"), &expected)
            }
        }
    }

    pub fn store(&mut self, kind: Kind, local: u16, value: Type) -> Checked {
        self.check_local(kind, local, LOCALS_OVERFLOW)?;
        let (first, locals) = (usize::from(local), &mut self.frame.locals);
        let last = first + usize::from(value.is_wide());
        if locals.len() <= last {
            locals.resize(last + 1, Type::Top);
        }
        // Overwriting half of a long or a double destroys the other half.
        if locals[first] == Type::Second {
            locals[first - 1] = Type::Top;
        }
        if locals[last].is_wide() {
            locals[last + 1] = Type::Top;
        }
        locals[last] = Type::Second;
        locals[first] = value;
        Ok(())
    }
}
