//! Inference through `jsr` and `ret` (JVMS 4.10.2.5).
//!
//! A subroutine has one frame for all its callers. When it returns, the locals that it has accessed have the types of
//! that frame, and the others those that each caller had.

use super::frame::Frame;
use super::types::Type;
use super::{Checked, reject, require};
use std::collections::BTreeMap;

/// The subroutines that a frame is inside of, on all paths.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Visits {
    /// Outermost first.
    entries: Vec<u16>,
    /// For each local, how many of them, from the outermost on, have accessed it. Zero past the end.
    depths: Vec<u16>,
}

impl Visits {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Gives the return address.
    pub fn enter(&mut self, entry: u32) -> Checked<Type> {
        require(!self.entries.contains(&(entry as u16)), "Recursive call to jsr entry")?;
        self.entries.push(entry as u16);
        Ok(Type::ReturnAddress(entry as u16))
    }

    pub fn note_access(&mut self, locals: std::ops::Range<usize>) {
        if !self.is_empty() {
            self.depths.resize(self.depths.len().max(locals.end), 0);
            self.depths[locals].fill(self.entries.len() as u16);
        }
    }

    fn depth(&self, local: usize) -> usize {
        self.depths.get(local).map_or(0, |&depth| depth.into())
    }

    /// Keeps the subroutines that both have in the same order. Returns whether anything has changed.
    pub fn merge(&mut self, other: &Visits) -> bool {
        // Their positions in both lists.
        let mut shared: Vec<(usize, usize)> = Vec::new();
        for (own, entry) in self.entries.iter().enumerate() {
            let start = shared.last().map_or(0, |last| last.1 + 1);
            shared.extend(other.entries[start..].iter().position(|it| it == entry).map(|at| (own, start + at)));
        }
        let depth = |local| shared.partition_point(|at| at.0 < self.depth(local) || at.1 < other.depth(local)) as u16;
        let depths: Vec<u16> = (0..self.depths.len().max(other.depths.len())).map(depth).collect();
        let changed = shared.len() < self.entries.len()
            || depths.iter().enumerate().any(|(local, &depth)| usize::from(depth) != self.depth(local));
        *self = Visits { entries: shared.iter().map(|at| self.entries[at.0]).collect(), depths };
        changed
    }

    fn outermost(&self, count: usize) -> Visits {
        let depths = self.depths.iter().map(|&depth| depth.min(count as u16)).collect();
        Visits { entries: self.entries[..count].to_vec(), depths }
    }
}

impl Frame {
    /// No uninitialized object goes into a subroutine or comes out of one.
    pub fn lose_new_objects(&mut self) {
        let slots = self.locals.iter_mut().chain(&mut self.stack);
        slots.filter(|slot| matches!(slot, Type::Uninitialized(_))).for_each(|slot| *slot = Type::Lost);
    }

    /// This frame as it is back at a `jsr` that had the locals `outside`.
    fn returned(&self, entry: u32, outside: &[Type]) -> Checked<Frame> {
        let Some(depth) = self.visits.entries.iter().rposition(|&other| u32::from(other) == entry) else {
            return reject("Illegal return from subroutine");
        };
        let slot = |index: usize| match self.visits.depth(index) > depth {
            true => self.local(index),
            false => outside.get(index).copied().unwrap_or(Type::Top),
        };
        let whole = |index: usize| match slot(index) {
            first if first.is_wide() && slot(index + 1) != Type::Second => Type::Top,
            Type::Second if !slot(index - 1).is_wide() => Type::Top,
            value => value,
        };
        let locals = (0..self.locals.len().max(outside.len())).map(whole).collect();
        Ok(Frame { locals, stack: self.stack.clone(), visits: self.visits.outermost(depth), ..*self })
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
