//! A parsed source with its names indexed, and edits of its text.

use std::collections::HashMap;
use std::ops::Range;

use tree_sitter::{Node, Tree};

/// Replacements that are made together. One that lies inside another is void.
pub type Edit = Vec<(Range<usize>, String)>;

pub struct Syntax<'a> {
    pub text: &'a str,
    /// The named nodes, parents before their children.
    pub nodes: Vec<Node<'a>>,
    mentions: HashMap<&'a str, Vec<Node<'a>>>,
}

impl<'a> Syntax<'a> {
    pub fn new(text: &'a str, tree: &'a Tree) -> Syntax<'a> {
        let mut syntax = Syntax { text, nodes: Vec::new(), mentions: HashMap::new() };
        let mut pending = vec![tree.root_node()];
        while let Some(node) = pending.pop() {
            if matches!(node.kind(), "identifier" | "type_identifier") {
                syntax.mentions.entry(&text[node.byte_range()]).or_default().push(node);
            }
            syntax.nodes.push(node);
            pending.extend(children(node).into_iter().rev());
        }
        syntax
    }

    pub fn of(&self, node: Node) -> &'a str {
        &self.text[node.byte_range()]
    }

    pub fn all(&self, kinds: &'static [&str]) -> impl Iterator<Item = Node<'a>> {
        self.nodes.iter().copied().filter(|node| kinds.contains(&node.kind()))
    }

    pub fn is_name(&self, word: &str) -> bool {
        self.mentions.contains_key(word)
    }

    /// Where the variables of a declaration can be named.
    pub fn scope_of(&self, declaration: Node<'a>) -> Option<Node<'a>> {
        if declaration.kind() == "field_declaration" { Some(self.nodes[0]) } else { declaration.parent() }
    }

    /// The other identifiers that are spelled as `name` and start within `scope`.
    pub fn uses(&self, name: Node, scope: Node) -> Vec<Node<'a>> {
        let all = self.mentions.get(self.of(name)).into_iter().flatten().copied();
        all.filter(|other| *other != name && scope.byte_range().contains(&other.start_byte())).collect()
    }

    /// The names of variables, classes and static methods. Another method may be inherited.
    pub fn declared(&self) -> impl Iterator<Item = &'a str> {
        let declares = |node: &&Node| match node.kind() {
            "method_declaration" => node.child(0).is_some_and(|modifiers| self.of(modifiers).contains("static")),
            kind => kind.ends_with("_declaration") || kind == "variable_declarator",
        };
        self.nodes.iter().filter(declares).filter_map(|node| Some(self.of(field(*node, "name")?)))
    }

    /// The names that occur only where they cannot be declarations, and not after a dot.
    pub fn undeclared(&self) -> impl Iterator<Item = &'a str> {
        let is_use = |node: &Node| {
            let before = self.text[..node.start_byte()].trim_end();
            let after = self.text[node.end_byte()..].trim_start();
            let follows_type = before.ends_with(|last: char| last.is_alphanumeric() || "_$>].,".contains(last));
            (!follows_type || before.ends_with("return")) && !after.starts_with([',', '-'])
                || after.starts_with(['.', '[']) && !before.ends_with('.') && !after.starts_with("[]")
        };
        self.mentions.iter().filter(move |(_, nodes)| nodes.iter().all(is_use)).map(|(name, _)| *name)
    }

    /// The text of `node` after the replacements inside it.
    pub fn edited(&self, node: Node, edit: &Edit) -> String {
        let start = node.start_byte();
        let inside = edit.iter().filter(|(range, _)| start <= range.start && range.end <= node.end_byte());
        apply(
            self.of(node),
            &inside.map(|(range, text)| (range.start - start..range.end - start, text.clone())).collect(),
        )
    }

    /// A line break and the indentation of the line on which `node` starts.
    pub fn margin(&self, node: Node) -> String {
        let line = &self.text[self.text[..node.start_byte()].rfind('\n').map_or(0, |newline| newline + 1)..];
        format!("\n{}", &line[..line.len() - line.trim_start_matches([' ', '\t']).len()])
    }

    /// The statements as lines to stand in the place of `target`.
    pub fn moved(&self, statements: &[Node], edit: &Edit, target: Node) -> Vec<String> {
        let moved =
            |&statement: &Node| self.edited(statement, edit).replace(&self.margin(statement), &self.margin(target));
        statements.iter().map(moved).collect()
    }
}

pub fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

pub fn field<'a>(node: Node<'a>, name: &str) -> Option<Node<'a>> {
    node.child_by_field_name(name)
}

/// The statement or member that holds `node`.
pub fn statement_of(node: Node) -> Option<Node> {
    let is_item = |node: &Node| node.parent().is_some_and(|parent| is_list(parent));
    std::iter::successors(Some(node), Node::parent).find(is_item)
}

/// Whether each of its named children can be left out.
pub fn is_list(node: Node) -> bool {
    matches!(
        node.kind(),
        "program"
            | "class_body"
            | "interface_body"
            | "enum_body_declarations"
            | "constructor_body"
            | "block"
            | "switch_block"
            | "switch_block_statement_group"
    )
}

/// The assignment or step of which `node` is the target.
pub fn assignment_to(node: Node) -> Option<Node> {
    let assigns = |parent: &Node| match parent.kind() {
        "assignment_expression" => field(*parent, "left") == Some(node),
        kind => kind == "update_expression",
    };
    node.parent().filter(assigns)
}

/// Whether an expression can be an operand as it is.
pub fn is_primary(node: Node) -> bool {
    !node.kind().ends_with("_expression")
        || matches!(node.kind(), "parenthesized_expression" | "object_creation_expression")
}

/// Puts `text` in the place of an expression, in parentheses if it needs them there.
pub fn put(place: Node, text: &str, is_primary: bool) -> (Range<usize>, String) {
    let binds = |parent: Node| match parent.kind() {
        "array_access" => field(parent, "array") == Some(place),
        "field_access" | "method_invocation" => true,
        "assignment_expression" | "parenthesized_expression" | "lambda_expression" => false,
        kind => kind.ends_with("_expression"),
    };
    (
        place.byte_range(),
        if !is_primary && place.parent().is_some_and(binds) { format!("({text})") } else { text.to_owned() },
    )
}

pub fn remove(node: Node) -> (Range<usize>, String) {
    (node.byte_range(), String::new())
}

/// A removal takes the space before it along, and leaves no gap at the start of a block.
pub fn apply(text: &str, edit: &Edit) -> String {
    let mut edit: Vec<_> = edit.iter().collect();
    edit.sort_by_key(|(range, new)| (range.start, !range.is_empty(), std::cmp::Reverse(range.end), !new.is_empty()));
    let (mut result, mut position) = (String::new(), 0);
    for (range, new) in edit {
        if range.start < position {
            continue;
        }
        result += &text[position..range.start];
        position = range.end;
        if new.is_empty() {
            result.truncate(result.trim_end().len());
            let rest = &text[position..];
            let gap = &rest[..rest.len() - rest.trim_start().len()];
            if result.ends_with('{') {
                position += if rest[gap.len()..].starts_with('}') { gap.len() } else { gap.rfind('\n').unwrap_or(0) };
            }
        }
        result += new;
    }
    (result + &text[position..]).trim_start().to_owned()
}
