//! Load elimination: what memory is known to hold, and what may change it.

use ijen_classfile::BasicType;
use smallvec::SmallVec;

use super::Emitter;
use crate::Pass;
use crate::compilation::Rewrite;
use crate::ir::*;

/// How many cells are remembered at a time, which keeps compile time linear.
const CAPACITY: usize = 96;

/// How many cells a merge may give a parameter.
const MAX_MERGED: usize = 4;

/// Accesses of different classes never overlap.
type AliasClass = (Place, BasicType);

/// Byte and boolean arrays share their instructions.
pub(super) fn alias_class(access: Access) -> AliasClass {
    (access.place, if access.ty == BasicType::Boolean { BasicType::Byte } else { access.ty })
}

fn is_final(place: Place) -> bool {
    matches!(place, Place::Field(_, _, Trust::Final))
}

/// What some code may change, or make visible from other threads.
#[derive(Clone, Debug, Default)]
pub struct Effects {
    /// Everything but trusted final fields.
    mutable: bool,
    finals: bool,
    elements: bool,
    classes: SmallVec<[AliasClass; 4]>,
}

impl Effects {
    /// The effects of code that is not known yet. Only a constructor writes the final fields of an existing object.
    pub fn unknown(in_constructor: bool) -> Effects {
        Effects { mutable: true, finals: in_constructor, ..Effects::default() }
    }

    pub fn add(&mut self, op: Op) {
        match op {
            Op::Store(access) | Op::InitializingStore(access) | Op::Atomic(_, access) => {
                let is_anywhere = matches!(access.place, Place::Offset | Place::Unsafe);
                self.mutable |= is_anywhere || access.order == Order::Volatile;
                self.elements |= access.place == Place::Buffer;
                // This is how a `putfield` looks before it is linked.
                self.finals |= (access.place, access.order) == (Place::Offset, Order::Volatile);
                if !self.classes.contains(&alias_class(access)) {
                    self.classes.push(alias_class(access));
                }
            }
            Op::Load(access) => self.mutable |= access.order != Order::Plain,
            Op::Call(..) | Op::MonitorEnter | Op::Fence(_) => self.mutable = true,
            Op::Vector(Vector::Store, _) => self.elements = true,
            Op::Kernel(kernel) => self.elements |= kernel.writes(),
            _ => {}
        }
    }

    /// As `may_change`, but a final field is not trusted.
    pub fn may_write(&self, access: Access) -> bool {
        self.mutable || self.may_change(access)
    }

    pub fn may_change(&self, access: Access) -> bool {
        self.classes.contains(&alias_class(access))
            || if is_final(access.place) { self.finals } else { self.mutable }
            || self.elements && access.place == Place::Element
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Cell {
    access: Access,
    address: [Value; 2],
    value: Value,
}

#[derive(Clone, Default)]
pub(super) struct Memory(Vec<Cell>);

impl Memory {
    pub fn forget(&mut self, effects: &Effects) {
        self.0.retain(|cell| !effects.may_change(cell.access));
    }

    fn find(&self, access: Access, address: [Value; 2]) -> Option<Value> {
        self.0.iter().rfind(|cell| cell.address == address && cell.access == access).map(|cell| cell.value)
    }

    /// What this path has for the cell at an index of another, which mostly lies at the same index here.
    fn counterpart(&self, index: usize, cell: Cell) -> Option<Value> {
        let same = self.0.get(index).filter(|own| own.address == cell.address && own.access == cell.access);
        same.map(|own| own.value).or_else(|| self.find(cell.access, cell.address))
    }

    /// The cells that all the paths know but do not agree on, each with its value on every path.
    pub fn disagreements<'m>(paths: impl Iterator<Item = &'m Memory> + Clone) -> Vec<(Cell, Args)> {
        let cells = paths.clone().take(1).flat_map(|first| first.0.iter().enumerate().rev());
        let columns = cells.filter_map(|(index, &cell)| {
            let column: Args = paths.clone().map(|path| path.counterpart(index, cell)).collect::<Option<_>>()?;
            column.iter().any(|&value| value != column[0]).then_some((cell, column))
        });
        columns.take(MAX_MERGED).collect()
    }

    pub fn add(&mut self, cell: Cell, value: Value) {
        if self.0.len() == CAPACITY {
            self.0.remove(0);
        }
        self.0.push(Cell { value, ..cell });
    }

    /// Keeps what also holds on another path.
    pub fn intersect(&mut self, other: &Memory) {
        let mut indices = 0..;
        self.0.retain(|&cell| indices.next().and_then(|index| other.counterpart(index, cell)) == Some(cell.value));
    }
}

/// The address of an access that may be remembered.
fn address(access: Access, args: &[Value]) -> Option<[Value; 2]> {
    match access.place {
        _ if access.order != Order::Plain => None,
        Place::Static(..) => Some([Value::DEAD; 2]),
        Place::Field(..) => Some([args[0], Value::DEAD]),
        Place::Element => Some([args[0], args[1]]),
        Place::Offset | Place::Unsafe | Place::Buffer => None,
    }
}

impl Emitter<'_> {
    /// The value that a load would give.
    pub(super) fn remembered(&self, op: Op, args: &[Value]) -> Option<Value> {
        let Op::Load(access) = op else { return None };
        self.content(access, args).inspect(|_| self.compilation.count(Rewrite::RedundantLoad))
    }

    pub(super) fn content(&self, access: Access, args: &[Value]) -> Option<Value> {
        self.memory.find(access, address(access, args)?)
    }

    /// Applies the effect of a node that was just emitted.
    pub(super) fn remember(&mut self, value: Value) {
        let Node { op, ref args, .. } = self.graph[value];
        let cell = match op {
            Op::Load(access) => address(access, args).map(|address| Cell { access, address, value }),
            Op::Store(access) | Op::InitializingStore(access) => {
                address(access, args).map(|address| Cell { access, address, value: args[args.len() - 1] })
            }
            _ => None,
        };
        let Some(mut cell) = cell else {
            let mut effects = Effects::default();
            effects.add(op);
            return self.memory.forget(&effects);
        };
        if !matches!(op, Op::Load(_)) {
            let mut memory = std::mem::take(&mut self.memory);
            memory.0.retain(|other| !self.may_overlap(&cell, other));
            self.memory = memory;
            cell.value = self.narrow(cell.access.ty, cell.value);
        }
        if self.compilation.runs(Pass::LoadElimination) {
            self.memory.add(cell, cell.value);
        }
    }

    fn may_overlap(&self, a: &Cell, b: &Cell) -> bool {
        let ([object, index], [other, other_index]) = (a.address, b.address);
        alias_class(a.access) == alias_class(b.access)
            && (object == other || !self.are_distinct(object, other))
            && (index == other_index || !self.differ_by_constant(index, other_index))
    }

    fn differ_by_constant(&self, x: Value, y: Value) -> bool {
        let ((x, x_offset), (y, y_offset)) = (self.graph.split_offset(x), self.graph.split_offset(y));
        x == y && x_offset != y_offset
    }
}
