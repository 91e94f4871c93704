//! Checks, calls that may throw, and the way from a throw to its handler.

use ijen_classfile::{Instruction, StackOp, decode};

use super::Parser;
use crate::Pass;
use crate::compilation::Rewrite;
use crate::emit::Label;
use crate::ir::*;

/// How likely an exception is taken to be where one has happened before.
const SEEN_EXCEPTION: f32 = 0.02;

/// Whether a handler for the class of this name catches the exception. Only the boot loader defines such names.
fn is_caught_by(exception: Exception, class: &[u8]) -> bool {
    let own: &[&[u8]] = match exception {
        Exception::NullPointer => &[b"NullPointerException"],
        Exception::DivisionByZero => &[b"ArithmeticException"],
        Exception::IndexOutOfBounds => &[b"ArrayIndexOutOfBoundsException", b"IndexOutOfBoundsException"],
        Exception::NegativeArraySize => &[b"NegativeArraySizeException"],
        Exception::ClassCast => &[b"ClassCastException"],
        Exception::ArrayStore => &[b"ArrayStoreException"],
    };
    let name = class.strip_prefix(b"java/lang/").unwrap_or_default();
    own.contains(&name) || matches!(name, b"RuntimeException" | b"Exception" | b"Throwable")
}

impl Parser<'_, '_> {
    /// Whether an exception at the current instruction concerns this frame or one that it is inlined into.
    pub(super) fn catches(&self) -> bool {
        let flow = &self.method.flow;
        self.caller.catches
            || !self.frame.locks.is_empty()
            || !flow.handlers(flow.block_index(self.frame.bci)).is_empty()
    }

    /// With a profile, a path for exceptions is built only after a failed speculation.
    fn exception_probability(&self) -> f32 {
        if self.compilation.speculates { SEEN_EXCEPTION } else { 0.0 }
    }

    /// Goes on if the condition is `holds`, and else raises an exception.
    pub(super) fn check(&mut self, condition: Value, holds: bool, exception: Exception, args: &[Value]) {
        let reason = match exception {
            Exception::NullPointer => Reason::NullCheck,
            Exception::DivisionByZero => Reason::DivisionByZero,
            Exception::IndexOutOfBounds => Reason::BoundsCheck,
            Exception::NegativeArraySize => Reason::NegativeArraySize,
            Exception::ClassCast => Reason::ClassCast,
            Exception::ArrayStore => Reason::ArrayStore,
        };
        if self.e.known(condition) == Some(holds) || self.may_speculate(reason) {
            return self.guard(condition, holds, reason);
        }
        self.unless(condition, holds, |parser| match parser.ignoring_handler(exception) {
            Some(handler) => {
                parser.compilation.count(Rewrite::UnmadeException);
                let stand_in = parser.e.constant(Constant::Null);
                parser.goto_with(handler, &[stand_in]);
            }
            None => {
                _ = parser.call(Callee::Raise(exception), Type::Void, args, Continuation::Rethrow, Stamp::default())
            }
        });
    }

    /// The handler in this frame that catches the exception, if it never looks at it. Then it need not be made.
    fn ignoring_handler(&self, exception: Exception) -> Option<u32> {
        let (code, bci) = (self.method.code, self.frame.bci);
        let is_resolved = |index| index == 0 || self.runtime.resolved_class(self.method.id, index).is_some();
        let mut candidates =
            code.handlers.iter().filter(|it| it.covers(bci)).take_while(|it| is_resolved(it.catch_type));
        let found =
            candidates.find(|it| it.catch_type == 0 || is_caught_by(exception, code.pool.class_name(it.catch_type)))?;
        let ignores = match decode(code.bytecode, found.handler.into()) {
            (Instruction::Stack(StackOp::Pop), _) => true,
            (Instruction::Store(_, local), next) => self.method.flow.live_locals(next).all(|(live, _)| live != local),
            _ => false,
        };
        (ignores && self.compilation.runs(Pass::IgnoredExceptions)).then_some(found.handler.into())
    }

    /// Goes on if the condition is `holds`. If not, `fail` runs, and always throws.
    pub(super) fn unless(&mut self, condition: Value, holds: bool, fail: impl FnOnce(&mut Self)) {
        let passed = self.e.branch(condition, !holds, self.exception_probability());
        if self.e.is_reachable() {
            fail(self);
            self.e.finish(Exit::Unreachable);
        }
        self.e.resume(passed);
    }

    pub(super) fn null_check(&mut self, object: Value) {
        if !self.e.stamp(object).non_null {
            let is_null = self.e.is_zero(object);
            self.check(is_null, false, Exception::NullPointer, &[]);
        }
    }

    /// Emits a call, and the path that its exceptions take.
    pub(super) fn call(&mut self, callee: Callee, ty: Type, args: &[Value], then: Continuation, stamp: Stamp) -> Value {
        if !self.e.is_reachable() {
            return self.e.zero(ty);
        }
        let on_throw = match self.catches() {
            false => OnThrow::Unwind,
            true if then != Continuation::Rethrow && self.may_speculate(Reason::Exception) => OnThrow::Deoptimize,
            true => OnThrow::Catch,
        };
        let state = self.state(then);
        if (then, on_throw) == (Continuation::Rethrow, OnThrow::Unwind) {
            // Only the stack trace needs this frame.
            self.e.graph[state].slots.clear();
            self.e.graph[state].locals = 0;
        }
        let result = self.e.emit(Op::Call(callee, on_throw), ty, args, Some(state), stamp);
        let probability = if then == Continuation::Rethrow { 1.0 } else { self.exception_probability() };
        if on_throw == OnThrow::Catch {
            let thrown = self.e.catch(probability);
            self.catch_from(thrown);
        }
        result
    }

    /// Resolves the current instruction when it runs. With a profile it has never run, so that is left to the
    /// interpreter at first.
    pub(super) fn link(&mut self, ty: Type) -> Value {
        if self.may_speculate(Reason::Unresolved) {
            self.deoptimize(Reason::Unresolved);
        } else {
            self.compilation.count(Rewrite::LinkedSite);
        }
        self.call(Callee::Link, ty, &[], Continuation::Reexecute, Stamp::default())
    }

    /// Takes the exceptions of a callee, and then goes on where it returned.
    pub(super) fn catch_from(&mut self, thrown: Label) {
        let returned = self.e.suspend();
        if let Some(values) = self.e.bind(thrown) {
            self.throw(values[0]);
        }
        self.e.resume(returned);
    }

    /// Ends the current path by throwing a non-null exception at the current instruction.
    pub(super) fn throw(&mut self, exception: Value) {
        let (code, bci) = (self.method.code, self.frame.bci);
        for handler in code.handlers.iter().filter(|handler| handler.covers(bci)) {
            if handler.catch_type == 0 || code.pool.class_name(handler.catch_type) == b"java/lang/Throwable" {
                return self.goto_with(handler.handler.into(), &[exception]);
            }
            let Some(class) = self.runtime.resolved_class(self.method.id, handler.catch_type) else {
                // Resolving a catch type may throw in turn, and the runtime's unwinder knows what follows then.
                let state = self.state_with(Continuation::Rethrow, &[exception]);
                return self.e.finish(Exit::Deoptimize(Reason::Unresolved, state));
            };
            let class = self.e.class(class);
            let matches = self.e.instance_of(exception, class, false);
            let other = self.e.branch(matches, true, 0.9);
            self.goto_with(handler.handler.into(), &[exception]);
            self.e.resume(other);
        }
        if self.catches() {
            let values: Vec<Value> = [exception].into_iter().chain(self.frame.locks.iter().copied()).collect();
            self.e.jump(&mut self.unwinds, &values);
        } else {
            self.e.finish(Exit::Throw(exception));
        }
    }
}
