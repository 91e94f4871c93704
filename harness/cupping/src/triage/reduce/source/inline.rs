//! Edits that move code to where it is used, so that its declaration can go.

use tree_sitter::Node;

use super::syntax::{Edit, Syntax, assignment_to, children, field, is_primary, put, remove, statement_of};

/// Replaces every call of a method by its body.
pub fn methods(syntax: &Syntax) -> Vec<Edit> {
    syntax.all(&["method_declaration"]).filter_map(|method| inline_method(syntax, method)).collect()
}

/// Lets a class's superclass stand in for it, or takes its members up into that class. A subtype may also stand in for an
/// interface.
pub fn classes(syntax: &Syntax) -> Vec<Edit> {
    let mut edits = Vec::new();
    for class in syntax.all(&["class_declaration"]) {
        let (Some(name), Some(body)) = (field(class, "name"), field(class, "body")) else { continue };
        let without = |gone: Node, heir: &str| -> Edit {
            let uses = field(gone, "name").map(|name| syntax.uses(name, syntax.nodes[0])).unwrap_or_default();
            uses.iter().map(|node| (node.byte_range(), heir.to_owned())).chain([remove(gone)]).collect()
        };
        let declaration = |supertype: Node| {
            let mut types = syntax.all(&["class_declaration", "interface_declaration"]);
            types.find(|it| field(*it, "name").is_some_and(|name| syntax.of(name) == syntax.of(supertype)))
        };
        if let Some(parent) = field(class, "superclass").and_then(|clause| clause.named_child(0)) {
            edits.push(without(class, syntax.of(parent)));
            if let Some(parent_body) = declaration(parent).and_then(|parent| field(parent, "body")) {
                // Of two members with one name, the subclass's stays.
                let name_of = |member: &Node| field(*member, "name").map(|name| syntax.of(name));
                let own: Vec<_> = children(body).iter().filter_map(name_of).collect();
                let mut members = children(parent_body);
                members.retain(|member| name_of(member).is_none_or(|name| !own.contains(&name)));
                members.extend(children(body));
                let margin = syntax.margin(class);
                let text: String = members.iter().map(|&member| format!("{margin}    {}", syntax.of(member))).collect();
                let merged = (parent_body.byte_range(), format!("{{{text}{margin}}}"));
                edits.push([without(class, syntax.of(parent)), vec![merged]].concat());
            }
        }
        if let Some(clause) = field(class, "interfaces") {
            let interfaces = children(clause).into_iter().flat_map(children).filter_map(declaration);
            edits.extend(interfaces.map(|it| [vec![remove(clause)], without(it, syntax.of(name))].concat()));
        }
    }
    edits
}

fn inline_method(syntax: &Syntax, method: Node) -> Option<Edit> {
    let mut body = children(field(method, "body")?);
    let result = body.pop_if(|last| last.kind() == "return_statement").and_then(|last| last.named_child(0));
    let parameters = children(field(method, "parameters")?);
    let calls = syntax.uses(field(method, "name")?, syntax.nodes[0]);
    let mut edit = vec![remove(method)];
    for name in &calls {
        let call = name.parent().filter(|call| call.kind() == "method_invocation")?;
        let (statement, arguments) = (statement_of(call)?, children(field(call, "arguments")?));
        (arguments.len() == parameters.len()).then_some(())?;
        let (mut lines, mut bound) = (Vec::new(), Edit::new());
        for (&parameter, &argument) in parameters.iter().zip(&arguments) {
            let uses = syntax.uses(field(parameter, "name")?, method);
            if uses.iter().any(|&node| assignment_to(node).is_some()) || uses.len() > 1 && argument.child_count() > 0 {
                lines.push(format!("{} = {};", syntax.of(parameter), syntax.of(argument)));
            } else {
                bound.extend(uses.iter().map(|&node| put(node, syntax.of(argument), is_primary(argument))));
            }
        }
        lines.extend(syntax.moved(&body, &bound, statement));
        let margin = syntax.margin(statement);
        match result.filter(|_| call.parent() != Some(statement) || statement.kind() != "expression_statement") {
            Some(result) => {
                let start = statement.start_byte();
                edit.extend((!lines.is_empty()).then(|| (start..start, lines.join(&margin) + &margin)));
                let is_replaced = bound.iter().any(|(range, _)| *range == result.byte_range());
                edit.push(put(call, &syntax.edited(result, &bound), is_primary(result) && !is_replaced));
            }
            None => edit.push((statement.byte_range(), lines.join(&margin))),
        }
    }
    (!calls.is_empty()).then_some(edit)
}

/// Replaces a variable or field by its initial value, without a cast and with one.
pub fn variables(syntax: &Syntax) -> Vec<Edit> {
    let edits = |declarator| {
        let (name, declaration) = (field(declarator, "name")?, declarator.parent()?);
        let ty = field(declaration, "type")?;
        let scope = syntax.scope_of(declaration)?;
        // `object.name` goes as a whole.
        let whole = |node| {
            Some(node)
                .and_then(|node: Node| node.parent().filter(|it| field(*it, "field") == Some(node)))
                .unwrap_or(node)
        };
        let uses: Vec<Node> = syntax.uses(name, scope).into_iter().map(whole).collect();
        let is_assigned = uses.iter().any(|&node| assignment_to(node).is_some());
        let is_number = matches!(ty.kind(), "integral_type" | "floating_point_type");
        let texts = match field(declarator, "value") {
            None if is_number => vec![("0".to_owned(), true)],
            None => vec![(if ty.kind() == "boolean_type" { "false" } else { "null" }.to_owned(), true)],
            Some(value) if value.kind() == "array_initializer" => {
                vec![(format!("new {} {}", syntax.of(ty), syntax.of(value)), true)]
            }
            Some(value) => {
                let cast =
                    is_number.then(|| (format!("({}) {}", syntax.of(ty), operand(syntax.of(value), value)), false));
                [(syntax.of(value).to_owned(), is_primary(value))].into_iter().chain(cast).collect()
            }
        };
        let edit = |(text, is_primary): (String, bool)| {
            uses.iter().map(|&node| put(node, &text, is_primary)).chain([remove(declaration)]).collect()
        };
        (!is_assigned).then(|| texts.into_iter().map(edit).collect::<Vec<Edit>>())
    };
    syntax.all(&["variable_declarator"]).filter_map(edits).flatten().collect()
}

fn operand(text: &str, node: Node) -> String {
    if is_primary(node) { text.to_owned() } else { format!("({text})") }
}

/// Folds an assignment into the declaration before it or the statement after it.
pub fn assignments(syntax: &Syntax) -> Vec<Edit> {
    let edits = |assignment: Node| {
        let statement = assignment.parent().filter(|parent| parent.kind() == "expression_statement")?;
        let (name, right) = (field(assignment, "left")?, field(assignment, "right")?);
        let operator = syntax.of(field(assignment, "operator")?).strip_suffix('=')?;
        let value = |old: &str, bound: &Edit| match operator {
            "" => syntax.edited(right, bound),
            _ => format!("{old} {operator} {}", operand(&syntax.edited(right, bound), right)),
        };
        let mut edits = Vec::new();

        let declarator = statement.prev_named_sibling().and_then(|previous| field(previous, "declarator"));
        let declarator = declarator.filter(|&it| field(it, "name").is_some_and(|it| syntax.of(it) == syntax.of(name)));
        if let Some(initial) = declarator.and_then(|declarator| field(declarator, "value")) {
            let bound =
                syntax.uses(name, right).into_iter().map(|node| put(node, syntax.of(initial), is_primary(initial)));
            let folded = value(&operand(syntax.of(initial), initial), &bound.collect());
            edits.push(vec![(initial.byte_range(), folded), remove(statement)]);
        }

        let siblings = std::iter::successors(statement.next_named_sibling(), Node::next_named_sibling);
        if let Some(mut uses) = siblings.map(|next| syntax.uses(name, next)).find(|uses| !uses.is_empty()) {
            uses.retain(|&node| assignment_to(node).is_none());
            let (text, is_primary) = (value(syntax.of(name), &Edit::new()), operator.is_empty() && is_primary(right));
            edits.push(uses.iter().map(|&node| put(node, &text, is_primary)).chain([remove(statement)]).collect());
        }
        Some(edits)
    };
    syntax.all(&["assignment_expression"]).filter_map(edits).flatten().collect()
}

/// A `for` loop with one counter and a block.
struct Counted<'a> {
    counter: Node<'a>,
    start: Node<'a>,
    limit: Node<'a>,
    body: Vec<Node<'a>>,
}

fn counted(node: Node) -> Option<Counted> {
    let declarator = field(field(node, "init")?, "declarator")?;
    let body = children(field(node, "body").filter(|body| body.kind() == "block")?);
    let limit = field(field(node, "condition")?, "right")?;
    Some(Counted { counter: field(declarator, "name")?, start: field(declarator, "value")?, limit, body })
}

/// Lets the counter of a loop stand in for a number that changes in it, such as the state of a random generator.
pub fn counters(syntax: &Syntax) -> Vec<Edit> {
    let edits = |declarator| {
        let (name, declaration) = (field(declarator, "name")?, declarator.parent()?);
        (field(declaration, "type")?.kind() == "integral_type").then_some(())?;
        let scope = syntax.scope_of(declaration)?;
        let (writes, reads): (Vec<Node>, Vec<Node>) =
            syntax.uses(name, scope).into_iter().partition(|&node| assignment_to(node).is_some());
        let loops = std::iter::successors(writes.first()?.parent(), Node::parent).filter_map(counted);
        let edit = |counter: Node| -> Edit {
            let dropped = writes.iter().filter_map(|&node| statement_of(node)).chain([declaration]).map(remove);
            dropped.chain(reads.iter().map(|&node| put(node, syntax.of(counter), true))).collect()
        };
        Some(loops.filter(|around| around.counter != name).map(|around| edit(around.counter)).collect::<Vec<_>>())
    };
    syntax.all(&["variable_declarator"]).filter_map(edits).flatten().collect()
}

/// Replaces a loop by its first or last iteration, or joins it with the loop around it.
pub fn loops(syntax: &Syntax) -> Vec<Edit> {
    let trips = |limit: Node| syntax.of(limit).parse::<u16>().ok().map(i64::from);
    let mut edits = Vec::new();
    for node in syntax.all(&["for_statement"]) {
        let Some(inner) = counted(node) else { continue };
        let bind = |counter: Node, scope: Node, text: &str, is_primary: bool| -> Edit {
            syntax.uses(counter, scope).into_iter().map(|node| put(node, text, is_primary)).collect()
        };
        let unwrapped =
            |bound: &Edit| (node.byte_range(), syntax.moved(&inner.body, bound, node).join(&syntax.margin(node)));
        let last = trips(inner.limit).map(|trips| (trips - 1).to_string());
        for value in [syntax.of(inner.start)].into_iter().chain(last.as_deref()) {
            edits.push(vec![unwrapped(&bind(inner.counter, node, value, true))]);
        }

        let block = node.parent();
        let Some((block, outer)) = block.and_then(|block| Some((block, counted(block.parent()?)?))) else { continue };
        let Some((rounds, each)) = trips(outer.limit).zip(trips(inner.limit)) else { continue };
        let name = syntax.of(outer.counter);
        let mut edit = bind(outer.counter, block, &format!("{name} / {each}"), false);
        let bound = [edit.clone(), bind(inner.counter, node, &format!("{name} % {each}"), false)].concat();
        edit.extend([unwrapped(&bound), (outer.limit.byte_range(), (rounds * each).to_string())]);
        edits.push(edit);
    }
    edits
}
