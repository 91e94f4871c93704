//! Shrinks a case by editing its tree.
//!
//! Edits keep types and bounds, so the only way that one can break a program is to drop a declaration that is still
//! used. Names are unique, which makes that cheap to see in the printed text.

use std::collections::HashSet;

use crate::Case;
use crate::expr::{Expr, Op, Prim, Type};
use crate::print::{source, words};
use crate::tree::{Arm, Block, Class, Head, Member, Pattern, Role, Step, Stmt};
use crate::walk::{self, Node};

/// A pass offers each of its edits to the picker, and applies the one that the picker takes.
type Pass = fn(&mut Class, &mut Picker);

/// The largest cuts come first.
const PASSES: &[Pass] = &[
    drop_statements,
    unwrap_statements,
    drop_clauses,
    drop_members,
    simplify_values,
    inline_variables,
    drop_parameters,
];

/// The driver seeds a test's inputs, runs its rounds and reports.
const STATEMENTS_PER_TEST: usize = 3;

struct Picker {
    wanted: usize,
    offered: usize,
}

impl Picker {
    fn takes(&mut self) -> bool {
        self.offered += 1;
        self.offered == self.wanted + 1
    }

    fn pick<T>(&mut self, options: impl IntoIterator<Item = T>) -> Option<T> {
        options.into_iter().find(|_| self.takes())
    }
}

struct Reducer<'a> {
    best: Case,
    size: usize,
    /// Every name that the unreduced program declares.
    names: HashSet<String>,
    rejected: HashSet<String>,
    still_fails: &'a mut dyn FnMut(&Case) -> bool,
}

pub fn reduce(mut case: Case, still_fails: &mut dyn FnMut(&Case) -> bool) -> Case {
    let (size, names) = (case.source().len(), declared_names(&mut case.main));
    let mut reducer = Reducer { best: case, size, names, rejected: HashSet::new(), still_fails };
    loop {
        let before = reducer.size;
        PASSES.iter().for_each(|pass| reducer.run(*pass));
        if reducer.size == before {
            return reducer.best;
        }
    }
}

pub fn parts(case: &Case) -> impl Iterator<Item = Case> {
    let mut whole = case.main.clone();
    let names = declared_names(&mut whole);
    let starts = phase_block(&mut whole).map_or_else(Vec::new, |block| {
        (0..block.len()).filter(|&at| assigned_name(&block[at]) == Some("seed")).collect()
    });
    let tests = if starts.len() > 1 { starts } else { Vec::new() };
    tests.clone().into_iter().map(move |kept| {
        let mut main = whole.clone();
        let block = phase_block(&mut main).expect("it has tests");
        for &start in tests.iter().rev().filter(|&&start| start != kept) {
            block.drain(start..start + STATEMENTS_PER_TEST);
        }
        case.with_main(without_unused_members(main, &names))
    })
}

/// What the driver does in each phase.
fn phase_block(main: &mut Class) -> Option<&mut Block> {
    let driver = main.members.iter_mut().find_map(|member| match member {
        Member::Method(method) if method.name == "main" => Some(method),
        _ => None,
    });
    driver?.body.iter_mut().find_map(|stmt| if let Stmt::Loop { body, .. } = stmt { Some(body) } else { None })
}

fn assigned_name(stmt: &Stmt) -> Option<&str> {
    let Stmt::Eval(Expr { op: Op::Assign(_), operands, .. }) = stmt else { return None };
    if let Op::Name(name) = &operands[0].op { Some(name) } else { None }
}

impl Reducer<'_> {
    fn run(&mut self, pass: Pass) {
        let mut wanted = 0;
        while let Some(candidate) = edited(&self.best.main, pass, wanted) {
            if self.attempt(candidate) {
                self.attempt(without_unused_members(self.best.main.clone(), &self.names));
            } else {
                wanted += 1;
            }
        }
    }

    fn attempt(&mut self, mut main: Class) -> bool {
        let text = source(&main);
        if text.len() >= self.size || self.rejected.contains(&text) || !is_valid(&mut main, &text, &self.names) {
            return false;
        }
        let candidate = self.best.with_main(main);
        if !(self.still_fails)(&candidate) {
            self.rejected.insert(text);
            return false;
        }
        (self.best, self.size) = (candidate, text.len());
        true
    }
}

/// Whether it declares each of the original's `names` that its text uses.
fn is_valid(main: &mut Class, text: &str, names: &HashSet<String>) -> bool {
    let declared = declared_names(main);
    let classes = || main.members.iter().filter_map(|m| if let Member::Class(class) = m { Some(class) } else { None });
    let has_subtype = |name: &str| classes().any(|class| words(&class.supertypes).any(|word| word == name));
    words(text).all(|word| declared.contains(word) || !names.contains(word))
        && classes().all(|class| !class.kind.contains("sealed") || has_subtype(&class.name))
}

/// Members that nothing uses rarely matter, so they go in one step and not one test each.
fn without_unused_members(mut main: Class, names: &HashSet<String>) -> Class {
    let mut wanted = 0;
    while let Some(mut candidate) = edited(&main, drop_named_members, wanted) {
        let text = source(&candidate);
        if is_valid(&mut candidate, &text, names) { main = candidate } else { wanted += 1 }
    }
    main
}

fn edited(main: &Class, pass: Pass, wanted: usize) -> Option<Class> {
    let (mut candidate, mut picker) = (main.clone(), Picker { wanted, offered: 0 });
    pass(&mut candidate, &mut picker);
    (picker.offered > wanted).then_some(candidate)
}

fn declared_names(main: &mut Class) -> HashSet<String> {
    fn bindings(pattern: &Pattern) -> Vec<String> {
        match pattern {
            Pattern::Binding(binding) => vec![binding.name.clone()],
            Pattern::Record(_, components) => components.iter().map(|each| each.name.clone()).collect(),
            Pattern::Constant(_) | Pattern::Class(_) => Vec::new(),
        }
    }
    let mut names = HashSet::new();
    walk::class(main, &mut |node| match node {
        Node::Class(class) => {
            names.extend(class.components.iter().map(|(_, component)| component.name.clone()));
            names.extend(class.constants.iter().filter_map(|constant| words(constant).next().map(String::from)));
            for member in &class.members {
                match member {
                    Member::Method(method) => {
                        names.extend((method.role != Role::Callback).then(|| method.name.clone()));
                        names.extend(method.parameters.iter().map(|parameter| parameter.name.clone()));
                    }
                    _ => names.extend(member.name().map(String::from)),
                }
            }
        }
        Node::Stmt(Stmt::Declare(declared, _)) => names.extend([declared.name.clone()]),
        Node::Stmt(Stmt::Labelled { label, .. }) => names.extend([label.clone()]),
        Node::Stmt(Stmt::Loop {
            label,
            head: Head::Counted { counter, .. } | Head::Each { element: counter, .. },
            ..
        }) => {
            names.extend([label.clone(), counter.name.clone()]);
        }
        Node::Stmt(Stmt::Try { resource, catches, .. }) => {
            names.extend(resource.iter().map(|(opened, _)| opened.name.clone()));
            names.extend(catches.iter().map(|catch| catch.name.clone()));
        }
        Node::Arms(arms) => names.extend(arms.iter().flat_map(|arm| &arm.label).flat_map(bindings)),
        Node::Value(Expr { op: Op::InstanceOf(pattern), .. }) => names.extend(bindings(pattern)),
        Node::Value(Expr { op: Op::Lambda(parameters), .. }) => names.extend(parameters.iter().cloned()),
        _ => {}
    });
    names
}

fn drop_statements(main: &mut Class, picker: &mut Picker) {
    walk::class(main, &mut |node| {
        let Node::Block(block) = node else { return };
        let length = block.len();
        let sizes = std::iter::successors(Some(length.max(1)), |&size| (size > 1).then(|| size.div_ceil(2)));
        let runs =
            sizes.flat_map(|size| (1..=length).rev().step_by(size).map(move |end| end.saturating_sub(size)..end));
        if let Some(run) = picker.pick(runs) {
            block.drain(run);
        }
    });
}

fn unwrap_statements(main: &mut Class, picker: &mut Picker) {
    walk::class(main, &mut |node| {
        let Node::Block(block) = node else { return };
        let options = block.iter().enumerate().flat_map(|(at, stmt)| contents(stmt).into_iter().map(move |c| (at, c)));
        if let Some((at, content)) = picker.pick(options) {
            block.splice(at..=at, content);
        }
    });
}

/// What can take the place of a statement.
fn contents(stmt: &Stmt) -> Vec<Block> {
    match stmt {
        Stmt::If { then, otherwise, .. } => vec![then.clone(), otherwise.clone()],
        Stmt::Loop { head: Head::Counted { counter, start, .. }, body, .. } => {
            vec![body.clone(), [&[Stmt::Declare(counter.clone(), start.clone())], body.as_slice()].concat()]
        }
        Stmt::Loop { body, .. } | Stmt::Labelled { body, .. } | Stmt::Synchronized { body, .. } => vec![body.clone()],
        Stmt::Switch { arms, .. } => arms.iter().map(|arm| arm.body.clone()).collect(),
        Stmt::Try { body, catches, finally, .. } => {
            [body, finally].into_iter().chain(catches.iter().map(|catch| &catch.body)).cloned().collect()
        }
        Stmt::Declare(_, expr) | Stmt::Eval(expr) => {
            let has_effect = |inner: &&Expr| matches!(inner.op, Op::Call(_) | Op::Invoke(_) | Op::Assign(_));
            descendants(expr).into_iter().filter(has_effect).map(|inner| vec![Stmt::Eval(inner.clone())]).collect()
        }
    }
}

fn drop_clauses(main: &mut Class, picker: &mut Picker) {
    walk::class(main, &mut |node| match node {
        Node::Arms(arms) => drop_one(arms, picker, |arm: &Arm| !arm.required),
        Node::Stmt(Stmt::If { exit, .. }) if exit.is_some() && picker.takes() => *exit = None,
        Node::Stmt(Stmt::Try { resource, catches, .. }) => {
            drop_one(catches, picker, |_| true);
            resource.take_if(|_| picker.takes());
        }
        Node::Stmt(Stmt::Loop { head: Head::Counted { counter, start, test, limit, step, .. }, .. }) => {
            if let Some(trips) = picker.pick([2, 9]) {
                let prim = counter.expr().prim();
                (*test, *step) = ("<", Step::Add(1));
                (*start, *limit) = (Expr::number(prim, 0), Expr::number(prim, trips));
            }
        }
        _ => {}
    });
}

fn drop_one<T>(items: &mut Vec<T>, picker: &mut Picker, removable: impl Fn(&T) -> bool) {
    if let Some(at) = picker.pick((0..items.len()).rev().filter(|&at| removable(&items[at]))) {
        items.remove(at);
    }
}

fn drop_members(main: &mut Class, picker: &mut Picker) {
    drop_named_members(main, picker);
    walk::class(main, &mut |node| {
        if let Node::Class(class) = node {
            drop_one(&mut class.members, picker, |member| match member {
                Member::Method(method) => method.role == Role::Override,
                _ => member.name().is_none(),
            });
        }
    });
}

fn drop_named_members(main: &mut Class, picker: &mut Picker) {
    let mut doomed = None;
    walk::class(main, &mut |node| {
        if let Node::Class(class) = node {
            let declarations = class.members.iter().rev().filter(|member| match member {
                Member::Method(method) => method.role == Role::Declaration,
                _ => true,
            });
            doomed = picker.pick(declarations.filter_map(Member::name)).map(String::from).or(doomed.take());
        }
    });
    let Some(doomed) = doomed else { return };
    walk::class(main, &mut |node| {
        if let Node::Class(class) = node {
            class.members.retain(|member| member.name() != Some(&doomed));
        }
    });
}

/// The expressions inside one, outermost first.
fn descendants(expr: &Expr) -> Vec<&Expr> {
    fn children(expr: &Expr) -> impl Iterator<Item = &Expr> {
        let arms = if let Op::Switch(arms) = &expr.op { arms.as_slice() } else { &[] };
        expr.operands.iter().chain(arms.iter().flat_map(|arm| &arm.value))
    }
    let mut found: Vec<_> = children(expr).collect();
    let mut expanded = 0;
    while let Some(next) = found.get(expanded) {
        found.extend(children(next));
        expanded += 1;
    }
    found
}

fn simplify_values(main: &mut Class, picker: &mut Picker) {
    walk::class(main, &mut |node| {
        if let Node::Value(expr) = node
            && let Some(simpler) = picker.pick(simplifications(expr))
        {
            *expr = simpler;
        }
    });
}

fn simplifications(expr: &Expr) -> Vec<Expr> {
    match (&expr.ty, &expr.op) {
        (_, &Op::Bounded { mask, offset }) => vec![Expr::int(offset), Expr::int(offset + mask)],
        (&Type::Prim(prim), _) => {
            let convertible =
                |inner: &&Expr| inner.ty.prim().is_some_and(|p| (p == Prim::Boolean) == (prim == Prim::Boolean));
            let inner = descendants(expr).into_iter().filter(convertible).take(4).map(|inner| inner.clone().cast(prim));
            [1, 0].map(|value| Expr::number(prim, value)).into_iter().chain(inner).collect()
        }
        (_, Op::Conditional) => {
            expr.operands[1..].iter().filter(|arm| !matches!(arm.op, Op::Literal(_))).cloned().collect()
        }
        _ => Vec::new(),
    }
}

/// Replaces a primitive variable that is never assigned by its initial value.
fn inline_variables(main: &mut Class, picker: &mut Picker) {
    let mut inlined = None;
    walk::class(main, &mut |node| {
        let Node::Block(block) = node else { return };
        let is_primitive =
            |&at: &usize| matches!(&block[at], Stmt::Declare(declared, _) if declared.ty.prim().is_some());
        if let Some(at) = picker.pick((0..block.len()).filter(is_primitive)) {
            inlined = Some(block.remove(at));
        }
    });
    let Some(Stmt::Declare(declared, initial)) = inlined else { return };
    // Only one use may take an initializer that declares names or has effects. Any other leaves the name undeclared.
    let mut uses_left = if initial.operands.is_empty() { usize::MAX } else { 1 };
    let mut in_lambda = false;
    let name = declared.expr();
    walk::class(main, &mut |node| match node {
        Node::Value(lambda @ Expr { op: Op::Lambda(_), .. }) => in_lambda |= descendants(lambda).contains(&&name),
        Node::Value(expr) if *expr == name && uses_left > 0 && !in_lambda => {
            *expr = initial.clone();
            uses_left -= 1;
        }
        _ => {}
    });
}

/// Removes one parameter of a constructor or of all methods with one name, and the arguments passed for it.
fn drop_parameters(main: &mut Class, picker: &mut Picker) {
    let (mut arities, mut frozen) = (Vec::new(), HashSet::new());
    walk::class(main, &mut |node| match node {
        Node::Class(class) => {
            arities.extend(
                (class.kind != "record" && class.constants.is_empty())
                    .then(|| (class.name.clone(), class.components.len())),
            );
            for member in &class.members {
                match member {
                    Member::Method(m) if m.role == Role::Declaration => {
                        arities.push((m.name.clone(), m.parameters.len()))
                    }
                    Member::Fixed { text, .. } => frozen.extend(words(text).map(String::from)),
                    _ => {}
                }
            }
        }
        Node::Value(Expr { op: Op::Template(text), .. }) | Node::Pinned(Expr { op: Op::Template(text), .. }) => {
            frozen.extend(words(text).map(String::from));
        }
        _ => {}
    });
    let free = arities.iter().filter(|(name, _)| !frozen.contains(name));
    let Some((name, at)) = picker.pick(free.flat_map(|(name, arity)| (0..*arity).map(move |at| (name, at)))) else {
        return;
    };
    walk::class(main, &mut |node| match node {
        Node::Class(class) => {
            if class.name == *name {
                class.components.remove(at);
            }
            for member in &mut class.members {
                if let Member::Method(method) = member
                    && method.name == *name
                {
                    method.parameters.remove(at);
                }
            }
        }
        Node::Value(expr) | Node::Pinned(expr) => match (&expr.op, &expr.ty) {
            (Op::Call(callee), _) | (Op::New, Type::Class(callee)) if callee == name => drop(expr.operands.remove(at)),
            (Op::Invoke(callee), _) if callee == name => drop(expr.operands.remove(at + 1)),
            _ => {}
        },
        _ => {}
    });
}
