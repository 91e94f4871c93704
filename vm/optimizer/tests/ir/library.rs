//! Compiles much of the class library under made-up profiles, with the verifier on.

use ijen_classfile::analysis::Flow;
use ijen_optimizer::ir::{Cfg, Graph, Op};
use ijen_optimizer::{Options, Runtime, compile, verify};

use crate::world::{LIBRARY, Profile, World};

/// Compiles every `stride`th class of a package, at each method's start and at each of its loops.
fn sweep(package: &str, stride: usize) {
    let files = std::fs::read_dir(LIBRARY.join(package)).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<String> =
        files.filter_map(|name| Some(name.to_str()?.strip_suffix(".class")?.to_owned())).collect();
    names.sort();
    let (mut world, options) = (World::new(None), Options { verify: true, ..Options::default() });
    let mut compiled = 0;
    for name in names.iter().step_by(stride) {
        let class = world.load(format!("{package}/{name}").as_bytes());
        for method in class.into_iter().flat_map(|class| world.methods(class)).collect::<Vec<_>>() {
            let Some(flow) = world.method(method).code.map(Flow::new) else { continue };
            let loops = flow.blocks().iter().filter(|block| block.is_reachable && block.is_back_edge_target);
            for entry in [None].into_iter().chain(loops.map(|block| Some(block.start))) {
                for profile in [Profile::Missing, Profile::Blank, Profile::Seeded(compiled)] {
                    world.profile = profile;
                    let graph = compile(&world, method, entry, &options).unwrap().graph;
                    let mut nodes = Cfg::new(&graph).order.into_iter().flat_map(|block| &graph[block].nodes);
                    assert!(
                        !nodes.any(|&node| matches!(graph[node].op, Op::Compare3(_) | Op::InstanceOf(_))),
                        "{graph}"
                    );
                    compiled += 1;
                    if compiled % 64 == 0 {
                        assert_parses_back(&graph);
                    }
                }
            }
        }
    }
    assert!(compiled > 500, "only {compiled} compilations in {package}");
}

fn assert_parses_back(graph: &Graph) {
    let text = graph.to_string();
    let parsed: Graph = text.parse().unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert_eq!(verify(&parsed), Ok(()), "{text}");
    assert_eq!(parsed.to_string(), text);
}

#[test]
fn collections() {
    sweep("java/util", 3);
}

#[test]
fn concurrent_collections() {
    sweep("java/util/concurrent", 3);
}

#[test]
fn language() {
    sweep("java/lang", 3);
}

#[test]
fn big_numbers() {
    sweep("java/math", 1);
}
