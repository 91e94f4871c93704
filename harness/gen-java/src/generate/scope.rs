//! Variables, blocks and observation.
//!
//! A program is sensitive because no value dies unseen: a variable is folded into its method's accumulator before it is
//! overwritten and when its block ends, and the accumulator into the printed checksum.

use std::rc::Rc;

use super::Generator;
use super::hierarchies::Hierarchy;
use super::objects::NodeClass;
use crate::expr::{Expr, Prim, Type};
use crate::tree::{Block, Member, Stmt, Variable};

/// What a variable holds, as far as the generator needs to know to use it safely. References are never null.
#[derive(Clone)]
pub enum Holds {
    Scalar,
    /// An `int` or `long` that is well mixed and differs from call to call, so that branches on it go both ways.
    Entropy,
    /// A loop counter, with its least and greatest value if it is a small `int`.
    Counter(Option<(i32, i32)>),
    /// An array of at least `Policy::array_length` primitives.
    Array,
    /// An array of exactly this many primitives, used with constant indices so that it need not be allocated.
    SmallArray(i32),
    /// At least two rows, each an `Array`.
    Matrix,
    Node(Rc<NodeClass>),
    Polymorphic(Rc<Hierarchy>),
    /// An object of a type that the table has rows for. A sequence is at least this long.
    Tabled(i32),
    /// An object used through templates whose first operand is the variable.
    Opaque(Rc<super::containers::Usage>),
}

#[derive(Clone)]
pub struct Var {
    pub expr: Expr,
    pub holds: Holds,
    pub assignable: bool,
    /// It outlives the call, so a NaN or a zero in it would spoil all later rounds.
    pub lasting: bool,
}

impl Var {
    pub fn new(expr: Expr, holds: Holds) -> Var {
        Var { expr, holds, assignable: false, lasting: false }
    }

    /// For a variable that the table's rows can take. `array_length` is the policy's.
    pub fn least_length(&self, array_length: i32) -> Option<i32> {
        match self.holds {
            Holds::Array => Some(array_length),
            Holds::Tabled(length) => Some(length),
            _ => None,
        }
    }
}

/// The method being written.
#[derive(Default)]
pub struct Frame {
    pub vars: Vec<Var>,
    pub accumulator: Option<Expr>,
    pub block: Block,
    /// How many more statements the method should get.
    pub fuel: i32,
    pub nesting: u32,
    /// How many unfinished methods lead here.
    pub call_depth: u32,
    /// The labels that a jump can name, and whether each is a loop's.
    pub targets: Vec<(String, bool)>,
    /// The result type, where an early `return` is allowed.
    pub returns: Option<Prim>,
    /// How many `synchronized` blocks are open.
    pub held_locks: u32,
    /// Whether this is an arm of a switch expression.
    pub in_expression: bool,
    /// Whether this may be an argument of a signature-polymorphic method.
    pub in_polymorphic_call: bool,
    /// Whether the statement being written has a handler to itself, so that an exception skips little.
    pub is_risky: bool,
    /// The arrays that a kernel has stored to, and that are not among `vars`.
    pub written_arrays: Vec<Var>,
    /// Inside a `try`, the exceptions that it will have to catch.
    pub thrown: Option<Vec<String>>,
}

impl Generator<'_, '_> {
    pub(super) fn emit(&mut self, stmt: Stmt) {
        self.statements += 1;
        self.steps += 4 * self.weight;
        self.frame.block.push(stmt);
    }

    pub(super) fn eval(&mut self, effect: Expr) {
        self.emit(Stmt::Eval(effect));
    }

    pub(super) fn variable(&mut self, ty: impl Into<Type>) -> Variable {
        let ty = ty.into();
        let stem = match &ty {
            Type::Prim(Prim::Boolean) => "flag".into(),
            Type::Prim(Prim::Int) => "n".into(),
            Type::Prim(Prim::Long) => "w".into(),
            Type::Prim(prim) => prim.keyword()[..1].into(),
            Type::Array(_) => "array".into(),
            _ => ty.to_string().chars().take_while(char::is_ascii_alphabetic).collect::<String>().to_lowercase(),
        };
        Variable { ty, name: self.fresh(&stem) }
    }

    /// Declares a local that the rest of the generator does not see.
    pub(super) fn temporary(&mut self, initial: Expr) -> Expr {
        let declared = self.variable(initial.ty.clone());
        let name = declared.expr();
        self.emit(Stmt::Declare(declared, initial));
        name
    }

    pub(super) fn declare(&mut self, initial: Expr, holds: Holds, assignable: bool) -> Var {
        let var = Var { assignable, ..Var::new(self.temporary(initial), holds) };
        self.frame.vars.push(var.clone());
        var
    }

    /// Declares a field of `Main` that the rest of the generator does not see.
    pub(super) fn static_member(&mut self, modifiers: &'static str, stem: &str, initial: Expr) -> Expr {
        let field = Variable { ty: initial.ty.clone(), name: self.fresh(stem) };
        let name = field.expr();
        self.members.push(Member::Field(modifiers, field, initial));
        name
    }

    /// Each static variable is observed after each phase, so there are few.
    pub(super) fn may_add_static(&self) -> Option<()> {
        (self.statics.len() < 10).then_some(())
    }

    /// A visible variable that passes the test, more likely a recent one.
    pub(super) fn find(&mut self, test: impl Fn(&Var) -> bool) -> Option<Var> {
        let count = self.statics.iter().chain(&self.frame.vars).filter(|var| test(var)).count();
        let position = (count > 0).then(|| self.below(count).max(self.below(count)))?;
        self.statics.iter().chain(&self.frame.vars).filter(|var| test(var)).nth(position).cloned()
    }

    /// Writes a nested block, whose variables are observed at its end.
    pub(super) fn block(&mut self, write: impl FnOnce(&mut Self)) -> Block {
        self.block_with(Vec::new(), write).0
    }

    /// As `block`, with variables that the enclosing construct declares.
    pub(super) fn block_with<R>(&mut self, bound: Vec<Var>, write: impl FnOnce(&mut Self) -> R) -> (Block, R) {
        let (outer, visible) = (std::mem::take(&mut self.frame.block), self.frame.vars.len());
        let first_own = visible + bound.len();
        self.frame.vars.extend(bound);
        self.frame.nesting += 1;
        let result = write(self);
        for var in self.frame.vars.clone().split_off(first_own) {
            self.observe_var(&var);
        }
        self.frame.nesting -= 1;
        self.frame.vars.truncate(visible);
        (std::mem::replace(&mut self.frame.block, outer), result)
    }

    /// Whether there is room for a statement that contains others.
    pub(super) fn may_nest(&self) -> Option<()> {
        (self.frame.nesting < 4 && self.frame.fuel > 0).then_some(())
    }

    /// Writes at least one statement and at most `most`.
    pub(super) fn some_statements(&mut self, most: i32) {
        let count = self.range(1, most);
        self.statement();
        for _ in 1..count {
            if self.frame.fuel > 0 {
                self.statement();
            }
        }
    }

    /// Makes the output depend on a primitive value.
    pub(super) fn observe(&mut self, value: Expr) {
        let effect = match self.frame.accumulator.clone() {
            // Top bits that are added twice cancel out, which the checksum's own mixing prevents.
            Some(sum) if !value.prim().is_floating() || self.percent(50) => match self.below(3) {
                0 if value.prim() != Prim::Boolean => sum.assign("+=", value.bits()),
                _ => sum.clone().assign("=", sum.binary("*", Expr::int(31)).binary("+", value.bits())),
            },
            _ => Expr::call(Type::Void, "mix", [value.bits()]),
        };
        self.eval(effect);
    }

    pub(super) fn observe_var(&mut self, var: &Var) {
        let name = var.expr.clone();
        let parts = match &var.holds {
            Holds::Scalar => vec![name],
            Holds::Entropy | Holds::Counter(_) => return,
            Holds::Array => vec![Expr::template(Prim::Int, "Arrays.hashCode($)", [name])],
            Holds::SmallArray(length) => (0..*length).map(|at| name.clone().index(Expr::int(at))).collect(),
            Holds::Matrix => vec![Expr::template(Prim::Int, "Arrays.deepHashCode($)", [name])],
            Holds::Node(class) => class.contents(&name),
            Holds::Polymorphic(hierarchy) => hierarchy.contents(&name),
            Holds::Tabled(length) => vec![self.digest(name, *length)],
            Holds::Opaque(usage) => usage.contents(&name),
        };
        self.observe_all(parts);
    }

    /// Observes several values in one statement.
    pub(super) fn observe_all(&mut self, parts: Vec<Expr>) {
        let digest =
            parts.into_iter().reduce(|all, part| all.bits().binary("*", Expr::int(31)).binary("+", part.bits()));
        digest.into_iter().for_each(|digest| self.observe(digest));
    }

    /// A primitive that the variable holds or leads to.
    pub(super) fn read(&mut self, var: &Var) -> Option<Expr> {
        match &var.holds {
            Holds::Scalar | Holds::Entropy | Holds::Counter(_) => Some(var.expr.clone()),
            Holds::Array | Holds::SmallArray(_) | Holds::Matrix => {
                let depth = self.pick(&[0, 0, 1]);
                Some(self.element(var, depth))
            }
            Holds::Node(class) => Some(self.node_field(var, class, false)),
            Holds::Polymorphic(hierarchy) => self.dispatch(var.expr.clone(), hierarchy),
            Holds::Tabled(_) => self.tabled_read(var),
            Holds::Opaque(usage) => self.use_opaque(var, &usage.reads),
        }
    }

    /// A primitive that can be assigned, and evaluated twice without effect.
    pub(super) fn place(&mut self) -> Option<(Expr, bool)> {
        let var = self.find(|var| match var.holds {
            Holds::Scalar => var.assignable,
            Holds::Array | Holds::SmallArray(_) | Holds::Matrix | Holds::Node(_) => true,
            _ => false,
        })?;
        Some(self.place_in(&var))
    }

    /// A place that the variable is or leads to, and whether it outlives the call.
    pub(super) fn place_in(&mut self, var: &Var) -> (Expr, bool) {
        let place = match &var.holds {
            Holds::Scalar => var.expr.clone(),
            Holds::Node(class) => self.node_field(var, class, true),
            _ => self.element(var, 0),
        };
        (place, var.lasting)
    }
}
