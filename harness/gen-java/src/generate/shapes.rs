//! The table of everything that the generator can write.

use super::Generator;
use super::table::TABLE;
use crate::Options;
use crate::expr::{Expr, Prim};

/// Shapes are switched on and off by topic, as in swarm testing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Topic {
    Core,
    Branches,
    Loops,
    Arrays,
    Calls,
    Objects,
    Dispatch,
    Exceptions,
    Locks,
    Library,
    Initialization,
    Containers,
    DataTypes,
    /// Whatever goes through `java.lang.invoke`. Linking it takes longer than the rest of a case, so it is rare.
    Dynamic,
    Unsafe,
    /// Loading the classes behind `MemorySegment` takes as long as several cases.
    Segments,
    /// On only by request, since runs with threads do not repeat exactly.
    Threads,
    /// On only by request, since the JVM needs a flag for it.
    Vectors,
    /// On only by request, since a wrong value in a tangle need not show.
    Tangles,
}

use Topic::*;

/// The chance of each topic, in percent and in the order of their declaration.
pub const CHANCES: [(Topic, i32); 19] = [
    (Core, 100),
    (Branches, 85),
    (Loops, 90),
    (Arrays, 70),
    (Calls, 75),
    (Objects, 55),
    (Dispatch, 45),
    (Exceptions, 55),
    (Locks, 30),
    (Library, 60),
    (Initialization, 30),
    (Containers, 35),
    (DataTypes, 25),
    (Dynamic, 15),
    (Unsafe, 10),
    (Segments, 4),
    (Threads, 0),
    (Vectors, 0),
    (Tangles, 0),
];

impl Topic {
    /// Whether a case with these options can have it.
    pub fn is_allowed(self, options: Options) -> bool {
        match self {
            Threads => options.threads,
            Vectors => options.vectors,
            Tangles => options.tangles,
            _ => true,
        }
    }

    pub fn named(name: &str) -> Topic {
        let topic = CHANCES.iter().map(|&(topic, _)| topic).find(|topic| format!("{topic:?}") == name);
        topic.unwrap_or_else(|| panic!("`{name}` is not a topic"))
    }
}

/// Writes one or a few statements, or nothing where the shape does not fit.
type Statement = fn(&mut Generator) -> Option<()>;
/// Makes an expression near the wanted type, of at most the given depth.
type Value = fn(&mut Generator, Prim, u32) -> Option<Expr>;

/// Name, topic, weight and writer. The first of each table always fits.
type Shape<F> = (&'static str, Topic, u32, F);

pub const STATEMENTS: &[Shape<Statement>] = &[
    ("local", Core, 14, |g| g.local()),
    ("update", Core, 22, |g| g.update()),
    ("static-field", Core, 4, |g| g.static_field()),
    ("swap", Core, 2, |g| g.swap()),
    ("edge-sweep", Core, 4, |g| g.edge_sweep()),
    ("edge-constants", Core, 1, |g| g.edge_constants()),
    ("range-test", Core, 7, |g| g.range_test()),
    ("library-statement", Core, 12, |g| g.library_statement()),
    ("risky-statement", Exceptions, 9, |g| g.risky_statement()),
    ("large-frame", Core, 1, |g| g.large_frame()),
    ("if", Branches, 8, |g| g.branch()),
    ("cold-branch", Branches, 7, |g| g.cold_branch()),
    ("correlated-branches", Branches, 3, |g| g.correlated_branches()),
    ("jump", Branches, 7, |g| g.jump()),
    ("labelled-block", Branches, 1, |g| g.labelled_block()),
    ("switch", Branches, 4, |g| g.switch_statement()),
    ("guarded-division", Branches, 2, |g| g.guarded_division()),
    ("counted-loop", Loops, 19, |g| g.counted_loop()),
    ("distant-limit", Loops, 1, |g| g.distant_limit()),
    ("empty-loop", Loops, 1, |g| g.empty_loop()),
    ("invariant-branches", Loops, 3, |g| g.invariant_branches()),
    ("first-iteration", Loops, 2, |g| g.first_iteration()),
    ("array", Arrays, 5, |g| g.array().map(drop)),
    ("small-array", Arrays, 3, |g| g.small_array()),
    ("matrix", Arrays, 2, |g| g.matrix()),
    ("array-alias", Arrays, 3, |g| g.array_alias()),
    ("array-loop", Arrays, 6, |g| g.array_loop()),
    ("strided-loop", Arrays, 2, |g| g.strided_loop()),
    ("array-kernel", Arrays, 5, |g| g.array_kernel()),
    ("long-kernel", Arrays, 6, |g| g.long_kernel()),
    ("adjacent-accesses", Arrays, 2, |g| g.adjacent_accesses()),
    ("guarded-load", Arrays, 3, |g| g.guarded_load()),
    ("load-store-order", Core, 4, |g| g.load_store_order()),
    ("overwritten-store", Core, 3, |g| g.overwritten_store()),
    ("call-with-references", Calls, 5, |g| g.call_with_references()),
    ("object", Objects, 6, |g| g.node().map(drop)),
    ("object-link", Objects, 6, |g| g.link()),
    ("object-chain", Objects, 2, |g| g.chain()),
    ("object-merge", Objects, 5, |g| g.reassign_node()),
    ("partial-escape", Objects, 5, |g| g.escape()),
    ("publication", Objects, 4, |g| g.publish()),
    ("cleared-in-loop", Objects, 2, |g| g.clear_in_loop()),
    ("nullable", Objects, 3, |g| g.nullable()),
    ("object-array", Objects, 2, |g| g.node_array()),
    ("old-to-young", Objects, 4, |g| g.old_to_young()),
    ("virtual-call", Dispatch, 9, |g| g.virtual_call()),
    ("type-test", Dispatch, 3, |g| g.type_test()),
    ("object-methods", Dispatch, 3, |g| g.object_methods()),
    ("known-receivers", Dispatch, 2, |g| g.known_receivers()),
    ("try-catch", Exceptions, 8, |g| g.try_catch()),
    ("try-finally", Exceptions, 2, |g| g.try_finally()),
    ("try-resource", Exceptions, 1, |g| g.try_resource()),
    ("hazard", Exceptions, 16, |g| g.hazard()),
    ("failing-allocation", Exceptions, 1, |g| g.failing_allocation()),
    ("synchronized", Locks, 8, |g| g.synchronized()),
    ("adjacent-locks", Locks, 5, |g| g.adjacent_locks()),
    ("late-initializer", Initialization, 3, |g| g.late_initializer()),
    ("failing-initializer", Initialization, 1, |g| g.failing_initializer()),
    ("boxing", Containers, 5, |g| g.boxed()),
    ("box-identity", Containers, 2, |g| g.box_identity()),
    ("enum", DataTypes, 5, |g| g.enum_switch()),
    ("record", DataTypes, 5, |g| g.record()),
    ("pattern-switch", Dynamic, 3, |g| g.pattern_switch()),
    ("lambda", Dynamic, 6, |g| g.lambda()),
    ("stream", Dynamic, 1, |g| g.stream()),
    ("method-handle", Dynamic, 2, |g| g.method_handle()),
    ("virtual-handle", Dynamic, 3, |g| g.virtual_handle()),
    ("call-site", Dynamic, 3, |g| g.call_site()),
    ("handoff", Threads, 10, |g| g.handoff()),
    ("vector-expression", Vectors, 150, |g| g.vector_expression()),
    ("tangle", Tangles, 1, |g| g.tangle()),
];

pub const VALUES: &[Shape<Value>] = &[
    ("conversion", Core, 8, |g, _, depth| Some(g.any_value(depth - 1))),
    ("operation", Core, 72, |g, prim, depth| g.tabled_value(prim, depth)),
    ("side-effect", Core, 3, |g, _, depth| g.side_effect(depth)),
    ("conditional", Branches, 4, |g, prim, depth| Some(g.conditional(prim, depth))),
    ("switch-expression", Branches, 1, |g, prim, _| g.switch_expression(prim)),
    ("call", Calls, 7, |g, prim, depth| g.helper_call(prim, depth)),
    ("recursion", Calls, 1, |g, prim, _| g.recursion(prim)),
];

pub fn shape_names(options: Options) -> Vec<&'static str> {
    let statements = STATEMENTS.iter().map(|shape| (shape.0, shape.1));
    let values = VALUES.iter().map(|shape| (shape.0, shape.1));
    let sections = TABLE.sections.iter().map(|section| (section.name, section.topic));
    let all = statements.chain(values).chain(sections);
    all.filter(|&(_, topic)| topic.is_allowed(options)).map(|(name, _)| name).collect()
}

impl Generator<'_, '_> {
    /// javac 25 crashes on a handler inside a switch expression when a long or a double is on the stack.
    pub(super) fn may_handle(&self) -> Option<()> {
        (!self.frame.in_expression).then_some(())
    }

    /// In a study, a statement at the top of a test method is mostly of the studied shape.
    pub(super) fn statement(&mut self) {
        let is_at_top = self.is_in_test() && self.frame.nesting == 1;
        match self.policy.studied.filter(|_| is_at_top && self.percent(88)) {
            Some(shape) if self.write_shape(shape).is_some() => self.frame.fuel -= 1,
            _ => self.ordinary_statement(),
        }
    }

    pub(super) fn ordinary_statement(&mut self) {
        self.frame.fuel -= 1;
        let weights = self.policy.statement_weights.clone();
        loop {
            let shape = self.weighted(&weights);
            if self.write_shape(shape).is_some() {
                return;
            }
        }
    }

    fn write_shape(&mut self, shape: usize) -> Option<()> {
        let (name, topic, _, write) = STATEMENTS[shape];
        if matches!(topic, Exceptions | Locks | Initialization | DataTypes | Dynamic | Threads) {
            self.may_handle()?;
        }
        write(self)?;
        self.used_shapes.insert(name);
        Some(())
    }

    /// An expression with an operator on top, of some numeric type.
    pub(super) fn operation(&mut self, prim: Prim, depth: u32) -> Expr {
        let weights = self.policy.value_weights.clone();
        loop {
            let (name, _, _, make) = VALUES[self.weighted(&weights)];
            if let Some(value) = make(self, prim, depth) {
                self.used_shapes.insert(name);
                return value;
            }
        }
    }
}
