//! What the checks and branches on the way to the current block have shown about values.

use super::{Emitter, Range};
use crate::Pass;
use crate::ir::*;

/// How many facts about one value a query looks at, which keeps compile time linear.
const MAX_SEARCH: usize = 24;

#[derive(Clone, Copy)]
enum Fact {
    Range(Range),
    Stamp(Stamp),
}

/// A fact that holds in the rest of a block and in all that it dominates. It includes the older facts that held there.
struct Scoped {
    fact: Fact,
    block: Block,
    older: Option<u32>,
}

#[derive(Clone, Copy, Default)]
struct About {
    /// What holds wherever the value is used.
    range: Option<Range>,
    newest: Option<u32>,
}

#[derive(Default)]
pub(super) struct Facts {
    values: Vec<About>,
    scoped: Vec<Scoped>,
}

impl Facts {
    fn about(&mut self, value: Value) -> &mut About {
        if self.values.len() <= value.index() {
            self.values.resize(value.index() + 64, About::default());
        }
        &mut self.values[value.index()]
    }
}

impl Emitter<'_> {
    fn fact(&self, value: Value) -> Option<Fact> {
        let (here, scoped) = (self.block?, &self.facts.scoped);
        let newest = self.facts.values.get(value.index())?.newest;
        std::iter::successors(newest, |&index| scoped[index as usize].older)
            .take(MAX_SEARCH)
            .map(|index| &scoped[index as usize])
            .find(|scoped| self.dominators.dominates(scoped.block, here))
            .map(|scoped| scoped.fact)
    }

    fn record(&mut self, value: Value, fact: Fact) {
        if let Some(block) = self.block
            && self.compilation.runs(Pass::DominatedChecks)
        {
            let index = self.facts.scoped.len() as u32;
            let older = self.facts.about(value).newest.replace(index);
            self.facts.scoped.push(Scoped { fact, block, older });
        }
    }

    pub fn define_range(&mut self, value: Value, range: Range) {
        self.facts.about(value).range = Some(range);
    }

    /// The range of an integer here.
    pub fn range(&self, value: Value) -> Range {
        if let Some(constant) = self.graph.as_integer(value) {
            return Range::new(constant, constant);
        }
        match self.fact(value) {
            Some(Fact::Range(range)) => range,
            _ => (self.facts.values.get(value.index()).and_then(|about| about.range))
                .unwrap_or(Range::full(self.graph[value].ty)),
        }
    }

    /// The stamp of a reference here.
    pub fn stamp(&self, value: Value) -> Stamp {
        if let Some(object) = self.as_object(value) {
            return Stamp::exactly(self.compilation.runtime.class_of(object));
        }
        match self.fact(value) {
            Some(Fact::Stamp(stamp)) => stamp,
            _ => self.graph[value].stamp,
        }
    }

    pub fn is_null(&self, value: Value) -> bool {
        self.graph[value].op == Op::Const(Constant::Null)
    }

    /// Whether a reference is known to be null or an instance of the class.
    pub fn is_within(&self, value: Value, class: ClassId) -> bool {
        self.stamp(value).class.is_some_and(|known| self.compilation.runtime.is_subclass(known, class))
    }

    /// The outcome of a condition, if it is decided.
    pub fn known(&self, condition: Value) -> Option<bool> {
        let (condition, holds) = self.strip_negation(condition, true);
        match self.range(condition) {
            Range { low: 0, high: 0 } => Some(!holds),
            range if !range.contains(0) => Some(holds),
            _ => None,
        }
    }

    /// A condition and outcome that mean the same as the given ones.
    pub(super) fn strip_negation(&self, condition: Value, holds: bool) -> (Value, bool) {
        let node = &self.graph[condition];
        match (node.op, &node.args[..]) {
            (Op::Binary(Binary::Xor), &[inner, one])
                if self.graph.as_integer(one) == Some(1) && self.range(inner).within(Range::BOOLEAN) =>
            {
                (inner, !holds)
            }
            _ => (condition, holds),
        }
    }

    /// Draws the conclusions from the outcome of a condition.
    pub fn assume(&mut self, condition: Value, holds: bool) {
        match holds {
            true => self.exclude(condition, 0),
            false => self.narrow_range(condition, Range::new(0, 0)),
        }
        let node = &self.graph[condition];
        let (op, &[x, y]) = (node.op, &node.args[..]) else { return };
        match (op, self.graph[x].ty) {
            (Op::Compare(relation), Type::I32 | Type::I64) => self.assume_order(relation, x, y, holds),
            (Op::Compare(_), Type::Ref) if holds => self.narrow_stamp(x, self.stamp(y)),
            (Op::Compare(_), Type::Ref) if self.is_null(y) => self.narrow_stamp(x, Stamp::NON_NULL),
            (Op::IsSubclass, _) if holds => {
                if let (Some((object, _)), Some(class)) = (self.operands(x, Op::ClassOf), self.as_class(y)) {
                    self.narrow_stamp(object, self.compilation.bound(class));
                }
            }
            (Op::InstanceOf(if_null), _) => {
                let class = self.as_class(y).filter(|_| holds);
                let stamp = class.map_or(Stamp::default(), |class| self.compilation.bound(class));
                self.narrow_stamp(x, Stamp { non_null: holds != if_null, ..stamp });
            }
            _ => {}
        }
    }

    fn assume_order(&mut self, relation: Relation, x: Value, y: Value, holds: bool) {
        let (left, right) = (self.range(x), self.range(y));
        match (relation, holds) {
            (Relation::Eq, true) => {
                self.narrow_range(x, right);
                self.narrow_range(y, left);
                if let (Op::ClassOf, Some(class)) = (self.graph[x].op, self.as_class(y)) {
                    self.narrow_stamp(self.graph[x].args[0], Stamp::exactly(class));
                }
            }
            (Relation::Eq, false) if right.low == right.high => self.exclude(x, right.low),
            (Relation::Lt, true) => {
                self.narrow_range(x, Range::new(i64::MIN, right.high.saturating_sub(1)));
                self.narrow_range(y, Range::new(left.low.saturating_add(1), i64::MAX));
            }
            (Relation::Lt, false) => {
                self.narrow_range(x, Range::new(right.low, i64::MAX));
                self.narrow_range(y, Range::new(i64::MIN, left.high));
            }
            (Relation::Below, true) if right.low >= 0 => {
                self.narrow_range(x, Range::new(0, right.high - 1));
                self.narrow_range(y, Range::new(left.low.max(0).saturating_add(1), i64::MAX));
            }
            _ => {}
        }
    }

    fn exclude(&mut self, value: Value, excluded: i64) {
        let range = self.range(value);
        if range.low == excluded {
            self.narrow_range(value, Range::new(excluded.saturating_add(1), range.high));
        } else if range.high == excluded {
            self.narrow_range(value, Range::new(range.low, excluded.saturating_sub(1)));
        }
    }

    pub fn narrow_range(&mut self, value: Value, to: Range) {
        let known = self.range(value);
        if let Some(range) = known.intersection(to).filter(|&range| range != known) {
            self.record(value, Fact::Range(range));
        }
    }

    pub fn narrow_stamp(&mut self, value: Value, to: Stamp) {
        let known = self.stamp(value);
        let stamp = self.intersect(known, to);
        if stamp != known && self.graph.as_constant(value).is_none() {
            self.record(value, Fact::Stamp(stamp));
        }
    }

    /// The best stamp for a reference that has both.
    pub(super) fn intersect(&self, a: Stamp, b: Stamp) -> Stamp {
        let runtime = self.compilation.runtime;
        let better = match (a.class, b.class) {
            (Some(_), Some(_)) if a.exact || b.exact => {
                if a.exact {
                    a
                } else {
                    b
                }
            }
            (Some(x), Some(y)) if x == y || runtime.is_subclass(x, y) => a,
            (Some(x), Some(y)) if runtime.class(y).access.is_interface() && !runtime.is_subclass(y, x) => a,
            (Some(_), None) => a,
            _ => b,
        };
        Stamp { non_null: a.non_null || b.non_null, ..better }
    }

    /// A stamp for a reference that has one of the two.
    pub fn union(&self, a: Stamp, b: Stamp) -> Stamp {
        let runtime = self.compilation.runtime;
        let class = a.class.zip(b.class).and_then(|(x, y)| {
            [(x, y), (y, x)].into_iter().find(|&(sub, of)| runtime.is_subclass(sub, of)).map(|pair| pair.1)
        });
        Stamp { non_null: a.non_null && b.non_null, class, exact: a.exact && b.exact && a.class == b.class }
    }
}
