//! Edits that leave something out.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use tree_sitter::Node;

use super::syntax::{Edit, Syntax, assignment_to, children, field, is_list, is_primary, put, remove, statement_of};

const PRINT: &str = "System.out.println";

/// The lists of members, statements and catch clauses.
pub fn lists(syntax: &Syntax) -> Vec<Vec<Range<usize>>> {
    let lists = syntax.nodes.iter().filter(|node| is_list(**node) || node.kind() == "try_statement");
    lists.map(|&list| children(list).iter().map(Node::byte_range).collect()).collect()
}

/// Turns `mix(value);` into a print, after which `mix` and its checksum can go.
pub fn checksums(syntax: &Syntax) -> Vec<Edit> {
    let mut calls: BTreeMap<&str, Edit> = BTreeMap::new();
    for call in syntax.all(&["method_invocation"]) {
        let is_statement = call.parent().is_some_and(|parent| parent.kind() == "expression_statement");
        let has_one_argument = field(call, "arguments").is_some_and(|list| list.named_child_count() == 1);
        if let Some(name) = field(call, "name").filter(|_| is_statement && has_one_argument)
            && field(call, "object").is_none()
        {
            calls.entry(syntax.of(name)).or_default().push((name.byte_range(), PRINT.to_owned()));
        }
    }
    calls.into_values().flat_map(|all| [all.clone()].into_iter().chain(all.into_iter().map(|one| vec![one]))).collect()
}

/// Drops a variable with the statements that mention it, or prints what they would add to it.
pub fn variables(syntax: &Syntax) -> Vec<Edit> {
    let edits = |declarator| {
        let (name, declaration) = (field(declarator, "name")?, declarator.parent()?);
        let scope = syntax.scope_of(declaration)?;
        let uses = syntax.uses(name, scope);
        let dropped: Edit = uses.iter().chain([&name]).filter_map(|&node| statement_of(node)).map(remove).collect();
        let zeroed: Edit = uses.iter().map(|&node| put(node, "0", true)).collect();
        let mut printed = dropped.clone();
        for assignment in uses.iter().filter_map(|&node| assignment_to(node)) {
            let (Some(statement), Some(value)) = (statement_of(assignment), field(assignment, "right")) else {
                continue;
            };
            printed.retain(|(range, _)| *range != statement.byte_range());
            printed.push((assignment.byte_range(), format!("{PRINT}({})", syntax.edited(value, &zeroed))));
        }
        Some([dropped, printed])
    };
    syntax.all(&["variable_declarator"]).filter_map(edits).flatten().collect()
}

/// Drops a parameter with its arguments. A literal argument may take its place, or initialize the field that it set.
pub fn parameters(syntax: &Syntax) -> Vec<Edit> {
    let mut edits = Vec::new();
    for callee in syntax.all(&["method_declaration", "constructor_declaration", "record_declaration"]) {
        let (Some(name), Some(list)) = (field(callee, "name"), field(callee, "parameters")) else { continue };
        if syntax.of(name) == "main" {
            continue;
        }
        let mentions = syntax.uses(name, syntax.nodes[0]);
        let users = mentions.iter().filter_map(Node::parent).flat_map(|user| match field(user, "body") {
            Some(body) if user.kind() == "enum_declaration" => children(body),
            _ => vec![user],
        });
        let lists = users.filter_map(|user| field(user, "arguments").or_else(|| field(user, "parameters")));
        let lists: Vec<Node> = lists.filter(|other| other.named_child_count() == list.named_child_count()).collect();
        for (position, parameter) in children(list).into_iter().enumerate() {
            let Some(name) = field(parameter, "name") else { continue };
            let mut edit: Edit = lists.iter().chain([&list]).map(|&list| without_item(list, position)).collect();
            let uses = syntax.uses(name, callee);
            let sets_field = callee.kind() == "constructor_declaration";
            edit.extend(uses.iter().filter(|_| sets_field).filter_map(|&node| statement_of(node)).map(remove));
            edits.extend((sets_field || uses.is_empty()).then(|| edit.clone()));

            let bare_field = callee.parent().into_iter().flat_map(|class| syntax.uses(name, class)).find(|node| {
                sets_field
                    && node.parent().is_some_and(|it| it.kind() == "variable_declarator" && it.child_count() == 1)
            });
            let arguments =
                lists.iter().filter(|list| list.kind() == "argument_list").map(|&list| children(list)[position]);
            for argument in arguments.filter(|&argument| is_literal(argument)).take(3) {
                let (mut edit, text) = (edit.clone(), syntax.of(argument));
                match bare_field {
                    Some(bare) => edit.push((bare.byte_range(), format!("{} = {text}", syntax.of(bare)))),
                    None => edit.extend(uses.iter().map(|&node| put(node, text, is_primary(argument)))),
                }
                edits.push(edit);
            }
        }
    }
    edits
}

/// Makes a method `void`, which works if no caller wants its result.
pub fn results(syntax: &Syntax) -> Vec<Edit> {
    let edit = |method: Node| {
        let last = children(field(method, "body")?).pop().filter(|last| last.kind() == "return_statement")?;
        Some(vec![(field(method, "type")?.byte_range(), "void".to_owned()), remove(last)])
    };
    syntax.all(&["method_declaration"]).filter_map(edit).collect()
}

/// Turns a switch with one statement in one case into an `if`.
pub fn switches(syntax: &Syntax) -> Vec<Edit> {
    let edit = |switch: Node| {
        let [arm] = children(field(switch, "body")?)[..] else { return None };
        let [label, statement] = children(arm)[..] else { return None };
        let (key, value) = (field(switch, "condition")?.named_child(0)?, label.named_child(0)?);
        let [key, value, statement] = [key, value, statement].map(|node| syntax.of(node));
        Some(vec![(switch.byte_range(), format!("if (({key}) == {value}) {statement}"))])
    };
    syntax.all(&["switch_expression"]).filter_map(edit).collect()
}

/// Removes an item of a list in parentheses, with one comma.
fn without_item(list: Node, position: usize) -> (Range<usize>, String) {
    let items = children(list);
    let (start, end) = (items[position].start_byte(), items[position].end_byte());
    let range = match position.checked_sub(1) {
        Some(previous) => items[previous].end_byte()..end,
        None => start..items.get(1).map_or(end, Node::start_byte),
    };
    (range, String::new())
}

fn is_literal(node: Node) -> bool {
    match node.kind() {
        "unary_expression" | "cast_expression" => children(node).pop().is_some_and(is_literal),
        kind => kind.ends_with("_literal") || matches!(kind, "true" | "false"),
    }
}

/// Puts the body of a statement in its place.
pub fn statements(syntax: &Syntax) -> Vec<Edit> {
    let mut edits = Vec::new();
    for &node in &syntax.nodes {
        let parts: Vec<Node> = match node.kind() {
            "if_statement" => ["consequence", "alternative"].iter().filter_map(|name| field(node, name)).collect(),
            "labeled_statement" => children(node).pop().into_iter().collect(),
            "block" => vec![node],
            kind if kind.ends_with("_statement") => field(node, "body").into_iter().collect(),
            _ => continue,
        };
        let in_list = node.parent().is_some_and(|parent| is_list(parent) && parent.kind() != "class_body");
        for part in parts.into_iter().filter(|&part| in_list || part != node) {
            let statements = if in_list && part.kind() == "block" { children(part) } else { vec![part] };
            edits.push(vec![(
                node.byte_range(),
                syntax.moved(&statements, &Edit::new(), node).join(&syntax.margin(node)),
            )]);
        }
        if let Some(otherwise) = field(node, "alternative").zip(field(node, "consequence")) {
            edits.push(vec![(otherwise.1.end_byte()..otherwise.0.end_byte(), String::new())]);
        }
    }
    edits
}

/// Writes `if (done) break;` without braces, and turns an `if` round whose first arm is empty.
pub fn branches(syntax: &Syntax) -> Vec<Edit> {
    let edit = |node: Node| {
        let (condition, then) = (field(node, "condition")?, field(node, "consequence")?);
        match (&children(then)[..], field(node, "alternative")) {
            _ if then.kind() != "block" => None,
            ([], Some(otherwise)) => Some(vec![
                (condition.byte_range(), format!("(!{})", syntax.of(condition))),
                (then.start_byte()..otherwise.end_byte(), syntax.of(otherwise).to_owned()),
            ]),
            (&[jump], None) if matches!(jump.kind(), "break_statement" | "continue_statement" | "return_statement") => {
                Some(vec![(then.byte_range(), syntax.of(jump).to_owned())])
            }
            _ => None,
        }
    };
    syntax.all(&["if_statement"]).filter_map(edit).collect()
}

/// Puts what an expression does besides giving a value, a test or a statement of a switch, in its statement's place.
pub fn control_in_expressions(syntax: &Syntax) -> Vec<Edit> {
    let mut edits = Vec::new();
    for node in syntax.all(&["ternary_expression", "switch_expression"]) {
        let Some(statement) = statement_of(node).filter(|&statement| statement != node) else { continue };
        let replacements: Vec<String> = match field(node, "body") {
            Some(arms) => {
                let blocks = children(arms).into_iter().flat_map(children).filter(|part| part.kind() == "block");
                let inner = blocks.flat_map(children).filter(|inner| inner.kind() != "yield_statement");
                inner.flat_map(|inner| syntax.moved(&[inner], &Edit::new(), statement)).collect()
            }
            None => field(node, "condition").map(|test| format!("if ({}) {{}}", syntax.of(test))).into_iter().collect(),
        };
        edits.extend(replacements.into_iter().map(|text| vec![(statement.byte_range(), text)]));
    }
    edits
}

/// Puts an operand or a small number in the place of an expression.
pub fn expressions(syntax: &Syntax) -> Vec<Edit> {
    let mut edits = Vec::new();
    for &node in &syntax.nodes {
        let Some(parent) = node.parent() else { continue };
        let is_condition = node.kind() == "parenthesized_expression"
            && field(parent, "body").or(field(parent, "consequence")).is_some();
        if parent.kind() == "expression_statement" || is_condition && parent.kind() != "ternary_expression" {
            continue;
        }
        let operands = match node.kind() {
            "ternary_expression" => children(node).split_off(1),
            "binary_expression" | "unary_expression" | "parenthesized_expression" => children(node),
            "cast_expression" => field(node, "value").into_iter().collect(),
            "array_access" => {
                let elements = field(node, "array").and_then(|array| field(array, "value")).map(children);
                field(node, "index").into_iter().chain(elements.unwrap_or_default()).collect()
            }
            "method_invocation" => field(node, "arguments").map(children).unwrap_or_default(),
            "field_access" if field(node, "field").is_some_and(|name| syntax.of(name) == "length") => {
                let size = field(node, "object").and_then(|array| field(array, "dimensions"));
                size.map(children).unwrap_or_default()
            }
            "array_initializer" if node.named_child_count() > 1 => {
                edits.extend((0..node.named_child_count()).rev().map(|position| vec![without_item(node, position)]));
                continue;
            }
            _ => continue,
        };
        // Without its parentheses an operand may bind otherwise, which is as good a candidate as any.
        edits.extend(operands.into_iter().map(|operand| vec![put(node, syntax.of(operand), true)]));
        if matches!(node.kind(), "array_access" | "method_invocation") && assignment_to(node).is_none() {
            edits.extend(["1", "-1"].map(|number| vec![put(node, number, true)]));
        }
    }
    edits
}

/// Drops the modifiers and supertypes that a program can do without.
pub fn modifiers(syntax: &Syntax) -> Vec<Edit> {
    let words = syntax.all(&["modifiers"]).flat_map(|list| list.children(&mut list.walk()).collect::<Vec<_>>());
    let words = words.filter(|word| matches!(word.kind(), "final" | "volatile" | "synchronized"));
    let words =
        words.filter(|word| word.prev_sibling().is_some()).chain(syntax.all(&["superclass", "super_interfaces"]));
    words.map(|word| vec![remove(word)]).collect()
}

/// Turns `sum39` into `sum`, and a second one into `sum2`.
pub fn numbers_of_names(syntax: &Syntax) -> Vec<Edit> {
    let declarations =
        syntax.nodes.iter().filter(|node| !matches!(node.kind(), "method_invocation" | "scoped_identifier"));
    let (mut renamed, mut taken, mut edit) = (HashSet::new(), HashSet::new(), Edit::new());
    for name in declarations.filter_map(|&node| field(node, "name")) {
        let (old, stem) = (syntax.of(name), syntax.of(name).trim_end_matches(|last: char| last.is_ascii_digit()));
        if stem == old || !renamed.insert(old) {
            continue;
        }
        let choices = std::iter::once(stem.to_owned()).chain((2..).map(|number| format!("{stem}{number}")));
        let mut free = choices.filter(|new| (new == old || !syntax.is_name(new)) && taken.insert(new.clone()));
        let new = free.next().expect("there is no end of numbers");
        edit.extend(
            syntax.uses(name, syntax.nodes[0]).iter().chain([&name]).map(|node| (node.byte_range(), new.clone())),
        );
    }
    // A stress mode makes its choices from the names of methods.
    let methods = syntax.all(&["method_declaration"]).filter_map(|method| field(method, "name"));
    let methods: HashSet<&str> = methods.map(|name| syntax.of(name)).collect();
    let others = edit.iter().filter(|(range, _)| !methods.contains(&syntax.text[range.clone()])).cloned().collect();
    vec![edit, others]
}
