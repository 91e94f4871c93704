//! Instructions that name a class or a member which may not resolve.
//!
//! Whether and when that shows depends on the instruction and on its operands (JVMS 5.4.3, 6.5), and each level of a JVM
//! decides it anew. So the instruction, the class, the member and the operands are drawn independently.

use super::Builder;
use super::features::Feature;
use crate::ops::{check, class, int, member, plain};
use crate::tree::{Catch, Form, Node, Ty};
use ijen_classfile::Opcode::{self, *};
use ijen_classfile::ReferenceKind;
use ijen_classfile::symbolic::{Constant, Handle, Member, Op};

/// Classes with their weights. `support.jasm` says what is wrong with each; `Missing` is nowhere.
const CLASSES: [(usize, &str); 8] = [
    (4, "Missing"),
    (2, "Orphan"),
    (4, "Far/Hidden"),
    (2, "Far/Closed"),
    (2, "Far/Open"),
    (1, "Shape"),
    (1, "Lazy"),
    (1, "Broken"),
];

/// The static and the instance member come first. Then there is a final field, and what no class declares.
const FIELDS: [&str; 4] = ["value", "i", "LIMIT", "absent"];
const METHODS: [&str; 3] = ["get", "size", "absent"];

const OBJECT: &str = "Ljava/lang/Object;";

fn peek() -> Op {
    check("peek", "(Ljava/lang/Object;)I")
}

impl Builder<'_, '_> {
    /// One such instruction with a handler for its error, on the usual path or on a rare one.
    pub(super) fn doubtful_link(&mut self) -> Option<Node> {
        self.features.note(Feature::LinkErrors);
        self.spend(100);
        let named = self.draw.weighted(&CLASSES);
        let result = match self.draw.below(9) {
            0..=2 => self.type_test(named),
            3 => self.allocation(named),
            4 => self.loaded_constant(named),
            5 => self.field_access(named),
            6 | 7 => self.invocation(named),
            _ => self.named_in_descriptor(named),
        };
        let mut statement = self.recorded(result);
        if self.draw.percent(40) {
            statement = self.sometimes(statement, Node::block([]));
        }
        let catch = Catch { class: None, from: 0, to: 1, is_observed: true };
        Some(Node::new(Ty::Void, Form::Try(vec![catch]), [statement, Node::block([])]))
    }

    /// Null, an object, or mostly one of the two.
    fn object_or_null(&mut self) -> Node {
        let null = Node::constant(Ty::Any, 0);
        let object = match self.draw.pick(&["", "open", "closed", "hidden", "hidden", "hiddenArray"]) {
            "" => self.value(Ty::Any, 1),
            factory => Node::code(Ty::Any, [], [member(Invokestatic, "Far/Open", factory, format!("(){OBJECT}"))]),
        };
        match self.draw.below(4) {
            0 => null,
            1 => object,
            2 => self.sometimes(object, null),
            _ => self.sometimes(null, object),
        }
    }

    /// The class, or an array of it.
    fn type_name(&mut self, named: &str) -> String {
        match self.draw.pick(&[0, 0, 0, 1, 2]) {
            0 => named.to_owned(),
            dimensions => format!("{}L{named};", "[".repeat(dimensions)),
        }
    }

    fn type_test(&mut self, named: &str) -> Node {
        let tested = self.type_name(named);
        let ops = match self.draw.percent(50) {
            true => vec![class(Instanceof, tested)],
            false => vec![class(Checkcast, tested), peek()],
        };
        self.object_or_null().then(Ty::Int, ops)
    }

    fn allocation(&mut self, named: &'static str) -> Node {
        // From -1 to 2, whatever reduction puts in place of the operand.
        let length = [int(3), Op::Plain(Iand), int(1), Op::Plain(Isub)];
        let allocate = match self.draw.below(3) {
            0 => {
                let construct = [class(New, named), Op::Plain(Dup), member(Invokespecial, named, "<init>", "()V")];
                return Node::code(Ty::Int, [], construct.into_iter().chain([peek()]));
            }
            1 => vec![class(Anewarray, self.type_name(named))],
            _ => vec![Op::Plain(Dup), Op::NewMultiArray(format!("[[L{named};").into(), 2)],
        };
        self.varying().then(Ty::Int, [&length[..], &allocate, &plain(&[Arraylength])].concat())
    }

    fn loaded_constant(&mut self, named: &'static str) -> Node {
        let constant = if self.scope.is_old || !self.wants(Feature::Handles, 80) {
            Constant::Class(self.type_name(named).into())
        } else if self.draw.percent(30) {
            Constant::MethodType(format!("(L{named};)V").into())
        } else {
            let (kind, names, descriptor) = self.draw.pick(&[
                (ReferenceKind::GetStatic, &FIELDS[..], "I"),
                (ReferenceKind::GetField, &FIELDS, "I"),
                (ReferenceKind::InvokeStatic, &METHODS, "()I"),
                (ReferenceKind::InvokeVirtual, &METHODS, "()I"),
            ]);
            Constant::Handle(Box::new(Handle { kind, member: Member::new(named, self.draw.pick(names), descriptor) }))
        };
        Node::code(Ty::Int, [], [Op::Ldc(Ldc, constant), peek()])
    }

    /// Mostly the member that suits the instruction.
    fn member_name(&mut self, names: &[&'static str], is_static: bool) -> &'static str {
        if self.draw.percent(35) { self.draw.pick(names) } else { names[usize::from(!is_static)] }
    }

    /// Applies `ops` to a receiver if the instruction takes one. The cast keeps the verifier from loading the class.
    fn with_receiver(&mut self, opcode: Opcode, named: String, ops: Vec<Op>) -> Node {
        if matches!(opcode, Getstatic | Putstatic | Invokestatic) {
            return Node::code(Ty::Int, [], ops);
        }
        self.object_or_null().then(Ty::Int, [class(Checkcast, named)].into_iter().chain(ops))
    }

    fn field_access(&mut self, named: &'static str) -> Node {
        let opcode = self.draw.pick(&[Getstatic, Putstatic, Getfield, Putfield]);
        let access = member(opcode, named, self.member_name(&FIELDS, matches!(opcode, Getstatic | Putstatic)), "I");
        let ops = match opcode {
            Getstatic | Getfield => vec![access],
            _ => vec![int(self.draw.between(2, 99)), access, int(1)],
        };
        self.with_receiver(opcode, named.to_owned(), ops)
    }

    fn invocation(&mut self, named: &'static str) -> Node {
        if self.draw.percent(10) {
            let array = format!("[L{named};");
            let clone = member(Invokevirtual, array.clone(), "clone", format!("(){OBJECT}"));
            return self.with_receiver(Invokevirtual, array, vec![clone, peek()]);
        }
        let opcode = self.draw.pick(&[Invokestatic, Invokevirtual, Invokevirtual, Invokeinterface]);
        let call = member(opcode, named, self.member_name(&METHODS, opcode == Invokestatic), "()I");
        self.with_receiver(opcode, named.to_owned(), vec![call])
    }

    /// A descriptor resolves none of the classes that it names, though a compiler would like to know them.
    fn named_in_descriptor(&mut self, named: &str) -> Node {
        let descriptor = format!("L{named};");
        let field = |opcode| member(opcode, "Far/Open", "held", descriptor.clone());
        let ops = match self.draw.percent(50) {
            true => vec![member(Invokestatic, "Far/Open", "pass", format!("({descriptor}){descriptor}")), peek()],
            false => vec![field(Putstatic), field(Getstatic), peek()],
        };
        self.object_or_null().then(Ty::Int, [class(Checkcast, named.to_owned())].into_iter().chain(ops))
    }
}
