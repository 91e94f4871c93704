//! Exception handlers, monitors and subroutines.
//!
//! An exception empties the operand stack. So waiting operands are copied to locals first, and handlers put them back.

use super::{Enclosing, Local, Lowering};
use crate::ops::{check, plain};
use crate::tree::{self, Node};
use ijen_classfile::Kind;
use ijen_classfile::Opcode::*;
use ijen_classfile::symbolic::{Catch, Label, Op};

impl Lowering<'_> {
    /// Pops every waiting operand into a local, top first.
    pub(super) fn save_stack(&mut self) -> Vec<Local> {
        self.stack.clone().into_iter().rev().map(|kind| self.save(kind)).collect()
    }

    pub(super) fn restore_stack(&mut self, saved: &[Local]) {
        saved.iter().rev().for_each(|&local| self.load(local));
    }

    fn catch_all(&mut self, start: Label, end: Label, handler: Label) {
        self.catches.push(Catch { class: None, start, end, handler });
    }

    /// Lowers a node to at least one instruction, since a handler for an empty range would be dead code.
    fn segment(&mut self, node: &Node) {
        let start = self.code.len();
        self.node(node);
        if self.code[start..].iter().all(|op| matches!(op, Op::Label(_))) {
            self.code.push(Op::Plain(Nop));
        }
    }

    pub(super) fn protected(&mut self, catches: &[tree::Catch], children: &[Node]) {
        let (segments, bodies) = children.split_at(children.len() - catches.len());
        let (saved, end) = (self.save_stack(), self.label());
        self.restore_stack(&saved);
        let mut bounds = vec![self.here()];
        for segment in segments {
            self.segment(segment);
            bounds.push(self.here());
        }
        for (catch, body) in catches.iter().zip(bodies) {
            self.jump(Goto, end);
            let handler = self.here();
            self.catches.push(Catch {
                class: catch.class.map(Into::into),
                start: bounds[catch.from],
                end: bounds[catch.to],
                handler,
            });
            self.code.push(if catch.is_observed {
                check("caught", "(Ljava/lang/Throwable;)V")
            } else {
                Op::Plain(Pop)
            });
            self.restore_stack(&saved);
            self.node(body);
        }
        self.place(end);
    }

    pub(super) fn retry(&mut self, fuel: i32, body: &Node) {
        let (saved, fuel, end) = (self.save_stack(), self.fuel(fuel), self.label());
        self.code.push(Op::Plain(AconstNull));
        let head = self.here();
        self.code.push(Op::Plain(Pop));
        self.restore_stack(&saved);
        self.burn(fuel, end);
        self.node(body);
        self.place(end);
        self.catch_all(head, end, head);
    }

    pub(super) fn unlock(&mut self, object: Local) {
        self.load(object);
        self.code.push(Op::Plain(Monitorexit));
    }

    pub(super) fn locked(&mut self, object: &Node, body: &Node) {
        self.apply(std::slice::from_ref(object), &plain(&[Dup]));
        let object = self.save(Kind::Reference);
        self.code.push(Op::Plain(Monitorenter));
        let (start, end) = (self.here(), self.label());
        self.enclosing.push(Enclosing::Lock(object));
        self.node(body);
        self.enclosing.pop();
        self.unlock(object);
        self.jump(Goto, end);
        let handler = self.here();
        self.unlock(object);
        let unlocked = self.here();
        self.code.extend([Op::Plain(Athrow), Op::Label(end)]);
        self.catch_all(start, unlocked, handler);
    }

    pub(super) fn subroutine(&mut self, is_finally: bool, children: &[Node]) {
        let (entry, end) = (self.label(), self.label());
        let saved = if is_finally { self.save_stack() } else { Vec::new() };
        self.restore_stack(&saved);
        let mut ranges = Vec::new();
        for segment in &children[1..] {
            let start = self.here();
            self.segment(segment);
            ranges.push((start, self.here()));
            self.jump(Jsr, entry);
        }
        self.jump(Goto, end);
        if is_finally {
            let handler = self.here();
            ranges.into_iter().for_each(|(start, end)| self.catch_all(start, end, handler));
            let exception = self.save(Kind::Reference);
            self.restore_stack(&saved);
            self.jump(Jsr, entry);
            self.load(exception);
            self.code.push(Op::Plain(Athrow));
        }
        self.place(entry);
        let address = self.save(Kind::Reference);
        self.node(&children[0]);
        self.code
            .extend([Op::Local { opcode: Ret, local: address.slot, wide: self.method.style.is_wide }, Op::Label(end)]);
    }
}
