//! The whole program: test methods, the driver that calls them in phases, and the checksum.

use std::collections::BTreeSet;

use arbitrary::Unstructured;

use super::loops::Course;
use super::methods::{Context, method};
use super::scope::Frame;
use super::table::{Operation, Purpose};
use super::values::phase;
use super::{Generator, STEP_LIMIT};
use crate::expr::{Expr, Prim, Type};
use crate::tree::{Class, LoopForm, Member, Method, Role, Stmt, Variable};
use crate::{Case, Options};

const PHASES: i32 = 3;
const ROUNDS: &str = "(args.length > 0 ? Integer.parseInt(args[0]) : 20)";

const MIX: &str = "static void mix(long value) {
    checksum = (checksum ^ checksum >>> 29) * 31 + value;
}";

const SEAL: &str = "static long seal(long sum) {
    return sum ^ sum >>> 32;
}";

const REPORT: &str = "static void report(String label) {
    System.out.println(new StringBuilder(label).append('.').append(phase).append('=').append(checksum));
    checksum = 0;
}";

const EDGES: &str = "static final long[] EDGES = {0, 1, -1, Integer.MIN_VALUE, Integer.MAX_VALUE, Long.MIN_VALUE, Long.MAX_VALUE, 1L << 32};";

/// Values of every magnitude and, after the first phase, the edge cases.
const INPUT: &str = "static long input() {
    seed = seed * 6364136223846793005L + 1442695040888963407L;
    return (seed >>> 61) < phase ? EDGES[(int) (seed >> 40) & 7] : seed >> (seed >>> 20 & 31) + (seed >>> 30 & 15);
}";

/// A case that has each of the `required` operations, besides what is drawn.
pub fn case(input: &mut Unstructured, options: Options, required: &[&Operation]) -> Case {
    let mut generator = Generator {
        input,
        options,
        policy: Default::default(),
        used_shapes: BTreeSet::new(),
        names: 0,
        statements: 0,
        members: Vec::new(),
        statics: Vec::new(),
        shared_tables: Vec::new(),
        helpers: Vec::new(),
        node_classes: Vec::new(),
        hierarchy: None,
        enumeration: None,
        sealed: None,
        frame: Frame::default(),
        weight: 1,
        steps: 0,
        step_limit: STEP_LIMIT,
        open_operations: 0,
        in_initializer: false,
    };
    generator.choose_policy();
    generator.program(required);
    let needs_collections = generator.studies_barriers();
    let Generator { mut members, used_shapes, .. } = generator;
    // The sort is stable, so static fields are still initialized in the order in which they were needed.
    members.sort_by_key(|member| match member {
        Member::Fixed { text, .. } if text.ends_with(';') => 0,
        Member::Field(..) | Member::Initializer(_) => 1,
        Member::Class(_) => 2,
        Member::Fixed { .. } => 3,
        Member::Method(_) => 4,
    });
    Case {
        main: Class::new("public class", "Main", String::new(), members),
        features: used_shapes.into_iter().collect(),
        needs_collections,
    }
}

impl Generator<'_, '_> {
    fn program(&mut self, required: &[&Operation]) {
        let seed = self.range(0, 9999);
        self.support("phase", "static int phase;");
        self.support("checksum", "static long checksum;");
        self.support("seed", &format!("static long seed = {seed};"));
        for (name, text) in [("EDGES", EDGES), ("input", INPUT), ("mix", MIX), ("seal", SEAL), ("report", REPORT)] {
            self.support(name, text);
        }
        let mut tests: Vec<_> = required.iter().map(|operation| self.test_of(operation)).collect();
        while tests.is_empty() || self.statements < self.options.statements {
            tests.push(self.test());
        }
        self.driver(tests);
    }

    /// Writes a test method, and returns its name and a call of it.
    fn test(&mut self) -> (String, Expr) {
        let signature = self.signature("test", Prim::Long);
        let (least, most) = self.policy.test_fuel;
        let context = Context { fuel: self.range(least, most), ..Context::default() };
        let test = self.write_method("static", &signature, context).method;
        self.members.push(Member::Method(test));
        let argument = |&prim: &Prim| self.convert(Expr::call(Prim::Long, "input", []), prim);
        let arguments: Vec<_> = signature.parameters.iter().map(argument).collect();
        let call = Expr::call(Prim::Long, &signature.name, arguments);
        let is_elsewhere = self.options.threads && self.percent(70);
        (signature.name, if is_elsewhere { self.elsewhere(call) } else { call })
    }

    fn test_of(&mut self, operation: &Operation) -> (String, Expr) {
        let (name, extent) = (self.fresh("test"), self.extent());
        let (body, sum) = self.in_frame(Frame::default(), |g| {
            g.accumulate(|g| match operation.purpose {
                Purpose::Throws => g.guarded(|g| g.statement_of(operation, extent)).expect("a new method has room"),
                _ => g.statement_of(operation, extent),
            })
        });
        self.members.push(Member::Method(method("static", &name, Vec::new(), body, sum)));
        (name.clone(), Expr::call(Prim::Long, &name, []))
    }

    fn driver(&mut self, tests: Vec<(String, Expr)>) {
        let report = |label: &str| Expr::call(Type::Void, "report", [Expr::literal("String", format!("\"{label}\""))]);
        let rounds = Variable { ty: Prim::Int.into(), name: "rounds".into() };
        self.emit(Stmt::Declare(rounds.clone(), Expr::template(Prim::Int, ROUNDS, [])));
        self.count(LoopForm::For, Course::upward(0, PHASES), |g, counter| {
            g.eval(phase().assign("=", counter));
            for (name, call) in tests {
                let course = Course { limit: rounds.expr(), ..Course::upward(0, 1) };
                // With inputs of its own, a test does the same when the others are taken away.
                let start = phase().plus(g.range(1, 9999));
                g.eval(Expr::name(Prim::Long, "seed").assign("=", start));
                g.count(LoopForm::For, course, |g, _| g.observe(call));
                g.eval(report(&name));
            }
            g.statics.clone().iter().for_each(|field| g.observe_var(field));
            g.eval(report("statics"));
        });
        let parameters = vec![Variable { ty: Type::array("String"), name: "args".into() }];
        let main = method("public static", "main", parameters, std::mem::take(&mut self.frame.block), Expr::int(0));
        self.members.push(Member::Method(Method { returns: Type::Void, result: None, role: Role::Callback, ..main }));
    }
}
