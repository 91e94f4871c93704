//! Inference through `jsr` and `ret` (JVMS 4.10.2.5).
//!
//! A subroutine has one frame for all its callers. When it returns, the locals that it has accessed have the types of
//! that frame, and the others those that each caller had.

use super::frame::Frame;
use super::types::Type;
use super::{Checked, reject, require};
use std::collections::{BTreeMap, BTreeSet};

/// A subroutine that a frame is inside of, on all paths.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Visit {
    entry: u32,
    accessed: BTreeSet<usize>,
}

impl Frame {
    pub fn note_access(&mut self, locals: std::ops::Range<usize>) {
        self.visits.iter_mut().for_each(|visit| visit.accessed.extend(locals.clone()));
    }

    /// Keeps the visits that both frames have in the same order. Returns whether that is news.
    pub fn merge_visits(&mut self, incoming: &Frame) -> bool {
        let (before, mut rest) = (self.visits.clone(), &incoming.visits[..]);
        self.visits.retain_mut(|visit| {
            let Some(at) = rest.iter().position(|other| other.entry == visit.entry) else { return false };
            visit.accessed.extend(&rest[at].accessed);
            rest = &rest[at + 1..];
            true
        });
        self.visits != before
    }

    /// No uninitialized object goes into a subroutine or comes out of one.
    pub fn lose_new_objects(&mut self) {
        let slots = self.locals.iter_mut().chain(&mut self.stack);
        slots.filter(|slot| matches!(slot, Type::Uninitialized(_))).for_each(|slot| *slot = Type::Lost);
    }

    pub fn enter_subroutine(&mut self, entry: u32) -> Checked<Type> {
        require(self.visits.iter().all(|visit| visit.entry != entry), "Recursive call to jsr entry")?;
        self.visits.push(Visit { entry, accessed: BTreeSet::new() });
        Ok(Type::ReturnAddress(entry as u16))
    }

    /// This frame as it is back at a `jsr` that had the locals `outside`.
    fn returned(&self, entry: u32, outside: &[Type]) -> Checked<Frame> {
        let Some(depth) = self.visits.iter().rposition(|visit| visit.entry == entry) else {
            return reject("Illegal return from subroutine");
        };
        let slot = |index: usize| match self.visits[depth].accessed.contains(&index) {
            true => self.local(index),
            false => outside.get(index).copied().unwrap_or(Type::Top),
        };
        let whole = |index: usize| match slot(index) {
            first if first.is_wide() && slot(index + 1) != Type::Second => Type::Top,
            Type::Second if !slot(index - 1).is_wide() => Type::Top,
            value => value,
        };
        let locals = (0..self.locals.len().max(outside.len())).map(whole).collect();
        Ok(Frame { locals, stack: self.stack.clone(), visits: self.visits[..depth].to_vec(), ..*self })
    }
}

#[derive(Default)]
struct Call {
    /// Once it has been reached.
    locals: Option<Vec<Type>>,
    /// The one `ret` that leads back to it.
    ret: Option<u32>,
}

/// Every `jsr` of a method, reachable or not, by its target and by the index that it returns to.
#[derive(Default)]
pub(super) struct Calls(BTreeMap<(u32, u32), Call>);

impl Calls {
    pub fn add(&mut self, entry: u32, next: u32) {
        self.0.insert((entry, next), Call::default());
    }

    /// Gives the `ret` that has to be executed again, if one has been found.
    pub fn reach(&mut self, entry: u32, next: u32, frame: &Frame) -> Option<u32> {
        let call = self.0.get_mut(&(entry, next))?;
        call.locals = Some(frame.locals.clone());
        call.ret
    }

    /// Where the `ret` at `bci` leads, each with the frame there unless that `jsr` has yet to be reached.
    pub fn leave(&mut self, bci: u32, local: u16, frame: &Frame) -> Checked<Vec<(u32, Option<Frame>)>> {
        let Type::ReturnAddress(entry) = frame.local(local.into()) else {
            return reject(format!("Register {local} does not contain return address"));
        };
        let entry = u32::from(entry);
        let back_to = |(&(_, next), call): (&(u32, u32), &mut Call)| {
            require(*call.ret.get_or_insert(bci) == bci, "Multiple returns to single jsr")?;
            Ok((next, call.locals.as_ref().map(|outside| frame.returned(entry, outside)).transpose()?))
        };
        self.0.range_mut((entry, 0)..(entry + 1, 0)).rev().map(back_to).collect()
    }
}
