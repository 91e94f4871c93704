//! Small linked objects for escape analysis and write barriers.

use std::rc::Rc;

use super::Generator;
use super::loops::Course;
use super::scope::{Holds, Var};
use crate::expr::{Expr, Op, Prim, Type};
use crate::tree::{Class, LoopForm, Member, Stmt, Variable};

/// A class with primitive fields and a link, which is never null.
pub struct NodeClass {
    name: String,
    /// With their modifiers. The first is never final.
    fields: Vec<(&'static str, Variable)>,
    link: String,
    /// A static instance, which grows old and through which others escape.
    anchor: Expr,
}

impl NodeClass {
    fn ty(&self) -> Type {
        self.name.as_str().into()
    }

    fn next(&self, node: &Expr) -> Expr {
        node.clone().field(self.ty(), &self.link)
    }

    fn field(&self, node: &Expr, at: usize) -> Expr {
        let (_, field) = &self.fields[at];
        node.clone().field(field.ty.clone(), &field.name)
    }

    pub fn contents(&self, node: &Expr) -> Vec<Expr> {
        (0..self.fields.len()).map(|at| self.field(node, at)).chain([self.field(&self.next(node), 0)]).collect()
    }
}

impl Generator<'_, '_> {
    fn node_class(&mut self) -> Rc<NodeClass> {
        if !self.node_classes.is_empty() && (self.node_classes.len() > 1 || self.percent(85)) {
            return self.pick(&self.node_classes.clone());
        }
        let (name, link) = (self.fresh("Node"), self.fresh("next"));
        let ty = Type::from(name.as_str());
        let first = self.integral();
        let mut fields = vec![("", self.variable(first))];
        for _ in 0..self.count_up_to(0, 3, 20) {
            let prim = self.prim();
            fields.push((self.pick(&["", "", "", "final", "volatile"]), self.variable(prim)));
        }
        let constants: Vec<_> = fields.iter().map(|(_, field)| self.constant(field.expr().prim())).collect();
        let anchor = self.static_member("static final", "ANCHOR", Expr::new(ty.clone(), Op::New, constants));
        // An object that points at itself is a hard case for some escape analyses, and hidden from others.
        let successor = if self.percent(40) { Expr::name(ty.clone(), "this") } else { anchor.clone() };
        let link_field = Member::Field("", Variable { ty: ty.clone(), name: link.clone() }, successor);
        let class = Class::new("static final class", &name, String::new(), vec![link_field]);
        self.members.push(Member::Class(Class { components: fields.clone(), ..class }));
        let close_cycle = anchor.clone().field(ty, &link).assign("=", anchor.clone());
        self.members.push(Member::Initializer(vec![Stmt::Eval(close_cycle)]));
        let class = Rc::new(NodeClass { name, fields, link, anchor });
        self.node_classes.push(class.clone());
        class
    }

    fn allocate(&mut self, class: &NodeClass) -> Expr {
        self.steps += 20 * self.weight;
        // A zero needs no store into a new object.
        let mut argument = |prim| if self.percent(10) { Expr::number(prim, 0) } else { self.value(prim, 1) };
        let arguments: Vec<_> = class.fields.iter().map(|(_, field)| argument(field.expr().prim())).collect();
        Expr::new(class.ty(), Op::New, arguments)
    }

    pub(super) fn node(&mut self) -> Option<(Var, Rc<NodeClass>)> {
        self.afford(20)?;
        let class = self.node_class();
        let (initial, assignable) = (self.allocate(&class), self.percent(70));
        Some((self.declare(initial, Holds::Node(class.clone()), assignable), class))
    }

    pub(super) fn some_node(&mut self) -> Option<(Var, Rc<NodeClass>)> {
        let Some(var) = self.find(|var| matches!(var.holds, Holds::Node(_))) else { return self.node() };
        let Holds::Node(class) = var.holds.clone() else { return None };
        Some((var, class))
    }

    /// Another node of the class, or a new one.
    fn other_node(&mut self, node: &Expr, class: &NodeClass) -> Expr {
        let other = self.find(|var| var.expr.ty == node.ty && var.expr != *node).filter(|_| self.percent(70));
        other.map_or_else(|| self.allocate(class), |var| var.expr)
    }

    pub(super) fn node_field(&mut self, var: &Var, class: &NodeClass, assignable: bool) -> Expr {
        let at = self.below(class.fields.len());
        let at = if assignable && class.fields[at].0 == "final" { 0 } else { at };
        if self.percent(20) { class.field(&class.next(&var.expr), 0) } else { class.field(&var.expr, at) }
    }

    /// Points one node at another, and sometimes back again.
    pub(super) fn link(&mut self) -> Option<()> {
        self.afford(20)?;
        let (Var { expr: node, .. }, class) = self.some_node()?;
        let other = self.other_node(&node, &class);
        let other =
            if other.op == Op::New { self.declare(other, Holds::Node(class.clone()), true).expr } else { other };
        self.eval(class.next(&node).assign("=", other.clone()));
        if self.percent(50) {
            self.eval(class.next(&other).assign("=", node));
        }
        Some(())
    }

    /// Walks along the links from a new object, which mostly leads to others that are new too.
    pub(super) fn chain(&mut self) -> Option<()> {
        self.may_nest().and(self.may_loop(5)).and_then(|()| self.afford(40))?;
        let (Var { expr: head, .. }, class) = self.node()?;
        let second = self.other_node(&head, &class);
        self.eval(class.next(&head).assign("=", second));
        let cursor = self.temporary(head);
        let trips = self.range(2, 5);
        self.count(LoopForm::For, Course::upward(0, trips), |g, _| {
            // Compilers follow only short loops from object to object.
            let field = class.field(&cursor, 0);
            if g.percent(70) {
                g.observe(field)
            } else {
                g.assign(field, false)
            }
            g.eval(cursor.clone().assign("=", class.next(&cursor)));
        });
        self.observe_all(class.contents(&cursor));
        Some(())
    }

    /// Makes a variable that holds different objects on different paths or iterations.
    pub(super) fn reassign_node(&mut self) -> Option<()> {
        self.afford(30)?;
        let (var, class) = self.some_node()?;
        let (node, other) = (var.expr.clone(), self.other_node(&var.expr, &class));
        if !var.assignable || self.percent(30) {
            let merged = self.any_condition().choose(other, node);
            self.declare(merged, var.holds, true);
            return Some(());
        }
        self.observe_var(&var);
        let value = match self.below(3) {
            0 => class.next(&node),
            1 => self.any_condition().choose(other, node.clone()),
            _ => other,
        };
        self.eval(node.assign("=", value));
        Some(())
    }

    /// Publishes an object on some paths only, and later reads it through the heap.
    pub(super) fn escape(&mut self) -> Option<()> {
        self.afford(20)?;
        let (Var { expr: node, .. }, class) = self.some_node()?;
        let (condition, published) = (self.any_condition(), class.next(&class.anchor));
        self.when(condition, |g| g.eval(published.clone().assign("=", node.clone())));
        self.assign(class.field(&node, 0), false);
        self.observe_all(vec![class.field(&published, 0), published.binary("==", node)]);
        Some(())
    }

    /// Replaces elements of a long-lived array by young objects, which only the write barrier keeps alive.
    pub(super) fn node_array(&mut self) -> Option<()> {
        self.may_loop(8)?;
        let class = self.node_class();
        let size = self.pick(&[4, 256]);
        let initial = Expr::template(Type::array(class.ty()), format!("new {}[{size}]", class.name), []);
        let array = self.static_member("static final", "POOL", initial);
        let slot =
            |index: Expr| array.clone().index(if size == 4 { index } else { index.binary("*", Expr::int(size / 4)) });
        self.count(LoopForm::For, Course::upward(0, 4), |g, i| {
            let present = slot(i.clone()).binary("!=", Expr::null(class.ty()));
            g.when(present, |g| g.observe_all(class.contents(&slot(i))));
        });
        let store = slot(self.small(3)).assign("=", self.allocate(&class));
        self.eval(store);
        Some(())
    }

    pub(super) fn shared_node(&mut self) -> Expr {
        self.node_class().anchor.clone()
    }

    /// Allocates an object, publishes it after a side effect, and then gives it a younger one to point at.
    pub(super) fn publish(&mut self) -> Option<()> {
        self.afford(60)?;
        let (Var { expr: node, .. }, class) = self.node()?;
        let counter = class.field(&class.anchor, 0);
        self.assign(counter.clone(), true);
        let published = class.next(&class.anchor);
        self.observe_all([class.contents(&published), vec![counter]].concat());
        self.eval(published.assign("=", node.clone()));
        match self.below(3) {
            0 => self.statement(),
            1 => {
                // A new object's field is zero already, unless the constructor has set it.
                let field = class.field(&node, 0);
                self.observe(field.clone());
                self.eval(field.clone().assign("=", Expr::number(field.prim(), 0)));
            }
            _ => {}
        }
        let younger = self.allocate(&class);
        self.eval(class.next(&node).assign("=", younger));
        Some(())
    }

    /// Clears a field of a new object in the test of a loop, where it is zero already in the first iteration only.
    pub(super) fn clear_in_loop(&mut self) -> Option<()> {
        let trips = self.long_trips()?;
        self.afford(60)?;
        let class = self.node_class();
        let pair = Expr::new(Type::array(class.ty()), Op::New, [class.anchor.clone(), class.anchor.clone()]);
        let pair = self.static_member("static final", "PAIR", pair);
        let limit = self.entropy_bits().bounded(3, trips - 3);
        let limit = self.temporary(limit);
        let zeros: Vec<_> = class.fields.iter().map(|(_, field)| Expr::number(field.expr().prim(), 0)).collect();
        let node = self.declare(Expr::new(class.ty(), Op::New, zeros), Holds::Node(class.clone()), false).expr;
        // An alias that no compiler sees through, and that takes no branch.
        self.eval(pair.clone().index(Expr::int(0)).assign("=", node.clone()));
        let alias = pair.index(self.small(1));
        let alias = self.temporary(alias);
        let field = class.field(&node, 0);
        let clear = field.clone().assign("=", Expr::number(field.prim(), 0)).cast(Prim::Int);
        let course = Course { limit: limit.binary("+", clear), range: None, ..Course::upward(0, trips) };
        self.count(LoopForm::For, course, |g, counter| {
            g.observe(class.field(&alias, 0));
            g.eval(field.assign("+=", counter.plus(1)));
        });
        Some(())
    }

    /// A field of an object that is sometimes null, and the object.
    fn nullable_field(&mut self, node: &Expr, class: &NodeClass) -> (Expr, Expr) {
        let mut value = self.seldom(Expr::null(class.ty()), node.clone());
        if self.percent(30) {
            value = self.condition().choose(node.clone(), value);
        }
        let nullable = self.temporary(value);
        (class.field(&nullable, 0), nullable)
    }

    /// Tests for null once or twice. What the first test shows holds on only one of the paths to the second.
    pub(super) fn nullable(&mut self) -> Option<()> {
        self.may_nest()?;
        let (Var { expr: node, .. }, class) = self.some_node()?;
        let (field, nullable) = self.nullable_field(&node, &class);
        let test = |op| nullable.clone().binary(op, Expr::null(class.ty()));
        if self.percent(50) {
            let condition = test(self.pick(&["==", "!="]));
            self.when(condition, Self::effect);
        }
        self.maybe_repeat(|g| g.when(test("!="), |g| g.assign(field, false)));
        Some(())
    }

    pub(super) fn failing_dereference(&mut self) -> Option<()> {
        let (Var { expr: node, .. }, class) = self.some_node()?;
        self.may_throw("NullPointerException");
        let (field, nullable) = self.nullable_field(&node, &class);
        if self.percent(60) {
            self.assign(field, false);
            return Some(());
        }
        // The variable has passed a null check by the time that it gets the new value.
        let cursor = self.temporary(node);
        self.observe(class.field(&cursor, 0));
        self.eval(cursor.clone().assign("=", nullable));
        self.observe(class.field(&cursor, 0));
        Some(())
    }

    /// A cast, a store or a copy that now and then meets an object of an unrelated class.
    pub(super) fn failing_conversion(&mut self) -> Option<()> {
        self.afford(40)?;
        let (Var { expr: node, .. }, class) = self.some_node()?;
        let object = self.seldom(Expr::literal("Object", "\"text\""), node.cast("Object"));
        if self.percent(40) {
            self.may_throw("ClassCastException");
            self.observe(class.field(&object.cast(class.ty()), 0));
            return Some(());
        }
        self.may_throw("ArrayStoreException");
        let array = self.temporary(Expr::template(Type::array("Object"), format!("new {}[2]", class.name), []));
        let (at, source) = (self.small(1), Expr::new(array.ty.clone(), Op::New, [object.clone()]));
        let store = match self.percent(70) {
            true => array.clone().index(at).assign("=", object),
            false => Expr::template(Type::Void, "System.arraycopy($, 0, $, $, 1)", [source, array.clone(), at]),
        };
        self.eval(store);
        self.observe(array.index(Expr::int(0)).binary("==", Expr::null("Object".into())));
        Some(())
    }
}
