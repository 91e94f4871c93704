//! Lambdas, method references and method handles.

use super::Generator;
use super::containers::{Usage, Use};
use super::methods::{Context, Signature};
use super::scope::{Frame, Holds, Var};
use crate::expr::Prim::{Int, Long};
use crate::expr::{Expr, Op, Type};

const FIND: &str =
    "MethodHandles.lookup().findStatic(Main.class, name, MethodType.methodType(long.class, long.class, long.class))";

/// Combinations of two handles that again have the type `(long, long) long`.
const COMBINATORS: &[&str] = &[
    "MethodHandles.filterReturnValue($, MethodHandles.insertArguments($, 1, 7L))",
    "MethodHandles.filterArguments($, 0, MethodHandles.insertArguments($, 1, -3L))",
    "MethodHandles.foldArguments(MethodHandles.dropArguments($, 2, long.class), $)",
    "MethodHandles.guardWithTest(MethodHandles.explicitCastArguments($, MethodType.methodType(boolean.class, long.class, \
        long.class)), $, MethodHandles.dropArguments(MethodHandles.identity(long.class), 1, long.class))",
];

/// A static method that returns `result` and needs no `throws` clause.
fn catching(signature: &str, result: &str) -> String {
    format!(
        "static {signature} {{
    try {{
        return {result};
    }} catch (Throwable t) {{
        throw new AssertionError(t);
    }}
}}"
    )
}

impl Generator<'_, '_> {
    /// Declares a static method of type `(long, long) long`.
    fn operator(&mut self) -> String {
        let signature = Signature { name: self.fresh("combine"), returns: Long, parameters: vec![Long, Long] };
        let (name, fuel) = (signature.name.clone(), self.pick(&[0, 0, 1]));
        self.helper(signature, Context { fuel, ..Context::default() });
        name
    }

    fn function(&mut self, ty: &str) -> Expr {
        if self.percent(30) {
            return Expr::template(ty, format!("Main::{}", self.operator()), []);
        }
        let [first, second] = [(); 2].map(|()| self.variable(Long));
        let is_final = |var: &&Var| {
            !var.assignable
                && Some(&var.expr) != self.frame.accumulator.as_ref()
                && matches!(var.holds, Holds::Scalar | Holds::Entropy | Holds::Array | Holds::Node(_))
        };
        let mut vars: Vec<_> = self.frame.vars.iter().filter(is_final).cloned().collect();
        // The parameters of a generic function are boxes, which only unbox by themselves to exactly `long`.
        let unboxed = |name: Expr| {
            if ty.contains('<') {
                Expr::template(Long, "$.longValue()", [Expr { ty: "Long".into(), ..name }])
            } else {
                name
            }
        };
        vars.push(Var::new(unboxed(first.expr()), Holds::Entropy));
        let (_, body) =
            self.in_frame(Frame { vars, ..Frame::default() }, |g| g.value(Long, 2).binary("+", unboxed(second.expr())));
        Expr::new(ty, Op::Lambda(vec![first.name, second.name]), [body])
    }

    pub(super) fn lambda(&mut self) -> Option<()> {
        self.may_declare().and_then(|()| self.afford(100))?;
        let (ty, call) = self.pick(&[
            ("LongBinaryOperator", "$.applyAsLong($, $)"),
            ("LongBinaryOperator", "$.applyAsLong($, $)"),
            ("BinaryOperator<Long>", "$.apply($, $).longValue()"),
        ]);
        let mut function = self.function(ty);
        if self.percent(40) {
            function = self.any_condition().choose(self.function(ty), function);
        }
        self.opaque(function, Usage { reads: vec![Use::new(Long, call, 2, 80)], digests: Vec::new() });
        Some(())
    }

    /// A pipeline of one to three stages.
    pub(super) fn stream(&mut self) -> Option<()> {
        self.afford(800)?;
        let mut text = "java.util.stream.LongStream.of($, $, $)".to_owned();
        for _ in 0..self.range(1, 3) {
            let (v, factor) = (self.fresh("v"), self.range(1, 50) * 2 + 1);
            text += &match self.below(4) {
                0 => format!(".filter({v} -> ({v} & 3) != 0)"),
                1 => ".skip(1)".to_owned(),
                _ => format!(".map({v} -> {v} * {factor} + phase)"),
            };
        }
        let elements = [(); 3].map(|()| self.leaf(Long));
        self.observe(Expr::template(Long, text + ".sum()", elements));
        Some(())
    }

    fn handle(&mut self) -> Expr {
        self.support("findHandle", &catching("MethodHandle findHandle(String name)", FIND));
        Expr::template("MethodHandle", format!("findHandle(\"{}\")", self.operator()), [])
    }

    pub(super) fn method_handle(&mut self) -> Option<()> {
        self.may_declare().and_then(|()| self.afford(200))?;
        let mut handle = self.handle();
        if self.percent(35) {
            handle = Expr::template("MethodHandle", self.pick(COMBINATORS), [handle, self.handle()]);
        }
        let modifiers = self.pick(&["static final", "static final", "static"]);
        let handle = self.static_member(modifiers, "HANDLE", handle);
        let invoker = self.invoker();
        self.observe_invocation(&invoker, &handle);
        Some(())
    }

    /// Calls through a site whose target changes back and forth under running code.
    pub(super) fn call_site(&mut self) -> Option<()> {
        self.may_nest().and(self.may_declare()).and_then(|()| self.afford(300))?;
        let [first, second] = [(); 2].map(|()| {
            let handle = self.handle();
            self.static_member("static final", "HANDLE", handle)
        });
        let class = self.pick(&["MutableCallSite", "MutableCallSite", "MutableCallSite", "VolatileCallSite"]);
        let site = self.static_member("static final", "SITE", Expr::new(class, Op::New, [first.clone()]));
        let handle =
            self.static_member("static final", "HANDLE", site.clone().invoke("MethodHandle", "dynamicInvoker", []));
        let invoker = self.invoker();
        self.observe_invocation(&invoker, &handle);
        let is_first = site.clone().invoke("MethodHandle", "getTarget", []).binary("==", first.clone());
        // Each change costs a compilation, and the later ones are much like the first.
        let most = Expr::int(self.pick(&[1, 2, 2, 3, 3, 4, 4, 1000]));
        let left = self.static_member("static", "changes", most);
        let step = Expr::new(Int, Op::Step { op: "--", prefix: false }, [left]);
        let condition = self.rare().binary("&&", step.binary(">", Expr::int(0)));
        self.when(condition, |g| g.eval(site.invoke(Type::Void, "setTarget", [is_first.choose(second, first)])));
        self.observe_invocation(&invoker, &handle);
        Some(())
    }

    /// Calls a virtual or an interface method of the library through a handle, on receivers of two classes.
    pub(super) fn virtual_handle(&mut self) -> Option<()> {
        self.afford(200)?;
        let (owner, method, receivers) = self.pick(&[
            ("Object", "hashCode", ["Long.valueOf($)", "Double.valueOf($)"]),
            ("Number", "intValue", ["Long.valueOf($)", "Double.valueOf($)"]),
            ("CharSequence", "length", ["Long.toHexString($)", "new StringBuilder().append($)"]),
        ]);
        let (find, invoke) = (self.fresh("find"), self.fresh("invoke"));
        let lookup = format!(
            "MethodHandles.lookup().findVirtual({owner}.class, \"{method}\", MethodType.methodType(int.class))"
        );
        self.support(&find, &catching(&format!("MethodHandle {find}()"), &lookup));
        let handle = self.static_member("static final", "HANDLE", Expr::call("MethodHandle", &find, []));
        let signature = format!("int {invoke}(MethodHandle handle, {owner} receiver)");
        self.support(&invoke, &catching(&signature, "(int) handle.invokeExact(receiver)"));
        let [usual, other] = receivers.map(|text| {
            let seed = self.entropy().cast(Long);
            Expr::template("Object", text, [seed]).cast(owner)
        });
        let receiver = self.seldom(other, usual);
        self.observe(Expr::call(Int, &invoke, [handle, receiver]));
        Some(())
    }

    fn observe_invocation(&mut self, invoker: &str, handle: &Expr) {
        let call = Expr::call(Long, invoker, [handle.clone(), self.entropy(), self.value(Long, 1)]);
        self.observe(call);
    }

    /// Declares a method that invokes a handle.
    fn invoker(&mut self) -> String {
        let (name, invoke) = (self.fresh("invoke"), self.pick(&["invokeExact", "invokeExact", "invoke"]));
        let signature = format!("long {name}(MethodHandle handle, long a, long b)");
        self.support(&name, &catching(&signature, &format!("(long) handle.{invoke}(a, b)")));
        name
    }
}
