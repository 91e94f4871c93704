//! Prints the syntax tree as a person would lay it out.

use crate::expr::{Expr, Op, Prim, Type};
use crate::tree::{Arm, Class, Head, Jump, LoopForm, Member, Method, Pattern, Step, Stmt, Variable};

/// The module of the Vector API, which is its package too.
pub const VECTOR_MODULE: &str = "jdk.incubator.vector";

/// A package is imported when the program mentions one of its marks.
const IMPORTS: &[(&str, &[&str])] = &[
    ("java.lang.foreign", &["MemorySegment", "ValueLayout"]),
    ("java.lang.invoke", &["MethodHandle", "VarHandle"]),
    ("java.math", &["BigInteger"]),
    ("java.nio", &["ByteBuffer", "ByteOrder"]),
    ("java.nio.charset", &["StandardCharsets"]),
    ("java.util", &["Arrays.", "Base64.", "Objects.", "List<", "Map<", "Deque<"]),
    ("java.util.concurrent", &["ThreadFactory"]),
    ("java.util.concurrent.atomic", &["Atomic"]),
    ("java.util.concurrent.locks", &["LockSupport", "ReentrantLock"]),
    ("java.util.function", &["Operator", "LongSupplier", "Consumer"]),
    ("java.util.zip", &["Checksum"]),
    (VECTOR_MODULE, &["VectorShape", "Float16."]),
];

pub fn source(main: &Class) -> String {
    let body = class(main);
    let used = IMPORTS.iter().filter(|(_, marks)| marks.iter().any(|mark| body.contains(mark)));
    let imports: String = used.map(|(package, _)| format!("import {package}.*;\n")).collect();
    format!("{imports}{}{body}\n", if imports.is_empty() { "" } else { "\n" })
}

/// The identifiers and keywords of a text.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

fn braces(lines: &[String]) -> String {
    let mut text = String::from("{\n");
    for line in lines.iter().flat_map(|lines| lines.split('\n')) {
        text.extend([if line.is_empty() { "" } else { "    " }, line, "\n"]);
    }
    if lines.is_empty() { "{}".into() } else { text + "}" }
}

fn list<T>(items: impl IntoIterator<Item = T>, print: impl FnMut(T) -> String) -> String {
    items.into_iter().map(print).collect::<Vec<_>>().join(", ")
}

fn phrase(parts: &[&str]) -> String {
    parts.iter().copied().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}

fn variable(Variable { ty, name }: &Variable) -> String {
    format!("{ty} {name}")
}

fn class(class: &Class) -> String {
    let mut name = class.name.clone();
    let mut members = Vec::new();
    if !class.constants.is_empty() {
        members.push(class.constants.join(", ") + ";");
    }
    let components = list(&class.components, |(_, component)| variable(component));
    if class.kind == "record" {
        name += &format!("({components})");
    } else if !class.components.is_empty() {
        members.extend(class.components.iter().map(|(modifiers, field)| phrase(&[modifiers, &variable(field)]) + ";"));
        let sets: Vec<_> = class.components.iter().map(|(_, field)| format!("this.{0} = {0};", field.name)).collect();
        members.push(format!("{name}({components}) {}", braces(&sets)));
    }
    members.extend(class.members.iter().map(member));
    let mut lines = Vec::new();
    for (position, text) in members.iter().enumerate() {
        if position > 0 && (text.ends_with('}') || members[position - 1].ends_with('}')) {
            lines.push(String::new());
        }
        lines.push(text.clone());
    }
    phrase(&[class.kind, &name, &class.supertypes, &braces(&lines)])
}

fn member(member: &Member) -> String {
    match member {
        Member::Class(nested) => class(nested),
        Member::Field(modifiers, field, initial) => phrase(&[modifiers, &declaration(field, initial)]) + ";",
        Member::Initializer(body) => format!("static {}", block(body, Enclosing::default())),
        Member::Method(Method { modifiers, name, returns, parameters, body, result, .. }) => {
            let head = phrase(&[modifiers, &format!("{returns} {name}({})", list(parameters, variable))]);
            if result.is_none() && *returns != Type::Void {
                return head + ";";
            }
            let mut lines = statements(body, Enclosing::default());
            lines.extend(result.iter().map(|result| format!("return {};", expr(result))));
            format!("{head} {}", braces(&lines))
        }
        Member::Fixed { text, .. } => text.clone(),
    }
}

fn declaration(declared: &Variable, initial: &Expr) -> String {
    let text = match (&initial.op, &declared.ty) {
        (Op::New, Type::Array(_)) if initial.ty == declared.ty => format!("{{{}}}", list(&initial.operands, expr)),
        (Op::Cast, Type::Prim(to @ (Prim::Long | Prim::Double))) if initial.operands[0].prim() < *to => {
            expr(&initial.operands[0])
        }
        _ => expr(initial),
    };
    format!("{} = {text}", variable(declared))
}

/// The labels that a bare `break` and `continue` mean here.
#[derive(Clone, Copy, Default)]
struct Enclosing<'a> {
    breaks: &'a str,
    continues: &'a str,
}

fn statements(body: &[Stmt], enclosing: Enclosing) -> Vec<String> {
    body.iter().map(|each| stmt(each, enclosing)).collect()
}

fn block(body: &[Stmt], enclosing: Enclosing) -> String {
    braces(&statements(body, enclosing))
}

fn stmt(stmt: &Stmt, enclosing: Enclosing) -> String {
    match stmt {
        Stmt::Declare(declared, initial) => declaration(declared, initial) + ";",
        Stmt::Eval(effect) => expr(effect) + ";",
        Stmt::If { condition, then, exit, otherwise } => {
            let mut lines = statements(then, enclosing);
            lines.extend(exit.iter().map(|exit| jump(exit, enclosing)));
            let text = format!("if ({}) {}", expr(condition), braces(&lines));
            match otherwise.as_slice() {
                [] => text,
                [chained @ Stmt::If { .. }] => format!("{text} else {}", self::stmt(chained, enclosing)),
                _ => format!("{text} else {}", block(otherwise, enclosing)),
            }
        }
        Stmt::Loop { label, head, body } => {
            let lines = statements(body, Enclosing { breaks: label, continues: label });
            let named = lines.iter().any(|line| line.contains(&format!(" {label};")));
            looped(&if named { format!("{label}:\n") } else { String::new() }, head, lines)
        }
        Stmt::Labelled { label, body } => format!("{label}: {}", block(body, enclosing)),
        Stmt::Switch { selector, arms, arrows } => {
            switch(selector, arms, *arrows, Enclosing { breaks: "", ..enclosing })
        }
        Stmt::Try { resource, body, catches, finally } => {
            let opened = resource.as_ref().map(|(name, opened)| format!("({}) ", declaration(name, opened)));
            let mut text = format!("try {}{}", opened.unwrap_or_default(), block(body, enclosing));
            for catch in catches {
                text +=
                    &format!(" catch ({} {}) {}", catch.classes.join(" | "), catch.name, block(&catch.body, enclosing));
            }
            if !finally.is_empty() || (catches.is_empty() && resource.is_none()) {
                text += &format!(" finally {}", block(finally, enclosing));
            }
            text
        }
        Stmt::Synchronized { lock, body } => format!("synchronized ({}) {}", expr(lock), block(body, enclosing)),
    }
}

fn jump(jump: &Jump, enclosing: Enclosing) -> String {
    match jump {
        Jump::Break(label) if label == enclosing.breaks => "break;".into(),
        Jump::Break(label) => format!("break {label};"),
        Jump::Continue(label) if label == enclosing.continues => "continue;".into(),
        Jump::Continue(label) => format!("continue {label};"),
        Jump::Return(result) => format!("return {};", expr(result)),
        Jump::Throw(exception) => format!("throw {};", expr(exception)),
    }
}

fn looped(label: &str, head: &Head, mut lines: Vec<String>) -> String {
    let (form, counter, start, test, limit, step) = match head {
        Head::Each { element, of } => {
            return format!("{label}for ({} : {}) {}", variable(element), expr(of), braces(&lines));
        }
        Head::Counted { form, counter, start, test, limit, step } => (form, counter, start, test, limit, *step),
    };
    let (name, declared, limit) = (&counter.name, declaration(counter, start), operand(limit, SHIFT));
    let (before, after) = match step {
        Step::Add(1) => (format!("++{name}"), format!("{name}++")),
        Step::Add(-1) => (format!("--{name}"), format!("{name}--")),
        _ => (format!("({name} {})", compound(name, step)), format!("{name} {}", compound(name, step))),
    };
    let stepped = format!("{before} {test} {limit}");
    match form {
        LoopForm::For => format!("{label}for ({declared}; {name} {test} {limit}; {after}) {}", braces(&lines)),
        LoopForm::While => format!("{declared};\n{label}while ({stepped}) {}", braces(&lines)),
        LoopForm::DoWhile => format!("{declared};\n{label}do {} while ({stepped});", braces(&lines)),
        LoopForm::Endless => {
            lines.insert(0, format!("if (!({stepped})) break;"));
            format!("{declared};\n{label}while (true) {}", braces(&lines))
        }
    }
}

/// The operator and the right side of the assignment that makes a step.
fn compound(name: &str, step: Step) -> String {
    match step {
        Step::Add(amount) => {
            let (sign, size) = (if amount < 0 { '-' } else { '+' }, amount.unsigned_abs());
            format!("{sign}= {size}{}", if size > i32::MAX as u64 { "L" } else { "" })
        }
        Step::AddWithin(amount, mask) => format!("= {name} + {amount} & {mask:#x}"),
        Step::Multiply(factor) => format!("*= {factor}"),
        Step::ShiftRight(count) => format!(">>= {count}"),
    }
}

fn switch(selector: &Expr, arms: &[Arm], arrows: bool, enclosing: Enclosing) -> String {
    let arm = |arm: &Arm| {
        let mut label = arm.label.as_ref().map_or("default".into(), |label| format!("case {}", pattern(label)));
        label.extend(arm.guard.iter().map(|guard| format!(" when {}", expr(guard))));
        let mut lines = statements(&arm.body, enclosing);
        match (&arm.value, arm.body.as_slice()) {
            (Some(value), []) => return format!("{label} -> {};", expr(value)),
            (Some(value), _) => lines.push(format!("yield {};", expr(value))),
            (None, [Stmt::Eval(_)]) if arrows => return format!("{label} -> {}", lines[0]),
            (None, _) if !arrows && !arm.falls_through => lines.push("break;".into()),
            (None, _) => {}
        }
        format!("{label}{} {}", if arrows { " ->" } else { ":" }, braces(&lines))
    };
    format!("switch ({}) {}", expr(selector), braces(&arms.iter().map(arm).collect::<Vec<_>>()))
}

fn pattern(pattern: &Pattern) -> String {
    match pattern {
        Pattern::Constant(text) | Pattern::Class(text) => text.clone(),
        Pattern::Binding(binding) => variable(binding),
        Pattern::Record(name, components) => format!("{name}({})", list(components, variable)),
    }
}

const ASSIGNMENT: u8 = 0;
const CONDITIONAL: u8 = 1;
const LOGICAL: u8 = 2;
const BITWISE: u8 = 3;
const COMPARISON: u8 = 4;
const SHIFT: u8 = 5;
const SUM: u8 = 6;
const PRODUCT: u8 = 7;
const UNARY: u8 = 8;
const PRIMARY: u8 = 9;

fn precedence(expr: &Expr) -> u8 {
    match &expr.op {
        Op::Assign(_) | Op::Lambda(_) | Op::Switch(_) => ASSIGNMENT,
        Op::Conditional => CONDITIONAL,
        Op::Binary("&&" | "||") => LOGICAL,
        Op::Binary("&" | "|" | "^") | Op::Bounded { offset: 0, .. } => BITWISE,
        Op::Binary("<<" | ">>" | ">>>") => SHIFT,
        Op::Binary("+" | "-") | Op::Bounded { .. } => SUM,
        Op::Binary("*" | "/" | "%") => PRODUCT,
        Op::Binary(_) | Op::InstanceOf(_) => COMPARISON,
        Op::Unary(_) | Op::Cast | Op::Step { .. } => UNARY,
        Op::Literal(text) if text.starts_with('-') => UNARY,
        _ => PRIMARY,
    }
}

fn operand(inner: &Expr, at_least: u8) -> String {
    if precedence(inner) < at_least { format!("({})", expr(inner)) } else { expr(inner) }
}

fn expr(whole: &Expr) -> String {
    let (ty, operands) = (&whole.ty, whole.operands.as_slice());
    match &whole.op {
        Op::Literal(text) | Op::Name(text) => text.clone(),
        Op::Unary(op) => format!("{op}{}", operand(&operands[0], PRIMARY)),
        Op::Binary(op) => {
            // Few readers know how the weaker operators rank, so their operands get parentheses that Java does not need.
            let (left, right) = match precedence(whole) {
                LOGICAL => (COMPARISON, COMPARISON),
                COMPARISON => (SUM, SUM),
                level @ (SUM | PRODUCT) => (level, level + 1),
                _ => (UNARY, UNARY),
            };
            format!("{} {op} {}", operand(&operands[0], left), operand(&operands[1], right))
        }
        Op::Cast => format!("({ty}) {}", operand(&operands[0], UNARY)),
        Op::Conditional => {
            let [condition, then, otherwise] = [0, 1, 2].map(|position| operand(&operands[position], LOGICAL));
            format!("{condition} ? {then} : {otherwise}")
        }
        Op::Bounded { mask, offset } => expr(&operands[0].clone().binary("&", Expr::int(*mask)).plus(*offset)),
        Op::Assign(op) => format!("{} {op} {}", expr(&operands[0]), expr(&operands[1])),
        Op::Step { op, prefix: true } => format!("{op}{}", expr(&operands[0])),
        Op::Step { op, prefix: false } => format!("{}{op}", expr(&operands[0])),
        Op::Field(name) => format!("{}.{name}", operand(&operands[0], PRIMARY)),
        Op::Index => format!("{}[{}]", operand(&operands[0], PRIMARY), expr(&operands[1])),
        Op::Call(name) => format!("{name}({})", list(operands, expr)),
        Op::Invoke(name) => format!("{}.{name}({})", operand(&operands[0], PRIMARY), list(&operands[1..], expr)),
        Op::New if matches!(ty, Type::Array(_)) => format!("new {ty} {{{}}}", list(operands, expr)),
        Op::New => format!("new {ty}({})", list(operands, expr)),
        Op::InstanceOf(test) => format!("{} instanceof {}", operand(&operands[0], PRIMARY), pattern(test)),
        Op::Lambda(parameters) => format!("({}) -> {}", parameters.join(", "), expr(&operands[0])),
        Op::Switch(arms) => switch(&operands[0], arms, true, Enclosing::default()),
        Op::Template(template) => {
            let mut pieces = template.split('$');
            let mut text = pieces.next().unwrap_or_default().to_string();
            for (hole, after) in operands.iter().zip(pieces) {
                let is_argument =
                    after.starts_with([',', ')', ']']) && (text.ends_with(['(', '[']) || text.ends_with(", "));
                text += &operand(hole, if is_argument { ASSIGNMENT } else { PRIMARY });
                text += after;
            }
            text
        }
    }
}
