//! Visits the parts of a program that reduction may change, parents first and later parts before earlier ones, so that
//! uses come before their declarations.

use crate::expr::{Expr, Op};
use crate::tree::{Arm, Block, Class, Head, Jump, Member, Stmt};

pub enum Node<'a> {
    Class(&'a mut Class),
    Block(&'a mut Block),
    Stmt(&'a mut Stmt),
    Arms(&'a mut Vec<Arm>),
    /// An expression of which only the value matters.
    Value(&'a mut Expr),
    /// An expression that must keep its form: a statement, the target of an assignment or a bound of a loop.
    Pinned(&'a mut Expr),
}

pub type Visitor<'a> = dyn FnMut(Node) + 'a;

pub fn class(class: &mut Class, visit: &mut Visitor) {
    visit(Node::Class(class));
    for member in class.members.iter_mut().rev() {
        match member {
            Member::Class(nested) => self::class(nested, visit),
            Member::Field(_, _, initial) => value(initial, visit),
            Member::Initializer(body) => block(body, visit),
            Member::Method(method) => {
                method.result.iter_mut().for_each(|result| value(result, visit));
                block(&mut method.body, visit);
            }
            Member::Fixed { .. } => {}
        }
    }
}

fn block(block: &mut Block, visit: &mut Visitor) {
    visit(Node::Block(block));
    block.iter_mut().rev().for_each(|each| stmt(each, visit));
}

fn stmt(stmt: &mut Stmt, visit: &mut Visitor) {
    visit(Node::Stmt(stmt));
    match stmt {
        Stmt::Declare(_, initial) => value(initial, visit),
        Stmt::Eval(expr) => pinned(expr, visit),
        Stmt::If { condition, then, exit, otherwise } => {
            block(otherwise, visit);
            if let Some(Jump::Return(expr) | Jump::Throw(expr)) = exit {
                value(expr, visit);
            }
            block(then, visit);
            value(condition, visit);
        }
        Stmt::Loop { head, body, .. } => {
            block(body, visit);
            match head {
                Head::Counted { start, limit, .. } => {
                    for bound in [start, limit].into_iter().filter(|bound| matches!(bound.op, Op::Bounded { .. })) {
                        value(bound, visit);
                    }
                }
                Head::Each { of, .. } => pinned(of, visit),
            }
        }
        Stmt::Labelled { body, .. } => block(body, visit),
        Stmt::Switch { selector, arms: all, .. } => {
            arms(all, visit);
            value(selector, visit);
        }
        Stmt::Try { resource, body, catches, finally } => {
            block(finally, visit);
            catches.iter_mut().for_each(|catch| block(&mut catch.body, visit));
            block(body, visit);
            resource.iter_mut().for_each(|(_, opened)| pinned(opened, visit));
        }
        Stmt::Synchronized { lock, body } => {
            block(body, visit);
            pinned(lock, visit);
        }
    }
}

fn arms(arms: &mut Vec<Arm>, visit: &mut Visitor) {
    visit(Node::Arms(arms));
    for arm in arms.iter_mut().rev() {
        arm.value.iter_mut().for_each(|result| value(result, visit));
        block(&mut arm.body, visit);
    }
}

fn value(expr: &mut Expr, visit: &mut Visitor) {
    visit(Node::Value(expr));
    operands(expr, visit);
}

fn pinned(expr: &mut Expr, visit: &mut Visitor) {
    visit(Node::Pinned(expr));
    operands(expr, visit);
}

fn operands(expr: &mut Expr, visit: &mut Visitor) {
    if let Op::Switch(all) = &mut expr.op {
        arms(all, visit);
    }
    let assigns = matches!(expr.op, Op::Assign(_) | Op::Step { .. });
    for (position, operand) in expr.operands.iter_mut().enumerate() {
        if assigns && position == 0 { pinned(operand, visit) } else { value(operand, visit) }
    }
}
