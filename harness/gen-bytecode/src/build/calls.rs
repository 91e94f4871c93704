//! Calls of every kind: to generated methods, to the library, through handles, and to classes that are not ready.

use super::features::Feature;
use super::{Builder, Callee};
use crate::ops::{class, member};
use crate::tree::{Form, Node, Ty};
use ijen_classfile::Opcode::{self, *};
use ijen_classfile::symbolic::{Constant, Dynamic, Handle, Member, Op};
use ijen_classfile::{MethodDescriptor, ReferenceKind};

/// Exact and cheap methods that compilers replace, by class of `java.lang`.
#[rustfmt::skip]
const INTRINSICS: [(&str, &str); 5] = [
    ("Math", "min(II)I max(II)I abs(I)I min(JJ)J max(JJ)J abs(J)J min(FF)F max(FF)F abs(F)F min(DD)D max(DD)D abs(D)D \
              sqrt(D)D floor(D)D ceil(D)D rint(D)D round(F)I round(D)J multiplyHigh(JJ)J signum(D)D"),
    ("Integer", "bitCount(I)I numberOfLeadingZeros(I)I numberOfTrailingZeros(I)I reverseBytes(I)I rotateLeft(II)I compareUnsigned(II)I"),
    ("Long", "bitCount(J)I numberOfLeadingZeros(J)I numberOfTrailingZeros(J)I reverseBytes(J)J rotateRight(JI)J compare(JJ)I"),
    ("Float", "floatToIntBits(F)I compare(FF)I"),
    ("Double", "doubleToLongBits(D)J compare(DD)I"),
];
const THROWING_INTRINSICS: (&str, &str) = (
    "Math",
    "addExact(II)I subtractExact(II)I multiplyExact(II)I negateExact(I)I addExact(JJ)J multiplyExact(JJ)J toIntExact(J)I floorMod(II)I",
);

const HANDLE: &str = "Ljava/lang/invoke/MethodHandle;";

fn static_handle(owner: &'static str, name: impl Into<String>, descriptor: impl Into<String>) -> Handle {
    Handle { kind: ReferenceKind::InvokeStatic, member: Member::new(owner, name.into(), descriptor.into()) }
}

fn handle_constant(handle: Handle) -> Node {
    Node::code(Ty::Any, [], [Op::Ldc(Ldc, Constant::Handle(Box::new(handle)))])
}

fn invoke_exact(descriptor: String) -> Op {
    member(Invokevirtual, "java/lang/invoke/MethodHandle", "invokeExact", descriptor)
}

/// A method of the support class `Boot`, with its parameters after the lookup and the name.
fn bootstrap(name: &str, rest: &str) -> Handle {
    static_handle("Boot", name, format!("(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;{rest}"))
}

/// A call site for the first of `targets`. With two, `Boot.retarget` exchanges them.
fn call_site(targets: &[Handle]) -> Op {
    let name = if targets.len() == 1 { "fixed" } else { "mutable" };
    let rest = format!("Ljava/lang/invoke/MethodType;{})Ljava/lang/invoke/CallSite;", HANDLE.repeat(targets.len()));
    Op::InvokeDynamic(Box::new(Dynamic {
        name: "call".into(),
        descriptor: targets[0].member.descriptor.clone(),
        bootstrap: bootstrap(name, &rest),
        arguments: targets.iter().map(|target| Constant::Handle(Box::new(target.clone()))).collect(),
    }))
}

impl Callee {
    pub(super) fn invoke(&self, opcode: Opcode, owner: &'static str) -> Op {
        member(opcode, owner, self.name.clone(), self.descriptor.clone())
    }
}

impl Builder<'_, '_> {
    pub(super) fn call_value(&mut self, ty: Ty, depth: usize) -> Option<Node> {
        if self.scope.loops.is_empty() && self.scope.frequency <= 4 && self.scope.result == Some(ty) {
            let call = self.recursive_call(depth);
            if call.is_some() {
                return call;
            }
        }
        if !self.scope.is_old && ty.is_number() && self.wants(Feature::Handles, 25) {
            return Some(self.retargeted_call(ty, depth));
        }
        let call = self.call(|result| result == ty || (result.is_number() && ty.is_number()), depth)?;
        Some(self.converted(call, ty))
    }

    pub(super) fn recursive_call(&mut self, depth: usize) -> Option<Node> {
        let parameters = self.scope.recursion.take()?;
        Some(Node::new(self.scope.result?, Form::Recurse, self.values(&parameters, depth)))
    }

    pub(super) fn call(&mut self, accepts: impl Fn(Ty) -> bool, depth: usize) -> Option<Node> {
        let fitting: Vec<Callee> =
            self.callees.iter().filter(|each| accepts(each.result) && self.affords(each.cost)).cloned().collect();
        let callee = self.draw.pick_any(&fitting)?;
        self.spend(callee.cost);
        let depth = if callee.parameters.len() > 5 { 0 } else { depth.min(1) };
        if !callee.is_static {
            let mut operands = [vec![self.receiver(1)], self.values(&callee.parameters[1..], depth)].concat();
            let by_interface = callee.owner == "Shape" && self.draw.percent(70);
            let call = if !self.scope.is_old && self.wants(Feature::Handles, 60) {
                let (kind, owner) = if by_interface {
                    (ReferenceKind::InvokeInterface, "Shape")
                } else {
                    (ReferenceKind::InvokeVirtual, "Base")
                };
                let target =
                    Member { in_interface: by_interface, ..Member::new(owner, callee.name, callee.descriptor.clone()) };
                operands.insert(0, handle_constant(Handle { kind, member: target }));
                invoke_exact(callee.descriptor.replace('(', &format!("(L{owner};")))
            } else if by_interface {
                callee.invoke(Invokeinterface, "Shape")
            } else {
                callee.invoke(Invokevirtual, "Base")
            };
            return Some(Node::code(callee.result, operands, [call]));
        }
        let mut operands = self.values(&callee.parameters, depth);
        let handle = static_handle(callee.owner, &callee.name, &callee.descriptor);
        let call = if self.scope.is_old || !self.wants(Feature::Handles, 60) {
            callee.invoke(Invokestatic, callee.owner)
        } else if self.draw.percent(50) {
            call_site(&[handle])
        } else {
            operands.insert(0, handle_constant(handle));
            invoke_exact(callee.descriptor.clone())
        };
        Some(Node::code(callee.result, operands, [call]))
    }

    /// A mutable call site whose target changes in a later phase, between the operands and the call.
    fn retargeted_call(&mut self, ty: Ty, depth: usize) -> Node {
        let descriptor = format!("({0}{0}){0}", ty.descriptor());
        let targets = ["min", "max"].map(|name| static_handle("java/lang/Math", name, &descriptor));
        let retarget = Node::code(Ty::Void, [], [member(Invokestatic, "Boot", "retarget", "()V")]);
        let mut operands = self.values(&[ty, ty], depth);
        operands.push(self.in_late_phase(retarget, Node::block([])));
        self.spend(100);
        Node::code(ty, operands, [call_site(&targets)])
    }

    /// Makes the latest method start with a call of the one it overrides.
    pub(super) fn call_super_first(&mut self) {
        let Some(mut method) = self.methods.pop() else { return };
        let superclass = if method.owner == "Leaf" { "Left" } else { "Base" };
        let arguments: Vec<Node> = method.parameters.iter().map(|&parameter| Node::read(parameter)).collect();
        let call = Node::code(
            method.body.ty,
            arguments,
            [member(Invokespecial, superclass, method.name.clone(), method.descriptor())],
        );
        method.body.children.insert(0, self.observed(call));
        self.methods.push(method);
    }

    pub(super) fn library_value(&mut self, ty: Ty, depth: usize) -> Option<Node> {
        self.features.note(Feature::Library);
        self.spend(25);
        if let Ty::Array(_) = ty {
            let clone = [
                member(Invokevirtual, ty.descriptor(), "clone", "()Ljava/lang/Object;"),
                class(Checkcast, ty.descriptor()),
            ];
            return Some(self.value(ty, depth).then(ty, clone));
        }
        let throwing = self.is_hazard().then_some(THROWING_INTRINSICS);
        let all = INTRINSICS
            .iter()
            .chain(&throwing)
            .flat_map(|&(owner, methods)| methods.split(' ').map(move |method| (owner, method)));
        let fitting: Vec<_> = all.filter(|(_, method)| method.ends_with(&ty.descriptor())).collect();
        let (owner, method) = self.draw.pick_any(&fitting)?;
        let (name, descriptor) = method.split_at(method.find('(')?);
        let parameters: Vec<Ty> =
            MethodDescriptor(descriptor.as_bytes()).parameters().map(|each| Ty::of(each.basic_type())).collect();
        Some(Node::code(
            ty,
            self.values(&parameters, depth),
            [member(Invokestatic, format!("java/lang/{owner}"), name, descriptor)],
        ))
    }

    /// The first use of a class with an initializer, usually from code that is already compiled.
    pub(super) fn lazy_value(&mut self, ty: Ty, depth: usize) -> Option<Node> {
        if !ty.is_number() {
            return None;
        }
        self.features.note(Feature::Initializers);
        let access = match self.draw.below(4) {
            0 if self.is_hazard() => Node::code(Ty::Int, [], [member(Getstatic, "Broken", "value", "I")]),
            0 | 1 => Node::code(Ty::Int, [], [member(Getstatic, "Lazy", "value", "I")]),
            2 => Node::code(Ty::Long, [], [member(Getstatic, "Lazy", "FIXED", "J")]),
            _ => Node::code(Ty::Int, [], [member(Invokestatic, "Lazy", "get", "()I")]),
        };
        let (access, otherwise) = (self.converted(access, ty), self.value(ty, depth));
        Some(self.sometimes(access, otherwise))
    }

    pub(super) fn dynamic_constant(&mut self, ty: Ty, _: usize) -> Option<Node> {
        let mut constant = match ty {
            _ if self.scope.is_old => return None,
            Ty::Int => Constant::Int(self.draw.integer(32) as i32),
            Ty::Long => Constant::Long(self.draw.integer(64)),
            Ty::Float => Constant::Float((self.draw.real() as f32).to_bits()),
            Ty::Double => Constant::Double(self.draw.real().to_bits()),
            Ty::Any => self.draw.pick(&[Constant::String("text".into()), Constant::MethodType("(I)J".into())]),
            _ => return None,
        };
        self.features.note(Feature::DynamicConstants);
        for _ in 0..self.draw.between(1, 2) {
            let bootstrap = bootstrap("constant", "Ljava/lang/Class;Ljava/lang/Object;)Ljava/lang/Object;");
            let dynamic = Dynamic {
                name: "value".into(),
                descriptor: ty.descriptor().into(),
                bootstrap,
                arguments: vec![constant],
            };
            constant = Constant::Dynamic(Box::new(dynamic));
        }
        let load = Node::code(ty, [], [Op::Ldc(if ty.kind().slots() == 2 { Ldc2W } else { Ldc }, constant)]);
        let otherwise = self.leaf(ty);
        Some(if self.draw.percent(50) { self.sometimes(load, otherwise) } else { load })
    }
}
