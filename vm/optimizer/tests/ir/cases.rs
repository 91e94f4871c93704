//! Runs the comments in `cases/*.java`. Each group of them is about the method on the line below it.
//!
//! - `// HAS 2 load field`: the final graph has this many nodes and exits whose text contains the rest.
//! - `// LOOP 0 guard`: the same within innermost loops.
//! - `// NEEDS hoist`: with this pass off, one of those counts is different.
//! - `// BRANCHES 0 100`, `// RECEIVERS A B`, `// UNPROFILED`: the profile, which is otherwise blank.
//! - `// OSR`: enter at the last loop.
//! - `// WIDE`: the machine has wide vectors.
//!
//! A method named `opaque` is never inlined.

use std::path::Path;

use ijen_classfile::analysis::Flow;
use ijen_optimizer::ir::{Cfg, Graph, MethodId};
use ijen_optimizer::{Options, PASS_NAMES, Runtime, compile};

use crate::world::{Profile, World, run_tool};

/// How many lines contain a text, in all blocks or in those of innermost loops.
fn count(graph: &Graph, text: &str, in_loops: bool) -> usize {
    let (cfg, printed) = (Cfg::new(graph), graph.to_string());
    let blocks = cfg.order.iter().zip(printed.split("\nb").skip(1));
    let chosen =
        blocks.filter(|(block, _)| !in_loops || cfg.loops_around(**block).any(|index| cfg.loops[index].is_innermost));
    chosen.flat_map(|(_, lines)| lines.lines()).filter(|line| line.contains(text)).count()
}

/// The counts that are not as the comments say, followed by the graph. Empty if all are.
fn mismatches(world: &World, method: MethodId, comments: &[(&str, &str)]) -> String {
    let flow = Flow::new(world.method(method).code.unwrap());
    let last_loop = flow.blocks().iter().rfind(|block| block.is_back_edge_target).map(|block| block.start);
    let entry = last_loop.filter(|_| comments.contains(&("OSR", "")));
    let options = Options { verify: true, wide_vectors: comments.contains(&("WIDE", "")), ..Options::default() };
    let graph = compile(world, method, entry, &options).unwrap().graph;
    let mut report = String::new();
    for &(key, rest) in comments.iter().filter(|comment| matches!(comment.0, "HAS" | "LOOP")) {
        let (expected, text) = rest.split_once(' ').unwrap();
        let found = count(&graph, text, key == "LOOP");
        if found.to_string() != expected {
            report += &format!("{key} {rest}: found {found}\n");
        }
    }
    if report.is_empty() { report } else { format!("{report}{graph}") }
}

fn check(world: &mut World, class: &str, name: &str, comments: &[(&str, &str)]) -> String {
    let words = |key: &'static str| {
        comments.iter().filter(move |comment| comment.0 == key).flat_map(|comment| comment.1.split(' '))
    };
    let mut methods = world.methods(world.load(class.as_bytes()).unwrap());
    let method = methods.find(|&method| world.method(method).name == name.as_bytes()).unwrap();
    let branch = words("BRANCHES").map(|count| count.parse().unwrap()).collect();
    let classes = words("RECEIVERS").map(|name| world.load(format!("{class}${name}").as_bytes()).unwrap()).collect();
    world.profile =
        if words("UNPROFILED").next().is_some() { Profile::Missing } else { Profile::Uniform { branch, classes } };
    let mut report = mismatches(world, method, comments);
    for pass in words("NEEDS") {
        assert!(PASS_NAMES.contains(&pass), "no pass is named {pass}");
        world.disabled = Some(pass.to_owned());
        if mismatches(world, method, comments).is_empty() {
            report += &format!("passes without {pass}\n");
        }
        world.disabled = None;
    }
    report
}

#[test]
fn graphs_are_as_the_comments_say() {
    let sources = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ir/cases")).unwrap();
    let sources: Vec<_> = sources.map(|entry| entry.unwrap().path()).collect();
    let classes = tempfile::tempdir().unwrap();
    run_tool("javac", |javac| javac.arg("-d").arg(classes.path()).args(&sources));
    let mut world = World::new(Some(classes.path()));
    for file in std::fs::read_dir(classes.path()).unwrap() {
        world.load(file.unwrap().path().file_stem().unwrap().as_encoded_bytes());
    }

    let (mut failures, mut checked) = (String::new(), 0);
    for source in sources {
        let (class, text) = (source.file_stem().unwrap().to_str().unwrap(), std::fs::read_to_string(&source).unwrap());
        let mut comments = Vec::new();
        for line in text.lines().map(str::trim) {
            if let Some(comment) = line.strip_prefix("// ") {
                comments.push(comment.split_once(' ').unwrap_or((comment, "")));
            } else if !comments.is_empty() {
                let name = line.split('(').next().unwrap().rsplit(' ').next().unwrap();
                let report = check(&mut world, class, name, &std::mem::take(&mut comments));
                failures.extend((!report.is_empty()).then(|| format!("{class}.{name}: {report}\n")));
                checked += 1;
            }
        }
    }
    assert!(checked > 0 && failures.is_empty(), "{failures}");
}
