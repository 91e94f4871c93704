//! Enums, records, sealed types and patterns.

use std::rc::Rc;

use super::Generator;
use super::containers::{Usage, Use};
use super::scope::{Holds, Var};
use crate::expr::{Expr, Op, Prim, Type};
use crate::tree::{Arm, Class, Member, Pattern, Stmt, Variable};

pub struct Enumeration {
    constants: Vec<String>,
    field: Variable,
    /// A static array of the constants.
    values: Expr,
}

pub struct Sealed {
    name: String,
    records: Vec<(String, Vec<Variable>)>,
}

impl Generator<'_, '_> {
    fn enumeration(&mut self) -> Rc<Enumeration> {
        if let Some(known) = &self.enumeration {
            return known.clone();
        }
        let (name, field) = (self.fresh("Kind"), self.variable(Prim::Int));
        let constants: Vec<_> = ["RED", "GREEN", "BLUE", "GREY"].map(|stem| self.fresh(stem)).to_vec();
        let declared = constants.iter().map(|constant| format!("{constant}({})", self.range(-999, 999))).collect();
        let class = Class::new("enum", &name, String::new(), Vec::new());
        self.members.push(Member::Class(Class {
            constants: declared,
            components: vec![("final", field.clone())],
            ..class
        }));
        let all = Expr::template(Type::array(name.as_str()), format!("{name}.values()"), []);
        let values = self.static_member("static final", "KINDS", all);
        self.enumeration.insert(Rc::new(Enumeration { constants, field, values })).clone()
    }

    pub(super) fn enum_switch(&mut self) -> Option<()> {
        self.may_nest()?;
        let enumeration = self.enumeration();
        let index = self.rare().choose(Expr::int(3), self.small(3).binary("%", Expr::int(3)));
        let field = Use::new(Prim::Int, format!("$.{}", enumeration.field.name), 0, 2);
        let usage = Usage { reads: vec![field, Use::new(Prim::Int, "$.ordinal()", 0, 5)], digests: Vec::new() };
        let kind = self.opaque(enumeration.values.clone().index(index), usage).expr;
        let mut labels: Vec<_> =
            enumeration.constants.iter().map(|name| Some(Pattern::Constant(name.clone()))).collect();
        labels[self.below(4)] = None;
        self.switch_over(kind, labels);
        Some(())
    }

    fn sealed(&mut self) -> Rc<Sealed> {
        if let Some(known) = &self.sealed {
            return known.clone();
        }
        let name = self.fresh("Shape");
        let kind = if self.since(17) { "sealed interface" } else { "interface" };
        self.members.push(Member::Class(Class::new(kind, &name, String::new(), Vec::new())));
        let mut records = Vec::new();
        for _ in 0..self.range(2, 3) {
            let prims: Vec<_> = (0..self.range(1, 3)).map(|_| self.numeric()).collect();
            let fields: Vec<_> = prims.into_iter().map(|prim| self.variable(prim)).collect();
            let class = Class::new("record", &self.fresh("Tuple"), format!("implements {name}"), Vec::new());
            records.push((class.name.clone(), fields.clone()));
            let components = fields.into_iter().map(|field| ("", field)).collect();
            self.members.push(Member::Class(Class { components, ..class }));
        }
        self.sealed.insert(Rc::new(Sealed { name, records })).clone()
    }

    /// Declares a variable that holds any of the records.
    fn shape(&mut self) -> Option<(Expr, Rc<Sealed>)> {
        self.may_nest().filter(|()| self.since(16)).and_then(|()| self.afford(50))?;
        let sealed = self.sealed();
        let mut chain = None;
        for (name, fields) in &sealed.records {
            let arguments: Vec<_> = fields.iter().map(|field| self.value(field.expr().prim(), 1)).collect();
            let instance = Expr::new(name.as_str(), Op::New, arguments);
            chain = Some(match chain {
                Some(rest) => Expr::new(sealed.name.as_str(), Op::Conditional, [self.any_condition(), instance, rest]),
                None => instance,
            });
        }
        Some((self.temporary(chain?), sealed))
    }

    /// A pattern for a record, and its components under that pattern.
    fn record_pattern(&mut self, (name, fields): &(String, Vec<Variable>)) -> (Pattern, Vec<Expr>) {
        if self.since(21) && self.percent(50) {
            let bindings: Vec<_> = fields.iter().map(|field| self.variable(field.ty.clone())).collect();
            return (Pattern::Record(name.clone(), bindings.clone()), bindings.iter().map(Variable::expr).collect());
        }
        let binding = self.variable(name.as_str());
        let components = fields.iter().map(|field| binding.expr().invoke(field.ty.clone(), &field.name, [])).collect();
        (Pattern::Binding(binding), components)
    }

    pub(super) fn record(&mut self) -> Option<()> {
        let (shape, sealed) = self.shape()?;
        let mut chain = Vec::new();
        for record in &sealed.records {
            let (pattern, components) = self.record_pattern(record);
            let condition = Expr::new(Prim::Boolean, Op::InstanceOf(pattern), [shape.clone()]);
            let then = self.block(|g| g.observe_all(components));
            chain = vec![Stmt::If { condition, then, exit: None, otherwise: chain }];
        }
        chain.into_iter().for_each(|stmt| self.emit(stmt));
        Some(())
    }

    pub(super) fn pattern_switch(&mut self) -> Option<()> {
        self.since(21).then_some(())?;
        let (selector, sealed) = self.shape()?;
        let mut arms = Vec::new();
        for record in &sealed.records {
            for guarded in [true, false].into_iter().skip(self.pick(&[1, 1, 0])) {
                let (pattern, components) = self.record_pattern(record);
                let guard = guarded.then(|| components[0].clone().binary(">", Expr::int(0)));
                let bound = components.iter().map(|component| Var::new(component.clone(), Holds::Scalar)).collect();
                let (body, ()) = self.block_with(bound, |g| {
                    g.observe_all(components);
                    if guarded {
                        g.effect();
                    }
                });
                arms.push(Arm { guard, required: !guarded, ..Arm::new(Some(pattern), body, None) });
            }
        }
        self.emit(Stmt::Switch { selector, arms, arrows: true });
        Some(())
    }
}
