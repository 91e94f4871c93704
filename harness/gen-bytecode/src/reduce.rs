//! Shrinks a case by cutting its tree, from the root down and from `main` to the methods it calls.

use crate::tree::{Construction, Form, LoopShape, Node, Program, Style, Ty};
use crate::{link, ops};
use ijen_classfile::symbolic::{Class, Op};
use ijen_classfile::{Access, Condition, Opcode};

type Judge<'f> = &'f mut dyn FnMut(&Program, &[Class]) -> bool;

/// Takes and returns a program with its classes.
pub fn reduce(program: Program, classes: Vec<Class>, still_fails: Judge) -> (Program, Vec<Class>) {
    let mut reducer = Reducer { program, classes, still_fails };
    loop {
        let before = reducer.program.clone();
        for method in 0..before.methods.len() {
            reducer.subtree(method, &mut Vec::new());
        }
        for method in 1..before.methods.len() {
            reducer.call_directly(method);
            reducer.declaration(method);
        }
        if reducer.program == before {
            return (reducer.program, reducer.classes);
        }
    }
}

struct Reducer<'f> {
    program: Program,
    classes: Vec<Class>,
    still_fails: Judge<'f>,
}

impl Reducer<'_> {
    /// Keeps a change if the case still fails. One that leaves the classes as they are needs no run.
    fn attempt(&mut self, change: impl FnOnce(&mut Program)) -> bool {
        let mut program = self.program.clone();
        change(&mut program);
        if program == self.program {
            return false;
        }
        let classes = link::classes(&program);
        let is_kept = classes == self.classes || (self.still_fails)(&program, &classes);
        if is_kept {
            (self.program, self.classes) = (program, classes);
        }
        is_kept
    }

    fn node(&self, method: usize, path: &[usize]) -> &Node {
        path.iter().fold(&self.program.methods[method].body, |node, &child| &node.children[child])
    }

    fn edit(&mut self, method: usize, path: &[usize], change: impl FnOnce(&mut Node)) -> bool {
        self.attempt(|program| {
            change(path.iter().fold(&mut program.methods[method].body, |node, &child| &mut node.children[child]))
        })
    }

    fn subtree(&mut self, method: usize, path: &mut Vec<usize>) {
        while replacements(self.node(method, path))
            .into_iter()
            .any(|smaller| self.edit(method, path, |node| *node = smaller))
        {}
        if self.node(method, path).form == Form::Sequence {
            self.statements(method, path);
        }
        for child in (0..self.node(method, path).children.len()).rev() {
            path.push(child);
            self.subtree(method, path);
            path.pop();
        }
    }

    /// Removes runs of statements, halving their length down to one.
    fn statements(&mut self, method: usize, path: &[usize]) {
        let count = |node: &Node| node.children.len() - usize::from(node.ty != Ty::Void);
        let mut length = count(self.node(method, path)).div_ceil(2);
        while length > 0 {
            let mut end = count(self.node(method, path));
            while end > 0 {
                let start = end.saturating_sub(length);
                self.edit(method, path, |node| _ = node.children.drain(start..end));
                end = start;
            }
            length /= 2;
        }
    }

    /// Makes `main` do nothing but call one method, which cuts out the callers in between.
    fn call_directly(&mut self, index: usize) {
        let method = &self.program.methods[index];
        let mut arguments: Vec<Node> =
            method.parameters.iter().map(|parameter| Node::constant(parameter.ty, 0)).collect();
        let (opcode, owner) = if method.access.is_static() {
            (Opcode::Invokestatic, method.owner)
        } else {
            let class = if method.owner == "Shape" { "Base" } else { method.owner };
            arguments[0] = Node::new(Ty::Object, Form::New(class, Construction::Usual), [Node::constant(Ty::Int, 0)]);
            (Opcode::Invokevirtual, class)
        };
        let call = Node::code(
            method.body.ty,
            arguments,
            [ops::member(opcode, owner, method.name.clone(), method.descriptor())],
        );
        let mut program = self.program.clone();
        program.methods[0].body = discarded(call);
        let size = |classes: &[Class]| {
            classes.iter().flat_map(|class| &class.methods).map(|method| method.code.len()).sum::<usize>()
        };
        if size(&link::classes(&program)) < size(&self.classes) {
            self.attempt(|current| *current = program);
        }
    }

    fn declaration(&mut self, index: usize) {
        self.attempt(|program| program.methods[index].style = Style::default());
        self.attempt(|program| program.methods[index].access.0 &= !Access::SYNCHRONIZED.0);
        let method = &self.program.methods[index];
        let is_recursive = method.body.any(&|node| node.form == Form::Recurse);
        if !is_recursive {
            let (name, first) = (method.name.clone(), usize::from(!method.access.is_static()));
            for parameter in (first..method.parameters.len()).rev() {
                self.attempt(|program| remove_parameter(program, &name, parameter));
            }
        }
    }
}

/// Removes a parameter from the methods called `name` and from their calls, unless a handle refers to them.
fn remove_parameter(program: &mut Program, name: &str, position: usize) {
    let is_handle = |op: &Op| {
        matches!(op, Op::InvokeDynamic(_)) || matches!(op, Op::Member(_, member) if *member.name == *b"invokeExact")
    };
    if program
        .methods
        .iter()
        .any(|method| method.body.any(&|node| matches!(&node.form, Form::Code(ops) if ops.iter().any(is_handle))))
    {
        return;
    }
    let mut descriptor = String::new();
    for method in program.methods.iter_mut().filter(|method| method.name == name) {
        method.parameters.remove(position);
        descriptor = method.descriptor();
    }
    for method in &mut program.methods {
        method.body.for_each_mut(&mut |node| {
            if let Form::Code(ops) = &mut node.form
                && let [Op::Member(_, callee)] = &mut ops[..]
                && *callee.name == *name.as_bytes()
            {
                callee.descriptor = descriptor.clone().into();
                node.children.remove(position);
            }
        });
    }
}

/// Simpler nodes that could stand in a node's place, the simplest first.
fn replacements(node: &Node) -> Vec<Node> {
    let mut simplest = vec![Node::constant(node.ty, 0)];
    simplest.extend(node.ty.is_number().then(|| Node::constant(node.ty, 1)));
    if let Some(rank) = simplest.iter().position(|constant| constant == node) {
        simplest.truncate(rank);
        return simplest;
    }
    // A sequence of several statements is cut by `statements`.
    if node.form != Form::Sequence || node.children.len() == 1 {
        nearest_of_type(node, node.ty, &mut simplest);
    }
    if node.ty == Ty::Void {
        // Keeps the effects of one operand and drops its value.
        let user = node.children.first().filter(|&first| discarded(first.clone()) == *node).unwrap_or(node);
        simplest.extend(
            user.children
                .iter()
                .filter(|child| child.ty != Ty::Void && !child.children.is_empty())
                .cloned()
                .map(discarded),
        );
    }
    simplest.extend(simpler_forms(node).into_iter().filter(|simpler| simpler != node));
    simplest
}

fn discarded(node: Node) -> Node {
    let pop = ops::sized(node.ty.kind(), Opcode::Pop, Opcode::Pop2);
    if node.ty == Ty::Void { node } else { node.then(Ty::Void, [pop]) }
}

/// The descendants of type `ty` that have no other of that type above them.
fn nearest_of_type(node: &Node, ty: Ty, found: &mut Vec<Node>) {
    for child in &node.children {
        match child.ty == ty {
            true if !found.contains(child) => found.push(child.clone()),
            true => {}
            false => nearest_of_type(child, ty, found),
        }
    }
}

fn simpler_forms(node: &Node) -> Vec<Node> {
    let with = |form| Node { form, ..node.clone() };
    let without = |child: usize, form| {
        let mut smaller = with(form);
        smaller.children.remove(child);
        smaller
    };
    match node.form {
        Form::New(class, _) => {
            vec![with(Form::New("Base", Construction::Usual)), with(Form::New(class, Construction::Usual))]
        }
        Form::Unroll(copies @ 2..) => [copies / 2, copies * 7 / 8].map(|fewer| with(Form::Unroll(fewer))).into(),
        Form::Subroutine { is_finally: true } => vec![with(Form::Subroutine { is_finally: false })],
        Form::Loop(ref header) => {
            let number = |value| vec![ops::number(header.counter.ty.kind(), value)];
            let mut plain = header.clone();
            plain.shape = if header.shape == LoopShape::DoWhile { header.shape } else { LoopShape::TestFirst };
            let mut twice = plain.clone();
            (twice.start, twice.limit, twice.test, twice.step, twice.narrowing) =
                (number(0), number(2), Condition::Lt, 1, None);
            let children = [Node::block([]), Node::block([]), node.children[2].clone()];
            vec![Node::new(Ty::Void, Form::Loop(twice), children), with(Form::Loop(plain))]
        }
        Form::Switch { ref keys, is_table, falls_through } => {
            let fewer = |arm: usize| {
                let keys = [&keys[..arm], &keys[arm + 1..]].concat();
                let falls_through = (falls_through & ((1 << arm) - 1)) | (falls_through >> (arm + 1) << arm);
                without(1 + arm, Form::Switch { keys, is_table, falls_through })
            };
            (0..keys.len()).map(fewer).collect()
        }
        Form::Try(ref catches) => {
            let first_body = node.children.len() - catches.len();
            let fewer = |catch: usize| {
                without(first_body + catch, Form::Try([&catches[..catch], &catches[catch + 1..]].concat()))
            };
            let unobserved = catches.iter().map(|catch| crate::tree::Catch { is_observed: false, ..catch.clone() });
            (0..catches.len()).map(fewer).chain([with(Form::Try(unobserved.collect()))]).collect()
        }
        _ => Vec::new(),
    }
}
