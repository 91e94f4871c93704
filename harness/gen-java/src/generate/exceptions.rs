//! Exceptions. They are thrown only inside a `try` that catches them, and in a minority of the later rounds.

use super::Generator;
use super::arrays::length;
use super::loops::Course;
use super::methods::method;
use super::scope::{Frame, Holds, Var};
use super::shapes::Topic;
use super::values::phase;
use crate::expr::{Expr, Op, Prim, Type};
use crate::tree::{Block, Catch, Class, Jump, LoopForm, Member, Method, Role, Stmt};

const FAILURE: &str = "static final class Failure extends RuntimeException {
    final long code;

    Failure(long code) {
        super(null, null, true, false);
        this.code = code;
    }
}";

/// The JVM writes their messages, from what the failing instruction had. Others name class loaders.
const TELLING: [&str; 3] = ["ArithmeticException", "ArrayIndexOutOfBoundsException", "NullPointerException"];

/// The steps of throwing, with a stack trace.
const THROW_COST: u32 = 40;

impl Generator<'_, '_> {
    pub(super) fn may_throw(&mut self, class: &str) {
        let thrown = self.frame.thrown.as_mut().expect("exceptions are thrown only inside a try");
        if !thrown.iter().any(|known| known == class) {
            thrown.push(class.into());
        }
    }

    /// Writes something that sometimes throws, if a handler is waiting.
    pub(super) fn hazard(&mut self) -> Option<()> {
        self.frame.thrown.as_ref()?;
        let written = match self.below(12) {
            0 | 1 => self.failing_division(),
            2 | 3 => self.failing_index(),
            4 | 9 => self.failing_dereference(),
            10 => self.failing_conversion(),
            5 if self.is_on(Topic::Dispatch) => self.failing_type_check(),
            6 | 7 => self.failing_operation(),
            8 => self.array_kernel(),
            _ => None,
        };
        if written.is_none() {
            self.support("Failure", FAILURE);
            self.may_throw("Failure");
            let (condition, code) = (self.rare(), self.value(Prim::Long, 1));
            self.exit_when(condition, Jump::Throw(Expr::new("Failure", Op::New, [code])));
        }
        Some(())
    }

    fn failing_division(&mut self) -> Option<()> {
        self.may_throw("ArithmeticException");
        let prim = self.pick(&[Prim::Int, Prim::Long]);
        let divisor = self.small(3).plus(1).binary("-", phase()).cast(prim);
        let quotient = self.leaf(prim).binary(self.pick(&["/", "%"]), divisor);
        if self.percent(20) {
            // Only the exception keeps this division alive.
            self.temporary(quotient);
        } else {
            let sum = self.value(prim, 1).binary("+", quotient);
            self.observe(sum);
        }
        Some(())
    }

    fn failing_index(&mut self) -> Option<()> {
        let array = self.some_array()?;
        self.may_throw("ArrayIndexOutOfBoundsException");
        let (trips, element) = (self.policy.array_length, |index| array.expr.clone().index(index));
        if self.percent(50) && self.may_loop(trips).is_some() {
            // The iterations before the faulty one must all have happened.
            let course = match self.below(2) {
                0 => Course { limit: length(&array.expr).binary("+", phase()).plus(-1), ..Course::upward(0, trips) },
                _ => Course { limit: Expr::int(1).binary("-", phase()), ..Course::downward(0, trips) },
            };
            self.count(LoopForm::For, Course { range: None, ..course }, |g, i| g.assign(element(i), array.lasting));
        } else {
            let near_start = self.small(3).binary("-", phase());
            let index =
                if self.percent(50) { near_start } else { length(&array.expr).plus(-1).binary("-", near_start) };
            self.assign(element(index), array.lasting);
        }
        Some(())
    }

    fn failing_operation(&mut self) -> Option<()> {
        let was_risky = std::mem::replace(&mut self.frame.is_risky, true);
        let written = self.library_statement();
        self.frame.is_risky = was_risky;
        written
    }

    /// An operation with hostile operands, or one that often throws, in a handler of its own.
    pub(super) fn risky_statement(&mut self) -> Option<()> {
        self.guarded(|g| {
            g.failing_operation().or_else(|| g.hazard());
        })
    }

    /// Writes statements under a handler for whatever they throw.
    pub(super) fn guarded(&mut self, write: impl FnOnce(&mut Self)) -> Option<()> {
        self.may_handle().filter(|()| self.frame.nesting < 4).and_then(|()| self.afford(THROW_COST))?;
        let outer = self.frame.thrown.replace(Vec::new());
        let body = self.block(write);
        self.frame.thrown = outer;
        let catches = vec![self.handler(vec!["RuntimeException".into()])];
        self.emit(Stmt::Try { resource: None, body, catches, finally: Vec::new() });
        Some(())
    }

    fn guarded_body(&mut self) -> Block {
        self.block(|g| {
            if g.percent(60) {
                g.statement();
            }
            g.hazard();
            g.some_statements(2);
        })
    }

    pub(super) fn try_catch(&mut self) -> Option<()> {
        self.may_nest().and_then(|()| self.afford(THROW_COST))?;
        let outer = self.frame.thrown.replace(Vec::new());
        let body = self.guarded_body();
        let mut thrown = std::mem::replace(&mut self.frame.thrown, outer).unwrap_or_default();
        if self.frame.thrown.is_some() && thrown.len() > 1 {
            self.may_throw(&thrown.remove(0));
        }
        let mut catches = Vec::new();
        while !thrown.is_empty() {
            let classes = match self.below(5) {
                choice if choice == 0 || thrown.iter().any(|class| class == "RuntimeException") => {
                    thrown.clear();
                    vec!["RuntimeException".into()]
                }
                1 => std::mem::take(&mut thrown),
                _ => vec![thrown.remove(0)],
            };
            catches.push(self.handler(classes));
        }
        let finally = if self.percent(25) { self.block(Self::effect) } else { Vec::new() };
        self.emit(Stmt::Try { resource: None, body, catches, finally });
        Some(())
    }

    pub(super) fn handler(&mut self, classes: Vec<String>) -> Catch {
        let name = self.fresh("e");
        let exception = Expr::name(classes[0].as_str(), &name);
        let body = self.block(|g| {
            if classes == ["Failure"] {
                g.observe(exception.clone().field(Prim::Long, "code"));
            } else if g.percent(12) && g.afford(THROW_COST * 10).is_some() {
                g.declare_names_in("traceOf", "");
                g.observe(Expr::call(Prim::Int, "traceOf", [exception.clone()]));
            } else if classes.len() == 1 && TELLING.contains(&&*classes[0]) && g.percent(25) {
                g.observe(Expr::template(Prim::Int, "String.valueOf($.getMessage()).hashCode()", [exception.clone()]));
            } else if classes == ["RuntimeException"] && g.percent(70) {
                g.observe(Expr::template(Prim::Int, "$.getClass().getName().hashCode()", [exception.clone()]));
            } else if g.percent(25) {
                g.statement();
            } else {
                g.effect();
            }
            if g.frame.thrown.is_some() && classes[0] != "RuntimeException" && g.percent(30) {
                classes.iter().for_each(|class| g.may_throw(class));
                let condition = g.condition();
                g.exit_when(condition, Jump::Throw(exception));
            }
        });
        Catch { classes, name, body }
    }

    pub(super) fn try_finally(&mut self) -> Option<()> {
        self.may_nest()?;
        let body = self.block(|g| {
            g.statement();
            g.hazard().or_else(|| g.jump());
        });
        // javac copies this block onto every way out, and not all of those are taken, so it stays small.
        let value = self.any_value(0);
        let finally = self.block(|g| g.observe(value));
        self.emit(Stmt::Try { resource: None, body, catches: Vec::new(), finally });
        Some(())
    }

    pub(super) fn try_resource(&mut self) -> Option<()> {
        self.may_nest().and(self.may_declare()).and_then(|()| self.afford(THROW_COST))?;
        let (name, id) = (self.fresh("Resource"), self.variable(Prim::Long));
        let frame = Frame { vars: vec![Var::new(id.expr(), Holds::Entropy)], ..Frame::default() };
        let (body, ()) = self.in_frame(frame, Self::effect);
        let close = method("public", "close", Vec::new(), body, Expr::int(0));
        let close = Member::Method(Method { returns: Type::Void, result: None, role: Role::Callback, ..close });
        let class = Class::new("static final class", &name, "implements AutoCloseable".into(), vec![close]);
        self.members.push(Member::Class(Class { components: vec![("final", id)], ..class }));
        let resource = Some((self.variable(name.as_str()), Expr::new(name.as_str(), Op::New, [self.entropy()])));
        let body = self.guarded_body();
        self.emit(Stmt::Try { resource, body, catches: Vec::new(), finally: Vec::new() });
        Some(())
    }

    /// Now and then asks for an array that no heap can hold, so that an allocation's slow path throws.
    pub(super) fn failing_allocation(&mut self) -> Option<()> {
        self.may_nest().and_then(|()| self.afford(200))?;
        let allocate = |size| Expr::template(Type::array(Prim::Long), "new long[$]", [size]);
        // A compiler may drop an array that does not escape, and its error with it.
        let kept = self.static_member("static", "kept", allocate(Expr::int(1)));
        let body = self.block(|g| {
            g.statement();
            let text = "new long[($ - phase) >> 31 >>> 1 | 3]";
            let array = Expr::template(kept.ty.clone(), text, [g.small(7)]);
            g.eval(kept.clone().assign("=", array));
            g.observe(length(&kept));
        });
        let catches = vec![Catch {
            classes: vec!["OutOfMemoryError".into()],
            name: self.fresh("e"),
            body: self.block(Self::effect),
        }];
        self.emit(Stmt::Try { resource: None, body, catches, finally: Vec::new() });
        Some(())
    }
}
