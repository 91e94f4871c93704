//! Chooses rows of the table, and fills their holes.

use super::Generator;
use super::shapes::Topic;
use super::table::{Hole, Operation, Purpose, Role, TABLE};
use crate::expr::{Expr, Prim, Type};
use crate::print::words;

/// Operands that read variables are operations too, so depth alone would not end a nesting.
const MOST_OPEN_OPERATIONS: u32 = 6;

/// Lengths on both sides of those at which copies, comparisons and searches change to wider steps.
const EXTENTS: [i32; 6] = [8, 20, 36, 72, 140, 300];

/// How the operands of an operation are drawn.
#[derive(Clone, Copy)]
pub struct Drawing {
    /// The least length of its arrays, strings and buffers.
    pub extent: i32,
    /// The depth of its operands.
    pub depth: u32,
}

impl Generator<'_, '_> {
    /// An operation that this case has switched on, that fits here and that passes the test.
    pub(super) fn choose(&mut self, extent: i32, test: impl Fn(&Operation) -> bool) -> Option<&'static Operation> {
        if self.open_operations >= MOST_OPEN_OPERATIONS {
            return None;
        }
        let (release, is_risky, budget) = (self.options.release, self.frame.is_risky, self.step_limit / self.weight);
        let in_initializer = self.in_initializer;
        let fits = |operation: &Operation| {
            operation.since <= release
                && !(in_initializer && operation.topic == Topic::Threads)
                && (is_risky || operation.purpose != Purpose::Throws)
                && operation.cost(extent) <= budget.max(5)
                && test(operation)
        };
        let sections = TABLE.sections.iter().zip(&self.policy.section_weights);
        let section_weights: Vec<u32> = sections
            .map(|(section, &weight)| {
                let mut operations = section.rows.iter().flat_map(|row| &row.variants);
                if weight > 0 && operations.any(&fits) { weight } else { 0 }
            })
            .collect();
        if section_weights.iter().all(|&weight| weight == 0) {
            return None;
        }
        let section = self.weighted(&section_weights);
        let rows = &TABLE.sections[section].rows;
        let weighted_rows = rows.iter().zip(&self.policy.row_weights[section]);
        let row_weights: Vec<u32> =
            weighted_rows.map(|(row, &weight)| if row.variants.iter().any(&fits) { weight } else { 0 }).collect();
        let row = &rows[self.weighted(&row_weights)];
        let variants: Vec<&Operation> = row.variants.iter().filter(|operation| fits(operation)).collect();
        Some(self.pick(&variants))
    }

    /// One of the operations that the generator cannot do without, whatever the case has switched on.
    pub(super) fn essential(&mut self, purpose: Purpose, test: impl Fn(&Operation) -> bool) -> &'static Operation {
        let fits = |each: &&Operation| each.purpose == purpose && self.since(each.since) && test(each);
        let fitting: Vec<_> = TABLE.operations().filter(fits).collect();
        self.pick(&fitting)
    }

    /// Mostly the length of the case's ordinary arrays, so that variables fit.
    pub(super) fn extent(&mut self) -> i32 {
        if self.percent(60) { self.policy.array_length } else { self.pick(&EXTENTS) }
    }

    /// An operation whose result is of this type after promotion.
    pub(super) fn tabled_value(&mut self, prim: Prim, depth: u32) -> Option<Expr> {
        let extent = self.extent();
        let operation = self.choose(extent, |each| each.result.prim().map(Prim::promoted) == Some(prim))?;
        Some(self.apply(operation, Drawing { extent, depth: depth - 1 }, |_, _, _| None))
    }

    /// Writes an operation. `given` may supply the operand for a position and its hole, and the others are drawn.
    pub(super) fn apply(
        &mut self,
        operation: &Operation,
        drawing: Drawing,
        mut given: impl FnMut(&mut Self, usize, &Hole) -> Option<Expr>,
    ) -> Expr {
        self.require(operation, drawing.extent);
        self.open_operations += 1;
        let was_polymorphic = self.frame.in_polymorphic_call;
        self.frame.in_polymorphic_call |= operation.topic == Topic::Dynamic;

        let constant_position = self.constant_position(operation);
        let mut operands: Vec<Expr> = Vec::new();
        for (position, hole) in operation.holes.iter().enumerate() {
            let depth = if operation.is_repeated(position) { 0 } else { drawing.depth };
            let operand = match hole.role {
                Role::Same(earlier) => operands[earlier].clone(),
                _ if let Some(operand) = given(self, position, hole) => operand,
                _ if constant_position == Some(position) => self.operand_constant(hole.prim()),
                _ => self.operand(hole, Drawing { depth, ..drawing }),
            };
            // `x - x` would hide `x`.
            let cancels = hole.role == Role::Any && hole.ty.prim().is_some() && operands.last() == Some(&operand);
            operands.push(if cancels { self.constant(hole.prim()) } else { operand });
        }
        self.maybe_spoil(operation, &mut operands, drawing.extent);

        self.frame.in_polymorphic_call = was_polymorphic;
        self.open_operations -= 1;
        operation.with(operands)
    }

    /// Which operand is to be a constant, if there is another that is not.
    fn constant_position(&mut self, operation: &Operation) -> Option<usize> {
        let is_free = |&position: &usize| {
            let hole = &operation.holes[position];
            hole.role == Role::Any && hole.ty.prim().is_some()
        };
        let free: Vec<usize> = (0..operation.holes.len()).filter(is_free).collect();
        if free.len() < 2 || !self.percent(35) {
            return None;
        }
        if self.percent(70) { free.last().copied() } else { Some(self.pick(&free)) }
    }

    /// Books an operation's steps, and declares what it relies on.
    pub(super) fn require(&mut self, operation: &Operation, extent: i32) {
        self.steps += operation.cost(extent) * self.weight;
        self.used_shapes.insert(operation.section);
        if operation.purpose == Purpose::Throws {
            self.may_throw("RuntimeException");
        }
        self.declare_names_in(&operation.text, "");
    }

    /// What a constant needs is declared first, and so is initialized first.
    pub(super) fn declare_names_in(&mut self, text: &str, own_name: &str) {
        for word in words(text).filter(|&word| word != own_name) {
            if let Some(declaration) = TABLE.declarations.get(word).filter(|_| !self.has_member(word)) {
                self.declare_names_in(declaration, word);
                self.support(word, declaration);
            }
        }
    }

    /// The value of a constant, in a form that a compiler sees through only after some optimization.
    pub(super) fn late(&mut self, constant: Expr) -> Expr {
        let ty = Type::from(constant.prim().promoted());
        let identity = self.essential(Purpose::Identity, |each| each.result == ty);
        self.require(identity, 0);
        identity.with(vec![constant.clone().cast(ty)]).cast(constant.ty)
    }

    pub(super) fn maybe_late(&mut self, constant: Expr) -> Expr {
        let is_late = constant.prim() != Prim::Boolean && self.percent(self.policy.late_percent);
        if is_late { self.late(constant) } else { constant }
    }
}
