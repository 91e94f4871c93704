//! Reads the table's notation. The text is part of this program, so a mistake in it is a panic.

use super::{Cost, Hole, Operation, Purpose, Role, Row, Section, Table};
use crate::expr::{Prim, Type};
use crate::generate::shapes::Topic;

const INDENT: &str = "    ";

/// A variable of a `for` line, with its values.
type Variable = (&'static str, Vec<&'static str>);

pub fn table(files: &[&'static str]) -> Table {
    let mut table = Table::default();
    let mut variables: Vec<Variable> = Vec::new();
    let mut lines = files.iter().flat_map(|file| file.lines().chain([""])).peekable();
    while let Some(line) = lines.next() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [] => variables.clear(),
            ["#", ..] => {}
            ["section", name, topic, weight] => table.sections.push(Section {
                name,
                topic: Topic::named(topic),
                weight: number(weight),
                methods_to_inline: Vec::new(),
                rows: Vec::new(),
            }),
            ["inline", ref methods @ ..] => current_section(&mut table).methods_to_inline.extend(methods),
            ["for", name, "in", ref values @ ..] => variables.push((name, values.to_vec())),
            ["declare", name] => {
                let mut body = Vec::new();
                while let Some(line) = lines.next_if(|line| line.starts_with(INDENT)) {
                    body.push(&line[INDENT.len()..]);
                }
                for text in expansions(&format!("{name}\n{}", body.join("\n")), &variables) {
                    let (name, text) = text.split_once('\n').expect("the name has a line to itself");
                    table.declarations.insert(name.to_owned(), text.to_owned());
                }
            }
            _ => {
                let section = current_section(&mut table);
                let weight = line.split_whitespace().find_map(|word| word.strip_prefix("weight=")).map_or(1, number);
                let variants = expansions(line, &variables).iter().map(|line| operation(line, section)).collect();
                section.rows.push(Row { weight, variants });
            }
        }
    }
    table
}

fn current_section(table: &mut Table) -> &mut Section {
    table.sections.last_mut().expect("the table starts with a section")
}

fn number<T: std::str::FromStr>(text: &str) -> T {
    text.parse().unwrap_or_else(|_| panic!("`{text}` in the table is not a number"))
}

/// The text for each choice of the variables that it uses.
fn expansions(text: &str, variables: &[Variable]) -> Vec<String> {
    let mut texts = vec![text.to_owned()];
    for (name, values) in variables {
        if text.contains(&format!("<{name}>")) || text.contains(&format!("<{name}.")) {
            texts = texts.iter().flat_map(|text| values.iter().map(|value| substitute(text, name, value))).collect();
        }
    }
    texts
}

fn substitute(text: &str, name: &str, value: &str) -> String {
    let capitalized = value[..1].to_uppercase() + &value[1..];
    text.replace(&format!("<{name}>"), if value == "_" { "" } else { value })
        .replace(&format!("<{name}.name>"), &value.to_lowercase())
        .replace(&format!("<{name}.Name>"), &capitalized)
        .replace(&format!("<{name}.NAME>"), &value.to_uppercase())
        .replace(&format!("<{name}.Box>"), Prim::named(value).map_or(value, |prim| prim.wrapper()))
}

/// The columns of a row are two or more spaces apart.
fn operation(line: &str, section: &Section) -> Operation {
    let columns: Vec<&str> = line.split("  ").map(str::trim).filter(|column| !column.is_empty()).collect();
    let [result, notes, call] = columns[..] else { panic!("`{line}` in the table does not have three columns") };
    let mut notes = notes.split(' ');
    let cost = notes.next().unwrap_or_default();
    let (text, holes) = text_and_holes(call);
    let mut operation = Operation {
        section: section.name,
        topic: section.topic,
        result: type_named(result.trim_end_matches(" part")),
        is_part: result.ends_with(" part"),
        text,
        holes,
        cost: cost.strip_suffix('n').map_or_else(|| Cost::Fixed(number(cost)), |each| Cost::PerElement(number(each))),
        since: 8,
        purpose: Purpose::Ordinary,
    };
    for note in notes {
        match note.split_once('=').unwrap_or((note, "")) {
            ("since", release) => operation.since = number(release),
            ("weight", _) => {}
            ("source", _) => operation.purpose = Purpose::Source,
            ("digest", _) => operation.purpose = Purpose::Digest,
            ("identity", _) => operation.purpose = Purpose::Identity,
            ("lanewise", _) => operation.purpose = Purpose::Lanewise,
            ("throws", _) => operation.purpose = Purpose::Throws,
            _ => panic!("`{note}` in the table is not a note"),
        }
    }
    operation
}

fn text_and_holes(call: &str) -> (String, Vec<Hole>) {
    let mut pieces = call.split(['{', '}']);
    let mut text = pieces.next().unwrap_or_default().to_owned();
    let mut holes = Vec::new();
    while let (Some(inside), Some(after)) = (pieces.next(), pieces.next()) {
        holes.push(hole(inside, &holes));
        text = format!("{text}${after}");
    }
    (text, holes)
}

fn hole(text: &str, earlier: &[Hole]) -> Hole {
    let int = |role| Hole { ty: Prim::Int.into(), role };
    if let Some(position) = text.strip_prefix('=').map(number::<usize>) {
        return Hole { ty: earlier[position].ty.clone(), role: Role::Same(position) };
    }
    if let Some((low, high)) = text.split_once("..") {
        return int(Role::Between(number(low), number(high)));
    }
    let (name, role) = text.split_once(' ').unwrap_or((text, ""));
    let typed = |role| Hole { ty: type_named(name), role };
    match (name, role) {
        ("index", _) => int(Role::Index),
        ("offset", _) => int(Role::Offset),
        ("from", _) => int(Role::From),
        ("to", _) => int(Role::To),
        ("count", _) => int(Role::Count),
        ("length", _) => int(Role::Length),
        (_, "shift") if let Some(shifted) = Prim::named(name) => int(Role::Shift(shifted)),
        (_, "") => typed(Role::Any),
        (_, "constant") => typed(Role::Constant),
        (_, "edge") => typed(Role::Edge),
        (_, "mask") => typed(Role::Mask),
        (_, "divisor") => typed(Role::Divisor),
        (_, "modest") => typed(Role::Modest),
        (_, "part") => typed(Role::Part),
        (_, "target") => typed(Role::Target),
        (_, "fresh") => typed(Role::Fresh),
        _ => panic!("`{text}` in the table is not a hole"),
    }
}

fn type_named(name: &str) -> Type {
    match name.strip_suffix("[]") {
        Some(element) => Type::array(type_named(element)),
        None if name == "void" => Type::Void,
        None => Prim::named(name).map_or_else(|| name.into(), Type::from),
    }
}
