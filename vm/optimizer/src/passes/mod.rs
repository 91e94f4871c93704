//! The pipeline, from the builder's graph to the back end's.

mod dead_code;
mod escape;
mod locks;
mod simplify;
mod thread_jumps;

use crate::compilation::{Compilation, Rewrite, named};
use crate::ir::{Cfg, Graph};
use simplify::{Duplicates, Goal, simplify};

named! {
    /// The optimizations that can be switched off. Most are not walks of their own: they act whenever a graph is built
    /// or copied.
    PASS_NAMES: Pass {
        Fold = "fold",
        ValueNumbering = "value-numbering",
        DominatedChecks = "dominated-checks",
        LoadElimination = "load-elimination",
        StoreElimination = "store-elimination",
        Selects = "selects",
        Prune = "prune",
        TypeProfiles = "type-profiles",
        ClassHierarchy = "class-hierarchy",
        MethodHandles = "method-handles",
        CallSites = "call-sites",
        Intrinsics = "intrinsics",
        Inline = "inline",
        LateInline = "late-inline",
        ThreadJumps = "thread-jumps",
        EscapeAnalysis = "escape-analysis",
        ElideLocks = "elide-locks",
        CoarsenLocks = "coarsen-locks",
        Hoist = "hoist",
        RangeChecks = "range-checks",
        Peel = "peel",
        Unswitch = "unswitch",
        ShortLoops = "short-loops",
        Unroll = "unroll",
        Vectorize = "vectorize",
        WideVectors = "wide-vectors",
        Barriers = "barriers",
        Zeroing = "zeroing",
    }
}

/// Removing objects reveals receivers, and inlining their methods lets more objects be removed.
const MAX_ROUNDS: usize = 6;

pub(crate) fn optimize<'a>(compilation: &'a Compilation<'a>, mut graph: Graph) -> Graph {
    let finish = |name: &'static str, graph: &mut Graph| {
        let cfg = dead_code::remove(graph);
        compilation.runtime.note_graph(name, graph);
        if compilation.options.verify
            && let Err(error) = crate::verify(graph)
        {
            panic!("invalid IR after {name}: {error}\n{graph}");
        }
        cfg
    };
    let copy = |name: &'static str, goal: Goal, graph: &mut Graph, cfg: &Cfg| {
        *graph = simplify(compilation, graph, cfg, goal, Duplicates::default());
        finish(name, graph)
    };

    let mut cfg = finish("build", &mut graph);
    for _ in 0..MAX_ROUNDS {
        let inlined = compilation.count_of(Rewrite::InlinedLate);
        if thread_jumps::run(compilation, &mut graph, &cfg) {
            cfg = finish("thread-jumps", &mut graph);
            cfg = copy("simplify", Goal::Simplify, &mut graph, &cfg);
        }
        if escape::run(compilation, &mut graph, &cfg) {
            cfg = finish("escape-analysis", &mut graph);
            cfg = copy("simplify", Goal::Simplify, &mut graph, &cfg);
        }
        if compilation.count_of(Rewrite::InlinedLate) == inlined {
            break;
        }
    }
    if locks::run(compilation, &mut graph, &cfg) {
        cfg = finish("locks", &mut graph);
    }
    if !cfg.loops.is_empty() {
        cfg = copy("loops", Goal::Loops, &mut graph, &cfg);
        if let Some(duplicates) = Duplicates::choose(compilation, &graph, &cfg) {
            graph = simplify(compilation, &graph, &cfg, Goal::Simplify, duplicates);
            cfg = finish("duplicate", &mut graph);
            cfg = copy("loops", Goal::Loops, &mut graph, &cfg);
        }
    }
    copy("lower", Goal::Lower, &mut graph, &cfg);
    graph
}
