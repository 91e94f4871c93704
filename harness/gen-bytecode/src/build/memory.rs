//! Objects, fields, arrays and casts. References are not null and indices are in range, except as a hazard.

use super::Builder;
use super::features::Feature;
use crate::ops::{self, check, class, int, member, nth, plain, sized};
use crate::tree::{Construction, Form, Node, Ty, descriptor};
use ijen_classfile::BasicType;
use ijen_classfile::Opcode::{self, *};
use ijen_classfile::symbolic::{Constant, Op};

/// The length of arrays. Indices are 0 to 7 plus a small offset.
const LENGTH: i32 = 10;

const CLASSES: [&str; 4] = ["Base", "Left", "Right", "Leaf"];

fn field_name(declared: BasicType, is_volatile: bool) -> String {
    let letter =
        if declared == BasicType::Reference { 'a' } else { char::from(declared.letter().to_ascii_lowercase()) };
    format!("{}{letter}", if is_volatile { "v" } else { "" })
}

/// `iaload` or `iastore` for another type of element.
fn element_access(for_int: Opcode, element: BasicType) -> Op {
    use BasicType::*;
    let distance = [Int, Long, Float, Double, Reference, Byte, Char, Short].iter().position(|&each| each == element);
    Op::Plain(nth(for_int, distance.unwrap_or(5)))
}

impl Builder<'_, '_> {
    pub(super) fn new_object(&mut self, seed: Node) -> Node {
        self.spend(20);
        let through_local = if self.scope.is_old { 0 } else { 1 };
        let constructions =
            [(6, Construction::Usual), (1, Construction::ArgumentFirst), (through_local, Construction::ThroughLocal)];
        Node::new(Ty::Object, Form::New(self.draw.pick(&CLASSES), self.draw.weighted(&constructions)), [seed])
    }

    pub(super) fn late_object(&mut self, seed: Node) -> Node {
        if self.wants(Feature::LateClasses, 75) {
            seed.then(Ty::Object, [check("late", "(I)LBase;")])
        } else {
            self.new_object(seed)
        }
    }

    pub(super) fn fresh_reference(&mut self, ty: Ty, depth: usize) -> Option<Node> {
        match ty {
            Ty::Object => {
                let seed = self.value(Ty::Int, depth);
                Some(self.new_object(seed))
            }
            Ty::Array(element) => Some(self.new_array(element, depth)),
            Ty::Any => Some(match self.draw.below(6) {
                0 => Node::code(
                    ty,
                    [],
                    [Op::Ldc(Ldc, Constant::String(self.draw.pick(&["", "text", "\0é\u{1f600}"]).into()))],
                ),
                1 => {
                    Node::code(ty, [], [Op::Ldc(Ldc, Constant::Class(self.draw.pick(&["Base", "[I", "Lazy"]).into()))])
                }
                2 => {
                    let array = Ty::Array(self.draw.pick(&self.elements));
                    self.value(array, depth).then(ty, [])
                }
                _ => self.value(Ty::Object, depth).then(ty, []),
            }),
            _ => None,
        }
    }

    fn new_array(&mut self, element: BasicType, depth: usize) -> Node {
        let ty = Ty::Array(element);
        self.spend(30);
        let length = match self.draw.percent(30) {
            true => self.masked(1, depth).then(Ty::Int, [int(LENGTH), Op::Plain(Iadd)]),
            false => Node::constant(Ty::Int, LENGTH.into()),
        };
        let length = self.or_hazard(length, |this| Node::constant(Ty::Int, this.draw.pick(&[-1, 0, 3])));
        // The remainder keeps the array small whatever reduction puts in place of a computed length.
        let bound = if length.children.is_empty() { Vec::new() } else { vec![int(16), Op::Plain(Irem)] };
        let array = if self.wants(Feature::MultiArrays, 30) {
            let outer = self.draw.between(1, 2) as usize;
            let allocate =
                Op::NewMultiArray(format!("{}{}", "[".repeat(outer), ty.descriptor()).into(), outer as u8 + 1);
            let rows = std::iter::repeat_n(plain(&[Iconst1, Aaload]), outer).flatten();
            let lengths = [vec![Node::constant(Ty::Int, 2); outer], vec![length]].concat();
            Node::code(ty, lengths, bound.into_iter().chain([allocate]).chain(rows))
        } else if element == BasicType::Reference {
            // An array of a subclass makes stores fail.
            let component = if self.is_hazard() { "Left" } else { "Base" };
            length.then(ty, bound.into_iter().chain([class(Anewarray, component)]))
        } else {
            length.then(ty, bound.into_iter().chain([Op::NewArray(element)]))
        };
        // Gives one element a value: `array value` becomes `array array index value`.
        let (contents, index) = (self.value(Ty::of(element), 0), int(self.draw.between(0, 2)));
        let arrange = match contents.ty.kind().slots() {
            1 => [plain(&[Swap, DupX1, Swap]), vec![index], plain(&[Swap])],
            _ => [plain(&[Dup2X1, Pop2, DupX2]), vec![index], plain(&[Dup2X2, Pop2])],
        };
        Node::code(ty, [array, contents], arrange.concat().into_iter().chain([element_access(Iastore, element)]))
    }

    /// An object to use as a receiver. In a later phase it may be of a new class, or null.
    pub(super) fn receiver(&mut self, depth: usize) -> Node {
        let mut object = self.value(Ty::Object, depth.min(1));
        if depth > 0 && self.draw.percent(15) {
            let seed = self.leaf(Ty::Int);
            let late = self.late_object(seed);
            object = self.in_late_phase(late, object);
        }
        self.or_hazard(object, |_| Node::constant(Ty::Object, 0))
    }

    fn field_of(&mut self, ty: Option<Ty>) -> Option<(BasicType, String)> {
        let fitting: Vec<_> =
            self.fields.iter().copied().filter(|field| ty.is_none_or(|ty| ty == Ty::of(field.0))).collect();
        let (declared, is_volatile) = self.draw.pick_any(&fitting)?;
        Some((declared, field_name(declared, is_volatile)))
    }

    /// What is stored into is mostly a variable, since a store into a temporary object never shows.
    fn target_depth(&mut self) -> usize {
        usize::from(self.draw.percent(20))
    }

    /// Replaces a null that was loaded.
    fn non_null(&mut self, loaded: Node) -> Node {
        if loaded.ty != Ty::Object {
            return loaded;
        }
        Node::code(Ty::Object, [self.leaf(Ty::Object), loaded], [check("either", "(LBase;LBase;)LBase;")])
    }

    pub(super) fn field_value(&mut self, ty: Ty, depth: usize) -> Option<Node> {
        let (declared, name) = self.field_of(Some(ty))?;
        let field = |opcode, name: String| member(opcode, "Base", name, descriptor(declared));
        let object = self.receiver(depth);
        if self.draw.percent(12) {
            return Some(Node::code(
                ty,
                [object, self.value(ty, depth)],
                [sized(ty.kind(), DupX1, Dup2X1), field(Putfield, name)],
            ));
        }
        let name = if declared == BasicType::Int && self.draw.percent(15) { "seed".into() } else { name };
        Some(self.non_null(object.then(ty, [field(Getfield, name)])))
    }

    /// Stores to a field of a narrow type take any int, which the VM has to truncate.
    pub(super) fn field_store(&mut self) -> Option<Node> {
        let (declared, name) = self.field_of(None)?;
        let (ty, field) = (Ty::of(declared), |opcode| member(opcode, "Base", name.clone(), descriptor(declared)));
        self.some_variable(|_, each| each.ty == Ty::Object)?;
        let depth = self.target_depth();
        // A compiler truncates a constant by itself.
        let is_constant = ty == Ty::Int && declared != BasicType::Int && self.draw.percent(30);
        let operands = [self.receiver(depth), if is_constant { self.literal(ty) } else { self.value(ty, 2) }];
        if ty.is_number() && !is_constant && self.draw.percent(50) {
            // Brings the object above the value, to read the old one.
            let fetch = if ty.kind().slots() == 1 { plain(&[Swap, DupX1]) } else { plain(&[Dup2X1, Pop2, DupX2]) };
            let update = [field(Getfield), ops::typed(Iadd, ty.kind()), field(Putfield)];
            return Some(Node::code(Ty::Void, operands, fetch.into_iter().chain(update)));
        }
        Some(Node::code(Ty::Void, operands, [field(Putfield)]))
    }

    fn static_field(&mut self, opcode: Opcode, ty: Ty) -> Option<Op> {
        let (name, descriptor) = match ty {
            Ty::Any => ("any".into(), ty.descriptor()),
            Ty::Array(element) => (field_name(element, false) + "s", ty.descriptor()),
            Ty::Object => ("a".into(), ty.descriptor()),
            _ => self.field_of(Some(ty)).map(|(declared, name)| (name, descriptor(declared)))?,
        };
        self.features.note(Feature::Statics);
        self.statics.insert((name.clone(), descriptor.clone(), ty));
        Some(member(opcode, "State", name, descriptor))
    }

    pub(super) fn static_value(&mut self, ty: Ty, _: usize) -> Option<Node> {
        Some(Node::code(ty, [], [self.static_field(Getstatic, ty)?]))
    }

    pub(super) fn static_store(&mut self) -> Option<Node> {
        let ty = self.any_type();
        let store = self.static_field(Putstatic, ty)?;
        let mut value = self.value(ty, 2);
        if let (Op::Member(_, field), true) = (&store, ty.is_number() && self.draw.percent(70)) {
            value = value.then(ty, [Op::Member(Getstatic, field.clone()), ops::typed(Isub, ty.kind())]);
        }
        Some(value.then(Ty::Void, [store]))
    }

    fn array_and_index(&mut self, element: BasicType, depth: usize) -> Vec<Node> {
        let array = self.value(Ty::Array(element), depth.min(1));
        let array = self.or_hazard(array, |_| Node::constant(Ty::Array(element), 0));
        let index = match self.draw.pick_any(&self.scope.indices).filter(|_| self.draw.percent(80)) {
            Some(counter) if self.draw.percent(50) => Node::read(counter),
            Some(counter) if self.draw.percent(25) => {
                Node::code(Ty::Int, [Node::constant(Ty::Int, 9), Node::read(counter)], plain(&[Isub]))
            }
            Some(counter) => Node::read(counter).then(Ty::Int, [int(self.draw.between(1, 2)), Op::Plain(Iadd)]),
            None if self.draw.percent(40) => Node::constant(Ty::Int, self.draw.between(0, 2).into()),
            None => self.masked(7, depth.min(1)),
        };
        if !self.is_hazard() {
            return vec![array, index];
        }
        // Just past either end in some iterations, or far enough to overflow.
        let offset = Node::constant(Ty::Int, self.draw.pick(&[3, -1, LENGTH, 5, i32::MAX, i32::MIN]).into());
        let offset = self.sometimes(offset, Node::constant(Ty::Int, 0));
        vec![array, Node::code(Ty::Int, [index, offset], plain(&[Iadd]))]
    }

    pub(super) fn element_value(&mut self, ty: Ty, depth: usize) -> Option<Node> {
        let element = self.draw.pick(&self.elements);
        let loaded = Ty::of(element);
        if ty == Ty::Int && self.draw.percent(12) {
            return Some(self.value(Ty::Array(element), depth).then(ty, plain(&[Arraylength])));
        }
        if loaded != ty && !(loaded.is_number() && ty.is_number()) {
            return None;
        }
        let mut operands = self.array_and_index(element, depth);
        let value = if self.draw.percent(12) {
            operands.push(self.value(loaded, depth));
            Node::code(loaded, operands, [sized(loaded.kind(), DupX2, Dup2X2), element_access(Iastore, element)])
        } else {
            self.non_null(Node::code(loaded, operands, [element_access(Iaload, element)]))
        };
        Some(self.converted(value, ty))
    }

    pub(super) fn element_store(&mut self) -> Option<Node> {
        let Ty::Array(element) = self.some_variable(|_, each| matches!(each.ty, Ty::Array(_)))?.ty else { return None };
        if self.wants(Feature::Library, 15) {
            let mut operands = [self.array_and_index(element, 1), self.array_and_index(element, 0)].concat();
            operands.push(self.masked(1, 0).then(Ty::Int, [int(self.draw.between(0, 1)), Op::Plain(Iadd)]));
            let copy =
                member(Invokestatic, "java/lang/System", "arraycopy", "(Ljava/lang/Object;ILjava/lang/Object;II)V");
            return Some(Node::code(Ty::Void, operands, [copy]));
        }
        let depth = self.target_depth();
        let (ty, mut operands) = (Ty::of(element), self.array_and_index(element, depth));
        if ty.is_number() && self.draw.percent(60) {
            // Brings the array and the index above the value, to add the old one.
            let fetch = if ty.kind().slots() == 1 { [DupX2, Pop, Dup2X1] } else { [Dup2X2, Pop2, Dup2X2] };
            let update =
                [element_access(Iaload, element), ops::typed(Iadd, ty.kind()), element_access(Iastore, element)];
            operands.push(self.value(ty, 2));
            return Some(Node::code(Ty::Void, operands, plain(&fetch).into_iter().chain(update)));
        }
        operands.push(self.value(ty, 2));
        Some(Node::code(Ty::Void, operands, [element_access(Iastore, element)]))
    }

    pub(super) fn cast_or_test(&mut self, ty: Ty, depth: usize) -> Option<Node> {
        self.features.note(Feature::Casts);
        if ty == Ty::Int {
            let array = Ty::Array(self.draw.pick(&self.elements)).descriptor();
            let others =
                ["Shape", "Late", "java/lang/Cloneable", "[Ljava/lang/Object;", "[LShape;", "java/lang/Object", &array];
            let tested = self.draw.pick(&[&CLASSES[..], &others].concat()).to_owned();
            let object = self.value(Ty::Any, depth);
            let object =
                if self.draw.percent(20) { self.sometimes(Node::constant(Ty::Any, 0), object) } else { object };
            return Some(object.then(ty, [class(Instanceof, tested)]));
        }
        let target = match ty {
            Ty::Object if self.is_hazard() => self.draw.pick(&CLASSES).to_owned(),
            Ty::Object => "Base".to_owned(),
            Ty::Array(_) => ty.descriptor(),
            _ => return None,
        };
        let object = self.value(ty, depth).then(Ty::Any, [class(Checkcast, "java/lang/Object")]);
        Some(self.or_hazard(object, |this| this.literal(Ty::Any)).then(ty, [class(Checkcast, target)]))
    }

    /// Sends a value to the checksum.
    pub(super) fn observed(&mut self, value: Node) -> Node {
        let mix = check("mix", "(J)V");
        match value.ty {
            Ty::Void => value,
            Ty::Object if value.children.is_empty() => {
                let fields = self.fields.clone().into_iter().map(|(declared, is_volatile)| {
                    let load = member(Getfield, "Base", field_name(declared, is_volatile), descriptor(declared));
                    self.observed(value.clone().then(Ty::of(declared), [load]))
                });
                Node::block(fields.collect::<Vec<_>>())
            }
            _ => self.hashed(value).then(Ty::Void, [mix]),
        }
    }

    /// A long that depends on all of a number or an array, and on the identity-free part of another reference.
    pub(super) fn hashed(&mut self, value: Node) -> Node {
        self.scope.cost += self.scope.frequency * if matches!(value.ty, Ty::Array(_)) { 150 } else { 15 };
        let ops = match value.ty {
            Ty::Long => return value,
            Ty::Int => plain(&[I2l]),
            Ty::Object | Ty::Any => vec![check("peek", "(Ljava/lang/Object;)I"), Op::Plain(I2l)],
            ty => vec![check("hash", format!("({})J", ty.descriptor()))],
        };
        value.then(Ty::Long, ops)
    }
}
