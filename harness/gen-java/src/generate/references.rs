//! Arrays, strings and the table's other objects: as operands, as variables, and in statements of their own.

use super::Generator;
use super::operations::Drawing;
use super::scope::{Holds, Var};
use super::shapes::Topic;
use super::table::{Hole, Operation, Purpose, Role, TABLE};
use crate::expr::{Expr, Op, Prim, Type};

/// A statement of the library may take this many steps, so that long sequences are not left out.
const LIBRARY_STEP_LIMIT: u32 = 3000;

/// Few letters, so that searches succeed. The third and fourth alphabet need two bytes in UTF-8 and in a `String`.
const ALPHABETS: [&[&str]; 4] =
    [&["x", "y"], &["x", "x", "y", " "], &["x", "x", "x", "y", "\\u00e9"], &["x", "x", "x", "y", "\\u20ac"]];

/// Whether values of the type have a length that the extent bounds.
fn is_sequence(ty: &Type) -> bool {
    match ty {
        Type::Class(name) => {
            matches!(name.as_str(), "String" | "StringBuilder" | "ByteBuffer" | "MemorySegment")
                || name.ends_with("Array")
        }
        _ => true,
    }
}

fn primitive_element(ty: &Type) -> Option<Prim> {
    if let Type::Array(element) = ty { element.prim() } else { None }
}

impl Generator<'_, '_> {
    /// An expression of a class or array type.
    pub(super) fn reference(&mut self, ty: &Type, role: Role, drawing: Drawing) -> Expr {
        let Drawing { extent, depth } = drawing;
        let prefers_variable = role == Role::Target || self.percent(if depth == 0 { 80 } else { 45 });
        if role != Role::Fresh
            && prefers_variable
            && let Some(var) = self.fitting_variable(ty, role, extent)
        {
            return var.expr.cast(ty.clone());
        }
        if role == Role::Target
            && let Some(array) = primitive_element(ty).and_then(|prim| self.lasting_array(prim, extent))
        {
            return array.expr;
        }
        if depth == 0 {
            return self.source(ty, role, extent);
        }
        let inner = Drawing { extent, depth: depth - 1 };
        if self.percent(12) {
            let [first, second] = [(); 2].map(|()| self.reference(ty, role, inner));
            return if first == second { first } else { self.any_condition().choose(first, second) };
        }
        match self.choose(extent, |each| each.result == *ty && (role == Role::Part || !each.is_part)) {
            Some(operation) if self.percent(80) => self.apply(operation, inner, |_, _, _| None),
            _ => self.source(ty, role, extent),
        }
    }

    /// A variable that is long enough for the role, and not so long that the operation would be slow.
    fn fitting_variable(&mut self, ty: &Type, role: Role, extent: i32) -> Option<Var> {
        if *ty == "Object".into() && self.percent(40) {
            return self.find(|var| var.expr.ty.prim().is_none());
        }
        let least = if role == Role::Part { 0 } else { extent };
        let array_length = self.policy.array_length;
        let fits = |length: i32| !is_sequence(ty) || (least..=2 * extent).contains(&length);
        self.find(|var| var.expr.ty == *ty && var.least_length(array_length).is_some_and(fits))
    }

    /// A reference that takes no other of its type to make.
    fn source(&mut self, ty: &Type, role: Role, extent: i32) -> Expr {
        if let Some(prim) = primitive_element(ty) {
            return self.shared_table(prim, extent);
        }
        if *ty == "LongUnaryOperator".into() {
            return self.pure_function();
        }
        if *ty == "String".into() {
            let length = if role == Role::Part && self.percent(60) { self.range(0, 5) } else { extent };
            let alphabet = self.pick(&ALPHABETS);
            let text: String = (0..length).map(|_| self.pick(alphabet)).collect();
            return Expr::literal("String", format!("\"{text}\""));
        }
        let source =
            self.essential(Purpose::Source, |each| each.result == *ty && (role == Role::Part || !each.is_part));
        self.apply(source, Drawing { extent, depth: 0 }, |_, _, _| None)
    }

    /// What a variable's state comes to.
    pub(super) fn digest(&mut self, variable: Expr, length: i32) -> Expr {
        let digest = TABLE.digest(&variable.ty);
        self.require(digest, length);
        digest.with(vec![variable; digest.holes.len()])
    }

    /// An operation that takes the variable and passes the test.
    fn operation_on(&mut self, var: &Var, depth: u32, test: impl Fn(&Operation) -> bool) -> Option<(Expr, i32)> {
        let length = var.least_length(self.policy.array_length)?;
        let is_full = length > 0 || !is_sequence(&var.expr.ty);
        let extent = if length > 0 { length } else { self.policy.array_length };
        let takes_it = |hole: &Hole| {
            hole.ty == var.expr.ty
                && (hole.role == Role::Part || is_full && matches!(hole.role, Role::Any | Role::Target))
        };
        let operation = self.choose(extent, |each| each.holes.iter().any(takes_it) && test(each))?;
        // What is written has to show, so the variable is the target if there is one.
        let target = operation.holes.iter().position(|hole| takes_it(hole) && hole.role == Role::Target);
        let place = target.or_else(|| operation.holes.iter().position(takes_it));
        let given = |_: &mut Self, position, _: &Hole| (Some(position) == place).then(|| var.expr.clone());
        Some((self.apply(operation, Drawing { extent, depth }, given), if operation.is_part { 0 } else { extent }))
    }

    /// A primitive that an operation gets from the variable. The chance keeps such reads from nesting without end.
    pub(super) fn tabled_read(&mut self, var: &Var) -> Option<Expr> {
        if !self.percent(60) {
            return None;
        }
        self.operation_on(var, 0, |each| each.result.prim().is_some()).map(|(read, _)| read)
    }

    fn declare_reference(&mut self, initial: Expr, length: i32) -> Var {
        let is_ordinary = primitive_element(&initial.ty).is_some() && length == self.policy.array_length;
        self.declare(initial, if is_ordinary { Holds::Array } else { Holds::Tabled(length) }, false)
    }

    /// Makes the output depend on an operation's result, of which a sequence is at least `length` long.
    fn keep(&mut self, result: Expr, length: i32) -> Option<Var> {
        match &result.ty {
            Type::Void => self.eval(result),
            Type::Prim(_) => self.observe(result),
            // The digest of a segment reads eight bytes.
            ty if length == 0 && is_sequence(ty) && TABLE.digest(ty).holes[0].role != Role::Part => {
                self.temporary(result);
            }
            _ => return Some(self.declare_reference(result, length)),
        }
        None
    }

    /// Any operation beyond the operators.
    pub(super) fn library_statement(&mut self) -> Option<()> {
        self.with_step_limit(LIBRARY_STEP_LIMIT, |g| {
            let extent = g.extent();
            let is_risky = g.frame.is_risky;
            let can_fail =
                |each: &Operation| each.purpose == Purpose::Throws || each.holes.iter().any(Hole::is_restricted);
            let operation = g.choose(extent, |each| each.topic != Topic::Core && (!is_risky || can_fail(each)))?;
            g.statement_of(operation, extent);
            Some(())
        })
    }

    /// Several operations on vectors in one expression, where a compiler can combine them.
    pub(super) fn vector_expression(&mut self) -> Option<()> {
        self.with_step_limit(LIBRARY_STEP_LIMIT, |g| {
            let is_on_vectors = |each: &Operation| each.topic == Topic::Vectors;
            let drawing = Drawing { extent: g.policy.array_length, depth: g.pick(&[1, 1, 2, 2, 3]) };
            // Rewrites need the same value in several places, which only a variable gives.
            let earlier = g.find(|var| var.expr.ty.to_string().contains("Vector")).filter(|_| g.percent(75));
            let result = match earlier.and_then(|var| g.operation_on(&var, drawing.depth, is_on_vectors)) {
                Some((result, _)) => result,
                None => {
                    let operation = g.choose(0, is_on_vectors)?;
                    g.apply(operation, drawing, |_, _, _| None)
                }
            };
            g.keep(result, drawing.extent);
            Some(())
        })
    }

    /// Writes an operation as a statement. Its first object is mostly a variable, which more operations then use.
    pub(super) fn statement_of(&mut self, operation: &Operation, extent: i32) {
        let target = operation.holes.iter().position(|hole| hole.role == Role::Target);
        let first = operation.holes.iter().position(is_open_to_a_variable).filter(|_| self.percent(60));
        let place = target.or(first);
        let subject = place.map(|place| self.subject(&operation.holes[place].ty, extent));

        // The operand that says where in the subject the operation acts.
        let is_a_place = |at: &usize| matches!(operation.holes[*at].role, Role::Index | Role::Offset | Role::From);
        let spot = place.and_then(|place| (place..operation.holes.len()).find(is_a_place));
        let witness = subject.as_ref().and_then(|var| self.witness(var, spot.map(|at| &operation.holes[at]), extent));
        let given = |_: &mut Self, position, _: &Hole| match &witness {
            Some((element, _)) if Some(position) == spot => Some(element.operands[1].clone()),
            _ => subject.as_ref().filter(|_| Some(position) == place).map(|var| var.expr.clone()),
        };
        let drawing = Drawing { extent, depth: self.pick(&[0, 1, 1, 2]) };
        let result = self.apply(operation, drawing, given);
        let declared = self.keep(result, if operation.is_part { 0 } else { extent });
        if let Some((witness, lasting)) = witness {
            self.observe(witness.clone());
            if self.percent(50) {
                self.assign(witness, lasting);
            }
        }
        if let Some(var) = declared.or(subject) {
            for _ in 0..self.pick(&[0, 0, 1, 2]) {
                self.use_variable(&var, |_| true);
            }
        }
    }

    fn use_variable(&mut self, var: &Var, test: impl Fn(&Operation) -> bool) {
        if let Some((result, length)) = self.operation_on(var, 1, test) {
            self.keep(result, length);
        }
    }

    /// A variable of the type, which is declared unless there is one.
    fn subject(&mut self, ty: &Type, extent: i32) -> Var {
        let existing = self.fitting_variable(ty, Role::Any, extent).filter(|var| var.expr.ty == *ty);
        if let Some(var) = existing.filter(|_| self.percent(75)) {
            return var;
        }
        // What an operation has written before it throws shows only in an array that outlives the handler.
        let lasting = primitive_element(ty).filter(|_| self.frame.is_risky || self.percent(30));
        if let Some(array) = lasting.and_then(|prim| self.lasting_array(prim, extent)) {
            return array;
        }
        let initial = self.reference(ty, Role::Fresh, Drawing { extent, depth: 1 });
        let is_shared = matches!((&initial.op, ty), (Op::Name(_), Type::Array(_)));
        self.declare_reference(if is_shared { initial.invoke(ty.clone(), "clone", []) } else { initial }, extent)
    }

    /// An element that is stored or loaded now and loaded again after an operation, which neither may move past.
    /// Its index suits `spot`, so that the operation can act on that very element.
    fn witness(&mut self, array: &Var, spot: Option<&Hole>, extent: i32) -> Option<(Expr, bool)> {
        primitive_element(&array.expr.ty).filter(|_| self.percent(75))?;
        let index = match spot {
            Some(hole) => self.operand(hole, Drawing { extent, depth: 0 }),
            None => Expr::int(self.range(0, 7)),
        };
        let index = if index.operands.is_empty() { index } else { self.temporary(index) };
        let element = array.expr.clone().index(index);
        if self.percent(50) {
            self.assign(element.clone(), array.lasting);
        } else {
            self.observe(element.clone());
        }
        Some((element, array.lasting))
    }

    /// Stores young objects into one that has grown old, in any way that the table has. Only barriers keep them alive.
    pub(super) fn old_to_young(&mut self) -> Option<()> {
        let is_holder = |var: &Var| var.lasting && matches!(var.holds, Holds::Tabled(_)) && !is_primitive_array(var);
        let holder = match self.find(is_holder).filter(|_| self.percent(70)) {
            Some(holder) => holder,
            None => self.old_holder()?,
        };
        let stores_a_reference = |operation: &Operation| {
            let is_stored = |hole: &Hole| hole.role != Role::Target && hole.ty.prim().is_none();
            operation.holes.iter().any(|hole| hole.role == Role::Target && hole.ty == holder.expr.ty)
                && operation.holes.iter().any(is_stored)
        };
        self.maybe_repeat(|g| {
            g.use_variable(&holder, stores_a_reference);
            g.use_variable(&holder, |operation| operation.result == "Object".into());
        });
        Some(())
    }

    fn old_holder(&mut self) -> Option<Var> {
        self.may_add_static()?;
        // From less than one card of a collector to many.
        let length = self.pick(&[8, 36, 300, 2000]);
        let initial = if self.percent(30) {
            let cell = Type::from("Cell");
            let source = self.essential(Purpose::Source, |each| each.result == cell);
            self.require(source, 0);
            source.with(vec![self.constant(Prim::Long)])
        } else {
            Expr::template(Type::array("Object"), format!("new Object[{length}]"), [])
        };
        let length = if is_sequence(&initial.ty) { length } else { self.policy.array_length };
        let modifiers = self.pick(&["static final", "static"]);
        let holder =
            Var { lasting: true, ..Var::new(self.static_member(modifiers, "old", initial), Holds::Tabled(length)) };
        self.statics.push(holder.clone());
        Some(holder)
    }
}

fn is_primitive_array(var: &Var) -> bool {
    primitive_element(&var.expr.ty).is_some()
}

fn is_open_to_a_variable(hole: &Hole) -> bool {
    hole.ty.prim().is_none() && matches!(hole.role, Role::Any | Role::Part)
}
