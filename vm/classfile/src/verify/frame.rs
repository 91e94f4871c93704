//! The types in the locals and on the operand stack, and the machine's checked access to them.

use super::execute::Machine;
use super::types::Type;
use super::{Checked, Fault, reject, require};
use crate::{Kind, StackOp};

/// A long or a double is followed by [`Type::Second`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Frame {
    /// Locals past the end are `Top`.
    pub locals: Vec<Type>,
    pub stack: Vec<Type>,
    /// A constructor has yet to call another one.
    pub this_uninitialized: bool,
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
    }

    pub fn replace(&mut self, old: Type, new: Type) {
        self.locals.iter_mut().chain(&mut self.stack).filter(|slot| **slot == old).for_each(|slot| *slot = new);
    }
}

pub(super) const BAD_OPERAND: &str = "Bad type on operand stack";

impl Machine<'_, '_> {
    #[cold]
    pub fn mismatch<T>(&self, message: &str, found: Type, place: String, expected: &str) -> Checked<T> {
        let reason =
            format!("Type {} (current frame, {place}) is not assignable to {expected}", self.types.display(found));
        Err(Box::new(Fault::Verify { message: message.into(), reason: Some(reason) }))
    }

    #[cold]
    fn bad_operand<T>(&self, found: Type, expected: &str) -> Checked<T> {
        self.mismatch(BAD_OPERAND, found, format!("stack[{}]", self.frame.stack.len()), expected)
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
        require(self.frame.stack.len() <= self.method.max_stack.into(), "Operand stack overflow")
    }

    #[inline]
    pub fn pop_slot(&mut self) -> Checked<Type> {
        self.frame.stack.pop().map_or_else(|| reject("Operand stack underflow"), Ok)
    }

    #[inline]
    pub fn pop(&mut self, expected: Type) -> Checked<Type> {
        let mut found = self.pop_slot()?;
        if found == Type::Second {
            found = self.pop_slot()?;
        }
        if self.is_assignable(found, expected)? {
            Ok(found)
        } else {
            self.bad_operand(found, &self.types.display(expected))
        }
    }

    /// Pops any reference, initialized or not.
    pub fn pop_reference(&mut self) -> Checked<Type> {
        let found = self.pop_slot()?;
        if found.is_reference() { Ok(found) } else { self.bad_operand(found, "reference type") }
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
        require(self.frame.stack.len() <= self.method.max_stack.into(), "Operand stack overflow")
    }

    #[inline]
    pub fn load(&self, kind: Kind, local: u16) -> Checked<Type> {
        let found = self.frame.local(local.into());
        match kind {
            Kind::Reference if found.is_reference() => Ok(found),
            _ if found == Type::of(kind) => Ok(found),
            _ => {
                let expected =
                    if kind == Kind::Reference { "reference type".into() } else { self.types.display(Type::of(kind)) };
                self.mismatch("Bad local variable type", found, format!("locals[{local}]"), &expected)
            }
        }
    }

    pub fn store(&mut self, local: u16, value: Type) {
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
    }
}
