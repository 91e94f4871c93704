//! A hierarchy of classes and interfaces whose receivers grow more varied with each phase.
//!
//! A subclass is named only inside its own factory method, which returns `Object`. The verifier therefore has no reason
//! to load it early, and its first instance really breaks what class hierarchy analysis assumed.

use std::rc::Rc;

use super::Generator;
use super::methods::{Context, Signature, method};
use super::scope::{Frame, Holds, Var};
use super::types::{Declared, Inherited, Sort, Types};
use super::values::phase;
use crate::expr::{Expr, Op, Prim, Type};
use crate::tree::{Class, Member, Method, Pattern, Role, Stmt, Variable};

pub struct Hierarchy {
    root: String,
    /// The concrete classes, in the order in which they come into use.
    classes: Vec<String>,
    /// For each of them, a new instance as an `Object`.
    creations: Vec<Expr>,
    /// The other types below the root, and the interfaces beside it.
    subtypes: Vec<String>,
    strangers: Vec<String>,
    methods: Vec<Signature>,
    /// Returns the field that the methods change.
    getter: String,
    /// Returns a clone, or the object itself if its class is not `Cloneable`.
    copier: String,
    factory: String,
    cost: u32,
}

impl Hierarchy {
    pub fn contents(&self, object: &Expr) -> Vec<Expr> {
        vec![object.clone().invoke(Prim::Long, &self.getter, [])]
    }
}

fn class(types: &Types, at: usize, is_cloneable: bool, members: Vec<Member>) -> Class {
    let shape = &types.0[at];
    let (kind, keyword) = match shape.sort {
        Sort::Interface => ("interface", "extends"),
        Sort::Abstract => ("abstract static class", "implements"),
        Sort::Concrete => ("static class", "implements"),
        Sort::Final => ("static final class", "implements"),
    };
    let interfaces = shape.interfaces.iter().map(|&interface| types.0[interface].name.as_str());
    let interfaces: Vec<&str> = interfaces.chain(is_cloneable.then_some("Cloneable")).collect();
    let extends = shape.superclass.map(|superclass| format!("extends {}", types.0[superclass].name));
    let implements = (!interfaces.is_empty()).then(|| format!("{keyword} {}", interfaces.join(", ")));
    Class::new(kind, &shape.name, extends.into_iter().chain(implements).collect::<Vec<_>>().join(" "), members)
}

fn copier(name: &str) -> Member {
    let text = format!(
        "public Object {name}() {{
    try {{
        return super.clone();
    }} catch (CloneNotSupportedException e) {{
        return this;
    }}
}}"
    );
    Member::Fixed { name: name.into(), text }
}

impl Generator<'_, '_> {
    /// A subclass may add fields of any size, and references, which then count in its state.
    fn further_fields(&mut self, getter: &str) -> Vec<Member> {
        let mut state = Expr::name("Object", "super").invoke(Prim::Long, getter, []);
        let mut members = Vec::new();
        for _ in 0..self.pick(&[0, 0, 1, 1, 2, 4]) {
            let (prim, input) = (self.prim(), Expr::call(Prim::Long, "input", []));
            let initial = self.convert(input, prim);
            let is_boxed = self.percent(30);
            let initial = if is_boxed { Expr::new(Type::array(prim), Op::New, [initial]) } else { initial };
            let field = self.variable(initial.ty.clone());
            let value = if is_boxed { field.expr().index(Expr::int(0)) } else { field.expr() };
            state = state.binary("*", Expr::int(31)).binary("+", value.bits());
            members.push(Member::Field(self.pick(&["", "", "final", "volatile"]), field, initial));
        }
        if !members.is_empty() {
            members.push(Member::Method(Method {
                role: Role::Override,
                ..method("public", getter, Vec::new(), Vec::new(), state)
            }));
        }
        members
    }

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
        let (steps, getter, copy) = (self.steps, self.fresh("state"), self.fresh("copy"));
        let returns: Vec<Prim> = (0..self.range(1, 2)).map(|_| self.numeric()).collect();
        let methods: Vec<Signature> = returns.into_iter().map(|prim| self.signature("apply", prim)).collect();
        let types = self.types(methods.len());

        // The field that the methods change is in each class that has no superclass.
        let mut states: Vec<Option<Variable>> = Vec::new();
        let (mut classes, mut creations) = (Vec::new(), Vec::new());
        for (at, shape) in types.0.iter().enumerate() {
            let mut members = Vec::new();
            let state = match shape.superclass {
                _ if shape.sort == Sort::Interface => None,
                Some(superclass) => {
                    members.extend(self.further_fields(&getter));
                    states[superclass].clone()
                }
                None => {
                    let state = self.variable(Prim::Long);
                    members.push(Member::Field("", state.clone(), Expr::call(Prim::Long, "input", [])));
                    members.push(Member::Method(method("public", &getter, Vec::new(), Vec::new(), state.expr())));
                    members.push(copier(&copy));
                    Some(state)
                }
            };
            if at == 0 && state.is_none() {
                let signature = Signature { name: getter.clone(), returns: Prim::Long, parameters: Vec::new() };
                members.push(self.abstract_method("", &signature));
                members.push(Member::Fixed { name: copy.clone(), text: format!("Object {copy}();") });
            }
            if state.is_some() && self.percent(20) {
                let hash = Expr::call(Prim::Long, &getter, []).cast(Prim::Int);
                members.push(Member::Method(Method {
                    role: Role::Callback,
                    ..method("public", "hashCode", Vec::new(), Vec::new(), hash)
                }));
            }
            for (index, signature) in methods.iter().enumerate() {
                members.extend(self.declared_method(&types, (at, index), signature, state.as_ref()));
            }
            states.push(state);
            if matches!(shape.sort, Sort::Concrete | Sort::Final) {
                let (create, instance) = (self.fresh("create"), Expr::new(shape.name.as_str(), Op::New, []));
                let creator = method("static", &create, Vec::new(), Vec::new(), instance);
                members.push(Member::Method(Method { returns: "Object".into(), ..creator }));
                // A subclass may come into use before its superclass.
                let position = self.below(classes.len() + 1).max(self.below(classes.len() + 1));
                creations.insert(position, Expr::template("Object", format!("{}.{create}()", shape.name), []));
                classes.insert(position, shape.name.clone());
            }
            let is_cloneable = self.percent(45);
            self.members.push(Member::Class(class(&types, at, is_cloneable, members)));
        }

        let root = types.0[0].name.clone();
        let factory = self.factory(&root, creations.clone());
        let cost = 20 + (self.steps - steps) / self.weight / classes.len() as u32;
        let named = |is_below: bool| {
            let others = (1..types.0.len()).filter(|&at| types.supertypes(at).contains(&0) == is_below);
            others.map(|at| types.0[at].name.clone()).collect()
        };
        Hierarchy {
            root,
            classes,
            creations,
            subtypes: named(true),
            strangers: named(false),
            methods,
            getter,
            copier: copy,
            factory,
            cost,
        }
    }

    /// A method of the hierarchy as one of its types declares it, if it does.
    fn declared_method(
        &mut self,
        types: &Types,
        (at, index): (usize, usize),
        signature: &Signature,
        state: Option<&Variable>,
    ) -> Option<Member> {
        let shape = &types.0[at];
        let modifiers = match (shape.declared[index]?, shape.sort) {
            (Declared::Abstract, Sort::Interface) => return Some(self.abstract_method("", signature)),
            (Declared::Abstract, _) => return Some(self.abstract_method("public abstract", signature)),
            (_, Sort::Interface) => "default",
            (Declared::Final, _) => "public final",
            (Declared::WithBody, _) => "public",
        };
        // Without a class's method to fall back on, its removal could leave defaults in conflict further down.
        let is_spare =
            matches!(types.inherited(at, index), Inherited::Body(source) if types.0[source].sort != Sort::Interface);
        let fields = state.map(|state| Var { assignable: true, ..Var::new(state.expr(), Holds::Scalar) });
        let role = if is_spare { Role::Override } else { Role::Declaration };
        let mut written = self.virtual_method(modifiers, signature, fields.as_slice(), role);
        for direct in types.direct_supertypes(at) {
            let Some(source) = types.implementor(direct, index).filter(|_| self.percent(35)) else { continue };
            if Some(direct) == shape.superclass {
                Self::call_super(&mut written, "super");
            } else if types
                .direct_supertypes(at)
                .all(|other| other == direct || types.supertypes(other).is_disjoint(&[source, direct].into()))
            {
                // No other supertype may lead to the same interface (JLS 15.12.3).
                Self::call_super(&mut written, &format!("{}.super", types.0[direct].name));
            }
        }
        Some(Member::Method(written))
    }

    /// Declares a method that returns the first choice in the first phase, one of two in the second and any in the last.
    pub(super) fn factory(&mut self, root: &str, choices: Vec<Expr>) -> String {
        let (name, seed, kind) = (self.fresh("make"), self.variable(Prim::Int), self.variable(Prim::Int));
        let early = self.pick(&[0, 0, 0, 1]);
        let kinds = phase().binary("*", phase()).binary("*", Expr::int(1 + choices.len() as i32 / 6)).plus(1 + early);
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

    /// The methods of `Object` that compilers replace, on a receiver whose class they may only guess.
    pub(super) fn object_methods(&mut self) -> Option<()> {
        let (object, hierarchy) = self.some_polymorphic()?;
        self.afford(40)?;
        let copy = object.clone().invoke("Object", &hierarchy.copier, []).cast(hierarchy.root.as_str());
        let copy = self.declare(copy, Holds::Polymorphic(hierarchy), false).expr;
        let tests = ["($.getClass() == $.getClass())", "$.equals($)", "($.hashCode() == $.hashCode())"];
        self.observe_all(tests.map(|test| Expr::template(Prim::Boolean, test, [object.clone(), copy.clone()])).into());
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
        let class = self.pick(&hierarchy.subtypes);
        let test = |pattern| Expr::new(Prim::Boolean, Op::InstanceOf(pattern), [object.clone()]);
        let (condition, narrowed) = match (self.below(5), self.pick_if_any(&hierarchy.strangers)) {
            (0, Some(stranger)) => (test(Pattern::Class(stranger)), object.clone()),
            (1, _) if self.since(16) => {
                let binding = self.variable(class.as_str());
                (test(Pattern::Binding(binding.clone())), binding.expr())
            }
            (2, _) => {
                let class = self.pick(&hierarchy.classes);
                let exact = Expr::template(Prim::Boolean, format!("($.getClass() == {class}.class)"), [object.clone()]);
                (exact, object.clone().cast(class.as_str()))
            }
            (3, _) => {
                let array = "java.lang.reflect.Array.newInstance($.getClass(), 1)";
                let is_array_of = format!("({array} instanceof {class}[])");
                (Expr::template(Prim::Boolean, is_array_of, [object.clone()]), object.clone().cast(class.as_str()))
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
        let class = if self.percent(60) { hierarchy.classes[0].clone() } else { self.pick(&hierarchy.subtypes) };
        let class = class.as_str();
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
