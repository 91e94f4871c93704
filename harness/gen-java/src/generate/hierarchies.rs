//! A hierarchy of classes and interfaces whose receivers grow more varied with each phase.
//!
//! A subclass is named only inside its own factory method, which returns `Object`. The verifier therefore has no reason
//! to load it early, and its first instance really breaks what class hierarchy analysis assumed.

use std::rc::Rc;

use super::Generator;
use super::methods::{Context, Signature, method};
use super::scope::{Frame, Holds, Var};
use super::values::phase;
use crate::expr::{Expr, Op, Prim, Type};
use crate::tree::{Class, Member, Method, Pattern, Role, Stmt, Variable};

pub struct Hierarchy {
    root: String,
    /// The concrete classes, in the order in which they come into use.
    classes: Vec<String>,
    /// For each of them, a new instance as an `Object`.
    creations: Vec<Expr>,
    /// Implemented by some of the classes.
    marker: Option<String>,
    methods: Vec<Signature>,
    /// Returns the field that the methods change.
    getter: String,
    factory: String,
    cost: u32,
}

impl Hierarchy {
    pub fn contents(&self, object: &Expr) -> Vec<Expr> {
        vec![object.clone().invoke(Prim::Long, &self.getter, [])]
    }
}

impl Generator<'_, '_> {
    fn virtual_method(&mut self, modifiers: &'static str, signature: &Signature, fields: &[Var], role: Role) -> Method {
        let context = Context { fields: fields.to_vec(), fuel: self.pick(&[0, 0, 0, 1, 2]), ..Context::default() };
        Method { role, ..self.write_method(modifiers, signature, context).method }
    }

    fn abstract_method(&mut self, modifiers: &'static str, signature: &Signature) -> Member {
        let parameters = signature.parameters.iter().map(|&prim| self.variable(prim)).collect();
        let declared = method(modifiers, &signature.name, parameters, Vec::new(), Expr::number(signature.returns, 0));
        Member::Method(Method { result: None, ..declared })
    }

    /// Adds the result of the overridden method, reached through `qualifier`.
    fn call_super(method: &mut Method, qualifier: &str) {
        let arguments = method.parameters.iter().map(Variable::expr);
        let inherited = Expr::name("Object", qualifier).invoke(method.returns.clone(), &method.name, arguments);
        method.result = method.result.take().map(|own| own.binary("-", inherited).cast(method.returns.clone()));
    }

    fn write_hierarchy(&mut self) -> Hierarchy {
        let steps = self.steps;
        let by_interface = self.percent(50);
        let (root, getter) = (self.fresh(if by_interface { "Service" } else { "Base" }), self.fresh("state"));
        let state = self.variable(Prim::Long);
        let fields = [Var { assignable: true, ..Var::new(state.expr(), Holds::Scalar) }];
        let methods: Vec<_> = (0..self.range(1, 2)).map(|_| (self.numeric(), self.percent(50))).collect();
        let methods: Vec<_> = methods.into_iter().map(|(prim, body)| (self.signature("apply", prim), body)).collect();

        let mut stateful = vec![
            Member::Field("", state.clone(), Expr::call(Prim::Long, "input", [])),
            Member::Method(method("public", &getter, Vec::new(), Vec::new(), state.expr())),
        ];
        let mut declared = Vec::new();
        for (signature, has_body) in &methods {
            declared.push(match (has_body, by_interface) {
                (true, true) => Member::Method(self.virtual_method("default", signature, &[], Role::Declaration)),
                (true, false) => Member::Method(self.virtual_method("", signature, &fields, Role::Declaration)),
                (false, _) => self.abstract_method(if by_interface { "" } else { "abstract" }, signature),
            });
        }
        if by_interface {
            declared.push(
                self.abstract_method(
                    "",
                    &Signature { name: getter.clone(), returns: Prim::Long, parameters: Vec::new() },
                ),
            );
        } else {
            declared.splice(0..0, stateful.drain(..));
        }
        let kind = if by_interface { "interface" } else { "abstract static class" };
        self.members.push(Member::Class(Class::new(kind, &root, String::new(), declared)));

        // A more specific default, which wins over the root's in the classes that implement it.
        let marker = self.percent(50).then(|| self.fresh("Mixin"));
        if let Some(marker) = &marker {
            let refined = methods.iter().find(|(_, has_body)| by_interface && *has_body).map(|(signature, _)| {
                let mut refined = self.virtual_method("default", signature, &[], Role::Override);
                Self::call_super(&mut refined, &format!("{root}.super"));
                Member::Method(refined)
            });
            let supertypes = if by_interface { format!("extends {root}") } else { String::new() };
            self.members.push(Member::Class(Class::new(
                "interface",
                marker,
                supertypes,
                refined.into_iter().collect(),
            )));
        }

        // An unrelated interface with the same default, so that a class with both must settle the conflict.
        let contested =
            methods.last().filter(|(_, has_body)| by_interface && *has_body).map(|(signature, _)| signature);
        let rival = contested.map(|signature| {
            let (name, default) =
                (self.fresh("Rival"), self.virtual_method("default", signature, &[], Role::Declaration));
            self.members.push(Member::Class(Class::new(
                "interface",
                &name,
                String::new(),
                vec![Member::Method(default)],
            )));
            (name, &signature.name)
        });

        let mut classes: Vec<String> = Vec::new();
        let mut creations = Vec::new();
        for position in 0..self.range(2, 4) {
            let name = self.fresh("Impl");
            // Only the first class declares the state when the root cannot, so the others must extend one with it.
            let parent = self.pick_if_any(&classes).filter(|_| by_interface || self.percent(50));
            let mut supertypes = match &parent {
                None if by_interface => format!("implements {root}"),
                _ => format!("extends {}", parent.as_ref().unwrap_or(&root)),
            };
            supertypes.extend(marker.iter().filter(|_| position == 1).map(|marker| format!(" implements {marker}")));
            let rival = rival.as_ref().filter(|_| position == 0);
            supertypes.extend(rival.map(|(rival, _)| format!(", {rival}")));
            let mut members = std::mem::take(&mut stateful);
            for (signature, has_body) in &methods {
                let rival = rival.filter(|(_, contested)| **contested == signature.name);
                let inherits = (*has_body || parent.is_some()) && rival.is_none();
                if !inherits || self.percent(if position == 0 { 0 } else { 65 }) {
                    let role = if inherits { Role::Override } else { Role::Declaration };
                    let mut written = self.virtual_method("public", signature, &fields, role);
                    if let Some((rival, _)) = rival {
                        Self::call_super(&mut written, &format!("{rival}.super"));
                        Self::call_super(&mut written, &format!("{root}.super"));
                    } else if inherits && self.percent(35) {
                        Self::call_super(&mut written, "super");
                    }
                    members.push(Member::Method(written));
                }
            }
            let create = self.fresh("create");
            let instance = Expr::new(name.as_str(), Op::New, []);
            members.push(Member::Method(Method {
                returns: "Object".into(),
                ..method("static", &create, Vec::new(), Vec::new(), instance)
            }));
            self.members.push(Member::Class(Class::new("static class", &name, supertypes, members)));
            creations.push(Expr::template("Object", format!("{name}.{create}()"), []));
            classes.push(name);
        }
        let factory = self.factory(&root, creations.clone());
        let cost = 20 + (self.steps - steps) / self.weight / classes.len() as u32;
        let methods = methods.into_iter().map(|(signature, _)| signature).collect();
        Hierarchy { root, classes, creations, marker, methods, getter, factory, cost }
    }

    /// Declares a method that returns the first choice in the first phase, one of two in the second and any in the last.
    pub(super) fn factory(&mut self, root: &str, choices: Vec<Expr>) -> String {
        let (name, seed, kind) = (self.fresh("make"), self.variable(Prim::Int), self.variable(Prim::Int));
        let early = self.pick(&[0, 0, 0, 1]);
        let kinds = phase().binary("*", phase()).plus(1 + early);
        let body = vec![Stmt::Declare(kind.clone(), seed.expr().bounded(63, 0).binary("%", kinds))];
        let chain = choices.into_iter().enumerate().reduce(|(_, rest), (position, choice)| {
            let condition = kind.expr().binary("==", Expr::int(position as i32));
            (position, Expr::new("Object", Op::Conditional, [condition, choice, rest]))
        });
        let result = chain.map_or_else(|| Expr::null(root.into()), |(_, chain)| chain.cast(root));
        self.members.push(Member::Method(method("static", &name, vec![seed], body, result)));
        name
    }

    pub(super) fn some_polymorphic(&mut self) -> Option<(Expr, Rc<Hierarchy>)> {
        if self.hierarchy.is_none() {
            self.may_declare().filter(|()| self.frame.call_depth == 1 && self.frame.nesting < 3)?;
            self.hierarchy = Some(Rc::new(self.write_hierarchy()));
        }
        let hierarchy = self.hierarchy.clone()?;
        if let Some(var) = self.find(|var| matches!(var.holds, Holds::Polymorphic(_))).filter(|_| self.percent(60)) {
            return Some((var.expr, hierarchy));
        }
        self.afford(40)?;
        let initial = Expr::call(hierarchy.root.as_str(), &hierarchy.factory, [self.entropy_bits()]);
        Some((self.declare(initial, Holds::Polymorphic(hierarchy.clone()), false).expr, hierarchy))
    }

    fn invoke(&mut self, receiver: Expr, signature: &Signature) -> Expr {
        let arguments = self.arguments(signature, 0);
        receiver.invoke(signature.returns, &signature.name, arguments)
    }

    /// A virtual call as the operand of an expression. The chance keeps calls in arguments from nesting without end.
    pub(super) fn dispatch(&mut self, receiver: Expr, hierarchy: &Hierarchy) -> Option<Expr> {
        let signature = self.pick(&hierarchy.methods);
        (signature.parameters.len() < 4 && self.percent(60)).then(|| self.afford(hierarchy.cost))??;
        Some(self.invoke(receiver, &signature))
    }

    pub(super) fn virtual_call(&mut self) -> Option<()> {
        let (receiver, hierarchy) = self.some_polymorphic()?;
        for signature in &hierarchy.methods {
            if self.afford(hierarchy.cost).is_some() {
                let call = self.invoke(receiver.clone(), signature);
                self.observe(call);
            }
        }
        Some(())
    }

    /// A call whose profile has every class, though each caller knows its own once the holder has been optimized away.
    pub(super) fn known_receivers(&mut self) -> Option<()> {
        let (_, hierarchy) = self.some_polymorphic()?;
        self.afford(hierarchy.cost)?;
        let (name, seed, holder) =
            (self.fresh("relay"), self.variable(Prim::Long), self.variable(Type::array("Object")));
        let frame = Frame { vars: vec![Var::new(seed.expr(), Holds::Entropy)], ..Frame::default() };
        let receiver = holder.expr().index(Expr::int(0)).cast(hierarchy.root.as_str());
        let (_, call) = self.in_frame(frame, |g| g.invoke(receiver, &hierarchy.methods[0]));
        let (returns, modifiers) = (call.ty.clone(), self.pick(&["static", "static synchronized"]));
        self.members.push(Member::Method(method(modifiers, &name, vec![seed, holder], Vec::new(), call)));
        for creation in &hierarchy.creations {
            let holder = Expr::new(Type::array("Object"), Op::New, [creation.clone()]);
            let call = Expr::call(returns.clone(), &name, [self.entropy(), holder]);
            self.observe(call);
        }
        Some(())
    }

    pub(super) fn type_test(&mut self) -> Option<()> {
        self.may_nest()?;
        let (object, hierarchy) = self.some_polymorphic()?;
        let class = self.pick(&hierarchy.classes);
        let test = |pattern| Expr::new(Prim::Boolean, Op::InstanceOf(pattern), [object.clone()]);
        let (condition, narrowed) = match (self.below(4), &hierarchy.marker) {
            (0, Some(marker)) => (test(Pattern::Class(marker.clone())), object.clone()),
            (1, _) if self.since(16) => {
                let binding = self.variable(class.as_str());
                (test(Pattern::Binding(binding.clone())), binding.expr())
            }
            (2, _) => {
                let exact = Expr::template(Prim::Boolean, format!("($.getClass() == {class}.class)"), [object.clone()]);
                (exact, object.clone().cast(class.as_str()))
            }
            _ => (test(Pattern::Class(class.clone())), object.clone().cast(class.as_str())),
        };
        self.when(condition, |g| {
            let call = g.dispatch(narrowed.clone(), &hierarchy);
            g.observe_all(call.map_or_else(|| hierarchy.contents(&narrowed), |call| vec![call]));
        });
        Some(())
    }

    /// A cast, or a store into an array, that fails for some of the later receivers.
    pub(super) fn failing_type_check(&mut self) -> Option<()> {
        let (object, hierarchy) = self.some_polymorphic()?;
        let class = hierarchy.classes[self.pick(&[0, 0, 1])].as_str();
        if self.percent(60) {
            self.may_throw("ClassCastException");
            self.observe_all(hierarchy.contents(&object.cast(class)));
        } else {
            self.may_throw("ArrayStoreException");
            let array = self.temporary(Expr::template(Type::array("Object"), format!("new {class}[2]"), []));
            let store = array.index(self.small(1)).assign("=", object);
            self.eval(store);
            self.effect();
        }
        Some(())
    }
}
