//! Reduces Java source on its syntax tree, from the outside in: drops the items of each list, puts parts of a
//! statement or expression in its place, and prints values instead of folding them into checksums.

use std::ops::Range;

use anyhow::{Context, Result};
use tree_sitter::{Node, Parser};

use super::{Accepts, replaced};
use crate::case::files::{self, Files};
use crate::triage::minimize;

/// Nodes whose named children can each be left out.
const LISTS: [&str; 9] = [
    "program",
    "class_body",
    "interface_body",
    "enum_body_declarations",
    "constructor_body",
    "block",
    "switch_block",
    "switch_block_statement_group",
    "try_statement",
];

pub fn reduce(mut files: Files, accepts: Accepts) -> Result<()> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_java_orchard::LANGUAGE.into()).map_err(anyhow::Error::msg)?;
    let paths: Vec<String> = files::with_extension(&files, ".java").map(|(path, _)| path.to_owned()).collect();
    loop {
        let before = files.clone();
        for path in &paths {
            let text = String::from_utf8_lossy(&files[path]).into_owned();
            let mut text =
                Text { text, parser: &mut parser, accepts: &mut |text| accepts(&replaced(&files, path, text)) };
            text.drop_items()?;
            text.print_arguments()?;
            text.hoist_parts()?;
            let text = text.text;
            files = replaced(&files, path, &text);
        }
        if files == before {
            return Ok(());
        }
    }
}

struct Text<'a> {
    text: String,
    parser: &'a mut Parser,
    accepts: &'a mut dyn FnMut(&str) -> Result<bool>,
}

impl Text<'_> {
    /// What `describe` makes of each node that it has something to say about, parents before their children.
    fn collect<T>(&mut self, describe: fn(Node) -> Option<T>) -> Result<Vec<T>> {
        let tree = self.parser.parse(&self.text, None).context("the Java parser gave up")?;
        let mut found = Vec::new();
        let mut pending = vec![tree.root_node()];
        while let Some(node) = pending.pop() {
            found.extend(describe(node));
            pending.extend(children(node).into_iter().rev());
        }
        Ok(found)
    }

    fn drop_items(&mut self) -> Result<()> {
        let mut lists = self.collect(list_items)?;
        let mut index = 0;
        while let Some(items) = lists.get(index).cloned() {
            let text = self.text.clone();
            let keeping = |kept: &[Range<usize>]| without(&text, items.iter().filter(|item| !kept.contains(item)));
            let kept = minimize(items.clone(), |kept| (self.accepts)(&keeping(kept)))?;
            if kept.len() < items.len() {
                self.text = keeping(&kept);
                lists = self.collect(list_items)?;
            }
            index += 1;
        }
        Ok(())
    }

    /// Turns `mix(value);` into `System.out.println(value);`, after which `mix` and its checksum can go.
    fn print_arguments(&mut self) -> Result<()> {
        for callee in self.collect(callee_of_statement)?.into_iter().rev() {
            let candidate = [&self.text[..callee.start], "System.out.println", &self.text[callee.end..]].concat();
            if (self.accepts)(&candidate)? {
                self.text = candidate;
            }
        }
        Ok(())
    }

    fn hoist_parts(&mut self) -> Result<()> {
        let mut nodes = self.collect(replacements)?;
        let mut index = 0;
        'nodes: while let Some((whole, parts)) = nodes.get(index).cloned() {
            for part in parts {
                let candidate = hoisted(&self.text, &whole, &part);
                if (self.accepts)(&candidate)? {
                    self.text = candidate;
                    nodes = self.collect(replacements)?;
                    continue 'nodes;
                }
            }
            index += 1;
        }
        Ok(())
    }
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

fn list_items(node: Node) -> Option<Vec<Range<usize>>> {
    LISTS.contains(&node.kind()).then(|| children(node).iter().map(Node::byte_range).collect())
}

/// The name in a statement that calls a method of its own class with one argument.
fn callee_of_statement(node: Node) -> Option<Range<usize>> {
    let call = node
        .named_child(0)
        .filter(|call| node.kind() == "expression_statement" && call.kind() == "method_invocation")?;
    let has_one_argument = call.child_by_field_name("arguments")?.named_child_count() == 1;
    let name = call.child_by_field_name("name")?;
    (has_one_argument && call.child_by_field_name("object").is_none()).then(|| name.byte_range())
}

/// A statement or expression, and the parts of it that could stand in its place.
fn replacements(node: Node) -> Option<(Range<usize>, Vec<Range<usize>>)> {
    let field = |name| node.child_by_field_name(name);
    let parts: Vec<Node> = match node.kind() {
        "if_statement" | "ternary_expression" => {
            [field("consequence"), field("alternative")].into_iter().flatten().collect()
        }
        "binary_expression" | "unary_expression" | "parenthesized_expression" => children(node),
        "cast_expression" => vec![field("value")?],
        "method_invocation" => children(field("arguments")?),
        "labeled_statement" => children(node).pop().into_iter().collect(),
        "block" => vec![node],
        kind if kind.ends_with("_statement") => vec![field("body")?],
        _ => return None,
    };
    let in_block = node.parent()?.kind() == "block";
    let unwrapped = |part: Node| match &children(part)[..] {
        statements @ [first, ..] if in_block && part.kind() == "block" => {
            Some(first.start_byte()..statements.last()?.end_byte())
        }
        _ => (part != node).then(|| part.byte_range()),
    };
    Some((node.byte_range(), parts.into_iter().filter_map(unwrapped).collect()))
}

/// `text` with `part` in place of `whole`, indented as `whole` was.
fn hoisted(text: &str, whole: &Range<usize>, part: &Range<usize>) -> String {
    let margin = |position: usize| {
        let line = &text[text[..position].rfind('\n').map_or(0, |newline| newline + 1)..];
        format!("\n{}", &line[..line.len() - line.trim_start_matches([' ', '\t']).len()])
    };
    let moved = text[part.clone()].replace(&margin(part.start), &margin(whole.start));
    [&text[..whole.start], &moved, &text[whole.end..]].concat()
}

/// `text` without `ranges`, which are in order, and without the space before each.
fn without<'a>(text: &str, ranges: impl Iterator<Item = &'a Range<usize>>) -> String {
    let mut kept = String::new();
    let mut position = 0;
    for range in ranges {
        kept.push_str(text[position..range.start].trim_end());
        position = range.end;
    }
    kept.push_str(&text[position..]);
    kept.trim_start().to_owned()
}
