//! The graphs before and after a guilty pass run, made so that `diff` shows only what the pass did.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use ijen::Event;
use regex_lite::{Captures, Regex};
use similar::{Algorithm, DiffOp, capture_diff_slices};

/// A value, a block or a frame state.
static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b([vbs])(\d+)\b").unwrap());

/// A method's graph after one stage of the optimizer.
#[derive(PartialEq, Eq)]
pub struct Stage {
    title: String,
    graph: String,
}

pub fn stages(events: Vec<Event>) -> Vec<Stage> {
    let stage = |event| match event {
        Event::Graph { method, stage, text } => Some(Stage { title: format!("{method} after {stage}:"), graph: text }),
        Event::PassRun { .. } | Event::Rebuild { .. } => None,
    };
    events.into_iter().filter_map(stage).collect()
}

/// The first stage that a pass run changes, without it and with it.
pub fn first_change(without: &[Stage], with: &[Stage]) -> Option<[String; 2]> {
    let same = without.iter().zip(with).take_while(|(without, with)| without == with).count();
    let Some(after) = with.get(same) else {
        // The pass has crashed.
        return without.get(same).map(|before| [format!("{}\n{}", before.title, before.graph), String::new()]);
    };
    // A stage that changes nothing is not printed, and so has the graph of the one before it.
    let before = without.get(same).filter(|before| before.title == after.title).or(without[..same].last())?;
    Some(
        [before.graph.clone(), renumbered(&after.graph, &before.graph)]
            .map(|graph| format!("{}\n{graph}", after.title)),
    )
}

/// `graph` with the names that `model` has for the same things. Each printing numbers them afresh.
fn renumbered(graph: &str, model: &str) -> String {
    let [old, new] = [model, graph].map(|text| text.lines().collect::<Vec<_>>());
    let [old_shapes, new_shapes] =
        [&old, &new].map(|lines| lines.iter().map(|line| NAME.replace_all(line, "$1")).collect::<Vec<_>>());

    let mut names: HashMap<&str, String> = HashMap::new();
    let mut taken = HashSet::new();
    for step in capture_diff_slices(Algorithm::Patience, &old_shapes, &new_shapes) {
        let DiffOp::Equal { old_index, new_index, len } = step else { continue };
        for (old_line, new_line) in old[old_index..][..len].iter().zip(&new[new_index..]) {
            // A line may use other values than before, and that has to show.
            for (old_name, new_name) in defined_in(old_line).zip(defined_in(new_line)) {
                if !names.contains_key(new_name) && taken.insert(old_name) {
                    names.insert(new_name, old_name.to_owned());
                }
            }
        }
    }
    let unused =
        NAME.captures_iter(model).filter_map(|name| name[2].parse::<usize>().ok()).max().map_or(0, |last| last + 1);
    let rename = |name: &Captures| {
        let fresh = || format!("{}{}", &name[1], unused + name[2].parse().unwrap_or(0));
        names.get(&name[0]).cloned().unwrap_or_else(fresh)
    };
    NAME.replace_all(graph, rename).into_owned()
}

/// The parameters of a block, or else the name that the line starts with.
fn defined_in(line: &str) -> impl Iterator<Item = &str> {
    let head = if line.starts_with('b') { line } else { line.split_whitespace().next().unwrap_or_default() };
    NAME.find_iter(head).map(|name| name.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    const BUILT: &str =
        "b0 (v1 i32) 1\n  v2 ref = new (c1)\n  v3 i32 = neg (v1)\n  v4 i32 = mul (v3 v1)\n  return (v4)\n";

    #[test]
    fn both_graphs_are_of_one_stage_and_what_stays_keeps_its_name() {
        let changed =
            "b0 (v1 i32) 1\n  v2 i32 = neg (v1)\n  v3 i32 = mul (v2 v2)\n  v4 i32 = not (v3)\n  return (v4)\n";
        let event =
            |stage: &str, text: &str| Event::Graph { method: "f".into(), stage: stage.into(), text: text.into() };
        let without = stages(vec![event("build", BUILT), event("lower", BUILT)]);
        let with = stages(vec![event("build", BUILT), event("escape-analysis", changed)]);
        let expected =
            "b0 (v1 i32) 1\n  v3 i32 = neg (v1)\n  v4 i32 = mul (v3 v3)\n  v9 i32 = not (v4)\n  return (v9)\n";
        let titled = [BUILT, expected].map(|graph| format!("f after escape-analysis:\n{graph}"));
        assert_eq!(first_change(&without, &with), Some(titled));
        assert_eq!(first_change(&without, &without), None);
    }
}
