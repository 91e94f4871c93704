//! Draws a program: its methods, and the `main` that runs them through the phases.

mod calls;
mod control;
mod features;
mod links;
mod loops;
mod memory;
mod numbers;
mod statements;

pub use features::feature_names;

use crate::draw::Draw;
use crate::ops::{check, int, member};
use crate::tree::{Catch, Form, Method, Node, Program, Style, Ty, Var};
use features::{Feature, Features};
use ijen_classfile::symbolic::{Constant, Op};
use ijen_classfile::{Access, BasicType, Opcode};
use std::collections::BTreeSet;

const PHASES: i32 = 3;

/// About how many instructions one call of a test method may execute.
const TEST_BUDGET: usize = 2500;

pub fn program(mut draw: Draw, release: u8) -> (Program, Vec<&'static str>) {
    let features = Features::draw(&mut draw, release);
    // Few types of array and few fields, so that accesses meet each other.
    let all = [&BasicType::PRIMITIVES[..], &[BasicType::Reference, BasicType::Int]].concat();
    let elements = (0..draw.between(1, 2)).map(|_| draw.pick(&all)).collect();
    let mut fields: Vec<_> = (0..draw.between(1, 3)).map(|_| (draw.pick(&all), draw.percent(15))).collect();
    fields.push((BasicType::Int, false));
    let mut builder = Builder {
        draw,
        features,
        elements,
        fields,
        statics: BTreeSet::new(),
        methods: Vec::new(),
        callees: Vec::new(),
        next_variable: 0,
        scope: Scope::default(),
    };
    (0..builder.draw.between(1, 3)).for_each(|index| builder.helper(index));
    let tests: Vec<Callee> = (0..builder.draw.between(1, 2)).map(|index| builder.test(index)).collect();
    builder.main(&tests);
    builder.methods.reverse();
    (Program { methods: builder.methods }, builder.features.used())
}

/// A method that later ones may call.
#[derive(Clone)]
struct Callee {
    /// For a virtual method, the class or interface that first declares it.
    owner: &'static str,
    name: String,
    descriptor: String,
    is_static: bool,
    /// With the receiver.
    parameters: Vec<Ty>,
    result: Ty,
    cost: usize,
}

/// What the code being drawn may use.
#[derive(Default)]
struct Scope {
    variables: Vec<Var>,
    /// Loop counters, the depth of a recursion and the receiver, which may not be assigned.
    fixed: Vec<Var>,
    loops: Vec<Var>,
    /// Counters known to be small enough to index any array.
    indices: Vec<Var>,
    /// The parameters after the depth, until the one recursive call has been made.
    recursion: Option<Vec<Ty>>,
    is_old: bool,
    result: Option<Ty>,
    /// Inside a handler's range, where exceptions lose little.
    is_guarded: bool,
    nesting: usize,
    /// How often the current code runs per call.
    frequency: usize,
    /// Instructions executed per call so far, and their limit.
    cost: usize,
    budget: usize,
    /// How many more nodes the method should get.
    room: usize,
}

struct Builder<'u, 'e> {
    draw: Draw<'u, 'e>,
    features: Features,
    elements: Vec<BasicType>,
    /// Type, and whether it is the volatile field of that type.
    fields: Vec<(BasicType, bool)>,
    /// The static fields in use, by name.
    statics: BTreeSet<(String, String, Ty)>,
    methods: Vec<Method>,
    callees: Vec<Callee>,
    next_variable: u32,
    scope: Scope,
}

/// What all implementations of a method share.
#[derive(Clone)]
struct Signature {
    name: String,
    access: Access,
    parameters: Vec<Ty>,
    result: Ty,
    /// The declared result, where it is narrower than an int.
    narrow: Option<BasicType>,
}

impl Builder<'_, '_> {
    fn variable(&mut self, ty: Ty) -> Var {
        self.next_variable += 1;
        Var { id: self.next_variable, ty }
    }

    /// Whether a feature is on and a draw falls in its favour, which counts as using it.
    fn wants(&mut self, feature: Feature, percent: usize) -> bool {
        self.features.has(feature) && self.draw.percent(percent) && self.features.note(feature)
    }

    /// Accounts for a node that executes about `instructions`.
    fn spend(&mut self, instructions: usize) {
        self.scope.cost += instructions * self.scope.frequency;
        self.scope.room = self.scope.room.saturating_sub(1);
    }

    fn affords(&self, instructions: usize) -> bool {
        self.scope.cost + instructions * self.scope.frequency <= self.scope.budget
    }

    fn signature(&mut self, name: String, access: Access) -> Signature {
        let count =
            if self.wants(Feature::ManyParameters, 50) { self.draw.between(7, 20) } else { self.draw.between(1, 4) };
        let receiver = (!access.is_static()).then_some(Ty::Object);
        let parameters = receiver.into_iter().chain((0..count).map(|_| self.any_type())).collect();
        let narrow = self.wants(Feature::OutOfRange, 40);
        let narrow =
            narrow.then(|| self.draw.pick(&[BasicType::Boolean, BasicType::Byte, BasicType::Char, BasicType::Short]));
        let result = if self.draw.percent(10) { Ty::Void } else { self.any_type() };
        Signature { name, access, parameters, result: if narrow.is_some() { Ty::Int } else { result }, narrow }
    }

    fn static_owner(&mut self) -> &'static str {
        if self.wants(Feature::OldVersion, 70) { "Old" } else { "Main" }
    }

    fn helper(&mut self, index: i32) {
        let callee = if self.wants(Feature::VirtualCalls, 65) {
            self.virtual_family(format!("v{index}"))
        } else {
            let (mut signature, owner) = (self.signature(format!("h{index}"), Access::STATIC), self.static_owner());
            let is_recursive = signature.result.is_number() && self.wants(Feature::Recursion, 60);
            if is_recursive {
                signature.parameters.insert(0, Ty::Int);
            }
            let room = self.draw.pick(&[2, 8, 20, 40]);
            self.method(owner, &signature, room, 250, is_recursive)
        };
        self.callees.push(callee);
    }

    fn virtual_family(&mut self, name: String) -> Callee {
        let signature = self.signature(name, Access::PUBLIC);
        let root = if self.draw.percent(35) { "Shape" } else { "Base" };
        let mut family = self.method(root, &signature, 3, 100, false);
        for (owner, chance) in [("Left", 45), ("Leaf", 25), ("Right", 35), ("Late", 80)] {
            if self.draw.percent(chance) {
                let room = self.draw.pick(&[1, 3, 12]);
                let mut cost = self.method(owner, &signature, room, 100, false).cost;
                if self.wants(Feature::SuperCalls, 50) {
                    self.call_super_first();
                    cost += family.cost;
                }
                family.cost = family.cost.max(cost);
            }
        }
        family
    }

    fn test(&mut self, index: i32) -> Callee {
        let (signature, owner) = (self.signature(format!("test{index}"), Access::STATIC), self.static_owner());
        let room = self.draw.pick(&[50, 80, 120, 200]);
        self.method(owner, &signature, room, TEST_BUDGET, false)
    }

    fn method(
        &mut self,
        owner: &'static str,
        signature: &Signature,
        room: usize,
        budget: usize,
        is_recursive: bool,
    ) -> Callee {
        let Signature { name, mut access, result, .. } = signature.clone();
        let parameters: Vec<Var> = signature.parameters.iter().map(|&ty| self.variable(ty)).collect();
        self.scope = Scope {
            variables: parameters.clone(),
            fixed: parameters[..usize::from(is_recursive || !access.is_static())].to_vec(),
            recursion: is_recursive.then(|| signature.parameters[1..].to_vec()),
            is_old: owner == "Old",
            result: Some(result),
            frequency: if is_recursive { 4 } else { 1 },
            budget,
            room,
            ..Scope::default()
        };
        let mut body = self.body(result, budget == TEST_BUDGET);
        let mut parameters = parameters;
        if owner == "Shape" {
            // In a default method the receiver is only known to be a `Shape`.
            let receiver = self.variable(Ty::Object);
            let cast = Node::read(receiver).then(Ty::Object, [crate::ops::class(Opcode::Checkcast, "Base")]);
            body.children
                .insert(0, Node::new(Ty::Void, Form::Declare(std::mem::replace(&mut parameters[0], receiver)), [cast]));
        } else if self.wants(Feature::Locks, 20) {
            access = access | Access::SYNCHRONIZED;
        }
        let gap = if self.wants(Feature::WideForms, 30) { self.draw.pick(&[245, 252, 60, 700]) } else { 0 };
        let style = Style { is_wide: self.wants(Feature::WideForms, 25), gap };
        let declared = signature.narrow.map_or(result.descriptor(), crate::tree::descriptor);
        let method = Method { owner, name: name.clone(), access, parameters, result: declared, body, style };
        let (descriptor, parameters, cost) = (method.descriptor(), signature.parameters.clone(), self.scope.cost + 10);
        self.methods.push(method);
        Callee { owner, name, descriptor, is_static: access.is_static(), parameters, result, cost }
    }

    fn main(&mut self, tests: &[Callee]) {
        let (arguments, phase) = (self.variable(Ty::Any), self.variable(Ty::Int));
        self.scope = Scope { frequency: 1, ..Scope::default() };
        let mut each_phase = vec![Node::read(phase).then(Ty::Void, [member(Opcode::Putstatic, "Check", "phase", "I")])];
        let report = |label: &str| {
            let label = Op::Ldc(Opcode::Ldc, Constant::String(format!("{label}.").into()));
            Node::code(Ty::Void, [], [label, check("report", "(Ljava/lang/String;)V")])
        };
        for test in tests {
            let round = self.variable(Ty::Int);
            let arguments: Vec<Node> = test.parameters.iter().map(|&ty| self.argument(ty, round)).collect();
            let call =
                self.observed(Node::code(test.result, arguments, [test.invoke(Opcode::Invokestatic, test.owner)]));
            let catch = Catch { class: None, from: 0, to: 1, is_observed: true };
            let guarded = Node::new(Ty::Void, Form::Try(vec![catch]), [call, Node::block([])]);
            let publish = Node::read(round).then(Ty::Void, [check("begin", "(I)V")]);
            each_phase.extend([
                loops::from_zero(round, check("rounds", "()I"), Node::block([publish, guarded])),
                report(&test.name),
            ]);
        }
        let mut body = vec![Node::read(arguments).then(Ty::Void, [check("configure", "(Ljava/lang/Object;)V")])];
        for (name, descriptor, ty) in self.statics.clone() {
            let field = |opcode| member(opcode, "State", name.clone(), descriptor.clone());
            body.push(self.literal(ty).then(Ty::Void, [field(Opcode::Putstatic)]));
            each_phase.push(self.observed(Node::code(ty, [], [field(Opcode::Getstatic)])));
        }
        each_phase.push(report("state"));
        body.push(loops::from_zero(phase, int(PHASES), Node::block(each_phase)));
        self.methods.push(Method {
            owner: "Main",
            name: "main".into(),
            access: Access::PUBLIC | Access::STATIC,
            parameters: vec![arguments],
            result: "V".into(),
            body: Node::block(body),
            style: Style::default(),
        });
    }

    /// An argument of a test method. It changes with the round, and may turn into something new in a later phase.
    fn argument(&mut self, ty: Ty, round: Var) -> Node {
        let scaled = [int(self.draw.pick(&[1, 7, -3, 0x0101_0101, -0x61c8_8647])), Op::Plain(Opcode::Imul)];
        let seed = Node::read(round).then(Ty::Int, scaled);
        let usual = match ty {
            Ty::Object => self.new_object(seed),
            _ if ty.is_number() => {
                let operands = [self.converted(seed, ty), self.literal(ty)];
                Node::code(ty, operands, [crate::ops::typed(Opcode::Iadd, ty.kind())])
            }
            _ => self.literal(ty),
        };
        if self.draw.percent(70) {
            return usual;
        }
        let unusual = if ty == Ty::Object { self.late_object(Node::read(round)) } else { self.literal(ty) };
        self.in_late_phase(unusual, usual)
    }
}
