//! The pipeline, from the builder's graph to the back end's.

mod dead_code;
mod escape;
mod locks;
mod rotate;
mod simplify;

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
        Polymorphic = "polymorphic",
        IgnoredExceptions = "ignored-exceptions",
        BaseCases = "base-cases",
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
        Strides = "strides",
        Peel = "peel",
        Unswitch = "unswitch",
        ShortLoops = "short-loops",
        IdleLoops = "idle-loops",
        Unroll = "unroll",
        Vectorize = "vectorize",
        WideVectors = "wide-vectors",
        Rotate = "rotate",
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
    let thread_jumps = |graph: &mut Graph, cfg: &mut Cfg| {
        if let Some(duplicates) = Duplicates::junctions(compilation, graph, cfg) {
            *graph = simplify(compilation, graph, cfg, Goal::Simplify, duplicates);
            *cfg = finish("thread-jumps", graph);
        }
    };

    let mut cfg = finish("build", &mut graph);
    let mut has_changed = false;
    for _ in 0..MAX_ROUNDS {
        let inlined = compilation.count_of(Rewrite::InlinedLate);
        thread_jumps(&mut graph, &mut cfg);
        has_changed = escape::run(compilation, &mut graph, &cfg);
        if has_changed {
            cfg = finish("escape-analysis", &mut graph);
            cfg = copy("simplify", Goal::Simplify, &mut graph, &cfg);
        }
        if compilation.count_of(Rewrite::InlinedLate) == inlined {
            break;
        }
    }
    if locks::run(compilation, &mut graph, &cfg) {
        cfg = finish("locks", &mut graph);
        has_changed = true;
    }
    if has_changed && compilation.speculates {
        thread_jumps(&mut graph, &mut cfg);
    }
    if !cfg.loops.is_empty() {
        let unrolled = compilation.count_of(Rewrite::UnrolledLoop);
        cfg = copy("loops", Goal::Loops, &mut graph, &cfg);
        // Where a loop was unrolled away, the one around it has new invariants and linear indexes.
        let mut goes_again = compilation.count_of(Rewrite::UnrolledLoop) > unrolled && !cfg.loops.is_empty();
        if let Some(duplicates) = Duplicates::choose(compilation, &graph, &cfg) {
            graph = simplify(compilation, &graph, &cfg, Goal::Simplify, duplicates);
            cfg = finish("duplicate", &mut graph);
            goes_again = true;
        }
        if goes_again {
            cfg = copy("loops", Goal::Loops, &mut graph, &cfg);
        }
    }
    cfg = copy("lower", Goal::Lower, &mut graph, &cfg);
    if rotate::run(compilation, &mut graph, &cfg) {
        finish("rotate", &mut graph);
    }
    graph
}
